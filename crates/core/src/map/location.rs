//! Which site and which folder a URL belongs to.

use url::Url;

use crate::types::host_of;

/// How many of a page's parent folders are searched for a file, in addition to the root.
const MAX_PARENTS: usize = 4;

/// Whether two URLs have the same host and port, apart from `www.` and the scheme.
pub(crate) fn is_same_host(one: &Url, other: &Url) -> bool {
    bare_host(one) == bare_host(other)
}

pub(super) fn bare_host(url: &Url) -> (&str, Option<u16>) {
    (host_of(url).trim_start_matches("www."), url.port())
}

/// Whether `url` is `folder` or is inside it. A folder is a path without its last slash.
pub(crate) fn is_under(url: &Url, folder: &str) -> bool {
    url.path().strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Returns the folder of a page, given the URLs that it links to.
///
/// `/docs/` and `/docs/index.html` are in `/docs`. A path such as `/docs/guide` is a folder itself if the page links to
/// something inside it, and otherwise it is a page in `/docs`.
pub(crate) fn folder_of<'a, 'b>(page: &'a Url, links: impl IntoIterator<Item = &'b Url>) -> &'a str {
    let inside = format!("{}/", page.path());
    let has_children = links.into_iter().any(|link| is_same_host(link, page) && link.path().starts_with(&inside));
    if has_children { page.path() } else { page.path().rsplit_once('/').map_or("", |(parent, _)| parent) }
}

/// Returns the URLs of a file called `name` in `folder` and in the folders above it, nearest first.
pub(super) fn in_parents(site: &Url, folder: &str, name: &str) -> Vec<Url> {
    let parents = std::iter::successors(Some(folder), |folder| folder.rsplit_once('/').map(|(parent, _)| parent));
    let folders = parents.filter(|folder| !folder.is_empty()).take(MAX_PARENTS + 1).chain([""]);
    folders.map(|folder| with_path(site, &format!("{folder}/{name}"))).collect()
}

pub(super) fn with_path(site: &Url, path: &str) -> Url {
    let mut url = site.clone();
    url.set_path(path);
    url.set_query(None);
    url.set_fragment(None);
    url
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_without_a_slash_is_a_folder_only_if_it_has_children() {
        let url = |path: &str| Url::parse(&format!("https://a.test{path}")).unwrap();
        let links = [url("/docs/guide"), url("/blog")];
        for (page, folder) in
            [("/docs/", "/docs"), ("/docs/a.html", "/docs"), ("/docs", "/docs"), ("/docs/guide", "/docs"), ("/", "")]
        {
            assert_eq!(folder_of(&url(page), &links), folder, "{page}");
        }
        assert!(is_under(&url("/docs"), "/docs") && !is_under(&url("/docs-old/a"), "/docs"));
    }
}
