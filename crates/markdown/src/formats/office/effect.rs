//! The character formatting that changes what a text says.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    Raised,
    Lowered,
    Hidden,
}

impl Effect {
    pub fn of_offset(offset: f32) -> Option<Effect> {
        (offset != 0.0).then_some(if offset > 0.0 { Effect::Raised } else { Effect::Lowered })
    }

    /// The effect of the number that the binary formats store for superscript or subscript.
    pub fn of_script(script: usize) -> Option<Effect> {
        [None, Some(Effect::Raised), Some(Effect::Lowered)].get(script).copied().flatten()
    }

    /// Replaces the raised or lowered characters of little-endian UTF-16.
    pub fn apply_to_utf16(self, text: &mut [u8]) {
        for unit in text.as_chunks_mut::<2>().0 {
            if let Some(shown) = char::from_u32(u16::from_le_bytes(*unit).into()).and_then(|c| self.apply(c)) {
                *unit = (shown as u16).to_le_bytes();
            }
        }
    }

    /// The character as it is shown, or `None` if it is hidden.
    pub fn apply(self, c: char) -> Option<char> {
        let shifted = match self {
            Effect::Raised => "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻",
            Effect::Lowered => "₀₁₂₃₄₅₆₇₈₉₊₋₋",
            Effect::Hidden => return None,
        };
        "0123456789+-−"
            .chars()
            .zip(shifted.chars())
            .find_map(|(plain, shifted)| (plain == c).then_some(shifted))
            .or(Some(c))
    }
}
