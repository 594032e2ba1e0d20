mod documentation;
mod recipes;

use hermes_markdown::OmittedKind;

use super::main_content;

const ENGLISH: &str = "The harbour office opens at dawn, when the first boats come in from the sound. Every crate is weighed twice, once on the quay and once in the cold store behind it.";
const CHINESE: &str =
    "港口办公室在黎明时分开门，第一批渔船从外海归来。每一箱鱼都要称两次，一次在码头，一次在后面的冷库。";
const RUSSIAN: &str = "Портовая контора открывается на рассвете, когда первые лодки возвращаются с моря. Каждый ящик взвешивают дважды: на причале и на складе.";

fn paragraphs(text: &str, numbers: std::ops::Range<usize>) -> String {
    numbers.map(|number| format!("<p>{number}: {text}</p>")).collect()
}

fn site(content: &str) -> String {
    let links = |name: &str| (0..8).map(|n| format!("<li><a href=/{n}>Clutter {name} {n}</a>")).collect::<String>();
    format!(
        "<title>Dawn</title><div class=top><ul class=menu>{}</ul></div><div class=wrap><div class=left><h1>Dawn</h1>{content}</div>\
         <div class=sidebar><h3>Clutter</h3><ul>{}</ul></div></div><div class=footer>© Clutter Ltd. All rights reserved.</div>",
        links("menu"),
        links("story")
    )
}

#[test]
fn an_article_is_found_in_any_language() {
    for text in [ENGLISH, CHINESE, RUSSIAN] {
        for count in [1, 12] {
            let body = main_content(&site(&format!("<div class=text>{}</div>", paragraphs(text, 0..count)))).body;
            assert_eq!(body.matches(text).count(), count, "{body}");
            assert!(!body.contains("Clutter"), "{body}");
        }
    }
}

#[test]
fn the_inside_of_an_article_stays() {
    let inside = "<h2>Share the catch</h2><p>Yes.</p><pre>ls</pre><p>Yes.</p><figure><img src=/a.jpg alt=Quay></figure>\
                  <table><tr><th>A<th>B<tr><td>1<td>2</table><p>See <a href=/x>the tide tables</a><sup><a href=#n>1</a></sup>.</p>\
                  <ul><li><a href=/cod>Cod</a><li><a href=/ling>Ling</a></ul>";
    let article = format!("<article>{}{inside}{}</article>", paragraphs(ENGLISH, 0..6), paragraphs(ENGLISH, 6..12));
    let body = main_content(&format!("{}<footer><p id=n>Printed yearly.</footer>", site(&article))).body;
    for part in [
        "## Share the catch\n\nYes.\n\n```\nls\n```\n\nYes.",
        "![Quay]",
        "| 1 | 2 |",
        "tide tables",
        "[Ling]",
        "[^1]: Printed yearly.",
    ] {
        assert!(body.contains(part), "{part} is not in {body}");
    }
}

#[test]
fn an_undeclared_price_and_the_specifications_stay() {
    let product = format!(
        "<div class=price><s>€1.499</s> €1.299</div><button>Add to basket</button><div>{}</div><table><tr><th>Beam<td>1.4 m<tr><th>Draft<td>0.3 m</table>",
        paragraphs(ENGLISH, 0..10)
    );
    let body = main_content(&site(&product)).body;
    assert!(body.contains("~~€1.499~~ €1.299") && body.contains("| Draft | 0.3 m |"), "{body}");
}

#[test]
fn a_page_with_text_never_comes_out_empty() {
    for (html, body) in [
        ("ok", "ok\n"),
        ("<nav><a>Home</a></nav>", "Home\n"),
        ("<p>✓", "✓\n"),
        ("<p>One<p>Two<p>Three", "One\n\nTwo\n\nThree\n"),
    ] {
        assert_eq!(main_content(html).body, body);
    }
}

#[test]
fn another_products_price_never_stands_without_its_name() {
    let cards: String =
        (1..6).map(|n| format!("<div><a href=/{n}>Dolle Nr. {n}</a><div>{n}9,90 €</div></div>")).collect();
    let html = format!("<h1>Ruder</h1><div>120,00 €</div><p>{ENGLISH}</p><h2>Dazu</h2><div>{cards}</div>");
    let body = main_content(&html).body;
    assert!(body.contains("120,00 €") && body.contains("[Dolle Nr. 3](https://quay.example/3)\n\n39,90 €"), "{body}");
}

#[test]
fn a_table_that_is_most_of_the_page_stays() {
    let rows: String = (0..40)
        .map(|n| format!("<tr><td>May {n}<td>Knots and splices, part {n}<td><a href=/{n}>Notes for the day</a>"))
        .collect();
    let course = format!(
        "<div>{}</div><div><table><tr><th>Date<th>Topic<th>Notes{rows}</table></div>",
        paragraphs(ENGLISH, 0..4)
    );
    let body = main_content(&site(&course)).body;
    assert!(body.contains("| May 39 | Knots and splices, part 39 |"), "{body}");
}

#[test]
fn the_declared_price_stays_wherever_the_page_shows_it() {
    let declared = "<meta property=og:type content=product><meta property=product:price:amount content=1646>";
    let links: String = (0..40).map(|n| format!("<li><a href=/{n}>Shelf {n}</a>")).collect();
    let text = paragraphs(ENGLISH, 0..10);
    let html = format!("{declared}<div><p>$<b>1,646</b>.00<ul>{links}</ul></div><main><h1>Skiff</h1>{text}</main>");
    let body = main_content(&html).body;
    assert!(body.contains("$**1,646**.00"), "{body}");
}

