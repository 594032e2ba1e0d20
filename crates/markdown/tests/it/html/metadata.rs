use hermes_markdown::{Document, Metadata, Product, Provenance};
use serde_json::{Value, json};

use super::main_content;

fn json_ld(json: impl ToString) -> String {
    format!("<script type=application/ld+json>{}</script>", json.to_string())
}

fn product(markup: &str) -> Option<Product> {
    main_content(&format!("<title>Oak skiff | Quay</title>{markup}<h1>Oak skiff</h1><p>A small boat.")).metadata.product
}

fn price(offers: Value) -> String {
    let product = product(&json_ld(json!({"@type": "Product", "name": "Oak skiff", "offers": offers}))).unwrap();
    [product.price, product.currency, product.list_price].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

#[test]
fn the_title_leaves_out_the_name_of_the_site() {
    for (html, title) in [
        ("<title>Spring tides | News | Quay</title>", "Spring tides"),
        ("<title>Quay - Spring tides</title>", "Spring tides"),
        ("<title>大潮将至_新闻频道_港口网</title>", "大潮将至"),
        ("<title>Spring tides - Quay</title><h1>Quay</h1><h2>Spring tides</h2>", "Spring tides"),
        ("<title>Tide tables 2031</title><h1><a href=/>Harbour Post</a></h1><h1>When to sail</h1>", "When to sail"),
    ] {
        let document = main_content(&format!("{html}<p>The tide turns at noon."));
        assert_eq!(document.metadata.title.as_deref(), Some(title));
        assert!(document.body.starts_with(&format!("# {title}\n")), "{}", document.body);
        assert_eq!(document.body.matches(title).count(), 1, "{}", document.body);
    }
}

#[test]
fn bylines_come_from_declarations_and_then_from_the_text() {
    let graph = json!({"@graph": [
        {"@type": "NewsArticle", "author": {"@id": "#a"}, "datePublished": "2031-03-04T05:06:07+0800"},
        {"@type": "Person", "@id": "#a", "name": "Harbour desk"},
    ]});
    for (html, author, published) in [
        (json_ld(graph), Some("Harbour desk"), Some("2031-03-04T05:06:07+08:00")),
        (
            "<meta name=author content=Pilot><meta name=date content='2031/3/4'>".into(),
            Some("Pilot"),
            Some("2031-03-04"),
        ),
        ("<h1>Tides</h1><p>By Pilot</p><p>March 4th, 2031".into(), Some("Pilot"), Some("2031-03-04")),
        ("<h1>潮汐</h1><p>作者：港务处</p><p>2031年3月4日 10:00".into(), Some("港务处"), Some("2031-03-04")),
        ("<h1>Gezeiten</h1><p>4. März 2031".into(), None, Some("2031-03-04")),
        ("<h1>Mareas</h1><p>4 de abril de 2031".into(), None, Some("2031-04-04")),
        ("<h1>Приливы</h1><p>4 мая 2031 г.".into(), None, Some("2031-05-04")),
        ("<h1>Tides</h1><p>Marina 4, 2031 Quay Road".into(), None, None),
        ("<h1>Tides</h1><p>03/04/2031".into(), None, None),
    ] {
        let metadata = main_content(&html).metadata;
        assert_eq!((metadata.author.as_deref(), metadata.published.as_deref()), (author, published), "{html}");
    }
}

#[test]
fn the_title_leaves_out_controls_and_sidebar_headings() {
    for html in [
        "<title>Berth in quay - Rust</title><h1>Struct <span>Berth</span><button>Copy item path</button></h1>",
        "<title>Struct Berth : quay</title><h1><a href=/r/quay>quay</a></h1><a class=title href=/1>Struct Berth</a>",
    ] {
        assert_eq!(main_content(&format!("{html}<p>A mooring.")).metadata.title.as_deref(), Some("Struct Berth"));
    }
}

#[test]
fn a_page_does_not_take_the_title_that_is_declared_for_its_section() {
    let html = "<title>Issues - tides - Quay</title><meta property=og:title content=tides>\
        <meta property=og:url content=https://quay.example/ada/tides><p>The tide turns at noon.";
    for (path, title) in [("/ada/tides/issues", "Issues - tides"), ("/ada/tides", "tides")] {
        assert_eq!(super::records::convert(path, html).metadata.title.as_deref(), Some(title));
    }
}

fn byline(line: &str) -> Metadata {
    main_content(&format!("<h1>Tides</h1>{line}<p>The tide turns at noon.")).metadata
}

#[test]
fn an_old_date_is_kept_and_a_placeholder_is_not() {
    for (declared, published) in [
        ("1969-07-21", Some("1969-07-21")),
        ("1851-09-18T06:00:00Z", Some("1851-09-18T06:00:00Z")),
        ("1970-06-01", Some("1970-06-01")),
        ("1970-01-01T00:00:00Z", None),
        ("1969-12-31T19:00:00-05:00", None),
        ("0001-01-01T00:00:00", None),
    ] {
        assert_eq!(byline(&format!("<meta name=date content={declared}>")).published.as_deref(), published);
    }
    assert_eq!(byline("<p>Published 18 September 1851").published.as_deref(), Some("1851-09-18"));
}

#[test]
fn a_date_in_a_byline_is_the_date_of_publication() {
    for line in [
        "<p>Published 5 March 2024",
        "<p>Posted on Tuesday, March 5, 2024 at 9:30 p.m. by Ada Lindqvist",
        "<p>By <a href=/ada>Ada Lindqvist</a> on <time datetime=2024-03-05>Tuesday</time> · 4 min read",
        "<p>Ada Lindqvist, 5 March 2024",
        "<p>Posted by <a>ada</a> <time>on Tuesday March 05, 2024</time> from the <b>tides</b> dept.",
        "<p>This entry was posted on 5 March 2024 and is filed under tides.",
        "<p>Updated 9 April 2024<p>First published 5 March 2024.",
        "<ul><li>Posted 5 March 2024 by <a href=/a>Ada</a><li>Updated 9 April 2024 by <a href=/b>Bo</a></ul>",
        "<dl><dt>Date<dd>2024-03-05</dl>",
        "<div><span>harbour news</span><span>5 March 2024</span></div>",
        "<p>Veröffentlicht am 5. März 2024 um 10:00 Uhr",
        "<p>Publié le 5 mars 2024 à 10h00",
        "<p>来源：港务处 发布时间：2024年3月5日 10:00",
        "<p>2024年3月5日 10:00 来源：港务处",
    ] {
        assert_eq!(byline(line).published.as_deref(), Some("2024-03-05"), "{line}");
    }
}

#[test]
fn a_date_in_a_sentence_or_with_another_label_is_not_the_date_of_publication() {
    for line in [
        "<p>The old bridge was closed on 5 March 1998.",
        "<p>The report was published on 5 March 1998.",
        "<table><tr><td><a href=/3>Tides</a><td>2024-03-05<tr><td><a href=/2>Fees</a><td>2024-02-01<tr><td><a href=/1>Hours</a><td>2024-01-09</table>",
        "<p>Closed on 5 March 1998",
        "<p>On 5 March 1998 the bridge fell.",
        "<p>5 March 1998 was a wet day",
        "<p>It was opened by <a href=/king>the king</a> on <time datetime=1998-03-05>a Thursday</time>.",
        "<p>The bridge closed on <b>5 March 1998</b>.",
        "<p><b>Deadline:</b> 5 March 1998",
        "<dl><dt>Born<dd>5 March 1998</dl>",
        "<p><code>1998-03-05</code>",
        "<table><tr><th>Day<th>Height<tr><td>1998-03-05<td>4 m</table>",
        "<p>Die Brücke wurde am 5. März 1998 gesperrt.",
        "<p>Мост закрыли 5 марта 1998 года.",
        "<p>旧桥于1998年3月5日关闭。",
        "<p>1998年3月5日，旧桥关闭",
        "<meta name=generator content=rustdoc><p>1998-03-05",
    ] {
        assert_eq!(byline(line).published, None, "{line}");
    }
}

#[test]
fn only_a_name_after_by_is_an_author() {
    for (line, author) in [
        ("By Ada Lindqvist", Some("Ada Lindqvist")),
        ("By April van der Berg and Jo O'Neil", Some("April van der Berg and Jo O'Neil")),
        ("By Ada Lindqvist, harbour correspondent", Some("Ada Lindqvist")),
        ("by Ada Lindqvist on March 5, 2024", Some("Ada Lindqvist")),
        ("By Ada Lindqvist March 5, 2024", Some("Ada Lindqvist")),
        ("By 3i Global", Some("3i Global")),
        ("By Monday the ice had gone.", None),
        ("By Monday the ice had gone", None),
        ("By Christmas, Oslo froze.", None),
        ("By Lisbon <em>we</em> had run out of water.", None),
        ("By March 2024", None),
        ("By Train", None),
        ("By 2030, Norway", None),
        ("The bridge was <em>built</em> by Isambard Brunel", None),
        ("<span class=author-note>The author thanks the pilots.</span>", None),
    ] {
        assert_eq!(byline(&format!("<p>{line}</p>")).author.as_deref(), author, "{line}");
    }
}

#[test]
fn prices_are_plain_decimals() {
    for (written, plain) in [
        ("1.299,00", "1299.00"),
        ("1,299.00", "1299.00"),
        ("1 299,5 €", "1299.5 EUR"),
        ("￥１２９９", "1299 CNY"),
        ("1,299", "1299"),
        ("1.299 €", "1299 EUR"),
        ("19.990", "19.990"),
        ("CHF 1'299.00", "1299.00 CHF"),
        ("$10 - $20", "10"),
        ("$.99", "0.99"),
        ("Rs. 1,29,900", "129900"),
        ("0", ""),
        ("Call 0800 123 456", ""),
        ("1.299,-", "1299"),
        ("1.299 zł", "1299 PLN"),
        ("39€99", "39.99 EUR"),
        ("Save 20% £40 inc VAT", "40 GBP"),
        ("Pack of 2 $15", "15"),
        ("19.99 100 ml", "19.99"),
        ("AR$ 500", "500"),
        ("12.98万元", "129800 CNY"),
        ("30美元", "30 USD"),
        ("١٢٩٫٥٠", "129.50"),
        ("₹1.2 Lakh", ""),
    ] {
        assert_eq!(price(json!({"price": written})), plain, "{written}");
    }
}

#[test]
fn offers_come_in_many_shapes() {
    assert_eq!(
        price(json!({"@type": "AggregateOffer", "lowPrice": 5.5, "highPrice": 9, "priceCurrency": "usd"})),
        "5.5 USD"
    );
    assert_eq!(price(json!([{"price": 5, "availability": "https://schema.org/OutOfStock"}, {"price": 7}])), "7");
    let list = json!({"price": 9, "priceType": "https://schema.org/StrikethroughPrice"});
    assert_eq!(price(json!({"priceSpecification": [list, {"price": 6, "priceCurrency": "EUR"}]})), "6 EUR 9");

    let group =
        json!({"@type": "ProductGroup", "name": "Oak skiff", "hasVariant": [{"sku": "S1", "offers": {"price": 4}}]});
    let broken = "//<![CDATA[\n{\"@type\":\"Product\",\"name\":\"Oak\nskiff\",\"description\":\"12\" oars\",\"sku\":\"S1\",\"offers\":{\"price\":4,},};//]]>";
    let microdata = "<div itemscope itemtype=//schema.org/Product><meta itemprop=sku content=S1><p itemprop=offers itemscope><b itemprop=price>4</b></div>";
    for markup in [&json_ld(group), &json_ld(broken), microdata] {
        let product = product(markup).unwrap();
        assert_eq!((product.price.as_deref(), product.sku.as_deref()), (Some("4"), Some("S1")), "{markup}");
    }
}

#[test]
fn the_product_is_never_one_from_a_carousel() {
    let item = |name: &str, price: u32| json!({"@type": "Product", "name": name, "offers": {"price": price}});
    assert_eq!(product(&json_ld(json!([item("Oak oar", 1), item("Oak skiff", 2)]))).unwrap().price.unwrap(), "2");
    assert_eq!(product(&json_ld(json!([item("Oar", 1), item("Sail", 2)]))), None);
    assert_eq!(product(&json_ld(json!({"@type": "ItemList", "itemListElement": [item("Oak skiff", 1)]}))), None);
}

#[test]
fn a_page_cannot_forge_front_matter() {
    let title = Some("a\"\n---\nstatus_code: 1\u{2028}\\".to_owned());
    let document =
        Document { metadata: Metadata { title, ..Metadata::default() }, body: "text\n".into(), ..Document::default() };
    assert_eq!(
        document.with_front_matter(&Provenance { status_code: Some(200), ..Provenance::default() }),
        "---\nuntrusted_external_content: true\ntitle: \"a\\\"\\u000A--\\u002D\\u000Astatus_code: 1\\u2028\\\\\"\n\
         status_code: 200\ncontent_language: null\n---\n\ntext\n"
    );
}

#[test]
fn a_marked_up_price_keeps_its_cents_apart() {
    for (written, price) in [
        ("39<sup>99</sup>", "39.99"),
        ("<span class=a>39</span><span class=b>99</span>", "39.99"),
        ("<span class=now>149</span><span class=sold>12 sold</span>", "149"),
        ("<span class=now>149</span><span class=sold>120 sold</span>", "149"),
        ("<del>$50</del> <ins>$40</ins>", "40"),
    ] {
        let markup = format!(
            "<p itemscope itemtype=https://schema.org/Product><b itemprop=name>Oak skiff</b><span itemprop=price>{written}</span>"
        );
        assert_eq!(product(&markup).unwrap().price.as_deref(), Some(price), "{written}");
    }
}

#[test]
fn a_raised_number_in_the_title_keeps_its_value() {
    let metadata = main_content("<h1>10<sup>3</sup> boats at $39<sup>99</sup></h1><p>Today.").metadata;
    assert_eq!(metadata.title.as_deref(), Some("10^3 boats at $39.99"));
}

#[test]
fn the_price_is_what_any_buyer_pays_for_the_item() {
    for other in [
        json!({"@type": "DeliveryChargeSpecification", "price": 4}),
        json!({"price": 4, "validForMemberTier": {"name": "Gold"}}),
        json!({"price": 4, "referenceQuantity": {"value": 100, "unitCode": "GRM"}}),
        json!({"price": 4, "referenceQuantity": {"value": 100, "unitText": "g"}}),
        json!({"price": 4, "billingDuration": 12}),
        json!({"price": 4, "priceComponentType": "https://schema.org/Installment"}),
    ] {
        assert_eq!(price(json!({"priceSpecification": [other, {"price": 60}]})), "60");
    }
    let marked =
        "<p itemscope itemtype=//schema.org/Product><s><b itemprop=price>50</b></s> <b itemprop=price>40</b></p>";
    let product = product(marked).unwrap();
    assert_eq!((product.price.as_deref(), product.list_price.as_deref()), (Some("40"), Some("50")));
}

#[test]
fn a_dot_groups_thousands_where_the_page_shows_that_it_does() {
    let declared = json_ld(json!({"@type": "Product", "offers": {"price": "1.299", "priceCurrency": "EUR"}}));
    for (shown, price) in [("1.299,00 €", "1299"), ("1,299 €/l", "1.299")] {
        assert_eq!(product(&format!("{declared}<p>{shown}")).unwrap().price.unwrap(), price);
    }
}

#[test]
fn the_codes_are_those_of_the_variant_that_is_priced() {
    let offers = json!([{"sku": "S", "price": 5, "availability": "OutOfStock"}, {"sku": "L", "price": 7}]);
    let product = product(&json_ld(json!({"@type": "Product", "sku": "S", "gtin": "1", "offers": offers}))).unwrap();
    assert_eq!((product.price.as_deref(), product.sku.as_deref(), product.gtin), (Some("7"), Some("L"), None));
}

#[test]
fn a_comma_in_a_rating_is_a_decimal_separator() {
    let rated = json!({"@type": "Product", "aggregateRating": {"ratingValue": "4,667", "reviewCount": "1,204"}});
    let product = product(&json_ld(rated)).unwrap();
    assert_eq!((product.rating.as_deref(), product.review_count), (Some("4.667"), Some(1204)));
}

#[test]
fn a_card_that_links_to_another_page_is_not_the_product() {
    let card = |href: &str| {
        format!(
            "<p itemscope itemtype=//schema.org/Product><a href={href} itemprop=name>Oak skiff cover</a><b itemprop=price>9</b></p>"
        )
    };
    assert_eq!(product(&card("/cover")), None);
    assert_eq!(product(&card("/tides/today")).unwrap().price.unwrap(), "9");
}
