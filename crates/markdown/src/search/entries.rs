//! Finds the entries of an API reference. The renderer writes each signature as a heading that is one code span.

use super::blocks::{Block, Kind};

/// The signatures of an entry and its description, as indices of blocks.
pub(super) struct Entry {
    /// The first signature. Several signatures in a row share one description.
    pub start: usize,
    /// The first block after the signatures.
    pub body: usize,
    /// The block after the description. A nested entry, such as a method of a class, ends it.
    pub end: usize,
}

/// The first block after the heading at `index` and after any further signatures of the same entry.
pub(super) fn body_start(blocks: &[Block], index: usize) -> usize {
    let first = &blocks[index];
    let is_further = |block: &&Block| first.is_signature() && block.is_signature() && block.level() == first.level();
    index + 1 + blocks[index + 1..].iter().take_while(is_further).count()
}

pub(super) fn entries(blocks: &[Block]) -> Vec<Entry> {
    let (mut entries, mut start) = (Vec::new(), 0);
    while start < blocks.len() {
        if !blocks[start].is_signature() {
            start += 1;
            continue;
        }
        let (body, level) = (body_start(blocks, start), blocks[start].level());
        let ends = |block: &Block| block.is_signature() || block.level().is_some_and(|own| Some(own) <= level);
        let end = body + blocks[body..].iter().take_while(|block| !ends(block)).count();
        entries.push(Entry { start, body, end });
        start = end;
    }
    entries
}

impl Entry {
    /// Whether the query has the name of this entry. In a sentence, only a word that looks like code counts.
    pub(super) fn is_named_by(&self, blocks: &[Block], query: &str) -> bool {
        let is_one_word = !query.trim().contains(' ');
        let is_code = |word: &&str| word.contains(['_', '.', ':', '(']) || word.chars().skip(1).any(char::is_uppercase);
        let words = query.split_whitespace().take(32).filter(|word| is_one_word || is_code(word));
        let words = words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric() && c != '_'));
        blocks[self.start..self.body].iter().any(|block| {
            let Kind::Heading { words: signature, .. } = &block.kind else { return false };
            let name = name(signature);
            let ends_name =
                |word: &str| name.strip_suffix(word).is_some_and(|rest| rest.is_empty() || rest.ends_with(['.', ':']));
            words.clone().any(|word| !word.is_empty() && ends_name(word))
        })
    }
}

/// The name in a signature: the word before the parameters, the type or the value, without generic parameters.
fn name(signature: &str) -> String {
    let (mut text, mut depth) = (String::new(), 0usize);
    for c in signature.chars() {
        match c {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            '(' if !text.ends_with(' ') => break,
            '=' | '[' => break,
            ' ' if text.ends_with(':') => break,
            _ => text.push(c),
        }
    }
    text.split_whitespace().next_back().unwrap_or("").trim_end_matches(':').to_owned()
}
