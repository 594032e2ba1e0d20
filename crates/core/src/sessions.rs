//! Sessions: the cookies and local storage that make a caller signed in to one site.
//!
//! They are plain text only in memory. `scope` limits a session to its domains. `record` and `cipher` turn it into the
//! bytes that the store holds, and `key` finds the key. `merge` combines the changes of concurrent fetches. `import` reads
//! the cookies that users export from their own browsers.

mod cipher;
mod import;
mod key;
mod merge;
mod record;
mod scope;

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use chrono::{SubsecRound, Utc};
use hermes_fetch::Cookie;
use hermes_fetch::browser::SiteState;
use hermes_store::{SessionRow, Store};
use secrecy::SecretString;
use url::Url;

use self::cipher::{DecryptError, Key, Owner};
pub use self::import::{Export, MAX_EXPORT_BYTES};
pub use self::key::KEY_FILE;
use self::key::Keyring;
use self::merge::merge;
pub(crate) use self::scope::Scope;
use crate::types::host_of;
use crate::types::{Failure, FailureKind};
use crate::types::{is_id, new_id};

/// The settings of logins and sessions.
#[derive(Clone)]
pub struct SessionConfig {
    /// What the encryption key is derived from. Without it, a file beside an SQLite database holds one.
    pub secret: Option<SecretString>,
    /// How long a session lasts.
    pub ttl: Duration,
    /// How many logins may be open at once, on all replicas together.
    pub max_open_logins: u32,
    /// Whether a call may act on a page while it is signed in.
    pub allows_actions: bool,
}

/// A session that has been decrypted for one fetch.
pub(crate) struct Session {
    row: SessionRow,
    pub scope: Scope,
    /// The state as it was stored.
    stored: SiteState,
    /// The state with the site's changes since then.
    latest: Mutex<SiteState>,
}

impl Session {
    pub fn state(&self) -> SiteState {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Replaces the state with the part of `state` that belongs to the session's domains.
    pub fn renew(&self, state: SiteState) {
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = self.scope.confine(state);
    }

    pub fn renew_cookies(&self, cookies: Vec<Cookie>) {
        self.renew(SiteState { cookies, ..self.state() });
    }
}

/// The stored sessions of all callers.
pub(crate) struct Sessions {
    store: Store,
    keyring: Keyring,
    ttl: Duration,
}

impl Sessions {
    pub fn new(config: &SessionConfig, store: Store, data_dir: &Path) -> Self {
        let keyring = Keyring::new(config.secret.as_ref(), store.is_sqlite().then_some(data_dir));
        Self { store, keyring, ttl: config.ttl }
    }

    /// Stores exported cookies as a session of `caller`.
    pub async fn import(&self, export: &Export, caller: &str) -> Result<SessionRow, Failure> {
        let row = self.create(caller, &export.scope, &export.state).await?;
        self.store.put_session(&row).await?;
        Ok(row)
    }

    /// Deletes a session, and the results that were fetched with it.
    pub async fn end(&self, session_id: &str, caller: &str) -> Result<(), Failure> {
        let removed = is_id(session_id) && self.store.remove_session(session_id, caller).await?;
        if removed { Ok(()) } else { Err(not_found()) }
    }

    /// Fails if there is no key to encrypt a new session with.
    pub async fn check_key(&self) -> Result<&Key, Failure> {
        self.keyring.for_encrypting().await.map_err(|error| Failure::new(FailureKind::NoSessionKey, error))
    }

    /// Makes the row of a new session. It does not store it.
    pub async fn create(&self, caller: &str, scope: &Scope, state: &SiteState) -> Result<SessionRow, Failure> {
        let key = self.check_key().await?;
        let (session_id, now) = (new_id("ss"), Utc::now().trunc_subsecs(3));
        Ok(SessionRow {
            sealed: Some(key.encrypt(&record::encode(scope, state), Owner { session_id: &session_id, caller })),
            session_id,
            caller: caller.to_owned(),
            domain: scope.main_domain().to_owned(),
            revision: 0,
            created_at: now,
            last_used_at: now,
            expires_at: now + self.ttl,
        })
    }

    /// Decrypts a session as it is stored now, if it belongs to this caller and covers this URL.
    pub async fn open(&self, session_id: &str, caller: &str, url: &Url) -> Result<Session, Failure> {
        let session = self.decrypt(session_id, caller).await?;
        if !session.scope.covers(host_of(url)) {
            let cause = format!("the session is for {}, not for {}", session.row.domain, host_of(url));
            return Err(Failure::new(FailureKind::SessionNotFound, cause));
        }
        Ok(session)
    }

    async fn decrypt(&self, session_id: &str, caller: &str) -> Result<Session, Failure> {
        let row = if is_id(session_id) { self.store.session(session_id, caller).await? } else { None };
        let mut row = row.ok_or_else(not_found)?;
        let expired = row.is_expired();
        let Some(encrypted) = row.sealed.take().filter(|_| !expired) else {
            return Err(Failure::new(
                FailureKind::SessionExpired,
                "the session has expired, or its site has signed it out",
            ));
        };
        let key = self.keyring.for_decrypting().await.map_err(decrypt_failed)?;
        let plain = key.decrypt(&encrypted, Owner { session_id, caller });
        let (scope, state) =
            plain.and_then(|plain| record::decode(&plain).ok_or(DecryptError::Damaged)).map_err(decrypt_failed)?;
        Ok(Session { row, scope, latest: Mutex::new(state.clone()), stored: state })
    }

    /// Records that the session was used, and stores what the site changed in it.
    pub async fn save(&self, session: &Session) {
        let (Session { row, scope, stored, .. }, after) = (session, session.state());
        let saved = if record::encode(scope, &after) == record::encode(scope, stored) {
            self.store.touch_session(&row.session_id).await.map_err(Failure::from)
        } else {
            self.save_changes(session, &after).await
        };
        match saved {
            // The session was ended in the meantime, and stays ended.
            Ok(()) | Err(Failure { kind: FailureKind::SessionNotFound | FailureKind::SessionExpired, .. }) => {}
            Err(Failure { cause, .. }) => tracing::warn!(cause, "a session's renewed cookies were not stored"),
        }
    }

    /// Uses compare-and-swap on the revision. A swap fails only when another fetch's swap succeeded, so the loop ends.
    async fn save_changes(&self, session: &Session, after: &SiteState) -> Result<(), Failure> {
        let SessionRow { session_id, caller, revision, .. } = &session.row;
        let key = self.keyring.for_decrypting().await.map_err(decrypt_failed)?;
        let encrypt =
            |state: &SiteState| key.encrypt(&record::encode(&session.scope, state), Owner { session_id, caller });
        let (mut revision, mut encrypted) = (*revision, encrypt(after));
        while !self.store.update_session(session_id, revision, &encrypted).await? {
            let current = self.decrypt(session_id, caller).await?;
            (revision, encrypted) = (current.row.revision, encrypt(&merge(&session.stored, after, &current.stored)));
        }
        Ok(())
    }

    /// Discards a session that its site has signed out, unless another fetch has renewed it in the meantime.
    pub async fn discard(&self, session: &Session) {
        // If this fails, the next fetch finds out again.
        let _ = self.store.expire_session(&session.row.session_id, session.row.revision).await;
    }
}

fn not_found() -> Failure {
    Failure::new(FailureKind::SessionNotFound, "no session of this caller has this id")
}

fn decrypt_failed(error: impl std::fmt::Display) -> Failure {
    Failure::new(FailureKind::DecryptFailed, error)
}
