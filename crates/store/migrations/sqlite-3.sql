CREATE TABLE site_crawls (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    site_id TEXT NOT NULL UNIQUE,
    caller TEXT NOT NULL,
    request_key TEXT NOT NULL,
    request TEXT NOT NULL,
    is_command INTEGER NOT NULL,
    is_forced INTEGER NOT NULL,
    max_pages INTEGER NOT NULL,
    status TEXT NOT NULL DEFAULT 'RUNNING',
    is_reusable INTEGER NOT NULL DEFAULT 0,
    is_incomplete INTEGER NOT NULL DEFAULT 0,
    warnings TEXT NOT NULL DEFAULT '',
    root TEXT,
    sitemaps TEXT,
    pages_read INTEGER NOT NULL DEFAULT 0,
    pages_failed INTEGER NOT NULL DEFAULT 0,
    pages_queued INTEGER NOT NULL DEFAULT 0,
    pages_merged INTEGER NOT NULL DEFAULT 0,
    result_bytes INTEGER NOT NULL DEFAULT 0,
    index_bytes INTEGER NOT NULL DEFAULT 0,
    updated_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX site_crawls_by_request ON site_crawls (request_key);
CREATE INDEX running_site_crawls ON site_crawls (caller) WHERE status = 'RUNNING';

-- The frontier. Each key is a hash that includes the crawl's site_id. A row's state is queued, claimed or finished.
CREATE TABLE site_pages (
    id INTEGER PRIMARY KEY,
    crawl INTEGER NOT NULL,
    url_key INTEGER NOT NULL UNIQUE,
    url TEXT NOT NULL,
    depth INTEGER NOT NULL,
    priority INTEGER NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued',
    holder TEXT,
    claims INTEGER NOT NULL DEFAULT 0,
    position INTEGER,
    job_id TEXT,
    title TEXT,
    status TEXT,
    error_code TEXT,
    page_key INTEGER,
    content_key INTEGER,
    canonical_key INTEGER,
    sketch BLOB
) STRICT;
CREATE INDEX site_pages_by_priority ON site_pages (crawl, state, priority, id);
CREATE INDEX site_pages_by_position ON site_pages (crawl, position) WHERE position IS NOT NULL;
CREATE INDEX site_pages_by_job ON site_pages (job_id) WHERE job_id IS NOT NULL;
CREATE INDEX site_pages_by_page ON site_pages (page_key) WHERE page_key IS NOT NULL;
CREATE INDEX site_pages_by_content ON site_pages (content_key) WHERE content_key IS NOT NULL;
CREATE INDEX site_pages_by_canonical ON site_pages (canonical_key, position) WHERE canonical_key IS NOT NULL;

-- The search index, with one row for each part of a page. src/search.rs describes the rowid and the terms.
CREATE VIRTUAL TABLE site_search USING fts5(terms, content = '', contentless_delete = 1, detail = none, tokenize = 'ascii');

UPDATE store_format SET version = 3;
