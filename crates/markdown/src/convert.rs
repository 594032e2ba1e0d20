//! Converts a parsed page: reads its metadata, selects its content, and renders that as Markdown.

use foldhash::HashSet;
use url::Url;

use crate::content::Model;
use crate::document::{Document, Error};
use crate::html::dom::{NodeId, Tag};
use crate::html::structure::footnotes;
use crate::html::{Page, Selector, is_web};
use crate::options::{Options, Scope};
use crate::render::{self, Selection, Title};
use crate::text::hash;
use crate::{content, metadata};

/// The most links that a document lists.
const MAX_LINKS: usize = 20_000;

impl Page {
    /// Converts the page.
    pub fn convert(&self, options: &Options) -> Result<Document, Error> {
        self.convert_with(options, None)
    }

    /// Converts the page with the given model, or with the built-in one.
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
        let render::Rendered { body, images, anchors } = render::render(self, &selection, options)?;
        let mut warnings = Vec::new();
        if body.is_empty() && options.selector.is_some() {
            warnings.push("the elements that match the selector are hidden or have no text".to_owned());
        }
        Ok(Document {
            metadata: reading.metadata,
            body,
            images,
            warnings,
            anchors,
            links: self.link_targets(),
            ..Document::default()
        })
    }

    fn link_targets(&self) -> Vec<Url> {
        let mut references = HashSet::default();
        let hrefs = self.dom.all(Tag::A).filter_map(|link| self.dom.attr(link, "href"));
        // A fragment alone is a place in this page, unless it is an app's route.
        let hrefs = hrefs.filter(|href| !href.starts_with('#') || href.starts_with("#/") || href.starts_with("#!"));
        let hrefs = hrefs.filter(|&href| references.insert(href)).take(MAX_LINKS);
        let mut targets: Vec<Url> = hrefs.filter_map(|href| self.resolve(href)).filter(is_web).collect();
        let mut seen = HashSet::default();
        targets.retain(|url| seen.insert(hash(url.as_str().as_bytes())));
        targets
    }

    /// The outermost elements that match, and for each node whether it is inside or around one of them.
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
