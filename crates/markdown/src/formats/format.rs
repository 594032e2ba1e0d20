//! The formats that can be read.

use serde::{Deserialize, Serialize};

/// The format of a response body or a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    /// HTML or XHTML.
    Html,
    /// Any other text, such as source code or XML, which is returned unchanged.
    Text,
    /// Markdown, which is returned unchanged.
    Markdown,
    /// JSON, which is returned unchanged.
    Json,
    /// Values separated by commas, semicolons, tabs or bars.
    Csv,
    /// Like [`Format::Csv`], with tabs as the default separator.
    Tsv,
    /// RSS or Atom.
    Feed,
    /// PDF.
    Pdf,
    /// A Word document.
    Docx,
    /// An Excel workbook.
    Xlsx,
}

impl Format {
    /// Whether this is a binary format. Its parser can exhaust memory or abort, so it must run in a child process.
    pub fn is_binary(self) -> bool {
        matches!(self, Format::Pdf | Format::Docx | Format::Xlsx)
    }
}
