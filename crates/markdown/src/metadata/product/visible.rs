//! Ranks the amounts around a headline to find the price that a buyer sees, and abstains if no amount clearly wins.

use super::candidates::{Area, Candidate, Role};
use super::offer::{is_same, number};
use super::runs::common_ancestor;
use super::signals::Controls;
use crate::html::Page;
use crate::html::dom::NodeId;
use crate::metadata::amount;

/// The lowest score at which an amount is taken as the price.
pub(super) const LIKELY: f32 = 1.0;
/// The lowest score at which it is trusted over a declared price.
pub(super) const CERTAIN: f32 = 2.5;
/// The lowest score at which it makes a page a product page, given a weak sign such as its URL.
pub(super) const STRONG: f32 = 2.0;
/// How far the best amount must be ahead of the best different one.
const MARGIN: f32 = 0.6;

/// The price that the page shows.
pub(super) struct Visible<'a> {
    pub(super) candidate: &'a Candidate,
    pub(super) price_max: Option<String>,
    pub(super) list_price: Option<String>,
    pub(super) score: f32,
}

pub(super) fn choose<'a>(page: &Page, area: &'a Area, controls: &Controls) -> Option<Visible<'a>> {
    let all = &area.candidates;
    let is_superseded = |candidate: &Candidate| all.iter().any(|other| replaces(page, area, other, candidate));
    let is_range_end = |candidate: &Candidate| all.iter().any(|other| ends_range(area, other, candidate));
    let mut ranked: Vec<(f32, &Candidate)> = all
        .iter()
        .filter(|candidate| matches!(candidate.role, Role::Price | Role::Regular | Role::Secondary))
        .filter(|candidate| !is_superseded(candidate) && !is_range_end(candidate))
        .map(|candidate| (score(page, area, controls, candidate), candidate))
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let &(score, best) = ranked.first()?;
    let upper = all.iter().find(|other| ends_range(area, best, other)).map(|other| &other.price);
    let price_max = best.price_max.as_ref().or(upper).cloned();
    // The prices of the options do not compete with the "from" price above them.
    let competes = |other: &Candidate| {
        let is_option = (best.is_lowest || price_max.is_some()) && number(&other.price) > number(&best.price);
        !is_same(&other.price, &best.price) && !is_option
    };
    let second = ranked.iter().find(|(_, other)| competes(other)).map_or(f32::MIN, |(score, _)| *score);
    let list_price = list_price(page, area, best);
    (score >= LIKELY && score - second >= MARGIN).then_some(Visible { candidate: best, price_max, list_price, score })
}

/// Whether the start of a text shows this price with a currency.
pub(crate) fn shows_price(text: &str, price: &str) -> bool {
    let start: String = text.chars().take(20_000).filter(|&c| c != '*').map(amount::to_ascii).collect();
    amount::displayed(&start.to_uppercase(), None).any(|money| !money.sign.is_empty() && is_same(&money.amount, price))
}

/// The struck or regular price that is shown next to `price`.
pub(super) fn list_price(page: &Page, area: &Area, price: &Candidate) -> Option<String> {
    let former = area.candidates.iter().filter(|other| replaces(page, area, price, other));
    former.min_by_key(|other| other.run.abs_diff(price.run)).map(|other| other.price.clone())
}

/// Whether `new` is a reduced price and `old` is the price before the reduction.
fn replaces(page: &Page, area: &Area, new: &Candidate, old: &Candidate) -> bool {
    let ratio = number(&new.price) / number(&old.price);
    let is_adjacent =
        new.run.abs_diff(old.run) <= 4 && page.dom.subtree(common_ancestor(&page.dom, new.node, old.node)).len() < 120;
    if new.role != Role::Price || !is_adjacent || !(0.05..1.0).contains(&ratio) || new.sign != old.sign {
        return false;
    }
    // A style sheet that we have not read may strike the higher price. A matching percentage shows that it does.
    let states_reduction = || {
        let texts = area.runs[new.run.min(old.run).saturating_sub(2)..].iter().take(9);
        let percentages = texts.filter_map(|run| {
            let before = run.text.split_once('%')?.0.trim_end();
            before.rsplit(|c: char| !c.is_ascii_digit()).next()?.parse::<f64>().ok()
        });
        percentages.into_iter().any(|percent| (percent - 100.0 * (1.0 - ratio)).abs() <= 1.0)
    };
    match old.role {
        Role::Struck | Role::Regular => true,
        Role::Price if ends_range(area, new, old) || new.is_repeated => false,
        Role::Price => {
            // Two bare amounts in a row are the prices before and after a reduction.
            let is_bare_pair = new.run.abs_diff(old.run) <= 1 && !new.is_labelled && !old.is_labelled && ratio > 0.4;
            (new.is_current && !old.is_current && ratio > 0.3)
                || (is_bare_pair && !old.is_current)
                || states_reduction()
        }
        _ => false,
    }
}

/// Whether two amounts in separate elements are the ends of a range, with a dash between them.
fn ends_range(area: &Area, low: &Candidate, high: &Candidate) -> bool {
    high.run == low.run + 2
        && matches!(area.runs[low.run + 1].text.as_str(), "-" | "–" | "—" | "~" | "to")
        && number(&low.price) < number(&high.price)
}

fn score(page: &Page, area: &Area, controls: &Controls, candidate: &Candidate) -> f32 {
    let position = |node: NodeId| area.runs.partition_point(|run| run.node < node);
    let is_before_headline = candidate.run < area.headline.0;
    let to_headline = area.distance(candidate.run) as f32 * if is_before_headline { 2.0 } else { 1.0 };
    // The first control after the headline is the item's own. Later ones often belong to accessories.
    let to_control =
        controls.cart.first().or(controls.buy.first()).map(|&node| position(node).abs_diff(candidate.run) as f32);
    let is_reduced = area.candidates.iter().any(|other| replaces(page, area, candidate, other));
    let earlier_prices = area.candidates.iter().filter(|other| {
        other.role == Role::Price
            && (area.headline.0..candidate.run).contains(&other.run)
            && !is_same(&other.price, &candidate.price)
            && !replaces(page, area, candidate, other)
    });
    let has_primary = || {
        let is_primary = |other: &Candidate| matches!(other.role, Role::Price | Role::Regular);
        area.candidates.iter().any(|other| is_primary(other) && other.run.abs_diff(candidate.run) <= 12)
    };
    let terms = [
        (true, 2.6 - 0.75 * (1.0 + to_headline / 4.0).ln()),
        (to_control.is_some(), 1.2 / (1.0 + to_control.unwrap_or(0.0) / 12.0)),
        (candidate.is_named, 1.0),
        (candidate.is_current, 0.4),
        (is_reduced, 0.5),
        (earlier_prices.count() > 0, -0.7),
        (candidate.sign.is_empty(), -1.2),
        (candidate.role == Role::Regular, -0.5),
        (candidate.role == Role::Secondary, if has_primary() { -1.8 } else { -0.6 }),
        (candidate.is_repeated, -1.5),
        (candidate.is_collapsed, -1.0),
    ];
    terms.into_iter().filter(|(applies, _)| *applies).map(|(_, weight)| weight).sum::<f32>() - 0.5
}
