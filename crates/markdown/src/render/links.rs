//! Writes links, images and players.

use super::escape::{Context, MARKUP, Place, destination, push_escaped};
use super::inline::{Format, Marks};
use super::renderer::Renderer;
use crate::html::dom::{NodeId, Tag};
use crate::html::structure::controls;
use crate::html::structure::media::{self, Href, Image};
use crate::text::{mentions, squeeze};

const MAX_LABEL_BYTES: usize = 500;

impl Renderer<'_> {
    pub(super) fn link(&mut self, node: NodeId) {
        // A heading that links to itself is a permalink.
        let is_permalink = self
            .state
            .heading
            .is_some_and(|level| level == 1 || self.dom.attr(node, "href").is_some_and(|href| href.starts_with('#')));
        if self.options.include_links
            && !is_permalink
            && !controls::is_label_of_note(self.dom, node)
            && let Some(href) = media::link(self.page, node)
        {
            self.state.format = self.linked(&href);
            self.state.link_has_text = self.state.in_card && !self.page.text_of(node, 8).is_empty();
        }
    }

    fn linked(&mut self, href: &Href) -> Format {
        let destination = destination(href.as_str());
        self.out.held_bytes += destination.len();
        // Adjacent links to one place read as one.
        if self.out.links.last() != Some(&destination) || self.out.written_link == Some(self.out.links.len() - 1) {
            self.out.links.push(destination);
        }
        Format { marks: self.state.format.marks | Marks::LINK, link: self.out.links.len() - 1 }
    }

    fn place(&self) -> Place {
        if self.state.in_cell { Place::Cell } else { Place::Paragraph }
    }

    pub(super) fn image(&mut self, node: NodeId) {
        let alt = squeeze(self.dom.attr(node, "alt").unwrap_or(""), MAX_LABEL_BYTES);
        let href = match media::image(self.page, node) {
            Image::Content(href) => href,
            Image::Symbol => return self.out.inline.push_text(&alt, self.format()),
            Image::Decoration => return self.embedded_output(node, &alt),
        };
        let target = destination(href.as_str());
        self.out.held_bytes += target.len();
        let is_new = self.out.seen_images.insert(target.clone());
        if is_new && let Href::Absolute(url) = href {
            self.out.images.push(url);
        }
        // Pages often hold one image twice in a row, for narrow screens and for wide ones.
        let is_repeat =
            self.out.latest_image == target && !self.state.in_cell && self.out.latest_image_end == self.position();
        if self.options.include_images && !is_repeat && self.state.heading != Some(1) {
            let mut markdown = String::from("![");
            let context =
                Context { place: self.place(), before: MARKUP, after: MARKUP, in_brackets: true, has_tildes: true };
            push_escaped(&mut markdown, &alt, context);
            markdown.extend(["](", &target, ")"]);
            let links_to_itself =
                self.format().marks.contains(Marks::LINK) && self.out.links[self.format().link] == target;
            let format = if self.state.link_has_text || links_to_itself { Format::default() } else { self.format() };
            self.out.inline.push_verbatim(&markdown, format);
            (self.out.latest_image, self.out.latest_image_end) = (target, self.position());
        }
    }

    fn position(&self) -> usize {
        self.out.inline.pushed_bytes()
    }

    pub(super) fn player(&mut self, node: NodeId) {
        if let Some(href) = media::player(self.page, node).filter(|_| self.options.include_links) {
            let kind = if self.dom.tag(node) == Tag::Audio { "Audio" } else { "Video" };
            let label = squeeze(self.dom.attr(node, "title").unwrap_or(""), MAX_LABEL_BYTES);
            let format = self.linked(&href);
            self.out.inline.space(self.format());
            self.out.inline.push_text(if label.is_empty() { kind } else { &label }, format);
            self.out.inline.space(self.format());
        }
    }

    /// A notebook embeds a plot as data, which no link can name. A placeholder shows that the output is there.
    fn embedded_output(&mut self, node: NodeId, alt: &str) {
        let dom = self.dom;
        let is_embedded = dom.attr(node, "src").is_some_and(|src| src.starts_with("data:image/") && src.len() >= 200);
        if is_embedded && dom.ancestors(node).take(4).any(|outer| mentions(dom.class(outer), &["output"])) {
            let text = if alt.is_empty() { "[image]".to_owned() } else { format!("[image: {alt}]") };
            self.out.inline.push_text(&text, self.format());
        }
    }
}
