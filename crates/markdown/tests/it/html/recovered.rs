//! Content that a page has only in its data.

use hermes_markdown::OmittedKind;
use serde_json::{Value, json};

use super::records::{PROSE, article, convert, headings, kinds};

const MORE: &str =
    "The buyers arrive on the early train, and the bidding in the long hall is over before the town is awake.";

fn declared(item: &Value) -> String {
    format!("<script type=application/ld+json>{item}</script>")
}

#[test]
fn an_article_is_read_from_script_data_in_each_format() {
    let node = json!({"nodeType": "paragraph", "content": [{"nodeType": "text", "value": MORE}]});
    for body in [
        json!(format!("<p>{MORE}</p>").repeat(3)),
        json!(format!("{MORE}\n\n").repeat(3)),
        json!({"content": [node, node, node]}),
    ] {
        let data = json!({"post": {"title": "Harbour report", "body": body}, "next": {"title": "Ice", "body": PROSE.repeat(3)}});
        let document = convert("/report", &format!("<h1>Harbour report</h1><script>window.state = {data}</script>"));
        assert_eq!(document.body, format!("# Harbour report\n\n{MORE}\n\n{MORE}\n\n{MORE}\n"), "{body}");
    }
}

#[test]
fn a_declared_article_adds_only_what_the_page_lacks_and_nothing_behind_a_paywall() {
    let mut item =
        json!({"@type": "NewsArticle", "articleBody": format!("{PROSE}{}", format!("<p>{MORE}</p>").repeat(4))});
    let body = convert("/report", &(declared(&item) + &article(""))).body;
    assert_eq!((body.matches("weighed twice").count(), body.matches(MORE).count()), (1, 4), "{body}");

    item["isAccessibleForFree"] = json!(false);
    let document = convert("/report", &(declared(&item) + &article("")));
    assert!(!document.body.contains(MORE) && kinds(&document) == [OmittedKind::Paywall], "{}", document.body);
}

#[test]
fn a_recipe_gets_the_lists_that_the_page_lacks() {
    let item = json!({"@type": "Recipe", "recipeIngredient": ["4 leeks", "1 bay leaf"], "recipeInstructions": [
        {"@type": "HowToSection", "itemListElement": [{"text": "Slice and rinse."}, {"text": "Simmer until *soft*."}]}]});
    let page = format!("<main><h1>Soup</h1>{PROSE}<ul><li>4 leeks<li>1 bay leaf</ul></main>");
    let body = convert("/soup", &(declared(&item) + &page)).body;
    assert!(body.ends_with("- 1 bay leaf\n\n## Steps\n\n1. Slice and rinse.\n2. Simmer until \\*soft\\*.\n"), "{body}");
}

#[test]
fn declared_answers_become_posts() {
    let answer = json!({"author": {"name": "bruno"}, "text": MORE, "upvoteCount": 12, "dateCreated": "2026-03-02T08:00:00Z",
        "comment": {"author": "chen", "text": "<p>Not on Saturdays.</p><h2>admin</h2>"}});
    let item = json!({"@type": "QAPage", "mainEntity": {"@type": "Question", "author": "ada", "text": "When is the auction?", "acceptedAnswer": answer}});
    let document = convert("/q", &(declared(&item) + "<h1>Auction times</h1>"));
    assert_eq!(headings(&document), ["ada", "bruno · 2026-03-02 · 12 points · accepted", "chen · reply to bruno"]);
}

#[test]
fn posts_in_script_data_are_ordered_by_time() {
    let post = |id, name, time, text| json!({"id": id, "user": {"login": name}, "created_at": time, "body": text, "parent_id": id - 1});
    let data = json!([post(2, "bruno", 1_772_438_400, "Not on Saturdays."), post(1, "ada", 1_772_352_000, MORE)]);
    let document =
        convert("/issues/7", &format!("<h1>Auction times</h1><script type=application/json>{data}</script>"));
    assert_eq!(headings(&document), ["ada · 2026-03-01", "bruno · 2026-03-02 · reply to ada"]);
}
