//! Reads an icon that says yes or no only by contrast with the icons that open the rows around it.

use super::check_icons::{self, Cell, is_icon, ligature, shape};
use super::icon_names::is_no_beside_ticks;
use crate::html::Page;
use crate::html::dom::{NodeId, Tag};
use crate::text::{hash, mix};

const MAX_ROWS: usize = 30;
/// How far into a row its icon and its text are looked for.
const SEARCHED_NODES: usize = 16;

/// What the icon that opens a row shows: a cross, or one of the two shapes that its list has.
pub(crate) fn by_contrast(page: &Page, icon: NodeId) -> Option<Cell> {
    let dom = &page.dom;
    if !could_open_row(page, icon) {
        return None;
    }
    let is_its_row = |&row: &NodeId| dom.tag(row).is_block() && opening_icon(page, row) == Some(icon);
    let row = dom.ancestors(icon).take(3).find(is_its_row)?;
    // A list item may wrap its icon and its text together.
    let row = Some(dom.parent(row)).filter(|outer| dom.tag(*outer) == Tag::Li && is_its_row(outer)).unwrap_or(row);
    let others = dom.children(dom.parent(row)).take(2 * MAX_ROWS).filter(|&other| other != row);
    let others = others.filter(|&other| dom.tag(other) == dom.tag(row) && !page.is_hidden(other));
    let mut icons: Vec<NodeId> = others.filter_map(|other| opening_icon(page, other)).collect();
    let sign = |icon: NodeId| check_icons::answer(page, icon, true);
    let has_tick = icons.iter().any(|&other| sign(other).as_deref() == Some("✓"));
    let mut names = dom.classes(icon).take(16).chain(dom.attr(icon, "data-testid")).chain(ligature(dom, icon));
    if has_tick && (sign(icon).as_deref() == Some("✗") || names.any(is_no_beside_ticks)) {
        return Some(Cell::Named("✗".to_owned()));
    }

    // One shape is a bullet, and three or more are illustrations. A colour that a class gives counts as a shape.
    let look = |icon: NodeId| shape(dom, icon).map(|shape| mix(shape, hash(dom.class(icon).as_bytes())));
    icons.push(icon);
    let mut looks = icons.iter().map(|&icon| look(icon)).collect::<Option<Vec<u64>>>()?;
    looks.sort_unstable();
    looks.dedup();
    let is_unnamed_list = dom.tag(row) == Tag::Li && dom.tag(icon) == Tag::Svg && icons.len() > 2;
    look(icon).filter(|_| looks.len() == 2 && (has_tick || is_unnamed_list)).map(Cell::Shape)
}

fn could_open_row(page: &Page, node: NodeId) -> bool {
    let dom = &page.dom;
    (matches!(dom.tag(node), Tag::Svg | Tag::I) || (dom.tag(node) == Tag::Span && ligature(dom, node).is_some()))
        && !page.is_hidden(node)
        && is_icon(page, node)
}

/// The icon before a row's text, unless the row starts with a link or a control.
fn opening_icon(page: &Page, row: NodeId) -> Option<NodeId> {
    let dom = &page.dom;
    let is_text = |node: NodeId| !page.is_hidden(node) && !dom.text(node).trim().is_empty();
    let is_control = |node: NodeId| matches!(dom.tag(node), Tag::A | Tag::Button | Tag::Label | Tag::Summary);
    let ends_search = |&node: &NodeId| is_text(node) || is_control(node);
    let mut start = dom.subtree(row).take(SEARCHED_NODES).take_while(|node| !ends_search(node));
    let icon = start.find(|&node| could_open_row(page, node))?;
    let next = (dom.end(icon)..dom.end(row)).take(SEARCHED_NODES).find(ends_search)?;
    is_text(next).then_some(icon)
}
