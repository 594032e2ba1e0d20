//! Builds the HTML that a reader passes to the Markdown renderer.

use url::Url;

use super::context::{REST_HINT, omit_rest};
use crate::document::{Document, Error};
use crate::html::{Origin, Page};
use crate::options::{Options, Scope};
use crate::text::squeeze;

/// A small file can expand enormously, for example by referring to one long string a million times.
const MAX_BYTES: usize = 24 << 20;
/// With one text node each, this many elements stay within the HTML parser's limit on nodes.
const MAX_ELEMENTS: usize = 900_000;

/// HTML under construction. Text from a file enters only through the methods that escape it.
///
/// Once it is full it ignores further input, and the document reports that the rest is missing.
#[derive(Default)]
pub(super) struct HtmlBuilder {
    html: String,
    elements: usize,
    is_truncated: bool,
}

impl HtmlBuilder {
    /// Appends trusted markup.
    pub fn tags(&mut self, tags: &str) -> &mut Self {
        if self.accepts(tags) {
            self.elements += tags.as_bytes().windows(2).filter(|pair| pair[0] == b'<' && pair[1] != b'/').count();
            self.html.push_str(tags);
        }
        self
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        if self.accepts(text) {
            self.escape(text);
        }
        self
    }

    fn accepts(&mut self, more: &str) -> bool {
        self.is_truncated |= self.is_full() && !more.is_empty();
        !self.is_truncated
    }

    fn escape(&mut self, text: &str) {
        for c in text.chars() {
            match c {
                '<' => self.html.push_str("&lt;"),
                '&' => self.html.push_str("&amp;"),
                '"' => self.html.push_str("&quot;"),
                _ => self.html.push(c),
            }
        }
    }

    /// Appends text and keeps its line breaks.
    pub fn lines(&mut self, text: &str) -> &mut Self {
        for (index, line) in text.split(['\n', '\r']).filter(|line| !line.is_empty()).enumerate() {
            self.tags(if index == 0 { "" } else { "<br>" }).text(line);
        }
        self
    }

    pub fn element(&mut self, name: &str, text: &str) -> &mut Self {
        self.tags(&format!("<{name}>")).lines(text).tags(&format!("</{name}>"))
    }

    pub fn open_link(&mut self, url: &str) -> &mut Self {
        self.tags("<a href=\"").text(url).tags("\">")
    }

    /// Appends text, as a link if it has a URL.
    pub fn link(&mut self, text: &str, url: Option<&str>) -> &mut Self {
        match url {
            Some(url) => self.open_link(url).lines(text).tags("</a>"),
            None => self.lines(text),
        }
    }

    pub fn code_block(&mut self, language: Option<&str>, code: &str) -> &mut Self {
        match language {
            Some(language) => self.tags("<pre><code class=\"language-").text(language).tags("\">"),
            None => self.tags("<pre><code>"),
        };
        self.text(code).tags("</code></pre>")
    }

    pub fn math(&mut self, tex: &str) -> &mut Self {
        self.tags(r#"<math><semantics><mrow></mrow><annotation encoding="application/x-tex">"#);
        self.text(tex).tags("</annotation></semantics></math>")
    }

    pub fn append(&mut self, other: &HtmlBuilder) -> &mut Self {
        self.tags(&other.html).is_truncated |= other.is_truncated;
        self
    }

    pub fn as_str(&self) -> &str {
        &self.html
    }

    pub fn is_empty(&self) -> bool {
        self.html.trim().is_empty()
    }

    /// Whether further input would be ignored, so that a long loop can stop.
    pub fn is_full(&self) -> bool {
        self.is_truncated || self.html.len() > MAX_BYTES || self.elements > MAX_ELEMENTS
    }

    /// Records that the reader stopped before the end of the file.
    pub fn truncate(&mut self) {
        self.is_truncated = true;
    }

    pub fn render(&self, base: Option<&Url>, options: &Options) -> Result<Document, Error> {
        let mut document = render(Page::parse_as(&self.html, base, Origin::Generated)?, options)?;
        if self.is_truncated {
            omit_rest(&mut document, REST_HINT.to_owned());
        }
        Ok(document)
    }
}

/// Renders a whole page, without its metadata. A reader takes the metadata from the file itself.
pub(super) fn render(page: Page, options: &Options) -> Result<Document, Error> {
    let options = Options { scope: Scope::Page, selector: None, exclude: None, ..options.clone() };
    let Document { body, images, links, .. } = page.convert(&options)?;
    Ok(Document { body, images, links, ..Document::default() })
}

/// A title, a name or a summary as one line of bounded length.
pub(super) fn metadata_text(text: &str) -> Option<String> {
    one_line(text, 1000)
}

/// Untrusted text as one line of at most `max_bytes` visible characters, or `None` if that is empty.
pub fn one_line(text: &str, max_bytes: usize) -> Option<String> {
    Some(squeeze(text, max_bytes)).filter(|line| !line.is_empty())
}
