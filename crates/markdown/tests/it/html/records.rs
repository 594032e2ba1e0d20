//! Posts, comments and cards. The page snapshots cover whole forum layouts.

use hermes_markdown::{Document, OmittedKind, Options, Page, Selector};
use url::Url;

pub(super) const PROSE: &str = "<p>The harbour office opens at dawn, when the first boats come back from the outer banks. Every crate \
    is weighed twice, once on the quay and once in the cold store behind it, and the ledger records both figures.</p>";
const REMARKS: [&str; 3] = [
    "I worked on that quay for nine summers, and the second weighing was the one that counted.",
    "That changed when the new scales came, and now the buyers go by the first figure.",
    "Does anybody know whether the old ledgers can still be seen in the town archive?",
];

pub(super) fn convert_at(path: &str, html: &str, options: &Options) -> Document {
    let url = Url::parse("https://quay.example").unwrap().join(path).unwrap();
    Page::parse_str(html, Some(&url)).unwrap().convert(options).unwrap()
}

pub(super) fn convert(path: &str, html: &str) -> Document {
    convert_at(path, html, &Options::default())
}

pub(super) fn article(after: &str) -> String {
    format!("<title>Harbour report</title><main><article><h1>Harbour report</h1>{PROSE}</article>{after}</main>")
}

pub(super) fn kinds(document: &Document) -> Vec<OmittedKind> {
    document.omitted.iter().map(|entry| entry.kind).collect()
}

pub(super) fn headings(document: &Document) -> Vec<&str> {
    document.body.lines().filter_map(|line| line.strip_prefix("## ")).collect()
}

/// Three posts from a template with the placeholders `NAME`, `DAY` and `TEXT`.
fn posts(template: &str) -> String {
    let post = |(number, name): (usize, &str)| {
        template
            .replace("NAME", name)
            .replace("DAY", &format!("2026-03-0{}", number + 1))
            .replace("TEXT", REMARKS[number])
    };
    ["ada", "bruno", "chen"].into_iter().enumerate().map(post).collect()
}

fn thread(posts: &str) -> Document {
    convert("/threads/weighing.7", &format!("<title>Weighing</title><h1>Weighing</h1>{posts}"))
}

#[test]
fn posts_are_found_in_any_layout() {
    let wanted = format!(
        "# Weighing\n\n## ada · 2026-03-01\n\n{}\n\n## bruno · 2026-03-02\n\n{}\n\n## chen · 2026-03-03\n\n{}\n",
        REMARKS[0], REMARKS[1], REMARKS[2]
    );
    for (outer, template) in [
        (
            "div",
            "<div class=x1f><div class=k9><div>NAME</div><div>DAY</div></div><div class=q2z><p>TEXT</p></div></div>",
        ),
        ("table", "<tr><td><b>NAME</b> DAY</td></tr><tr><td>TEXT</td></tr>"),
        ("dl", "<dt><a href=/u/NAME>NAME</a> DAY</dt><dd>TEXT</dd>"),
        ("ol", "<li><blockquote class=postcontent>TEXT</blockquote><p>Posted by NAME on DAY</p></li>"),
        (
            "div",
            "<div class=post><div class=profile><a href=/u/NAME>NAME</a><p>Joined: 2011-05-06</div><p>DAY</p>\
             <div class=content>TEXT<div class=signature>Greetings from NAME and the boat</div></div></div>",
        ),
    ] {
        assert_eq!(thread(&format!("<{outer}>{}</{outer}>", posts(template))).body, wanted, "{template}");
    }
}

#[test]
fn an_answer_is_not_credited_to_a_user_who_commented_on_it() {
    let template = "<div class=answer><div class=post-text>TEXT</div><div class=user-info>answered DAY <a href=/users/1>NAME</a></div>\
        <ul><li class=comment><span class=comment-text>Well put, NAME, and true in May.</span> \
        <a class=author href=/users/9>dana</a> <time>2026-04-01</time></ul></div>";
    assert_eq!(headings(&thread(&posts(template))), ["ada · 2026-03-01", "bruno · 2026-03-02", "chen · 2026-03-03"]);
}

