//! Finds a product's specifications: the pairs of a label and a value in its tables, definition lists and rows.

use super::vocabulary::{SPECIFICATIONS, Words, name};
use crate::html::Page;
use crate::html::dom::{NodeId, Tag};
use crate::metadata::field::MAX_FIELD_BYTES;
use crate::text::is_currency_sign;

pub(super) const MAX_SPECIFICATIONS: usize = 200;
const MAX_LABEL_BYTES: usize = 100;
const MAX_ROW_NODES: usize = 60;
const MAX_GROUPS: usize = 40;
/// The class names of regions whose tables are not about the product.
const OTHER_REGIONS: &str = "related|recommend*|upsell*|review*|comment*|compar*|cart|shipping|delivery|size chart|\
    size guide|cookie*|financ*|credit*";

/// Specifications that stand together on the page, or in its script data.
#[derive(Debug, Default)]
pub(crate) struct Group {
    pub(crate) pairs: Vec<(String, String)>,
    /// The elements that show the pairs and nothing else, in page order.
    pub(crate) rows: Vec<NodeId>,
    /// The table that shows the pairs, if they come from one. Without `rows`, it is written as it is.
    pub(crate) table: Option<NodeId>,
}

impl Group {
    pub(super) fn add(&mut self, pair: Option<(String, String)>, rows: impl IntoIterator<Item = NodeId>) {
        if let Some(pair) = pair {
            self.pairs.push(pair);
            self.rows.extend(rows);
        }
    }
}

/// Returns `None` if the label or the value is empty, or so long that it may have been cut.
pub(super) fn pair(label: &str, value: &str) -> Option<(String, String)> {
    let is_padding = |c: char| c.is_whitespace() || matches!(c, ':' | '：' | '\u{200E}' | '\u{200F}');
    let (label, value) = (label.trim_matches(is_padding), value.trim_matches(is_padding));
    let is_pair = (1..=MAX_LABEL_BYTES).contains(&label.len())
        && (1..MAX_FIELD_BYTES - MAX_LABEL_BYTES - 8).contains(&value.len());
    (is_pair && label.contains(char::is_alphabetic)).then(|| (label.to_owned(), value.to_owned()))
}

/// Splits `label: value`.
pub(super) fn split(text: &str) -> Option<(String, String)> {
    let (label, value) = text.split_once([':', '：'])?;
    pair(label, value).filter(|_| {
        !value.starts_with("//") && !label.ends_with(|c: char| c.is_ascii_digit()) && label.split(' ').count() <= 6
    })
}

/// The groups of specifications after the headline.
///
/// A table or a definition list of pairs counts by its structure. Other rows count only under a class name or a heading
/// that calls them specifications.
pub(super) fn find(page: &Page, headline: NodeId) -> Vec<Group> {
    let dom = &page.dom;
    let (mut groups, mut node, mut named_until) = (Vec::new(), headline + 1, 0);
    while node < dom.len() && groups.len() < MAX_GROUPS {
        let (tag, size) = (dom.tag(node), dom.subtree(node).len());
        if page.is_hidden(node) || matches!(tag, Tag::Nav | Tag::Footer | Tag::Select) {
            node = dom.end(node);
            continue;
        }
        if tag.heading_level().is_some() || tag == Tag::Summary {
            let words = Words::of_text(&page.text_of(node, 80));
            let section = dom.ancestors(node).take(3).find(|&outer| dom.end(outer) > dom.end(node) + 4);
            if words.count() <= 4 && words.has(SPECIFICATIONS) {
                named_until = named_until.max(section.map_or(0, |section| dom.end(section)));
            } else if matches!(tag, Tag::H1 | Tag::H2) {
                named_until = 0;
            }
        } else if tag.is_element() && size >= 5 {
            let names = Words::of_name(&format!("{} {}", dom.class(node), dom.attr(node, "id").unwrap_or("")));
            if names.has(OTHER_REGIONS) && !names.has(name::SPECIFICATIONS) && !matches!(tag, Tag::Form | Tag::Body) {
                node = dom.end(node);
                continue;
            }
            if names.has(name::SPECIFICATIONS) {
                named_until = named_until.max(dom.end(node));
            }
            if let Some(group) = group(page, node, node < named_until) {
                groups.push(group);
                node = dom.end(node);
                continue;
            }
        }
        node += 1;
    }
    groups
}

