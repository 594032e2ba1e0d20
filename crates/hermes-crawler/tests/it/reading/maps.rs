use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use hermes_test_support::pages::{app_shell, article, captcha};
use hermes_test_support::{Canary, Reply, Site, outcome};
use serde_json::{Value, json};

use super::column;
use crate::product;

fn listing(root: &str, entry: &str, urls: &[String]) -> String {
    let entries: String =
        urls.iter().map(|url| format!("<{entry}><loc>{url}</loc><lastmod>2025-03-04</lastmod></{entry}>")).collect();
    format!(r#"<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>"#)
}

fn sitemap(urls: &[String]) -> Reply {
    Reply::typed("text/xml", listing("urlset", "url", urls))
}

fn index(urls: &[String]) -> Reply {
    Reply::typed("text/xml", listing("sitemapindex", "sitemap", urls))
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Starts a site whose home page links to `/shop`, `/visit` and `/terms`, and that has nothing else yet.
fn site() -> Site {
    let site = Site::start();
    site.serve("*", Reply::html("").status(404)).serve("/", article(""));
    site
}

fn paths<'a>(map: &'a Value, site: &Site) -> Vec<&'a str> {
    let path = |url: &'a str| url.strip_prefix(&site.url("")).unwrap_or(url);
    column(map, "urls", "url").into_iter().map(path).collect()
}

#[test]
fn map_merges_every_source_and_keeps_only_allowed_pages_of_the_site() {
    let (site, server, canary) = (site(), product().serve(), Canary::start());
    let robots = format!("User-agent: *\nDisallow: /staff\nSitemap: {}\n", site.url("/index.xml"));
    let mut pages =
        ["/shop?utm_source=map#top", "/fees", "/staff/rota", "/logo.png"].map(|path| site.url(path)).to_vec();
    pages.extend([site.url_on("outside.test", "/x"), "javascript:go()".to_owned()]);
    site.serve("/robots.txt", Reply::typed("text/plain", robots))
        .serve(
            "/index.xml",
            index(&[site.url("/index.xml"), canary.url(), site.url("/staff.xml"), site.url("/pages.gz")]),
        )
        .serve("/pages.gz", Reply::typed("application/gzip", gzip(listing("urlset", "url", &pages).as_bytes())))
        .serve("/llms.txt", Reply::typed("text/plain", "# Farm\n\n- [Picking *times*](/times.md): when\n"));
    let map = server.call("map_site", json!({"url": site.url("/")}));
    assert_eq!(paths(&map, &site), ["/", "/shop", "/visit", "/terms", "/times.md", "/fees"]);
    assert_eq!(map["urls"][1], json!({"url": site.url("/shop"), "title": "Farm shop", "last_modified": "2025-03-04"}));
    assert_eq!((&map["urls"][4]["title"], &map["truncated"]), (&json!("Picking times"), &json!(false)));
    assert_eq!((site.hits("/index.xml"), site.hits("/staff.xml"), canary.was_contacted()), (1, 0, false));
    assert_eq!(map["warnings"].as_array().unwrap().len(), 2);
}

#[test]
fn pages_that_match_the_query_or_section_come_first() {
    let (site, server) = (site(), product().serve());
    let mut pages: Vec<String> = (0..500).map(|n| site.url(&format!("/blog/{n}"))).collect();
    pages.extend(["/help/refund-policy", "/help/退货运费", "/helpers"].map(|path| site.url(path)));
    site.serve("/sitemap.xml", sitemap(&pages)).serve("/help/", article(""));
    let first = |path, query, limit| {
        let map = server.call("map_site", json!({"url": site.url(path), "query": query, "limit": limit}));
        assert_eq!(map["truncated"], true);
        paths(&map, &site).join(" ")
    };
    let chinese = "/help/%E9%80%80%E8%B4%A7%E8%BF%90%E8%B4%B9";
    assert_eq!(first("/", "how do refunds work?", 1), "/help/refund-policy");
    assert_eq!(first("/", "运费", 1), chinese);
    assert_eq!(first("/", "planning", 1), "/visit");
    assert_eq!(first("/help/", "", 4), format!("/help/ /help/refund-policy {chinese} /"));
}

#[test]
fn endless_indexes_and_a_gzip_bomb_are_cut_off() {
    let (site, server) = (site(), product().serve());
    site.route("*", |request| index(&["a", "b"].map(|next| format!("{}{next}", request.path))));
    let map = server.call("map_site", json!({"url": site.url("/")}));
    assert!(map["truncated"] == true && site.requests().len() <= 50, "{} requests", site.requests().len());

    let (site, start) = (self::site(), gzip(b"<urlset><url><loc>/early</loc></url>"));
    site.serve(
        "/sitemap.xml",
        Reply::typed("application/gzip", [start, gzip(&vec![b' '; 1 << 20]).repeat(1000)].concat()),
    );
    let map = server.call("map_site", json!({"url": site.url("/")}));
    assert!(map["truncated"] == true && paths(&map, &site).contains(&"/early"), "{map}");
}

