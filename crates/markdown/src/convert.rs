//! From a parsed page to a document: read its facts, choose its nodes, write them.

use crate::content::Model;
use crate::document::{Document, Error};
use crate::html::dom::{NodeId, Tag};
use crate::html::structure::footnotes;
use crate::html::{Page, Selector};
use crate::options::{Options, Scope};
use crate::render::{self, Selection, Title};
use crate::{content, metadata};

impl Page {
    /// Converts the page.
    pub fn convert(&self, options: &Options) -> Result<Document, Error> {
        self.convert_with(options, None)
    }

    /// `None` is the built-in model.
    pub(crate) fn convert_with(&self, options: &Options, model: Option<&Model>) -> Result<Document, Error> {
        let reading = metadata::read(self);
        let footnotes = footnotes::pairs(self);
        let untitled = reading.metadata.title.as_deref().map_or(Title::None, Title::Text);
        let (roots, keep, title) = match (&options.selector, options.scope) {
            (Some(selector), _) => {
                let (roots, keep) = self.matching(selector)?;
                (roots, Some(keep), Title::None)
            }
            (None, Scope::Page) => (vec![0], None, reading.headline.map_or(untitled, Title::InPlace)),
            (None, Scope::Main) => (
                vec![0],
                Some(content::choose(self, &reading, &footnotes, model)),
                reading.headline.map_or(untitled, Title::Hoisted),
            ),
        };
        let selection = Selection { roots, keep, title, footnotes, ..Selection::default() };
        let render::Rendered { body, images, .. } = render::render(self, &selection, options)?;
        let mut warnings = Vec::new();
        if body.is_empty() && options.selector.is_some() {
            warnings.push("the elements that match the selector are hidden or have no text".to_owned());
        }
        Ok(Document { metadata: reading.metadata, body, images, warnings, incomplete: false })
    }

    /// The outermost matches, and the nodes in and around them.
    fn matching(&self, selector: &Selector) -> Result<(Vec<NodeId>, Vec<bool>), Error> {
        let dom = &self.dom;
        let (mut roots, mut keep) = (Vec::new(), vec![false; dom.len()]);
        let mut headings = Vec::new();
        let mut matches = selector.matches(dom);
        for node in matches.by_ref() {
            if keep[node] {
                continue;
            }
            keep[dom.subtree(node)].fill(true);
            // Rows, items and lines of code mean little outside the element that holds them.
            let holder = match dom.tag(node) {
                Tag::Tr | Tag::Tbody | Tag::Thead | Tag::Tfoot => {
                    dom.ancestors(node).take(2).find(|&outer| dom.tag(outer) == Tag::Table)
                }
                Tag::Li => Some(dom.parent(node)).filter(|&list| matches!(dom.tag(list), Tag::Ul | Tag::Ol)),
                Tag::Code => Some(dom.parent(node)).filter(|&pre| dom.tag(pre) == Tag::Pre),
                _ => None,
            };
            if let Some(table) = holder.filter(|&holder| dom.tag(holder) == Tag::Table && roots.last() != Some(&holder))
                && let Some(heading) =
                    dom.subtree(table).take(32).find(|&cell| matches!(dom.tag(cell), Tag::Th | Tag::Td))
                && dom.tag(heading) == Tag::Th
                && dom.next_element(heading).is_none_or(|next| dom.tag(next) == Tag::Th)
            {
                headings.push(dom.parent(heading));
            }
            roots.push(holder.unwrap_or(node));
        }
        if matches.gave_up() {
            return Err(Error::TooLarge("the selector takes too much work on this page; try a simpler one".to_owned()));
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
}
