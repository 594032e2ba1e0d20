//! Access to the text items and objects of a PDF.

use std::collections::BTreeMap;

use lopdf::Object;
use pdf_inspector::TextItem;
use pdf_inspector::types::ItemType;

/// The text, links and images of each page, by its number from 1.
pub(super) type Items = BTreeMap<u32, Vec<TextItem>>;

pub(super) fn is_text(item: &TextItem) -> bool {
    matches!(item.item_type, ItemType::Text | ItemType::FormField) && !item.text.trim().is_empty()
}

/// A dictionary's entry, followed if it is a reference.
pub(super) fn entry<'a>(file: &'a lopdf::Document, dictionary: &'a lopdf::Dictionary, key: &str) -> Option<&'a Object> {
    dictionary.get_deref(key.as_bytes(), file).ok()
}
