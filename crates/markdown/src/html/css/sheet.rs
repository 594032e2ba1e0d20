//! Parses a style sheet into the rules that have an effect on text.

use std::cell::OnceCell;

use cssparser::{
    AtRuleParser, CowRcStr, DeclarationParser, ParseError, Parser, ParserState, QualifiedRuleParser,
    RuleBodyItemParser, RuleBodyParser, StyleSheetParser, Token, match_ignore_ascii_case,
};
use encoding_rs::Encoding;
use selectors::parser::{self, Component, ParseRelative, Selector, SelectorList, SelectorParseErrorKind};
use url::Url;

use super::engine::{Css, Pseudo, State};
use super::media::{self, Applies};
use super::style::{Declarations, Effects, Style};
use super::unused::{PageClasses, without_unused_rules};
use super::values::Content;
use crate::text::decode::encoding_of;
use crate::text::{Source, is_private_use, mentions};

/// Parsing and matching recurse on nested blocks and on a selector's combinators.
const MAX_NESTING: u8 = 8;
const MAX_COMPONENTS: usize = 64;
/// Further rules of one sheet are ignored.
const MAX_RULES: usize = 50_000;
const MAX_LAYERS: usize = 64;
const MAX_IMPORTS: usize = 16;

#[derive(Debug)]
pub(super) struct Rule {
    pub(super) selector: Selector<Css>,
    /// The rule is for `::before` or `::after`, not for the element itself.
    pub(super) pseudo: Option<Pseudo>,
    pub(super) style: Style,
    pub(super) content: Option<Box<Content>>,
    /// The rule depends on the screen, or on a state that a reader or a script can change.
    pub(super) is_conditional: bool,
    /// The rank of its `@layer`. A rule outside any layer has the highest.
    pub(super) layer: u8,
}

/// A parsed style sheet. It does not depend on any page, so all pages of a site can share it.
#[derive(Debug, Default)]
pub struct StyleSheet {
    pub(super) rules: Vec<Rule>,
    layers: Vec<String>,
    imports: Vec<Url>,
}

impl StyleSheet {
    /// Parses a linked style sheet. `source.url` is the URL that it was served from, after redirects.
    pub fn parse(bytes: &[u8], source: Source) -> StyleSheet {
        let declared = || {
            let label = bytes.strip_prefix(b"@charset \"")?.split(|&byte| byte == b'"').next()?;
            Encoding::for_label_no_replacement(label)
        };
        StyleSheet::read(&encoding_of(bytes, source, declared).decode_with_bom_removal(bytes).0, source.url)
    }

    /// The sheets that this one imports. They apply before its own rules.
    pub fn imports(&self) -> &[Url] {
        &self.imports
    }

    /// About how much memory the sheet takes, for the weight of a cache entry.
    pub fn size_in_bytes(&self) -> usize {
        let rule = |rule: &Rule| size_of::<Rule>() + rule.selector.len() * (size_of::<Component<Css>>() + 24);
        let imports = self.imports.iter().map(|url| url.as_str().len());
        size_of::<StyleSheet>() + self.rules.iter().map(rule).chain(imports).sum::<usize>()
    }

    /// Parses a `style` element, without its rules for classes that are not in `classes`.
    pub(crate) fn embedded(css: &str, base: Option<&Url>, classes: &PageClasses) -> StyleSheet {
        StyleSheet::read(&without_unused_rules(css, classes), base)
    }

    fn read(css: &str, base: Option<&Url>) -> StyleSheet {
        let mut sheet = StyleSheet::default();
        let context = Context { css, base, applies: Applies::Always, layer: u8::MAX, selectors: None };
        let mut input = Parser::new(css);
        input.set_nested_block_limit(MAX_NESTING);
        let mut rules = RuleParser { sheet: &mut sheet, context, declarations: Default::default(), has_rules: true };
        StyleSheetParser::new(&mut input, &mut rules).for_each(drop);
        sheet
    }

    fn layer(&mut self, name: &str) -> u8 {
        let known = self.layers.iter().position(|layer| layer == name);
        if known.is_none() && self.layers.len() < MAX_LAYERS {
            self.layers.push(name.to_owned());
        }
        known.unwrap_or(self.layers.len() - 1) as u8
    }
}

/// What the blocks around a rule say about it.
#[derive(Clone, Copy)]
struct Context<'a> {
    css: &'a str,
    base: Option<&'a Url>,
    applies: Applies,
    layer: u8,
    selectors: Option<&'a Selectors<'a>>,
}

/// A rule's selectors. They are parsed only if its declarations turn out to have an effect.
struct Selectors<'a> {
    text: &'a str,
    outer: Option<&'a Selectors<'a>>,
    /// The list, and whether each selector in it depends on a state.
    parsed: OnceCell<Option<(SelectorList<Css>, Vec<bool>)>>,
}

