//! Collects the visible text of a part of a page as runs, in which an amount that markup splits is joined again.
//!
//! Shops write `<i>$</i><b>39</b><sup>99</sup>`. After joining, each amount and its currency are in one run.

use crate::html::Page;
use crate::html::dom::{Dom, NodeId, Tag};
use crate::html::structure::numbers::decimal_separator;
use crate::html::visibility::Visibility;
use crate::metadata::amount::{currency_after, currency_before, to_ascii};
use crate::text::{is_invisible, mentions};

/// A longer text is a paragraph, and only its start is kept.
const MAX_RUN_CHARS: usize = 160;
/// The parts of one amount are at most this many nodes apart.
const MAX_GAP: usize = 10;

pub(super) struct Run {
    /// The text node. If several were joined, this is the first that has a digit.
    pub(super) node: NodeId,
    /// The last text node that was joined.
    pub(super) last: NodeId,
    pub(super) text: String,
}

pub(super) fn is_text(page: &Page, node: NodeId) -> bool {
    let dom = &page.dom;
    !dom.text(node).trim_ascii().is_empty() && !page.is_hidden(node) && dom.tag(dom.parent(node)) != Tag::Option
}

pub(super) fn common_ancestor(dom: &Dom, a: NodeId, b: NodeId) -> NodeId {
    let (first, last) = (a.min(b), a.max(b));
    [first].into_iter().chain(dom.ancestors(first)).find(|&outer| last < dom.end(outer)).unwrap_or(0)
}

/// Whether the node or one of its nearest ancestors is struck through.
pub(super) fn is_struck(page: &Page, node: NodeId) -> bool {
    [node].into_iter().chain(page.dom.ancestors(node).take(5)).any(|outer| {
        matches!(page.dom.tag(outer), Tag::Del | Tag::S | Tag::Strike)
            || page.visibility[outer].contains(Visibility::STRUCK)
    })
}

/// The runs of these text nodes, which are in page order.
pub(super) fn collect(page: &Page, nodes: impl Iterator<Item = NodeId>) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for node in nodes {
        let mut text = String::with_capacity(page.dom.text(node).len().min(MAX_RUN_CHARS + 4));
        for c in
            page.dom.text(node).trim().chars().filter(|&c| !is_invisible(c) && !matches!(c, '\u{200E}' | '\u{200F}'))
        {
            let c = to_ascii(c);
            if text.len() >= MAX_RUN_CHARS {
                break;
            } else if c != ' ' || !text.ends_with(' ') {
                text.push(c);
            }
        }
        let run = Run { node, last: node, text };
        if !run.text.is_empty() && !runs.last_mut().is_some_and(|last| join_digits(page, last, &run)) {
            runs.push(run);
        }
    }
    join_currencies(page, runs)
}

/// The text of an element as one line, with its amounts joined. Struck text is left out, unless all of it is struck.
pub(super) fn text_of(page: &Page, element: NodeId) -> String {
    let dom = &page.dom;
    let is_shown = |&node: &NodeId| is_text(page, node);
    let runs = collect(page, dom.subtree(element).take(200).filter(is_shown));
    let all_struck = runs.iter().all(|run| is_struck(page, run.node));
    let texts = runs.iter().filter(|run| all_struck || !is_struck(page, run.node)).map(|run| run.text.as_str());
    // A space alone would join two numbers as thousands.
    texts.collect::<Vec<_>>().join("  ")
}

fn is_near(page: &Page, left: &Run, right: &Run) -> bool {
    right.node - left.last <= MAX_GAP && is_struck(page, left.last) == is_struck(page, right.node)
}

fn leading_digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

