//! Trains the lexicon. Each view is a logistic regression, fitted with AdaGrad in batches of one page.

use foldhash::HashMap;
use hermes_markdown::training::{LEXICON_VIEWS, Lexicon, probability};

use super::labelled::Labelled;
use super::random::Random;

/// A token that fewer sites use is left out, because it would only identify those sites.
const MIN_SITES: u32 = 3;
const EPOCHS: usize = 3;
const RATE: f32 = 0.25;
/// Keeps a rare token's first steps small.
const INITIAL_SQUARES: f32 = 0.02;

pub fn learn(pages: &[&Labelled]) -> Lexicon {
    let mut by_site = pages.to_vec();
    by_site.sort_by_key(|page| &page.source.site);
    let mut sites: HashMap<u32, (u32, usize)> = HashMap::default();
    for (site, pages) in by_site.chunk_by(|a, b| a.source.site == b.source.site).enumerate() {
        for &token in pages.iter().flat_map(|page| page.example.tree.tokens()) {
            let (count, latest) = sites.entry(token).or_insert((1, site));
            *count += u32::from(std::mem::replace(latest, site) != site);
        }
    }
    let shared = sites.into_iter().filter(|(_, (count, _))| *count >= MIN_SITES);
    let mut lexicon = Lexicon(shared.map(|(token, _)| (token, [0.0; LEXICON_VIEWS])).collect());

    let mut squares: HashMap<u32, [f32; LEXICON_VIEWS]> = HashMap::default();
    let mut steps: HashMap<u32, [f32; LEXICON_VIEWS]> = HashMap::default();
    let mut random = Random::default();
    for _ in 0..EPOCHS {
        by_site.sort_by_cached_key(|_| random.next());
        for page in &by_site {
            let tree = &page.example.tree;
            let scores = lexicon.score(tree).into_iter().zip(page.labels.iter().zip(&page.weights));
            let gradients: Vec<_> = scores
                .map(|(logits, (label, weight))| logits.map(|logit| weight * (probability(logit) - label)))
                .collect();
            Lexicon::backpropagate(tree, &gradients, |token, gradient| {
                steps.entry(token).or_default().iter_mut().zip(gradient).for_each(|(sum, part)| *sum += part);
            });
            for (token, step) in steps.drain() {
                let Some(weights) = lexicon.0.get_mut(&token) else { continue };
                let squares = squares.entry(token).or_insert([INITIAL_SQUARES; LEXICON_VIEWS]);
                for view in 0..LEXICON_VIEWS {
                    squares[view] += step[view] * step[view];
                    weights[view] -= RATE * step[view] / squares[view].sqrt();
                }
            }
        }
    }
    lexicon.0.retain(|_, weights| weights.iter().any(|weight| weight.abs() >= 0.01));
    lexicon
}
