//! Parses environment variables into validated, typed settings at startup.

pub mod access;
mod env_file;
pub mod environment;
mod reader;
pub mod table;
pub mod values;

use std::convert::Infallible;
use std::env;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use hermes_core::sites::Sites;
use hermes_core::{Config, CooldownLengths, Limits, SessionConfig, SlotLimits, Tesseract, TierTimeouts, Worker};
use hermes_fetch::browser::BrowserConfig;
use hermes_fetch::{GuardConfig, IpNet, Locale, ProxyDns};
use hermes_store::{Store, StoreConfig};
use secrecy::SecretString;
use tracing::level_filters::LevelFilter;
use url::Url;

use self::access::{AllowedHost, AllowedOrigin, Token};
pub use self::reader::BadSettings;
use self::reader::{Reader, read};
use self::table::*;
use self::values::{boolean, bytes, count, path, positive_seconds, seconds};

/// The hidden command that runs this binary as a worker process, which parses one document for its parent.
pub const WORKER_COMMAND: &str = "parse-document";

/// The smallest `MAX_ANSWER_CHARS` that leaves room for a result's fields and some of its text.
const MIN_ANSWER_CHARS: usize = 1000;

/// The settings of the MCP and HTTP servers.
pub struct ServerSettings {
    pub over_http: bool,
    pub host: String,
    pub port: u16,
    pub tokens: Vec<Token>,
    pub hosts: Vec<AllowedHost>,
    pub origins: Vec<AllowedOrigin>,
    pub structured_content: bool,
    pub max_answer_chars: Option<usize>,
}

/// Returns `LOG_LEVEL` if it is set and valid. Logging starts before the other settings are read and reported.
pub fn log_level() -> Option<LevelFilter> {
    Reader::default().optional(LOG_LEVEL, values::level)
}

/// Reads every setting, for `serve` and `doctor`.
pub fn all() -> Result<(ServerSettings, Config), BadSettings> {
    read(|env| (read_server(env), read_config(env)))
}

/// Reads the crawler's settings.
pub fn config() -> Result<Config, BadSettings> {
    read(read_config)
}

/// Reads the host and port that the HTTP server listens on.
pub fn listen_address() -> Result<(String, u16), BadSettings> {
    read(|env| (env.get(MCP_HOST, values::host), env.get(MCP_PORT, values::port)))
}

/// Reads the size limits.
pub fn limits() -> Result<Limits, BadSettings> {
    read(read_limits)
}

/// Reads the built-in sites and those of `SITES_FILE`.
pub fn known_sites() -> Result<Sites, BadSettings> {
    read(read_sites)
}

fn read_sites(env: &mut Reader) -> Sites {
    env.optional(SITES_FILE, sites).unwrap_or_else(Sites::built_in)
}

fn read_server(env: &mut Reader) -> ServerSettings {
    let answer_chars = |text: &str| {
        let chars = text.parse().ok().filter(|&chars: &usize| chars >= MIN_ANSWER_CHARS);
        chars.ok_or_else(|| format!("{text:?} is not a whole number of at least {MIN_ANSWER_CHARS}"))
    };
    ServerSettings {
        over_http: env.get(MCP_TRANSPORT, values::is_http),
        host: env.get(MCP_HOST, values::host),
        port: env.get(MCP_PORT, values::port),
        tokens: env.optional(MCP_AUTH_TOKENS, Token::parse_list).unwrap_or_default(),
        hosts: env.list(MCP_ALLOWED_HOSTS, str::parse),
        origins: env.list(MCP_ALLOWED_ORIGINS, str::parse),
        structured_content: env.get(MCP_STRUCTURED_CONTENT, boolean),
        max_answer_chars: env.optional(MAX_ANSWER_CHARS, answer_chars),
    }
}

fn read_limits(env: &mut Reader) -> Limits {
    Limits {
        html: env.get(MAX_HTML_BYTES, bytes),
        document: env.get(MAX_DOCUMENT_BYTES, bytes),
        markdown: env.get(MAX_MARKDOWN_BYTES, bytes),
    }
}

/// Reads the settings of the worker that converts files.
pub fn worker() -> Result<Worker, BadSettings> {
    read(|env| {
        let locale = read_locale(env);
        read_worker(env, &locale)
    })
}

/// Returns the command that starts a worker. On Linux, `/proc/self/exe` still works after an upgrade replaces the file.
fn read_worker(env: &mut Reader, locale: &Locale) -> Worker {
    let link = Path::new("/proc/self/exe");
    let program =
        if link.exists() { link.into() } else { env::current_exe().unwrap_or_else(|_| "hermes-crawler".into()) };
    let on_path = || {
        let folders = env::var_os("PATH")?;
        let mut programs =
            env::split_paths(&folders).filter(|folder| folder.is_absolute()).map(|folder| folder.join("tesseract"));
        programs.find(|program| program.is_file())
    };
    let tesseract = env.optional(TESSERACT_PATH, path).or_else(on_path).map(|program| Tesseract {
        program,
        data_folder: env::var_os("TESSDATA_PREFIX").map(PathBuf::from),
        locale: locale.as_str().to_owned(),
    });
    Worker { program, argument: WORKER_COMMAND, tesseract }
}

fn read_locale(env: &mut Reader) -> Locale {
    env.optional(LOCALE, str::parse).unwrap_or_else(system_locale)
}

