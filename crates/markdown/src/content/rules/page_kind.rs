//! Tells apart the kinds of page that need different rules.

use crate::content::block_tree::BlockTree;
use crate::content::records::Record;
use crate::metadata::Reading;

/// An article's first paragraph is among this many blocks after its headline.
const MAX_BLOCKS_TO_FIRST_PARAGRAPH: usize = 15;
const MIN_FIRST_PARAGRAPH_PROBABILITY: f32 = 0.5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum PageKind {
    /// A dated text that starts under its headline. The rest of such a page is rarely content.
    Article,
    Thread,
    Product,
    /// A listing, a home page, a description of a service, or anything else.
    Other,
}

impl PageKind {
    pub(super) fn of(tree: &BlockTree, reading: &Reading, probabilities: &[f32]) -> PageKind {
        // A listing may have a date too, but it has no paragraph outside its feed.
        let opens_with_paragraph = tree.headline.is_some_and(|headline| {
            let mut opening = (headline + 1..probabilities.len()).take(MAX_BLOCKS_TO_FIRST_PARAGRAPH);
            let paragraph = opening.find(|&block| {
                tree.blocks[block].counts.prose > 60 && probabilities[block] > MIN_FIRST_PARAGRAPH_PROBABILITY
            });
            paragraph.is_some_and(|block| !tree.in_feed[block] && tree.records[block] == Record::None)
        });
        if tree.records.contains(&Record::PostBody) {
            PageKind::Thread
        } else if reading.metadata.product.is_some() {
            PageKind::Product
        } else if reading.metadata.published.is_some() && opens_with_paragraph {
            PageKind::Article
        } else {
            PageKind::Other
        }
    }
}
