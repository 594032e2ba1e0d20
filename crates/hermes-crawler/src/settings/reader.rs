//! Reads settings from the environment and collects every error, so that the user can fix them all at once.

use std::env::{self, VarError};
use std::fmt::Display;

use super::table::Setting;

/// Every setting is also read with this prefix. The prefixed variable takes precedence.
pub const PREFIX: &str = "HERMES_CRAWLER_";

/// One message for each invalid setting. A message names its variable.
pub struct BadSettings(pub Vec<String>);

/// Treats an invalid value as unset, and records the error.
#[derive(Default)]
pub struct Reader {
    pub errors: Vec<String>,
}

/// Returns what `build` makes from the settings, unless any that it read is invalid.
pub fn read<T>(build: impl FnOnce(&mut Reader) -> T) -> Result<T, BadSettings> {
    let mut reader = Reader::default();
    let value = build(&mut reader);
    if reader.errors.is_empty() { Ok(value) } else { Err(BadSettings(reader.errors)) }
}

impl Reader {
    /// Parses the value, if one is set. The errors of `parse` must not quote a value that may be secret.
    pub fn optional<T, E: Display>(&mut self, setting: Setting, parse: impl Fn(&str) -> Result<T, E>) -> Option<T> {
        for name in [format!("{PREFIX}{}", setting.name), setting.name.to_owned()] {
            let parsed = match env::var(&name) {
                Ok(value) if !value.trim().is_empty() => parse(value.trim()).map_err(|why| format!("{name}: {why}")),
                Err(VarError::NotUnicode(_)) => Err(format!("{name} is not valid UTF-8")),
                _ => continue,
            };
            return parsed.map_err(|error| self.errors.push(error)).ok();
        }
        None
    }

    /// Parses the value, or the default if none is set.
    pub fn get<T, E: Display>(&mut self, setting: Setting, parse: impl Fn(&str) -> Result<T, E>) -> T {
        let default = setting.default;
        self.optional(setting, &parse).or_else(|| parse(default).ok()).expect("a setting's default is valid")
    }

    /// Parses each item of a comma-separated list.
    pub fn list<T, E: Display>(&mut self, setting: Setting, parse: impl Fn(&str) -> Result<T, E>) -> Vec<T> {
        self.get(setting, |text| {
            text.split([',', '\n']).map(str::trim).filter(|item| !item.is_empty()).map(&parse).collect()
        })
    }
}
