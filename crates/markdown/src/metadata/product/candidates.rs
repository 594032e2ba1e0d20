//! Finds the amounts of money around a headline, and what their labels and markup say about each.

use foldhash::HashMap;

use super::offer::number;
use super::runs::{self, Run, common_ancestor};
use super::vocabulary::{self as words, Words, name};
use crate::html::Page;
use crate::html::dom::{NodeId, Tag};
use crate::html::visibility::Visibility;
use crate::metadata::amount;

/// How many texts before and after the headline are searched.
const TEXTS_BEFORE: usize = 80;
const TEXTS_AFTER: usize = 400;
const MAX_CANDIDATES: usize = 80;
/// The most elements between an amount and the headline's ancestors that are examined.
const MAX_DEPTH: usize = 30;

/// What an amount is, according to its label or its markup.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// Nothing says that it is not the price.
    Price,
    /// A label or a class name calls it the regular price. It is the price if no lower one is next to it.
    Regular,
    /// It is struck through, or its label says that it no longer applies.
    Struck,
    /// The price of a kilogram or a metre, or the price without tax.
    Secondary,
    /// Delivery, a saving, an instalment, or an amount in a sentence.
    Other,
    /// The price of another product.
    Elsewhere,
}

#[derive(Debug)]
pub(super) struct Candidate {
    pub(super) node: NodeId,
    /// Its position among the runs.
    pub(super) run: usize,
    pub(super) price: String,
    /// The upper end, if it is a range.
    pub(super) price_max: Option<String>,
    /// The currency as it is written. It is empty if only a class name marks the number as a price.
    pub(super) sign: String,
    pub(super) role: Role,
    /// Whether a class name or a label calls it a price.
    pub(super) is_named: bool,
    /// Whether a class name or a label calls it the current price.
    pub(super) is_current: bool,
    pub(super) is_lowest: bool,
    /// Whether it is in one of several similar elements with prices, as in a list of options.
    pub(super) is_repeated: bool,
    pub(super) is_labelled: bool,
    pub(super) is_collapsed: bool,
}

/// The text and the amounts around a headline.
#[derive(Default)]
pub(super) struct Area {
    pub(super) runs: Vec<Run>,
    pub(super) candidates: Vec<Candidate>,
    /// The position of the headline's first run, and the position after its last.
    pub(super) headline: (usize, usize),
}

impl Area {
    /// `currency` is the declared one, which decides whether `1.299` has thousandths.
    pub(super) fn around(page: &Page, headline: NodeId, currency: Option<&str>) -> Area {
        let dom = &page.dom;
        let is_text = |&node: &NodeId| runs::is_text(page, node);
        let mut before: Vec<NodeId> = (0..headline).rev().filter(is_text).take(TEXTS_BEFORE).collect();
        before.reverse();
        let runs =
            runs::collect(page, before.into_iter().chain((headline..dom.len()).filter(is_text).take(TEXTS_AFTER)));
        let position = |node: NodeId| runs.partition_point(|run| run.node < node);
        let mut finder = Finder { page, headline, runs: &runs, priced: Vec::new(), names: HashMap::default() };
        let amounts: Vec<_> =
            (0..runs.len()).flat_map(|run| finder.amounts(run, currency)).take(MAX_CANDIDATES).collect();
        finder.priced = amounts.iter().map(|amount| runs[amount.run].node).collect();
        let candidates = amounts.into_iter().map(|amount| finder.candidate(amount)).collect();
        Area { headline: (position(headline), position(dom.end(headline))), candidates, runs }
    }

    /// How many texts lie between a run and the headline.
    pub(super) fn distance(&self, run: usize) -> usize {
        if run < self.headline.0 { self.headline.0 - run - 1 } else { run.saturating_sub(self.headline.1) }
    }
}

/// An amount with the text on each side of it in its run.
struct Amount<'a> {
    run: usize,
    price: String,
    price_max: Option<String>,
    sign: &'a str,
    lead: &'a str,
    tail: &'a str,
}

/// What an element's class names and id say.
#[derive(Clone, Copy, Default)]
struct Names {
    price: bool,
    current: bool,
    former: bool,
    other_amount: bool,
    without_tax: bool,
    elsewhere: bool,
}

struct Finder<'a> {
    page: &'a Page,
    headline: NodeId,
    runs: &'a [Run],
    /// The text nodes that have an amount, in order.
    priced: Vec<NodeId>,
    /// The cards of a grid repeat their names.
    names: HashMap<[&'a str; 7], Names>,
}

