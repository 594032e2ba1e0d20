use lopdf::{Dictionary, Object, dictionary};

use super::pdf_files::{page, pages};
use super::{assert_shows, assert_unreadable, fixture, read, read_as, rows};

/// The text of each page of a file whose pages have some prose, and the lines that `more` places around it.
fn around_prose(count: u32, more: impl Fn(u32) -> Vec<(u32, u32, String)>) -> Vec<String> {
    let content = |page: u32| {
        let boats = ["trawler", "yacht", "ferry", "barge", "dinghy", "tug"];
        let prose = (0..12).map(|line| {
            let boat = boats[(page + line) as usize % boats.len()];
            (72, 640 - 14 * line, format!("The {boat} came in with the morning tide and lay along the quay all day."))
        });
        prose.chain(more(page)).map(|(x, y, text)| format!("BT /F 11 Tf {x} {y} Td ({text}) Tj ET ")).collect()
    };
    let font = dictionary! { "Type" => "Font", "Subtype" => "Type1", "BaseFont" => "Helvetica" };
    let body = read(pages(font, &(1..=count).map(content).collect::<Vec<String>>())).unwrap().body;
    body.split("<!-- Page ").skip(1).map(|page| page.split_once("-->").unwrap().1.to_owned()).collect()
}

fn composite_font(encoding: &str, ordering: &str) -> Dictionary {
    let collection = dictionary! { "Registry" => Object::string_literal("Adobe"), "Ordering" => Object::string_literal(ordering), "Supplement" => 0 };
    let glyphs = dictionary! { "Type" => "Font", "Subtype" => "CIDFontType0", "BaseFont" => "STSong-Light", "CIDSystemInfo" => collection };
    dictionary! { "Type" => "Font", "Subtype" => "Type0", "BaseFont" => "STSong-Light", "Encoding" => encoding, "DescendantFonts" => vec![glyphs.into()] }
}

#[test]
fn a_printed_page_keeps_its_structure_with_tags_or_without() {
    for name in ["report.pdf", "untagged.pdf"] {
        let document = read(fixture(name)).unwrap();
        assert_eq!((document.metadata.title.as_deref(), &document.warnings[..]), (Some("Harbour report"), &[][..]));
        assert_shows(
            &document,
            &[
                "<!-- Page 1 --><h1>Harbour report</h1>",
                r#"are in the <a href="https://harbour.test/tides">tide tables</a> that the office keeps"#,
                "<h2>The fleet</h2><p>Forty boats landed fish here this year, which is three more than the year before.",
                "The right column starts here. Visiting yachts stayed for two nights",
                "had to be replaced.</p><h2>Repairs</h2>",
                "2*3*4 hands, the gate reads &lt;b&gt;open&lt;/b&gt;, and [this](javascript:x) is no link.",
                "<!-- Page 2 --><h2>Fees</h2>",
                "一次在后面的冷库。退货的运费由卖方承担",
            ],
        );
        assert_eq!(
            rows(&document),
            ["Berth ¦ Length ¦ Fee", "North ¦ 12 m ¦ 18.50", "South ¦ 20 m ¦ 31.00", "Pontoon ¦ 9 m ¦ 14.25"]
        );
    }
    assert_shows(
        &read(fixture("report.pdf")).unwrap(),
        &["<ul><li>Paint the north light</li><li>Dredge the inner basin</li>"],
    );
}

#[test]
fn a_table_of_several_pages_has_each_row_once_on_its_own_page() {
    for name in ["tides.pdf", "tides-untagged.pdf"] {
        let document = read(fixture(name)).unwrap();
        let pages: Vec<&str> = document.body.split("<!-- Page ").skip(1).collect();
        assert_eq!(pages.len(), 3, "{}", document.body);
        assert!(pages.iter().all(|page| page.contains("| Day | High water | Height |\n| ---")), "{}", document.body);
        for day in 1..=60 {
            let row = format!("| Day {day} | {}:15 | {day}.5 m |", day % 12);
            assert!(
                document.body.matches(&row).count() == 1 && pages[(day - 1) / 20].contains(&row),
                "{row}\n{}",
                document.body
            );
        }
    }
}

#[test]
fn an_exported_letter_is_read_even_where_printing_it_is_forbidden() {
    for name in ["letter.pdf", "restricted.pdf"] {
        let parts = [
            "<h1>Berth fees</h1>",
            r#"<a href="https://harbour.test/rules">harbour rules</a>"#,
            "<li>Ropes</li>",
            "12 m<sup>2</sup> costs <del>40</del> 35",
        ];
        assert_shows(&read(fixture(name)).unwrap(), &parts);
    }
}

#[test]
fn chinese_is_read_in_a_font_that_is_not_embedded() {
    for (encoding, codes) in [("UniGB-UCS2-H", "6E2F53E3529E516C5BA4"), ("GBK-EUC-H", "B8DBBFDAB0ECB9ABCAD2")] {
        let file = page(composite_font(encoding, "GB1"), &format!("BT /F 11 Tf 72 700 Td <{codes}> Tj ET"));
        assert_shows(&read(file).unwrap(), &["港口办公室"]);
    }
}

