//! Decides whether the choice of main content left out so much text that the caller should be told.

use foldhash::HashSet;

use super::block_tree::BlockTree;
use super::names::Regions;
use super::records::Record;

/// Less dropped text than this, about 80 words, is not worth a second request.
const MIN_DROPPED_SIZE: u32 = 400;

/// Returns whether over a third of the text that is not navigation was dropped.
///
/// Navigation is menus, links, teasers for other pages, and the site's header, footer and popups. Short labels and
/// second copies of a text do not count either, and comments are reported separately.
pub(super) fn omits_text(tree: &BlockTree, kept: &[bool]) -> bool {
    let navigation = Regions::NAV
        | Regions::FOOTER
        | Regions::DIALOG
        | Regions::NAMED_NAV
        | Regions::NAMED_FOOTER
        | Regions::NAMED_POPUP
        | Regions::NAMED_RELATED
        | Regions::NAMED_PROMOTION
        | Regions::NAMED_FILTER;
    let blocks = || tree.blocks.iter().enumerate();
    let mut seen: HashSet<u64> =
        blocks().filter(|&(index, _)| kept[index]).map(|(_, block)| block.fingerprint).collect();
    let first_kept = kept.iter().position(|&kept| kept).unwrap_or(0);
    let (mut kept_size, mut dropped_size) = (0, 0);
    for (index, block) in blocks() {
        if kept[index] {
            kept_size += block.counts.size;
        } else if tree.records[index] == Record::None
            && !tree.in_feed[index]
            && !tree.regions_below(index, tree.common_group(index, first_kept)).intersects(navigation)
            && seen.insert(block.fingerprint)
        {
            dropped_size += block.text_size();
        }
    }
    dropped_size >= MIN_DROPPED_SIZE && 2 * dropped_size > kept_size
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::html::Page;

    /// Returns whether text is reported as omitted when only the six paragraphs before `dropped` are kept.
    fn omits(dropped: &str) -> bool {
        let page = Page::parse_str(&format!("<article>{}</article>{dropped}", paragraphs(0..6)), None).unwrap();
        let tree = BlockTree::build(&page, None, &Default::default()).unwrap();
        omits_text(&tree, &(0..tree.blocks.len()).map(|block| block < 6).collect::<Vec<_>>())
    }

    fn paragraphs(numbers: std::ops::Range<usize>) -> String {
        let sentence =
            "Every crate is weighed twice, once on the quay and once in the cold store behind it. ".repeat(3);
        numbers.map(|number| format!("<p>{number}: {sentence}</p>")).collect()
    }

    #[test]
    fn dropped_text_is_reported_when_it_is_over_a_third() {
        assert!(omits(&format!("<aside>{}</aside>", paragraphs(6..10))));
        assert!(!omits(&format!("<aside>{}</aside>", paragraphs(6..8))));
    }

    #[test]
    fn dropped_navigation_and_copies_are_not_reported() {
        assert!(!omits(&"<p><a href=/a>The report of the harbour office for the year, with tables.</a>".repeat(99)));
        assert!(!omits(&format!("<footer>{}</footer>", paragraphs(6..20))));
        assert!(!omits(&format!("<div>{}</div>", paragraphs(0..6))));
    }
}
