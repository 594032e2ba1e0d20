//! Writes code blocks.

use super::escape::longest_backticks;
use super::inline::{Format, Marks};
use super::renderer::Renderer;
use crate::html::dom::NodeId;
use crate::html::structure::code::{self, Listing};

const MAX_TITLE_BYTES: usize = 500;
const MAX_ANNOTATION_BYTES: usize = 4000;

impl Renderer<'_> {
    pub(super) fn code_block(&mut self, node: NodeId) {
        let Listing { code, info, title, annotations } = code::read(self.page, node);
        if let Some(title) = title {
            self.text_block(node, &self.page.text_of(title, MAX_TITLE_BYTES), Format::default(), None);
        }
        self.code(node, &code, &info);
        // The markers are not code, so the lines that they stood on are named after it.
        let mut markers = Vec::new();
        for annotation in annotations {
            let marker = format!("({}) line {}", annotation.number, annotation.line);
            match annotation.text.map(|text| self.page.text_of(text, MAX_ANNOTATION_BYTES)) {
                Some(text) if !text.is_empty() => {
                    self.text_block(node, &format!("{marker}: {text}"), Format::default(), None)
                }
                _ => markers.push(marker),
            }
        }
        if !markers.is_empty() {
            self.text_block(node, &format!("Annotated: {}", markers.join(", ")), Format::default(), None);
        }
    }

    /// Writes a fenced block, or a code span for each line where a block cannot stand.
    pub(super) fn code(&mut self, node: NodeId, code: &str, info: &str) {
        self.end_block();
        if self.state.is_flat() {
            let format = Format { marks: self.format().marks | Marks::CODE, ..self.format() };
            for line in code.lines().map(str::trim_end).filter(|line| !line.is_empty()) {
                self.out.inline.push_exact(line, format);
                self.end_block();
            }
        } else if !code.is_empty() {
            self.write(&fenced(code, info), false, self.dom.subtree(node));
        }
    }
}

fn fenced(code: &str, info: &str) -> String {
    // Some viewers stop counting a fence's length at 255, so the code would close it.
    let backticks = longest_backticks(code);
    if backticks >= 255 {
        return format!("    {}", code.replace('\n', "\n    "));
    }
    let fence = "`".repeat(backticks.max(2) + 1);
    format!("{fence}{info}\n{code}\n{fence}")
}
