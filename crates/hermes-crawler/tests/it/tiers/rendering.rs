//! What the browser tiers wait for, and what they read.

use std::time::Duration;

use hermes_test_support::pages::{app_shell, article, document, prose};
use hermes_test_support::{Reply, Site, outcome, vue_shop};
use serde_json::json;

use crate::product;

const NEVER: Duration = Duration::from_secs(100);

/// A shell whose menu alone is as long as an article.
fn in_a_menu(script: &str) -> String {
    let menu = "<a href=/trees>Trees and shrubs</a> ".repeat(60);
    document(
        "Bins",
        "",
        &format!("<nav>{menu}</nav><main><h1>Bins</h1><div id=slot></div></main><script>{script}</script>"),
    )
}

#[test]
fn a_page_that_is_known_to_lack_something_is_partial() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/hold", Reply::html("").after(NEVER))
        .serve("/stopped", article(&format!("{}<script>stop()</script>", prose(2))))
        .serve("/waiting", article("<p>Loading…</p><script>fetch('/hold')</script>"))
        .serve("/small", document("Bins", "", "<p>Bins: 731</p>"));
    for (path, wait_for) in [("/stopped", ""), ("/waiting", ""), ("/small", "#never")] {
        let arguments = json!({"mode": "browser", "wait_for": wait_for, "timeout_seconds": 14});
        let result = server.crawl_with(&site.url(path), arguments);
        assert_eq!(result["status"], "PARTIAL", "{result}");
    }
}

#[test]
fn a_refresh_header_is_followed_and_a_popup_is_closed() {
    let (site, server) = (Site::start(), product().serve());
    let opener = "const popup = open('/other'); setInterval(() => { if (!popup || popup.closed) document.body.id = 'alone' }, 50)";
    site.serve("/", Reply::html("<p>This page has moved.</p>").header("Refresh", "2; url=/opener"))
        .serve("/opener", article(&format!("<script>{opener}</script>")));
    assert_eq!(server.crawl_with(&site.url("/"), json!({"mode": "browser"}))["final_url"], site.url("/opener"));
    server.markdown(&site.url("/opener"), json!({"wait_for": "#alone"}));
}

#[test]
fn a_vue_app_is_read_whole_at_both_tiers() {
    let (site, server) = (Site::start(), product().serve());
    vue_shop::serve(&site, Duration::from_millis(600));
    for (mode, tier, row) in [("auto", "browser", 7), ("stealth", "stealth", 8)] {
        let result = server.crawl_with(&site.url(&format!("/#/row/{row}")), json!({"mode": mode}));
        assert_eq!((outcome(&result).0, &result["fetch_mode"]), ("SUCCESS", &json!(tier)), "{result}");
        let text = result["markdown"].as_str().unwrap();
        for expected in ["# Tree nursery", &format!("looking at row {row}"), "| 60 | £60.50 |", vue_shop::LAST_WORDS] {
            assert!(text.contains(expected), "{expected} is not in {text}");
        }
        assert!(!text.contains("Staff only") && !text.contains("Loading"), "{text}");
    }
}

