//! Which pages a crawl reads.

use hermes_test_support::{Product, Reply, Site, outcome};
use serde_json::json;

use super::{crawl, page, paths, publish, start, summary};
use crate::product;

on_both_databases!(
    crawl_reads_its_folder_from_links_and_sitemaps,
    urls_of_one_page_count_once,
    max_depth_and_max_pages_keep_the_nearest_pages,
    pages_that_were_read_in_part_give_one_warning
);

fn crawl_reads_its_folder_from_links_and_sitemaps(product: Product, site: Site) {
    let other_host = site.url_on("other.test", "/docs/abroad");
    publish(
        &site,
        "/docs/",
        &["/docs/a", "/docs/gone", "/docs/Node.js", "/docs/app.js", "/docs/a.png", "/docs/staff", "/blog", &other_host],
    );
    publish(&site, "/docs/unlinked", &[]);
    site.serve("/docs/gone", Reply::html("").status(404))
        .serve("/docs/app.js", Reply::typed("text/javascript", "run()"))
        .serve("/robots.txt", Reply::typed("text/plain", "User-agent: *\nDisallow: /docs/staff\n"))
        .serve(
            "/sitemap.xml",
            Reply::typed("text/plain", format!("{}\n{}\n", site.url("/docs/unlinked"), site.url("/blog"))),
        );
    let server = product.serve();
    let done = crawl(&server, &site.url("/docs/"), json!({}));
    assert_eq!(paths(&done), ["/docs/", "/docs/Node.js", "/docs/a", "/docs/unlinked"]);
    assert_eq!(summary(&done), ("SUCCESS", [4, 2, 0]));
    assert_eq!(["/blog", "/docs/abroad", "/docs/staff", "/docs/a.png"].map(|path| site.hits(path)), [0; 4]);

    let chosen = crawl(&server, &site.url("/docs/"), json!({"include": ["/blog*", "/docs/*"], "exclude": "*/a, *.js"}));
    assert_eq!(paths(&chosen), ["/blog", "/docs/", "/docs/unlinked"]);
    assert_eq!(outcome(&crawl(&server, &site.url("/docs/gone"), json!({}))), ("FAILED", "HTTP_ERROR"));
    assert_eq!(outcome(&start(&server, "not a url", json!({}))), ("FAILED", "INVALID_URL"));
}

fn urls_of_one_page_count_once(product: Product, site: Site) {
    let canonical = |path| format!("<link rel=canonical href='{path}'>");
    publish(
        &site,
        "/",
        &["/moved", "/a", "/a?utm_source=x#top", "/print", "/b", "/copy", "/c", "/points-home", "/away"],
    );
    publish(&site, "/only-from-copy", &[]);
    site.serve("/moved", Reply::redirect("/a"))
        .serve("/away", Reply::redirect(&site.url_on("other.test", "/c")))
        .serve("/print", page("/b", &[], &canonical("/b"), "<p>Printed today.</p>"))
        .serve("/b", page("/b", &[], "", "<p>Quinces too.</p>"))
        .serve("/copy", page("/c", &["/only-from-copy"], "", ""))
        .serve("/points-home", page("/points-home", &[], &canonical("/"), ""));
    let server = product.with("MAX_PER_DOMAIN", 1).serve();
    let done = crawl(&server, &site.url("/"), json!({}));
    let found = server.call("read_site", json!({"site_id": done["site_id"], "query": "quinces"}));
    assert_eq!(found["passages"][0]["url"], site.url("/b"), "the page that replaced its copy is searched");
    assert_eq!(paths(&done), ["/", "/a", "/b", "/copy", "/only-from-copy", "/points-home"]);
    assert_eq!((summary(&done), site.hits("/a")), (("SUCCESS", [6, 0, 0]), 1));
}

fn max_depth_and_max_pages_keep_the_nearest_pages(product: Product, site: Site) {
    publish(&site, "/", &["/a", "/b"]);
    publish(&site, "/a", &["/a/deep"]);
    publish(&site, "/a/deep", &["/far"]);
    let server = product.serve();
    let shallow = crawl(&server, &site.url("/"), json!({"max_depth": 2}));
    assert_eq!((paths(&shallow), summary(&shallow).0), (vec!["/", "/a", "/a/deep", "/b"], "SUCCESS"));
    assert_eq!(site.hits("/sitemap.xml"), 0);
    let few = crawl(&server, &site.url("/"), json!({"max_pages": 3}));
    assert_eq!((paths(&few), summary(&few)), (vec!["/", "/a", "/b"], ("PARTIAL", [3, 0, 1])));
    assert!(few["warnings"][0].as_str().unwrap().contains("max_pages"));
}

