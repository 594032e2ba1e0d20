//! Where a page's HTML came from.

/// Where a page's HTML came from. The caller sets it, and nothing in the markup can change it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A server sent it, or a user saved it. Its style sheets decide what is visible.
    Http,
    /// Our browser script wrote it from a rendered page. Its `data-hermes-*` attributes say what is visible.
    Snapshot,
    /// A format reader wrote it. Its tags mean exactly what they say, so no heuristic for web pages runs on it.
    Generated,
}
