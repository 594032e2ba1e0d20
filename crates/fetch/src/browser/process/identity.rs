//! How the browser identifies itself. The identity is the same in headers, pages and workers, and never says
//! "headless".

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::locale::Locale;

/// A browser as sites see it. A session keeps the one that signed in, since sites end sessions whose browser changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    /// `Chromium`, `Google Chrome` or `Microsoft Edge`.
    pub brand: String,
    /// The full version, such as `156.0.8078.159`.
    pub version: String,
    /// `Linux` or `macOS`.
    pub platform: String,
    /// A language tag, such as `zh-CN`.
    pub locale: String,
}

impl Identity {
    /// The identity of the browser that printed `line` for `--version`.
    pub(super) fn of(line: &str, locale: &Locale) -> Option<Self> {
        let is_version =
            |word: &&str| word.split('.').count() == 4 && word.split('.').all(|part| part.parse::<u32>().is_ok());
        let version = line.split_whitespace().find(is_version)?;
        let brand = ["Google Chrome", "Microsoft Edge"].into_iter().find(|brand| line.contains(brand));
        Some(Self {
            brand: brand.filter(|_| !line.contains("for Testing")).unwrap_or("Chromium").into(),
            version: version.into(),
            platform: if cfg!(target_os = "macos") { "macOS" } else { "Linux" }.into(),
            locale: locale.as_str().into(),
        })
    }

    /// The `User-Agent`, in the reduced form that Chromium has sent since version 110.
    pub fn user_agent(&self) -> String {
        let system = if self.is_mac() { "Macintosh; Intel Mac OS X 10_15_7" } else { "X11; Linux x86_64" };
        let major = major(&self.version);
        let edge = if self.brand == "Microsoft Edge" { format!(" Edg/{major}.0.0.0") } else { String::new() };
        format!(
            "Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{major}.0.0.0 Safari/537.36{edge}"
        )
    }

    /// The languages without weights, which Chromium adds.
    pub(super) fn languages(&self) -> String {
        match self.locale.split_once('-') {
            Some((language, _)) => format!("{},{language}", self.locale),
            None => self.locale.clone(),
        }
    }

    /// The parameters of `setUserAgentOverride`. The flag alone would leave the detailed client hints blank.
    pub(in crate::browser) fn as_override(&self) -> Value {
        let brands = self.brands();
        let list = |shorten: fn(&str) -> &str| -> Vec<Value> {
            brands.iter().map(|(brand, version)| json!({ "brand": brand, "version": shorten(version) })).collect()
        };
        json!({
            "userAgent": self.user_agent(),
            "acceptLanguage": self.languages(),
            "platform": if self.is_mac() { "MacIntel" } else { "Linux x86_64" },
            "userAgentMetadata": {
                "brands": list(major),
                "fullVersionList": list(|version| version),
                "fullVersion": self.version,
                "platform": self.platform,
                "platformVersion": if self.is_mac() { "15.0.0" } else { "" },
                "architecture": if cfg!(target_arch = "aarch64") { "arm" } else { "x86" },
                "bitness": "64",
                "model": "",
                "mobile": false,
                "wow64": false,
                "formFactors": ["Desktop"],
            },
        })
    }

    /// Chromium adds a made-up brand and shuffles the list, both by its major version, so a site can check the result.
    fn brands(&self) -> Vec<(String, String)> {
        const SEPARATORS: [char; 11] = [' ', '(', ':', '-', '.', '/', ')', ';', '=', '?', '_'];
        const ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
        let seed = usize::from(major(&self.version).parse::<u16>().unwrap_or(0));
        let made_up = format!("Not{}A{}Brand", SEPARATORS[seed % 11], SEPARATORS[(seed + 1) % 11]);
        let mut brands =
            vec![(made_up, format!("{}.0.0.0", [8, 99, 24][seed % 3])), ("Chromium".to_owned(), self.version.clone())];
        if self.brand == "Chromium" {
            brands.rotate_left(seed % 2);
            return brands;
        }
        brands.push((self.brand.clone(), self.version.clone()));
        let mut placed: Vec<_> = ORDERS[seed % 6].into_iter().zip(brands).collect();
        placed.sort();
        placed.into_iter().map(|(_, brand)| brand).collect()
    }

    fn is_mac(&self) -> bool {
        self.platform == "macOS"
    }
}

fn major(version: &str) -> &str {
    version.split('.').next().unwrap_or(version)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brands_are_listed_as_released_browsers_list_them() {
        for (line, expected) in [
            ("Google Chrome 120.0.6099.109", "Not_A Brand 8, Chromium 120, Google Chrome 120"),
            ("Google Chrome 124.0.6367.60 ", "Chromium 124, Google Chrome 124, Not-A.Brand 99"),
            ("Microsoft Edge 131.0.2903.86", "Microsoft Edge 131, Chromium 131, Not_A Brand 24"),
            ("Chromium 131.0.6778.85 built on Debian GNU/Linux 12", "Chromium 131, Not_A Brand 24"),
        ] {
            let brands = Identity::of(line, &Locale::default()).unwrap().brands();
            let listed: Vec<_> = brands.iter().map(|(brand, version)| format!("{brand} {}", major(version))).collect();
            assert_eq!(listed.join(", "), expected);
        }
    }
}
