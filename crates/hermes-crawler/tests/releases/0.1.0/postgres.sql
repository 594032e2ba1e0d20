SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA hermes_crawler;
ALTER SCHEMA hermes_crawler OWNER TO crawler_svc;
CREATE FUNCTION hermes_crawler.now_millis() RETURNS bigint
    LANGUAGE sql STABLE
    AS $$SELECT (extract(epoch FROM statement_timestamp()) * 1000)::bigint$$;
ALTER FUNCTION hermes_crawler.now_millis() OWNER TO crawler_svc;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE hermes_crawler.account_profiles (
    session_id text NOT NULL,
    domain text NOT NULL,
    label text,
    status text NOT NULL,
    fingerprint_id text,
    created_at timestamp with time zone NOT NULL,
    last_used_at timestamp with time zone,
    expires_at timestamp with time zone,
    caller text,
    revision bigint DEFAULT 0 NOT NULL,
    sealed bytea
);
ALTER TABLE hermes_crawler.account_profiles OWNER TO crawler_svc;
CREATE TABLE hermes_crawler.challenge_cooldowns (
    domain_key text NOT NULL,
    next_allowed_at timestamp with time zone NOT NULL,
    reason text,
    created_at timestamp with time zone,
    host text,
    session_id text,
    url text,
    tier text
);
ALTER TABLE hermes_crawler.challenge_cooldowns OWNER TO crawler_svc;
CREATE TABLE hermes_crawler.crawl_domain_rules (
    domain text NOT NULL,
    preferred_mode text NOT NULL,
    min_content_bytes bigint,
    escalate_status_codes integer[],
    source text,
    updated_at timestamp with time zone,
    default_session_id text
);
ALTER TABLE hermes_crawler.crawl_domain_rules OWNER TO crawler_svc;
CREATE TABLE hermes_crawler.crawl_results (
    job_id text NOT NULL,
    cache_key text NOT NULL,
    source_url text NOT NULL,
    final_url text,
    title text,
    status text NOT NULL,
    fetch_mode text,
    markdown_path text,
    content_length integer,
    status_code integer,
    error_code text,
    error_message text,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    caller text DEFAULT 'local'::text NOT NULL,
    session_id text,
    details text DEFAULT '{}'::text NOT NULL,
    fresh_at timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    file_names text DEFAULT 'content.md'::text NOT NULL,
    stored_bytes bigint DEFAULT 0 NOT NULL
);
ALTER TABLE hermes_crawler.crawl_results OWNER TO crawler_svc;
CREATE UNLOGGED TABLE hermes_crawler.leases (
    name text NOT NULL,
    slot bigint NOT NULL,
    holder text NOT NULL,
    expires_millis bigint NOT NULL
);
ALTER TABLE hermes_crawler.leases OWNER TO crawler_svc;
CREATE TABLE hermes_crawler.logins (
    login_id text NOT NULL,
    caller text NOT NULL,
    site text NOT NULL,
    domain text NOT NULL,
    status text NOT NULL,
    qr_payload text,
    qr_png bytea,
    domain_mismatch integer DEFAULT 0 NOT NULL,
    message text,
    session_id text,
    expires_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone
);
ALTER TABLE hermes_crawler.logins OWNER TO crawler_svc;
CREATE TABLE hermes_crawler.remembered_tiers (
    host text NOT NULL,
    tier text NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
ALTER TABLE hermes_crawler.remembered_tiers OWNER TO crawler_svc;
CREATE TABLE hermes_crawler.store_format (
    version bigint NOT NULL,
    checked_at bigint
);
ALTER TABLE hermes_crawler.store_format OWNER TO crawler_svc;
INSERT INTO hermes_crawler.account_profiles VALUES ('ss_626066cb621c93313e14ea38d2523d71', 'shop.test', NULL, 'ACTIVE', NULL, '2026-12-31 03:55:03.709+00', '2026-12-31 03:55:03.709+00', '2126-12-07 03:55:03.709+00', 'local', 0, '\x014e20f36b41fbe285f90a72553c4b0ec7d02f81fee6d088ee110cb24f58246358e2201e799fe8b08e89aa6163c0fa8eda0f9e042c97bf8cf346ac7207e5c0c6989bddbffa1b6a5b84427b21fcdb7c0179c556b273392b4e45c8af17e29377f10b36f333a4754306e5c49bb604b8e4d47024d6c156d2d17b5b5bfef71bb29cc43a531dc603eee744482c6680e36e54088125329cfd0296d742817d0d707bbe9d0a345c036505a6c40906b87091e6a4a8d25bb9b7e1c4fd88e7722fec1588ccd76a0d16a420ac30289ff7e4b0a708f418951a1886e8d2c14ba1f3b218f1e73a79e954e882236e0abb13b7331acffc2ab47085cefc4c32d17c8bea67e812cf1f6a5463b366ec4604');
INSERT INTO hermes_crawler.challenge_cooldowns VALUES ('guarded.test|', '2126-12-07 03:55:17.299382+00', 'challenge', '2026-12-31 03:55:17.299388+00', 'guarded.test', NULL, NULL, NULL);
INSERT INTO hermes_crawler.crawl_domain_rules VALUES ('wiki.test', 'browser', 100, '{403,418}', 'manual', '2026-12-31 03:55:03.756479+00', 'ss_626066cb621c93313e14ea38d2523d71');
INSERT INTO hermes_crawler.crawl_results VALUES ('cr_a476feea3b47af3776f9e8ef75416271', '15a4895262ba3f9b9b3c3d0fbbd422d6eb6143145989e054d7ad7272c634c615', 'http://www.orchard.test:40703/', 'http://www.orchard.test:40703/', 'Orchard log', 'SUCCESS', 'http', 'results/cr_a476feea3b47af3776f9e8ef75416271/content.md', 3712, 200, NULL, NULL, '2026-12-31 03:55:03.825+00', '2126-12-07 03:55:03.82619+00', 'local', NULL, '{"pinned":null,"warnings":[],"failure":null,"validators":{"etag":null,"last_modified":null},"images":[{"url":"http://www.orchard.test:40703/press.png","name":"image-1.png","mime_type":"image/png","bytes":21}],"screenshot":false}', '2026-12-31 03:55:03.82619+00', 'image-1.png/content.md', 4432);
INSERT INTO hermes_crawler.crawl_results VALUES ('cr_b67260ed10f3a398116471255c0fc16e', 'c55d3140f6f4d03ab7ff5eea9b65801a1a9cd4accfdd4b771a1906e7fa672732', 'http://www.orchard.test:40703/blank', 'http://www.orchard.test:40703/blank', 'Blank', 'SUCCESS', 'browser', 'results/cr_b67260ed10f3a398116471255c0fc16e/content.md', 345, 200, NULL, NULL, '2026-12-31 03:55:05.174+00', '2126-12-07 03:55:05.186735+00', 'local', NULL, '{"pinned":null,"warnings":[],"failure":null,"validators":{"etag":null,"last_modified":null},"images":null,"screenshot":true}', '2026-12-31 03:55:05.186735+00', 'content.md/screenshot.jpg', 11670);
INSERT INTO hermes_crawler.crawl_results VALUES ('cr_8ba6c7f9ffa84eedb815384af9f0368c', 'cabd0fd5e2410b19c970f9c41e64f1f5695936c606ee540c0fb967b990fbcd00', 'http://www.orchard.test:40703/', 'http://www.orchard.test:40703/', 'Orchard log', 'PARTIAL', 'browser', 'results/cr_8ba6c7f9ffa84eedb815384af9f0368c/content.md', 3715, 200, NULL, NULL, '2026-12-31 03:55:17.222+00', '2126-12-07 03:55:17.224432+00', 'local', NULL, '{"pinned":null,"warnings":["Nothing matched wait_for (#absent), so the text may be incomplete."],"failure":null,"validators":{"etag":null,"last_modified":null},"images":null,"screenshot":false}', '2026-12-31 03:55:17.224432+00', 'content.md', 4379);
INSERT INTO hermes_crawler.crawl_results VALUES ('cr_986049c78838b9e6bc8316d010210eef', '21213eb66f1de9f7d082781f205affd4744e9be29003c6ebad00ac5fb5348423', 'http://www.orchard.test:40703/missing', NULL, NULL, 'FAILED', NULL, NULL, 0, 404, 'HTTP_ERROR', 'The site answered HTTP 404. Check the address, or look for the page elsewhere on the site.', '2026-12-31 03:55:17.273299+00', '2126-12-07 03:55:17.273299+00', 'local', NULL, '{"pinned":null,"warnings":[],"failure":{"kind":"client_error","cause":"the site answered HTTP 404","status_code":404,"retry_after_seconds":null,"attempts":[{"tier":"http","status_code":404,"reason":"error status","millis":5}],"evidence":null},"validators":{"etag":null,"last_modified":null},"images":null,"screenshot":false}', '2026-12-31 03:55:17.273299+00', '', 851);
INSERT INTO hermes_crawler.crawl_results VALUES ('cr_280365a44272069911c1823d60951542', '565819935772c2f57f4a363f289938cf54ca96de0c391f4432051cba0949ed32', 'http://guarded.test:40703/guarded', NULL, NULL, 'CAPTCHA_REQUIRED', NULL, NULL, 0, 200, 'CHALLENGE_NOT_SOLVED', 'guarded.test shows a challenge that needs a person (recaptcha). Do not retry: use another source, or ask the user to open the page in their own browser.', '2026-12-31 03:55:17.300493+00', '2126-12-07 03:55:17.300493+00', 'local', NULL, '{"pinned":"http","warnings":[],"failure":{"kind":"challenge","cause":"guarded.test shows a challenge that needs a person (recaptcha)","status_code":200,"retry_after_seconds":3153600000,"attempts":[{"tier":"http","status_code":200,"reason":"challenge","millis":1}],"evidence":{"provider":"recaptcha","matched_signal":".g-recaptcha:not(button, input, .h-captcha, [data-size=\"invisible\"])"}},"validators":{"etag":null,"last_modified":null},"images":null,"screenshot":false}', '2026-12-31 03:55:17.300493+00', '', 1057);
INSERT INTO hermes_crawler.store_format VALUES (1, 1798689303817);
ALTER TABLE ONLY hermes_crawler.account_profiles
    ADD CONSTRAINT account_profiles_pkey PRIMARY KEY (session_id);
ALTER TABLE ONLY hermes_crawler.challenge_cooldowns
    ADD CONSTRAINT challenge_cooldowns_pkey PRIMARY KEY (domain_key);
ALTER TABLE ONLY hermes_crawler.crawl_domain_rules
    ADD CONSTRAINT crawl_domain_rules_pkey PRIMARY KEY (domain);
ALTER TABLE ONLY hermes_crawler.crawl_results
    ADD CONSTRAINT crawl_results_pkey PRIMARY KEY (job_id);
ALTER TABLE ONLY hermes_crawler.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (name, slot);
ALTER TABLE ONLY hermes_crawler.logins
    ADD CONSTRAINT logins_pkey PRIMARY KEY (login_id);
ALTER TABLE ONLY hermes_crawler.remembered_tiers
    ADD CONSTRAINT remembered_tiers_pkey PRIMARY KEY (host);
ALTER TABLE ONLY hermes_crawler.store_format
    ADD CONSTRAINT store_format_pkey PRIMARY KEY (version);
CREATE INDEX cooldowns_by_host ON hermes_crawler.challenge_cooldowns USING btree (host);
CREATE INDEX results_by_expiry ON hermes_crawler.crawl_results USING btree (expires_at, stored_bytes);
CREATE INDEX results_by_key ON hermes_crawler.crawl_results USING btree (cache_key, fresh_at);
CREATE INDEX results_by_session ON hermes_crawler.crawl_results USING btree (session_id) WHERE (session_id IS NOT NULL);
CREATE INDEX successes_by_key ON hermes_crawler.crawl_results USING btree (cache_key, fresh_at) WHERE (status = 'SUCCESS'::text);
