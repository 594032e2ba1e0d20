//! What a caller can ask a page to do, and the syntax for it.

use std::fmt;
use std::str::FromStr;

use secrecy::SecretString;

const MAX_ACTION_BYTES: usize = 10_000;

const SYNTAX: &str = "write `click TARGET`, `fill TARGET = TEXT`, `select TARGET = OPTION`, `press KEY`, `scroll` or \
                      `wait TARGET`, where TARGET is a visible text, label or placeholder, or css:SELECTOR";

/// The names of the keys that are not characters, with their Windows key codes, which Chromium uses on every system.
const NAMED_KEYS: [(&str, u8); 14] = [
    ("Enter", 13),
    ("Tab", 9),
    ("Escape", 27),
    ("Space", 32),
    ("Backspace", 8),
    ("Delete", 46),
    ("ArrowUp", 38),
    ("ArrowDown", 40),
    ("ArrowLeft", 37),
    ("ArrowRight", 39),
    ("Home", 36),
    ("End", 35),
    ("PageUp", 33),
    ("PageDown", 34),
];

/// One step on a page. It is not `Clone`, because an action has effects and must never be replayed.
#[derive(Debug)]
pub struct Action(pub(super) Step);

#[derive(Debug)]
pub(super) enum Step {
    Click(String),
    Fill(String, SecretString),
    Select(String, String),
    Press(Key),
    Scroll,
    Wait(String),
}

/// A key, as a keyboard event describes it.
#[derive(PartialEq)]
pub(super) struct Key {
    pub key: String,
    pub code: String,
    pub key_code: u8,
    /// What it types.
    pub text: String,
    pub shift: bool,
}

/// Leaves out the key, because a caller can type text one key at a time.
impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key")
    }
}

impl Key {
    /// Shift is the only modifier. The others would reach the clipboard, which all pages of a browser share.
    pub fn named(written: &str) -> Option<Self> {
        let lowercase = written.to_ascii_lowercase();
        let (name, shift) = lowercase.strip_prefix("shift+").map_or((&*lowercase, false), |name| (name, true));
        let name = name.replace([' ', '_', '-'], "");
        let name = match &*name {
            "return" => "enter".into(),
            "esc" => "escape".into(),
            "up" | "down" | "left" | "right" => format!("arrow{name}"),
            _ => name,
        };
        if let Some(&(code, key_code)) = NAMED_KEYS.iter().find(|(known, _)| known.eq_ignore_ascii_case(&name)) {
            let (key, text) = match code {
                "Enter" => (code, "\r"),
                "Space" => (" ", " "),
                _ => (code, ""),
            };
            // Shift+Delete cuts to the clipboard.
            let shift = shift && code != "Delete";
            return Some(Self { key: key.into(), code: code.into(), key_code, text: text.into(), shift });
        }
        let character = written.parse::<char>().ok().filter(|character| !character.is_control())?;
        let upper = character.to_ascii_uppercase();
        let (code, key_code) = match upper {
            'A'..='Z' => (format!("Key{upper}"), upper as u8),
            '0'..='9' => (format!("Digit{upper}"), upper as u8),
            _ => (String::new(), 0),
        };
        Some(Self { key: written.into(), code, key_code, text: written.into(), shift: character.is_ascii_uppercase() })
    }
}

/// The errors never quote the input, because it may contain the text to fill in.
impl FromStr for Action {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        if written.len() > MAX_ACTION_BYTES {
            return Err(format!("it is longer than {MAX_ACTION_BYTES} bytes"));
        }
        let written = written.trim();
        let (verb, rest) = written.split_once(char::is_whitespace).unwrap_or((written, ""));
        let (verb, rest) = (verb.to_ascii_lowercase(), rest.trim_start());
        let target = |text: &str| match unquote(text.trim()) {
            "" | "css:" => Err(format!("`{verb}` needs a target: {SYNTAX}")),
            target => Ok(target.to_owned()),
        };
        let assignment = || split_assignment(rest).ok_or_else(|| format!("`{verb}` needs ` = `: {SYNTAX}"));
        Ok(Self(match &*verb {
            "click" => Step::Click(target(rest)?),
            "wait" => Step::Wait(target(rest)?),
            "fill" => {
                let (field, text) = assignment()?;
                Step::Fill(target(field)?, text.into())
            }
            "select" => match assignment()? {
                (_, "") => return Err(format!("`select` needs an option: {SYNTAX}")),
                (list, option) => Step::Select(target(list)?, unquote(option).into()),
            },
            "press" => Step::Press(Key::named(unquote(rest)).ok_or_else(|| {
                let names = NAMED_KEYS.map(|(name, _)| name).join(", ");
                format!("`press` takes one character, or one of {names}, which may follow `Shift+`. For a button, use `click`")
            })?),
            "scroll" if rest.is_empty() || rest.eq_ignore_ascii_case("down") => Step::Scroll,
            "scroll" => return Err("`scroll` takes no target: it scrolls down by one screen".into()),
            _ => return Err(format!("it is not an action: {SYNTAX}")),
        }))
    }
}

fn unquote(text: &str) -> &str {
    let quotes = [('"', '"'), ('\'', '\''), ('“', '”')];
    quotes.into_iter().find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close)).unwrap_or(text)
}

/// Splits at the first `=` outside square brackets, preferring one that follows a space.
fn split_assignment(text: &str) -> Option<(&str, &str)> {
    let mut depth = 0usize;
    let mut signs = Vec::new();
    for (position, character) in text.char_indices() {
        match character {
            '[' => depth += 1,
            ']' => depth = depth.saturating_sub(1),
            '=' if depth == 0 => signs.push(position),
            _ => {}
        }
    }
    let is_spaced = |&&position: &&usize| text[..position].ends_with(' ');
    let &position = signs.iter().find(is_spaced).or(signs.first())?;
    Some((&text[..position], text[position + 1..].trim_start()))
}

#[cfg(test)]
mod tests {
    use secrecy::ExposeSecret;

    use super::*;

    #[test]
    fn fill_splits_at_the_sign_that_separates_target_and_text() {
        for (written, expected) in [
            ("fill Search = oak skiff", ("Search", "oak skiff")),
            ("FILL \"Search\"=oak", ("Search", "oak")),
            ("fill css:input[name = note] = depth=4 = deep", ("css:input[name = note]", "depth=4 = deep")),
            ("fill x=y value = 北", ("x=y value", "北")),
            ("fill Search =", ("Search", "")),
        ] {
            let Action(Step::Fill(target, text)) = written.parse().unwrap() else { panic!("{written}") };
            assert_eq!((&*target, text.expose_secret()), expected);
        }
    }

    #[test]
    fn keys_are_read_as_people_write_them() {
        for (written, key, shift) in
            [("enter", "Enter", false), ("Page Down", "PageDown", false), ("Shift+Tab", "Tab", true), ("-", "-", false)]
        {
            assert_eq!(Key::named(written).map(|found| (found.key, found.shift)), Some((key.into(), shift)));
        }
    }

    #[test]
    fn malformed_actions_are_rejected_without_quoting_them() {
        for written in [
            "",
            "walrus",
            "click",
            "click css:",
            "fill walrus",
            "fill = walrus",
            "select walrus =",
            "press Control+v",
            "scroll walrus",
        ] {
            assert!(!written.parse::<Action>().unwrap_err().contains("walrus"), "{written}");
        }
        assert!(!format!("{:?}", "fill Name = walrus".parse::<Action>()).contains("walrus"));
    }
}
