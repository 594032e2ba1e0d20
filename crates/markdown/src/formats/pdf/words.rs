//! Joins glyphs into words, and turns the page so that its text runs from left to right.

use std::rc::Rc;

use unicode_normalization::UnicodeNormalization;

use super::annotations::Annotations;
use super::drawing::{Drawing, Glyph};
use super::geometry::{Rect, Rule, Rules};
use super::lines::{WORD_GAP, is_right_to_left, visual_order};
use super::page::{Page, Word};
use super::visibility::ShapeIndex;
use crate::text::squeeze;

/// This many glyphs in a second direction are laid out separately, like a table that is printed sideways.
const MIN_SIDEWAYS_GLYPHS: usize = 600;
/// This many dots in a row are a leader, which only guides the eye.
const MIN_LEADER_DOTS: usize = 7;
const MAX_CURVES: usize = 2000;
const MAX_ANNOTATION_BYTES: usize = 20_000;

/// Returns the page in its main text direction, and then any large part that runs in another direction.
pub(super) fn pages(drawing: &Drawing, annotations: &Annotations) -> Vec<Page> {
    let mut counts = [0; 4];
    drawing.glyphs.iter().filter_map(quarter_turns).for_each(|turns| counts[turns] += 1);
    let mut turns = vec![0, 1, 2, 3];
    turns.sort_by_key(|&turns| std::cmp::Reverse(counts[turns]));
    let main = turns[0];
    turns.retain(|&turns| turns == main || counts[turns] >= MIN_SIDEWAYS_GLYPHS);
    let edges = ShapeIndex::new(&drawing.shapes, drawing.bounds).colour_edges();
    let glyphs = without_leaders(drawing);
    let page = |&own: &usize| {
        let frame = Frame { turns: own, bounds: drawing.bounds };
        let lines = || drawing.lines.iter().map(|&line| frame.rect(line));
        let drawn = Rules::new(lines());
        let mut rules = Rules::new(
            lines().chain(edges.iter().map(|&edge| frame.rect(edge)).filter(|&edge| !drawn.runs_beside(edge))),
        );
        let mut builder = WordBuilder { frame, rules: &rules, words: Vec::new(), previous: None };
        for &glyph in &glyphs {
            let direction = quarter_turns(glyph).filter(|direction| turns.contains(direction));
            if direction.unwrap_or(main) == own {
                let link = annotations.links.iter().find(|(rect, _)| rect.contains(glyph.centre()));
                builder.push(glyph, &drawing.text[glyph.text.clone()], direction.is_none(), link.map(|(_, url)| url));
            }
        }
        let mut words = builder.words;
        let texts = annotations.texts.iter().filter(|(rect, _)| own == main && drawing.bounds.contains(rect.centre()));
        words.extend(texts.map(|(rect, text)| annotation_word(frame.rect(*rect), text)));
        mark_struck_words(&mut words, &rules);
        lower_drop_caps(&mut words);
        convert_typed_rules(&mut words, &mut rules);
        let curves = drawing.curves.iter().take(MAX_CURVES).map(|&curve| frame.rect(curve)).collect();
        Page { words, rules, curves, height: frame.rect(drawing.bounds).height() }
    };
    turns.iter().map(page).collect()
}

/// How many clockwise quarter turns the glyph's baseline makes, unless it is diagonal.
fn quarter_turns(glyph: &Glyph) -> Option<usize> {
    let (x, y) = glyph.direction;
    [x, y, -x, -y].iter().position(|&component| component > 0.995)
}

/// Maps page coordinates to those in which text with `turns` quarter turns is upright.
#[derive(Clone, Copy)]
struct Frame {
    turns: usize,
    bounds: Rect,
}

impl Frame {
    fn point(self, (x, y): (f32, f32)) -> (f32, f32) {
        let Rect { right, bottom, .. } = self.bounds;
        [(x, y), (y, right - x), (right - x, bottom - y), (bottom - y, x)][self.turns]
    }

    fn rect(self, rect: Rect) -> Rect {
        Rect::between(self.point((rect.left, rect.top)), self.point((rect.right, rect.bottom)))
    }
}

