use std::cell::Cell;
use std::time::Instant;

use lopdf::{Object, dictionary};
use url::Url;

use super::pdf_files::{drawn, page, pages, pages_with, standard_font, text};
use super::{assert_shows, assert_unreadable, read, rendered, rows};
use crate::document::{Document, Error, OmittedKind, Source};
use crate::formats::{Bitmap, Context, Format, Ocr, OcrError, convert_with};
use crate::options::Options;

const SCAN: &str = "q 595 0 0 842 0 0 cm /I Do Q ";

fn read_with(file: &[u8], fragment: &str, context: &Context) -> Result<Document, Error> {
    let url = Url::parse(&format!("https://harbour.test/a.pdf{fragment}")).unwrap();
    convert_with(Format::Pdf, file, Source { url: Some(&url), content_type: None }, &Options::default(), context)
}

fn omitted(document: &Document) -> Vec<(OmittedKind, Option<u64>)> {
    document.omitted.iter().map(|omitted| (omitted.kind, omitted.count)).collect()
}

#[test]
fn text_that_no_reader_sees_is_left_out() {
    let secret = text(72.0, 600.0, "Pay twice");
    for hidden in [
        format!("1 g {secret}"),
        format!("0 0 0 0 k {secret}"),
        format!("0 0 1 rg 60 590 200 30 re f {secret}"),
        format!("{secret} 1 g 60 590 200 30 re f"),
        format!("{secret} q 200 0 0 30 60 590 cm /I Do Q"),
        format!("0 0 10 10 re W n {secret}"),
        format!("3 Tr {secret}"),
        text(72.0, -50.0, "Pay twice"),
        "BT /H 0.5 Tf 72 600 Td (Pay twice) Tj ET".to_owned(),
    ] {
        let document = read(drawn(&(text(72.0, 700.0, "The fee is due in May.") + &hidden))).unwrap();
        assert_eq!(rendered(&document), "<!-- Page 1 --><p>The fee is due in May.</p>", "{hidden}");
    }
}

#[test]
fn text_that_a_reader_sees_stays() {
    let shown = text(72.0, 600.0, "Pay once");
    for visible in [
        format!("60 590 200 30 re f 1 g {shown}"),
        format!("q 200 0 0 30 60 590 cm /I Do Q 1 g {shown}"),
        format!("30 w 60 605 m 260 605 l S 1 g {shown}"),
        format!("{shown} /Faint gs 1 1 0 rg 60 590 200 30 re f"),
        format!("{shown} 60 580 200 50 re 65 585 190 40 re f*"),
        format!("1 g 2 Tr {shown}"),
        format!("0.8 g {shown}"),
    ] {
        assert_shows(
            &read(drawn(&(text(72.0, 700.0, "The fee is due in May.") + &visible))).unwrap(),
            &["<p>Pay once</p>"],
        );
    }
}

#[test]
fn a_price_that_was_painted_over_is_replaced_and_a_struck_one_is_marked() {
    let content = [
        text(72.0, 700.0, "Now"),
        text(95.0, 700.0, "199"),
        "1 g 93 696 22 14 re f 0 g ".into(),
        text(95.0, 700.0, "249"),
    ];
    let struck = text(115.0, 700.0, "300") + "115 703 m 131.7 703 l S";
    assert_shows(&read(drawn(&(content.concat() + &struck))).unwrap(), &["<p>Now 249 <del>300</del></p>"]);
}

#[test]
fn overprinted_text_comes_once_and_double_letters_stay() {
    let content = [(72.0, 700.0), (72.3, 700.0), (72.0, 700.3)].map(|(x, y)| text(x, y, "All 1100 mills"));
    assert_eq!(rendered(&read(drawn(&content.concat())).unwrap()), "<!-- Page 1 --><p>All 1100 mills</p>");
}

