//! Reads the product that a page declares in schema.org items or Open Graph tags.

use serde_json::Value;

use super::offer::{MAX_OFFERS, Offer, number, stated_availability, summarise};
use super::vocabulary::{ON_REQUEST, Words};
use crate::document::Product;
use crate::html::is_web;
use crate::metadata::amount;
use crate::metadata::declared::Declared;
use crate::metadata::json_ld::{Items, each, is_a, text};
use crate::metadata::title::similarity;

const MAX_PRODUCTS: usize = 100;
/// The properties by which variants differ.
const OPTIONS: [&str; 4] = ["color", "size", "material", "pattern"];

/// The declared product.
#[derive(Default)]
pub(super) struct Declaration {
    pub(super) product: Product,
    /// Every declared price of the product, including those of sold-out offers.
    pub(super) prices: Vec<String>,
    /// The price and currency of each further declaration of the product, which may disagree with the first.
    pub(super) alternatives: Vec<(String, Option<String>)>,
    /// The description, which may be HTML.
    pub(super) description: Option<String>,
}

/// Finds the product that the page is about, and ignores those that it only recommends or lists.
pub(super) fn read(declared: &Declared, title: Option<&str>) -> Option<Declaration> {
    let language = declared.language();
    let reader = Reader { declared, items: &declared.items, language: language.as_deref() };
    let page_title = declared.page.title();
    let fit = |name: Option<&str>| {
        let titles = title.into_iter().chain(page_title.as_deref());
        titles.map(|title| similarity(name.unwrap_or(title), title)).fold(0.0, f32::max)
    };
    let mut found: Vec<(f32, Declaration)> = reader
        .products()
        .into_iter()
        .map(|(item, offers)| reader.product(item, offers))
        .map(|declaration| (fit(declaration.product.name.as_deref()), declaration))
        .collect();
    // An item without a name matches any title, so it goes after a named item that matches.
    let order = |(fit, item): &(f32, Declaration)| if item.product.name.is_none() { 0.45 } else { *fit };
    found.sort_by(|a, b| order(b).total_cmp(&order(a)));
    let from_meta = reader.open_graph();
    let is_same = |a: &Product, b: &Product| {
        a.name.is_none() || b.name.is_none() || a.name == b.name || (a.sku.is_some() && a.sku == b.sku)
    };
    let work = declared.items.work();
    let is_own = found.first().is_some_and(|(fit, best)| {
        match found.iter().find(|(_, other)| !is_same(&best.product, &other.product)) {
            // A single product with another name is an advertisement, unless the page says that it sells one.
            None => {
                *fit > if work.is_some_and(|work| is_a(work, &["Article", "Posting"])) { 0.25 } else { 0.0 }
                    || title.is_none()
                    || from_meta.is_some()
                    || (best.product.price.is_some() && work.is_none_or(|work| is_a(work, &["Page"])))
            }
            Some((second, _)) => *fit >= 0.8 || (*fit >= 0.5 && fit - second >= 0.15),
        }
    });
    let from_meta = from_meta.map(|product| {
        let prices = product.price.iter().cloned().collect();
        Declaration { product, prices, ..Declaration::default() }
    });
    if !is_own {
        return from_meta.filter(|declaration| declaration.product.price.is_some());
    }
    let priced = |product: &Product| Some((product.price.clone()?, product.currency.clone()));
    let similar = found.iter().skip(1).filter(|(fit, _)| *fit >= 0.6).map(|(_, other)| other);
    let alternatives: Vec<_> = similar.chain(&from_meta).filter_map(|other| priced(&other.product)).collect();
    let mut found = found.into_iter().map(|(_, declaration)| declaration);
    let best = Declaration { alternatives, ..found.next()? };
    let copies: Vec<Declaration> = found.filter(|other| is_same(&best.product, &other.product)).collect();
    let merged = copies.into_iter().chain(from_meta).fold(best, |own, other| Declaration {
        alternatives: own.alternatives,
        prices: if own.prices.is_empty() { other.prices } else { own.prices },
        product: merge(own.product, other.product),
        description: own.description.or(other.description),
    });
    Some(merged).filter(|declaration| declaration.product != Product::default())
}

