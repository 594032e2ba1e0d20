//! Finds the rules that match each element, and cascades them.
//!
//! Only a rule that always applies takes part in the cascade. Any other rule can only reveal: text that some reader
//! can bring up is kept.

use std::cell::Cell;
use std::ops::Range;

use foldhash::HashMap;
use selectors::matching::{SelectorCaches, matches_selector};
use selectors::parser::{Component, Selector};

use super::engine::{Candidate, Css, MAX_STEPS, Pseudo, matching_context};
use super::media::Applies;
use super::sheet::{Rule, StyleSheet};
use super::style::{Effects, Style};
use super::unused::PageClasses;
use crate::html::dom::{ByClass, Dom, NodeId};

/// Further rules for one key can only reveal, which keeps the cascade linear.
const MAX_RULES_PER_KEY: usize = 128;
/// The most keys that the `:is()` in one selector may give it.
const MAX_KEYS_PER_RULE: usize = 32;

/// What an element must have for a rule to match it. Rules are indexed by it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'a> {
    Class(&'a str),
    Id(&'a str),
    Tag(&'a str),
    Any,
}

impl<'a> Key<'a> {
    fn of(component: &'a Component<Css>) -> Option<Key<'a>> {
        match component {
            Component::Class(name) => Some(Key::Class(&name.0)),
            Component::ID(name) => Some(Key::Id(&name.0)),
            Component::LocalName(name) => Some(Key::Tag(&name.lower_name.0)),
            _ => None,
        }
    }

    fn is_name(self) -> bool {
        matches!(self, Key::Class(_) | Key::Id(_))
    }
}

/// Adds the keys of a selector's subject: the first class or id, else those inside `:is()`, else the tag.
fn subject_keys<'a>(selector: &'a Selector<Css>, offset: usize, keys: &mut Vec<Key<'a>>) {
    let mut tag = Key::Any;
    for component in selector.iter_from(offset) {
        match (component, Key::of(component)) {
            (_, Some(key)) if key.is_name() => return keys.push(key),
            (_, Some(key)) => tag = key,
            (Component::Is(list) | Component::Where(list), _) if keys.len() + list.len() <= MAX_KEYS_PER_RULE => {
                return list.slice().iter().for_each(|inner| subject_keys(inner, 0, keys));
            }
            _ => {}
        }
    }
    keys.push(tag);
}

/// Where the element's own selector starts: after the pseudo-element and its combinator, if there is one.
fn subject_offset(rule: &Rule) -> usize {
    if rule.pseudo.is_some() { 2 } else { 0 }
}

/// The first class or id to the left of a subject that has none.
fn nearest_name(selector: &Selector<Css>) -> Option<Key<'_>> {
    selector.iter_raw_match_order().filter_map(Key::of).find(|key| key.is_name())
}

/// The ways of hiding that a rule would undo if it applied.
fn revealed_by(rule: &Rule) -> Effects {
    if rule.pseudo.is_some() { Effects::empty() } else { rule.style.off & Effects::HIDING }
}

/// How a page uses a style sheet.
#[derive(Clone, Copy)]
pub(crate) struct Usage {
    pub(crate) scope: u16,
    pub(crate) applies: Applies,
    /// When false, the rules that hide text are left out.
    pub(crate) can_hide: bool,
}

/// A Bloom filter of keys. It saves most rules the walk up an element's ancestors.
#[derive(Clone, Copy, Default)]
struct KeyFilter([u64; 4]);

impl KeyFilter {
    fn insert(&mut self, bit: u8) {
        self.0[usize::from(bit / 64)] |= 1 << (bit % 64);
    }

    fn contains(self, bit: u8) -> bool {
        self.0[usize::from(bit / 64)] & 1 << (bit % 64) != 0
    }

    fn covers(self, other: KeyFilter) -> bool {
        self.0.iter().zip(other.0).all(|(own, other)| other & !own == 0)
    }
}

#[derive(Clone, Copy)]
struct Entry<'a> {
    rule: &'a Rule,
    /// The keys that the element and its ancestors must have.
    needs: KeyFilter,
    /// Layer, specificity and position, which order the cascade.
    rank: (u8, u32, u32),
}

#[derive(Default)]
struct Bucket<'a> {
    entries: Vec<Entry<'a>>,
    /// The ways of hiding that a rule for this key undoes in some other state of the page.
    revealed: Effects,
    /// The same, but only inside an element that has the key with this bit.
    revealed_inside: Vec<(u8, Effects)>,
}

