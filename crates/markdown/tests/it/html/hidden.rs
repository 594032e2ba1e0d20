use super::{check, markdown};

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
