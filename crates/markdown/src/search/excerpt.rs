//! Picks the passages that best answer a query within a budget, and writes them out under their headings.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::blocks::{Block, Kind, Offsets, blocks};
use super::passages::{Chunk, stretches};
use super::ranking::{Query, Tally};

/// The usual size of a passage, in characters: a paragraph or two.
const PASSAGE_SIZE: usize = 400;
/// What a word counts for in the nearest heading, in a heading further out, and in a table's header.
const NEAREST_HEADING: f32 = 1.0;
const OUTER_HEADING: f32 = 0.2;
const TABLE_HEADER: f32 = 0.7;
/// An answer often follows the words that match, and sometimes precedes them.
const FROM_PREVIOUS: f32 = 0.3;
const FROM_NEXT: f32 = 0.25;
/// Passages under this share of the best score are not worth the reader's budget, even when there is room.
const FLOOR: f32 = 0.15;
const GAP: &str = "[…]\n\n";

/// A stretch of the document that an [`Answer`] shows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Passage {
    /// The nearest heading over it, or nothing.
    pub heading: String,
    /// Where it starts in the document.
    pub offset: usize,
    /// Its length, without the headings and the table header that are shown with it.
    pub length: usize,
}

/// What a document has to say to a query. Both fields are empty when nothing matches.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answer {
    /// The passages in page order, as Markdown, with `[…]` where text is left out between them.
    pub excerpt: String,
    /// Where each of them is.
    pub passages: Vec<Passage>,
}

