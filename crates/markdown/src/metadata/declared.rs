//! The metadata that a page declares for machines: `meta` tags and schema.org items.

use foldhash::HashMap;
use serde_json::Value;

use super::field::clean;
use super::json_ld::{self, Items};
use crate::html::Page;
use crate::html::dom::Tag;

pub(super) struct Declared<'a> {
    pub(super) page: &'a Page,
    pub(super) items: Items<'a>,
    meta: HashMap<String, &'a str>,
}

impl<'a> Declared<'a> {
    pub(super) fn new(page: &'a Page, items: Items<'a>) -> Self {
        let dom = &page.dom;
        let mut meta = HashMap::default();
        for tag in dom.all(Tag::Meta) {
            let Some(content) = dom.attr(tag, "content").filter(|content| !content.trim().is_empty()) else { continue };
            for name in ["property", "name", "http-equiv"].into_iter().filter_map(|key| dom.attr(tag, key)) {
                meta.entry(name.trim().to_ascii_lowercase()).or_insert(content);
            }
        }
        Declared { page, items, meta }
    }

    /// The first of these `meta` tags that has a value.
    pub(super) fn meta(&self, names: &[&str]) -> Option<String> {
        names.iter().find_map(|&name| clean(self.meta.get(name)?))
    }

    /// The first of these properties that the page's article or post has.
    pub(super) fn of_work(&self, names: &[&str]) -> Option<&'a Value> {
        let work = self.items.work()?;
        names.iter().find_map(|&name| work.get(name))
    }

    /// The page's language, as a BCP 47 tag.
    pub(super) fn language(&self) -> Option<String> {
        let dom = &self.page.dom;
        let root = dom.child_elements(0).find_map(|html| dom.attr(html, "lang").or(dom.attr(html, "xml:lang")));
        let tags = [
            root.map(str::to_owned),
            self.meta(&["content-language"]),
            self.meta(&["og:locale"]),
            self.of_work(&["inLanguage"]).and_then(json_ld::text),
        ];
        tags.into_iter().flatten().find_map(|tag| {
            let tag = tag.split(',').next()?.trim().replace('_', "-");
            let is_subtag =
                |part: &str| (1..=8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
            (tag.len() <= 35 && tag.split('-').all(is_subtag) && (2..=3).contains(&tag.split('-').next()?.len()))
                .then_some(tag)
        })
    }
}
