//! How a node appears.

use bitflags::bitflags;

bitflags! {
    /// How a node appears.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Visibility: u32 {
        /// Neither the node nor anything inside it is seen.
        const HIDDEN = 1;
        /// It is hidden until the reader opens it, or opens something around it.
        const COLLAPSED = 1 << 1;
        const STRUCK = 1 << 2;
        /// It is styled as a block, so its words do not touch those of its neighbours.
        const BLOCK = 1 << 3;
        /// Line breaks in its text are shown.
        const KEEPS_LINES = 1 << 4;
        const ARIA_HIDDEN = 1 << 5;
        const SCREEN_READER_ONLY = 1 << 6;
        const RAISED = 1 << 7;
        const LOWERED = 1 << 8;
        // Text under these three is not seen, but a descendant can undo them.
        const INVISIBLE = 1 << 9;
        const TINY_FONT = 1 << 10;
        const TRANSPARENT_TEXT = 1 << 11;
        /// It is hidden in a way that takes no room, so as a table cell it has no column.
        const DISPLAY_NONE = 1 << 12;
        const FLEX_ROW = 1 << 13;
        const FLEX_COLUMN = 1 << 14;
        const MONOSPACE = 1 << 15;
        // A list's markers are letters or Roman numerals, and may be capitals.
        const LETTERED = 1 << 16;
        const ROMAN = 1 << 17;
        const CAPITALS = 1 << 18;
        // A style sheet draws a tick or a cross in it.
        const TICK = 1 << 19;
        const CROSS = 1 << 20;

        const UNSEEN_TEXT = Self::INVISIBLE.bits() | Self::TINY_FONT.bits() | Self::TRANSPARENT_TEXT.bits();
        const INHERITED = Self::COLLAPSED.bits() | Self::KEEPS_LINES.bits() | Self::UNSEEN_TEXT.bits();
    }
}
