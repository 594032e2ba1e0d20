//! Converts a parsed page: reads its metadata, selects its content, renders that as Markdown, and reports what is missing.

mod additions;
mod layout;
mod matching;
mod product_body;

use foldhash::HashSet;
use url::Url;

use crate::content::{self, Choice, Model};
use crate::document::{Document, Error, Metadata, Omitted, OmittedKind};
use crate::html::dom::Tag;
use crate::html::structure::footnotes;
use crate::html::{Page, is_web};
use crate::metadata::json_ld::Items;
use crate::metadata::{self, Reading};
use crate::omitted::{self, Kept};
use crate::options::{Options, Scope};
use crate::pagination;
use crate::records::{self, Byline, Index};
use crate::render::{self, Rendered, Selection, Title};
use crate::text::hash;
use additions::Additions;
use layout::Records;

/// The most links that a document lists.
const MAX_LINKS: usize = 20_000;

impl Page {
    /// Converts the page.
    pub fn convert(&self, options: &Options) -> Result<Document, Error> {
        self.convert_with(options, None)
    }

    /// Converts the page with the given model, or with the built-in one.
    pub(crate) fn convert_with(&self, options: &Options, model: Option<&Model>) -> Result<Document, Error> {
        let reading = metadata::read_in(self, &options.shop);
        let index = self.is_web().then(|| Index::new(self, reading.headline));
        let is_main_content = options.selector.is_none() && options.scope == Scope::Main;
        let records = index
            .as_ref()
            .filter(|_| is_main_content)
            .map_or_else(Records::default, |index| Records::find(index, &reading));
        let links = if options.list_links { self.link_targets() } else { Vec::new() };
        let mut document = Document { links, ..Document::default() };

        let untitled = reading.metadata.title.as_deref().map_or(Title::None, Title::Text);
        let mut selection = Selection { roots: vec![0], footnotes: footnotes::pairs(self), ..Selection::default() };
        if let Some(selector) = &options.selector {
            let (roots, keep) = matching::select(self, selector)?;
            (selection.roots, selection.keep) = (roots, Some(keep));
        } else if is_main_content {
            let for_content = records.for_content(&self.dom);
            let Choice { mut keep, omits_text } =
                content::choose(self, &reading, &selection.footnotes, &for_content, model);
            document.omitted.extend(omits_text.then(|| Omitted::new(OmittedKind::Text)));
            if let Some(index) = &index {
                selection.roles = records.apply(index, &mut keep, options.include_comments);
            }
            product_body::select(&self.dom, &reading.product, &mut keep, &mut selection.roles);
            selection.keep = Some(keep);
            selection.title = reading.headline.map_or(untitled, Title::Hoisted);
        } else {
            selection.title = reading.headline.map_or(untitled, Title::InPlace);
        }
        if let Some(excluded) = &options.exclude {
            matching::exclude(self, excluded, &mut selection)?;
        }
        let Rendered { body, images, anchors } = render::render(self, &selection, options)?;
        (document.body, document.images, document.anchors) = (body, images, anchors);
        document.warnings.extend_from_slice(&reading.product.warnings);
        if let Some(product) = reading.metadata.product.as_ref().filter(|_| is_main_content) {
            product_body::complete(product, &reading.product, &mut document.body, &mut document.anchors)?;
        }
        if document.body.is_empty() && options.selector.is_some() {
            document.warnings.push("the elements that match the selector are hidden or have no text".to_owned());
        }

        if let Some(index) = &index {
            let kept = Kept::new(index, selection.keep.as_deref());
            document.next_url =
                pagination::next_url(index, |link| !is_main_content || records.is_own_pager(&kept, link));
            complete(&mut document, &kept, &reading, &records, options)?;
        }
        document.metadata = reading.metadata;
        // The author and the date of a listing's first item are not those of the page.
        if reading.byline.is_some_and(|node| records.is_in_card(node)) {
            document.metadata.author = None;
        }
        if reading.dateline.is_some_and(|node| records.is_in_card(node)) {
            document.metadata.published = None;
        }
        if let Some(first) = records.discussion.posts.first()
            && Items::gather(reading.declared.iter()).work().is_none_or(|work| work.get("author").is_none())
        {
            credit(&mut document.metadata, &first.byline);
        }
        Ok(document)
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
}

/// Finds the records that the choice of main content is given. Training needs the same input as conversion.
pub(crate) fn find_records(page: &Page, reading: &Reading) -> content::Records {
    Records::find(&Index::new(page, reading.headline), reading).for_content(&page.dom)
}

/// The name and the date nearest to a thread's title are often a forum's owner and the day that a user joined.
fn credit(metadata: &mut Metadata, first_post: &Byline) {
    metadata.author = first_post.author.clone().or(metadata.author.take());
    if let Some(day) = first_post.date.as_deref().and_then(records::day)
        && metadata.published.as_ref().is_none_or(|published| !published.starts_with(&day))
    {
        metadata.published = Some(day);
    }
}

/// Adds the content that the page has only in its data, and lists what the document still lacks.
fn complete(
    document: &mut Document,
    kept: &Kept,
    reading: &Reading,
    records: &Records,
    options: &Options,
) -> Result<(), Error> {
    let page = kept.index.page;
    // A caller who gives a selector has asked for only a part of the page.
    if options.selector.is_none() {
        let items = Items::gather(reading.declared.iter());
        let has_paywall = records.discussion.posts.len() < 2
            && reading.metadata.product.is_none()
            && omitted::has_paywall(kept, &items);
        let additions = Additions::find(kept, reading, &items, &records.discussion, has_paywall);
        additions.append_to(document, page, options)?;
        let comments = records.discussion.comments.len() + additions.comments.len();
        if comments > 0 && !options.include_comments && options.scope == Scope::Main {
            document.omitted.push(Omitted { count: Some(comments as u64), ..Omitted::new(OmittedKind::Comments) });
        }
        if has_paywall {
            document.omitted.push(Omitted::new(OmittedKind::Paywall));
            document.warnings.push("the page has a paywall, so only the start of its text could be read".to_owned());
            document.incomplete = true;
        }
        document.omitted.extend(omitted::find_frames(kept));
        document.omitted.extend(page.is_loading().then(|| Omitted::new(OmittedKind::Loading)));
    }
    let next_button = document.next_url.is_none().then(|| pagination::next_button(kept.index)).flatten();
    document.omitted.extend(omitted::find_more(kept, document.next_url.is_some(), next_button));
    Ok(())
}