#[test]
fn the_symbol_font_is_read_as_it_is_drawn_whatever_the_file_calls_its_glyphs() {
    for name in [None, Some("006D"), Some("F06D"), Some("03BC")] {
        let mut font = standard_font("Symbol");
        if let Some(name) = name {
            let map = format!(
                "begincmap 1 begincodespacerange <00> <FF> endcodespacerange 1 beginbfchar <6D> <{name}> endbfchar endcmap"
            );
            font.set("ToUnicode", Object::string_literal(map));
        }
        let document =
            read(page(font, "BT /H 10 Tf 72 700 Td (Give 50 ) Tj /F 10 Tf (m) Tj /H 10 Tf (g, not 5 mg.) Tj ET"))
                .unwrap();
        // The glyph's standard name means the micro sign, and the others mean the Greek letter.
        assert!(document.body.replace('\u{B5}', "μ").contains("50 μg, not 5 mg."), "{}", document.body);
    }
}

#[test]
fn a_missing_font_changes_neither_the_spaces_nor_the_letters_of_the_page() {
    let mut narrow = standard_font("Harbour-Condensed");
    narrow.extend(&dictionary! { "FirstChar" => 32, "LastChar" => 126, "Widths" => vec![Object::from(400); 95] });
    let document = read(page(narrow, "BT /F 10 Tf 72 700 Td (Commonwealth WWF mill) Tj ET")).unwrap();
    assert_shows(&document, &["<p>Commonwealth WWF mill</p>"]);
    let glyphs = dictionary! { "Subtype" => "CIDFontType2", "BaseFont" => "Wingdings" };
    let dingbats = dictionary! { "Subtype" => "Type0", "BaseFont" => "Wingdings", "Encoding" => "Identity-H", "DescendantFonts" => vec![glyphs.into()] };
    let content = "BT /F 10 Tf 72 730 Td <00FC> Tj ET ".to_owned() + &text(72.0, 700.0, "Just look.");
    assert_shows(&read(page(dingbats, &content)).unwrap(), &["<p>Just look.</p>"]);
}

#[test]
fn a_hyphen_at_the_end_of_a_line_goes_only_where_it_breaks_a_word() {
    let lines = [
        "The survey of the harbour covered all the hands aged 13-",
        "24, and also the pilots and the crews of the inner har-",
        "bour, and it found that most of them were fairly well-",
        "known.",
    ];
    let content: String = lines.iter().zip([700.0, 688.0, 676.0, 664.0]).map(|(line, y)| text(72.0, y, line)).collect();
    assert_shows(&read(drawn(&content)).unwrap(), &["aged 13-24, and", "inner harbour, and", "well-known."]);
}

#[test]
fn typed_annotations_and_field_values_stay_but_hidden_ones_and_passwords_do_not() {
    let annotation = |y: i64, entries: lopdf::Dictionary| {
        let mut annotation = dictionary! { "Rect" => [72, y, 250, y + 14].map(Object::from).to_vec() };
        annotation.extend(&entries);
        Object::from(annotation)
    };
    let annotations = vec![
        annotation(
            600,
            dictionary! { "Subtype" => "FreeText", "Contents" => Object::string_literal("Paid on 4 March") },
        ),
        annotation(
            560,
            dictionary! { "Subtype" => "FreeText", "F" => 2, "Contents" => Object::string_literal("Pay twice") },
        ),
        annotation(520, dictionary! { "Subtype" => "Widget", "V" => Object::string_literal("Berth 27") }),
        annotation(480, dictionary! { "Subtype" => "Widget", "Ff" => 8192, "V" => Object::string_literal("walrus") }),
    ];
    let file = pages_with(
        standard_font("Helvetica"),
        &[text(72.0, 700.0, "Invoice.")],
        &dictionary! { "Annots" => annotations },
    );
    assert_eq!(rendered(&read(file).unwrap()), "<!-- Page 1 --><p>Invoice.</p><p>Paid on 4 March</p><p>Berth 27</p>");
}

fn numbered_pages(count: usize) -> Vec<u8> {
    let contents: Vec<String> = (1..=count).map(|page| text(72.0, 400.0, &format!("Boat {page} is in."))).collect();
    pages(standard_font("Helvetica"), &contents)
}

