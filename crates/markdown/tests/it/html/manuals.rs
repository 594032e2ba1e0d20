//! API references and guides, in the markup that documentation generators write.

use super::{check, markdown};

#[test]
fn a_signature_is_a_heading_of_exact_code() {
    let sphinx = |name: &str, inside: &str| {
        format!(
            "<dl><dt class=sig id={name}><span class=descclassname>os.</span><span class=descname>{name}</span>(<em>*a</em>, \
             <a href=/k>**b</a>)<a href=/src><span class=viewcode-link>[source]</span></a><a href=#{name}>¶</a><dd>{inside}</dl>"
        )
    };
    check(&[
        (
            &format!("<h2>Files</h2>{}{}", sphinx("W_OK", &sphinx("inner", "In.")), sphinx("next", "On.")),
            "## Files\n\n### `os.W_OK(*a, **b)`\n\n#### `os.inner(*a, **b)`\n\nIn.\n\n### `os.next(*a, **b)`\n\nOn.",
        ),
        (
            "<details><summary><section class=method><span class=rightside><span class=since>1.0.0</span> · <a class=src href=/s>Source</a></span>\
             <h4 class=code-header>fn <a href=#f>f</a>(\n    a: &amp;T,\n) <a href=# class=tooltip>ⓘ</a><div class=where>where\n    T: Eq,</div></h4></section>\
             <div class=stab>Deprecated</div></summary>Text.</details>",
            "#### `fn f(a: &T) where T: Eq,`\n\nSince 1.0.0\n\nDeprecated\n\nText.",
        ),
        (
            "<ul class=member-list><li><section><h3>trim</h3><div class=member-signature>static&nbsp;<a href=/s>String</a>&nbsp;trim(int&nbsp;a,\n int&nbsp;b)</div>Trims.</section></ul>",
            "### `static String trim(int a, int b)`\n\nTrims.",
        ),
        (
            "<h3 class=doc-heading><code>f(*a)</code> <span class=doc-labels><small>async</small></span></h3>",
            "### `f(*a)`\n\nasync",
        ),
        (
            "<h3>open</h3><ul class=tsd-signatures><li class=tsd-signature>open(<br>&nbsp;&nbsp;a: <a href=/t>T</a><br>): void</ul>",
            "### `open`\n\n```\nopen(\n  a: T\n): void\n```",
        ),
        ("<div class=signature>Fair winds, <b>Ada</b></div>", "Fair winds, **Ada**"),
    ]);
}

#[test]
fn each_label_stands_before_its_own_panel() {
    let wanted = "**Debian**\n\napt\n\n**Fedora**\n\ndnf";
    let radio = "<input type=radio name=t checked>";
    check(&[
        (
            "<div role=tablist><button role=tab aria-controls=a>Debian</button><button role=tab aria-controls=b>Fedora</button></div>\
             <div role=tabpanel id=a>apt</div><div role=tabpanel id=b hidden>dnf</div>",
            wanted,
        ),
        (
            "<div><ul role=tablist><li role=tab>Debian<li role=tab>Fedora</ul><div><div role=tabpanel>apt</div><div role=tabpanel hidden>dnf</div></div></div>",
            wanted,
        ),
        (
            "<ul class='nav nav-tabs'><li><a href=#a>Debian</a><li><a href=#b>Fedora</a></ul><div class=tab-content><div id=a>apt</div><div id=b>dnf</div></div>",
            wanted,
        ),
        (
            &format!(
                "<div class=tabbed-set>{radio}{radio}<div class=tabbed-labels><label>Debian</label><label>Fedora</label></div>\
                 <div class=tabbed-content><div>apt</div><div>dnf</div></div></div>"
            ),
            wanted,
        ),
        (
            &format!(
                "<div class=tab-set>{radio}<label>Debian</label><div>apt</div>{radio}<label>Fedora</label><div hidden>dnf</div></div>"
            ),
            wanted,
        ),
        (
            &format!(
                "<div class=tabs>{radio}<label>Debian</label>{radio}<label>Fedora</label></div><div class=blocks><div>apt</div><div hidden>dnf</div></div>"
            ),
            wanted,
        ),
        (
            &format!(
                "<div class=tab-set>{radio}<label>Debian</label><div class=tab-content><p><code><b>a</b><b>pt</b></code></div>\
                 {radio}<label>Fedora</label><div class=tab-content>dnf</div></div><div class=tabs><div>1</div><div>2</div></div>"
            ),
            "**Debian**\n\n`apt`\n\n**Fedora**\n\ndnf\n\n1\n\n2",
        ),
        (
            "<x-tab-group><x-tab>Debian</x-tab><x-tab>Fedora</x-tab><x-tab-panel>apt</x-tab-panel><x-tab-panel hidden>dnf</x-tab-panel></x-tab-group>",
            wanted,
        ),
        (
            "<div class=code-group><div class=code-group__nav><ul><li>Debian<li>Fedora</ul></div><div class=code-group-item>apt</div><div class=code-group-item hidden>dnf</div></div>",
            wanted,
        ),
        ("<div class=tab-pane data-title=Debian>apt</div><div class=tab-pane data-title=Fedora>dnf</div>", wanted),
        (
            "<div role=tablist><button role=tab>Debian</button><button role=tab aria-selected=true>Fedora</button></div><div role=tabpanel>dnf</div>",
            "Debian\n\n**Fedora**\n\ndnf",
        ),
    ]);
}

