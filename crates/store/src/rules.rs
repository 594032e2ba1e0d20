//! How to crawl a domain: the operator's rules, and the tier that last worked for each host.

use chrono::{DateTime, TimeDelta, Utc};

use crate::db::{Row, sql};
use crate::error::Error;
use crate::store::{Store, latest_write_time};

/// The longest that a tier is remembered. A later expiry time means that the clock has been set back.
pub(crate) const MAX_TIER_LIFETIME: TimeDelta = TimeDelta::days(1);
/// A rule for a parent domain is found if that domain has at most this many labels.
const MAX_PARENT_LABELS: usize = 9;
const SELECT: &str = "SELECT domain, preferred_mode, min_content_bytes, CAST(escalate_status_codes AS text) AS codes, \
    default_session_id, source, updated_at FROM crawl_domain_rules";

/// An operator's rule for a domain and its subdomains.
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// The domain, in lower case.
    pub domain: String,
    /// The tier to start from, or `auto`.
    pub preferred_mode: String,
    /// A page with less visible text than this counts as short.
    pub min_content_bytes: Option<u32>,
    /// The statuses that make a crawl escalate.
    pub escalate_status_codes: Option<Vec<u16>>,
    /// The session for calls that do not name one.
    pub default_session_id: Option<String>,
    /// Who or what made the rule.
    pub source: String,
    /// When it was last written.
    pub updated_at: DateTime<Utc>,
}

impl Rule {
    fn from_row(row: &Row) -> sqlx::Result<Rule> {
        let codes = |array: &str| array.split(['{', ',', '}']).filter_map(|code| code.parse().ok()).collect();
        Ok(Rule {
            domain: row.get("domain")?,
            preferred_mode: row.get::<Option<&str>>("preferred_mode")?.unwrap_or("auto").to_owned(),
            min_content_bytes: row.integer("min_content_bytes")?,
            escalate_status_codes: row.get::<Option<&str>>("codes")?.map(codes),
            default_session_id: row.get("default_session_id")?,
            source: row.text("source")?,
            updated_at: row.time("updated_at")?,
        })
    }
}

impl Store {
    /// Returns the most specific rule for the host or one of its parent domains.
    pub async fn rule_for(&self, host: &str) -> Result<Option<Rule>, Error> {
        let host = host.trim_end_matches('.');
        // An IP address has no parents: a rule for "0.1" must not cover 127.0.0.1.
        let is_name = host.parse::<std::net::Ipv4Addr>().is_err();
        let mut parents = host.rmatch_indices('.').map(|(dot, _)| &host[dot + 1..]).filter(|_| is_name);
        let select = sql(format!("{SELECT} WHERE domain IN ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)")).text(host);
        let select = (0..MAX_PARENT_LABELS).fold(select, |select, _| select.text(parents.next()));
        Ok(self.database.all(select, Rule::from_row).await?.into_iter().max_by_key(|rule| rule.domain.len()))
    }

    /// Adds the rule, or replaces the rule for the same domain.
    pub async fn put_rule(&self, rule: &Rule) -> Result<(), Error> {
        let codes = rule.escalate_status_codes.as_ref().map(|codes| codes.iter().copied().map(i32::from).collect());
        let upsert = sql("INSERT INTO crawl_domain_rules (domain, preferred_mode, min_content_bytes, \
                escalate_status_codes, default_session_id, source, updated_at) VALUES ($1, $2, $3, $4, $5, $6, $7) \
            ON CONFLICT (domain) DO UPDATE SET preferred_mode = $2, min_content_bytes = $3, escalate_status_codes = $4, \
                default_session_id = $5, source = $6, updated_at = $7")
        .text(&*rule.domain)
        .text(&*rule.preferred_mode)
        .integer(rule.min_content_bytes.map(i64::from))
        .integers(codes)
        .text(rule.default_session_id.as_deref())
        .text(&*rule.source)
        .time(rule.updated_at);
        self.database.write(upsert).await.map(drop)
    }

    /// Returns every rule, ordered by domain.
    pub async fn rules(&self) -> Result<Vec<Rule>, Error> {
        self.database.all(sql(format!("{SELECT} ORDER BY domain")), Rule::from_row).await
    }

    /// Removes the rule, and returns whether it existed.
    pub async fn remove_rule(&self, domain: &str) -> Result<bool, Error> {
        let delete = sql("DELETE FROM crawl_domain_rules WHERE domain = $1 RETURNING 1");
        Ok(!self.database.write(delete.text(domain)).await?.is_empty())
    }

    /// Remembers, for at most a day, the tier that worked for a host after the lower ones were refused.
    pub async fn remember_tier(&self, host: &str, tier: &str, until: DateTime<Utc>) -> Result<(), Error> {
        let upsert = sql("INSERT INTO remembered_tiers (host, tier, expires_at) VALUES ($1, $2, $3) \
            ON CONFLICT (host) DO UPDATE SET tier = $2, expires_at = $3");
        self.database.write_transient(upsert.text(host).text(tier).time(until)).await.map(drop)
    }

    /// Returns the tier that is remembered for exactly this host.
    pub async fn remembered_tier(&self, host: &str) -> Result<Option<String>, Error> {
        let select = sql("SELECT tier FROM remembered_tiers WHERE host = $1 AND expires_at > $2 AND expires_at <= $3");
        let select = select.text(host).time(Utc::now()).time(latest_write_time() + MAX_TIER_LIFETIME);
        self.database.first(select, |row| row.get("tier")).await
    }

    /// Lets the host's crawls start from the lowest tier again.
    pub async fn forget_tier(&self, host: &str) -> Result<(), Error> {
        self.database.write_transient(sql("DELETE FROM remembered_tiers WHERE host = $1").text(host)).await.map(drop)
    }
}
