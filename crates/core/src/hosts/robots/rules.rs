//! Parsing and matching the rules of a robots.txt file.
//!
//! A pattern is matched piece by piece and never compiled, so a file costs no more memory than its size and no pattern
//! backtracks.

use std::cmp::Reverse;
use std::fmt::Write;
use std::time::Duration;

use url::{Position, Url};

/// The name by which a `User-agent` line addresses this crawler.
const PRODUCT_TOKEN: &str = "hermes-crawler";
const MAX_CRAWL_DELAY_SECONDS: f64 = 86_400.0;
const MAX_SITEMAPS: usize = 200;

#[derive(Clone)]
struct Rule {
    pattern: String,
    /// The pattern ended with `$`.
    anchored: bool,
    allows: bool,
}

/// The rules that apply to this crawler, in order of precedence. The default allows everything.
#[derive(Default)]
pub(crate) struct Rules {
    rules: Vec<Rule>,
    /// The URLs of the site's sitemaps, as they are written.
    pub sitemaps: Vec<String>,
    /// The pause between two requests of a site crawl. RFC 9309 does not define `Crawl-delay`, but many sites use it.
    pub crawl_delay: Duration,
}

impl Rules {
    pub fn parse(file: &[u8]) -> Rules {
        let text = String::from_utf8_lossy(file);
        let (mut own, mut general, mut sitemaps) = (None::<Vec<Rule>>, Vec::new(), Vec::new());
        let (mut names_us, mut names_all, mut has_rules) = (false, false, false);
        let (mut delay_for_us, mut delay_for_all, mut has_delay) = (false, false, false);
        let (mut own_delay, mut general_delay) = (Duration::ZERO, Duration::ZERO);
        for line in text.trim_start_matches('\u{FEFF}').split(['\r', '\n']) {
            let Some((key, value)) = line.split('#').next().and_then(|line| line.split_once(':')) else { continue };
            let value = value.trim();
            match key.trim().to_ascii_lowercase().as_str() {
                "user-agent" => {
                    if std::mem::take(&mut has_delay) || has_rules {
                        (delay_for_us, delay_for_all) = (false, false);
                    }
                    if std::mem::take(&mut has_rules) {
                        (names_us, names_all) = (false, false);
                    }
                    let name = value.split(['/', ' ', '\t']).next().unwrap_or_default();
                    names_all |= name == "*";
                    delay_for_all |= name == "*";
                    if name.eq_ignore_ascii_case(PRODUCT_TOKEN) {
                        (names_us, delay_for_us) = (true, true);
                        own.get_or_insert_default();
                    }
                }
                key @ ("allow" | "disallow") => {
                    has_rules = true;
                    let group = if names_us { own.as_mut() } else { names_all.then_some(&mut general) };
                    if let Some(group) = group.filter(|_| !value.is_empty()) {
                        let pattern = value.strip_suffix('$');
                        let (pattern, anchored) = (canonical(pattern.unwrap_or(value), b"$"), pattern.is_some());
                        group.push(Rule { pattern, anchored, allows: key == "allow" });
                    }
                }
                "crawl-delay" => {
                    // It ends the group's list of names only for itself, because it must not change which rules apply.
                    let seconds = value.parse::<f64>().ok().map(|seconds| seconds.clamp(0.0, MAX_CRAWL_DELAY_SECONDS));
                    let delay =
                        seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).unwrap_or_default();
                    own_delay = own_delay.max(if delay_for_us { delay } else { Duration::ZERO });
                    general_delay = general_delay.max(if delay_for_all { delay } else { Duration::ZERO });
                    has_delay = true;
                }
                "sitemap" if sitemaps.len() < MAX_SITEMAPS && !value.is_empty() => sitemaps.push(value.to_owned()),
                _ => {}
            }
        }
        let crawl_delay = if own.is_some() { own_delay } else { general_delay };
        let mut rules = own.unwrap_or(general);
        rules.sort_by_key(|rule| Reverse((rule.pattern.len() + usize::from(rule.anchored), rule.allows)));
        Rules { rules, sitemaps, crawl_delay }
    }

    /// The longest pattern that matches decides, and `Allow` wins a tie.
    pub fn allow(&self, url: &Url) -> bool {
        let path = canonical(&url[Position::BeforePath..Position::AfterQuery], b"$*");
        self.rules.iter().find(|rule| rule.matches(&path)).is_none_or(|rule| rule.allows)
    }

    /// About how many bytes this holds.
    pub fn size(&self) -> usize {
        let texts = self.rules.iter().map(|rule| &rule.pattern).chain(&self.sitemaps);
        texts.map(|text| text.len() + size_of::<Rule>()).sum()
    }
}

