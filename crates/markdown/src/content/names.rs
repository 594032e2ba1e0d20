//! Reads an element's tag, role, class and id, to find which region of the page it is in.

use std::ops::Range;

use bitflags::bitflags;

use crate::html::dom::{ByClass, Dom, NodeId, Tag};
use crate::records::labels;
use crate::text::{HASH_START, mix};

const MAX_NAME_BYTES: usize = 160;

bitflags! {
    /// Regions of a page that most sites mark in the same way: by a tag or role, or by a word in a class or id
    /// (`NAMED_*`). An element is also in the regions of its ancestors.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Regions: u64 {
        const MAIN = 1;
        const ARTICLE = 1 << 1;
        const NAV = 1 << 2;
        const HEADER = 1 << 3;
        const FOOTER = 1 << 4;
        const ASIDE = 1 << 5;
        const FORM = 1 << 6;
        const DIALOG = 1 << 7;
        const LIST = 1 << 8;
        const TABLE = 1 << 9;
        const FIGURE = 1 << 10;
        const QUOTE = 1 << 11;
        const NAMED_NAV = 1 << 12;
        const NAMED_FOOTER = 1 << 13;
        const NAMED_SIDEBAR = 1 << 14;
        const NAMED_COMMENT = 1 << 15;
        const NAMED_RELATED = 1 << 16;
        const NAMED_PROMOTION = 1 << 17;
        const NAMED_POPUP = 1 << 18;
        const NAMED_BYLINE = 1 << 19;
        const NAMED_BODY = 1 << 20;
        const NAMED_PRODUCT = 1 << 21;
        const NAMED_REVIEW = 1 << 22;
        const NAMED_CARD = 1 << 23;
        const NAMED_HIDDEN = 1 << 24;
        const NAMED_FILTER = 1 << 25;
        const NAMED_POST = 1 << 26;
        const NAMED_DETAILS = 1 << 27;
        const NAMED_CAPTION = 1 << 28;
        const NAMED_DESCRIPTION = 1 << 29;
        const NAMED_VARIANT = 1 << 30;
        const NAMED_PURCHASE = 1 << 31;
        const NAMED_INGREDIENTS = 1 << 32;
        const NAMED_STEPS = 1 << 33;
        const NAMED_FEEDBACK = 1 << 34;
        const NAMED_STOCK = 1 << 35;
        const NAMED_SPONSORED = 1 << 36;
        /// A strip that repeats its text, so that it can scroll without a gap.
        const NAMED_MARQUEE = 1 << 37;
    }
}

impl Regions {
    pub(super) const AROUND_CONTENT: Regions = Self::NAV.union(Self::FOOTER).union(Self::ASIDE).union(Self::DIALOG);
    pub(super) const NAMED_CLUTTER: Regions = Self::NAMED_NAV
        .union(Self::NAMED_FOOTER)
        .union(Self::NAMED_SIDEBAR)
        .union(Self::NAMED_COMMENT)
        .union(Self::NAMED_RELATED)
        .union(Self::NAMED_PROMOTION)
        .union(Self::NAMED_POPUP)
        .union(Self::NAMED_BYLINE)
        .union(Self::NAMED_HIDDEN)
        .union(Self::NAMED_FEEDBACK);
}

/// Returns the region that the element's tag or ARIA role opens.
pub(super) fn semantic_region(dom: &Dom, node: NodeId) -> Regions {
    region_of(dom.tag(node), dom.attr(node, "role"))
}

/// Returns whether a text is the title of a product's description or specifications. A popup needs a more exact title,
/// because a cookie notice has "Details" too.
pub(super) fn is_details_title(text: &str, is_popup: bool) -> bool {
    const GENERAL_TITLES: &[&str] = &["description", "details", "features", "beschreibung", "descripción", "описание"];
    #[rustfmt::skip]
    const TITLES: &[&str] = &[
        "product description", "product details", "product information", "specifications", "specs",
        "tech specs", "technical specifications", "measurements", "dimensions", "ingredients", "materials & care",
        "produktbeschreibung", "produktdetails", "technische daten", "maße", "caractéristiques",
        "características", "detalles del producto", "характеристики", "商品详情", "商品介绍", "规格参数", "产品参数", "商品説明", "仕様",
    ];
    let is_title = |title: &str| TITLES.contains(&title) || (!is_popup && GENERAL_TITLES.contains(&title));
    text.len() < 60 && is_title(&labels::normalize(text))
}

