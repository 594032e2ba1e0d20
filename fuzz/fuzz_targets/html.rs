//! No page may make the converter panic or hang, or put markup of its own into the Markdown.

#![no_main]

use hermes_markdown::{Options, Page, Provenance, Scope, Source, StyleSheet};
use pulldown_cmark::{Event, Options as Extensions, Parser, Tag};

const OUR_TAGS: [&str; 7] = ["br", "code", "del", "em", "strong", "sub", "sup"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let url = url::Url::parse("https://quay.example/tides?day=1").ok().filter(|_| bytes.len() % 4 != 0);
    let source = Source { url: url.as_ref(), content_type: None };
    let Ok(mut page) = Page::parse(bytes, source) else { return };
    // The input doubles as each of its linked style sheets.
    let sheet = StyleSheet::parse(bytes, source);
    page.apply_style_sheets(|_| Some(&sheet));
    _ = (page.refresh(), page.links(), page.visible_text(100));
    // The first line doubles as a selector.
    let selector = String::from_utf8_lossy(bytes).lines().next().and_then(|line| line.parse().ok());
    for options in [Options::default(), Options { scope: Scope::Page, selector, ..Options::default() }] {
        let Ok(document) = page.convert(&options) else { continue };
        let whole = document.with_front_matter(&Provenance::default());
        assert_eq!(whole.split_once("\n---\n\n").map(|(_, body)| body), Some(document.body.as_str()));
        let extensions = Extensions::ENABLE_TABLES | Extensions::ENABLE_STRIKETHROUGH | Extensions::ENABLE_FOOTNOTES;
        for event in Parser::new_ext(&document.body, extensions) {
            match event {
                Event::Html(html) | Event::InlineHtml(html) => {
                    assert!(OUR_TAGS.contains(&html.trim_matches(['<', '/', '>'])), "{html:?} in {:?}", document.body);
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    let scheme = url::Url::parse(&dest_url).map_or("http".to_owned(), |url| url.scheme().to_owned());
                    assert!(
                        ["http", "https", "mailto", "tel", "ftp"].contains(&scheme.as_str()),
                        "{:?}",
                        document.body
                    );
                }
                _ => {}
            }
        }
    }
});
