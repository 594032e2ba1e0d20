//! The simple rules of a page's own `<style>` elements.
//!
//! A rule that always applies takes part in the cascade. One that depends on a state or a screen size can only
//! reveal: text that some reader can bring up is kept.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};

use foldhash::{HashMap, HashSet};
use memchr::memchr2;

use super::style::{Effects, Style, without_comments};
use crate::html::dom::{Dom, NodeId, Tag};

/// Further rules for one class, id or tag are ignored, which keeps the cascade linear.
const MAX_RULES_PER_KEY: usize = 24;
const MAX_RULES_PER_ELEMENT: usize = 1024;
const MAX_SELECTOR_BYTES: usize = 200;
/// Steps spent on matching, after which only inline styles count.
const MAX_STEPS: usize = 20_000_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'a> {
    Class(&'a str),
    Id(&'a str),
    Tag(&'a str),
}

/// A set of keys that may hold more than was put in. It spares most rules the walk up an element's ancestors.
#[derive(Clone, Copy, Default)]
struct Keys([u64; 4]);

impl Keys {
    fn insert(&mut self, number: u8) {
        self.0[usize::from(number / 64)] |= 1 << (number % 64);
    }

    fn covers(self, other: Keys) -> bool {
        self.0.iter().zip(other.0).all(|(own, other)| other & !own == 0)
    }
}

struct Rule<'a> {
    selector: &'a str,
    keys: Keys,
    /// Specificity, then position.
    rank: (u32, usize),
    style: Style,
}

#[derive(Default)]
struct Bucket<'a> {
    /// The key's place in [`Keys`].
    number: u8,
    rules: Vec<Rule<'a>>,
    /// What some rule for this key undoes, whether or not it applies now.
    revealed: Effects,
}

#[derive(Default)]
pub(super) struct Sheet<'a> {
    buckets: HashMap<Key<'a>, Bucket<'a>>,
    count: usize,
    steps: Cell<usize>,
    /// For each open element, where it ends, and its keys with its ancestors'.
    open: RefCell<Vec<(NodeId, Keys)>>,
}

pub(super) fn sources(dom: &Dom) -> Vec<Cow<'_, str>> {
    let applies = |&style: &NodeId| {
        !matches!(dom.tag(dom.parent(style)), Tag::Noscript | Tag::Template)
            && dom.attr(style, "media").is_none_or(|media| matches!(media.trim(), "" | "all" | "screen"))
    };
    dom.all(Tag::Style).filter(applies).map(|style| without_comments(dom.raw_text(style))).collect()
}

