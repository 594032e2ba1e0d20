//! Decides which nodes a reader can see, or can bring up with a click.
//!
//! Text that nobody sees is where a page puts instructions meant for an agent. But much real content also starts
//! hidden, in tabs, accordions and fade-ins, so each way of hiding has its exceptions in [`reveal`].

mod exceptions;
mod sheet;
mod style;

use bitflags::bitflags;

use crate::html::dom::{Dom, NodeId, Tag};
use crate::html::origin::Origin;
use sheet::Sheet;
use style::{Effects, Style};

bitflags! {
    /// How a node appears.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Visibility: u16 {
        /// Neither it nor anything inside it is seen.
        const HIDDEN = 1;
        /// Hidden until the reader opens it, or something around it.
        const COLLAPSED = 1 << 1;
        const STRUCK = 1 << 2;
        /// Styled as a box of its own, so that its words do not touch its neighbours'.
        const BLOCK = 1 << 3;
        /// Line breaks in its text are shown.
        const KEEPS_LINES = 1 << 4;
        const ARIA_HIDDEN = 1 << 5;
        /// Meant for screen readers only.
        const SCREEN_READER_ONLY = 1 << 6;
        const RAISED = 1 << 7;
        const LOWERED = 1 << 8;
        // Text under these is unseen, but a descendant can undo them.
        const INVISIBLE = 1 << 9;
        const TINY_FONT = 1 << 10;
        const INKLESS = 1 << 11;

        const UNSEEN_TEXT = Self::INVISIBLE.bits() | Self::TINY_FONT.bits() | Self::INKLESS.bits();
    }
}

/// The attributes that bear on visibility, read in one pass.
#[derive(Default)]
struct Marks<'a> {
    id: Option<&'a str>,
    style: Option<&'a str>,
    hidden: bool,
    computed_hidden: bool,
    look: Visibility,
}

