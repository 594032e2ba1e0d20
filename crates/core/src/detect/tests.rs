//! Every page here is an imitation, written for the test.

mod app_shells;
mod challenges;
mod walls;

use hermes_markdown::Page;
use hermes_test_support::pages::{article, document};

use super::*;

const ASKED: &str = "https://www.orchard.test/orders/7";

#[derive(Clone)]
struct Response {
    html: Option<String>,
    asked: &'static str,
    url: Option<&'static str>,
    status: u16,
    headers: HeaderMap,
    rendered: bool,
    policy: Policy,
}

fn html(html: impl Into<String>) -> Response {
    let (headers, policy) = Default::default();
    Response { html: Some(html.into()), asked: ASKED, url: None, status: 200, headers, rendered: false, policy }
}

fn page(title: &str, body: &str) -> Response {
    html(document(title, "", body))
}

/// `body` inside a menu, a cookie notice and a footer that have more text than the threshold for a short page.
fn with_menus(body: &str) -> Response {
    let links: String = (0..90).map(|n| format!("<li><a href='/d/{n}'>Department {n}</a></li>")).collect();
    let top =
        format!("<header><a href='/'>Orchard</a><input name='s' type='search'><nav><ul>{links}</ul></nav></header>");
    let notice = "<div id='cookie-banner'>We use cookies to count visitors. <button>Accept</button></div>";
    page("Orchard", &format!("{top}{body}{notice}<div class='site-footer'><ul>{links}</ul><input type='email'></div>"))
}

impl Response {
    fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.append(name, value.parse().unwrap());
        self
    }

    fn at(self, asked: &'static str) -> Self {
        Self { asked, ..self }
    }

    fn sent_to(self, url: &'static str) -> Self {
        Self { url: Some(url), ..self }
    }

    fn rendered(self) -> Self {
        Self { rendered: true, ..self }
    }

    fn verdict(&self) -> Verdict {
        let (asked, url) = (&self.asked.parse().unwrap(), &self.url.unwrap_or(self.asked).parse().unwrap());
        let page = self.html.as_ref().map(|html| Page::parse_str(html, Some(url)).unwrap());
        let &Self { status, ref headers, rendered, .. } = self;
        detect(
            &Observation { asked, url, status, headers, page: page.as_ref(), rendered },
            &self.policy,
            &Sites::built_in(),
        )
    }
}

/// Reports every response whose verdict is not the one written beside it.
#[track_caller]
fn check(cases: impl IntoIterator<Item = (&'static str, Response)>) {
    let mut errors = Vec::new();
    for (number, (expected, response)) in (1..).zip(cases) {
        let found = match response.verdict() {
            Verdict::Content => "content".into(),
            Verdict::Thin(reason) => reason.into(),
            Verdict::Refused(None) => "refused".into(),
            Verdict::Refused(Some(evidence)) => format!("refused by {}", evidence.provider),
            Verdict::Interstitial(evidence) => format!("wait for {}", evidence.provider),
            Verdict::Challenge(evidence) => format!("challenge by {}", evidence.provider),
            Verdict::RetryLater(wait) => format!("retry in {wait:?}"),
            Verdict::LoginWall(Wall::ListedHost) => "listed wall".into(),
            Verdict::LoginWall(Wall::LoginPage) => "login page".into(),
            Verdict::LoginWall(Wall::Form) => "wall".into(),
            Verdict::HttpError => "error".into(),
        };
        if found != expected {
            errors.push(format!("case {number}: {found}, not {expected}: {:.300}", response.html.unwrap_or_default()));
        }
    }
    assert!(errors.is_empty(), "{}", errors.join("\n"));
}

#[test]
fn each_status_code_gets_its_verdict() {
    let full = || html(article(""));
    let file = || Response { html: None, ..full() };
    let ruled = |status| {
        Response { policy: Policy { escalate_status_codes: vec![418], ..Policy::default() }, ..full() }.status(status)
    };
    check([
        ("content", full()),
        ("content", file()),
        ("refused", full().status(403)),
        ("refused", file().status(429)),
        ("refused", full().status(429).header("retry-after", "soon")),
        ("retry in 30s", full().status(503).header("retry-after", "30")),
        ("wait for cloudflare", html("").status(503).header("retry-after", "8").header("cf-mitigated", "challenge")),
        ("error", html("").status(204)),
        ("refused", full().status(403).header("server", "cloudflare")),
        ("retry in 30s", full().status(429).header("retry-after", "30").header("cf-mitigated", "challenge")),
        ("error", full().status(404)),
        ("error", full().status(302)),
        ("error", file().status(500)),
        ("error", page("Web server is down", "<div id='cf-error-details'>Error 521</div>").status(521)),
        ("error", page("Not found", "<div id='root'></div><script src='/app.js'></script>").status(404)),
        ("refused", ruled(418)),
        ("error", ruled(403)),
    ]);
}

#[test]
fn retry_after_in_seconds_or_as_a_date() {
    let now = "2026-03-01T12:00:00Z".parse().unwrap();
    let wait = |response: Response| retry_after(&response.headers, now).map(|wait| wait.as_secs());
    for (value, expected) in [
        (" 120 ", Some(120)),
        ("0", Some(1)),
        ("2.5", Some(3)),
        ("99999999999999999999999", Some(i32::MAX as u64)),
        ("Sun, 01 Mar 2026 12:05:00 GMT", Some(300)),
        ("Sunday, 01-Mar-26 12:05:00 GMT", Some(300)),
        ("1 Mar 2026 13:05:00 +0100", Some(300)),
        ("Sun, 01 Mar 2026 11:00:00 GMT", Some(1)),
        ("-5", None),
        ("inf", None),
    ] {
        assert_eq!(wait(html("").header("retry-after", value)), expected, "{value}");
    }
    let skewed =
        html("").header("retry-after", "Sun, 01 Mar 2026 09:01:00 GMT").header("date", "Sun, 01 Mar 2026 09:00:00 GMT");
    assert_eq!(wait(skewed), Some(60));
}
