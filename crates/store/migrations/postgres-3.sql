CREATE TABLE site_crawls (
    number bigserial PRIMARY KEY,
    site_id text NOT NULL UNIQUE,
    caller text NOT NULL,
    request_key text NOT NULL,
    request text NOT NULL,
    is_command bigint NOT NULL,
    is_forced bigint NOT NULL,
    max_pages bigint NOT NULL,
    status text NOT NULL DEFAULT 'RUNNING',
    is_reusable bigint NOT NULL DEFAULT 0,
    is_incomplete bigint NOT NULL DEFAULT 0,
    warnings text NOT NULL DEFAULT '',
    root text,
    sitemaps text,
    pages_read bigint NOT NULL DEFAULT 0,
    pages_failed bigint NOT NULL DEFAULT 0,
    pages_queued bigint NOT NULL DEFAULT 0,
    pages_merged bigint NOT NULL DEFAULT 0,
    result_bytes bigint NOT NULL DEFAULT 0,
    index_bytes bigint NOT NULL DEFAULT 0,
    updated_at timestamptz NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX site_crawls_by_request ON site_crawls (request_key);
CREATE INDEX running_site_crawls ON site_crawls (caller) WHERE status = 'RUNNING';

-- The frontier. Each key is a hash that includes the crawl's site_id. A row's state is queued, claimed or finished.
CREATE TABLE site_pages (
    id bigserial PRIMARY KEY,
    crawl bigint NOT NULL,
    url_key bigint NOT NULL UNIQUE,
    url text NOT NULL,
    depth bigint NOT NULL,
    priority bigint NOT NULL,
    state text NOT NULL DEFAULT 'queued',
    holder text,
    claims bigint NOT NULL DEFAULT 0,
    position bigint,
    job_id text,
    title text,
    status text,
    error_code text,
    page_key bigint,
    content_key bigint,
    canonical_key bigint,
    sketch bytea
);
CREATE INDEX site_pages_by_priority ON site_pages (crawl, state, priority, id);
CREATE INDEX site_pages_by_position ON site_pages (crawl, position) WHERE position IS NOT NULL;
CREATE INDEX site_pages_by_job ON site_pages (job_id) WHERE job_id IS NOT NULL;
CREATE INDEX site_pages_by_page ON site_pages (page_key) WHERE page_key IS NOT NULL;
CREATE INDEX site_pages_by_content ON site_pages (content_key) WHERE content_key IS NOT NULL;
CREATE INDEX site_pages_by_canonical ON site_pages (canonical_key, position) WHERE canonical_key IS NOT NULL;

-- The search index, with one row for each part of a page. src/search.rs describes the rowid and the terms.
CREATE TABLE site_search (rowid bigint PRIMARY KEY, terms tsvector NOT NULL);
-- Every search scans the list of pending entries, so that list is kept short.
CREATE INDEX site_search_by_term ON site_search USING gin (terms) WITH (gin_pending_list_limit = 256);

UPDATE store_format SET version = 3;