impl Rule {
    fn matches(&self, path: &str) -> bool {
        let mut pieces = self.pattern.split('*');
        let Some(rest) = path.strip_prefix(pieces.next().unwrap_or_default()) else { return false };
        let Some(last) = pieces.next_back() else { return !self.anchored || rest.is_empty() };
        let rest = pieces.try_fold(rest, |rest, piece| rest.split_once(piece).map(|(_, after)| after));
        rest.is_some_and(|rest| if self.anchored { rest.ends_with(last) } else { rest.contains(last) })
    }
}

/// The canonical spelling of a path (section 2.2.2). Unreserved characters are unescaped. A byte is escaped in upper case
/// if it was escaped before, is not ASCII, or is in `literal`.
fn canonical(path: &str, literal: &[u8]) -> String {
    let mut out = String::with_capacity(path.len());
    let mut rest = path.as_bytes();
    while let [first, after @ ..] = rest {
        let digit = |at: usize| char::from(*after.get(at)?).to_digit(16);
        let escaped = (*first == b'%').then(|| Some((digit(0)? * 16 + digit(1)?) as u8)).flatten();
        let byte = escaped.unwrap_or(*first);
        let is_reserved = escaped.is_none() && b":/?[]@!$&()*+,;=".contains(&byte) && !literal.contains(&byte);
        if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) || is_reserved {
            out.push(char::from(byte));
        } else {
            write!(out, "%{byte:02X}").expect("a string takes any text");
        }
        rest = &rest[if escaped.is_some() { 3 } else { 1 }..];
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(file: &str, allowed: &[&str], forbidden: &[&str]) {
        let rules = Rules::parse(file.as_bytes());
        let allows = |path| rules.allow(&Url::parse(&format!("https://a.test{path}")).unwrap());
        assert_eq!(allowed.iter().find(|path| !allows(**path)), None, "should be allowed");
        assert_eq!(forbidden.iter().find(|path| allows(**path)), None, "should be forbidden");
    }

    #[test]
    fn our_own_groups_are_merged_and_replace_the_general_one() {
        let file = "User-agent: *\nDisallow: /\n\nUser-agent: Hermes-Crawler/1.0\nUser-agent: other\nDisallow: /a\n\
                    User-agent: hermes\nDisallow: /b\nUser-agent: hermes-crawler\nCrawl-delay: 1\nDisallow: /c";
        check(file, &["/", "/b"], &["/a", "/c"]);
        check("User-agent: *\nDisallow: /\nUser-agent: hermes-crawler\nDisallow:", &["/a"], &[]);
        check("Disallow: /a\nUser-agent: other\nDisallow: /", &["/a"], &[]);
    }

    #[test]
    fn the_longest_match_decides_and_allow_wins_a_tie() {
        let file = "User-agent: *\nDisallow: /a\nAllow: /a/b\nDisallow: /a/b/c\nDisallow: /tie\nAllow: /tie";
        check(file, &["/A", "/a/bc", "/tie"], &["/ab", "/a/b/cd"]);
        check("User-agent: *\nDisallow: /\nAllow: /$", &["/", "/#top"], &["/a", "/?a"]);
    }

    #[test]
    fn patterns_have_wildcards_and_ends() {
        let file =
            "User-agent: *\nDisallow: *.gif$\nDisallow: /*?*sid=\nDisallow: /x*x$\nDisallow: /star%2A\nDisallow: /us$d";
        check(file, &["/a.gif?b", "/sid=?a", "/x", "/stars"], &["/a.gif.gif", "/a?b&sid=1", "/xx", "/star*", "/us$d"]);
    }

    #[test]
    fn spellings_of_one_path_match_each_other() {
        let file =
            "User-agent: *\nDisallow: /港\nDisallow: /%62az\nDisallow: /a%2fb\nDisallow: /two words\nDisallow: /it's";
        check(file, &["/a/b"], &["/%e6%b8%af", "/baz", "/b%61z", "/a%2Fb", "/two%20words", "/it%27s"]);
    }

    #[test]
    fn a_file_is_read_however_it_was_typed() {
        let file = "\u{FEFF}USER-AGENT : * # all\rSitemap: https://a.test/map.xml\r\n\n<junk>\n\tdisallow:/a#b\r";
        check(file, &["/b"], &["/a"]);
        assert_eq!(Rules::parse(file.as_bytes()).sitemaps, ["https://a.test/map.xml"]);
    }

    #[test]
    fn a_pattern_of_many_wildcards_does_not_backtrack() {
        check(&format!("User-agent: *\nDisallow: /{}b", "*a".repeat(500)), &[&format!("/{}", "a".repeat(4000))], &[]);
    }
}