#[test]
fn a_font_that_names_no_letters_gives_an_error_and_not_gibberish() {
    let content = format!("BT /F 11 Tf 72 700 Td <{}> Tj ET", "00030011000700190005".repeat(8));
    assert_unreadable(read(page(composite_font("Identity-H", "Identity"), &content)), "OCR");
}

#[test]
fn without_ocr_a_scan_is_reported() {
    assert_unreadable(read(fixture("scanned.pdf")), "tesseract");
    let partly = read(fixture("partly-scanned.pdf")).unwrap();
    assert!(partly.incomplete && partly.body.contains("Berth fees"));
    assert!(partly.warnings[0].starts_with("page 2: a scan"), "{:?}", partly.warnings);
}

#[test]
fn a_scan_that_has_been_through_ocr_is_read_with_a_warning() {
    let font = dictionary! { "Type" => "Font", "Subtype" => "Type1", "BaseFont" => "Helvetica" };
    let lines = "(The catch was 412 crates, weighed twice.) Tj 0 -14 Td ".repeat(4);
    let document =
        read(page(font, &format!("q 595 0 0 842 0 0 cm /I Do Q BT /F 11 Tf 3 Tr 72 700 Td {lines} ET"))).unwrap();
    assert!(document.body.contains("412 crates") && document.warnings[0].contains("OCR left"));
}

#[test]
fn an_encrypted_file_says_so() {
    assert_unreadable(read(fixture("locked.pdf")), "encrypted");
}

#[test]
fn a_truncated_file_is_reported_wherever_it_was_cut() {
    let bytes = fixture("letter.pdf");
    for length in [200, bytes.len() / 2, bytes.len() - 600, bytes.len() - 7] {
        match read(&bytes[..length]) {
            Ok(document) => {
                assert!(document.incomplete && document.warnings.iter().any(|warning| warning.contains("cut short")))
            }
            refused => assert_unreadable(refused, "cut short"),
        }
    }
    assert_unreadable(read_as("application/pdf", [0, 1, 2, 3]), "damaged");
}

#[test]
fn numbers_near_the_edge_of_a_page_or_alone_on_a_line_are_content() {
    let lines = [
        (72, 780, "Crates landed"),
        (400, 780, "4127"),
        (72, 750, "2024"),
        (72, 400, "365"),
        (72, 360, "3 of 8"),
        (72, 320, "Page 9 has the fees"),
        (72, 60, "Total due"),
        (400, 60, "950"),
    ];
    let pages = around_prose(1, |_| lines.map(|(x, y, text)| (x, y, text.to_owned())).to_vec());
    for (_, _, text) in lines {
        assert_eq!(pages[0].matches(text).count(), 1, "{text} in {}", pages[0]);
    }
}

#[test]
fn lines_that_differ_only_in_their_numbers_are_not_a_running_header() {
    let lines = |page: u32| {
        let verdict = if page == 3 { "Rejected" } else { "Approved" };
        vec![
            (72, 800, format!("Invoice number {}", 1000 + page)),
            (72, 110, format!("{verdict} by the office")),
            (72, 40, format!("Balance carried forward {}", 37 * page)),
        ]
    };
    for (page, number) in around_prose(6, lines).iter().zip(1..) {
        assert!(lines(number).iter().all(|(_, _, text)| page.matches(text).count() == 1), "{page}");
    }
}

#[test]
fn page_numbers_are_left_out_and_a_running_header_is_kept_once() {
    for footer in ["#", "- # -", "Page # of 5"] {
        let lines = |page: u32| {
            vec![(72, 800, "Harbour office yearbook".to_owned()), (290, 40, footer.replace('#', &page.to_string()))]
        };
        let pages = around_prose(5, lines);
        assert!(pages[0].contains("yearbook") && pages.concat().matches("yearbook").count() == 1, "{pages:#?}");
        assert!(!pages.concat().contains(|c: char| c.is_ascii_digit()), "{pages:#?}");
    }
}

#[test]
fn printed_invoices_keep_every_number_in_its_place() {
    for name in ["invoices.pdf", "invoices-untagged.pdf"] {
        let document = read(fixture(name)).unwrap();
        let pages: Vec<&str> = document.body.split("<!-- Page ").skip(1).collect();
        assert_eq!(pages.len(), 3);
        for (page, number) in pages.iter().zip(1..) {
            for text in [format!("Invoice 100{number} 202{number}"), format!("Total due {}", 111 * number)] {
                let words = page.split_whitespace().collect::<Vec<_>>().join(" ");
                assert_eq!(words.matches(&text).count(), 1, "{text} in {page}");
            }
            assert!(!page.contains(&format!("{number}/3")), "{page}");
        }
    }
    let tight = rows(&read(fixture("invoices.pdf")).unwrap());
    assert_eq!(tight[4..8], ["Item ¦ Qty ¦ Price", "Rope 1 ¦ 2 ¦ 1.50", "Rope 2 ¦ 4 ¦ 2.50", "Rope 3 ¦ 6 ¦ 3.50"]);
}
