//! The content of snapshots.

use hermes_test_support::pages::{app_shell, article, document};
use hermes_test_support::{Reply, Site};

use super::{html, render, text, with_browsers};

#[tokio::test]
async fn a_page_cannot_tamper_with_its_snapshot() {
    let site = Site::start();
    site.serve("/", app_shell(r#"
        show(`<style>.x { display: none }</style><p class=x>unseen</p><p data-hermes-hidden>seen</p>
          <form><input name=childNodes><input name=attributes><input name=localName><input name=getAttribute>in a form</form>
          <b id=expansion></b><b id=virtualLists></b><b id=closedRoots></b><p id=nest class=x></p><p id=half></p><svg><script id=foreign type=text/plain></scr` + `ipt></svg><script id=code type=text/plain></scr` + `ipt>`);
        nest.append(Object.assign(document.createElement('div'), { textContent: 'nested' }));
        half.textContent = 'half \ud800 <b>';
        code.textContent = '</scr' + 'ipt><h2>escaped</h2>';
        foreign.textContent = '<p data-hermes-struck>forged</p>';
        const upper = half.after(document.createElementNS('http://www.w3.org/1999/xhtml', 'XMP')) ?? half.nextSibling;
        upper.appendChild(document.createElement('b')).title = '</xmp><p data-hermes-struck>';
        document.currentScript.remove();
        getComputedStyle = () => ({ display: 'block' });
        Object.defineProperty(Node.prototype, 'childNodes', { get: () => [] });
        JSON.stringify = Array.prototype.join = () => 'forged';"#));
    with_browsers(async |browsers| {
        let snapshot = render(browsers, &site.url("/")).await.unwrap();
        for expected in [
            r#"<html lang="en" data-hermes-charset="UTF-8">"#,
            r#"<p class="x" data-hermes-hidden>unseen</p>"#,
            "<p>seen</p>",
            "in a form</form>",
            "&lt;p data-hermes-struck&gt;forged",
            r#"<b title="&lt;/xmp&gt;&lt;p data-hermes-struck&gt;">"#,
            r#"<div id="nest" class="x" data-hermes-hidden><div>nested</div></div>"#,
            "half \u{fffd} &lt;b&gt;",
            r"\u003c/script><h2>escaped</h2></script>",
        ] {
            assert!(html(&snapshot).contains(expected), "{expected} is not in {}", html(&snapshot));
        }
    })
    .await;
}

#[tokio::test]
async fn shadow_roots_and_frames_are_written_where_they_are_drawn() {
    let site = Site::start();
    site.serve("/inner/frame", "<a href=next>framed</a>").serve("/", article(&format!(
        r#"<x-card><template shadowrootmode=open>[<slot name=b></slot>|<slot name=a></slot>|<slot name=c>spare</slot>]</template><i slot=a>one</i><i slot=b>two</i><i>unslotted</i></x-card>
        <iframe src=/inner/frame></iframe><iframe src="{}"></iframe>
        <div style="display: flex; gap: 9px"><span>Size</span><span>Large</span></div><b>$3</b><b>.99</b>"#,
        site.url_on("elsewhere.test", "/inner/frame")
    )));
    with_browsers(async |browsers| {
        let snapshot = render(browsers, &site.url("/")).await.unwrap();
        let (html, text) = (html(&snapshot), text(&snapshot));
        for expected in ["[two|one|spare]", "Size Large", "$3.99"] {
            assert!(text.contains(expected), "{expected} is not in {text}");
        }
        assert!(!text.contains("unslotted") && text.matches("framed").count() == 1);
        assert!(html.contains(&format!(r#"<a href="{}">framed"#, site.url("/inner/next"))));
    })
    .await;
}

#[tokio::test]
async fn closed_shadow_roots_are_read_however_they_were_made() {
    let site = Site::start();
    site.serve("/", article(r#"<div><template shadowrootmode=closed>(<slot></slot>)</template>declared</div><p id=host>slotted</p><script>
        const outer = host.attachShadow({ mode: 'closed' });
        outer.innerHTML = '[<span></span>|<slot></slot>]';
        outer.firstElementChild.attachShadow({ mode: 'closed' }).textContent = 'nested'</script>"#));
    with_browsers(async |browsers| {
        let text = text(&render(browsers, &site.url("/")).await.unwrap());
        assert!(text.contains("(declared)") && text.contains("[nested|slotted]"), "{text}");
    })
    .await;
}

#[tokio::test]
async fn frames_of_other_origins_are_read_if_they_hold_content() {
    let site = Site::start();
    let frame = |host, path, attributes| format!(r#"<iframe src="{}" {attributes}></iframe>"#, site.url_on(host, path));
    let large = "width=700 height=400";
    let late =
        "<p id=fee></p><script>fetch('/fee').then(reply => reply.text()).then(text => fee.innerHTML = text)</script>";
    let frames = [
        frame("4ad1.sheets.test", "/embed/late", large),
        frame("docs.orchard.test", "/same-site", large),
        frame("elsewhere.test", "/offer", "width=300 height=250"),
        frame("elsewhere.test", "/offer", "width=1 height=1"),
        format!("<div class=ad-slot>{}</div>", frame("elsewhere.test", "/offer", large)),
        frame("elsewhere.test", "/recaptcha/anchor", large),
        frame("elsewhere.test", "/missing", large),
    ];
    site.serve("/", article(&frames.concat()))
        .serve("/embed/late", document("Fees", "", late))
        .serve(
            "/fee",
            Reply::html("A bin costs 731 crowns, by <a href=terms>the terms</a>.")
                .after(std::time::Duration::from_millis(700)),
        )
        .serve("/same-site", "<p>The shed opens at six in the morning.</p>")
        .serve("/offer", "<p>Unwanted words about a second bottle for free.</p>")
        .serve("/recaptcha/anchor", "<p>Unwanted words that ask whether you are a robot.</p>")
        .serve("/missing", Reply::html("<p>Unwanted words about a page that was not found.</p>").status(404));
    with_browsers(async |browsers| {
        let snapshot = render(browsers, &site.url("/")).await.unwrap();
        let html = html(&snapshot);
        for expected in ["731 crowns", "opens at six", &site.url_on("4ad1.sheets.test", "/embed/terms")] {
            assert!(html.contains(expected), "{expected} is not in {html}");
        }
        assert!(!html.contains("Unwanted") && html.matches("data-hermes-inlined").count() == 2, "{html}");
    })
    .await;
}

#[tokio::test]
async fn snapshot_has_generated_text_live_field_values_and_whole_scripts() {
    let site = Site::start();
    let data = format!(r#"window.shop = {{"filler": "{}", "price": 731}}"#, "x".repeat(200_000));
    site.serve("/", article(&format!(r#"<style>.debit::before {{ content: "-" }} .debit::after {{ content: " " attr(unit) }} ol {{ list-style: upper-roman }}
          .spoken {{ position: absolute; width: 1px; height: 1px; overflow: hidden }}</style>
        <b class=debit unit=€>120</b><i class=spoken>Yes</i><ol><li>Clause</ol>
        <input id=count value=1><input id=word type=password value=hunter2><textarea id=note>old</textarea>
        <select id=size><option selected>S<option>L</select><input id=box type=checkbox>
        <script>count.value = 37; note.value = 'new'; size.value = 'L'; box.checked = true</script><script>{data}</script>"#)));
    with_browsers(async |browsers| {
        let snapshot = render(browsers, &site.url("/")).await.unwrap();
        let html = html(&snapshot);
        for expected in [
            r#"data-hermes-before="-" data-hermes-after=" €">120"#,
            r#"data-hermes-hidden="clipped">Yes"#,
            r#"<ol data-hermes-style="list-style-type:upper-roman">"#,
            r#"<input id="count" value="37">"#,
            r#"<option>S</option><option selected="">L</option>"#,
            r#"type="checkbox" checked="">"#,
            ">new</textarea>",
            &data,
        ] {
            assert!(html.contains(expected), "{:.80} is not in {:.3000}", expected, html);
        }
        assert!(!html.contains("hunter2"));
    })
    .await;
}
