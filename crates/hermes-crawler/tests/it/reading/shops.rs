//! The rules of the built-in shops and of `SITES_FILE`, on pages that imitate those shops.

use hermes_test_support::{Reply, Site};
use serde_json::json;

use crate::product;

const RULES: &str = r#"
[[site]]
name = "chandlery"
domains = ["chandlery.test"]

[site.product]
currency = "EUR"
responses = "/api/price"
name = "$.item.title"
price = "$.offer.cents / 100"
"#;

/// The front matter's product on one line, and the body.
fn convert(url: &str, html: &str) -> (String, String) {
    let run = product().run_with_input(&["convert", "--url", url], html.as_bytes());
    let (front_matter, body) = run.stdout.split_once("\n---\n").unwrap_or_else(|| panic!("{}", run.stderr));
    let fields = front_matter.split_once("\nproduct:").map_or("", |(_, fields)| fields);
    (fields.replace('"', "").split_whitespace().collect::<Vec<_>>().join(" "), body.to_owned())
}

#[test]
fn taobao_and_tmall_give_the_price_after_the_coupon_and_named_variants() {
    let price = |text: &str| json!({"priceText": text});
    let option = |pid, names: [&str; 2]| json!({"pid": pid, "values": [{"vid": "1", "name": names[0]}, {"vid": "2", "name": names[1]}]});
    let data = json!({"loaderData": {"home": {"data": {"res": {
        "item": {"itemId": "71", "title": "黄铜船铃"},
        "componentsVO": {"priceVO": {"extraPrice": price("58起"), "price": price("68-90")}},
        "skuBase": {
            "skus": [{"skuId": "7101", "propPath": "5:1;6:2"}, {"skuId": "7102", "propPath": "5:2;6:1"}],
            "props": [option("5", ["亮面", "哑光"]), option("6", ["大", "小"])],
        },
        "skuCore": {"sku2info": {
            "7101": {"quantity": "3", "price": price("68"), "subPrice": price("58")},
            "7102": {"quantity": 8, "price": {"priceMoney": "9000"}},
        }},
        "plusViewVO": {"industryParamVO": {"basicParamList": [{"propertyName": "材质", "valueName": "黄铜"}]}},
    }}}}});
    let html =
        format!("<meta charset=utf-8><script>var a = window.__ICE_APP_CONTEXT__ || {{}}; var b = {data};</script>");
    for host in ["item.taobao.com", "detail.tmall.com"] {
        let (product, body) = convert(&format!("https://{host}/item.htm?id=71"), &html);
        assert_eq!(
            product,
            "name: 黄铜船铃 price: 58 price_max: 90.00 currency: CNY list_price: 68 price_source: embedded \
            availability: InStock sku: 71 variants: - name: 亮面 / 小 price: 58 availability: InStock sku: 7101 \
            - name: 哑光 / 大 price: 90.00 availability: InStock sku: 7102 specifications: 材质: 黄铜"
        );
        assert!(
            body.starts_with("\n# 黄铜船铃\n\nPrice: 58–90.00 CNY\n") && body.contains("| 材质 | 黄铜 |"),
            "{body}"
        );
    }
    let (selected, _) = convert("https://item.taobao.com/item.htm?id=71&skuId=7102", &html);
    assert!(selected.starts_with("name: 黄铜船铃 price: 90.00 currency: CNY price_source"), "{selected}");
}

#[test]
fn wholesale_data_of_1688_is_read_from_a_javascript_literal() {
    let html = r#"<meta charset=utf-8><script>window.context=(function(b,d){return d})(window.contextPath,{"result":{"data":{
        "weights":{8101:0.4},"productTitle":{"fields":{"title":"镀锌卸扣"}},
        "Root":{"fields":{"dataJson":{"skuModel":{"skuInfoMap":{
            "D型&gt;6毫米":{"skuId":8101,"price":"2.00","discountPrice":"1.80","canBookCount":90},
            "D型&gt;8毫米":{"skuId":8102,"price":"3.10","canBookCount":5}}}}}}},
        "global":{"globalData":{"model":{"tradeModel":{"minPrice":"1.80","maxPrice":"3.10"}}}}}});</script>"#;
    assert_eq!(
        convert("https://detail.1688.com/offer/81.html", html).0,
        "name: 镀锌卸扣 price: 1.80 price_max: 3.10 currency: CNY list_price: 2.00 price_source: embedded \
        availability: InStock variants: - name: D型 / 6毫米 price: 1.80 availability: InStock sku: 8101 \
        - name: D型 / 8毫米 price: 3.10 availability: InStock sku: 8102"
    );
}

#[test]
fn jd_has_a_price_only_when_its_own_is_rendered() {
    let page = |price: &str| {
        format!(
            "<meta charset=utf-8><script>var pageConfig = {{product: {{skuid: 91, name: '船用罗盘', /**/}}}};</script>\
            <span class=p-price><span class='price J-p-92'>9.90</span></span><span class=p-price>￥<span class='price J-p-91'>{price}</span></span>\
            <p>延保 <span class=price>￥29.00</span></p><a class=btn href=/cart>加入购物车</a><div class=Ptable-item><dl>\
            <dt>电压</dt><dd class=Ptable-tips>铭牌所示</dd><dd>12V</dd></dl></div>"
        )
    };
    let (product, body) = convert("https://item.jd.com/91.html", &page("288.00"));
    assert_eq!(
        product,
        "name: 船用罗盘 price: 288.00 currency: CNY price_source: visible sku: 91 specifications: 电压: 12V"
    );
    assert!(body.contains("| 电压 | 12V |") && !body.contains("铭牌"), "{body}");
    for price in ["", "2??.00"] {
        assert_eq!(
            convert("https://item.jd.com/91.html", &page(price)).0,
            "name: 船用罗盘 sku: 91 specifications: 电压: 12V"
        );
    }
}

