//! What a page says about itself: in JSON-LD, in microdata, in `meta` tags, and last of all in its text.

mod amount;
mod byline;
mod date;
mod json_ld;
mod microdata;
mod product;
mod title;

use foldhash::HashMap;
use serde_json::Value;

use crate::document::Metadata;
use crate::html::Page;
use crate::html::dom::{NodeId, Tag};
use crate::text::squeeze;

const MAX_FIELD_BYTES: usize = 1000;

pub(crate) struct Reading {
    pub(crate) metadata: Metadata,
    /// The element that shows the title.
    pub(crate) headline: Option<NodeId>,
    /// The page's Open Graph type, in lower case.
    pub(crate) kind: String,
}

pub(crate) fn read(page: &Page) -> Reading {
    let scripts = json_ld::read(page);
    let marked_up = microdata::read(page);
    let declared =
        Declared { page, meta: meta_tags(page), items: json_ld::Items::gather(scripts.iter().chain(&marked_up)) };
    let (title, headline) = title::choose(&declared);
    let description = declared.meta(&["description", "og:description", "twitter:description"]);
    let metadata = Metadata {
        description: description.or_else(|| json_ld::text(&declared.items.work()?["description"])),
        author: byline::author(&declared, headline),
        published: byline::published(&declared, headline),
        language: language(&declared),
        product: product::own(&declared, title.as_deref()),
        title,
    };
    Reading { metadata, headline, kind: declared.meta(&["og:type"]).unwrap_or_default().to_lowercase() }
}

struct Declared<'a> {
    page: &'a Page,
    meta: HashMap<String, &'a str>,
    items: json_ld::Items<'a>,
}

impl Declared<'_> {
    /// The first of these `meta` tags that has a value.
    fn meta(&self, names: &[&str]) -> Option<String> {
        names.iter().find_map(|&name| clean(self.meta.get(name)?))
    }

    /// The first of these properties that the page's article or post has.
    fn of_work(&self, names: &[&str]) -> Option<&Value> {
        let work = self.items.work()?;
        names.iter().find_map(|&name| work.get(name))
    }
}

fn meta_tags(page: &Page) -> HashMap<String, &str> {
    let dom = &page.dom;
    let mut tags = HashMap::default();
    for meta in dom.all(Tag::Meta) {
        let Some(content) = dom.attr(meta, "content").filter(|content| !content.trim().is_empty()) else { continue };
        for name in ["property", "name", "http-equiv"].into_iter().filter_map(|key| dom.attr(meta, key)) {
            tags.entry(name.trim().to_ascii_lowercase()).or_insert(content);
        }
    }
    tags
}

/// One line of text. Templates often escape a value twice, or leave tags in it.
fn clean(value: &str) -> Option<String> {
    use crate::html::dom::entities::{Context, decode};
    let value = decode(&value[..value.floor_char_boundary(8 * MAX_FIELD_BYTES)], Context::Attribute);
    let value = match value.contains("</p>") || value.contains("<br") {
        true => value
            .split('<')
            .map(|part| part.split_once('>').map_or(part, |(_, text)| text))
            .collect::<Vec<_>>()
            .join(" ")
            .into(),
        false => value,
    };
    Some(squeeze(&value, MAX_FIELD_BYTES)).filter(|value| !value.is_empty())
}

fn language(declared: &Declared) -> Option<String> {
    let dom = &declared.page.dom;
    let root =
        dom.child_elements(0).find_map(|html| dom.attr(html, "lang").or(dom.attr(html, "xml:lang"))).map(str::to_owned);
    let others = [
        declared.meta(&["content-language"]),
        declared.meta(&["og:locale"]),
        declared.of_work(&["inLanguage"]).and_then(json_ld::text),
    ];
    [root].into_iter().chain(others).flatten().find_map(|tag| {
        let tag = tag.split(',').next()?.trim().replace('_', "-");
        let is_subtag =
            |part: &str| (1..=8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
        (tag.len() <= 35 && tag.split('-').all(is_subtag) && (2..=3).contains(&tag.split('-').next()?.len()))
            .then_some(tag)
    })
}
