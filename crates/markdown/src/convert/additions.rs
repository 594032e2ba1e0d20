//! Appends the content that was recovered from a page's data to its document.

use foldhash::HashSet;

use crate::document::{Document, Error};
use crate::html::Page;
use crate::html::dom::Tag;
use crate::metadata::Reading;
use crate::metadata::json_ld::Items;
use crate::omitted::Kept;
use crate::options::Options;
use crate::records::{self, Discussion};
use crate::recovered::{self, Fragment};
use crate::render::{self, Role, Selection, Title};

/// A page that shows fewer letters may be a thread whose posts a script has yet to draw.
const NEARLY_EMPTY: u32 = 200;

#[derive(Default)]
pub(super) struct Additions {
    content: Vec<Fragment>,
    pub(super) comments: Vec<Fragment>,
}

impl Additions {
    pub(super) fn find(
        kept: &Kept,
        reading: &Reading,
        items: &Items,
        discussion: &Discussion,
        has_paywall: bool,
    ) -> Additions {
        let (index, title) = (kept.index, reading.metadata.title.as_deref());
        let mut additions = Additions::default();
        let is_thread = records::is_thread_page(index.page, items) && reading.metadata.product.is_none();
        let declared = recovered::declared_posts(items, is_thread, reading.metadata.product.is_some());
        if is_thread {
            if declared.len() > discussion.posts.len() + discussion.comments.len() {
                additions.content = recovered::posts_not_shown(index, &declared);
            }
        } else if discussion.posts.is_empty() && discussion.comments.is_empty() {
            additions.comments = recovered::posts_not_shown(index, &declared);
        }
        // What a site withholds from readers behind a paywall is not taken from its data either.
        if has_paywall || !additions.content.is_empty() || discussion.posts.len() >= 2 {
            return additions;
        }
        let posts = || recovered::posts_in_scripts(index, title.unwrap_or(""));
        if is_thread {
            additions.content = posts();
        }
        if additions.content.is_empty() && discussion.posts.is_empty() {
            let article = || recovered::find_article(index, items, title, &kept.texts, kept.size);
            additions.content.extend(recovered::find_recipe(index.dom, items, &kept.texts).or_else(article));
        }
        if additions.content.is_empty() && !is_thread && kept.size < NEARLY_EMPTY && reading.metadata.product.is_none()
        {
            additions.content = posts();
        }
        additions
    }

    pub(super) fn append_to(&self, document: &mut Document, page: &Page, options: &Options) -> Result<(), Error> {
        let comments = self.comments.iter().filter(|_| options.include_comments);
        let images = document.images.len();
        // Each fragment is parsed alone, so that an unclosed tag in one post cannot reach into the next.
        for fragment in self.content.iter().chain(comments) {
            let part = Page::parse_str(&fragment.html, page.base.as_ref())?;
            // The document has its title, so the fragment's headings start at level 2.
            let mut selection = Selection { roots: vec![0], title: Title::Text(""), ..Selection::default() };
            if let (Some(byline), Some(body)) = (&fragment.byline, part.dom.all(Tag::Body).next()) {
                selection.roles.insert(body, Role::Post { heading: byline.heading() });
            }
            let rendered = render::render(&part, &selection, options)?;
            if !document.body.is_empty() && !rendered.body.is_empty() {
                document.body.push('\n');
            }
            document.body.push_str(&rendered.body);
            document.images.extend(rendered.images);
        }
        if document.images.len() > images {
            let mut seen = HashSet::default();
            document.images.retain(|url| seen.insert(url.clone()));
        }
        Ok(())
    }
}