impl<'a> Finder<'a> {
    fn amounts(&self, run: usize, currency: Option<&str>) -> Vec<Amount<'a>> {
        let Run { node, text, .. } = &self.runs[run];
        let mut found: Vec<Amount> = Vec::new();
        let mut previous_end = 0;
        for money in amount::displayed(text, currency) {
            let lead = &text[previous_end..money.range.start];
            let is_bare = money.range.len() == text.len() && self.is_in_price_element(*node);
            if (money.sign.is_empty() && !is_bare) || number(&money.amount) == 0.0 {
                continue;
            }
            previous_end = money.range.end;
            let tail = &text[previous_end..];
            if let Some(last) = found.last_mut() {
                last.tail = lead;
            }
            found.push(Amount { run, price: money.amount, price_max: money.upper, sign: money.sign, lead, tail });
        }
        found
    }

    /// A style sheet or an icon may draw the currency, and then only the class name marks the price.
    fn is_in_price_element(&self, node: NodeId) -> bool {
        let dom = &self.page.dom;
        let classes =
            dom.ancestors(node).take(2).filter(|&outer| dom.subtree(outer).len() <= 6).map(|outer| dom.class(outer));
        classes.into_iter().any(|class| class.contains("price") || class.contains("Price"))
    }

    fn names(&mut self, element: NodeId) -> Names {
        let dom = &self.page.dom;
        let attribute = |name: &str| dom.attr(element, name).unwrap_or("");
        let custom =
            Some(dom.name(element)).filter(|name| dom.tag(element) == Tag::Other && name.contains('-')).unwrap_or("");
        let [id, property, test_id, test, kind] =
            ["id", "itemprop", "data-testid", "data-test", "data-price-type"].map(attribute);
        let names = [dom.class(element), id, property, test_id, test, kind, custom];
        *self.names.entry(names).or_insert_with(|| {
            // Utility classes such as `md:text-sm` and states such as `has-discount` do not name the element.
            let classes = dom.classes(element).filter(|class| {
                !class.contains([':', '['])
                    && !["has-", "product_cat-", "product_tag-"].iter().any(|it| class.starts_with(it))
            });
            let all: Vec<&str> = classes.chain(names[1..].iter().copied()).collect();
            let words = Words::of_name(&all.join(" "));
            Names {
                price: words.has(name::PRICE),
                current: words.has(name::CURRENT),
                former: words.has(name::FORMER),
                other_amount: words.has(name::OTHER_AMOUNT),
                without_tax: words.has("notax|excl*|ex vat|exvat|net|without tax"),
                elsewhere: words.has(name::ELSEWHERE),
            }
        })
    }

    fn runs_in(&self, element: NodeId) -> usize {
        let position = |node: NodeId| self.runs.partition_point(|run| run.node < node);
        position(self.page.dom.end(element)) - position(element)
    }

    fn amounts_in(&self, element: NodeId) -> usize {
        let position = |node: NodeId| self.priced.partition_point(|&priced| priced < node);
        position(self.page.dom.end(element)) - position(element)
    }

    /// The neighbouring run, if it shares a small element with this one and has no amount of its own.
    fn neighbour(&self, run: usize, other: Option<usize>, max_runs: usize) -> Option<&'a str> {
        let (own, other) = (&self.runs[run], self.runs.get(other?)?);
        let around = common_ancestor(&self.page.dom, own.node, other.node);
        let is_label = other.text.ends_with(':') && other.node < own.node;
        let is_close =
            is_label || (self.runs_in(around) <= max_runs && !self.page.dom.subtree(around).contains(&self.headline));
        (is_close && self.priced.binary_search(&other.node).is_err()).then_some(&other.text)
    }

    /// The text before and after an amount, from its own run or else from the runs next to it.
    fn labels(&self, amount: &Amount<'a>) -> (&'a str, &'a str) {
        let has_words = |text: &&str| text.contains(char::is_alphabetic);
        let run = amount.run;
        let is_first = self.runs[run].text.starts_with(amount.lead);
        let before = || {
            let text = self.neighbour(run, run.checked_sub(1), 3)?;
            let words = Words::of_text(text);
            (is_first && words.count() <= 6 && text != "-" && !words.has(words::ADD_TO_CART)).then_some(text)
        };
        // The text after an amount may be the label of the next one.
        let labels_next = self.runs.get(run + 2).is_some_and(|next| self.priced.binary_search(&next.node).is_ok());
        let after = || {
            let text = self.neighbour(run, Some(run + 1), 3)?;
            let words = Words::of_text(text);
            let is_unit = text.starts_with('/') || words.starts_with(words::PER);
            (is_unit || !(labels_next || text.ends_with(':') || words.count() > 2)).then_some(text)
        };
        let lead =
            Some(amount.lead).filter(|lead| has_words(lead) || lead.contains(['-', '−', '+', '×'])).or_else(before);
        (lead.unwrap_or(""), Some(amount.tail).filter(has_words).or_else(after).unwrap_or(""))
    }

    fn candidate(&mut self, amount: Amount<'a>) -> Candidate {
        let (page, dom) = (self.page, &self.page.dom);
        let node = self.runs[amount.run].node;
        let shared = common_ancestor(dom, node, self.headline);
        let own_elements: Vec<NodeId> =
            dom.ancestors(node).take(MAX_DEPTH).take_while(|&outer| outer > shared).collect();
        let (mut close, mut is_elsewhere, mut is_repeated) = (Names::default(), false, false);
        for (depth, &element) in own_elements.iter().enumerate() {
            let names = self.names(element);
            // A name describes this amount only if the element holds little else.
            if self.runs_in(element) <= 4 && self.amounts_in(element) == 1 {
                let is_decided = close.current || close.former;
                close.former |= names.former && !is_decided;
                close.current |= names.current && !names.former && !is_decided;
                close.without_tax |= names.without_tax;
            }
            close.other_amount |= names.other_amount && self.runs_in(element) <= 8 && !(close.price && close.current);
            close.price |= names.price && depth < 4;
            let has_similar = self.has_similar_siblings(element);
            is_repeated |= has_similar;
            is_elsewhere |= names.elsewhere
                || matches!(dom.tag(element), Tag::Nav | Tag::Footer)
                || self.links_away(element)
                || (self.runs_in(element) <= if has_similar { 25 } else { 12 } && self.is_card(element, has_similar));
        }
        let (lead_text, tail_text) = self.labels(&amount);
        let (lead, tail) = (Words::of_text(lead_text), Words::of_text(tail_text));
        let own_words = Words::of_text(amount.lead).count() + Words::of_text(amount.tail).count();
        let all_words = Words::of_text(&self.runs[amount.run].text).count();
        let has_remark = amount.lead.trim().is_empty() && tail.starts_with(words::REMARK);
        let is_sentence = own_words > 7
            || (own_words > 3 && !close.price && !has_remark)
            || all_words > 10
            || self.is_in_sentence(amount.run);
        let lead_end = lead_text.trim_end();
        let is_adjustment = (lead_end.ends_with(['-', '−', '+']) && !lead_end.contains(char::is_alphanumeric))
            || lead_end
                .strip_suffix(['x', 'X', '×'])
                .is_some_and(|rest| rest.trim_end().ends_with(|c: char| c.is_ascii_digit()))
            || amount
                .lead
                .split(' ')
                .any(|word| word.strip_suffix('x').is_some_and(|count| count.parse::<u8>().is_ok()))
            || tail_text.trim_start().starts_with(['×', '折'])
            || tail.starts_with("x");
        let is_other_lead = lead.has(words::OTHER_AMOUNT)
            && (!lead.has(words::REMARK) || lead.has(words::FROM) || lead.has("over|above|orders|满"));
        let is_per = tail_text.trim_start().starts_with('/') || tail.starts_with(words::PER);
        let other_at = tail
            .find(words::OTHER_AMOUNT)
            .filter(|&at| at == 1 || is_per || (at < 8 && tail.starts_with("a|in|de|di|im|в")));
        let is_other_tail = other_at.is_some()
            && !tail.has(words::REMARK)
            && !tail_text.trim_start().starts_with(['+', '(', '|'])
            && (is_per || !tail_text.contains('%'))
            && !tail.starts_with("save|sale|spar*|pay in|member*|earn|financ*|payment*|subscri*");
        let is_reduced_from = lead.has(words::REDUCED_FROM);
        let role = if is_elsewhere {
            Role::Elsewhere
        } else if runs::is_struck(page, node) || is_reduced_from {
            Role::Struck
        } else if is_sentence || is_adjustment || is_other_lead || is_other_tail || close.other_amount {
            Role::Other
        } else if lead.find(words::SUPERSEDED) > lead.find("now|jetzt|nur|only|ahora|现价") {
            Role::Struck
        } else if (is_per && !tail.has(words::PER_ITEM) && !tail_text.contains('%'))
            || (lead.has(words::BASE_PRICE)
                && (lead_end.ends_with('=') || !lead_text.contains(|c: char| c.is_ascii_digit())))
            || close.without_tax
            || lead.has(words::WITHOUT_TAX)
            || tail.starts_with(words::WITHOUT_TAX)
        {
            Role::Secondary
        } else if close.former || lead.has(words::FORMER) || tail.starts_with("rrp|msrp|uvp|value") {
            Role::Regular
        } else {
            Role::Price
        };
        Candidate {
            node,
            run: amount.run,
            price: amount.price,
            price_max: amount.price_max,
            sign: amount.sign.to_owned(),
            role,
            is_named: close.price || lead.has(words::CURRENT),
            is_current: close.current
                || lead.has("now|sale|jetzt|ahora|agora|maintenant|teraz|сейчас|现价|券后|到手价")
                || words::FOR.split('|').any(|label| lead.is(label))
                || dom.tag(dom.parent(node)) == Tag::Ins,
            is_lowest: lead.has(words::FROM) || tail.starts_with("起|から"),
            is_repeated,
            is_labelled: lead.count() + tail.count() > 0,
            is_collapsed: page.visibility[node].contains(Visibility::COLLAPSED),
        }
    }

    /// Whether a run is an inline element in the running text of a paragraph.
    fn is_in_sentence(&self, run: usize) -> bool {
        let (dom, node) = (&self.page.dom, self.runs[run].node);
        let block = dom.ancestors(node).take(4).find(|&outer| dom.tag(outer).is_block());
        let words = |other: Option<usize>| {
            let text =
                other.and_then(|other| self.runs.get(other)).filter(|other| Some(dom.parent(other.node)) == block);
            text.filter(|other| !other.text.ends_with(':'))
                .map_or(0, |other| Words::of_text(&other.text).count() + other.text.len() / 30)
        };
        let (before, after) = (words(run.checked_sub(1)), words(Some(run + 1)));
        before >= 5
            || after >= 12
            || (before >= 2 && after >= 2 && before + after >= 6 && dom.tag(block.unwrap_or(0)) == Tag::P)
    }

    /// Whether two more elements like this one, each with an amount, are among its nearest siblings. For a card with a
    /// heading, one is enough.
    fn has_similar_siblings(&self, element: NodeId) -> bool {
        let dom = &self.page.dom;
        let earlier = std::iter::successors(dom.previous_element(element), |&node| dom.previous_element(node));
        let later = std::iter::successors(dom.next_element(element), |&node| dom.next_element(node));
        let has_heading = dom.child_elements(element).take(4).any(|child| dom.tag(child).heading_level().is_some());
        let has_heading = has_heading && !dom.class(element).is_empty() && self.runs_in(element) <= 8;
        let is_similar = |&other: &NodeId| {
            dom.tag(other) == dom.tag(element)
                && dom.classes(other).next() == dom.classes(element).next()
                && self.amounts_in(other) > 0
                && self.runs_in(other) > 1
        };
        dom.tag(element) != Tag::P
            && self.runs_in(element) > 1
            && earlier.take(3).chain(later.take(3)).filter(is_similar).count() >= if has_heading { 1 } else { 2 }
    }

    fn links_away(&self, element: NodeId) -> bool {
        let page = self.page;
        let href = page
            .dom
            .attr(element, "href")
            .filter(|href| page.dom.tag(element) == Tag::A && !href.starts_with(['#', '?']));
        href.filter(|href| !href.is_empty() && !href.starts_with("javascript:")).is_some_and(|href| {
            page.resolve(href).zip(page.url.as_ref()).is_none_or(|(target, own)| target.path() != own.path())
        })
    }

    /// Whether the element is a teaser: it has a linked image and a linked name, or it is one of several with a link.
    fn is_card(&self, element: NodeId, has_similar: bool) -> bool {
        let dom = &self.page.dom;
        let links: Vec<NodeId> = dom.subtree(element).take(150).filter(|&node| self.links_away(node)).take(6).collect();
        let has_image = |link: NodeId| dom.subtree(link).any(|inner| dom.tag(inner) == Tag::Img);
        let is_name_of = |image: NodeId, link: NodeId| {
            self.runs_in(link) > 0 && link != image && dom.attr(link, "href") == dom.attr(image, "href")
        };
        let is_heading =
            |link: NodeId| dom.tag(dom.parent(link)).heading_level().is_some() && self.runs_in(element) <= 8;
        links.iter().any(|&link| {
            has_similar || is_heading(link) || (has_image(link) && links.iter().any(|&other| is_name_of(link, other)))
        })
    }
}
