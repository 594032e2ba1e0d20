//! Content that is in a page's source, but not where or how a browser shows it.

use hermes_markdown::{Page, Source};
use url::Url;

use super::{check, markdown, parse, whole_page};

#[test]
fn a_frame_shows_its_srcdoc() {
    check(&[
        ("<p>a<iframe srcdoc='<title>T</title><b>b</b><p hidden>secret'></iframe>c", "a\n\n**b**\n\nc"),
        ("<iframe srcdoc='<p>a<iframe srcdoc=&quot;b&quot;></iframe>'></iframe>", "a\n\nb"),
        ("a<iframe hidden srcdoc=secret></iframe><iframe width=0 srcdoc=secret></iframe>", "a"),
    ]);
}

#[test]
fn a_style_sheet_applies_only_in_its_own_shadow_root_or_frame() {
    let hides = "<style>p{display:none}</style>";
    check(&[
        (
            &format!(
                "<x-a><template shadowrootmode=open>{hides}<p>secret</p><slot></slot></template><p>a</p></x-a><p>b"
            ),
            "a\n\nb",
        ),
        (&format!("{hides}<x-a><template shadowrootmode=open><p>a</p></template></x-a><p>secret"), "a"),
        (&format!("<iframe srcdoc='{hides}a<p>secret'></iframe><p>b"), "a\n\nb"),
    ]);
}

#[test]
fn a_body_that_a_script_reveals_is_kept() {
    let (story, other) = ("The ferry leaves at six. ".repeat(16), "The office is open. ".repeat(40));
    let shows =
        |html: String| markdown(&format!("<h1>Ferries</h1>{html}<footer>{}</footer>", &other[..120])).contains("six");
    assert!(shows(format!("<div id=a style='visibility:hidden;opacity:0'>{story}</div><script>go('a')</script>")));
    assert!(shows(format!("<div id=js_content style=display:none>{story}</div>")));
    assert!(shows(format!("<p>{other}<div id=rest hidden>{story}</div><script>$('#rest').show()</script>")));
    assert!(!shows(format!("<div style=visibility:hidden>{story}</div>")));
    assert!(!shows(format!("<div class=modal-content style=opacity:0>{story}</div>")));
    assert!(!shows(format!(
        "<p>{other}<div id=rest hidden>{story}</div><script>$('#rest').css('display','none')</script>"
    )));
}

#[test]
fn obfuscated_addresses_are_restored() {
    let hidden = "<a href=/cdn-cgi/l/email-protection data-cfemail=016041632f62>[email protected]</a>";
    check(&[
        (&format!("<pre>ssh {hidden}</pre>"), "```\nssh a@b.c\n```"),
        ("<a href=/cdn-cgi/l/email-protection#016041632f62>Write</a>", "[Write](mailto:a@b.c)"),
    ]);
}

#[test]
fn xhtml_may_close_any_element_by_itself() {
    let html = "<?xml version='1.0'?><html><head><script src='a.js'/><title/></head><body><b/>a<br/>b\
        <div hidden=''/><svg><path/></svg><p><![CDATA[c & d]]></p></body></html>";
    for content_type in [Some("application/xhtml+xml"), None] {
        let page = Page::parse(html.as_bytes(), Source { url: None, content_type }).unwrap();
        assert_eq!(page.convert(&whole_page()).unwrap().body, "a  \nb\n\nc & d\n");
    }
}

#[test]
fn a_links_query_is_in_the_pages_encoding() {
    let url = Url::parse("https://quay.example/").unwrap();
    let html = encoding_rs::GBK.encode("<a href='/港?q=港#港'>x</a>").0;
    let page = Page::parse(&html, Source { url: Some(&url), content_type: Some("text/html; charset=gbk") }).unwrap();
    assert_eq!(page.links()[0].0.as_str(), "https://quay.example/%E6%B8%AF?q=%B8%DB#%E6%B8%AF");
}

#[test]
fn a_long_base_cannot_multiply_the_links() {
    let links = parse(&format!("<base href=/{}/>{}", "a".repeat(8000), "<a href=b>c</a>".repeat(3000))).links();
    let bytes: usize = links.iter().map(|(url, _)| url.as_str().len()).sum();
    assert!((15 << 20..=16 << 20).contains(&bytes), "{bytes}");
}
