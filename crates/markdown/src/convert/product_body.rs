//! Makes sure that the body of a product page has the product's price, variants, specifications and description.

use foldhash::HashMap;

use crate::content;
use crate::document::{Anchor, Error, Product, Variant};
use crate::html::dom::{Dom, NodeId, Tag};
use crate::html::{Origin, Page};
use crate::metadata::product::{Layout, shows_price};
use crate::options::Options;
use crate::render::{self, Role, Selection};

/// The largest block that is kept whole because it shows the price.
const MAX_PRICE_NODES: usize = 30;
const MAX_DESCRIPTION_BYTES: usize = 20_000;

/// Keeps the price and the specifications, and has each group of specifications written as one table.
pub(super) fn select(dom: &Dom, layout: &Layout, keep: &mut [bool], roles: &mut HashMap<NodeId, Role>) {
    if layout.price.is_none() && layout.specifications.is_empty() {
        return;
    }
    if let Some(price) = layout.price {
        let small = dom.ancestors(price).take_while(|&outer| dom.subtree(outer).len() <= MAX_PRICE_NODES);
        let block = small.into_iter().find(|&outer| dom.tag(outer).is_block()).unwrap_or(price);
        keep[dom.subtree(block)].fill(true);
    }
    let mut written: Vec<&[(String, String)]> = Vec::new();
    for group in &layout.specifications {
        let Some(&first) = group.rows.first() else {
            group.table.into_iter().for_each(|table| keep[dom.subtree(table)].fill(true));
            continue;
        };
        let holder = holder(dom, &group.rows).unwrap_or(first);
        // The renderer writes the rows of a table itself, so they cannot be replaced one by one.
        if dom.tag(holder) == Tag::Tr {
            group.rows.iter().for_each(|&row| keep[dom.subtree(row)].fill(true));
            continue;
        }
        group.rows.iter().chain([&holder]).for_each(|&row| keep[dom.subtree(row)].fill(false));
        // Pages repeat their specifications for small screens.
        if !written.contains(&&group.pairs[..]) {
            keep[dom.subtree(holder)].fill(true);
            roles.insert(holder, Role::Table(group.pairs.clone()));
            written.push(&group.pairs);
        }
    }
    content::keep_ancestors(dom, keep);
}

/// The list or table that consists of exactly these rows.
fn holder(dom: &Dom, rows: &[NodeId]) -> Option<NodeId> {
    let parent = dom.parent(rows[0]);
    let is_row = |child: NodeId| rows.binary_search(&child).is_ok() || dom.tag(child) == Tag::Comment;
    let is_whole = dom
        .children(parent)
        .all(|child| is_row(child) || (dom.tag(child) == Tag::Text && dom.text(child).trim().is_empty()));
    match dom.tag(parent) {
        _ if !is_whole => None,
        Tag::Ul | Tag::Ol | Tag::Dl => Some(parent),
        Tag::Tbody => Some(dom.parent(parent)).filter(|&table| dom.child_elements(table).count() == 1),
        _ => None,
    }
}

/// Adds the facts that the body lacks because only the page's data has them.
pub(super) fn complete(
    product: &Product,
    layout: &Layout,
    body: &mut String,
    anchors: &mut [Anchor],
) -> Result<(), Error> {
    // Markdown escapes must not hide text from the comparisons below.
    let shown = body.replace('\\', "").to_lowercase();
    let is_shown = |text: &str| shown.contains(&text.replace('\\', "").to_lowercase());
    let mut html = String::new();
    if let Some(description) = layout.description.as_deref() {
        let description = Page::parse_str(description, None)?.visible_text(MAX_DESCRIPTION_BYTES);
        let start = &description[..description.floor_char_boundary(30)];
        let has_paragraph = body.lines().any(|line| line.len() >= 200 && !line.contains("]("));
        // The page may show the same description as a list, or in another order.
        let words = || description.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 3).take(60);
        let is_new = || !is_shown(start) && 5 * words().filter(|word| !is_shown(word)).count() >= words().count();
        if (body.len() < description.len() + 300 || !has_paragraph) && is_new() {
            html += &element("p", &description);
        }
    }
    html += &variants(product, is_shown);
    let missing = product.specifications.iter().filter(|(label, value)| !is_shown(label) || !is_shown(value));
    let is_on_page = |pair: &&(String, String)| {
        layout
            .specifications
            .iter()
            .any(|group| (group.table.is_some() || !group.rows.is_empty()) && group.pairs.contains(pair))
    };
    let rows: String =
        missing.filter(|pair| !is_on_page(pair)).map(|(label, value)| row("td", &[label, value])).collect();
    if !rows.is_empty() {
        html += &format!("<table>{}{rows}</table>", row("th", &["Specification", "Value"]));
    }
    insert(body, body.len(), &html, anchors)?;

    if let Some(price) = product.price.as_ref().filter(|price| layout.price.is_none() && !shows_price(&shown, price)) {
        let upper = product.price_max.as_ref().map_or(String::new(), |upper| format!("–{upper}"));
        let line = format!("Price: {price}{upper} {}", product.currency.as_deref().unwrap_or(""));
        let after_title = body.find('\n').filter(|_| body.starts_with("# ")).map_or(body.len(), |end| end + 1);
        insert(body, after_title, &element("p", &line), anchors)?;
    }
    Ok(())
}

