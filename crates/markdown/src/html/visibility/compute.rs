//! Works out the [`Visibility`] of every node from its attributes, its styles and its ancestors.

use foldhash::HashMap;

use super::exceptions::Exceptions;
use super::flags::Visibility;
use super::{class_names, screen_readers};
use crate::html::css::engine::Pseudo;
use crate::html::css::{Cascade, Effects, Style};
use crate::html::dom::{ByClass, Dom, NodeId, Tag};
use crate::html::origin::Origin;
use crate::html::tabs::Tabs;

/// The effects that carry over to an element's visibility as they are.
const COPIED: [(Effects, Visibility); 8] = [
    (Effects::STRUCK, Visibility::STRUCK),
    (Effects::BLOCK, Visibility::BLOCK),
    (Effects::RAISED, Visibility::RAISED),
    (Effects::LOWERED, Visibility::LOWERED),
    (Effects::MONOSPACE, Visibility::MONOSPACE),
    (Effects::LETTERED, Visibility::LETTERED),
    (Effects::ROMAN, Visibility::ROMAN),
    (Effects::CAPITALS, Visibility::CAPITALS),
];
/// The effects that hide an element's text until a descendant undoes them.
const UNSEEN_TEXT: [(Effects, Visibility); 3] = [
    (Effects::INVISIBLE, Visibility::INVISIBLE),
    (Effects::TINY_FONT, Visibility::TINY_FONT),
    (Effects::TRANSPARENT_TEXT, Visibility::TRANSPARENT_TEXT),
];

/// The text that `::before` or `::after` draws in an element.
pub(crate) struct Drawn {
    pub(crate) node: NodeId,
    pub(crate) pseudo: Pseudo,
    pub(crate) text: String,
}

pub(crate) fn compute<'a>(
    dom: &'a Dom,
    origin: Origin,
    tabs: &'a Tabs,
    cascade: Cascade<'a>,
) -> (Vec<Visibility>, Vec<Drawn>) {
    let is_snapshot = origin == Origin::Snapshot;
    let mut pass = Pass {
        dom,
        is_snapshot,
        cascade,
        exceptions: Exceptions::new(dom, tabs),
        meanings: ByClass::new(dom),
        inline_styles: HashMap::default(),
        undone: Effects::empty(),
        drawn: Vec::new(),
    };
    let mut all = vec![Visibility::empty(); dom.len()];
    let mut node = 1;
    while node < dom.len() {
        let parent = all[dom.parent(node)];
        let flags = match dom.tag(node) {
            Tag::Text if parent.intersects(Visibility::UNSEEN_TEXT) && !dom.text(node).trim().is_empty() => {
                Visibility::HIDDEN
            }
            Tag::Text => parent & Visibility::INHERITED,
            Tag::Noscript if is_snapshot || !pass.exceptions.noscript_is_content(node) => Visibility::HIDDEN,
            tag if tag.is_unrendered() && !tag.is_embedded() => Visibility::HIDDEN,
            _ if origin == Origin::Generated => Visibility::empty(),
            _ => pass.element(node, parent),
        };
        let hides_children = flags.contains(Visibility::HIDDEN) || dom.tag(node).is_embedded();
        if hides_children {
            all[dom.subtree(node)].fill(Visibility::HIDDEN);
        }
        all[node] = flags;
        node = if hides_children { dom.end(node) } else { node + 1 };
    }
    screen_readers::prefer_plain_numbers(dom, &mut all);
    screen_readers::show_column_headings(dom, &mut all);
    (all, pass.drawn)
}

/// The attributes that affect visibility, read in one pass.
#[derive(Default)]
struct Attributes<'a> {
    id: Option<&'a str>,
    style: Option<&'a str>,
    hidden: bool,
    is_clipped: bool,
    /// How the browser found the element to be hidden.
    in_snapshot: Effects,
    /// What the browser found: some computed styles, and the text of `::before` and `::after`.
    computed_style: Option<&'a str>,
    before: Option<&'a str>,
    after: Option<&'a str>,
    flags: Visibility,
}

