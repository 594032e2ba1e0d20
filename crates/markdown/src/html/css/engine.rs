//! Connects our tree to Servo's `selectors` crate, with a bound on the work that matching may take.

use std::cell::Cell;
use std::fmt;

use cssparser::ToCss;
use precomputed_hash::PrecomputedHash;
use selectors::attr::{AttrSelectorOperation, CaseSensitivity, NamespaceConstraint};
use selectors::bloom::BloomFilter;
use selectors::matching::{self, MatchingContext, SelectorCaches};
use selectors::parser;

use crate::html::dom::{Dom, NodeId, Tag};

/// The most steps that one selector, or one page's style sheets, may take.
pub(crate) const MAX_STEPS: usize = 50_000_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Css;

impl parser::SelectorImpl for Css {
    type ExtraMatchingData<'a> = ();
    type AttrValue = Name;
    type Identifier = Name;
    type LocalName = Name;
    type NamespaceUrl = Name;
    type NamespacePrefix = Name;
    type BorrowedNamespaceUrl = Name;
    type BorrowedLocalName = Name;
    type NonTSPseudoClass = State;
    type PseudoElement = Pseudo;
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Name(pub(crate) String);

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

/// A pseudo-class that depends on a browser's state, such as `:hover` or `:checked`. It never matches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct State;

impl ToCss for State {
    fn to_css<W: fmt::Write>(&self, out: &mut W) -> fmt::Result {
        out.write_str(":state")
    }
}

impl parser::NonTSPseudoClass for State {
    fn is_active_or_hover(&self) -> bool {
        false
    }

    fn is_user_action_state(&self) -> bool {
        true
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pseudo {
    Before,
    After,
    Other,
}

impl ToCss for Pseudo {
    fn to_css<W: fmt::Write>(&self, out: &mut W) -> fmt::Result {
        write!(out, "::{self:?}")
    }
}

impl parser::PseudoElement for Pseudo {
    fn accepts_state_pseudo_classes(&self) -> bool {
        true
    }
}

pub(crate) fn matching_context(caches: &mut SelectorCaches) -> MatchingContext<'_, Css> {
    MatchingContext::new(
        matching::MatchingMode::Normal,
        None,
        caches,
        matching::QuirksMode::NoQuirks,
        matching::NeedsSelectorFlags::No,
        matching::MatchingForInvalidation::No,
    )
}

/// An element being matched, with the count of steps taken so far.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate<'a> {
    pub(crate) dom: &'a Dom,
    pub(crate) node: NodeId,
    pub(crate) steps: &'a Cell<usize>,
}

impl Candidate<'_> {
    /// Counts steps, and returns whether the budget still holds.
    pub(crate) fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get() + steps);
        self.steps.get() <= MAX_STEPS
    }

    /// Returns `None` once the budget is spent, which ends any search through the tree.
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

    fn match_non_ts_pseudo_class(&self, _: &State, _: &mut MatchingContext<Css>) -> bool {
        false
    }

    fn match_pseudo_element(&self, _: &Pseudo, _: &mut MatchingContext<Css>) -> bool {
        false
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
