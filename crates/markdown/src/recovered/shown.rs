//! Tests whether a page already shows a text, allowing for small differences in markup and punctuation.

use foldhash::{HashSet, HashSetExt};

use crate::html::dom::{Dom, NodeId};
use crate::text::{mix, words};

/// The words of some of a page's texts, and each pair of consecutive words.
pub(super) struct Shown(HashSet<u64>);

impl Shown {
    pub(super) fn new(dom: &Dom, texts: &[NodeId]) -> Shown {
        let (mut hashes, mut previous) =
            (HashSet::with_capacity(texts.iter().map(|&text| dom.text(text).len() / 4).sum()), 0);
        for word in texts.iter().flat_map(|&text| words(dom.text(text))) {
            hashes.extend([word, pair(previous, word)]);
            previous = word;
        }
        Shown(hashes)
    }

    /// Whether the page has most of the text's word pairs.
    pub(super) fn has(&self, text: &str) -> bool {
        let words: Vec<u64> = words(text).take(400).collect();
        let found = words.windows(2).filter(|two| self.0.contains(&pair(two[0], two[1]))).count();
        if words.len() < 2 { self.has_words(text) } else { 5 * found >= 3 * (words.len() - 1) }
    }

    /// Whether the page has most of the text's words, in any order.
    pub(super) fn has_words(&self, text: &str) -> bool {
        let (found, all) =
            words(text).fold((0, 0), |(found, all), word| (found + usize::from(self.0.contains(&word)), all + 1));
        5 * found >= 3 * all
    }
}

fn pair(first: u64, second: u64) -> u64 {
    mix(first.rotate_left(17), second)
}