impl<'a> Sheet<'a> {
    pub(super) fn parse(sources: &'a [Cow<str>], dom: &Dom) -> Sheet<'a> {
        let mut sheet = Sheet::default();
        if !sources.is_empty() {
            // Most rules of a site's sheet are for its other pages, and are skipped without reading their declarations.
            let classes: HashSet<&str> = (0..dom.len()).flat_map(|node| dom.classes(node)).collect();
            sources.iter().for_each(|css| sheet.read(css, &classes));
        }
        sheet
    }

    fn read(&mut self, css: &'a str, classes: &HashSet<&str>) {
        #[derive(Clone, Copy, PartialEq, PartialOrd)]
        enum Applies {
            Always,
            Sometimes,
            Never,
        }
        let mut open: Vec<Applies> = Vec::new();
        let mut at = 0;
        let brace = |from: usize| memchr2(b'{', b'}', &css.as_bytes()[from..]).map(|offset| from + offset);
        while let Some(found) = brace(at) {
            let prelude = &css[at..found];
            at = found + 1;
            if css.as_bytes()[found] == b'}' {
                open.pop();
                continue;
            }
            let prelude =
                memchr::memrchr(b';', prelude.as_bytes()).map_or(prelude, |end| &prelude[end + 1..]).trim_ascii();
            let outer = open.last().copied().unwrap_or(Applies::Always);
            let own = match prelude.strip_prefix('@') {
                Some("media screen" | "media all") => Applies::Always,
                Some(rule) if rule.starts_with("layer") => Applies::Always,
                Some(rule) if rule.starts_with("media print") || rule.contains("keyframes") => Applies::Never,
                Some(_) => Applies::Sometimes,
                None => {
                    let end = brace(at).unwrap_or(css.len());
                    if outer != Applies::Never {
                        self.add(prelude, &css[at..end], outer == Applies::Always, classes);
                    }
                    at = end;
                    Applies::Sometimes
                }
            };
            open.push(if own > outer { own } else { outer });
        }
    }

    fn add(&mut self, selectors: &'a str, declarations: &str, always: bool, classes: &HashSet<&str>) {
        let mut parsed = None;
        for selector in selectors.split(',').map(str::trim_ascii) {
            let start = selector.bytes().rposition(|byte| matches!(byte, b' ' | b'>' | b'+' | b'~' | b'\n'));
            let subject = &selector[start.map_or(0, |at| at + 1)..];
            let mut keys = parts(subject);
            let Some(first) = keys.next() else { continue };
            let key = if matches!(first, Key::Tag(_)) { keys.next().unwrap_or(first) } else { first };
            if matches!(key, Key::Class(class) if !classes.contains(class))
                || [":before", ":after", "::"].iter().any(|pseudo| subject.contains(pseudo))
            {
                continue;
            }
            let style = *parsed.get_or_insert_with(|| Style::parse(declarations));
            if (style.on | style.off).is_empty() {
                return;
            }
            let is_simple = selector.len() <= MAX_SELECTOR_BYTES
                && selector.bytes().all(|byte| is_name_byte(byte) || matches!(byte, b'.' | b'#' | b' ' | b'>'));
            if always && is_simple && self.bucket(key).rules.len() < MAX_RULES_PER_KEY {
                let weight = |key| match key {
                    Key::Id(_) => 1 << 16,
                    Key::Class(_) => 1 << 8,
                    Key::Tag(_) => 1,
                };
                let specificity = selector.split([' ', '>']).flat_map(parts).map(weight).sum();
                self.count += 1;
                let mut rule = Rule { selector, keys: Keys::default(), rank: (specificity, self.count), style };
                for part in selector.split([' ', '>']).flat_map(parts) {
                    // Tags match in any case, and are looked up in lower case.
                    if !matches!(part, Key::Tag(name) if name.contains(|c: char| c.is_ascii_uppercase())) {
                        rule.keys.insert(self.bucket(part).number);
                    }
                }
                self.bucket(key).rules.push(rule);
            }
            // `.open .panel` and `.panel.open` are states that a script enters. A bare `.panel` is not.
            let is_bare = always && is_simple && start.is_none() && parts(subject).count() == 1;
            if !is_bare && !matches!(key, Key::Tag(_)) {
                self.bucket(key).revealed |= style.off & Effects::HIDING;
            }
        }
    }

    fn bucket(&mut self, key: Key<'a>) -> &mut Bucket<'a> {
        let number = self.buckets.len() as u8;
        self.buckets.entry(key).or_insert_with(|| Bucket { number, ..Bucket::default() })
    }

    /// The cascaded style of an element, and the effects that some other state of the page undoes.
    /// Elements must be asked about in document order, each after its ancestors.
    pub(super) fn style(&self, dom: &Dom, node: NodeId, id: Option<&str>) -> (Style, Effects) {
        let (mut style, mut revealed) = (Style::default(), Effects::empty());
        if self.buckets.is_empty() || self.steps.get() > MAX_STEPS {
            return (style, revealed);
        }
        let mut open = self.open.borrow_mut();
        while open.pop_if(|(end, _)| *end <= node).is_some() {}
        let mut keys = open.last().map(|&(_, keys)| keys).unwrap_or_default();
        let mut matched: Vec<&Rule> = Vec::new();
        for key in dom.classes(node).map(Key::Class).chain(id.map(Key::Id)).chain([Key::Tag(dom.name(node))]) {
            if let Some(bucket) = self.buckets.get(&key) {
                revealed |= bucket.revealed;
                keys.insert(bucket.number);
                if matched.len() < MAX_RULES_PER_ELEMENT {
                    matched.extend(&bucket.rules);
                }
            }
        }
        open.push((dom.end(node), keys));
        self.steps.set(self.steps.get() + matched.len());
        matched.retain(|rule| keys.covers(rule.keys) && self.matches(rule.selector, dom, node));
        matched.sort_unstable_by_key(|rule| rule.rank);
        matched.iter().for_each(|rule| style.cascade(rule.style));
        (style, revealed)
    }

    /// Takes the nearest ancestor that fits each part, without backtracking. A miss only keeps text.
    fn matches(&self, selector: &str, dom: &Dom, node: NodeId) -> bool {
        let fits = |compound: &str, node: NodeId| {
            self.steps.set(self.steps.get() + 1 + dom.class(node).len() / 16);
            parts(compound).all(|key| match key {
                Key::Class(class) => dom.has_class(node, class),
                Key::Id(id) => dom.attr(node, "id") == Some(id),
                Key::Tag(name) => dom.name(node).eq_ignore_ascii_case(name),
            })
        };
        let (mut current, mut reach) = (None, 0);
        for group in selector.rsplit('>') {
            for compound in group.split_ascii_whitespace().rev() {
                current = match current {
                    _ if self.steps.get() > MAX_STEPS => None,
                    None => Some(node).filter(|&node| fits(compound, node)),
                    Some(inner) => dom.ancestors(inner).take(reach).find(|&outer| fits(compound, outer)),
                };
                if current.is_none() {
                    return false;
                }
                reach = usize::MAX;
            }
            reach = 1;
        }
        true
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | 0x80..)
}

/// The tag, classes and id at the start of a compound selector.
fn parts(mut compound: &str) -> impl Iterator<Item = Key<'_>> {
    std::iter::from_fn(move || {
        let sigil = compound.bytes().next().filter(|byte| matches!(byte, b'.' | b'#'));
        let rest = &compound[usize::from(sigil.is_some())..];
        let (name, rest) = rest.split_at(rest.bytes().take_while(|&byte| is_name_byte(byte)).count());
        compound = rest;
        (!name.is_empty()).then_some(match sigil {
            Some(b'.') => Key::Class(name),
            Some(_) => Key::Id(name),
            None => Key::Tag(name),
        })
    })
}
