//! Chooses the part of a document that a result carries.

use std::sync::Arc;

use hermes_markdown::search::{self, Answer, Passage, Piece, Section, Target};
use hermes_markdown::split_front_matter;
use percent_encoding::percent_decode_str;
use serde::Serialize;

use crate::extract::Extractor;
use crate::types::{Failure, ScrapedPage};

const OPENING_BYTES: usize = 12_000;
/// An opening has this much room for the body, however long the front matter or the requested section is.
const MIN_OPENING_BYTES: usize = 1500;
const OUTLINE_ENTRIES: usize = 80;
const QUERY_CHARS: usize = 8000;

/// The part of a document that a caller asks for.
#[derive(Clone, Default)]
pub struct View {
    /// Return only the passages that match this.
    pub query: Option<String>,
    /// The most text to return.
    pub max_chars: Option<usize>,
    /// How many other documents are in the same result. Their outlines share one limit.
    pub others: usize,
}

/// The part of a document that a result carries. Offsets count Unicode scalar values.
#[expect(missing_docs, reason = "the fields have the same names in a result")]
pub enum Text {
    /// All of it.
    Whole(Arc<str>),
    /// Its start.
    Opening { excerpt: String, next_offset: Option<usize>, outline: Vec<Section> },
    /// The passages that match a query. `has_matches` can be true with no passages, if the budget had no room for any.
    Passages { excerpt: String, passages: Vec<Passage>, outline: Vec<Section>, has_matches: bool },
}

/// The part of a document that a URL's fragment names.
#[derive(Serialize)]
pub struct NamedSection {
    #[serde(flatten)]
    target: Target,
    /// Where to continue, if `markdown` is only the start of the section.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
    /// Its text, if the result does not have the whole document.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub markdown: Option<String>,
}

pub(crate) struct Viewer {
    pub extractor: Arc<Extractor>,
    pub max_inline_bytes: usize,
}

impl Viewer {
    /// The part of a document that `view` asks for.
    pub async fn show(&self, document: &Arc<str>, view: &View) -> Result<Text, Failure> {
        if self.is_whole(document, view) {
            return Ok(Text::Whole(Arc::clone(document)));
        }
        let (document, view, inline) = (Arc::clone(document), view.clone(), self.max_inline_bytes);
        let cut = move || match &view.query {
            Some(query) => {
                let answer = search::search(&document, query, view.max_chars.unwrap_or(QUERY_CHARS), inline);
                passages(&document, answer, view.others)
            }
            None => opening(&document, &view, inline, ""),
        };
        self.extractor.run(cut).await
    }

    /// The same for a page, together with the section that the fragment of `url` names.
    pub async fn show_page(
        &self,
        page: &ScrapedPage,
        url: &str,
        view: &View,
    ) -> Result<(Text, Option<NamedSection>), Failure> {
        let section = self.section(page, url).await?;
        let document = Arc::clone(&page.document);
        let Some(mut section) = section else { return Ok((self.show(&document, view).await?, None)) };
        if view.query.is_some() || self.is_whole(&document, view) {
            return Ok((self.show(&document, view).await?, Some(section)));
        }
        let (view, inline) = (view.clone(), self.max_inline_bytes);
        let cut = move || {
            let Target { offset, length, .. } = section.target;
            let text = search::piece(&document, offset, length, usize::MAX).text;
            let max_bytes = inline.saturating_sub(min_opening_bytes(&document)).max(inline / 2);
            let start = search::opening(text, view.max_chars.unwrap_or(usize::MAX), max_bytes);
            section.next_offset = start.next_offset.map(|next| offset + next);
            section.markdown = Some(start.text.to_owned());
            (opening(&document, &view, inline, start.text), Some(section))
        };
        self.extractor.run(cut).await
    }

    /// The section that the fragment of `url` names, without its text.
    pub async fn section(&self, page: &ScrapedPage, url: &str) -> Result<Option<NamedSection>, Failure> {
        // A redirect may add a fragment.
        let Some((_, fragment)) = url.split_once('#').or(page.final_url.split_once('#')) else { return Ok(None) };
        let (document, data, fragment) = (Arc::clone(&page.document), page.data.clone(), fragment.to_owned());
        let find = move || {
            let anchors = data.anchors();
            let ranges = anchors.iter().map(|anchor| (anchor.id.as_str(), anchor.start..anchor.end));
            // A browser also tries the fragment as it is written first, and then decoded.
            let decoded = percent_decode_str(&fragment).decode_utf8_lossy();
            let target = search::section(&document, ranges.clone(), &fragment);
            target.or_else(|| search::section(&document, ranges, &decoded))
        };
        let target = self.extractor.run(find).await?;
        Ok(target.map(|target| NamedSection { target, next_offset: None, markdown: None }))
    }

    /// The best passages of all the documents, within one budget. There is one `Text` for each document.
    pub async fn search(&self, documents: Vec<Arc<str>>, query: &str, max_chars: usize) -> Result<Vec<Text>, Failure> {
        let (query, inline) = (query.to_owned(), self.max_inline_bytes);
        let search = move || {
            let documents: Vec<&str> = documents.iter().map(|document| &**document).collect();
            let answers = search::search_all(&documents, &query, max_chars, inline);
            documents
                .iter()
                .zip(answers)
                .map(|(document, answer)| passages(document, answer, documents.len() - 1))
                .collect()
        };
        self.extractor.run(search).await
    }

    /// The part of a document from `offset`, as much as one result may hold.
    pub fn piece<'a>(&self, document: &'a str, offset: usize, max_chars: usize) -> Piece<'a> {
        search::piece(document, offset, max_chars, self.max_inline_bytes)
    }

    fn is_whole(&self, document: &str, view: &View) -> bool {
        let fits = |max_chars| document.len() <= max_chars || document.chars().count() <= max_chars;
        view.query.is_none() && document.len() < self.max_inline_bytes && view.max_chars.is_none_or(fits)
    }
}

fn outline_entries(others: usize) -> usize {
    OUTLINE_ENTRIES.min(2 * OUTLINE_ENTRIES / (others + 1))
}

/// The outline is cut so that it is never longer than the passages.
fn passages(document: &str, Answer { excerpt, passages, has_matches }: Answer, others: usize) -> Text {
    let outline = search::outline_within(document, outline_entries(others), excerpt.chars().count());
    Text::Passages { excerpt, passages, outline, has_matches }
}

fn min_opening_bytes(document: &str) -> usize {
    document.len() - split_front_matter(document).1.len() + MIN_OPENING_BYTES
}

/// The start of a document, in the room that `section` leaves.
fn opening(document: &str, view: &View, inline: usize, section: &str) -> Text {
    let room = inline.saturating_sub(section.len());
    let default_bytes = OPENING_BYTES.saturating_sub(section.len()).max(min_opening_bytes(document));
    let (max_chars, max_bytes) = match view.max_chars {
        Some(max_chars) => (max_chars.saturating_sub(section.chars().count()), room),
        None => (usize::MAX, room.min(default_bytes)),
    };
    let opening = search::opening(document, max_chars, max_bytes);
    let outline = search::outline(document, outline_entries(view.others));
    Text::Opening { excerpt: opening.text.to_owned(), next_offset: opening.next_offset, outline }
}
