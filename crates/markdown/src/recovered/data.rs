//! The JSON that a page holds for its own scripts.

use serde_json::Value;

use crate::html::Page;
use crate::metadata::embedded::{self, Title};

/// A shorter attribute holds the options of a widget.
const MIN_ATTRIBUTE_BYTES: usize = 300;
const MAX_ATTRIBUTES: usize = 8;

/// The values in scripts and in `data-` attributes whose source contains one of `needles`. With a `title`, values in
/// scripts that do not have it are left out.
pub(super) fn read(page: &Page, needles: &[&str], title: Option<&Title>) -> Vec<Value> {
    let attributes = (0..page.dom.len()).flat_map(|node| page.dom.attrs(node)).filter(|(name, value)| {
        value.len() >= MIN_ATTRIBUTE_BYTES
            && name.starts_with("data-")
            && value.starts_with('{')
            && needles.iter().any(|needle| value.contains(needle))
    });
    let in_attributes = attributes.take(MAX_ATTRIBUTES).filter_map(|(_, value)| embedded::parse(value));
    let in_scripts = match title {
        Some(title) => embedded::read_titled(page, needles, title),
        None => embedded::read_containing(page, needles),
    };
    in_scripts.into_iter().map(|data| data.value).chain(in_attributes).collect()
}
