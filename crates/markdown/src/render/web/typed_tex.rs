//! Finds TeX that an author typed into the text, for a script to typeset.

use std::ops::Range;

use crate::html::Page;
use crate::html::dom::Tag;
use crate::html::structure::math::Formula;
use crate::text::mentions;

/// Whether the page loads a typesetter, which makes its dollar signs and `\(` delimiters.
pub(crate) fn has_typesetter(page: &Page) -> bool {
    let dom = &page.dom;
    dom.all(Tag::Script).any(|script| {
        let start = dom.raw_text(script);
        mentions(dom.attr(script, "src").unwrap_or(&start[..start.floor_char_boundary(200)]), &["mathjax", "katex"])
    })
}

/// The first formula typed into text, with its delimiters' range. Without a typesetter it must hold a TeX command.
pub(crate) fn find_typed(text: &str, has_typesetter: impl Fn() -> bool) -> Option<(Range<usize>, Formula)> {
    // Each search for a closing delimiter may read far, so only the first few openings are tried.
    memchr::memchr2_iter(b'$', b'\\', text.as_bytes()).take(16).find_map(|start| {
        let rest = &text[start..];
        let rest = &rest[..rest.floor_char_boundary(2048)];
        let (open, close) = [("$$", "$$"), ("\\[", "\\]"), ("\\(", "\\)"), ("$", "$")]
            .into_iter()
            .find(|pair| rest.starts_with(pair.0))?;
        let (tex, after) = rest[open.len()..].split_once(close)?;
        let has_command =
            tex.as_bytes().windows(3).any(|w| w[0] == b'\\' && w[1].is_ascii_lowercase() && w[2].is_ascii_lowercase());
        let is_formula = match open {
            "$" => {
                tex.trim() == tex
                    && !after.starts_with(|c: char| c.is_ascii_digit())
                    && tex.contains(['\\', '_', '^'])
                    && has_typesetter()
            }
            _ => has_command || has_typesetter(),
        };
        let formula = Formula { tex: tex.to_owned(), is_display: matches!(open, "$$" | "\\[") };
        (is_formula && !tex.trim().is_empty()).then(|| (start..start + open.len() + tex.len() + close.len(), formula))
    })
}
