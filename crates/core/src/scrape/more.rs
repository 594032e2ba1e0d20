//! Adds to a document's `omitted` list the rows that only the browser knows to be missing.

use hermes_fetch::browser::Expansion;
use hermes_markdown::{Document, Omitted, OmittedKind};

use crate::types::Capture;

pub(super) fn report(capture: &Capture, document: &mut Document) {
    let is_more = |omitted: &Omitted| omitted.kind == OmittedKind::More;
    let is_unfinished = capture.expansion.is_some_and(|expansion| expansion != Expansion::Complete);
    if (capture.observed.has_more || is_unfinished) && !document.omitted.iter().any(is_more) {
        document.omitted.push(Omitted::new(OmittedKind::More));
    }
    // The usual hint says to pass `expand`, which this caller did.
    let hint = match capture.expansion {
        None => return,
        Some(Expansion::OutOfTime) => {
            "The time ran out before expand reached the end. Raise timeout_seconds, or read one of data_urls."
        }
        Some(Expansion::TooLarge) => {
            "The page became too large before expand reached the end. Read one of data_urls, or filter the list with \
             interact_with_page."
        }
        Some(Expansion::Complete | Expansion::Stuck | Expansion::LeftPage) => {
            "The page has more items that expand could not load. Press its controls with interact_with_page, or read \
             one of data_urls."
        }
    };
    for omitted in document.omitted.iter_mut().filter(|omitted| is_more(omitted)) {
        omitted.hint = hint.to_owned();
    }
}