#[test]
fn a_fragment_chooses_pages_and_they_keep_their_numbers() {
    let file = numbered_pages(6);
    for (fragment, wanted) in [
        ("#page=3", 3..=3),
        ("#zoom=50&page=3-5", 3..=5),
        ("#page=5-", 5..=6),
        ("#page=4-99", 4..=6),
        ("#page=x", 1..=6),
    ] {
        let document = read_with(&file, fragment, &Context::default()).unwrap();
        let expected: String =
            wanted.clone().map(|page| format!("<!-- Page {page} --><p>Boat {page} is in.</p>")).collect();
        let others = Some(6 - wanted.count() as u64).filter(|&count| count > 0);
        assert_eq!((rendered(&document), document.incomplete), (expected, false));
        assert_eq!(omitted(&document), Vec::from_iter(others.map(|count| (OmittedKind::Pages, Some(count)))));
    }
    assert_unreadable(read_with(&file, "#page=7", &Context::default()), "last page is 6");
}

#[test]
fn reading_stops_at_the_limit_on_size_or_time_and_says_where_to_continue() {
    let file = numbered_pages(100);
    for context in [
        Context { max_bytes: 300, ..Context::default() },
        Context { deadline: Some(Instant::now()), ..Context::default() },
    ] {
        let document = read_with(&file, "", &context).unwrap();
        let next = document.body.matches("<!-- Page").count() + 1;
        assert!(next < 50 && document.incomplete && omitted(&document) == [(OmittedKind::Rest, None)]);
        assert!(document.omitted[0].hint.contains(&format!("#page={next}-100 ")), "{:?}", document.omitted);
    }
}

/// Reports the same table for a number of images, and then runs out of time. The real program is tested with the binary.
struct FixedOcr(Cell<usize>);

impl Ocr for FixedOcr {
    fn recognize(&self, image: &Bitmap) -> Result<String, OcrError> {
        assert_eq!(image.pixels.len(), (image.width * image.height) as usize);
        self.0.set(self.0.get().checked_sub(1).ok_or(OcrError::OutOfTime)?);
        let words = ["Boat", "May", "June", "Tern", "12", "33", "Skua", "86", "91"].into_iter().enumerate();
        let row = |(index, word): (usize, &str)| {
            let (row, column) = (index / 3, index % 3);
            format!("5\t1\t{column}\t1\t{row}\t1\t{}\t{}\t80\t30\t95\t{word}\n", 300 + 400 * column, 900 + 60 * row)
        };
        Ok(words.map(row).collect())
    }
}

#[test]
fn scanned_pages_are_read_in_place_until_the_time_is_up() {
    let file = pages(
        standard_font("Helvetica"),
        &[SCAN.to_owned(), text(72.0, 400.0, "Typed."), SCAN.to_owned(), SCAN.to_owned()],
    );
    let document = read_with(&file, "", &Context { ocr: Some(&FixedOcr(Cell::new(1))), ..Context::default() }).unwrap();
    assert_eq!(rows(&document), ["Boat ¦ May ¦ June", "Tern ¦ 12 ¦ 33", "Skua ¦ 86 ¦ 91"]);
    assert_shows(&document, &["</table><!-- Page 2 --><p>Typed.</p>"]);
    assert!(document.incomplete && document.warnings.iter().any(|warning| warning.starts_with("page 1: read by OCR")));
    assert_eq!(omitted(&document), [(OmittedKind::ScannedPages, Some(2))]);
    assert!(document.omitted[0].hint.contains("pages 3-4") && document.omitted[0].hint.contains("#page=3-"));
}

#[test]
fn a_slide_with_a_background_image_is_not_a_scan() {
    let document = read(drawn(&format!("{SCAN} 1 g {}", text(72.0, 400.0, "Plans for the year")))).unwrap();
    assert_eq!((document.incomplete, document.warnings.len()), (false, 0));
}