/// Fills the fields that `own` lacks from `other`. A price keeps its own currency, range and list price.
pub(super) fn merge(own: Product, other: Product) -> Product {
    let same_price = own.price.as_deref().map(number) == other.price.as_deref().map(number);
    let (currency, list_price, price_max, price_source) = match own.price {
        None if other.price.is_some() => {
            (other.currency.or(own.currency), other.list_price, other.price_max, other.price_source)
        }
        _ if same_price => (
            own.currency.or(other.currency),
            own.list_price.or(other.list_price),
            own.price_max.or(other.price_max),
            own.price_source,
        ),
        _ => (own.currency, own.list_price, own.price_max, own.price_source),
    };
    Product {
        name: own.name.or(other.name),
        price: own.price.or(other.price),
        price_max,
        currency,
        list_price,
        price_source,
        availability: own.availability.or(other.availability),
        brand: own.brand.or(other.brand),
        sku: own.sku.or(other.sku),
        gtin: own.gtin.or(other.gtin),
        rating: own.rating.or(other.rating),
        review_count: own.review_count.or(other.review_count),
        image: own.image.or(other.image),
        variants: if own.variants.is_empty() { other.variants } else { own.variants },
        specifications: if own.specifications.is_empty() { other.specifications } else { own.specifications },
    }
}

fn is_product(item: &Value) -> bool {
    is_a(item, &["Product", "ProductGroup", "ProductModel", "SomeProducts", "ProductOrService"])
        || (is_a(item, &["Book", "Vehicle", "Car", "Application"]) && item.get("offers").is_some())
}

struct Reader<'a> {
    declared: &'a Declared<'a>,
    items: &'a Items<'a>,
    language: Option<&'a str>,
}

impl<'a> Reader<'a> {
    /// Each product with its offers. The variants of a group are offers of the group, wherever they are declared.
    fn products(&self) -> Vec<(&'a Value, Vec<Offer>)> {
        let all = || self.items.all.iter().copied();
        let mut groups: Vec<(&Value, Vec<&Value>)> = Vec::new();
        let products: Vec<&Value> = all().filter(|item| is_product(item)).take(MAX_PRODUCTS).collect();
        for &item in &products {
            let id = text(&item["inProductGroupWithID"]);
            let has_item = |group: &&Value| {
                (id.is_some() && text(&group["productGroupID"]) == id)
                    || self.items.values(&group["hasVariant"]).any(|variant| std::ptr::eq(variant, item))
            };
            let named_group = self.items.values(&item["isVariantOf"]).find(|group| group.get("name").is_some());
            let group = named_group.or_else(|| products.iter().copied().find(has_item)).unwrap_or(item);
            let index = groups.iter().position(|(known, _)| std::ptr::eq(*known, group)).unwrap_or_else(|| {
                groups.push((group, self.items.values(&group["hasVariant"]).collect()));
                groups.len() - 1
            });
            let variants = &mut groups[index].1;
            if !std::ptr::eq(item, group) && !variants.iter().any(|&known| std::ptr::eq(known, item)) {
                variants.push(item);
            }
        }
        let mut found: Vec<(&Value, Vec<Offer>)> = Vec::new();
        for (group, variants) in groups {
            let of_variants = variants.into_iter().flat_map(|variant| self.offers(variant, Some(group)));
            found.push((group, self.offers(group, None).into_iter().chain(of_variants).take(MAX_OFFERS).collect()));
        }
        // An offer may also stand at the top level and point to its product.
        for offer in all().filter(|item| is_a(item, &["Offer"])).take(MAX_PRODUCTS) {
            let Some(item) = self.items.values(&offer["itemOffered"]).find(|item| is_product(item)) else { continue };
            match found.iter_mut().find(|(known, _)| std::ptr::eq(*known, item)) {
                Some((_, offers)) => offers.push(self.offer(offer)),
                None => found.push((item, vec![self.offer(offer)])),
            }
        }
        found
    }

    fn product(&self, item: &'a Value, offers: Vec<Offer>) -> Declaration {
        let rating = self.items.values(&item["aggregateRating"]).next().unwrap_or(&Value::Null);
        let count =
            ["reviewCount", "ratingCount"].into_iter().find_map(|key| amount::of(&rating[key], None)?.parse().ok());
        let image = self
            .items
            .values(&item["image"])
            .next()
            .and_then(|image| each(image.get("url").or(image.get("contentUrl")).unwrap_or(image)).next()?.as_str());
        let mut product = Product {
            name: text(&item["name"]),
            brand: self.items.values(&item["brand"]).find_map(text),
            sku: text(&item["sku"]),
            gtin: gtin(item),
            rating: text(&rating["ratingValue"]).and_then(|value| amount::rating(&value, text(&rating["bestRating"]))),
            review_count: count,
            image: image.and_then(|image| self.absolute(image)),
            specifications: self.properties(item).collect(),
            ..Product::default()
        };
        summarise(&mut product, &offers);
        let prices = offers.into_iter().flat_map(|offer| offer.price.into_iter().chain(offer.price_max)).collect();
        let description = each(&item["description"]).find_map(Value::as_str).map(str::to_owned);
        Declaration { product, prices, description, alternatives: Vec::new() }
    }

