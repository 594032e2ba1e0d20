use super::fields::expiry;
use super::*;

const IN_2100: i64 = 4_102_444_800;

/// Each cookie that is kept, written as its `Set-Cookie` would be.
fn kept_for(domain: &str, file: impl AsRef<[u8]>) -> Vec<String> {
    let export = Export::read(file.as_ref(), domain).unwrap_or_else(|error| panic!("{error}"));
    let describe = |cookie: &Cookie| {
        let dot = if cookie.host_only { "" } else { "." };
        let attributes = [
            Some(format!("{}={} {dot}{}{}", cookie.name, cookie.value.expose_secret(), cookie.domain, cookie.path)),
            cookie.secure.then(|| "Secure".into()),
            cookie.http_only.then(|| "HttpOnly".into()),
            cookie.same_site.map(|rule| format!("{rule:?}")),
            cookie.expires.map(|expires| expires.to_string()),
        ];
        attributes.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    export.state.cookies.iter().map(describe).collect()
}

fn kept(file: impl AsRef<[u8]>) -> Vec<String> {
    kept_for("shop.test", file)
}

fn refusal(file: impl AsRef<[u8]>) -> String {
    Export::read(file.as_ref(), "shop.test").err().expect("the file is refused")
}

const COOKIES_TXT: &str = "# Netscape HTTP Cookie File\n\n\
    #HttpOnly_.shop.test\tTRUE\t/\tTRUE\t4102444800\tsid\t\"a b\"==\n\
    www.shop.test\tFALSE\t/cart\tFALSE\t0\tempty\t\n\
    .notshop.test\tTRUE\t/\tFALSE\t0\tother\t1\n\
    .shop.test\tTRUE\t/\tFALSE\t1000\told\t1\n";

#[test]
fn cookies_txt_is_read_however_it_was_saved() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let quoted = |field: &str| format!("\"{}\"", field.replace('"', "\"\""));
    let marked = format!("\u{FEFF}{COOKIES_TXT}");
    for file in [
        COOKIES_TXT.into(),
        format!("```\n{COOKIES_TXT}```").into(),
        COOKIES_TXT.replace('\n', "\r\n").into(),
        COOKIES_TXT.replace('\n', "\r").into(),
        COOKIES_TXT.replace('\n', " \t\n").into(),
        COOKIES_TXT.replace("\t\n", "\n").into(),
        COOKIES_TXT.replace('\t', "    ").into(),
        COOKIES_TXT.replace("TRUE", "true").replace("4102444800", "4102444800.25").into(),
        [COOKIES_TXT.as_bytes(), b".notshop.test\tTRUE\t/\tFALSE\t0\tlatin\t\xE9\n"].concat(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        COOKIES_TXT
            .lines()
            .map(|line| line.split('\t').map(quoted).collect::<Vec<_>>().join("\t") + "\r\n")
            .collect::<String>()
            .into(),
        COOKIES_TXT.lines().map(|line| quoted(line) + "\n").collect::<String>().into(),
        marked.into(),
    ] {
        assert_eq!(kept(file), ["sid=\"a b\"== .shop.test/ Secure HttpOnly 4102444800", "empty= www.shop.test/cart"]);
    }
    let export = Export::read(COOKIES_TXT.as_bytes(), "shop.test").unwrap();
    assert_eq!((export.cookies(), export.foreign, export.expired), (2, 1, 1));
}

#[test]
fn each_json_exporter_gives_the_same_cookie() {
    let extension = r#"{"domain": ".shop.test", "expirationDate": 4102444800.5, "hostOnly": false, "httpOnly": true,
        "name": "sid", "path": "/", "sameSite": "no_restriction", "secure": true, "session": false, "storeId": null,
        "value": "plum"}"#;
    let automation = r#""name": "sid", "value": "plum", "domain": ".shop.test", "path": "/", "httpOnly": true,
        "secure": true, "sameSite": "None""#;
    let quick_manager = r#"[{"Host raw": "https://.shop.test/", "Name raw": "sid", "Path raw": "/", "Content raw": "plum",
        "Expires": "01-01-2100 00:00:00", "Expires raw": "4102444800", "Send for": "Encrypted connections only",
        "Send for raw": "true", "HTTP only raw": "true", "SameSite raw": "no_restriction",
        "This domain only": "Valid for subdomains", "This domain only raw": "false"}]"#;
    for file in [
        format!("[{extension}]"),
        format!("```json\n// Exported today\n[{extension}]\n```\n"),
        format!("{extension}\n{extension}"),
        format!(r#"{{"url": "https://www.shop.test", "cookies": [{extension}]}}"#),
        format!(r#"{{"cookies": [{{{automation}, "expires": 4102444800}}], "origins": []}}"#),
        format!(r#"[{{{automation}, "expiry": 4102444800}}]"#),
        extension.replace(r#""sid""#, r#"" sid ""#).replace("no_restriction", " None "),
        quick_manager.into(),
    ] {
        assert_eq!(kept(&file), ["sid=plum .shop.test/ Secure HttpOnly None 4102444800"], "{file}");
    }
}

#[test]
fn a_storage_state_keeps_the_local_storage_of_its_domain_only() {
    let file = r#"{"cookies": [], "origins": [
        {"origin": "https://www.shop.test", "localStorage": [{"name": "token", "value": "plum"}]},
        {"origin": "https://shop.test.other.test", "localStorage": [{"name": "token", "value": "pear"}]}]}"#;
    let export = Export::read(file.as_bytes(), "shop.test").unwrap();
    assert_eq!(export.storage_items(), 1);
    assert_eq!(export.state.local_storage[0].origin, "https://www.shop.test");
}

#[test]
fn an_expiry_is_read_in_any_unit() {
    let dates = ["2100-01-01T08:00:00+08:00", "2100-01-01 00:00:00", "Fri, 01-Jan-2100 00:00:00 GMT"];
    for text in ["4102444800", "4102444800000", "4.1024448E+9", "15746918400000000"].into_iter().chain(dates) {
        assert_eq!(expiry(text), Ok(Some(IN_2100)), "{text}");
    }
    for text in ["", "0", "-1", "Session"] {
        assert_eq!(expiry(text), Ok(None), "{text}");
    }
    assert!(expiry("9223372036854775807").unwrap() > Some(IN_2100));
    assert!(expiry("01/02/2100").is_err() && expiry("NaN").is_err());
}

#[test]
fn a_subdomain_gets_its_parents_cookies_for_itself_alone() {
    let file = ".shop.co.uk TRUE / FALSE 0 sid 1\nshop.co.uk FALSE / FALSE 0 apex 2\n\
        mail.shop.co.uk FALSE / FALSE 0 sibling 3\n.co.uk TRUE / FALSE 0 suffix 4\n";
    assert_eq!(kept_for("www.shop.co.uk", file), ["sid=1 .www.shop.co.uk/"]);
    assert!(Export::read(file.as_bytes(), "co.uk").err().unwrap().contains("unrelated sites"));
}

#[test]
fn hosts_are_normalised_as_in_urls() {
    assert_eq!(kept_for("xn--fsqu00a.test", ".例子.TEST TRUE / FALSE 0 a 1"), ["a=1 .xn--fsqu00a.test/"]);
    assert_eq!(kept_for("localhost", "localhost:8080 FALSE / FALSE 0 a 1"), ["a=1 localhost/"]);
    assert_eq!(kept("shop.test TRUE / FALSE 0 __Host-a 1"), ["__Host-a=1 shop.test/ Secure"]);
}

#[test]
fn what_cannot_be_read_is_named_by_its_line_and_never_quoted() {
    let good = ".shop.test\tTRUE\t/\tFALSE\t0\tsid\tplum\n";
    let good_json = r#"{"name": "sid", "value": "plum", "domain": "shop.test"}"#;
    for (file, expected) in [
        (format!("# comment\n{good}sid=plum; theme=dark"), "line 3: a cookie has 7 fields"),
        (format!("{good}sid\tplum\t.shop.test\t/\tSession\t7\t\t"), "line 2: the second field"),
        (format!("{good}.shop.test\tTRUE\t/\tFALSE\tplum\tsid\t1"), "line 2: the expiry"),
        (format!("{}\t{good}", good.trim_end()), "line 1: a cookie has 7 fields"),
        (format!("{good}.shop.test\tTRUE\t/\tFALSE\t0\ta\tplum; admin=1"), "line 2: the cookie holds a semicolon"),
        (format!("[\n{good_json},\n{{\"name\": \"plum\"}}]"), "line 3: the cookie has no `value`"),
        (format!("```\n[{good_json},\n\"plum\"]\n```"), "line 3: this is not a cookie"),
        (format!("[\n{good_json},\n\"plum\"]"), "line 3: this is not a cookie"),
        (format!("[\n{good_json}\n{good_json}]"), "line 3: this is not valid JSON"),
        (format!("[\n{}]", good_json.replace("plum", "plum\\r\\nHost: a")), "line 2: the cookie holds a semicolon"),
        (format!("{{\"origins\": [\n\"plum\"],\n\"cookies\": [{good_json}]}}"), "line 2: an origin needs"),
        (r#"{"url": "https://shop.test", "version": 2, "data": "plum"}"#.into(), "it is an encrypted export"),
        ("SQLite format 3\0plum".into(), "it is a browser's own database"),
        (good.replace("shop", "www.other"), "it holds no cookie for shop.test, only for other.test"),
        (good.replace("\t0\t", "\t5\t"), "every cookie for shop.test has expired"),
        ("[]".into(), "it holds no cookie. Export"),
        (String::new(), "it holds no cookie. Export"),
        ("\n".repeat(MAX_EXPORT_BYTES + 1), "it is larger than 32 MiB"),
    ] {
        let error = refusal(file);
        assert!(error.starts_with(expected) && !error.contains("plum"), "{error}");
    }
    assert!(refusal(b".shop.test\tTRUE\t/\tFALSE\t0\ta\t\xE9").starts_with("line 1: the cookie is not UTF-8"));
}
