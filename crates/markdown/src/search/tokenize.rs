//! Splits text into the tokens that are matched.
//!
//! Chinese, Japanese and Thai put no spaces between words, and Korean attaches particles to them. Overlapping pairs of
//! characters match their words without a dictionary.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer runs of letters are hashes or encoded data.
const MAX_WORD_BYTES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// In lower case and without accents.
    Word(&'a str),
    /// One character of a script without spaces.
    Character(char),
    /// Two such characters in a row.
    Pair(char, char),
}

fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{0E01}'..='\u{0EFF}' | '々' | '\u{3041}'..='\u{30FA}' | 'ー' | '\u{3400}'..='\u{9FFF}'
        | '\u{AC00}'..='\u{D7A3}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{323AF}')
}

/// Calls `visit` with each token of some Markdown. The URLs of links are skipped.
pub(super) fn tokens(markdown: &str, mut visit: impl FnMut(Token)) {
    let mut folded = String::new();
    for (index, part) in markdown.split("](http").enumerate() {
        let text = if index == 0 { part } else { part.find([')', ' ', '\n']).map_or("", |end| &part[end..]) };
        let mut word_start = None;
        let mut previous = None;
        for (at, c) in text.char_indices().chain([(text.len(), ' ')]) {
            let unspaced = is_unspaced(c);
            if !unspaced && (c.is_alphanumeric() || (!c.is_ascii() && is_combining_mark(c))) {
                word_start.get_or_insert(at);
            } else if let Some(start) = word_start.take() {
                word(&text[start..at], &mut folded, &mut visit);
            }
            if unspaced {
                visit(Token::Character(c));
                if let Some(previous) = previous {
                    visit(Token::Pair(previous, c));
                }
            } else if matches!(c, '$' | '€' | '£' | '¥' | '￥' | '₹') {
                visit(Token::Word("$"));
            }
            // PDFs and e-mails wrap lines in the middle of these words, so a line break does not end a pair.
            if c != '\n' {
                previous = unspaced.then_some(c);
            }
        }
    }
}

/// Visits a word, and the parts of one like `maxRetries` or `16GB`.
fn word(word: &str, folded: &mut String, visit: &mut impl FnMut(Token)) {
    if word.len() > MAX_WORD_BYTES {
        return;
    }
    let mut emit = |word: &str| {
        folded.clear();
        if word.is_ascii() {
            folded.push_str(word);
            folded.make_ascii_lowercase();
        } else {
            let accents = '\u{0300}'..='\u{036F}';
            folded.extend(word.nfkd().filter(|c| !accents.contains(c)).flat_map(char::to_lowercase));
        }
        visit(Token::Word(folded));
    };
    emit(word);
    let bytes = word.as_bytes();
    let mut start = 0;
    for at in 1..bytes.len() {
        let (before, here) = (bytes[at - 1], bytes[at]);
        let last_capital =
            before.is_ascii_uppercase() && bytes[at + 1..].iter().take_while(|b| b.is_ascii_lowercase()).count() > 1;
        if (here.is_ascii_uppercase() && (before.is_ascii_lowercase() || last_capital))
            || (before.is_ascii_digit() && here.is_ascii_alphabetic())
        {
            emit(&word[start..at]);
            start = at;
        }
    }
    if start > 0 {
        emit(&word[start..]);
    }
}
