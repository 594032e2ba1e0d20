//! Code in the markup of forges, editors and highlighters.

use super::check;

const PLAIN: &str = "```\nif tide:\n  sail()\n```";

#[test]
fn every_layout_of_lines_gives_the_same_code() {
    let numbers = "<div class=line-numbers><div>7</div><div>8</div></div>";
    let row = |number: u8, code: &str| {
        format!("<div><span class=line-number>{number}</span><span class=code>{code}</span></div>")
    };
    check(&[
        ("<pre><code>if&nbsp;tide:</code><code>&nbsp;&nbsp;sail()</code></pre>", PLAIN),
        ("<style>pre i{display:block}</style><pre><code><i>if tide:</i><i>  sail()</i></code></pre>", PLAIN),
        (&format!("<div>{numbers}<div class=code-lines><div>if tide:</div><div>  sail()</div></div></div>"), PLAIN),
        (&format!("<div>{}{}</div>", row(1, "if tide:"), row(2, "  sail()")), PLAIN),
        (
            "<div class=blockcode><ol><li>if tide:<br>\n<li>&nbsp; sail()<br>\n</ol><em onclick=c()>复制代码</em></div>",
            PLAIN,
        ),
        ("<div style='white-space:pre;font-family:Menlo,monospace'>if tide:\n  sail()</div>", PLAIN),
        ("<textarea readonly>if tide:\n  sail()</textarea>", PLAIN),
        (
            "<table><tr><td class=lines-num><td class=lines-code><code>if tide:\n</code>\n<tr><td class=lines-num><td class=lines-code>\n<code>  sail()\n</code></table>",
            PLAIN,
        ),
        (
            "<div class=monaco-editor><div class=margin>1 2</div><div class=view-lines><div style='top:19px'>&nbsp; sail()</div><div style='top:0px'>if tide:</div></div></div>",
            PLAIN,
        ),
        (
            "<textarea hidden>if tide:\n  sail()</textarea><div class=CodeMirror><div class=CodeMirror-code><pre>if tide:</pre></div></div>",
            PLAIN,
        ),
        (
            "<pre>if <span class=hover><span class=twoslash-popup-container>bool</span>tide</span>:\n  sail()</pre>",
            PLAIN,
        ),
        ("<div class=code-block data-lang=sh>\nls\n</div>", "```sh\nls\n```"),
    ]);
}

#[test]
fn numbered_prose_is_not_code() {
    check(&[
        ("<div><div class=gutter>1</div><div class=headline>Ferries</div></div>", "1\n\nFerries"),
        ("<div class=promo-code><ol><li>Pay</ol></div>", "1. Pay"),
        ("<div data-lang=en>Ferries\nleave</div>", "Ferries leave"),
    ]);
}

#[test]
fn a_diff_keeps_its_signs() {
    let diff = "```diff\n a\n-  b\n+  c\n```";
    let (number, code) = ("<td class=blob-num>1", "<td class='blob-code");
    check(&[
        (
            &format!(
                "<table><tr>{number}{number}{code}'>a<tr>{number}{number}{code}'><i data-code-marker=->  b</i>\
                 <tr>{number}{number}<td class=lines-type-marker><i data-type-marker=+></i>{code}'>  c</table>"
            ),
            diff,
        ),
        (
            &format!(
                "<table><tr>{number}{code}'>a{number}{code}'>a<tr>{number}{code} deletion'>  b{number}{code} addition'>  c</table>"
            ),
            diff,
        ),
        (
            &format!(
                "<table><tr>{number}{code}'> a<tr class=del>{number}{code}'>-  b<tr class=add>{number}{code}'>+  c</table>"
            ),
            diff,
        ),
        (
            "<pre><span class=line>a</span>\n<span class='line diff remove'>  b</span>\n<span class='line diff add'>  c</span></pre>",
            "```\n a\n-  b\n+  c\n```",
        ),
    ]);
}

#[test]
fn a_fence_keeps_its_language_and_its_mark() {
    check(&[
        ("<pre class=mermaid><code>a</code></pre>", "```mermaid\na\n```"),
        ("<pre>graph LR\na</pre>", "```mermaid\ngraph LR\na\n```"),
        ("<div class=mermaid>a</div>", "```mermaid\na\n```"),
        ("<pre><code class='language-rust,ignore does_not_compile'>a</code></pre>", "```rust does_not_compile\na\n```"),
        (
            "<div class='example-wrap compile_fail'><pre class='rust rendered'>a</pre></div>",
            "```rust compile_fail\na\n```",
        ),
        ("<div class='highlight hl-ipython3'><pre>a</pre></div>", "```ipython3\na\n```"),
    ]);
}

#[test]
fn code_keeps_its_indentation_in_tables() {
    check(&[
        (
            "<table><tr><th colspan=2>a.py<tr><td class=linenos><pre>1\n2</pre><td class=code><pre>if tide:\n  sail()</pre></table>",
            &format!("a.py\n\n{PLAIN}"),
        ),
        (
            "<table><tr><th>A<th>B<tr><td>x<td><pre>if tide:\n  sail()</pre></table>",
            "| A | B |\n| --- | --- |\n| x | `if tide:`<br>`  sail()` |",
        ),
    ]);
}

#[test]
fn annotations_stay_out_of_the_code() {
    let marked = format!("{PLAIN}\n\nAnnotated: (1) line 2");
    check(&[
        ("<pre>if tide:\n  sail() <span class=c1># (1)!</span></pre>", &marked),
        ("<pre>if tide:\n  sail() <i class=conum data-value=1></i><b>(1)</b></pre>", &marked),
        (
            "<pre>if tide:\n  sail() <aside class=md-annotation><div>Go.</div><a data-md-annotation-id=1></a></aside></pre>",
            &format!("{PLAIN}\n\n(1) line 2: Go."),
        ),
    ]);
}
