//! Finds a page's repeated records by their structure: the posts of a thread, reader comments, and the cards of a listing.
//!
//! Nothing here knows a site or a forum engine. The evidence is repetition, dates, profile links, and the words that
//! sites commonly use in class names and labels. `docs/records.md` describes the rules.

mod authors;
mod bodies;
mod card_edits;
mod cards;
mod dates;
mod details;
mod discussion;
mod groups;
mod index;
pub(crate) mod labels;
mod names;
mod opening;
mod post;
mod region;
mod replies;

pub(crate) use bodies::unmarked_quotes;
pub(crate) use cards::{Card, find as find_cards};
pub(crate) use dates::day;
pub(crate) use discussion::{Discussion, find as find_discussion, is_thread_page};
pub(crate) use index::{Context, Index};
pub(crate) use names::{Names, read as names_of};
pub(crate) use post::{Byline, Post};