#[test]
fn a_product_keeps_its_variants_and_loses_its_recommendations() {
    let declared = "<meta property=og:type content=product><meta property=product:price:amount content=1299>";
    let variants = "<div class=product-variants><div>Length</div><div><button>12 ft</button></div><div><button>14 ft</button></div></div>";
    let other = |n| format!("<div><a href=/{n}>Clutter oar {n}</a><p>{ENGLISH}</p><p>€4{n}.00</p></div>");
    let html = format!(
        "{declared}<main><h1>Skiff</h1><p>€1,299.00</p>{variants}{}<div class=related>{}</div></main>",
        paragraphs(ENGLISH, 0..3),
        (0..2).map(other).collect::<String>()
    );
    let body = main_content(&html).body;
    assert!(["€1,299.00", "12 ft", "14 ft"].iter().all(|part| body.contains(part)), "{body}");
    assert!(!body.contains("Clutter") && !body.contains("€41.00"), "{body}");
}

#[test]
fn a_short_fact_stays_with_each_item_that_repeats_it() {
    let item = |n| format!("<div class=berth><h2>Berth {n}</h2><p>{n}: {ENGLISH}</p><div>Closed in winter</div></div>");
    let body = main_content(&site(&(0..9).map(item).collect::<String>())).body;
    assert_eq!(body.matches("Closed in winter").count(), 9, "{body}");
}

#[test]
fn a_page_that_is_one_long_list_of_links_keeps_it() {
    let links: String = (0..60).map(|n| format!("<li><a href=/{n}>Light {n}</a>")).collect();
    let html = format!(
        "<nav><a href=/>Clutter</a></nav><main><h1>Lighthouses</h1><p>{ENGLISH}</p><ul>{links}</ul></main>{}",
        site("")
    );
    let body = main_content(&html).body;
    assert_eq!(body.matches("[Light ").count(), 60, "{body}");
}

#[test]
fn much_text_beside_an_article_is_kept_or_reported() {
    let notices = paragraphs(RUSSIAN, 0..10);
    let html =
        format!("<main><article><h1>Dawn</h1>{}</article></main><aside>{notices}</aside>", paragraphs(ENGLISH, 0..8));
    let document = main_content(&html);
    let is_reported = document.omitted.iter().any(|entry| entry.kind == OmittedKind::Text);
    assert_ne!(document.body.matches(RUSSIAN).count() > 5, is_reported, "{document:?}");
}

#[test]
fn the_second_copy_of_a_text_and_the_labels_of_adverts_are_dropped() {
    let text = format!("{}<p>Advertisement</p>{}", paragraphs(ENGLISH, 0..4), paragraphs(ENGLISH, 4..8));
    let body = main_content(&site(&format!("<div class=wide>{text}</div><div class=narrow>{text}</div>"))).body;
    assert_eq!(body.matches(ENGLISH).count(), 8, "{body}");
    assert!(!body.contains("Advertisement"), "{body}");
}

#[test]
fn a_photographs_caption_inside_an_article_is_kept() {
    let paragraph = "<p>The harbour office opens at dawn, when the first boats come back from the outer banks, and each \
        crate is weighed twice before the buyers from the inland towns may bid for it.</p>";
    let figure = "<figure><img src=quay.jpg alt=Quay><figcaption>The north quay in 1931</figcaption></figure>";
    let html = format!(
        "<title>Harbour report</title><article><h1>Harbour report</h1>{0}{figure}{0}</article>",
        paragraph.repeat(3)
    );
    assert!(main_content(&html).body.contains("The north quay in 1931"));
}

#[test]
fn an_article_keeps_its_standfirst_and_drops_pointers_to_other_articles() {
    let standfirst =
        "The town's last fish market will weigh every crate twice from May, although the buyers voted against it.";
    let pointer = "<p>Read more: <a href=/clutter>Clutter returns to the northern shore this winter</a></p>";
    let pick = "<p>Recommended: <a href=/scales>Harbourmaster hanging scales, 50 kg</a> ($299)</p>";
    let text = format!("{}{pointer}{pick}{}", paragraphs(ENGLISH, 0..5), paragraphs(ENGLISH, 5..10));
    let head = r#"<script type=application/ld+json>{"@type":"NewsArticle","headline":"Dawn","datePublished":"2026-03-01"}</script>"#;
    let body = main_content(&site(&format!("{head}<p class=dek>{standfirst}</p><article>{text}</article>"))).body;
    assert!(body.contains(standfirst) && body.contains("($299)") && !body.contains("Clutter"), "{body}");
}

#[test]
fn a_text_that_adverts_divide_keeps_its_last_part() {
    let part = |numbers| {
        format!("<div class=part><div class=text>{}</div></div><div class=ad></div>", paragraphs(ENGLISH, numbers))
    };
    let body = main_content(&site(&[part(0..8), part(8..14), part(14..15)].concat())).body;
    assert_eq!(body.matches(ENGLISH).count(), 15, "{body}");
}

#[test]
fn an_answer_that_a_style_sheet_folds_under_its_question_is_kept() {
    let faq = "<style>.faq p { display: none }</style><div class=faq><h2>When?</h2><p>At six, every day of the week.</p></div>";
    let article = format!("<article>{}{faq}{}</article>", paragraphs(ENGLISH, 0..3), paragraphs(ENGLISH, 3..6));
    assert!(main_content(&site(&article)).body.contains("At six"));
}
