//! Discovers a site's pages from its sitemaps, its llms.txt, its Sphinx inventory and its links.

mod discovery;
mod files;
mod inventory;
mod location;
mod mapper;
mod pages;
mod reader;
mod retries;
mod sitemap;
mod sitemaps;

pub(crate) use self::files::{Guess, guess_kind};
pub(crate) use self::location::{folder_of, is_same_host, is_under};
pub(crate) use self::mapper::Mapper;
pub use self::mapper::{MapOptions, SiteMap};
pub use self::pages::ListedPage;
pub(crate) use self::reader::Reader;
pub(crate) use self::retries::{MAX_COOLDOWN_WAIT, Retries};
pub(crate) use self::sitemaps::Sitemaps;
