//! Recognises pages that a crawl has already read under another URL.

use std::collections::{BTreeSet, VecDeque};

use hermes_markdown::split_front_matter;
use hermes_store::{PageKeys, SimilarPage, SitePage};

use crate::types::sha256_hex;

const SHINGLE_WORDS: usize = 5;
const SKETCH_SIZE: usize = 128;
/// The share of their shingles that two pages must have in common for a canonical link to merge them.
const NEARLY_EQUAL: f32 = 0.85;
/// A shorter body says too little, so the title must be equal too.
const MIN_DISTINCTIVE_BYTES: usize = 200;

/// Returns what identifies a page. `url` and `canonical` are in the form that all URLs of a page share.
pub(super) fn keys(
    document: &str,
    final_url: &str,
    title: Option<&str>,
    url: String,
    canonical: Option<String>,
) -> PageKeys {
    let (front_matter, body) = split_front_matter(document);
    // Two variants of a product may differ only in their price.
    let product = front_matter.split_once("\nproduct:").map_or("", |(_, rest)| rest);
    let title = title.filter(|_| body.len() < MIN_DISTINCTIVE_BYTES).unwrap_or_default();
    // Links to the page's own sections contain its URL.
    let body = body.replace(&format!("{final_url}#"), "#");
    let content = sha256_hex(&[product, title, &body].join("\n"));
    PageKeys { canonical: canonical.unwrap_or_else(|| url.clone()), url, content, sketch: sketch(&body) }
}

/// What to do with a page that was just read.
#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    New,
    Duplicate,
    /// It is the canonical form of the page at this position.
    Replaces(u64),
}

pub(super) fn compare(page: &SitePage, keys: &PageKeys, listed: &[SimilarPage]) -> Verdict {
    let is_canonical = keys.canonical == keys.url;
    if listed.iter().any(|other| other.is_equal) {
        return Verdict::Duplicate;
    }
    // Many sites name their home page as every page's canonical URL, so two pages that only share one need more evidence.
    let is_related =
        |other: &SimilarPage| is_canonical || other.page.url == keys.canonical || other.page.title == page.title;
    match listed.iter().find(|other| is_related(other) && resemblance(&keys.sketch, &other.sketch) >= NEARLY_EQUAL) {
        Some(other) if is_canonical => Verdict::Replaces(other.position),
        Some(_) => Verdict::Duplicate,
        None => Verdict::New,
    }
}

/// Returns the smallest hashes of the text's shingles, which are a uniform sample of them. Sketches are stored and
/// compared across processes, so the hash is FNV-1a with no random seed.
fn sketch(text: &str) -> Vec<u8> {
    const OFFSET: u64 = 0xCBF2_9CE4_8422_2325;
    let mix = |hash: u64, value: u64| (hash ^ value).wrapping_mul(0x0100_0000_01B3);
    // Each character of a script without spaces ends a word.
    let words = text.split_inclusive(|c: char| c.is_whitespace() || c >= '\u{2E80}').map(str::trim);
    let (mut window, mut smallest) = (VecDeque::<u64>::new(), BTreeSet::<u32>::new());
    for word in words.filter(|word| !word.is_empty()) {
        let word = word.split("](").next().unwrap_or(word);
        window.push_back(word.bytes().map(u64::from).fold(OFFSET, mix));
        if window.len() > SHINGLE_WORDS {
            window.pop_front();
        }
        let shingle = window.iter().fold(OFFSET, |hash, &word| mix(hash.rotate_left(23), word));
        let shingle = (shingle.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32;
        if smallest.len() < SKETCH_SIZE || smallest.last().is_some_and(|&largest| shingle < largest) {
            smallest.insert(shingle);
            if smallest.len() > SKETCH_SIZE {
                smallest.pop_last();
            }
        }
    }
    smallest.into_iter().flat_map(u32::to_be_bytes).collect()
}

/// Estimates the share of shingles that two texts have in common.
fn resemblance(one: &[u8], other: &[u8]) -> f32 {
    let (one, other): (BTreeSet<&[u8]>, BTreeSet<&[u8]>) = (one.chunks(4).collect(), other.chunks(4).collect());
    let sample: Vec<_> = one.union(&other).take(SKETCH_SIZE).collect();
    sample.iter().filter(|hash| one.contains(**hash) && other.contains(**hash)).count() as f32
        / sample.len().max(1) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_addition_is_nearly_equal_and_a_half_shared_text_is_not() {
        let english = |range: std::ops::Range<u32>| range.map(|n| format!("word{n} ")).collect::<String>();
        let chinese =
            |range: std::ops::Range<u32>| range.filter_map(|n| char::from_u32(0x4E00 + n)).collect::<String>();
        for text in [&english as &dyn Fn(_) -> String, &chinese] {
            let similarity = |range| resemblance(&sketch(&text(0..600)), &sketch(&text(range)));
            assert!(similarity(0..612) >= NEARLY_EQUAL && similarity(200..800) < NEARLY_EQUAL);
        }
    }

    #[test]
    fn equal_bodies_with_different_prices_are_different_content() {
        let content = |job: &str, price: &str| {
            let document = format!("---\njob_id: {job}\nproduct:\n  price: {price}\n---\n\nA rope.\n");
            keys(&document, "https://a.test/", None, String::new(), None).content
        };
        assert_eq!(content("cr_1", "5"), content("cr_2", "5"));
        assert_ne!(content("cr_1", "5"), content("cr_1", "6"));
    }
}