impl<'a> Marks<'a> {
    fn read(dom: &'a Dom, node: NodeId, is_rendered: bool) -> Marks<'a> {
        let mut marks = Marks::default();
        for (name, value) in dom.attrs(node) {
            match name {
                "id" => marks.id = marks.id.or(Some(value)),
                "style" => marks.style = marks.style.or(Some(value)),
                "hidden" => marks.hidden = true,
                "data-hermes-hidden" if is_rendered => marks.computed_hidden = true,
                "data-hermes-struck" if is_rendered => marks.look |= Visibility::STRUCK,
                "aria-hidden" if value == "true" => marks.look |= Visibility::ARIA_HIDDEN,
                _ => {}
            }
        }
        marks
    }
}

pub(crate) fn looks(dom: &Dom, origin: Origin) -> Vec<Visibility> {
    let is_rendered = origin == Origin::Snapshot;
    let sources = if is_rendered { Vec::new() } else { sheet::sources(dom) };
    let sheet = Sheet::parse(&sources, dom);
    let page = exceptions::Evidence::gather(dom);
    let mut looks = vec![Visibility::empty(); dom.len()];
    // What the sheet does to the whole page, a script undoes everywhere.
    let mut lifted = Effects::empty();
    let mut node = 1;
    while node < dom.len() {
        let inherited =
            looks[dom.parent(node)] & (Visibility::COLLAPSED | Visibility::KEEPS_LINES | Visibility::UNSEEN_TEXT);
        let look = match dom.tag(node) {
            Tag::Text if inherited.intersects(Visibility::UNSEEN_TEXT) && !dom.text(node).trim().is_empty() => {
                Visibility::HIDDEN
            }
            Tag::Text => inherited,
            Tag::Noscript if is_rendered || !page.noscript_is_content(node) => Visibility::HIDDEN,
            tag if tag.is_unrendered() && !tag.is_embedded() => Visibility::HIDDEN,
            _ => element_look(dom, node, inherited, &sheet, &page, &mut lifted, is_rendered),
        };
        let is_closed = look.contains(Visibility::HIDDEN) || dom.tag(node).is_embedded();
        if is_closed {
            looks[dom.subtree(node)].fill(Visibility::HIDDEN);
        }
        looks[node] = look;
        node = if is_closed { dom.end(node) } else { node + 1 };
    }
    exceptions::prefer_spoken_numbers(dom, &mut looks);
    looks
}

fn element_look(
    dom: &Dom,
    node: NodeId,
    inherited: Visibility,
    sheet: &Sheet,
    page: &exceptions::Evidence,
    lifted: &mut Effects,
    is_rendered: bool,
) -> Visibility {
    let marks = Marks::read(dom, node, is_rendered);
    let (mut style, mut revealed) = sheet.style(dom, node, marks.id);
    let by_sheet = style.on;
    revealed |= *lifted;
    if let Some(inline) = marks.style.map(Style::parse) {
        style.cascade(inline);
        revealed -= inline.on;
    }
    let mut look = inherited | marks.look;
    let mut is_responsive = false;
    for class in dom.classes(node) {
        look |= exceptions::conventional_look(class);
        is_responsive |= exceptions::shows_on_wide_screens(class);
    }
    let mut on = style.on;
    if is_responsive {
        on -= Effects::UNDISPLAYED;
        look -= Visibility::SCREEN_READER_ONLY;
    }
    let is_closed_dialog = dom.tag(node) == Tag::Dialog && dom.attr(node, "open").is_none();
    if is_rendered {
        on -= Effects::HIDING;
    } else if marks.hidden || is_closed_dialog {
        on |= Effects::UNDISPLAYED;
        revealed -= Effects::UNDISPLAYED;
    }
    if marks.computed_hidden {
        on |= Effects::UNDISPLAYED;
    }
    if (on & revealed).contains(Effects::UNDISPLAYED) {
        look |= Visibility::COLLAPSED;
    }
    on -= revealed;

    for (effect, flag) in [
        (Effects::STRUCK, Visibility::STRUCK),
        (Effects::BLOCK, Visibility::BLOCK),
        (Effects::RAISED, Visibility::RAISED),
        (Effects::LOWERED, Visibility::LOWERED),
    ] {
        look.set(flag, look.contains(flag) || on.contains(effect));
    }
    if (on | style.off).contains(Effects::KEEPS_LINES) {
        look.set(Visibility::KEEPS_LINES, on.contains(Effects::KEEPS_LINES));
    }
    if on.intersects(Effects::CLIPPED | Effects::INDENTED_AWAY)
        || on.contains(Effects::OFF_SCREEN | Effects::POSITIONED)
        || on.contains(Effects::FLAT | Effects::NARROW | Effects::CROPS)
    {
        look |= Visibility::SCREEN_READER_ONLY;
    }
    // A class may reset the size or colour from a sheet that we do not have: `font-size: 0` on a row of boxes is common.
    if !dom.class(node).is_empty() {
        look -= Visibility::TINY_FONT | Visibility::INKLESS;
    }
    let mut unseen = Visibility::empty();
    for (effect, flag) in [
        (Effects::INVISIBLE, Visibility::INVISIBLE),
        (Effects::TINY_FONT, Visibility::TINY_FONT),
        (Effects::INKLESS, Visibility::INKLESS),
    ] {
        unseen.set(flag, on.contains(effect));
        look.set(flag, look.contains(flag) && !style.off.contains(effect));
    }

    let fades = on.contains(Effects::TRANSPARENT) || unseen.contains(Visibility::INVISIBLE);
    let is_gone = on.contains(Effects::UNDISPLAYED)
        || look.contains(Visibility::SCREEN_READER_ONLY)
        || (on.contains(Effects::CROPS) && on.intersects(Effects::FLAT | Effects::NARROW));
    if !is_gone && !fades && unseen.is_empty() {
        return look;
    }
    let slides_open = on.contains(Effects::FLAT | Effects::ANIMATED);
    if page.is_whole_page(node) {
        if dom.tag(node) != Tag::Body && dom.tag(node) != Tag::Html {
            *lifted |= by_sheet & Effects::INVISIBLE;
        }
        look
    } else if !is_gone && fades && page.fades_in(node, on.contains(Effects::ANIMATED)) {
        look
    } else if (is_gone || fades)
        && !look.contains(Visibility::SCREEN_READER_ONLY)
        && (slides_open || page.can_be_opened(node, marks.id))
    {
        look | Visibility::COLLAPSED
    } else if is_gone || on.contains(Effects::TRANSPARENT) {
        look | Visibility::HIDDEN
    } else {
        look | unseen
    }
}
