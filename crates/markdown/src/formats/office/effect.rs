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