fn without_leaders(drawing: &Drawing) -> Vec<&Glyph> {
    let text = |glyph: &Glyph| &drawing.text[glyph.text.clone()];
    let is_filler = |glyph: &Glyph| matches!(text(glyph), "." | " " | "…" | "·");
    let distance = |a: &Glyph, b: &Glyph| (a.origin.0 - b.origin.0).hypot(a.origin.1 - b.origin.1);
    let mut kept = Vec::with_capacity(drawing.glyphs.len());
    let mut end = 0;
    for run in drawing.glyphs.chunk_by(|a, b| is_filler(a) && is_filler(b) && distance(a, b) < 2.0 * a.size) {
        end += run.len();
        let dots = || run.iter().filter(|glyph| text(glyph) != " ");
        if run.len() < MIN_LEADER_DOTS || dots().count() < MIN_LEADER_DOTS {
            kept.extend(run);
            continue;
        }
        // A last dot that is out of step with the others, and touches a digit, is a decimal point.
        let [.., first, second, last] = dots().collect::<Vec<_>>()[..] else { continue };
        let touches_digit = |next: &Glyph| {
            text(next).starts_with(|c: char| c.is_ascii_digit()) && distance(last, next) < 1.2 * last.advance
        };
        let is_out_of_step = distance(second, last) > 1.3 * distance(first, second);
        kept.extend((is_out_of_step && drawing.glyphs.get(end).is_some_and(touches_digit)).then_some(last));
    }
    kept
}

/// Replaces each word of many dashes with a rule, which is how a typewritten table draws one.
fn convert_typed_rules(words: &mut Vec<Word>, rules: &mut Rules) {
    let is_rule = |word: &mut Word| {
        word.rect.width() > 6.0 * word.size && !word.is_rotated && word.text.chars().all(|c| "-=─".contains(c))
    };
    let typed = words.extract_if(.., is_rule).map(|word| Rule {
        at: word.baseline - 0.3 * word.size,
        from: word.rect.left,
        to: word.rect.right,
    });
    rules.horizontal.extend(typed);
    rules.horizontal.sort_by(|a, b| a.at.total_cmp(&b.at));
}

struct WordBuilder<'a> {
    frame: Frame,
    rules: &'a Rules,
    words: Vec<Word>,
    previous: Option<&'a Glyph>,
}

impl<'a> WordBuilder<'a> {
    fn push(&mut self, glyph: &'a Glyph, text: &str, is_rotated: bool, link: Option<&Rc<str>>) {
        if !text.is_empty() && text.chars().all(char::is_whitespace) {
            self.words.last_mut().into_iter().for_each(|word| word.has_space_after = true);
            return;
        }
        let previous = self.previous.replace(glyph);
        if is_rotated {
            return self.push_rotated(glyph, text, previous);
        }
        let ((left, baseline), (right, _)) = (self.frame.point(glyph.origin), self.frame.point(glyph.point(1.0, 0.0)));
        let is_reversed = text.starts_with(is_right_to_left);
        if let (Some(word), Some(previous)) = (self.words.last_mut().filter(|word| !word.is_rotated), previous) {
            let gap = (left - word.rect.right) / glyph.size;
            let is_level = (baseline - word.baseline).abs() < 0.1 * glyph.size;
            if gap < -0.2 && gap > -1.2 && (baseline - word.baseline).abs() < 0.4 * glyph.size && add_accent(word, text)
            {
                word.rect.right = word.rect.right.max(right);
                return;
            }
            let has_style = (glyph.size / word.size - 1.0).abs() < 0.05
                && (glyph.font.is_bold, glyph.mcid, link) == (word.is_bold, word.mcid, word.link.as_ref())
                && is_reversed == word.text.starts_with(is_right_to_left);
            let is_adjacent = (-0.6..if word.has_space_after { 0.03 } else { WORD_GAP }).contains(&gap);
            if is_level && has_style && is_adjacent {
                let is_ruled = || {
                    let (x, y) = self.frame.point(glyph.centre());
                    self.rules.separates(self.frame.point(previous.centre()).0, x, y)
                };
                if self.rules.vertical.is_empty()
                    || !is_ruled()
                    || gap < 0.01 && word.text.ends_with(char::is_alphabetic)
                {
                    // Right-to-left words are kept in visual order here, and reversed when their line is read.
                    if is_reversed {
                        word.text.extend(text.chars().rev())
                    } else {
                        word.text.push_str(text)
                    }
                    (word.rect.right, word.has_space_after) = (word.rect.right.max(right), false);
                    word.is_monospace &= glyph.font.is_monospace;
                    return;
                }
                word.has_space_after = true;
            }
        }
        let word = Word::new(visual_order(text), (left, right), baseline, glyph.size);
        let (is_bold, is_monospace) = (glyph.font.is_bold, glyph.font.is_monospace);
        self.words.push(Word { is_bold, is_monospace, link: link.cloned(), mcid: glyph.mcid, ..word });
    }

