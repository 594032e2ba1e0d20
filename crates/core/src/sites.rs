//! Site definitions: the challenge and the QR login of particular sites.

pub(crate) mod fields;

use std::sync::Arc;

use hermes_markdown::{ProductRules, Selector, Shop};
use serde::Deserialize;
use toml::Spanned;
use url::Url;

/// A verification path also matches when one of these words follows it, as in `/verify-phone`.
const VERIFICATION_WORDS: [&str; 14] = [
    "check",
    "verif",
    "valid",
    "phone",
    "mobile",
    "sms",
    "email",
    "code",
    "identity",
    "device",
    "account",
    "challenge",
    "handler",
    "control",
];

/// The built-in sites, and those of the operator's file.
#[derive(Clone, Debug)]
pub struct Sites(Vec<Site>);

/// One site.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Site {
    /// Its name. A file's site replaces the built-in one of the same name.
    #[serde(deserialize_with = "fields::label")]
    pub name: String,
    /// Its domains, each with its subdomains. There is at least one.
    #[serde(deserialize_with = "fields::hosts")]
    pub domains: Vec<String>,
    /// The signature of its own challenge.
    pub challenge: Option<Challenge>,
    /// Its QR login.
    pub login: Option<Login>,
    /// Where its product pages keep each fact.
    #[serde(default, deserialize_with = "fields::product")]
    pub product: Option<Arc<ProductRules>>,
}

/// The signature of a site's own challenge. It counts on every page of the site, however much content that has.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Challenge {
    /// The provider that `evidence` names.
    #[serde(deserialize_with = "fields::label")]
    pub provider: String,
    /// Elements that count when they are visible.
    #[serde(default, deserialize_with = "fields::selectors")]
    pub selectors: Vec<Selector>,
    /// Words in the visible text, in lower case.
    #[serde(default, deserialize_with = "fields::phrases")]
    pub phrases: Vec<String>,
}

/// A site's QR login. Its selectors are valid CSS, and count when their element is visible.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Login {
    /// The page that shows the code.
    #[serde(deserialize_with = "fields::web_url")]
    pub url: Url,
    /// A redirect to one of these is a login wall.
    #[serde(default, deserialize_with = "fields::hosts")]
    pub hosts: Vec<String>,
    /// The QR code.
    #[serde(deserialize_with = "fields::css")]
    pub qr: String,
    /// Shown once the code has been scanned.
    #[serde(default, deserialize_with = "fields::optional_css")]
    pub scanned: Option<String>,
    /// Shown once the code has expired.
    #[serde(default, deserialize_with = "fields::optional_css")]
    pub expired: Option<String>,
    /// Shown to someone who is signed in.
    #[serde(default, deserialize_with = "fields::optional_css")]
    pub signed_in: Option<String>,
    /// Cookies that only a user who is signed in has. One of them is enough.
    #[serde(default)]
    pub signed_in_cookies: Vec<String>,
    /// Hosts that ask for further verification, such as a risk check.
    #[serde(default, deserialize_with = "fields::hosts")]
    pub verification_hosts: Vec<String>,
    /// Parts of the paths that ask for it, in lower case.
    #[serde(default, deserialize_with = "fields::paths")]
    pub verification_paths: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    site: Vec<Spanned<Site>>,
}

impl Sites {
    /// The built-in sites alone.
    pub fn built_in() -> Self {
        Self(parse(include_str!("sites/built_in.toml")).expect("the built-in sites are valid"))
    }

    /// The built-in sites with those of a TOML file, which replace any built-in name or domain that they repeat.
    /// An error names the line.
    pub fn with_file(text: &str) -> Result<Self, String> {
        let mut sites = parse(text.trim_start_matches('\u{feff}'))?;
        let mut kept = Self::built_in().0;
        // A file that only corrects a shop's login must not turn off its prices.
        for site in sites.iter_mut().filter(|site| site.product.is_none()) {
            let replaced = kept
                .iter()
                .find(|old| old.domains.iter().any(|domain| site.domains.iter().any(|own| is_within(own, domain))));
            site.product = replaced.and_then(|old| old.product.clone());
        }
        kept.retain_mut(|old| {
            old.domains.retain(|domain| !sites.iter().any(|new| new.domains.contains(domain)));
            !old.domains.is_empty() && !sites.iter().any(|new| new.name.eq_ignore_ascii_case(&old.name))
        });
        sites.extend(kept);
        Ok(Self(sites))
    }

    /// The site with the most specific domain that covers `host`.
    pub fn for_host(&self, host: &str) -> Option<&Site> {
        let domains = self.iter().flat_map(|site| site.domains.iter().map(move |domain| (site, domain)));
        domains
            .filter(|(_, domain)| is_within(host, domain))
            .max_by_key(|(_, domain)| domain.len())
            .map(|(site, _)| site)
    }

