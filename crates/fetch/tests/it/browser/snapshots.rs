//! The content of snapshots.

use hermes_test_support::Site;
use hermes_test_support::pages::{app_shell, article};

use super::{html, render, with_browsers};

#[tokio::test]
async fn a_page_cannot_tamper_with_its_snapshot() {
    let site = Site::start();
    site.serve("/", app_shell(r#"
        show(`<style>.x { display: none }</style><p class=x>unseen</p><p data-hermes-hidden>seen</p>
          <form><input name=childNodes><input name=attributes><input name=localName><input name=getAttribute>in a form</form>
          <p id=nest class=x></p><p id=half></p><svg><script id=foreign type=text/plain></scr` + `ipt></svg><script id=code type=text/plain></scr` + `ipt>`);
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
            r#"<html data-hermes-rendered lang="en">"#,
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
        let html = html(&snapshot);
        let text: String = html.split('<').filter_map(|piece| Some(piece.split_once('>')?.1)).collect();
        for expected in ["[two|one|spare]", "Size Large", "$3.99"] {
            assert!(text.contains(expected), "{expected} is not in {text}");
        }
        assert!(!text.contains("unslotted") && text.matches("framed").count() == 1);
        assert!(html.contains(&format!(r#"<a href="{}">framed"#, site.url("/inner/next"))));
    })
    .await;
}
