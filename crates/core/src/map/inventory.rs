//! Reads Sphinx's `objects.inv`, which lists a manual's pages and symbols. MkDocs sites often have one too.
//!
//! After four lines of header, the file is compressed with zlib. Each line of that is `name domain:role priority uri
//! title`. The name and the title may contain spaces, a `$` at the end of the URI stands for the name, and the title `-`
//! means that it is the name too.

use std::io::Read;
use std::sync::LazyLock;

use regex::Regex;

const HEADER: &[u8] = b"# Sphinx inventory version 2";
const MAX_BYTES: u64 = 32 << 20;
const MAX_LINE_BYTES: usize = 2048;
const MAX_PAGES: usize = 100_000;
const MAX_SYMBOLS: usize = 2000;
const MAX_QUERY_WORDS: usize = 16;

/// A page or a symbol.
#[derive(Debug, PartialEq)]
pub(super) struct Entry {
    /// Relative to the inventory's URL.
    pub uri: String,
    pub title: String,
    /// How well a symbol's name matches the query. It is `None` for a page.
    pub name_match: Option<NameMatch>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum NameMatch {
    /// The name contains a word of the query.
    Partial,
    /// The name ends with the query, as `os.makedirs` does with `makedirs`.
    Suffix,
    Exact,
}

/// Returns the pages, then the symbols that match `query`, and whether the file was read to its end. Returns `None` if
/// it is not an inventory.
pub(super) fn read(file: &[u8], query: &str) -> Option<(Vec<Entry>, bool)> {
    static LINE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("^(.+?) +([^ ]+:[^ ]+) +-?[0-9]+ ([^ ]*) +(.*)$").expect("the pattern is valid"));
    let compressed = file.splitn(5, |&byte| byte == b'\n').nth(4).filter(|_| file.starts_with(HEADER))?;
    let mut bytes = Vec::new();
    let read = flate2::read::ZlibDecoder::new(compressed).take(MAX_BYTES).read_to_end(&mut bytes);
    let mut is_whole = read.is_ok_and(|length| (length as u64) < MAX_BYTES);
    if !is_whole {
        bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n').unwrap_or(0));
    }

    let query = query.trim_matches([' ', '`']).trim_end_matches("()").to_lowercase();
    let words = query.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| word.len() > 2);
    let words: Vec<&str> = words.take(MAX_QUERY_WORDS).collect();
    let (mut pages, mut symbols) = (Vec::new(), Vec::new());
    for line in String::from_utf8_lossy(&bytes).lines().filter(|line| line.len() <= MAX_LINE_BYTES) {
        let lower = line.to_lowercase();
        let may_match = !query.is_empty() && (lower.contains(&query) || words.iter().any(|word| lower.contains(word)));
        let Some(fields) = (may_match || line.contains(" std:doc ")).then(|| LINE.captures(line)).flatten() else {
            continue;
        };
        let (_, [name, role, uri, title]) = fields.extract();
        let uri = uri.strip_suffix('$').map_or_else(|| uri.to_owned(), |start| format!("{start}{name}"));
        let title = if title == "-" { name } else { title }.to_owned();
        if role == "std:doc" {
            is_whole &= pages.len() < MAX_PAGES;
            pages.extend((pages.len() < MAX_PAGES).then_some(Entry { uri, title, name_match: None }));
        } else if let Some(name_match) = name_match(&name.to_lowercase(), &query, &words) {
            symbols.push(Entry { uri, title, name_match: Some(name_match) });
            if symbols.len() == 2 * MAX_SYMBOLS {
                keep_best(&mut symbols, &words);
            }
        }
    }
    keep_best(&mut symbols, &words);
    pages.append(&mut symbols);
    Some((pages, is_whole))
}

fn name_match(name: &str, query: &str, words: &[&str]) -> Option<NameMatch> {
    match name.strip_suffix(query) {
        _ if query.is_empty() => None,
        Some("") => Some(NameMatch::Exact),
        Some(start) if start.ends_with(['.', ':']) => Some(NameMatch::Suffix),
        _ => words.iter().any(|word| name.contains(word)).then_some(NameMatch::Partial),
    }
}

fn keep_best(symbols: &mut Vec<Entry>, words: &[&str]) {
    symbols.sort_by_cached_key(|symbol| {
        let title = symbol.title.to_lowercase();
        (
            std::cmp::Reverse((symbol.name_match, words.iter().filter(|word| title.contains(**word)).count())),
            title.len(),
        )
    });
    symbols.truncate(MAX_SYMBOLS);
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn inventory(lines: &str) -> Vec<u8> {
        let header = b"# Sphinx inventory version 2\n# Project: A\n# Version: 1\n# The rest is zlib.\n".to_vec();
        let mut encoder = flate2::write::ZlibEncoder::new(header, flate2::Compression::fast());
        encoder.write_all(lines.as_bytes()).unwrap();
        encoder.finish().unwrap()
    }

    #[test]
    fn names_with_spaces_and_abbreviated_fields_are_expanded() {
        let file = inventory(
            "os.makedirs py:function 1 os.html#$ -\nindex std:doc -1  The manual\nmakedirs flags std:term -1 g.html#f -\n\
             os.mkdir py:function 1 os.html#$ -\n",
        );
        let entry = |uri: &str, title: &str, name_match| Entry { uri: uri.into(), title: title.into(), name_match };
        let expected = vec![
            entry("", "The manual", None),
            entry("os.html#os.makedirs", "os.makedirs", Some(NameMatch::Suffix)),
            entry("g.html#f", "makedirs flags", Some(NameMatch::Partial)),
        ];
        assert_eq!(read(&file, "makedirs()"), Some((expected, true)));
        assert!(!read(&file[..file.len() - 9], "makedirs").unwrap().1);
        assert_eq!(read(b"<html>\n\n\n\nNot found", "makedirs"), None);
    }
}
