//! Finds the page's product in script data of common shapes: Shopify, WooCommerce, and the state of a web app.

use serde_json::Value;

use super::offer::{MAX_OFFERS, Offer, in_stock, is_in_query, stated_availability, summarise};
use crate::document::Product;
use crate::html::Page;
use crate::html::dom::Tag;
use crate::metadata::amount;
use crate::metadata::embedded::{self, Data, Title};
use crate::metadata::json_ld::{each, text};
use crate::metadata::title::similarity;

/// How similar an object's name must be to the title of the page.
const MIN_SIMILARITY: f32 = 0.8;
const MAX_MATCHES: usize = 20;
const NAME_KEYS: [&str; 6] = ["name", "title", "productName", "product_name", "productTitle", "displayName"];
/// Keys in lower case without underscores, in the order of preference.
const PRICES: &str = "finalprice currentprice saleprice salesprice sellingprice specialprice discountedprice \
    offerprice displayprice pricecents priceincents price prices pricing priceinfo pricerange offers offer";
const AMOUNTS: &str = "finalprice currentprice current now saleprice sale sales discounted final minvariantprice \
    minimumprice price centamount amount value gross min raw formatted";
const LIST_PRICES: &str =
    "compareatprice listprice originalprice regularprice displayregularprice wasprice oldprice was original";
const CURRENCIES: &str = "currencycode currency pricecurrency currencyiso";

/// The product in the page's script data. If `declared` has a price, scripts that list no variants are skipped.
pub(super) fn read(page: &Page, title: &str, language: Option<&str>, declared: &Product) -> Option<Product> {
    let only_variants = declared.price.is_some();
    let reader = Reader { page, language };
    if let Some(product) = reader.woocommerce() {
        return Some(product);
    }
    let needles: &[&str] =
        if only_variants { &["variants", "variations", "skus"] } else { &["rice", "Shopify.currency"] };
    let matches = |name: &str| name.starts_with(title) || is_similar(name, title);
    let data =
        embedded::read_titled(page, needles, &Title { keys: &NAME_KEYS, parts: &["variants"], matches: &matches });
    let matching = data.iter().flat_map(|data| embedded::objects(&data.value)).filter(|object| is_about(object, title));
    let found: Vec<Product> = matching
        .filter_map(|object| reader.product(object))
        .filter(|found| !is_other_model(found, declared))
        .take(MAX_MATCHES)
        .collect();
    // Analytics scripts repeat the product with fewer facts, so the fullest copy is used.
    let fullness =
        |product: &Product| (product.variants.len(), product.availability.is_some(), product.currency.is_some());
    let mut best = found.iter().rev().max_by_key(|product| fullness(product))?.clone();
    if !only_variants {
        best.currency = best.currency.or_else(|| shop_currency(&embedded::read_containing(page, needles)));
    }
    Some(best)
}

/// The first of these keys that has a value, ignoring case and underscores.
fn field<'a>(object: &'a Value, keys: &str) -> Option<&'a Value> {
    let fields = object.as_object()?;
    let is_key = |own: &str, key: &str| {
        own.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase()).eq(key.bytes())
    };
    keys.split(' ')
        .find_map(|key| fields.iter().find(|(own, value)| !value.is_null() && is_key(own, key)).map(|(_, value)| value))
}

fn name(object: &Value) -> Option<&str> {
    NAME_KEYS.into_iter().find_map(|key| object.get(key)?.as_str())
}

fn is_similar(name: &str, title: &str) -> bool {
    name.len() < 4 * title.len() && 4 * name.len() > title.len() && similarity(name, title) >= MIN_SIMILARITY
}

fn is_about(object: &Value, title: &str) -> bool {
    // Shopify's analytics data has no title, but each variant's name starts with it.
    let of_variant = || name(&object["variants"][0]).filter(|_| object.get("vendor").is_some());
    match name(object) {
        Some(name) => is_similar(name, title) && object.get("public_title").is_none(),
        None => of_variant().is_some_and(|name| name.starts_with(title)),
    }
}

/// Whether a product with a similar name is another model, as its name and all of its SKUs differ from the declared ones.
fn is_other_model(found: &Product, declared: &Product) -> bool {
    let (Some(sku), Some(_)) = (&declared.sku, &found.sku) else { return false };
    let mut skus = found.sku.iter().chain(found.variants.iter().filter_map(|variant| variant.sku.as_ref()));
    found.name != declared.name && !skus.any(|own| own.contains(sku.as_str()) || sku.contains(own.as_str()))
}

/// The currency that a Shopify storefront is showing, or else the only currency that the data names.
fn shop_currency(data: &[Data]) -> Option<String> {
    let code = |value: &Value| amount::currency(value.as_str().filter(|code| code.len() == 3)?, None);
    let active = data.iter().filter(|data| data.name == "currency").find_map(|data| code(&data.value["active"]));
    active.or_else(|| {
        let objects = data.iter().flat_map(|data| embedded::objects(&data.value));
        let mut codes = objects.filter_map(|object| code(object.get("currency").or(object.get("currencyCode"))?));
        codes.next().filter(|first| codes.all(|other| other == *first))
    })
}

struct Reader<'a> {
    page: &'a Page,
    language: Option<&'a str>,
}