fn pages_that_were_read_in_part_give_one_warning(product: Product, site: Site) {
    publish(&site, "/", &["/a", "/b"]);
    for path in ["/a", "/b"] {
        let part = Reply::html(page(path, &[], "", "")).status(206).header("Content-Range", "bytes 0-1999/90000");
        site.serve(path, part);
    }
    let done = crawl(&product.serve(), &site.url("/"), json!({}));
    assert_eq!((summary(&done), done["warnings"].as_array().unwrap().len()), (("SUCCESS", [3, 0, 0]), 1), "{done}");
    assert!(done["warnings"][0].as_str().unwrap().contains("only in part"), "{done}");
}

#[test]
fn page_that_ends_like_a_file_is_read_although_its_anonymous_probe_is_a_404() {
    let site = Site::start();
    publish(&site, "/wiki/", &["/wiki/Node.js"]);
    site.route("/wiki/Node.js", |request| match request.earlier {
        0 => Reply::html("").status(404),
        _ => Reply::html(page(&request.path, &[], "", "")),
    });
    assert_eq!(paths(&crawl(&product().serve(), &site.url("/wiki/"), json!({}))), ["/wiki/", "/wiki/Node.js"]);
}

#[test]
fn endless_urls_do_not_starve_a_chain_of_pages() {
    let (site, chain) = (Site::start(), ["/one", "/two", "/three", "/four", "/five"]);
    site.route("*", |request| {
        let n: u64 = request.target.rsplit(['=', '/']).next().unwrap().parse().unwrap_or(0);
        let links: Vec<String> =
            (1..6).flat_map(|step| [format!("/day/{}", n * 5 + step), format!("/find?n={}", n * 5 + step)]).collect();
        Reply::html(page(&request.target, &links.iter().map(String::as_str).collect::<Vec<_>>(), "", ""))
    });
    site.serve("/", page("/", &["/day/0", "/one"], "", ""));
    chain.windows(2).for_each(|pair| publish(&site, pair[0], &pair[1..]));
    let done = crawl(&product().serve(), &site.url("/"), json!({"max_pages": 40}));
    assert!(chain.iter().all(|path| paths(&done).contains(path)), "{:?}", paths(&done));
}

#[test]
fn signed_in_crawl_follows_no_link_that_acts_on_the_account() {
    let (site, product) = (Site::start(), product());
    let actions = "<a href=/x1>Sign out</a> <a href=/x2 data-method=post>Go</a> <a href=/x3?csrf_token=1>Go</a> \
        <div hidden><a href=/x4><img alt=退出登录></a></div> <a href=/orders/7/cancel>Go</a>";
    publish(&site, "/orders", &[]);
    site.serve("/", page("/", &["/orders", "/x1"], "", actions))
        .serve("/sitemap.xml", Reply::typed("text/plain", site.url("/logout")));
    let cookies = product.folder().join("cookies.txt");
    std::fs::write(&cookies, ".orchard.test\tTRUE\t/\tFALSE\t0\tsid\tmember\n").unwrap();
    let session = product.run(&["sessions", "import", "--domain", "orchard.test", cookies.to_str().unwrap()]).stdout;
    assert_eq!(product.run(&["rules", "add", "orchard.test", "--session-id", session.trim()]).code, 0);
    let server = product.serve();
    let done = crawl(&server, &site.url("/"), json!({}));
    assert_eq!((paths(&done), summary(&done)), (vec!["/", "/orders"], ("SUCCESS", [2, 0, 0])));
    assert!(done["warnings"].to_string().contains("may act on the account"), "{done}");

    publish(&site, "/help/", &["/help/topic"]);
    site.serve("/help/topic", Reply::redirect("/logout"));
    let redirected = crawl(&server, &site.url("/help/"), json!({}));
    assert_eq!((summary(&redirected), site.hits("/logout")), (("SUCCESS", [1, 1, 0]), 0));

    server.call("end_session", json!({"session_id": session.trim()}));
    assert_eq!(outcome(&super::state(&server, &done)), ("FAILED", "JOB_NOT_FOUND"));
}