/// The variants as a table if their prices differ, or else as a line of the options that the body does not show.
fn variants(product: &Product, is_shown: impl Fn(&str) -> bool) -> String {
    let variants = &product.variants;
    let names = short_names(variants);
    if variants.windows(2).any(|pair| pair[0].price != pair[1].price) {
        let has_stock = variants.windows(2).any(|pair| pair[0].availability != pair[1].availability);
        let columns = if has_stock { 3 } else { 2 };
        let rows = variants.iter().zip(names).map(|(variant, name)| {
            let [price, availability] = [&variant.price, &variant.availability].map(|it| it.as_deref().unwrap_or(""));
            row("td", &[name, price, availability][..columns])
        });
        let price = product.currency.as_ref().map_or("Price".to_owned(), |currency| format!("Price ({currency})"));
        let header = row("th", &["Variant", &price, "Availability"][..columns]);
        return format!("<table>{header}{}</table>", rows.collect::<String>());
    }
    let named = variants.iter().zip(names).filter(|(variant, _)| Some(&variant.name) != variant.sku.as_ref());
    let mut options: Vec<&str> = Vec::new();
    for option in named.flat_map(|(_, name)| name.split(" / ")) {
        if !options.contains(&option) {
            options.push(option);
        }
    }
    match options.iter().all(|option| is_shown(option)) {
        true => String::new(),
        false => element("p", &format!("Variants: {}", options.join("; "))),
    }
}

/// The names of the variants without the part before a dash or a comma that all of them share.
fn short_names(variants: &[Variant]) -> Vec<&str> {
    let first = variants.first().map_or("", |variant| &variant.name);
    let ends =
        [" - ", " – ", ", "].into_iter().flat_map(|mark| first.match_indices(mark).map(|(at, mark)| at + mark.len()));
    let is_shared = |&end: &usize| variants.iter().all(|it| it.name.len() > end && it.name.starts_with(&first[..end]));
    let shared = ends.filter(is_shared).max().unwrap_or(0);
    variants.iter().map(|variant| &variant.name[shared..]).collect()
}

fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>", text.replace('&', "&amp;").replace('<', "&lt;"))
}

fn row(tag: &str, cells: &[&str]) -> String {
    format!("<tr>{}</tr>", cells.iter().map(|cell| element(tag, cell)).collect::<String>())
}

/// Renders `html` into the body at the end of a block, and moves the anchors after it.
fn insert(body: &mut String, at: usize, html: &str, anchors: &mut [Anchor]) -> Result<(), Error> {
    if html.is_empty() {
        return Ok(());
    }
    let page = Page::parse_as(html, None, Origin::Generated)?;
    let blocks =
        render::render(&page, &Selection { roots: vec![0], ..Selection::default() }, &Options::default())?.body;
    let text = if at == 0 { blocks } else { format!("\n{blocks}") };
    body.insert_str(at, &text);
    for anchor in anchors.iter_mut().filter(|anchor| anchor.end > at) {
        anchor.start += if anchor.start >= at { text.len() } else { 0 };
        anchor.end += text.len();
    }
    Ok(())
}
