//! CSS selectors, by Servo's engine, with a bound on the work that one may cause.

use std::cell::Cell;
use std::fmt;
use std::str::FromStr;

use cssparser::{BasicParseErrorKind, ParseErrorKind, ToCss};
use precomputed_hash::PrecomputedHash;
use selectors::attr::{AttrSelectorOperation, CaseSensitivity, NamespaceConstraint};
use selectors::bloom::BloomFilter;
use selectors::matching::{self, MatchingContext, SelectorCaches};
use selectors::parser::{self, ParseRelative, SelectorList, SelectorParseErrorKind};

use crate::html::dom::{Dom, NodeId, Tag};

const MAX_BYTES: usize = 4096;
/// Parsing and matching recurse on the selector's nesting and on its combinators.
const MAX_NESTING: usize = 32;
const MAX_COMPONENTS: usize = 256;
const MAX_STEPS: usize = 50_000_000;

/// A list of CSS selectors, `:is`, `:not` and `:has` included.
#[derive(Clone, Debug)]
pub struct Selector {
    text: String,
    list: SelectorList<Css>,
}

/// What is wrong with a selector.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("not a valid CSS selector: {0}")]
pub struct SelectorError(&'static str);

impl FromStr for Selector {
    type Err = SelectorError;

    fn from_str(text: &str) -> Result<Selector, SelectorError> {
        let text = text.trim();
        if text.starts_with('/') && !text.starts_with("/*") {
            return Err(SelectorError("it looks like XPath"));
        }
        if text.len() > MAX_BYTES || text.matches(['(', '{']).count() > MAX_NESTING || text.matches('[').count() > 128 {
            return Err(SelectorError("it is over 4,096 bytes, 32 parentheses or 128 brackets"));
        }
        let list = SelectorList::parse(&Css, &mut cssparser::Parser::new(text), ParseRelative::No);
        let list = list.map_err(|error| SelectorError(explain(&error.kind)))?;
        if list.slice().iter().any(|selector| selector.len() > MAX_COMPONENTS) {
            return Err(SelectorError("it has over 256 parts"));
        }
        Ok(Selector { text: text.to_owned(), list })
    }
}

fn explain(error: &ParseErrorKind<SelectorParseErrorKind>) -> &'static str {
    use SelectorParseErrorKind::*;
    match error {
        ParseErrorKind::Basic(BasicParseErrorKind::EndOfInput) => "it ends too soon",
        ParseErrorKind::Custom(EmptySelector) => {
            "a part of it is empty, or starts with a character that needs escaping"
        }
        ParseErrorKind::Custom(DanglingCombinator) => "nothing valid follows a combinator",
        ParseErrorKind::Custom(ClassNeedsIdent) => "a class name must follow the dot",
        ParseErrorKind::Custom(UnsupportedPseudoClassOrElement) => {
            "of the pseudo-classes, only :is, :where, :not, :has and structural ones such as :nth-child are known"
        }
        _ => "it has a character or a bracket out of place",
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl Selector {
    /// The selector as it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub(crate) fn matches<'a>(&'a self, dom: &'a Dom) -> Matches<'a> {
        Matches { selector: self, dom, next: 0, steps: Cell::new(0), caches: SelectorCaches::default() }
    }
}

/// The matching elements in document order. It ends early when it has worked too long.
pub(crate) struct Matches<'a> {
    selector: &'a Selector,
    dom: &'a Dom,
    next: NodeId,
    steps: Cell<usize>,
    caches: SelectorCaches,
}

impl Matches<'_> {
    pub(crate) fn gave_up(&self) -> bool {
        self.steps.get() > MAX_STEPS
    }
}

impl Iterator for Matches<'_> {
    type Item = NodeId;

    fn next(&mut self) -> Option<NodeId> {
        let mut context = MatchingContext::new(
            matching::MatchingMode::Normal,
            None,
            &mut self.caches,
            matching::QuirksMode::NoQuirks,
            matching::NeedsSelectorFlags::No,
            matching::MatchingForInvalidation::No,
        );
        for node in (self.next..self.dom.len()).filter(|&node| self.dom.tag(node).is_element()) {
            let candidate = Candidate { dom: self.dom, node, steps: &self.steps };
            let matched = matching::matches_selector_list(&self.selector.list, candidate, &mut context);
            if !candidate.spend(self.selector.list.len()) {
                break;
            }
            if matched {
                self.next = node + 1;
                return Some(node);
            }
        }
        None
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Css;

impl parser::Parser<'_> for Css {
    type Impl = Css;
    type Error = SelectorParseErrorKind;

    fn parse_is_and_where(&self) -> bool {
        true
    }

    fn parse_has(&self) -> bool {
        true
    }
}

