//! Converts microdata and RDFa Lite to JSON-LD, so that one reader handles all three.

use serde_json::{Map, Value};

use crate::html::Page;
use crate::html::dom::{NodeId, Tag};
use crate::html::structure::numbers;
use crate::html::visibility::Visibility;
use crate::text::squeeze;

/// Dropping a nested value recurses, so deeper items are ignored.
const MAX_NESTING: usize = 8;
const MAX_PROPERTIES: usize = 4000;
const MAX_VALUE_BYTES: usize = 300;

struct Item<'a> {
    end: NodeId,
    property: Option<&'a str>,
    fields: Map<String, Value>,
    is_card: bool,
}

pub(super) fn read(page: &Page) -> Vec<Value> {
    let dom = &page.dom;
    let (mut items, mut open, mut properties) = (Vec::new(), Vec::<Item>::new(), 0);
    for node in 0..=dom.len() {
        while let Some(Item { property, fields, is_card, .. }) = open.pop_if(|item| item.end <= node) {
            let item = Value::Object(fields);
            // An item inside a list belongs to that list, even if it has no `itemprop`.
            let is_listed = open
                .last()
                .is_some_and(|outer| outer.fields["@type"].as_str().is_some_and(|kind| kind.ends_with("List")));
            match (property, open.last_mut()) {
                (Some(names), Some(outer)) => add(outer, names, item),
                _ if is_listed || is_card => {}
                _ => items.push(item),
            }
        }
        if node == dom.len()
            || properties >= MAX_PROPERTIES
            || !dom.may_have_attr(node, &["itemprop", "property", "itemtype", "typeof", "itemscope"])
        {
            continue;
        }
        let (mut property, mut kind) = (None, None);
        for (name, value) in dom.attrs(node) {
            match name {
                "itemprop" | "property" => property = Some(value),
                "itemtype" | "typeof" => kind = Some(value.trim().trim_end_matches('/')),
                "itemscope" => kind = kind.or(Some("")),
                _ => {}
            }
        }
        if let Some(kind) = kind.filter(|_| open.len() < MAX_NESTING) {
            // RDFa may name the property in a `rel` attribute, on the item or on the element around it.
            let rel = || {
                dom.attr(node, "rel")
                    .or(dom.attr(dom.parent(node), "rel"))
                    .filter(|_| dom.attr(node, "typeof").is_some())
            };
            let property = property.or_else(rel);
            open.push(Item {
                end: dom.end(node),
                property,
                is_card: false,
                fields: Map::from_iter([("@type".to_owned(), squeeze(kind, 200).into())]),
            });
            properties += 1;
        } else if let (Some(names), Some(item)) = (property, open.last_mut()) {
            if names == "name" && !item.fields.contains_key("name") {
                let is_product = item.fields["@type"].as_str().is_some_and(|kind| kind.ends_with("Product"));
                item.is_card = is_product && is_linked_away(page, node);
            }
            let mut around = [node].into_iter().chain(dom.ancestors(node).take(2));
            let is_former = names == "price" && around.any(|outer| is_struck(page, outer));
            add(item, if is_former { "listPrice" } else { names }, value(page, node).into());
            properties += 1;
        }
    }
    items
}

fn is_struck(page: &Page, node: NodeId) -> bool {
    matches!(page.dom.tag(node), Tag::Del | Tag::S | Tag::Strike) || page.visibility[node].contains(Visibility::STRUCK)
}

/// Whether a product's name links to another page, as on a card in a carousel.
fn is_linked_away(page: &Page, name: NodeId) -> bool {
    let dom = &page.dom;
    let around = || dom.subtree(name).take(8).chain(dom.ancestors(name).take(3));
    let target = around().filter(|&node| dom.tag(node) == Tag::A).find_map(|link| dom.attr(link, "href"));
    around().all(|node| dom.tag(node) != Tag::H1)
        && target
            .and_then(|href| page.resolve(href))
            .zip(page.url.as_ref())
            .is_some_and(|(to, own)| to.path() != own.path())
}

fn add(item: &mut Item, names: &str, value: Value) {
    let name = names.split_ascii_whitespace().next().and_then(|name| name.rsplit([':', '/']).next());
    if let Some(name) = name.filter(|name| !name.starts_with('@'))
        && let Value::Array(values) = item.fields.entry(name).or_insert(Value::Array(Vec::new()))
    {
        values.push(value);
    }
}

fn value(page: &Page, node: NodeId) -> String {
    let dom = &page.dom;
    let property = dom.attr(node, "itemprop").or(dom.attr(node, "property")).unwrap_or("");
    let is_enumeration = property.ends_with("availability") || property.ends_with("Condition");
    let own = match dom.tag(node) {
        Tag::Link => dom.attr(node, "href").or(dom.attr(node, "resource")),
        Tag::Img => dom.attr(node, "src"),
        Tag::Time => dom.attr(node, "datetime"),
        Tag::Meta | Tag::A | Tag::Span | Tag::Div if is_enumeration => {
            dom.attr(node, "href").or(dom.attr(node, "resource"))
        }
        _ => dom.attr(node, "value"),
    };
    if let Some(value) = dom.attr(node, "content").or(own) {
        return squeeze(value, 8 * MAX_VALUE_BYTES);
    }
    let mut text = String::new();
    let is_price = property.ends_with("rice");
    let (is_digit, mut latest) = (|c: char| c.is_ascii_digit(), node);
    let mut skip_until = 0;
    for inner in dom.subtree(node).take(40).filter(|&inner| !dom.tag(dom.parent(inner)).is_unrendered()) {
        if is_price && inner > node && is_struck(page, inner) {
            skip_until = skip_until.max(dom.end(inner));
        }
        if inner < skip_until {
            continue;
        }
        // `39<sup>99</sup>` must not become 3999.
        if text.ends_with(is_digit) {
            if is_price && dom.tag(inner).is_element() && numbers::could_be_cents(dom, inner, &text) {
                text.push_str(numbers::decimal_separator(&text, &dom.text_content(inner)));
            } else if dom.text(inner).starts_with(is_digit) && numbers::are_two(page, latest, inner) {
                // A space would join `199` and `149` as thousands.
                text.push_str(if is_price { "; " } else { " " });
            }
        }
        latest = if dom.tag(inner) == Tag::Text { inner } else { latest };
        crate::text::push_squeezed(&mut text, dom.text(inner), MAX_VALUE_BYTES);
    }
    text
}
