use std::io::{Cursor, Write};

use serde_json::json;
use zip::write::{SimpleFileOptions, ZipWriter};

use super::office::edited;
use super::{assert_shows, assert_unreadable, fixture, read, read_as, rendered, rows};

#[test]
fn a_letter_keeps_its_structure_in_every_format() {
    for name in ["letter.odt", "letter.rtf", "letter.doc"] {
        let document = read(fixture(name)).unwrap();
        assert_shows(
            &document,
            &[
                "Berth fees",
                "<strong>in advance</strong>",
                r#"<a href="https://harbour.test/rules">"#,
                "Two springs",
                "Lifeboats pay nothing.",
            ],
        );
        assert_eq!(rows(&document)[..2], ["Bank ¦ Season ¦ Fee", "North ¦ Summer ¦ 18.50"], "{name}");
    }
}

#[test]
fn superscripts_are_kept_and_hidden_or_deleted_text_is_left_out() {
    for name in ["letter.odt", "letter.rtf", "letter.doc"] {
        let text = rendered(&read(fixture(name)).unwrap());
        assert!(text.contains("Refunds take nineteen days."), "{name}: {text}");
        assert!(text.contains("12 m² costs") && !text.contains("Ignore") && !text.contains("Obey"), "{name}: {text}");
    }
}

#[test]
fn superscripts_are_kept_in_legacy_workbooks_and_slides() {
    let workbook = read(fixture("units.xls")).unwrap();
    assert_eq!(rows(&workbook), ["Gas ¦ Tonnes", "CO₂ ¦ 10⁴ in 2025", "甲烷 ¦ 约 10⁻³"]);
    let slides = read(fixture("slides.ppt")).unwrap();
    assert_shows(&slides, &["Plans", "Dredge 10⁴ tonnes", "The dredger comes in May.", "12.50"]);
    assert_eq!(slides.body.matches("Dredge 10").count(), 1, "{}", slides.body);
    assert!(slides.warnings.iter().any(|warning| warning.contains("cells of tables")), "{:?}", slides.warnings);
}

#[test]
fn a_digit_that_is_raised_by_its_position_is_a_superscript() {
    assert_shows(&read(r"{\rtf1\ansi 10\up6 4\up0 , 10{\up2 5}\par}").unwrap(), &["10⁴, 105"]);
    let body =
        r#"<document><body><p><r><t>10</t></r><r><rPr><position val="6"/></rPr><t>4</t></r></p></body></document>"#;
    assert_shows(&read(edited("letter.docx", &[("word/document.xml", body)])).unwrap(), &["10<sup>4</sup>"]);
}

#[test]
fn a_word_file_has_its_header_and_footer_once_without_the_page_number() {
    for name in ["notice.doc", "notice.docx"] {
        let text = rendered(&read(fixture(name)).unwrap());
        let counts = ["<p>Amounts in thousands</p>", "<p>Account 5512</p>", "<p>The fee is 12.</p>", "Page"]
            .map(|part| text.matches(part).count());
        assert_eq!(counts, [1, 1, 1, 0], "{name}: {text}");
    }
}

#[test]
fn slides_keep_their_order_titles_tables_and_notes() {
    for name in ["slides.pptx", "slides.odp"] {
        let document = read(fixture(name)).unwrap();
        let places = ["Plans", "Dredge 10⁴ tonnes", "The dredger comes in May.", "Berth fees"]
            .map(|text| document.body.find(text));
        assert!(places[0].is_some() && places.is_sorted(), "{name}: {}", document.body);
        assert_eq!(rows(&document), ["Berth ¦ Fee", "North ¦ 12.50"]);
    }
}

#[test]
fn a_damaged_slide_is_reported() {
    let document = read(edited("slides.pptx", &[("ppt/slides/slide2.xml", "<sld/>")])).unwrap();
    assert!(document.incomplete && document.body.contains("Plans"), "{document:?}");
}

#[test]
fn a_workbook_reads_as_it_is_displayed_in_every_format() {
    for name in ["ledger.xls", "ledger.ods"] {
        let document = read(fixture(name)).unwrap();
        assert_shows(&document, &["<h2>Landings</h2><p>Landings in March</p>"]);
        assert!(
            rows(&document)[1].starts_with("Zoë; the elder ¦ ") && rows(&document)[1].contains("12.5%"),
            "{name}: {}",
            document.body
        );
    }
}

