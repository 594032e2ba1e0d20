use super::{assert_shows, assert_truncated, assert_unreadable, fixture, read, read_as, rendered, rows};
use crate::document::{Error, Source};
use crate::formats::{Context, Format, convert_with};
use crate::options::Options;

#[test]
fn text_markdown_and_json_pass_through() {
    for (content_type, text) in [
        ("text/plain", "a_b *c*\r\n\t<d>\n"),
        ("text/markdown", "# Tides\n\n- high\n"),
        ("application/json", "{\"a\":  1.10}\n"),
    ] {
        assert_eq!(read_as(content_type, text).unwrap().body, text);
    }
    assert_eq!(read_as("text/markdown", "# The *tides*\n").unwrap().metadata.title.as_deref(), Some("The tides"));
    assert_eq!(read_as("text/plain; charset=gbk", b"\xB8\xDB\xBF\xDA").unwrap().body, "港口\n");
    assert_eq!(read_as("text/plain", "a\u{E0041}\x1B[2Jb").unwrap().body, "ab\n");
    assert_eq!(read_as("text/plain", "").unwrap().warnings, ["the file holds no text"]);
}

#[test]
fn a_table_is_the_same_however_it_was_saved() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let saved = [
        "Berth,Fee\nNörth,\"12,5\"\n".into(),
        "\u{FEFF}Berth;Fee\r\nNörth;12,5\r\n\r\n;\r\n".into(),
        "Berth\tFee\rNörth\t12,5".into(),
        "Berth\tFee\n\x1B[1;32mNörth\x1B[0m\t12,5".into(),
        "sep=|\nBerth|Fee\nNörth|12,5\n\x1A".into(),
        "Berth, Fee\nNörth , \"12,5\" \n".into(),
        "Fees, by berth\n\n;Berth;Fee;\n;Nörth;=\"12,5\";\n".into(),
        utf16("\u{FEFF}Berth\tFee\r\nNörth\t12,5\r\n"),
    ];
    for bytes in saved {
        let document = read_as("text/csv", &bytes).unwrap();
        assert_eq!(rows(&document), ["Berth ¦ Fee", "Nörth ¦ 12,5"], "{}", String::from_utf8_lossy(&bytes));
        assert_eq!(document.warnings, [""; 0]);
    }
}

#[test]
fn a_spreadsheet_export_keeps_its_title_and_its_values() {
    let document = read(fixture("ledger.csv")).unwrap();
    assert_shows(&document, &["<p>Landings in March</p>"]);
    assert_eq!(rows(&document)[1], "Zoë; the elder ¦ 4 Mar 2025 ¦ 06:30 ¦ 12.5% ¦ £1,234.50 ¦ 0007");
}

#[test]
fn notes_above_the_header_are_not_the_header() {
    let document = read_as("text/csv", "Account,1234\nPeriod,March\n\nDay,Payee,Out,In\n4,Ice,12,\n").unwrap();
    assert_shows(&document, &["<p>Account 1234</p><p>Period March</p>"]);
    assert_eq!((rows(&document)[0].as_str(), document.warnings.len()), ("Day ¦ Payee ¦ Out ¦ In", 0));
}

#[test]
fn values_stay_text_and_stay_in_their_cells() {
    let document = read_as("text/csv", "a,b\n\"x\ny\",\"say \"\"*hi*\"\"\"\n<i>|,\"6\\\" nail\"\n").unwrap();
    assert_eq!(rows(&document)[1..], ["x<br>y ¦ say \"*hi*\"", "&lt;i&gt;| ¦ 6\" nail"]);
    assert_eq!(rows(&read_as("text/csv", ",total\nNorth,1\n").unwrap()), [" ¦ total", "North ¦ 1"]);
    assert_shows(&read_as("text/csv", "Name\nAnn; the elder\nBo\nCy\n").unwrap(), &["Name", "Ann; the elder", "Cy"]);
}

#[test]
fn a_malformed_table_keeps_its_values_and_names_the_line() {
    let unclosed = read_as("text/csv", "a,b\n\"open,1\nnext,2\n").unwrap();
    assert_eq!(rows(&unclosed)[1..], ["\"open ¦ 1", "next ¦ 2"]);
    assert!(unclosed.warnings[0].contains("line 2"));
    let ragged = read_as("text/csv", "a,b\n1,2\n3,4,5\n6\n").unwrap();
    assert_eq!(rows(&ragged)[2..], ["3 ¦ 4 ¦ 5", "6 ¦  ¦ "]);
    assert!(ragged.warnings[0].contains("row 3"));
}

