//! Resolves a request into a [`Plan`]: its domain rule, its session, its first tier and its cache key.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use hermes_fetch::Locale;
use hermes_store::{Rule, Store};
use url::Url;

use crate::results::cache_key;
use crate::sessions::Sessions;
use crate::types::{Failure, FailureKind, Plan, Policy, ResultKey, ScrapeOptions, Tier, WaitPolicy, host_of, new_id};

pub(crate) struct Planner {
    pub store: Store,
    pub sessions: Arc<Sessions>,
    pub locale: Locale,
    pub allows_session_actions: bool,
    /// The domains whose rules had a default session when they were last read.
    pub signed_in_domains: Mutex<HashSet<String>>,
}

/// The session that a request runs with.
enum SessionChoice {
    None,
    Use(String),
    /// The domain rule's session is not meant for this request. The text is a warning.
    Skipped(String),
    /// The domain rule's session was meant for this request, but cannot be used. The text is a warning.
    Missing(String),
}

impl Planner {
    pub async fn plan(
        &self,
        url: Url,
        source_url: String,
        options: &ScrapeOptions,
        wait: WaitPolicy,
        warnings: &mut Vec<String>,
    ) -> Result<Plan, Failure> {
        // While the store is failing there are no rules, and the result says that it was not stored.
        let rule = self.store.rule_for(host_of(&url)).await;
        let (mut session_id, mut missing_session) = (None, None);
        match &rule {
            Ok(rule) => self.remember(host_of(&url), rule.as_ref()),
            Err(_) => missing_session = self.unreadable_rule(host_of(&url)).filter(|_| options.session_id.is_none()),
        }
        let rule = rule.ok().flatten();
        match self.choose_session(&url, options, rule.as_ref()).await? {
            SessionChoice::None => {}
            SessionChoice::Use(id) => session_id = Some(id),
            SessionChoice::Skipped(warning) => warnings.push(warning),
            SessionChoice::Missing(warning) => missing_session = Some(warning),
        }
        let preferred = rule.as_ref().and_then(|rule| Tier::named(&rule.preferred_mode));
        let needed =
            [preferred, options.needs_browser().then_some(Tier::Browser), session_id.as_ref().map(|_| Tier::Stealth)];
        if options.actions.is_some() && session_id.is_some() && !self.allows_session_actions {
            let cause =
                "this server does not act on pages while it is signed in, with a session_id or by a domain rule";
            return Err(Failure::new(FailureKind::ActionNotAllowed, cause));
        }
        // No other call has the key of a call with actions, so it is neither served from the cache nor shared.
        let cache_key = match options.actions {
            Some(_) => new_id("actions"),
            None => cache_key(&url, session_id.as_deref(), &self.locale, options),
        };
        Ok(Plan {
            url,
            source_url,
            policy: policy(rule),
            lowest_tier: options.pinned.or(needed.into_iter().flatten().max()).unwrap_or(Tier::Http),
            wait,
            key: ResultKey { caller: options.caller.clone(), session_id, cache_key, pinned: options.pinned },
            options: options.clone(),
            missing_session,
        })
    }

    fn remember(&self, host: &str, rule: Option<&Rule>) {
        let mut domains = self.signed_in_domains.lock().unwrap();
        match rule {
            Some(Rule { default_session_id: Some(_), domain, .. }) => _ = domains.insert(domain.clone()),
            Some(Rule { domain, .. }) => _ = domains.remove(domain),
            None => domains.retain(|domain| !is_within(host, domain)),
        }
    }

    /// The warning for a host that was read with its rule's session until the store failed.
    fn unreadable_rule(&self, host: &str) -> Option<String> {
        let domains = self.signed_in_domains.lock().unwrap();
        let domain = domains.iter().find(|domain| is_within(host, domain))?;
        Some(format!(
            "The default session of the rule for {domain} cannot be read while the store is failing. This is the page \
             that a visitor gets, so prices and content may differ."
        ))
    }

    /// Chooses the session that the request names, or else the default session of its domain rule.
    async fn choose_session(
        &self,
        url: &Url,
        options: &ScrapeOptions,
        rule: Option<&Rule>,
    ) -> Result<SessionChoice, Failure> {
        if let Some(id) = &options.session_id {
            return self.sessions.open(id, &options.caller, url).await.map(|_| SessionChoice::Use(id.clone()));
        }
        let Some(Rule { default_session_id: Some(id), domain, .. }) = rule else { return Ok(SessionChoice::None) };
        let Err(failure) = self.sessions.open(id, &options.caller, url).await else {
            return Ok(SessionChoice::Use(id.clone()));
        };
        let skipped = format!("The default session of the rule for {domain} was skipped: {}.", failure.cause);
        // A session that exists but was not found belongs to another caller or another host.
        if failure.kind == FailureKind::SessionNotFound && self.store.session_exists(id).await.unwrap_or(false) {
            return Ok(SessionChoice::Skipped(skipped));
        }
        Ok(SessionChoice::Missing(format!(
            "{skipped} This is the page that a visitor gets, so prices and content may differ. Sign in again and update \
             the rule with `hermes-crawler rules add`."
        )))
    }
}

fn is_within(host: &str, domain: &str) -> bool {
    host.trim_end_matches('.').strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

fn policy(rule: Option<Rule>) -> Policy {
    let default = Policy::default();
    let Some(rule) = rule else { return default };
    Policy {
        min_content_bytes: rule.min_content_bytes.map_or(default.min_content_bytes, |bytes| bytes as usize),
        escalate_status_codes: rule.escalate_status_codes.unwrap_or(default.escalate_status_codes),
    }
}
