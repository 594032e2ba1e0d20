//! Scores texts against a query: BM25 over a text and its context, with a bonus for words that are close together.

use std::collections::HashMap;

use super::tokenize::{Token, tokens};
use super::vocabulary::{is_function_character, is_function_word, other_forms, stem, synonyms, weight};

/// Bounds the work for each word of the document, whatever is pasted in as a query.
const MAX_TERMS: usize = 96;
/// BM25's `k1` and `b`.
const SATURATION: f32 = 1.2;
const LENGTH_EFFECT: f32 = 0.5;
/// The weight of a match by a synonym, or by a prefix (`config`, `configure`).
const LOOSE_MATCH: f32 = 0.4;
/// The weight of one Chinese character, and of a pair that includes a particle, relative to a word.
const WEAK_TERM: f32 = 0.35;
/// Words at most this many tokens apart get the proximity bonus.
const NEAR: usize = 3;
const PROXIMITY_BONUS: f32 = 0.3;

#[derive(PartialEq)]
enum Pattern {
    Word { stem: String, forms: Vec<String>, synonyms: Vec<String> },
    Character(char),
    Pair(char, char),
}

struct Term {
    pattern: Pattern,
    weight: f32,
}

/// A query, ready to be matched.
pub(super) struct Query {
    terms: Vec<Term>,
    /// The terms that each word seen so far matches, and how well. Stemming is the slow part, and words repeat.
    matches: HashMap<String, Vec<(usize, f32)>>,
}

/// The occurrences of a query's terms in one text.
#[derive(Clone, Default)]
pub(super) struct TermCounts {
    /// The index and the frequency of each term that occurs.
    terms: Vec<(usize, f32)>,
    /// The pairs of terms that occur close together.
    neighbours: Vec<(usize, usize)>,
    length: usize,
}

impl TermCounts {
    fn count(&mut self, term: usize, amount: f32) {
        match self.terms.iter_mut().find(|(known, _)| *known == term) {
            Some((_, count)) => *count += amount,
            None => self.terms.push((term, amount)),
        }
    }

    /// Adds the words of a heading or a table's header, each `weight` times.
    pub fn add_context(&mut self, context: &TermCounts, weight: f32) {
        for &(term, count) in &context.terms {
            self.count(term, count.min(1.0) * weight);
        }
        for pair in &context.neighbours {
            if weight >= 1.0 && !self.neighbours.contains(pair) {
                self.neighbours.push(*pair);
            }
        }
    }
}

impl Query {
    pub fn new(query: &str) -> Query {
        let mut terms: Vec<Term> = Vec::new();
        let mut function_terms: Vec<Term> = Vec::new();
        tokens(query, |token| {
            if terms.len() >= MAX_TERMS {
                return;
            }
            let (pattern, weight, meaningful) = match token {
                Token::Word(word) => {
                    let stem = stem(word);
                    let weight = weight(&stem);
                    let pattern = Pattern::Word { forms: other_forms(&stem), synonyms: synonyms(&stem), stem };
                    (pattern, weight, !is_function_word(word))
                }
                Token::Character(c) => (Pattern::Character(c), WEAK_TERM, !is_function_character(c)),
                Token::Pair(a, b) => {
                    let particles = [a, b].into_iter().filter(|&c| is_function_character(c)).count();
                    // Two hiragana may be a word, but two Chinese particles never are.
                    (Pattern::Pair(a, b), if particles == 0 { 1.0 } else { WEAK_TERM }, particles < 2 || a < '\u{3400}')
                }
            };
            let list = if meaningful { &mut terms } else { &mut function_terms };
            if list.len() < MAX_TERMS && list.iter().all(|term| term.pattern != pattern) {
                list.push(Term { pattern, weight });
            }
        });
        // Stop words are searched if the query has nothing else, as in "to be or not to be" or the keyword `with`.
        Query { terms: if terms.is_empty() { function_terms } else { terms }, matches: HashMap::new() }
    }

