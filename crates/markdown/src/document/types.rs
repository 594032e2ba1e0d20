//! What a conversion gives, whatever the format was.

use serde::{Deserialize, Serialize};
use url::Url;

/// A converted page or file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    /// What the source says about itself.
    pub metadata: Metadata,
    /// GitHub-flavoured Markdown, without front matter.
    pub body: String,
    /// The images of the content, in order and without repeats, whether or not the body links them.
    pub images: Vec<Url>,
    /// What a reader should know about the conversion.
    pub warnings: Vec<String>,
    /// Part of the text is probably missing, and a warning says why.
    pub incomplete: bool,
}

/// What a page or file says about itself. All of it is untrusted text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metadata {
    /// The title, without the site's name.
    pub title: Option<String>,
    /// The summary that the page declares.
    pub description: Option<String>,
    /// Who wrote it.
    pub author: Option<String>,
    /// When it was published, in ISO 8601.
    pub published: Option<String>,
    /// A BCP 47 language tag.
    pub language: Option<String>,
    /// The product that the page is about.
    pub product: Option<Product>,
}

/// A page's own product. Amounts are plain decimal strings, such as `1299.00`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields are the front matter's, by the same names")]
pub struct Product {
    pub name: Option<String>,
    pub price: Option<String>,
    pub currency: Option<String>,
    pub list_price: Option<String>,
    pub availability: Option<String>,
    pub brand: Option<String>,
    pub sku: Option<String>,
    pub gtin: Option<String>,
    pub rating: Option<String>,
    pub review_count: Option<u64>,
    pub image: Option<String>,
}
