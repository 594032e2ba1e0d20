//! The state that the parts of one Word document share while they are read.

use std::collections::HashMap;

use roxmltree::Node;

use super::numbering::Numbering;
use super::styles::{Fill, Styles};
use crate::formats::package::{Relationships, Xml};

#[derive(Default)]
pub(super) struct Reader {
    pub styles: Styles,
    pub numbering: Numbering,
    /// The relationships of the part being read.
    pub links: Relationships,
    pub include_images: bool,
    /// The number that each footnote or endnote is shown with, by its kind and id.
    pub notes: HashMap<(&'static str, String), usize>,
    /// The width and height of the current section's pages, in twips.
    pub page_size: Option<(i64, i64)>,
    pub page_fill: Fill,
    /// The part being read is a page header or footer.
    pub is_in_margin: bool,
    pub has_changes: bool,
    pub has_comments: bool,
    pub first_heading: Option<String>,
}

impl Reader {
    /// The children of an element, with Word's wrapper elements flattened and tracked deletions removed.
    pub fn content<'a, 'input>(&mut self, parent: Node<'a, 'input>) -> Vec<Node<'a, 'input>> {
        let mut content = Vec::new();
        for child in parent.children().filter(Node::is_element) {
            self.has_changes |= matches!(child.name(), "ins" | "del" | "moveFrom" | "moveTo");
            match child.name() {
                "del" | "moveFrom" => {}
                "ins" | "moveTo" | "sdt" | "sdtContent" | "customXml" | "smartTag" | "dir" | "bdo" => {
                    content.extend(self.content(child))
                }
                // The other choices repeat the content for older programs.
                "AlternateContent" => {
                    content.extend(child.first_element_child().into_iter().flat_map(|choice| self.content(choice)))
                }
                _ => content.push(child),
            }
        }
        content
    }
}
