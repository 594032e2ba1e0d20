//! Searches the pages of a site crawl. The store's index proposes parts of pages, and their passages are then ranked.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use hermes_markdown::search::{self, Candidate, QueryTerm};
use hermes_store::{PartId, SiteCrawlRow, SitePage, Store};
use serde::Serialize;

use crate::extract::Extractor;
use crate::results::Results;
use crate::types::{Failure, FailureKind};

/// The most parts that are read from the index for one term. A more common term says little about a part.
const MAX_POSTINGS: u32 = 4000;
const MAX_RELATED_TERMS: usize = 16;
/// The number of parts whose passages are ranked, at least, and the budget that earns one more.
const MIN_PARTS: usize = 90;
const CHARS_PER_PART: usize = 1000;
const MAX_PARTS: usize = 200;
/// No further document is read after this many bytes.
const MAX_DOCUMENT_BYTES: usize = 16 << 20;
/// The weights of a related word, and of a prominent use in addition to the word itself.
const RELATED: f32 = 0.4;
const PROMINENT: f32 = 0.6;
const CONCURRENT_READS: usize = 4;

/// A passage of one of a site's pages.
#[derive(Debug, Serialize)]
pub struct SitePassage {
    /// The page's URL.
    pub url: String,
    /// The page's title.
    pub title: Option<String>,
    /// The nearest heading above the passage, or an empty string.
    pub heading: String,
    /// The id of the page's result.
    pub job_id: String,
    /// Where the passage starts in that result's document.
    pub offset: usize,
    /// The passage.
    pub text: String,
}

/// The result of searching a site.
pub struct SiteSearch {
    /// The passages, best first.
    pub passages: Vec<SitePassage>,
    /// What could not be searched.
    pub warnings: Vec<String>,
}

pub(super) async fn search(
    store: &Store,
    results: &Results,
    extractor: &Extractor,
    crawl: &SiteCrawlRow,
    query: &str,
    max_chars: usize,
) -> Result<SiteSearch, Failure> {
    let mut scores: Vec<(PartId, f32)> =
        score_parts(store, crawl, &search::query_terms(query)).await?.into_iter().collect();
    scores.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    scores.truncate((MIN_PARTS + max_chars / CHARS_PER_PART).min(MAX_PARTS));
    // The index knows how rare each word is on the whole site, which the ranking of passages cannot see.
    let mut by_page: BTreeMap<u64, Vec<(usize, f32)>> = BTreeMap::new();
    for (id, score) in &scores {
        by_page.entry(id.position).or_default().push((id.part, (score / scores[0].1).sqrt()));
    }
    let mut by_page: Vec<_> = by_page.into_iter().collect();
    by_page.sort_by(|a, b| b.1[0].1.total_cmp(&a.1[0].1));

    let read = |(position, parts): (u64, Vec<(usize, f32)>)| async move {
        let Some(page) = store.site_pages(crawl.number, position, 1).await?.pop() else { return Ok(None) };
        match results.job(&page.job_id, &crawl.caller).await.and_then(|job| job.result) {
            Ok(read) => Ok(Some((page, read.document, parts))),
            Err(failure) if failure.kind == FailureKind::JobNotFound => Ok(None),
            Err(failure) => Err::<_, Failure>(failure),
        }
    };
    let mut reads = stream::iter(by_page).map(read).buffered(CONCURRENT_READS).boxed();
    let (mut pages, mut bytes, mut missing) = (Vec::<(SitePage, Arc<str>, Vec<_>)>::new(), 0, 0);
    while bytes < MAX_DOCUMENT_BYTES
        && let Some(page) = reads.try_next().await?
    {
        bytes += page.as_ref().map_or(0, |(_, document, _)| document.len());
        missing += usize::from(page.is_none());
        pages.extend(page);
    }
    let query = query.to_owned();
    let rank = move || {
        let candidates: Vec<_> = pages.iter().map(|(_, document, parts)| Candidate { document, parts }).collect();
        let passage = |hit: search::Hit| {
            let page = pages[hit.candidate].0.clone();
            SitePassage {
                url: page.url,
                title: page.title,
                heading: hit.heading,
                job_id: page.job_id,
                offset: hit.offset,
                text: hit.text,
            }
        };
        search::best_passages(&candidates, &query, max_chars).into_iter().map(passage).collect()
    };
    let warning = (missing > 0).then(|| format!("The stored text of {missing} matching pages is missing or damaged"));
    Ok(SiteSearch { passages: extractor.run(rank).await?, warnings: warning.into_iter().collect() })
}

/// Scores each part by the rarity of the query's terms that it has.
async fn score_parts(
    store: &Store,
    crawl: &SiteCrawlRow,
    terms: &[QueryTerm],
) -> Result<HashMap<PartId, f32>, Failure> {
    let mut scores: HashMap<PartId, f32> = HashMap::new();
    let parts = (crawl.pages_read as f32 * 10.0).max(MAX_POSTINGS as f32 * 2.0);
    let rarity = |postings: usize| (parts / (postings + 1) as f32).ln();
    let (mut common, mut related_left) = (Vec::new(), MAX_RELATED_TERMS);
    for QueryTerm { term, prominent, related, weight } in terms {
        let found = store.find_parts(crawl.number, &[term], MAX_POSTINGS).await?;
        let weight = weight * rarity(found.len());
        let mut own: HashMap<PartId, f32> = HashMap::new();
        if found.len() == MAX_POSTINGS as usize {
            common.push(term.as_str());
        } else {
            for other in related.iter().take(related_left) {
                let found = store.find_parts(crawl.number, &[other], MAX_POSTINGS).await?;
                own.extend(found.iter().map(|&id| (id, RELATED * weight.min(rarity(found.len())))));
            }
            related_left = related_left.saturating_sub(related.len());
            own.extend(found.into_iter().map(|id| (id, weight)));
        }
        for id in store.find_parts(crawl.number, &[prominent], MAX_POSTINGS).await? {
            *own.entry(id).or_default() += PROMINENT * weight;
        }
        own.into_iter().for_each(|(id, score)| *scores.entry(id).or_default() += score);
    }
    // The list of a common term is incomplete, so such terms count only in a part that has all of them.
    if !common.is_empty() {
        let all: Vec<&str> = terms.iter().map(|term| term.term.as_str()).collect();
        for terms in [&common, &all] {
            for id in store.find_parts(crawl.number, terms, MAX_POSTINGS).await? {
                *scores.entry(id).or_default() += common.len() as f32 * rarity(MAX_POSTINGS as usize) / 2.0;
            }
        }
    }
    Ok(scores)
}
