//! Removes the rules that a page does not use from its `style` elements, before they are parsed.
//!
//! Most rules in one are for the site's other pages, and `cssparser` takes several percent of a whole conversion only to
//! skip them. Whatever this scanner is unsure of, it leaves to `cssparser`.

use foldhash::HashSet;

/// The class names that occur in a page.
pub(crate) type PageClasses<'a> = HashSet<&'a str>;

pub(super) fn without_unused_rules(css: &str, classes: &PageClasses) -> String {
    let (mut kept, mut at) = (String::new(), 0);
    // For each open at-rule, where it starts in `kept`, and where its rules start.
    let mut open: Vec<(usize, usize)> = Vec::new();
    while let Some(end) = next_delimiter(css.as_bytes(), at) {
        let prelude = without_leading_comments(&css[at..end]);
        let is = |name: &str| prelude.starts_with(name);
        let mut next = end + 1;
        match css.as_bytes()[end] {
            b'}' if prelude.is_empty() => match open.pop() {
                Some((start, rules)) if rules == kept.len() && !kept[start..].starts_with("@layer") => {
                    kept.truncate(start)
                }
                Some(_) => kept.push('}'),
                None => break,
            },
            b';' if is("@") => kept.extend([prelude, ";"]),
            b'{' if is("@media") || is("@supports") || is("@layer") || is("@container") => {
                open.push((kept.len(), kept.len() + prelude.len() + 1));
                kept.extend([prelude, "{"]);
            }
            b'{' => {
                let Some((block_end, has_rules)) = block_end(css.as_bytes(), next) else { break };
                next = block_end + 1;
                let is_unused = match is("@") {
                    true => is("@font-face") || is("@keyframes") || is("@-webkit-keyframes"),
                    false => !has_rules && !may_apply(prelude, classes),
                };
                if !is_unused {
                    kept.extend([prelude, &css[end..next]]);
                }
            }
            _ => break,
        }
        at = next;
    }
    kept + &css[at..]
}

fn without_leading_comments(mut text: &str) -> &str {
    while let Some((_, rest)) = text.trim_ascii_start().strip_prefix("/*").and_then(|rest| rest.split_once("*/")) {
        text = rest;
    }
    text.trim_ascii_start()
}

/// The `}` that ends the block whose content starts at `at`, and whether the block holds other blocks.
fn block_end(css: &[u8], mut at: usize) -> Option<(usize, bool)> {
    let (mut depth, mut has_rules) = (0, false);
    loop {
        at = next_delimiter(css, at)?;
        match css[at] {
            b'{' => (depth, has_rules) = (depth + 1, true),
            b'}' if depth == 0 => return Some((at, has_rules)),
            b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}

/// The next `{`, `}` or `;` outside strings, comments and brackets. `None` at the end, or if a bracket is not closed.
fn next_delimiter(css: &[u8], mut at: usize) -> Option<usize> {
    const IS_SPECIAL: [bool; 256] = crate::text::byte_set(b"{};()[]\"'\\/");
    // One bit for each open bracket, which is 1 for a round one. The highest bit marks the start.
    let mut brackets = 1_u32;
    loop {
        at += css.get(at..)?.iter().position(|&byte| IS_SPECIAL[usize::from(byte)])?;
        match css[at] {
            b'{' | b'}' | b';' if brackets == 1 => return Some(at),
            b'{' | b'}' => return None,
            b'\\' => at += 1,
            b'/' if css.get(at + 1) == Some(&b'*') => at += 3 + memchr::memmem::find(&css[at + 2..], b"*/")?,
            quote @ (b'"' | b'\'') => at = closing(css, at, quote)?,
            b'(' if is_unquoted_url(css, at) => at = closing(css, at, b')')?,
            open @ (b'(' | b'[') => brackets = brackets.checked_mul(2)? + u32::from(open == b'('),
            close @ (b')' | b']') if brackets > 1 && (brackets % 2 == 1) == (close == b')') => brackets /= 2,
            _ => {}
        }
        at += 1;
    }
}

fn is_unquoted_url(css: &[u8], bracket: usize) -> bool {
    let name = css[..bracket].rsplit(|&byte| !is_name(byte) && !b"#@".contains(&byte)).next().unwrap_or_default();
    name.eq_ignore_ascii_case(b"url") && !matches!(css[bracket + 1..].trim_ascii_start(), [b'"' | b'\'', ..])
}

/// The first unescaped `end` after `at`. `None` if a line ends first.
fn closing(css: &[u8], mut at: usize, end: u8) -> Option<usize> {
    loop {
        at += 1 + memchr::memchr3(end, b'\\', b'\n', css.get(at + 1..)?)?;
        match css[at] {
            b'\\' => at += 1,
            byte => return (byte == end).then_some(at),
        }
    }
}

fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | 0x80..)
}

