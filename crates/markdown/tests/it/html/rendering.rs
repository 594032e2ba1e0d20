use super::{check, markdown};

#[test]
fn code_loses_gutters_and_buttons() {
    let plain = "```\nif tide:\n  sail()\n```";
    check(&[
        ("<pre><span class=lineno>1 </span>if tide:\n<span class=lineno>2 </span>  sail()</pre>", plain),
        (
            "<pre><code><span class=line><span class=ln>1</span><span class=cl>if tide:\n</span></span><span class=line><span class=ln>2</span><span class=cl>  sail()\n</span></span></code></pre>",
            plain,
        ),
        (
            "<pre><span style='user-select:none'>1</span>if tide:\n<span style='user-select:none'>2</span>  sail()</pre>",
            plain,
        ),
        ("<table><tr><td><pre>1\n2</pre><td><pre>if tide:\n  sail()</pre></table>", plain),
        (
            "<table><tr>\n <td class=blob-num></td>\n <td class=blob-code>if tide:</td>\n</tr>\n<tr>\n <td class=blob-num></td>\n <td class=blob-code>  sail()</td></tr></table>",
            plain,
        ),
        (
            "<table><tr><td class=gutter><div class=line>1</div><div class=line>2</div><td class=code><div><div class=line><code>if tide:</code></div><div class=line><code>&nbsp;&nbsp;</code><code>sail()</code></div></div></table>",
            plain,
        ),
        ("<pre><code>if tide:\n  sail()</code><ul class=pre-numbering><li>1<li>2</ul></pre>", plain),
        ("<pre><ol class=linenums><li>if tide:</li><li>  sail()</li></ol></pre>", plain),
        ("<div><button>Copy</button><pre>if tide:<br>  sail()</pre></div>", plain),
        ("<div class=cm-content><div class=cm-line>if tide:</div><div class=cm-line>  sail()</div></div>", plain),
        ("<div><code>if tide:\n  sail()</code></div>", plain),
        ("<pre>x = <span class=hljs-number>20</span></pre>", "```\nx = 20\n```"),
    ]);
}

#[test]
fn code_keeps_its_blank_lines() {
    let spaced = "```\na\n\nb\n```";
    check(&[
        ("<pre><span class=line>a</span>\n<span class=line></span>\n<span class=line>b</span></pre>", spaced),
        ("<pre><span class=line>a</span><span class=line></span><span class=line>b</span></pre>", spaced),
        (
            "<pre><span class=token-line>a<br></span><span class=token-line><span>\n</span><br></span><span class=token-line>b<br></span></pre>",
            spaced,
        ),
        ("<pre><div>a</div><div><br></div><div>b</div></pre>", spaced),
        ("<pre>\n\na\r\n\r\nb\n</pre>", spaced),
    ]);
}

#[test]
fn code_keeps_its_language_and_its_backticks() {
    check(&[
        ("<pre data-lang=Go>x</pre>", "```go\nx\n```"),
        ("<pre class='brush: java; gutter: false'>x</pre>", "```java\nx\n```"),
        ("<div class='highlight highlight-source-js'><pre>x</pre></div>", "```js\nx\n```"),
        ("<div class='highlight-c++ notranslate'><div class=highlight><pre>x</pre></div></div>", "```c++\nx\n```"),
        ("<pre class='language-a`b'>x</pre>", "```\nx\n```"),
        ("<pre>````\nx</pre>", "`````\n````\nx\n`````"),
        ("<p><code>`a`</code> <code>b</code> <code><b>c</b>d</code>", "`` `a` `` `b` `cd`"),
    ]);
}

