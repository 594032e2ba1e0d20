use super::*;

const SHOP: &str = r##"[[site]]
name = "shop"
domains = ["shop.example"]

[site.challenge]
provider = "shop-slider"
phrases = ["Drag  the slider"]

[site.login]
url = "https://passport.shop.example/qr"
hosts = ["passport.shop.example"]
qr = "#qr"
verification_hosts = ["safe.shop.example"]
verification_paths = ["/Verify", "/验证"]
"##;

fn name_of<'a>(sites: &'a Sites, host: &str) -> Option<&'a str> {
    sites.for_host(host).map(|site| site.name.as_str())
}

#[test]
fn a_site_covers_its_domains_and_no_look_alike() {
    let sites = Sites::built_in();
    for (host, name) in [
        ("jd.hk", Some("jd")),
        ("item.JD.com.", Some("jd")),
        ("detail.tmall.com", Some("taobao")),
        ("www.smzdm.com", Some("smzdm")),
        ("notjd.com", None),
        ("jd.com.example", None),
    ] {
        assert_eq!(name_of(&sites, host), name, "{host}");
    }
}

#[test]
fn a_file_extends_and_overrides() {
    let file = r#"site = [
        { name = "JD", domains = ["jd.com"] },
        { name = "mall", domains = ["*.TMall.com", "bücher.example"] },
        { name = "world", domains = ["world.taobao.com"] },
    ]"#;
    let sites = Sites::with_file(file).unwrap();
    assert!(sites.for_host("jd.com").unwrap().login.is_none());
    assert!(sites.for_host("jd.com").unwrap().product.is_some());
    for (host, name) in [
        ("jd.hk", None),
        ("tmall.com", Some("mall")),
        ("xn--bcher-kva.example", Some("mall")),
        ("m.world.taobao.com", Some("world")),
        ("item.taobao.com", Some("taobao")),
    ] {
        assert_eq!(name_of(&sites, host), name, "{host}");
    }
    assert_eq!(Sites::with_file("# nothing yet").unwrap().iter().count(), 5);
}

#[test]
fn a_file_from_windows_is_read_and_queries_never_match() {
    let sites = Sites::with_file(&format!("\u{feff}{}", SHOP.replace('\n', "\r\n"))).unwrap();
    let site = sites.for_host("www.shop.example").unwrap();
    assert_eq!(site.challenge.as_ref().unwrap().phrases, ["drag the slider"]);
    for (url, expected) in [
        ("https://safe.shop.example/", true),
        ("https://www.shop.example/user/verify.html", true),
        ("https://www.shop.example/验证", true),
        ("https://www.shop.example/home?from=/verify&via=safe.shop.example", false),
    ] {
        assert_eq!(site.login.as_ref().unwrap().is_verification(&url.parse().unwrap()), expected, "{url}");
    }
}

#[test]
fn a_bad_file_is_refused_with_its_line_and_cause() {
    for (good, bad, line, words) in [
        ("[[site]]", "[site]", 1, "[[site]]"),
        ("[[site]]", "[[sites]]", 1, "[[site]]"),
        ("name = \"shop\"", "name = “shop”", 2, "straight quotes"),
        ("name = \"shop\"", "name = \"\"", 2, "1 to 64 bytes"),
        ("name = \"shop\"", "", 1, "`name`"),
        ("name = ", "name =\u{a0}", 2, "plain spaces"),
        ("[[site]]", "```toml\n[[site]]", 1, "Markdown fence"),
        ("domains", "domain", 3, "`domains`"),
        ("[\"shop.example\"]", "\"shop.example\"", 3, "expected a sequence"),
        ("[\"shop.example\"]", "[]", 1, "at least one domain"),
        ("[\"shop.example\"]", "[\"https://shop.example/\"]", 3, "no scheme"),
        ("[\"shop.example\"]", "[\"a.example,b.example\"]", 3, "not a host name"),
        ("[\"shop.example\"]", "[\"co.uk\"]", 3, "public suffix"),
        ("Drag  the slider", " ", 7, "every page"),
        ("[\"Drag  the slider\"]", "[]", 1, "neither selectors nor phrases"),
        ("https://passport", "passport", 10, "http or https URL"),
        ("#qr", "//img[@id='qr']", 12, "not a valid CSS selector"),
        ("qr = \"#qr\"", "", 9, "`qr`"),
        ("/Verify", "/check?step=2", 14, "queries are never matched"),
    ] {
        let error = Sites::with_file(&SHOP.replacen(good, bad, 1)).unwrap_err();
        assert!(error.starts_with(&format!("line {line}: ")) && error.contains(words), "{bad}: {error}");
    }
    assert_eq!(Sites::with_file(&SHOP.repeat(2)).unwrap_err(), "line 15: the site \"shop\" is listed twice");
    let duplicates = format!("{SHOP}{}", SHOP.replace("\"shop\"", "\"copy\""));
    assert!(Sites::with_file(&duplicates).unwrap_err().contains("shop.example, which an earlier site has"));
}
