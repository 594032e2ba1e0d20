//! Decides whether a page sells one product, and combines what its declarations, script data and text say about it.

use super::candidates::{Area, Candidate, Role};
use super::offer::{is_same, number};
use super::page_kind::{PageKind, is_listing};
use super::schema::{self, Declaration, merge};
use super::shapes;
use super::signals::{Controls, is_price_on_request, may_sell};
use super::site::SiteProduct;
use super::specifications::{self, Group, MAX_SPECIFICATIONS};
use super::visible::{self, CERTAIN, STRONG, Visible};
use super::vocabulary::{BRAND, SKU, Words};
use crate::document::{PriceSource, Product};
use crate::html::Page;
use crate::html::dom::{NodeId, Tag};
use crate::metadata::amount;
use crate::metadata::declared::Declared;

const MAX_VARIANTS: usize = 100;
/// An amount this many texts from the headline, or fewer, can confirm a declared price.
const CONFIRMING_REACH: usize = 150;

/// Where a page shows its product's facts, for writing the body.
#[derive(Debug, Default)]
pub(crate) struct Layout {
    /// The text or the element that shows the price.
    pub(crate) price: Option<NodeId>,
    pub(crate) specifications: Vec<Group>,
    /// The declared description, which may be HTML.
    pub(crate) description: Option<String>,
    pub(crate) warnings: Vec<String>,
}

/// The page's product, if it is about one.
pub(in crate::metadata) fn read(
    declared: &Declared,
    title: Option<&str>,
    headline: Option<NodeId>,
    from_site: Option<SiteProduct>,
) -> Option<(Product, Layout)> {
    let page = declared.page;
    let mut declaration = schema::read(declared, title);
    let mut layout = Layout::default();
    if let Some(declaration) = &mut declaration {
        declaration.product.price_source = Some(PriceSource::Declared);
        layout.description = declaration.description.take();
    }
    let headline = headline
        .or_else(|| page.dom.all(Tag::H1).find(|&node| !page.is_hidden(node)).filter(|_| declaration.is_some()));
    // On a known shop, the specifications may also precede the headline.
    let start = headline.filter(|_| from_site.is_none()).unwrap_or(0);
    let mut product = match from_site {
        Some(site) if site.has_price_rule => {
            (layout.price, layout.specifications) = (site.price_node, site.specifications);
            let declared = declaration.map(|declaration| declaration.product).unwrap_or_default();
            if site.product.price.as_ref().zip(declared.price.as_ref()).is_some_and(|(own, other)| !is_same(own, other))
            {
                layout.warnings.push(disagreement(&declared, &site.product));
            }
            let product = merge(site.product, declared);
            if site.loads_data && product.price.is_none() {
                let warning = "the page has no price, because this site loads it by script. Try `mode=browser`, \
                    or a signed-in session";
                layout.warnings.push(warning.to_owned());
            }
            product
        }
        Some(site) => {
            layout.specifications = site.specifications;
            let declaration = declaration.unwrap_or_default();
            let declaration = Declaration { product: merge(site.product, declaration.product), ..declaration };
            from_page(declared, title, headline, Some(declaration), &mut layout)?
        }
        None => from_page(declared, title, headline, declaration, &mut layout)?,
    };
    if layout.specifications.iter().all(|group| group.rows.is_empty()) {
        layout.specifications.extend(specifications::find(page, start));
    }
    finish(&mut product, &mut layout);
    Some((product, layout))
}

fn disagreement(declared: &Product, shown: &Product) -> String {
    let [declared, shown] = [declared, shown].map(|product| {
        [&product.price, &product.currency].into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join(" ")
    });
    format!(
        "the page's data gives the price as {declared}, but the page shows {shown}; `product.price` is the price shown"
    )
}

