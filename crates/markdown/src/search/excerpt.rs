//! Picks the passages that best answer a query within a budget, and writes them out under their headings.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::blocks::{Block, Offsets, blocks};
use super::chunks::{Chunk, chunks};
use super::entries::{Entry, entries};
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
/// The factor for the passages of an API entry whose name is in the query.
const NAMED_ENTRY: f32 = 2.5;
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

/// The result of searching one document.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answer {
    /// The passages in page order, as Markdown, with `[…]` where text is left out between them.
    pub excerpt: String,
    /// The position of each passage.
    pub passages: Vec<Passage>,
    /// Whether any passage matches. `passages` can still be empty, if the budget went to other documents.
    pub has_matches: bool,
}

/// The passages that best answer `query`, within both limits.
///
/// A code block or a table row is never cut. One that matches and cannot fit is still listed among the passages, and
/// the excerpt says in its place how long it is.
/// An entry of an API reference is returned whole if it fits.
pub fn search(document: &str, query: &str, max_chars: usize, max_bytes: usize) -> Answer {
    search_all(&[document], query, max_chars, max_bytes).pop().unwrap_or_default()
}

/// The passages of several documents that best answer `query`, with one answer for each document.
///
/// All passages are ranked together and share `max_chars`. `max_bytes` limits each document's excerpt.
pub fn search_all(documents: &[&str], query: &str, max_chars: usize, max_bytes: usize) -> Vec<Answer> {
    /// The search stops after this many chunks in a row do not fit.
    const MAX_MISSES: usize = 20;
    let budget = Size { chars: max_chars, bytes: max_bytes };
    let readers: Vec<Reader> = documents.iter().map(|document| Reader::new(document, budget)).collect();
    let mut selections: Vec<Selection> = readers.iter().map(|_| Selection::default()).collect();
    let ranked = rank(&readers, query);
    let (mut chars_left, mut misses) = (max_chars, 0);
    for &(document, chunk) in &ranked {
        let selection = &mut selections[document];
        let spent = selection.spent.chars;
        if readers[document].select(chunk, selection, Size { chars: spent + chars_left, ..budget }) {
            (chars_left, misses) = (chars_left + spent - selection.spent.chars, 0);
        } else if misses == MAX_MISSES * documents.len() {
            break;
        } else {
            misses += 1;
        }
    }
    let mut answers: Vec<Answer> =
        readers.iter().zip(selections).map(|(reader, selection)| reader.write(selection.chosen)).collect();
    for (document, _) in ranked {
        answers[document].has_matches = true;
    }
    answers
}

/// The document and the chunk of each match that is good enough, best first.
fn rank(readers: &[Reader], text: &str) -> Vec<(usize, usize)> {
    let mut query = Query::new(text);
    let counts: Vec<TermCounts> = readers.iter().flat_map(|reader| reader.counts(&mut query)).collect();
    let own = query.scores(&counts);
    let (mut ranked, mut start) = (Vec::new(), 0);
    for (document, reader) in readers.iter().enumerate() {
        let scores = reader.in_context(&own[start..start + reader.chunks.len()], text);
        start += scores.len();
        let matches = scores.into_iter().enumerate().filter(|(_, score)| *score > 0.0);
        ranked.extend(matches.map(|(chunk, score)| (score, document, chunk)));
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let floor = ranked.first().map_or(0.0, |best| best.0 * FLOOR);
    ranked.into_iter().take_while(|(score, ..)| *score > floor).map(|(_, document, chunk)| (document, chunk)).collect()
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
    chunk: Chunk,
    /// The blocks to show before it, unless an earlier passage has: its page marker and headings.
    labels: Vec<usize>,
    table_head: Option<&'a str>,
    text: Cow<'a, str>,
}

/// The chunks that have been chosen from one document.
#[derive(Default)]
struct Selection<'a> {
    chosen: Vec<Selected<'a>>,
    paid_labels: HashSet<usize>,
    /// The API entries that were chosen whole.
    whole_entries: HashSet<usize>,
    spent: Size,
}

