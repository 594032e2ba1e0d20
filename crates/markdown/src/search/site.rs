//! Searching a whole site, in two steps.
//!
//! Each page is split into parts of a few paragraphs, and the caller stores each part's terms in an index. A search
//! looks up the query's terms there to choose the best parts, and then ranks the passages of those parts only.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::blocks::{Block, blocks};
use super::chunks::{Chunk, chunks};
use super::ranking::{Query, TermCounts};
use super::tokenize::{Token, tokens};
use super::vocabulary::{is_function_character, is_function_word, other_forms, stem, synonyms, weight};

const PASSAGE_SIZE: usize = 500;
/// A part ends at this many bytes, or at a heading after a quarter of that.
const PART_BYTES: usize = 2400;
const MAX_QUERY_TERMS: usize = 16;
/// A term is prominent in a part if it is in a heading or occurs this often.
const PROMINENT_COUNT: u32 = 3;
const NEAREST_HEADING: f32 = 1.0;
const OUTER_HEADING: f32 = 0.4;
const TABLE_HEADER: f32 = 0.7;
/// The share of a passage's score that goes to the passages next to it, since an answer often follows the match.
const FROM_NEIGHBOUR: f32 = 0.25;
/// The factor for a section's first passage, which says what the section is about.
const OPENING: f32 = 1.3;
/// The factor for a list of links, such as a table of contents. It has a query's words but not the answer.
const LINKS: f32 = 0.4;
/// A passage that is longer than usual, such as a code block, is divided by this power of its relative length.
const LENGTH_COST: f32 = 0.25;
/// Passages under this share of the best score are left out.
const FLOOR: f32 = 0.15;

/// A word of a query, as terms of the index.
#[derive(Debug, PartialEq)]
pub struct QueryTerm {
    /// The word's own term.
    pub term: String,
    /// A term that only the parts in which the word is prominent have.
    pub prominent: String,
    /// The terms of its irregular forms and its synonyms.
    pub related: Vec<String>,
    /// How much the word counts, up to 1.
    pub weight: f32,
}

/// A page, with the parts of it that the index chose.
pub struct Candidate<'a> {
    /// The whole document.
    pub document: &'a str,
    /// The index of each part, with a factor for the scores of its passages.
    pub parts: &'a [(usize, f32)],
}

/// A passage that answers a query.
#[derive(Debug, PartialEq)]
pub struct Hit {
    /// The index of its candidate.
    pub candidate: usize,
    /// The nearest heading above it, or an empty string.
    pub heading: String,
    /// Where it starts in the document.
    pub offset: usize,
    /// Its text, exactly as it is in the document.
    pub text: String,
}

/// Returns the distinct terms of each part of a document.
pub fn index_terms(document: &str) -> Vec<Vec<String>> {
    let page = Parts::of(document);
    let mut stems: HashMap<String, String> = HashMap::new();
    let terms_of = |part: &Range<usize>| {
        let chunks = &page.chunks[part.clone()];
        let headings: BTreeSet<usize> = chunks.iter().flat_map(|chunk| &chunk.headings).copied().collect();
        let headings = headings.into_iter().map(|block| (page.block(block), PROMINENT_COUNT));
        let mut counts: HashMap<String, u32> = HashMap::new();
        let texts = chunks.iter().map(|chunk| &document[chunk.bytes.clone()]);
        for (text, weight) in texts.map(|text| (text, u32::from(!is_list_of_links(text)))).chain(headings) {
            tokens(text, |token| {
                let term = match token {
                    Token::Word(word) => match stems.get(word) {
                        Some(known) => known.clone(),
                        None => stems.entry(word.to_owned()).or_insert(term(token)).clone(),
                    },
                    _ => term(token),
                };
                *counts.entry(term).or_default() += weight;
            });
        }
        let mut terms = Vec::with_capacity(counts.len());
        for (term, count) in counts {
            terms.extend((count >= PROMINENT_COUNT).then(|| prominent(&term)));
            terms.push(term);
        }
        terms
    };
    page.parts.iter().map(terms_of).collect()
}

/// Returns the terms to look up for a query. Stop words and single Chinese characters count only if it has nothing else.
pub fn query_terms(query: &str) -> Vec<QueryTerm> {
    let mut by_rank: [Vec<String>; 3] = Default::default();
    tokens(query, |token| {
        let rank = match token {
            Token::Word(word) if !is_function_word(word) => 0,
            Token::Pair(a, b) if !is_function_character(a) && !is_function_character(b) => 0,
            Token::Character(c) if !is_function_character(c) => 1,
            _ => 2,
        };
        let (terms, term) = (&mut by_rank[rank], term(token));
        if terms.len() < MAX_QUERY_TERMS && !terms.contains(&term) {
            terms.push(term);
        }
    });
    let expand = |term: String| {
        let related = [other_forms(&term), synonyms(&term)].concat().into_iter().filter(|other| other != "$").collect();
        QueryTerm { prominent: prominent(&term), related, weight: weight(&term), term }
    };
    by_rank.into_iter().find(|terms| !terms.is_empty()).unwrap_or_default().into_iter().map(expand).collect()
}

