//! Batches: several URLs that are scraped concurrently, under one deadline and one budget of text.

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use crate::types::Outcome;

/// Runs `calls` concurrently, and returns their outcomes in order. `progress` is called with the number that are done.
pub(crate) async fn concurrently(calls: Vec<impl Future<Output = Outcome>>, progress: impl Fn(usize)) -> Vec<Outcome> {
    let mut running = FuturesUnordered::new();
    for (index, call) in calls.into_iter().enumerate() {
        running.push(async move { (index, call.await) });
    }
    let mut done = Vec::with_capacity(running.len());
    while let Some(indexed) = running.next().await {
        done.push(indexed);
        progress(done.len());
    }
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, outcome)| outcome).collect()
}

/// Divides `budget` characters among outcomes: equally, except that what a short page leaves goes to the longer ones.
pub fn fair_shares(outcomes: &[Outcome], budget: usize) -> Vec<usize> {
    let length = |outcome: &Outcome| outcome.result.as_ref().map_or(0, |page| page.document.chars().count());
    divide(&outcomes.iter().map(length).collect::<Vec<_>>(), budget)
}

fn divide(wants: &[usize], mut budget: usize) -> Vec<usize> {
    let mut smallest_first: Vec<usize> = (0..wants.len()).collect();
    smallest_first.sort_by_key(|&index| wants[index]);
    let mut shares = vec![0; wants.len()];
    for (served, index) in smallest_first.into_iter().enumerate() {
        shares[index] = wants[index].min(budget / (wants.len() - served));
        budget -= shares[index];
    }
    shares
}

#[cfg(test)]
mod tests {
    use super::divide;

    #[test]
    fn long_pages_share_the_budget_that_short_pages_do_not_use() {
        assert_eq!(divide(&[9000, 100, 0, 5000], 3000), [1450, 100, 0, 1450]);
        assert_eq!(divide(&[10, 20], 3000), [10, 20]);
    }
}
