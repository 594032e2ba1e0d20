//! A single-page app built on Vue, which `scripts/setup.sh` installs.

use std::time::Duration;

use serde_json::json;

use crate::pages::{PARAGRAPH, document};
use crate::{Reply, Site};

/// The last words that the shop draws, after all its requests.
pub const LAST_WORDS: &str = "Trees are delivered bare-rooted between November and March.";

/// Serves the shop at `/`, with 60 trees. Each of its two API calls takes `latency`.
pub fn serve(site: &Site, latency: Duration) {
    let vue = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/tools/vue/node_modules/vue/dist/vue.global.prod.js");
    let vue = std::fs::read_to_string(vue).expect("Vue is not installed: run scripts/test once to install it");
    let script = |source: &str| Reply::typed("text/javascript; charset=utf-8", source);
    let api = |value: serde_json::Value| Reply::typed("application/json", value.to_string()).after(latency);
    let trees = (1..=60).map(|row| json!({"name": format!("Pippin {row}"), "row": row, "price": format!("{row}.50")}));
    let scripts = r#"<script defer src="/vue.js"></script><script defer src="/shop.js"></script>"#;
    site.serve("/", document("Shop", scripts, r#"<div id="app"></div>"#))
        .serve("/vue.js", script(&vue))
        .serve("/shop.js", script(include_str!("vue_shop.js")))
        .serve(
            "/delivery.js",
            script(&format!("export default {{ template: '<h2>Delivery</h2><p>{LAST_WORDS}</p>' }}")),
        )
        .serve("/api/shop", api(json!({"title": "Tree nursery", "about": PARAGRAPH, "list": "/api/trees"})))
        .serve("/api/trees", api(trees.collect()));
}
