//! The product of a page: its visible, declared and embedded facts, and the body that is written for it.

use std::sync::Arc;

use hermes_markdown::{Document, Options, PriceSource, Product, Provenance, Shop};
use serde_json::{Value, json};

use super::{main_content, parse};

const CART: &str = "<button>Add to basket</button>";

fn shop_page(offer: &str) -> String {
    let card =
        |name: &str, price: u32| format!("<li><a href=/p/{name}>{name}</a> <span class=price>€{price}.00</span></li>");
    let cards: String = [card("oar", 45), card("cover", 120), card("trailer", 850), card("anchor", 30)].concat();
    format!(
        "<html lang=en><title>Oak skiff</title><header><p>Free delivery over €50.00</p><a href=/basket>Basket: €5.00</a></header>\
        <main><div><h1>Oak skiff</h1>{offer}<p>A small boat of oak planks, built by hand for sheltered water.</p></div>\
        <section><h2>More boats</h2><ul>{cards}</ul></section></main>"
    )
}

fn declaring(item: Value, offer: &str) -> Document {
    main_content(&shop_page(&format!("<script type=application/ld+json>{item}</script>{offer}")))
}

fn product(offer: &str) -> Product {
    main_content(&shop_page(offer)).metadata.product.unwrap_or_default()
}

