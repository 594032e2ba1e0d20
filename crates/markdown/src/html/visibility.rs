//! Decides which nodes a reader can see, or can bring up with a click.
//!
//! A page puts instructions meant for an agent in text that nobody sees. But much real content also starts hidden, in
//! tabs, accordions and fade-ins, so each way of hiding has its `exceptions`.

mod class_names;
mod compute;
mod exceptions;
mod flags;
mod screen_readers;

pub(super) use compute::{Drawn, compute};
pub(crate) use flags::Visibility;
