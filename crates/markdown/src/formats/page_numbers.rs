//! Recognises the page number in a header or footer of a Word file.

/// Whether a field's instruction shows the number of the page, or the count of pages.
pub(super) fn is_page_field(instruction: &str) -> bool {
    let mut words = instruction.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    matches!(words.next(), Some("PAGE" | "NUMPAGES" | "SECTIONPAGES"))
}

/// Whether a line without its page numbers has only the words that went with them, such as `Page of`.
pub(super) fn is_only_a_page_label(line: &str) -> bool {
    const WORDS: [&str; 14] =
        ["page", "of", "p", "seite", "von", "página", "pagina", "de", "sur", "di", "第", "页", "頁", "共"];
    let line = line.to_lowercase();
    let is_known =
        |word: &str| WORDS.contains(&word) || word.chars().all(|c| WORDS.contains(&&*c.to_string()) && !c.is_ascii());
    line.split(|c: char| !c.is_alphanumeric()).all(is_known)
}
