//! Recognises hidden content that a reader will see: after a click, a fade-in or a script.

use std::cell::{Cell, OnceCell};

use foldhash::HashSet;

use crate::html::dom::{Dom, NodeId, Tag};
use crate::html::tabs::Tabs;
use crate::text::mentions;

#[rustfmt::skip]
const PANEL_WORDS: &[&str] = &[
    "accordion", "collaps", "tab-pane", "tabpane", "tab_pane", "tab-content", "tabcontent", "tab_content", "tabs-", "tabs_",
    "tab-item", "-tab ", "tabitem", "tabbed", "tab-body", "toggle", "expand", "faq",
    "annotation",
];
/// These count on the hidden element itself, and not on its parent.
#[rustfmt::skip]
const OWN_PANEL_WORDS: &[&str] = &[
    "answer", "readmore", "read-more", "read_more",
    "showmore", "show-more", "more-text", "moretext", "more-content", "morecontent", "full-text", "fulltext",
    "full-desc", "spoiler", "disclosure", "panel", "slide", "carousel",
];
/// A box with such a name is not content, even if a script shows it.
const OVERLAY_WORDS: &[&str] =
    &["modal", "dialog", "popup", "overlay", "cookie", "consent", "menu", "nav", "error", "toast", "banner", "success"];
/// How much of a page's scripts is searched for the name of a hidden element, and how many times.
const MAX_SCRIPT_BYTES: usize = 64 * 1024;
const MAX_SCRIPT_SEARCHES: usize = 64;
const FADE_WORDS: &[&str] =
    &["fade", "anim", "reveal", "aos", "wow", "invisible", "motion", "lazy", "appear", "scroll"];

pub(super) struct Exceptions<'a> {
    dom: &'a Dom,
    tabs: &'a Tabs,
    /// Most pages hide little, so these are computed on first use.
    controlled: OnceCell<HashSet<&'a str>>,
    totals: OnceCell<Vec<Totals>>,
    scripts: OnceCell<String>,
    searches: Cell<usize>,
}

/// Running totals over the nodes before an index.
#[derive(Clone, Copy, Default)]
struct Totals {
    text: u32,
    noscript_text: u32,
    landmarks: u32,
    headlines: u32,
}