/// Reads a page whose site has no rule for the price.
fn from_page(
    declared: &Declared,
    title: Option<&str>,
    headline: Option<NodeId>,
    declaration: Option<Declaration>,
    layout: &mut Layout,
) -> Option<Product> {
    let (page, language) = (declared.page, declared.language());
    let is_declared = declaration.is_some();
    let mut known = declaration.unwrap_or_default();
    let kind = PageKind::of(declared, headline);
    let is_shell = || headline.is_none_or(|headline| page.dom.len() - headline < 200);
    let has_signs = is_declared || kind.says_product || kind.has_product_url || (is_shell() && !kind.is_article);
    if !has_signs && !headline.is_some_and(|headline| may_sell(page, headline, kind.is_article)) {
        return None;
    }
    let controls = headline.map(|headline| Controls::around(page, headline)).unwrap_or_default();
    let has_cart = !controls.cart.is_empty();
    let is_editorial = kind.is_article && !has_cart && !kind.says_product;
    if is_editorial && !is_declared {
        return None;
    }
    let area =
        headline.map(|headline| Area::around(page, headline, known.product.currency.as_deref())).unwrap_or_default();
    let visible = visible::choose(page, &area, &controls);
    let is_listing = (kind.has_listing_url && !is_declared) || is_listing(&area, &controls, visible.as_ref());
    if is_declared && shown(&area, &known.prices).next().is_none() {
        // Reviews declare the product that they discuss, and categories declare themselves as a product with a range.
        let product = &known.product;
        let is_review = is_editorial && !kind.has_product_url && (kind.declares_article || product.price.is_none());
        let is_category = is_listing && !kind.has_product_url && product.sku.is_none() && product.variants.is_empty();
        let is_range = product.price.as_deref().map(number) < product.price_max.as_deref().map(number);
        let is_long = area.candidates.len() >= 12;
        if is_review || (is_category && (is_range || (product.price.is_none() && is_long))) {
            return None;
        }
    }

    let may_embed =
        is_declared || (!is_listing && (has_cart || is_shell() || kind.has_product_url || kind.says_product));
    let lacks_variants = known.product.variants.iter().all(|variant| Some(&variant.name) == variant.sku.as_ref());
    if may_embed && (known.product.price.is_none() || lacks_variants) {
        let embedded = title.and_then(|title| shapes::read(page, title, language.as_deref(), &known.product));
        if let Some(embedded) = embedded.filter(|embedded| has_cart || is_declared || embedded.currency.is_some()) {
            add_embedded(&mut known.product, &mut known.prices, embedded, &area);
        }
    }

    let is_for_sale = visible.as_ref().is_some_and(|Visible { candidate, score, .. }| {
        let is_strong = *score >= STRONG;
        let is_price_list = area.candidates.iter().any(|other| {
            other.role == Role::Price
                && (2..=3).contains(&other.run.abs_diff(candidate.run))
                && number(&other.price) > number(&candidate.price)
        });
        // A listing has a cart button on each card, and a review has a button that leads to a shop.
        let has_signs = (has_cart && (controls.cart.len() < 4 || (is_strong && candidate.is_named)))
            || (kind.has_product_url && (is_strong || candidate.is_named))
            || (is_strong && (candidate.is_named || !controls.buy.is_empty()) && !kind.is_in_article && !is_price_list);
        is_declared || kind.says_product || (has_signs && !is_listing && !candidate.is_repeated)
    });
    let mut product = compare(page, &area, known, visible, is_for_sale, language.as_deref(), layout);
    if !is_declared && product.price.is_none() {
        return None;
    }
    product.name = product.name.or(title.map(str::to_owned));
    product.availability = product.availability.or_else(|| controls.availability(&area));
    Some(product)
}