impl Reader<'_> {
    /// WooCommerce keeps the variations of a product in an attribute of its cart form.
    fn woocommerce(&self) -> Option<Product> {
        let dom = &self.page.dom;
        let json = dom.all(Tag::Form).find_map(|form| dom.attr(form, "data-product_variations"))?;
        let variations = embedded::parse(json)?;
        let offer = |variation: &Value| {
            let options = variation["attributes"].as_object().into_iter().flatten();
            let url = self.page.url.as_ref();
            let is_asked = |(key, value): (&String, &Value)| {
                url.is_some_and(|url| {
                    url.query_pairs().any(|(own, asked)| own == *key && Some(&*asked) == value.as_str())
                })
            };
            let names: Vec<String> = options.clone().filter_map(|(_, value)| text(value)).collect();
            let is_selected = !names.is_empty() && options.into_iter().all(is_asked);
            Offer {
                name: Some(names.join(" / ")).filter(|name| !name.is_empty()),
                is_selected,
                ..self.offer(variation, false)
            }
        };
        let mut product = Product::default();
        summarise(&mut product, &each(&variations).map(offer).collect::<Vec<_>>());
        Some(product).filter(|product| product.price.is_some())
    }

    fn product(&self, object: &Value) -> Option<Product> {
        let listed = field(object, "variants variations skus").unwrap_or(&Value::Null);
        // GraphQL wraps a list in `nodes`, or in `edges` that each have a `node`.
        let variants =
            each(field(listed, "nodes edges").unwrap_or(listed)).map(|item| item.get("node").unwrap_or(item));
        // Shopify's themes give every price as a whole number of hundredths, in any currency.
        let is_shopify =
            field(object, "vendor handle").is_some() && listed[0]["price"].is_u64() && listed[0]["id"].is_u64();
        let mut offers: Vec<Offer> = variants
            .take(MAX_OFFERS)
            .map(|variant| {
                let ids = [&variant["id"], &variant["sku"]];
                let is_selected = ids.into_iter().filter_map(text).any(|id| is_in_query(self.page.url.as_ref(), &id));
                let name = field(variant, "publictitle title name label size color").and_then(text);
                Offer { name, is_selected, ..self.offer(variant, is_shopify) }
            })
            .collect();
        let own = self.offer(object, is_shopify);
        let mut product = Product {
            name: name(object).and_then(|name| text(&name.into())),
            brand: field(object, "brand brandname vendor").and_then(text),
            sku: own.sku.clone(),
            currency: own.currency.clone(),
            ..Product::default()
        };
        if offers.iter().all(|offer| offer.price.is_none()) {
            offers.push(Offer { sku: None, ..own });
        }
        summarise(&mut product, &offers);
        Some(product).filter(|product| product.price.is_some())
    }

    fn offer(&self, object: &Value, in_cents: bool) -> Offer {
        let holder = field(object, PRICES).and_then(|holder| each(holder).next());
        let nested = || std::iter::successors(holder, |holder| field(holder, AMOUNTS)).take(4);
        let currency = nested().chain([object]).find_map(|holder| {
            let named = field(holder, CURRENCIES).unwrap_or(holder);
            amount::currency(named.get("code").unwrap_or(named).as_str()?, self.language)
        });
        let has_cents_key = holder.is_some() && holder == field(object, "pricecents priceincents");
        let decimals = if in_cents || has_cents_key { 2 } else { 0 };
        let price = |value: &Value, decimals: usize| money(value, decimals, currency.as_deref());
        let minor_unit =
            holder.and_then(|holder| holder["currency_minor_unit"].as_u64()).map_or(decimals, |unit| unit as usize);
        let list = field(object, LIST_PRICES).or_else(|| field(holder?, LIST_PRICES));
        // Next to a sale price, `price` is the regular one.
        let list = list.or(object.get("price").filter(|&price| Some(price) != holder && !has_cents_key));
        let availability =
            field(object, "available availableforsale instock isinstock isavailable availability stockstatus");
        let selling = holder.and_then(|holder| price(holder, minor_unit));
        Offer {
            // A sale price of 0 means that there is no sale.
            price: selling.or_else(|| price(object.get("price")?, decimals)),
            price_max: holder.and_then(|holder| price(field(holder, "maxvariantprice maximumprice max")?, decimals)),
            list_price: list.and_then(|list| price(list, minor_unit)),
            availability: availability
                .and_then(|it| it.as_bool().map(in_stock).or_else(|| stated_availability(it.as_str()?))),
            sku: field(object, "sku").and_then(text),
            currency,
            ..Offer::default()
        }
    }
}

/// The amount in a number, a string, or an object such as `{"amount": "12.50"}`. `decimals` is the number of digits
/// that a whole number has after its implied decimal point.
fn money(mut value: &Value, mut decimals: usize, currency: Option<&str>) -> Option<String> {
    while value.is_object() {
        if value.get("centAmount").is_some() {
            decimals = value["fractionDigits"].as_u64().map_or(2, |digits| digits as usize);
        }
        value = field(value, AMOUNTS)?;
    }
    let price = amount::of(value, currency).filter(|_| !value.is_array())?;
    Some(amount::from_minor_units(price, decimals)).filter(|price| price.contains(|c| matches!(c, '1'..='9')))
}
