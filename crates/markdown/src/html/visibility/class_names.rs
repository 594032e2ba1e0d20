//! What widely used class names mean, for pages whose style sheets we do not have.

use super::flags::Visibility;

pub(super) fn usual_meaning(class: &str) -> Visibility {
    match class {
        "sr-only"
        | "visually-hidden"
        | "visuallyhidden"
        | "screen-reader-text"
        | "screen-reader-only"
        | "screenreader-only"
        | "show-for-sr"
        | "a-offscreen"
        | "element-invisible"
        | "u-visually-hidden"
        | "govuk-visually-hidden"
        | "assistive-text"
        | "u-srOnly"
        | "v-visible-sr"
        | "offscreen" => Visibility::SCREEN_READER_ONLY,
        "line-through" | "strikethrough" | "strike" | "text-decoration-line-through" | "a-text-strike" => {
            Visibility::STRUCK
        }
        "old-price" | "price-old" | "oldprice" | "oldPrice" | "was-price" | "price-was" | "compare-at-price" => {
            Visibility::STRUCK
        }
        "sup" | "superscript" | "align-super" => Visibility::RAISED,
        "subscript" | "align-sub" => Visibility::LOWERED,
        "block" | "d-block" | "flex" | "d-flex" => Visibility::BLOCK,
        "whitespace-pre" | "whitespace-pre-wrap" | "whitespace-pre-line" => Visibility::KEEPS_LINES,
        // Discuz scatters random text in the colour of the background through a post, to spoil copying.
        "jammer" => Visibility::HIDDEN,
        "font-mono" | "font-monospace" | "text-monospace" => Visibility::MONOSPACE,
        "loweralpha" | "lower-alpha" | "lower-latin" => Visibility::LETTERED,
        "upperalpha" | "upper-alpha" | "upper-latin" => Visibility::LETTERED | Visibility::CAPITALS,
        "lowerroman" | "lower-roman" => Visibility::ROMAN,
        "upperroman" | "upper-roman" => Visibility::ROMAN | Visibility::CAPITALS,
        _ => Visibility::empty(),
    }
}

/// Whether a class shows its element on wide screens, as in `hidden md:block` and `d-none d-md-block`.
pub(super) fn shows_on_wide_screens(class: &str) -> bool {
    let shown = match class.as_bytes() {
        [b'd', b'-', _, _, b'-', shown @ ..] | [b's' | b'm' | b'l' | b'x', _, b':', shown @ ..] => shown,
        _ => return false,
    };
    [&b"block"[..], b"flex", b"inline", b"grid", b"table", b"not-sr-only"].iter().any(|word| shown.starts_with(word))
}
