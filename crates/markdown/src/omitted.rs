//! Finds signs that a page has content which its Markdown lacks.
//!
//! A false alarm teaches callers to ignore these reports, so each sign counts only in or next to the kept content.

mod frames;
mod kept;
mod loading;
mod more;
mod paywall;

pub(crate) use frames::find as find_frames;
pub(crate) use kept::Kept;
pub(crate) use more::find as find_more;
pub(crate) use paywall::is_present as has_paywall;
