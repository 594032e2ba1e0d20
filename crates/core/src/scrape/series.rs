//! Joins the pages of a series, such as a long thread or a listing, into one document.

use std::collections::HashSet;

use hermes_markdown::{Document, Omitted, OmittedKind};
use url::Url;

use crate::types::{Extracted, Failure, Validators, echo, is_same_site, normalised};

pub(super) struct Series {
    joined: Extracted,
    max_pages: usize,
    max_bytes: usize,
    /// The normalised URLs that have been requested or reached.
    visited: HashSet<String>,
    /// The body of the last page, as it was before joining.
    last_body: String,
    has_failed: bool,
}

impl Series {
    /// Starts with the first page, which was requested as `url`.
    pub fn new(url: &Url, mut first: Extracted, max_pages: usize, max_bytes: usize) -> Self {
        // The first page's validators say nothing about the later ones.
        first.capture.validators = Validators::default();
        first.pages.push(first.capture.url.clone());
        let visited = [url, &first.capture.url].map(normalised).into();
        Self { last_body: first.document.body.clone(), joined: first, max_pages, max_bytes, visited, has_failed: false }
    }

    /// The next page to read, unless the series has ended, leaves the site, goes in a circle or is long enough.
    pub fn next_url(&self) -> Option<Url> {
        let Extracted { document, pages, .. } = &self.joined;
        let wants_more = !self.has_failed && pages.len() < self.max_pages && document.body.len() < self.max_bytes;
        let is_new = |url: &Url| is_same_site(url, &pages[0]) && !self.visited.contains(&normalised(url));
        document.next_url.clone().filter(|url| wants_more && is_new(url))
    }

    pub fn image_count(&self) -> usize {
        self.joined.images.len()
    }

    /// Adds the page that was requested as `url`.
    pub fn push(&mut self, url: &Url, page: Extracted) {
        let Extracted { capture, document, images, .. } = page;
        if !is_same_site(&capture.url, &self.joined.pages[0]) {
            return self.stop(url, "it redirects to another site");
        }
        let is_new = self.visited.insert(normalised(&capture.url));
        self.visited.insert(normalised(url));
        // Many sites answer a page number past the end with the first or the last page.
        if !is_new || document.body == self.last_body {
            self.joined.document.next_url = None;
            return;
        }
        self.last_body.clone_from(&document.body);
        self.joined.pages.push(capture.url);
        self.joined.images.extend(images);
        self.joined.capture.tier = self.joined.capture.tier.max(capture.tier);
        self.joined.capture.no_store |= capture.no_store;
        append(&mut self.joined.document, document, self.joined.pages.len());
    }

    /// Ends the series at a page that failed. The earlier pages are kept.
    pub fn fail(&mut self, url: &Url, failure: &Failure) {
        self.stop(url, &format!("{} ({})", failure.cause.trim_end_matches('.'), failure.kind.code()));
    }

    fn stop(&mut self, url: &Url, cause: &str) {
        let (number, url) = (self.joined.pages.len() + 1, echo(url.as_str()));
        self.joined.document.warnings.push(format!("Page {number} of the series, {url:.200}, was not read: {cause}."));
        self.joined.document.incomplete = true;
        self.has_failed = true;
    }

    pub fn finish(self) -> Extracted {
        self.joined
    }
}

/// Appends page `number` of a series to the document that holds the earlier ones.
fn append(joined: &mut Document, page: Document, number: usize) {
    let body = without_title(&page.body, joined.body.lines().next().unwrap_or_default());
    let body = with_unique_footnotes(body, &joined.body, number);
    joined.body.truncate(joined.body.trim_end().len());
    joined.body.push_str("\n\n");
    joined.body.push_str(&body);

    joined.incomplete |= page.incomplete;
    joined.next_url = page.next_url;
    joined.warnings.extend(page.warnings.into_iter().map(|warning| format!("Page {number}: {warning}")));
    joined.links.extend(page.links);
    // The rows that an earlier page lacked are on this one.
    joined.omitted.retain(|entry| entry.kind != OmittedKind::More);
    for entry in page.omitted {
        let is_same = |other: &&mut Omitted| (other.kind, &other.url) == (entry.kind, &entry.url);
        match joined.omitted.iter_mut().find(is_same) {
            Some(earlier) => earlier.count = earlier.count.zip(entry.count).map(|(one, other)| one + other),
            None => joined.omitted.push(entry),
        }
    }
}

/// Removes a page's title if it repeats `first_title`, perhaps with a page number. Another title becomes a subheading.
fn without_title(body: &str, first_title: &str) -> String {
    let (line, rest) = body.split_once('\n').unwrap_or((body, ""));
    let Some(title) = line.strip_prefix("# ") else { return body.to_owned() };
    let letters = |text: &str| text.chars().filter(|character| character.is_alphabetic()).collect::<String>();
    let (title, first_title) = (letters(title), letters(first_title.strip_prefix("# ").unwrap_or_default()));
    // A word for "page" has at most this many letters.
    let is_repeated = !first_title.is_empty()
        && title.contains(&first_title)
        && title.chars().count() <= first_title.chars().count() + 10;
    if is_repeated { rest.trim_start_matches('\n').to_owned() } else { format!("#{body}") }
}

/// Renames the footnotes whose labels an earlier page has used, so that no reference leads to another page's note.
fn with_unique_footnotes(body: String, earlier: &str, number: usize) -> String {
    fn labels(text: &str) -> HashSet<&str> {
        text.lines().filter_map(|line| Some(line.strip_prefix("[^")?.split_once("]:")?.0)).collect()
    }
    let taken = labels(earlier);
    let clashing: HashSet<&str> = labels(&body).into_iter().filter(|label| taken.contains(label)).collect();
    let mut pieces = body.split("[^");
    let mut renamed = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        renamed.push_str("[^");
        match piece.split_once(']').filter(|(label, _)| clashing.contains(label)) {
            Some((label, rest)) => renamed.push_str(&format!("{label}-page{number}]{rest}")),
            None => renamed.push_str(piece),
        }
    }
    renamed
}

#[cfg(test)]
mod tests {
    use super::*;

    fn joined(first: &str, second: &str) -> String {
        let document = |body: &str| Document { body: body.to_owned(), ..Document::default() };
        let mut joined = document(first);
        append(&mut joined, document(second), 2);
        joined.body
    }

    #[test]
    fn a_repeated_title_is_dropped_and_another_becomes_a_subheading() {
        for title in ["Tides", "Tides – Page 2", "Tides (2/5)", "Tides 第2页"] {
            assert_eq!(joined("# Tides\n\nOne\n", &format!("# {title}\n\nTwo\n")), "# Tides\n\nOne\n\nTwo\n");
        }
        assert_eq!(joined("# Tides\n\nOne\n", "# Currents\n\nTwo\n"), "# Tides\n\nOne\n\n## Currents\n\nTwo\n");
    }

    #[test]
    fn footnotes_of_different_pages_stay_apart() {
        let body = joined("A[^1]\n\n[^1]: First\n", "B[^1] `[^a]`\n\n[^1]: Second\n");
        assert_eq!(body, "A[^1]\n\n[^1]: First\n\nB[^1-page2] `[^a]`\n\n[^1-page2]: Second\n");
    }
}
