//! Rebuilds lists, quotations and code from the flat paragraphs that Word and PDF store.

use super::html_builder::HtmlBuilder;

/// The elements that are open around the next paragraph.
#[derive(Default)]
pub(super) struct Nesting {
    /// Each list's level, and the number that would continue it if it is numbered.
    lists: Vec<(u32, Option<u32>)>,
    /// `pre` or `blockquote`.
    wrapper: Option<&'static str>,
}

impl Nesting {
    fn close_lists(&mut self, out: &mut HtmlBuilder, ends: impl Fn(u32, Option<u32>) -> bool) {
        while let Some((_, next)) = self.lists.pop_if(|(level, next)| ends(*level, *next)) {
            out.tags(if next.is_some() { "</ol>" } else { "</ul>" });
        }
    }

    fn wrap(&mut self, wrapper: Option<&'static str>, out: &mut HtmlBuilder) {
        if self.wrapper != wrapper {
            out.tags(&self.wrapper.map(|name| format!("</{name}>")).unwrap_or_default());
            out.tags(&wrapper.map(|name| format!("<{name}>")).unwrap_or_default());
            self.wrapper = wrapper;
        }
    }

    /// Closes the open lists before a block that is not a list item, and opens `wrapper` if there is one.
    pub fn block(&mut self, wrapper: Option<&'static str>, out: &mut HtmlBuilder) {
        self.close_lists(out, |_, _| true);
        self.wrap(wrapper, out);
    }

    /// Opens a list item.
    pub fn item(&mut self, level: u32, number: Option<u32>, out: &mut HtmlBuilder) {
        self.wrap(None, out);
        self.close_lists(out, |open, next| open > level || (open == level && next != number));
        if self.lists.pop_if(|(open, _)| *open == level).is_none() {
            out.tags(&number.map_or("<ul>".to_owned(), |number| format!("<ol start={number}>")));
        }
        self.lists.push((level, number.map(|number| number.saturating_add(1))));
        out.tags("<li>");
    }
}