#[test]
fn map_follows_a_redirect_and_obeys_the_new_hosts_robots_txt() {
    let (old, new, server) = (site(), site(), product().serve());
    old.serve("/", Reply::redirect(&new.url_on("new.test", "/")));
    new.serve("/robots.txt", Reply::typed("text/plain", "User-agent: *\nDisallow: /shop\n"));
    let map = server.call("map_site", json!({"url": old.url("/")}));
    assert_eq!(column(&map, "urls", "url"), ["/", "/visit", "/terms"].map(|path| new.url_on("new.test", path)));
}

#[test]
fn links_added_by_a_script_are_found_in_a_browser() {
    let site = site();
    site.serve("/", app_shell("show('<a href=\"/drawn\">Drawn</a>')"));
    assert_eq!(paths(&product().serve().call("map_site", json!({"url": site.url("/")})), &site), ["/", "/drawn"]);
}

#[test]
fn failed_map_reports_its_cause() {
    let (closed, busy, canary, server) = (site(), site(), Canary::start(), product().serve());
    let map = |url: &str| server.call("map_site", json!({"url": url}));
    closed.serve("/robots.txt", Reply::typed("text/plain", "User-agent: *\nDisallow: /\n"));
    assert_eq!((outcome(&map(&closed.url("/"))), closed.requests().len()), (("BLOCKED", "ROBOTS_DISALLOWED"), 1));
    assert_eq!((outcome(&map(&canary.url())), canary.was_contacted()), (("BLOCKED", "SSRF_BLOCKED"), false));
    assert_eq!(outcome(&map("not a url")), ("FAILED", "INVALID_URL"));
    assert_eq!(outcome(&map(&busy.url("/gone"))), ("FAILED", "HTTP_ERROR"));

    busy.serve("/", Reply::html("").status(429).header("Retry-After", "90"));
    let before = busy.requests().len();
    assert_eq!(outcome(&map(&busy.url("/"))), ("BLOCKED", "UPSTREAM_BLOCKED"));
    assert_eq!((outcome(&map(&busy.url("/"))).0, busy.requests().len() - before), ("COOLDOWN", 1));
}

#[test]
fn map_command_prints_one_url_per_line() {
    let (site, product) = (site(), product());
    let run = product.run(&["map", "--limit", "2", &site.url("/")]);
    assert_eq!((run.code, run.stdout), (0, format!("{}\n{}\n", site.url("/"), site.url("/shop"))));
    assert!(run.stderr.contains("more pages"));
    let json: Value =
        serde_json::from_str(&product.run(&["map", "--json", "--query", "terms", &site.url("/")]).stdout).unwrap();
    assert_eq!(json["urls"][0]["title"], "Terms of use");
    let failed = product.run(&["map", &site.url("/gone")]);
    assert!(failed.code == 1 && failed.stdout.is_empty() && failed.stderr.contains("HTTP_ERROR"));
    assert_eq!(product.run(&["map", "--limit", "many", &site.url("/")]).code, 2);
}

#[test]
fn challenge_ends_the_map_and_starts_a_cooldown() {
    let captcha_host = Site::start();
    let sent_away = Reply::redirect(&captcha_host.url_on("geo.captcha-delivery.com", "/captcha"));
    for reply in [Reply::html(captcha()), Reply::html(captcha()).status(403), sent_away] {
        let (site, server) =
            (site(), product().with("HOST_OVERRIDES", "*.test=127.0.0.1,*.captcha-delivery.com=127.0.0.1").serve());
        site.serve("/", reply).serve("/sitemap.xml", sitemap(&[site.url("/a"), site.url("/b")]));
        let map = server.call("map_site", json!({"url": site.url("/")}));
        assert_eq!(outcome(&map), ("CAPTCHA_REQUIRED", "CHALLENGE_NOT_SOLVED"), "{map}");
        assert_eq!((outcome(&server.crawl(&site.url("/a"))).0, site.requests().len()), ("COOLDOWN", 2));
    }
    assert_eq!(captcha_host.requests().len(), 0);

    let (site, server) = (site(), product().serve());
    site.serve("/sitemap.xml", captcha());
    let map = server.call("map_site", json!({"url": site.url("/")}));
    assert!(map["truncated"] == true && map["warnings"] != json!([]), "{map}");
    assert_eq!(outcome(&server.crawl(&site.url("/shop"))).0, "COOLDOWN");
}

