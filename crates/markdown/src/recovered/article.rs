//! An article whose text is only in the page's data.

use serde_json::Value;

use super::data;
use super::markup::{self, Fragment};
use super::shown::Shown;
use crate::html::dom::NodeId;
use crate::metadata::json_ld::{self, Items};
use crate::metadata::{embedded, title};
use crate::records::Index;

/// Scripts are searched only on a page that shows fewer letters than this.
const NEARLY_EMPTY: u32 = 800;
/// A shorter text, in bytes, is a summary.
const MIN_ARTICLE: usize = 250;

#[rustfmt::skip]
const BODY_KEYS: [&str; 13] = [
    "html", "bodyHtml", "bodyHTML", "body_html", "contentHtml", "content_html", "articleBody", "body", "content", "markdown", "richText",
    "blocks", "text",
];

/// `kept` are the texts that the document already has, and `size` is their letters.
pub(crate) fn find(index: &Index, items: &Items, title: Option<&str>, kept: &[NodeId], size: u32) -> Option<Fragment> {
    let is_much_longer = |bytes: usize| bytes >= MIN_ARTICLE.max(2 * size as usize);
    let measured = |value: &Value| {
        let html = Some(value)
            .filter(|value| value.as_str().is_none_or(|text| is_much_longer(text.len())))
            .and_then(markup::html)?;
        let text = markup::text(&html);
        is_much_longer(text.len()).then_some((html, text))
    };
    let declared = || {
        items
            .all
            .iter()
            .filter(|item| json_ld::is_a(item, &["Article", "BlogPosting"]))
            .find_map(|item| measured(&item["articleBody"]))
    };
    let in_scripts = || {
        let title = title.filter(|_| size < NEARLY_EMPTY)?;
        let matches = |own: &str| title::similarity(own, title) >= 0.8;
        let titled = embedded::Title {
            keys: &["title", "headline", "rendered"],
            parts: &["title", "headline"],
            matches: &matches,
        };
        let data = data::read(index.page, &["title", "headline"], Some(&titled));
        let has_title = |object: &&Value| {
            let own =
                ["title", "headline"].iter().find_map(|key| object[key].as_str().or(object[key]["rendered"].as_str()));
            own.is_some_and(matches)
        };
        let articles = data.iter().flat_map(embedded::objects).filter(has_title).take(20);
        articles
            .filter_map(|article| BODY_KEYS.iter().find_map(|key| measured(&article[key])))
            .max_by_key(|(_, text)| text.len())
    };
    let (html, text) = declared().or_else(in_scripts)?;
    let shown = Shown::new(index.dom, kept);
    if shown.has(&text[text.floor_char_boundary(text.len() / 2)..]) {
        return None;
    }
    // The page may show the first paragraphs.
    let is_shown = |paragraph: &&str| !paragraph.contains("<img") && shown.has(&markup::text(paragraph));
    let repeated: usize = html.split_inclusive("</p>").take(50).take_while(is_shown).map(str::len).sum();
    Some(Fragment { html: html[repeated..].to_owned(), byline: None })
}