fn region_of(tag: Tag, role: Option<&str>) -> Regions {
    match (tag, role.unwrap_or("")) {
        (Tag::Main, _) | (_, "main") => Regions::MAIN,
        (Tag::Article, _) | (_, "article") => Regions::ARTICLE,
        (Tag::Nav, _) | (_, "navigation" | "menu" | "menubar" | "search") => Regions::NAV,
        (Tag::Header, _) | (_, "banner") => Regions::HEADER,
        (Tag::Footer, _) | (_, "contentinfo") => Regions::FOOTER,
        (Tag::Aside, _) | (_, "complementary") => Regions::ASIDE,
        (Tag::Dialog, _) | (_, "dialog" | "alertdialog") => Regions::DIALOG,
        (Tag::Form, _) => Regions::FORM,
        (Tag::Li | Tag::Dl, _) => Regions::LIST,
        (Tag::Table, _) => Regions::TABLE,
        (Tag::Figure, _) => Regions::FIGURE,
        (Tag::Blockquote, _) => Regions::QUOTE,
        _ => Regions::empty(),
    }
}

fn named(previous: &[u8], word: &[u8]) -> Regions {
    match word {
        b"nav" | b"navbar" | b"navigation" | b"menu" | b"breadcrumb" | b"breadcrumbs" | b"crumb" | b"pagination"
        | b"pager" | b"toc" | b"navheader" | b"navfooter" | b"subnav" | b"megamenu" => Regions::NAMED_NAV,
        b"footer" | b"foot" | b"ft" | b"copyright" => Regions::NAMED_FOOTER,
        b"sidebar" | b"side" | b"aside" | b"rail" => Regions::NAMED_SIDEBAR,
        b"comment" | b"comments" | b"commentlist" | b"respond" | b"disqus" => Regions::NAMED_COMMENT,
        b"related" | b"recommend" | b"recommended" | b"recommendations" | b"popular" | b"trending" | b"recent"
        | b"hot" | b"similar" | b"upsell" | b"upsells" | b"crosssell" | b"recommendation" | b"recently" => {
            Regions::NAMED_RELATED
        }
        b"share" | b"sharing" | b"social" | b"newsletter" | b"subscribe" | b"promo" | b"ad" | b"ads" | b"advert"
        | b"advertisement" | b"cta" | b"signup" | b"sponsor" => Regions::NAMED_PROMOTION,
        b"cookie" | b"cookies" | b"consent" | b"modal" | b"popup" | b"drawer" | b"gdpr" | b"login" | b"tooltip" => {
            Regions::NAMED_POPUP
        }
        b"author" | b"byline" | b"meta" | b"bio" | b"signature" | b"tags" => Regions::NAMED_BYLINE,
        b"content" | b"body" | b"text"
            if matches!(
                previous,
                b"article" | b"entry" | b"post" | b"story" | b"rich" | b"markdown" | b"news" | b"blog"
            ) =>
        {
            Regions::NAMED_BODY
        }
        b"prose" | b"richtext" | b"wysiwyg" | b"rte" => Regions::NAMED_BODY,
        b"product" | b"products" | b"pdp" | b"goods" => Regions::NAMED_PRODUCT,
        b"review" | b"reviews" | b"testimonial" | b"testimonials" => Regions::NAMED_REVIEW,
        b"card" | b"teaser" | b"tile" | b"carousel" | b"slider" | b"swiper" => Regions::NAMED_CARD,
        b"hidden" | b"hide" if previous != b"overflow" => Regions::NAMED_HIDDEN,
        b"filter" | b"filters" | b"facet" | b"facets" | b"sort" => Regions::NAMED_FILTER,
        b"message" | b"reply" | b"answer" | b"thread" | b"topic" | b"forum" | b"postbody" => Regions::NAMED_POST,
        b"spec" | b"specs" | b"specification" | b"specifications" | b"attributes" => Regions::NAMED_DETAILS,
        b"caption" | b"credit" | b"credits" | b"figcaption" => Regions::NAMED_CAPTION,
        b"description" | b"desc" | b"overview" | b"features" => Regions::NAMED_DESCRIPTION,
        b"variant" | b"variants" | b"variation" | b"variations" | b"swatch" | b"swatches" => Regions::NAMED_VARIANT,
        b"cart" | b"basket" | b"shipping" | b"delivery" | b"returns" | b"payment" | b"pickup" | b"wishlist"
        | b"quantity" | b"financing" => Regions::NAMED_PURCHASE,
        b"ingredient" | b"ingredients" => Regions::NAMED_INGREDIENTS,
        b"instruction" | b"instructions" | b"directions" | b"step" | b"steps" | b"preparation" | b"method" => {
            Regions::NAMED_STEPS
        }
        b"stock" | b"instock" | b"outofstock" | b"availability" => Regions::NAMED_STOCK,
        b"marquee" => Regions::NAMED_MARQUEE,
        b"bar" if matches!(previous, b"promo" | b"announcement") => Regions::NAMED_MARQUEE,
        b"sponsored" => Regions::NAMED_SPONSORED,
        b"tip" if previous == b"tool" => Regions::NAMED_POPUP,
        b"infotip" | b"popover" => Regions::NAMED_POPUP,
        b"feedback" | b"helpful" => Regions::NAMED_FEEDBACK,
        _ => Regions::empty(),
    }
}

