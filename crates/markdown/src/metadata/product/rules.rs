//! The `[site.product]` table of a site definition, which says where that site's pages keep each fact.
//!
//! `docs/products.md` describes the format.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::path::Path;
use crate::html::Selector;

/// Stands for the product's SKU in a selector.
pub(super) const SKU: &str = "{sku}";

/// What is known about the shop that a page belongs to.
#[derive(Clone, Debug, Default)]
pub struct Shop {
    /// Where its pages keep a product's facts.
    pub rules: Option<Arc<ProductRules>>,
    /// The bodies of the responses that the rules name, in the order in which the browser received them.
    pub responses: Vec<String>,
}

/// Where a site's product pages keep each fact.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProductRules {
    /// Parts of the URLs of JSON responses that are read like the page's script data.
    #[serde(default, deserialize_with = "texts")]
    pub responses: Vec<String>,
    /// Only the scripts that contain one of these texts are read. By default all are.
    #[serde(default, deserialize_with = "texts")]
    pub(super) scripts: Vec<String>,
    /// The currency of a price whose sign does not tell it.
    #[serde(default, deserialize_with = "currency")]
    pub(super) currency: Option<String>,
    /// The same for each domain of a site that has several.
    #[serde(default)]
    pub(super) currencies: BTreeMap<String, Code>,
    /// A page on which this finds nothing is not a product page.
    pub(super) name: Sources,
    #[serde(default)]
    pub(super) price: Sources,
    #[serde(default)]
    pub(super) price_max: Sources,
    #[serde(default)]
    pub(super) list_price: Sources,
    #[serde(default)]
    pub(super) availability: Sources,
    #[serde(default)]
    pub(super) sold_out: Sources,
    #[serde(default)]
    pub(super) sku: Sources,
    #[serde(default)]
    pub(super) brand: Sources,
    #[serde(default)]
    pub(super) rating: Sources,
    #[serde(default)]
    pub(super) review_count: Sources,
    #[serde(default)]
    pub(super) image: Sources,
    pub(super) variants: Option<VariantRules>,
    #[serde(default)]
    pub(super) specifications: Vec<SpecificationRules>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct VariantRules {
    pub(super) each: Sources,
    #[serde(default)]
    pub(super) name: Sources,
    pub(super) options: Option<OptionRules>,
    #[serde(default)]
    pub(super) sku: Sources,
    #[serde(default)]
    pub(super) price: Sources,
    #[serde(default)]
    pub(super) list_price: Sources,
    #[serde(default)]
    pub(super) availability: Sources,
}

/// Names a variant whose options are given as codes, in the form `group:value;group:value`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct OptionRules {
    pub(super) codes: Sources,
    pub(super) groups: Sources,
    pub(super) group_code: Sources,
    pub(super) values: Sources,
    pub(super) value_code: Sources,
    pub(super) value_name: Sources,
}

/// With `each` alone, the text of each item is `label: value`. Without it, each label takes the value that follows it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SpecificationRules {
    #[serde(default)]
    pub(super) each: Sources,
    #[serde(default)]
    pub(super) label: Sources,
    #[serde(default)]
    pub(super) value: Sources,
}

/// An ISO 4217 currency code.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Code(pub(super) String);

impl TryFrom<String> for Code {
    type Error = String;

    fn try_from(text: String) -> Result<Code, String> {
        let code = text.trim().to_ascii_uppercase();
        let is_code = code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_uppercase());
        is_code.then_some(Code(code)).ok_or(format!("{text:?} is not a currency code such as EUR"))
    }
}

fn currency<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    Ok(Some(Code::deserialize(input)?.0))
}

/// The places where a fact can be, in the order in which they are tried.
#[derive(Debug, Default)]
pub(super) struct Sources(pub(super) Vec<Source>);

#[derive(Debug)]
pub(super) enum Source {
    /// A path into the script data. The number is how many digits of a whole amount are decimals.
    Json(Path, usize),
    /// A valid CSS selector, in which [`SKU`] may occur, and the attribute to read in place of the text.
    Css(String, Option<String>),
}

impl Source {
    fn parse(text: &str) -> Result<Source, String> {
        if text.starts_with(['$', '@']) {
            let (path, decimals) =
                text.strip_suffix("/ 100").or(text.strip_suffix("/100")).map_or((text, 0), |path| (path, 2));
            let path =
                path.trim_end().parse().map_err(|error| format!("{text:?} is not a valid JSON path: {error}"))?;
            return Ok(Source::Json(path, decimals));
        }
        let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'));
        let (css, attribute) = match text.rsplit_once(" @").filter(|(_, name)| is_name(name)) {
            Some((css, name)) => (css, Some(name.to_ascii_lowercase())),
            None => (text, None),
        };
        css.replace(SKU, "a")
            .parse::<Selector>()
            .map_err(|error| format!("{text:?} is {error}. A JSON path starts with $"))?;
        Ok(Source::Css(css.to_owned(), attribute))
    }
}

impl<'de> Deserialize<'de> for Sources {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let sources = texts(input)?.iter().map(|text| Source::parse(text)).collect::<Result<_, _>>();
        sources.map(Sources).map_err(Error::custom)
    }
}

/// Reads one string or a list of them.
fn texts<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    struct Texts;

    impl<'de> Visitor<'de> for Texts {
        type Value = Vec<String>;

        fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
            formatter.write_str("a string or a list of strings")
        }

        fn visit_str<E: Error>(self, text: &str) -> Result<Vec<String>, E> {
            let text = Some(text.trim()).filter(|text| !text.is_empty());
            Ok(vec![text.ok_or_else(|| E::custom("the string is empty. Remove it, or give it a value"))?.to_owned()])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<String>, A::Error> {
            let mut texts = Vec::new();
            while let Some(text) = list.next_element::<String>()? {
                texts.extend(Texts.visit_str::<A::Error>(&text)?);
            }
            Ok(texts)
        }
    }

    input.deserialize_any(Texts)
}
