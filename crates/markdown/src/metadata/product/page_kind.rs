//! Tells a product page from an article or a listing.

use super::candidates::{Area, Candidate, Role};
use super::signals::Controls;
use super::visible::{STRONG, Visible};
use super::vocabulary::Words;
use crate::html::dom::{NodeId, Tag};
use crate::metadata::declared::Declared;
use crate::metadata::json_ld::is_a;

/// What a page's metadata and URL say that it is.
pub(super) struct PageKind {
    pub(super) says_product: bool,
    /// Whether Open Graph or schema.org calls it an article. Some shops give every page that Open Graph type.
    pub(super) is_article: bool,
    pub(super) declares_article: bool,
    /// Whether the headline is in an `article` element.
    pub(super) is_in_article: bool,
    pub(super) has_product_url: bool,
    pub(super) has_listing_url: bool,
}

impl PageKind {
    pub(super) fn of(declared: &Declared, headline: Option<NodeId>) -> PageKind {
        const PRODUCT: &str = "product|products|produkt*|produit*|producto*|prodott*|produto*|item|itm|dp|p|pd|pdp|\
            goods|sku|ad|classified*|tovar";
        const LISTING: &str = "c|collections|category|categories|kategorie|categorie|categoria|search|tag";
        let (page, dom) = (declared.page, &declared.page.dom);
        let kind = declared.meta(&["og:type"]).unwrap_or_default().to_lowercase();
        let path = page.url.as_ref().map_or("", |url| url.path());
        let folders = path.trim_end_matches('/').rsplit_once('/').map_or("", |(folders, _)| folders);
        let has_product_url = Words::of_text(folders).has(PRODUCT) && !folders.contains("categor");
        let declares_article = declared.items.work().is_some_and(|work| !is_a(work, &["Page", "Review"]));
        PageKind {
            says_product: kind.contains("product") && !kind.contains("group"),
            is_article: kind == "article" || declares_article,
            declares_article,
            is_in_article: headline.is_some_and(|node| dom.ancestors(node).any(|outer| dom.tag(outer) == Tag::Article)),
            has_product_url,
            has_listing_url: !has_product_url
                && folders.rsplit('/').take(1).any(|folder| LISTING.split('|').any(|known| known == folder)),
        }
    }
}

/// Whether the page shows many priced cards, and neither a price nor a cart button of its own before them.
pub(super) fn is_listing(area: &Area, controls: &Controls, visible: Option<&Visible>) -> bool {
    let is_card = |candidate: &&Candidate| {
        candidate.run >= area.headline.1 && (candidate.role == Role::Elsewhere || candidate.is_repeated)
    };
    let cards: Vec<&Candidate> = area.candidates.iter().filter(is_card).collect();
    cards.len() >= 4 && {
        let has_own_cart = controls.cart.len() < 4 && controls.cart.first().is_some_and(|&cart| cart < cards[0].node);
        let has_own_price = visible.is_some_and(|Visible { candidate, score, .. }| {
            *score >= STRONG && !candidate.is_repeated && candidate.run < cards[0].run && candidate.price_max.is_none()
        });
        !has_own_cart && !has_own_price
    }
}
