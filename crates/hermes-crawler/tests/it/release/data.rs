//! Data that the release stored, in a SQLite data folder and in a PostgreSQL dump: results, an image, a screenshot, a
//! failed job, a rule, a cooldown and an encrypted session.

use std::fs;
use std::path::Path;
use std::process::Command;

use hermes_test_support::pages::{article, captcha};
use hermes_test_support::{Postgres, Product, Reply, Site, outcome};
use serde_json::{Value, json};

use super::{fixture, read_json, write_json};
use crate::product;

const CENTURY_SECONDS: u64 = 100 * 365 * 86400;
const COOKIE: &str = "sid=quince-51c7e0";

/// Sets lifetimes so long that the recorded data never expires.
fn long_lived(product: Product) -> Product {
    let lifetimes = ["RESULT_TTL_SECONDS", "PROFILE_TTL_SECONDS", "CHALLENGE_COOLDOWN_SECONDS"];
    lifetimes.into_iter().fold(product, |product, name| product.with(name, CENTURY_SECONDS))
}

fn on_postgres(product: Product, postgres: &Postgres) -> Product {
    product.with("DATABASE_URL", postgres.url()).with("PROFILE_ENCRYPTION_KEY", "a key that protects only this fixture")
}

fn copy_folder(from: &Path, to: &Path) {
    assert!(Command::new("cp").arg("-R").args([from, to]).status().unwrap().success());
}

pub fn record(install: impl Fn() -> Product) {
    let product = long_lived(install());
    write_json("sqlite.json", &fill(&product));
    copy_folder(&product.folder().join("data"), &fixture("sqlite"));

    let postgres = Postgres::start();
    let product = on_postgres(long_lived(install()), &postgres);
    write_json("postgres.json", &fill(&product));
    copy_folder(&product.folder().join("data"), &fixture("postgres"));
    fs::write(fixture("postgres.sql"), postgres.dump()).unwrap();
}

/// Stores one of each kind of record, and returns what the product says about them.
fn fill(product: &Product) -> Value {
    let site = Site::start();
    let image = r#"<figure><img src="/press.png" alt="The press" width="640" height="480"></figure>"#;
    site.serve("/", article(&format!("<p>果园的工人在日出之前就开始采摘。</p>{image}")))
        .serve("/press.png", Reply::typed("image/png", b"\x89PNG\r\n\x1a\n and the rest"))
        .serve("/blank", "<title>Blank</title><p>A short page for a small screenshot.</p>")
        .serve("/guarded", captcha());
    let cookies = format!(".shop.test\tTRUE\t/\tFALSE\t0\t{}\n", COOKIE.replace('=', "\t"));
    let session = product.run_with_input(&["sessions", "import", "--domain", "shop.test", "-"], cookies.as_bytes());
    let rule =
        "rules add wiki.test --mode browser --min-content-bytes 100 --escalate-status-codes 403,418 --session-id";
    assert_eq!(product.run(&rule.split(' ').chain([session.stdout.trim()]).collect::<Vec<_>>()).code, 0);

    let server = product.serve();
    let results = [
        server.crawl_with(&site.url("/"), json!({"save_images": true})),
        server.crawl_with(&site.url("/blank"), json!({"screenshot": true})),
        server.crawl_with(&site.url("/"), json!({"wait_for": "#absent", "timeout_seconds": 15})),
        server.crawl(&site.url("/missing")),
        server.crawl_with(&site.url_on("guarded.test", "/guarded"), json!({"mode": "http"})),
    ];
    let statuses = results.each_ref().map(|result| outcome(result).0);
    assert_eq!(statuses, ["SUCCESS", "SUCCESS", "PARTIAL", "FAILED", "CAPTCHA_REQUIRED"]);
    let jobs = results.each_ref().map(|result| server.call("read_crawl_result", json!({"job_id": result["job_id"]})));
    let image = json!({"uri": results[0]["images"][0]["resource_uri"]});
    json!({
        "jobs": jobs,
        "image": server.rpc("resources/read", image)["result"]["contents"][0],
        "sessions": server.call("list_sessions", json!({}))["sessions"],
        "rules": product.run(&["rules", "list"]).stdout,
    })
}

fn assert_opens_whole(product: &Product, recorded: &Value) {
    let server = product.serve();
    for old in recorded["jobs"].as_array().unwrap() {
        let new = server.call("read_crawl_result", json!({"job_id": old["job_id"]}));
        // The advice in a message is not stored, and may be reworded.
        for (field, value) in old.as_object().unwrap().iter().filter(|(field, _)| *field != "error_message") {
            assert_eq!(&new[field], value, "{field} in {new}");
        }
    }
    let image = server.rpc("resources/read", json!({"uri": recorded["image"]["uri"]}));
    assert_eq!(image["result"]["contents"][0], recorded["image"]);
    assert_eq!(product.run(&["rules", "list"]).stdout, recorded["rules"]);
    assert_eq!(server.call("list_sessions", json!({}))["sessions"], recorded["sessions"]);

    let site = Site::start();
    site.serve("/", article(""));
    assert_eq!(outcome(&server.crawl(&site.url_on("guarded.test", "/"))), ("COOLDOWN", "CHALLENGE_COOLDOWN"));
    let signed_in = json!({"session_id": recorded["sessions"][0]["session_id"], "mode": "http"});
    let result = server.crawl_with(&site.url_on("www.shop.test", "/"), signed_in);
    assert_eq!((outcome(&result).0, site.requests()[0].header("cookie")), ("SUCCESS", Some(COOKIE)), "{result}");
    let stored = server.call("read_crawl_result", json!({"job_id": result["job_id"]}));
    assert_eq!(stored["markdown"], result["markdown"]);
}

#[test]
fn sqlite_data_folder_opens_whole() {
    let product = long_lived(product());
    copy_folder(&fixture("sqlite"), &product.folder().join("data"));
    assert_opens_whole(&product, &read_json("sqlite.json"));
}

#[test]
fn postgres_dump_opens_whole() {
    let postgres = Postgres::without_schema();
    postgres.sql(&fs::read_to_string(fixture("postgres.sql")).unwrap());
    let product = on_postgres(long_lived(product()), &postgres);
    copy_folder(&fixture("postgres"), &product.folder().join("data"));
    assert_opens_whole(&product, &read_json("postgres.json"));
}