impl parser::SelectorImpl for Css {
    type ExtraMatchingData<'a> = ();
    type AttrValue = Name;
    type Identifier = Name;
    type LocalName = Name;
    type NamespaceUrl = Name;
    type NamespacePrefix = Name;
    type BorrowedNamespaceUrl = Name;
    type BorrowedLocalName = Name;
    type NonTSPseudoClass = Unsupported;
    type PseudoElement = Unsupported;
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Name(String);

impl From<&str> for Name {
    fn from(text: &str) -> Name {
        Name(text.to_owned())
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl ToCss for Name {
    fn to_css<W: fmt::Write>(&self, out: &mut W) -> fmt::Result {
        cssparser::serialize_identifier(&self.0, out)
    }
}

impl PrecomputedHash for Name {
    fn precomputed_hash(&self) -> u32 {
        crate::text::hash(self.0.as_bytes()) as u32
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Unsupported {}

impl ToCss for Unsupported {
    fn to_css<W: fmt::Write>(&self, _: &mut W) -> fmt::Result {
        match *self {}
    }
}

impl parser::PseudoElement for Unsupported {}

impl parser::NonTSPseudoClass for Unsupported {
    fn is_active_or_hover(&self) -> bool {
        match *self {}
    }

    fn is_user_action_state(&self) -> bool {
        match *self {}
    }
}

#[derive(Clone, Copy, Debug)]
struct Candidate<'a> {
    dom: &'a Dom,
    node: NodeId,
    steps: &'a Cell<usize>,
}

impl Candidate<'_> {
    fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get() + steps);
        self.steps.get() <= MAX_STEPS
    }

    /// Past the budget the tree seems to end here, which unwinds any search.
    fn step(&self, to: Option<NodeId>) -> Option<Self> {
        to.filter(|_| self.spend(1)).map(|node| Candidate { node, ..*self })
    }

    fn attr(&self, name: &str) -> Option<&str> {
        self.dom.attr(self.node, name).filter(|value| self.spend(1 + value.len() / 16))
    }
}

impl selectors::Element for Candidate<'_> {
    type Impl = Css;

    fn opaque(&self) -> selectors::OpaqueElement {
        selectors::OpaqueElement::new(self.dom.identity(self.node))
    }

    fn parent_element(&self) -> Option<Self> {
        self.step(self.dom.ancestors(self.node).next())
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.step(self.dom.previous_element(self.node))
    }

    fn next_sibling_element(&self) -> Option<Self> {
        self.step(self.dom.next_element(self.node))
    }

    fn first_element_child(&self) -> Option<Self> {
        self.step(self.dom.child_elements(self.node).next())
    }

    fn has_local_name(&self, name: &Name) -> bool {
        self.spend(1) && self.dom.name(self.node).eq_ignore_ascii_case(&name.0)
    }

    fn is_same_type(&self, other: &Self) -> bool {
        self.dom.name(self.node) == self.dom.name(other.node)
    }

    fn attr_matches(&self, _: &NamespaceConstraint<&Name>, name: &Name, test: &AttrSelectorOperation<&Name>) -> bool {
        self.spend(1) && self.attr(&name.0).is_some_and(|value| test.eval_str(value))
    }

    fn has_id(&self, id: &Name, case: CaseSensitivity) -> bool {
        self.spend(1) && self.attr("id").is_some_and(|value| case.eq(value.as_bytes(), id.0.as_bytes()))
    }

    fn has_class(&self, name: &Name, _: CaseSensitivity) -> bool {
        self.spend(1 + self.dom.class(self.node).len() / 16) && self.dom.has_class(self.node, &name.0)
    }

    fn is_empty(&self) -> bool {
        self.dom.subtree(self.node).len() == 1
    }

    fn is_root(&self) -> bool {
        self.dom.parent(self.node) == 0
    }

    fn is_link(&self) -> bool {
        self.dom.tag(self.node) == Tag::A
    }

    fn is_html_slot_element(&self) -> bool {
        self.dom.tag(self.node) == Tag::Slot
    }

    fn is_html_element_in_html_document(&self) -> bool {
        true
    }

    fn has_namespace(&self, _: &Name) -> bool {
        true
    }

    fn match_non_ts_pseudo_class(&self, class: &Unsupported, _: &mut MatchingContext<Css>) -> bool {
        match *class {}
    }

    fn match_pseudo_element(&self, element: &Unsupported, _: &mut MatchingContext<Css>) -> bool {
        match *element {}
    }

    fn parent_node_is_shadow_root(&self) -> bool {
        false
    }

    fn containing_shadow_host(&self) -> Option<Self> {
        None
    }

    fn is_pseudo_element(&self) -> bool {
        false
    }

    fn has_custom_state(&self, _: &Name) -> bool {
        false
    }

    fn imported_part(&self, _: &Name) -> Option<Name> {
        None
    }

    fn is_part(&self, _: &Name) -> bool {
        false
    }

    fn apply_selector_flags(&self, _: matching::ElementSelectorFlags) {}

    fn add_element_unique_hashes(&self, _: &mut BloomFilter) -> bool {
        false
    }
}