#[test]
fn every_value_stands_under_its_heading() {
    check(&[
        (
            "<table><caption>Berths</caption><tr><th>Quay<th>Boat<tr><td rowspan=2>North<td>Tern<tr><td>Skua</table>",
            "Berths\n\n| Quay | Boat |\n| --- | --- |\n| North | Tern |\n| North | Skua |",
        ),
        (
            "<table><thead><tr><th rowspan=2>Boat<th colspan=2>Size<tr><th>Beam<th>Draft<tbody><tr><td>Tern<td colspan=2>n/a</table>",
            "| Boat | Size<br>Beam | Size<br>Draft |\n| --- | --- | --- |\n| Tern | n/a | n/a |",
        ),
        (
            "<table><tr><th>Beam<td>3<tr><th>Draft<td>1|2</table>",
            "|  |  |\n| --- | --- |\n| Beam | 3 |\n| Draft | 1\\|2 |",
        ),
        (
            "<table><tfoot><tr><td>Sum<td>3</tfoot><thead><tr><td>A<td>B<tbody><tr><td>x<td><p>1<p>2<td>extra</table>",
            "| A | B |  |\n| --- | --- | --- |\n| x | 1<br>2 | extra |\n| Sum | 3 |  |",
        ),
        (
            "<div role=table><p role=row><i role=columnheader>A</i><i role=columnheader>B</i><p role=row><u role=cell>1</u><u role=cell>2</u></div>",
            "| *A* | *B* |\n| --- | --- |\n| 1 | 2 |",
        ),
        ("<table><tr><td><h2>News</h2><p>One<p>Two</table>", "## News\n\nOne\n\nTwo"),
        (
            "<table><tr><th>A<th>B<tr><td><img src=t.png width=16 alt=Yes><td>x</table>",
            "| A | B |\n| --- | --- |\n| Yes | x |",
        ),
        (
            "<table><tr><th>A<th>B<tr><td><svg aria-label=Yes></svg><td>x</table>",
            "| A | B |\n| --- | --- |\n| Yes | x |",
        ),
    ]);
}

#[test]
fn ticks_and_crosses_drawn_as_icons_are_kept() {
    for (cell, sign) in [
        ("<i class='fa fa-check'></i>", "✓"),
        ("<i class='fa fa-times'></i>", "✗"),
        ("<svg class='lucide lucide-x'></svg>", "✗"),
        ("<span class='check check--no'></span>", "✗"),
        ("<svg class=icon-check><title>Included</title></svg>", "Included"),
        ("<button><i class=icon-close></i></button>", ""),
    ] {
        let table = markdown(&format!("<table><tr><th>Plan<th>Berth<tr><td>Day<td>{cell}</table>"));
        assert!(table.ends_with(&format!("| Day | {sign} |")), "{table}");
    }
}

#[test]
fn lists_and_quotes_keep_their_shape() {
    check(&[
        ("<ul><li>a</li><ul><li>b</ul><li>c</ul>", "- a\n  - b\n- c"),
        ("<ol start=9><li>a<li><p>b<pre>c\n\nd</pre></ol>", "9. a\n10. b\n\n    ```\n    c\n\n    d\n    ```"),
        ("<ol><li>a</ol><ol><li>b</ol>", "1. a\n\n1) b"),
        ("<ul><li>a<ol start=3><li>b</ol></ul>", "- a\n\n  3. b"),
        ("<ul><li><input type=checkbox checked> a<li><input type=checkbox> b<li></ul>", "- [x] a\n- [ ] b"),
        ("<blockquote><p>a<blockquote>b<br>c</blockquote></blockquote>", "> a\n>\n> > b  \n> > c"),
        ("<hr><p>a<hr><hr><p>b<hr>", "a\n\n* * *\n\nb"),
        ("<dl><dt>Berth<dd>A place</dl>", "**Berth**\n\nA place"),
        ("<div style='white-space:pre-wrap'>a\nb\n\nc</div>", "a  \nb\n\nc"),
    ]);
}

#[test]
fn emphasis_works_wherever_it_stands() {
    check(&[
        ("a<b> b </b>c <i></i><b>d</b><b>e</b>", "a **b** c **de**"),
        ("<b>注意：</b>涨潮<b>很快</b>。", "<strong>注意：</strong>涨潮**很快**。"),
        ("<b>a <i>b</i></b> <b><p>c<p>d</b>", "**a *b***\n\n**c**\n\n**d**"),
        ("<ruby>港<rp>(</rp><rt>みなと</rt><rp>)</rp></ruby> <q>ahoy</q>", "港(みなと) “ahoy”"),
        ("snake_case, 2 * 3, a < b, R&D, [1], C:\\dir, #1, ~5", "snake_case, 2 * 3, a < b, R&D, [1], C:\\dir, #1, ~5"),
    ]);
}