/// Reads the names of a page's elements.
pub(super) struct NameReader<'a> {
    dom: &'a Dom,
    /// The tokens of each class list, and its regions.
    classes: ByClass<(Range<usize>, Regions)>,
}

impl<'a> NameReader<'a> {
    pub(super) fn new(dom: &'a Dom) -> Self {
        NameReader { dom, classes: ByClass::new(dom) }
    }

    /// Appends a token for the element's tag and for each word of its names other than its classes, and returns the
    /// regions that those open.
    pub(super) fn read(&self, node: NodeId, tokens: &mut Vec<u32>) -> Regions {
        let (dom, tag) = (self.dom, self.dom.tag(node));
        if !has_names(tag) {
            return Regions::empty();
        }
        tokens.push(token(1, dom.name(node).as_bytes()));
        let mut regions = region_of(tag, None);
        if !dom.may_have_attr(node, &["role", "id", "itemprop", "data-testid", "data-component", "slot"]) {
            return regions;
        }
        for (name, value) in dom.attrs(node) {
            match name {
                "role" => regions |= region_of(Tag::Div, Some(value)),
                // A section's id usually repeats its heading, such as `share-the-harvest`.
                "id" if tag.heading_level().is_some() || (tag == Tag::Section && value.len() > 14) => {}
                "id" | "itemprop" | "data-testid" | "data-component" => regions |= read_words(value, tokens),
                "slot" if tag == Tag::Other => regions |= read_words(value, tokens),
                _ => {}
            }
        }
        regions
    }

    /// Returns the tokens of the element's classes, which it appends if they are new, and the regions that they open.
    pub(super) fn read_classes(&mut self, node: NodeId, tokens: &mut Vec<u32>) -> (Range<usize>, Regions) {
        if !has_names(self.dom.tag(node)) {
            return (0..0, Regions::empty());
        }
        self.classes.get(self.dom, node, || {
            let (start, regions) = (tokens.len(), read_words(self.dom.class(node), tokens));
            (start..tokens.len(), regions)
        })
    }
}

/// The classes of `body` describe the layout, such as `has-sidebar`, and would put the whole page in that region.
fn has_names(tag: Tag) -> bool {
    !matches!(tag, Tag::Root | Tag::Html | Tag::Body)
}

fn token(kind: u64, word: &[u8]) -> u32 {
    (word.iter().fold(mix(HASH_START, kind), |hash, &byte| mix(hash, byte.into())) >> 16) as u32
}

/// Appends a token for each word and each pair of words in a name, and returns the regions that they open.
fn read_words(name: &str, tokens: &mut Vec<u32>) -> Regions {
    let bytes = &name.as_bytes()[..name.len().min(MAX_NAME_BYTES)];
    let mut lower = [0; MAX_NAME_BYTES];
    lower[..bytes.len()].copy_from_slice(bytes);
    lower.make_ascii_lowercase();
    let (mut regions, mut start, mut previous) = (Regions::empty(), 0, &lower[..0]);
    for at in 0..=bytes.len() {
        let byte = bytes.get(at).copied().unwrap_or(b' ');
        let is_camel_case_start = byte.is_ascii_uppercase() && at > 0 && bytes[at - 1].is_ascii_lowercase();
        if byte.is_ascii_alphabetic() && !is_camel_case_start {
            continue;
        }
        let word = &lower[start..at];
        if word.len() >= 2 {
            let own = token(2, word);
            tokens.push(own);
            if !previous.is_empty() {
                tokens.push(own ^ token(3, previous));
            }
            regions |= named(previous, word);
            previous = word;
        }
        if byte == b' ' {
            previous = &[];
        }
        start = if is_camel_case_start { at } else { at + 1 };
    }
    regions
}