/// Whether any of the selectors can have an effect. On a page without the class `gone`, `.gone` and `.gone a` cannot.
/// `.gone .here` and `.here.gone` can, because a script may add that class.
fn may_apply(selectors: &str, classes: &PageClasses) -> bool {
    let bytes = selectors.as_bytes();
    let (mut at, mut depth, mut is_absent, mut is_named) = (0, 0_usize, false, false);
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match byte {
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.saturating_sub(1),
            quote @ (b'"' | b'\'') => at = closing(bytes, at - 1, quote).map_or(bytes.len(), |end| end + 1),
            b'\\' | b'/' if depth == 0 => return true,
            b'\\' => at += 1,
            b'.' | b'#' if depth > 0 => is_absent &= is_named,
            _ if depth > 0 => {}
            b',' if !is_absent => return true,
            b',' => (is_absent, is_named) = (false, false),
            b'.' | b'#' => {
                let start = at;
                // An escape in hexadecimal ends the name here, and the loop then returns.
                while let Some(length) = match bytes[at..] {
                    [b'\\', escaped, ..] if escaped.is_ascii_punctuation() => Some(2),
                    [byte, ..] => is_name(byte).then_some(1),
                    [] => None,
                } {
                    at += length;
                }
                if !std::mem::replace(&mut is_named, true) {
                    is_absent = byte == b'.' && !has_class(&selectors[start..at], classes);
                }
            }
            b'>' | b'+' | b'~' => is_named = false,
            _ => is_named &= !byte.is_ascii_whitespace(),
        }
    }
    !is_absent
}

fn has_class(escaped: &str, classes: &PageClasses) -> bool {
    match escaped.as_bytes().contains(&b'\\') {
        true => escaped.contains("\\\\") || classes.contains(escaped.replace('\\', "").as_str()),
        false => classes.contains(escaped),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::html::{Page, StyleSheet};

    #[test]
    fn only_the_rules_that_can_have_an_effect_stay() {
        let css = r#"/* { */ .gone { content: "}" } .here, .gone { top: 0 } @font-face { src: url(a'b;{) }
            @media print { .gone a:hover { top: 0 } } @media screen { .gone .md\:flex { top: 1px } .lg\:flex { top: 2px } }"#;
        let kept = without_unused_rules(css, &["here", "md:flex"].into_iter().collect());
        assert_eq!(kept, r".here, .gone { top: 0 }@media screen {.gone .md\:flex { top: 1px }}");
    }

    #[test]
    fn an_embedded_sheet_hides_what_the_same_linked_sheet_hides() {
        #[rustfmt::skip]
        const PARTS: &[&str] = &[
            ".a{display:none}", ".b{display:none}", ".a{display:block}", "p{display:none}", ".x{display:block}", ".x", ".a", ".b ", " p",
            "{display:none}", "{display:block}", ",", ":is(", ":not(", ")", "(", "[", "]", "{", "}", ";", "\"", "'", "\\", "/*", "*/", "\n",
            "url(", "@media screen{", "@font-face{", "@layer c{", "@x", ">", "#i",
        ];
        let mut state = 1_u64;
        let mut pick = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            PARTS[(state >> 33) as usize % PARTS.len()]
        };
        let body = "<div class=b><p>one</p><i class=a>two</i></div><p id=i>three</p><h1>Four and much more</h1>";
        for round in 0..20_000 {
            let css: String = (0..=round % 10).map(|_| pick()).collect();
            let embedded = Page::parse_str(&format!("<style>{css}</style>{body}"), None).unwrap();
            let mut linked = Page::parse_str(&format!("<link rel=stylesheet href=http://a.test>{body}"), None).unwrap();
            let sheet = StyleSheet::parse(css.as_bytes(), Default::default());
            linked.apply_style_sheets(|_| Some(&sheet));
            assert_eq!(embedded.visible_text(100), linked.visible_text(100), "{css:?}");
        }
    }
}
