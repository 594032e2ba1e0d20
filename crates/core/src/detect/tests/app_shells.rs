use hermes_test_support::pages::{app_shell, prose};

use super::*;

const BUNDLE: &str = "<script type='module' src='/assets/index-4f1c.js'></script>";
const DESCRIBED: &str = "<meta property='og:title' content='Log'>";
const HOURS: &str = "<h1>Opening hours</h1><p>Closed on Sundays.</p>";

#[test]
fn an_app_shell_is_detected_with_and_without_menus() {
    let intro = prose(2);
    let bodies = [
        "<div id='root'></div>".into(),
        "<shop-app></shop-app>".into(),
        "<main><h1>Your orders</h1><p>Loading…</p></main>".into(),
        "<div id='app'>加载中</div>".into(),
        format!("{intro}<div id='__next'></div>"),
        format!("{intro}<div class='ProductSkeleton_row'></div>"),
        format!("{intro}<section aria-busy='true'></section>"),
        format!("{intro}<p>Loading the prices...</p>"),
        format!("{intro}<p>{{{{ item.price }}}}</p>"),
        format!("{intro}<table><thead><tr><th>Boat</th></tr></thead><tbody></tbody></table>"),
        format!("{intro}<p id='price'></p><script>price.textContent = 5</script>"),
        "<h1>Arrivals</h1><p>The boats of the day.</p><div id='list'></div>".into(),
        "<h1>Arrivals</h1><h2>The boats of the day</h2>".into(),
    ];
    let bodies = bodies.map(|body: String| body + BUNDLE + DESCRIBED);
    check(bodies.iter().flat_map(|body| [("app shell", page("Shop", body)), ("app shell", with_menus(body))]));
    check([
        ("app shell", html(app_shell("show('')"))),
        ("app shell", page("Sales", "<p>Loading…</p><script src='/analytics/main.js'></script>")),
        ("app shell", page("", "<p>One moment.</p><script>setTimeout(() => location = '/next', 200)</script>")),
        ("app shell", page("", "<script>var _0x1=['\\x63'];this[_0x1[0]]()</script>")),
        ("app shell", html("<body onload='document.forms[0].submit()'><form></form>")),
    ]);
}

#[test]
fn a_short_page_escalates_only_if_a_browser_could_add_to_it() {
    let hours = |extra: &str| page("Hours", &format!("{HOURS}{extra}"));
    check([
        ("content", hours("")),
        ("content", with_menus(HOURS)),
        ("content", html("ok")),
        ("content", hours("<div id='root'></div>")),
        (
            "content",
            hours("<script async src='https://www.googletagmanager.com/gtag/js'></script><script>gtag('js')</script>"),
        ),
        ("content", hours("<script type='application/ld+json'>{\"location\": 1}</script>")),
        ("content", hours("<p id='y'></p><script>y.textContent = new Date().getFullYear()</script>")),
        ("content", hours("<iframe src='https://maps.example/embed'></iframe>")),
        ("content", with_menus(&format!("{}{BUNDLE}", prose(2)))),
        ("content", html(article(&format!("<div id='app'></div>{BUNDLE}")))),
        ("content", html(prose(8) + BUNDLE)),
        ("content", page("Log", &(prose(90) + BUNDLE))),
        ("content", hours(&BUNDLE.repeat(14))),
        ("content is still loading", html(article(&format!("<p aria-busy='true'>$0.00 Loading…</p>{BUNDLE}")))),
        ("content", html(article(BUNDLE) + "<aside><div class='spinner' aria-busy='true'>Loading…</div></aside>")),
        ("content", hours(&format!("<div id='messages'></div><div id='siteNotice'></div>{BUNDLE}"))),
        ("content", hours(&format!("<noscript>This website requires JavaScript.</noscript>{BUNDLE}"))),
        ("content", page("Log", &format!("<div id='__next'>{}</div>{BUNDLE}", prose(1)))),
        ("short content", page("Log", &format!("<h1>Hold on</h1><p>Our robot is looking at you.</p>{BUNDLE}"))),
        ("content is in a frame", hours("<iframe src='/table'></iframe>")),
        ("content is in a frame", hours("<iframe src='https://viewer.example/' style='height: 90vh'></iframe>")),
        ("content is in a frame", page("Log", "<h1>Log</h1><iframe src='https://viewer.example/'></iframe>")),
        (
            "app shell",
            page("Shop", &format!("<nav>{}</nav><div id='root'></div>{BUNDLE}", "<a href='/'>Boats</a> ".repeat(6000))),
        ),
        ("content", html(with_menus(&(prose(2) + BUNDLE)).html.unwrap().replace("<title>Orchard</title>", ""))),
        ("empty", html("")),
    ]);
}

#[test]
fn a_rule_sets_what_is_short() {
    let with = |min_content_bytes, paragraphs| Response {
        policy: Policy { min_content_bytes, ..Policy::default() },
        ..page("Log", &(prose(paragraphs) + BUNDLE + DESCRIBED))
    };
    check([("short content", with(100_000, 90)), ("content", with(100, 1)), ("content", with(0, 1))]);
}

#[test]
fn what_a_browser_shows_is_content_unless_it_is_still_loading() {
    let shown = |body: &str| with_menus(&format!("{body}{BUNDLE}")).rendered();
    check([
        ("content", shown(HOURS)),
        ("content", shown("<div id='root'><h1>Loading dock hours</h1><p>Nine to five.</p></div>")),
        ("content", shown("<p>No charge for unloading.</p>")),
        ("content", shown(&format!("{}<p>Loading more...</p>", prose(2)))),
        ("app shell", shown("<div id='root'></div>")),
        ("app shell", shown("<div id='root'>Loading</div>")),
        ("app shell", shown("<h1>Orders</h1><div class='skeleton'></div>")),
        ("app shell", shown("<div id='root'>You need to enable JavaScript.</div>")),
        ("app shell", shown("<h1>{{ title }}</h1>")),
        ("app shell", shown("<h1>Shop</h1><main></main>")),
        ("empty", html("").rendered()),
    ]);
}

#[test]
fn only_a_thin_page_can_be_a_url_mismatch() {
    let thin = |url| page("Orchard", HOURS).sent_to(url);
    check([
        ("URL mismatch", thin("https://www.orchard.test/")),
        ("URL mismatch", thin("https://www.orchard.test/index.html?from=7").rendered()),
        ("URL mismatch", thin("https://elsewhere.test/orders/7")),
        ("content", thin("https://m.orchard.test/order/7")),
        ("content", thin("https://www.orchard.test/#/orders/7").rendered()),
        ("content", thin("https://www.orchard.test/").at("http://orchard.test/index.html")),
        ("content", page("Log", &prose(2)).sent_to("https://elsewhere.test/log").rendered()),
        ("content", html(article("")).sent_to("https://elsewhere.test/")),
    ]);
}
