//! Narrows a conversion by the caller's CSS selectors.

use crate::content;
use crate::document::Error;
use crate::html::dom::{NodeId, Tag};
use crate::html::{Page, Selector};
use crate::render::{Selection, Title};

fn too_much_work() -> Error {
    Error::TooLarge("the selector takes too much work on this page; try a simpler one".to_owned())
}

/// The outermost elements that match, and for each node whether it is inside or around one of them.
pub(super) fn select(page: &Page, selector: &Selector) -> Result<(Vec<NodeId>, Vec<bool>), Error> {
    let dom = &page.dom;
    let (mut roots, mut keep) = (Vec::new(), vec![false; dom.len()]);
    let mut headings = Vec::new();
    let mut matches = selector.matches(dom);
    for node in matches.by_ref() {
        if keep[node] {
            continue;
        }
        keep[dom.subtree(node)].fill(true);
        // A row, a list item or a piece of code needs its table, list or `pre` to be rendered as one.
        let holder = match dom.tag(node) {
            Tag::Tr | Tag::Tbody | Tag::Thead | Tag::Tfoot => {
                dom.ancestors(node).take(2).find(|&outer| dom.tag(outer) == Tag::Table)
            }
            Tag::Li => Some(dom.parent(node)).filter(|&list| matches!(dom.tag(list), Tag::Ul | Tag::Ol)),
            Tag::Code => Some(dom.parent(node)).filter(|&pre| dom.tag(pre) == Tag::Pre),
            _ => None,
        };
        if let Some(table) = holder.filter(|&holder| dom.tag(holder) == Tag::Table && roots.last() != Some(&holder))
            && let Some(heading) = dom.subtree(table).take(32).find(|&cell| matches!(dom.tag(cell), Tag::Th | Tag::Td))
            && dom.tag(heading) == Tag::Th
            && dom.next_element(heading).is_none_or(|next| dom.tag(next) == Tag::Th)
        {
            headings.push(dom.parent(heading));
        }
        roots.push(holder.unwrap_or(node));
    }
    if matches.gave_up() {
        return Err(too_much_work());
    }
    if roots.is_empty() {
        return Err(Error::SelectorNotFound(selector.as_str().to_owned()));
    }
    headings.sort_unstable();
    headings.dedup();
    headings.into_iter().for_each(|row| keep[dom.subtree(row)].fill(true));
    content::keep_ancestors(dom, &mut keep);
    roots.sort_unstable();
    roots.dedup_by(|inner, outer| *inner < dom.end(*outer));
    Ok((roots, keep))
}

/// Removes the elements that match from the selection.
pub(super) fn exclude(page: &Page, selector: &Selector, selection: &mut Selection) -> Result<(), Error> {
    let dom = &page.dom;
    let keep = selection.keep.get_or_insert_with(|| vec![true; dom.len()]);
    let (mut matches, mut end) = (selector.matches(dom), 0);
    for node in matches.by_ref() {
        if node >= end {
            keep[dom.subtree(node)].fill(false);
            end = dom.end(node);
        }
    }
    if let Title::Hoisted(headline) = selection.title
        && !keep[headline]
    {
        selection.title = Title::InPlace(headline);
    }
    if matches.gave_up() { Err(too_much_work()) } else { Ok(()) }
}
