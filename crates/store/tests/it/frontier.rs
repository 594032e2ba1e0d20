//! Site crawls: their frontier, their search index and their cleanup.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::future::join_all;
use hermes_store::{
    ClaimedUrl, CrawlEnd, Finish, NewSiteCrawl, PageKeys, PartId, QueuedUrl, ReadPage, ResultRow, SiteCrawlRow,
    SitePage, Store,
};

use crate::fixture::{Fixture, document, in_seconds, result};

on_both_engines!(
    equal_requests_share_a_crawl_and_running_crawls_are_limited,
    workers_claim_distinct_urls_and_take_over_from_a_dead_one,
    a_page_is_not_listed_if_an_equal_one_was_listed_meanwhile,
    results_are_kept_until_their_crawl_expires,
    a_crawl_that_nobody_advances_ends,
);

const DONE: CrawlEnd = CrawlEnd { status: "SUCCESS", warning: None, is_reusable: true };

async fn open(store: &Store, site_id: &str, request_key: &str, is_forced: bool) -> Option<SiteCrawlRow> {
    let urls = ["a", "b", "a"].map(String::from);
    let new = NewSiteCrawl {
        site_id,
        caller: "local",
        request_key,
        request: "{}",
        is_command: false,
        is_forced,
        max_pages: 6,
        urls: &urls,
        max_age: Duration::from_secs(60),
        max_running: 2,
    };
    store.open_site_crawl(&new).await.unwrap()
}

async fn claim(store: &Store, crawl: &SiteCrawlRow, holder: &str, count: usize) -> Vec<ClaimedUrl> {
    store.claim_urls(crawl.number, holder, &[], count, false).await.unwrap().unwrap().urls
}

/// Lists `url` as a page with the job `cr_1`, and with the same content as every other page.
async fn finish(store: &Store, crawl: &SiteCrawlRow, url: &ClaimedUrl) -> bool {
    let name = url.url.clone();
    let page =
        SitePage { url: name.clone(), title: None, job_id: "cr_1".into(), status: "SUCCESS".into(), error_code: None };
    let keys = PageKeys { url: name.clone(), content: "same".into(), canonical: name, sketch: vec![1] };
    let parts = [vec!["tide".to_owned()], vec!["tide".to_owned(), "运费".to_owned(), "it's".to_owned()]];
    let read = Finish::Read(ReadPage { page: &page, keys: Some(&keys), parts: &parts, start: None });
    store.finish_url(crawl, "worker", url.id, &read, &[]).await.unwrap()
}

async fn equal_requests_share_a_crawl_and_running_crawls_are_limited(fixture: Fixture) {
    let racing =
        join_all(["s1", "s2", "s3"].map(async |id| open(&fixture.open(), id, "key", false).await.unwrap())).await;
    assert!(racing.iter().all(|crawl| crawl.site_id == racing[0].site_id && crawl.pages_queued == 2), "{racing:?}");
    let store = fixture.open();
    assert_eq!(open(&store, "forced", "key", true).await.unwrap().site_id, "forced");
    assert_eq!(open(&store, "s4", "another key", false).await, None);
    for crawl in store.running_site_crawls().await.unwrap() {
        store.end_site_crawl(crawl.number, &DONE).await.unwrap();
    }
    assert_eq!(open(&store, "s5", "key", false).await.unwrap().site_id, "forced");
    assert_eq!(store.site_crawl("forced", "other").await, Ok(None));
}