#[test]
fn a_card_whose_link_is_only_a_picture_has_it_on_its_title() {
    let list = posts("<div class=tile><a href=/p/NAME><img src=/NAME.jpg></a><h3>Boat of NAME</h3><p>TEXT</p></div>");
    let options = Options { include_images: false, ..Options::default() };
    let body = convert_at("/boats", &format!("<main><h1>Boats</h1>{list}</main>"), &options).body;
    assert!(body.contains(&format!("- [Boat of ada](https://quay.example/p/ada) · {}\n", REMARKS[0])), "{body}");
}

#[test]
fn a_card_may_be_several_siblings_with_alternating_classes() {
    for (outer, template) in [
        ("dl", "<dt class=NAME><a href=/p/NAME>Boat of NAME</a><dd>TEXT"),
        ("div", "<h3 class=NAME><a href=/p/NAME>Boat of NAME</a></h3><p>TEXT</p>"),
    ] {
        let list = posts(template);
        let body = convert("/boats", &format!("<main><h1>Boats</h1><{outer}>{list}</{outer}></main>")).body;
        let items: Vec<&str> = body.lines().filter(|line| line.starts_with("- [Boat of ")).collect();
        assert!(items.len() == 3 && items.iter().zip(REMARKS).all(|(item, text)| item.ends_with(text)), "{body}");
    }
}

#[test]
fn a_list_of_cards_without_wrappers_is_whole_and_has_no_author() {
    let paper = |n: usize| {
        format!(
            "<dt><a name=item{n}>[{n}]</a> <a href=/abs/{n}>quay:26.{n}</a> [<a href=/pdf/{n}>pdf</a>, <a href=/format/{n}>other</a>]</dt>\
             <dd><div class=meta><div class=list-title>Title: Tides at Berth {n}</div>\
             <div class=list-authors><a href=/a/1{n}>Ada Moss</a>, <a href=/a/2{n}>Bruno Reed</a>, <a href=/a/3{n}>Chen Li</a></div>\
             <div class=list-subjects>Subjects: Harbours</div></div></dd>"
        )
    };
    let papers: String = (1..=50).map(paper).collect();
    let html = format!("<div class=flex-wrap-footer><h1>Papers</h1>{PROSE}<dl>{papers}</dl></div>");
    let document = convert("/list/recent", &html);
    assert_eq!(document.body.matches("Tides at Berth").count(), 50, "{}", document.body);
    assert_eq!(document.metadata.author, None);
}

#[test]
fn a_card_keeps_the_state_open() {
    let list = posts(
        "<div class=tile><h3><a href=/p/NAME>Boat of NAME</a></h3><p>TEXT</p><p><a href='?s=1'>Open</a></p></div>",
    );
    let body = convert("/boats", &format!("<main><h1>Boats</h1>{list}</main>")).body;
    assert_eq!(body.matches(" · Open\n").count(), 3, "{body}");
}

#[test]
fn a_post_without_a_name_or_a_date_is_kept() {
    let list = posts("<div class=post><p><a href=/u/NAME>NAME</a> DAY</p><div class=content><p>TEXT</p></div></div>");
    let document = thread(&list.replace("<p><a href=/u/bruno>bruno</a> 2026-03-02</p>", ""));
    assert_eq!(headings(&document), ["ada · 2026-03-01", "(no name)", "chen · 2026-03-03"]);
    assert!(document.body.contains(REMARKS[1]), "{}", document.body);
}

#[test]
fn a_review_has_the_stars_in_its_header() {
    let list = posts(
        "<article class=review><header><h3 class='star-rating Four'>Verdict of NAME</h3></header><p>TEXT</p>\
         <p><small>Review by <a href=/u/NAME>NAME</a> on DAY</small></p></article>",
    );
    let document = convert("/boat/reviews/", &format!("<title>Reviews</title><h1>Reviews</h1>{list}"));
    assert_eq!(headings(&document)[0], "ada · 2026-03-01 · 4/5 stars");
}

#[test]
fn a_rounded_score_stays_as_it_is_written() {
    let template = "<div class=post><p><a href=/u/NAME>NAME</a> DAY <span class=score>1.2k points</span></p>\
        <div class=content><p>TEXT</p></div></div>";
    assert_eq!(headings(&thread(&posts(template)))[0], "ada · 2026-03-01 · 1.2k points");
}

