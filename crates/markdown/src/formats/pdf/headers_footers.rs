//! Removes page numbers, and the repeats of running headers and footers.
//!
//! Losing a line of content is worse than keeping a header. So a line is removed only if it is set apart in the margin,
//! and either counts the pages or repeats the previous page. A running header is kept where it first appears.

use std::collections::BTreeMap;

use super::geometry::{Rect, median};
use super::lines::{Line, lines};
use super::page::{Page, Word};

/// The depth of the margin, in points. TeX sets its page numbers much further in than other programs do.
const MARGIN: f32 = 72.0;
const NUMBER_MARGIN: f32 = 150.0;
const MAX_LINES: usize = 3;
/// A number of four digits may be a year. It is a page number only this close to the page's position in the file.
const MAX_OFFSET: usize = 40;
const PAGE_WORDS: [&str; 8] = ["page", "p.", "seite", "página", "pagina", "strona", "стр.", "第"];
const LINKING_WORDS: [&str; 12] = ["of", "von", "de", "sur", "di", "van", "z", "из", "-", "–", "—", "|"];

/// Text in a margin, without a wide gap in it.
struct Run {
    rect: Rect,
    /// The distance to the edge of the page.
    depth: f32,
    /// Its words, without the page number.
    words: String,
    /// Its page number minus the page's position in the file.
    offset: Option<isize>,
    is_only_a_number: bool,
}

/// `pages` has the main part of each page by its number.
pub(super) fn remove(mut pages: BTreeMap<usize, &mut Page>) {
    let margins: BTreeMap<usize, Vec<Vec<Run>>> =
        pages.iter().map(|(&number, page)| (number, marginal_lines(page, number))).collect();
    for (&number, lines) in &margins {
        let is_on = |run: &Run, distance: isize| {
            let mut others = number
                .checked_add_signed(distance)
                .and_then(|other| margins.get(&other))
                .into_iter()
                .flatten()
                .flatten();
            others.any(|other| {
                (&other.words, other.offset) == (&run.words, run.offset) && (other.rect.top - run.rect.top).abs() < 2.0
            })
        };
        let recurs = |run: &Run| [-2, -1, 1, 2].into_iter().any(|distance| is_on(run, distance));
        let is_number =
            |run: &Run| run.is_only_a_number && (recurs(run) || run.offset == Some(0) && run.depth < MARGIN);
        // Books have one header for left pages and another for right pages.
        let repeats = |run: &Run| run.depth < MARGIN && (is_on(run, -1) || is_on(run, -2) && is_on(run, -4));
        for line in lines {
            let is_whole = line.iter().all(|run| is_number(run) || repeats(run));
            // A number beside words that appear only on this page may be their value.
            let is_running = line.iter().all(|run| is_number(run) || run.depth < MARGIN && recurs(run));
            for run in line.iter().filter(|run| is_whole || is_running && is_number(run)) {
                pages.entry(number).and_modify(|page| page.words.retain(|word| !run.rect.contains(word.rect.centre())));
            }
        }
    }
}

/// The lines at the top and bottom of a page that a gap separates from the rest.
fn marginal_lines(page: &Page, number: usize) -> Vec<Vec<Run>> {
    let mut lines = lines(page.words.iter().filter(|word| !word.is_rotated));
    let gap = |pair: &[Line]| (pair[0].baseline - pair[1].baseline).abs();
    let size = median(lines.iter().map(|line| line.size));
    let pitch = median(lines.windows(2).map(gap)).min(2.5 * size);
    let mut marginal = Vec::new();
    for edge in [0.0, page.height] {
        let depth = |line: &Line| (edge - line.baseline).abs();
        let most = lines
            .iter()
            .take(MAX_LINES)
            .take_while(|line| depth(line) < NUMBER_MARGIN && line.size <= 1.25 * size)
            .count();
        let apart =
            (1..=most).rev().find(|&count| lines.get(count - 1..=count).is_some_and(|pair| gap(pair) > 1.3 * pitch));
        for line in &lines[..apart.unwrap_or(0)] {
            marginal.push(
                line.words.chunk_by(|a, b| a.gap_to(b) < 1.5).map(|words| run(words, depth(line), number)).collect(),
            );
        }
        lines.reverse();
    }
    marginal
}

fn run(words: &[&Word], depth: f32, page: usize) -> Run {
    let line = Line::new(words.to_vec());
    let text = line.plain().to_lowercase().replace('第', " 第 ").replace(['/', '页', '頁', '共', '，'], " ");
    let mut words: Vec<&str> = text.split_whitespace().collect();
    let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let is_bare = words.iter().filter(|word| is_number(word)).count() <= 2
        && words.iter().all(|word| is_number(word) || PAGE_WORDS.contains(word) || LINKING_WORDS.contains(word));
    let at =
        (0..words.len()).find(|&at| is_number(words[at]) && (is_bare || at > 0 && PAGE_WORDS.contains(&words[at - 1])));
    let printed = at
        .and_then(|at| words[at].parse::<usize>().ok())
        .filter(|&printed| printed < 1000 || printed.abs_diff(page) <= MAX_OFFSET);
    let offset = printed.map(|printed| printed as isize - page as isize);
    if let Some(at) = at.filter(|_| offset.is_some()) {
        words.remove(at);
    }
    Run { rect: line.rect, depth, words: words.join(" "), offset, is_only_a_number: is_bare && offset.is_some() }
}
