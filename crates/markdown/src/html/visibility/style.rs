//! Reads CSS declarations for the few things that change what text says: whether it shows, and how it is laid out.

use bitflags::bitflags;

bitflags! {
    /// Each is set or cleared by its own properties, so that the cascade can be run a bit at a time.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Effects: u32 {
        const UNDISPLAYED = 1;
        const INVISIBLE = 1 << 1;
        const TRANSPARENT = 1 << 2;
        const TINY_FONT = 1 << 3;
        const OFF_SCREEN = 1 << 4;
        const FLAT = 1 << 5;
        const NARROW = 1 << 6;
        const CLIPPED = 1 << 7;
        const INKLESS = 1 << 8;
        const CROPS = 1 << 9;
        const ANIMATED = 1 << 10;
        const STRUCK = 1 << 11;
        const BLOCK = 1 << 12;
        const KEEPS_LINES = 1 << 13;
        const POSITIONED = 1 << 14;
        const INDENTED_AWAY = 1 << 15;
        const RAISED = 1 << 16;
        const LOWERED = 1 << 17;

        const HIDING = Self::UNDISPLAYED.bits() | Self::INVISIBLE.bits() | Self::TRANSPARENT.bits()
            | Self::TINY_FONT.bits() | Self::OFF_SCREEN.bits() | Self::FLAT.bits() | Self::NARROW.bits()
            | Self::CLIPPED.bits() | Self::INKLESS.bits() | Self::INDENTED_AWAY.bits();
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Style {
    pub(super) on: Effects,
    pub(super) off: Effects,
    pub(super) important: Effects,
}

impl Style {
    pub(super) fn parse(declarations: &str) -> Style {
        let mut style = Style::default();
        let (mut ink, mut paper, mut painted) = (None, None, false);
        let declarations = without_comments(declarations);
        for (name, value) in declarations.split(';').filter_map(|declaration| declaration.split_once(':')) {
            let mut buffer = [0; 24];
            let Some(name) = lower(name.trim_ascii(), &mut buffer) else { continue };
            let (value, important) = value.split_once('!').map_or((value, false), |(value, _)| (value, true));
            let value = value.trim_ascii();
            let is = |word: &str| value.eq_ignore_ascii_case(word);
            let before = style.on;
            let mut set = |effect, on| style.set(effect, on, important);
            match name {
                b"display" => {
                    set(Effects::UNDISPLAYED, is("none"));
                    set(Effects::BLOCK, is("block") || is("flex") || is("grid") || is("table-cell") || is("list-item"));
                }
                b"visibility" | b"content-visibility" => set(Effects::INVISIBLE, is("hidden") || is("collapse")),
                b"opacity" => set(Effects::TRANSPARENT, fraction(value).is_some_and(|opacity| opacity <= 0.05)),
                b"font-size" | b"font" => {
                    let size = value.split(['/', ' ']).next().and_then(pixels);
                    set(Effects::TINY_FONT, size.is_some_and(|size| size <= 2.0));
                }
                b"left" | b"top" | b"right" | b"margin-left" | b"margin-top" if is_far(value) => {
                    set(Effects::OFF_SCREEN, true);
                    if name.starts_with(b"margin") {
                        set(Effects::POSITIONED, true);
                    }
                }
                b"left" | b"top" if !before.contains(Effects::OFF_SCREEN) => set(Effects::OFF_SCREEN, false),
                b"text-indent" => set(Effects::INDENTED_AWAY, is_far(value)),
                b"position" => set(Effects::POSITIONED, !is("static")),
                b"height" | b"max-height" | b"width" | b"max-width" => {
                    let effect = if name.ends_with(b"height") { Effects::FLAT } else { Effects::NARROW };
                    let is_none = pixels(value).is_some_and(|size| size <= 1.0);
                    set(effect, is_none || before.contains(effect));
                }
                b"overflow" | b"overflow-x" | b"overflow-y" => set(Effects::CROPS, !is("visible")),
                b"clip" | b"clip-path" => set(Effects::CLIPPED, clips_everything(value)),
                b"transform" if is("scale(0)") || is("scale(0,0)") || is("scale(0, 0)") => set(Effects::CLIPPED, true),
                b"transform"
                | b"transition"
                | b"transition-property"
                | b"animation"
                | b"animation-name"
                | b"will-change" => set(Effects::ANIMATED, !is("none")),
                b"text-decoration" | b"text-decoration-line" => {
                    set(Effects::STRUCK, value.split(' ').any(|word| word.eq_ignore_ascii_case("line-through")));
                }
                b"vertical-align" => {
                    set(Effects::RAISED, is("super"));
                    set(Effects::LOWERED, is("sub"));
                }
                b"white-space" => set(Effects::KEEPS_LINES, value.starts_with("pre") || is("break-spaces")),
                b"color" => ink = Some(value),
                b"background" | b"background-color" => paper = Some(value),
                b"background-clip"
                | b"-webkit-background-clip"
                | b"background-image"
                | b"text-shadow"
                | b"-webkit-text-stroke"
                | b"padding-top"
                | b"padding-bottom" => {
                    painted |= !name.starts_with(b"padding");
                    // A box of no height with padding is the old way to fix an aspect ratio.
                    if value.ends_with('%') {
                        set(Effects::CROPS, false);
                        style.important |= Effects::CROPS;
                    }
                }
                _ => {}
            }
        }
        if let Some(ink) = ink {
            let ink = colour(ink);
            let unseen = ink.is_some() && (ink == Some(CLEAR) || ink == paper.and_then(colour));
            style.set(Effects::INKLESS, unseen && !painted, false);
        }
        style
    }

    fn set(&mut self, effect: Effects, on: bool, important: bool) {
        if important || !self.important.contains(effect) {
            self.on.set(effect, on);
            self.off.set(effect, !on);
            self.important.set(effect, important);
        }
    }

    /// Applies a style that comes later in the cascade.
    pub(super) fn cascade(&mut self, later: Style) {
        let wins = (later.on | later.off) & (later.important | !self.important);
        self.on = (self.on - wins) | (later.on & wins);
        self.off = (self.off - wins) | (later.off & wins);
        self.important |= later.important;
    }
}

pub(super) fn without_comments(css: &str) -> std::borrow::Cow<'_, str> {
    let opening = |css: &str| memchr::memchr_iter(b'*', css.as_bytes()).find(|&at| css[..at].ends_with('/'));
    if opening(css).is_none() {
        return css.into();
    }
    let (mut out, mut rest) = (String::with_capacity(css.len()), css);
    while let Some(star) = opening(rest) {
        out.push_str(&rest[..star - 1]);
        rest = rest[star + 1..].split_once("*/").map_or("", |(_, after)| after);
    }
    (out + rest).into()
}

