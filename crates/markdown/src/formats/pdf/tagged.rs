//! Reads a PDF by its structure tree, which marks the headings, lists and table cells, and gives the reading order.

use std::collections::{BTreeMap, HashMap, HashSet};

use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::{Dict, Name, Object, ObjectIdentifier};

use super::block::{Block, Cell, Level, Table, preformatted};
use super::geometry::Rect;
use super::lines::{Line, Text, lines};
use super::objects;
use super::page::{Page, Word};

/// Limits the recursion over the tree.
const MAX_DEPTH: usize = 80;
/// Untagged text up to this many bytes, above or below all the rest, is a header or footer and not a sign of bad tags.
const MAX_MARGINAL_BYTES: usize = 200;
const MAX_SPAN: usize = 1000;
const INLINE_ROLES: [&str; 17] = [
    "",
    "Span",
    "NonStruct",
    "Link",
    "Annot",
    "Reference",
    "Quote",
    "Code",
    "Em",
    "Strong",
    "Sub",
    "Lbl",
    "LBody",
    "Figure",
    "Formula",
    "Ruby",
    "RB",
];

/// A word and the number of its page.
type Placed<'a> = (usize, &'a Word);

/// An element of the tree. Marked content is an element with an empty role.
#[derive(Default)]
struct Element<'a> {
    role: String,
    words: Vec<Placed<'a>>,
    children: Vec<Element<'a>>,
    /// How many columns and rows a cell spans.
    spans: (usize, usize),
}

impl<'a> Element<'a> {
    fn all_words(&self) -> Vec<Placed<'a>> {
        self.words.iter().copied().chain(self.children.iter().flat_map(Element::all_words)).collect()
    }

    fn heading_level(&self) -> Option<usize> {
        match self.role.as_str() {
            "Title" => Some(1),
            "H" => Some(2),
            role => role.strip_prefix('H')?.parse().ok().filter(|level| (1..=6).contains(level)),
        }
    }

    fn contains(&self, is: &impl Fn(&Element) -> bool) -> bool {
        self.children.iter().any(|child| is(child) || child.contains(is))
    }

    fn rows(&self) -> Vec<&Element<'a>> {
        self.children.iter().flat_map(|child| if child.role == "TR" { vec![child] } else { child.rows() }).collect()
    }

    /// Whether this is a table of values rather than a layout table.
    fn is_data_table(&self) -> bool {
        self.role == "Table"
            && self.rows().len() > 1
            && self.rows().iter().any(|row| row.children.len() > 1)
            && !self.contains(&|inner| inner.role == "Table" || inner.heading_level().is_some())
    }
}

/// The blocks of the pages whose tags cover their text.
pub(super) fn pages(pdf: &Pdf, pages: &BTreeMap<usize, &Page>) -> BTreeMap<usize, Vec<Block>> {
    let catalog = pdf.xref().get::<Dict>(pdf.xref().root_id());
    let Some(root) = catalog.and_then(|catalog| catalog.get::<Dict>("StructTreeRoot")) else { return BTreeMap::new() };
    let mut tree = Tree {
        roles: root.get("RoleMap").unwrap_or_default(),
        page_numbers: pdf
            .pages()
            .iter()
            .zip(1..)
            .filter_map(|(page, number)| Some((page.raw().obj_id()?, number)))
            .collect(),
        unclaimed: HashMap::new(),
        visited: HashSet::new(),
    };
    for (&number, page) in pages {
        page.words.iter().for_each(|word| tree.unclaimed.entry((number, word.mcid)).or_default().push((number, word)));
    }
    let document = tree.element(&root, 0, 0);
    // Many authors make a heading by choosing a larger font, and then only the layout shows it.
    if !document
        .contains(&|element| element.heading_level().is_some() || element.role == "L" || element.is_data_table())
    {
        return BTreeMap::new();
    }
    let mut writer = Writer::default();
    writer.element(&document);
    writer.flush();
    writer.pages.retain(|&number, blocks| {
        let words = pages[&number].words.iter();
        let (untagged, tagged) = words.partition(|word| tree.unclaimed.contains_key(&(number, word.mcid)));
        add_untagged(blocks, tagged, untagged)
    });
    writer.pages
}

