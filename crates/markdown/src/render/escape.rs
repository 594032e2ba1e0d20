//! Adds a backslash where a Markdown viewer would otherwise read text as markup, and nowhere else: each one costs a token.

/// Stands for the markup beside a run of text, which is always punctuation.
pub(super) const MARKUP: char = '\0';

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Place {
    #[default]
    Paragraph,
    Heading,
    Cell,
}

/// What surrounds a run of text. The edge of a line is `'\n'`.
#[derive(Clone, Copy)]
pub(super) struct Context {
    pub(super) place: Place,
    pub(super) before: char,
    pub(super) after: char,
    pub(super) in_brackets: bool,
    /// The block has other tildes, with which one could pair.
    pub(super) has_tildes: bool,
}

const SPECIAL: [bool; 256] = {
    let (mut table, special, mut index) = ([false; 256], b"\\*_`[]<&|~!#\n", 0);
    while index < special.len() {
        table[special[index] as usize] = true;
        index += 1;
    }
    table
};

pub(super) fn push_escaped(out: &mut String, text: &str, context: Context) {
    let is_paragraph = context.place == Place::Paragraph;
    // The offset of the character that would make this line open a block.
    let mut opener = match context.before {
        '\n' if is_paragraph => block_opener(text, context.after),
        // After a footnote reference, these would make a link or a definition of it.
        ']' if text.starts_with(['(', ':']) => Some(0),
        _ => None,
    };
    let closing_hashes = text.trim_end_matches('#').len();
    let mut copied = 0;
    for (at, &byte) in text.as_bytes().iter().enumerate() {
        if !SPECIAL[usize::from(byte)] && opener != Some(at) {
            continue;
        }
        let rest = &text[at + 1..];
        let before = text[..at].chars().next_back().unwrap_or(context.before);
        let after = rest.chars().next().unwrap_or(context.after);
        let is_alone = before == ' ' && after == ' ';
        let needs_escape = match byte {
            _ if opener == Some(at) => true,
            b'\n' => {
                out.push_str(&text[copied..at]);
                out.push_str(if is_paragraph { "  \n" } else { "<br>" });
                copied = at + 1;
                opener = block_opener(rest, context.after).filter(|_| is_paragraph).map(|offset| at + 1 + offset);
                false
            }
            b'\\' => after.is_ascii_punctuation() || matches!(after, '\n' | MARKUP),
            b'*' => !is_alone,
            b'_' => !(is_alone || (before.is_alphanumeric() && after.is_alphanumeric())),
            b'`' => true,
            b'[' => context.in_brackets || after == '^',
            b']' => context.in_brackets || after == '(',
            b'<' => {
                after != ' '
                    && (!after.is_ascii_digit() || rest.bytes().take(80).any(|byte| byte == b'@' || byte == b'>'))
            }
            b'&' => {
                let name =
                    rest.bytes().take(34).take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'#').count();
                name > 0 && rest[name..].starts_with(';')
            }
            b'|' => context.place == Place::Cell,
            b'~' => context.has_tildes || before == MARKUP || matches!(after, '~' | MARKUP),
            b'!' => rest.is_empty() && after == '[',
            b'#' => context.place == Place::Heading && at == closing_hashes && matches!(before, ' ' | '\n'),
            _ => false,
        };
        if needs_escape {
            out.push_str(&text[copied..at]);
            out.push('\\');
            copied = at;
        }
    }
    out.push_str(&text[copied..]);
}

fn block_opener(text: &str, after_text: char) -> Option<usize> {
    let ends_word = |rest: &str| matches!(rest.chars().next().unwrap_or(after_text), ' ' | '\n');
    let line = || text.split('\n').next().unwrap_or("");
    let is_rule = || line().bytes().all(|byte| matches!(byte, b'-' | b'=' | b':' | b'|' | b' '));
    let opens = match text.bytes().next()? {
        b'>' => true,
        b'#' => ends_word(text.trim_start_matches('#')),
        b'+' => ends_word(&text[1..]),
        b'-' => ends_word(&text[1..]) || is_rule(),
        b'=' => is_rule(),
        b':' | b'|' => is_rule() && line().contains('-'),
        // A link definition, a task or an alert. The closing bracket may stand in a later run.
        b'[' => line().split_once(']').is_none_or(|(inside, rest)| {
            rest.starts_with(':')
                || matches!(inside, "[ " | "[x" | "[X")
                || inside.starts_with("[!")
                || inside.ends_with('\\')
                || rest.starts_with('(')
        }),
        b'0'..=b'9' => {
            let digits = text.bytes().take_while(u8::is_ascii_digit).count();
            return text[digits..]
                .strip_prefix(['.', ')'])
                .filter(|rest| digits < 10 && ends_word(rest))
                .map(|_| digits);
        }
        _ => false,
    };
    opens.then_some(0)
}

/// Escapes a URL for use between the parentheses of a link, also inside a table.
pub(super) fn destination(url: &str) -> String {
    let depth = url.bytes().try_fold(0, |depth, byte| match byte {
        b'(' => (depth < 3).then_some(depth + 1),
        b')' => (depth > 0).then(|| depth - 1),
        _ => Some(depth),
    });
    let is_special = |byte: u8| byte <= b' ' || matches!(byte, b'<' | b'>' | b'\\' | b'|' | b'`' | b';' | b'"' | 0x7F);
    if depth == Some(0) && !url.bytes().any(is_special) {
        return url.to_owned();
    }
    let mut out = String::with_capacity(url.len() + 8);
    for c in url.chars() {
        match c {
            '(' | ')' if depth != Some(0) => out.extend(['\\', c]),
            // `&copy;` would be read as a character reference.
            ';' if out.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '#').ends_with('&') => {
                out.push_str("%3B")
            }
            _ if c != ';' && c.is_ascii() && is_special(c as u8) => out.push_str(&format!("%{:02X}", c as u8)),
            _ => out.push(c),
        }
    }
    out
}

/// The length of the longest run of backticks.
pub(super) fn longest_backticks(text: &str) -> usize {
    if text.contains('`') { text.split(|c| c != '`').map(str::len).max().unwrap_or(0) } else { 0 }
}
