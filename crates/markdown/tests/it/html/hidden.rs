use hermes_markdown::{Origin, Page};

use super::{check, markdown, whole_page};

fn shows(html: &str) -> bool {
    markdown(&format!("<p>The harbour office opens at dawn.</p>{html}")).contains("secret")
}

#[test]
fn what_no_reader_can_see_is_dropped() {
    let styles = [
        "DISPLAY : none !important; display: block",
        "display:/**/none",
        "visibility:collapse",
        "opacity:0.0",
        "font-size:1px",
        "font:0/0 a",
        "position:absolute;top:-999em",
        "text-indent:-9999px",
        "height:0;overflow:hidden",
        "clip:rect(0,0,0,0)",
        "clip-path:inset(50%)",
        "transform:scale(0)",
        "color:transparent",
        "color:#fff;background:white",
    ];
    for style in styles {
        assert!(!shows(&format!("<div style='{style}'><b>secret</b></div>")), "{style}");
        assert!(!shows(&format!("<style>div.x{{{style}}}</style><div class=x><b>secret</b></div>")), "sheet: {style}");
    }
    for html in [
        "<p hidden>secret",
        "<font class=jammer>secret</font>",
        "<dialog>secret</dialog>",
        "<span class=sr-only>secret</span>",
        "<html data-hermes-rendered><style>.x{display:none}</style><p class=x>secret",
        "<style>.y{display:block} .x{display:none}</style><p class='x y'>secret",
        "<style>#a > .b i{display:none}</style><div id=a><p class=b><u><i>secret</i></u></div>",
        "<style>.x{display:none} @media print{.x{display:block}}</style><p class=x>secret",
        "<style>DIV .a .b{display:none}</style><div><p class=a></p><p class=a><i class=b>secret</i></div>",
        "<noscript>Turn on the secret</noscript>",
        "<svg><desc>secret</desc></svg><video>secret</video><template>secret</template><!--secret-->",
        "<pre>a<span hidden>secret</span></pre>",
        "<span hidden><math alttext=secret></math></span>",
    ] {
        assert!(!shows(html), "{html}");
    }
}

#[test]
fn what_a_reader_can_see_or_open_is_kept() {
    for html in [
        "<p style=opacity:0.9>secret",
        "<p style=font-size:0.8em>secret",
        "<p aria-hidden=true>secret",
        "<div style=font-size:0><p style=font-size:14px>secret</div>",
        "<div style=visibility:hidden><p style=visibility:visible>secret</div>",
        "<p style='color:transparent;background-clip:text'>secret",
        "<p style='opacity:0;transform:translateY(20px)'>secret",
        "<div role=tabpanel hidden>secret</div>",
        "<div hidden=until-found>secret</div>",
        "<button aria-controls=p>Open</button><div id=p style=display:none>secret</div>",
        "<div class=accordion-body style='max-height:0;overflow:hidden'>secret</div>",
        "<span style=display:none>secret</span><button>Read more</button>",
        "<style>img[data-lazy-src]{opacity:0}</style><img data-lazy-src=/a.jpg alt=secret>",
        "<details><summary>Open</summary>secret</details>",
        "<style>.x{display:none} .open .x{display:block}</style><p class=x>secret",
        "<style>.x{display:none} @media (min-width:600px){.x{display:block}}</style><p class=x>secret",
        "<style>@media (max-width:600px){.x{display:none}} .x::after{display:none}</style><p class=x>secret",
        "<style>.hidden{display:none}</style><p class='hidden md:block'>secret",
        "<style>body{opacity:0}</style>secret",
        "<p data-hermes-hidden>secret",
    ] {
        assert!(shows(html), "{html}");
    }
}

#[test]
fn content_goes_where_a_browser_puts_it() {
    check(&[
        (
            "<x-a><template shadowrootmode=open>At <slot name=t>some time</slot> <slot>sharp</slot></template><b slot=t>six</b></x-a>",
            "At **six** sharp",
        ),
        (
            "<p>a</p><!--$?--><template id=B:0></template>Loading<!--/$--><p>d</p><div hidden id=S:0><p>b</p><template id=P:1></template></div><div hidden id=S:1>c</div>",
            "a\n\nb\n\nc\n\nd",
        ),
        (
            "<div id=app></div><noscript><h1>Thread</h1><div><p>First post</noscript><p>End",
            "# Thread\n\nFirst post\n\nEnd",
        ),
        ("a\u{E0041}\u{202E}b\u{200B}c 🧑\u{200D}🌾", "abc 🧑\u{200D}🌾"),
    ]);
}