fn term(token: Token) -> String {
    match token {
        Token::Word("$") => "¤".to_owned(),
        Token::Word(word) => stem(word),
        Token::Character(c) => c.to_string(),
        Token::Pair(a, b) => [a, b].into_iter().collect(),
    }
}

/// No word contains this sign, so the result cannot be another word's term.
fn prominent(term: &str) -> String {
    format!("¶{term}")
}

/// Returns the passages that best answer `query`, best first, with at most `max_chars` characters of text in all.
pub fn best_passages(candidates: &[Candidate], query: &str, max_chars: usize) -> Vec<Hit> {
    let pages: Vec<Parts> = candidates.iter().map(|candidate| Parts::of(candidate.document)).collect();
    let mut query = Query::new(query);
    let (mut places, mut counts) = (Vec::new(), Vec::new());
    for (index, (page, candidate)) in pages.iter().zip(candidates).enumerate() {
        for &(part, factor) in candidate.parts {
            for chunk in page.parts.get(part).cloned().unwrap_or_default() {
                places.push((index, chunk, factor));
                counts.push(page.count(chunk, &mut query));
            }
        }
    }
    let own: HashMap<(usize, usize), f32> =
        places.iter().map(|&(page, chunk, _)| (page, chunk)).zip(query.scores(&counts)).collect();
    let score = |&(page, chunk, factor): &(usize, usize, f32)| {
        let chunks = &pages[page].chunks;
        let neighbour =
            |other: usize| own.get(&(page, other)).filter(|_| chunks[other].headings == chunks[chunk].headings);
        let best_neighbour =
            [chunk.wrapping_sub(1), chunk + 1].into_iter().filter_map(neighbour).fold(0.0, |a, &b| b.max(a));
        let own = own[&(page, chunk)];
        (
            (own + FROM_NEIGHBOUR * (best_neighbour - own / 2.0).max(0.0)) * factor * pages[page].prior(chunk),
            page,
            chunk,
        )
    };
    let mut ranked: Vec<_> = places.iter().map(score).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let floor = ranked.first().map_or(0.0, |best| best.0 * FLOOR);

    let (mut chosen, mut texts, mut chars_left) = (Vec::new(), HashSet::new(), max_chars);
    for (_, page, chunk) in ranked.into_iter().take_while(|(score, ..)| *score > floor) {
        let Chunk { bytes, headings, .. } = &pages[page].chunks[chunk];
        let text = &pages[page].document[bytes.clone()];
        let chars = text.chars().count();
        // A notice that many pages repeat under the same heading is shown once.
        let is_new = texts.insert((text.trim_end(), headings.last().map(|&block| pages[page].block(block))));
        if is_new && (chars <= chars_left || chosen.is_empty()) {
            chars_left = chars_left.saturating_sub(chars);
            chosen.push((page, chunk));
        }
    }
    // Adjacent passages are joined, in the place of the better one.
    let mut left: HashSet<(usize, usize)> = chosen.iter().copied().collect();
    let mut hits = Vec::new();
    for (candidate, chunk) in chosen {
        let page = &pages[candidate];
        let (mut first, mut last) = (chunk, chunk);
        if !left.remove(&(candidate, chunk)) {
            continue;
        }
        while first > 0 && page.continues(first) && left.remove(&(candidate, first - 1)) {
            first -= 1;
        }
        while page.continues(last + 1) && left.remove(&(candidate, last + 1)) {
            last += 1;
        }
        let (start, end) = (page.chunks[first].bytes.start, page.chunks[last].bytes.end);
        let heading = page.chunks[first].headings.last().and_then(|&block| page.blocks[block].heading());
        let text = page.document[start..end].trim_end();
        let text = match text.char_indices().nth(max_chars) {
            Some((cut, _)) => text[..cut].trim_end_matches(|c: char| c.is_ascii_digit() || ".,".contains(c)),
            None => text,
        };
        let (heading, offset) = (heading.unwrap_or_default().to_owned(), page.document[..start].chars().count());
        hits.push(Hit { candidate, heading, offset, text: text.to_owned() });
    }
    hits
}

/// Whether links make up four fifths of some Markdown.
fn is_list_of_links(markdown: &str) -> bool {
    let (mut linked, mut end) = (0, 0);
    while let Some(middle) = markdown[end..].find("](http").map(|at| end + at) {
        let start = markdown[end..middle].rfind('[').map_or(middle, |at| end + at);
        end = markdown[middle..].find(')').map_or(markdown.len(), |at| middle + at);
        linked += end - start;
    }
    5 * linked > 4 * markdown.len()
}

