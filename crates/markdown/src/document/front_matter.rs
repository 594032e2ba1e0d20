//! The YAML that opens a stored document.
//!
//! Every value is one double-quoted line, so nothing that a page says can add, end or change a field.

use std::fmt::Write;

use chrono::{DateTime, SecondsFormat, Utc};

use crate::document::Document;
use crate::text::is_invisible;

/// How a document was obtained. A saved file has none of it but perhaps a URL.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs, reason = "the fields are the front matter's, by the same names")]
pub struct Provenance<'a> {
    pub job_id: Option<&'a str>,
    pub source_url: Option<&'a str>,
    pub final_url: Option<&'a str>,
    pub fetched_at: Option<DateTime<Utc>>,
    pub fetch_mode: Option<&'a str>,
    pub status_code: Option<u16>,
}

impl Document {
    /// The whole document: front matter, then the body.
    pub fn with_front_matter(&self, provenance: &Provenance) -> String {
        let metadata = &self.metadata;
        let mut yaml = Yaml(String::with_capacity(self.body.len() + 1024));
        yaml.0.push_str("---\nuntrusted_external_content: true\n");
        yaml.text("job_id", provenance.job_id);
        yaml.text("source_url", provenance.source_url);
        yaml.text("final_url", provenance.final_url);
        yaml.always("title", metadata.title.as_deref());
        yaml.text(
            "fetched_at",
            provenance.fetched_at.map(|at| at.to_rfc3339_opts(SecondsFormat::Secs, true)).as_deref(),
        );
        yaml.text("fetch_mode", provenance.fetch_mode);
        yaml.number("status_code", provenance.status_code.map(u64::from));
        yaml.always("content_language", metadata.language.as_deref());
        yaml.text("description", metadata.description.as_deref());
        yaml.text("author", metadata.author.as_deref());
        yaml.text("published", metadata.published.as_deref());
        if let Some(product) = &metadata.product {
            yaml.0.push_str("product:\n");
            yaml.text("  name", product.name.as_deref());
            yaml.text("  price", product.price.as_deref());
            yaml.text("  currency", product.currency.as_deref());
            yaml.text("  list_price", product.list_price.as_deref());
            yaml.text("  availability", product.availability.as_deref());
            yaml.text("  brand", product.brand.as_deref());
            yaml.text("  sku", product.sku.as_deref());
            yaml.text("  gtin", product.gtin.as_deref());
            yaml.text("  rating", product.rating.as_deref());
            yaml.number("  review_count", product.review_count);
            yaml.text("  image", product.image.as_deref());
        }
        yaml.0 + "---\n\n" + &self.body
    }
}

struct Yaml(String);

impl Yaml {
    fn number(&mut self, key: &str, value: Option<u64>) {
        if let Some(value) = value {
            _ = writeln!(self.0, "{key}: {value}");
        }
    }

    /// For the fields that programs expect in every document.
    fn always(&mut self, key: &str, value: Option<&str>) {
        match value {
            Some(_) => self.text(key, value),
            None => _ = writeln!(self.0, "{key}: null"),
        }
    }

    fn text(&mut self, key: &str, value: Option<&str>) {
        let Some(value) = value else { return };
        _ = write!(self.0, "{key}: \"");
        for c in value.chars().filter(|&c| !is_invisible(c)) {
            match c {
                '"' | '\\' => self.0.extend(['\\', c]),
                // Some readers split a document at the first three dashes, wherever they stand.
                '-' if self.0.ends_with("--") => self.0.push_str("\\u002D"),
                _ if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}') => {
                    _ = write!(self.0, "\\u{:04X}", c as u32)
                }
                _ => self.0.push(c),
            }
        }
        self.0.push_str("\"\n");
    }
}