fn group(page: &Page, container: NodeId, is_named: bool) -> Option<Group> {
    let dom = &page.dom;
    let text = |node: NodeId| page.text_of(node, MAX_FIELD_BYTES);
    let children = |node: NodeId| dom.child_elements(node).filter(|&child| !page.is_hidden(child));
    let mut group = Group::default();
    let mut others = 0;
    match dom.tag(container) {
        Tag::Table => {
            group.table = Some(container);
            let sections = children(container).filter(|&section| dom.tag(section) != Tag::Thead);
            let has_header = children(container).any(|section| dom.tag(section) == Tag::Thead);
            for row in sections.flat_map(children).take(MAX_SPECIFICATIONS) {
                let cells: Vec<NodeId> = children(row).take(7).collect();
                let is_label = |cell: NodeId| dom.tag(cell) == Tag::Th;
                // A row may hold several pairs, if header cells mark the labels.
                let is_pairs = cells.len().is_multiple_of(2)
                    && cells
                        .chunks(2)
                        .all(|cells| !is_label(cells[1]) && (is_label(cells[0]) || children(row).count() == 2));
                let pairs = cells.chunks_exact(2).map(|cells| pair(&text(cells[0]), &text(cells[1])));
                match pairs.collect::<Option<Vec<_>>>().filter(|_| is_pairs && is_plain(page, row)) {
                    Some(pairs) => group.pairs.extend(pairs),
                    None if cells.len() > 2
                        || ((has_header || cells.iter().all(|&cell| is_label(cell))) && !is_named) =>
                    {
                        return None;
                    }
                    None => others += 1,
                }
                if cells.len() > 2 {
                    group.rows = vec![container];
                }
            }
            // A table of two columns is already written with each value beside its label.
            if others > 0 || has_header {
                group.rows.clear();
            }
            if has_header && !is_named {
                return None;
            }
        }
        Tag::Dl => {
            let items = children(container).flat_map(|child| {
                let is_wrapper = dom.tag(child) == Tag::Div;
                children(child).filter(move |_| is_wrapper).chain((!is_wrapper).then_some(child))
            });
            let items: Vec<NodeId> = items.take(2 * MAX_SPECIFICATIONS).collect();
            for entry in items.chunk_by(|_, &next| dom.tag(next) != Tag::Dt) {
                let values: Vec<String> =
                    entry[1..].iter().map(|&value| text(value)).filter(|value| !value.is_empty()).collect();
                let is_pair = dom.tag(entry[0]) == Tag::Dt && entry.iter().all(|&item| is_plain(page, item));
                let pair = pair(&text(entry[0]), &values.join(", "))
                    .filter(|(label, _)| is_pair && !label.ends_with(['?', '？']));
                others += usize::from(pair.is_none());
                group.add(pair, entry.iter().copied());
            }
        }
        _ if is_named => {
            for row in children(container).take(MAX_SPECIFICATIONS) {
                let pair = row_pair(page, row);
                others += usize::from(pair.is_none());
                group.add(pair, [row]);
            }
        }
        _ => return None,
    }
    let min_pairs = if is_named && matches!(dom.tag(container), Tag::Table | Tag::Dl) { 1 } else { 2 };
    let values = || group.pairs.iter().map(|(_, value)| value);
    // Long values are the paragraphs of a description, and other pairs are contacts, questions or price lists.
    let is_short = values().map(|value| value.chars().count()).sum::<usize>()
        < if is_named { 100 } else { 60 } * group.pairs.len();
    let is_other = values().any(|value| value.contains('@') && !value.contains(' '))
        || values().all(|value| value.contains(is_currency_sign))
        || group.pairs.iter().any(|(label, _)| label.ends_with(['?', '？']) && label.len() > 30);
    (group.pairs.len() >= min_pairs && group.pairs.len() >= 2 * others && is_short && !is_other).then_some(group)
}

/// Whether a row is small and has no controls, headings or nested structure, so that its text represents it.
fn is_plain(page: &Page, row: NodeId) -> bool {
    let dom = &page.dom;
    let is_structure = |node: NodeId| {
        matches!(
            dom.tag(node),
            Tag::Select
                | Tag::Input
                | Tag::Table
                | Tag::Dl
                | Tag::Pre
                | Tag::Del
                | Tag::S
                | Tag::Sup
                | Tag::H1
                | Tag::H2
        )
    };
    dom.subtree(row).len() <= MAX_ROW_NODES && !dom.subtree(row).any(|node| is_structure(node) && !page.is_hidden(node))
}

/// Reads a row of two parts, or a row whose text is `label: value`.
fn row_pair(page: &Page, mut row: NodeId) -> Option<(String, String)> {
    let dom = &page.dom;
    if !is_plain(page, row) || dom.subtree(row).skip(1).any(|node| matches!(dom.tag(node), Tag::Li | Tag::Button)) {
        return None;
    }
    let parts = |node: NodeId| -> Vec<(NodeId, String)> {
        let texts = dom.children(node).map(|child| (child, page.text_of(child, MAX_FIELD_BYTES)));
        texts.filter(|(_, text)| !text.is_empty() && text != ":").collect()
    };
    loop {
        return match &parts(row)[..] {
            &[(only, _)] if dom.tag(only).is_element() => {
                row = only;
                continue;
            }
            [(first, label), (second, value)]
                if dom.tag(*first).is_element() && !label.trim_end_matches([':', '：']).contains([':', '：']) =>
            {
                let is_named = |node: NodeId, names: &str| Words::of_name(dom.class(node)).has(names);
                let is_reversed = is_named(*first, "value") && !is_named(*second, "value");
                let has_two_parts =
                    dom.tag(*second).is_element() || label.ends_with([':', '：']) || value.starts_with([':', '：']);
                // Two parts that each hold several texts are columns of rows, not a label and its value.
                let is_label = dom.subtree(*first).filter(|&node| !dom.text(node).trim().is_empty()).count() <= 2
                    && parts(*first).len() <= 1;
                if is_reversed { pair(value, label) } else { pair(label, value) }.filter(|_| has_two_parts && is_label)
            }
            _ if dom.subtree(row).skip(1).any(|node| dom.tag(node).is_block() || dom.tag(node) == Tag::Br) => None,
            _ => split(&page.text_of(row, MAX_FIELD_BYTES)),
        };
    }
}
