//! Several crawls side by side, under one deadline and one budget of text.

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::Instant;

use crate::crawler::Crawler;
use crate::gates::Patience;
use crate::outcome::Outcome;
use crate::request::ScrapeOptions;

impl Crawler {
    /// Crawls `urls` within one `options.timeout`, and gives their outcomes in order. `progress` hears how many are done.
    pub async fn crawl_all(&self, urls: &[String], options: &ScrapeOptions, progress: impl Fn(usize)) -> Vec<Outcome> {
        let deadline = Instant::now() + options.timeout;
        let mut running = FuturesUnordered::new();
        for (place, url) in urls.iter().enumerate() {
            running.push(async move { (place, self.crawl_by(url, options, deadline, Patience::UntilDeadline).await) });
        }
        let mut done = Vec::with_capacity(urls.len());
        while let Some(placed) = running.next().await {
            done.push(placed);
            progress(done.len());
        }
        done.sort_by_key(|(place, _)| *place);
        done.into_iter().map(|(_, outcome)| outcome).collect()
    }

    /// Crawls one of many URLs that the caller feeds in a few at a time. It waits for its slots as a batch's item does.
    pub async fn crawl_patiently(&self, url: &str, options: &ScrapeOptions) -> Outcome {
        self.crawl_by(url, options, Instant::now() + options.timeout, Patience::UntilDeadline).await
    }
}

/// Divides `budget` characters among outcomes: equally, except that what a short page leaves goes to the longer ones.
pub fn fair_shares(outcomes: &[Outcome], budget: usize) -> Vec<usize> {
    let length = |outcome: &Outcome| outcome.result.as_ref().map_or(0, |page| page.document.chars().count());
    divide(&outcomes.iter().map(length).collect::<Vec<_>>(), budget)
}

fn divide(wants: &[usize], mut budget: usize) -> Vec<usize> {
    let mut smallest_first: Vec<usize> = (0..wants.len()).collect();
    smallest_first.sort_by_key(|&place| wants[place]);
    let mut shares = vec![0; wants.len()];
    for (served, place) in smallest_first.into_iter().enumerate() {
        shares[place] = wants[place].min(budget / (wants.len() - served));
        budget -= shares[place];
    }
    shares
}

#[cfg(test)]
mod tests {
    use super::divide;

    #[test]
    fn what_a_short_page_leaves_goes_to_the_long_ones() {
        assert_eq!(divide(&[9000, 100, 0, 5000], 3000), [1450, 100, 0, 1450]);
        assert_eq!(divide(&[10, 20], 3000), [10, 20]);
    }
}
