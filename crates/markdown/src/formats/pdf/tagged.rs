//! Reads a PDF by its structure tree, which says what is a heading, a list or a cell, and in which order to read.

use std::collections::{BTreeMap, HashMap, HashSet};

use lopdf::{Dictionary, Document, Object, ObjectId};
use pdf_inspector::TextItem;

use super::headers_footers::Boilerplate;
use super::items::{Items, entry, is_text};
use super::page::{Block, Cell};
use super::{cells, lines};

/// The walks over the tree recurse, and this is what bounds them.
const MAX_DEPTH: usize = 80;
/// Untagged text up to this many bytes, over or under all the rest, is a header or footer, and no sign of bad tags.
const MAX_MARGINAL: usize = 200;

/// An element of the tree, or with an empty role a stretch of marked text.
#[derive(Default)]
struct Element<'a> {
    role: String,
    items: Vec<&'a TextItem>,
    children: Vec<Element<'a>>,
    spans: (i64, i64),
}

impl<'a> Element<'a> {
    fn all_items(&self) -> Vec<&'a TextItem> {
        self.items.iter().copied().chain(self.children.iter().flat_map(Element::all_items)).collect()
    }

    fn heading_level(&self) -> Option<usize> {
        match self.role.as_str() {
            "Title" => Some(1),
            "H" => Some(2),
            role => role.strip_prefix('H')?.parse().ok().filter(|level| (1..=6).contains(level)),
        }
    }

    fn holds(&self, is: &impl Fn(&Element) -> bool) -> bool {
        self.children.iter().any(|child| is(child) || child.holds(is))
    }

    fn rows(&self) -> Vec<&Element<'a>> {
        self.children.iter().flat_map(|child| if child.role == "TR" { vec![child] } else { child.rows() }).collect()
    }

    /// A table of values, and not one that lays out the page.
    fn is_data_table(&self) -> bool {
        self.role == "Table"
            && self.rows().len() > 1
            && self.rows().iter().any(|row| row.children.len() > 1)
            && !self.holds(&|inner| inner.role == "Table" || inner.heading_level().is_some())
    }
}

/// The blocks of the pages whose tags cover their text.
pub(super) fn pages(file: &Document, items: &Items, boilerplate: &Boilerplate) -> BTreeMap<u32, Vec<Block>> {
    let root = file.catalog().ok().and_then(|catalog| entry(file, catalog, "StructTreeRoot")?.as_dict().ok());
    let Some(root) = root else { return BTreeMap::new() };
    let mut tree = Tree {
        file,
        roles: entry(file, root, "RoleMap").and_then(|roles| roles.as_dict().ok()),
        page_numbers: file.get_pages().into_iter().map(|(number, id)| (id, number)).collect(),
        unclaimed: HashMap::new(),
        visited: HashSet::new(),
    };
    for item in items.values().flatten().filter(|item| is_text(item)) {
        tree.unclaimed.entry((item.page, item.mcid)).or_default().push(item);
    }
    let document = tree.element(root, 0, 0);
    // Many authors make a heading by choosing a larger font, and then only the layout shows it.
    if !document.holds(&|element| element.heading_level().is_some() || element.role == "L" || element.is_data_table()) {
        return BTreeMap::new();
    }
    let mut writer = Writer::default();
    writer.element(&document);
    writer.flush();
    let mut untagged: HashMap<u32, Vec<&TextItem>> = HashMap::new();
    for ((page, _), items) in tree.unclaimed {
        untagged.entry(page).or_default().extend(items.into_iter().filter(|item| !boilerplate.holds(item)));
    }
    writer.pages.retain(|page, blocks| {
        let content = items[page].iter().filter(|item| is_text(item) && !boilerplate.holds(item));
        complete(blocks, content, untagged.remove(page).unwrap_or_default())
    });
    writer.pages
}

