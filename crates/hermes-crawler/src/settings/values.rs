//! Reads one setting from the environment and parses it.

use std::env::{self, VarError};
use std::fmt::Display;
use std::path::PathBuf;
use std::time::Duration;

use super::table::Setting;

/// Every setting is also read with this prefix. The prefixed variable takes precedence.
pub const PREFIX: &str = "HERMES_CRAWLER_";

/// An invalid setting. The message names the variable.
pub struct BadSetting(pub String);

/// One hundred years, which is short enough that adding it to a time cannot overflow.
const MAX_SECONDS: f64 = 100.0 * 365.0 * 86400.0;

impl Setting {
    /// Returns the name and value of the variable that is set, if any.
    fn given(&self) -> Result<Option<(String, String)>, BadSetting> {
        for name in [format!("{PREFIX}{}", self.name), self.name.to_owned()] {
            match env::var(&name) {
                Ok(value) if !value.trim().is_empty() => return Ok(Some((name, value.trim().to_owned()))),
                Err(VarError::NotUnicode(_)) => return Err(BadSetting(format!("{name} is not valid UTF-8"))),
                _ => {}
            }
        }
        Ok(None)
    }

    /// Parses the value, if one is set. The errors of `parse` must not quote a value that may be secret.
    pub fn optional<T, E: Display>(&self, parse: impl Fn(&str) -> Result<T, E>) -> Result<Option<T>, BadSetting> {
        let read = |(name, value): (String, String)| parse(&value).map_err(|why| BadSetting(format!("{name}: {why}")));
        self.given()?.map(read).transpose()
    }

    /// Parses the value, or the default if none is set.
    pub fn get<T, E: Display>(&self, parse: impl Fn(&str) -> Result<T, E>) -> Result<T, BadSetting> {
        match self.optional(&parse)? {
            Some(value) => Ok(value),
            None => parse(self.default).map_err(|why| BadSetting(format!("{} must be set: {why}", self.name))),
        }
    }

    /// Parses each item of a comma-separated list.
    pub fn list<T, E: Display>(&self, parse: impl Fn(&str) -> Result<T, E>) -> Result<Vec<T>, BadSetting> {
        self.get(|text| text.split([',', '\n']).map(str::trim).filter(|item| !item.is_empty()).map(&parse).collect())
    }
}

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