#[test]
fn late_content_is_waited_for_however_it_comes() {
    const LATE: &str = "<p>The late harvest filled 731 bins.</p>";
    let (site, server) = (Site::start(), product().serve());
    let fetched = "fetch('/data').then(answer => answer.text())";
    let slot = |script: &str| {
        article(&format!("<div id=slot></div><script>const fill = html => slot.innerHTML = html; {script}</script>"))
    };
    let seen = |id| {
        format!(
            "new IntersectionObserver(([it]) => it.isIntersecting && {fetched}.then(html => {id}.innerHTML = html)).observe({id})"
        )
    };
    let far = format!(
        "<div style='height: 5000px'></div><div id=far style='height: 9px'></div><script>{}</script>",
        seen("far")
    );
    site.serve("/data", Reply::html(LATE).after(Duration::from_secs(1)))
        .serve("/hold", Reply::html("").after(NEVER))
        .serve("/end", article(LATE))
        .serve("/frame", Reply::html(LATE).after(Duration::from_secs(1)));
    let pages = [
        (
            "after-a-notice",
            app_shell(&format!("root.textContent = 'Loading…'; setTimeout(() => {fetched}.then(show), 2500)")),
        ),
        ("into-a-full-page", slot(&format!("{fetched}.then(fill)"))),
        ("on-a-timer", slot(&format!("setTimeout(() => fill('{LATE}'), 1200)"))),
        (
            "from-other-threads",
            slot(&format!(
                "(async () => {{ const until = Date.now() + 400; while (Date.now() < until) await new Blob(['a']).text(); fill('{LATE}') }})()"
            )),
        ),
        (
            "amid-polling",
            slot(&format!("fetch('/hold'); setInterval(() => fetch('/ping?' + Date.now()), 90); {fetched}.then(fill)")),
        ),
        (
            "beside-a-clock",
            slot(&format!(
                "setInterval(() => document.querySelector('h1').textContent = Date.now(), 40); {fetched}.then(fill)"
            )),
        ),
        ("inside-a-large-menu", in_a_menu(&format!("setTimeout(() => slot.innerHTML = '{LATE}', 4000)"))),
        ("after-an-app-link", article(&format!("<script>location = 'orchard://open'</script>{LATE}"))),
        ("after-dialogs", app_shell(&format!("alert(1); confirm('\\ud800'); prompt(3); show('{LATE}')"))),
        ("in-a-frame", article("<iframe src=/frame></iframe>")),
        ("scrolled-to", article(&far)),
        (
            "scrolled-to-in-a-pane",
            article(&format!("<style>body {{ margin: 0 }} main {{ height: 90vh; overflow: auto }}</style>{far}")),
        ),
        ("after-a-script-moves-on", document("Wait", "", "<script>setTimeout(() => location = '/end', 1500)</script>")),
        (
            "after-a-refresh",
            document("Wait", "<meta http-equiv=refresh content='2; url=/end'>", "This page has moved."),
        ),
    ];
    for (name, page) in pages {
        site.serve(&format!("/{name}"), page);
        let text = server.markdown(&site.url(&format!("/{name}")), json!({"mode": "browser"}));
        assert!(text.contains("731 bins"), "{name}: {text}");
    }
}

#[test]
fn an_endless_feed_is_scrolled_only_so_far() {
    let (site, server) = (Site::start(), product().serve());
    let more = "let n = 0; const more = () => feed.insertAdjacentHTML('beforeend', `<p style='height: 100vh'>Basket ${++n} was picked.</p>`);";
    site.serve("/", article(&format!("<div id=feed></div><script>{more} more(); more(); onscroll = more</script>")));
    let text = server.markdown(&site.url("/"), json!({"mode": "browser", "scope": "page"}));
    assert!(text.contains("Basket 9 ") && !text.contains("Basket 20 "), "{text}");
}

#[test]
fn only_what_a_person_can_see_is_read() {
    let unseen = [
        "display: none",
        "visibility: hidden",
        "opacity: 0",
        "font-size: 0",
        "color: transparent",
        "color: white",
        "position: absolute; left: -9999px",
        "position: fixed; top: -300px",
        "margin-left: -9999px; width: 500px",
        "text-indent: -9999px",
        "height: 0; overflow: hidden",
        "position: absolute; clip: rect(0 0 0 0)",
        "clip-path: inset(50%)",
        "transform: scale(0)",
    ];
    let seen = [
        "opacity: 0.5",
        "display: contents",
        "height: 0",
        "color: white; background: navy",
        "color: white; position: relative",
        "color: transparent; background: linear-gradient(red, blue); background-clip: text",
        "opacity: 0; transition: opacity 1s; transform: translateY(20px)",
        "content-visibility: auto; margin-top: 20000px",
    ];
    let (mut sheet, mut body) = (String::new(), String::new());
    for (n, style) in unseen.iter().chain(&seen).enumerate() {
        sheet.push_str(&format!("article > .s{n} {{ {style} }}"));
        body.push_str(&format!("<p class=s{n}>Sentence number {n}, about pruning.</p>"));
    }
    body.push_str("<div style='font-size: 0'><p style='font-size: 16px'>A child with a size of its own.</p></div>");
    body.push_str("<details><summary>Storage</summary><p>Kept at two degrees.</p></details><p>Now £4, <span class=was>£6</span></p>");
    let (site, server) = (Site::start(), product().serve());
    site.serve("/style.css", Reply::typed("text/css", sheet + ".was { text-decoration: line-through }"))
        .serve("/", article(&format!("<link rel=stylesheet href=/style.css>{body}")));
    let text = server.markdown(&site.url("/"), json!({"mode": "browser", "scope": "page"}));
    for (n, style) in unseen.iter().chain(&seen).enumerate() {
        assert_eq!(text.contains(&format!("number {n},")), n >= unseen.len(), "{style}");
    }
    for expected in ["size of its own", "two degrees", "~~£6~~"] {
        assert!(text.contains(expected), "{expected} is not in {text}");
    }
}

