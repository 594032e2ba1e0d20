use super::CookieJar;

/// 2023-11-14.
const NOW: i64 = 1_700_000_000;

fn jar(from: &str, headers: &[&str]) -> CookieJar {
    let mut jar = CookieJar::default();
    for header in headers {
        jar.store(header.as_bytes(), &from.parse().unwrap(), NOW);
    }
    jar
}

fn sent(jar: &CookieJar, to: &str) -> String {
    jar.pairs(&to.parse().unwrap(), false, NOW).join("; ")
}

#[test]
fn cookie_is_sent_only_to_matching_urls() {
    let shop = "https://www.shop.example/cart/view";
    for (from, header, to, expected) in [
        (shop, "a=1", "https://www.shop.example/cart", "a=1"),
        (shop, "a=1", "https://www.shop.example/cartoon", ""),
        (shop, "a=1", "https://www.shop.example/", ""),
        (shop, "a=1; Path=/", "https://m.www.shop.example/", ""),
        (shop, "a=1; Path=/; Domain=.SHOP.example", "http://m.shop.example:81/x", "a=1"),
        (shop, "a=1; Path=/; Domain=shop.example", "https://myshop.example/", ""),
        (shop, "a=1; Path=/; Domain=other.example", "https://other.example/", ""),
        (shop, "a=1; Path=/; Domain=example", shop, ""),
        ("https://a.co.uk/", "a=1; Domain=co.uk", "https://b.co.uk/", ""),
        ("https://a.github.io/", "a=1; Domain=github.io", "https://b.github.io/", ""),
        ("http://wiki/", "a=1; Domain=wiki", "http://wiki/", "a=1"),
        ("http://127.0.0.1/", "a=1; Domain=127.0.0.1", "http://127.0.0.1/", "a=1"),
        ("http://127.0.0.1/", "a=1; Domain=0.1", "http://127.0.0.1/", ""),
        (shop, "a=1; Secure", "http://www.shop.example/cart", ""),
        ("http://shop.example/", "a=1; Secure", "https://shop.example/", ""),
        (shop, "__Host-a=1; Secure; Path=/", shop, "__Host-a=1"),
        (shop, "__Host-a=1; Secure; Path=/; Domain=shop.example", shop, ""),
        (shop, "__Secure-a=1", shop, ""),
        (shop, " a = \"b=c d\" ; Path=relative", shop, "a=\"b=c d\""),
        (shop, "bare", shop, ""),
        (shop, "名=值", shop, "名=值"),
        (shop, "=", shop, ""),
        (shop, "a=1; Max-Age=99999999999999999999999", shop, "a=1"),
        (shop, "a=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT", shop, "a=1"),
        (shop, "a=1; Expires=never", shop, "a=1"),
    ] {
        assert_eq!(sent(&jar(from, &[header]), to), expected, "{header} from {from} to {to}");
    }
}

#[test]
fn cookies_are_replaced_ordered_and_deleted() {
    let url = "https://shop.example/a/b";
    let mut headers = vec!["x=1; Path=/", "y=2; Path=/", "z=3", "x=4; Path=/"];
    assert_eq!(sent(&jar(url, &headers), url), "z=3; x=4; y=2");
    headers.extend(["x=; Path=/; Max-Age=0", "z=; expires=Thu, 01-Jan-70 00:00:01 GMT"]);
    assert_eq!(jar(url, &headers).cookies().len(), 1);
    assert!(jar(url, &["a=1; Max-Age=5"]).pairs(&url.parse().unwrap(), false, NOW + 5).is_empty());
}

#[test]
fn plain_http_cannot_replace_a_secure_cookie() {
    let mut jar = jar("https://shop.example/", &["sid=real; Secure"]);
    jar.store(b"sid=forged", &"http://shop.example/".parse().unwrap(), NOW);
    assert_eq!(sent(&jar, "https://shop.example/"), "sid=real");
}

#[test]
fn cross_site_image_carries_only_same_site_none_cookies() {
    let jar = jar("https://shop.example/", &["a=1", "b=2; SameSite=Lax", "c=3; SameSite=None; Secure"]);
    assert_eq!(jar.pairs(&"https://shop.example/".parse().unwrap(), true, NOW), ["c=3"]);
}

#[test]
fn the_jar_is_bounded_and_one_site_cannot_flush_another() {
    let mut jar = jar("https://shop.example/", &["sid=1", &format!("big={}", "x".repeat(5000))]);
    for n in 0..500 {
        jar.store(format!("c{n}=1").as_bytes(), &"https://flood.example/".parse().unwrap(), NOW);
    }
    assert_eq!((jar.cookies().len(), sent(&jar, "https://shop.example/").as_str()), (181, "sid=1"));
    for n in 0..3200 {
        jar.store(b"c=1", &format!("https://h{n}.example/").parse().unwrap(), NOW);
    }
    assert_eq!(jar.cookies().len(), 3300);
}

#[test]
fn an_imported_value_cannot_add_a_header_or_be_printed() {
    let mut cookie = jar("https://shop.example/", &["a=1"]).cookies()[0].clone();
    cookie.value = "hunter2\r\nX-Injected: 1".into();
    let jar: CookieJar = [cookie].into_iter().collect();
    assert_eq!(sent(&jar, "https://shop.example/"), "");
    assert!(!format!("{jar:?}").contains("hunter2"));
}

#[test]
fn past_date_in_any_common_format_deletes_the_cookie() {
    let url = "https://shop.example/";
    for date in [
        "Sun, 06 Nov 1994 08:49:37 GMT",
        "Sunday, 06-Nov-94 08:49:37 GMT",
        "Sun Nov  6 08:49:37 1994",
        "Sun, 06-Nov-1994 08:49:37 GMT",
    ] {
        assert_eq!(sent(&jar(url, &["a=1", &format!("a=2; Expires={date}")]), url), "", "{date}");
    }
}
