//! Excel workbooks: each visible sheet as a table under its name, with cells as they are displayed.
//!
//! `calamine` is not used because it gives neither a cell's number format nor whether its row is hidden.

mod digits;
mod display;
mod sheet;
mod strings;

use roxmltree::Node;

use self::display::NumberFormats;
use self::sheet::Workbook;
use self::strings::string;
use super::grid;
use super::html_builder::HtmlBuilder;
use super::package::{Package, Xml};
use crate::document::{Document, Error, Source};
use crate::options::Options;

pub(super) fn convert(bytes: &[u8], source: Source, options: &Options) -> Result<Document, Error> {
    let mut package = Package::open(bytes, "XLSX")?;
    let main = package.main_part()?;
    let parts = package.relationships(&main)?;
    let (sheets, from_1904) = package.required(&main, |root| {
        let sheet = |sheet: Node| {
            let hidden = sheet.attr("state").is_some_and(|state| state != "visible");
            Some((sheet.attr("name")?.to_owned(), parts.of(sheet)?, hidden))
        };
        let sheets: Vec<_> = root.all("sheets").flat_map(|sheets| sheets.children()).filter_map(sheet).collect();
        (sheets, root.child("workbookPr").is_some_and(|properties| properties.flag("date1904")))
    })?;
    let strings = package.optional(parts.of_kind("sharedStrings"), |root| root.all("si").map(string).collect())?;
    let formats = package.optional(parts.of_kind("styles"), |root| NumberFormats::read(root, from_1904))?;
    let mut workbook = Workbook::new(strings.unwrap_or_default(), formats.unwrap_or_default());
    let mut html = HtmlBuilder::default();
    for (name, part, hidden) in sheets {
        if hidden {
            workbook.has_hidden_cells = true;
            continue;
        }
        let links = package.relationships(part)?;
        let rows = package.beginning(part, |root| workbook.rows(root, &links))??;
        if !rows.is_empty() {
            grid::write(rows, html.element("h2", &name));
        }
        if package.is_truncated || workbook.is_truncated {
            html.truncate();
            break;
        }
    }
    let warnings = [
        (workbook.has_hidden_cells, "the workbook has hidden sheets, rows or columns, which are left out"),
        (workbook.lacks_results, "some formulas were saved without their results, and are shown as formulas"),
    ];
    let mut document = Document { metadata: package.metadata(), ..html.render(source.url, options)? };
    document
        .warnings
        .extend(warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, warning)| warning.to_owned()));
    Ok(document)
}