/// Adds a page's untagged text, so that none is lost. Says whether that was little enough to trust the tags.
fn complete<'a>(blocks: &mut Vec<Block>, all: impl Iterator<Item = &'a TextItem>, untagged: Vec<&TextItem>) -> bool {
    let size = |items: &[&TextItem]| items.iter().map(|item| item.text.len()).sum::<usize>();
    let loose: HashSet<*const TextItem> = untagged.iter().map(|&item| std::ptr::from_ref(item)).collect();
    let tagged: Vec<&TextItem> = all.filter(|&item| !loose.contains(&std::ptr::from_ref(item))).collect();
    let (bottom, top) =
        tagged.iter().fold((f32::MAX, f32::MIN), |(bottom, top), item| (bottom.min(item.y), top.max(item.y)));
    let (above, rest): (Vec<&TextItem>, Vec<&TextItem>) =
        untagged.iter().partition(|item| item.y >= top + item.font_size);
    let (below, inside): (Vec<&TextItem>, Vec<&TextItem>) =
        rest.iter().partition(|item| item.y < bottom - item.font_size);
    blocks.splice(..0, lines::blocks(&above));
    blocks.extend([&inside, &below].into_iter().flat_map(|items| lines::blocks(items)));
    let is_marginal = size(&above) + size(&below) <= MAX_MARGINAL;
    size(if is_marginal { &inside } else { &untagged }) * 5 <= size(&tagged)
}

struct Tree<'a> {
    file: &'a Document,
    roles: Option<&'a Dictionary>,
    page_numbers: HashMap<ObjectId, u32>,
    /// The text that no element has referred to yet, by page and mark.
    unclaimed: HashMap<(u32, Option<i64>), Vec<&'a TextItem>>,
    visited: HashSet<ObjectId>,
}

impl<'a> Tree<'a> {
    fn element(&mut self, dictionary: &'a Dictionary, page: u32, depth: usize) -> Element<'a> {
        let file = self.file;
        let own_page =
            dictionary.get(b"Pg").and_then(Object::as_reference).ok().and_then(|id| self.page_numbers.get(&id));
        let page = own_page.copied().unwrap_or(page);
        let name = entry(file, dictionary, "S").and_then(|name| name.as_name().ok()).unwrap_or_default();
        let standard =
            self.roles.filter(|_| name != b"Title").and_then(|roles| roles.get(name).and_then(Object::as_name).ok());
        let span = |key| {
            let attributes = listed(entry(file, dictionary, "A"))
                .iter()
                .filter_map(|set| file.dereference(set).ok()?.1.as_dict().ok());
            attributes.filter_map(|set| entry(file, set, key)?.as_i64().ok()).next().unwrap_or(1)
        };
        let role = String::from_utf8_lossy(standard.unwrap_or(name)).into_owned();
        let mut element = Element { role, spans: (span("ColSpan"), span("RowSpan")), ..Element::default() };
        for child in listed(entry(file, dictionary, "K").or_else(|| entry(file, dictionary, "MCID"))) {
            match file.dereference(child) {
                Ok((Some(id), _)) if !self.visited.insert(id) => {}
                Ok((_, Object::Integer(mark))) => {
                    let items = self.unclaimed.remove(&(page, Some(*mark))).unwrap_or_default();
                    element.children.push(Element { items, ..Element::default() });
                }
                Ok((_, Object::Dictionary(child))) if depth < MAX_DEPTH => {
                    element.children.push(self.element(child, page, depth + 1))
                }
                _ => {}
            }
        }
        element
    }
}

/// A value that may be one object or an array of them.
fn listed(value: Option<&Object>) -> &[Object] {
    match value {
        Some(Object::Array(objects)) => objects,
        other => other.map_or(&[], std::slice::from_ref),
    }
}

#[derive(Default)]
struct Writer<'a> {
    pages: BTreeMap<u32, Vec<Block>>,
    /// The text of the block being read.
    pending: Vec<&'a TextItem>,
    heading: Option<usize>,
    /// How many lists are open, and whether the item in the innermost has had no text yet.
    lists: u32,
    starts_item: bool,
}

