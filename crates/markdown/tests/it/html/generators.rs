//! Markup that is particular to one documentation generator.

use super::check;

#[test]
fn boxes_of_docfx_aws_confluence_docsy_and_doxygen_are_notes() {
    check(&[
        ("<div class=WARNING><p>Warning<p>Copy.</div>", "> Warning\n>\n> Copy."),
        (
            "<div class='awsdocs-note awsdocs-important'><div class=awsdocs-note-title><h6>Important</h6></div><div><p>Copy.</div></div>",
            "> **Important**\n>\n> Copy.",
        ),
        (
            "<div class='confluence-information-macro confluence-information-macro-warning'><div><p>Copy.</div></div>",
            "> **Warning**\n>\n> Copy.",
        ),
        ("<div class='alert alert-primary'><h4 class=alert-heading>Advice</h4>Copy.</div>", "> **Advice**\n>\n> Copy."),
        ("<dl class=deprecated><dt>Deprecated<dd>Copy.</dl>", "> **Deprecated**\n>\n> Copy."),
    ]);
}

#[test]
fn a_docbook_note_with_an_icon_is_not_a_table() {
    check(&[(
        "<div class=warning><table><tr><td rowspan=2><img alt='[Warning]' src=w.png><th>Warning<tr><td><p>Copy.<pre>cp a b</pre></table></div>",
        "> ![\\[Warning\\]](https://quay.example/tides/w.png) Warning\n>\n> Copy.\n>\n> ```\n> cp a b\n> ```",
    )]);
}

#[test]
fn vitepress_code_has_no_label_and_no_line_numbers() {
    check(&[(
        "<div class=language-js><span class=lang>js</span><pre><code>a()</code></pre>\
         <div class=line-numbers-wrapper><span>1</span><br></div></div>",
        "```js\na()\n```",
    )]);
}

#[test]
fn two_versions_of_an_example_do_not_run_together() {
    check(&[(
        "<pre><input type=checkbox checked><code class='language-js mjs'>a()</code><code class='language-js cjs'>b()</code></pre>",
        "```js\na()\n\nb()\n```",
    )]);
}

#[test]
fn an_asciidoctor_checklist_keeps_its_boxes() {
    check(&[(
        "<ul class=checklist><li><p><i class='fa fa-check-square-o'></i> Linux<li><p><i class='fa fa-square-o'></i> Solaris</ul>",
        "- [x] Linux\n- [ ] Solaris",
    )]);
}

#[test]
fn a_doxygen_listing_is_code_without_numbers_and_tooltips() {
    check(&[(
        "<div class=fragment><div class=line><span class=lineno>  1</span>if tide:</div>\n\
         <div class=line><span class=lineno>  2</span>  sail()</div>\n<div class=ttc><div>Sets sail.</div></div>\n</div>",
        "```\nif tide:\n  sail()\n```",
    )]);
}

#[test]
fn the_name_of_a_highlighter_is_not_a_language() {
    for highlighter in ["highlightjs", "rouge", "CodeRay"] {
        let html = format!("<pre class='{highlighter} highlight'><code data-lang=java>a()</code></pre>");
        check(&[(html.as_str(), "```java\na()\n```")]);
    }
}

#[test]
fn a_texinfo_definition_is_an_entry() {
    let wanted = "## `Function: car a_cell`\n\nReturns it.";
    let rest =
        "Function: </span><span><strong>car</strong> <var>a_cell</var><a href=#i> ¶</a></span><dd>Returns it.</dl>";
    check(&[
        (format!("<dl class=def><dt><span class=category>{rest}").as_str(), wanted),
        (format!("<dl><dt class=deffn><span class=category-def>{rest}").as_str(), wanted),
    ]);
}
