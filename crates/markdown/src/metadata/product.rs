//! Finds the product that a page is about, and ignores those that it only recommends or lists.

use serde_json::Value;

use super::amount;
use super::declared::Declared;
use super::json_ld::{Items, each, is_a, text};
use super::title::similarity;
use crate::document::Product;
use crate::html::Page;
use crate::html::is_web;

const MAX_OFFERS: usize = 500;

pub(super) fn own(declared: &Declared, title: Option<&str>) -> Option<Product> {
    let language = declared.language();
    let reader = Reader { declared, items: &declared.items, language: language.as_deref() };
    let is_product = |item: &&&Value| {
        is_a(item, &["Product", "ProductGroup", "ProductModel"])
            || (is_a(item, &["Book", "Vehicle", "Car", "Application"]) && item.get("offers").is_some())
    };
    let page_title = declared.page.title();
    let fit = |product: &Product| {
        let titles = title.into_iter().chain(page_title.as_deref());
        titles.map(|title| similarity(product.name.as_deref().unwrap_or(title), title)).fold(0.0, f32::max)
    };
    let mut found: Vec<(f32, Product)> = declared
        .items
        .all
        .iter()
        .filter(is_product)
        .take(100)
        .map(|item| reader.product(item))
        .map(|product| (fit(&product), product))
        .collect();
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    let from_meta = reader.open_graph();
    let is_same = |a: &Product, b: &Product| a.name.is_none() || b.name.is_none() || a.name == b.name;
    let best = found.first().filter(|(fit, best)| {
        let alternatives = || found.iter().filter(|(_, other)| !is_same(best, other));
        match alternatives().next() {
            // Unless the page says that it is about a product, a lone one with another name is an advertisement.
            None => {
                *fit > if declared.items.work().is_some_and(|work| is_a(work, &["Article", "Posting"])) {
                    0.25
                } else {
                    0.0
                } || title.is_none()
                    || from_meta.is_some()
                    || best.price.is_some() && declared.items.work().is_none_or(|work| is_a(work, &["Page"]))
            }
            Some((second, _)) => *fit >= 0.8 || (*fit >= 0.5 && fit - second >= 0.15),
        }
    });
    let Some((_, best)) = best else { return from_meta.filter(|product| product.price.is_some()) };
    let others = found.iter().skip(1).map(|(_, other)| other).filter(|other| is_same(best, other));
    let mut product = others.cloned().chain(from_meta).fold(best.clone(), merge);
    for price in [&mut product.price, &mut product.list_price].into_iter().flatten() {
        if is_shown_in_thousands(declared.page, price, product.currency.as_deref()) {
            price.retain(|c| c != '.');
        }
    }
    Some(product).filter(|product| *product != Product::default())
}

/// Whether a declared `1.299` is copied from a page that shows `1.299,00` or `1.299,-`.
fn is_shown_in_thousands(page: &Page, price: &str, currency: Option<&str>) -> bool {
    let could_group =
        price.split_once('.').is_some_and(|(whole, rest)| whole.len() <= 3 && whole != "0" && rest.len() == 3);
    could_group && !amount::has_thousandths(currency) && {
        let shown = page.visible_text(100_000);
        shown.match_indices(price).any(|(at, _)| {
            let after = shown[at + price.len()..].strip_prefix(',');
            after.is_some_and(|after| after.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '-' | '–')))
        })
    }
}

fn merge(own: Product, other: Product) -> Product {
    // A price means nothing without its own currency.
    let same_price = own.price.is_none() || own.price.as_deref().map(number) == other.price.as_deref().map(number);
    let (currency, list_price) = match own.price {
        None if other.price.is_some() => (other.currency.or(own.currency), other.list_price),
        _ if same_price => (own.currency.or(other.currency), own.list_price.or(other.list_price)),
        _ => (own.currency, own.list_price),
    };
    Product {
        name: own.name.or(other.name),
        price: own.price.or(other.price),
        currency,
        list_price,
        availability: own.availability.or(other.availability),
        brand: own.brand.or(other.brand),
        sku: own.sku.or(other.sku),
        gtin: own.gtin.or(other.gtin),
        rating: own.rating.or(other.rating),
        review_count: own.review_count.or(other.review_count),
        image: own.image.or(other.image),
    }
}

