//! Builds PDF files from content streams, for cases that Chromium and LibreOffice do not write.

use lopdf::{Dictionary, Document, Object, Stream, dictionary};

pub(super) fn standard_font(name: &str) -> Dictionary {
    dictionary! { "Type" => "Font", "Subtype" => "Type1", "BaseFont" => name }
}

/// A4 pages that draw `contents`. They can use `font` as `/F`, Helvetica as `/H`, the image `/I`, and the graphics
/// state `/Faint`, which is half transparent. `entries` are added to each page.
pub(super) fn pages_with(mut font: Dictionary, contents: &[String], entries: &Dictionary) -> Vec<u8> {
    let mut file = Document::with_version("1.4");
    let pages = file.new_object_id();
    if let Ok(Object::String(map, _)) = font.get(b"ToUnicode").cloned() {
        font.set("ToUnicode", file.add_object(Stream::new(Dictionary::new(), map)));
    }
    let fonts = dictionary! { "F" => file.add_object(font), "H" => file.add_object(standard_font("Helvetica")) };
    let image = dictionary! { "Subtype" => "Image", "Width" => 8, "Height" => 8, "ColorSpace" => "DeviceGray", "BitsPerComponent" => 1 };
    let image = file.add_object(Stream::new(image, vec![0; 8]));
    let states = dictionary! { "Faint" => dictionary! { "ca" => 0.5 } };
    let resources = dictionary! { "Font" => fonts, "XObject" => dictionary! { "I" => image }, "ExtGState" => states };
    let page = |content: &String| {
        let content = file.add_object(Stream::new(Dictionary::new(), content.as_str().into()));
        let size = [0, 0, 595, 842].map(Object::from).to_vec();
        let mut page = dictionary! { "Type" => "Page", "Parent" => pages, "Contents" => content, "MediaBox" => size, "Resources" => resources.clone() };
        page.extend(entries);
        Object::from(file.add_object(page))
    };
    let kids: Vec<Object> = contents.iter().map(page).collect();
    file.objects.insert(pages, dictionary! { "Type" => "Pages", "Count" => kids.len() as i64, "Kids" => kids }.into());
    let catalog = file.add_object(dictionary! { "Type" => "Catalog", "Pages" => pages });
    file.trailer.set("Root", catalog);
    let mut bytes = Vec::new();
    file.save_to(&mut bytes).unwrap();
    bytes
}

pub(super) fn pages(font: Dictionary, contents: &[String]) -> Vec<u8> {
    pages_with(font, contents, &Dictionary::new())
}

pub(super) fn page(font: Dictionary, content: &str) -> Vec<u8> {
    pages(font, &[content.to_owned()])
}

/// One page that draws `content` in Helvetica.
pub(super) fn drawn(content: &str) -> Vec<u8> {
    page(standard_font("Helvetica"), content)
}

/// Draws text in 10-point Helvetica, in which a digit is 5.56 points wide.
pub(super) fn text(x: f32, y: f32, text: &str) -> String {
    format!("BT /H 10 Tf {x} {y} Td ({}) Tj ET ", text.replace('(', "\\(").replace(')', "\\)"))
}

/// Draws rows whose cells are separated by `|`, at the positions `xs`, from the height `top` down.
pub(super) fn table(xs: &[f32], top: f32, rows: &[&str]) -> String {
    let row = |(index, row): (usize, &&str)| -> String {
        row.split('|').zip(xs).map(|(cell, &x)| text(x, top - 14.0 * index as f32, cell)).collect()
    };
    rows.iter().enumerate().map(row).collect()
}
