use hermes_test_support::Site;
use hermes_test_support::pages::{prose, titled_article};
use serde_json::json;

use super::{manual, text};
use crate::product;

fn chapters(count: usize) -> String {
    let chapter =
        |n| format!("<h2 id=章{n}>Chapter {n}</h2>{}<p id=rule-{n}>Rule {n} applies.</p>{}", prose(2), prose(2));
    titled_article("Manual", &(1..=count).map(chapter).collect::<String>())
}

#[test]
fn fragment_gives_the_position_of_its_section_from_the_cache_too() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/", chapters(4));
    for (fragment, heading, start) in
        [("%E7%AB%A03", "Chapter 3", "## Chapter 3\n"), ("rule-2", "Chapter 2", "Rule 2 applies.")]
    {
        let result = server.crawl(&site.url(&format!("/#{fragment}")));
        let section = &result["section"];
        let [offset, length] = ["offset", "length"].map(|field| section[field].as_u64().unwrap() as usize);
        let part: String = text(&result, "markdown").chars().skip(offset).take(length).collect();
        assert!(part.starts_with(start) && part.matches("Rule").count() == 1, "{part}");
        assert_eq!((text(section, "heading"), section.get("markdown")), (heading, None));
    }
    assert_eq!(server.crawl(&site.url("/#absent")).get("section"), None);
    assert_eq!(site.hits("/"), 1);
}

#[test]
fn section_of_a_long_page_has_its_text_and_shares_the_budget() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/", chapters(60));
    let (result, plain) = (server.crawl(&site.url("/#章31")), server.crawl(&site.url("/")));
    let section = text(&result["section"], "markdown");
    assert!(section.starts_with("## Chapter 31\n") && section.contains("Rule 31") && !section.contains("Chapter 32"));
    assert!(text(&result, "excerpt").len() < text(&plain, "excerpt").len());

    let tight = server.crawl_with(&site.url("/#章31"), json!({"max_chars": 600}));
    let start = text(&tight["section"], "markdown");
    assert!(section.starts_with(start) && start.chars().count() + text(&tight, "excerpt").chars().count() <= 600);
    assert_eq!(
        tight["section"]["next_offset"],
        tight["section"]["offset"].as_u64().unwrap() + start.chars().count() as u64
    );
}

#[test]
fn batch_with_a_query_spends_its_budget_on_the_best_passages() {
    let (site, server) = (Site::start(), product().serve());
    let answer = |n| {
        format!(
            "<h2>Rule {n}</h2><p>The refund for a returned trolley of type {n} is paid by the office in a week.</p>"
        )
    };
    site.serve("*", manual()).serve("/rules", titled_article("Rules", &(0..12).map(answer).collect::<String>()));
    let urls = ["/a", "/b", "/c", "/rules"].map(|path| site.url(path));
    let batch =
        server.call("crawl_urls", json!({"urls": urls, "query": "refund for a returned trolley", "max_chars": 1600}));
    let results = batch["results"].as_array().unwrap();
    assert_eq!(text(&results[3], "excerpt").matches("trolley").count(), 12);
    assert!(results.iter().map(|result| text(result, "excerpt").chars().count()).sum::<usize>() <= 1600);
    for result in results {
        assert!(result["outline"].to_string().len() <= text(result, "excerpt").len().max(2), "{result}");
    }
}
