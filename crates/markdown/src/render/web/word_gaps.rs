//! Decides whether two elements with no space between them in the source hold separate words.
//!
//! A style sheet that we do not have may set them apart.

use crate::html::dom::{Dom, NodeId, Tag};
use crate::text::{has_word, is_currency_sign, is_ideographic};

/// Whether the texts of two adjacent elements are separate words.
pub(crate) fn are_separate(dom: &Dom, left: NodeId, right: NodeId, before: &str, after: &str) -> bool {
    let (Some(last), Some(first)) = (before.chars().next_back(), after.chars().next()) else { return false };
    let is_styled = |node| !dom.class(node).is_empty() || matches!(dom.tag(node), Tag::Time | Tag::Label | Tag::Other);
    let is_one_character = after.len() == first.len_utf8();
    if dom.tag(left) == Tag::A && dom.tag(right) == Tag::A {
        return dom.attr(left, "href") != dom.attr(right, "href")
            && (first.is_alphanumeric() || is_currency_sign(first));
    }
    // `os.` and `W_OK` are one name, and so are `std::` and `Vec`.
    let name = before[before.floor_char_boundary(before.len().saturating_sub(64))..].rsplit(' ').next().unwrap_or("");
    let is_name_part = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | ':');
    let is_whole_element = dom.subtree(left).take(4).any(|inner| dom.text(inner) == name);
    if name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(is_name_part)
        && (name.ends_with("::") || (last == '.' && is_whole_element && !after.trim().contains(' ')))
    {
        return false;
    }
    // A term and its type, or a name and its badge.
    if last.is_alphanumeric()
        && first.is_alphanumeric()
        && has_word(dom.class(right), &["type", "badge", "required", "optional", "deprecated"])
    {
        return true;
    }
    // A listing's title and its date, in a script that has no capitals to show where a word starts.
    if dom.tag(left) == Tag::A && last.is_alphabetic() && starts_with_date(after) {
        return true;
    }
    let is_price_pair = last.is_ascii_digit() && is_currency_sign(first) && !is_one_character;
    let starts_new_word = if first.is_ascii_digit() {
        last.is_lowercase() || matches!(last, '%' | ')')
    } else if first.is_uppercase() || is_currency_sign(first) {
        last.is_lowercase()
            || (is_capitalised(after) && before.chars().rev().take(2).filter(|c| c.is_uppercase()).count() == 2)
            || (!is_one_character && (last.is_ascii_digit() || matches!(last, ':' | '.' | '!' | '?' | ')' | '%')))
    } else {
        last.is_ascii_digit() && first.is_lowercase() && !is_ideographic(first) && after.len() > 3
    };
    // A template's fields, such as a unit and an ingredient, are separate words. An editor's runs are not: they have
    // numbered classes, and are in paragraphs.
    let are_fields = || {
        let role = |node| dom.classes(node).next().filter(|class| !class.contains(|c: char| c.is_ascii_digit()));
        dom.tag(dom.parent(left)) == Tag::Li
            && [left, right].iter().all(|&node| dom.raw_text(node).chars().nth(1).is_some())
            && role(left).zip(role(right)).is_some_and(|(one, other)| one != other)
    };
    is_price_pair
        || (last.is_lowercase() && first.is_lowercase() && are_fields())
        || (starts_new_word
            && (is_styled(left)
                || is_styled(right)
                || (dom.tag(left) == Tag::Span && dom.tag(right) == Tag::Span && !last.is_ascii_digit())))
}

/// `2025-03-28`, `03/28` or `2025年3月`.
fn starts_with_date(text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    matches!(text.len() - rest.len(), 2 | 4)
        && rest
            .strip_prefix(['-', '/', '.', '年', '月'])
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// Whether a text opens with a word such as `Kaha`. After a brand in capitals, that is a new word.
fn is_capitalised(text: &str) -> bool {
    text.chars().skip(1).take(2).filter(|c| c.is_lowercase()).count() == 2
}

/// Whether a `sup` holds something that means the same on the line: `™`, `$`, or the `th` of `4th`.
pub(crate) fn is_decorative_superscript(dom: &Dom, node: NodeId) -> bool {
    let text = dom.raw_text(node).trim();
    dom.subtree(node).len() == 2
        && (matches!(text, "®" | "™" | "©" | "st" | "nd" | "rd" | "th") || text.chars().all(is_currency_sign))
}