#[test]
fn numbers_keep_their_value() {
    check(&[
        ("$39<sup>99</sup>", "$39.99"),
        ("<sup>$</sup>1,299<sup>.50</sup>", "$1,299.50"),
        ("1.299<sup>00</sup> €", "1.299,00 €"),
        ("<span class=whole>39</span><span class=price-fraction>99</span>", "39.99"),
        ("10<sup>12</sup> and H<sub>2</sub>O on the 4<sup>th</sup>", "10<sup>12</sup> and H<sub>2</sub>O on the 4th"),
        ("<span class=a-offscreen>$39.99</span><span aria-hidden=true>$<b>39</b><i>99</i></span>", "$39.99"),
        ("<span class=sr-only>$1.00</span><span aria-hidden=true>$39</span>", "$39"),
        ("10<span style='vertical-align: super'>3</span>", "10<sup>3</sup>"),
        ("<del>$50</del><ins>$40</ins>", "~~$50~~ $40"),
        ("<style>.was{text-decoration:line-through}</style><span class=was>$50</span> $40", "~~$50~~ $40"),
        ("<span class=stars>4.5</span><span class=count>120 reviews</span>", "4.5 120 reviews"),
        ("<span class=a>$</span><span class=b>39</span><span class=c>.</span><span class=d>99</span>", "$39.99"),
        ("<span class=c1>light</span><span class=c2>house</span>", "lighthouse"),
    ]);
}

#[test]
fn cents_are_known_by_their_style_and_by_any_currency() {
    check(&[
        ("<span>$</span><span class=f2>129</span><span class=f6 style=vertical-align:0.75ex>00</span>", "$129.00"),
        ("$<span class=int>39</span><span class=dec>99</span>", "$39.99"),
        ("<span class=a>1 299</span><sup>00</sup> zł", "1 299.00 zł"),
        ("39<sup>99</sup><span>€</span>", "39.99€"),
        ("Rs.499<sup>50</sup>, USD 39<sup>99</sup>", "Rs.499.50, USD 39.99"),
        ("$39<sup><a href=/n>12</a></sup>", "$39<sup>[12](https://quay.example/n)</sup>"),
    ]);
}

#[test]
fn a_power_is_known_by_its_style() {
    check(&[
        ("<style>.s1{vertical-align:super}</style>10<span class=s1>3</span> m", "10<sup>3</sup> m"),
        ("10<span class=sup>3</span> m", "10<sup>3</sup> m"),
        ("<style>b{vertical-align:sub}</style><b>A badge of several words</b>", "**A badge of several words**"),
    ]);
}

#[test]
fn two_numbers_never_run_together() {
    check(&[
        ("<span class=old>199</span>149元", "199 149元"),
        ("4.5<span class=count>120</span>", "4.5 120"),
        ("<span class=votes>12</span><span class=answers>3</span>", "12 3"),
        ("<span>4.9</span><span class=bar></span><span>2,695</span>", "4.9 2,695"),
        ("7/9/05<svg></svg>7:57", "7/9/05 7:57"),
        ("<span class=old-price>$50</span><span class=price>$40</span>", "~~$50~~ $40"),
        ("<del>199</del><ins>149</ins>", "~~199~~ 149"),
        ("<div><span>May 2, 2025</span><span>11 mins</span></div>", "May 2, 2025 11 mins"),
        ("<a href=/1>1</a><a href=/2>2</a>", "[1](https://quay.example/1) [2](https://quay.example/2)"),
    ]);
}

#[test]
fn the_fields_of_a_list_item_are_separate_words() {
    check(&[
        ("<li><span class=unit>tbsp</span><span class=name>butter</span>", "- tbsp butter"),
        ("<li><span class=c1>but</span><span class=c2>ter</span>", "- butter"),
        ("<li><span class=brand>HOKA</span><span class=name>Kaha 2</span>", "- HOKA Kaha 2"),
        ("<li><span class=c1>HT</span><span class=c2>ML</span>", "- HTML"),
        ("<li><a href=/1>通知</a><span>2025-03-28</span>", "- [通知](https://quay.example/1) 2025-03-28"),
        ("<li><a href=/1>通知</a><span>20份</span>", "- [通知](https://quay.example/1)20份"),
    ]);
}

#[test]
fn one_number_is_never_cut_in_two() {
    check(&[
        ("<p><span class=c1>20</span><span class=c4>25</span>", "2025"),
        ("<div><span style=color:red>20</span><span style=color:red>25</span></div>", "2025"),
        ("<div><span class=digit>1</span><span class=digit>0</span></div>", "10"),
        ("12<wbr>34<a name=x></a>56<span class=highlight>78</span>", "12345678"),
    ]);
}

