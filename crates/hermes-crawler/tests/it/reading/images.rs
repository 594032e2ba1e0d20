use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use hermes_test_support::pages::article;
use hermes_test_support::{Canary, Reply, Site, eventually};
use serde_json::{Value, json};

use super::{column, text};
use crate::product;

/// An image's type is detected from its first bytes, so the rest need not be valid.
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n and the rest";

fn gallery(urls: impl IntoIterator<Item = String>) -> Site {
    let figure = |url| format!(r#"<figure><img src="{url}" alt="A crate" width="640" height="480"></figure>"#);
    let site = Site::start();
    site.serve("*", Reply::typed("application/octet-stream", PNG));
    site.serve("/", article(&urls.into_iter().map(figure).collect::<String>()));
    site
}

fn saving() -> Value {
    json!({"save_images": true})
}

#[test]
fn image_type_is_detected_from_its_bytes_and_each_failure_is_a_warning() {
    let (server, canary) = (product().serve(), Canary::start());
    let site = gallery(["/trap.png", "/page.png", "/quay.jpg", "/huge.png", "/gone.png"].map(str::to_owned));
    site.serve("/trap.png", Reply::redirect(&canary.url()))
        .serve("/page.png", Reply::typed("image/png", "<html><svg></svg>No hotlinking"))
        .serve("/huge.png", Reply::typed("image/png", [PNG, &vec![0; 5 << 20]].concat()))
        .serve("/gone.png", Reply::html("").status(403));
    let result = server.crawl_with(&site.url("/"), saving());
    assert_eq!(
        (text(&result, "status"), column(&result, "images", "url")),
        ("SUCCESS", vec![site.url("/quay.jpg").as_str()])
    );
    assert_eq!((result["warnings"].as_array().unwrap().len(), canary.was_contacted()), (4, false));
    let file =
        &server.rpc("resources/read", json!({"uri": result["images"][0]["resource_uri"]}))["result"]["contents"][0];
    assert_eq!(
        (BASE64_STANDARD.decode(text(file, "blob")).unwrap().as_slice(), text(file, "mimeType")),
        (PNG, "image/png")
    );

    let request = site.requests().into_iter().find(|request| request.path == "/quay.jpg").unwrap();
    assert_eq!(request.header("Referer"), Some(site.url("/").as_str()));
    assert_eq!(
        (&server.crawl_with(&site.url("/"), saving())["images"], site.hits("/quay.jpg")),
        (&result["images"], 1)
    );
    assert_eq!(text(&server.crawl(&site.url("/")), "status"), "SUCCESS", "a refused image starts no cooldown");
}

#[test]
fn at_most_twenty_images_are_fetched_using_the_crawls_own_slot() {
    let site = gallery((0..25).map(|n| format!("/{n}.png")));
    site.serve("*", Reply::typed("image/png", PNG).after(Duration::from_millis(20)));
    let server = product().with("MAX_CONCURRENCY", 1).serve();
    let result = server.crawl_with(&site.url("/"), json!({"save_images": true, "include_images": false}));
    assert_eq!((column(&result, "images", "url").len(), site.requests().len(), site.peak()), (20, 21, 1));
    assert!(result["warnings"].to_string().contains("25"));
}

#[test]
fn hanging_image_does_not_fail_the_page() {
    let site = gallery(["/quay.png", "/slow.png"].map(str::to_owned));
    site.serve("/slow.png", Reply::typed("image/png", PNG).after(Duration::from_secs(60)));
    let result = product().serve().crawl_with(&site.url("/"), json!({"save_images": true, "timeout_seconds": 6}));
    assert_eq!((text(&result, "status"), column(&result, "images", "url").len()), ("SUCCESS", 1));
}

#[test]
fn image_requests_obey_cooldowns_and_robots_txt() {
    let (busy, server) = (Site::start(), product().with("RESPECT_ROBOTS", true).serve());
    busy.serve("/robots.txt", Reply::html("").status(404))
        .serve("*", Reply::html("").status(429).header("Retry-After", "90"));
    assert_eq!(text(&server.crawl(&busy.url_on("busy.test", "/")), "status"), "BLOCKED");
    let site = gallery([busy.url_on("busy.test", "/a.png"), "/private.png".to_owned()]);
    site.serve("/robots.txt", Reply::typed("text/plain", "User-agent: *\nDisallow: /private\n"));
    let result = server.crawl_with(&site.url("/"), saving());
    assert_eq!((&result["images"], busy.hits("/a.png"), site.hits("/private.png")), (&json!([]), 0, 0));
}

#[test]
fn images_expire_with_their_result() {
    let (site, product) = (gallery(["/quay.png".to_owned()]), product().with("RESULT_TTL_SECONDS", 3));
    let server = product.serve();
    let result = server.crawl_with(&site.url("/"), saving());
    let file = product.folder().join(format!("data/results/{}/image-1.png", text(&result, "job_id")));
    assert_eq!(std::fs::read(&file).unwrap(), PNG);
    assert!(eventually(|| !file.exists()));
    assert!(server.rpc("resources/read", json!({"uri": result["images"][0]["resource_uri"]}))["error"].is_object());
}

#[test]
fn screenshot_is_an_image_block_and_fetch_writes_it_to_a_file() {
    let (site, product) = (gallery(["/quay.png".to_owned()]), product());
    let answer = product.serve().call_raw("crawl_url", json!({"url": site.url("/"), "screenshot": true}));
    let screenshot = &answer["content"][1];
    assert_eq!(text(screenshot, "mimeType"), "image/jpeg");
    assert!(BASE64_STANDARD.decode(text(screenshot, "data")).unwrap().starts_with(b"\xFF\xD8\xFF"));

    let folder = product.folder().join("out");
    let run =
        product.run(&["fetch", "--screenshot", "--save-images", "--out-dir", folder.to_str().unwrap(), &site.url("/")]);
    let mut kinds: Vec<_> =
        std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().path().extension().unwrap().to_owned()).collect();
    kinds.sort();
    assert_eq!(kinds, ["jpg", "md", "png"], "{}", run.stderr);
}

#[test]
fn image_requests_obey_the_image_hosts_concurrency_limit() {
    let (store, server) = (Site::start(), product().serve());
    store.serve("*", Reply::typed("image/png", PNG).after(Duration::from_millis(150)));
    let site = gallery((0..3).map(|n| store.url_on("store.test", &format!("/{n}.png"))));
    let urls = ["a.test", "b.test", "c.test"].map(|host| site.url_on(host, "/"));
    let batch = server.call("crawl_urls", json!({"urls": urls, "save_images": true}));
    assert!((0..3).all(|place| column(&batch["results"][place], "images", "url").len() == 3), "{batch}");
    assert_eq!(store.peak(), 1);

    let alone = product().with("MAX_CONCURRENCY", 1).serve().crawl_with(&urls[0], saving());
    assert_eq!(column(&alone, "images", "url").len(), 3, "images use the crawl's own global slot");
}

#[test]
fn images_of_a_rendered_page_obey_the_http_tiers_cooldown() {
    let (busy, server) = (Site::start(), product().serve());
    busy.serve("*", Reply::html("").status(429));
    assert_eq!(text(&server.crawl_with(&busy.url_on("busy.test", "/"), json!({"mode": "http"})), "status"), "BLOCKED");
    let site = gallery([busy.url_on("busy.test", "/a.png")]);
    let result = server.crawl_with(&site.url("/"), json!({"save_images": true, "mode": "browser"}));
    assert!(result["images"] == json!([]) && result["warnings"] != json!([]) && busy.hits("/a.png") == 0, "{result}");
}