/// Checks the price in a page's data against the amounts that it shows. If the data has no price, the visible one is
/// used only if `is_for_sale`.
fn compare(
    page: &Page,
    area: &Area,
    known: Declaration,
    visible: Option<Visible>,
    is_for_sale: bool,
    language: Option<&str>,
    layout: &mut Layout,
) -> Product {
    let Declaration { mut product, prices, alternatives, .. } = known;
    let currency_of =
        |candidate: &Candidate, known: Option<&str>| amount::currency_of_sign(&candidate.sign, known, language);
    let same_currency = |candidate: &&Candidate| {
        product.currency.is_none() || currency_of(candidate, product.currency.as_deref()) == product.currency
    };
    let confirming = shown(area, &prices)
        .filter(same_currency)
        .min_by_key(|candidate| (candidate.role == Role::Other, area.distance(candidate.run)));
    // If the page's declarations disagree, the one that it shows as the price is right.
    let alternative = visible.as_ref().map(|visible| visible.candidate).and_then(|best| {
        let is_known = prices.iter().any(|price| is_same(price, &best.price));
        Some((best, alternatives.into_iter().find(|(price, _)| !is_known && is_same(price, &best.price))?))
    });
    if let Some((candidate, (price, currency))) = alternative {
        layout.price = Some(candidate.node);
        product.currency = currency.or_else(|| currency_of(candidate, product.currency.as_deref()));
        (product.price, product.price_max) = (Some(price), None);
        product.list_price = visible::list_price(page, area, candidate);
    } else if let Some(candidate) =
        confirming.filter(|candidate| !is_contradicted(candidate, visible.as_ref(), &prices))
    {
        if candidate.role != Role::Other {
            layout.price = Some(candidate.node);
            product.currency = product.currency.take().or_else(|| currency_of(candidate, None));
        }
        if product.price.as_deref().is_some_and(|price| is_same(price, &candidate.price)) {
            product.list_price = product.list_price.take().or_else(|| visible::list_price(page, area, candidate));
        }
    } else if let Some(Visible { candidate, price_max, list_price, score }) = visible {
        let seen = Product {
            price: Some(candidate.price.clone()),
            price_max,
            list_price,
            currency: currency_of(candidate, product.currency.as_deref()),
            price_source: Some(PriceSource::Visible),
            ..Product::default()
        };
        let is_taken = match (&product.price, &product.price_max) {
            (None, _) => is_for_sale && !(candidate.role == Role::Secondary && is_price_on_request(area)),
            _ if candidate.role == Role::Secondary => false,
            // A shop may declare `1.299` for a price of 1299.
            (Some(price), _)
                if price.split_once('.').is_some_and(|(whole, rest)| {
                    rest.len() == 3 && is_same(&[whole, rest].concat(), &candidate.price)
                }) =>
            {
                (product.price, layout.price) = (Some(price.replace('.', "")), Some(candidate.node));
                false
            }
            (Some(low), Some(high))
                if seen.currency == product.currency
                    && number(low) < number(&candidate.price)
                    && number(&candidate.price) < number(high) =>
            {
                false
            }
            (Some(_), _) => {
                let is_taken = score >= CERTAIN && !candidate.sign.is_empty();
                layout.warnings.extend(is_taken.then(|| disagreement(&product, &seen)));
                is_taken
            }
        };
        if is_taken {
            layout.price = Some(candidate.node);
            // The other prices come from the data that the page contradicts.
            product.variants.iter_mut().for_each(|variant| variant.price = None);
            product = merge(seen, Product { price: None, ..product });
        }
    } else if product.price.is_some() && is_price_on_request(area) {
        product.price = None;
        layout.warnings.push("the page's data has a price, but the page says that the price is on request".to_owned());
    }
    product
}

/// The amounts near the headline that equal one of these prices and are shown as the product's price.
fn shown<'a>(area: &'a Area, prices: &[String]) -> impl Iterator<Item = &'a Candidate> {
    area.candidates.iter().filter(move |candidate| {
        !matches!(candidate.role, Role::Struck | Role::Elsewhere)
            && area.distance(candidate.run) <= CONFIRMING_REACH
            && prices.iter().any(|price| is_same(price, &candidate.price))
    })
}