#[test]
fn style_sheets_are_parsed_as_a_browser_parses_them() {
    let page = |css: &str| {
        let html = format!("<style>{css}</style><main><p>shown</p><div class='x md:x' data-k=v>secret</div></main>");
        markdown(&format!("{html}<p>after"))
    };
    for hides in [
        ":is(a, p) .tip{display:none} .x{display:none}",
        ":where(.y, .x){display:none}",
        ".q::before{content:'{'} .q::after{content:'/*'} .x{display:none}",
        ".x{content:'}';background:url(data:a;b{);display:none}",
        "<!-- .x{display:none} -->",
        r".x{d\69splay:\6e one}",
        r".md\:x{display:none}",
        "[data-k='a,p'],[data-k=v]{display:none}",
        "p + div{display:none}",
        "main > :not(p){display:none}",
        ".x{display:none ! IMPORTANT} main .x{display:block}",
        "@charset 'utf-8'; @import 'a;b.css'; @font-face{src:url(a)} .x{display:none}",
        "@MEDIA only screen and (min-width:1px), print{.x{display:none}}",
        "@media not print{@supports (display:grid){.x{display:none}}}",
        ".x{display:none} @layer base{main .x{display:block}}",
        "main{color:red; .x{display:none}}",
        "main{div:not(.y){display:none}}",
        ".x{&[data-k]{@media screen{display:none}}}",
        "a:hover,::-moz-selection,.x{display:none}",
        ".x{display:none",
    ] {
        assert_eq!(page(hides), "shown\n\nafter", "{hides}");
    }
    for keeps in [
        ".y{content:'} .x{display:none}'}",
        ".y{content:'a;display:none'} .x{content:';display:none;'}",
        ":not(a, p, div, main, body, html){display:none}",
        ".x:not(.active){display:none}",
        ".x:not(:target){display:none}",
        ".x{display:none} .open{.x{display:block}}",
        ".x{display:none; &:hover{display:block}}",
        ".y{.x{display:none}}",
        "@keyframes x{from{opacity:0}} @media print{.x{display:none}}",
        ".x,..y{display:none}",
    ] {
        assert_eq!(page(keeps), "shown\n\nsecret\n\nafter", "{keeps}");
    }
}

#[test]
fn a_box_of_zero_size_is_visible_when_its_layout_gives_it_room() {
    let item = |outer: &str, inner: &str| {
        shows(&format!("<div style='{outer}'><div style='overflow:hidden;{inner}'>secret</div></div>"))
    };
    let (row, column) = ("display:flex", "display:flex;flex-direction:column");
    for (outer, inner, is_visible) in [
        (row, "flex:1;width:0", true),
        (row, "flex-grow:2;width:0", true),
        (row, "flex:0 0 200px;width:0", true),
        (column, "flex:auto;height:0", true),
        ("display:grid", "width:0;min-width:100%", true),
        ("", "height:0;min-height:10em", true),
        ("", "height:0;padding:0 0 56%", true),
        ("display:table", "display:table-cell;max-width:0", true),
        (row, "width:0", false),
        (row, "flex:none;width:0", false),
        (row, "flex:1;max-width:0", false),
        (row, "flex:1;height:0", false),
        ("", "flex:1;width:0", false),
        ("", "width:0;min-width:0", false),
    ] {
        assert_eq!(item(outer, inner), is_visible, "{outer} > {inner}");
    }
}

#[test]
fn snapshot_attributes_count_only_in_a_snapshot() {
    let html = "<html data-hermes-rendered><p hidden>a<p data-hermes-hidden>b<p data-hermes-struck>c";
    let body = |origin| Page::parse_as(html, None, origin).unwrap().convert(&whole_page()).unwrap().body;
    assert_eq!(body(Origin::Http), "b\n\nc\n");
    assert_eq!(body(Origin::Snapshot), "a\n\n~~c~~\n");
}

#[test]
fn web_heuristics_do_not_run_on_a_generated_page() {
    let html = r"<p>$450<sup>12</sup> \(north\south\) <a href='#top'>^</a>";
    let body = Page::parse_as(html, None, Origin::Generated).unwrap().convert(&whole_page()).unwrap().body;
    assert_eq!(body.trim_end(), r"$450<sup>12</sup> \\(north\south\\) [^](#top)");
}

#[test]
fn a_hidden_cell_keeps_its_column_unless_it_takes_no_room() {
    let table = |head: &str| format!("<table><tr>{head}<th>Fee<tr><td>North<td>120</table>");
    let fees = "|  | Fee |\n| --- | --- |\n| North | 120 |";
    check(&[
        (&table("<th style=opacity:0>Berth"), fees),
        (&table("<th style='position:absolute;left:-9999px'>"), fees),
        (&table("<th class=sr-only>"), fees),
        (&table("<th hidden>Id<th>"), fees),
    ]);
}