impl Selectors<'_> {
    fn parsed(&self) -> Option<&(SelectorList<Css>, Vec<bool>)> {
        let parse = || {
            let mut input = Parser::new(self.text);
            input.set_nested_block_limit(MAX_NESTING);
            let relative = if self.outer.is_some() { ParseRelative::ForNesting } else { ParseRelative::No };
            let list = SelectorList::parse(&SheetSyntax, &mut input, relative).ok()?;
            let states = list.slice().iter().map(|selector| depends_on_state(selector, false));
            let Some(outer) = self.outer else { return Some((list.clone(), states.collect())) };
            let (outer, outer_states) = outer.parsed()?;
            let is_inside_state = outer_states.contains(&true);
            Some((list.replace_parent_selector(outer), states.map(|own| own || is_inside_state).collect()))
        };
        self.parsed.get_or_init(parse).as_ref()
    }
}

/// Whether a selector holds only until a reader or a script does something. A selector too long to match counts too.
fn depends_on_state(selector: &Selector<Css>, is_negated: bool) -> bool {
    #[rustfmt::skip]
    const STATES: &[&str] = &[
        "activ", "open", "show", "select", "current", "expand", "visible", "check", "load", "ready", "init", "js",
        "is-", "state", "cloak", "anim", "lazy", "src", "view",
    ];
    let any =
        |list: &SelectorList<Css>, is_negated| list.slice().iter().any(|inner| depends_on_state(inner, is_negated));
    selector.len() > MAX_COMPONENTS
        || selector.iter_raw_match_order().any(|component| match component {
            Component::NonTSPseudoClass(_) | Component::Has(_) | Component::NthOf(_) => true,
            // `li:nth-child(n + 6)` and `.panel:not(:first-child)` hide what a "show more" button or a tab brings up.
            Component::Nth(nth) => is_negated || nth.an_plus_b.0 != 0,
            Component::Class(name) if is_negated => mentions(&name.0, STATES),
            // A script removes these classes as soon as it runs.
            Component::Class(name) => {
                matches!(name.0.as_str(), "no-js" | "nojs" | "no_js" | "preload" | "is-loading" | "ssr")
            }
            Component::AttributeInNoNamespace { local_name, .. }
            | Component::AttributeInNoNamespaceExists { local_name, .. } => mentions(&local_name.0, STATES),
            Component::Negation(list) => any(list, true),
            Component::Is(list) | Component::Where(list) => any(list, is_negated),
            _ => false,
        })
}

/// Reads the contents of a sheet or of one block.
struct RuleParser<'a, 'i> {
    sheet: &'a mut StyleSheet,
    context: Context<'a>,
    declarations: Declarations<'i>,
    has_rules: bool,
}

fn read_block(sheet: &mut StyleSheet, context: Context, has_rules: bool, input: &mut Parser) {
    let start = sheet.rules.len();
    let mut block = RuleParser { sheet: &mut *sheet, context, declarations: Default::default(), has_rules };
    RuleBodyParser::<_, (), ()>::new(input, &mut block).for_each(drop);
    let style = block.declarations.style();
    // An icon font's glyph means nothing without the font.
    let content = block.declarations.content.filter(|content| !content.text.contains(is_private_use)).map(Box::new);
    if ((style.on | style.off).is_empty() && content.is_none()) || sheet.rules.len() >= MAX_RULES {
        return;
    }
    let Some((list, states)) = context.selectors.and_then(Selectors::parsed) else { return };
    let draws = content.is_some() || (style.on | style.off).contains(Effects::DISPLAY_NONE);
    let rule = |(selector, &depends_on_state): (&Selector<Css>, &bool)| {
        let is_conditional = depends_on_state || context.applies != Applies::Always;
        let pseudo = match selector.iter_raw_match_order().as_slice() {
            _ if !selector.has_pseudo_element() => None,
            [Component::PseudoElement(pseudo), _, _, ..] if *pseudo != Pseudo::Other && draws && !is_conditional => {
                Some(*pseudo)
            }
            _ => return None,
        };
        let content = content.clone().filter(|_| pseudo.is_some());
        Some(Rule { selector: selector.clone(), pseudo, style, content, is_conditional, layer: context.layer })
    };
    let rules = list.slice().iter().zip(states).filter_map(rule).take(MAX_RULES - sheet.rules.len());
    // A block's own declarations come before the rules nested in it.
    sheet.rules.splice(start..start, rules);
}

impl<'i> QualifiedRuleParser<'i> for RuleParser<'_, 'i> {
    /// The selectors' text.
    type Prelude = &'i str;
    type QualifiedRule = ();
    type Error = ();

