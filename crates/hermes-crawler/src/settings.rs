//! Parses environment variables into validated, typed settings at startup.

pub mod access;
mod env_file;
pub mod table;
mod values;

use std::convert::Infallible;
use std::env;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use hermes_core::sites::Sites;
use hermes_core::{Config, CooldownLengths, GateLimits, Limits, SessionConfig, TierTimeouts, Worker};
use hermes_fetch::browser::BrowserConfig;
use hermes_fetch::{GuardConfig, IpNet, Locale, ProxyDns};
use hermes_markdown::{Source, decode_text};
use hermes_store::StoreConfig;
use secrecy::SecretString;
use tracing::level_filters::LevelFilter;
use url::Url;

use self::access::{AllowedHost, AllowedOrigin, Token};
use self::table::*;
pub use self::values::{BadSetting, count};
use self::values::{PREFIX, boolean, bytes, path, positive_seconds, seconds};

/// The hidden command that runs this binary as a worker process, which parses one document for its parent.
pub const WORKER_COMMAND: &str = "parse-document";

/// The settings of the MCP and HTTP servers.
pub struct ServerSettings {
    /// The host and port to listen on, or `None` for stdio.
    pub listen: Option<(String, u16)>,
    pub tokens: Vec<Token>,
    pub hosts: Vec<AllowedHost>,
    pub origins: Vec<AllowedOrigin>,
    pub structured_content: bool,
}

/// Copies an env file's values into the environment, because libraries read `AWS_*` and `SSL_CERT_FILE` from there.
/// Call this before any thread starts.
pub fn prepare_environment(file: Option<&Path>) -> Result<(), BadSetting> {
    if let Some(file) = file {
        let bad = |why: String| BadSetting(format!("--env-file {}: {why}", file.display()));
        let mut assignments =
            env_file::parse(&std::fs::read(file).map_err(|error| bad(error.to_string()))?).map_err(bad)?;
        assignments.retain(|(name, _)| env::var_os(name).is_none_or(|value| value.is_empty()));
        assignments.iter().for_each(|(name, value)| set_variable(name, value.as_ref()));
    }
    let readable = |text: &str| {
        let file = path(text)?;
        let pem = std::fs::read(&file).map_err(|error| format!("{text} cannot be read: {error}"))?;
        let has_one = String::from_utf8_lossy(&pem).contains("-----BEGIN CERTIFICATE-----");
        has_one.then_some(file).ok_or_else(|| format!("{text} contains no PEM certificate"))
    };
    if let Some(file) = SSL_CERT_FILE.optional(readable)? {
        set_variable(SSL_CERT_FILE.name, file.as_os_str());
    }
    Ok(())
}

#[expect(unsafe_code, reason = "the standard library has no safe way to set a variable")]
fn set_variable(name: &str, value: &std::ffi::OsStr) {
    // SAFETY: `prepare_environment` runs before the runtime is built, so no other thread can be reading.
    unsafe { env::set_var(name, value) }
}

/// Returns the unknown variables that have our prefix or differ from a setting by one letter, each with that setting.
pub fn misspelt_variables() -> Vec<(String, Option<&'static str>)> {
    let misspelling = |variable: String| {
        let name = variable.strip_prefix(PREFIX).unwrap_or(&variable);
        let settings = GROUPS.iter().flat_map(|(_, group)| *group).map(|(setting, _)| setting.name);
        match settings.map(|setting| (strsim::osa_distance(name, setting), setting)).min()? {
            (0, _) => None,
            (1, setting) => Some((variable, Some(setting))),
            _ => variable.starts_with(PREFIX).then_some((variable, None)),
        }
    };
    env::vars_os().filter_map(|(name, _)| name.into_string().ok()).filter_map(misspelling).collect()
}

pub fn log_level() -> Result<Option<LevelFilter>, BadSetting> {
    LOG_LEVEL.optional(|text| match text.to_ascii_lowercase().as_str() {
        "error" | "critical" => Ok(LevelFilter::ERROR),
        "warn" | "warning" => Ok(LevelFilter::WARN),
        "info" => Ok(LevelFilter::INFO),
        "debug" => Ok(LevelFilter::DEBUG),
        "trace" => Ok(LevelFilter::TRACE),
        _ => Err(format!("{text:?} is not error, warn, info, debug or trace")),
    })
}

pub fn server() -> Result<ServerSettings, BadSetting> {
    let over_http = MCP_TRANSPORT.get(|text| match text.to_ascii_lowercase().replace('_', "-").as_str() {
        "stdio" => Ok(false),
        "streamable-http" | "http" => Ok(true),
        _ => Err(format!("{text:?} is not stdio or streamable-http")),
    })?;
    Ok(ServerSettings {
        listen: over_http.then_some(listen_address()?),
        tokens: MCP_AUTH_TOKENS.optional(Token::parse_list)?.unwrap_or_default(),
        hosts: MCP_ALLOWED_HOSTS.list(str::parse)?,
        origins: MCP_ALLOWED_ORIGINS.list(str::parse)?,
        structured_content: MCP_STRUCTURED_CONTENT.get(boolean)?,
    })
}

pub fn listen_address() -> Result<(String, u16), BadSetting> {
    let host = MCP_HOST.get(|text| {
        let bare = text.trim_matches(['[', ']']);
        let valid = bare.parse::<IpAddr>().is_ok() || url::Host::parse(bare).is_ok();
        valid
            .then(|| bare.to_owned())
            .ok_or_else(|| format!("{text:?} is not an address, such as 127.0.0.1 or 0.0.0.0"))
    })?;
    let port = MCP_PORT.get(|text| text.parse().map_err(|_| format!("{text:?} is not a port from 0 to 65535")))?;
    Ok((host, port))
}