/// Whether the amount that matches the page's data is the regular price next to a reduced one, or is some other amount
/// that follows the main price.
fn is_contradicted(confirming: &Candidate, visible: Option<&Visible>, prices: &[String]) -> bool {
    visible.is_some_and(|visible| {
        let is_replaced = match confirming.role {
            Role::Regular => visible.list_price.as_deref().is_some_and(|list| is_same(list, &confirming.price)),
            Role::Secondary => visible.candidate.run <= confirming.run,
            Role::Other => visible.candidate.run < confirming.run && visible.candidate.is_named,
            _ => false,
        };
        is_replaced && visible.score >= CERTAIN && !prices.iter().any(|price| is_same(price, &visible.candidate.price))
    })
}

/// Takes the price from script data if none is declared, and the variants if they agree with the declared price.
fn add_embedded(product: &mut Product, prices: &mut Vec<String>, mut embedded: Product, area: &Area) {
    embedded.price_source = Some(PriceSource::Embedded);
    let prices_of = |product: &Product| -> Vec<String> {
        product.variants.iter().filter_map(|variant| variant.price.clone()).chain(product.price.clone()).collect()
    };
    let is_known = |own: &[String]| {
        prices.iter().any(|price| own.iter().any(|own| is_same(price, own))) || shown(area, own).next().is_some()
    };
    // Script data does not say whether a whole number is in cents. The page's other prices do.
    let in_cents: Vec<String> =
        prices_of(&embedded).into_iter().map(|price| amount::from_minor_units(price, 2)).collect();
    if !is_known(&prices_of(&embedded)) && is_known(&in_cents) {
        let own = [&mut embedded.price, &mut embedded.price_max, &mut embedded.list_price];
        for price in own.into_iter().chain(embedded.variants.iter_mut().map(|variant| &mut variant.price)) {
            *price = price.take().map(|price| amount::from_minor_units(price, 2));
        }
    }
    let own = prices_of(&embedded);
    match &product.price {
        None => *product = merge(std::mem::take(product), embedded),
        Some(price) if !embedded.variants.is_empty() && own.iter().any(|own| is_same(own, price)) => {
            if embedded.price.as_deref().is_some_and(|lowest| !is_same(lowest, price)) {
                (product.price, product.list_price, product.sku, product.gtin) =
                    (embedded.price, embedded.list_price, embedded.sku, None);
                (product.price_source, product.availability) = (embedded.price_source, embedded.availability);
            }
            (product.price_max, product.variants) = (embedded.price_max, embedded.variants);
        }
        Some(_) => return,
    }
    prices.extend(own);
}

/// Removes the price fields that say nothing, collects the specifications, and applies the limits.
fn finish(product: &mut Product, layout: &mut Layout) {
    let price = product.price.as_deref().map(number);
    let is_not_higher = |other: &mut String| price.is_none_or(|price| number(other) <= price);
    product.price_max.take_if(is_not_higher);
    product.list_price.take_if(is_not_higher);
    if price.is_none() {
        (product.currency, product.price_source) = (None, None);
    }
    if product.variants.len() > MAX_VARIANTS {
        layout.warnings.push(format!(
            "the product has more than {MAX_VARIANTS} variants, and only the first {MAX_VARIANTS} are listed"
        ));
        product.variants.truncate(MAX_VARIANTS);
    }
    let declared = std::mem::take(&mut product.specifications);
    for (label, value) in layout.specifications.iter().flat_map(|group| &group.pairs).chain(&declared) {
        if product.specifications.len() < MAX_SPECIFICATIONS
            && product.specifications.iter().all(|(known, _)| known != label)
        {
            product.specifications.push((label.clone(), value.clone()));
        }
    }
    let value_of = |labels: &str| {
        let is_label = |label: &str| labels.split('|').any(|known| Words::of_text(label).is(known));
        product.specifications.iter().find(|(label, _)| is_label(label)).map(|(_, value)| value.clone())
    };
    let (brand, sku) = (value_of(BRAND), value_of(SKU));
    (product.brand, product.sku) = (product.brand.take().or(brand), product.sku.take().or(sku));
}
