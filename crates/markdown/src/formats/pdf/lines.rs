//! Groups words into lines, and joins lines into text.

use std::rc::Rc;

use super::geometry::Rect;
use super::page::Word;
use crate::text::is_ideographic;

/// A gap of this many times the font size is a space.
pub(super) const WORD_GAP: f32 = 0.15;
pub(super) const SOFT_HYPHEN: char = '\u{AD}';

/// Words on one baseline with their superscripts and subscripts, from left to right.
#[derive(Clone)]
pub(super) struct Line<'a> {
    pub words: Vec<&'a Word>,
    pub rect: Rect,
    pub baseline: f32,
    /// The font size of most of its text.
    pub size: f32,
}

impl<'a> Line<'a> {
    /// `words` must not be empty.
    pub fn new(mut words: Vec<&'a Word>) -> Self {
        words.sort_by(|a, b| a.rect.left.total_cmp(&b.rect.left));
        let weight = |word: &Word| word.text.len() as f32 * word.size * word.size;
        let total: f32 = words.iter().map(|word| weight(word)).sum();
        let mean = words.iter().map(|word| weight(word) * word.size).sum::<f32>() / total;
        let typical = words.iter().min_by(|a, b| (a.size - mean).abs().total_cmp(&(b.size - mean).abs()));
        let (baseline, size) = typical.map_or((0.0, 1.0), |word| (word.baseline, word.size));
        Line { rect: Rect::around(words.iter().map(|word| word.rect)), baseline, size, words }
    }

    pub fn is_bold(&self) -> bool {
        self.words
            .iter()
            .all(|word| word.is_bold || !word.text.contains(char::is_alphanumeric) || word.size < self.size)
            && self.words.iter().any(|word| word.is_bold)
    }

    pub fn is_monospace(&self) -> bool {
        self.words.iter().all(|word| word.is_monospace)
    }

    pub fn starts_with(&self, is: impl Fn(char) -> bool) -> bool {
        self.words[0].text.starts_with(is)
    }

    pub fn ends_with(&self, is: impl Fn(char) -> bool) -> bool {
        self.words.last().is_some_and(|word| word.text.ends_with(is))
    }

    /// Whether the first word of `next` would have fitted on this line before `right`. If so, the break was deliberate.
    pub fn has_room_for(&self, next: &Line, right: f32) -> bool {
        let first = next.words.chunk_by(|a, b| !has_space(a, b)).next().unwrap_or_default();
        let width = if next.starts_with(is_unspaced) {
            next.size
        } else {
            Rect::around(first.iter().map(|word| word.rect)).width()
        };
        self.rect.right + 0.5 * self.size + width < right
    }

    pub fn plain(&self) -> String {
        Text::new(std::slice::from_ref(self)).plain()
    }

    fn collides_with(&self, other: &Line) -> bool {
        let collides = |word: &&Word| {
            let x = word.rect.centre().0;
            let before = &other.words[..other.words.partition_point(|other| other.rect.left <= x)];
            before.last().is_some_and(|other| x < other.rect.right)
        };
        self.words.iter().any(collides)
    }
}

/// Groups words into lines, from the top down.
pub(super) fn lines<'a>(words: impl IntoIterator<Item = &'a Word>) -> Vec<Line<'a>> {
    let mut words: Vec<&Word> = words.into_iter().collect();
    words.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    let mut lines: Vec<Line> = Vec::new();
    let mut rest = &words[..];
    while let Some(first) = rest.first() {
        let count =
            rest.iter().take_while(|word| word.baseline - first.baseline <= 0.2 * first.size.min(word.size)).count();
        let (level, later) = rest.split_at(count.max(1));
        let mut line = Line::new(level.to_vec());
        let is_script = |above: &mut Line| {
            let distance = (line.baseline - above.baseline) / line.size.max(above.size);
            let limit = match line.size / above.size {
                1.12.. => 0.55,
                ..0.88 => 0.33,
                _ => 0.4,
            };
            distance < limit && !line.collides_with(above)
        };
        if let Some(above) = lines.pop_if(is_script) {
            line = Line::new([above.words, line.words].concat());
        }
        lines.push(line);
        rest = later;
    }
    lines
}

pub(super) fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{590}'..='\u{8FF}') && !c.is_numeric()
}

/// Reverses a right-to-left word. A [`Word`] holds its characters from left to right, as they are drawn.
pub(super) fn visual_order(word: &str) -> String {
    if word.starts_with(is_right_to_left) { word.chars().rev().collect() } else { word.to_owned() }
}

/// Chinese and Japanese characters and punctuation, which have no spaces between them.
pub(super) fn is_unspaced(c: char) -> bool {
    is_ideographic(c) || matches!(c, '\u{3001}'..='\u{303F}' | '\u{FF01}'..='\u{FF5E}')
}