/// The passages that best answer `query`, within both limits.
///
/// A code block or a table row is never cut. One that matches and cannot fit is still listed among the passages, and
/// the excerpt says in its place how long it is.
pub fn search(document: &str, query: &str, max_chars: usize, max_bytes: usize) -> Answer {
    let blocks = blocks(document);
    let target = (max_chars.min(max_bytes / 2) / 4).clamp(16, PASSAGE_SIZE);
    let stretches = stretches(document, &blocks, target);
    let reader = Reader { document, blocks: &blocks, budget: Size { chars: max_chars, bytes: max_bytes } };
    let scores = reader.scores(&stretches, query);
    let floor = scores.iter().copied().fold(0.0, f32::max) * FLOOR;
    let mut ranked: Vec<usize> = (0..stretches.len()).filter(|&index| scores[index] > floor).collect();
    ranked.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    reader.write(reader.choose(ranked.into_iter().map(|index| &stretches[index])))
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

/// A stretch as it will be shown.
struct Shown<'a> {
    stretch: &'a Chunk,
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

    fn scores(&self, stretches: &[Chunk], query: &str) -> Vec<f32> {
        let mut query = Query::new(query);
        let mut contexts: HashMap<usize, Tally> = HashMap::new();
        let mut tally = |stretch: &Chunk| {
            let mut tally = query.tally(&self.document[stretch.bytes.clone()]);
            let weights = std::iter::once(NEAREST_HEADING).chain(std::iter::repeat(OUTER_HEADING));
            let headings = stretch.headings.iter().rev().copied().zip(weights);
            for (block, weight) in headings.chain(stretch.table_head.map(|head| (head, TABLE_HEADER))) {
                tally.add_context(contexts.entry(block).or_insert_with(|| query.tally(self.block(block))), weight);
            }
            tally
        };
        let tallies: Vec<Tally> = stretches.iter().map(&mut tally).collect();
        let own = query.scores(&tallies);
        let mut scores = own.clone();
        for (index, pair) in stretches.windows(2).enumerate() {
            // Rows of one table are separate records, and say nothing about each other.
            let records = pair[0].table_head.is_some() && pair[0].table_head == pair[1].table_head;
            if pair[0].headings == pair[1].headings && !records {
                scores[index + 1] += FROM_PREVIOUS * (own[index] - own[index + 1] / 2.0).max(0.0);
                scores[index] += FROM_NEXT * (own[index + 1] - own[index] / 2.0).max(0.0);
            }
        }
        scores
    }

    /// The best way to show a stretch that could fit the budget if it were the only one.
    fn show(&self, stretch: &'a Chunk) -> Shown<'a> {
        let text = self.document[stretch.bytes.clone()].trim_end();
        let mut labels: Vec<usize> = stretch.headings.iter().copied().chain(stretch.page_marker).collect();
        labels.sort_unstable();
        let table_head = stretch.table_head.map(|head| self.block(head));
        let mut shown = Shown { stretch, labels, table_head, text: Cow::Borrowed(text) };
        if !Size::default().with(text).with(table_head.unwrap_or_default()).fits(self.budget) {
            let name = stretch.indivisible.unwrap_or("passage");
            shown.text =
                format!("[A {name} of {} characters matches here, and does not fit.]", text.chars().count()).into();
            shown.table_head = None;
        }
        while !shown.labels.is_empty() && !self.cost(Size::default(), &shown, &HashSet::new()).fits(self.budget) {
            shown.labels.remove(0);
        }
        shown
    }

    fn cost(&self, spent: Size, shown: &Shown, paid_labels: &HashSet<usize>) -> Size {
        let labels = shown.labels.iter().filter(|label| !paid_labels.contains(label)).map(|&label| self.block(label));
        let gap = (spent.chars > 0).then_some(GAP.trim_end());
        labels.chain(shown.table_head).chain(gap).fold(spent, Size::with).with(&shown.text)
    }

    fn choose(&self, ranked: impl Iterator<Item = &'a Chunk>) -> Vec<Shown<'a>> {
        /// So many in a row that do not fit mean that the budget is spent.
        const MAX_MISSES: usize = 20;
        let mut chosen = Vec::new();
        let mut paid_labels = HashSet::new();
        let (mut spent, mut misses) = (Size::default(), 0);
        for stretch in ranked {
            let shown = self.show(stretch);
            let total = self.cost(spent, &shown, &paid_labels);
            if total.fits(self.budget) {
                (spent, misses) = (total, 0);
                paid_labels.extend(shown.labels.iter().copied());
                chosen.push(shown);
            } else if misses == MAX_MISSES {
                break;
            } else {
                misses += 1;
            }
        }
        chosen.sort_by_key(|shown| shown.stretch.bytes.start);
        chosen
    }

    fn write(&self, chosen: Vec<Shown>) -> Answer {
        let mut answer = Answer::default();
        let Answer { excerpt, passages } = &mut answer;
        let mut offsets = Offsets::new(self.document);
        let mut written_labels = HashSet::new();
        // Where the last passage's text and its stretch end, if it was shown as it is.
        let mut previous: Option<(usize, usize)> = None;
        for Shown { stretch, mut labels, table_head, text } in chosen {
            let bytes = stretch.bytes.clone();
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
                        labels.iter().chain(&stretch.table_head).map(|&block| self.blocks[block].bytes.start).min();
                    if previous.is_none_or(|(_, end)| end != first.unwrap_or(bytes.start)) {
                        excerpt.push_str(GAP);
                    }
                }
                excerpt.extend(labels.iter().flat_map(|&label| [self.block(label), "\n\n"]));
                excerpt.extend(table_head.into_iter().flat_map(|head| [head, "\n"]));
                passages.push(Passage { heading: self.heading(stretch), offset, length: end - offset });
            }
            excerpt.push_str(&text);
            previous = verbatim.then_some((bytes.start + text.len(), bytes.end));
        }
        if !excerpt.is_empty() {
            excerpt.push('\n');
        }
        answer
    }

    fn heading(&self, stretch: &Chunk) -> String {
        match stretch.headings.last().map(|&index| &self.blocks[index].kind) {
            Some(Kind::Heading { words, .. }) => words.trim().to_owned(),
            _ => String::new(),
        }
    }
}
