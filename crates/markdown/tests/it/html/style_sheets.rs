//! Linked style sheets, and the text that style sheets draw.

use hermes_markdown::{Origin, Page, Source, StyleSheet};
use url::Url;

use super::{check, parse, whole_page};

/// The Markdown of a page whose linked sheets have these paths and texts.
fn styled(html: &str, sheets: &[(&str, &str)]) -> String {
    let sheet = |&(path, css): &(&str, &str)| {
        let url = Url::parse("https://quay.example/").unwrap().join(path).unwrap();
        (StyleSheet::parse(css.as_bytes(), Source { url: Some(&url), content_type: None }), url)
    };
    let sheets: Vec<_> = sheets.iter().map(sheet).collect();
    let mut page = parse(html);
    page.apply_style_sheets(|url| sheets.iter().find(|(_, own)| own == url).map(|(sheet, _)| sheet));
    page.convert(&whole_page()).unwrap().body.trim_end().to_owned()
}

const LINK: &str = "<link rel=stylesheet href=/a.css>";

#[test]
fn only_sheets_that_a_screen_uses_are_listed() {
    let page = parse(
        "<link rel=stylesheet href=a.css><link rel=stylesheet href=a.css><link rel=stylesheet href=p.css media=print>\
         <link rel='alternate stylesheet' href=x.css><link rel=stylesheet href=b.css media=print onload=go()>\
         <link rel=stylesheet href=file:///c.css><link rel=icon href=i.png><style>@import url(/d.css);</style>",
    );
    let urls = page.style_sheet_urls();
    assert_eq!(urls.iter().map(Url::path).collect::<Vec<_>>(), ["/tides/a.css", "/tides/b.css", "/d.css"]);
}

#[test]
fn linked_and_imported_sheets_cascade_in_page_order() {
    let sheets = [
        ("/a.css", "@import 'css/b.css'; .old{text-decoration:line-through} .back{display:none}"),
        ("/css/b.css", "@import '../a.css'; .out{display:none}"),
    ];
    let html = format!(
        "{LINK}<style>.back{{display:block}}</style><p><i class=old>$9</i> $5<p class=out>Sold out<p class=back>Back"
    );
    assert_eq!(styled(&html, &sheets), "~~*$9*~~ $5\n\nBack");
    assert!(styled(&html, &[]).contains("Sold out"));
}

#[test]
fn content_that_a_script_would_reveal_stays() {
    let html = format!("{LINK}<html class=no-js><p>Ferries<div class=box><p>At six</div>");
    for css in [
        ".box{opacity:0} .box.seen{opacity:1}",
        ".box p{display:none} .box.open > p{display:block}",
        ".no-js .box{display:none}",
        "body{display:none}",
    ] {
        assert_eq!(styled(&html, &[("/a.css", css)]), "Ferries\n\nAt six", "{css}");
    }
    let parts = format!("<p class=part>{}", "The ferry leaves at six. ".repeat(8)).repeat(10);
    assert_eq!(styled(&format!("{LINK}{parts}"), &[("/a.css", ".part{display:none}")]).matches("six").count(), 80);
}

#[test]
fn a_drawn_sign_or_unit_stays_with_its_number() {
    let page = |css: &str, body: &str| format!("<style>{css}</style>{body}");
    check(&[
        (
            &page(r".a::before{content:'-'} .a:after{content:' \20AC'}", "Owed <b class=a>120</b> now"),
            "Owed **-120 €** now",
        ),
        (&page(".a::before{content:'-'} .b::before{content:'$'}", "at <u class=a><u class=b>5</u></u>"), "at -$5"),
        (&page("u::after{content:' ' attr(data-unit)}", "<u data-unit=kg>12</u>"), "12 kg"),
        (&page("p::after{content:'Expand'}", "<p>returns <u>u8</u>"), "returns u8"),
        (&page("i::before{content:'₽'}", "990 <i></i>"), "990₽"),
        (&page("u::before{content:'$'} .free::before{content:none}", "<u class=free>0</u>"), "0"),
        (&page("li::before{content:'-'} p::before{content:'- '}", "<li>5</li><p>6"), "- 5\n\n6"),
        (&page("u::before{content:'$'} u::after{content:'kg';display:none}", "<u>Free 2</u>"), "Free 2"),
    ]);
    let html = format!("<style>u::before{{content:'$'}}</style>{LINK}<u>5</u>");
    assert_eq!(styled(&html, &[("/a.css", "u::after{content:'/day'}")]), "$5/day");
}

#[test]
fn a_snapshot_gives_drawn_text_and_computed_styles() {
    let html =
        "<p>at <u data-hermes-before=- data-hermes-after=%>5</u> m<u data-hermes-style=vertical-align:super>2</u>";
    let body = |origin| Page::parse_as(html, None, origin).unwrap().convert(&whole_page()).unwrap().body;
    assert_eq!(body(Origin::Snapshot), "at -5% m<sup>2</sup>\n");
    assert_eq!(body(Origin::Http), "at 5 m2\n");
}
