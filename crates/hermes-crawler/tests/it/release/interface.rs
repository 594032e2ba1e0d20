//! The released tools, result fields, metrics, commands, flags and settings. A later build may only add to them.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::process::Stdio;

use hermes_test_support::pages::{article, captcha, document, prose};
use hermes_test_support::{Product, Reply, Site};
use serde_json::{Map, Value, json};

use super::{fixture, read_json, write_json};
use crate::product;

pub fn record(product: &Product) {
    write_json("tools.json", &list_tools(product));
    write_json("results.json", &result_fields(product));
    let mut commands = vec![String::new()];
    let mut pages = String::new();
    while let Some(command) = commands.pop() {
        let page = help(product, &command);
        commands.extend(subcommands(&page).into_iter().rev().map(|name| format!("{command}{name} ")));
        pages += &format!("$ hermes-crawler {command}--help\n{page}\n");
    }
    fs::write(fixture("help.txt"), pages).unwrap();
}

fn list_tools(product: &Product) -> Value {
    product.serve().rpc("tools/list", json!({}))["result"]["tools"].take()
}

#[test]
fn every_tool_and_argument_is_kept() {
    let current = list_tools(&product());
    for old in read_json("tools.json").as_array().unwrap() {
        let tool = &old["name"];
        let new = current.as_array().unwrap().iter().find(|new| new["name"] == *tool);
        let new = new.unwrap_or_else(|| panic!("{tool} was removed"));
        assert_eq!(new["annotations"], old["annotations"], "{tool}");
        assert_eq!(new["inputSchema"]["required"], old["inputSchema"]["required"], "{tool}");
        for (name, old) in old["inputSchema"]["properties"].as_object().unwrap() {
            let new = &new["inputSchema"]["properties"][name];
            assert_eq!((&new["type"], &new["items"]), (&old["type"], &old["items"]), "{tool} {name}");
            for choice in old["enum"].as_array().into_iter().flatten() {
                assert!(new["enum"].as_array().unwrap().contains(choice), "{tool} {name} lost {choice}");
            }
            let limits = |schema: &Value| defaults_and_ranges(schema["description"].as_str().unwrap());
            assert!(limits(old).is_subset(&limits(new)), "{tool} {name}: {old} became {new}");
        }
    }
}

/// Returns the sentences of a description that give a fixed default or a range, such as `Default 60` and `5 to 90`.
fn defaults_and_ranges(description: &str) -> BTreeSet<String> {
    let is_limit = |sentence: &&str| match sentence.split(' ').collect::<Vec<_>>()[..] {
        ["Default", _] => true,
        [min, "to", _] => min.parse::<u64>().is_ok(),
        _ => false,
    };
    description.trim_end_matches('.').split(". ").filter(is_limit).map(str::to_owned).collect()
}

#[test]
fn every_result_field_and_metric_is_kept() {
    let current = result_fields(&product());
    for (call, fields) in read_json("results.json").as_object().unwrap() {
        for field in fields.as_array().unwrap() {
            assert!(current[call].as_array().unwrap().contains(field), "{call} lost {field}: {}", current[call]);
        }
    }
}