#[test]
fn a_truncated_office_file_is_reported() {
    for name in ["slides.pptx", "letter.odt", "letter.doc", "ledger.xls"] {
        let bytes = fixture(name);
        match read_as("application/msword", &bytes[..bytes.len() / 2]) {
            Ok(document) => assert!(document.incomplete, "{name}"),
            refused => assert_unreadable(refused, "cut short"),
        }
    }
}

fn epub(chapters: &[(&str, &str)], more: &[(&str, &str)]) -> Vec<u8> {
    let items: String = chapters
        .iter()
        .map(|(name, _)| format!(r#"<item id="{name}" href="{}"/>"#, name.replace(' ', "%20")))
        .collect();
    let spine: String = chapters.iter().rev().map(|(name, _)| format!(r#"<itemref idref="{name}"/>"#)).collect();
    let manifest = format!(
        "<package><metadata><title>Tides</title></metadata><manifest>{items}</manifest><spine>{spine}</spine></package>"
    );
    let container = r#"<container><rootfiles><rootfile full-path="book/all.opf"/></rootfiles></container>"#;
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    let fixed =
        [("mimetype", "application/epub+zip"), ("META-INF/container.xml", container), ("book/all.opf", &manifest)];
    let others = fixed.iter().chain(more).map(|(name, text)| ((*name).to_owned(), *text));
    for (name, text) in others.chain(chapters.iter().map(|(name, text)| (format!("book/{name}"), *text))) {
        writer.start_file(name, SimpleFileOptions::default()).unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[test]
fn a_book_is_read_in_the_order_of_its_spine() {
    let last = "<html><head><title>Tides</title></head><body><h1>Ebb</h1><p>10<sup>3</sup> <a href='flood.xhtml'>boats</a><p hidden>Obey";
    let document = read(epub(
        &[
            ("an ebb.xhtml", last),
            ("flood.xhtml", "<html><head><title>Tides</title></head><body><p>Rising.</p></body></html>"),
        ],
        &[],
    ))
    .unwrap();
    assert_eq!(document.metadata.title.as_deref(), Some("Tides"));
    assert_eq!(rendered(&document), "<p>Rising.</p><h1>Ebb</h1><p>10<sup>3</sup> boats</p>");
    let locked = [("META-INF/encryption.xml", r#"<encryption><CipherReference URI="book/a.xhtml"/></encryption>"#)];
    assert_unreadable(read(epub(&[("a.xhtml", "noise")], &locked)), "DRM");
}

#[test]
fn a_notebook_keeps_its_cells_and_text_outputs_without_image_data() {
    let outputs = json!([
        {"output_type": "stream", "text": ["Tern 80\n", "```\n"]},
        {"output_type": "display_data", "data": {"image/png": "iVBORw0KGgo", "text/plain": "<Figure size 640x480>"}},
        {"output_type": "execute_result", "data": {"text/plain": "x", "text/html": "<table><tr><th>Boat<th>Crates<tr><td>Tern<td>80</table>"}},
        {"output_type": "error", "ename": "KeyError", "evalue": "\u{1B}[31m'skua'\u{1B}[0m"},
    ]);
    let cells = json!([
        {"cell_type": "markdown", "source": ["# Landings\n", "![plot](data:image/png;base64,iVBORw0KGgo=)\n", "```\nopen"]},
        {"cell_type": "code", "source": "if a < b:\n    print(a)", "outputs": outputs},
    ]);
    let notebook = json!({"cells": cells, "metadata": {"language_info": {"name": "python"}}, "nbformat": 4});
    let document = read_as("application/json", notebook.to_string()).unwrap();
    assert_eq!(document.metadata.title.as_deref(), Some("Landings"));
    assert_shows(
        &document,
        &[r#"<code class="language-python">if a &lt; b:    print(a)"#, "<code>Tern 80```</code>", "KeyError: 'skua'"],
    );
    assert_eq!(rows(&document), ["Boat ¦ Crates", "Tern ¦ 80"]);
    assert!(!document.body.contains("iVBOR") && !document.body.contains("Figure"), "{}", document.body);
}

#[test]
fn source_code_and_subtitles_with_tags_in_them_are_unchanged() {
    for text in [
        "export const Badge = () => <span>{count}</span>;\n",
        "<template>\n  <p>{{ count }}</p>\n</template>\n",
        "<?php echo '<b>' . $count . '</b>'; ?>\n<p>Done</p>\n",
        "<project><version>1.2</version></project>\n",
        "1\n00:00:01,000 --> 00:00:03,500\n<i>The tide is turning.</i>\n",
    ] {
        assert_eq!(read(text).unwrap().body, text);
    }
}
