//! What signing in needs: one identity, elements in frames, and state that can be carried to another page.

use hermes_fetch::browser::{BrowserConfig, OriginStorage, SiteState, TabOptions};
use hermes_test_support::pages::{article, document};
use hermes_test_support::{Reply, Site};
use secrecy::ExposeSecret;

use super::{config, html, read, render, with_browsers, with_config};

#[tokio::test]
async fn pages_frames_workers_and_headers_share_one_identity() {
    let site = Site::start();
    // Client hints exist only in a secure context, as every name under localhost is.
    let describe = "const me = JSON.stringify([navigator.userAgent, navigator.userAgentData, navigator.languages, navigator.platform, navigator.webdriver ?? false]);";
    let script = |source: String| Reply::typed("text/javascript", format!("{describe}{source}"));
    site.serve("/worker.js", script("postMessage(me)".into()))
        .serve("/shared.js", script("onconnect = event => event.ports[0].postMessage(me)".into()))
        .serve("/frame", format!("<script>{describe} parent.postMessage(me, '*')</script>"))
        .serve("/", article(&format!(r#"<iframe src="{}"></iframe><script>{describe}
            const heard = port => new Promise(done => port.onmessage = event => done(event.data));
            Promise.all([window, new Worker('/worker.js'), new SharedWorker('/shared.js').port].map(heard)).then(async others => {{
              const {{ uaFullVersion }} = await navigator.userAgentData.getHighEntropyValues(['uaFullVersion']);
              const report = document.body.appendChild(document.createElement('output'));
              report.textContent = ['', uaFullVersion, me, ...others, ''].join('|||');
            }})</script>"#, site.url_on("localhost", "/frame"))));
    with_config(BrowserConfig { locale: "zh-CN".parse().unwrap(), ..config() }, async |browsers| {
        let tab = browsers.open(TabOptions { stealth: true, ..TabOptions::default() }).await.unwrap();
        tab.go_to(&site.url_on("127.0.0.1", "/").parse().unwrap()).await.unwrap();
        tab.wait_for("output").await.unwrap();
        let snapshot = tab.snapshot().await.unwrap();
        let report: Vec<_> = html(&snapshot).rsplit_once("<output>").unwrap().1.split("|||").collect();
        let identity = tab.site_state(|_| true).await.unwrap().identity.unwrap();
        assert_eq!(report[1], identity.version);
        assert_eq!(report[3..6], [report[2]; 3]);
        assert!(report[2].contains(&identity.user_agent()) && report[2].ends_with("false]"), "{}", report[2]);
        for request in site.requests() {
            assert_eq!(request.header("user-agent"), Some(&*identity.user_agent()));
            assert_eq!(request.header("accept-language"), Some("zh-CN,zh;q=0.9"));
            assert!(!format!("{:?}", request.headers).contains("Headless"));
        }
    })
    .await;
}

#[tokio::test]
async fn element_is_found_and_captured_in_any_frame() {
    let site = Site::start();
    let frame = |host, path, style| {
        format!(r#"<iframe src="{}" style="margin: 70px; {style}"></iframe>"#, site.url_on(host, path))
    };
    let square =
        |id| format!(r#"<div id="{id}" style="margin: 30px; width: 60px; height: 60px; background: #00f"></div>"#);
    let frames = [
        frame("login.orchard.test", "/near", ""),
        frame("elsewhere.test", "/far", "margin-top: 1500px"),
        frame("elsewhere.test", "/shut", "display: none"),
    ];
    site.serve(
        "/",
        document("Sign in", "", &format!("<p id=unseen hidden>Expired</p>{}{}", square("top"), frames.concat())),
    );
    for id in ["near", "far", "shut"] {
        site.serve(&format!("/{id}"), square(id));
    }
    with_browsers(async |browsers| {
        let tab = browsers.open(TabOptions { stealth: true, ..TabOptions::default() }).await.unwrap();
        read(&tab, &site.url("/")).await.unwrap();
        for selector in ["#top", "#near", "#far"] {
            // A frame in another process is drawn a moment after it has loaded.
            let is_whole = |&(width, blue): &(u32, usize)| width == 184 && (116 * 116..=120 * 120).contains(&blue);
            let mut captured = None;
            for _ in 0..20 {
                captured = tab.element_png(selector).await.unwrap().map(|png| blue_pixels(&png));
                if captured.as_ref().is_some_and(is_whole) {
                    break;
                }
            }
            assert!(captured.as_ref().is_some_and(is_whole), "{selector}: {captured:?}");
            assert!(tab.is_visible(selector).await.unwrap());
        }
        for selector in ["#unseen", "#shut", "#absent", "not a (selector"] {
            assert!(!tab.is_visible(selector).await.unwrap(), "{selector}");
            assert_eq!(tab.element_png(selector).await.unwrap(), None);
        }
        assert!(blue_pixels(&tab.page_png().await.unwrap().unwrap()).1 >= 60 * 60);
    })
    .await;
}

/// An image's width, and how many of its pixels are pure blue.
fn blue_pixels(png: &[u8]) -> (u32, usize) {
    let mut reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut pixels).unwrap();
    (frame.width, pixels.chunks(frame.color_type.samples()).filter(|pixel| pixel[..3] == [0, 0, 255]).count())
}

#[tokio::test]
async fn site_state_is_restored_only_in_the_tab_that_is_given_it() {
    let site = Site::start();
    let step = |key, next: String| format!("<script>localStorage.{key} = '果 {key}'; location = '{next}'</script>");
    site.serve(
        "/foreign",
        Reply::html(step("foreign", site.url_on("login.orchard.test", "/login"))).header("Set-Cookie", "foreign=1"),
    )
    .serve("/login", Reply::html(step("ticket", site.url("/home"))).header("Set-Cookie", "host=1; Max-Age=999"))
    .serve(
        "/home",
        Reply::html(article("<script>localStorage.member = 'gold'</script>"))
            .header("Set-Cookie", "sid=2; Domain=orchard.test; HttpOnly; SameSite=Lax"),
    )
    .serve(
        "/show",
        article("<p id=kept></p><script>kept.textContent = 'Kept: ' + Object.values(localStorage) + '.'</script>"),
    );
    with_browsers(async |browsers| {
        let covers = |host: &str| host.ends_with("orchard.test");
        let first = browsers.open(TabOptions::default()).await.unwrap();
        read(&first, &site.url_on("elsewhere.test", "/foreign")).await.unwrap();
        let state = first.site_state(covers).await.unwrap();
        drop(first);
        let cookies: Vec<_> =
            state.cookies.iter().map(|cookie| (&*cookie.name, cookie.host_only, cookie.expires.is_some())).collect();
        assert_eq!(cookies, [("host", true, true), ("sid", false, false)]);
        let values: Vec<_> = state.local_storage.iter().map(|storage| storage.items[0].1.expose_secret()).collect();
        assert_eq!(values, ["果 ticket", "gold"]);

        let second = browsers.open(TabOptions { state: Some(state), ..TabOptions::default() }).await.unwrap();
        // The first tab may ask for an icon until it has closed.
        let pages = site.requests().into_iter().map(|request| request.path).filter(|path| path != "/favicon.ico");
        assert_eq!(pages.collect::<Vec<_>>(), ["/foreign", "/login", "/home"]);
        let last_cookie =
            || site.requests().iter().rfind(|request| request.path == "/show")?.header("cookie").map(String::from);
        assert!(html(&read(&second, &site.url("/show")).await.unwrap()).contains("Kept: gold."));
        assert_eq!(last_cookie().as_deref(), Some("sid=2"));
        assert_eq!(second.site_state(covers).await.unwrap().local_storage.len(), 2);
        assert!(
            html(&read(&second, &site.url_on("login.orchard.test", "/show")).await.unwrap())
                .contains("Kept: 果 ticket.")
        );
        assert!(last_cookie().unwrap().contains("host=1"));

        assert!(html(&render(browsers, &site.url("/show")).await.unwrap()).contains("Kept: ."));
        assert_eq!(last_cookie(), None);
    })
    .await;
}

#[tokio::test]
async fn restoring_local_storage_sends_no_request() {
    let (site, other) = (Site::start(), Site::start());
    other.serve("/", article(""));
    with_browsers(async |browsers| {
        for round in 0..4 {
            // New hosts each time, since the browser remembers which of them have no icon.
            let storage = |shelf| OriginStorage {
                origin: site.url_on(&format!("shelf-{round}-{shelf}.orchard.test"), ""),
                items: vec![("member".into(), "gold".into())],
            };
            let state = SiteState { local_storage: (0..=round % 2).map(storage).collect(), ..SiteState::default() };
            let tab = browsers.open(TabOptions { state: Some(state), ..TabOptions::default() }).await.unwrap();
            read(&tab, &other.url("/")).await.unwrap();
        }
    })
    .await;
    assert_eq!(site.requests().iter().map(|request| &request.path).collect::<Vec<_>>(), [""; 0]);
}
