//! The next page of a series.

use super::records::{article, convert};

fn next(path: &str, pager: &str) -> Option<String> {
    convert(path, &article(pager)).next_url.map(|url| url.as_str().replace("https://quay.example", ""))
}

#[test]
fn a_link_that_says_next_page_is_followed_in_each_language() {
    for label in [
        "Next page »",
        "下一页",
        "后一页",
        "次のページ",
        "Nächste Seite",
        "Page suivante",
        "Página siguiente",
        "Следующая страница",
    ] {
        assert_eq!(next("/a", &format!("<a href=/b>{label}</a>")).as_deref(), Some("/b"), "{label}");
    }
}

#[test]
fn a_bare_next_needs_a_url_with_a_later_page() {
    for (path, target) in [
        ("/list", "/list?page=2"),
        ("/list?q=rope&start=20", "/list?q=rope&start=40"),
        ("/threads/ice.7/page-2", "/threads/ice.7/page-3"),
        ("/news/5581.html", "/news/5581_2.html"),
        ("/thread-3021-1-1.html", "/thread-3021-2-1.html"),
        ("/feed", "/feed?after=t3_x9"),
    ] {
        assert_eq!(next(path, &format!("<a href='{target}'>Weiter</a>")).as_deref(), Some(target));
    }
    for (path, target) in [
        ("/posts/123", "/posts/124"),
        ("/?p=812", "/?p=813"),
        ("/list?page=3", "/list?page=3"),
        ("/list?page=3", "/list"),
    ] {
        assert_eq!(next(path, &format!("<a rel=next href='{target}'>Next</a>")), None, "{target}");
    }
}

#[test]
fn a_numbered_pager_gives_the_number_after_the_current_one() {
    let pager =
        "<div class=pagination><a href=/l?page=1>1</a> <b>2</b> <a href=/l?page=3>3</a> <a href=/l?page=9>»</a></div>";
    assert_eq!(next("/l?page=2", pager).as_deref(), Some("/l?page=3"));
    assert_eq!(next("/l?page=2", "<div class=pagination><a href=/l?page=1>1</a> <b>2</b></div>"), None);
}

#[test]
fn rel_next_counts_unless_it_names_another_article() {
    assert_eq!(next("/story/part-one", "<link rel=next href=part-two>").as_deref(), Some("/story/part-two"));
    assert_eq!(next("/2026/03/ice", "<link rel=next href=/2026/04/herring>"), None);
    assert_eq!(next("/2026/03/ice", "<a rel=next href=/2026/04/herring>Next article: Herring</a>"), None);
}
