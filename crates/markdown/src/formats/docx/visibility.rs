//! Finds the text that Word draws but no reader sees: text in the colour of its background, or placed off the page.

use roxmltree::Node;

use super::reader::Reader;
use super::styles::{Fill, Formatting};
use crate::formats::package::Xml;

/// Drawings are measured in English metric units, and pages in twips.
const EMU_PER_TWIP: i64 = 635;

impl Reader {
    /// Whether a run has the same colour as the nearest background that is known.
    pub(super) fn is_camouflaged(&self, run: Node, formatting: Formatting) -> bool {
        let Some(colour) = formatting.colour.flatten() else { return false };
        let behind = |node: Node| match node.name() {
            "tc" => node.child("tcPr").and_then(Fill::of),
            "tbl" => {
                let properties = node.child("tblPr")?;
                Fill::of(properties).or(self.styles.has_shading(properties.value("tblStyle")?).then_some(Fill::Unknown))
            }
            "txbxContent" => Some(Fill::Unknown),
            _ => None,
        };
        let fill = formatting.fill.or_else(|| run.ancestors().find_map(behind)).unwrap_or(self.page_fill);
        matches!(fill, Fill::Solid(fill) if fill.iter().zip(colour).all(|(a, b)| a.abs_diff(b) < 10))
    }

    /// Whether a floating drawing or a framed paragraph lies wholly outside the page, wherever its origin is on it.
    pub(super) fn is_off_the_page(&self, node: Node) -> bool {
        let Some((width, height)) = self.page_size else { return false };
        let number = |node: Option<Node>, name| node?.attr(name)?.parse::<i64>().ok();
        let is_outside = |offset: Option<i64>, size: Option<i64>, page: i64| {
            offset.is_some_and(|offset| {
                offset > page || offset.saturating_add(size.unwrap_or(page)) < page.saturating_neg()
            })
        };
        if node.name() == "anchor" {
            let offset = |name| Some(node.child(name)?.child("posOffset")?.text()?.parse::<i64>().ok()? / EMU_PER_TWIP);
            let size = |name| Some(number(node.child("extent"), name)? / EMU_PER_TWIP);
            return is_outside(offset("positionH"), size("cx"), width)
                || is_outside(offset("positionV"), size("cy"), height);
        }
        let frame = node.child("pPr").and_then(|properties| properties.child("framePr"));
        is_outside(number(frame, "x"), number(frame, "w"), width)
            || is_outside(number(frame, "y"), number(frame, "h"), height)
    }
}

/// The colour of the page behind the text of a part. It is unknown if the part places a drawing behind its text.
pub(super) fn page_fill(root: Node) -> Option<Fill> {
    let is_backdrop =
        |node: Node| node.flag("behindDoc") || node.attr("style").is_some_and(|style| style.contains("z-index:-"));
    let background =
        root.child("background").map(|background| Fill::parse(background.attr("color").unwrap_or_default()));
    root.descendants().any(is_backdrop).then_some(Fill::Unknown).or(background)
}
