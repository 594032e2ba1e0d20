//! Reads the lengths, colours and shapes in a declaration's tokens.

use cssparser::color::{parse_hash_color, parse_named_color};
use cssparser::{ParseError, Parser, Token};

/// No value that we read needs more tokens.
const MAX_TOKENS: usize = 24;

/// Collects a value's tokens, with each function's arguments after its name. Returns whether it is `!important`.
/// It fails on a block, because the declaration is then really a nested rule.
pub(super) fn read<'i>(input: &mut Parser<'i>, tokens: &mut Vec<Token<'i>>) -> Result<bool, ParseError<()>> {
    tokens.clear();
    while let Ok(token) = input.next() {
        match token {
            Token::Delim('!') => return Ok(input.expect_ident_matching("important").map(|()| true)?),
            Token::CurlyBracketBlock => return Err(ParseError::unexpected_token()),
            _ if tokens.len() >= MAX_TOKENS => {}
            Token::Function(_) => {
                tokens.push(token.clone());
                input.parse_nested_block(|arguments| {
                    while let Ok(argument) = arguments.next() {
                        if tokens.len() < MAX_TOKENS && !matches!(argument, Token::Comma | Token::Delim('/')) {
                            tokens.push(argument.clone());
                        }
                    }
                    Ok::<_, ParseError<()>>(())
                })?;
            }
            _ => tokens.push(token.clone()),
        }
    }
    Ok(false)
}

/// Whether the value has one of these keywords.
pub(super) fn has_keyword(value: &[Token], keywords: &[&str]) -> bool {
    let is_keyword = |word: &str| keywords.iter().any(|keyword| word.eq_ignore_ascii_case(keyword));
    value.iter().any(|token| matches!(token, Token::Ident(word) if is_keyword(word)))
}

/// The arguments, if the value is a call of the function `name`.
pub(super) fn arguments<'a, 'i>(value: &'a [Token<'i>], name: &str) -> Option<&'a [Token<'i>]> {
    match value {
        [Token::Function(own), arguments @ ..] if own.eq_ignore_ascii_case(name) => Some(arguments),
        _ => None,
    }
}

/// A number without its unit. A percentage is a fraction of 1.
pub(super) fn number(token: &Token) -> Option<f32> {
    match *token {
        Token::Number { value, .. } | Token::Dimension { value, .. } => Some(value),
        Token::Percentage { unit_value, .. } => Some(unit_value),
        _ => None,
    }
}

/// A length in roughly the number of pixels that it has, where that is known without a layout.
pub(super) fn pixels(token: &Token) -> Option<f32> {
    let number = number(token)?;
    let is = |name: &str| matches!(token, Token::Dimension { unit, .. } if unit.eq_ignore_ascii_case(name));
    match () {
        () if number == 0.0 || is("px") || is("pt") => Some(number),
        // Many sites set the root's font size to 100px, so a small number of `rem` says nothing.
        () if is("em") || (is("rem") && number < 0.0) => Some(number * 16.0),
        () if number < 0.0 && (is("vw") || is("vh")) => Some(number * 10.0),
        () => None,
    }
}

/// Whether a `clip` or `clip-path` leaves nothing of the element.
pub(super) fn clips_everything(value: &[Token]) -> bool {
    let is_tiny = |side: &Token| match *side {
        Token::Percentage { unit_value, .. } => unit_value <= 0.01,
        _ => number(side).is_some_and(|size| size <= 1.0),
    };
    let is_half = |side: &Token| matches!(*side, Token::Percentage { unit_value, .. } if unit_value >= 0.5);
    arguments(value, "rect").or(arguments(value, "circle")).is_some_and(|sides| sides.iter().all(is_tiny))
        || arguments(value, "inset").is_some_and(|sides| sides.iter().all(is_half))
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Colour {
    Transparent,
    Opaque(u8, u8, u8),
}

/// `None` for a colour that is partly transparent, or that only a browser can work out.
pub(super) fn colour(value: &[Token]) -> Option<Colour> {
    let (red, green, blue, alpha) = match value {
        [Token::Hash(digits) | Token::IDHash(digits)] => parse_hash_color(digits.as_bytes()).ok()?,
        [Token::Ident(name)] if name.eq_ignore_ascii_case("transparent") => return Some(Colour::Transparent),
        [Token::Ident(name)] => parse_named_color(name).map(|(red, green, blue)| (red, green, blue, 1.0)).ok()?,
        _ => {
            let parts = arguments(value, "rgb").or(arguments(value, "rgba"))?;
            let channel = |index: usize| match *parts.get(index)? {
                Token::Number { value, .. } => Some(value as u8),
                Token::Percentage { unit_value, .. } => Some((unit_value * 255.0) as u8),
                _ => None,
            };
            (channel(0)?, channel(1)?, channel(2)?, parts.get(3).map_or(Some(1.0), number)?)
        }
    };
    if alpha <= 0.0 { Some(Colour::Transparent) } else { (alpha >= 1.0).then_some(Colour::Opaque(red, green, blue)) }
}

/// The text that a `::before` or `::after` rule draws.
#[derive(Clone, Debug, Default)]
pub(super) struct Content {
    pub(super) text: String,
    /// An attribute whose value goes into the text, and the offset at which it goes.
    pub(super) attribute: Option<(String, usize)>,
}

impl Content {
    /// A counter in letters or Roman numerals gives `counter(STYLE)`. Other counters, quotes and images give no text.
    pub(super) fn read(value: &[Token]) -> Content {
        const MAX_BYTES: usize = 32;
        const STYLES: [&str; 6] =
            ["lower-alpha", "upper-alpha", "lower-latin", "upper-latin", "lower-roman", "upper-roman"];
        if value.iter().any(|token| matches!(token, Token::Function(name) if name.eq_ignore_ascii_case("counter")))
            && let Some(style) = STYLES.into_iter().find(|&style| has_keyword(value, &[style]))
        {
            return Content { text: format!("counter({style})"), attribute: None };
        }
        let mut content = Content::default();
        let mut rest = value;
        loop {
            rest = match (rest, arguments(rest, "attr")) {
                // What follows the slash is for screen readers.
                ([] | [Token::Delim('/'), ..], _) => return content,
                ([Token::QuotedString(text), rest @ ..], _) if content.text.len() + text.len() <= MAX_BYTES => {
                    content.text.push_str(text);
                    rest
                }
                (_, Some([Token::Ident(name), rest @ ..])) if name.len() <= MAX_BYTES => {
                    content.attribute = Some((name.to_ascii_lowercase(), content.text.len()));
                    rest
                }
                _ => return Content::default(),
            };
        }
    }
}
