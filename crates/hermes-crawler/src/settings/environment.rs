//! Prepares the process's environment before the settings are read, and finds misspelt variables.

use std::env;
use std::ffi::OsStr;
use std::path::Path;

use super::reader::{BadSettings, PREFIX, Reader};
use super::table::{DATABASE_URL, GROUPS, LOG_LEVEL, MCP_PORT, MCP_TRANSPORT, SSL_CERT_FILE};
use super::{env_file, values};

/// Removes the variables that were meant for other programs, and copies an env file's values into the environment,
/// because libraries read `AWS_*` and `SSL_CERT_FILE` from there. Returns the warnings to log.
///
/// `may_serve_stdio` is true for `serve` without `--http`. Call this before any thread starts.
pub fn prepare(file: Option<&Path>, may_serve_stdio: bool) -> Result<Vec<String>, BadSettings> {
    let assignments = file.map(read_file).transpose()?.unwrap_or_default();
    let apply_file = || {
        let unset = assignments.iter().filter(|(name, _)| env::var_os(name).is_none_or(|value| value.is_empty()));
        // Collect first, so that a name's last assignment in the file is the one that counts.
        unset.collect::<Vec<_>>().into_iter().for_each(|(name, value)| set_variable(name, Some(value.as_ref())));
    };
    for name in [MCP_PORT.name.to_owned(), format!("{PREFIX}{}", MCP_PORT.name)] {
        if env::var(&name).is_ok_and(|value| is_service_link(&value)) {
            set_variable(&name, None);
        }
    }
    let inherited = other_programs_variables();
    apply_file();
    let mut warnings = Vec::new();
    if may_serve_stdio && !Reader::default().get(MCP_TRANSPORT, values::is_http) {
        for (name, why) in inherited {
            set_variable(name, None);
            warnings.push(format!("{name} is ignored because {why}. To set it for this server, use {PREFIX}{name}"));
        }
        apply_file();
    }
    if let Some(file) = Reader::default().optional(SSL_CERT_FILE, values::certificate_file) {
        set_variable(SSL_CERT_FILE.name, Some(file.as_os_str()));
    }
    Ok(warnings)
}

fn read_file(file: &Path) -> Result<Vec<(String, String)>, BadSettings> {
    let assignments = std::fs::read(file).map_err(|error| error.to_string()).and_then(|bytes| env_file::parse(&bytes));
    assignments.map_err(|why| BadSettings(vec![format!("--env-file {}: {why}", file.display())]))
}

/// Whether this is the `NAME_PORT=tcp://10.0.0.7:8000` that Kubernetes sets for every service in the namespace.
fn is_service_link(value: &str) -> bool {
    ["tcp://", "udp://", "sctp://"].iter().any(|scheme| value.starts_with(scheme))
}

/// Returns the common variables whose values cannot be ours, with the reason. A stdio server inherits its user's shell,
/// where these names often belong to the project that the user is working on.
fn other_programs_variables() -> Vec<(&'static str, &'static str)> {
    let unprefixed = |name: &str| {
        let value = |name: &str| env::var(name).ok().filter(|value| !value.trim().is_empty());
        value(name).filter(|_| value(&format!("{PREFIX}{name}")).is_none()).map(|text| text.trim().to_lowercase())
    };
    let is_postgres = |url: &str| matches!(url.split([':', '+']).next(), Some("postgres" | "postgresql"));
    let mut found = Vec::new();
    if unprefixed(LOG_LEVEL.name).is_some_and(|text| values::level(&text).is_err()) {
        found.push((LOG_LEVEL.name, "it is not error, warn, info, debug or trace"));
    }
    if unprefixed(DATABASE_URL.name).is_some_and(|url| !is_postgres(&url)) {
        found.push((DATABASE_URL.name, "it is not a PostgreSQL URL"));
    }
    found
}

#[expect(unsafe_code, reason = "the standard library has no safe way to set a variable")]
fn set_variable(name: &str, value: Option<&OsStr>) {
    // SAFETY: `prepare` runs before any other thread starts, so nothing else can be reading the environment.
    unsafe {
        match value {
            Some(value) => env::set_var(name, value),
            None => env::remove_var(name),
        }
    }
}

/// Returns the unknown variables that have our prefix or differ from a setting by one letter, each with that setting.
pub fn misspelt_variables() -> Vec<(String, Option<&'static str>)> {
    let misspelling = |variable: String| {
        let name = variable.strip_prefix(PREFIX).unwrap_or(&variable);
        // Kubernetes sets these for a service that is named after this program.
        let is_from_kubernetes = name == "PORT" || name.starts_with("PORT_") || name.starts_with("SERVICE_");
        let settings = GROUPS.iter().flat_map(|(_, group)| *group).map(|(setting, _)| setting.name);
        match settings.map(|setting| (strsim::osa_distance(name, setting), setting)).min()? {
            (0, _) => None,
            (1, setting) => Some((variable, Some(setting))),
            _ => (variable.starts_with(PREFIX) && !is_from_kubernetes).then_some((variable, None)),
        }
    };
    env::vars_os().filter_map(|(name, _)| name.into_string().ok()).filter_map(misspelling).collect()
}
