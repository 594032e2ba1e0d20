//! Compares the short texts of controls and badges with lists of phrases.

/// A label has at most this many bytes.
pub(crate) const MAX_BYTES: usize = 80;

/// The words in the heading of a comment section.
#[rustfmt::skip]
pub(super) const COMMENTS: [&str; 21] = [
    "comment", "comments", "responses", "thoughts", "评论", "留言", "評論", "跟帖", "コメント", "댓글", "kommentar", "kommentare", "commentaire",
    "commentaires", "comentario", "comentarios", "comentários", "commenti", "комментарии", "комментариев", "комментария",
];

/// The text in lower case, with single spaces, and without the signs and arrows at its ends. Empty if it is too long.
pub(crate) fn normalize(text: &str) -> String {
    let text = text.trim_matches(|c: char| !c.is_alphanumeric());
    if text.len() > 2 * MAX_BYTES {
        return String::new();
    }
    let mut label = String::with_capacity(text.len());
    if text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) && !text.contains("  ") {
        label.push_str(text);
    } else {
        for word in text.split_whitespace() {
            label.push_str(if label.is_empty() { "" } else { " " });
            label.push_str(word);
        }
    }
    label.make_ascii_lowercase();
    match label.len() {
        length if length > MAX_BYTES => String::new(),
        _ if label.is_ascii() => label,
        _ => label.to_lowercase(),
    }
}

pub(crate) fn contains_any(label: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| label.contains(phrase))
}

/// Whether the label has one of the words. Words in a script without spaces match anywhere.
pub(crate) fn has_word(label: &str, words: &[&str]) -> bool {
    label.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
        || (!label.is_ascii() && words.iter().any(|word| word.starts_with(|c| c > '\u{2E80}') && label.contains(word)))
}

/// The whole numbers in a text, each with the text after it. A separator between groups of three digits is skipped.
pub(crate) fn numbers(text: &str) -> impl Iterator<Item = (u64, &str)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = &rest[rest.find(|c: char| c.is_ascii_digit())?..];
        let mut number: u64 = 0;
        loop {
            let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
            let append = |number: u64, digit: u8| number.saturating_mul(10).saturating_add((digit - b'0').into());
            number = rest.bytes().take(digits).fold(number, append);
            rest = &rest[digits..];
            match rest.strip_prefix([',', '.', ' ', '\u{A0}', '\u{202F}']) {
                Some(group) if group.bytes().take_while(u8::is_ascii_digit).count() == 3 => rest = group,
                _ => return Some((number, rest)),
            }
        }
    })
}