impl<'a> Attributes<'a> {
    fn read(dom: &'a Dom, node: NodeId, is_snapshot: bool) -> Attributes<'a> {
        let mut found = Attributes::default();
        if !is_snapshot && !dom.may_have_attr(node, &["id", "style", "hidden", "aria-hidden"]) {
            return found;
        }
        for (name, value) in dom.attrs(node) {
            match name {
                "id" => found.id = found.id.or(Some(value)),
                "style" => found.style = found.style.or(Some(value)),
                "hidden" => found.hidden = true,
                "aria-hidden" if value == "true" => found.flags |= Visibility::ARIA_HIDDEN,
                // With a value, the element is clipped or transparent, and still has a box.
                "data-hermes-hidden" if is_snapshot => {
                    found.is_clipped = value == "clipped";
                    found.in_snapshot = if value.is_empty() { Effects::DISPLAY_NONE } else { Effects::TRANSPARENT };
                }
                "data-hermes-style" if is_snapshot => found.computed_style = Some(value),
                "data-hermes-before" if is_snapshot => found.before = Some(value),
                "data-hermes-after" if is_snapshot => found.after = Some(value),
                "data-hermes-struck" if is_snapshot => found.flags |= Visibility::STRUCK,
                _ => {}
            }
        }
        found
    }
}

struct Pass<'a> {
    dom: &'a Dom,
    is_snapshot: bool,
    cascade: Cascade<'a>,
    exceptions: Exceptions<'a>,
    /// What the classes usually mean, and whether one shows its element on wide screens.
    meanings: ByClass<(Visibility, bool)>,
    inline_styles: HashMap<&'a str, Style>,
    /// The effects by which a style sheet hid the whole page. We assume that a script undoes them everywhere.
    undone: Effects,
    drawn: Vec<Drawn>,
}