#[test]
fn amazon_gives_the_price_to_pay_and_none_when_unavailable() {
    let page = |offer: &str| {
        format!(
            "<h1><span id=productTitle>Brass bell</span></h1><input type=hidden id=ASIN value=B0BELL>{offer}\
            <p>Bought together: <span class=a-price>$5.00</span></p>"
        )
    };
    let offer = "<div id=corePriceDisplay_desktop_feature_div><span class='a-price priceToPay'><span>$</span>\
        <span>1,024<span>.</span></span><span class=a-price-fraction>50</span></span>\
        <p class=basisPrice>List: <span class=a-price>$1,200.00</span></p></div><div id=availability>In Stock</div>";
    assert_eq!(
        convert("https://www.amazon.ca/dp/B0BELL", &page(offer)).0,
        "name: Brass bell price: 1024.50 currency: CAD list_price: 1200.00 price_source: visible availability: InStock sku: B0BELL"
    );
    assert_eq!(
        convert("https://www.amazon.de/dp/B0BELL", &page("<div id=outOfStock>Derzeit nicht verfügbar.</div>")).0,
        "name: Brass bell availability: OutOfStock sku: B0BELL"
    );
}

#[test]
fn sites_file_gives_rules_to_convert_and_a_bad_path_names_its_line() {
    let product = product();
    let file = product.folder().join("sites.toml");
    let html = b"<script>state = {item: {title: 'Oak skiff'}, offer: {cents: 1250}}</script>";
    let run = |rules: &str| {
        std::fs::write(&file, rules).unwrap();
        product
            .with("SITES_FILE", file.display())
            .run_with_input(&["convert", "--url", "https://chandlery.test/1"], html)
    };
    assert!(run(RULES).stdout.contains("  price: \"12.50\"\n  currency: \"EUR\"\n"));
    let error = run(&RULES.replace("$.item.title", "$.item[title")).stderr;
    assert!(error.contains("line 9") && error.contains("a [ is not closed"), "{error}");
}

#[test]
fn empty_page_with_a_product_in_its_data_is_returned_over_http() {
    let (site, product) = (Site::start(), product());
    let file = product.folder().join("sites.toml");
    std::fs::write(&file, RULES).unwrap();
    site.serve(
        "/",
        "<!doctype html><div id=app></div><script>state = {item: {title: 'Oak skiff'}, offer: {cents: 1250}}</script>"
            .to_owned(),
    );
    let server = product.with("SITES_FILE", file.display()).serve();
    let result = server.crawl_with(&site.url_on("chandlery.test", "/"), json!({"mode": "http"}));
    assert!(super::text(&result, "markdown").contains("# Oak skiff\n\nPrice: 12.50 EUR\n"), "{result}");
}

#[test]
fn named_response_gives_the_price_in_the_browser() {
    let (site, product) = (Site::start(), product());
    let file = product.folder().join("sites.toml");
    std::fs::write(&file, RULES).unwrap();
    let script =
        "<script>state = {item: {title: 'Oak skiff'}}; fetch('/api/price?id=1').then(reply => reply.json())</script>";
    site.serve("/", hermes_test_support::pages::titled_article("Oak skiff", script));
    site.serve("/api/price", Reply::typed("application/json", r#"{"offer": {"cents": 1250}}"#));
    let server = product.with("SITES_FILE", file.display()).serve();
    let markdown = server.markdown(&site.url_on("chandlery.test", "/"), json!({"mode": "browser"}));
    assert!(markdown.contains("  price: \"12.50\"\n  currency: \"EUR\"\n  price_source: \"embedded\"\n"), "{markdown}");
}

#[test]
fn product_page_that_loads_its_price_goes_on_to_the_browser() {
    let (site, product) = (Site::start(), product());
    let file = product.folder().join("sites.toml");
    std::fs::write(&file, RULES).unwrap();
    let script =
        "<script>state = {item: {title: 'Oak skiff'}}; fetch('/api/price?id=1').then(reply => reply.json())</script>";
    site.serve("/skiff", hermes_test_support::pages::titled_article("Oak skiff", script));
    site.serve("/about", hermes_test_support::pages::titled_article("The chandlery", ""));
    site.serve("/api/price", Reply::typed("application/json", r#"{"offer": {"cents": 1250}}"#));
    let server = product.with("SITES_FILE", file.display()).serve();
    let about = server.markdown(&site.url_on("chandlery.test", "/about"), json!({"mode": "auto"}));
    assert!(about.contains("fetch_mode: \"http\""), "{about}");
    let skiff = server.markdown(&site.url_on("chandlery.test", "/skiff"), json!({"mode": "auto"}));
    assert!(skiff.contains("fetch_mode: \"browser\"") && skiff.contains("  price: \"12.50\"\n"), "{skiff}");
}