/// Adds a page's untagged text, so that none is lost. Returns whether there was little enough of it to trust the tags.
fn add_untagged(blocks: &mut Vec<Block>, tagged: Vec<&Word>, untagged: Vec<&Word>) -> bool {
    let size = |words: &[&Word]| words.iter().map(|word| word.text.len()).sum::<usize>();
    let bounds = Rect::around(tagged.iter().map(|word| word.rect));
    let (above, rest): (Vec<&Word>, Vec<&Word>) = untagged.iter().partition(|word| word.baseline < bounds.top);
    let (below, inside): (Vec<&Word>, Vec<&Word>) = rest.iter().partition(|word| word.rect.top > bounds.bottom);
    let paragraphs = |words: &[&Word]| -> Vec<Block> {
        lines(words.iter().copied()).into_iter().map(|line| Block::Paragraph(Text::new(&[line]))).collect()
    };
    blocks.splice(..0, paragraphs(&above));
    blocks.extend(paragraphs(&inside).into_iter().chain(paragraphs(&below)));
    // An untagged value among tagged text would be moved away from its label.
    let has_loose_number = inside.iter().any(|word| word.text.contains(|c: char| c.is_ascii_digit()));
    let is_marginal = size(&above) + size(&below) <= MAX_MARGINAL_BYTES;
    !has_loose_number && size(if is_marginal { &inside } else { &untagged }) * 5 <= size(&tagged)
}

struct Tree<'a, 'file> {
    roles: Dict<'file>,
    page_numbers: HashMap<ObjectIdentifier, usize>,
    /// The text that no element has referred to yet, by page and marked-content identifier.
    unclaimed: HashMap<(usize, Option<i32>), Vec<Placed<'a>>>,
    /// The addresses of the elements' bytes in the file.
    visited: HashSet<*const u8>,
}

impl<'a> Tree<'a, '_> {
    fn element(&mut self, dictionary: &Dict, page: usize, depth: usize) -> Element<'a> {
        let own_page = dictionary.get_ref("Pg").and_then(|id| self.page_numbers.get(&id.into()));
        let page = own_page.copied().unwrap_or(page);
        let name = dictionary.get::<Name>("S").map(|name| name.as_str().to_owned()).unwrap_or_default();
        let standard = self.roles.get::<Name>(&name).filter(|_| name != "Title");
        let role = standard.map_or(name, |standard| standard.as_str().to_owned());
        let span = |key: &str| {
            let attributes = objects::list(dictionary, "A").into_iter().filter_map(Object::into_dict);
            attributes.filter_map(|set| set.get::<usize>(key)).next().unwrap_or(1).clamp(1, MAX_SPAN)
        };
        let spans = if matches!(role.as_str(), "TD" | "TH") { (span("ColSpan"), span("RowSpan")) } else { (1, 1) };
        let mut element = Element { role, spans, ..Element::default() };
        for child in objects::list(dictionary, if dictionary.contains_key("K") { "K" } else { "MCID" }) {
            match child {
                Object::Dict(child) => {
                    if depth < MAX_DEPTH && self.visited.insert(child.data().as_ptr()) {
                        element.children.push(self.element(&child, page, depth + 1));
                    }
                }
                mcid => {
                    let words = mcid.into_i32().and_then(|mcid| self.unclaimed.remove(&(page, Some(mcid))));
                    element.children.extend(words.map(|words| Element { words, ..Element::default() }));
                }
            }
        }
        element
    }
}

/// The lines of one element, which may continue from the bottom of one column to the top of the next.
fn element_lines<'a>(words: &[Placed<'a>]) -> Vec<Line<'a>> {
    let columns =
        words.chunk_by(|(page, a), (next, b)| page == next && b.baseline > a.baseline - 1.5 * a.size.max(b.size));
    columns.flat_map(|column| lines(column.iter().map(|(_, word)| *word))).collect()
}