#[test]
fn page_that_hides_itself_until_its_fonts_or_scripts_load_is_read() {
    let (site, server) = (Site::start(), product().serve());
    for (n, style) in ["color: transparent", "visibility: hidden", "opacity: 0"].into_iter().enumerate() {
        site.serve(&format!("/{n}"), article(&format!("<style>body {{ {style} }}</style>")));
        assert!(
            server.markdown(&site.url(&format!("/{n}")), json!({"mode": "browser"})).contains("Entry 8"),
            "{style}"
        );
    }
}

#[test]
fn images_are_fetched_only_for_a_screenshot_and_keep_their_url() {
    let (site, server) = (Site::start(), product().serve());
    let image = r#"<img src="/tree.svg" alt="A tree" width="400" height="300" onerror="this.src = '/broken.png'">"#;
    site.serve("/tree.svg", Reply::typed("image/svg+xml", r#"<svg xmlns="http://www.w3.org/2000/svg"/>"#))
        .serve("/", article(image))
        .serve("/notes", Reply::typed("text/plain", "Plain notes."));
    let text = server.markdown(&site.url("/"), json!({"mode": "browser", "scope": "page"}));
    assert!(text.contains("/tree.svg") && site.hits("/tree.svg") == 0, "{text}");

    let result = server.call_raw("crawl_url", json!({"url": site.url("/"), "screenshot": true}));
    assert_eq!((&result["content"][1]["mimeType"], site.hits("/tree.svg")), (&json!("image/jpeg"), 1));
    let file = server.crawl_with(&site.url("/notes"), json!({"screenshot": true}));
    assert!(file["status"] == "SUCCESS" && file["warnings"].to_string().contains("no screenshot"), "{file}");
}

#[test]
fn wait_for_waits_for_a_match_except_on_an_error_page() {
    let (site, server) = (Site::start(), product().serve());
    site.serve(
        "/late",
        app_shell("show(''); setTimeout(() => show('<p id=sum>In all there are 731 bins.</p>'), 5500)"),
    )
    .serve("/small", app_shell("root.attachShadow({mode: 'open'}).innerHTML = '<b id=sum>731 bins</b>'"))
    .serve("/gone", Reply::html(article("")).status(404));
    for path in ["/late", "/small"] {
        assert!(server.markdown(&site.url(path), json!({"wait_for": "#sum"})).contains("731 bins"), "{path}");
    }
    let gone = server.crawl_with(&site.url("/gone"), json!({"wait_for": "#sum"}));
    assert_eq!(outcome(&gone), ("FAILED", "HTTP_ERROR"));
    assert!(gone["attempts"][0]["millis"].as_u64().unwrap() < 40_000, "it waited for the deadline: {gone}");

    let never = server.crawl_with(&site.url("/late"), json!({"wait_for": "#never", "timeout_seconds": 12}));
    assert!(never["status"] == "PARTIAL" && never["warnings"].to_string().contains("#never"), "{never}");
}

#[test]
fn at_the_deadline_text_is_partial_and_a_shell_is_a_timeout() {
    let (site, server) = (Site::start(), product().serve());
    let endless = Reply::streamed(|out| {
        out.write_all(format!("<!doctype html><title>Log</title>{}", prose(8)).as_bytes())?;
        (0..200).try_for_each(|n| {
            std::thread::sleep(Duration::from_millis(300));
            write!(out, "<p>And then bin {n} was filled, and was carried off to the shed.</p>")
        })
    });
    site.serve("/hold", Reply::html("").after(NEVER))
        .serve("/endless", endless)
        .serve("/spins", app_shell("show(''); for (;;) {}"))
        .serve("/leaves", article("<script>onload = () => location = '/hold'</script>"))
        .serve("/shell", app_shell("root.textContent = 'Loading…'; fetch('/hold')"))
        .serve("/warm", article(""));
    server.markdown(&site.url("/warm"), json!({"mode": "browser"}));
    let crawl = |path| server.crawl_with(&site.url(path), json!({"mode": "browser", "timeout_seconds": 12}));
    for path in ["/endless", "/spins", "/leaves"] {
        let result = crawl(path);
        assert!(
            result["status"] == "PARTIAL" && result["markdown"].to_string().contains("Entry 8"),
            "{path}: {result}"
        );
    }
    assert_eq!(outcome(&crawl("/shell")), ("TIMEOUT", "FETCH_TIMEOUT"));
}

#[test]
fn stealth_tier_waits_for_timers_as_long_as_the_browser_tier() {
    let (site, server) = (Site::start(), product().serve());
    site.serve(
        "/",
        app_shell("show('<p>A bin costs <b id=fee>0</b> crowns.</p>'); setTimeout(() => fee.textContent = 731, 1900)"),
    );
    for mode in ["browser", "stealth"] {
        assert!(server.markdown(&site.url("/"), json!({"mode": mode})).contains("731"), "{mode}");
    }
}

#[test]
fn content_that_is_marked_as_loading_is_waited_for() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/", article("<p id=fee>£0.00 Loading…</p><script>setTimeout(() => fee.textContent = 'A bin costs £731.', 3500)</script>"));
    assert!(server.markdown(&site.url("/"), json!({"mode": "browser"})).contains("£731"));
}

#[test]
fn page_whose_data_request_failed_is_partial_and_not_cached() {
    let (site, server) = (Site::start(), product().serve());
    let script = "fetch('/bins').then(reply => reply.ok ? reply.json().then(() => show('')) : root.innerHTML = '<h1>Bins</h1><p>No bins were found for this day of the harvest.</p>')";
    site.serve("/", app_shell(script)).serve("/bins", Reply::html("").status(503));
    let failed = server.crawl(&site.url("/"));
    assert!(failed["status"] == "PARTIAL" && failed["warnings"].to_string().contains("HTTP 503"), "{failed}");

    site.serve("/bins", Reply::typed("application/json", "[]"));
    for cached in [false, true] {
        let result = server.crawl(&site.url("/"));
        assert_eq!((&result["status"], &result["cached"]), (&json!("SUCCESS"), &json!(cached)), "{result}");
        assert_eq!(result["data_urls"], json!([site.url("/bins")]));
    }
}

#[test]
fn annotations_and_diagrams_keep_the_text_that_their_scripts_take_away() {
    let (site, server) = (Site::start(), product().serve());
    let guide =
        "<div class=md-typeset><p class=annotate>Prune in winter <span>(1)</span> only.</p><ol><li>Not in frost.</ol>\
        <div class=mermaid>graph TD; bud-->fruit</div></div><script>addEventListener('DOMContentLoaded', () => {
            const [marker, list, diagram] = document.querySelectorAll('.annotate span, .md-typeset ol, .mermaid');
            const aside = Object.assign(document.createElement('aside'), { className: 'md-annotation' });
            aside.innerHTML = '<span data-md-annotation-id=1></span>';
            marker.replaceWith(aside);
            list.hidden = true;
            list.firstChild.replaceChildren();
            diagram.innerHTML = '<svg></svg>';
        })</script>";
    site.serve("/", article(guide));
    let text = server.markdown(&site.url("/"), json!({"mode": "browser", "scope": "page"}));
    assert!(text.contains("Prune in winter (1) only.\n\n1. Not in frost."), "{text}");
    assert!(text.contains("```mermaid\ngraph TD; bud-->fruit\n```"), "{text}");
}
