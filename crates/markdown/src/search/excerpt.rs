//! Picks the passages that best answer a query within a budget, and writes them out under their headings.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::blocks::{Block, Kind, Offsets, blocks};
use super::chunks::{Chunk, chunks};
use super::ranking::{Query, TermCounts};

/// The usual size of a passage, in characters: a paragraph or two.
const PASSAGE_SIZE: usize = 400;
/// The weight of a word in the nearest heading, in an outer heading, and in a table's header.
const NEAREST_HEADING: f32 = 1.0;
const OUTER_HEADING: f32 = 0.2;
const TABLE_HEADER: f32 = 0.7;
/// An answer often follows the words that match, and sometimes precedes them.
const FROM_PREVIOUS: f32 = 0.3;
const FROM_NEXT: f32 = 0.25;
/// Passages under this share of the best score are left out, even if they fit the budget.
const FLOOR: f32 = 0.15;
const GAP: &str = "[…]\n\n";

/// A part of the document that an [`Answer`] shows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Passage {
    /// The nearest heading above it, or an empty string.
    pub heading: String,
    /// Where it starts in the document.
    pub offset: usize,
    /// Its length, without the headings and the table header that are shown with it.
    pub length: usize,
}

/// The result of searching one document. Both fields are empty when nothing matches.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answer {
    /// The passages in page order, as Markdown, with `[…]` where text is left out between them.
    pub excerpt: String,
    /// The position of each passage.
    pub passages: Vec<Passage>,
}

/// The passages that best answer `query`, within both limits.
///
/// A code block or a table row is never cut. One that matches and cannot fit is still listed among the passages, and
/// the excerpt says in its place how long it is.
pub fn search(document: &str, query: &str, max_chars: usize, max_bytes: usize) -> Answer {
    let blocks = blocks(document);
    let target = (max_chars.min(max_bytes / 2) / 4).clamp(16, PASSAGE_SIZE);
    let chunks = chunks(document, &blocks, target);
    let reader = Reader { document, blocks: &blocks, budget: Size { chars: max_chars, bytes: max_bytes } };
    let scores = reader.scores(&chunks, query);
    let floor = scores.iter().copied().fold(0.0, f32::max) * FLOOR;
    let mut ranked: Vec<usize> = (0..chunks.len()).filter(|&index| scores[index] > floor).collect();
    ranked.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    reader.write(reader.choose(ranked.into_iter().map(|index| &chunks[index])))
}

#[derive(Clone, Copy, Default)]
struct Size {
    chars: usize,
    bytes: usize,
}

impl Size {
    /// This size with a text and the blank line after it.
    fn with(self, text: &str) -> Size {
        Size { chars: self.chars + text.chars().count() + 2, bytes: self.bytes + text.len() + 2 }
    }

    fn fits(self, budget: Size) -> bool {
        self.chars <= budget.chars && self.bytes <= budget.bytes
    }
}

/// A chunk as it will be shown.
struct Selected<'a> {
    chunk: &'a Chunk,
    /// The blocks to show before it, unless an earlier passage has: its page marker and headings.
    labels: Vec<usize>,
    table_head: Option<&'a str>,
    text: Cow<'a, str>,
}

struct Reader<'a> {
    document: &'a str,
    blocks: &'a [Block],
    budget: Size,
}

