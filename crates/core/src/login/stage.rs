//! The stage that a login has reached, as a pure function of what its browser shows.
//!
//! The test for success is strict because a wrong success is stored. A session that is saved on a verification page fails
//! on every later crawl, and one that is saved without a sign-in gets a visitor's prices.

use url::Url;

use crate::sites::{Login, Site};
use crate::types::host_of;

/// What the browser shows.
#[derive(Clone, Debug, Default)]
pub(super) struct PageSignals {
    /// `None` during a navigation.
    pub url: Option<Url>,
    pub status: Option<u16>,
    /// Whether the site's elements of these names are visible.
    pub scanned: bool,
    pub expired: bool,
    pub signed_in: bool,
    /// Whether the browser has one of the entry's `signed_in_cookies`.
    pub has_signed_in_cookie: bool,
    /// Whether the detector takes the page for a challenge or a sign-in form.
    pub blocked: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    /// Between two pages.
    Navigating,
    /// On the login page, with a code to scan.
    Waiting,
    /// On the login page, which says that the code was scanned.
    Scanned,
    /// On the login page, which says that the code has expired.
    Expired,
    /// Past the login page, and not yet signed in.
    Finishing,
    /// On an error page of the site.
    Error(u16),
    /// On a page that asks for further verification.
    Verification,
    /// On a host that is not the site's.
    Foreign(String),
    /// On an ordinary page of the site, without the proof that the entry names.
    Unproven,
    SignedIn,
}

/// `code_page` is where the code was shown, which after a redirect is not `login.url`.
pub(super) fn stage(site: &Site, login: &Login, code_page: Option<&Url>, signals: &PageSignals) -> Stage {
    let Some(url) = signals.url.as_ref().filter(|url| matches!(url.scheme(), "http" | "https")) else {
        return Stage::Navigating;
    };
    let host = host_of(url);
    if code_page.into_iter().chain([&login.url]).any(|login_page| page(login_page) == page(url)) {
        return match signals {
            PageSignals { expired: true, .. } => Stage::Expired,
            PageSignals { scanned: true, .. } => Stage::Scanned,
            _ => Stage::Waiting,
        };
    }
    let is_known = site.covers(host) || host == host_of(&login.url) || login.lists(url);
    if !is_known {
        return Stage::Foreign(host.to_owned());
    }
    if login.is_verification(url) || signals.blocked {
        return Stage::Verification;
    }
    match signals.status {
        Some(status @ 400..) if !signals.signed_in => Stage::Error(status),
        _ if !site.covers(host) || login.is_login_host(url) => Stage::Finishing,
        _ if login.names_proof() && !signals.signed_in && !signals.has_signed_in_cookie => Stage::Unproven,
        _ => Stage::SignedIn,
    }
}

/// What identifies a page: its host, its path, and an app's route in the fragment. The query is ignored.
pub(super) fn page(url: &Url) -> (&str, String, &str) {
    let route = url.fragment().filter(|fragment| fragment.starts_with(['/', '!'])).unwrap_or_default();
    let route = route.split('?').next().unwrap_or_default().trim_matches(['/', '!']);
    (host_of(url), url.path().trim_end_matches('/').to_ascii_lowercase(), route)
}

/// Whether a phone that scans `payload` goes to the site. Apps do not all read a strange URL as browsers do, so only a
/// plain one counts.
pub(super) fn leads_to(site: &Site, payload: &str) -> bool {
    let authority = payload.split_once("://").and_then(|(_, rest)| rest.split(['/', '?', '#']).next());
    authority.is_some_and(|text| !text.contains(['\\', '@', '%']) && !text.contains(|c: char| c <= ' '))
        && Url::parse(payload).is_ok_and(|url| matches!(url.scheme(), "http" | "https") && site.covers(host_of(&url)))
}

#[cfg(test)]
mod tests {
    use super::Stage::*;
    use super::*;
    use crate::sites::Sites;

    fn check(host: &str, change: impl FnOnce(&mut Login), cases: &[(&str, PageSignals, Stage)]) {
        let sites = Sites::built_in();
        let site = sites.for_host(host).unwrap();
        let mut login = site.login.clone().unwrap();
        change(&mut login);
        let code_page = Url::parse("https://login.taobao.com/havanaone/login/login.htm?bizName=taobao").unwrap();
        for (url, signals, expected) in cases {
            let signals = PageSignals { url: url.parse().ok(), ..signals.clone() };
            let code_page = Some(&code_page).filter(|_| host == "taobao.com");
            assert_eq!(stage(site, &login, code_page, &signals), *expected, "{url}");
        }
    }

