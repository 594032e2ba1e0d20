//! Pairs the labels of tabs with their panels.
//!
//! Most tab markup puts all labels ahead of all panels, and hides every panel but one.

use std::cell::OnceCell;

use foldhash::HashMap;

use super::dom::{ByClass, Dom, NodeId, Tag};
use crate::text::{has_word, mentions};

const TAB_WORDS: &[&str] = &["tab", "tabs", "tabbed", "tablist", "tabset", "tabbar", "tabnav", "tabgroup"];
const MAX_TABS: usize = 40;
const MAX_LABEL_NODES: usize = 24;
const MAX_LABEL_BYTES: usize = 100;
/// Further tab bars of one page are not paired.
const MAX_BARS: usize = 2000;

#[derive(Debug, Default)]
pub(crate) struct Tabs {
    /// The panel of each label.
    pub(crate) panels: HashMap<NodeId, NodeId>,
    /// The label of each panel. A panel that names itself in an attribute is its own label.
    pub(crate) labels: HashMap<NodeId, NodeId>,
}

impl Tabs {
    pub(super) fn find(dom: &Dom) -> Tabs {
        let (mut tabs, mut bars) = (Tabs::default(), 0);
        let (ids, mut named) = (OnceCell::new(), ByClass::new(dom));
        let by_id = |id: &str| {
            let all = || (0..dom.len()).rev().filter_map(|node| Some((dom.attr(node, "id")?, node))).collect();
            let ids: &HashMap<&str, NodeId> = ids.get_or_init(all);
            ids.get(id).copied()
        };
        for node in (0..dom.len()).filter(|&node| dom.tag(node).is_block() || dom.tag(node) == Tag::Other) {
            let role = dom.attr(node, "role");
            let class = dom.class(node);
            let is_named = named.get(dom, node, || {
                ((class.contains("tab") || class.contains("Tab")) && has_word(class, TAB_WORDS))
                    || class.contains("code-group")
            }) || (dom.tag(node) == Tag::Other && has_word(dom.name(node), TAB_WORDS));
            if (role == Some("tabpanel") || is_named) && own_title(dom, node).is_some() && is_panel(dom, node) {
                tabs.labels.entry(node).or_insert(node);
            }
            let may_be_bar = is_named && !has_word(class, &["content", "pane", "panel", "panels", "body"]);
            if (role == Some("tablist") || may_be_bar) && !tabs.labels.contains_key(&node) && bars < MAX_BARS {
                bars += 1;
                tabs.pair(dom, node, &by_id);
            }
        }
        tabs
    }

    fn pair(&mut self, dom: &Dom, bar: NodeId, by_id: &impl Fn(&str) -> Option<NodeId>) {
        // In this markup each radio button and label already stands before its panel.
        for label in dom.child_elements(bar).take(3 * MAX_TABS).filter(|&child| dom.tag(child) == Tag::Label) {
            let follows_radio =
                dom.previous_element(label).is_some_and(|input| dom.attr(input, "type") == Some("radio"));
            let is_last = |panel: NodeId| dom.next_element(panel).is_none_or(|next| dom.tag(next) == Tag::Input);
            let is_first = |label: NodeId| {
                dom.previous_element(label)
                    .and_then(|input| dom.previous_element(input))
                    .is_none_or(|before| dom.tag(before) != Tag::Label)
            };
            let panel = dom.next_element(label).filter(|&panel| dom.tag(panel).is_block() && is_last(panel));
            if let Some(panel) = panel.filter(|_| follows_radio && is_first(label)) {
                self.add(label, panel);
            }
        }
        let labels = labels_in(dom, bar);
        let is_declared = dom.attr(bar, "role") == Some("tablist");
        if (labels.len() < 2 && !is_declared) || labels.iter().any(|label| self.panels.contains_key(label)) {
            return;
        }
        let named = |&label: &NodeId| {
            let panel = dom.subtree(label).find_map(|inner| by_id(target_id(dom, inner)?))?;
            (panel >= dom.end(label) && is_panel(dom, panel)).then_some(panel)
        };
        let mut panels: Vec<Option<NodeId>> = labels.iter().map(named).collect();
        if panels.iter().all(Option::is_none) {
            let Some(in_order) = panels_after(dom, bar, &labels) else { return };
            panels = in_order.into_iter().map(|panel| panel.filter(|panel| !self.labels.contains_key(panel))).collect();
        }
        // When several tabs filter one panel, the selected tab names it.
        let mut pairs: Vec<_> =
            labels.into_iter().zip(panels).filter_map(|(label, panel)| Some((label, panel?))).collect();
        pairs.sort_by_key(|&(label, _)| !is_selected(dom, label));
        pairs.into_iter().for_each(|(label, panel)| self.add(label, panel));
    }

    fn add(&mut self, label: NodeId, panel: NodeId) {
        self.panels.insert(label, panel);
        self.labels.entry(panel).or_insert(label);
    }
}

/// The title that a panel has in an attribute, for a script to build the tab bar from.
pub(crate) fn own_title(dom: &Dom, panel: NodeId) -> Option<&str> {
    let names = ["data-title", "data-label", "data-tab-title", "data-tab-name", "label", "title"];
    names.into_iter().find_map(|name| dom.attr(panel, name)).filter(|title| title.len() <= MAX_LABEL_BYTES)
}