fn number(amount: &str) -> f64 {
    amount.parse().unwrap_or(0.0)
}

struct Reader<'a> {
    declared: &'a Declared<'a>,
    items: &'a Items<'a>,
    language: Option<&'a str>,
}

impl<'a> Reader<'a> {
    fn product(&self, item: &'a Value) -> Product {
        let rating = self.items.values(&item["aggregateRating"]).next().unwrap_or(&Value::Null);
        let count =
            ["reviewCount", "ratingCount"].into_iter().find_map(|key| amount::of(&rating[key], None)?.parse().ok());
        let image = self
            .items
            .values(&item["image"])
            .next()
            .and_then(|image| each(image.get("url").or(image.get("contentUrl")).unwrap_or(image)).next()?.as_str());
        let described = Product {
            name: text(&item["name"]),
            brand: self.items.values(&item["brand"]).find_map(text),
            sku: text(&item["sku"]),
            gtin: gtin(item),
            // A rating has no thousands, so its comma is decimal.
            rating: text(&rating["ratingValue"])
                .and_then(|rating| amount::parse(&rating.replace(',', "."), None))
                .filter(|rating| number(rating) > 0.0),
            review_count: count,
            image: image.and_then(|image| self.absolute(image)),
            ..Product::default()
        };
        let offer = self.best_offer(item).unwrap_or_default();
        // Shops give the whole product its first variant's codes, and the price may be another's.
        let mut offers = self.items.values(&item["offers"]);
        if offer.sku.is_some() && offer.sku != described.sku && offers.any(|other| text(&other["sku"]) == described.sku)
        {
            return merge(Product { sku: None, gtin: None, ..described }, offer);
        }
        merge(described, offer)
    }

    /// The variant that the address names, else the first that can be bought.
    fn best_offer(&self, item: &'a Value) -> Option<Product> {
        let variants = [item].into_iter().chain(self.items.values(&item["hasVariant"])).take(MAX_OFFERS);
        let offers = variants.flat_map(|variant| {
            self.items.values(variant.get("offers").unwrap_or(&variant["Offers"])).map(move |offer| (variant, offer))
        });
        let nested = offers.flat_map(|(variant, offer)| {
            [offer].into_iter().chain(self.items.values(&offer["offers"])).map(move |offer| (variant, offer))
        });
        let query = self.declared.page.url.as_ref().and_then(|url| url.query()).filter(|query| !query.is_empty());
        let ranked = nested.chain([(item, item)]).take(MAX_OFFERS).map(|(variant, offer)| {
            let product = Product {
                sku: text(&offer["sku"]).or(text(&variant["sku"])),
                gtin: gtin(offer).or(gtin(variant).filter(|_| !is_other_variant(offer, variant))),
                ..self.offer(offer)
            };
            let address = text(&offer["url"]).or(text(&variant["url"]));
            let is_named = query.zip(address).is_some_and(|(query, address)| {
                address.split_once('?').is_some_and(|(_, own)| {
                    own.split('&').take(8).all(|pair| query.split('&').take(16).any(|asked| asked == pair))
                })
            });
            let is_sold_out =
                matches!(product.availability.as_deref(), Some("OutOfStock" | "SoldOut" | "Discontinued"));
            ((product.price.is_none(), !is_named, is_sold_out), product)
        });
        ranked.min_by_key(|(rank, _)| *rank).map(|(_, product)| product)
    }

