//! Table recognition. A table with a full grid is read by its rules, and any other by the alignment of its text.

pub(super) mod aligned;
mod body;
mod grid;
mod header;
mod row;
pub(super) mod ruled;
