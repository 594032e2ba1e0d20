//! The `html` format: the page's content as plain HTML, without scripts, styles or attributes.
//!
//! It is rendered from the Markdown, so both formats always have the same content, and a PDF has HTML too.

use pulldown_cmark::{Event, Options, Parser, Tag};
use url::Url;

/// The tags that our Markdown uses where Markdown has no syntax.
const OWN_TAGS: [&str; 5] = ["<br>", "<sup>", "</sup>", "<sub>", "</sub>"];

pub fn from_markdown(markdown: &str) -> String {
    let extensions =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_FOOTNOTES | Options::ENABLE_TASKLISTS;
    let mut html = String::with_capacity(markdown.len() * 3 / 2);
    pulldown_cmark::html::push_html(&mut html, Parser::new_ext(markdown, extensions).map(sanitize));
    html
}

/// A Markdown file is returned as its site wrote it, so it may contain any HTML and any link.
fn sanitize(mut event: Event<'_>) -> Event<'_> {
    if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = &mut event
        && Url::parse(dest_url).is_ok_and(|url| !matches!(url.scheme(), "http" | "https" | "mailto" | "tel"))
    {
        *dest_url = "".into();
    }
    match event {
        Event::Html(html) | Event::InlineHtml(html) if !OWN_TAGS.contains(&&*html) && !is_page_marker(&html) => {
            Event::Text(html)
        }
        event => event,
    }
}

fn is_page_marker(html: &str) -> bool {
    let number = html.trim().strip_prefix("<!-- Page ").and_then(|rest| rest.strip_suffix(" -->"));
    number.is_some_and(|number| number.parse::<u32>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::from_markdown;

    #[test]
    fn structure_is_kept() {
        let html =
            from_markdown("<!-- Page 2 -->\n\n| Fee |\n|---|\n| ~~9~~ 8<br>m<sup>2</sup> [map](https://a.test/) |\n");
        assert!(html.starts_with("<!-- Page 2 -->"), "{html}");
        assert!(
            html.contains(r#"<td><del>9</del> 8<br>m<sup>2</sup> <a href="https://a.test/">map</a></td>"#),
            "{html}"
        );
    }

    #[test]
    fn a_pages_own_markup_stays_text() {
        let html = from_markdown("<script>go()</script>\n\nA <img src=x onerror=go()> and [a link](JavaScript:go()).");
        assert!(
            !html.contains("<script") && !html.contains("<img") && html.contains(r#"<a href="">a link</a>"#),
            "{html}"
        );
    }
}
