//! Loading pages and files, and the errors when that fails.

use std::io::{Read, Write};
use std::net::TcpStream;

use flate2::{Compression, write::GzEncoder};
use hermes_fetch::Error;
use hermes_fetch::browser::{Body, BrowserConfig, TabOptions};
use hermes_test_support::pages::{app_shell, article, document};
use hermes_test_support::{Canary, Reply, Site, free_port};

use super::{config, html, read, render, with_browsers, with_config};

fn gzipped(content_type: &str, body: &[u8]) -> Reply {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(body).unwrap();
    Reply::typed(content_type, encoder.finish().unwrap()).header("Content-Encoding", "gzip")
}

fn pdf(bytes: usize) -> Vec<u8> {
    b"%PDF-1.7\n".iter().copied().chain((0..=255).cycle()).take(bytes).collect()
}

#[tokio::test]
async fn snapshot_has_every_hop_and_the_last_response() {
    let site = Site::start();
    site.serve("/a", Reply::redirect("/b"))
        .serve("/b", document("Wait", "", "<script>setTimeout(() => location = '/c', 300)</script>"))
        .serve("/c", Reply::html(app_shell("history.pushState(0, '', '/d#e'); show('')")).header("X-Row", "7"))
        .serve("/bare", Reply::html("").status(403))
        .serve("/password", Reply::html("").status(401).header("WWW-Authenticate", "Basic realm=x"))
        .serve("/nothing", Reply::html("").status(204));
    with_browsers(async |browsers| {
        let snapshot = render(browsers, &site.url("/a")).await.unwrap();
        assert_eq!((snapshot.url.as_str(), snapshot.status), (&*site.url("/d#e"), 200));
        assert_eq!(snapshot.hops.iter().map(|hop| hop.path()).collect::<Vec<_>>(), ["/a", "/b", "/c"]);
        assert_eq!(snapshot.headers["x-row"], "7");
        for (path, status) in [("/bare", 403), ("/password", 401), ("/nothing", 204)] {
            let snapshot = render(browsers, &site.url(path)).await.unwrap();
            assert_eq!((snapshot.status, site.hits(path)), (status, 1));
            assert!(html(&snapshot).len() < 100, "{}", html(&snapshot));
        }
    })
    .await;
    let names = site.requests().into_iter().flat_map(|request| request.headers).map(|(name, _)| name);
    assert_eq!(names.filter(|name| name.starts_with("Proxy-")).count(), 0);
}

#[tokio::test]
async fn files_are_read_whole_whatever_their_content_type() {
    let (site, file) = (Site::start(), pdf(1500 << 10));
    let small = &file[..4000];
    site.serve("/plain", Reply::typed("application/pdf", &file))
        .serve("/compressed", gzipped("application/octet-stream", &file))
        .serve("/attached", Reply::html(&file).header("Content-Disposition", "attachment; filename=a.pdf"))
        .serve("/mislabelled", Reply::html(small))
        .serve("/json", Reply::typed("application/json", "{\"row\": \"七\"}"))
        .serve("/starter", document("Download", "", "Your file is on its way<script>location = '/plain'</script>"))
        .serve(
            "/article",
            article("<script>location = '/plain'</script>").replace("location =", "onload = () => location ="),
        )
        .serve("/unlabelled", Reply::typed("", app_shell("show('')")));
    with_browsers(async |browsers| {
        let json = "{\"row\": \"七\"}".as_bytes();
        let files = [("/plain", &*file), ("/compressed", &file), ("/attached", &file), ("/starter", &file)];
        for (path, expected) in files.into_iter().chain([("/mislabelled", small), ("/json", json)]) {
            let body = render(browsers, &site.url(path)).await.unwrap().body;
            assert!(matches!(body, Body::File(bytes) if bytes == expected), "{path}");
        }
        for path in ["/article", "/unlabelled"] {
            assert!(html(&render(browsers, &site.url(path)).await.unwrap()).contains("<p>Entry 8"), "{path}");
        }
    })
    .await;
}

