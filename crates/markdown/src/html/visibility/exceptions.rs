//! The signs that hidden text is meant to be read after all.

use std::cell::OnceCell;

use foldhash::HashSet;

use super::Visibility;
use crate::html::dom::{Dom, NodeId, Tag};
use crate::text::mentions;

#[rustfmt::skip]
const PANEL_WORDS: &[&str] = &[
    "accordion", "collaps", "tab-pane", "tabpane", "tab_pane", "tab-content", "tabcontent", "tab_content", "tabs-", "tabs_",
    "tab-item", "-tab ", "tabitem", "tabbed", "tab-body", "toggle", "expand", "faq",
];
/// These count on the hidden element itself, and not on its parent.
#[rustfmt::skip]
const OWN_PANEL_WORDS: &[&str] = &[
    "answer", "readmore", "read-more", "read_more",
    "showmore", "show-more", "more-text", "moretext", "more-content", "morecontent", "full-text", "fulltext",
    "full-desc", "spoiler", "disclosure", "panel", "slide", "carousel",
];
const FADE_WORDS: &[&str] = &["fade", "anim", "reveal", "aos", "wow", "invisible", "motion", "appear", "scroll"];

pub(super) struct Evidence<'a> {
    dom: &'a Dom,
    /// Most pages hide little, so these are found on first need.
    controlled: OnceCell<HashSet<&'a str>>,
    totals: OnceCell<Vec<Totals>>,
}

/// Running totals over the nodes before an index.
#[derive(Clone, Copy, Default)]
struct Totals {
    text: u32,
    noscript_text: u32,
    landmarks: u32,
    headlines: u32,
}

impl<'a> Evidence<'a> {
    pub(super) fn gather(dom: &'a Dom) -> Self {
        Evidence { dom, controlled: OnceCell::new(), totals: OnceCell::new() }
    }

    fn within(&self, node: NodeId) -> Totals {
        let dom = self.dom;
        let totals = self.totals.get_or_init(|| {
            let (mut sum, mut skip_until, mut noscript_until) = (Totals::default(), 0, 0);
            let mut totals = Vec::with_capacity(dom.len() + 1);
            for node in 0..dom.len() {
                totals.push(sum);
                match dom.tag(node) {
                    _ if node < skip_until => {}
                    Tag::Text if node < noscript_until => sum.noscript_text += dom.text(node).trim_ascii().len() as u32,
                    Tag::Text => sum.text += dom.text(node).trim_ascii().len() as u32,
                    Tag::Noscript => noscript_until = dom.end(node),
                    Tag::Main | Tag::Article => sum.landmarks += 1,
                    Tag::H1 => (sum.landmarks, sum.headlines) = (sum.landmarks + 1, sum.headlines + 1),
                    tag if tag.is_unrendered() => skip_until = dom.end(node),
                    _ => {}
                }
            }
            totals.push(sum);
            totals
        });
        let (start, end) = (totals[node], totals[dom.end(node)]);
        Totals {
            text: end.text - start.text,
            noscript_text: end.noscript_text - start.noscript_text,
            landmarks: end.landmarks - start.landmarks,
            headlines: end.headlines - start.headlines,
        }
    }

    /// A page that hides all of itself is waiting for a script or a dialog.
    pub(super) fn is_whole_page(&self, node: NodeId) -> bool {
        let (own, page) = (self.within(node), self.within(0));
        matches!(self.dom.tag(node), Tag::Html | Tag::Body)
            || (own.text > page.text / 2 && own.landmarks > 0 && own.landmarks == page.landmarks)
            || (own.text > 500.max(page.text / 8) && own.headlines > 0 && own.headlines == page.headlines)
            || (self.dom.tag(node) == Tag::Main && own.headlines == page.headlines)
            || own.text > 5000.max(page.text / 3 * 2)
            || (own.text > 500 && page.text - own.text < 100 && page.landmarks == 0)
    }

    /// Forums such as Discourse serve the whole thread in `noscript`. Elsewhere it holds a plea to enable scripts.
    pub(super) fn noscript_is_content(&self, node: NodeId) -> bool {
        let (own, page) = (self.within(node), self.within(0));
        own.noscript_text > page.text / 2 && (own.noscript_text > 400 || own.landmarks > 0) && {
            own.noscript_text > 1000 || !mentions(&self.dom.text_content(node), &["javascript"])
        }
    }

    pub(super) fn fades_in(&self, node: NodeId, is_animated: bool) -> bool {
        let is_hook = |name: &str| {
            ["data-w-id", "data-aos", "data-framer", "data-anim", "data-sal", "data-scroll", "data-wow"]
                .iter()
                .any(|hook| name.starts_with(hook))
        };
        is_animated || mentions(self.dom.class(node), FADE_WORDS) || self.dom.attrs(node).any(|(name, _)| is_hook(name))
    }

