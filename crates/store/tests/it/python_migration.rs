//! Migrating a database that the Python service created.

use futures_util::future::join_all;
use hermes_store::{ResultRow, Rule};
use hermes_test_support::Postgres;

use crate::fixture::{Fixture, cooldown, document, result, session};

/// Only the names and types of its columns are documented, so these tables have the strictest likely constraints.
const TABLES: &str = "
    CREATE TABLE crawl_results (job_id varchar(32) PRIMARY KEY, cache_key text NOT NULL, source_url text NOT NULL,
        final_url text, title varchar(20), status text NOT NULL, fetch_mode text NOT NULL, markdown_path text NOT NULL,
        content_length int, status_code int, error_code text, error_message text, created_at timestamptz,
        expires_at timestamptz);
    CREATE TABLE crawl_domain_rules (domain text PRIMARY KEY, preferred_mode varchar(16) NOT NULL,
        min_content_bytes int NOT NULL DEFAULT 2048, escalate_status_codes int[] NOT NULL DEFAULT '{403,429,503}',
        source text, updated_at timestamptz, default_session_id text);
    CREATE TABLE account_profiles (session_id text PRIMARY KEY, domain text NOT NULL, label text NOT NULL,
        status text NOT NULL, fingerprint_id text NOT NULL, created_at timestamptz, last_used_at timestamptz,
        expires_at timestamptz);
    CREATE TABLE challenge_cooldowns (domain_key text PRIMARY KEY, next_allowed_at timestamptz NOT NULL, reason text,
        created_at timestamptz);
    INSERT INTO crawl_results (job_id, cache_key, source_url, status, fetch_mode, markdown_path, expires_at)
        VALUES ('cr_old', 'k', 'https://shop.test/', 'SUCCESS', 'http', '/data/results/cr_old/content.md', now() + '1h');
    INSERT INTO crawl_domain_rules VALUES ('Shop.test', 'stealth', 100, '{403,418}', NULL, NULL, 'old');
    INSERT INTO account_profiles VALUES ('old', 'shop.test', '', 'ACTIVE', 'f', now(), NULL, now() + '1 day'),
        ('ancient', 'shop.test', '', 'ACTIVE', 'f', now(), NULL, now() - interval '1 year');
    INSERT INTO challenge_cooldowns VALUES ('a.test|', now() + '1h', 'captcha', now()),
        ('b.test|None', now() + '1h', NULL, NULL), ('c.test|old', now() + '1h', 'captcha', now())";

#[tokio::test(flavor = "multi_thread")]
async fn concurrent_migration_keeps_rules_and_cooldowns() {
    let fixture = Fixture::postgres();
    fixture.execute(&format!("SET ROLE {}; {TABLES}", Postgres::ROLE)).await;
    for ready in join_all((0..4).map(async |_| fixture.open().ready().await)).await {
        assert_eq!(ready, Ok(()));
    }
    let store = fixture.open();
    store.sweep().await.unwrap();

    let rule = store.rule_for("www.shop.test").await.unwrap().unwrap();
    assert_eq!((&*rule.preferred_mode, rule.min_content_bytes), ("stealth", Some(100)));
    assert_eq!(
        (rule.escalate_status_codes.clone(), rule.default_session_id.as_deref()),
        (Some(vec![403, 418]), Some("old"))
    );
    for (host, session_id, count) in
        [("a.test", None, 1), ("b.test", None, 1), ("c.test", None, 0), ("c.test", Some("old"), 1)]
    {
        assert_eq!(store.cooldowns_for(host, session_id).await.unwrap().len(), count, "{host}");
    }
    for id in ["old", "ancient"] {
        assert!(store.session(id, "any caller").await.unwrap().unwrap().is_expired());
    }
    assert_eq!(store.sessions("local").await, Ok(vec![]));
    assert_eq!(store.result("cr_old", "local").await.unwrap().unwrap().details, "{}");

    store.put_rule(&Rule { min_content_bytes: None, escalate_status_codes: None, ..rule }).await.unwrap();
    store.put_result(&ResultRow { title: Some("long".repeat(99)), ..result("cr_new") }, document("new")).await.unwrap();
    store.put_result(&ResultRow { fetch_mode: None, ..result("cr_failed") }, Vec::new()).await.unwrap();
    store.put_session(&session("new")).await.unwrap();
    store.start_cooldown(&cooldown("a.test", 7200)).await.unwrap();
    assert_eq!(store.clear_cooldowns("a.test").await, Ok(1));
    assert_eq!(store.remove_session("old", "local").await, Ok(true));
}
