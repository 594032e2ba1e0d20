//! The YAML front matter at the start of a stored document.
//!
//! Every value is one double-quoted line, so a page's text cannot add, end or change a field.

use std::fmt::Write;

use chrono::{DateTime, SecondsFormat, Utc};
use url::Url;

use super::omitted::Omitted;
use super::types::Document;
use crate::text::is_invisible;

/// How a document was obtained. A converted file has at most a URL.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs, reason = "each field is the front matter's field of the same name")]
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
        if self.incomplete {
            yaml.0.push_str("status: PARTIAL\n");
        }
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
        yaml.text("next_url", self.next_url.as_ref().map(Url::as_str));
        yaml.kinds(&self.omitted);
        if let Some(product) = &metadata.product {
            yaml.0.push_str("product:\n");
            yaml.text("  name", product.name.as_deref());
            yaml.text("  price", product.price.as_deref());
            yaml.text("  price_max", product.price_max.as_deref());
            yaml.text("  currency", product.currency.as_deref());
            yaml.text("  list_price", product.list_price.as_deref());
            yaml.text("  price_source", product.price_source.map(|source| source.as_str()));
            yaml.text("  availability", product.availability.as_deref());
            yaml.text("  brand", product.brand.as_deref());
            yaml.text("  sku", product.sku.as_deref());
            yaml.text("  gtin", product.gtin.as_deref());
            yaml.text("  rating", product.rating.as_deref());
            yaml.number("  review_count", product.review_count);
            yaml.text("  image", product.image.as_deref());
            if !product.variants.is_empty() {
                yaml.0.push_str("  variants:\n");
            }
            for variant in &product.variants {
                yaml.text("    - name", Some(&variant.name));
                yaml.text("      price", variant.price.as_deref());
                yaml.text("      availability", variant.availability.as_deref());
                yaml.text("      sku", variant.sku.as_deref());
            }
            if !product.specifications.is_empty() {
                yaml.0.push_str("  specifications:\n");
            }
            for (label, value) in &product.specifications {
                yaml.0.push_str("    ");
                yaml.quoted(label);
                yaml.text("", Some(value));
            }
        }
        yaml.0 + "---\n\n" + &self.body
    }
}

/// Splits a stored document into its front matter, with the blank line after it, and its body.
pub fn split_front_matter(document: &str) -> (&str, &str) {
    const END: &str = "\n---\n\n";
    let end = document.starts_with("---\n").then(|| document.find(END)).flatten();
    document.split_at(end.map_or(0, |at| at + END.len()))
}

/// Replaces the values of top-level text fields in a stored document. Fields that it does not have are not added.
pub fn replace_front_matter_fields(document: &str, fields: &[(&str, &str)]) -> String {
    let (front_matter, body) = split_front_matter(document);
    let mut yaml = Yaml(String::with_capacity(document.len()));
    for line in front_matter.split_inclusive('\n') {
        match fields.iter().find(|(key, _)| line.split_once(':').is_some_and(|(own, _)| own == *key)) {
            Some((key, value)) => yaml.text(key, Some(value)),
            None => yaml.0.push_str(line),
        }
    }
    yaml.0 + body
}

struct Yaml(String);

impl Yaml {
    /// Lists each kind of omitted content once.
    fn kinds(&mut self, omitted: &[Omitted]) {
        let mut kinds: Vec<&str> = omitted.iter().map(|entry| entry.kind.as_str()).collect();
        kinds.sort_unstable();
        kinds.dedup();
        if !kinds.is_empty() {
            _ = writeln!(self.0, "omitted: [{}]", kinds.join(", "));
        }
    }

    fn number(&mut self, key: &str, value: Option<u64>) {
        if let Some(value) = value {
            _ = writeln!(self.0, "{key}: {value}");
        }
    }

    /// Writes `null` for a missing value, because programs expect the field in every document.
    fn always(&mut self, key: &str, value: Option<&str>) {
        match value {
            Some(_) => self.text(key, value),
            None => _ = writeln!(self.0, "{key}: null"),
        }
    }

    fn text(&mut self, key: &str, value: Option<&str>) {
        let Some(value) = value else { return };
        _ = write!(self.0, "{key}: ");
        self.quoted(value);
        self.0.push('\n');
    }

    fn quoted(&mut self, value: &str) {
        self.0.push('"');
        for c in value.chars().filter(|&c| !is_invisible(c)) {
            match c {
                '"' | '\\' => self.0.extend(['\\', c]),
                // Some parsers end the front matter at the first three dashes, even inside a value.
                '-' if self.0.ends_with("--") => self.0.push_str("\\u002D"),
                _ if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}') => {
                    _ = write!(self.0, "\\u{:04X}", c as u32)
                }
                _ => self.0.push(c),
            }
        }
        self.0.push('"');
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::omitted::OmittedKind;

    #[test]
    fn a_partial_document_says_so_and_lists_each_omitted_kind_once() {
        let omitted = [OmittedKind::Frame, OmittedKind::Comments, OmittedKind::Frame].map(Omitted::new).to_vec();
        let text =
            Document { incomplete: true, omitted, ..Document::default() }.with_front_matter(&Provenance::default());
        assert!(text.contains("\nstatus: PARTIAL\n") && text.contains("\nomitted: [comments, frame]\n"), "{text}");
    }

    #[test]
    fn replacing_a_field_quotes_it_and_leaves_the_body_alone() {
        let document = "---\njob_id: \"a\"\n---\n\njob_id: b\n---\n\n";
        let replaced = replace_front_matter_fields(document, &[("job_id", "x\"\ny"), ("title", "z")]);
        assert_eq!(split_front_matter(&replaced), ("---\njob_id: \"x\\\"\\u000Ay\"\n---\n\n", "job_id: b\n---\n\n"));
    }
}