    pub fn count(&mut self, text: &str) -> TermCounts {
        let Query { terms, matches } = self;
        let mut counts = TermCounts::default();
        let mut last: Option<(usize, usize)> = None;
        tokens(text, |token| {
            let exact = |pattern| terms.iter().position(|term| term.pattern == pattern);
            match token {
                Token::Word(word) => {
                    counts.length += 1;
                    if !matches.contains_key(word) {
                        matches.insert(word.to_owned(), word_matches(terms, word));
                    }
                    for &(term, strength) in &matches[word] {
                        counts.count(term, strength);
                        if let Some((other, at)) = last.replace((term, counts.length))
                            && other != term
                            && (1..=NEAR).contains(&(counts.length - at))
                            && !counts.neighbours.contains(&(other.min(term), other.max(term)))
                        {
                            counts.neighbours.push((other.min(term), other.max(term)));
                        }
                    }
                }
                Token::Character(c) => {
                    counts.length += 1;
                    exact(Pattern::Character(c)).into_iter().for_each(|term| counts.count(term, 1.0));
                }
                Token::Pair(a, b) => exact(Pattern::Pair(a, b)).into_iter().for_each(|term| counts.count(term, 1.0)),
            }
        });
        counts
    }

    /// A score for each text, which is 0 where nothing matches.
    pub fn scores(&self, all_counts: &[TermCounts]) -> Vec<f32> {
        let mut frequency = vec![0.0f32; self.terms.len()];
        for &(term, count) in all_counts.iter().flat_map(|counts| &counts.terms) {
            frequency[term] += count.min(1.0);
        }
        if !self.is_found(&frequency) {
            return vec![0.0; all_counts.len()];
        }
        let total = all_counts.len() as f32;
        let rarity =
            |(term, frequency): (&Term, &f32)| term.weight * (1.0 + (total - frequency + 0.5) / (frequency + 0.5)).ln();
        let weights: Vec<f32> = self.terms.iter().zip(&frequency).map(rarity).collect();
        let mean_length = (all_counts.iter().map(|counts| counts.length).sum::<usize>() as f32 / total).max(1.0);
        let score = |counts: &TermCounts| {
            let damping = SATURATION * (1.0 - LENGTH_EFFECT + LENGTH_EFFECT * counts.length as f32 / mean_length);
            let words = counts.terms.iter().map(|&(term, n)| weights[term] * n * (SATURATION + 1.0) / (n + damping));
            let pairs = counts.neighbours.iter().map(|&(a, b)| PROXIMITY_BONUS * weights[a].min(weights[b]));
            words.chain(pairs).fold(0.0, |sum, part| sum + part)
        };
        all_counts.iter().map(score).collect()
    }

    /// Any long Chinese text shares a character or two with any query, so that alone is not a match.
    fn is_found(&self, frequency: &[f32]) -> bool {
        let (mut characters, mut found) = (0, 0);
        for (term, &frequency) in self.terms.iter().zip(frequency) {
            if matches!(term.pattern, Pattern::Character(_)) {
                characters += 1;
                found += usize::from(frequency > 0.0);
            } else if frequency > 0.0 {
                return true;
            }
        }
        found * 3 > characters * 2
    }
}

fn word_matches(terms: &[Term], word: &str) -> Vec<(usize, f32)> {
    let own = stem(word);
    let strength = |term: &Term| {
        let Pattern::Word { stem, forms, synonyms } = &term.pattern else { return None };
        let (short, long) = if own.len() < stem.len() { (&own, stem) } else { (stem, &own) };
        let shortened = short.len() >= 4 && short.len() * 2 >= long.len() && long.starts_with(short.as_str());
        if own == *stem || forms.contains(&own) {
            Some(1.0)
        } else {
            (synonyms.contains(&own) || (shortened && !stem.contains(|c: char| c.is_ascii_digit())))
                .then_some(LOOSE_MATCH)
        }
    };
    terms.iter().enumerate().filter_map(|(index, term)| Some((index, strength(term)?))).collect()
}

/// How well each of some short texts, such as titles, answers `query`. A text that does not match scores 0.
pub fn relevance(texts: impl IntoIterator<Item = impl AsRef<str>>, query: &str) -> Vec<f32> {
    let mut query = Query::new(query);
    let all_counts: Vec<TermCounts> = texts.into_iter().map(|text| query.count(text.as_ref())).collect();
    query.scores(&all_counts)
}