impl<'a> Writer<'a> {
    fn element(&mut self, element: &Element<'a>) {
        let role = element.role.as_str();
        let is_inline = matches!(
            role,
            "" | "Span"
                | "NonStruct"
                | "Link"
                | "Annot"
                | "Reference"
                | "Quote"
                | "Code"
                | "Em"
                | "Strong"
                | "Sub"
                | "Lbl"
                | "LBody"
                | "Figure"
                | "Formula"
                | "Ruby"
                | "RB"
                | "RT"
        );
        // An item's label and its first paragraph are one line.
        if !is_inline && (role != "P" || !self.starts_item) {
            self.flush();
        }
        if element.is_data_table() {
            return self.table(element);
        }
        if let Some(level) = element.heading_level() {
            (self.pending, self.heading) = (element.all_items(), Some(level));
            return self.flush();
        }
        self.lists += u32::from(role == "L");
        self.starts_item |= role == "LI";
        self.pending.extend(&element.items);
        element.children.iter().for_each(|child| self.element(child));
        if !is_inline {
            self.flush();
        }
        self.lists -= u32::from(role == "L");
        self.starts_item &= role != "LI";
    }

    fn flush(&mut self) {
        let heading = self.heading.take();
        for items in std::mem::take(&mut self.pending).chunk_by(|a, b| a.page == b.page) {
            let blocks = self.pages.entry(items[0].page).or_default();
            match (heading, std::mem::take(&mut self.starts_item)) {
                (Some(level), _) => blocks.push(Block::Heading(level, lines::text(items))),
                (None, true) => blocks.push(Block::Item(self.lists, lines::text(items))),
                (None, false) => blocks.extend(lines::blocks(items)),
            }
        }
    }

    /// A table that runs over several pages has its header again on each.
    fn table(&mut self, table: &Element<'a>) {
        table
            .children
            .iter()
            .filter(|child| child.rows().is_empty() && child.role != "TR")
            .for_each(|caption| self.element(caption));
        self.flush();
        let mut placed: Vec<(u32, Vec<&Element>)> = Vec::new();
        for row in table.rows() {
            let page = row.all_items().first().map(|item| item.page).or(placed.last().map(|(page, _)| *page));
            placed.extend(page.map(|page| (page, row.children.iter().filter(|cell| !cell.role.is_empty()).collect())));
        }
        let rows: Vec<(u32, Vec<Cell>)> = placed.chunk_by(|a, b| a.0 == b.0).flat_map(rows_of_page).collect();
        for (index, part) in rows.chunk_by(|a, b| a.0 == b.0).enumerate() {
            let header = (index > 0).then(|| rows[0].1.iter().map(|cell| Cell { rows: 1, ..cell.clone() }).collect());
            let cells = header.into_iter().chain(part.iter().map(|(_, cells)| cells.clone())).collect();
            self.pages.entry(part[0].0).or_default().push(Block::Table(cells));
        }
    }
}

/// The text of the rows of a table that start on one page.
fn rows_of_page(rows: &[(u32, Vec<&Element>)]) -> Vec<(u32, Vec<Cell>)> {
    let (page, first) = &rows[0];
    let items_of = |cell: &&Element| cell.all_items().into_iter().cloned().collect();
    let mut items: Vec<Vec<Vec<TextItem>>> = rows.iter().map(|(_, row)| row.iter().map(items_of).collect()).collect();
    if rows.iter().all(|(_, row)| row.len() == first.len() && row.iter().all(|cell| cell.spans == (1, 1))) {
        cells::part(&mut items);
    }
    let cell = |(cell, items): (&&Element, &Vec<TextItem>)| {
        let items: Vec<&TextItem> = items.iter().collect();
        let mut parts: Vec<String> = items.chunk_by(|a, b| a.page == b.page).map(lines::text).collect();
        // Chromium files the header of every page under the one cell.
        parts.dedup();
        Cell { text: parts.join(" "), columns: cell.spans.0, rows: cell.spans.1 }
    };
    rows.iter().zip(&items).map(|((_, row), items)| (*page, row.iter().zip(items).map(cell).collect())).collect()
}