impl<'a> Reader<'a> {
    fn block(&self, index: usize) -> &'a str {
        self.document[self.blocks[index].bytes.clone()].trim_end()
    }

    fn scores(&self, chunks: &[Chunk], query: &str) -> Vec<f32> {
        let mut query = Query::new(query);
        let mut contexts: HashMap<usize, TermCounts> = HashMap::new();
        let mut count = |chunk: &Chunk| {
            let mut counts = query.count(&self.document[chunk.bytes.clone()]);
            let weights = std::iter::once(NEAREST_HEADING).chain(std::iter::repeat(OUTER_HEADING));
            let headings = chunk.headings.iter().rev().copied().zip(weights);
            for (block, weight) in headings.chain(chunk.table_head.map(|head| (head, TABLE_HEADER))) {
                counts.add_context(contexts.entry(block).or_insert_with(|| query.count(self.block(block))), weight);
            }
            counts
        };
        let all_counts: Vec<TermCounts> = chunks.iter().map(&mut count).collect();
        let own = query.scores(&all_counts);
        let mut scores = own.clone();
        for (index, pair) in chunks.windows(2).enumerate() {
            // Rows of one table are separate records, so a match in one does not raise the next.
            let records = pair[0].table_head.is_some() && pair[0].table_head == pair[1].table_head;
            if pair[0].headings == pair[1].headings && !records {
                scores[index + 1] += FROM_PREVIOUS * (own[index] - own[index + 1] / 2.0).max(0.0);
                scores[index] += FROM_NEXT * (own[index + 1] - own[index] / 2.0).max(0.0);
            }
        }
        scores
    }

    /// The best way to show a chunk that could fit the budget if it were the only one.
    fn show(&self, chunk: &'a Chunk) -> Selected<'a> {
        let text = self.document[chunk.bytes.clone()].trim_end();
        let mut labels: Vec<usize> = chunk.headings.iter().copied().chain(chunk.page_marker).collect();
        labels.sort_unstable();
        let table_head = chunk.table_head.map(|head| self.block(head));
        let mut selected = Selected { chunk, labels, table_head, text: Cow::Borrowed(text) };
        if !Size::default().with(text).with(table_head.unwrap_or_default()).fits(self.budget) {
            let name = chunk.indivisible.unwrap_or("passage");
            selected.text =
                format!("[A {name} of {} characters matches here, and does not fit.]", text.chars().count()).into();
            selected.table_head = None;
        }
        while !selected.labels.is_empty() && !self.cost(Size::default(), &selected, &HashSet::new()).fits(self.budget) {
            selected.labels.remove(0);
        }
        shown
    }

    fn cost(&self, spent: Size, selected: &Selected, paid_labels: &HashSet<usize>) -> Size {
        let labels = selected.labels.iter().filter(|label| !paid_labels.contains(label)).map(|&label| self.block(label));
        let gap = (spent.chars > 0).then_some(GAP.trim_end());
        labels.chain(selected.table_head).chain(gap).fold(spent, Size::with).with(&selected.text)
    }

    fn choose(&self, ranked: impl Iterator<Item = &'a Chunk>) -> Vec<Selected<'a>> {
        /// The search stops after this many chunks in a row do not fit.
        const MAX_MISSES: usize = 20;
        let mut chosen = Vec::new();
        let mut paid_labels = HashSet::new();
        let (mut spent, mut misses) = (Size::default(), 0);
        for chunk in ranked {
            let selected = self.show(chunk);
            let total = self.cost(spent, &selected, &paid_labels);
            if total.fits(self.budget) {
                (spent, misses) = (total, 0);
                paid_labels.extend(selected.labels.iter().copied());
                chosen.push(selected);
            } else if misses == MAX_MISSES {
                break;
            } else {
                misses += 1;
            }
        }
        chosen.sort_by_key(|selected| selected.chunk.bytes.start);
        chosen
    }

    fn write(&self, chosen: Vec<Selected>) -> Answer {
        let mut answer = Answer::default();
        let Answer { excerpt, passages } = &mut answer;
        let mut offsets = Offsets::new(self.document);
        let mut written_labels = HashSet::new();
        // Where the last passage's text and its chunk end, if it was shown as it is.
        let mut previous: Option<(usize, usize)> = None;
        for Selected { chunk, mut labels, table_head, text } in chosen {
            let bytes = chunk.bytes.clone();
            let (offset, end) = (offsets.at(bytes.start), offsets.at(bytes.end));
            let verbatim = matches!(text, Cow::Borrowed(_));
            labels.retain(|&label| written_labels.insert(label));
            let between = previous.filter(|&(_, end)| verbatim && labels.is_empty() && end == bytes.start);
            let between = between.map(|(text_end, _)| &self.document[text_end..bytes.start]);
            if let Some((between, last)) =
                between.filter(|between| between.len() <= GAP.len() - 2).zip(passages.last_mut())
            {
                excerpt.push_str(between);
                last.length = end - last.offset;
            } else {
                if !excerpt.is_empty() {
                    excerpt.push_str("\n\n");
                    let first =
                        labels.iter().chain(&chunk.table_head).map(|&block| self.blocks[block].bytes.start).min();
                    if previous.is_none_or(|(_, end)| end != first.unwrap_or(bytes.start)) {
                        excerpt.push_str(GAP);
                    }
                }
                excerpt.extend(labels.iter().flat_map(|&label| [self.block(label), "\n\n"]));
                excerpt.extend(table_head.into_iter().flat_map(|head| [head, "\n"]));
                passages.push(Passage { heading: self.heading(chunk), offset, length: end - offset });
            }
            excerpt.push_str(&text);
            previous = verbatim.then_some((bytes.start + text.len(), bytes.end));
        }
        if !excerpt.is_empty() {
            excerpt.push('\n');
        }
        answer
    }

    fn heading(&self, chunk: &Chunk) -> String {
        match chunk.headings.last().map(|&index| &self.blocks[index].kind) {
            Some(Kind::Heading { words, .. }) => words.trim().to_owned(),
            _ => String::new(),
        }
    }
}
