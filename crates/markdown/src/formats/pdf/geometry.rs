//! Rectangles and ruling lines, in points from the top left corner of the page.

/// Collinear rules with a smaller gap than this are one rule, as the dashes of a dotted line are.
const MAX_RULE_GAP: f32 = 2.5;
const MIN_RULE_LENGTH: f32 = 4.0;
/// The most rules in each direction. A page with more is a drawing, and only its longest rules are kept.
const MAX_RULES: usize = 1500;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Rect {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

impl Rect {
    /// The rectangle with two opposite corners, in either order.
    pub fn between((x0, y0): (f32, f32), (x1, y1): (f32, f32)) -> Rect {
        Rect { left: x0.min(x1), top: y0.min(y1), right: x0.max(x1), bottom: y0.max(y1) }
    }

    pub fn around(rects: impl IntoIterator<Item = Rect>) -> Rect {
        let union = |a: Rect, b: Rect| Rect {
            left: a.left.min(b.left),
            top: a.top.min(b.top),
            right: a.right.max(b.right),
            bottom: a.bottom.max(b.bottom),
        };
        rects.into_iter().reduce(union).unwrap_or_default()
    }

    pub fn width(self) -> f32 {
        self.right - self.left
    }

    pub fn height(self) -> f32 {
        self.bottom - self.top
    }

    pub fn area(self) -> f32 {
        self.width().max(0.0) * self.height().max(0.0)
    }

    pub fn centre(self) -> (f32, f32) {
        ((self.left + self.right) / 2.0, (self.top + self.bottom) / 2.0)
    }

    pub fn contains(self, (x, y): (f32, f32)) -> bool {
        self.left <= x && x <= self.right && self.top <= y && y <= self.bottom
    }

    /// The common part, whose width or height is negative if there is none.
    pub fn intersection(self, other: Rect) -> Rect {
        Rect {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        }
    }

    /// Whether the two share some of their horizontal extent.
    pub fn overlaps_in_x(self, other: Rect) -> bool {
        self.left < other.right && other.left < self.right
    }
}

/// A horizontal or vertical line. `at` is its position across its direction, and `from..to` its extent along it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rule {
    pub at: f32,
    pub from: f32,
    pub to: f32,
}

impl Rule {
    pub fn covers(self, position: f32) -> bool {
        self.from <= position && position <= self.to
    }
}

/// The rules of a page, each list sorted by [`Rule::at`].
#[derive(Default)]
pub(super) struct Rules {
    pub horizontal: Vec<Rule>,
    pub vertical: Vec<Rule>,
}

impl Rules {
    /// Makes rules of thin rectangles, and joins those that continue each other.
    pub fn new(strokes: impl IntoIterator<Item = Rect>) -> Rules {
        let (mut horizontal, mut vertical) = (Vec::new(), Vec::new());
        for stroke in strokes {
            let (x, y) = stroke.centre();
            if stroke.width() >= stroke.height() {
                horizontal.push(Rule { at: y, from: stroke.left, to: stroke.right });
            }
            if stroke.height() >= stroke.width() {
                vertical.push(Rule { at: x, from: stroke.top, to: stroke.bottom });
            }
        }
        Rules { horizontal: joined(horizontal), vertical: joined(vertical) }
    }

    pub fn horizontal_between(&self, top: f32, bottom: f32) -> &[Rule] {
        between(&self.horizontal, top, bottom)
    }

    pub fn vertical_between(&self, left: f32, right: f32) -> &[Rule] {
        between(&self.vertical, left, right)
    }

    /// Whether a rule runs along a thin rectangle at a small distance, as a cell's border runs along its padded shading.
    pub fn runs_beside(&self, edge: Rect) -> bool {
        const MAX_PADDING: f32 = 7.0;
        let (x, y) = edge.centre();
        let (rules, across, along) =
            if edge.width() > edge.height() { (&self.horizontal, y, x) } else { (&self.vertical, x, y) };
        between(rules, across - MAX_PADDING, across + MAX_PADDING).iter().any(|rule| rule.covers(along))
    }

    /// Whether a vertical rule passes between two points at the height `y`.
    pub fn separates(&self, left: f32, right: f32, y: f32) -> bool {
        self.vertical_between(left, right).iter().any(|rule| rule.covers(y))
    }
}

fn between(rules: &[Rule], from: f32, to: f32) -> &[Rule] {
    let rules = &rules[rules.partition_point(|rule| rule.at < from)..];
    &rules[..rules.partition_point(|rule| rule.at <= to)]
}

fn joined(mut rules: Vec<Rule>) -> Vec<Rule> {
    rules.sort_by(|a, b| a.at.total_cmp(&b.at));
    let mut joined: Vec<Rule> = Vec::new();
    let mut rest = &mut rules[..];
    while let Some(&Rule { at, .. }) = rest.first() {
        let (collinear, later) = rest.split_at_mut(rest.partition_point(|rule| rule.at <= at + 1.0).max(1));
        collinear.sort_by(|a, b| a.from.total_cmp(&b.from));
        let first = joined.len();
        for &rule in collinear.iter() {
            match joined[first..].last_mut() {
                Some(last) if rule.from <= last.to + MAX_RULE_GAP => last.to = last.to.max(rule.to),
                _ => joined.push(rule),
            }
        }
        rest = later;
    }
    joined.retain(|rule| rule.to - rule.from >= MIN_RULE_LENGTH);
    joined.sort_by(|a, b| (b.to - b.from).total_cmp(&(a.to - a.from)));
    joined.truncate(MAX_RULES);
    joined.sort_by(|a, b| a.at.total_cmp(&b.at));
    joined
}

/// The value that `share` of the values are below, or zero if there are none.
pub(super) fn quantile(values: impl IntoIterator<Item = f32>, share: f32) -> f32 {
    let mut values: Vec<f32> = values.into_iter().collect();
    if values.is_empty() {
        return 0.0;
    }
    let index = ((values.len() as f32 * share) as usize).min(values.len() - 1);
    *values.select_nth_unstable_by(index, f32::total_cmp).1
}

pub(super) fn median(values: impl IntoIterator<Item = f32>) -> f32 {
    quantile(values, 0.5)
}
