//! Sessions: the cookies and local storage that make a caller signed in to one site.
//!
//! They are plain text only in memory. `scope` keeps a session to its domains, `record` and `seal` turn it into the
//! bytes that the store holds, `key` finds the key, `merge` joins the changes of visits that ran side by side, and
//! `import` reads what users export from their own browsers.

mod import;
mod key;
mod merge;
mod record;
mod scope;
mod seal;

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use chrono::{SubsecRound, Utc};
use hermes_fetch::Cookie;
use hermes_fetch::browser::SiteState;
use hermes_store::{Rule, SessionRow};
use secrecy::SecretString;
use url::Url;

pub use self::import::{Export, MAX_EXPORT_BYTES};
pub use self::key::KEY_FILE;
pub(crate) use self::key::Keyring;
use self::merge::merge;
pub(crate) use self::scope::Scope;
use self::seal::{Owner, Unopened};
use crate::address::host_of;
use crate::crawler::Crawler;
use crate::failure::{Failure, Kind};
use crate::id::{is_id, new_id};
use crate::request::ScrapeOptions;

/// The settings of logins and sessions.
#[derive(Clone)]
pub struct SessionConfig {
    /// What the sealing key is derived from. Without it, a file beside an SQLite database holds one.
    pub secret: Option<SecretString>,
    /// How long a session lasts.
    pub ttl: Duration,
    /// How many logins may be open at once, on all replicas together.
    pub max_open_logins: u32,
}

/// A session that has been unsealed for one visit.
pub(crate) struct Session {
    row: SessionRow,
    pub scope: Scope,
    /// What the row held.
    unsealed: SiteState,
    /// The same, as the site has left it since.
    latest: Mutex<SiteState>,
}

impl Session {
    pub fn state(&self) -> SiteState {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Takes what belongs to the session from a browser's or a client's whole state.
    pub fn renew(&self, state: SiteState) {
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = self.scope.confine(state);
    }

    pub fn renew_cookies(&self, cookies: Vec<Cookie>) {
        self.renew(SiteState { cookies, ..self.state() });
    }
}

impl Crawler {
    /// Stores an export as a session of `caller`.
    pub async fn import_session(&self, export: &Export, caller: &str) -> Result<SessionRow, Failure> {
        let row = self.new_session(caller, &export.scope, &export.state).await?;
        self.store.put_session(&row).await?;
        Ok(row)
    }

    /// The caller's sessions that have not expired, oldest first.
    pub async fn sessions(&self, caller: &str) -> Result<Vec<SessionRow>, Failure> {
        Ok(self.store.sessions(caller).await?)
    }

    /// Deletes a session, and the results that were fetched with it. It needs no key.
    pub async fn end_session(&self, session_id: &str, caller: &str) -> Result<(), Failure> {
        let removed = is_id(session_id) && self.store.remove_session(session_id, caller).await?;
        if removed { Ok(()) } else { Err(not_found()) }
    }

    /// The row of a new session, which is not stored yet.
    pub(crate) async fn new_session(
        &self,
        caller: &str,
        scope: &Scope,
        state: &SiteState,
    ) -> Result<SessionRow, Failure> {
        let key = self.keyring.for_sealing().await.map_err(|error| Failure::new(Kind::NoSessionKey, error))?;
        let (session_id, now) = (new_id("ss"), Utc::now().trunc_subsecs(3));
        Ok(SessionRow {
            sealed: Some(key.seal(&record::encode(scope, state), Owner { session_id: &session_id, caller })),
            session_id,
            caller: caller.to_owned(),
            domain: scope.main_domain().to_owned(),
            revision: 0,
            created_at: now,
            last_used_at: now,
            expires_at: now + self.config.sessions.ttl,
        })
    }