/// Appends `next` to `run` if it continues the number that `run` ends with.
fn join_digits(page: &Page, run: &mut Run, next: &Run) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let number = run.text.strip_suffix(['.', ',', '€']).unwrap_or(&run.text);
    if !number.ends_with(is_digit) || !is_near(page, run, next) {
        return false;
    }
    let last_group = number.bytes().rev().take_while(u8::is_ascii_digit).count();
    let has_cents = last_group < 3 && number[..number.len() - last_group].ends_with(['.', ',']);
    let digits = leading_digits(&next.text);
    let rest = &next.text[digits..];
    let ends_amount = rest.is_empty() || rest == "*" || currency_after(rest).is_some();
    let starts_with_separator = next
        .text
        .strip_prefix(['.', ','])
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(is_digit) || rest.starts_with(['-', '–']));
    let is_euro_cents = next.text.strip_prefix('€').is_some_and(|cents| cents.len() == 2 && leading_digits(cents) == 2)
        && run.text.starts_with(is_digit);
    let separator = match digits {
        _ if has_cents => return false,
        0 if is_euro_cents && number.len() == run.text.len() && is_one_amount(page, run, next) => "",
        0 if starts_with_separator && number.len() == run.text.len() => "",
        2 | 3 if run.text.ends_with(['.', ',']) && (ends_amount || digits == 3) => "",
        2 if ends_amount && is_one_amount(page, run, next) => {
            if run.text.ends_with('€') {
                ""
            } else {
                decimal_separator(&run.text, "")
            }
        }
        3 if last_group <= 3
            && run.text.bytes().all(|byte| byte.is_ascii_digit())
            && is_one_amount(page, run, next) =>
        {
            " "
        }
        _ => return false,
    };
    run.text.extend([separator, &next.text]);
    run.last = next.last;
    true
}

/// Whether two groups of digits with no separator between them are one amount, as in `39` and a raised `99`.
fn is_one_amount(page: &Page, whole: &Run, part: &Run) -> bool {
    let dom = &page.dom;
    let holder = dom.parent(part.node);
    let is_marked = matches!(dom.tag(holder), Tag::Sup | Tag::Small)
        || page.visibility[holder].contains(Visibility::RAISED)
        || mentions(dom.class(holder), &["cent", "frac", "dec", "minor"]);
    let around = common_ancestor(dom, whole.last, part.node);
    let is_alone = || {
        let others =
            dom.subtree(around).filter(|&node| !(whole.node..=part.last).contains(&node) && is_text(page, node));
        others
            .map(|node| dom.text(node).trim())
            .all(|text| text == "*" || currency_after(text).is_some_and(|sign| sign.len() + 1 >= text.len()))
    };
    dom.tag(holder) != Tag::A && (is_marked || (dom.subtree(around).len() <= 16 && is_alone()))
}

/// Joins each currency that has a run of its own to the number that it belongs to.
fn join_currencies(page: &Page, runs: Vec<Run>) -> Vec<Run> {
    let dom = &page.dom;
    let has_digit = |run: &Run| run.text.contains(|c: char| c.is_ascii_digit());
    let mut joined: Vec<Run> = Vec::with_capacity(runs.len());
    let mut runs = runs.into_iter().peekable();
    while let Some(run) = runs.next() {
        let bare_number = |text: &str| {
            let number = text.trim_end_matches(['-', '–']).trim_end_matches(['.', ',']);
            let before = number.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, '.' | ',' | ' '));
            number.ends_with(|c: char| c.is_ascii_digit()) && currency_before(before).is_none()
        };
        let opens = currency_after(&run.text).filter(|sign| {
            !run.text[run.text.find(sign).unwrap_or(0) + sign.len()..]
                .trim_start()
                .starts_with(|c: char| c.is_ascii_digit())
        });
        let left = joined.last().filter(|left| opens.is_some() && bare_number(&left.text) && is_near(page, left, &run));
        let closes = currency_before(&run.text).filter(|_| !has_digit(&run));
        let right = runs
            .peek()
            .filter(|right| closes.is_some() && leading_digits(&right.text) > 0 && is_near(page, &run, right));
        // The number that shares the smaller element with the currency gets it.
        let left = left.map(|left| common_ancestor(dom, left.last, run.node));
        let right = right.map(|right| common_ancestor(dom, run.node, right.node));
        let prefers_right = right > left || (right == left && run.text.ends_with(['$', '£', '¥', '￥', '₹']));
        if let Some(next) = runs.next_if(|_| right.is_some() && prefers_right) {
            joined.push(Run { text: run.text + &next.text, ..next });
        } else if let Some(last) = joined.last_mut().filter(|_| left.is_some()) {
            last.text.push_str(&run.text);
            last.last = run.last;
        } else if !joined.last_mut().is_some_and(|last| last.text.ends_with('€') && join_digits(page, last, &run)) {
            joined.push(run);
        }
    }
    joined
}