fn lower<'a>(name: &str, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    let buffer = buffer.get_mut(..name.len())?;
    buffer.copy_from_slice(name.as_bytes());
    buffer.make_ascii_lowercase();
    Some(buffer)
}

fn number_and_unit(value: &str) -> Option<(f32, &str)> {
    let digits = value.bytes().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-' | b'+')).count();
    Some((value[..digits].parse().ok()?, &value[digits..]))
}

fn fraction(value: &str) -> Option<f32> {
    number_and_unit(value).map(|(number, unit)| if unit == "%" { number / 100.0 } else { number })
}

fn pixels(value: &str) -> Option<f32> {
    let (number, unit) = number_and_unit(value)?;
    let is = |word: &str| unit.eq_ignore_ascii_case(word);
    match () {
        () if number == 0.0 || is("px") || is("pt") => Some(number),
        // Many sites set the root's size to 100px, so a small number of `rem` says nothing.
        () if is("em") || (is("rem") && number < 0.0) => Some(number * 16.0),
        () if number < 0.0 && (is("vw") || is("vh")) => Some(number * 10.0),
        () => None,
    }
}

fn is_far(value: &str) -> bool {
    value.starts_with('-') && pixels(value).is_some_and(|offset| offset <= -999.0)
}

fn clips_everything(value: &str) -> bool {
    let Some((shape, arguments)) = value.trim_end_matches(')').split_once('(') else { return false };
    let mut numbers = arguments.split([',', ' ']).filter(|part| !part.is_empty()).map(number_and_unit);
    match shape {
        "rect" | "circle" => numbers.all(|part| part.is_some_and(|(number, _)| number <= 1.0)),
        "inset" => numbers.all(|part| part.is_some_and(|(number, unit)| unit == "%" && number >= 50.0)),
        _ => false,
    }
}

const CLEAR: u32 = u32::MAX;

fn colour(value: &str) -> Option<u32> {
    if let Some(hex) = value.strip_prefix('#') {
        let number = u32::from_str_radix(hex, 16).ok()?;
        return match hex.len() {
            3 => Some(((number & 0xF00) << 8 | (number & 0xF0) << 4 | (number & 0xF)) * 0x11),
            6 => Some(number),
            4 if number & 0xF == 0 => Some(CLEAR),
            8 if number & 0xFF == 0 => Some(CLEAR),
            _ => None,
        };
    }
    if let Some(arguments) = value.strip_prefix("rgba(").or(value.strip_prefix("rgb(")) {
        let mut parts = arguments.split([',', ' ', '/', ')']).filter(|part| !part.is_empty()).map(fraction);
        let rgb = (0..3).try_fold(0, |rgb, _| Some(rgb << 8 | u32::from(parts.next()?? as u8)))?;
        return match parts.next() {
            None | Some(Some(1.0)) => Some(rgb),
            Some(Some(0.0)) => Some(CLEAR),
            Some(_) => None,
        };
    }
    let named = [("transparent", CLEAR), ("white", 0xFF_FFFF), ("black", 0)];
    named.into_iter().find(|(name, _)| value.eq_ignore_ascii_case(name)).map(|(_, colour)| colour)
}
