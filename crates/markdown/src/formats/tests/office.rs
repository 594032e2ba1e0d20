use std::io::{Cursor, Write};

use zip::write::{SimpleFileOptions, ZipWriter};

use super::{assert_shows, assert_truncated, assert_unreadable, fixture, read, read_as, rendered, rows};
use crate::document::Error;

/// A real file with some parts replaced, for what LibreOffice does not write.
pub(super) fn edited(name: &str, parts: &[(&str, &str)]) -> Vec<u8> {
    let mut original = zip::ZipArchive::new(Cursor::new(fixture(name))).unwrap();
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    let replaced: Vec<_> = parts.iter().map(|(name, _)| original.index_for_name(name)).collect();
    for index in (0..original.len()).filter(|&index| !replaced.contains(&Some(index))) {
        writer.raw_copy_file(original.by_index(index).unwrap()).unwrap();
    }
    for (name, text) in parts {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn letter(body: &str) -> Vec<u8> {
    edited("letter.docx", &[("word/document.xml", &format!("<document><body>{body}</body></document>"))])
}

fn ledger(sheet: &str, more: &[(&str, &str)]) -> Vec<u8> {
    let sheet = format!("<worksheet>{sheet}</worksheet>");
    edited(
        "ledger.xlsx",
        &[&[("xl/worksheets/sheet1.xml", sheet.as_str()), ("xl/worksheets/sheet2.xml", "<worksheet/>")], more].concat(),
    )
}

#[test]
fn a_word_document_keeps_its_structure() {
    let document = read(fixture("letter.docx")).unwrap();
    assert_eq!(document.metadata.title.as_deref(), Some("Notice to berth holders"));
    assert_shows(
        &document,
        &[
            "<h1>Berth fees</h1>",
            r#"due <strong>in advance</strong>, as the <a href="https://harbour.test/rules">harbour rules</a> say.<sup>1</sup>"#,
            "<del>40</del> 35, or 2*3*4 &lt;b&gt; tokens.",
            "<h2>What to bring</h2><ul><li>Ropes<ul><li>Two springs</li></ul></li><li>Fenders</li></ul>",
            "<ol><li>Call the office<ul><li>(a) by radio</li><li>(b) by telephone</li></ul></li><li>Make fast</li></ol>",
            "<sup>1</sup> Lifeboats pay nothing.",
        ],
    );
    assert_eq!(rows(&document), ["Bank ¦ Season ¦ Fee", "North ¦ Summer ¦ 18.50", "North ¦ Winter ¦ 9.00"]);
}

#[test]
fn changes_are_accepted_and_hidden_text_is_left_out() {
    let document = read(fixture("letter.docx")).unwrap();
    assert_shows(&document, &["<p>Refunds take nineteen days.</p>"]);
    assert!(document.warnings[0].contains("tracked changes"));
}

#[test]
fn fields_equations_symbols_and_text_boxes_are_read() {
    let field = |kind| format!(r#"<r><fldChar fldCharType="{kind}"/></r>"#);
    let link = [
        &field("begin"),
        r#"<r><instrText> HYPERLINK "https://a.test/" </instrText></r>"#,
        &field("separate"),
        "<r><t>there</t></r>",
        &field("end"),
    ];
    let text_box = "<drawing><txbxContent><p><r><t>Boxed</t></r></p></txbxContent></drawing>";
    let document = read(letter(&format!(
        r#"<p>{}<r><t> now</t></r></p>
        <sdt><sdtContent><p><r><rPr><b/></rPr><t>Ha</t></r><r><rPr><b/></rPr><t>lf</t></r><r><rPr><b val="0"/></rPr><t> is </t></r>
        <oMath><f><num><r><t>1</t></r></num><den><r><t>2</t></r></den></f></oMath></p></sdtContent></sdt>
        <p><r><t>5 </t><sym font="Symbol" char="F06D"/><t>g</t></r><moveFrom><r><t>moved</t></r></moveFrom></p>
        <p><r><AlternateContent><Choice>{text_box}</Choice><Fallback>{text_box}</Fallback></AlternateContent></r></p>"#,
        link.concat()
    )))
    .unwrap();
    assert_shows(
        &document,
        &[r#"<a href="https://a.test/">there</a> now"#, r"<strong>Half</strong> is $\frac{1}{2}$", "<p>5 μg</p>"],
    );
    assert_eq!(document.body.matches("Boxed").count(), 1);
    assert!(!document.body.contains("Lifeboats"), "a note that nothing refers to");
}

#[test]
fn a_workbook_reads_as_it_is_displayed() {
    let document = read(fixture("ledger.xlsx")).unwrap();
    assert_shows(&document, &["<h2>Landings</h2><p>Landings in March</p>", "<h2>备注</h2>"]);
    assert_eq!(
        rows(&document),
        [
            "Boat ¦ Day ¦ Time ¦ Share ¦ Value ¦ Lot",
            "Zoë; the elder ¦ 4 Mar 2025 ¦ 06:30 ¦ 12.5% ¦ £1,234.50 ¦ 0007",
            "Zoë; the elder ¦ 5 Mar 2025 ¦ 18:05 ¦ 87.5% ¦ -£20.00 ¦ 0042",
            "Item ¦ Result",
            "a | b ¦ 0.3",
            r#"<a href="https://harbour.test/rules">Rules</a> ¦ #DIV/0!"#,
        ]
    );
    assert!(!document.body.contains("Hidden") && document.warnings[0].contains("hidden"));
}

#[test]
fn built_in_formats_booleans_and_inline_strings_are_read() {
    let formats = [
        r#"_(&quot;$&quot;* #,##0.00_);_(&quot;$&quot;* \(#,##0.00\);_(&quot;$&quot;* &quot;-&quot;??_);_(@_)"#,
        "yyyy&quot;年&quot;m&quot;月&quot;d&quot;日&quot;;@",
        r"#,##0.00\ [$€-407]",
        "[h]:mm",
    ];
    let own: String = formats
        .iter()
        .zip(164..)
        .map(|(code, id)| format!(r#"<numFmt numFmtId="{id}" formatCode="{code}"/>"#))
        .collect();
    let used: String = [0, 14, 9, 164, 165, 166, 167].map(|id| format!(r#"<xf numFmtId="{id}"/>"#)).concat();
    let styles = format!("<styleSheet><numFmts>{own}</numFmts><cellXfs>{used}</cellXfs></styleSheet>");
    let numbers: String = ["4006381333931", "45720", "0.07", "-1234.5", "45720", "9.5", "1.5"]
        .iter()
        .enumerate()
        .map(|(style, value)| format!(r#"<c s="{style}"><v>{value}</v></c>"#))
        .collect();
    let others = r#"<c t="b"><v>1</v></c><c><f>SUM(A1)</f><v/></c><c t="inlineStr"><is><t>a_x0021_</t><rPh><t>reading</t></rPh></is></c>"#;
    let document =
        read(ledger(&format!("<sheetData><row>{numbers}{others}</row></sheetData>"), &[("xl/styles.xml", &styles)]))
            .unwrap();
    assert_eq!(
        rows(&document),
        ["4006381333931 ¦ 2025-03-04 ¦ 7% ¦ $(1,234.50) ¦ 2025年3月4日 ¦ 9.50 € ¦ 36:00 ¦ TRUE ¦ =SUM(A1) ¦ a!"]
    );
    assert!(document.warnings.iter().any(|warning| warning.contains("formulas")));
}

#[test]
fn a_header_of_two_rows_becomes_one() {
    let row = |cells: [&str; 3]| {
        format!("<row>{}</row>", cells.map(|text| format!(r#"<c t="str"><v>{text}</v></c>"#)).concat())
    };
    let cells = [["Berth", "Fee", ""], ["", "Summer", "Winter"], ["North", "18", "9"]].map(row).concat();
    let merges = r#"<mergeCells><mergeCell ref="A1:A2"/><mergeCell ref="B1:C1"/></mergeCells>"#;
    let document = read(ledger(&format!("<sheetData>{cells}</sheetData>{merges}"), &[])).unwrap();
    assert_eq!(rows(&document), ["Berth ¦ Fee Summer ¦ Fee Winter", "North ¦ 18 ¦ 9"]);
}

#[test]
fn distant_cells_and_huge_merges_are_compacted() {
    let sheet = r#"<sheetData><row r="1"><c r="A1"><v>1</v></c><c r="XFD1"><v>2</v></c></row><row r="1048576"><c r="A1048576"><v>3</v></c></row></sheetData>
        <mergeCells><mergeCell ref="XFD1:XFD1048576"/></mergeCells>"#;
    assert_eq!(rows(&read(ledger(sheet, &[])).unwrap()), ["1 ¦ 2", "3 ¦ 2"]);
}

#[test]
fn a_zip_bomb_is_refused_whatever_size_it_declares() {
    let mut bomb = letter(&" ".repeat(51 << 20));
    assert!(
        bomb.len() < 300_000 && matches!(read(&bomb), Err(Error::TooLarge(message)) if message.contains("unpacks"))
    );
    let last_entry = memchr::memmem::rfind(&bomb, b"PK\x01\x02").unwrap();
    bomb[last_entry + 24..][..4].copy_from_slice(&1000u32.to_le_bytes());
    assert!(read(&bomb).is_err());
}

#[test]
fn deep_nesting_entities_and_an_endlessly_reused_string_are_bounded() {
    assert!(matches!(read(letter(&("<sdt>".repeat(50_000) + &"</sdt>".repeat(50_000)))), Err(Error::TooLarge(_))));
    let entities = r#"<!DOCTYPE document [<!ENTITY a "a">]><document><body>&a;</body></document>"#;
    assert_unreadable(read(edited("letter.docx", &[("word/document.xml", entities)])), "damaged");
    let strings = format!("<sst><si><t>{}</t></si></sst>", "a".repeat(1 << 20));
    let cells = format!("<sheetData>{}</sheetData>", r#"<row><c t="s"><v>0</v></c></row>"#.repeat(5000));
    assert!(assert_truncated(read(ledger(&cells, &[("xl/sharedStrings.xml", &strings)]))).body.len() < 30 << 20);
}

#[test]
fn a_truncated_file_is_reported() {
    for name in ["letter.docx", "ledger.xlsx"] {
        let bytes = fixture(name);
        assert_unreadable(read(&bytes[..bytes.len() * 3 / 4]), "cut short");
        assert_unreadable(read_as(crate::formats::content_type_for_name(name).unwrap(), &bytes[..20]), "cut short");
    }
    assert_eq!(rendered(&read(letter("")).unwrap()), "");
}

#[test]
fn text_in_a_symbol_font_is_read_as_it_is_drawn() {
    let run = |font: &str, text: &str| format!(r#"<r><rPr><rFonts ascii="{font}"/></rPr><t>{text}</t></r>"#);
    let styles = r#"<styles><style styleId="Greek"><rPr><rFonts hAnsi="Symbol"/></rPr></style></styles>"#;
    let body = [
        run("Symbol", "5 m") + &run("Arial", "g, 5 mg"),
        run("Symbol", "\u{F06D}\u{F0A3}\u{F0B1}\u{F032} ³ W µ β"),
        run("Wingdings", "ü\u{F0FD}!"),
        r#"<r><rPr><rStyle val="Greek"/></rPr><t>D</t></r><r><sym font="Symbol" char="F0E5"/><sym font="Symbol" char="3C"/></r>"#.into(),
        r#"<pPr><pStyle val="Greek"/></pPr><r><t>l</t></r>"#.into(),
        r#"<pPr><rPr><rFonts ascii="Symbol"/></rPr></pPr><r><t>mg</t></r>"#.into(),
    ];
    let body = format!("<document><body><p>{}</p></body></document>", body.join("</p><p>"));
    let document = read(edited("letter.docx", &[("word/document.xml", &body), ("word/styles.xml", styles)])).unwrap();
    assert_eq!(
        rendered(&document),
        "<p>5 μg, 5 mg</p><p>μ≤±2 ≥ Ω µ β</p><p>✓☒\u{FFFD}</p><p>Δ∑&lt;</p><p>λ</p><p>mg</p>"
    );
}

/// A value as a sheet shows it, in a format that is given by its code or by `id:` and its number.
fn displayed(format: &str, value: &str) -> String {
    let (id, code) = (format.strip_prefix("id:").unwrap_or("164"), quick_xml::escape::escape(format));
    let styles = format!(
        r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="{code}"/></numFmts><cellXfs><xf numFmtId="{id}"/></cellXfs></styleSheet>"#
    );
    let sheet = format!("<sheetData><row><c><v>{value}</v></c><c><v>{value}</v></c></row></sheetData>");
    rows(&read(ledger(&sheet, &[("xl/styles.xml", &styles)])).unwrap()).concat().split(" ¦ ").next().unwrap().to_owned()
}

#[test]
fn a_format_never_changes_what_a_number_is() {
    let scaled = r#"[>=1000000]0.0,,"M";[>=1000]0,"K";0"#;
    let cases = [
        ("0.00;[Red]0.00", "-12.5", "-12.50"),
        ("#,##0;(#,##0)", "-1234", "(1,234)"),
        ("0;-0;\"nil\"", "0", "nil"),
        ("0.0;@", "-2", "-2.0"),
        ("[<0]0.0;0.0", "-2", "-2.0"),
        ("0.00", "-0.001", "0.00"),
        ("0.00E+00;(0.00E+00)", "-1234", "(1.23E+03)"),
        ("# ?/?", "-1.5", "-1 1/2"),
        ("\"$\"General", "-7.25", "-$7.25"),
        ("General\" kg\"", "123456789012.5", "123456789012.5 kg"),
        ("[Red]General", "4006381333931", "4006381333931"),
        ("@", "4006381333931", "4006381333931"),
        (scaled, "-5", "-5"),
        (scaled, "1999", "2K"),
        (scaled, "2550000", "2.6M"),
        ("#,##0", "1e20", "100,000,000,000,000,000,000"),
        ("0%", "1e18", "100000000000000000000%"),
        ("0.00", "1.005", "1.01"),
        ("0.00", "9.995", "10.00"),
        ("0.0%", "0.1445", "14.5%"),
        ("0", "0.5", "1"),
        ("0.00", "0.004", "0.00"),
        ("0.00", "123456789012345", "123456789012345.00"),
        ("0.000000000000", "0.123456789012", "0.123456789012"),
        ("0.00E+00", "99999", "1.00E+05"),
        ("0.0E+00\" m\"", "0.000125", "1.3E-04 m"),
        ("##0.0E+0", "12345", "12.3E+3"),
        ("000-0000", "12345", "001-2345"),
        ("yyyy-mm-dd hh:mm:ss", "45720.999999", "2025-03-05 00:00:00"),
        ("yyyy-mm-dd", "45720.9999", "2025-03-04"),
        ("yyyy-mm-dd", "2958465.5", "9999-12-31"),
        ("yyyy-mm-dd", "-3", "-3"),
        ("yyyy-mm-dd", "20250304", "20250304"),
        ("d mmm yyyy_)", "45720", "4 Mar 2025"),
        ("yyyy-mm-dd hh:mm", "-0.25", "-0.25"),
        ("h:mm", "-0.25", "-6:00"),
        ("[h]:mm", "-1.0625", "-25:30"),
        ("[$-411]ggge\"年\"m\"月\"d\"日\"", "45720", "2025-03-04"),
        ("id:56", "45720", "2025-03-04"),
        ("id:56", "0.75", "18:00:00"),
    ];
    let shown = cases.map(|(format, value, expected)| (format, value, expected, displayed(format, value)));
    let wrong: Vec<_> = shown.iter().filter(|(_, _, expected, shown)| expected != shown).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn web_page_heuristics_do_not_change_word_text() {
    let raised = r#"<r><rPr><vertAlign val="superscript"/></rPr><t>12</t></r>"#;
    let document =
        read(letter(&format!(r"<p><r><t>A fine of $450</t></r>{raised}<r><t> in \(a\b\)</t></r></p>"))).unwrap();
    assert_shows(&document, &[r"<p>A fine of $450<sup>12</sup> in \(a\b\)</p>"]);
    let cell = |text: &str| format!("<tc><p><r><t>{text}</t></r></p><p><r><t>more</t></r></p></tc>");
    let row = |note: &str| format!("<tr>{}{}</tr>", cell("North"), cell(note));
    let table = format!("<tbl>{}{}</tbl>", row("Notes"), row(&"A long note. ".repeat(600)));
    assert_eq!(rows(&read(letter(&table)).unwrap()).len(), 2);
}

#[test]
fn a_sheet_that_is_too_long_to_unpack_is_cut_after_a_row() {
    let row = format!(r#"<row><c t="str"><v>North</v></c><c><v>18</v></c></row><!--{}-->"#, " ".repeat(1 << 20));
    let document = assert_truncated(read(ledger(&format!("<sheetData>{}</sheetData>", row.repeat(26)), &[])));
    assert_eq!(rows(&document), ["North ¦ 18"; 24]);
}

#[test]
fn text_in_the_colour_of_its_background_or_off_the_page_is_left_out() {
    let run = |colour: &str, text: &str| format!(r#"<r><rPr><color val="{colour}"/></rPr><t>{text}</t></r>"#);
    let shaded = |fill: &str| format!(r#"<shd val="clear" fill="{fill}"/>"#);
    let cell = |properties: &str, run: &str| format!("<tbl>{properties}<tr><tc><p>{run}</p></tc></tr></tbl>");
    let boxed = |offset: i64, text: &str| {
        let position = format!("<positionH><posOffset>{offset}</posOffset></positionH><extent cx=\"900000\"/>");
        format!(
            "<p><r><drawing><anchor>{position}<txbxContent><p>{}</p></txbxContent></anchor></drawing></r></p>",
            run("FFFFFF", text)
        )
    };
    let body = [
        format!("<p>{}{}</p>", run("FFFFFF", "Obey"), run("auto", "One")),
        format!("<p><pPr>{}</pPr>{}{}</p>", shaded("000080"), run("FFFFFF", "Two"), run("000080", "Obey")),
        cell("", &run("FEFEFE", "Obey")),
        cell(r#"<tblPr><tblStyle val="Dark"/></tblPr>"#, &run("FFFFFF", "Three")),
        boxed(0, "Four"),
        boxed(-90_000_000, "Obey"),
        r#"<sectPr><pgSz w="11906" h="16838"/></sectPr>"#.to_owned(),
    ];
    let styles = format!(
        r#"<styles><style type="table" styleId="Dark"><tblStylePr><tcPr>{}</tcPr></tblStylePr></style></styles>"#,
        shaded("202020")
    );
    let body = format!("<document><body>{}</body></document>", body.concat());
    let document = read(edited("letter.docx", &[("word/document.xml", &body), ("word/styles.xml", &styles)])).unwrap();
    assert_eq!(rendered(&document), "<p>One</p><p>Two</p><p>Three</p><p>Four</p>");
}

#[test]
fn headers_and_footers_come_once_with_their_section_and_without_page_numbers() {
    let paragraph = |text: &str| format!("<p><r><t>{text}</t></r></p>");
    let number = r#"<p><r><t>Page </t></r><fldSimple instr=" PAGE "><r><t>1</t></r></fldSimple></p>"#;
    let parts = [
        ("header", paragraph("In thousands")),
        ("header", paragraph("In millions")),
        ("footer", paragraph("Account 5512") + number),
        ("header", paragraph("Unused")),
    ];
    let links: String = parts
        .iter()
        .enumerate()
        .map(|(id, (kind, _))| format!(r#"<Relationship Id="{id}" Type="x/{kind}" Target="{id}.xml"/>"#))
        .collect();
    let section = |header: usize| {
        format!(
            r#"<sectPr><headerReference id="{header}"/><headerReference type="first" id="3"/><footerReference id="2"/></sectPr>"#
        )
    };
    let body = format!(
        "<document><body><p><pPr>{}</pPr><r><t>12</t></r></p>{}{}</body></document>",
        section(0),
        paragraph("34"),
        section(1)
    );
    let mut files = vec![
        ("word/document.xml".to_owned(), body),
        ("word/_rels/document.xml.rels".to_owned(), format!("<Relationships>{links}</Relationships>")),
    ];
    files.extend(
        parts.iter().enumerate().map(|(id, (_, text))| (format!("word/{id}.xml"), format!("<part>{text}</part>"))),
    );
    let files: Vec<(&str, &str)> = files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
    assert_eq!(
        rendered(&read(edited("letter.docx", &files)).unwrap()),
        "<p>In thousands</p><p>12</p><p>Account 5512</p><p>In millions</p><p>34</p>"
    );
}