#[test]
fn mathematics_is_tex() {
    check(&[
        (
            "<span class=MathJax_Preview>x2</span><span class=MathJax>x2</span><script type=math/tex>x^2</script>",
            "$x^2$",
        ),
        ("a<script type='math/tex; mode=display'>x_1\n<y</script>b", "a\n\n$$x_1 < y$$\n\nb"),
        (
            "<mjx-container><mjx-math>x</mjx-math><mjx-assistive-mml><math><mfrac><mn>1</mn><msqrt><mi>x</mi></msqrt></mfrac></math></mjx-assistive-mml></mjx-container>",
            "$\\frac{1}{\\sqrt{x}}$",
        ),
        (
            "<span class=mwe-math-element><span style=display:none><math alttext='{\\displaystyle a_b}'></math></span><img src=f.svg alt=ab></span>",
            "$a_b$",
        ),
        ("so \\(\\alpha_1 * \\beta_1\\) holds", "so $\\alpha_1 * \\beta_1$ holds"),
        ("<script src=/mathjax.js></script>$a_{1}$ costs $5 or $6", "$a_{1}$ costs $5 or $6"),
        (
            "<table><tr><th>a<th>b<tr><td><math alttext='|x|'></math><td>c</table>",
            "| a | b |\n| --- | --- |\n| $\\vert x\\vert {}$ | c |",
        ),
    ]);
}

#[test]
fn footnotes_are_paired() {
    check(&[
        (
            "<p>14<sup><a href=#n>[1]</a></sup>(about)<ol><li id=n><a href=#r>^</a> Counted.</ol>",
            "14[^1]\\(about)\n\n[^1]: Counted.",
        ),
        ("<p>a<a href=#n><sup>2</sup></a><p><a name=n></a>Note.", "a[^2]\n\n[^2]: Note."),
        (
            "<p>a<sup><a href=#n>1</a></sup> b<sup><a href=#n>2</a></sup><div id=n>1. One. 2. Two.</div>",
            "a<sup>[1](https://quay.example/tides/today#n)</sup> b<sup>[2](https://quay.example/tides/today#n)</sup>\n\n1\\. One. 2. Two.",
        ),
        ("<p>a<sup><a href=#gone>3</a></sup>", "a<sup>[3](https://quay.example/tides/today#gone)</sup>"),
    ]);
}

#[test]
fn links_are_absolute_and_safe() {
    check(&[
        ("<base href=/docs/><a href='a b(1'>x</a>", "[x](https://quay.example/docs/a%20b\\(1)"),
        ("<base href=javascript:x><a href=a>x</a>", "[x](https://quay.example/tides/a)"),
        ("<a href=' java\nscript:go()'>x</a> <a href=data:text/html,y>y</a> <a href=/z></a>", "x y"),
        ("Look!<a href=/a>x</a><a href=/b>y</a>", "Look\\![x](https://quay.example/a) [y](https://quay.example/b)"),
        ("<a href=/c><h3>Card</h3><p>Words</p></a>", "### [Card](https://quay.example/c)\n\nWords"),
        ("<h2><a href=#t>Tides</a><a href=#t>¶</a></h2>", "## Tides"),
        ("<iframe src=//tube.example/embed/1 title=Launch></iframe>", "[Launch](https://tube.example/embed/1)"),
    ]);
}

#[test]
fn images_have_their_real_address() {
    let image = "![Tern](https://quay.example/big.jpg)";
    check(&[
        ("<img src=data:, data-original=/big.jpg alt=Tern>", image),
        ("<img src=/s.jpg srcset='/w_1,h_1/s.jpg 400w,/big.jpg 900w' alt=Tern>", image),
        ("<a href=/big.jpg><img src=/big.jpg alt=Tern></a>", image),
        ("<picture><source srcset=/big.jpg><img alt=Tern></picture>", image),
        ("<img src=/blur.jpg alt=Tern><noscript><img src=/big.jpg alt=Tern></noscript>", image),
        ("<span><noscript><img src=/big.jpg alt=Tern></noscript></span>", image),
        ("<img src=/big.jpg alt=Tern><img src=/big.jpg alt=Tern><img src=/t.gif width=1 height=1>", image),
        ("ahoy <img class=emoji src=/e.png alt=⚓>", "ahoy ⚓"),
    ]);
}

#[test]
fn only_a_control_that_says_copy_is_a_copy_button() {
    check(&[
        ("<div class=copy-block><p>Copy the key.</div>", "Copy the key."),
        ("<div class=clipboard-history>Three entries</div>", "Three entries"),
        ("<span class=copy-code>SAVE20</span>", "SAVE20"),
        ("<button class=copy-btn>npm i tides</button>", "npm i tides"),
        ("<button>Copy trading</button>", "Copy trading"),
        ("a <span class=btn-copy>Click to copy</span><button>Kopieren</button>", "a"),
    ]);
}
