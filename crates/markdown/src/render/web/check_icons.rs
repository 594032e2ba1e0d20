//! Reads the ticks and crosses that comparison tables draw as icons. Without them, yes and no are both an empty cell.

use crate::html::Page;
use crate::html::dom::{NodeId, Tag};
use crate::text::squeeze;

const MAX_NODES: usize = 24;
const MAX_LABEL_BYTES: usize = 24;

/// What the icon in a cell without text says: its label, or else the sign that its class names.
pub(crate) fn meaning(page: &Page, cell: NodeId) -> Option<String> {
    let dom = &page.dom;
    let inside = || dom.subtree(cell).skip(1).take(MAX_NODES);
    let is_drawn =
        |&node: &NodeId| !page.is_hidden(node) && matches!(dom.tag(node), Tag::Svg | Tag::I | Tag::Span | Tag::Div);
    if inside().any(|node| matches!(dom.tag(node), Tag::A | Tag::Button | Tag::Input)) {
        return None;
    }
    let label = |icon: NodeId| {
        let title = dom.children(icon).take(4).find(|&inner| dom.tag(inner) == Tag::Title);
        let text =
            dom.attr(icon, "aria-label").or(dom.attr(icon, "title")).or(title.map(|title| dom.raw_text(title)))?;
        Some(squeeze(text, MAX_LABEL_BYTES)).filter(|label| !label.is_empty())
    };
    let named = |icon: NodeId| {
        let names = [Some(dom.class(icon)), dom.attr(icon, "data-icon")].into_iter().flatten();
        names.flat_map(str::split_ascii_whitespace).take(16).filter_map(sign).max()
    };
    // A cross outranks a tick, as in `check check--no`.
    let sign = || inside().filter(is_drawn).filter_map(named).max().map(String::from);
    inside().filter(is_drawn).find_map(label).or_else(sign)
}

fn sign(class: &str) -> Option<char> {
    let words = || class.split(['-', '_']).take(8);
    let is_tick = words().any(|word| matches!(word, "check" | "checkmark" | "tick" | "yes"));
    let is_cross = words().any(|word| matches!(word, "times" | "xmark" | "cross" | "close"))
        || (is_tick && words().any(|word| matches!(word, "no" | "not" | "off" | "false" | "disabled" | "empty")))
        || matches!(class, "lucide-x" | "bi-x" | "bi-x-lg" | "fa-x" | "icon-x" | "icon-no");
    if is_cross { Some('✗') } else { is_tick.then_some('✓') }
}