#[test]
fn a_very_wide_table_becomes_several_that_repeat_its_first_column() {
    let row = |label: &str, prefix: &str| (1..=300).fold(label.to_owned(), |row, day| format!("{row},{prefix}{day}"));
    let rows = rows(&read_as("text/csv", format!("{}\n{}\n", row("Boat", "Day "), row("Tern", ""))).unwrap());
    assert!(
        rows[2].starts_with("Boat ¦ Day 256 ¦ ") && rows[3].starts_with("Tern ¦ 256 ¦ ") && rows[3].ends_with(" ¦ 300")
    );
}

#[test]
fn a_table_with_too_many_cells_is_cut_after_a_row() {
    let sparse = format!("{}\n{}", "a,".repeat(2000), "b\n".repeat(2000));
    let document = assert_truncated(read_as("text/csv", sparse));
    assert!(document.body.lines().all(|row| row.is_empty() || row.starts_with("| ") && row.ends_with(" |")));
}

const RSS: &str = r#"
<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/"><channel><title>Quay & news</title>
<item><title>Ice&nbsp;in Vec&lt;T&gt;</title><link>https://harbour.test/news/ice?a=1&b=2</link>
<pubDate>Tue, 04 Mar 2025 06:30:00 +0100</pubDate><description>Short.</description>
<content:encoded><![CDATA[<h1>Thick</h1><p>See <a href="map">the map</a> &amp; go.<div hidden><script>]]></content:encoded></item>
<item><title>Thaw</title><guid>https://harbour.test/thaw</guid><description>&lt;b&gt;Soon&lt;/b&gt;</description>
<enclosure url="https://harbour.test/thaw.mp3" type="audio/mpeg" length="1"/></item>
</channel></rss>"#;

#[test]
fn an_rss_feed_is_read_despite_common_errors() {
    let document = read(RSS).unwrap();
    assert_eq!((document.metadata.title.as_deref(), document.incomplete), (Some("Quay & news"), false));
    assert_shows(
        &document,
        &[
            r#"<h2><a href="https://harbour.test/news/ice?a=1&amp;b=2">Ice in Vec&lt;T&gt;</a></h2><p>2025-03-04 05:30 UTC</p><h3>Thick</h3>"#,
            r#"See <a href="https://harbour.test/news/map">the map</a> &amp; go."#,
            r#"<a href="https://harbour.test/thaw">Thaw</a>"#,
            "thaw.mp3",
            "<strong>Soon</strong>",
        ],
    );
}

#[test]
fn an_atom_feed_keeps_its_encoding_and_the_types_of_its_texts() {
    let atom = r#"<?xml version="1.0" encoding="GB2312"?><feed xmlns="http://www.w3.org/2005/Atom"><title>港口</title>
        <entry><title type="html">Q&amp;amp;A</title><link rel="edit" href="/edit"/><link href="/qa"/>
        <author><name>Ann</name></author><summary>a &lt;b&gt; c</summary></entry>
        <entry><title>Two</title><content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><em>Yes</em></div></content></entry></feed>"#;
    let document = read(encoding_rs::GBK.encode(atom).0).unwrap();
    assert_shows(
        &document,
        &[
            "<h1>港口</h1>",
            r#"<a href="https://harbour.test/qa">Q&amp;A</a></h2><p>Ann</p><p>a &lt;b&gt; c</p>"#,
            "<em>Yes</em>",
        ],
    );
}

#[test]
fn a_truncated_feed_gives_its_complete_entries_and_says_so() {
    let truncated = read(&RSS[..RSS.find("<guid>").unwrap()]).unwrap();
    assert!(truncated.incomplete && rendered(&truncated).contains("Thick") && !truncated.body.contains("Thaw"));
    assert_unreadable(read(&RSS[..RSS.find("<pubDate>").unwrap()]), "cut short");
    assert!(matches!(read(format!("<rss>{}", "<a>".repeat(100_000))), Err(Error::TooLarge(_))));
}

#[test]
fn entities_that_a_feed_declares_are_never_expanded() {
    let feed = r#"<?xml version="1.0"?><!DOCTYPE rss [<!ENTITY a "expanded">]><rss version="2.0"><channel><title>&a;</title></channel></rss>"#;
    assert!(!read(feed).unwrap().body.contains("expanded"));
}

