//! The failure for a login wall or an error page, and what it means for the session.
//!
//! A signed-in crawl may be redirected anywhere. Only the session's own site can show that the session is signed out.
//! Otherwise any link to a third party's login would cost the user their session.

use url::Url;

use crate::sessions::Session;
use crate::sites::{Login, Site, Sites};
use crate::types::{Capture, Failure, FailureKind, Tier, Verdict, Wall, host_of};

/// A capture whose verdict is a login wall or an error status.
pub(super) struct Denial<'a> {
    pub asked: &'a Url,
    pub capture: &'a Capture,
    pub session: Option<&'a Session>,
    pub sites: &'a Sites,
}

impl Denial<'_> {
    pub fn failure(&self) -> Failure {
        if self.capture.verdict == Verdict::HttpError {
            return self.error_page();
        }
        let Some(session) = self.rejected_session() else { return self.wall_for_visitors() };
        let (host, wall) = (self.host(), self.wall());
        let cause = if self.login_of(session).is_some_and(|login| login.is_verification(wall)) {
            format!("{host} asks for further verification at {}. The session is kept for other pages", host_of(wall))
        } else {
            format!("{host} asks this session to sign in again")
        };
        Failure::new(FailureKind::SessionExpired, cause)
    }

    /// The session, if the site has proven that it is signed out.
    ///
    /// The proof is the site's own login page at the stealth tier. Any other page may be a risk check or may ask for
    /// the password again, and a lower tier may lack the storage that the site needs.
    pub fn signed_out_session(&self) -> Option<&Session> {
        let is_proof =
            self.capture.verdict == Verdict::LoginWall(Wall::LoginPage) && self.capture.tier == Tier::Stealth;
        let is_own_login =
            |session: &&Session| self.login_of(session).is_some_and(|login| login.is_login_host(self.wall()));
        self.rejected_session().filter(|_| is_proof).filter(is_own_login)
    }

    /// The host that showed the wall or redirected to it.
    fn host(&self) -> &str {
        host_of(&self.capture.url)
    }

    fn wall(&self) -> &Url {
        self.capture.redirect_target.as_ref().unwrap_or(&self.capture.url)
    }

    /// The session, if both the page and the wall belong to its own site.
    fn rejected_session(&self) -> Option<&Session> {
        let session = self.session.filter(|session| session.scope.covers(self.host()))?;
        let is_listed = self.login_of(session).is_some_and(|login| login.lists(self.wall()));
        (is_listed || session.scope.covers(host_of(self.wall()))).then_some(session)
    }

    fn login_of(&self, session: &Session) -> Option<&Login> {
        self.sites.for_host(session.scope.main_domain())?.login.as_ref()
    }

    /// An application answers a session's cookies with a 401 to say that it is signed out.
    fn error_page(&self) -> Failure {
        let (host, status) = (self.host(), self.capture.status);
        let failure = Failure { error_body: self.capture.error_body.clone(), ..Failure::http_error(status) };
        if status != 401 {
            return failure;
        }
        if self.session.is_some_and(|session| session.scope.covers(host)) {
            let cause = format!("{host} did not accept this session (HTTP 401). It is kept for other pages");
            return Failure::new(FailureKind::SessionExpired, cause);
        }
        failure.noting(format!("If {host} wants a signed-in user, `hermes-crawler sessions import` can give a session"))
    }

    fn wall_for_visitors(&self) -> Failure {
        let site = self.site_to_sign_in_to();
        let kind = if site.is_some() { FailureKind::QrLoginWall } else { FailureKind::LoginWall };
        let mut failure =
            Failure::new(kind, format!("{} shows this page only to a user who has signed in", self.host()));
        if let Some(session) = self.session {
            let (own, other) = (session.scope.main_domain(), host_of(self.wall()));
            failure = failure.noting(format!("The session for {own} is kept, but it is not valid at {other}"));
        }
        match site.filter(|site| !site.covers(host_of(self.asked))) {
            Some(site) => {
                failure.noting(format!("The login is that of {}: use that as the URL below", site.domains[0]))
            }
            None => failure,
        }
    }

    /// The site whose QR login would get past the wall.
    fn site_to_sign_in_to(&self) -> Option<&Site> {
        let with_login = |host| self.sites.for_host(host).filter(|site| site.login.is_some());
        let lists_wall = |site: &&Site| site.login.as_ref().is_some_and(|login| login.lists(self.wall()));
        // A site may redirect to a form that its definition does not list. With a session, that login is already done.
        let redirecting =
            || with_login(self.host()).or(with_login(host_of(self.asked))).filter(|_| self.session.is_none());
        with_login(host_of(self.wall())).or_else(|| self.sites.iter().find(lists_wall)).or_else(redirecting)
    }
}