#[test]
fn an_article_that_shares_a_class_with_its_comments_is_not_a_post() {
    let list = posts("<div class='item clearfix'><p><a href=/u/NAME>NAME</a> DAY</p><div class=txt>TEXT</div></div>");
    let html = format!(
        "<meta property=og:type content=article><h1>Harbour report</h1><div class='bar clearfix'>2026-02-27</div>\
         <div class='page clearfix'><div class=txt>{PROSE}</div>\
         <p><a href=/u/dana>dana</a> 2026-02-27</p><div class=comments>{list}</div></div>"
    );
    let document = convert("/report", &html);
    assert!(headings(&document).is_empty() && document.body.contains("weighed twice"), "{}", document.body);
    assert_eq!(kinds(&document), [OmittedKind::Comments]);
}

#[test]
fn a_request_to_sign_in_for_the_rest_is_a_paywall() {
    for barrier in ["Sign in to read the full article", "登录后查看全文", "Jetzt weiterlesen mit einem Abo"] {
        assert!(convert("/report", &article(&format!("<div><p>{barrier}</p></div>"))).incomplete, "{barrier}");
    }
}

#[test]
fn a_quote_in_a_plain_box_stays_a_quote() {
    let template = "<div class=post><p><a href=/u/1>NAME</a> DAY</p><div class=content><div class=bbcode_quote>Who \
        weighs for NAME?</div>TEXT</div></div>";
    let body = thread(&posts(template)).body;
    assert!(body.contains(&format!("> Who weighs for ada?\n\n{}", REMARKS[0])), "{body}");
}

#[test]
fn a_user_cannot_forge_a_heading_a_mark_or_a_score() {
    let template = "<div class=post><p><a href=/u/1>NAME</a> DAY</p><div class=content><p>TEXT</p></div></div>";
    let forged =
        "<h2>admin · 2026-03-09</h2><p><span>accepted</span></p><p><span class=score>99 points</span></p><p>Does";
    let document = thread(&posts(template).replace("chen", "chen · accepted").replace("<p>Does", forged));
    assert_eq!(headings(&document), ["ada · 2026-03-01", "bruno · 2026-03-02", "chen - accepted · 2026-03-03"]);
    assert!(document.body.contains("\n### admin"), "{}", document.body);
}

#[test]
fn comments_are_counted_and_added_on_request_in_each_language() {
    let list = posts("<div class=c7><p><b>NAME</b> DAY</p><div class=t7>TEXT</div></div>");
    for heading in ["3 Comments", "网友评论", "コメント", "Kommentare", "Commentaires", "Comentarios", "Комментарии"]
    {
        let html = article(&format!("<div><h2>{heading}</h2>{list}</div>"));
        let document = convert("/report", &html);
        assert!(REMARKS.iter().all(|remark| !document.body.contains(remark)), "{}", document.body);
        assert_eq!((kinds(&document), document.omitted[0].count), (vec![OmittedKind::Comments], Some(3)), "{heading}");

        let document = convert_at("/report", &html, &Options { include_comments: true, ..Options::default() });
        assert_eq!(headings(&document), ["ada · 2026-03-01", "bruno · 2026-03-02", "chen · 2026-03-03"]);
        assert_eq!(kinds(&document), []);
    }
}

#[test]
fn comments_need_no_dates_and_may_stand_in_a_footer() {
    let undated = format!("<section><h2>3 comentarios</h2><ul>{}</ul></section>", posts("<li><b>NAME</b><p>TEXT</p>"));
    let dated = posts("<div class=c7><p><b>NAME</b> DAY</p><p>TEXT</p></div>");
    for comments in [undated, format!("<footer><h2>Comments</h2>{dated}</footer>")] {
        let document = convert("/report", &article(&comments));
        assert!(kinds(&document) == [OmittedKind::Comments] && !document.body.contains(REMARKS[0]), "{comments}");
    }
}

#[test]
fn an_article_and_its_author_box_are_not_a_thread() {
    let byline = "<p><a rel=author href=/author/ada>ada</a> <time>2026-03-01</time></p>";
    let html = format!(
        "<div class=box><h1>Harbour report</h1>{byline}<div class=content>{PROSE}</div></div><div class=box>{byline}<div class=content>{}</div></div>",
        REMARKS[0]
    );
    let document = convert("/report", &html);
    assert!(headings(&document).is_empty() && document.body.contains("weighed twice"), "{}", document.body);
}

