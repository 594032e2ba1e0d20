//! Says what each element becomes in Markdown.

use super::escape::{Context, MARKUP, Place, destination, push_escaped};
use super::inline::{Format, Marks};
use super::renderer::{Exit, List, MAX_BYTES, Renderer, State};
use super::selection::Title;
use super::web::{check_icons, word_gaps};
use super::writer::Container;
use crate::html::dom::{NodeId, Tag};
use crate::html::structure::math::{self, Formula};
use crate::html::structure::media::{self, Href, Image};
use crate::html::structure::table::{self, Table};
use crate::html::structure::{code, controls, numbers};
use crate::html::visibility::Visibility;
use crate::text::squeeze;

const MAX_LABEL_BYTES: usize = 500;
/// A larger heading is one whose end tag is missing.
const MAX_HEADING_NODES: usize = 120;

/// Word processors export these in place of tags.
const STYLED_MARKS: [(&str, Marks); 3] =
    [("font-weight:bold", Marks::STRONG), ("font-weight:700", Marks::STRONG), ("font-style:italic", Marks::EMPHASIS)];

impl Renderer<'_> {
    /// Starts an element. Returns `None` when it has been written whole, or is left out.
    pub(super) fn enter(&mut self, node: NodeId) -> Option<Exit> {
        let (dom, page) = (self.dom, self.page);
        let tag = dom.tag(node);
        if let Some(label) = self.out.references.get(&node) {
            self.out.inline.push_verbatim(
                &format!("[^{label}]"),
                Format { marks: self.state.format.marks & Marks::DELIMITED, link: 0 },
            );
            return None;
        }
        if self.formula(node) || controls::is_anchor_control(page, node) || self.cents(node) {
            return None;
        }
        if page.is_web()
            && matches!(tag, Tag::Button | Tag::Span | Tag::Div | Tag::A | Tag::Em)
            && controls::is_copy_button(dom, node)
        {
            return None;
        }
        if code::is_code_block(page, node) {
            self.code_block(node);
            return None;
        }
        if !self.state.is_flat()
            && let Some(table) = table::data_table(page, node)
        {
            self.table(node, table);
            return None;
        }
        let exit = match self.heading_level(node) {
            Some(level) => self.heading(level),
            None if tag.is_block() => self.block(node),
            None => self.phrase(node)?,
        };
        if let Some((_, link)) = self.out.card_link.take_if(|&mut (target, _)| target == node) {
            self.link(link);
        }
        if page.visibility[node].contains(Visibility::STRUCK) {
            self.mark(Marks::STRUCK);
        }
        Some(exit)
    }

    fn mark(&mut self, mark: Marks) {
        let is_redundant = mark == Marks::STRONG && self.state.heading.is_some();
        if !self.state.in_code && !is_redundant {
            self.state.format.marks |= mark;
        }
    }

    fn heading_level(&self, node: NodeId) -> Option<usize> {
        let dom = self.dom;
        if self.state.is_flat() || self.state.heading.is_some() {
            return None;
        }
        if matches!(self.selection.title, Title::Hoisted(title) | Title::InPlace(title) if title == node) {
            return Some(1);
        }
        let by_role = || {
            let is_heading = dom.tag(node).is_block() && dom.attr(node, "role") == Some("heading");
            is_heading.then(|| dom.attr(node, "aria-level").and_then(|level| level.parse().ok()).unwrap_or(2))
        };
        let level = dom.tag(node).heading_level().or_else(by_role)?;
        let highest = if self.selection.title == Title::None { 1 } else { 2 };
        (dom.subtree(node).len() <= MAX_HEADING_NODES)
            .then_some(level.max(self.state.outer_level + 1).clamp(highest, 6))
    }

    fn heading(&mut self, level: usize) -> Exit {
        self.end_block();
        self.state.heading = Some(level);
        self.state.format.marks -= Marks::STRONG;
        Exit::Block
    }

    fn block(&mut self, node: NodeId) -> Exit {
        let tag = self.dom.tag(node);
        // A dissolved table's row reads best as one line.
        let is_short_cell = matches!(tag, Tag::Td | Tag::Th)
            && !self.state.in_card
            && self.dom.subtree(node).len() < 8
            && self.dom.subtree(node).all(|inner| self.dom.text(inner).len() < 80);
        if self.state.heading.is_some() || is_short_cell {
            self.out.inline.space(self.format());
            return Exit::Space;
        }
        self.end_block();
        if self.state.is_flat() {
            return Exit::Block;
        }
        let container = match tag {
            _ if let Some(label) = self.out.notes.get(&node) => Container::Footnote(label.clone()),
            Tag::Blockquote => Container::Quote,
            Tag::Li => self.item(node),
            Tag::Ul | Tag::Ol | Tag::Menu => return self.list(node),
            Tag::Hr => {
                self.out.rule_is_due = !self.out.writer.out.is_empty();
                return Exit::Block;
            }
            Tag::Dt | Tag::Summary | Tag::Legend => {
                self.mark(Marks::STRONG);
                return Exit::Block;
            }
            _ => return Exit::Block,
        };
        self.out.writer.open(container);
        Exit::Container
    }

    fn list(&mut self, node: NodeId) -> Exit {
        let dom = self.dom;
        let indented = matches!(dom.tag(dom.parent(node)), Tag::Ul | Tag::Ol);
        if indented {
            self.out.writer.open(Container::LastItem);
        }
        let numbering = (dom.tag(node) == Tag::Ol).then(|| {
            let start = dom.attr(node, "start").and_then(|start| start.trim().parse::<i32>().ok()).map(i64::from);
            match dom.attr(node, "reversed") {
                Some(_) => (start.unwrap_or_else(|| dom.child_elements(node).count() as i64), -1),
                None => (start.unwrap_or(1), 1),
            }
        });
        self.out.lists.push(List { node, numbering });
        Exit::List { indented }
    }

    pub(super) fn item(&mut self, node: NodeId) -> Container {
        let Some(list) = self.out.lists.last_mut() else { return Container::Item { list: 0, number: None } };
        let number = list.numbering.as_mut().map(|(next, step)| {
            let own = self.dom.attr(node, "value").and_then(|value| value.trim().parse::<i32>().ok());
            let number = own.map_or(*next, i64::from);
            *next = number + *step;
            number.clamp(0, 999_999_999) as u32
        });
        Container::Item { list: list.node, number }
    }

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
            Tag::Input => self.checkbox(node),
            Tag::Video | Tag::Audio | Tag::Iframe => self.player(node),
            Tag::Q => return Some(self.enclose("“", "”")),
            Tag::Rt => return Some(self.enclose("(", ")")),
            Tag::Option if dom.next_element(node).is_some() && !dom.raw_text(node).trim().is_empty() => {
                return Some(Exit::Text(" / "));
            }
            Tag::Textarea => return None,
            _ => {}
        }
        let look = self.page.visibility[node];
        // Icons and badges are shifted too, to line them up. A power or an index is a short text.
        if look.intersects(Visibility::RAISED | Visibility::LOWERED)
            && dom.subtree(node).len() <= 4
            && dom.subtree(node).all(|inner| dom.tag(inner) != Tag::Img && dom.text(inner).len() <= 16)
            && !word_gaps::is_decorative_superscript(dom, node)
        {
            self.mark(if look.contains(Visibility::RAISED) { Marks::SUPERSCRIPT } else { Marks::SUBSCRIPT });
        }
        let is_boxed = matches!(dom.tag(node), Tag::Button | Tag::Select | Tag::Option)
            || look.contains(Visibility::BLOCK)
            || dom.has_class(node, "frac");
        if is_boxed {
            self.out.inline.space(self.format());
        }
        Some(if is_boxed { Exit::Space } else { Exit::Nothing })
    }

    fn enclose(&mut self, open: &str, close: &'static str) -> Exit {
        self.out.inline.push_text(open, self.format());
        Exit::Text(close)
    }

    fn cents(&mut self, node: NodeId) -> bool {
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

    pub(super) fn link(&mut self, node: NodeId) {
        // A heading that links to itself is a permalink.
        let is_permalink = self
            .state
            .heading
            .is_some_and(|level| level == 1 || self.dom.attr(node, "href").is_some_and(|href| href.starts_with('#')));
        if self.options.include_links
            && !is_permalink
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
            Image::Decoration => return,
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
            let format = if self.state.link_has_text { Format::default() } else { self.format() };
            self.out.inline.push_verbatim(&markdown, format);
            (self.out.latest_image, self.out.latest_image_end) = (target, self.position());
        }
    }

    fn position(&self) -> usize {
        self.out.inline.pushed_bytes()
    }

    fn player(&mut self, node: NodeId) {
        if let Some(href) = media::player(self.page, node).filter(|_| self.options.include_links) {
            let kind = if self.dom.tag(node) == Tag::Audio { "Audio" } else { "Video" };
            let label = squeeze(self.dom.attr(node, "title").unwrap_or(""), MAX_LABEL_BYTES);
            let format = self.linked(&href);
            self.out.inline.space(self.format());
            self.out.inline.push_text(if label.is_empty() { kind } else { &label }, format);
            self.out.inline.space(self.format());
        }
    }

    fn checkbox(&mut self, node: NodeId) {
        if self.dom.attr(node, "type").is_some_and(|kind| kind.eq_ignore_ascii_case("checkbox")) {
            let is_checked = self.dom.attr(node, "checked").is_some();
            if self.state.in_cell {
                self.out.inline.push_text(if is_checked { "☑ " } else { "☐ " }, self.format());
            } else if self.out.inline.is_empty() && self.out.writer.is_at_item_start() {
                self.out.task = Some(if is_checked { "[x] " } else { "[ ] " });
            }
        }
    }

    /// Whether the node was a formula.
    pub(super) fn formula(&mut self, node: NodeId) -> bool {
        let Some(formula) = math::formula(self.dom, node) else { return false };
        let stands_alone = formula.is_display && self.state.heading.is_none();
        if stands_alone {
            self.end_block();
        }
        self.push_formula(&formula);
        if stands_alone && !self.out.inline.is_empty() {
            self.note_source(self.dom.subtree(node));
            self.end_block();
        }
        true
    }

    pub(super) fn push_formula(&mut self, formula: &Formula) {
        let markdown = super::math::markdown(formula, self.state.in_cell);
        if !markdown.is_empty() {
            self.out.inline.push_verbatim(&markdown, self.format());
        }
    }

    fn table(&mut self, node: NodeId, mut table: Table) {
        self.end_block();
        let outer = self.state;
        self.state = State { in_cell: true, ..State::default() };
        if let Some(caption) = table.caption {
            self.walk(caption);
            self.state.in_cell = false;
            self.end_block();
            self.state.in_cell = true;
        }
        let first = table.rows[0].node;
        let table_nodes = table.caption.map_or(node, |caption| self.dom.end(caption))..self.dom.end(node);
        table.rows.retain(|row| row.node == first || self.is_wanted(row.node));
        let mut cell_text = |&cell: &NodeId| {
            let mut text = String::new();
            self.walk(cell);
            if self.out.inline.is_empty()
                && self.page.is_web()
                && self.is_wanted(cell)
                && let Some(sign) = check_icons::meaning(self.page, cell)
            {
                self.out.inline.push_text(&sign, Format::default());
            }
            self.out.inline.finish(&mut text, Place::Cell, &self.out.links, MAX_BYTES);
            self.out.held_bytes += text.len();
            text
        };
        let texts: Vec<Vec<String>> =
            table.rows.iter().map(|row| row.cells.iter().map(&mut cell_text).collect()).collect();
        self.state = outer;
        let markdown = super::table::markdown(&table, self.dom, &texts, MAX_BYTES);
        if !markdown.is_empty() {
            self.write(&markdown, false, table_nodes);
        }
    }
}
