//! Parsers for the kinds of value that settings take.

use std::env;
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use tracing::level_filters::LevelFilter;

/// One hundred years, which is short enough that adding it to a time cannot overflow.
const MAX_SECONDS: f64 = 100.0 * 365.0 * 86400.0;

pub fn seconds(text: &str) -> Result<Duration, String> {
    let value = text.parse::<f64>().ok().filter(|value| (0.0..=MAX_SECONDS).contains(value));
    value
        .map(|value| Duration::from_secs_f64(value.abs()))
        .ok_or_else(|| format!("{text:?} is not a number of seconds"))
}

pub fn positive_seconds(text: &str) -> Result<Duration, String> {
    seconds(text).and_then(|time| if time.is_zero() { Err("it must be more than 0".to_owned()) } else { Ok(time) })
}

pub fn count(text: &str) -> Result<usize, String> {
    let value = text.parse().ok().filter(|value| (1..=1_000_000).contains(value));
    value.ok_or_else(|| format!("{text:?} is not a whole number from 1 to 1000000"))
}

pub fn bytes(text: &str) -> Result<usize, String> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit: Option<usize> = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => Some(1),
        "kb" => Some(1000),
        "mb" => Some(1_000_000),
        "gb" => Some(1_000_000_000),
        "kib" => Some(1 << 10),
        "mib" => Some(1 << 20),
        "gib" => Some(1 << 30),
        _ => None,
    };
    let value = digits.parse::<usize>().ok().zip(unit).and_then(|(number, unit)| number.checked_mul(unit));
    let value = value.filter(|&value| (1..=isize::MAX as usize / 4).contains(&value));
    value.ok_or_else(|| format!("{text:?} is not a size above 0, such as 51200 or 10MiB"))
}

pub fn boolean(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "on" | "yes" | "1" => Ok(true),
        "false" | "off" | "no" | "0" => Ok(false),
        _ => Err(format!("{text:?} is not true or false (on or off)")),
    }
}

/// Parses a path and expands a leading `~`, because MCP clients start the server without a shell.
pub fn path(text: &str) -> Result<PathBuf, String> {
    match text.strip_prefix("~/").or((text == "~").then_some("")) {
        Some(rest) => {
            env::home_dir().map(|home| home.join(rest)).ok_or_else(|| "there is no home folder for ~".to_owned())
        }
        None => Ok(text.into()),
    }
}

/// Parses the path of a PEM file, and checks that it contains a certificate.
pub fn certificate_file(text: &str) -> Result<PathBuf, String> {
    let file = path(text)?;
    let pem = std::fs::read(&file).map_err(|error| format!("{text} cannot be read: {error}"))?;
    let has_certificate = String::from_utf8_lossy(&pem).contains("-----BEGIN CERTIFICATE-----");
    has_certificate.then_some(file).ok_or_else(|| format!("{text} contains no PEM certificate"))
}

pub fn level(text: &str) -> Result<LevelFilter, String> {
    match text.to_ascii_lowercase().as_str() {
        "error" | "critical" => Ok(LevelFilter::ERROR),
        "warn" | "warning" => Ok(LevelFilter::WARN),
        "info" => Ok(LevelFilter::INFO),
        "debug" => Ok(LevelFilter::DEBUG),
        "trace" => Ok(LevelFilter::TRACE),
        _ => Err(format!("{text:?} is not error, warn, info, debug or trace")),
    }
}

/// Parses a transport's name, and returns whether it is HTTP.
pub fn is_http(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().replace('_', "-").as_str() {
        "stdio" => Ok(false),
        "streamable-http" | "http" => Ok(true),
        _ => Err(format!("{text:?} is not stdio or streamable-http")),
    }
}

/// Parses a host name or an IP address to listen on.
pub fn host(text: &str) -> Result<String, String> {
    let bare = text.trim_matches(['[', ']']);
    let is_valid = bare.parse::<IpAddr>().is_ok() || url::Host::parse(bare).is_ok();
    is_valid.then(|| bare.to_owned()).ok_or_else(|| format!("{text:?} is not an address, such as 127.0.0.1 or 0.0.0.0"))
}

pub fn port(text: &str) -> Result<u16, String> {
    text.parse().map_err(|_| format!("{text:?} is not a port from 0 to 65535"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_accept_units_and_reject_invalid_values() {
        assert_eq!([bytes("51200"), bytes("10MiB"), bytes("2 gb")], [Ok(51200), Ok(10 << 20), Ok(2_000_000_000)]);
        for text in ["0", "-1", "1.5MB", "MB", "10 pages", "99999999999999999999", "99999999999999GiB"] {
            assert!(bytes(text).is_err(), "{text}");
        }
    }

    #[test]
    fn durations_may_be_fractional_but_must_be_finite() {
        assert_eq!([seconds("0.5"), seconds("-0")], [Ok(Duration::from_millis(500)), Ok(Duration::ZERO)]);
        for text in ["-1", "inf", "NaN", "1e30", "soon"] {
            assert!(seconds(text).is_err(), "{text}");
        }
    }
}
