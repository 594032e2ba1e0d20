//! Writes the body section by section, with the text of each page header and footer where it first applies.

use std::collections::{HashMap, HashSet};

use roxmltree::Node;

use super::reader::Reader;
use crate::formats::html_builder::HtmlBuilder;
use crate::formats::package::Xml;

/// The headers and footers of a document.
#[derive(Default)]
pub(super) struct Margins {
    /// The blocks of each part, by the part's name.
    pub parts: HashMap<String, Vec<HtmlBuilder>>,
    /// Even pages have headers and footers of their own.
    pub has_even_pages: bool,
    written: HashSet<String>,
}

impl Margins {
    fn write(&mut self, section: Option<Node>, reference: &'static str, reader: &Reader, out: &mut HtmlBuilder) {
        let has_title_page = section.is_some_and(|section| section.switch("titlePg") == Some(true));
        let is_shown = |reference: &Node| match reference.attr("type") {
            Some("first") => has_title_page,
            Some("even") => self.has_even_pages,
            _ => true,
        };
        let references = section.into_iter().flat_map(|section| section.all(reference)).filter(is_shown);
        for block in references.filter_map(|reference| self.parts.remove(reader.links.of(reference)?)).flatten() {
            if self.written.insert(block.as_str().to_owned()) {
                out.append(&block);
            }
        }
    }
}

impl Reader {
    /// The blocks of a header or a footer, without its page number.
    pub(super) fn margin_blocks(&mut self, root: Node) -> Vec<HtmlBuilder> {
        let heading = self.first_heading.take();
        self.is_in_margin = true;
        let mut blocks = Vec::new();
        for node in self.content(root) {
            let mut html = HtmlBuilder::default();
            self.write_blocks(&[node], &mut html);
            blocks.push(html);
        }
        (self.is_in_margin, self.first_heading) = (false, heading);
        blocks
    }

    pub(super) fn body(&mut self, body: Node, margins: &mut Margins, out: &mut HtmlBuilder) {
        // A section's properties are in its last paragraph, or at the end of the body for the last section.
        fn properties<'a, 'input>(node: Node<'a, 'input>) -> Option<Node<'a, 'input>> {
            if node.name() == "sectPr" { Some(node) } else { node.child("pPr")?.child("sectPr") }
        }
        for blocks in self.content(body).split_inclusive(|&node| properties(node).is_some()) {
            let section = blocks.last().copied().and_then(properties);
            let side = |name| section?.child("pgSz")?.attr(name)?.parse::<i64>().ok();
            self.page_size = side("w").zip(side("h"));
            margins.write(section, "headerReference", self, out);
            self.write_blocks(blocks, out);
            margins.write(section, "footerReference", self, out);
        }
    }
}