#[test]
fn raw_markup_in_a_feed_loses_no_text() {
    let rss = r#"<rss version="2.0"><channel><title>Quay</title>
        <item><title>Ice <b>and</b> snow</title><author>Ann <ann@harbour.test></author>
        <description>Fee: <b>18</b> a night,<br>if length < 12 &amp; Vec<T> &nbsp;fits. <![CDATA[<i>Pay</i> first.]]></description></item>
        <item><title>Depth < 3 in Vec<T></title><description>One < two</description></item>
        <item><title>Last</title><description><p>Open<p>Closed</description></item></channel></rss>"#;
    let document = read(rss).unwrap();
    assert_eq!(document.warnings, [""; 0]);
    assert_shows(
        &document,
        &[
            "<h2>Ice and snow</h2>",
            "Fee: <strong>18</strong> a night,",
            "if length &lt; 12 &amp; Vec&lt;T&gt;",
            "<em>Pay</em> first.",
            "<h2>Depth &lt; 3 in Vec&lt;T&gt;</h2><p>One &lt; two</p>",
            "<p>Open</p><p>Closed</p>",
        ],
    );
    let atom = r#"<feed xmlns="http://www.w3.org/2005/Atom"><title>Quay</title>
        <entry><title>A</title><summary>Due <em>today</em> at 9</summary></entry>
        <entry><title>B</title><content type="xhtml"><div>High<hr>Low</div></content></entry></feed>"#;
    assert_shows(&read(atom).unwrap(), &["Due <em>today</em> at 9", "<p>High</p><hr /><p>Low</p>"]);
}

#[test]
fn one_column_of_numbers_keeps_its_commas() {
    for values in [["12,50", "7", "-1.234,5"], ["3", "0,5 %", "1 200,00 €"], ["1,234", "$1,234,567.50", "n/a"]] {
        for content_type in ["text/csv", "text/tab-separated-values"] {
            let document = read_as(content_type, format!("Fee\r\n{}\r\n", values.join("\r\n"))).unwrap();
            assert_eq!(
                (rows(&document), document.warnings.len()),
                ([&["Fee"], &values[..]].concat().into_iter().map(String::from).collect(), 0)
            );
        }
    }
    let bare = read_as("text/csv", "12,5\n7,25\n").unwrap();
    assert_shows(&bare, &["12,5", "7,25"]);
    assert!(bare.warnings[0].contains("no header"));
    for table in ["x,y\n12,5\n", "x, y\n12,5\n", "Points\nx,y\n12,5\n", "x, y\n3, 4\n12,5\n"] {
        assert_eq!(rows(&read_as("text/csv", table).unwrap()).last().unwrap(), "12 ¦ 5", "{table}");
    }
}

#[test]
fn a_log_loses_every_kind_of_terminal_sequence_and_no_text() {
    for (log, text) in [
        ("\x1B[38:2::255:0:0m错误\x1B[0m: é\r\n", "错误: é\r\n"),
        ("see \x1B]8;;https://a.test/\x1B\\E42\x1B]8;;\x1B\\ now\n", "see E42 now\n"),
        ("\x1B]0;window title\x07\x1B(B\x1B[?25l\x1B7done\t1\n", "done\t1\n"),
        ("cut \x1B]8;;https://a.te\nnext line\n", "cut \nnext line\n"),
    ] {
        assert_eq!(read_as("text/plain", log).unwrap().body, text);
    }
}

#[test]
fn web_page_heuristics_do_not_change_csv_values() {
    let long = "The ferry leaves from the north quay at dawn. ".repeat(200);
    for value in [r"\(north\south\)", r"C:\[old\tides\]", "$$5$$", "Copy", "¶", long.trim_end()] {
        let document = read_as("text/csv", format!("Name,Value,Fee\nberth,{value},120\n")).unwrap();
        assert_eq!(rows(&document), ["Name ¦ Value ¦ Fee".to_owned(), format!("berth ¦ {value} ¦ 120")]);
    }
}

#[test]
fn a_long_base_url_cannot_multiply_a_feed() {
    let feed = |base: &str, entries: &str| {
        format!(r#"<feed xmlns="http://www.w3.org/2005/Atom" xml:base="https://a.test/{base}/">{entries}</feed>"#)
    };
    let entry = r#"<entry><title>Ice</title><link href="ice"/></entry>"#;
    assert!(matches!(read(feed(&"a".repeat(200_000), &entry.repeat(4000))), Err(Error::TooLarge(_))));
    let context = Context { max_bytes: 10_000, ..Context::default() };
    let long = feed(&"a".repeat(1000), &entry.repeat(1000));
    let document =
        assert_truncated(convert_with(Format::Feed, long.as_bytes(), Source::default(), &Options::default(), &context));
    assert!(document.body.len() < 12_000);
}
