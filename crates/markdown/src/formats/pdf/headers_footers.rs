//! Finds page numbers and running headers and footers.
//!
//! Dropping a line of content costs more than keeping a header, so a line goes only on proof: it stands apart in the
//! margin, and either counts the pages or repeats the page before. A running header is thus kept where it first appears.

use std::collections::{BTreeMap, HashSet};

use lopdf::{Document, Object};
use pdf_inspector::TextItem;

use super::items::{Items, entry, is_text};
use super::lines;
use super::page::Block;

/// In points from the edge of the page. TeX sets its page numbers much further in than other programs do.
const MARGIN: f32 = 72.0;
const NUMBER_MARGIN: f32 = 150.0;
const MAX_ROWS: usize = 3;
/// How far a printed page number may be from the page's place in the file.
const MAX_OFFSET: u32 = 40;
const PAGE_WORDS: [&str; 8] = ["page", "p.", "seite", "página", "pagina", "strona", "стр.", "第"];
const LINKING_WORDS: [&str; 12] = ["of", "von", "de", "sur", "di", "van", "z", "из", "-", "–", "—", "|"];

/// The pieces of text that are not content, by page and position.
pub(super) struct Boilerplate(HashSet<(u32, u32, u32)>);

/// Text in a margin, without a wide gap in it.
struct Run<'a> {
    items: Vec<&'a TextItem>,
    /// The distance to the page's edge.
    depth: f32,
    /// Its words, but for the page number.
    words: String,
    /// How far its page number is from the page's place in the file.
    offset: Option<i64>,
    is_only_a_number: bool,
}

impl Boilerplate {
    pub fn find(items: &Items, file: Option<&Document>) -> Self {
        let heights = file.map(heights).unwrap_or_default();
        let pages: BTreeMap<u32, Vec<Vec<Run>>> =
            items.iter().map(|(&page, items)| (page, marginal_rows(items, heights.get(&page).copied()))).collect();
        let mut found = HashSet::new();
        for (&page, rows) in &pages {
            let is_on = |run: &Run, distance: i32| {
                let mut others =
                    page.checked_add_signed(distance).and_then(|page| pages.get(&page)).into_iter().flatten().flatten();
                others.any(|other| {
                    (&other.words, other.offset) == (&run.words, run.offset)
                        && (other.items[0].y - run.items[0].y).abs() < 2.0
                })
            };
            let recurs = |run: &Run| [-2, -1, 1, 2].into_iter().any(|distance| is_on(run, distance));
            let is_number =
                |run: &Run| run.is_only_a_number && (recurs(run) || run.offset == Some(0) && run.depth < MARGIN);
            // Books have one header for left pages and another for right ones.
            let repeats = |run: &Run| run.depth < MARGIN && (is_on(run, -1) || is_on(run, -2) && is_on(run, -4));
            for row in rows {
                let is_whole = row.iter().all(|run| is_number(run) || repeats(run));
                // A number beside words that are found only here may be their value.
                let is_running = row.iter().all(|run| is_number(run) || run.depth < MARGIN && recurs(run));
                let runs = row.iter().filter(|run| is_whole || is_running && is_number(run));
                found.extend(runs.flat_map(|run| &run.items).map(|item| place(item)));
            }
        }
        Boilerplate(found)
    }

    /// Takes the blocks that are nothing else from both ends of a page.
    pub fn trim(&self, blocks: &mut Vec<Block>, items: &[TextItem]) {
        for row in lines::rows(items.iter().filter(|item| is_text(item) && self.holds(item))) {
            let text = lines::text(&row);
            let is_row = |block: &Block| block.texts() == [text.as_str()];
            if blocks.pop_if(|last| is_row(last)).is_none() && blocks.first().is_some_and(is_row) {
                blocks.remove(0);
            }
        }
    }

    pub fn holds(&self, item: &TextItem) -> bool {
        self.0.contains(&place(item))
    }
}

fn place(item: &TextItem) -> (u32, u32, u32) {
    (item.page, item.x.to_bits(), item.y.to_bits())
}

fn heights(file: &Document) -> BTreeMap<u32, f32> {
    const MAX_ANCESTORS: usize = 16;
    let height = |id| {
        let ancestors =
            std::iter::successors(file.get_dictionary(id).ok(), |node| entry(file, node, "Parent")?.as_dict().ok());
        let corners = ancestors.take(MAX_ANCESTORS).find_map(|node| entry(file, node, "MediaBox"))?.as_array().ok()?;
        let corner = |index| corners.get(index).and_then(|corner: &Object| corner.as_float().ok());
        Some((corner(3)? - corner(1)?).abs())
    };
    file.get_pages().into_iter().filter_map(|(number, id)| Some((number, height(id)?))).collect()
}

/// The rows at the head and the foot of a page that a gap parts from the rest.
fn marginal_rows(items: &[TextItem], height: Option<f32>) -> Vec<Vec<Run<'_>>> {
    let mut rows = lines::rows(items.iter().filter(|item| is_text(item)));
    let gap = |pair: &[Vec<&TextItem>]| (pair[0][0].y - pair[1][0].y).abs();
    let median = |mut values: Vec<f32>| {
        values.sort_by(f32::total_cmp);
        values.get(values.len() / 2).copied().unwrap_or(0.0)
    };
    let size = median(rows.iter().map(|row| row[0].font_size).collect());
    let pitch = median(rows.windows(2).map(gap).collect()).min(2.5 * size);
    let mut marginal = Vec::new();
    for edge in [height.unwrap_or(f32::INFINITY), 0.0] {
        let depth = |row: &[&TextItem]| (edge - row[0].y).abs();
        let is_marginal = |row: &&Vec<&TextItem>| depth(row) < NUMBER_MARGIN && row[0].font_size <= 1.25 * size;
        let most = rows.iter().take(MAX_ROWS).take_while(is_marginal).count();
        let apart =
            (1..=most).rev().find(|&count| rows.get(count - 1..=count).is_some_and(|pair| gap(pair) > 1.3 * pitch));
        for row in &rows[..apart.unwrap_or(0)] {
            let close = |a: &&TextItem, b: &&TextItem| b.x - (a.x + a.width) < 1.5 * b.font_size;
            marginal.push(row.chunk_by(close).map(|items| run(items, depth(row))).collect());
        }
        rows.reverse();
    }
    marginal
}

fn run<'a>(items: &[&'a TextItem], depth: f32) -> Run<'a> {
    let text = lines::text(items).to_lowercase().replace('第', " 第 ").replace(['/', '页', '頁', '共', '，'], " ");
    let mut words: Vec<&str> = text.split_whitespace().collect();
    let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let is_bare = words.iter().filter(|word| is_number(word)).count() <= 2
        && words.iter().all(|word| is_number(word) || PAGE_WORDS.contains(word) || LINKING_WORDS.contains(word));
    let at =
        (0..words.len()).find(|&at| is_number(words[at]) && (is_bare || at > 0 && PAGE_WORDS.contains(&words[at - 1])));
    let offset =
        at.and_then(|at| words[at].parse::<u32>().ok()).filter(|number| number.abs_diff(items[0].page) <= MAX_OFFSET);
    let offset = offset.map(|number| i64::from(number) - i64::from(items[0].page));
    if let Some(at) = at.filter(|_| offset.is_some()) {
        words.remove(at);
    }
    Run { items: items.to_vec(), depth, words: words.join(" "), offset, is_only_a_number: is_bare && offset.is_some() }
}
