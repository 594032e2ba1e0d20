//! Excel workbooks: each visible sheet as a table under its name, with cells as they are displayed.
//!
//! `calamine` is not used because it gives neither a cell's number format nor whether its row is hidden.

mod digits;
mod display;
mod sheet;

use std::rc::Rc;

use roxmltree::Node;

use self::display::NumberFormats;
use self::sheet::Workbook;
use super::grid;
use super::markup::HtmlBuilder;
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
        (sheets, root.child("workbookPr").is_some_and(|properties| is_set(properties, "date1904")))
    })?;
    let strings = package.optional(parts.of_kind("sharedStrings"), |root| root.all("si").map(string).collect())?;
    let formats = package.optional(parts.of_kind("styles"), |root| NumberFormats::read(root, from_1904))?;
    let mut workbook = Workbook::new(strings.unwrap_or_default(), formats.unwrap_or_default());
    let mut markup = HtmlBuilder::default();
    for (name, part, hidden) in sheets {
        if hidden {
            workbook.hides = true;
            continue;
        }
        let links = package.relationships(part)?;
        let rows = package.required(part, |root| workbook.rows(root, &links))??;
        if !rows.is_empty() {
            grid::write(rows, markup.element("h2", &name))?;
        }
    }
    let warnings = [
        (workbook.hides, "the workbook has hidden sheets, rows or columns, which are left out"),
        (workbook.lacks_results, "some formulas were saved without their results, and are shown as formulas"),
    ];
    let warnings =
        warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, warning)| warning.to_owned()).collect();
    Ok(Document { metadata: package.metadata(), warnings, ..markup.render(source.url, options)? })
}

fn is_set(element: Node, attribute: &str) -> bool {
    matches!(element.attr(attribute), Some("1" | "true"))
}

/// A string's runs, without the readings that Japanese workbooks keep beside them.
fn string(item: Node) -> Rc<str> {
    let mut text = String::new();
    for run in std::iter::once(item).chain(item.all("r")) {
        let raised = run.child("rPr").and_then(|properties| properties.value("vertAlign")) == Some("superscript");
        let part = run.child("t").and_then(|part| part.text()).unwrap_or_default();
        // Otherwise 10 to the power of 3 would read as 103.
        if raised && part.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
            text.push('^');
        }
        text.push_str(part);
    }
    unescaped(&text).trim().into()
}

/// Text with `_x000D_` and its like turned back into the characters that XML could not hold.
fn unescaped(text: &str) -> String {
    let mut out = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("_x") {
        out.push_str(before);
        let digits = after.get(..5).and_then(|code| code.strip_suffix('_'));
        match digits.and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?)) {
            Some(c) => {
                out.push(c);
                rest = &after[5..];
            }
            None => {
                out.push_str("_x");
                rest = after;
            }
        }
    }
    out + rest
}
