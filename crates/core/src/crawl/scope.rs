//! Which URLs belong to a site crawl.

use percent_encoding::percent_decode_str;
use regex::Regex;
use url::{Position, Url};

use super::request::{SiteRequest, path_regex};
use crate::map::{folder_of, is_same_host, is_under};
use crate::types::{check_url, normalised};

/// Parameters that identify a click or a visitor, in addition to those that the cache ignores.
const TRACKING: &str = "msclkid dclid gbraid wbraid yclid twclid ttclid igshid mc_cid mc_eid _ga _gl _hsenc _hsmi mkt_tok \
    ref_src spm scm phpsessid jsessionid";
/// A relative link that is resolved against its own target makes a path that repeats for ever.
const MAX_SEGMENT_REPEATS: usize = 3;

pub(super) struct Scope {
    /// The site's origin and the folder, with a slash at its end.
    pub root: Url,
    include: Vec<Regex>,
    exclude: Vec<Regex>,
}

impl Scope {
    pub fn new(root: Url, request: &SiteRequest) -> Self {
        let compile = |patterns: &[String]| patterns.iter().filter_map(|pattern| path_regex(pattern).ok()).collect();
        Self { root, include: compile(&request.include), exclude: compile(&request.exclude) }
    }

    /// Returns the root for a start page that was requested at `asked` and found at `landed`.
    ///
    /// A redirect within the folder that was asked for, such as from `/docs/` to `/docs/v2/intro`, keeps that folder.
    pub fn root_for(asked: &Url, landed: &Url, links: &[Url]) -> Url {
        let asked_folder = asked.path().trim_end_matches('/');
        let moved_inside = landed.path().starts_with(&format!("{asked_folder}/"));
        let folder = if moved_inside { asked_folder } else { folder_of(landed, links) };
        let mut root = landed.join("/").expect("an http URL takes a path");
        root.set_path(&format!("{folder}/"));
        root
    }

    pub fn folder(&self) -> &str {
        self.root.path().strip_suffix('/').unwrap_or_default()
    }

    /// Returns the form that all URLs of a page share, if the URL is in scope.
    pub fn admit(&self, url: &Url) -> Option<Url> {
        let decoded = percent_decode_str(url.path()).decode_utf8_lossy();
        let matches = |patterns: &[Regex]| patterns.iter().any(|p| p.is_match(url.path()) || p.is_match(&decoded));
        let is_included = if self.include.is_empty() { is_under(url, self.folder()) } else { matches(&self.include) };
        (is_included && !matches(&self.exclude) && !repeats_segments(url)).then(|| self.on_site(url)).flatten()
    }

    /// Returns the form that all URLs of a page share, if the URL is on the site. It has the root's scheme and host.
    pub fn on_site(&self, url: &Url) -> Option<Url> {
        check_url(url).ok().filter(|()| is_same_host(url, &self.root))?;
        let url =
            Url::parse(&format!("{}{}", &self.root[..Position::BeforePath], &url[Position::BeforePath..])).ok()?;
        let mut url = Url::parse(&normalised(&url)).ok()?;
        let is_kept = |pair: &&str| {
            let name = pair.split('=').next().unwrap_or_default();
            !pair.is_empty() && !TRACKING.split(' ').any(|known| known.eq_ignore_ascii_case(name))
        };
        let query = url.query().unwrap_or_default().split('&').filter(is_kept).collect::<Vec<_>>().join("&");
        url.set_query(Some(&*query).filter(|query| !query.is_empty()));
        Some(url)
    }
}

fn repeats_segments(url: &Url) -> bool {
    let mut segments: Vec<&str> = url.path().split('/').skip(1).collect();
    segments.sort_unstable();
    segments.chunk_by(|a, b| a == b).any(|equal| equal.len() > MAX_SEGMENT_REPEATS)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::super::request::Start;
    use super::*;
    use crate::types::ScrapeOptions;

    fn url(text: &str) -> Url {
        Url::parse("https://a.test/").unwrap().join(text).unwrap()
    }

    #[test]
    fn variants_of_a_url_get_one_form_and_other_sites_are_refused() {
        let request = SiteRequest::new(Start::List(Vec::new()), ScrapeOptions::new("local", Duration::ZERO));
        let scope = Scope::new(url("/docs/"), &request);
        for variant in ["http://www.a.test/docs/a?b=1#top", "/docs/a?utm_source=x&b=1&spm=2"] {
            assert_eq!(scope.admit(&url(variant)), Some(url("/docs/a?b=1")));
        }
        for other in ["https://b.a.test/docs/a", "https://a.test:8443/docs/a", "/docs-old/a", "/docs/x/x/x/x/a"] {
            assert_eq!(scope.admit(&url(other)), None, "{other}");
        }
    }

    #[test]
    fn the_root_follows_a_redirect_out_of_the_folder_only() {
        for (asked, landed, root) in [
            ("/docs", "/docs/v2/intro", "/docs/"),
            ("/", "https://b.test/en/home", "https://b.test/"),
            ("/old/", "/new/index.html", "/new/"),
            ("/docs/intro", "/docs/intro", "/docs/"),
        ] {
            assert_eq!(Scope::root_for(&url(asked), &url(landed), &[]), url(root), "{asked}");
        }
    }
}