    /// The session for a crawl: the one that it names, or else its rule's if that one works for this caller.
    pub(crate) async fn choose_session(
        &self,
        url: &Url,
        options: &ScrapeOptions,
        rule: Option<&Rule>,
        warnings: &mut Vec<String>,
    ) -> Result<Option<String>, Failure> {
        if let Some(id) = &options.session_id {
            return self.open_session(id, &options.caller, url).await.map(|_| Some(id.clone()));
        }
        let Some(Rule { default_session_id: Some(id), domain, .. }) = rule else { return Ok(None) };
        match self.open_session(id, &options.caller, url).await {
            Ok(_) => Ok(Some(id.clone())),
            Err(Failure { cause, .. }) => {
                warnings.push(format!("The default session of the rule for {domain} was skipped: {cause}."));
                Ok(None)
            }
        }
    }

    /// Unseals a session as it is stored now, if it serves this caller and this URL.
    pub(crate) async fn open_session(&self, session_id: &str, caller: &str, url: &Url) -> Result<Session, Failure> {
        let session = self.unseal(session_id, caller).await?;
        if !session.scope.covers(host_of(url)) {
            let cause = format!("the session is for {}, not for {}", session.row.domain, host_of(url));
            return Err(Failure::new(Kind::SessionNotFound, cause));
        }
        Ok(session)
    }

    async fn unseal(&self, session_id: &str, caller: &str) -> Result<Session, Failure> {
        let row = if is_id(session_id) { self.store.session(session_id, caller).await? } else { None };
        let mut row = row.ok_or_else(not_found)?;
        let expired = row.is_expired();
        let Some(sealed) = row.sealed.take().filter(|_| !expired) else {
            return Err(Failure::new(Kind::SessionExpired, "the session has expired, or its site has signed it out"));
        };
        let key = self.keyring.for_opening().await.map_err(|error| Failure::new(Kind::SessionSealed, error))?;
        let plain = key.open(&sealed, Owner { session_id, caller });
        let opened = plain.and_then(|plain| record::decode(&plain).ok_or(Unopened::Damaged));
        let (scope, state) = opened.map_err(|error| Failure::new(Kind::SessionSealed, error))?;
        Ok(Session { row, scope, latest: Mutex::new(state.clone()), unsealed: state })
    }

    /// Records a visit, and seals what it changed.
    pub(crate) async fn keep_session(&self, session: &Session) {
        let (Session { row, scope, unsealed, .. }, after) = (session, session.state());
        let kept = if record::encode(scope, &after) == record::encode(scope, unsealed) {
            self.store.touch_session(&row.session_id).await.map_err(Failure::from)
        } else {
            self.seal_changes(session, &after).await
        };
        match kept {
            // It has ended meanwhile, and stays ended.
            Ok(()) | Err(Failure { kind: Kind::SessionNotFound | Kind::SessionExpired, .. }) => {}
            Err(Failure { cause, .. }) => tracing::warn!(cause, "a session's renewed cookies were not stored"),
        }
    }

    /// Swaps against the revision last read. A swap is lost only to another visit's win, so the tries come to an end.
    async fn seal_changes(&self, session: &Session, after: &SiteState) -> Result<(), Failure> {
        let SessionRow { session_id, caller, revision, .. } = &session.row;
        let key = self.keyring.for_opening().await.map_err(|error| Failure::new(Kind::SessionSealed, error))?;
        let seal = |state: &SiteState| key.seal(&record::encode(&session.scope, state), Owner { session_id, caller });
        let (mut revision, mut sealed) = (*revision, seal(after));
        while !self.store.reseal_session(session_id, revision, &sealed).await? {
            let stored = self.unseal(session_id, caller).await?;
            (revision, sealed) = (stored.row.revision, seal(&merge(&session.unsealed, after, &stored.unsealed)));
        }
        Ok(())
    }

    /// Discards a session that its site has signed out, unless another visit has renewed it meanwhile.
    pub(crate) async fn discard_session(&self, session: &Session) {
        // If this fails, the next visit finds out again.
        let _ = self.store.expire_session(&session.row.session_id, session.row.revision).await;
    }
}

fn not_found() -> Failure {
    Failure::new(Kind::SessionNotFound, "no session of this caller has this id")
}