pub(crate) struct Cascade<'a> {
    dom: &'a Dom,
    index: HashMap<(u16, Key<'a>), usize>,
    buckets: Vec<Bucket<'a>>,
    /// The scope of the sheet being added.
    scope: u16,
    count: u32,
    steps: Cell<usize>,
    caches: SelectorCaches,
    /// For each open element, where it ends, and its keys together with those of its ancestors.
    open: Vec<(NodeId, KeyFilter)>,
    /// The buckets of the current element, and whether each is for a class or an id.
    lists: Vec<(usize, bool)>,
    matched: Vec<Entry<'a>>,
    /// The buckets of each class list outside shadow roots and frames, as a range of `class_buckets`.
    of_classes: ByClass<Range<usize>>,
    class_buckets: Vec<usize>,
}

impl<'a> Cascade<'a> {
    pub(crate) fn new(dom: &'a Dom) -> Cascade<'a> {
        let (index, buckets, steps, caches, open, lists, matched, class_buckets) = Default::default();
        let of_classes = ByClass::new(dom);
        Cascade {
            dom,
            index,
            buckets,
            scope: 0,
            count: 0,
            steps,
            caches,
            open,
            lists,
            matched,
            of_classes,
            class_buckets,
        }
    }

    /// Adds a sheet that comes after those added so far.
    pub(crate) fn add(&mut self, sheet: &'a StyleSheet, usage: Usage, classes: &PageClasses) {
        self.scope = usage.scope;
        let is_absent = |key: Key| matches!(key, Key::Class(class) if !classes.contains(class));
        let mut keys = Vec::new();
        for rule in &sheet.rules {
            keys.clear();
            subject_keys(&rule.selector, subject_offset(rule), &mut keys);
            keys.retain(|&key| !is_absent(key));
            if keys.is_empty() {
                continue;
            }
            self.count += 1;
            let can_match = !rule.is_conditional
                && usage.applies == Applies::Always
                && (usage.can_hide || !rule.style.on.intersects(Effects::HIDING))
                && !rule.selector.iter_raw_match_order().filter_map(Key::of).any(is_absent);
            let rank = (rule.layer, rule.selector.specificity(), self.count);
            let entry = can_match.then(|| Entry { rule, needs: self.needs(&rule.selector), rank });
            let revealed = revealed_by(rule);
            for &key in &keys {
                let entries = &mut self.bucket(key).entries;
                match entry.filter(|_| entries.len() < MAX_RULES_PER_KEY) {
                    Some(entry) => entries.push(entry),
                    None if revealed.is_empty() => {}
                    // `.open .panel` and `.panel.open` are states that a script enters.
                    None if key.is_name() => self.bucket(key).revealed |= revealed,
                    // So is `.panel.open > div`, but it says nothing of any other `div`.
                    None => {
                        if let Some(outer) = nearest_name(&rule.selector).filter(|&outer| !is_absent(outer)) {
                            let bit = self.index_of(outer) as u8;
                            let inside = &mut self.bucket(key).revealed_inside;
                            if inside.len() < MAX_RULES_PER_KEY {
                                inside.push((bit, revealed));
                            }
                        }
                    }
                }
            }
        }
    }

    fn needs(&mut self, selector: &'a Selector<Css>) -> KeyFilter {
        let (mut needs, mut is_sibling) = (KeyFilter::default(), false);
        for component in selector.iter_raw_match_order() {
            if let Some(combinator) = component.as_combinator() {
                is_sibling = combinator.is_sibling();
            } else if let Some(key) = Key::of(component).filter(|_| !is_sibling) {
                needs.insert(self.index_of(key) as u8);
            }
        }
        needs
    }

    /// The index of a key's bucket. Its low byte is the key's bit in a [`KeyFilter`].
    fn index_of(&mut self, key: Key<'a>) -> usize {
        *self.index.entry((self.scope, key)).or_insert_with(|| {
            self.buckets.push(Bucket::default());
            self.buckets.len() - 1
        })
    }

    fn bucket(&mut self, key: Key<'a>) -> &mut Bucket<'a> {
        let index = self.index_of(key);
        &mut self.buckets[index]
    }

    /// The cascaded style of an element, and the effects that some other state of the page undoes.
    /// Elements must be passed in document order, each after its ancestors. `inherited` has the effects of the parent
    /// that a rule can undo.
    pub(crate) fn style(&mut self, node: NodeId, id: Option<&'a str>, inherited: Effects) -> (Style, Effects) {
        let dom = self.dom;
        let (mut style, mut revealed) = (Style::default(), Effects::empty());
        self.matched.clear();
        if self.count == 0 || self.steps.get() > MAX_STEPS {
            return (style, revealed);
        }
        while self.open.pop_if(|(end, _)| *end <= node).is_some() {}
        let mut filter = self.open.last().map(|&(_, filter)| filter).unwrap_or_default();
        let mut lists = std::mem::take(&mut self.lists);
        lists.clear();
        let scope = dom.scope(node);
        let bucket_of = |key: Key<'a>| self.index.get(&(scope, key)).copied();
        let mut look_up_classes = || {
            let start = self.class_buckets.len();
            self.class_buckets.extend(dom.classes(node).map(Key::Class).filter_map(bucket_of));
            start..self.class_buckets.len()
        };
        let of_classes = if scope == 0 { self.of_classes.get(dom, node, look_up_classes) } else { look_up_classes() };
        let named = self.class_buckets[of_classes].iter().copied().chain(id.map(Key::Id).and_then(bucket_of));
        lists.extend(named.map(|index| (index, true)));
        lists
            .extend([Key::Tag(dom.name(node)), Key::Any].into_iter().filter_map(bucket_of).map(|index| (index, false)));
        for &(index, _) in &lists {
            let bucket = &self.buckets[index];
            revealed |= bucket.revealed;
            filter.insert(index as u8);
            self.steps.set(self.steps.get() + bucket.revealed_inside.len());
            for &(_, effects) in bucket.revealed_inside.iter().filter(|&&(bit, _)| filter.contains(bit)) {
                revealed |= effects;
            }
        }
        self.open.push((dom.end(node), filter));

        // Most rules only turn effects off, as any `color` or `font-size` does. They matter only where one could be on.
        let candidates = lists.iter().flat_map(|&(index, _)| &self.buckets[index].entries);
        let could_be_on =
            candidates.filter(|entry| filter.covers(entry.needs)).fold(inherited, |on, entry| on | entry.rule.style.on);
        // A rule for either of a box's two heights can open it.
        let heights = Effects::ZERO_HEIGHT | Effects::ZERO_MAX_HEIGHT;
        let could_be_on = if could_be_on.intersects(heights) { could_be_on | heights } else { could_be_on };
        let matters = |rule: &Rule| {
            !(rule.style.on | rule.style.important).is_empty()
                || rule.style.off.intersects(could_be_on)
                || rule.pseudo.is_some()
        };
        let element = Candidate { dom, node, steps: &self.steps };
        for &(index, can_reveal) in &lists {
            for entry in
                self.buckets[index].entries.iter().take_while(|_| element.spend(1)).filter(|entry| matters(entry.rule))
            {
                let (selector, offset) = (&entry.rule.selector, subject_offset(entry.rule));
                // A selector that is only the key has matched already.
                let is_key = can_reveal
                    && selector.len() == offset + 1
                    && selector.iter_from(offset).any(|part| Key::of(part).is_some());
                if filter.covers(entry.needs)
                    && (is_key
                        || matches_selector(selector, offset, None, element, &mut matching_context(&mut self.caches)))
                {
                    self.matched.push(*entry);
                } else if can_reveal {
                    revealed |= revealed_by(entry.rule);
                }
            }
        }
        self.lists = lists;
        // Once the budget is spent a `:not()` can match wrongly, so only inline styles count from here on.
        if element.spend(0) {
            self.matched.sort_unstable_by_key(|entry| entry.rank);
            let own = self.matched.iter().filter(|entry| entry.rule.pseudo.is_none());
            own.for_each(|entry| style.cascade(entry.rule.style));
        }
        (style, revealed)
    }

    /// The text that `::before` or `::after` draws for the element last passed to [`Cascade::style`].
    pub(crate) fn content(&self, node: NodeId, pseudo: Pseudo) -> Option<String> {
        let (mut style, mut content) = (Style::default(), None);
        for entry in self.matched.iter().filter(|entry| entry.rule.pseudo == Some(pseudo)) {
            style.cascade(entry.rule.style);
            content = entry.rule.content.as_deref().or(content);
        }
        let hides = Effects::DISPLAY_NONE | Effects::INVISIBLE | Effects::TRANSPARENT;
        let content = content.filter(|_| !style.on.intersects(hides))?;
        let mut text = content.text.clone();
        if let Some((name, offset)) = &content.attribute {
            text.insert_str(*offset, self.dom.attr(node, name).filter(|value| value.len() <= 32)?);
        }
        Some(text).filter(|text| !text.is_empty())
    }
}
