use super::super::main_content;
use super::{ENGLISH, paragraphs};

const MENU: &str =
    "<a href=index.html>Clutter home</a> <a href=install.html>Clutter install</a> <a href=api.html>Clutter API</a>";

/// The text of a manual page, with the kinds of block that a block-by-block choice loses.
fn authored() -> String {
    let entry = |number: usize| {
        format!(
            "<h3 id=weigh-{number}>Scale {number}</h3><p>Weighs crate {number}.</p><pre>weigh({number})</pre>\
             <div class=version><p>New in version 3.2.</p></div>"
        )
    };
    format!(
        "<h1 id=top>Scales</h1>{}{}<aside class=sidebar><p>The key hangs behind the door.</p></aside>\
         <details><summary>Why twice?</summary><p>Ice melts.</p></details>\
         <div id=menu><h2>Menu</h2><p>The menu of the scale has two entries, which are described above.</p></div>\
         <h2 id=more>See also</h2><ul><li><a href=ice.html>Ice</a><li><a href=tides.html>Tides</a><li><a href=fees.html>Fees</a></ul>",
        paragraphs(ENGLISH, 0..3),
        (0..8).map(entry).collect::<String>()
    )
}

#[test]
fn the_authored_region_is_kept_whole_in_any_layout() {
    let text = authored();
    for html in [
        format!("<nav>{MENU}</nav><main>{text}</main><footer>Clutter Ltd</footer>"),
        format!("<div class=navheader>{MENU}</div><div class=chapter>{text}</div><div class=navfooter>{MENU}</div>"),
        format!("<div class=nav-panel>{MENU}</div>{text}<div class=nav-panel>{MENU}</div>"),
        format!("<main><div class=sidebar>{MENU}</div><article>{text}</article><nav>{MENU}</nav></main>"),
    ] {
        let body = main_content(&format!("<title>Scales</title><link rel=stylesheet href=style.css>{html}")).body;
        assert_eq!(body.matches("New in version 3.2.").count(), 8, "{body}");
        for part in ["behind the door", "Why twice?", "Ice melts.", "## Menu", "two entries", "## See also", "[Fees]"] {
            assert!(body.contains(part), "{part} is not in {body}");
        }
        assert!(!body.contains("Clutter"), "{body}");
    }
}

#[test]
fn a_table_of_contents_and_a_second_copy_of_the_source_are_dropped() {
    let contents: String = (0..8).map(|n| format!("<li><a href=#weigh-{n}>Scale {n}</a>")).collect();
    let source =
        "<details><summary>Source code in <code>scales.py</code></summary><pre>def weigh(): pass</pre></details>";
    let text = authored().replacen("<h3", &format!("<ul>{contents}</ul>{source}<h3"), 1);
    let body = main_content(&format!("<meta name=generator content=mkdocs-1.6><main>{text}</main>")).body;
    assert_eq!(body.matches("Scale 5").count(), 1, "{body}");
    assert!(!body.contains("def weigh") && !body.contains("Source code"), "{body}");
}

#[test]
fn a_page_that_is_only_a_table_of_contents_keeps_it() {
    let contents: String = (0..8).map(|n| format!("<dt><a href=part{n}.html>Chapter {n}</a>")).collect();
    let html = format!(
        "<meta name=generator content='DocBook XSL'><div class=navheader>{MENU}</div>\
         <div class=part><h1>The harbour</h1><p>This part is for pilots.</p><div class=toc><dl>{contents}</dl></div></div>"
    );
    let body = main_content(&html).body;
    assert!(body.contains("Chapter 7") && body.contains("for pilots") && !body.contains("Clutter"), "{body}");
}