#[tokio::test]
async fn each_failure_has_its_own_error() {
    let (site, canary) = (Site::start(), Canary::start());
    let cut = |kind| {
        Reply::streamed(|out| out.write_all(&pdf(2000)[9..]))
            .header("Content-Type", kind)
            .header("Content-Length", "9000")
    };
    site.serve("/closed", Reply::redirect(&canary.url()))
        .serve("/closed-tls", Reply::redirect(&canary.url().replace("http:", "https:")))
        .serve("/loop", Reply::redirect("/loop"))
        .serve("/local", Reply::redirect("file:///nonexistent"))
        .serve("/app", document("App", "", "<script>location = 'orchard://open'</script>"))
        .serve("/long", Reply::redirect(&format!("/{}", "a".repeat(9000))))
        .serve("/hang-up", Reply::hang_up())
        .serve("/cut-page", cut("text/html"))
        .serve("/cut-file", cut("application/pdf"))
        .serve("/page-bomb", gzipped("text/html", &b" ".repeat(8 << 20)))
        .serve("/file-bomb", gzipped("application/pdf", &pdf(8 << 20)))
        .serve("/grown", app_shell("show('<p>apple</p>'.repeat(10) + `<p hidden>${'a '.repeat(600000)}</p>`)"));
    with_browsers(async |browsers| {
        let cases = [
            (site.url("/closed"), "Blocked"),
            (site.url("/closed-tls"), "Blocked"),
            (site.url("/loop"), "Protocol"),
            (site.url("/local"), "NonWebRedirect"),
            (site.url("/app"), "NonWebRedirect"),
            (site.url("/long"), "Protocol"),
            (site.url("/hang-up"), "HungUp"),
            (site.url("/cut-page"), "Body"),
            (site.url("/cut-file"), "Body"),
            (site.url("/page-bomb"), "TooLarge"),
            (site.url("/file-bomb"), "TooLarge"),
            (site.url("/grown"), "TooLarge"),
            (format!("http://127.0.0.1:{}/", free_port()), "Connect"),
        ];
        for (url, kind) in cases {
            let outcome = format!("{:?}", render(browsers, &url).await.map(|snapshot| snapshot.status));
            assert!(outcome.starts_with(&format!("Err({kind}(")), "{url}: {outcome}");
        }
    })
    .await;
    assert!(!canary.was_contacted());
}

#[tokio::test]
async fn dropped_hop_is_never_requested() {
    let site = Site::start();
    site.serve("/a", Reply::redirect("/b")).serve("/b", article("<script>onload = () => location = '/c'</script>"));
    with_browsers(async |browsers| {
        let tab = browsers.open(TabOptions::default()).await.unwrap();
        let mut hops = tab.review_hops();
        let review = async {
            hops.recv().await.unwrap().allow();
            let dropped = hops.recv().await.unwrap();
            assert_eq!((dropped.from.path(), dropped.url.path()), ("/b", "/c"));
        };
        let url = site.url("/a");
        let (snapshot, ()) = tokio::join!(read(&tab, &url), review);
        assert_eq!((snapshot.unwrap().url.path(), site.hits("/c")), ("/b", 0));
    })
    .await;
}

#[tokio::test]
async fn page_proxy_needs_its_password_and_is_blocked_to_pages() {
    let site = Site::start();
    with_browsers(async |browsers| {
        let tab = browsers.open(TabOptions::default()).await.unwrap();
        let (port, url) = (tab.proxy_port(), site.url("/"));
        let answer = tokio::task::spawn_blocking(move || {
            let mut proxy = TcpStream::connect(("127.0.0.1", port)).unwrap();
            write!(proxy, "GET {url} HTTP/1.1\r\nProxy-Authorization: Basic cGFnZTo=\r\n\r\n").unwrap();
            let mut answer = String::new();
            proxy.read_to_string(&mut answer).map(|_| answer).unwrap()
        });
        assert!(answer.await.unwrap().starts_with("HTTP/1.1 407 ") && site.requests().is_empty());
        let itself = read(&tab, &format!("http://127.0.0.1:{port}/")).await;
        assert!(matches!(itself, Err(Error::Blocked(address)) if !address.can_be_opened()));
    })
    .await;
}

#[tokio::test]
async fn a_long_lived_page_takes_no_slot_and_outlives_recycling() {
    let site = Site::start();
    site.serve("/", article(""));
    with_config(BrowserConfig { max_pages: 1, max_tasks: 2, ..config() }, async |browsers| {
        let login = browsers.open(TabOptions { long_lived: true, ..TabOptions::default() }).await.unwrap();
        for _ in 0..2 {
            render(browsers, &site.url("/")).await.unwrap();
        }
        assert_eq!(browsers.stats().restarts, 1);
        assert!(html(&read(&login, &site.url("/")).await.unwrap()).contains("Entry 8"));
    })
    .await;
}

#[tokio::test]
async fn url_that_a_script_makes_too_long_is_not_reported() {
    let site = Site::start();
    site.serve("/", app_shell("show(''); history.replaceState(null, '', '/' + 'a'.repeat(900000))"));
    with_browsers(async |browsers| {
        assert_eq!(render(browsers, &site.url("/")).await.unwrap().url.as_str(), site.url("/"));
    })
    .await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn page_that_passes_its_memory_limit_is_closed() {
    let site = Site::start();
    let grow =
        "const held = []; setInterval(() => held.length < 28 && held.push(new Uint8Array(64 << 20).fill(1)), 60)";
    site.serve("/", app_shell(&format!("show(''); {grow}; setInterval(() => held.length == 28 && show('<hr>'), 99)")))
        .serve("/next", article(""));
    with_browsers(async |browsers| {
        let tab = browsers.open(TabOptions::default()).await.unwrap();
        tab.go_to(&site.url("/").parse().unwrap()).await.unwrap();
        assert!(matches!(tab.wait_for("hr").await, Err(Error::PageMemory)));
        drop(tab);
        assert!(html(&render(browsers, &site.url("/next")).await.unwrap()).contains("Entry 8"));
    })
    .await;
}
