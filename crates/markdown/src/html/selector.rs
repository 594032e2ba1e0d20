//! The CSS selectors that callers and site definitions give us.

use std::cell::Cell;
use std::fmt;
use std::str::FromStr;

use cssparser::{BasicParseErrorKind, ParseErrorKind};
use selectors::matching::{self, SelectorCaches};
use selectors::parser::{self, ParseRelative, SelectorList, SelectorParseErrorKind};
use serde::{Deserialize, Serialize};

use super::css::engine::{Candidate, Css, MAX_STEPS, matching_context};
use super::dom::{Dom, NodeId};

const MAX_BYTES: usize = 4096;
/// Parsing and matching recurse on the selector's nesting and on its combinators.
const MAX_NESTING: usize = 32;
const MAX_COMPONENTS: usize = 256;

/// A list of CSS selectors, `:is`, `:not` and `:has` included.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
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
        let list = SelectorList::parse(&CallerSyntax, &mut cssparser::Parser::new(text), ParseRelative::No);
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

impl TryFrom<String> for Selector {
    type Error = SelectorError;

    fn try_from(text: String) -> Result<Selector, SelectorError> {
        text.parse()
    }
}

impl From<Selector> for String {
    fn from(selector: Selector) -> String {
        selector.text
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

/// The matching elements in document order. It ends early when the step budget runs out.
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
        let mut context = matching_context(&mut self.caches);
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

/// The syntax that a caller may use. It has no pseudo-class that depends on a browser's state.
struct CallerSyntax;

impl parser::Parser<'_> for CallerSyntax {
    type Impl = Css;
    type Error = SelectorParseErrorKind;

    fn parse_is_and_where(&self) -> bool {
        true
    }

    fn parse_has(&self) -> bool {
        true
    }
}
