//! The name, default and description of every setting. `docs/settings.md` is generated from this table.

/// An environment variable.
pub struct Setting {
    pub name: &'static str,
    /// The default, as a user would write it. It is empty if there is no default or the default is computed.
    pub default: &'static str,
}

macro_rules! settings {
    ($($group:literal { $($name:ident = $default:literal: $about:literal,)* })*) => {
        $($(pub const $name: Setting = Setting { name: stringify!($name), default: $default };)*)*

        /// The settings and their descriptions, by group.
        pub const GROUPS: &[(&str, &[(Setting, &str)])] = &[$(($group, &[$(($name, $about)),*])),*];
    };
}

settings! {
    "Server" {
        MCP_TRANSPORT = "stdio": "`stdio` or `streamable-http`",
        MCP_HOST = "127.0.0.1": "The address that the HTTP server listens on",
        MCP_PORT = "8000": "The port that it listens on. 0 picks a free port and logs it",
        MCP_AUTH_TOKENS = "": "`name:token,…`. `/mcp` and the REST routes then need a bearer token, and each name sees only its own jobs, logins and sessions",
        MCP_ALLOWED_HOSTS = "": "`Host` values to accept in addition to loopback names. `Host` is checked only while the server listens on loopback",
        MCP_ALLOWED_ORIGINS = "": "Web origins to accept in addition to loopback ones, such as `https://app.example.com`",
        MCP_STRUCTURED_CONTENT = "false": "Add `structuredContent` and `outputSchema`, for programs that read them",
        MAX_ANSWER_CHARS = "": "The most characters in a tool's answer. Unset, it [depends on the client](tools.md#the-size-of-an-answer)",
        LOG_LEVEL = "": "`error`, `warn`, `info`, `debug` or `trace`. Unset, it is `info` for the server, `error` for `doctor` and `warn` for other commands",
    }
    "Storage" {
        DATA_DIR = "": "The folder of the SQLite database and the results. Unset, it is `hermes-crawler` in `$XDG_DATA_HOME`, `~/.local/share` or, on macOS, `~/Library/Application Support`",
        DATABASE_URL = "": "A `postgresql://` URL, to use PostgreSQL instead of SQLite",
        RESULT_STORE_URL = "": "`s3://bucket/prefix` or `file:///folder`, to store results outside `DATA_DIR`",
        CACHE_TTL_SECONDS = "900": "How long a result is served from the cache. 0 contacts the site every time",
        RESULT_TTL_SECONDS = "86400": "How long a result is stored",
        MAX_STORE_BYTES = "2GiB": "Above this size, the oldest results are deleted",
    }
    "Politeness" {
        MAX_CONCURRENCY = "5": "The most concurrent fetches in one process",
        MAX_PER_DOMAIN = "1": "The most concurrent fetches from one host, across the processes that share a store. If it is not set, site crawls have [up to 4](sites.md#pace) of their own",
        MAX_SITE_PAGES = "100000": "The highest `max_pages` of a site crawl",
        DOMAIN_WAIT_SECONDS = "30": "How long a call waits for a slot before it fails with `RATE_LIMITED`",
        CHALLENGE_COOLDOWN_SECONDS = "600": "The cooldown after a challenge, or after a redirect to a login host",
        RATE_LIMIT_COOLDOWN_SECONDS = "120": "The cooldown after a 429 without `Retry-After`",
        BLOCKED_COOLDOWN_SECONDS = "300": "The cooldown after every allowed tier was refused",
        RESPECT_ROBOTS = "false": "Obey robots.txt for single pages too. Site maps and site crawls always obey it",
    }
    "Limits" {
        HTTP_TIMEOUT_SECONDS = "15": "The HTTP tier's timeout. A PDF or office file may keep downloading until the call's deadline",
        BROWSER_TIMEOUT_SECONDS = "60": "The browser tier's timeout",
        STEALTH_TIMEOUT_SECONDS = "90": "The stealth tier's timeout",
        MAX_INLINE_MARKDOWN_BYTES = "51200": "A document of this size or more is returned in pieces",
        MAX_MARKDOWN_BYTES = "2MiB": "The longest document. Longer text is cut, and the result is `PARTIAL`",
        MAX_HTML_BYTES = "10MiB": "The largest page or text file, after decompression",
        MAX_DOCUMENT_BYTES = "50MiB": "The largest PDF, office file, book or image, after decompression",
    }
    "OCR" {
        TESSERACT_PATH = "": "The `tesseract` program, which reads scans and images. Unset, it is looked for on `PATH`",
    }
    "Browser" {
        BROWSER_PATH = "": "The browser to run. Unset, an installed Chromium, Chrome or Edge is found",
        MAX_BROWSER_PAGES = "3": "The most browser pages open at once for crawls",
        BROWSER_MAX_TASKS = "100": "The number of pages after which the browser is restarted",
        BROWSER_IDLE_SECONDS = "300": "The idle time after which the browser is closed",
        BROWSER_SANDBOX = "on": "`off` runs Chromium without its own sandbox. As root it is always off, and that is logged",
    }
    "Network" {
        ALLOW_PRIVATE_NETWORKS = "": "Blocked address ranges to allow, such as `10.1.0.0/16,127.0.0.1`. Cloud metadata addresses and the server's own ports stay blocked",
        HOST_OVERRIDES = "": "Addresses to use instead of DNS, such as `wiki.corp=10.1.0.5,*.test=127.0.0.1`. The first match is used, and the guard still checks it",
        UPSTREAM_PROXY = "": "An `http://`, `socks5://` or `socks5h://` proxy for every tier. The shell's proxy variables are not read",
        UPSTREAM_PROXY_DNS = "local": "`remote` sends host names to the proxy instead of checked addresses. The proxy must then block private addresses itself. `socks5h://` implies `remote`",
        SSL_CERT_FILE = "": "A PEM file of certificate authorities to trust",
        LOCALE = "": "The language to ask sites for and to use in OCR, such as `zh-CN`. Unset, it is the system's, else `en-US`",
        SITES_FILE = "": "A TOML file that extends or overrides the built-in sites",
    }
    "Logins" {
        PROFILE_ENCRYPTION_KEY = "": "A long secret string that encrypts sessions. Unset, SQLite uses a key generated in `DATA_DIR`, and PostgreSQL allows no logins",
        PROFILE_TTL_SECONDS = "2592000": "How long a session lasts (30 days)",
        ALLOW_SESSION_ACTIONS = "false": "Let `interact_with_page` and `--action` act on a page while signed in",
        MAX_ACTIVE_PROFILES = "2": "The most logins open at once",
    }
}