#[test]
fn a_note_is_a_blockquote_that_opens_with_its_title_or_kind() {
    check(&[
        (
            "<div class='admonition danger'><p class=admonition-title>Data loss<p>Copy.</div>On.",
            "> **Data loss**\n>\n> Copy.\n\nOn.",
        ),
        ("<div class='admonition warning'><ul><li>Copy.</ul></div>", "> **Warning**\n>\n> - Copy."),
        ("<div class=note><h3 class=title>Note</h3><p>Copy.</div>", "> **Note**\n>\n> Copy."),
        ("<details class=tip><summary>Advice</summary>Copy.</details>", "> **Advice**\n>\n> Copy."),
        ("<div class='alert alert-warning'><b>Warning:</b> copy.</div>", "> **Warning:** copy."),
        ("<div class=callout>Buy now</div>", "Buy now"),
    ]);
}

#[test]
fn labels_and_types_stay_apart_from_their_text() {
    let label = |text: &str| format!("<span class=label>[<a role=doc-backlink href=#r>{text}</a>]</span>");
    check(&[
        (
            &format!("<p>a<a role=doc-noteref href=#n>[1]</a><aside id=n>{}<p>Counted.</aside>", label("1")),
            "a[^1]\n\n[^1]: Counted.",
        ),
        (&format!("<div class=citation>{}<p>Beans.</div>", label("Hale98")), "[Hale98]\n\nBeans."),
        ("<dl><dt>bed<span class=classifier>str</span></dl>", "**bed: str**"),
        ("<p><span class=n>os.</span><span class=m>W_OK</span>", "os.W_OK"),
        ("<p><span class=name>bed</span><span class=param-type>string</span>", "bed string"),
    ]);
}

#[test]
fn a_notebook_keeps_a_plot_and_drops_its_prompts() {
    let plot = format!("<div class=output_area><img src=data:image/png;base64,{}></div>", "A".repeat(300));
    check(&[(
        &format!("<div class=prompt><pre>[1]:</pre></div><pre>plot()</pre>{plot}"),
        "```\nplot()\n```\n\n[image]",
    )]);
}

#[test]
fn an_unnamed_icon_has_the_same_placeholder_for_the_same_shape() {
    let icon = |path: &str| format!("<td><span><svg><path d='{path}'/></svg></span>");
    let table = markdown(&format!("<table><tr><th>A<th>B<th>C<tr>{}{}{}</table>", icon("M1"), icon("M2"), icon("M1")));
    assert!(table.ends_with("| [icon 1] | [icon 2] | [icon 1] |"), "{table}");
}

#[test]
fn a_signature_has_pythons_arrow_and_rustdocs_toolbar_is_left_out() {
    let html = "<h1>Tides</h1><rustdoc-toolbar><a href=?search>Search</a></rustdoc-toolbar><dl><dt class='sig sig-object' id=high>\
        high() <span class=sig-return-icon>→</span> float</dt><dd>The height of the next tide.</dd></dl>";
    let body = super::main_content(html).body;
    assert!(body.contains("high() -> float") && !body.contains("Search"), "{body}");
}
