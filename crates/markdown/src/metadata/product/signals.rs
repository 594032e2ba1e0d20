//! Looks near a headline for the controls and phrases of a page that sells one item.

use super::candidates::Area;
use super::offer::{in_stock, stated_availability};
use super::vocabulary::{ADD_TO_CART, BUY, ON_REQUEST, SOLD_OUT, Words};
use crate::html::Page;
use crate::html::dom::{ByClass, NodeId, Tag};
use crate::metadata::amount::{currency_after, displayed};

/// How many nodes before and after the headline are searched for controls.
const NODES_BEFORE: usize = 300;
const NODES_AFTER: usize = 2500;
const MAX_CONTROLS: usize = 100;
/// How many texts after the headline can state the item's availability.
const STATUS_REACH: usize = 40;

/// A quick test that lets most pages skip the search for a product: whether a cart button is near the headline, or,
/// on a page that is not an article, a short text with a currency.
pub(super) fn may_sell(page: &Page, headline: NodeId, is_article: bool) -> bool {
    let dom = &page.dom;
    let mut window = headline.saturating_sub(NODES_BEFORE)..dom.len().min(headline + NODES_AFTER);
    window.any(|node| match dom.tag(node) {
        Tag::Button | Tag::Input if node > headline => {
            let label = dom.attr(node, "value").map_or_else(|| page.text_of(node, 60), str::to_owned);
            label.len() > 5 && Words::of_text(&label).has(ADD_TO_CART)
        }
        Tag::Text if !is_article && !page.is_hidden(node) => {
            let text = dom.text(node).trim_ascii();
            let has_digit = || text.bytes().any(|byte| byte.is_ascii_digit());
            ((1..=8).contains(&text.len()) && currency_after(text).is_some())
                || (text.len() < 60
                    && has_digit()
                    && displayed(&text.replace(char::is_whitespace, " "), None).any(|money| !money.sign.is_empty()))
        }
        _ => false,
    })
}

/// The controls near a headline that buy something.
#[derive(Default)]
pub(super) struct Controls {
    /// The controls that add to a cart, or that take its place when the item is sold out.
    pub(super) cart: Vec<NodeId>,
    /// The controls that only say "buy".
    pub(super) buy: Vec<NodeId>,
    can_buy: bool,
}

impl Controls {
    pub(super) fn around(page: &Page, headline: NodeId) -> Controls {
        let dom = &page.dom;
        let mut named = ByClass::new(dom);
        let is_control = |&node: &NodeId| match dom.tag(node) {
            Tag::Button => true,
            Tag::Input => dom.attr(node, "type").is_some_and(|kind| matches!(kind, "submit" | "button" | "image")),
            Tag::A | Tag::Div | Tag::Span => {
                let is_named =
                    |name: &str| ["btn", "utton", "cart", "Cart", "uy", "asket"].iter().any(|part| name.contains(part));
                dom.subtree(node).len() <= 10
                    && (named.get(dom, node, || is_named(dom.class(node)))
                        || dom.attr(node, "id").is_some_and(is_named))
            }
            _ => false,
        };
        let nodes =
            (headline..dom.len().min(headline + NODES_AFTER)).chain(headline.saturating_sub(NODES_BEFORE)..headline);
        let (mut controls, mut inside) = (Controls::default(), 0..0);
        for node in nodes.filter(|&node| !page.is_hidden(node)).filter(is_control).take(MAX_CONTROLS) {
            let text = page.text_of(node, 60);
            let label =
                [dom.attr(node, "value"), dom.attr(node, "aria-label"), dom.attr(node, "title"), dom.attr(node, "alt")];
            let label = if text.is_empty() { label.into_iter().flatten().next().unwrap_or("") } else { &text };
            let words = Words::of_text(label);
            if inside.contains(&node) || words.count() > 7 {
                continue;
            }
            let name = format!("{} {}", dom.class(node), dom.attr(node, "id").unwrap_or(""));
            let is_sold_out = words.has(SOLD_OUT);
            let name = Words::of_name(&name);
            let is_cart_button =
                dom.tag(node) == Tag::Button && node > headline && (is_sold_out || name.has("button cart|btn cart"));
            if (words.has(ADD_TO_CART) && !words.has("go|back|added|view")) || name.has(ADD_TO_CART) || is_cart_button {
                controls.cart.push(node);
            } else if words.has(BUY) && words.count() <= 4 {
                controls.buy.push(node);
            } else {
                continue;
            }
            controls.can_buy |= !is_sold_out && dom.attr(node, "disabled").is_none();
            inside = dom.subtree(node);
        }
        controls
    }

    /// The availability that the text after the headline states, unless the controls contradict it.
    pub(super) fn availability(&self, area: &Area) -> Option<String> {
        let stated: Vec<String> = status_texts(area).filter_map(stated_availability).collect();
        let says = |is_available: bool| stated.contains(&in_stock(is_available));
        match (says(true), says(false)) {
            (true, false) => Some(in_stock(true)),
            (false, true) if !self.can_buy => Some(in_stock(false)),
            _ => None,
        }
    }
}

fn status_texts(area: &Area) -> impl Iterator<Item = &str> {
    area.runs
        .iter()
        .skip(area.headline.1)
        .take(STATUS_REACH)
        .map(|run| run.text.as_str())
        .filter(|text| text.len() < 60)
}

/// Whether the page shows a phrase such as "Price on application" where the price would be.
pub(super) fn is_price_on_request(area: &Area) -> bool {
    status_texts(area).take(12).map(Words::of_text).any(|words| {
        words.has(ON_REQUEST) && words.has("price|pricing|poa|preis|prix|precio|prezzo|preço|prijs|цена|面议|报价|価格")
    })
}
