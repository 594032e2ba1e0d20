//! Maps the glyphs of symbol fonts to Unicode. The Symbol font draws `m` as μ, so without this 5 μg would become 5 mg.

/// The Symbol font from 0x20 to 0x7E, and from 0xA0 to 0xFE.
const SYMBOL_LOW: &str =
    concat!(" !∀#∃%&∋()∗+,−./0123456789:;<=>?", "≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_", "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼");
const SYMBOL_HIGH: &str = concat!(
    "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵",
    "ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓",
    "◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪\u{FFFD}⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭"
);
const WINGDINGS: (&[u8], &str) =
    (b" (*JKLlno\x9F\xA7\xA8\xD8\xDF\xE0\xE1\xE2\xE8\xFB\xFC\xFD\xFE", " ☎✉☺😐☹●■☐•▪☐➢←→↑↓➔✗✓☒☑");

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Font {
    /// A font that draws the characters that are stored.
    #[default]
    Ordinary,
    Symbol,
    Wingdings,
    /// Any other dingbat font.
    Dingbats,
}

impl Font {
    pub fn named(name: &str) -> Font {
        match name.to_ascii_lowercase().as_str() {
            "symbol" | "symbolmt" | "symbol mt" => Font::Symbol,
            "wingdings" | "wingdings-regular" => Font::Wingdings,
            "wingdings 2" | "wingdings 3" | "wingdings2" | "wingdings3" | "webdings" => Font::Dingbats,
            _ => Font::Ordinary,
        }
    }

    /// The character that is drawn for a character of running text.
    pub fn character(self, stored: char) -> char {
        // Some programs store these characters as Unicode, even in a symbol font.
        if self == Font::Ordinary || "\t\u{A0}µ×÷".contains(stored) { stored } else { self.glyph(stored) }
    }

    pub fn text(self, text: &str) -> String {
        text.chars().map(|c| self.character(c)).collect()
    }

    /// The character drawn for a code, which is stored either directly or offset by U+F000.
    pub fn glyph(self, stored: char) -> char {
        let place = match u32::from(stored) {
            code @ 0xF000..=0xF0FF => code as u8,
            code @ 0..=0xFF if self != Font::Ordinary => code as u8,
            _ => return stored,
        };
        let glyph = match (self, place) {
            (Font::Symbol, 0x20..=0x7E) => SYMBOL_LOW.chars().nth(usize::from(place - 0x20)),
            (Font::Symbol, 0xA0..) => SYMBOL_HIGH.chars().nth(usize::from(place - 0xA0)),
            (Font::Wingdings, _) => {
                WINGDINGS.0.iter().zip(WINGDINGS.1.chars()).find_map(|(&known, sign)| (known == place).then_some(sign))
            }
            (_, b' ') => Some(' '),
            _ => None,
        };
        glyph.unwrap_or(char::REPLACEMENT_CHARACTER)
    }
}
