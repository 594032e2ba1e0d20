//! What a page in the browser can reach, and what the browser stores.

use hermes_test_support::pages::{app_shell, article, document};
use hermes_test_support::tls::{Certificate, Speaks, TlsSite};
use hermes_test_support::{Canary, PROXY_CREDENTIALS, Proxy, ProxyRules, Reply, Site, outcome, processes};
use serde_json::json;

use crate::product;

#[test]
fn page_cannot_reach_a_blocked_address() {
    let (site, canary, server) = (Site::start(), Canary::start(), product().serve());
    let (url, port) = (canary.url(), canary.port());
    let tags = [url.clone(), format!("https://internal.test:{port}/"), "/hop".into()].map(|url| {
        format!("<img src={url}><script src={url}></script><iframe src={url}></iframe><link rel=preconnect href={url}><video src={url}></video>")
    });
    let script = format!(
        r#"const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:127.0.0.2:{port}'}},
            {{urls: 'turn:127.0.0.2:{port}?transport=tcp', username: 'a', credential: 'b'}}]}});
        peer.createDataChannel(''); peer.setLocalDescription();
        navigator.sendBeacon('{url}'); new EventSource('{url}'); new WebSocket('ws://127.0.0.2:{port}'); open('{url}');
        new Worker('/worker.js'); new SharedWorker('/worker.js'); navigator.serviceWorker.register('/worker.js');
        new WebTransport('https://127.0.0.2:{port}/');
        setTimeout(() => document.body.id = 'tried', 2000)"#
    );
    site.serve("/hop", Reply::redirect(&url))
        .serve("/worker.js", Reply::typed("text/javascript", format!("fetch('{url}', {{mode: 'no-cors'}})")))
        .serve("/", article(&format!("{}<script>{script}</script>", tags.concat())))
        .serve("/leaves", document("Off", "", &format!("<script>location = '{url}'</script>")))
        .serve(
            "/posts",
            document("Off", "", &format!("<form id=f method=post action={url}></form><script>f.submit()</script>")),
        );
    for mode in ["browser", "stealth"] {
        // An address on loopback is a secure context, where service workers and WebTransport exist.
        server.markdown(&site.url_on("127.0.0.1", "/"), json!({"mode": mode, "wait_for": "#tried"}));
        for path in ["/hop", "/leaves", "/posts"] {
            assert_eq!(outcome(&server.crawl_with(&site.url(path), json!({"mode": mode}))).1, "SSRF_BLOCKED", "{path}");
        }
    }
    assert!(!canary.was_contacted());
}

#[test]
fn certificates_are_verified_in_full_against_ssl_cert_file() {
    let crawl = |site: &TlsSite, trusted: bool| {
        site.serve("/", app_shell("fetch('/data').then(answer => answer.text()).then(show)"))
            .serve("/data", "<p>731 bins</p>");
        let file = if trusted { site.authority_file().display().to_string() } else { String::new() };
        product().with("SSL_CERT_FILE", file).serve().crawl_with(&site.url("/"), json!({"mode": "browser"}))
    };
    let good = crawl(&TlsSite::start(Certificate::Good, Speaks::Http2), true);
    assert!(good["markdown"].to_string().contains("731 bins"), "{good}");
    for (certificate, trusted) in
        [(Certificate::Good, false), (Certificate::Expired, true), (Certificate::WrongName, true)]
    {
        let site = TlsSite::start(certificate, Speaks::Http2);
        let result = crawl(&site, trusted);
        assert!(
            outcome(&result).1 == "NETWORK_ERROR" && result["error_message"].to_string().contains("ERR_CERT"),
            "{result}"
        );
        assert!(site.requests().is_empty());
    }
}

#[test]
fn the_browser_goes_through_the_upstream_proxy_even_one_that_allows_no_plain_tunnel() {
    for no_tunnels in [false, true] {
        let (site, proxy) =
            (Site::start(), Proxy::start(ProxyRules { needs_password: true, no_tunnels, ..ProxyRules::default() }));
        site.serve(
            "/",
            app_shell("fetch('/data', {method: 'POST', body: 'row=7'}).then(answer => answer.text()).then(show)"),
        )
        .serve("/data", "<p>731 bins</p>");
        let server =
            product().with("UPSTREAM_PROXY", format!("http://{PROXY_CREDENTIALS}@127.0.0.1:{}", proxy.port())).serve();
        assert!(server.markdown(&site.url("/"), json!({"mode": "browser"})).contains("731 bins"));
        let asked = proxy.asked();
        assert!(
            asked.len() >= 2 && asked.iter().all(|target| *target == format!("127.0.0.1:{}", site.port())),
            "{asked:?}"
        );
    }
}

#[test]
fn crawls_share_no_state_and_no_secret_reaches_disk() {
    const SECRET: &str = "pear-5b1e-quince-77c0-medlar-90aa";
    let (site, product) = (Site::start(), product());
    let server = product.with("PROFILE_ENCRYPTION_KEY", SECRET).with("TMPDIR", product.folder().display()).serve();
    let download = "Object.assign(document.createElement('a'), {href: '/file', download: 'file'}).click()";
    let page = app_shell(&format!(
        "show(`<p>The drawer holds ${{localStorage.length}} things.</p>`); localStorage.key = '{SECRET}'; {download}"
    ));
    site.serve("/file", Reply::typed("application/octet-stream", SECRET)).serve(
        "*",
        Reply::html(page)
            .header("Set-Cookie", &format!("id={SECRET}; Max-Age=999"))
            .header("Cache-Control", "max-age=999"),
    );
    for path in ["/first", "/second"] {
        assert!(server.markdown(&site.url(path), json!({"mode": "browser"})).contains("holds 0 things"));
    }
    assert!(site.requests().iter().all(|request| request.path != "/second" || request.header("cookie").is_none()));

    let mut paths = vec![product.folder().to_owned()];
    paths.extend(processes::descendants(server.pid()).iter().map(|pid| format!("/proc/{pid}/environ").into()));
    assert!(paths.len() > 1);
    while let Some(path) = paths.pop() {
        paths.extend(std::fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()));
        let bytes = if path.is_file() { std::fs::read(&path).unwrap_or_default() } else { Vec::new() };
        assert!(!String::from_utf8_lossy(&bytes).contains(SECRET), "{}", path.display());
    }
}