pub(super) fn has_space(word: &Word, next: &Word) -> bool {
    let gap = word.gap_to(next);
    if word.text.ends_with(is_unspaced) && next.text.starts_with(is_unspaced) {
        return gap > if word.has_space_after { WORD_GAP } else { 0.6 };
    }
    // Text that overlaps other text is a separate word.
    gap > WORD_GAP
        || gap < -0.6 && word.rect.width() > 0.6 * word.size
        || word.has_space_after && gap > 0.0
        || word.is_rotated
        || next.is_rotated
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Style {
    /// `sup` or `sub`.
    pub script: Option<&'static str>,
    pub is_struck: bool,
    pub link: Option<Rc<str>>,
}

/// The text of a paragraph or a cell, as runs of one style.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Text(pub Vec<(String, Style)>);

impl Text {
    /// Joins wrapped lines.
    pub fn new(lines: &[Line]) -> Text {
        let mut text = Text::default();
        lines.iter().for_each(|line| text.push_line(line));
        text
    }

    /// Joins the lines of a table cell. Two numbers stay on separate lines, so that they cannot be read as one.
    pub fn of_cell<'a>(lines: impl IntoIterator<Item = &'a Line<'a>>) -> Text {
        let mut text = Text::default();
        let mut ends_with_digit = false;
        for line in lines {
            if ends_with_digit && line.starts_with(|c| c.is_ascii_digit() || c == '-') {
                text.push_break();
            }
            text.push_line(line);
            ends_with_digit = line.ends_with(|c| c.is_ascii_digit());
        }
        text
    }

    pub fn plain(&self) -> String {
        self.0.iter().map(|(text, _)| text.as_str()).collect::<String>().replace(SOFT_HYPHEN, "-")
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn push_break(&mut self) {
        self.push("\n", Style::default(), false);
    }

    /// Removes this many bytes from the start.
    pub fn remove_prefix(&mut self, mut length: usize) {
        for (text, _) in &mut self.0 {
            length -= text.drain(..text.floor_char_boundary(length)).as_str().len();
        }
    }

    pub fn push_line(&mut self, line: &Line) {
        let mut needs_space = self.continue_before(line);
        let mut parts: Vec<(&Word, Option<&'static str>, bool)> = Vec::new();
        let mut base: Option<&Word> = None;
        for (index, &word) in line.words.iter().enumerate() {
            let before = base.filter(|_| line.words[index - 1].gap_to(word) < 0.5);
            let after =
                line.words.get(index + 1).copied().filter(|next| word.gap_to(next) < 0.5 && next.size > word.size);
            let script = before.or(after).and_then(|neighbour| script(word, neighbour));
            base = if script.is_none() { Some(word) } else { base };
            parts.push((word, script, index > 0 && has_space(line.words[index - 1], word)));
        }
        if line.words.iter().any(|word| word.text.starts_with(is_right_to_left)) {
            parts = logical_order(&parts);
        }
        for (word, script, has_space) in parts {
            let style = Style { script, is_struck: word.is_struck, link: word.link.clone() };
            self.push(&visual_order(&word.text), style, has_space || needs_space);
            needs_space = false;
        }
    }

    /// Prepares the end of the text for its next line, and returns whether a space belongs between them.
    fn continue_before(&mut self, line: &Line) -> bool {
        let Some((text, _)) = self.0.last_mut() else { return false };
        let mut end = text.chars().rev();
        match (end.next(), end.next()) {
            (Some(SOFT_HYPHEN), Some(letter)) if letter.is_alphabetic() && line.starts_with(char::is_lowercase) => {
                text.pop();
                false
            }
            (Some('-' | '‐' | '–' | SOFT_HYPHEN), Some(before)) => !before.is_alphanumeric(),
            (Some(last), _) => last != '\n' && !(is_unspaced(last) && line.starts_with(is_unspaced)),
            (None, _) => false,
        }
    }

    fn push(&mut self, text: &str, style: Style, has_space: bool) {
        match self.0.last_mut() {
            Some((last, last_style)) if *last_style == style => last.extend([if has_space { " " } else { "" }, text]),
            _ if has_space => {
                self.push(" ", Style::default(), false);
                self.push(text, style, false);
            }
            _ => self.0.push((text.to_owned(), style)),
        }
    }
}

fn script(word: &Word, neighbour: &Word) -> Option<&'static str> {
    let rise = (neighbour.baseline - word.baseline) / neighbour.size;
    let is_smaller = word.size < 0.9 * neighbour.size;
    match rise {
        _ if word.is_rotated || neighbour.is_rotated || word.size > 1.05 * neighbour.size => None,
        0.15.. if is_smaller || rise > 0.28 && word.text.len() <= 3 => Some("sup"),
        ..-0.08 if is_smaller => Some("sub"),
        _ => None,
    }
}

/// Reverses the runs of right-to-left words. Each part has a flag for the space before it.
fn logical_order<'a, T: Copy>(visual: &[(&'a Word, T, bool)]) -> Vec<(&'a Word, T, bool)> {
    let is_reversed = |index: usize| visual[index].0.text.starts_with(is_right_to_left);
    let is_latin = |index: usize| !is_reversed(index) && visual[index].0.text.contains(char::is_alphabetic);
    let mut order: Vec<usize> = (0..visual.len()).collect();
    if order.iter().filter(|&&index| is_reversed(index)).count()
        >= order.iter().filter(|&&index| is_latin(index)).count()
    {
        order.reverse();
        order.chunk_by_mut(|&a, &b| is_latin(a) && is_latin(b)).for_each(<[usize]>::reverse);
    } else {
        order.chunk_by_mut(|&a, &b| is_reversed(a) && is_reversed(b)).for_each(<[usize]>::reverse);
    }
    let part = |position: usize| {
        let (index, before) = (order[position], order[position.saturating_sub(1)]);
        (visual[index].0, visual[index].1, position > 0 && (index.abs_diff(before) > 1 || visual[index.max(before)].2))
    };
    (0..order.len()).map(part).collect()
}
