//! The limits on the size of content and of its Markdown.

use hermes_markdown::formats::{self, Start};
use hermes_markdown::{Document, Omitted, OmittedKind, Provenance, Source, search};

use crate::types::{Failure, FailureKind};

/// How large content may be, in bytes after decompression.
#[derive(Clone, Copy)]
pub struct Limits {
    /// HTML, and every other text format.
    pub html: usize,
    /// PDF, office files, books and images.
    pub document: usize,
    /// The Markdown of one result, with its front matter.
    pub markdown: usize,
}

impl Limits {
    /// Fails if content that starts with `start` may not be `length` bytes long, or cannot be read at all.
    pub fn admit(&self, start: &[u8], length: usize, source: Source<'_>) -> Result<(), Failure> {
        let (limit, setting) = match formats::sniff_start(start, source) {
            Start::Text => (self.html, "MAX_HTML_BYTES"),
            Start::Binary => (self.document, "MAX_DOCUMENT_BYTES"),
            Start::Unsupported(name) => return Err(hermes_markdown::Error::Unsupported(name).into()),
        };
        if length > limit {
            return Err(Failure::new(
                FailureKind::TooLarge,
                format!("the content is larger than {limit} bytes ({setting})"),
            ));
        }
        Ok(())
    }

    /// Returns the document with its front matter. A document that is too long is cut, and marked as incomplete.
    pub fn finish(&self, document: &mut Document, provenance: &Provenance<'_>) -> Result<String, Failure> {
        let (text, limit) = (document.with_front_matter(provenance), self.markdown);
        if text.len() <= limit {
            return Ok(text);
        }
        let mut body = std::mem::take(&mut document.body);
        let report = |document: &mut Document, body: &str| {
            let hint = format!("The text was cut at {limit} bytes (MAX_MARKDOWN_BYTES).{}", advice(body));
            document.omitted.retain(|omitted| omitted.kind != OmittedKind::Rest);
            document.omitted.push(Omitted { hint: hint.clone(), ..Omitted::new(OmittedKind::Rest) });
            document.incomplete = true;
            hint
        };
        // The front matter reports the cut, so it is measured with the longest report that it could have.
        report(document, &body);
        let Some(room) = limit.checked_sub(document.with_front_matter(provenance).len()).filter(|&room| room > 0)
        else {
            let cause = format!("the front matter alone is longer than {limit} bytes (MAX_MARKDOWN_BYTES)");
            return Err(Failure::new(FailureKind::TooLarge, cause));
        };
        // Only the last twentieth is searched for the end of a block or a line, so that little room is wasted.
        let start = body.floor_char_boundary(room - room / 20);
        let end = start + search::opening(&body[start..], usize::MAX, room - start).text.len();
        body.truncate(if end <= room { end } else { start });
        let hint = report(document, &body);
        document.warnings.retain(|warning| !warning.starts_with("Only the start of"));
        document.warnings.push(hint);
        document.anchors.retain(|anchor| anchor.start < body.len());
        document.anchors.iter_mut().for_each(|anchor| anchor.end = anchor.end.min(body.len()));
        document.body = body;
        Ok(document.with_front_matter(provenance))
    }
}

/// How to read what follows `body`.
fn advice(body: &str) -> String {
    let last_page = || body.rsplit_once("<!-- Page ")?.1.split_once(" -->")?.0.parse::<u32>().ok();
    match body.starts_with("<!-- Page ").then(last_page).flatten() {
        Some(page) => format!(" Add #page={page}- to the URL to read on."),
        None => " For a web page, pass a selector to read another part.".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(body: &str, limit: usize) -> Result<(String, Document), Failure> {
        let mut document = Document { body: body.to_owned(), ..Document::default() };
        let text = Limits { html: 0, document: 0, markdown: limit }.finish(&mut document, &Provenance::default())?;
        Ok((text, document))
    }

    #[test]
    fn a_long_document_is_cut_after_a_whole_row_and_says_so() {
        let rows: String = (0..2000).map(|row| format!("| 港口 {row} | 1,250.75 |\n")).collect();
        for limit in (9000..9100).step_by(7) {
            let (text, document) = cut(&format!("| Berth | Fee |\n| --- | --- |\n{rows}"), limit).unwrap();
            assert!(text.len() <= limit && text.len() > limit * 9 / 10, "{} of {limit}", text.len());
            assert!(text.trim_end().ends_with("| 1,250.75 |") && text.contains("PARTIAL"), "{text}");
            assert_eq!(
                (document.omitted[0].kind, document.omitted.len(), document.warnings.len()),
                (OmittedKind::Rest, 1, 1)
            );
        }
    }

    #[test]
    fn a_cut_pdf_names_the_page_to_continue_from() {
        let pages: String =
            (1..=200).map(|page| format!("<!-- Page {page} -->\n\n{}\n\n", "word ".repeat(20))).collect();
        let (text, document) = cut(&pages, 5000).unwrap();
        let last = text.matches("<!-- Page ").count();
        assert!(text.len() <= 5000 && document.omitted[0].hint.contains(&format!("#page={last}- ")), "{text}");
    }

    #[test]
    fn a_limit_below_the_front_matter_is_an_error() {
        assert!(cut(&"word ".repeat(100), 50).is_err());
    }
}