    fn properties(&self, item: &'a Value) -> impl Iterator<Item = (String, String)> {
        self.items.values(&item["additionalProperty"]).filter_map(|property| {
            let values: Vec<String> = each(&property["value"]).take(16).filter_map(text).collect();
            let unit = text(&property["unitText"]).map_or(String::new(), |unit| format!(" {unit}"));
            Some((text(&property["name"]).filter(|_| !values.is_empty())?, values.join(", ") + &unit))
        })
    }

    /// The offers of a product, or of one variant of `group`.
    fn offers(&self, item: &'a Value, group: Option<&Value>) -> Vec<Offer> {
        let listed = self.items.values(item.get("offers").unwrap_or(&item["Offers"]));
        let nested = listed.flat_map(|offer| [offer].into_iter().chain(self.items.values(&offer["offers"])));
        let mut holders: Vec<&Value> = nested.take(MAX_OFFERS).collect();
        // In markup, the offers of a carousel often fall inside the product's element. Its own offer comes first.
        // Exactly two are more often the prices before and after a reduction.
        let is_anonymous_markup = |offer: &&Value| {
            offer["price"].is_array() && ["sku", "name", "itemOffered"].iter().all(|&key| offer[key].is_null())
        };
        if holders.len() > 2 && holders.iter().all(is_anonymous_markup) {
            holders.truncate(1);
        }
        // Some shops put the price on the product itself.
        if holders.iter().all(|holder| self.offer(holder).price.is_none()) {
            holders.push(item);
        }
        let query = self.declared.page.url.as_ref().and_then(|url| url.query()).unwrap_or("");
        let is_selected = |url: String| {
            url.split_once('?').is_some_and(|(_, own)| {
                !query.is_empty() && own.split('&').take(8).all(|pair| query.split('&').take(16).any(|its| its == pair))
            })
        };
        let read = |holder: &'a Value| {
            let offered = self.items.values(&holder["itemOffered"]).next().unwrap_or(&Value::Null);
            let variant = if group.is_some() { item } else { offered };
            let own_name = || text(&holder["name"]).filter(|_| !std::ptr::eq(holder, item));
            let url = text(&holder["url"]).or(text(&variant["url"]));
            let page = self.declared.page;
            let target = url.as_ref().and_then(|url| page.resolve(url)).zip(page.url.as_ref());
            Offer {
                is_on_other_page: target.is_some_and(|(target, own)| target.path() != own.path()),
                name: self.variant_name(variant, group.unwrap_or(item)).or_else(own_name),
                sku: text(&holder["sku"]).or(text(&variant["sku"])),
                gtin: gtin(holder).or(gtin(variant)),
                is_selected: url.is_some_and(is_selected),
                ..self.offer(holder)
            }
        };
        let mut offers: Vec<Offer> = holders.iter().copied().map(read).collect();
        // The range of an `AggregateOffer` includes sold-out offers, so the offers that it lists replace it.
        let is_aggregate = |holder: &Value| holder.get("offers").is_some();
        let priced =
            holders.iter().zip(&offers).filter(|(holder, offer)| !is_aggregate(holder) && offer.price.is_some());
        let (listed, currency) = (priced.count(), offers.iter().find_map(|offer| offer.currency.clone()));
        for (holder, offer) in holders.iter().zip(&mut offers) {
            let count = amount::of(&holder["offerCount"], None).map_or(0.0, |count| number(&count));
            if is_aggregate(holder) && listed > 1 && listed as f64 >= count {
                *offer = Offer::default();
            }
            offer.currency = offer.currency.take().or(currency.clone());
        }
        // The product itself is not one of its variants.
        if let Some(own) =
            offers.last_mut().filter(|_| group.is_none() && holders.iter().any(|it| std::ptr::eq(*it, item)))
        {
            own.sku = None;
        }
        offers
    }

    /// A variant's name. If that is only the name of its group, its options name it.
    fn variant_name(&self, variant: &'a Value, group: &Value) -> Option<String> {
        let name = text(&variant["name"]).filter(|name| Some(name) != text(&group["name"]).as_ref());
        let options = OPTIONS.into_iter().filter_map(|key| text(&variant[key]));
        let options =
            options.chain(self.properties(variant).take(4).map(|(_, value)| value).filter(|_| name.is_none()));
        let missing = options.filter(|option| name.as_ref().is_none_or(|name| !name.contains(option.as_str())));
        let parts: Vec<String> = name.iter().cloned().chain(missing).collect();
        Some(parts.join(" / ")).filter(|name| !name.is_empty())
    }

    fn offer(&self, offer: &'a Value) -> Offer {
        let specified = offer.get("priceSpecification").unwrap_or(&offer["hasPriceSpecification"]);
        let specifications = || self.items.values(specified).take(16);
        let is_list = |specification: &&Value| {
            text(&specification["priceType"]).is_some_and(|kind| {
                ["ListPrice", "StrikethroughPrice", "SRP", "RRP"].iter().any(|end| kind.ends_with(end))
            })
        };
        let mut selling: Vec<&Value> = specifications().filter(|one| !is_list(one) && !is_other_charge(one)).collect();
        // A sale price goes before the regular price.
        selling.sort_by_key(|one| !text(&one["priceType"]).is_some_and(|kind| kind.ends_with("SalePrice")));
        selling.insert(0, offer);
        let currency = ["priceCurrency", "hasCurrency", "price"].into_iter().find_map(|key| {
            let mut holders = selling.iter().copied().chain(specifications());
            holders.find_map(|holder| amount::currency(&text(&holder[key])?, self.language))
        });
        // Shops write a price of 0, or a telephone number, for "ask us".
        let amount = |value: &Value| {
            let is_on_request = text(value).is_some_and(|text| {
                let words = Words::of_text(&text);
                words.has(ON_REQUEST) || words.has("call|tel|phone")
            });
            amount::of(value, currency.as_deref()).filter(|price| number(price) > 0.0 && !is_on_request)
        };
        let first = |holder: &Value, keys: &[&str]| keys.iter().find_map(|&key| amount(&holder[key]));
        let price = |holder: &Value| first(holder, &["lowPrice", "price", "minPrice", "hasCurrencyValue"]);
        let priced = selling.iter().find(|holder| price(holder).is_some());
        let in_text = |holder: &Value| amount::range_end(&text(&holder["price"])?, currency.as_deref());
        Offer {
            price: priced.and_then(|holder| price(holder)),
            price_max: priced.and_then(|holder| first(holder, &["highPrice", "maxPrice"]).or_else(|| in_text(holder))),
            list_price: specifications().filter(is_list).find_map(price).or_else(|| amount(&offer["listPrice"])),
            availability: text(offer["availability"].get("@id").unwrap_or(&offer["availability"]))
                .and_then(availability),
            is_used: text(&offer["itemCondition"]).is_some_and(|condition| !condition.to_lowercase().contains("new")),
            currency,
            ..Offer::default()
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
        Some(Product {
            name: meta(&["og:title"]).or_else(|| self.declared.page.title()),
            price: sale.or(regular.clone()),
            list_price: original.or(regular),
            currency,
            availability: meta(&["product:availability", "og:availability"]).and_then(availability),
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

/// Whether a price is for postage, an instalment, members only, a bulk order, or a unit of weight or volume.
fn is_other_charge(specification: &Value) -> bool {
    let quantity = |key: &str, field: &str| text(&each(&specification[key]).next()?[field]);
    let is_measured =
        quantity("referenceQuantity", "unitCode").is_some_and(|unit| !matches!(&*unit, "C62" | "EA" | "H87"));
    is_a(specification, &["ChargeSpecification"])
        || is_measured
        || (quantity("referenceQuantity", "unitText").is_some()
            && quantity("referenceQuantity", "value").is_some_and(|value| number(&value) > 1.0))
        || specification.get("billingDuration").is_some()
        || specification.get("validForMemberTier").is_some()
        || quantity("eligibleQuantity", "minValue").is_some_and(|least| number(&least) > 1.0)
        || text(&specification["priceComponentType"])
            .is_some_and(|kind| ["Installment", "Downpayment", "Fee"].iter().any(|end| kind.ends_with(end)))
}

fn gtin(item: &Value) -> Option<String> {
    ["gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn"].into_iter().find_map(|key| text(&item[key]))
}

/// The schema.org name of an availability, without the URL before it.
fn availability(text: String) -> Option<String> {
    const NAMES: &str = "InStock OutOfStock PreOrder PreSale BackOrder SoldOut Discontinued LimitedAvailability \
        OnlineOnly InStoreOnly MadeToOrder Reserved";
    let name = text.trim_end_matches('/').rsplit(['/', ':', '#']).next()?.replace([' ', '_', '-'], "");
    let name = if name.eq_ignore_ascii_case("oos") { "OutOfStock" } else { &name };
    let known = NAMES.split(' ').find(|known| known.eq_ignore_ascii_case(name));
    known.map(str::to_owned).or_else(|| stated_availability(&text))
}
