//! Recovers an article, a recipe or posts that a page has only in its JSON-LD or in the data of its scripts.
//!
//! Each finder returns HTML, so that recovered text is rendered and escaped like any other.

mod article;
mod data;
mod markup;
mod posts;
mod recipe;
mod shown;

pub(crate) use article::find as find_article;
pub(crate) use markup::Fragment;
pub(crate) use posts::{declared as declared_posts, in_scripts as posts_in_scripts, not_shown as posts_not_shown};
pub(crate) use recipe::find as find_recipe;
