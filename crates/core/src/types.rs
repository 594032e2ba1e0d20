//! The plain data that the parts of the crawler pass to each other.

mod actions;
mod capture;
mod deadline;
mod event;
mod failure;
mod id;
mod links;
mod outcome;
mod plan;
mod request;
mod url;
mod verdict;

pub use self::actions::{ActionReport, Actions};
pub use self::capture::Content;
pub(crate) use self::capture::{Body, Capture, Extracted, MIN_USEFUL_BYTES};
pub(crate) use self::deadline::Deadline;
pub use self::event::{Event, Observer};
pub use self::failure::{Attempt, Failure, FailureKind};
pub(crate) use self::id::{is_id, new_id};
pub(crate) use self::links::PageLinks;
pub use self::outcome::{Changes, Outcome, PageData, SavedImage, ScrapedPage};
pub(crate) use self::outcome::{ImageFile, Validators, sha256_hex};
pub(crate) use self::plan::{Plan, ResultKey, WaitPolicy};
pub use self::request::{ScrapeOptions, Tier};
pub(crate) use self::url::{check_redirect, check_url, is_same_site, normalised};
pub use self::url::{echo, host_of, parse_host, parse_url};
pub use self::verdict::{Evidence, Policy, Verdict, Wall};