#[derive(Default)]
struct Writer<'a> {
    pages: BTreeMap<usize, Vec<Block>>,
    /// The text of the block being read.
    pending: Vec<Placed<'a>>,
    heading: Option<usize>,
    open_lists: u32,
    /// The innermost list item has had no text yet.
    starts_item: bool,
}

impl<'a> Writer<'a> {
    fn element(&mut self, element: &Element<'a>) {
        let role = element.role.as_str();
        let is_inline = INLINE_ROLES.contains(&role);
        // An item's label and its first paragraph are one line.
        if !is_inline && (role != "P" || !self.starts_item) {
            self.flush();
        }
        if element.is_data_table() {
            return self.table(element);
        }
        if let Some(level) = element.heading_level() {
            (self.pending, self.heading) = (element.all_words(), Some(level));
            return self.flush();
        }
        self.open_lists += u32::from(role == "L");
        self.starts_item |= role == "LI";
        self.pending.extend(&element.words);
        element.children.iter().for_each(|child| self.element(child));
        if !is_inline {
            self.flush();
        }
        self.open_lists -= u32::from(role == "L");
        self.starts_item &= role != "LI";
    }

    fn flush(&mut self) {
        let heading = self.heading.take();
        for words in std::mem::take(&mut self.pending).chunk_by(|a, b| a.0 == b.0) {
            let (blocks, lines) = (self.pages.entry(words[0].0).or_default(), element_lines(words));
            match (heading, std::mem::take(&mut self.starts_item)) {
                (Some(level), _) => blocks.push(Block::Heading(Level::Tagged(level), Text::new(&lines))),
                (None, true) => blocks.push(Block::Item(self.open_lists, Text::new(&lines))),
                (None, false) if lines.iter().all(Line::is_monospace) => blocks.push(preformatted(&lines)),
                (None, false) => {
                    let paragraphs = lines.chunk_by(|a, b| b.baseline - a.baseline < 2.5 * b.size);
                    blocks.extend(paragraphs.map(|lines| Block::Paragraph(Text::new(lines))));
                }
            }
        }
    }

    /// A table that runs over several pages is written as one table on each, with its header repeated.
    fn table(&mut self, table: &Element<'a>) {
        let captions = table.children.iter().filter(|child| child.rows().is_empty() && child.role != "TR");
        captions.for_each(|caption| self.element(caption));
        self.flush();
        let cell = |cell: &Element| {
            let words = cell.all_words();
            let mut parts: Vec<Vec<Line>> = words.chunk_by(|a, b| a.0 == b.0).map(element_lines).collect();
            // Chromium tags the repeated header of every page as the same cell.
            parts.dedup_by_key(|lines| Text::new(lines));
            Cell { text: Text::of_cell(parts.iter().flatten()), columns: cell.spans.0, rows: cell.spans.1 }
        };
        let mut rows: Vec<(usize, Vec<Cell>)> = Vec::new();
        for row in table.rows() {
            let page = row.all_words().first().map(|(page, _)| *page).or(rows.last().map(|(page, _)| *page));
            rows.extend(
                page.map(|page| (page, row.children.iter().filter(|cell| !cell.role.is_empty()).map(cell).collect())),
            );
        }
        // With `#page=`, the header may be on a page that was not read.
        let has_header = table.rows().first().is_some_and(|row| !row.all_words().is_empty());
        let cells: Vec<Vec<Cell>> = rows.iter().take(4).map(|(_, cells)| cells.clone()).collect();
        let header_rows = if has_header { Table::spanning_header_rows(&cells) } else { 0 };
        for (index, part) in rows.chunk_by(|a, b| a.0 == b.0).enumerate() {
            let header = cells.iter().take(if index > 0 { header_rows } else { 0 });
            let rows = header.chain(part.iter().map(|(_, cells)| cells)).cloned().collect();
            self.pages.entry(part[0].0).or_default().push(Block::Table(Table { rows, header_rows }));
        }
    }
}