fn read_config(env: &mut Reader) -> Config {
    // These two took effect at startup. Read them again to report their errors with the others.
    env.optional(LOG_LEVEL, values::level);
    env.optional(SSL_CERT_FILE, values::certificate_file);
    let (limits, guard, locale) = (read_limits(env), read_guard(env), read_locale(env));
    let shell_has_proxy =
        ["HTTPS_PROXY", "https_proxy"].iter().any(|name| env::var_os(name).is_some_and(|v| !v.is_empty()));
    Config {
        ignores_shell_proxy: shell_has_proxy && guard.proxy.is_none(),
        guard,
        browser: BrowserConfig {
            path: env.optional(BROWSER_PATH, path),
            max_pages: env.get(MAX_BROWSER_PAGES, count),
            max_tasks: env.get(BROWSER_MAX_TASKS, count),
            idle: env.get(BROWSER_IDLE_SECONDS, seconds),
            sandbox: env.get(BROWSER_SANDBOX, boolean),
            locale: locale.clone(),
            max_html_bytes: limits.html,
            max_document_bytes: limits.document,
        },
        store: read_store(env),
        sites: read_sites(env),
        sessions: SessionConfig {
            secret: env.optional(PROFILE_ENCRYPTION_KEY, secret),
            ttl: env.get(PROFILE_TTL_SECONDS, positive_seconds),
            max_open_logins: env.get(MAX_ACTIVE_PROFILES, count) as u32,
            allows_actions: env.get(ALLOW_SESSION_ACTIONS, boolean),
        },
        slots: SlotLimits {
            global: env.get(MAX_CONCURRENCY, count),
            per_host: env.optional(MAX_PER_DOMAIN, count),
            wait: env.get(DOMAIN_WAIT_SECONDS, seconds),
        },
        cooldowns: CooldownLengths {
            challenge: env.get(CHALLENGE_COOLDOWN_SECONDS, seconds),
            rate_limit: env.get(RATE_LIMIT_COOLDOWN_SECONDS, seconds),
            refusal: env.get(BLOCKED_COOLDOWN_SECONDS, seconds),
        },
        timeouts: TierTimeouts {
            http: env.get(HTTP_TIMEOUT_SECONDS, positive_seconds),
            browser: env.get(BROWSER_TIMEOUT_SECONDS, positive_seconds),
            stealth: env.get(STEALTH_TIMEOUT_SECONDS, positive_seconds),
        },
        limits,
        worker: read_worker(env, &locale),
        cache_ttl: env.get(CACHE_TTL_SECONDS, seconds),
        max_inline_bytes: env.get(MAX_INLINE_MARKDOWN_BYTES, bytes),
        max_site_pages: env.get(MAX_SITE_PAGES, site_pages),
        respect_robots: env.get(RESPECT_ROBOTS, boolean),
    }
}

fn site_pages(text: &str) -> Result<usize, String> {
    // The search index has room for this many pages and their failures.
    const MAX: usize = 5_000_000;
    text.parse()
        .ok()
        .filter(|pages| (1..=MAX).contains(pages))
        .ok_or_else(|| format!("{text:?} is not a whole number from 1 to {MAX}"))
}

fn read_guard(env: &mut Reader) -> GuardConfig {
    let range = |text: &str| {
        let range = text.parse::<IpNet>().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
        range.map_err(|_| format!("{text:?} is not an address or a range, such as 10.1.0.0/16"))
    };
    let guard = GuardConfig {
        allow: env.list(ALLOW_PRIVATE_NETWORKS, range),
        overrides: env.list(HOST_OVERRIDES, str::parse),
        proxy: env.optional(UPSTREAM_PROXY, str::parse),
        proxy_dns: env.get(UPSTREAM_PROXY_DNS, str::parse),
    };
    if guard.proxy.is_none() && matches!(guard.proxy_dns, ProxyDns::Remote) {
        env.errors.push("UPSTREAM_PROXY_DNS=remote needs a valid UPSTREAM_PROXY".to_owned());
    }
    guard
}

fn read_store(env: &mut Reader) -> StoreConfig {
    let data_dir =
        env.optional(DATA_DIR, path).or_else(platform_data_dir).and_then(|dir| std::path::absolute(dir).ok());
    if data_dir.is_none() {
        env.errors.push("DATA_DIR must be set, because there is no home folder".to_owned());
    }
    let url =
        |text: &str| Url::parse(text).map_err(|_| "it is not a URL, such as s3://bucket/prefix or file:///folder");
    StoreConfig {
        data_dir: data_dir.unwrap_or_default(),
        database_url: env.optional(DATABASE_URL, secret),
        result_store_url: env.optional(RESULT_STORE_URL, url),
        result_ttl: env.get(RESULT_TTL_SECONDS, positive_seconds),
        max_bytes: env.get(MAX_STORE_BYTES, bytes) as u64,
    }
}

/// Returns the errors in the store's two URLs, which only the store can parse. It connects to nothing.
pub fn store_errors() -> Vec<String> {
    let config = read_store(&mut Reader::default());
    let each_alone =
        [StoreConfig { result_store_url: None, ..config.clone() }, StoreConfig { database_url: None, ..config }];
    each_alone.into_iter().filter_map(|config| Store::new(config).err()).map(|error| error.to_string()).collect()
}

fn secret(text: &str) -> Result<SecretString, Infallible> {
    Ok(text.into())
}

fn sites(text: &str) -> Result<Sites, String> {
    let bytes = std::fs::read(path(text)?).map_err(|error| format!("{text} cannot be read: {error}"))?;
    Sites::with_file(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|why| format!("{text}: {why}"))
}

fn platform_data_dir() -> Option<PathBuf> {
    let in_home = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/share" };
    let xdg = env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|dir| dir.is_absolute());
    Some(xdg.or_else(|| Some(env::home_dir()?.join(in_home)))?.join("hermes-crawler"))
}

fn system_locale() -> Locale {
    let set =
        ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(|name| env::var(name).ok().filter(|v| !v.is_empty()));
    set.and_then(|name| name.parse().ok()).unwrap_or_default()
}