    fn push_rotated(&mut self, glyph: &Glyph, text: &str, previous: Option<&Glyph>) {
        let rect = self.frame.rect(Rect::between(glyph.origin, glyph.point(1.0, 0.7)));
        let end = previous.map(|previous| previous.point(1.0, 0.0));
        let gap = end.map_or(f32::MAX, |(x, y)| (glyph.origin.0 - x).hypot(glyph.origin.1 - y) / glyph.size);
        match self.words.last_mut() {
            Some(word) if word.is_rotated && gap < 0.9 => {
                word.text.extend([if word.has_space_after || gap > WORD_GAP { " " } else { "" }, text]);
                (word.rect, word.has_space_after) = (Rect::around([word.rect, rect]), false);
                word.baseline = word.rect.bottom;
            }
            _ => {
                let (text, baseline, size) = (text.to_owned(), rect.bottom, glyph.size);
                self.words.push(Word {
                    text,
                    rect,
                    baseline,
                    size,
                    is_rotated: true,
                    mcid: glyph.mcid,
                    ..Word::default()
                });
            }
        }
    }
}

/// TeX draws an accent and its letter as two overlapping glyphs. This composes them, and says whether it did.
fn add_accent(word: &mut Word, text: &str) -> bool {
    let combining = |c: char| {
        let marks = "\u{300}\u{301}\u{302}\u{303}\u{304}\u{306}\u{307}\u{308}\u{30A}\u{30B}\u{30C}\u{327}";
        "`´ˆ˜¯˘˙¨˚˝ˇ¸".chars().zip(marks.chars()).find_map(|(spacing, mark)| (spacing == c).then_some(mark))
    };
    let (Some(last), Some(next)) = (word.text.chars().next_back(), text.chars().next()) else { return false };
    let pair = combining(last).map(|mark| (next, mark)).or_else(|| Some((last, combining(next)?)));
    let Some((letter, mark)) = pair.filter(|(letter, _)| letter.is_alphabetic()) else { return false };
    word.text.pop();
    word.text.extend([if letter == 'ı' { 'i' } else { letter }, mark].into_iter().nfc());
    true
}

fn annotation_word(rect: Rect, text: &str) -> Word {
    let size = rect.height().clamp(4.0, 10.0);
    let baseline = (rect.top + 1.2 * size).min(rect.centre().1 + 0.3 * size);
    let word = Word::new(squeeze(text, MAX_ANNOTATION_BYTES), (rect.left, rect.right), baseline, size);
    Word { has_space_after: true, ..word }
}

/// Marks the words that a line passes through, if that line begins and ends with the text.
fn mark_struck_words(words: &mut [Word], rules: &Rules) {
    if rules.horizontal.is_empty() {
        return;
    }
    let line_through = |word: &Word| {
        let near = rules.horizontal_between(word.baseline - 0.45 * word.size, word.baseline - 0.18 * word.size);
        let margin = 0.2 * word.rect.width();
        let line =
            near.iter().find(|rule| rule.covers(word.rect.left + margin) && rule.covers(word.rect.right - margin));
        line.filter(|_| !word.is_rotated).map(|rule| (rule.from, rule.to))
    };
    for run in words.chunk_by_mut(|a, b| line_through(a).is_some_and(|line| Some(line) == line_through(b))) {
        let (rect, slack) = (Rect::around(run.iter().map(|word| word.rect)), 0.6 * run[0].size);
        if line_through(&run[0]).is_some_and(|(from, to)| from > rect.left - slack && to < rect.right + slack) {
            run.iter_mut().for_each(|word| word.is_struck = true);
        }
    }
}

/// Moves an initial letter that is several lines tall to the first of those lines.
fn lower_drop_caps(words: &mut [Word]) {
    for index in 1..words.len() {
        let (initial, next) = (&words[index - 1], &words[index]);
        let is_letter = initial.text.chars().count() == 1 && initial.text.starts_with(char::is_uppercase);
        let is_beside = (initial.rect.top..initial.baseline - next.size).contains(&next.baseline);
        if is_letter && is_beside && initial.size > 2.0 * next.size && initial.gap_to(next).abs() < 0.3 {
            let text = initial.text.clone();
            let word = Word::new(text, (initial.rect.left, next.rect.left), next.baseline, next.size);
            words[index - 1] = Word { mcid: initial.mcid, has_space_after: initial.has_space_after, ..word };
        }
    }
}
