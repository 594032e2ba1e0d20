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
    /// A Jupyter notebook.
    Notebook,
    /// PDF.
    Pdf,
    /// A Word document.
    Docx,
    /// An Excel workbook.
    Xlsx,
    /// PowerPoint, OpenDocument, RTF, or a legacy Word or Excel file.
    Office,
    /// An EPUB book.
    Epub,
    /// A PNG, JPEG, GIF, WebP, TIFF or BMP image.
    Image,
}

impl Format {
    /// Whether this is a binary format.
    pub fn is_binary(self) -> bool {
        matches!(self, Format::Pdf | Format::Docx | Format::Xlsx | Format::Office | Format::Epub | Format::Image)
    }
}
