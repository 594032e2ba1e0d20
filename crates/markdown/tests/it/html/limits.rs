use hermes_markdown::{Error, Options, Page};

use super::{main_content, parse, whole_page};

/// Each of these overflows the stack or runs for minutes in a converter without limits.
#[test]
fn hostile_pages_are_converted_or_refused() {
    let numbered = |make: fn(usize) -> String| (0..5000).map(make).collect::<String>();
    for hostile in [
        "<div>".repeat(3000),
        "<blockquote><ul><li>word ".repeat(1000),
        "<table><tr><td>cell ".repeat(1000),
        "<math><mrow>".repeat(1000),
        "<div itemscope itemprop=a>".repeat(2000),
        "<x-a><template shadowrootmode=open><slot>".repeat(1000),
        "<div hidden id=S:0><template id=B:0></template></div>".into(),
        format!("<style>{}display:none</style><p class=a>", ".a, .a .a{& &{".repeat(1000)),
        format!("<div class=tsd-signature>a<br>{}</div>", "&nbsp;".repeat(20_000)),
        format!("<table><tr><td class=gutter>{}</table>", numbered(|n| format!("<td class=code>{n}"))),
        "<div class='note tabs CodeMirror' role=tablist>".repeat(1000),
        format!("<p {}>", numbered(|n| format!("a{n}=1 "))),
        numbered(|n| format!("<x-{n}></x-{n}>")),
        format!("<table><tr><th>a<th>b{}", "<tr><td colspan=1000 rowspan=65000>words<td>y".repeat(2000)),
        format!("<script type=application/ld+json>{}</script>", "{\"@graph\":[".repeat(20_000)),
    ] {
        for options in [Options::default(), whole_page()] {
            match Page::parse_str(&format!("<p>The tide turns at noon.</p>{hostile}"), None)
                .and_then(|page| page.convert(&options))
            {
                Ok(document) => assert!(document.body.len() < 100 + 10 * hostile.len(), "{}", &hostile[..40]),
                Err(error) => assert!(matches!(error, Error::TooLarge(_)), "{error}"),
            }
        }
    }
}

#[test]
fn text_below_the_depth_limit_is_kept_in_order() {
    let html =
        format!("{}<p>one</p><p hidden>secret</p><p>two</p>{}three", "<div>".repeat(1200), "</div>".repeat(1200));
    assert_eq!(main_content(&html).body, "one\n\ntwo\n\nthree\n");
}

#[test]
fn markdown_far_larger_than_its_page_is_refused() {
    let html = format!("<a href=/{}>{}", "x".repeat(8000), "<h2>a</h2>".repeat(10_000));
    assert!(matches!(parse(&html).convert(&whole_page()), Err(Error::TooLarge(_))));
}

#[test]
fn reopened_elements_cannot_multiply_their_attributes() {
    let html = format!("<p><b class='{}'>{}", "a ".repeat(50_000), "<p>x".repeat(1000));
    assert!(matches!(Page::parse_str(&html, None), Err(Error::TooLarge(_))));
}
