//! Tells a tick from a cross by the name of an icon, or by the path that a widely used icon set draws for it.

use std::borrow::Cow;

use crate::text::mentions;

/// The words in an icon's name that give only its library or its style.
#[rustfmt::skip]
const NEUTRAL: &[&str] = &[
    "", "i", "ic", "ico", "icon", "icons", "svg", "fa", "bi", "bx", "ti", "ph", "pi", "ri", "la", "uil", "mdi", "glyphicon",
    "octicon", "lucide", "feather", "tabler", "heroicons", "mark", "circle", "square", "fill", "filled", "solid", "line",
    "outline", "outlined", "rounded", "bold", "lg", "small",
];

/// The ticks and crosses of Heroicons and Lucide, which pages paste without a name. A long path has only its start here.
const PATHS: [(&str, char); 9] = [
    ("M5 13l4 4L19 7", '✓'),
    ("M4.5 12.75l6 6 9-13.5", '✓'),
    ("M16.707 5.293a1 1 0 010 1.414", '✓'),
    ("M16.704 4.153a.75.75 0 01.143", '✓'),
    ("M20 6 9 17l-5-5", '✓'),
    ("M6 18L18 6M6 6l12 12", '✗'),
    ("M4.293 4.293a1 1 0 011.414 0", '✗'),
    ("M6.28 5.22a.75.75 0 00-1.06 1.06", '✗'),
    ("M18 6 6 18", '✗'),
];

/// Only digits are compared, because minifiers change the separators and the commands.
pub(super) fn sign_of_path(path: &str) -> Option<char> {
    fn digits(path: &str) -> impl Iterator<Item = u8> {
        path.bytes().take(100).filter(u8::is_ascii_digit).take(16)
    }
    PATHS.iter().find(|(known, _)| digits(known).eq(digits(path))).map(|&(_, sign)| sign)
}

/// Whether a file's name says nothing but what its icon is, unlike that of a photo such as `check-engine.jpg`.
pub(super) fn is_only_a_sign(name: &str) -> bool {
    #[rustfmt::skip]
    const WORDS: &[&str] = &[
        "check", "checkmark", "tick", "yes", "no", "times", "xmark", "cross", "close", "cancel", "x", "icon", "icons", "ico",
        "ic", "i", "svg", "mark", "circle", "small", "green", "red", "grey", "gray", "blue", "black", "white", "outline", "",
    ];
    name.len() <= 32 && name.split(|c: char| !c.is_ascii_alphabetic()).all(|word| WORDS.contains(&word))
}

/// The sign that a name gives. `is_listed` says that an icon named "close" is a cross and not a button.
pub(super) fn sign(name: &str, is_listed: bool) -> Option<char> {
    let name = hyphenated(name);
    let name = name.as_ref();
    let has = |wanted: &[&str]| words(name).any(|word| wanted.contains(&word));
    let is_tick = has(&["check", "check2", "checkmark", "tick", "yes"])
        && !has(&["form", "input", "box", "in", "out", "spell", "user", "calendar", "shield", "badge"]);
    let is_cross = has(&["times", "xmark", "cross"])
        || (is_tick && has(&["no", "not", "un", "off", "false", "disabled", "empty"]))
        || matches!(name, "icon-no" | "no")
        || (is_listed
            && (has(&["close", "cancel", "ban"])
                || is_named(name, &["x"])
                || matches!(name, "fa-remove" | "glyphicon-remove")
                || name.ends_with("x-circle")
                || name.ends_with("circle-x")));
    let is_tick = is_tick || matches!(name, "glyphicon-ok" | "done" | "done-icon");
    if is_cross { Some('✗') } else { is_tick.then_some('✓') }
}

/// Whether an icon of this name means no where the rows around it have ticks. Elsewhere it may be a bullet or a control.
pub(super) fn is_no_beside_ticks(name: &str) -> bool {
    is_named(&hyphenated(name), &["minus", "dash", "remove", "clear", "uncheck", "unchecked"])
}

/// Whether the name is one of `wanted`, apart from its library and its style. So `bi-x-lg` is `x`, and `gap-x-2` is not.
fn is_named(name: &str, wanted: &[&str]) -> bool {
    let mut own = words(name).filter(|word| !NEUTRAL.contains(word));
    own.next().is_some_and(|word| wanted.contains(&word)) && own.next().is_none()
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(['-', '_', ':']).take(8)
}

/// Turns `CheckIcon` into `check-icon`. Other names keep their capitals, because many are random hashes.
fn hyphenated(name: &str) -> Cow<'_, str> {
    if name.len() > 64 || !name.contains(|c: char| c.is_ascii_uppercase()) || !mentions(name, &["icon"]) {
        return Cow::Borrowed(name);
    }
    let mut lower = String::new();
    let mut follows_lower_case = false;
    for c in name.chars() {
        if c.is_ascii_uppercase() && follows_lower_case {
            lower.push('-');
        }
        follows_lower_case = c.is_ascii_lowercase();
        lower.push(c.to_ascii_lowercase());
    }
    Cow::Owned(lower)
}
