//! Lays finished blocks out under their quotes and list items.
//!
//! A container writes nothing until a block arrives inside it, so an item whose content was dropped leaves no bullet.

use std::ops::Range;

/// Each level indents every line inside it, so deeper levels are not shown.
const MAX_NESTING: usize = 16;

pub(super) enum Container {
    Quote,
    /// `list` identifies the list; `number` is `None` for a bullet.
    Item {
        list: usize,
        number: Option<u32>,
    },
    /// More content for the item that just ended, such as a list nested beside its `li` and not in it.
    LastItem,
    Footnote(String),
}

#[derive(Clone, Default)]
struct Level {
    marker: String,
    indent: usize,
    is_quote: bool,
    item: Option<(usize, Option<u32>)>,
    started: bool,
}

#[derive(Default)]
pub(super) struct Writer {
    pub(super) out: String,
    levels: Vec<Level>,
    too_deep: usize,
    /// The containers of the latest block.
    latest: Vec<Level>,
    latest_is_paragraph: bool,
}

impl Writer {
    pub(super) fn open(&mut self, container: Container) {
        if self.levels.len() >= MAX_NESTING {
            self.too_deep += 1;
            return;
        }
        let before = self.latest.get(self.levels.len());
        self.levels.push(match container {
            Container::Quote => Level { marker: "> ".into(), is_quote: true, ..Level::default() },
            Container::Footnote(label) => Level { marker: format!("[^{label}]: "), indent: 4, ..Level::default() },
            Container::LastItem => {
                let is_sibling = self.levels.iter().all(|level| level.started);
                let last = before.filter(|level| is_sibling && level.item.is_some());
                last.cloned().unwrap_or(Level { started: true, ..Level::default() })
            }
            Container::Item { list, number } => {
                // Two numbered lists in a row would merge and be renumbered, unless their delimiters differ.
                let parenthesis = before.is_some_and(|before| match before.item {
                    Some((other, Some(_))) => before.marker.contains(')') == (other == list),
                    _ => false,
                });
                let marker = number.map_or("- ".into(), |n| format!("{n}{} ", if parenthesis { ')' } else { '.' }));
                Level { indent: marker.len(), marker, item: Some((list, number)), ..Level::default() }
            }
        });
    }

    pub(super) fn close(&mut self) {
        match self.too_deep.checked_sub(1) {
            Some(rest) => self.too_deep = rest,
            None => _ = self.levels.pop(),
        }
    }

    pub(super) fn is_at_item_start(&self) -> bool {
        self.levels.last().is_some_and(|level| level.item.is_some() && !level.started)
    }

    /// A thematic break, outside any container that has not started.
    pub(super) fn rule(&mut self) {
        let started = self.levels.iter().take_while(|level| level.started).count();
        self.line("", started);
        self.line("* * *", started);
        self.latest.truncate(started);
        self.latest_is_paragraph = false;
    }

    /// Returns where the block stands in the output. Stops early once the output is past `max_bytes`.
    pub(super) fn block(&mut self, text: &str, is_paragraph: bool, max_bytes: usize) -> Range<usize> {
        let started = self.levels.iter().take_while(|level| level.started).count();
        let is_tight = self.levels.get(started).and_then(|level| level.item).is_some_and(|(list, number)| {
            match self.latest.get(started) {
                Some(before) => before.item.is_some_and(|(other, _)| other == list),
                // Only a bullet or the number 1 can interrupt the paragraph of the item around it.
                None => {
                    started > 0
                        && self.levels[started - 1].item.is_some()
                        && self.latest_is_paragraph
                        && number.unwrap_or(1) == 1
                }
            }
        });
        if !self.out.is_empty() && !is_tight {
            self.line("", started);
        }
        let start = self.out.len();
        for line in text.split('\n') {
            if self.out.len() <= max_bytes {
                self.line(line, self.levels.len());
            }
        }
        self.latest.clone_from(&self.levels);
        self.latest_is_paragraph = is_paragraph;
        start..self.out.len()
    }

    fn line(&mut self, text: &str, depth: usize) {
        let start = self.out.len();
        for level in &mut self.levels[..depth] {
            if !std::mem::replace(&mut level.started, true) || level.is_quote {
                self.out.push_str(&level.marker);
            } else {
                self.out.extend(std::iter::repeat_n(' ', level.indent));
            }
        }
        if text.is_empty() {
            self.out.truncate(start + self.out[start..].trim_end().len());
        }
        self.out.extend([text, "\n"]);
    }
}
