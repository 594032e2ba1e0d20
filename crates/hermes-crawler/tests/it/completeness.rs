//! `omitted`, `next_url`, `max_pages`, `error_body` and `since`.

use hermes_test_support::pages::{article, titled_article};
use hermes_test_support::{Reply, Site, outcome};
use serde_json::{Value, json};

use crate::product;

fn page_of_series(number: usize, next: Option<&str>) -> String {
    let pager = next.map(|url| format!(r#"<div class="pagination"><a rel="next" href="{url}">Next page</a></div>"#));
    let text = format!("<p>This is the text of part {number}, which tells how the trees were planted.</p>");
    titled_article("History of the orchard", &text)
        .replace("</article>", &format!("</article>{}", pager.unwrap_or_default()))
}

/// Serves three pages, the last of which leads to `after_last`, and returns their URLs.
fn serve_series(site: &Site, after_last: Option<&str>) -> Vec<String> {
    let urls: Vec<String> = (1..=3).map(|number| site.url(&format!("/history/page/{number}"))).collect();
    for number in 1..=3 {
        let next = urls.get(number).map(String::as_str).or(after_last);
        site.serve(&format!("/history/page/{number}"), page_of_series(number, next));
    }
    urls
}

fn parts(result: &Value) -> Vec<&str> {
    let markdown = result["markdown"].as_str().unwrap_or_else(|| panic!("{result}"));
    markdown.split("text of part ").skip(1).map(|rest| &rest[..1]).collect()
}

#[test]
fn max_pages_joins_a_series_and_is_part_of_the_cache_key() {
    let (site, server) = (Site::start(), product().serve());
    let urls = serve_series(&site, None);
    for cached in [false, true] {
        let one = server.crawl(&urls[0]);
        assert_eq!((parts(&one), &one["next_url"], &one["omitted"]), (vec!["1"], &json!(urls[1]), &json!([])));
        let two = server.crawl_with(&urls[0], json!({"max_pages": 2}));
        assert_eq!(
            (parts(&two), &two["pages"], &two["next_url"]),
            (vec!["1", "2"], &json!(urls[..2]), &json!(urls[2]))
        );
        assert_eq!(two["markdown"].as_str().unwrap().matches("# History of the orchard").count(), 1);
        assert_eq!([&one["cached"], &two["cached"]], [cached; 2]);
    }
    let all = server.crawl_with(&urls[0], json!({"max_pages": 20}));
    assert_eq!((parts(&all), &all["next_url"]), (vec!["1", "2", "3"], &Value::Null));
}

#[test]
fn a_series_ends_when_it_repeats_or_leaves_the_site() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/history/page/4", Reply::redirect("/history/page/1"));
    site.serve("/history/page/5", page_of_series(5, None));
    for after_last in
        [site.url("/history/page/1"), site.url("/history/page/4"), site.url_on("other.test", "/history/page/5")]
    {
        let urls = serve_series(&site, Some(&after_last));
        let result = server.crawl_with(&urls[0], json!({"max_pages": 20, "force_refresh": true}));
        assert_eq!(
            (&result["status"], parts(&result), &result["pages"]),
            (&json!("SUCCESS"), vec!["1", "2", "3"], &json!(urls))
        );
    }
    assert_eq!(site.hits("/history/page/5"), 0);
}

#[test]
fn a_later_page_that_fails_makes_the_series_partial_and_one_that_is_partial_does_not_end_it() {
    let (site, server) = (Site::start(), product().serve());
    let urls = serve_series(&site, None);
    site.serve("/history/page/2", Reply::html(page_of_series(2, Some(&urls[2]))).status(206));
    let result = server.crawl_with(&urls[0], json!({"max_pages": 3}));
    assert_eq!((&result["status"], parts(&result)), (&json!("PARTIAL"), vec!["1", "2", "3"]));

    site.serve("/history/page/2", Reply::html(article("")).status(500));
    let result = server.crawl_with(&urls[0], json!({"max_pages": 3}));
    assert_eq!(
        (&result["status"], parts(&result), &result["next_url"]),
        (&json!("PARTIAL"), vec!["1"], &json!(urls[1]))
    );
    assert!(result["warnings"].to_string().contains("HTTP 500"));
    assert!(result["markdown"].as_str().unwrap().contains("\nstatus: "));
}

#[test]
fn omitted_is_in_fresh_and_cached_results() {
    let (site, server) = (Site::start(), product().serve());
    let sheet = site.url_on("sheets.test", "/fees");
    site.serve("/", article(&format!(r#"<iframe src="{sheet}" width="900" height="700"></iframe>"#)));
    for _ in 0..2 {
        let omitted = server.crawl_with(&site.url("/"), json!({"mode": "http"}))["omitted"].clone();
        assert_eq!((&omitted[0]["kind"], &omitted[0]["url"]), (&json!("frame"), &json!(sheet)));
    }
}

#[test]
fn an_error_in_json_or_plain_text_is_quoted_and_marked_untrusted() {
    let (site, server) = (Site::start(), product().with("LOG_LEVEL", "trace").serve());
    let (reason, long) = (r#"{"error":"unknown tree"}"#, "没有这棵树。".repeat(500));
    site.serve("/json", Reply::typed("application/problem+json", reason).status(422));
    site.serve("/text", Reply::typed("text/plain; charset=utf-8", &long).status(500));
    for (path, expected) in [("/json", reason.to_owned()), ("/text", long.chars().take(2000).collect())] {
        let result = server.crawl(&site.url(path));
        assert_eq!(outcome(&result), ("FAILED", "HTTP_ERROR"));
        assert_eq!((&result["error_body"], &result["untrusted_external_content"]), (&json!(expected), &json!(true)));
        assert_eq!(server.call("read_crawl_result", json!({"job_id": result["job_id"]}))["error_body"], expected);
    }
    assert!(server.crawl(&site.url("/html")).get("error_body").is_none() && !server.log().contains("unknown tree"));
}

#[test]
fn since_gives_a_diff_of_the_body_and_the_product() {
    let (site, server) = (Site::start(), product().serve());
    let serve = |weight: u32, price: &str| {
        let product = json!({"@context": "https://schema.org", "@type": "Product", "name": "Apple crate",
            "offers": {"@type": "Offer", "price": price, "priceCurrency": "EUR"}});
        let body = format!(
            r#"<script type="application/ld+json">{product}</script><p>A full crate weighs {weight} kilograms when it leaves the shed.</p>"#
        );
        site.serve("*", titled_article("Apple crate", &body));
    };
    serve(12, "19.90");
    let first = server.crawl(&site.url("/crate"));
    let since = |path| server.crawl_with(&site.url(path), json!({"since": first["job_id"]}));
    let changed_lines = |result: &Value| -> Vec<String> {
        result["diff"]
            .as_str()
            .unwrap()
            .lines()
            .skip(2)
            .filter(|line| line.starts_with(['+', '-']))
            .map(String::from)
            .collect()
    };

    let same = since("/crate");
    assert_eq!(
        (&same["changed"], &same["content_hash"], site.hits("/crate")),
        (&json!(false), &first["content_hash"], 2)
    );
    assert!(same.get("diff").is_none() && same["markdown"].is_null());

    serve(15, "19.90");
    let changed = since("/crate");
    assert_ne!(changed["content_hash"], first["content_hash"]);
    assert_eq!(
        changed_lines(&changed),
        [
            "-A full crate weighs 12 kilograms when it leaves the shed.",
            "+A full crate weighs 15 kilograms when it leaves the shed."
        ]
    );

    serve(12, "24.50");
    assert!(changed_lines(&since("/crate")).contains(&"+  price: \"24.50\"".to_owned()));

    for result in [since("/another"), server.crawl_with(&site.url("/crate"), json!({"since": "cr_unknown"}))] {
        assert!(
            result["markdown"].is_string() && result["warnings"].to_string().contains("`since` was ignored"),
            "{result}"
        );
    }
}

#[test]
fn since_does_not_call_the_unread_pages_of_a_series_deleted() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/log", titled_article("Log", "<a rel=next href='/log/page/2'>Next page</a>"))
        .serve("/log/page/2", titled_article("Log", "<p>The second week was dry, and the pickers came early.</p>"));
    let both = server.crawl_with(&site.url("/log"), json!({"max_pages": 2}));
    let first = server.crawl_with(&site.url("/log"), json!({"since": both["job_id"]}));
    assert!(first.get("changed").is_none() && first["warnings"].to_string().contains("same max_pages"), "{first}");
}
