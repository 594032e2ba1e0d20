//! What a result is known to lack.

use serde::{Deserialize, Serialize};
use url::Url;

/// Content that the source has and the document does not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Omitted {
    /// What is missing.
    pub kind: OmittedKind,
    /// How many comments, rows or pages are missing, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    /// Where the missing content can be read, if it has a URL of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<Url>,
    /// How to get it. This is always our own text, never the page's.
    pub hint: String,
}

/// The kinds of missing content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OmittedKind {
    /// Reader comments or product reviews.
    Comments,
    /// A frame with content that was not read.
    Frame,
    /// Further rows of a list.
    More,
    /// A large part of the page's text, which was not chosen as main content.
    Text,
    /// Text that only subscribers get.
    Paywall,
    /// Content that the page was still loading.
    Loading,
    /// Scanned pages whose text was not recognised.
    ScannedPages,
    /// The end of a document that was too long.
    Rest,
    /// The pages of a PDF outside the requested range.
    Pages,
}

impl OmittedKind {
    /// The name that results and the front matter use.
    pub fn as_str(self) -> &'static str {
        match self {
            OmittedKind::Comments => "comments",
            OmittedKind::Frame => "frame",
            OmittedKind::More => "more",
            OmittedKind::Text => "text",
            OmittedKind::Paywall => "paywall",
            OmittedKind::Loading => "loading",
            OmittedKind::ScannedPages => "scanned_pages",
            OmittedKind::Rest => "rest",
            OmittedKind::Pages => "pages",
        }
    }
}

impl Omitted {
    /// An entry with the usual hint for its kind, and no count or URL.
    pub fn new(kind: OmittedKind) -> Omitted {
        let hint = match kind {
            OmittedKind::Comments => "Comments or reviews were left out. Pass include_comments=true to add them.",
            OmittedKind::Frame => "The page embeds a frame that was not read. Pass this entry's url as url to read it.",
            OmittedKind::More => "The page has more items than were read. Pass expand=true to load them.",
            OmittedKind::Text => {
                "Much of the page's text is outside its main content. Pass scope=page to get all of it."
            }
            OmittedKind::Paywall => {
                "The rest is for subscribers. Pass the session_id of a subscriber's session to read it."
            }
            OmittedKind::Loading => {
                "Part of the page was still loading. Pass mode=browser, with wait_for if it is slow."
            }
            OmittedKind::ScannedPages => {
                "Some scanned pages were not read. Add #page=N-M to the url to read fewer at once."
            }
            OmittedKind::Rest => {
                "The text was cut at the size limit. Pass a selector, or #page=N-M for a PDF, to read a part."
            }
            OmittedKind::Pages => "Only the requested pages were read. Remove #page= from the url to read all of them.",
        };
        Omitted { kind, count: None, url: None, hint: hint.to_owned() }
    }
}
