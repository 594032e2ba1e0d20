//! How much of a document goes into an answer.

use std::sync::Arc;

use hermes_markdown::search::{self, Passage, Piece, Section};

use crate::extract::Extractor;
use crate::types::Failure;

const OPENING_BYTES: usize = 12_000;
const OUTLINE_ENTRIES: usize = 80;
const QUERY_CHARS: usize = 8000;

/// What a caller wants of a document.
#[derive(Clone, Default)]
pub struct View {
    /// Only the passages that answer this.
    pub query: Option<String>,
    /// The most text at once.
    pub max_chars: Option<usize>,
    /// How many other documents are in the same answer. Their outlines share one allowance.
    pub others: usize,
}

/// The part of a document that an answer carries. Offsets count Unicode scalar values.
#[expect(missing_docs, reason = "the fields are a result's, by the same names")]
pub enum Text {
    /// All of it.
    Whole(Arc<str>),
    /// Its start.
    Opening { excerpt: String, next_offset: Option<usize>, outline: Vec<Section> },
    /// What answers a query.
    Passages { excerpt: String, passages: Vec<Passage>, outline: Vec<Section> },
}

pub(crate) struct Viewer {
    pub extractor: Arc<Extractor>,
    pub max_inline_bytes: usize,
}

impl Viewer {
    /// The part of a document that an answer shows.
    pub async fn show(&self, document: &Arc<str>, view: &View) -> Result<Text, Failure> {
        let inline = self.max_inline_bytes;
        let fits = |max_chars| document.len() <= max_chars || document.chars().count() <= max_chars;
        if view.query.is_none() && document.len() < inline && view.max_chars.is_none_or(fits) {
            return Ok(Text::Whole(Arc::clone(document)));
        }
        let (document, View { query, max_chars, others }) = (Arc::clone(document), view.clone());
        let cut = move || {
            let outline = search::outline(&document, OUTLINE_ENTRIES.min(2 * OUTLINE_ENTRIES / (others + 1)));
            if let Some(query) = query {
                let answer = search::search(&document, &query, max_chars.unwrap_or(QUERY_CHARS), inline);
                return Text::Passages { excerpt: answer.excerpt, passages: answer.passages, outline };
            }
            let max_bytes = if max_chars.is_some() { inline } else { inline.min(OPENING_BYTES) };
            let opening = search::opening(&document, max_chars.unwrap_or(usize::MAX), max_bytes);
            Text::Opening { excerpt: opening.text.to_owned(), next_offset: opening.next_offset, outline }
        };
        self.extractor.run(cut).await
    }

    /// The part of a document from `offset`, as much as one answer may hold.
    pub fn piece<'a>(&self, document: &'a str, offset: usize, max_chars: usize) -> Piece<'a> {
        search::piece(document, offset, max_chars, self.max_inline_bytes)
    }
}
