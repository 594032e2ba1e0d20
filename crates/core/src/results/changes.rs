//! Compares a page with an earlier result of the same URL.

use std::time::Duration;

use hermes_markdown::split_front_matter;
use similar::TextDiff;

/// After this long the diff algorithm stops looking for the smallest diff, and gives a correct but longer one.
const DIFF_TIME: Duration = Duration::from_secs(2);
const CONTEXT_LINES: usize = 2;

/// A unified diff of the documents' `product` and body, or `None` if both are the same. The rest of the front matter
/// describes the fetch, so it is ignored.
pub(crate) fn diff(earlier: &str, now: &str) -> Option<String> {
    let (earlier, now) = (compared_text(earlier), compared_text(now));
    if earlier == now {
        return None;
    }
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(earlier.as_str(), now.as_str());
    Some(diff.unified_diff().context_radius(CONTEXT_LINES).header("earlier", "now").to_string())
}

fn compared_text(document: &str) -> String {
    let (front_matter, body) = split_front_matter(document);
    let mut lines = front_matter.split_inclusive('\n').skip_while(|line| *line != "product:\n");
    let Some(first) = lines.next() else { return body.to_owned() };
    [first].into_iter().chain(lines.take_while(|line| line.starts_with(' '))).chain(["\n", body]).collect()
}
