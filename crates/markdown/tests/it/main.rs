//! The converter, through its public interface.

mod html;
mod pages;