/// Calls every tool, and lists the fields of each result with their types.
fn result_fields(product: &Product) -> Value {
    let site = Site::start();
    let item = json!({
        "@context": "https://schema.org", "@type": "Product", "name": "Apple press", "brand": "Quince", "sku": "P-12",
        "gtin13": "4006381333931", "image": "https://www.orchard.test/press.png",
        "aggregateRating": {"ratingValue": 4.5, "reviewCount": 12},
        "offers": {"@type": "Offer", "price": "129.00", "priceCurrency": "EUR", "availability": "InStock"},
    });
    let head =
        format!(r#"<meta name="description" content="A press"><script type="application/ld+json">{item}</script>"#);
    let byline = r#"<meta name="author" content="The orchard crew">
        <meta property="article:published_time" content="2025-03-04T06:30:00Z">"#;
    let image = r#"<figure><img src="/press.png" alt="The press" width="640" height="480"></figure>"#;
    let code = qrcode::QrCode::new("https://qr.shop.test/scan").unwrap().to_debug_str('1', '0');
    let squares = code.lines().enumerate().flat_map(|(y, row)| row.match_indices('1').map(move |(x, _)| (x, y)));
    let path: String = squares.map(|(x, y)| format!("M{x} {y}h1v1h-1z")).collect();
    let side = code.lines().count();
    let svg =
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {side} {side}"><path d="{path}"/></svg>"#);
    let sitemap = format!("<urlset><url><loc>{}</loc><lastmod>2025-03-04</lastmod></url></urlset>", site.url("/"));
    site.serve("/", article(image))
        .serve("/story", document("Harvest", byline, &format!("<h1>Harvest</h1>{}", prose(8))))
        .serve("/press", document("Apple press", &head, &format!("<h1>Apple press</h1>{}", prose(8))))
        .serve("/press.png", Reply::typed("image/png", b"\x89PNG\r\n\x1a\n"))
        .serve("/guarded", captcha())
        .serve("/sitemap.xml", Reply::typed("text/xml", sitemap))
        .serve("/code.svg", Reply::typed("image/svg+xml", svg))
        .serve("/passport", document("Sign in", "", r#"<img id="qr" src="/code.svg" width="170">"#));
    let login = format!(
        "url = '{}', hosts = ['passport.shop.test'], qr = '#qr'",
        site.url_on("passport.shop.test", "/passport")
    );
    let sites = product.folder().join("sites.toml");
    fs::write(&sites, format!("[[site]]\nname = 'shop'\ndomains = ['shop.test']\nlogin = {{ {login} }}\n")).unwrap();
    let cookies = b".shop.test\tTRUE\t/\tFALSE\t0\tsid\tquince\n";
    let session = product.run_with_input(&["sessions", "import", "--domain", "shop.test", "-"], cookies).stdout;

    let server = product.with("SITES_FILE", sites.display()).serve();
    let mut recorded = Map::new();
    let mut call = |label: &str, arguments: Value| {
        let result = server.call(label.split(' ').next().unwrap(), arguments);
        let mut fields = BTreeSet::new();
        list_fields("", &result, &mut fields);
        recorded.insert(label.to_owned(), json!(fields));
        result
    };
    let page = call("crawl_url", json!({"url": site.url("/"), "save_images": true}));
    call("crawl_url on an article", json!({"url": site.url("/story")}));
    call("crawl_url on a product", json!({"url": site.url("/press")}));
    call("crawl_url with max_chars", json!({"url": site.url("/"), "max_chars": 1500}));
    call("crawl_url with a query", json!({"url": site.url("/"), "query": "tractor"}));
    call("crawl_url on a missing page", json!({"url": site.url("/missing")}));
    call("crawl_url on a challenge", json!({"url": site.url_on("guarded.test", "/guarded"), "mode": "http"}));
    call("crawl_url in cooldown", json!({"url": site.url_on("guarded.test", "/")}));
    call("crawl_urls", json!({"urls": [site.url("/")]}));
    call("read_crawl_result", json!({"job_id": page["job_id"], "max_chars": 10}));
    call("read_crawl_result with a query", json!({"job_id": page["job_id"], "query": "tractor"}));
    call("read_crawl_result of an unknown job", json!({"job_id": "cr_unknown"}));
    call("map_site", json!({"url": site.url("/")}));
    let login = json!({"login_id": call("begin_login", json!({"url": site.url_on("www.shop.test", "/")}))["login_id"]});
    for tool in ["poll_login", "render_qr_terminal", "cancel_login"] {
        call(tool, login.clone());
    }
    call("list_sessions", json!({}));
    call("end_session", json!({"session_id": session.trim()}));
    let metrics = server.get("/metrics").text();
    recorded.insert("/metrics".to_owned(), metrics.lines().filter_map(|line| line.strip_prefix("# TYPE ")).collect());
    recorded.into()
}

/// Adds `path: type` for each field. Statuses and error codes are listed with their values, and a document with the
/// keys of its front matter.
fn list_fields(path: &str, value: &Value, fields: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(object) => {
            return object.iter().for_each(|(name, value)| list_fields(&format!("{path}.{name}"), value, fields));
        }
        Value::Array(items) => {
            items.iter().for_each(|item| list_fields(&format!("{path}[]"), item, fields));
            "array"
        }
        Value::String(text) if path.ends_with(".status") || path.ends_with(".error_code") => text,
        Value::String(text) => {
            let front_matter = text.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---\n"));
            let keys = front_matter.into_iter().flat_map(|(yaml, _)| yaml.lines()).filter_map(|l| l.split_once(':'));
            fields.extend(keys.map(|(key, _)| format!("{path} front matter: {key}")));
            "string"
        }
        Value::Number(_) => "number",
        Value::Bool(_) => "boolean",
        Value::Null => "null",
    };
    fields.insert(format!("{path}: {kind}"));
}

fn help(product: &Product, command: &str) -> String {
    let run = product.run(&command.split_whitespace().chain(["--help"]).collect::<Vec<_>>());
    assert_eq!(run.code, 0, "{command}: {run:?}");
    run.stdout
}

fn subcommands(page: &str) -> Vec<&str> {
    let lines = page.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).filter(|n| !["", "help"].contains(n)).collect()
}

/// Returns what a script can depend on in a help page: each flag, with whether it takes a value, each default and each
/// possible value.
fn flags_and_values(page: &str) -> BTreeSet<String> {
    let flags = page.lines().filter(|line| line.starts_with("  -") || line.starts_with("      --"));
    let flags = flags.filter_map(|line| line.trim().split("  ").next()?.split_inclusive('<').next()).map(str::to_owned);
    let text = page.split_whitespace().collect::<Vec<_>>().join(" ");
    let notes = text.split('[').filter_map(|rest| rest.split_once(']')?.0.split_once(": "));
    let values = notes.flat_map(|(kind, values)| values.split(", ").map(move |value| format!("{kind}: {value}")));
    flags.chain(values).collect()
}

#[test]
fn every_command_and_flag_is_kept() {
    let (product, pages) = (product(), fs::read_to_string(fixture("help.txt")).unwrap());
    let pages: Vec<_> = pages.split("$ hermes-crawler ").filter_map(|page| page.split_once("--help\n")).collect();
    assert!(pages.len() > 20);
    for (command, old) in pages {
        let (old, new) = (flags_and_values(old), flags_and_values(&help(&product, command)));
        assert!(old.contains("--env-file <") && old.is_subset(&new), "{command} lost {:?}", old.difference(&new));
    }
}

#[test]
fn every_setting_is_still_read_and_keeps_its_default() {
    let (product, settings) = (product(), fs::read_to_string(fixture("settings.txt")).unwrap());
    // Another test checks this page against the table of settings.
    let reference = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/settings.md")).unwrap();
    for (name, default) in settings.lines().map(|line| line.split_once('=').unwrap()) {
        assert!(default.is_empty() || reference.contains(&format!("| `{name}` | `{default}` |")), "{name}={default}");
        for variable in [name.to_owned(), format!("HERMES_CRAWLER_{name}")] {
            let mut serve = product.command();
            let output = serve.env(&variable, OsStr::from_bytes(b"\xff")).stdin(Stdio::null()).output().unwrap();
            assert!(String::from_utf8_lossy(&output.stderr).contains(&variable), "{variable} is not read");
        }
    }
}
