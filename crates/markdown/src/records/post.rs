//! One post of a thread, and the heading that says who wrote it.

use std::ops::Range;

use crate::html::dom::{Dom, NodeId};

/// A post, an answer, a review or a comment.
#[derive(Debug, Default)]
pub(crate) struct Post {
    /// One element, or several siblings. Replies may be nested in it.
    pub(crate) range: Range<NodeId>,
    pub(crate) byline: Byline,
    /// The nodes that hold what the author wrote, in order.
    pub(crate) parts: Vec<NodeId>,
    /// The part that the site's template wraps the text in. It has no meaning of its own, even if it is a `blockquote`.
    pub(crate) wrapper: Option<NodeId>,
    /// Signatures and controls inside the parts.
    pub(crate) dropped: Vec<NodeId>,
}

impl Post {
    /// The siblings that make up the post.
    pub(crate) fn rows(&self, dom: &Dom) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(self.range.start), |&row| dom.next_sibling(row))
            .take_while(|&row| row < self.range.end)
    }
}

/// What a post's heading says.
#[derive(Debug, Default)]
pub(crate) struct Byline {
    pub(crate) author: Option<String>,
    pub(crate) date: Option<String>,
    /// With its unit: `12 points`, `3 likes` or `4/5 stars`.
    pub(crate) score: Option<String>,
    pub(crate) marks: Vec<String>,
    pub(crate) reply_to: Option<String>,
}

impl Byline {
    /// A number with its unit, such as `1 point` or `3 likes`.
    pub(crate) fn counted(number: i64, unit: &str) -> String {
        format!("{number} {unit}{}", if number.unsigned_abs() == 1 { "" } else { "s" })
    }

    /// For example `alice · 2026-03-01 · 12 points · accepted`.
    pub(crate) fn heading(&self) -> String {
        let author = self.author.as_deref().unwrap_or("(no name)");
        let reply = self.reply_to.as_ref().map(|name| format!("reply to {name}"));
        let details = self.date.iter().chain(&self.score).chain(&self.marks).chain(&reply).map(String::as_str);
        // A user must not be able to add a field by putting the separator in a name.
        let fields = [author].into_iter().chain(details).map(|field| field.replace(['·', '•', '∙', '⋅'], "-"));
        fields.collect::<Vec<_>>().join(" · ")
    }
}
