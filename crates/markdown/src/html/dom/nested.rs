//! Builds the well-nested parts of a page without html5ever's tree builder, which takes a tenth of a conversion.
//!
//! Inside a block that the tree builder has just opened, most tags need none of the standard's repairs: a start tag
//! appends a child, and an end tag closes the innermost element. At the first tag that may need more, the parser tells
//! the tree builder which elements are open, and lets it go on. A differential test checks that both give the same tree.

use std::cell::Cell;

use bitflags::bitflags;
use html5ever::tokenizer::TokenSink;
use html5ever::tree_builder::{Tracer, TreeBuilder};
use html5ever::{LocalName, local_name};

use super::sink::{Handle, Sink};
use super::tag::Tag;

bitflags! {
    /// The open elements that change what a start tag does.
    #[derive(Clone, Copy, Default)]
    struct Inside: u8 {
        const PARAGRAPH = 1;
        const LINK = 1 << 1;
        const BUTTON = 1 << 2;
        const SVG = 1 << 3;
    }
}

pub(super) struct Open {
    pub(super) id: u32,
    pub(super) tag: Tag,
    pub(super) name: LocalName,
    inside: Inside,
}

/// What a start tag does.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    /// It opens an element.
    Children,
    Empty,
    /// Its content is text up to its end tag.
    RawText,
}

/// The open elements: a block that the tree builder knows of, and then those that it does not. Empty while it is in charge.
#[derive(Default)]
pub(super) struct Nested(Vec<Open>);

impl Nested {
    /// Takes over inside the element that the tree builder has just opened, if that is possible.
    pub(super) fn enter(&mut self, builder: &TreeBuilder<Handle, Sink>, id: u32, tag: Tag, name: LocalName) {
        if (closes_paragraph(tag) || matches!(tag, Tag::Li | Tag::Dd | Tag::Dt))
            && !builder.adjusted_current_node_present_but_not_in_html_namespace()
        {
            let obstacles = Obstacles { sink: &builder.sink, found: Cell::new(false) };
            builder.trace_handles(&obstacles);
            if !obstacles.found.get() {
                self.push(id, tag, name);
            }
        }
    }

    pub(super) fn innermost(&self) -> Option<u32> {
        self.0.last().map(|open| open.id)
    }

    /// What a start tag does, if it only appends a child to the innermost element.
    pub(super) fn content_of(&self, tag: Tag, name: &LocalName, self_closing: bool) -> Option<Content> {
        use Tag::*;
        let &Open { tag: parent, inside, .. } = self.0.last()?;
        let foreign = if self_closing { Content::Empty } else { Content::Children };
        let is_simple = match tag {
            _ if inside.contains(Inside::SVG) => return is_shape(name).then_some(foreign),
            Svg => return Some(foreign),
            Br | Img | Input | Link | Meta | Source => return Some(Content::Empty),
            Script | Style => return Some(Content::RawText),
            A => !inside.contains(Inside::LINK),
            Button => !inside.contains(Inside::BUTTON),
            B | Big | Code | Em | Font | I | S | Small | Strike | Strong | Tt | U => true,
            Cite | Del | Ins | Kbd | Label | Picture | Q | Samp | Span | Sub | Sup | Time => true,
            Other => name.contains('-'),
            Li => matches!(parent, Ul | Ol),
            Dd | Dt => parent == Dl,
            _ => {
                closes_paragraph(tag)
                    && !inside.contains(Inside::PARAGRAPH)
                    && (tag.heading_level().is_none() || parent.heading_level().is_none())
            }
        };
        is_simple.then_some(Content::Children)
    }

    pub(super) fn push(&mut self, id: u32, tag: Tag, name: LocalName) {
        let own = match tag {
            Tag::P => Inside::PARAGRAPH,
            Tag::A => Inside::LINK,
            Tag::Button => Inside::BUTTON,
            Tag::Svg => Inside::SVG,
            _ => Inside::empty(),
        };
        let inside = own | self.0.last().map(|outer| outer.inside).unwrap_or_default();
        self.0.push(Open { id, tag, name, inside });
    }

    /// Closes the innermost element if it has this name and the tree builder does not know of it.
    pub(super) fn close(&mut self, name: &LocalName) -> bool {
        self.0.len() > 1 && self.0.pop_if(|open| open.name == *name).is_some()
    }

    /// Gives up, and returns the elements that the tree builder must be told of, outermost first.
    pub(super) fn leave(&mut self) -> impl Iterator<Item = Open> {
        self.0.drain(..).skip(1)
    }
}

/// The blocks whose start tag does nothing but close an open paragraph or heading.
#[rustfmt::skip]
fn closes_paragraph(tag: Tag) -> bool {
    use Tag::*;
    matches!(
        tag,
        Address | Article | Aside | Blockquote | Details | Div | Dl | Figcaption | Figure | Footer | H1 | H2 | H3 | H4 | H5
            | H6 | Header | Main | Nav | Ol | P | Section | Summary | Ul
    )
}

fn is_shape(name: &LocalName) -> bool {
    matches!(
        *name,
        local_name!("path")
            | local_name!("g")
            | local_name!("use")
            | local_name!("circle")
            | local_name!("rect")
            | local_name!("line")
            | local_name!("polygon")
            | local_name!("polyline")
            | local_name!("defs")
    )
}

/// Looks among the tree builder's open and unclosed elements for one that makes later tags need repairs.
struct Obstacles<'a> {
    sink: &'a Sink,
    found: Cell<bool>,
}

impl Tracer for Obstacles<'_> {
    type Handle = Handle;

    fn trace_handle(&self, handle: &Handle) {
        let tag = self.sink.tree.borrow().node(handle.id).tag;
        self.sink.work.set(self.sink.work.get() + 1);
        self.found.set(self.found.get() || tag.is_formatting() || matches!(tag, Tag::Button | Tag::Select));
    }
}