/// A document's passages, grouped into the parts that are indexed.
struct Parts<'a> {
    document: &'a str,
    blocks: Vec<Block>,
    chunks: Vec<Chunk>,
    /// The chunks of each part.
    parts: Vec<Range<usize>>,
}

impl<'a> Parts<'a> {
    fn of(document: &'a str) -> Self {
        let blocks = blocks(document);
        let chunks = chunks(document, &blocks, PASSAGE_SIZE);
        let mut parts: Vec<Range<usize>> = Vec::new();
        for (index, chunk) in chunks.iter().enumerate() {
            let has_room = |part: &Range<usize>| {
                let limit = if chunks[index - 1].headings == chunk.headings { PART_BYTES } else { PART_BYTES / 4 };
                chunk.bytes.start - chunks[part.start].bytes.start < limit
            };
            match parts.last_mut() {
                Some(part) if has_room(part) => part.end += 1,
                _ => parts.push(index..index + 1),
            }
        }
        Parts { document, blocks, chunks, parts }
    }

    fn block(&self, index: usize) -> &'a str {
        &self.document[self.blocks[index].bytes.clone()]
    }

    /// Whether the chunk starts where the one before it ends, under the same headings.
    fn continues(&self, chunk: usize) -> bool {
        let before = &self.chunks[chunk - 1];
        self.chunks
            .get(chunk)
            .is_some_and(|next| next.bytes.start == before.bytes.end && next.headings == before.headings)
    }

    /// The factor for a chunk's score that does not depend on the query.
    fn prior(&self, chunk: usize) -> f32 {
        let text = &self.document[self.chunks[chunk].bytes.clone()];
        let is_opening = chunk == 0 || self.chunks[chunk - 1].headings != self.chunks[chunk].headings;
        let cost = (text.len() as f32 / PASSAGE_SIZE as f32).max(1.0).powf(LENGTH_COST);
        (if is_list_of_links(text) { LINKS } else { 1.0 }) * (if is_opening { OPENING } else { 1.0 }) / cost
    }

    fn count(&self, chunk: usize, query: &mut Query) -> TermCounts {
        let chunk = &self.chunks[chunk];
        let mut counts = query.count(&self.document[chunk.bytes.clone()]);
        let weights = std::iter::once(NEAREST_HEADING).chain(std::iter::repeat(OUTER_HEADING));
        let headings = chunk.headings.iter().rev().copied().zip(weights);
        for (block, weight) in headings.chain(chunk.table_head.map(|head| (head, TABLE_HEADER))) {
            counts.add_context(&query.count(self.block(block)), weight);
        }
        counts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_has_the_terms_that_the_index_has_for_its_answer() {
        let parts = index_terms("# Refunds\n\nWe paid €5. 退货运费\n");
        for query in ["when is a refund paid?", "运费谁出", "$5", "退"] {
            assert!(parts[0].contains(&query_terms(query)[0].term), "{query}");
        }
        assert!(parts[0].contains(&query_terms("refund")[0].prominent));
        assert!(!parts[0].contains(&query_terms("paid")[0].prominent));
    }

    #[test]
    fn an_answer_ranks_above_a_table_of_contents_and_above_the_words_that_frame_the_question() {
        let documents = [
            "# Contents\n\n- [Ladder length](https://orchard.example/a)\n- [Length of a ladder](https://orchard.example/b)\n",
            "# Pears\n\nGet all of the pears in before the frost.\n",
            "# Tools\n\nEach ladder in the barn has a length of four metres.\n",
        ];
        let candidates = documents.map(|document| Candidate { document, parts: &[(0, 1.0)] });
        assert_eq!(best_passages(&candidates, "how do I get all ladder lengths?", 1000)[0].candidate, 2);
    }

    #[test]
    fn hits_are_best_first_within_the_budget_and_point_into_their_document() {
        let documents =
            ["# Tools\n\nA ladder is kept in the barn.\n", "# Früh\n\n## Ladders\n\nA ladder costs 125 crowns.\n"];
        let candidates = documents.map(|document| Candidate { document, parts: &[(0, 1.0)] });
        let hits = best_passages(&candidates, "ladder cost", 1000);
        let best =
            Hit { candidate: 1, heading: "Ladders".into(), offset: 20, text: "A ladder costs 125 crowns.".into() };
        assert_eq!(hits[0], best);
        let cut: Vec<String> = best_passages(&candidates, "ladder cost", 17).into_iter().map(|hit| hit.text).collect();
        assert_eq!(cut, ["A ladder costs "], "a number is never cut in half");
    }
}