pub fn limits() -> Result<Limits, BadSetting> {
    Ok(Limits {
        html: MAX_HTML_BYTES.get(bytes)?,
        document: MAX_DOCUMENT_BYTES.get(bytes)?,
        markdown: MAX_MARKDOWN_BYTES.get(bytes)?,
    })
}

/// Returns the command that starts a worker. On Linux, `/proc/self/exe` still works after an upgrade replaces the file.
pub fn worker() -> Worker {
    let link = Path::new("/proc/self/exe");
    let program =
        if link.exists() { link.into() } else { env::current_exe().unwrap_or_else(|_| "hermes-crawler".into()) };
    Worker { program, argument: WORKER_COMMAND }
}

pub fn config() -> Result<Config, BadSetting> {
    let (limits, guard) = (limits()?, guard()?);
    let shell_has_proxy =
        ["HTTPS_PROXY", "https_proxy"].iter().any(|name| env::var_os(name).is_some_and(|v| !v.is_empty()));
    Ok(Config {
        ignores_shell_proxy: shell_has_proxy && guard.proxy.is_none(),
        guard,
        browser: BrowserConfig {
            path: BROWSER_PATH.optional(path)?,
            max_pages: MAX_BROWSER_PAGES.get(count)?,
            max_tasks: BROWSER_MAX_TASKS.get(count)?,
            idle: BROWSER_IDLE_SECONDS.get(seconds)?,
            sandbox: BROWSER_SANDBOX.get(boolean)?,
            locale: LOCALE.optional(str::parse)?.unwrap_or_else(system_locale),
            max_html_bytes: limits.html,
            max_document_bytes: limits.document,
        },
        store: store()?,
        sites: SITES_FILE.optional(sites)?.unwrap_or_else(Sites::built_in),
        sessions: SessionConfig {
            secret: PROFILE_ENCRYPTION_KEY.optional(secret)?,
            ttl: PROFILE_TTL_SECONDS.get(positive_seconds)?,
            max_open_logins: MAX_ACTIVE_PROFILES.get(count)? as u32,
        },
        gates: GateLimits {
            global: MAX_CONCURRENCY.get(count)?,
            per_host: MAX_PER_DOMAIN.get(count)?,
            wait: DOMAIN_WAIT_SECONDS.get(seconds)?,
        },
        cooldowns: CooldownLengths {
            challenge: CHALLENGE_COOLDOWN_SECONDS.get(seconds)?,
            rate_limit: RATE_LIMIT_COOLDOWN_SECONDS.get(seconds)?,
            refusal: BLOCKED_COOLDOWN_SECONDS.get(seconds)?,
        },
        timeouts: TierTimeouts {
            http: HTTP_TIMEOUT_SECONDS.get(positive_seconds)?,
            browser: BROWSER_TIMEOUT_SECONDS.get(positive_seconds)?,
            stealth: STEALTH_TIMEOUT_SECONDS.get(positive_seconds)?,
        },
        limits,
        worker: worker(),
        cache_ttl: CACHE_TTL_SECONDS.get(seconds)?,
        max_inline_bytes: MAX_INLINE_MARKDOWN_BYTES.get(bytes)?,
        respect_robots: RESPECT_ROBOTS.get(boolean)?,
    })
}

fn guard() -> Result<GuardConfig, BadSetting> {
    let range = |text: &str| {
        let range = text.parse::<IpNet>().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
        range.map_err(|_| format!("{text:?} is not an address or a range, such as 10.1.0.0/16"))
    };
    let guard = GuardConfig {
        allow: ALLOW_PRIVATE_NETWORKS.list(range)?,
        overrides: HOST_OVERRIDES.list(str::parse)?,
        proxy: UPSTREAM_PROXY.optional(str::parse)?,
        proxy_dns: UPSTREAM_PROXY_DNS.get(str::parse)?,
    };
    if guard.proxy.is_none() && matches!(guard.proxy_dns, ProxyDns::Remote) {
        return Err(BadSetting("UPSTREAM_PROXY_DNS=remote needs UPSTREAM_PROXY".to_owned()));
    }
    Ok(guard)
}

fn store() -> Result<StoreConfig, BadSetting> {
    let data_dir = DATA_DIR.optional(path)?.or_else(platform_data_dir).and_then(|dir| std::path::absolute(dir).ok());
    let url =
        |text: &str| Url::parse(text).map_err(|_| "it is not a URL, such as s3://bucket/prefix or file:///folder");
    Ok(StoreConfig {
        data_dir: data_dir
            .ok_or_else(|| BadSetting("DATA_DIR must be set, because there is no home folder".to_owned()))?,
        database_url: DATABASE_URL.optional(secret)?,
        result_store_url: RESULT_STORE_URL.optional(url)?,
        result_ttl: RESULT_TTL_SECONDS.get(positive_seconds)?,
        max_bytes: MAX_STORE_BYTES.get(bytes)? as u64,
    })
}

fn secret(text: &str) -> Result<SecretString, Infallible> {
    Ok(text.into())
}

fn sites(text: &str) -> Result<Sites, String> {
    let bytes = std::fs::read(path(text)?).map_err(|error| format!("{text} cannot be read: {error}"))?;
    Sites::with_file(&decode_text(&bytes, Source::default())).map_err(|why| format!("{text}: {why}"))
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