/// The labels in a tab bar. It is empty if the element holds anything else, such as links to other pages.
fn labels_in(dom: &Dom, mut bar: NodeId) -> Vec<NodeId> {
    let has_text = |&node: &NodeId| {
        !dom.tag(node).is_unrendered()
            && dom.subtree(node).take(64).any(|inner| !dom.text(inner).trim_ascii().is_empty())
    };
    let is_label = |&node: &NodeId| {
        let leaves_page = |inner: NodeId| {
            dom.attr(inner, "href").is_some_and(|href| !href.contains('#') && !href.starts_with("javascript:"))
                && dom.attr(inner, "role") != Some("tab")
        };
        let is_control = matches!(dom.tag(node), Tag::A | Tag::Button | Tag::Label | Tag::Li)
            || dom.subtree(node).take(4).any(|inner| is_tab(dom, inner))
            || (has_word(dom.class(node), &["tab", "tabs"])
                && !has_word(dom.class(node), &["content", "pane", "panel", "body"])
                && dom.subtree(node).skip(1).take(MAX_LABEL_NODES).all(|inner| !dom.tag(inner).is_block()));
        is_control
            && dom.subtree(node).len() <= MAX_LABEL_NODES
            && dom.subtree(node).map(|inner| dom.text(inner).trim_ascii().len()).sum::<usize>() <= MAX_LABEL_BYTES
            && !dom.subtree(node).any(|inner| leaves_page(inner) || matches!(dom.tag(inner), Tag::Pre))
            && dom.attr(node, "role") != Some("tabpanel")
    };
    for _ in 0..3 {
        let mut children: Vec<NodeId> = dom.child_elements(bar).take(3 * MAX_TABS).filter(has_text).collect();
        // The labels may share their parent with the panels.
        let leading = children.iter().take_while(|&&child| dom.tag(child) == Tag::Label || is_tab(dom, child)).count();
        if leading > 1 {
            children.truncate(leading);
        }
        match children[..] {
            [only] if dom.tag(only).is_block() && dom.tag(only) != Tag::Li && dom.attr(only, "role") != Some("tab") => {
                bar = only
            }
            _ if children.len() <= MAX_TABS && children.iter().all(is_label) => return children,
            _ => break,
        }
    }
    Vec::new()
}

fn is_tab(dom: &Dom, node: NodeId) -> bool {
    dom.attr(node, "role") == Some("tab") || dom.name(node).ends_with("-tab")
}

fn target_id(dom: &Dom, node: NodeId) -> Option<&str> {
    let fragment = |name| dom.attr(node, name)?.strip_prefix('#');
    dom.attr(node, "aria-controls").or_else(|| ["data-bs-target", "data-target", "href"].into_iter().find_map(fragment))
}

fn is_selected(dom: &Dom, label: NodeId) -> bool {
    dom.subtree(label).any(|inner| dom.attr(inner, "aria-selected") == Some("true"))
}

fn is_panel(dom: &Dom, node: NodeId) -> bool {
    let is_named = |name: &str| {
        has_word(name, &["tab", "tabs", "tabbed", "pane", "panel", "blocks"])
            || mentions(name, &["tabpane", "tabcontent", "tabitem", "code-group"])
    };
    dom.attr(node, "role") == Some("tabpanel")
        || is_named(dom.class(node))
        || is_named(dom.class(dom.parent(node)))
        || is_named(dom.name(node))
}

/// The panels that follow a tab bar, one for each label and in their order.
fn panels_after(dom: &Dom, bar: NodeId, labels: &[NodeId]) -> Option<Vec<Option<NodeId>>> {
    let is_box = |&node: &NodeId| dom.tag(node).is_block() || dom.tag(node) == Tag::Other;
    let fits = |group: &[NodeId]| {
        group.len() == labels.len()
            && group.iter().all(|&node| dom.name(node) == dom.name(group[0]) && is_panel(dom, node))
    };
    let last = *labels.last()?;
    let mut only_panel = None;
    for outer in [last]
        .into_iter()
        .chain(dom.ancestors(last).take_while(|&outer| outer >= bar))
        .chain(dom.ancestors(bar).take(3))
    {
        let siblings: Vec<NodeId> = dom.next_elements(outer).take(3 * MAX_TABS).filter(is_box).collect();
        let declared: Vec<NodeId> =
            siblings.iter().copied().filter(|&node| dom.attr(node, "role") == Some("tabpanel")).collect();
        only_panel = only_panel.or(Some(&declared).filter(|found| found.len() == 1).map(|found| found[0]));
        let wrapped = siblings.iter().take(3).filter(|node| !declared.contains(node)).map(|&wrapper| {
            let single = |&outer: &NodeId| {
                dom.child_elements(outer).next().filter(|_| dom.child_elements(outer).nth(1).is_none())
            };
            let inner = std::iter::successors(Some(wrapper), single).take(if labels.len() > 1 { 3 } else { 1 }).last();
            dom.child_elements(inner.unwrap_or(wrapper)).take(3 * MAX_TABS).filter(is_box).collect::<Vec<_>>()
        });
        let mut groups = [declared.clone(), siblings.clone()].into_iter().chain(wrapped);
        if let Some(group) = groups.find(|group| fits(group)) {
            return Some(group.into_iter().map(Some).collect());
        }
        if outer <= bar
            && !siblings.is_empty()
            && siblings.iter().any(|&node| dom.subtree(node).len() > MAX_LABEL_NODES)
        {
            break;
        }
    }
    // Some frameworks render only the selected tab's panel.
    let panel = only_panel?;
    Some(labels.iter().map(|&label| is_selected(dom, label).then_some(panel)).collect())
}
