//! Reduces CSS declarations to the few effects that matter to us.

use bitflags::bitflags;
use cssparser::{
    AtRuleParser, CowRcStr, DeclarationParser, ParseError, Parser, ParserState, QualifiedRuleParser,
    RuleBodyItemParser, RuleBodyParser, Token, match_ignore_ascii_case,
};

use super::values::{self, Colour, Content, arguments, has_keyword, number, pixels};

bitflags! {
    /// Each effect is set or cleared by its own properties, so the cascade can treat every bit separately.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Effects: u64 {
        const DISPLAY_NONE = 1;
        const INVISIBLE = 1 << 1;
        const TRANSPARENT = 1 << 2;
        const TINY_FONT = 1 << 3;
        const OFF_SCREEN = 1 << 4;
        const ZERO_HEIGHT = 1 << 5;
        const ZERO_WIDTH = 1 << 6;
        const ZERO_MAX_HEIGHT = 1 << 7;
        const ZERO_MAX_WIDTH = 1 << 8;
        const CLIPPED = 1 << 9;
        /// The text is transparent, or has the colour of its background.
        const TRANSPARENT_TEXT = 1 << 10;
        const INDENTED_AWAY = 1 << 11;
        /// The effects above can hide text.
        const HIDING = (1 << 12) - 1;

        const HIDES_OVERFLOW = 1 << 12;
        const ANIMATED = 1 << 13;
        const STRUCK = 1 << 14;
        const BLOCK = 1 << 15;
        const KEEPS_LINES = 1 << 16;
        const POSITIONED = 1 << 17;
        const RAISED = 1 << 18;
        const LOWERED = 1 << 19;
        const MIN_HEIGHT = 1 << 20;
        const MIN_WIDTH = 1 << 21;
        /// A percentage of padding gives the box a height. This is the old way to fix an aspect ratio.
        const PADDED = 1 << 22;
        const FLEX = 1 << 23;
        const FLEX_COLUMN = 1 << 24;
        const FLEX_GROW = 1 << 25;
        const FLEX_BASIS = 1 << 26;
        const TABLE_CELL = 1 << 27;
        const MONOSPACE = 1 << 28;
        const LETTERED = 1 << 29;
        const ROMAN = 1 << 30;
        const CAPITALS = 1 << 31;
    }
}

/// The effects that some declarations turn on and off. An effect in neither set is not mentioned.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Style {
    pub(crate) on: Effects,
    pub(crate) off: Effects,
    pub(crate) important: Effects,
}

impl Style {
    /// Reads a `style` attribute.
    pub(crate) fn parse(css: &str) -> Style {
        let mut declarations = Declarations::default();
        RuleBodyParser::<_, (), ()>::new(&mut Parser::new(css), &mut declarations).for_each(drop);
        declarations.style()
    }

    fn set(&mut self, effect: Effects, on: bool, important: bool) {
        if important || !self.important.contains(effect) {
            self.on.set(effect, on);
            self.off.set(effect, !on);
            self.important.set(effect, important);
        }
    }

    /// Applies a style that comes later in the cascade.
    pub(crate) fn cascade(&mut self, later: Style) {
        let wins = (later.on | later.off) & (later.important | !self.important);
        self.on = (self.on - wins) | (later.on & wins);
        self.off = (self.off - wins) | (later.off & wins);
        self.important |= later.important;
    }
}

/// What one block of declarations has said so far.
#[derive(Default)]
pub(super) struct Declarations<'i> {
    style: Style,
    /// The inner `None` is a colour that we cannot compare.
    colour: Option<Option<Colour>>,
    background: Option<Colour>,
    /// A shadow, an outline or a background image can show text that has no colour of its own.
    is_painted: bool,
    pub(super) content: Option<Content>,
    tokens: Vec<Token<'i>>,
}

impl<'i> Declarations<'i> {
    pub(super) fn style(&self) -> Style {
        let mut style = self.style;
        if let Some(colour) = self.colour {
            let is_unseen = colour.is_some() && (colour == Some(Colour::Transparent) || colour == self.background);
            style.set(Effects::TRANSPARENT_TEXT, is_unseen && !self.is_painted, false);
        }
        style
    }

