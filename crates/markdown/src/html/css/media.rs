//! Decides whether a media query holds on every screen, on some, or on none.

use cssparser::{ParseError, Parser, Token, match_ignore_ascii_case};

use super::values::pixels;

/// The range of screen widths, in pixels, that a query must cover to hold on every screen.
const NARROWEST: f32 = 320.0;
const WIDEST: f32 = 2560.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Applies {
    Always,
    Sometimes,
    Never,
}

impl Applies {
    /// Evaluates a `media` attribute.
    pub(crate) fn for_media(queries: &str) -> Applies {
        query_list(&mut Parser::new(queries))
    }
}

pub(super) fn query_list(input: &mut Parser) -> Applies {
    let queries = input.parse_comma_separated_ignoring_errors(|query| Ok::<_, ParseError<()>>(one_query(query)));
    queries.into_iter().min().unwrap_or(Applies::Always)
}

fn one_query(input: &mut Parser) -> Applies {
    let (mut applies, mut is_negated) = (Applies::Always, false);
    while let Ok(token) = input.next() {
        let part = match token {
            Token::Ident(word) => match_ignore_ascii_case! { word,
                "only" | "and" | "screen" | "all" => Applies::Always,
                "not" => {
                    is_negated = true;
                    Applies::Always
                },
                "or" => Applies::Sometimes,
                _ => Applies::Never,
            },
            Token::ParenthesisBlock => input.parse_nested_block(width_feature).unwrap_or(Applies::Sometimes),
            _ => Applies::Sometimes,
        };
        applies = applies.max(part);
    }
    match applies {
        Applies::Always if is_negated => Applies::Never,
        Applies::Never if is_negated => Applies::Always,
        _ => applies,
    }
}

fn width_feature(input: &mut Parser) -> Result<Applies, ParseError<()>> {
    let name = input.expect_ident()?.to_ascii_lowercase();
    let operator = input.next()?.clone();
    _ = input.try_parse(|input| input.expect_delim('='));
    let width = pixels(input.next()?);
    let holds = width.is_some_and(|width| match (name.as_str(), operator) {
        ("min-width", Token::Colon) | ("width", Token::Delim('>')) => width <= NARROWEST,
        ("max-width", Token::Colon) | ("width", Token::Delim('<')) => width >= WIDEST,
        _ => false,
    });
    Ok(if holds { Applies::Always } else { Applies::Sometimes })
}
