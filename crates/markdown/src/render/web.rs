//! Guesses that make up for the style sheets and scripts of a web page. None of them runs on a generated page.

pub(super) mod check_icons;
mod icon_names;
pub(super) mod icon_rows;
pub(super) mod typed_tex;
pub(super) mod word_gaps;
