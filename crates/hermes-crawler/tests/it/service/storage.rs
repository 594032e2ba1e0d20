//! Tests of where results are stored and when they are deleted.

use std::fs;

use hermes_test_support::{Postgres, S3, at_once, eventually, outcome};

use super::{Service, article, await_readiness, fetch, read};

#[test]
fn replicas_share_results_through_a_bucket() {
    let s3 = S3::start();
    let service =
        s3.environment().into_iter().fold(Service::replicas(), |service, (name, value)| service.with(name, value));
    let service = service.with("LOG_LEVEL", "trace");
    service.site.serve("/", article());
    let [one, other] = service.start();
    let result = fetch(&one, &service.site.url("/"));
    assert!(s3.keys().contains(&format!("team/results/{}/content.md", result["job_id"].as_str().unwrap())), "{result}");
    one.kill();
    assert_eq!(read(&other, &result)["markdown"], result["markdown"]);
    assert_eq!((&fetch(&other, &service.site.url("/"))["job_id"], service.site.hits("/")), (&result["job_id"], 1));
    let logs = one.log() + &other.log();
    assert!(!logs.contains(S3::SECRET) && !logs.contains(Postgres::PASSWORD));
}

#[test]
fn replicas_that_start_together_migrate_once() {
    let service = Service::replicas();
    at_once(4, |_| await_readiness(&service.product.serve()));
    assert_eq!(service.postgres().sql("SELECT count(*) FROM hermes_crawler.store_format"), "1");
}

#[test]
fn missing_schema_is_reported_with_the_sql_that_creates_it() {
    let postgres = Postgres::without_schema();
    let run = crate::product().with("DATABASE_URL", postgres.url()).run(&["rules", "list"]);
    assert!(run.code != 0 && run.stderr.contains("CREATE SCHEMA hermes_crawler"), "{run:?}");
    assert!(!run.stderr.contains(Postgres::PASSWORD));
}

#[test]
fn server_deletes_expired_results_and_orphaned_files() {
    let service = Service::alone().with("RESULT_TTL_SECONDS", 2).with("CACHE_TTL_SECONDS", 1);
    service.site.serve("/", article());
    let (server, results) = (service.product.serve(), service.product.folder().join("data/results"));
    let result = fetch(&server, &service.site.url("/"));
    assert_eq!(outcome(&result), ("SUCCESS", ""));
    fs::create_dir(results.join("cr_orphan")).unwrap();
    assert!(eventually(|| fs::read_dir(&results).unwrap().count() == 0));
    assert_eq!(outcome(&read(&server, &result)), ("FAILED", "JOB_NOT_FOUND"));
}

#[test]
fn server_deletes_the_oldest_results_above_the_size_limit() {
    let service = Service::alone();
    service.site.serve("*", article());
    let filling = service.product.serve();
    let results: Vec<_> = (0..6).map(|n| fetch(&filling, &service.site.url(&format!("/{n}")))).collect();
    drop(filling);
    let limit = results[0]["content_length"].as_u64().unwrap() * 4;
    // A short lifetime makes cleanup run often. It applies only to new results.
    let product = service.product.with("RESULT_TTL_SECONDS", 1).with("CACHE_TTL_SECONDS", 1);
    let server = product.with("MAX_STORE_BYTES", limit).serve();
    assert!(eventually(|| results[..2].iter().all(|old| read(&server, old)["error_code"] == "JOB_NOT_FOUND")));
    assert_eq!(read(&server, &results[5])["markdown"], results[5]["markdown"]);
}
