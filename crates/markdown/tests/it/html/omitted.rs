//! What a document says that it lacks.

use hermes_markdown::{OmittedKind, Page};

use super::records::{PROSE, article, convert, kinds};

fn list(before: &str, after: &str) -> String {
    let item = |number| format!("<li>Vessel {number} came in from the outer banks with a full hold.</li>");
    format!("<main><h1>Arrivals</h1>{PROSE}{before}<ul>{}</ul>{after}</main>", (0..12).map(item).collect::<String>())
}

#[test]
fn a_control_that_loads_more_rows_is_reported_in_each_language() {
    for label in
        ["Load more", "Show 20 more", "加载更多", "もっと見る", "Mehr laden", "Voir plus", "Cargar más", "Показать ещё"]
    {
        assert_eq!(
            kinds(&convert("/", &list("", &format!("<button>{label}</button>")))),
            [OmittedKind::More],
            "{label}"
        );
    }
    for control in
        ["<button disabled>Load more</button>", "<a href=/fleet>See more</a>", "<button>Buy one more</button>"]
    {
        assert_eq!(kinds(&convert("/", &list("", control))), [], "{control}");
    }
    assert_eq!(kinds(&convert("/", &list("", "<input type=button value='Load 20 more'>"))), [OmittedKind::More]);
    assert_eq!(kinds(&convert("/", &list("", "<input type=text value='Load more'>"))), []);
    assert_eq!(kinds(&convert("/", &article("<button>Show more</button>"))), []);
}

#[test]
fn a_count_of_rows_says_how_many_were_not_read() {
    let unread =
        |line: &str| convert("/", &list(&format!("<p>{line}</p>"), "")).omitted.first().and_then(|entry| entry.count);
    for line in [
        "Showing 1–12 of 1,406 results",
        "<b>12</b> von <b>1.406</b> Artikeln",
        "Résultats 1 à 12 sur 1 406",
        "Mostrando 12 de 1406",
        "Показано 1–12 из 1406",
        "第 1-12 条，共 1406 条",
        "1,406件中 1〜12件",
    ] {
        assert_eq!(unread(line), Some(1394), "{line}");
    }
    for line in ["Showing 401–406 of 406 results", "Step 2 of 5", "4 out of 5 stars"] {
        assert_eq!(unread(line), None, "{line}");
    }
    let grid = "<table aria-rowcount=406><tr><th>Boat<th>Crates<tr><td>Petrel<td>12</table>";
    assert_eq!(convert("/", &list(grid, "")).omitted[0].count, Some(404));
}

#[test]
fn a_content_frame_is_reported_and_adverts_and_players_are_not() {
    let frames = "<iframe src=https://sheets.example/fees width=900 height=700></iframe>\
        <iframe src=https://other.example/slot width=300 height=250></iframe><iframe src=/count width=1 height=1></iframe>\
        <iframe src=https://films.example/embed/7 width=560 height=315 allowfullscreen></iframe>";
    let document = convert("/", &format!("<article><h1>Fees</h1>{PROSE}{frames}</article>"));
    let urls: Vec<_> = document.omitted.iter().map(|entry| entry.url.as_ref().unwrap().as_str()).collect();
    assert_eq!(urls, ["https://sheets.example/fees"]);
}

#[test]
fn a_paywall_makes_the_document_incomplete_in_each_language() {
    for barrier in [
        "Subscribe to continue reading",
        "订阅后继续阅读全文",
        "この記事は有料会員限定です",
        "Jetzt abonnieren und weiterlesen",
        "La suite est réservée aux abonnés",
        "Suscríbete para seguir leyendo",
        "Чтобы продолжить чтение, оформите подписку",
    ] {
        let document = convert("/report", &article(&format!("<div><p>{barrier}</p></div>")));
        assert!(document.incomplete && kinds(&document) == [OmittedKind::Paywall], "{barrier}");
    }
}

#[test]
fn a_whole_article_has_no_paywall_whatever_it_declares() {
    let declared = r#"<script type=application/ld+json>{"@type":"NewsArticle","isAccessibleForFree":false}</script>"#;
    let paragraphs: String = (0..9).map(|day| PROSE.replace("dawn", &format!("dawn on day {day}"))).collect();
    assert!(!convert("/report", &format!("{declared}<article><h1>Report</h1>{paragraphs}</article>")).incomplete);
    assert!(convert("/report", &format!("{declared}{}", article(""))).incomplete);
    for offer in
        ["<p>Subscribe to our newsletter</p>", "<div class=subscribe-modal><p>Subscribe to keep reading</p></div>"]
    {
        assert!(!convert("/report", &article(offer)).incomplete, "{offer}");
    }
}

#[test]
fn only_main_content_counts_as_loading() {
    let is_loading = |html: &str| Page::parse_str(&article(html), None).unwrap().is_loading();
    for html in [
        "<p aria-busy=true>A berth costs nothing.</p>",
        "<p>A berth costs <span>$0.00</span> <span>Loading…</span></p>",
        "<p>A berth costs $0.00 Loading…</p>",
        "<form><p><span>$0.00</span> <span>Loading…</span></p></form>",
        "<table><tr><th>库存<td>加载中...</table>",
    ] {
        assert!(is_loading(html), "{html}");
        assert_eq!(kinds(&convert("/", &article(html))), [OmittedKind::Loading]);
    }
    for html in [
        "<aside><p aria-busy=true>Loading…</p></aside>",
        "<div class=comments><p>Loading...</p></div>",
        "<p hidden>$0.00 <span>Loading…</span></p>",
        "<p>We paid $5 for loading…</p>",
        "<form><p>Search <span>Loading…</span></p></form>",
        "<p>Loading the crates takes an hour.</p>",
    ] {
        assert!(!is_loading(html), "{html}");
    }
}

#[test]
fn a_text_whose_rest_a_style_sheet_hides_is_still_loading() {
    let page = |hidden: usize| {
        let rest = PROSE.replace("<p>", "<p class=rest>").repeat(hidden);
        format!(
            "<style>.rest {{ display: none }}</style><main><article><h1>Arrivals</h1>{PROSE}{rest}</article></main>"
        )
    };
    assert_eq!(kinds(&convert("/", &page(6))), [OmittedKind::Loading]);
    assert_eq!(kinds(&convert("/", &page(1))), []);
    let until_scripts_run =
        format!("<html class=ssr><style>.ssr .rest {{ display: none }}</style>{PROSE}<p class=rest>Cod");
    assert!(convert("/", &until_scripts_run).body.contains("Cod"));
}