async fn workers_claim_distinct_urls_and_take_over_from_a_dead_one(fixture: Fixture) {
    let (store, holders) = (fixture.open(), ["w1", "w2", "w3", "w4"]);
    let crawl = open(&store, "s1", "key", false).await.unwrap();
    let queued = |n: u32, priority| QueuedUrl { url: n.to_string(), depth: 1, priority };
    store.queue_urls(&crawl, &(0..9).map(|n| queued(n, 5)).collect::<Vec<_>>()).await.unwrap();
    store.queue_urls(&crawl, &[queued(8, 1), queued(0, 9)]).await.unwrap();
    let mut leases = join_all(holders.map(async |holder| store.lease(holder, 1).await.unwrap())).await;
    let claims = join_all(holders.map(async |holder| claim(&fixture.open(), &crawl, holder, 2).await)).await;
    let urls: Vec<&str> = claims.iter().flatten().map(|url| &*url.url).collect();
    assert_eq!((urls.len(), HashSet::from_iter(urls)), (6, HashSet::from(["a", "b", "8", "0", "1", "2"])));

    let dead = claims.iter().position(|urls| !urls.is_empty()).unwrap();
    leases.remove(dead).release().await;
    let taken_over = claim(&store, &crawl, "next", 9).await;
    assert_eq!(taken_over, claims[dead].iter().map(|url| ClaimedUrl { claims: 2, ..url.clone() }).collect::<Vec<_>>());
    assert_eq!(store.finish_url(&crawl, holders[dead], taken_over[0].id, &Finish::Merged, &[]).await, Ok(false));
    assert_eq!(store.site_crawl("s1", "local").await.unwrap().unwrap().pages_queued, 11);
}

async fn a_page_is_not_listed_if_an_equal_one_was_listed_meanwhile(fixture: Fixture) {
    let store = fixture.open();
    let (crawl, other) =
        (open(&store, "s1", "key", false).await.unwrap(), open(&store, "s2", "2", false).await.unwrap());
    let urls = claim(&store, &crawl, "worker", 2).await;
    assert_eq!((finish(&store, &crawl, &urls[0]).await, finish(&store, &crawl, &urls[1]).await), (true, false));
    let state = store.site_crawl("s1", "local").await.unwrap().unwrap();
    assert_eq!((state.pages_read, state.pages_queued), (1, 1));
    assert_eq!(store.find_parts(crawl.number, &["tide"], 9).await.unwrap().len(), 2);
    assert_eq!(store.find_parts(crawl.number, &["运费", "it's"], 9).await, Ok(vec![PartId { position: 0, part: 1 }]));
    assert_eq!(store.find_parts(other.number, &["tide"], 9).await, Ok(vec![]));
}

async fn results_are_kept_until_their_crawl_expires(mut fixture: Fixture) {
    fixture.config.max_bytes = 100;
    let store = fixture.open();
    let crawl = open(&store, "s1", "key", false).await.unwrap();
    store.put_result(&ResultRow { expires_at: in_seconds(-1), ..result("cr_1") }, document("kept")).await.unwrap();
    assert!(finish(&store, &crawl, &claim(&store, &crawl, "worker", 1).await[0]).await);
    store.sweep().await.unwrap();
    assert!(store.result("cr_1", "local").await.unwrap().is_some());
    assert!(store.claim_urls(crawl.number, "worker", &[], 0, false).await.unwrap().unwrap().is_store_full);

    store.end_site_crawl(crawl.number, &DONE).await.unwrap();
    assert_eq!(store.sweep().await.unwrap().evicted, 1);
    assert_eq!(store.site_crawl("s1", "local").await, Ok(None));
    store.sweep().await.unwrap();
    for table in ["site_crawls", "site_pages", "site_search"] {
        assert_eq!(fixture.count(table).await, 0, "{table}");
    }
}

async fn a_crawl_that_nobody_advances_ends(fixture: Fixture) {
    let store = fixture.open();
    open(&store, "s1", "key", false).await.unwrap();
    let hours = if store.is_sqlite() { "7200000000" } else { "interval '2 hours'" };
    fixture.execute(&format!("UPDATE site_crawls SET updated_at = updated_at - {hours}")).await;
    assert_eq!(store.running_site_crawls().await, Ok(vec![]));
    let crawl = store.site_crawl("s1", "local").await.unwrap().unwrap();
    assert!(crawl.status == "PARTIAL" && crawl.warnings[0].contains("an hour"), "{crawl:?}");
    assert_eq!(open(&store, "s2", "key", false).await.unwrap().site_id, "s2");
}