#[test]
fn unreadable_sitemap_truncates_the_map_but_a_missing_one_does_not() {
    let server = product().serve();
    let status = |status| Reply::html("").status(status);
    for (path, reply, truncated) in [
        ("/named.xml", status(503), true),
        ("/named.xml", status(403), true),
        ("/named.xml", Reply::hang_up(), true),
        ("/named.xml", status(404), false),
        ("/sitemap.xml", status(503), true),
        ("/sitemap.xml", status(403), false),
        ("/llms.txt", status(500), true),
    ] {
        let site = site();
        site.serve("/sitemap.xml", index(&[site.url("/named.xml")])).serve(path, reply);
        let map = server.call("map_site", json!({"url": site.url("/")}));
        assert_eq!(map["truncated"], truncated, "{path}: {map}");
        assert!(!truncated || map["warnings"].to_string().contains(path), "{map}");
    }
}

#[test]
fn content_type_decides_whether_a_url_that_ends_like_a_file_is_a_page() {
    let site = site();
    let links = ["/wiki/Node.js", "/wiki/Vue.js", "/formats/Archive.zip", "/app.js", "/photos/a.png", "/photos/b.png"];
    site.serve("/", article(&links.map(|link| format!("<a href={link}>Link</a> ")).concat()))
        .serve(links[0], article(""))
        .serve(links[2], article(""))
        .serve(links[3], Reply::typed("text/javascript", "run()"))
        .serve(links[4], Reply::typed("image/png", "png"));
    let map = product().serve().call("map_site", json!({"url": site.url("/")}));
    assert_eq!(links.map(|link| paths(&map, &site).contains(&link)), [true, true, true, false, false, false]);
    assert_eq!(site.hits(links[5]), 0);
}

#[test]
fn map_follows_links_without_a_sitemap_and_says_when_it_stopped() {
    let (site, server) = (site(), product().serve());
    site.route("*", |request| match request.path.strip_prefix("/docs/").and_then(|n| n.parse::<u32>().ok()) {
        Some(n) => Reply::html(article(&format!("<a href={}>Next</a>", (n + 1).min(20)))),
        None => Reply::html("").status(404),
    });
    let map = |limit| server.call("map_site", json!({"url": site.url("/docs/0"), "limit": limit}));
    let (whole, part) = (map(100), map(5));
    assert!(whole["truncated"] == false && paths(&whole, &site).contains(&"/docs/20"), "{whole}");
    assert!(part["truncated"] == true && paths(&part, &site)[4] == "/docs/4", "{part}");
}

#[test]
fn map_finds_linked_sitemaps_and_those_in_parent_folders() {
    let site = site();
    site.serve("/docs/v2/en/", article("<link rel=sitemap href=/lists/all.xml>"))
        .serve("/lists/all.xml", sitemap(&[site.url("/linked")]))
        .serve("/docs/sitemap.xml", sitemap(&[site.url("/from-parent")]));
    let map = product().serve().call("map_site", json!({"url": site.url("/docs/v2/en/")}));
    assert!(["/linked", "/from-parent"].iter().all(|path| paths(&map, &site).contains(path)), "{map}");
}

#[test]
fn query_finds_a_symbol_in_a_sphinx_inventory() {
    let header = b"# Sphinx inventory version 2\n# Project: A\n# Version: 1\n# The rest is zlib.\n".to_vec();
    let mut inventory = flate2::write::ZlibEncoder::new(header, Compression::fast());
    inventory
        .write_all(b"os.makedirs_all py:function 1 lib/os.html#$ -\nos.makedirs py:function 1 lib/os.html#$ -\n")
        .unwrap();
    let site = site();
    site.serve("/3/lib/", article("<a href=makedirs-howto>makedirs</a>"))
        .serve("/3/objects.inv", Reply::typed("application/octet-stream", inventory.finish().unwrap()));
    let map = product().serve().call("map_site", json!({"url": site.url("/3/lib/"), "query": "makedirs"}));
    assert_eq!(
        (paths(&map, &site)[0], &map["urls"][0]["title"]),
        ("/3/lib/os.html#os.makedirs", &json!("os.makedirs"))
    );
}

#[test]
fn links_that_a_long_base_expands_are_bounded() {
    let site = site();
    site.serve("/", article(&format!("<base href=/{}/>{}", "a".repeat(8000), "<a href=x>Link</a> ".repeat(2000))));
    assert_eq!(product().serve().call("map_site", json!({"url": site.url("/")}))["truncated"], true);
}
