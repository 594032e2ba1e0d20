//! Word can raise text by a distance, without marking it as a superscript.

/// Text that is raised by this many half points is a superscript. Smaller distances only align a line.
pub(super) const MIN_RAISE: usize = 5;