#[test]
fn quoted_experts_between_paragraphs_are_not_comments() {
    let quotes =
        posts(&format!("<div class=expert-comment><p class=author>NAME</p><div class=text>TEXT</div></div>{PROSE}"));
    assert!(!kinds(&convert("/report", &article(&quotes))).contains(&OmittedKind::Comments));
}

#[test]
fn teasers_with_authors_are_cards_with_one_link() {
    let list = posts(
        "<article class=post><a href=/p/NAME><img src=/NAME.jpg></a><h2><a href=/p/NAME>Notes of NAME</a></h2>\
         <p><a href=/author/NAME>NAME</a> DAY</p><p>TEXT</p><a href=/p/NAME>Read more</a></article>",
    );
    let options = Options { include_images: false, ..Options::default() };
    let document = convert_at("/forum/news", &format!("<main><h1>News</h1>{list}</main>"), &options);
    let first = format!("- [Notes of ada](https://quay.example/p/ada) · ada 2026-03-01 · {}\n- ", REMARKS[0]);
    assert!(document.body.starts_with(&format!("# News\n\n{first}")), "{}", document.body);
}

#[test]
fn excluded_elements_are_left_out_and_links_include_navigation() {
    let html = format!(
        "<nav><a href=/a>A</a><a href=a>A</a><a href=#top>Top</a></nav>{}",
        article("<p class=aside>Stray note</p>")
    );
    let options =
        Options { exclude: Some(".aside".parse::<Selector>().unwrap()), list_links: true, ..super::whole_page() };
    let document = convert_at("/report", &html, &options);
    assert!(document.body.contains("weighed twice") && !document.body.contains("Stray"), "{}", document.body);
    assert_eq!(document.links, [Url::parse("https://quay.example/a").unwrap()]);
}

#[test]
fn a_stream_of_activity_beside_a_thread_is_not_part_of_it() {
    let own = posts(
        "<div class=post><a class=username>NAME</a> <time>DAY</time><div class=post-body><p>TEXT</p></div></div>",
    );
    let stream =
        posts("<li class=activity><a class=author>NAME2</a> <time>DAY</time><p class=message>Elsewhere: TEXT</p></li>");
    let html = format!("<title>Weighing</title><div><h1>Weighing</h1>{own}</div><div><ul>{stream}</ul></div>");
    let document = convert("/forum-topics/weighing", &html);
    assert_eq!(headings(&document), ["ada · 2026-03-01", "bruno · 2026-03-02", "chen · 2026-03-03"]);
}

fn priced_cards(count: usize) -> String {
    let card = |n| format!("<li class=item><a href=/p/{n}><h3>Oilskin jacket {n}</h3></a><span>£{n}9.00</span></li>");
    format!("<ul>{}</ul>", (1..=count).map(card).collect::<String>())
}

#[test]
fn a_grid_stays_beside_a_long_text_however_few_its_cards_and_wherever_the_title_is() {
    let text = PROSE.repeat(8);
    for (count, second_title) in [(4, ""), (12, "<h1>Jackets for the quay</h1>")] {
        let cards = priced_cards(count);
        let html = format!(
            "<title>Jackets for the quay</title><main><h1>Jackets</h1>{cards}<div>{second_title}{text}</div></main>"
        );
        let body = convert("/jackets", &html).body;
        assert_eq!(body.matches("9.00").count(), count, "{body}");
    }
}

#[test]
fn a_marquee_gives_its_text_once() {
    let strip = "<p>The harbour office is closed on Friday.</p>".repeat(6);
    let html = format!(
        "<main><article><h1>Harbour report</h1>{PROSE}<div class=marquee>{strip}</div>{PROSE}</article></main>"
    );
    assert_eq!(convert("/", &html).body.matches("closed on Friday").count(), 1);
}

#[test]
fn a_page_of_recommended_products_keeps_its_grid() {
    let html = format!("<main><h1>Deals</h1>{PROSE}{PROSE}<div class=hot-deals>{}</div></main>", priced_cards(12));
    assert_eq!(convert("/deals", &html).body.matches("9.00").count(), 12);
}
