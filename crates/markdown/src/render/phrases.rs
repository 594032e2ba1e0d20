//! Says what each inline element becomes in Markdown.

use super::inline::Marks;
use super::renderer::{Exit, Renderer};
use super::web::word_gaps;
use crate::html::dom::{NodeId, Tag};
use crate::html::structure::numbers;
use crate::html::visibility::Visibility;

/// Word processors export these in place of tags.
const STYLED_MARKS: [(&str, Marks); 3] =
    [("font-weight:bold", Marks::STRONG), ("font-weight:700", Marks::STRONG), ("font-style:italic", Marks::EMPHASIS)];

impl Renderer<'_> {
    pub(super) fn phrase(&mut self, node: NodeId) -> Option<Exit> {
        let dom = self.dom;
        if let Some(left) = dom.previous_sibling(node).filter(|&left| dom.tag(left).is_element()) {
            self.out.adjacent = Some((left, node));
        }
        match dom.tag(node) {
            // Google Docs wraps a whole document in a `b` that is not bold.
            Tag::B
                if dom
                    .attr(node, "style")
                    .is_some_and(|style| style.replace(' ', "").contains("font-weight:normal")) => {}
            Tag::Span if let Some(style) = dom.attr(node, "style") => {
                let style = style.replace(' ', "");
                for (declaration, mark) in STYLED_MARKS {
                    if style.contains(declaration) {
                        self.mark(mark);
                    }
                }
            }
            Tag::B | Tag::Strong => self.mark(Marks::STRONG),
            Tag::I | Tag::Em => self.mark(Marks::EMPHASIS),
            Tag::S | Tag::Strike | Tag::Del => self.mark(Marks::STRUCK),
            Tag::Sub => self.mark(Marks::SUBSCRIPT),
            Tag::Sup if word_gaps::is_decorative_superscript(dom, node) => {}
            Tag::Sup => self.mark(Marks::SUPERSCRIPT),
            Tag::Code | Tag::Kbd | Tag::Samp | Tag::Tt => {
                self.mark(Marks::CODE);
                self.state.in_code = true;
            }
            Tag::A => self.link(node),
            Tag::Br => self.line_break(),
            Tag::Img => self.image(node),
            Tag::Input => self.input(node),
            Tag::Video | Tag::Audio | Tag::Iframe => self.player(node),
            Tag::Q => return Some(self.enclose("“", "”")),
            Tag::Rt => return Some(self.enclose("(", ")")),
            Tag::Select => {
                self.select(node);
                return None;
            }
            Tag::Textarea => return None,
            _ => {}
        }
        // A style sheet puts a colon between a term and its type.
        if dom.class(node) == "classifier" && self.out.inline.touching().is_some_and(|term| !term.ends_with(':')) {
            self.out.inline.push_text(": ", self.format());
        }
        let flags = self.page.visibility[node];
        // Icons and badges are shifted too, to line them up. A power or an index is a short text.
        if flags.intersects(Visibility::RAISED | Visibility::LOWERED)
            && dom.subtree(node).len() <= 4
            && dom.subtree(node).all(|inner| dom.tag(inner) != Tag::Img && dom.text(inner).len() <= 16)
            && !word_gaps::is_decorative_superscript(dom, node)
        {
            self.mark(if flags.contains(Visibility::RAISED) { Marks::SUPERSCRIPT } else { Marks::SUBSCRIPT });
        }
        let is_set_apart =
            dom.tag(node) == Tag::Button || flags.contains(Visibility::BLOCK) || dom.has_class(node, "frac");
        if is_set_apart {
            self.out.inline.space(self.format());
        }
        Some(if is_set_apart { Exit::Space } else { Exit::Nothing })
    }

    fn enclose(&mut self, open: &str, close: &'static str) -> Exit {
        self.out.inline.push_text(open, self.format());
        Exit::Text(close)
    }

    pub(super) fn cents(&mut self, node: NodeId) -> bool {
        let Some(before) = self.out.inline.touching().filter(|before| numbers::is_cents(self.page, node, before))
        else {
            return false;
        };
        let cents = self.dom.text_content(node);
        let separator = numbers::decimal_separator(before, &cents);
        self.out.inline.push_text(&format!("{separator}{}", cents.trim()), self.format());
        self.out.latest_text = self.dom.end(node) - 1;
        true
    }
}
