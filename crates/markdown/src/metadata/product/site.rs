//! Reads a product from a page by the rules of its site.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use serde_json::Value;

use super::offer::{MAX_OFFERS, Offer, in_stock, is_in_query, number, stated_availability, summarise};
use super::path::Match;
use super::rules::{OptionRules, ProductRules, SKU, Shop, Source, Sources, SpecificationRules, VariantRules};
use super::runs;
use super::specifications::{self, Group, MAX_SPECIFICATIONS};
use crate::document::{PriceSource, Product};
use crate::html::dom::NodeId;
use crate::html::{Page, Selector, is_web};
use crate::metadata::field::{MAX_FIELD_BYTES, clean};
use crate::metadata::{amount, embedded};

/// The most elements that one selector yields.
const MAX_ELEMENTS: usize = 2000;

/// What a site's rules found on one of its product pages.
pub(in crate::metadata) struct SiteProduct {
    pub(in crate::metadata) product: Product,
    pub(super) specifications: Vec<Group>,
    /// The element that shows the price.
    pub(super) price_node: Option<NodeId>,
    /// Whether the rules say where the price is. If it is not there, no other amount on the page is taken for it.
    pub(super) has_price_rule: bool,
    /// Whether the site's pages load data after they open.
    pub(super) loads_data: bool,
}

impl Shop {
    /// Whether the rules find a product with a price on the page.
    pub fn has_price(&self, page: &Page) -> bool {
        let found = self.rules.as_ref().and_then(|rules| read(page, rules, &self.responses));
        found.is_some_and(|found| found.product.price.is_some())
    }

    /// Whether this is a product page with no price yet, on a site whose rules name a response that its pages load.
    pub fn awaits_price(&self, page: &Page) -> bool {
        let rules = self.rules.as_ref().filter(|rules| !rules.responses.is_empty());
        let found = rules.and_then(|rules| read(page, rules, &self.responses));
        found.is_some_and(|found| found.has_price_rule && found.product.price.is_none())
    }
}

/// Returns `None` if the page is not a product page, which is when the rules find no name.
pub(in crate::metadata) fn read(page: &Page, rules: &ProductRules, responses: &[String]) -> Option<SiteProduct> {
    let needles: Vec<&str> = rules.scripts.iter().map(String::as_str).collect();
    let scripts = if needles.is_empty() { embedded::read(page) } else { embedded::read_containing(page, &needles) };
    // The latest response is the one that the page shows.
    let responses: Vec<Value> = responses.iter().rev().filter_map(|body| embedded::parse(body)).collect();
    let roots = responses.iter().chain(scripts.iter().map(|data| &data.value)).collect();
    let mut reader = Reader { page, roots, sku: None, elements: RefCell::default() };
    let name = reader.text(&rules.name, None)?;
    reader.sku = reader.text(&rules.sku, None);

    let host = page.url.as_ref().and_then(|url| url.host_str()).unwrap_or("");
    let is_host = |domain: &str| host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    let by_domain = rules.currencies.iter().find(|(domain, _)| is_host(domain)).map(|(_, code)| &code.0);
    let currency = by_domain.or(rules.currency.as_ref()).map(String::as_str);
    let price = reader.price(&rules.price, None, currency);
    let is_sold_out = reader.first(&rules.sold_out, None, |found| reader.is_set(found).then_some(())).is_some();
    let image = reader.text(&rules.image, None).and_then(|image| page.resolve(&image)).filter(is_web);
    let mut product = Product {
        name: Some(name),
        availability: if is_sold_out { Some(in_stock(false)) } else { reader.availability(&rules.availability, None) },
        sku: reader.sku.clone(),
        brand: reader.text(&rules.brand, None),
        rating: reader.text(&rules.rating, None).and_then(|rating| amount::rating(&rating, None)),
        review_count: reader
            .text(&rules.review_count, None)
            .and_then(|count| amount::displayed(&count, None).next()?.amount.parse().ok()),
        image: image.map(String::from),
        ..Product::default()
    };
    let own = Offer {
        price: price.as_ref().map(|price| price.lowest.clone()),
        price_max: reader.price(&rules.price_max, None, currency).or(price.clone()).map(|price| price.highest),
        list_price: reader.price(&rules.list_price, None, currency).map(|price| price.lowest),
        currency: price.as_ref().and_then(|price| price.currency.clone()).or(currency.map(str::to_owned)),
        ..Offer::default()
    };
    let mut offers = vec![own.clone()];
    offers.extend(rules.variants.iter().flat_map(|rules| reader.variants(rules, currency)));
    // Where each variant has a page of its own, the page's price is that of one variant.
    for variant in offers
        .iter_mut()
        .filter(|variant| variant.price.is_none() && variant.sku.is_some() && variant.sku == reader.sku)
    {
        (variant.price, variant.availability) = (own.price.clone(), product.availability.clone());
    }
    summarise(&mut product, &offers);
    (product.sku, product.currency) = (reader.sku.clone(), product.currency.or(own.currency));
    let price_node = price.and_then(|price| price.node);
    let is_visible = price_node.is_some() && product.price == own.price;
    product.price_source = Some(if is_visible { PriceSource::Visible } else { PriceSource::Embedded });
    let specifications = rules.specifications.iter().map(|rules| reader.specifications(rules)).collect();
    Some(SiteProduct {
        product,
        specifications,
        price_node,
        has_price_rule: !rules.price.0.is_empty(),
        loads_data: !rules.responses.is_empty(),
    })
}