    fn offer(&self, offer: &'a Value) -> Product {
        let specifications = || self.items.values(&offer["priceSpecification"]).take(16);
        let is_list = |specification: &&Value| {
            text(&specification["priceType"])
                .is_some_and(|kind| ["ListPrice", "StrikethroughPrice", "SRP"].iter().any(|end| kind.ends_with(end)))
        };
        let selling = || {
            let mut open: Vec<_> = specifications().filter(|one| !is_list(one) && !is_other_charge(one)).collect();
            // A price for each kilogram comes after the price of the pack, and a regular price after a sale's.
            let is_sale = |one: &Value| text(&one["priceType"]).is_some_and(|kind| kind.ends_with("SalePrice"));
            open.sort_by_key(|one| (one.get("referenceQuantity").is_some(), !is_sale(one)));
            [offer].into_iter().chain(open)
        };
        let currency = ["priceCurrency", "price"]
            .into_iter()
            .find_map(|key| selling().find_map(|holder| amount::currency(&text(&holder[key])?, self.language)));
        // Shops write a price of 0 for "ask us".
        let price = |holder: &Value| {
            ["price", "lowPrice", "minPrice", "highPrice"]
                .into_iter()
                .find_map(|key| amount::of(&holder[key], currency.as_deref()).filter(|price| number(price) > 0.0))
        };
        let list_price = specifications().filter(is_list).find_map(price);
        let list_price = list_price.or_else(|| amount::of(&offer["listPrice"], currency.as_deref()));
        let price = selling().find_map(price);
        Product {
            list_price: list_price.filter(|list| price.as_deref().is_none_or(|price| number(list) > number(price))),
            price,
            availability: text(offer["availability"].get("@id").unwrap_or(&offer["availability"])).map(availability),
            currency,
            ..Product::default()
        }
    }

    fn open_graph(&self) -> Option<Product> {
        let meta = |names: &[&str]| self.declared.meta(names);
        let regular = meta(&["product:price:amount", "og:price:amount", "og:product:price:amount", "product:price"]);
        if regular.is_none() && !meta(&["og:type"])?.to_lowercase().contains("product") {
            return None;
        }
        let currency = meta(&["product:price:currency", "og:price:currency", "og:product:price:currency"]);
        let currency = currency.iter().chain(&regular).find_map(|text| amount::currency(text, self.language));
        let price =
            |text: Option<String>| amount::parse(&text?, currency.as_deref()).filter(|price| number(price) > 0.0);
        let (regular, sale) = (price(regular), price(meta(&["product:sale_price:amount"])));
        let original = price(meta(&["product:original_price:amount", "og:price:standard_amount"]));
        let price = sale.or(regular.clone());
        Some(Product {
            name: meta(&["og:title"]).or_else(|| self.declared.page.title()),
            list_price: original
                .or(regular)
                .filter(|list| price.as_deref().is_some_and(|price| number(list) > number(price))),
            price,
            currency,
            availability: meta(&["product:availability", "og:availability"]).map(availability),
            brand: meta(&["product:brand", "og:brand"]),
            sku: meta(&["product:retailer_item_id"]),
            gtin: meta(&["product:ean", "product:upc", "product:gtin"]),
            image: meta(&["og:image"]).and_then(|image| self.absolute(&image)),
            ..Product::default()
        })
    }

    fn absolute(&self, reference: &str) -> Option<String> {
        self.declared.page.resolve(reference).filter(|url| is_web(url) && !reference.is_empty()).map(String::from)
    }
}

/// Whether an offer is for one of several variants, and not the one whose codes the product carries.
fn is_other_variant(offer: &Value, product: &Value) -> bool {
    each(&product["offers"]).nth(1).is_some()
        && text(&offer["sku"]).zip(text(&product["sku"])).is_some_and(|(own, common)| own != common)
}

/// Postage, an instalment, or a price for members only.
fn is_other_charge(specification: &Value) -> bool {
    is_a(specification, &["ChargeSpecification"])
        || specification.get("validForMemberTier").is_some()
        || text(&specification["priceComponentType"])
            .is_some_and(|kind| ["Installment", "Downpayment", "Fee"].iter().any(|end| kind.ends_with(end)))
}

fn gtin(item: &Value) -> Option<String> {
    ["gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn"].into_iter().find_map(|key| text(&item[key]))
}

/// schema.org's name for it, without the address.
fn availability(text: String) -> String {
    let name = text.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or("");
    match name.to_lowercase().replace([' ', '_', '-'], "").as_str() {
        "instock" => "InStock",
        "outofstock" | "oos" => "OutOfStock",
        "preorder" => "PreOrder",
        _ => name,
    }
    .to_owned()
}
