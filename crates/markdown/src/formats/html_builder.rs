//! Builds the HTML that a reader passes to the Markdown renderer.

use url::Url;

use crate::document::{Document, Error};
use crate::html::{Origin, Page};
use crate::options::{Options, Scope};
use crate::text::squeeze;

/// A small file can expand enormously, for example by referring to one long string a million times.
const MAX_BYTES: usize = 24 << 20;

/// HTML under construction. Text from a file enters only through the methods that escape it.
#[derive(Default)]
pub(super) struct HtmlBuilder(String);

impl HtmlBuilder {
    /// Appends trusted markup.
    pub fn tags(&mut self, tags: &str) -> &mut Self {
        if !self.is_full() {
            self.0.push_str(tags);
        }
        self
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        if self.is_full() {
            return self;
        }
        for c in text.chars() {
            match c {
                '<' => self.0.push_str("&lt;"),
                '&' => self.0.push_str("&amp;"),
                '"' => self.0.push_str("&quot;"),
                _ => self.0.push(c),
            }
        }
        self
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

    pub fn append(&mut self, other: &HtmlBuilder) -> &mut Self {
        self.tags(&other.0)
    }

    pub fn is_empty(&self) -> bool {
        self.0.trim().is_empty()
    }

    fn is_full(&self) -> bool {
        self.0.len() > MAX_BYTES
    }

    /// Fails once the builder is full, so that a long loop can stop.
    pub fn check_size(&self) -> Result<(), Error> {
        if self.is_full() {
            return Err(Error::TooLarge(format!("the file holds more than {} MiB of text", MAX_BYTES >> 20)));
        }
        Ok(())
    }

    pub fn render(&self, base: Option<&Url>, options: &Options) -> Result<Document, Error> {
        self.check_size()?;
        render(Page::parse_as(&self.0, base, Origin::Generated)?, options)
    }
}

/// Renders a whole page, without its metadata. A reader takes the metadata from the file itself.
pub(super) fn render(page: Page, options: &Options) -> Result<Document, Error> {
    let options = Options { scope: Scope::Page, selector: None, ..options.clone() };
    let Document { body, images, .. } = page.convert(&options)?;
    Ok(Document { body, images, ..Document::default() })
}

/// A title, a name or a summary as one line of bounded length.
pub(super) fn metadata_text(text: &str) -> Option<String> {
    one_line(text, 1000)
}

/// Untrusted text as one line of at most `max_bytes` visible characters, or `None` if that is empty.
pub fn one_line(text: &str, max_bytes: usize) -> Option<String> {
    Some(squeeze(text, max_bytes)).filter(|line| !line.is_empty())
}