/// One thing that a source found.
#[derive(Clone, Copy)]
enum Found<'a> {
    /// A value, and how many of its digits are decimals.
    Json(Match<'a>, usize),
    /// An element, and the attribute to read.
    Element(NodeId, Option<&'a str>),
}

#[derive(Clone)]
struct Price {
    lowest: String,
    highest: String,
    currency: Option<String>,
    node: Option<NodeId>,
}

struct Reader<'a> {
    page: &'a Page,
    roots: Vec<&'a Value>,
    sku: Option<String>,
    /// The elements that match each selector, which is evaluated once for the page and not once for each item.
    elements: RefCell<HashMap<String, Rc<[NodeId]>>>,
}

impl<'a> Reader<'a> {
    /// What one source finds in the page, or in `item`.
    fn find(&self, source: &'a Source, item: Option<Found<'a>>) -> Vec<Found<'a>> {
        match source {
            Source::Json(path, decimals) => {
                let item = item.and_then(|item| if let Found::Json(value, _) = item { Some(value) } else { None });
                path.find(&self.roots, item).into_iter().map(|value| Found::Json(value, *decimals)).collect()
            }
            Source::Css(css, attribute) => {
                let scope =
                    if let Some(Found::Element(node, _)) = item { self.page.dom.subtree(node) } else { 0..usize::MAX };
                let elements = self.select(css);
                let inside = elements.iter().filter(|&node| scope.contains(node));
                inside.map(|&node| Found::Element(node, attribute.as_deref())).collect()
            }
        }
    }

    fn select(&self, css: &str) -> Rc<[NodeId]> {
        // The SKU comes from the page, so it must not be able to change the selector.
        let sku = self
            .sku
            .as_deref()
            .filter(|sku| sku.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)));
        let css = css.replace(SKU, sku.unwrap_or(SKU));
        let matches = |selector: Selector| selector.matches(&self.page.dom).take(MAX_ELEMENTS).collect();
        let mut elements = self.elements.borrow_mut();
        Rc::clone(elements.entry(css).or_insert_with_key(|css| css.parse().map(matches).unwrap_or_default()))
    }

    /// The results of the first source that finds anything.
    fn all(&self, sources: &'a Sources, item: Option<Found<'a>>) -> Vec<Found<'a>> {
        sources.0.iter().map(|source| self.find(source, item)).find(|found| !found.is_empty()).unwrap_or_default()
    }

    fn first<T>(
        &self,
        sources: &'a Sources,
        item: Option<Found<'a>>,
        read: impl Fn(Found<'a>) -> Option<T>,
    ) -> Option<T> {
        sources.0.iter().find_map(|source| self.find(source, item).into_iter().find_map(&read))
    }

    fn text_of(&self, found: Found) -> Option<String> {
        match found {
            Found::Json(value, _) => clean(&value.text()?),
            Found::Element(node, Some(attribute)) => clean(self.page.dom.attr(node, attribute)?),
            Found::Element(node, None) => {
                Some(self.page.text_of(node, MAX_FIELD_BYTES)).filter(|text| !text.is_empty())
            }
        }
    }

    fn text(&self, sources: &'a Sources, item: Option<Found<'a>>) -> Option<String> {
        self.first(sources, item, |found| self.text_of(found))
    }

    fn texts(&self, sources: &'a Sources, item: Option<Found<'a>>) -> Vec<String> {
        self.all(sources, item).into_iter().take(32).filter_map(|found| self.text_of(found)).collect()
    }

    /// Whether an element is visible, or a value is anything but null, false, zero or empty.
    fn is_set(&self, found: Found) -> bool {
        match found {
            Found::Element(node, None) => !self.page.is_hidden(node),
            _ => self.text_of(found).is_some_and(|text| text != "false" && text != "0"),
        }
    }

    /// Reads a count of items in stock, a boolean, or a phrase.
    fn availability(&self, sources: &'a Sources, item: Option<Found<'a>>) -> Option<String> {
        self.first(sources, item, |found| {
            let text = self.text_of(found)?;
            let is_available = text.parse::<f64>().ok().map(|count| count > 0.0).or(text.parse().ok());
            is_available.map(in_stock).or_else(|| stated_availability(&text))
        })
    }

    /// All the amounts at a JSON path form a range. Of the elements that match a selector, only the first counts.
    fn price(&self, sources: &'a Sources, item: Option<Found<'a>>, currency: Option<&str>) -> Option<Price> {
        let read = |found: Found| {
            let (lowest, highest, text, node) = match found {
                Found::Json(value, decimals) => {
                    let text = value.text()?.into_owned();
                    let lowest = amount::from_minor_units(amount::of(value.value, currency)?, decimals);
                    (lowest, amount::range_end(&text, currency).filter(|_| decimals == 0), text, None)
                }
                Found::Element(node, None) => {
                    let text = runs::text_of(self.page, node);
                    let amounts: Vec<_> = amount::displayed(&text, currency).collect();
                    let money = amounts.iter().find(|money| !money.sign.is_empty()).or(amounts.first())?;
                    (money.amount.clone(), money.upper.clone(), money.sign.to_owned(), Some(node))
                }
                Found::Element(node, Some(_)) => {
                    let text = self.text_of(found)?;
                    (amount::parse(&text, currency)?, None, text, Some(node))
                }
            };
            let highest = highest.unwrap_or(lowest.clone());
            let currency = amount::currency_of_sign(&text, currency, None);
            (number(&lowest) > 0.0).then_some(Price { lowest, highest, currency, node })
        };
        sources.0.iter().find_map(|source| {
            let limit = if matches!(source, Source::Css(..)) { 1 } else { MAX_OFFERS };
            self.find(source, item).into_iter().filter_map(read).take(limit).reduce(|all, next| Price {
                lowest: if number(&next.lowest) < number(&all.lowest) { next.lowest } else { all.lowest },
                highest: if number(&next.highest) > number(&all.highest) { next.highest } else { all.highest },
                ..all
            })
        })
    }

    fn variants(&self, rules: &'a VariantRules, currency: Option<&str>) -> Vec<Offer> {
        let option_names = rules.options.as_ref().map(|options| self.option_names(options)).unwrap_or_default();
        let variant = |item: Found<'a>| {
            let item = Some(item);
            let sku = self.text(&rules.sku, item);
            let codes = rules.options.iter().filter_map(|options| self.text(&options.codes, item)).collect::<String>();
            let mut names: Vec<String> =
                codes.split([';', ',']).filter_map(|code| option_names.get(code).cloned()).collect();
            // A path such as `@.*` also finds the SKU, and some sites join the options with `>`.
            let own_names = self.texts(&rules.name, item).into_iter().filter(|name| Some(name) != sku.as_ref());
            names.extend(own_names.map(|name| name.replace('>', " / ")));
            Offer {
                name: Some(names.join(" / ")).filter(|name| !name.is_empty()),
                price: self.price(&rules.price, item, currency).map(|price| price.lowest),
                list_price: self.price(&rules.list_price, item, currency).map(|price| price.lowest),
                availability: self.availability(&rules.availability, item),
                is_selected: sku.as_ref().is_some_and(|sku| is_in_query(self.page.url.as_ref(), sku)),
                sku,
                ..Offer::default()
            }
        };
        self.all(&rules.each, None).into_iter().take(MAX_OFFERS).map(variant).collect()
    }

    /// The name of each option, by its `group:value` code.
    fn option_names(&self, rules: &'a OptionRules) -> HashMap<String, String> {
        let mut names = HashMap::default();
        for group in self.all(&rules.groups, None).into_iter().take(32).map(Some) {
            let group_code = self.text(&rules.group_code, group).unwrap_or_default();
            for value in self.all(&rules.values, group).into_iter().map(Some) {
                let code = self.text(&rules.value_code, value).map(|code| format!("{group_code}:{code}"));
                names.extend(code.zip(self.text(&rules.value_name, value)));
            }
        }
        names
    }

    fn specifications(&self, rules: &'a SpecificationRules) -> Group {
        let dom = &self.page.dom;
        let element = |found: Found| if let Found::Element(node, _) = found { Some(node) } else { None };
        let mut group = Group::default();
        for item in self.all(&rules.each, None).into_iter().take(MAX_SPECIFICATIONS) {
            let pair = if rules.label.0.is_empty() {
                self.text_of(item).and_then(|text| specifications::split(&text))
            } else {
                let value = self.texts(&rules.value, Some(item)).join(", ");
                self.text(&rules.label, Some(item)).and_then(|label| specifications::pair(&label, &value))
            };
            group.add(pair, element(item));
        }
        if rules.each.0.is_empty() {
            let (labels, values) = (self.all(&rules.label, None), self.all(&rules.value, None));
            for (index, &label) in labels.iter().enumerate().take(MAX_SPECIFICATIONS) {
                let Some(start) = element(label) else { continue };
                let end = labels.get(index + 1).and_then(|&next| element(next)).unwrap_or(usize::MAX);
                let Some((value, node)) = values
                    .iter()
                    .find_map(|&value| Some((value, element(value).filter(|node| (start..end).contains(node))?)))
                else {
                    continue;
                };
                let pair = self.text_of(label).zip(self.text_of(value));
                let row =
                    std::iter::successors(Some(start), |&node| dom.next_element(node)).take_while(|&it| it <= node);
                group.add(pair.and_then(|(label, value)| specifications::pair(&label, &value)), row.take(8));
            }
        }
        group
    }
}
