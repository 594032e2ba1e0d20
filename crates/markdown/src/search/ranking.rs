//! Scores texts against a query: BM25 over a text and its context, with a bonus for words that stand together.

use std::collections::HashMap;

use super::tokenize::{Token, tokens};
use super::vocabulary::{is_function_character, is_function_word, other_forms, stem, synonyms};

/// Bounds the work for each word of the document, whatever is pasted in as a query.
const MAX_TERMS: usize = 96;
/// BM25's `k1` and `b`.
const SATURATION: f32 = 1.2;
const LENGTH_EFFECT: f32 = 0.5;
/// What a match counts for when it is a synonym, or when one word only starts the other (`config`, `configure`).
const LOOSE_MATCH: f32 = 0.4;
/// The weight of one Chinese character, and of a pair that straddles a particle, beside a word's.
const WEAK_TERM: f32 = 0.35;
/// Words this many tokens apart, or fewer, stand together.
const NEAR: usize = 3;
const NEARNESS_BONUS: f32 = 0.3;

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

/// How much of a query one text holds.
#[derive(Clone, Default)]
pub(super) struct Tally {
    /// For each term that is there, its index and how often.
    counts: Vec<(usize, f32)>,
    /// Terms that stand together.
    neighbours: Vec<(usize, usize)>,
    length: usize,
}

impl Tally {
    fn count(&mut self, term: usize, amount: f32) {
        match self.counts.iter_mut().find(|(known, _)| *known == term) {
            Some((_, count)) => *count += amount,
            None => self.counts.push((term, amount)),
        }
    }

    /// Counts in the words of a heading or a table's header, each `weight` times.
    pub fn add_context(&mut self, context: &Tally, weight: f32) {
        for &(term, count) in &context.counts {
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
                    let pattern = Pattern::Word { forms: other_forms(&stem), synonyms: synonyms(&stem), stem };
                    (pattern, 1.0, !is_function_word(word))
                }
                Token::Character(c) => (Pattern::Character(c), WEAK_TERM, !is_function_character(c)),
                Token::Pair(a, b) => {
                    let particles = [a, b].into_iter().filter(|&c| is_function_character(c)).count();
                    // Two hiragana may be a word, where two Chinese particles never are.
                    (Pattern::Pair(a, b), if particles == 0 { 1.0 } else { WEAK_TERM }, particles < 2 || a < '\u{3400}')
                }
            };
            let list = if meaningful { &mut terms } else { &mut function_terms };
            if list.len() < MAX_TERMS && list.iter().all(|term| term.pattern != pattern) {
                list.push(Term { pattern, weight });
            }
        });
        // "To be or not to be", or a question about the keyword `with`.
        Query { terms: if terms.is_empty() { function_terms } else { terms }, matches: HashMap::new() }
    }

    pub fn tally(&mut self, text: &str) -> Tally {
        let Query { terms, matches } = self;
        let mut tally = Tally::default();
        let mut last: Option<(usize, usize)> = None;
        tokens(text, |token| {
            let exact = |pattern| terms.iter().position(|term| term.pattern == pattern);
            match token {
                Token::Word(word) => {
                    tally.length += 1;
                    if !matches.contains_key(word) {
                        matches.insert(word.to_owned(), word_matches(terms, word));
                    }
                    for &(term, strength) in &matches[word] {
                        tally.count(term, strength);
                        if let Some((other, at)) = last.replace((term, tally.length))
                            && other != term
                            && (1..=NEAR).contains(&(tally.length - at))
                            && !tally.neighbours.contains(&(other.min(term), other.max(term)))
                        {
                            tally.neighbours.push((other.min(term), other.max(term)));
                        }
                    }
                }
                Token::Character(c) => {
                    tally.length += 1;
                    exact(Pattern::Character(c)).into_iter().for_each(|term| tally.count(term, 1.0));
                }
                Token::Pair(a, b) => exact(Pattern::Pair(a, b)).into_iter().for_each(|term| tally.count(term, 1.0)),
            }
        });
        tally
    }

    /// A score for each tally, which is 0 where nothing matches.
    pub fn scores(&self, tallies: &[Tally]) -> Vec<f32> {
        let mut spread = vec![0.0f32; self.terms.len()];
        for &(term, count) in tallies.iter().flat_map(|tally| &tally.counts) {
            spread[term] += count.min(1.0);
        }
        if !self.is_found(&spread) {
            return vec![0.0; tallies.len()];
        }
        let total = tallies.len() as f32;
        let rarity = |(term, spread): (&Term, &f32)| term.weight * (1.0 + (total - spread + 0.5) / (spread + 0.5)).ln();
        let weights: Vec<f32> = self.terms.iter().zip(&spread).map(rarity).collect();
        let mean_length = (tallies.iter().map(|tally| tally.length).sum::<usize>() as f32 / total).max(1.0);
        let score = |tally: &Tally| {
            let damping = SATURATION * (1.0 - LENGTH_EFFECT + LENGTH_EFFECT * tally.length as f32 / mean_length);
            let words = tally.counts.iter().map(|&(term, n)| weights[term] * n * (SATURATION + 1.0) / (n + damping));
            let pairs = tally.neighbours.iter().map(|&(a, b)| NEARNESS_BONUS * weights[a].min(weights[b]));
            words.chain(pairs).fold(0.0, |sum, part| sum + part)
        };
        tallies.iter().map(score).collect()
    }

    /// Any long Chinese text shares a character or two with any query, so that alone is not a match.
    fn is_found(&self, spread: &[f32]) -> bool {
        let (mut characters, mut found) = (0, 0);
        for (term, &spread) in self.terms.iter().zip(spread) {
            if matches!(term.pattern, Pattern::Character(_)) {
                characters += 1;
                found += usize::from(spread > 0.0);
            } else if spread > 0.0 {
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
    let tallies: Vec<Tally> = texts.into_iter().map(|text| query.tally(text.as_ref())).collect();
    query.scores(&tallies)
}
