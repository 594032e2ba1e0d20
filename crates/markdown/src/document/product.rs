//! The product that a page is about. `docs/products.md` defines the fields.

use serde::{Deserialize, Serialize};

/// A page's own product. Amounts are plain decimal strings, such as `1299.00`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[expect(missing_docs, reason = "the fields have the same names in the front matter")]
pub struct Product {
    pub name: Option<String>,
    pub price: Option<String>,
    pub price_max: Option<String>,
    pub currency: Option<String>,
    pub list_price: Option<String>,
    pub price_source: Option<PriceSource>,
    pub availability: Option<String>,
    pub brand: Option<String>,
    pub sku: Option<String>,
    pub gtin: Option<String>,
    pub rating: Option<String>,
    pub review_count: Option<u64>,
    pub image: Option<String>,
    pub variants: Vec<Variant>,
    /// Labels and their values, in page order. No label occurs twice.
    pub specifications: Vec<(String, String)>,
}

/// One version of a product, such as a size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields have the same names in the front matter")]
pub struct Variant {
    pub name: String,
    pub price: Option<String>,
    pub availability: Option<String>,
    pub sku: Option<String>,
}

/// Where a price was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PriceSource {
    /// JSON-LD, microdata, RDFa or Open Graph.
    Declared,
    /// The data in the page's scripts, or in a response that it loaded.
    Embedded,
    /// The text that the page shows.
    Visible,
}

impl PriceSource {
    /// Its name in the front matter.
    pub fn as_str(self) -> &'static str {
        match self {
            PriceSource::Declared => "declared",
            PriceSource::Embedded => "embedded",
            PriceSource::Visible => "visible",
        }
    }
}
