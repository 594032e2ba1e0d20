//! Cleans the text of one metadata field.

use crate::html::dom::entities::{Context, decode};
use crate::text::squeeze;

pub(super) const MAX_FIELD_BYTES: usize = 1000;

/// Returns the value as one line of text. Templates often escape a value twice, or leave tags in it.
pub(super) fn clean(value: &str) -> Option<String> {
    let value = decode(&value[..value.floor_char_boundary(8 * MAX_FIELD_BYTES)], Context::Attribute);
    let value = if value.contains("<wbr") { value.replace("<wbr/>", "").replace("<wbr>", "").into() } else { value };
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
