//! A shop with a QR login, and the phone of its user.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use hermes_test_support::pages::{document, titled_article};
use hermes_test_support::{Product, Reply, Request, Server, Site, eventually};
use serde_json::{Value, json};

use super::qr;

pub const COOKIE: &str = "sid=quince-51c7e0";
pub const PAYLOAD: &str = "https://qr.shop.test/scan?code=first";

/// The site's record of the phone and the QR code. A login page asks for it at `/phone`.
#[derive(Clone)]
pub struct Phone(Arc<Mutex<Value>>);

impl Phone {
    pub fn on(site: &Site, payload: &str, landing: &str) -> Self {
        let phone = Self(Arc::new(Mutex::new(json!({"step": "waiting", "landing": landing}))));
        phone.renew(payload);
        let state = Arc::clone(&phone.0);
        site.route("/phone", move |_| Reply::typed("application/json", state.lock().unwrap().to_string()));
        phone
    }

    pub fn set(&self, name: &str, value: impl Into<Value>) {
        self.0.lock().unwrap()[name] = value.into();
    }

    pub fn renew(&self, payload: &str) {
        self.set("rows", qr::rows(payload));
        self.set("svg", qr::svg(payload));
    }

    pub fn confirm(&self) {
        self.set("step", "confirmed");
    }
}

/// A script that calls `show(state)` five times a second, and leaves for the landing page once the user has confirmed.
/// `paint` puts the code into an image or a canvas.
pub fn polling(show: &str) -> String {
    format!(
        "<script>const paint = (element, {{svg, rows}}) => {{
            if (!element.getContext) return element.src = 'data:image/svg+xml,' + encodeURIComponent(svg);
            element.width = element.height = 4 * rows.length;
            const pen = element.getContext('2d');
            rows.forEach((row, y) => [...row].forEach((bit, x) => +bit && pen.fillRect(4 * x, 4 * y, 4, 4)));
        }};
        const timer = setInterval(async () => {{
            const state = await (await fetch('/phone')).json();
            ({show})(state);
            if (state.step === 'confirmed') {{ clearInterval(timer); top.location = state.landing }}
        }}, 200)</script>"
    )
}

pub fn is_signed_in(request: &Request) -> bool {
    request.header("cookie").is_some_and(|cookies| cookies.contains(COOKIE))
}

pub struct Shop {
    pub site: Site,
    pub phone: Phone,
    pub product: Product,
    /// A page for members, which shows what their local storage holds.
    pub orders: String,
}

impl Shop {
    pub fn open() -> Self {
        let site = Site::start();
        let phone = Phone::on(&site, PAYLOAD, &site.url_on("www.shop.test", "/home"));
        let login = site.url_on("passport.shop.test", "/passport");
        let show = "state => { paint(qr, state); scanned.hidden = state.step !== 'scanned'; expired.hidden = state.step !== 'expired' }";
        let form = r#"<img id="qr" width="170"><p id="scanned" hidden>Confirm</p><p id="expired" hidden>Expired</p>"#;
        site.serve("/passport", document("Sign in", "", &format!("{form}{}", polling(show))));

        let finish = "<script>setTimeout(async () => { await fetch('/finish'); localStorage.level = 'gold';
            document.body.append(Object.assign(document.createElement('p'), {id: 'account', textContent: 'Mine'})) }, 500)</script>";
        site.serve("/home", titled_article("Welcome", finish));
        site.serve(
            "/finish",
            Reply::html("").header("Set-Cookie", &format!("{COOKIE}; Domain=shop.test; Path=/; HttpOnly")),
        );
        let orders = titled_article(
            "Your orders",
            "<p id=level></p><script>level.append(`Level: ${localStorage.level}`)</script>",
        );
        let wall = login.clone();
        site.route(
            "/orders",
            move |request| if is_signed_in(request) { Reply::html(&orders) } else { Reply::redirect(&wall) },
        );

        let product = crate::product();
        let entry = format!(
            r##"[[site]]
            name = "shop"
            domains = ["shop.test"]
            challenge = {{ provider = "shop-slider", selectors = ["#slider"] }}
            [site.login]
            url = "{login}"
            hosts = ["passport.shop.test"]
            qr = "#qr"
            scanned = "#scanned"
            expired = "#expired"
            signed_in = "#account"
            verification_hosts = ["safe.shop.test"]
            verification_paths = ["/verify"]"##
        );
        let file = product.folder().join("sites.toml");
        std::fs::write(&file, entry).unwrap();
        Self {
            orders: site.url_on("www.shop.test", "/orders"),
            product: product.with("SITES_FILE", file.display()),
            site,
            phone,
        }
    }

    pub fn url(&self, path: &str) -> String {
        self.site.url_on("www.shop.test", path)
    }

    pub fn begin(&self, server: &Server) -> Value {
        let login = server.call("begin_login", json!({"url": self.orders}));
        assert_eq!(login["status"], "QR_READY", "{login}");
        login
    }

    /// Whether the login page stops polling for the phone.
    pub fn page_closes(&self) -> bool {
        eventually(|| {
            let before = self.site.hits("/phone");
            std::thread::sleep(Duration::from_secs(1));
            self.site.hits("/phone") == before
        })
    }
}

/// Calls one of the tools that take a login.
pub fn ask(server: &Server, tool: &str, login: &Value) -> Value {
    server.call(tool, json!({"login_id": login["login_id"]}))
}

/// Polls until the answer meets `condition`.
pub fn poll_until(server: &Server, login: &Value, condition: impl Fn(&Value) -> bool) -> Value {
    let mut answer = Value::Null;
    let met = eventually(|| {
        answer = server.call("poll_login", json!({"login_id": login["login_id"], "wait_seconds": 1}));
        condition(&answer)
    });
    assert!(met, "{answer}");
    answer
}

pub fn reaches(server: &Server, login: &Value, status: &str) -> Value {
    poll_until(server, login, |answer| answer["status"] == status)
}

pub fn sessions(server: &Server) -> Vec<Value> {
    server.call("list_sessions", json!({}))["sessions"].as_array().expect("a list").clone()
}

pub fn says(result: &Value, field: &str, words: &str) -> bool {
    result[field].as_str().is_some_and(|text| text.contains(words))
}
