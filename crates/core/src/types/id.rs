//! Random ids.

/// `prefix`, an underscore, and 128 random bits in hexadecimal.
pub(crate) fn new_id(prefix: &str) -> String {
    let mut bits = [0; 16];
    getrandom::fill(&mut bits).expect("the system has a source of randomness");
    format!("{prefix}_{:032x}", u128::from_be_bytes(bits))
}

/// Whether `text` could be an id. Anything else is never looked up, and never becomes part of a path.
pub(crate) fn is_id(text: &str) -> bool {
    (1..=80).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}