struct Reader<'a> {
    document: &'a str,
    blocks: Vec<Block>,
    chunks: Vec<Chunk>,
    entries: Vec<Entry>,
    budget: Size,
}

impl<'a> Reader<'a> {
    fn new(document: &'a str, budget: Size) -> Self {
        let blocks = blocks(document);
        let target = (budget.chars.min(budget.bytes / 2) / 4).clamp(16, PASSAGE_SIZE);
        Reader { document, chunks: chunks(document, &blocks, target), entries: entries(&blocks), blocks, budget }
    }

    fn block(&self, index: usize) -> &'a str {
        self.document[self.blocks[index].bytes.clone()].trim_end()
    }

    /// The query's terms in each chunk and in its headings.
    fn counts(&self, query: &mut Query) -> Vec<TermCounts> {
        let mut contexts: HashMap<usize, TermCounts> = HashMap::new();
        let count = |chunk: &Chunk| {
            let mut counts = query.count(&self.document[chunk.bytes.clone()]);
            let weights = std::iter::once(NEAREST_HEADING).chain(std::iter::repeat(OUTER_HEADING));
            let headings = chunk.headings.iter().rev().copied().zip(weights);
            for (block, weight) in headings.chain(chunk.table_head.map(|head| (head, TABLE_HEADER))) {
                counts.add_context(contexts.entry(block).or_insert_with(|| query.count(self.block(block))), weight);
            }
            counts
        };
        self.chunks.iter().map(count).collect()
    }

    /// Raises each chunk's own score for its neighbours' matches, and for an entry that the query names.
    fn in_context(&self, own: &[f32], query: &str) -> Vec<f32> {
        let mut scores = own.to_vec();
        for (index, pair) in self.chunks.windows(2).enumerate() {
            // Rows of one table are separate records, so a match in one does not raise the next.
            let records = pair[0].table_head.is_some() && pair[0].table_head == pair[1].table_head;
            if pair[0].headings == pair[1].headings && !records {
                scores[index + 1] += FROM_PREVIOUS * (own[index] - own[index + 1] / 2.0).max(0.0);
                scores[index] += FROM_NEXT * (own[index + 1] - own[index] / 2.0).max(0.0);
            }
        }
        let is_named: Vec<bool> = self.entries.iter().map(|entry| entry.is_named_by(&self.blocks, query)).collect();
        for (chunk, score) in self.chunks.iter().zip(&mut scores) {
            if self.entry_of(chunk).is_some_and(|entry| is_named[entry]) {
                *score *= NAMED_ENTRY;
            }
        }
        scores
    }

    /// The best way to show a chunk that could fit the budget if it were the only one.
    fn show(&self, chunk: &Chunk) -> Selected<'a> {
        let text = self.document[chunk.bytes.clone()].trim_end();
        let mut labels: Vec<usize> = chunk.headings.iter().copied().chain(chunk.page_marker).collect();
        labels.sort_unstable();
        let table_head = chunk.table_head.map(|head| self.block(head));
        let mut selected = Selected { chunk: chunk.clone(), labels, table_head, text: Cow::Borrowed(text) };
        // The text of an API entry is misleading without the entry's name.
        let signature = self.signature(chunk);
        let required = signature.map(|index| self.block(index)).into_iter().chain(table_head);
        let fits = required.fold(Size::default().with(text), Size::with).fits(self.budget);
        if !fits {
            let name = chunk.indivisible.unwrap_or("passage");
            selected.text =
                format!("[A {name} of {} characters matches here, and does not fit.]", text.chars().count()).into();
            selected.table_head = None;
        }
        while !self.cost(Size::default(), &selected, &HashSet::new()).fits(self.budget)
            && let Some(optional) = selected.labels.iter().position(|&label| !fits || Some(label) != signature)
        {
            selected.labels.remove(optional);
        }
        selected
    }

    fn cost(&self, spent: Size, selected: &Selected, paid_labels: &HashSet<usize>) -> Size {
        let labels =
            selected.labels.iter().filter(|label| !paid_labels.contains(label)).map(|&label| self.block(label));
        let gap = (spent.chars > 0).then_some(GAP.trim_end());
        labels.chain(selected.table_head).chain(gap).fold(spent, Size::with).with(&selected.text)
    }

    /// The index of the API entry that a chunk belongs to.
    fn entry_of(&self, chunk: &Chunk) -> Option<usize> {
        let start = chunk.bytes.start;
        let index =
            self.entries.partition_point(|entry| self.blocks[entry.start].bytes.start <= start).checked_sub(1)?;
        (start < self.blocks[self.entries[index].end - 1].bytes.end).then_some(index)
    }

    /// An entry's whole description under all of its signatures. `part` is any chunk of it.
    fn show_entry(&self, entry: &Entry, part: &Chunk) -> Option<Selected<'a>> {
        let description = &self.blocks[entry.body..entry.end];
        let bytes = description.first()?.bytes.start..description.last()?.bytes.end;
        let outer = part.headings.iter().copied().filter(|&heading| heading < entry.start);
        let headings: Vec<usize> = outer.chain(entry.start..entry.body).collect();
        let text = Some(self.document[bytes.clone()].trim_end()).filter(|text| text.len() <= self.budget.bytes)?;
        let chunk = Chunk { bytes, headings: headings.clone(), ..Chunk::default() };
        Some(Selected { chunk, labels: headings, table_head: None, text: Cow::Borrowed(text) })
    }

    /// Adds a chunk to the selection, or its whole entry if that fits too. Returns whether the chunk is selected.
    fn select(&self, chunk: usize, selection: &mut Selection<'a>, limit: Size) -> bool {
        let chunk = &self.chunks[chunk];
        let entry = self.entry_of(chunk);
        if entry.is_some_and(|entry| selection.whole_entries.contains(&entry)) {
            return true;
        }
        let mut add = |selected: Selected<'a>| {
            let total = self.cost(selection.spent, &selected, &selection.paid_labels);
            let bytes = &selected.chunk.bytes;
            let overlaps =
                |other: &Selected| other.chunk.bytes.start < bytes.end && bytes.start < other.chunk.bytes.end;
            let is_added = total.fits(limit) && !selection.chosen.iter().any(overlaps);
            if is_added {
                selection.spent = total;
                selection.paid_labels.extend(selected.labels.iter().copied());
                selection.chosen.push(selected);
            }
            is_added
        };
        if entry.and_then(|entry| self.show_entry(&self.entries[entry], chunk)).is_some_and(&mut add) {
            selection.whole_entries.extend(entry);
            return true;
        }
        add(self.show(chunk))
    }

    fn write(&self, mut chosen: Vec<Selected>) -> Answer {
        chosen.sort_by_key(|selected| selected.chunk.bytes.start);
        let mut answer = Answer::default();
        let Answer { excerpt, passages, .. } = &mut answer;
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
                passages.push(Passage { heading: self.heading(&chunk), offset, length: end - offset });
            }
            excerpt.push_str(&text);
            previous = verbatim.then_some((bytes.start + text.len(), bytes.end));
        }
        if !excerpt.is_empty() {
            excerpt.push('\n');
        }
        answer
    }

    /// The signature of the chunk's API entry, or else the nearest heading.
    fn heading(&self, chunk: &Chunk) -> String {
        let nearest = self.signature(chunk).or(chunk.headings.last().copied());
        nearest.and_then(|index| self.blocks[index].heading()).unwrap_or_default().to_owned()
    }

    fn signature(&self, chunk: &Chunk) -> Option<usize> {
        chunk.headings.iter().copied().rfind(|&heading| self.blocks[heading].is_signature())
    }
}
