use hermes_markdown::{Error, Options, Page, Selector, Source, decode_text};

use super::parse;

#[test]
fn encodings_follow_the_standard_and_then_a_guess() {
    let text = "港口办公室在黎明时分开门，第一批渔船从外海归来。每一箱鱼都要称两次。";
    let gbk = |html: &str| encoding_rs::GBK.encode(html).0.into_owned();
    let utf16 = format!("\u{FEFF}<p>{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, content_type) in [
        (gbk(&format!("<meta charset=gb2312><p>{text}")), None),
        (gbk(&format!("<meta charset=big5><p>{text}")), Some("text/html; Charset=\"GBK\"")),
        (gbk(&format!("<!-- <meta charset=big5> --><p>{text}")), None),
        (gbk(&format!("<?xml version='1.0' encoding='gbk'?><p>{text}")), None),
        (format!("<meta charset=utf-16><p>{text}").into_bytes(), None),
        ([b"<meta charset=utf-8><!--\xA9--><p>", text.as_bytes()].concat(), None),
        (utf16, Some("text/html; charset=gbk")),
    ] {
        assert_eq!(Page::parse(&bytes, Source { url: None, content_type }).unwrap().visible_text(1000), text);
    }
    assert_eq!(decode_text(&gbk(text), Source::default()), text);
}

#[test]
fn refreshes_are_read_as_browsers_read_them() {
    let refresh = |content: &str| {
        let refresh = parse(&format!("<meta http-equiv=Refresh content=\"{content}\">")).refresh()?;
        Some((refresh.delay.as_secs(), refresh.url.path().to_owned()))
    };
    assert_eq!(refresh("0; URL = '/next' x"), Some((0, "/next".into())));
    assert_eq!(refresh("2.9,/next"), Some((2, "/next".into())));
    assert_eq!((refresh("5"), refresh("soon; url=/next")), (None, None));
    assert_eq!(parse("<noscript><meta http-equiv=refresh content='0;/plain'></noscript>").refresh(), None);
}

#[test]
fn a_selector_converts_only_its_matches() {
    let page = parse(
        "<h1>T</h1><p>a <b>1</b> b <b>2</b></p><ol><li>x<li class=k>y</ol><table><tr><th>A<th>B<tr><td>1<td>2<tr class=k><td>3<td>4</table>",
    );
    let convert = |css: &str| {
        page.convert(&Options { selector: Some(css.parse().unwrap()), ..Options::default() })
            .map(|document| document.body)
    };
    assert_eq!(convert("p:has(b) > B").unwrap(), "**1**\n\n**2**\n");
    assert_eq!(convert("tr.k").unwrap(), "| A | B |\n| --- | --- |\n| 3 | 4 |\n");
    assert_eq!(convert("li:nth-child(2)").unwrap(), "2. y\n");
    assert_eq!(convert("nav"), Err(Error::SelectorNotFound("nav".into())));
    for bad in ["", "p >", "a[", "//p", "p:contains(a)", &":is(".repeat(1000)] {
        assert!(bad.parse::<Selector>().is_err(), "{bad}");
    }
}

#[test]
fn links_and_images_can_be_left_out() {
    let page = parse("<p>See <a href=/a>the chart</a> <img src=/c.png alt=Chart>");
    let document =
        page.convert(&Options { include_links: false, include_images: false, ..Options::default() }).unwrap();
    assert_eq!((document.body.as_str(), document.images[0].path()), ("See the chart\n", "/c.png"));
    assert_eq!(page.links()[0].1, "the chart");
}

#[test]
fn without_an_address_relative_links_stay_as_they_are() {
    let page = Page::parse_str("<p>See <a href='../a b'>this</a> and <a href='x:y'>that</a>.", None).unwrap();
    assert_eq!(page.convert(&Options::default()).unwrap().body, "See [this](../a%20b) and that.\n");
}