    fn plain() -> PageSignals {
        PageSignals { status: Some(200), has_signed_in_cookie: true, ..PageSignals::default() }
    }

    fn foreign(host: &str) -> Stage {
        Foreign(host.into())
    }

    #[test]
    fn only_a_page_of_the_site_past_the_login_is_a_success() {
        let cases = [
            ("", plain(), Navigating),
            ("about:blank", plain(), Navigating),
            ("chrome-error://chromewebdata/", plain(), Navigating),
            ("https://passport.jd.com/new/login.aspx?ReturnUrl=https://www.jd.com/", plain(), Waiting),
            ("https://passport.jd.com/new/Login.aspx/#top", PageSignals { scanned: true, ..plain() }, Scanned),
            (
                "https://passport.jd.com/new/login.aspx",
                PageSignals { scanned: true, expired: true, ..plain() },
                Expired,
            ),
            ("https://passport.jd.com/uc/ticket", plain(), Finishing),
            ("https://cfe.m.jd.com/privatedomain/risk_handler/03101900/", plain(), Verification),
            ("https://safe.jd.com/", plain(), Verification),
            ("https://www.jd.com/user/Verify.html", plain(), Verification),
            ("https://www.jd.com/security-check", plain(), Verification),
            ("https://www.jd.com/", PageSignals { blocked: true, ..plain() }, Verification),
            ("https://www.jd.com/", PageSignals { status: Some(502), ..plain() }, Error(502)),
            ("https://other.example/?from=www.jd.com", plain(), foreign("other.example")),
            ("https://other.example/verify", plain(), foreign("other.example")),
            ("https://other.example/new/login.aspx", plain(), foreign("other.example")),
            ("https://www.jd.com.other.example/", plain(), foreign("www.jd.com.other.example")),
            ("https://www.jd.com@other.example/", plain(), foreign("other.example")),
            ("https://notjd.com/", plain(), foreign("notjd.com")),
            ("https://www.jd.com/?from=passport.jd.com&next=/verify", plain(), SignedIn),
            ("https://WWW.JD.HK./", plain(), SignedIn),
        ];
        check("jd.com", |_| {}, &cases);
    }

    #[test]
    fn the_page_that_showed_the_code_is_the_login_page_whatever_its_path() {
        let cases = [
            ("https://login.taobao.com/havanaone/login/login.htm", plain(), Waiting),
            ("https://login.taobao.com/havana/check.htm", plain(), Verification),
            ("https://www.taobao.com/havanaone/check", plain(), Verification),
            ("https://www.tmall.com/", plain(), SignedIn),
        ];
        check("taobao.com", |_| {}, &cases);
    }

    #[test]
    fn proof_of_signing_in_is_needed_but_is_not_enough() {
        let visitor = || PageSignals { has_signed_in_cookie: false, ..plain() };
        let shown = || PageSignals { signed_in: true, ..visitor() };
        let cases = [
            ("https://www.jd.com/", visitor(), Unproven),
            ("https://www.jd.com/security-cameras", shown(), SignedIn),
            ("https://www.jd.com/", shown(), SignedIn),
            ("https://www.jd.com/verify", shown(), Verification),
            ("https://passport.jd.com/new/login.aspx", shown(), Waiting),
            ("https://other.example/", shown(), foreign("other.example")),
        ];
        check("jd.com", |login| login.signed_in = Some("#account".into()), &cases);
    }

    #[test]
    fn a_login_may_be_on_another_domain_or_at_a_route() {
        let cases = [("https://id.example/done", plain(), Finishing), ("https://www.jd.com/", plain(), SignedIn)];
        check("jd.com", |login| login.url = "https://id.example/qr".parse().unwrap(), &cases);
        let cases = [("https://jd.com/#/login?step=2", plain(), Waiting), ("https://jd.com/#/home", plain(), SignedIn)];
        check("jd.com", |login| login.url = "https://jd.com/#/login".parse().unwrap(), &cases);
    }

    #[test]
    fn a_code_leads_to_the_site_only_by_a_plain_http_url() {
        let sites = Sites::built_in();
        for (payload, expected) in [
            ("https://qr.m.jd.com/p?k=1&mail=a@b", true),
            ("HTTP://JD.HK", true),
            ("https://jd.com.other.example/", false),
            ("https://other.example/?to=https://jd.com/", false),
            ("https://jd.com@other.example/", false),
            ("https://jd.com\\@other.example/", false),
            ("https://other.example\n.jd.com/", false),
            ("app://jd.com/", false),
            ("4f1c", false),
        ] {
            assert_eq!(leads_to(sites.for_host("jd.com").unwrap(), payload), expected, "{payload}");
        }
    }
}