    /// The product rules of the site that `url` belongs to.
    pub fn shop(&self, url: &Url) -> Shop {
        let site = url.host_str().and_then(|host| self.for_host(host));
        Shop { rules: site.and_then(|site| site.product.clone()), responses: Vec::new() }
    }

    /// Every site.
    pub fn iter(&self) -> impl Iterator<Item = &Site> {
        self.0.iter()
    }
}

impl Site {
    /// Whether `host` is one of its domains or lies under one.
    pub fn covers(&self, host: &str) -> bool {
        is_among(host, &self.domains)
    }
}

impl Login {
    /// Whether `url` is on one of the login hosts.
    pub fn is_login_host(&self, url: &Url) -> bool {
        is_on(url, &self.hosts)
    }

    /// Whether `url` is on one of the login or verification hosts.
    pub fn lists(&self, url: &Url) -> bool {
        self.is_login_host(url) || is_on(url, &self.verification_hosts)
    }

    /// Whether the entry says how to recognise a user who is signed in.
    pub fn names_proof(&self) -> bool {
        self.signed_in.is_some() || !self.signed_in_cookies.is_empty()
    }

    /// Whether `url` asks for further verification, by its host or its path. The query never counts. `/security` matches
    /// `/security/1`, `/security.html` and `/security-check`, but not `/security-cameras`.
    pub fn is_verification(&self, url: &Url) -> bool {
        let path = url.path().to_ascii_lowercase();
        let is_whole = |part: &str, rest: &str| {
            let next_word = rest.trim_start_matches(['-', '_']);
            part.ends_with(['/', '.'])
                || rest.is_empty()
                || rest.starts_with(['/', '.', ';'])
                || VERIFICATION_WORDS.iter().any(|word| next_word.starts_with(word))
        };
        let is_in_path =
            |part: &String| path.match_indices(part.as_str()).any(|(at, _)| is_whole(part, &path[at + part.len()..]));
        is_on(url, &self.verification_hosts) || self.verification_paths.iter().any(is_in_path)
    }
}

/// Whether the host of `url` is one of `domains` or lies under one.
pub(crate) fn is_on(url: &Url, domains: &[String]) -> bool {
    url.host_str().is_some_and(|host| is_among(host, domains))
}

fn is_among(host: &str, domains: &[String]) -> bool {
    domains.iter().any(|domain| is_within(host, domain))
}

/// Whether `host` is `domain`, which is in lower case, or lies under it.
pub(crate) fn is_within(host: &str, domain: &str) -> bool {
    let host = host.trim_end_matches('.').to_ascii_lowercase();
    host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

fn parse(text: &str) -> Result<Vec<Site>, String> {
    let at = |offset: usize, message: &str| {
        format!("line {}: {message}", 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count())
    };
    let file: File = toml::from_str(text).map_err(|error| {
        let (offset, message) = (error.span().map_or(0, |span| span.start), error.message());
        // For these common mistakes the parser's own message suggests no fix.
        let misspelt = ["[site]", "[sites]", "[[sites]]"].iter().filter_map(|header| text.find(header));
        let line = text.get(offset..).and_then(|rest| rest.lines().next()).unwrap_or_default();
        match misspelt
            .filter(|&start| text[..start].rsplit('\n').next().is_some_and(|lead| lead.trim().is_empty()))
            .min()
        {
            Some(start) => at(start, "each site begins with [[site]]"),
            None if line.starts_with(['“', '‘']) => at(offset, "TOML takes straight quotes, not curly ones"),
            None if line.starts_with(['\u{a0}', '\u{3000}']) => {
                at(offset, "TOML takes plain spaces, not wide or no-break ones")
            }
            None if text.trim_start().starts_with("```") => at(offset, "remove the Markdown fence around the TOML"),
            None => at(offset, message),
        }
    })?;
    let mut sites = Vec::new();
    for site in file.site {
        let (offset, site) = (site.span().start, site.into_inner());
        if let Some(message) = validate(&site, &sites) {
            return Err(at(offset, &format!("the site {:?} {message}", site.name)));
        }
        sites.push(site);
    }
    Ok(sites)
}

fn validate(site: &Site, earlier: &[Site]) -> Option<String> {
    let is_taken = |domain: &&String| earlier.iter().any(|other| other.domains.contains(domain));
    if site.domains.is_empty() {
        Some("needs at least one domain".into())
    } else if earlier.iter().any(|other| other.name.eq_ignore_ascii_case(&site.name)) {
        Some("is listed twice".into())
    } else if site
        .challenge
        .as_ref()
        .is_some_and(|challenge| challenge.selectors.is_empty() && challenge.phrases.is_empty())
    {
        Some("has a challenge with neither selectors nor phrases".into())
    } else {
        site.domains.iter().find(is_taken).map(|domain| format!("lists {domain}, which an earlier site has"))
    }
}

#[cfg(test)]
mod tests;