    fn parse_prelude(&mut self, input: &mut Parser<'i>) -> Result<Self::Prelude, ParseError<()>> {
        let start = input.position();
        while input.next().is_ok() {}
        Ok(input.slice_from(start))
    }

    fn parse_block(&mut self, text: &'i str, _: &ParserState, input: &mut Parser<'i>) -> Result<(), ParseError<()>> {
        let rest = &self.context.css.as_bytes()[input.position().byte_index()..];
        let has_rules = memchr::memchr2(b'{', b'}', rest).is_some_and(|brace| rest[brace] == b'{');
        let selectors = Selectors { text, outer: self.context.selectors, parsed: OnceCell::new() };
        read_block(self.sheet, Context { selectors: Some(&selectors), ..self.context }, has_rules, input);
        Ok(())
    }
}

impl<'i> AtRuleParser<'i> for RuleParser<'_, 'i> {
    /// When the rules inside apply, and their layer.
    type Prelude = (Applies, u8);
    type AtRule = ();
    type Error = ();

    fn parse_prelude(&mut self, name: CowRcStr<'i>, input: &mut Parser<'i>) -> Result<Self::Prelude, ParseError<()>> {
        let mut layer = self.context.layer;
        let applies = match_ignore_ascii_case! { &name,
            "media" => media::query_list(input),
            "supports" => match input.expect_ident_matching("not") {
                Ok(()) => Applies::Sometimes,
                Err(_) => Applies::Always,
            },
            "import" => {
                let reference = input.expect_url_or_string()?;
                let url = Url::options().base_url(self.context.base).parse(&reference).ok();
                _ = input.try_parse(|input| input.expect_function_matching("layer"));
                if media::query_list(input) == Applies::Always && self.sheet.imports.len() < MAX_IMPORTS {
                    self.sheet.imports.extend(url.filter(|url| matches!(url.scheme(), "http" | "https")));
                }
                Applies::Never
            },
            "container" | "scope" => Applies::Sometimes,
            "layer" => {
                while let Ok(token) = input.next() {
                    if let Token::Ident(name) = token {
                        layer = self.sheet.layer(name);
                    }
                }
                Applies::Always
            },
            _ => Applies::Never,
        };
        while input.next().is_ok() {}
        Ok((applies.max(self.context.applies), layer))
    }

    fn parse_block(
        &mut self,
        (applies, layer): Self::Prelude,
        _: &ParserState,
        input: &mut Parser<'i>,
    ) -> Result<(), ParseError<()>> {
        if applies != Applies::Never {
            read_block(self.sheet, Context { applies, layer, ..self.context }, true, input);
        }
        Ok(())
    }
}

impl<'i> DeclarationParser<'i> for RuleParser<'_, 'i> {
    type Declaration = ();
    type Error = ();

    fn parse_value(
        &mut self,
        name: CowRcStr<'i>,
        input: &mut Parser<'i>,
        _: &ParserState,
    ) -> Result<(), ParseError<()>> {
        self.declarations.add(&name, input)
    }
}

impl<'i> RuleBodyItemParser<'i, (), ()> for RuleParser<'_, 'i> {
    fn parse_declarations(&self) -> bool {
        self.context.selectors.is_some()
    }

    fn parse_qualified(&self) -> bool {
        self.has_rules
    }
}

/// The syntax of selectors in a style sheet, where any pseudo-class and pseudo-element is valid.
struct SheetSyntax;

impl<'i> parser::Parser<'i> for SheetSyntax {
    type Impl = Css;
    type Error = SelectorParseErrorKind;

    fn parse_is_and_where(&self) -> bool {
        true
    }

    fn parse_has(&self) -> bool {
        true
    }

    fn parse_nth_child_of(&self) -> bool {
        true
    }

    fn parse_parent_selector(&self) -> bool {
        true
    }

    fn parse_non_ts_pseudo_class(&self, _: &str) -> Result<State, ParseError<Self::Error>> {
        Ok(State)
    }

    fn parse_non_ts_functional_pseudo_class(
        &self,
        _: &str,
        arguments: &mut Parser<'i>,
        _: bool,
    ) -> Result<State, ParseError<Self::Error>> {
        while arguments.next().is_ok() {}
        Ok(State)
    }

    fn parse_pseudo_element(&self, name: &str) -> Result<Pseudo, ParseError<Self::Error>> {
        Ok(match_ignore_ascii_case! { name,
            "before" => Pseudo::Before,
            "after" => Pseudo::After,
            _ => Pseudo::Other,
        })
    }

    fn parse_functional_pseudo_element(
        &self,
        _: &str,
        arguments: &mut Parser<'i>,
    ) -> Result<Pseudo, ParseError<Self::Error>> {
        while arguments.next().is_ok() {}
        Ok(Pseudo::Other)
    }
}