    pub(super) fn add(&mut self, name: &str, input: &mut Parser<'i>) -> Result<(), ParseError<()>> {
        // Custom properties and borders are half of all declarations, and their values can be long.
        if name.starts_with("--") || name.starts_with("border") || name.starts_with("grid") || name.starts_with("box-")
        {
            return Err(ParseError::unexpected_token());
        }
        let important = values::read(input, &mut self.tokens)?;
        let value = &self.tokens[..];
        let Some(first) = value.first() else { return Ok(()) };
        let is = |keywords: &[&str]| has_keyword(&value[..1], keywords);
        let at_most = |limit: f32| pixels(first).is_some_and(|size| size <= limit);
        let is_sized = |token: &Token| number(token).is_some_and(|size| size > 0.0) && pixels(token) != Some(1.0);
        let was_off_screen = self.style.on.contains(Effects::OFF_SCREEN);
        let style = &mut self.style;
        let mut set = |effect, on| style.set(effect, on, important);
        match_ignore_ascii_case! { name,
            "display" => {
                set(Effects::DISPLAY_NONE, is(&["none"]) && value.len() == 1);
                set(Effects::BLOCK, is(&["block", "flex", "grid", "table-cell", "list-item"]));
                set(Effects::FLEX, has_keyword(value, &["flex", "inline-flex", "-webkit-flex", "-webkit-box"]));
                set(Effects::TABLE_CELL, is(&["table-cell"]));
            },
            "visibility" | "content-visibility" => set(Effects::INVISIBLE, is(&["hidden", "collapse"])),
            "opacity" => set(Effects::TRANSPARENT, number(first).is_some_and(|opacity| opacity <= 0.05)),
            "font-size" => set(Effects::TINY_FONT, at_most(2.0)),
            "font" | "font-family" => {
                if name.len() == "font".len() {
                    set(Effects::TINY_FONT, at_most(2.0));
                }
                if has_keyword(value, &["monospace", "ui-monospace", "consolas", "menlo", "courier"]) {
                    set(Effects::MONOSPACE, true);
                }
            },
            "list-style" | "list-style-type" => {
                set(Effects::LETTERED, has_keyword(value, &["lower-alpha", "lower-latin", "upper-alpha", "upper-latin"]));
                set(Effects::ROMAN, has_keyword(value, &["lower-roman", "upper-roman"]));
                set(Effects::CAPITALS, has_keyword(value, &["upper-alpha", "upper-latin", "upper-roman"]));
            },
            "content" => self.content = Some(Content::read(value)),
            "left" | "top" => if at_most(-999.0) || !was_off_screen {
                set(Effects::OFF_SCREEN, at_most(-999.0));
            },
            "right" => if at_most(-999.0) {
                set(Effects::OFF_SCREEN, true);
            },
            "margin-left" | "margin-top" => if at_most(-999.0) {
                set(Effects::OFF_SCREEN | Effects::POSITIONED, true);
            },
            "text-indent" => set(Effects::INDENTED_AWAY, at_most(-999.0)),
            "position" => set(Effects::POSITIONED, !is(&["static"])),
            "height" | "block-size" => set(Effects::ZERO_HEIGHT, at_most(1.0)),
            "width" | "inline-size" => set(Effects::ZERO_WIDTH, at_most(1.0)),
            "max-height" | "max-block-size" => set(Effects::ZERO_MAX_HEIGHT, at_most(1.0)),
            "max-width" | "max-inline-size" => set(Effects::ZERO_MAX_WIDTH, at_most(1.0)),
            "min-height" | "min-block-size" => set(Effects::MIN_HEIGHT, !at_most(1.0) && !is(NO_SIZE)),
            "min-width" | "min-inline-size" => set(Effects::MIN_WIDTH, !at_most(1.0) && !is(NO_SIZE)),
            "padding" | "padding-top" | "padding-bottom" => {
                if value.iter().any(|side| matches!(side, Token::Percentage { .. }) && is_sized(side)) {
                    set(Effects::PADDED, true);
                }
            },
            "flex" | "-webkit-flex" => {
                set(Effects::FLEX_GROW, is(&["auto"]) || is_sized(first));
                set(Effects::FLEX_BASIS, value.iter().any(|part| !matches!(part, Token::Number { .. }) && is_sized(part)));
            },
            "flex-grow" | "-webkit-box-flex" => set(Effects::FLEX_GROW, is_sized(first)),
            "flex-basis" => set(Effects::FLEX_BASIS, !at_most(1.0) && !is(NO_SIZE)),
            "flex-direction" | "flex-flow" => {
                set(Effects::FLEX_COLUMN, has_keyword(value, &["column", "column-reverse"]));
            },
            "overflow" | "overflow-x" | "overflow-y" => set(Effects::HIDES_OVERFLOW, !is(&["visible"])),
            "clip" | "clip-path" => set(Effects::CLIPPED, values::clips_everything(value)),
            "transform" => match arguments(value, "scale") {
                Some(factors) if factors.iter().all(|factor| number(factor) == Some(0.0)) => set(Effects::CLIPPED, true),
                _ => set(Effects::ANIMATED, !is(&["none"])),
            },
            "transition" | "transition-property" | "animation" | "animation-name" | "will-change" => {
                set(Effects::ANIMATED, !is(&["none"]));
            },
            "text-decoration" | "text-decoration-line" => set(Effects::STRUCK, has_keyword(value, &["line-through"])),
            "vertical-align" => {
                set(Effects::RAISED, is(&["super"]));
                set(Effects::LOWERED, is(&["sub"]));
            },
            "white-space" => set(Effects::KEEPS_LINES, is(&["pre", "pre-wrap", "pre-line", "break-spaces"])),
            "color" => self.colour = Some(values::colour(value)),
            "background" | "background-color" => self.background = values::colour(value),
            "background-clip" | "-webkit-background-clip" | "background-image" | "text-shadow" | "-webkit-text-stroke" => {
                self.is_painted = true;
            },
            _ => {},
        }
        Ok(())
    }
}

/// The keywords that give a minimum size or a flex basis no size of its own.
const NO_SIZE: &[&str] = &["auto", "none", "initial", "inherit", "unset", "revert"];

impl<'i> DeclarationParser<'i> for Declarations<'i> {
    type Declaration = ();
    type Error = ();

    fn parse_value(
        &mut self,
        name: CowRcStr<'i>,
        input: &mut Parser<'i>,
        _: &ParserState,
    ) -> Result<(), ParseError<()>> {
        self.add(&name, input)
    }
}

impl<'i> QualifiedRuleParser<'i> for Declarations<'i> {
    type Prelude = ();
    type QualifiedRule = ();
    type Error = ();
}

impl<'i> AtRuleParser<'i> for Declarations<'i> {
    type Prelude = ();
    type AtRule = ();
    type Error = ();
}

impl<'i> RuleBodyItemParser<'i, (), ()> for Declarations<'i> {
    fn parse_declarations(&self) -> bool {
        true
    }

    fn parse_qualified(&self) -> bool {
        false
    }
}
