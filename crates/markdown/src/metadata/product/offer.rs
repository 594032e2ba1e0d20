//! Summarises a product's offers as a price, a range and a list of variants.

use url::Url;

use super::vocabulary::{IN_STOCK, SOLD_OUT, Words};
use crate::document::{Product, Variant};

pub(super) const MAX_OFFERS: usize = 500;

/// One way to buy the product, usually one variant.
#[derive(Clone, Debug, Default)]
pub(super) struct Offer {
    pub(super) name: Option<String>,
    pub(super) price: Option<String>,
    pub(super) price_max: Option<String>,
    pub(super) list_price: Option<String>,
    pub(super) currency: Option<String>,
    pub(super) availability: Option<String>,
    pub(super) sku: Option<String>,
    pub(super) gtin: Option<String>,
    /// Whether the page's URL names it.
    pub(super) is_selected: bool,
    /// Whether it has a URL with another path than the page.
    pub(super) is_on_other_page: bool,
    pub(super) is_used: bool,
}

impl Offer {
    fn is_sold_out(&self) -> bool {
        matches!(self.availability.as_deref(), Some("OutOfStock" | "SoldOut" | "Discontinued"))
    }
}

pub(super) fn number(amount: &str) -> f64 {
    amount.parse().unwrap_or(0.0)
}

/// Whether two amounts are equal when rounded to cents.
pub(super) fn is_same(a: &str, b: &str) -> bool {
    (number(a) - number(b)).abs() < 0.00501
}

/// Whether a query parameter of the URL has this value.
pub(super) fn is_in_query(url: Option<&Url>, id: &str) -> bool {
    id.len() > 3 && url.is_some_and(|url| url.query_pairs().take(32).any(|(_, value)| value == id))
}

pub(super) fn in_stock(is_available: bool) -> String {
    if is_available { "InStock" } else { "OutOfStock" }.to_owned()
}

/// The availability that a phrase states, if any.
pub(super) fn stated_availability(text: &str) -> Option<String> {
    let words = Words::of_name(text);
    if words.has(SOLD_OUT) { Some(in_stock(false)) } else { words.has(IN_STOCK).then(|| in_stock(true)) }
}

/// Sets the product's price to the lowest of the offers, and lists the variants among them.
///
/// Only the offers that the URL names count, if it names any. Otherwise sold-out and used offers count only if there
/// are no others, because a buyer cannot get the new item at their price.
pub(super) fn summarise(product: &mut Product, offers: &[Offer]) {
    list_variants(product, offers);
    let currency = offers.iter().filter(|offer| offer.price.is_some()).find_map(|offer| offer.currency.as_ref());
    let rank = |offer: &Offer| {
        let is_foreign = offer.currency.as_ref().is_some_and(|own| Some(own) != currency);
        (
            offer.price.is_none(),
            !offer.is_selected,
            offer.is_on_other_page,
            is_foreign,
            offer.is_sold_out(),
            offer.is_used,
        )
    };
    let Some(best) = offers.iter().map(rank).min() else { return };
    let counted = || offers.iter().filter(|offer| rank(offer) == best);
    let price = |offer: &Offer| offer.price.as_deref().map_or(0.0, number);
    let Some(lowest) = counted().min_by(|a, b| price(a).total_cmp(&price(b))) else { return };
    let at_lowest = || counted().filter(|offer| price(offer) == price(lowest));
    let highest = counted().flat_map(|offer| offer.price_max.as_ref().or(offer.price.as_ref()));
    product.price = lowest.price.clone();
    product.price_max = highest.max_by(|a, b| number(a).total_cmp(&number(b))).cloned();
    product.list_price = at_lowest().find_map(|offer| offer.list_price.clone());
    product.currency = lowest.currency.clone().or(currency.cloned()).or(product.currency.take());
    product.availability = at_lowest().find_map(|offer| offer.availability.clone()).or(product.availability.take());
    // Shops give the whole product the codes of its first variant, and the price may be that of another.
    let has_own_sku = |offer: &Offer| offer.sku.is_some() && offer.sku == product.sku;
    if lowest.sku.is_some() && offers.iter().any(has_own_sku) && !at_lowest().any(has_own_sku) {
        (product.sku, product.gtin) = (None, None);
    }
    if product.sku.is_none() || product.sku == lowest.sku || offers.len() == 1 {
        product.gtin = product.gtin.take().or(lowest.gtin.clone());
    }
    product.sku = product.sku.take().or(lowest.sku.clone());
}

fn list_variants(product: &mut Product, offers: &[Offer]) {
    let mut variants: Vec<Variant> = Vec::new();
    for offer in offers {
        let Some(name) = offer.name.clone().or(offer.sku.clone()) else { continue };
        if !variants.iter().any(|known| known.name == name && known.sku == offer.sku) {
            let Offer { price, availability, sku, .. } = offer.clone();
            variants.push(Variant { name, price, availability, sku });
        }
    }
    if variants.len() > 1 {
        product.variants = variants;
    }
}