impl<'a> Exceptions<'a> {
    pub(super) fn new(dom: &'a Dom, tabs: &'a Tabs) -> Self {
        Exceptions {
            dom,
            tabs,
            controlled: OnceCell::new(),
            totals: OnceCell::new(),
            scripts: OnceCell::new(),
            searches: Cell::new(0),
        }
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

    /// Whether the node holds nearly all of the page. Such a page is hidden only until a script has run.
    pub(super) fn is_whole_page(&self, node: NodeId) -> bool {
        let (own, page) = (self.within(node), self.within(0));
        matches!(self.dom.tag(node), Tag::Html | Tag::Body)
            || (own.text > page.text / 2 && own.landmarks > 0 && own.landmarks == page.landmarks)
            || (own.text > 500.max(page.text / 8) && own.headlines > 0 && own.headlines == page.headlines)
            || (self.dom.tag(node) == Tag::Main && own.headlines == page.headlines)
            || own.text > 5000.max(page.text / 3 * 2)
            || (own.text > 500 && page.text - own.text < 100 && page.landmarks == 0)
    }

    /// Whether the node is the body of an article that a script will reveal. It then holds most of the page's text, and
    /// it is named as content or a script has its id.
    pub(super) fn is_body_to_be_revealed(&self, node: NodeId) -> bool {
        const NAMES: &[&str] = &["content", "article", "story", "entry", "body", "main"];
        let is_in_script = |id: &str| ["\"", "'"].iter().any(|quote| self.scripts().contains(&format!("{id}{quote}")));
        self.within(node).text > 300.max(self.within(0).text / 2)
            && !self.is_named(node, OVERLAY_WORDS)
            && (self.is_named(node, NAMES)
                || self.dom.attr(node, "id").is_some_and(|id| !id.is_empty() && is_in_script(id)))
    }

    /// The text of the page's short scripts.
    fn scripts(&self) -> &str {
        let dom = self.dom;
        self.scripts.get_or_init(|| {
            let mut all = String::new();
            for script in dom.all(Tag::Script).map(|script| dom.raw_text(script)) {
                if script.len() <= MAX_SCRIPT_BYTES / 8 && all.len() <= MAX_SCRIPT_BYTES {
                    all.push_str(script);
                }
            }
            all
        })
    }

    /// Whether a short script in the page names the node and then shows it. A short text does not count: that is a
    /// message such as "sold out", which the script shows only in some cases.
    pub(super) fn is_shown_by_script(&self, node: NodeId) -> bool {
        #[rustfmt::skip]
        const SHOWS: &[&str] = &[
            ".show(", ".fadein(", ".slidedown(", ".style.display", ".style.visibility", ".style.opacity", ".hidden",
            ".removeattr", ".removeclass(", ".classlist.remove(", ".css(",
        ];
        let dom = self.dom;
        if self.within(node).text < 120 || self.is_named(node, OVERLAY_WORDS) {
            return false;
        }
        let scripts = self.scripts();
        let is_shown = |name: &str| {
            self.searches.set(self.searches.get() + 1);
            self.searches.get() <= MAX_SCRIPT_SEARCHES
                && scripts.match_indices(name).take(16).any(|(at, _)| {
                    let after = &scripts[at + name.len()..];
                    let statement = short(after).split([';', '\n']).next().unwrap_or("");
                    scripts[..at].ends_with(['"', '\'', '#', '.'])
                        && after.starts_with(['"', '\''])
                        && mentions(statement, SHOWS)
                        && (mentions(statement, &["remove"])
                            || !mentions(statement, &["none", "'hidden'", "\"hidden\"", "true"]))
                })
        };
        dom.attr(node, "id").into_iter().chain(dom.classes(node).take(2)).any(is_shown)
    }

    fn is_named(&self, node: NodeId, words: &[&str]) -> bool {
        mentions(self.dom.class(node), words) || self.dom.attr(node, "id").is_some_and(|id| mentions(id, words))
    }

    /// Forums such as Discourse serve the whole thread in `noscript`. Elsewhere it asks the reader to enable scripts.
    pub(super) fn noscript_is_content(&self, node: NodeId) -> bool {
        let (own, page) = (self.within(node), self.within(0));
        own.noscript_text > page.text / 2 && (own.noscript_text > 400 || own.landmarks > 0) && {
            own.noscript_text > 1000 || !mentions(&self.dom.text_content(node), &["javascript"])
        }
    }

    pub(super) fn fades_in(&self, node: NodeId, is_animated: bool) -> bool {
        let is_hook = |name: &str| {
            [
                "data-src",
                "data-lazy",
                "data-original",
                "data-w-id",
                "data-aos",
                "data-framer",
                "data-anim",
                "data-sal",
                "data-scroll",
                "data-wow",
            ]
            .iter()
            .any(|hook| name.starts_with(hook))
        };
        is_animated || mentions(self.dom.class(node), FADE_WORDS) || self.dom.attrs(node).any(|(name, _)| is_hook(name))
    }

    pub(super) fn is_tab_panel(&self, node: NodeId) -> bool {
        self.tabs.labels.contains_key(&node)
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
        // A style sheet hides the paragraphs under a question until a script opens its box.
        let is_answer = || {
            let parent = dom.parent(node);
            mentions(short(dom.class(parent)), &["faq", "accordion"])
                && dom.child_elements(parent).next().is_some_and(|first| dom.tag(first).heading_level().is_some())
                && dom.attr(node, "style").or(dom.attr(node, "hidden")).or(dom.attr(node, "class")).is_none()
        };
        is_marked
            || self.is_tab_panel(node)
            || id.is_some_and(|id| self.controlled().contains(id) || id == "more" || is_panel(id))
            || is_panel(dom.class(node))
            || dom.classes(node).any(|class| matches!(class, "tab" | "more"))
            || (is_box && dom.previous_element(node).is_some_and(is_toggle))
            || (dom.tag(node) != Tag::P && is_box && mentions(short(dom.class(dom.parent(node))), PANEL_WORDS))
            || (dom.tag(node) == Tag::P && is_answer())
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

/// The start of a neighbour's string. Many nodes may each read it, so its length must be bounded.
fn short(text: &str) -> &str {
    &text[..text.floor_char_boundary(200)]
}
