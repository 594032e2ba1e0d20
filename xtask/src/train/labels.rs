//! Labels blocks by aligning a page's words with those of its labelled content.
//!
//! The alignment is one to one, longest runs first. Otherwise a teaser that quotes the article, or the copy of it for
//! small screens, would be labelled as content too.

use std::cmp::Reverse;

use foldhash::HashMap;

/// The shortest run of words that counts as a match by itself.
const SEED: usize = 4;
const MAX_MATCHES_PER_SEED: usize = 40;

/// Returns the share of each block's words that are content.
pub fn align(blocks: &[Vec<u64>], truth: &[u64]) -> Vec<f32> {
    let page = blocks.concat();
    let (mut matched, mut used) = (vec![false; page.len()], vec![false; truth.len()]);
    for (at, from, length) in common_runs(&page, truth) {
        let is_free: Vec<bool> = (0..length).map(|offset| !matched[at + offset] && !used[from + offset]).collect();
        let mut offset = 0;
        for part in is_free.chunk_by(|a, b| a == b) {
            if part[0] && part.len() >= SEED {
                matched[at + offset..][..part.len()].fill(true);
                used[from + offset..][..part.len()].fill(true);
            }
            offset += part.len();
        }
    }
    let mut rest = &matched[..];
    let share = |words: &Vec<u64>| {
        let own = rest.split_off(..words.len()).unwrap_or_default();
        own.iter().filter(|&&matched| matched).count() as f32 / words.len().max(1) as f32
    };
    let mut labels: Vec<f32> = blocks.iter().map(share).collect();

    // Match the blocks that are shorter than a seed against the remaining words, starting with those nearest to content.
    let content: Vec<usize> = (0..labels.len()).filter(|&block| labels[block] > 0.5).collect();
    let mut short: Vec<usize> =
        (0..labels.len()).filter(|&block| labels[block] == 0.0 && (1..SEED).contains(&blocks[block].len())).collect();
    let distance = |block: usize| content.iter().map(|other| other.abs_diff(block)).min().unwrap_or(0);
    short.sort_by_cached_key(|&block| (distance(block), block));
    let mut free: HashMap<u64, Vec<usize>> = HashMap::default();
    (0..truth.len()).filter(|&at| !used[at]).for_each(|at| free.entry(truth[at]).or_default().push(at));
    for block in short.into_iter().filter(|&block| distance(block) <= 12) {
        let words = &blocks[block];
        let fits = |&&at: &&usize| truth[at..].starts_with(words) && !used[at..][..words.len()].contains(&true);
        if let Some(&at) = free.get(&words[0]).and_then(|places| places.iter().find(fits)) {
            used[at..][..words.len()].fill(true);
            labels[block] = 1.0;
        }
    }
    labels
}

/// Returns each maximal common run, longest first, as its position in the page, its position in the truth and its length.
fn common_runs(page: &[u64], truth: &[u64]) -> Vec<(usize, usize, usize)> {
    let mut places: HashMap<&[u64], Vec<usize>> = HashMap::default();
    truth.windows(SEED).enumerate().for_each(|(from, seed)| places.entry(seed).or_default().push(from));
    let mut runs = Vec::new();
    for (at, seed) in page.windows(SEED).enumerate() {
        for &from in places.get(seed).into_iter().flatten().take(MAX_MATCHES_PER_SEED) {
            if at == 0 || from == 0 || page[at - 1] != truth[from - 1] {
                runs.push((at, from, page[at..].iter().zip(&truth[from..]).take_while(|(a, b)| a == b).count()));
            }
        }
    }
    runs.sort_by_key(|&(at, from, length)| (Reverse(length), at, from));
    runs
}

#[cfg(test)]
mod tests {
    use hermes_markdown::training::words;

    #[test]
    fn a_teaser_that_quotes_the_article_is_not_content() {
        let blocks =
            ["Home", "the tide turns at noon", "Tides", "the tide turns at noon and the boats come in", "Tides"];
        let blocks: Vec<Vec<u64>> = blocks.iter().map(|text| words(text).collect()).collect();
        let truth: Vec<u64> = words("Tides\n\nThe tide turns at noon, and the boats come in.").collect();
        assert_eq!(super::align(&blocks, &truth), [0.0, 0.0, 1.0, 1.0, 0.0]);
    }
}
