//! Linked style sheets at the HTTP tier.

use std::time::Duration;

use hermes_test_support::pages::article;
use hermes_test_support::{Canary, Reply, Site};
use serde_json::json;

use crate::product;

const BODY: &str = r#"<p>A crate costs <span class="old">$199</span> $149 for the season.</p><p class="gone">Sorry, the crates are sold out for this season.</p>"#;

fn page(sheets: &[&str]) -> String {
    let links: String = sheets.iter().map(|url| format!(r#"<link rel="stylesheet" href="{url}">"#)).collect();
    article(BODY).replace("</head>", &format!("{links}</head>"))
}

fn css(text: &str) -> Reply {
    Reply::typed("text/css", text)
}

#[test]
fn sheets_and_their_imports_apply_and_are_requested_once_for_a_site() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/site.css", css("@import 'base.css'; .gone { display: none }"));
    site.serve("/base.css", css(".old { text-decoration: line-through }"));
    site.serve("*", page(&[&site.url_on("cdn.test", "/site.css")]));
    for path in ["/one", "/two"] {
        let markdown = server.markdown(&site.url(path), json!({"mode": "http"}));
        assert!(markdown.contains("~~$199~~ $149") && !markdown.contains("sold out"), "{markdown}");
    }
    assert_eq!([site.hits("/site.css"), site.hits("/base.css")], [1, 1]);

    site.serve("/site.css", css(""));
    assert!(server.markdown(&site.url("/one"), json!({"force_refresh": true})).contains("sold out"));
}

#[test]
fn a_sheet_that_fails_does_not_fail_its_page() {
    let (site, canary, server) = (Site::start(), Canary::start(), product().serve());
    let hiding = ".gone { display: none }";
    site.serve("/slow.css", css(hiding).after(Duration::from_secs(20)));
    site.serve("/page.css", Reply::html(hiding)).serve("/old.css", css(".old { text-decoration: line-through }"));
    site.serve("/", page(&["/missing.css", "/slow.css", "/page.css", &canary.url(), "/old.css"]));
    let result = server.crawl_with(&site.url("/"), json!({"mode": "http"}));
    let markdown = result["markdown"].as_str().unwrap();
    assert!(
        result["status"] == "SUCCESS" && markdown.contains("~~$199~~") && markdown.contains("sold out"),
        "{result}"
    );
    assert!(result["warnings"].as_array().unwrap().len() == 1 && result["warnings"].to_string().contains("slow.css"));
    assert!(!canary.was_contacted());
}

#[test]
fn a_sheet_that_is_refused_or_unavailable_is_named_in_a_warning() {
    let (site, server) = (Site::start(), product().serve());
    for status in [403, 503] {
        let (path, sheet) = (format!("/{status}"), format!("/{status}.css"));
        site.serve(&sheet, css("").status(status)).serve(&path, page(&[&sheet]));
        let result = server.crawl_with(&site.url(&path), json!({"mode": "http"}));
        assert!(result["status"] == "SUCCESS" && result["warnings"].to_string().contains(&sheet), "{result}");
    }
}