    pub(super) fn can_be_opened(&self, node: NodeId, id: Option<&str>) -> bool {
        let dom = self.dom;
        let is_marked = dom.attrs(node).any(|(name, value)| match name {
            "role" => value == "tabpanel",
            "hidden" => value.eq_ignore_ascii_case("until-found"),
            // A part of a page streamed by React, whose placeholder is missing.
            "id" => value.starts_with("S:"),
            "data-state" => matches!(value, "closed" | "inactive"),
            "aria-labelledby" => dom.attr(node, "role").is_none_or(|role| role == "region"),
            "x-show" | "x-collapse" | "x-cloak" | "v-cloak" | "data-tab" | "data-tab-content" => true,
            _ => false,
        });
        let is_toggle = |toggle: NodeId| {
            dom.subtree(toggle).take(4).any(|node| dom.attr(node, "aria-expanded").is_some())
                || mentions(short(dom.class(toggle)), &["accordion", "toggle", "question", "collaps", "expand"])
        };
        let says_more = |control: NodeId| {
            matches!(dom.tag(control), Tag::A | Tag::Button)
                && dom
                    .subtree(control)
                    .take(4)
                    .any(|node| mentions(short(dom.text(node)), &["more", "展开", "更多", "mehr"]))
        };
        let is_panel = |name: &str| mentions(name, PANEL_WORDS) || mentions(name, OWN_PANEL_WORDS);
        let is_box = dom.tag(node).is_block();
        is_marked
            || id.is_some_and(|id| self.controlled().contains(id) || id == "more" || is_panel(id))
            || is_panel(dom.class(node))
            || dom.classes(node).any(|class| matches!(class, "tab" | "more"))
            || (is_box && dom.previous_element(node).is_some_and(is_toggle))
            || (dom.tag(node) != Tag::P && is_box && mentions(short(dom.class(dom.parent(node))), PANEL_WORDS))
            || dom.next_element(node).is_some_and(says_more)
    }

    /// The ids that some control names as its target.
    fn controlled(&self) -> &HashSet<&'a str> {
        self.controlled.get_or_init(|| {
            let mut ids = HashSet::default();
            for (name, value) in (0..self.dom.len()).flat_map(|node| self.dom.attrs(node)) {
                match name {
                    "aria-controls" | "popovertarget" => ids.extend(value.split_ascii_whitespace()),
                    "href" => ids.extend(value.strip_prefix('#')),
                    "data-target" | "data-bs-target" | "data-tab" => _ = ids.insert(value.trim_start_matches('#')),
                    _ => {}
                }
            }
            ids
        })
    }
}

/// A neighbour's string is read once for each of many nodes, so only its start counts.
fn short(text: &str) -> &str {
    &text[..text.floor_char_boundary(200)]
}

/// What widely used class names do, for the style sheets that a page links and we do not fetch.
pub(super) fn conventional_look(class: &str) -> Visibility {
    match class {
        "sr-only"
        | "visually-hidden"
        | "visuallyhidden"
        | "screen-reader-text"
        | "screen-reader-only"
        | "screenreader-only"
        | "show-for-sr"
        | "a-offscreen"
        | "element-invisible"
        | "u-visually-hidden"
        | "govuk-visually-hidden"
        | "assistive-text"
        | "u-srOnly"
        | "v-visible-sr"
        | "offscreen" => Visibility::SCREEN_READER_ONLY,
        "line-through" | "strikethrough" | "strike" | "text-decoration-line-through" | "a-text-strike" => {
            Visibility::STRUCK
        }
        "old-price" | "price-old" | "oldprice" | "oldPrice" | "was-price" | "price-was" | "compare-at-price" => {
            Visibility::STRUCK
        }
        "sup" | "superscript" | "align-super" => Visibility::RAISED,
        "subscript" | "align-sub" => Visibility::LOWERED,
        "block" | "d-block" | "flex" | "d-flex" => Visibility::BLOCK,
        "whitespace-pre-wrap" | "whitespace-pre-line" => Visibility::KEEPS_LINES,
        _ => Visibility::empty(),
    }
}

/// Tailwind's `hidden md:block` and Bootstrap's `d-none d-md-block`.
pub(super) fn shows_on_wide_screens(class: &str) -> bool {
    let shown = match class.as_bytes() {
        [b'd', b'-', _, _, b'-', shown @ ..] | [b's' | b'm' | b'l' | b'x', _, b':', shown @ ..] => shown,
        _ => return false,
    };
    [&b"block"[..], b"flex", b"inline", b"grid", b"table", b"not-sr-only"].iter().any(|word| shown.starts_with(word))
}

/// Shops draw a price in pieces, hide those from screen readers, and put the plain price beside them.
/// The plain one is kept, but only when its digits are the ones that are drawn and it says little else.
pub(super) fn prefer_spoken_numbers(dom: &Dom, looks: &mut [Visibility]) {
    const MAX_NODES: usize = 24;
    const MAX_LETTERS: usize = 16;
    let number = |node: NodeId| {
        let text = (dom.subtree(node).len() <= MAX_NODES).then(|| dom.text_content(node))?;
        let digits: String = text.chars().filter(char::is_ascii_digit).collect();
        (!digits.is_empty() && text.chars().filter(|c| c.is_alphabetic()).count() <= MAX_LETTERS).then_some(digits)
    };
    for drawn in 0..dom.len() {
        if looks[drawn] & (Visibility::ARIA_HIDDEN | Visibility::HIDDEN) != Visibility::ARIA_HIDDEN {
            continue;
        }
        let Some(digits) = number(drawn) else { continue };
        let is_twin = |&spoken: &NodeId| {
            !looks[spoken].contains(Visibility::ARIA_HIDDEN)
                && !dom.tag(spoken).is_unrendered()
                && number(spoken).as_ref() == Some(&digits)
        };
        if let Some(spoken) = dom.previous_element(drawn).into_iter().chain(dom.next_element(drawn)).find(is_twin) {
            let struck = looks[drawn] & Visibility::STRUCK;
            looks[dom.subtree(drawn)].fill(Visibility::HIDDEN);
            looks[spoken] = (looks[spoken] - Visibility::HIDDEN) | struck;
            for node in dom.subtree(spoken).skip(1) {
                let is_hidden = dom.tag(node).is_unrendered() || looks[dom.parent(node)].contains(Visibility::HIDDEN);
                looks[node].set(Visibility::HIDDEN, is_hidden);
            }
        }
    }
}