impl Pass<'_> {
    fn element(&mut self, node: NodeId, parent: Visibility) -> Visibility {
        let dom = self.dom;
        let attributes = Attributes::read(dom, node, self.is_snapshot);
        let inherited = UNSEEN_TEXT.iter().chain(&[(Effects::KEEPS_LINES, Visibility::KEEPS_LINES)]);
        let inherited =
            inherited.filter(|(_, flag)| parent.contains(*flag)).map(|&(effect, _)| effect).collect::<Effects>();
        let (mut style, mut revealed) = self.cascade.style(node, attributes.id, inherited);
        let by_sheet = style.on;
        revealed |= self.undone;
        if let Some(inline) =
            attributes.style.map(|css| *self.inline_styles.entry(css).or_insert_with(|| Style::parse(css)))
        {
            style.cascade(inline);
            revealed -= inline.on;
        }
        if let Some(computed) = attributes.computed_style {
            style.cascade(*self.inline_styles.entry(computed).or_insert_with(|| Style::parse(computed)));
        }
        for (pseudo, in_snapshot) in [(Pseudo::Before, attributes.before), (Pseudo::After, attributes.after)] {
            if let Some(text) = in_snapshot.map(str::to_owned).or_else(|| self.cascade.content(node, pseudo)) {
                self.drawn.push(Drawn { node, pseudo, text });
            }
        }
        let mut flags = (parent & Visibility::INHERITED) | attributes.flags;
        // The items of a column stand above each other, whatever their tags are.
        flags.set(Visibility::BLOCK, parent.contains(Visibility::FLEX_COLUMN));
        let (usual, is_responsive) = self.meanings.get(dom, node, || {
            let usual = dom.classes(node).map(class_names::usual_meaning).collect();
            (usual, dom.classes(node).any(class_names::shows_on_wide_screens))
        });
        flags |= usual;
        let mut on = style.on;
        if is_responsive {
            on -= Effects::DISPLAY_NONE;
            flags -= Visibility::SCREEN_READER_ONLY;
        }
        if self.is_snapshot {
            on = (on - Effects::HIDING) | attributes.in_snapshot;
        } else if attributes.hidden || (dom.tag(node) == Tag::Dialog && dom.attr(node, "open").is_none()) {
            on |= Effects::DISPLAY_NONE;
            revealed -= Effects::DISPLAY_NONE;
        }
        if (on & revealed).contains(Effects::DISPLAY_NONE) {
            flags |= Visibility::COLLAPSED;
        }
        // A rule that sets either of a box's two heights is taken to open it.
        if revealed.intersects(Effects::ZERO_HEIGHT | Effects::ZERO_MAX_HEIGHT) {
            revealed |= Effects::ZERO_HEIGHT | Effects::ZERO_MAX_HEIGHT;
        }
        on -= revealed;

        for (effect, flag) in COPIED {
            flags.set(flag, flags.contains(flag) || on.contains(effect));
        }
        if on.contains(Effects::FLEX) {
            flags |= if on.contains(Effects::FLEX_COLUMN) { Visibility::FLEX_COLUMN } else { Visibility::FLEX_ROW };
        }
        if (on | style.off).contains(Effects::KEEPS_LINES) {
            flags.set(Visibility::KEEPS_LINES, on.contains(Effects::KEEPS_LINES));
        }
        let (has_no_width, has_no_height) = self.zero_sizes(node, on, parent);
        if on.intersects(Effects::CLIPPED | Effects::INDENTED_AWAY)
            || on.contains(Effects::OFF_SCREEN | Effects::POSITIONED)
            || (has_no_width && has_no_height)
        {
            flags |= Visibility::SCREEN_READER_ONLY;
        }
        // A class may reset the size or colour in a sheet that we do not have. `font-size: 0` on a row of boxes is common.
        if !dom.class(node).is_empty() {
            flags -= Visibility::TINY_FONT | Visibility::TRANSPARENT_TEXT;
        }
        let mut unseen = Visibility::empty();
        for (effect, flag) in UNSEEN_TEXT {
            unseen.set(flag, on.contains(effect));
            flags.set(flag, flags.contains(flag) && !style.off.contains(effect));
        }

        let is_for_screen_readers = flags.contains(Visibility::SCREEN_READER_ONLY);
        let is_faded = on.contains(Effects::TRANSPARENT) || unseen.contains(Visibility::INVISIBLE);
        let is_gone = on.contains(Effects::DISPLAY_NONE) || is_for_screen_readers || has_no_width || has_no_height;
        if !is_gone && !is_faded && unseen.is_empty() {
            return flags;
        }
        let is_animated = on.contains(Effects::ANIMATED);
        let slides_open = is_animated && on.intersects(Effects::ZERO_HEIGHT | Effects::ZERO_MAX_HEIGHT);
        if self.exceptions.is_whole_page(node) || (!self.is_snapshot && self.exceptions.is_body_to_be_revealed(node)) {
            if !matches!(dom.tag(node), Tag::Body | Tag::Html) {
                self.undone |= by_sheet & Effects::INVISIBLE;
            }
            flags
        } else if !is_gone && is_faded && !self.is_snapshot && self.exceptions.fades_in(node, is_animated) {
            flags
        } else if (is_gone || is_faded)
            && (!is_for_screen_readers || self.exceptions.is_tab_panel(node))
            && (slides_open
                || self.exceptions.can_be_opened(node, attributes.id)
                || (!self.is_snapshot && self.exceptions.is_shown_by_script(node)))
        {
            flags | Visibility::COLLAPSED
        } else if on.contains(Effects::DISPLAY_NONE) && !is_for_screen_readers {
            flags | Visibility::HIDDEN | Visibility::DISPLAY_NONE
        } else if attributes.is_clipped {
            flags | Visibility::HIDDEN | Visibility::SCREEN_READER_ONLY
        } else if is_gone || on.contains(Effects::TRANSPARENT) {
            flags | Visibility::HIDDEN
        } else {
            flags | unseen
        }
    }

    /// Whether the element cuts its content off at a width of zero, and at a height of zero.
    /// A minimum size, a flex container or a table can give it room despite its declared size.
    fn zero_sizes(&self, node: NodeId, on: Effects, parent: Visibility) -> (bool, bool) {
        let dom = self.dom;
        if !on.contains(Effects::HIDES_OVERFLOW) {
            return (false, false);
        }
        // A parent with a class may be a flex container by a sheet that we do not have.
        let may_be_flex = !parent.intersects(Visibility::FLEX_ROW | Visibility::FLEX_COLUMN)
            && !dom.class(dom.parent(node)).is_empty();
        let is_sized_by_flex =
            |axis| on.intersects(Effects::FLEX_GROW | Effects::FLEX_BASIS) && (may_be_flex || parent.contains(axis));
        let is_zero = |size, max_size, min_size, axis| {
            (on.contains(max_size) || (on.contains(size) && !is_sized_by_flex(axis))) && !on.intersects(min_size)
        };
        let width = is_zero(Effects::ZERO_WIDTH, Effects::ZERO_MAX_WIDTH, Effects::MIN_WIDTH, Visibility::FLEX_ROW);
        let min_height = Effects::MIN_HEIGHT | Effects::PADDED;
        let height = is_zero(Effects::ZERO_HEIGHT, Effects::ZERO_MAX_HEIGHT, min_height, Visibility::FLEX_COLUMN);
        let is_cell = on.contains(Effects::TABLE_CELL) || matches!(dom.tag(node), Tag::Td | Tag::Th);
        if is_cell && !(width && height) { (false, false) } else { (width, height) }
    }
}