/// The price, its upper end, the list price and the currency.
fn prices(product: &Product) -> String {
    let upper = product.price_max.as_ref().map(|upper| format!("to {upper}"));
    let list = product.list_price.as_ref().map(|list| format!("was {list}"));
    [product.price.clone(), upper, list, product.currency.clone()].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn variants(product: &Product) -> Vec<String> {
    let fields = product
        .variants
        .iter()
        .map(|it| [Some(&it.name), it.price.as_ref(), it.availability.as_ref(), it.sku.as_ref()]);
    fields.map(|fields| fields.into_iter().flatten().cloned().collect::<Vec<_>>().join(", ")).collect()
}

#[test]
fn the_visible_price_is_what_one_item_costs_now() {
    let cases = [
        (
            "<p><del>€1,499.00</del> <b>€1,299.00</b><p>Or 12 monthly payments of €108.25<p>Delivery: €49.00",
            "1299.00 was 1499.00 EUR",
        ),
        ("<p class=price>Was £30 Now £20", "20 was 30 GBP"),
        ("<p class=price>Reduced from £30 to £20", "20 was 30 GBP"),
        (
            "<div><span class=old-price>59,90 €</span><span class=price>49,90 €</span><span>(4,99 € / 100 g)</span></div>",
            "49.90 was 59.90 EUR",
        ),
        ("<div class=price><span>$80.00</span><span>$60.00</span><span>-25%</span></div>", "60.00 was 80.00"),
        (
            "<div><span>Save</span> <span>$15</span></div><div class=price><sup>$</sup><b>39</b><sup>99</sup></div>",
            "39.99",
        ),
        ("<div class=price><span>1.299</span><span>,</span><span>50</span> <span>zł</span></div>", "1299.50 PLN"),
        ("<p class=price>39<sup>€99</sup><p>dont 0,50 € d'éco-participation", "39.99 EUR"),
        ("<p>131 990 тг. <span>+ 1 319 бонусов</span>", "131990 KZT"),
        ("<p><span>券后</span><span>￥</span><span>79.9</span><p>运费￥6<p>满￥50减10", "79.9 CNY"),
        ("<p class=price>$10.00 – $25.00 CAD", "10.00 to 25.00 CAD"),
        ("<p class=price><span>£10</span> – <span>£25</span>", "10 to 25 GBP"),
        ("<p class=price>£100.00 ex VAT<p class=price>£120.00 inc VAT", "120.00 GBP"),
        ("<p class=price>$20.00 <span>Free shipping</span>", "20.00"),
        ("<p class=price>3x de R$ 33,00<p class=price>R$ 99,00", "99.00 BRL"),
        ("<p class=price>$3.499", "3499"),
        ("<p>UVP 1.499,00 €<p>1.299,00 € inkl. MwSt., zzgl. Versand", "1299.00 was 1499.00 EUR"),
        ("<p class=price>RRP £30", ""),
        ("<p class=price><span>De R$ 159,90</span> <span>Por R$ 129,90</span>", "129.90 was 159.90 BRL"),
        ("<p class=price><span>van € 159,90</span> <span>voor € 129,90</span>", "129.90 was 159.90 EUR"),
        ("<p class=price><span>Ord. pris 159 SEK</span> <span>129 SEK</span>", "129 was 159 SEK"),
        ("<p>Grundpreis: 1 kg = 19,96 €<p>4,99 €", "4.99 EUR"),
        ("<p>Now only <b>€12.00</b> including VAT</p>", "12.00 EUR"),
        ("<div><span>1 529 ₽</span><span>899 ₽</span></div>", "899 was 1529 RUB"),
        ("<p class=price>£12.50 per metre", "12.50 GBP"),
        ("<p class=price>Price on application<p>Delivery: €49.00", ""),
        ("<p class=price>€29.00 / month", ""),
        ("<p class=price>￥1??9", ""),
        ("", ""),
    ];
    let results = cases.map(|(offer, wanted)| (offer, wanted, prices(&product(&format!("{offer}{CART}")))));
    let failures: Vec<_> = results.iter().filter(|(_, wanted, got)| wanted != got).collect();
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn articles_listings_and_price_lists_have_no_product() {
    let card = |n| format!("<li class=card><a href=/p/{n}>Boat {n}</a><span class=price>€{n}00.00</span>{CART}</li>");
    let plan = |n| format!("<div class=plan><h2>Plan {n}</h2><p class=price>${n}9</p><button>Buy now</button></div>");
    for html in [
        "<h1>A new boat</h1><p>The harbour bought an oak skiff for <span class=price>€1,299.00</span> last spring.".into(),
        format!("<h1>Boats</h1><ul>{}</ul>", (1..9).map(card).collect::<String>()),
        "<h1>Fees</h1><table><tr><td>Dinghy<td class=price>€12<tr><td>Yacht<td class=price>€60</table>".into(),
        format!("<h1>Pricing</h1><div>{}</div>", (1..4).map(plan).collect::<String>()),
        "<meta property=og:type content=article><h1>Skiff review</h1><p class=price>$90</p><a class=btn href=/out>Buy now</a>".into(),
    ] {
        assert_eq!(main_content(&html).metadata.product, None, "{html}");
    }
}

#[test]
fn a_visible_price_replaces_a_stale_declared_one_with_a_warning() {
    let item = json!({"@type": "Product", "name": "Oak skiff", "offers": {"price": "1499.00", "priceCurrency": "EUR"}});
    for (offer, wanted, source, warnings) in [
        ("<p class=price>€1,299.00", "1299.00 EUR", Some(PriceSource::Visible), 1),
        ("<p class=price><s>€1,499.00</s> €1,299.00", "1299.00 was 1499.00 EUR", Some(PriceSource::Visible), 1),
        ("<p class=price>£1,310.00", "1310.00 GBP", Some(PriceSource::Visible), 1),
        ("<p class=price><s>€1,600</s> €1,499", "1499.00 was 1600 EUR", Some(PriceSource::Declared), 0),
        ("<p class=price>From €2.65 per outing", "1499.00 EUR", Some(PriceSource::Declared), 0),
        ("<p class=price>€1,299.00<p>Delivery: €1,499.00", "1299.00 EUR", Some(PriceSource::Visible), 1),
        ("<p>Delivery: €49.00", "1499.00 EUR", Some(PriceSource::Declared), 0),
        ("<p class=price>Price on application", "", None, 1),
    ] {
        let document = declaring(item.clone(), &format!("{offer}</p>{CART}"));
        let product = document.metadata.product.unwrap();
        assert_eq!(
            (&*prices(&product), product.price_source, document.warnings.len()),
            (wanted, source, warnings),
            "{offer}"
        );
    }
}

#[test]
fn declared_variants_give_a_range_wherever_they_are_defined() {
    let variant = |size: &str, price: u32, stock: &str| {
        let offers =
            json!({"price": price, "priceCurrency": "EUR", "availability": format!("https://schema.org/{stock}")});
        json!({"@type": "Product", "@id": size, "name": "Oak skiff", "size": size, "sku": size, "offers": offers, "isVariantOf": {"@id": "#g"}})
    };
    let all = [variant("L", 30, "InStock"), variant("S", 10, "OutOfStock"), variant("M", 20, "InStock")];
    let group =
        |variants: Value| json!({"@type": "ProductGroup", "@id": "#g", "name": "Oak skiff", "hasVariant": variants});
    let references = json!([{"@id": "L"}, {"@id": "S"}, {"@id": "M"}]);
    for item in [
        group(json!(all)),
        json!({"@graph": [group(references), all[0], all[1], all[2]]}),
        json!([group(json!([])), all[0], all[1], all[2]]),
    ] {
        let document = declaring(item, "");
        let product = document.metadata.product.unwrap();
        assert_eq!(prices(&product), "20 to 30 EUR");
        assert_eq!(variants(&product), ["L, 30, InStock, L", "S, 10, OutOfStock, S", "M, 20, InStock, M"]);
        assert!(document.body.starts_with("# Oak skiff\n\nPrice: 20–30 EUR\n\n"), "{}", document.body);
        assert!(document.body.contains("| S | 10 | OutOfStock |"), "{}", document.body);
    }
}

#[test]
fn at_most_100_variants_are_listed_and_all_of_them_count_for_the_range() {
    let offers: Vec<Value> = (1..=150).map(|n| json!({"sku": format!("S{n}"), "price": n})).collect();
    let document = declaring(json!({"@type": "Product", "name": "Oak skiff", "offers": offers}), "");
    let product = document.metadata.product.unwrap();
    assert_eq!((product.variants.len(), &*prices(&product), document.warnings.len()), (100, "1 to 150", 1));
}

#[test]
fn ratings_are_out_of_five() {
    for (rating, wanted) in [
        (json!({"ratingValue": 9, "bestRating": 10}), Some("4.5")),
        (json!({"ratingValue": "87", "bestRating": "100"}), Some("4.35")),
        (json!({"ratingValue": "8/10"}), Some("4")),
        (json!({"ratingValue": "92%"}), Some("4.6")),
        (json!({"ratingValue": 87}), None),
    ] {
        let item = json!({"@type": "Product", "name": "Oak skiff", "aggregateRating": rating});
        assert_eq!(declaring(item, "").metadata.product.unwrap().rating.as_deref(), wanted);
    }
}

#[test]
fn rdfa_is_read_with_prefixes_and_rel() {
    let product = product(
        "<div typeof=schema:Product><b property=schema:name>Oak skiff</b><div rel=schema:offers><div typeof=schema:Offer>\
        <meta property=schema:price content=12.50><meta property=schema:priceCurrency content=EUR>\
        <span property=schema:availability resource=https://schema.org/InStock></span></div></div></div>",
    );
    assert_eq!((&*prices(&product), product.availability.as_deref()), ("12.50 EUR", Some("InStock")));
}

#[test]
fn script_data_of_common_shapes_gives_the_price() {
    let script = |data: Value| format!("<script>window.state = {data};</script>");
    let shopify = json!({"title": "Oak skiff", "handle": "oak-skiff", "price": 1250, "variants": [
        {"id": 11111, "title": "Short", "sku": "S", "price": 1250, "compare_at_price": 1500, "available": true},
        {"id": 22222, "title": "Long", "sku": "L", "price": 2000, "compare_at_price": null, "available": true},
    ]});
    let woocommerce = json!([
        {"attributes": {"attribute_size": "short"}, "display_price": 12.5, "display_regular_price": 15, "is_in_stock": true, "sku": "S"},
        {"attributes": {"attribute_size": "long"}, "display_price": 20, "display_regular_price": 20, "is_in_stock": true, "sku": "L"},
    ]);
    let money = |amount: &str| json!({"amount": amount, "currencyCode": "GBP"});
    let storefront = json!({"title": "Oak skiff", "priceRange": {"minVariantPrice": money("12.5"), "maxVariantPrice": money("20.0")}});
    let related = json!({"name": "Oak skiff trailer with winch", "price": 850, "currency": "EUR"});
    for (markup, wanted) in [
        (
            script(shopify) + r#"<script>Shopify.currency = {"active":"CAD","rate":"1.0"};</script>"#,
            "12.50 to 20.00 was 15.00 CAD",
        ),
        (format!("<form data-product_variations='{woocommerce}'></form>"), "12.5 to 20 was 15"),
        (script(json!({"props": {"pageProps": {"related": [related], "product": storefront}}})), "12.5 to 20.0 GBP"),
        (script(json!({"name": "Oak skiff", "price": {"centAmount": 1250, "currencyCode": "EUR"}})), "12.50 EUR"),
        (
            script(json!({"currency": "EUR", "item": {"name": "Oak skiff", "price": 15, "salePrice": 12}})),
            "12 was 15 EUR",
        ),
        (script(json!({"name": "Oak skiff", "price": 1250})) + "<p class=price>€12.50</p>", "12.50 EUR"),
    ] {
        let product = product(&format!("{markup}{CART}"));
        assert_eq!((&*prices(&product), product.price_source), (wanted, Some(PriceSource::Embedded)), "{markup}");
    }
    assert_eq!(product(&(script(related) + CART)), Product::default());
}

#[test]
fn specifications_become_a_table_with_each_value_beside_its_label() {
    for markup in [
        "<dl><dt>Length<dd>14 ft<dt>Beam<dd>5 ft</dl>",
        "<table><tr><th>Length<td>14 ft<th>Beam<td>5 ft</table>",
        "<h2>Specifications</h2><ul><li>Length: 14 ft<li><b>Beam:</b> 5 ft</ul>",
        "<div class=specs><div><span class=value>14 ft</span><span>Length</span></div><div><span>Beam</span><span>5 ft</span></div></div>",
    ] {
        let document = main_content(&shop_page(&format!("<p class=price>€9.00</p>{CART}{markup}")));
        assert!(document.body.contains("| Length | 14 ft |\n| Beam | 5 ft |\n"), "{}", document.body);
        assert_eq!(document.body.matches("14 ft").count(), 1, "{}", document.body);
        let yaml = document.with_front_matter(&Provenance::default());
        assert!(yaml.contains("  specifications:\n    \"Length\": \"14 ft\"\n    \"Beam\": \"5 ft\"\n"), "{yaml}");
    }
}

#[test]
fn labels_and_values_stay_text_in_the_front_matter_and_the_body() {
    let property = json!({"name": "a\": 1\n---", "value": "x | <b>[y](z)"});
    let item = json!({"@type": "Product", "name": "Oak skiff", "additionalProperty": property});
    let text = declaring(item, "").with_front_matter(&Provenance::default());
    assert!(text.contains("    \"a\\\": 1 --\\u002D\": \"x | <b>[y](z)\"\n"), "{text}");
    let body = text.split_once("\n---\n").unwrap().1;
    assert!(body.contains("x \\| ") && !body.contains(" <b>") && !body.contains(">[y](z)"), "{body}");
}

#[test]
fn site_rules_read_paths_selectors_and_responses() {
    let rules = json!({
        "currency": "EUR",
        "name": "$.page.item.label",
        "sku": "[data-id] @data-id",
        "price": [".cost-{sku}", "$..cents / 100"],
        "specifications": [{"each": "$.page.facts[?@.kind=='shown'].rows[*]", "label": "@[0]", "value": "@[1]"}],
    });
    let rules = Some(Arc::new(serde_json::from_value(rules).unwrap()));
    let data = "{page: {item: {$ref: '$.items[0]'}, facts: [{kind: 'shown', rows: [['Beam', '5 ft']]}, {kind: 'ad', rows: [['a', 'b']]}]}, \
        items: [{label: 'Oak skiff'}]}";
    let read = |markup: &str, responses: &[&str]| {
        let shop = Shop { rules: rules.clone(), responses: responses.iter().map(|&body| body.to_owned()).collect() };
        let page = parse(&format!(
            "<script>start({data})</script><i data-id=7></i><p class='price cost-8'>€1</p>{markup}{CART}"
        ));
        page.convert(&Options { shop, ..Options::default() }).unwrap().metadata.product.unwrap()
    };
    assert_eq!(prices(&read("", &[])), "");
    let loaded = read("", &["done({\"a\": {\"cents\": 100}})", "done({\"a\": {\"cents\": 1250}})"]);
    assert_eq!((&*prices(&loaded), loaded.price_source), ("12.50 EUR", Some(PriceSource::Embedded)));
    assert_eq!(loaded.specifications, [("Beam".to_owned(), "5 ft".to_owned())]);
    let shown = read("<p class=cost-7><s>15</s> 14<sup>90</sup></p>", &[]);
    assert_eq!((&*prices(&shown), shown.price_source), ("14.90 EUR", Some(PriceSource::Visible)));
}

#[test]
fn details_in_a_dialog_are_part_of_the_body() {
    let dialog =
        "<div class=modal><h2>Product details</h2><p>The keel is larch.</p><p>The rivets are copper.</p></div>";
    let body = main_content(&shop_page(&format!("<p class=price>€900.00</p>{CART}{dialog}"))).body;
    assert!(body.contains("The keel is larch.\n\nThe rivets are copper."), "{body}");
    let notice = "<div role=dialog><h2>Details</h2><p>We use cookies.</p><p>Some cookies track visitors.</p></div>";
    assert!(!main_content(&shop_page(&format!("<p class=price>€900.00</p>{CART}{notice}"))).body.contains("cookies"));
}

#[test]
fn a_declared_description_is_added_only_if_the_page_does_not_show_it() {
    let description = "Copper rivets throughout. Larch keel. Delivered with bronze rowlocks.";
    let item = json!({"@type": "Product", "name": "Oak skiff", "description": description, "offers": {"price": "900"}});
    assert!(declaring(item.clone(), CART).body.contains(description));
    let list = "<ul><li>Larch keel<li>Copper rivets throughout<li>Delivered with bronze rowlocks</ul>";
    let body = declaring(item, &format!("{CART}{list}")).body;
    assert_eq!(body.matches("bronze rowlocks").count(), 1, "{body}");
}

#[test]
fn the_choices_of_a_form_stay_although_no_class_names_them() {
    let form = format!(
        "<p class=price>€900.00</p><form><label>Length <select><option>3 m<option disabled>4 m</select></label>\
        <fieldset><legend>Finish</legend><label><input type=radio name=f checked>Oiled</label>\
        <label><input type=radio name=f>Tarred (+€40)</label></fieldset>{CART}</form>"
    );
    let body = main_content(&shop_page(&form)).body;
    assert!(body.contains("Length 3 m / 4 m (disabled)\n\n**Finish**\n\n☑ Oiled ☐ Tarred (+€40)"), "{body}");
}

#[test]
fn the_variants_of_another_model_with_a_similar_name_are_not_taken() {
    let variants_of = |sku: &str| {
        let item = json!({"@type": "Product", "name": "Oak sk<wbr/>iff", "sku": "SK1", "offers": {"price": "900"}});
        let variant =
            |length: u32| json!({"title": format!("{length} m"), "sku": format!("{sku}-{length}"), "price": "900"});
        let data = json!({"name": "Oak Skiff", "sku": sku, "variants": [variant(3), variant(4)]});
        let product =
            declaring(item, &format!("{CART}<script>window.menu = {data};</script>")).metadata.product.unwrap();
        assert_eq!(product.name.as_deref(), Some("Oak skiff"));
        product.variants.len()
    };
    assert_eq!((variants_of("SK1"), variants_of("SK2")), (2, 0));
}
