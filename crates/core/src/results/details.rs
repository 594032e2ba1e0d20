//! The JSON that a result's row holds beside its columns.
//!
//! This is a stored format, and replicas of different releases share it. Fields are only ever added, and each is read
//! on its own, so that a value from a newer release does not discard the others.

use std::collections::HashMap;

use hermes_store::ResultRow;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::types::{Failure, FailureKind, PageData, SavedImage, Tier, Validators};

#[derive(Default, Serialize)]
pub(super) struct Details {
    pub pinned: Option<Tier>,
    pub warnings: Vec<String>,
    pub failure: Option<Failure>,
    pub validators: Validators,
    pub images: Option<Vec<SavedImage>>,
    pub screenshot: bool,
    pub raw_html: bool,
    pub no_store: bool,
    #[serde(flatten)]
    pub data: PageData,
    pub data_urls: Vec<String>,
}

impl Details {
    pub fn of(row: &ResultRow) -> Self {
        let fields = Fields::of(&row.details);
        Self {
            pinned: fields.get("pinned"),
            warnings: fields.list("warnings"),
            failure: row.error_code.as_deref().map(|code| failure(row, code, &fields.object("failure"))),
            validators: fields.get("validators").unwrap_or_default(),
            images: fields.get::<Vec<&RawValue>>("images").map(|_| fields.list("images")),
            screenshot: fields.get("screenshot").unwrap_or_default(),
            raw_html: fields.get("raw_html").unwrap_or_default(),
            no_store: fields.get("no_store").unwrap_or_default(),
            data: PageData {
                site_links: fields.get("site_links"),
                omitted: fields.list("omitted"),
                next_url: fields.get("next_url"),
                pages: fields.list("pages"),
                links: fields.list("links"),
                anchors: fields.get("anchors"),
            },
            data_urls: fields.list("data_urls"),
        }
    }
}

/// A failure of an unknown kind gets the known kind with the same error code.
fn failure(row: &ResultRow, code: &str, fields: &Fields) -> Failure {
    Failure {
        kind: fields.get("kind").unwrap_or_else(|| FailureKind::with_code(code, row.status_code)),
        cause: fields.get("cause").or_else(|| row.error_message.clone()).unwrap_or_default(),
        status_code: fields.get("status_code").or(row.status_code),
        retry_after_seconds: fields.get("retry_after_seconds"),
        attempts: fields.list("attempts"),
        evidence: fields.get("evidence"),
        error_body: fields.get("error_body"),
        actions: fields.get("actions"),
    }
}

/// The members of a JSON object, not yet parsed.
struct Fields<'a>(HashMap<&'a str, &'a RawValue>);

impl<'a> Fields<'a> {
    fn of(json: &'a str) -> Self {
        Self(serde_json::from_str(json).unwrap_or_default())
    }

    fn get<T: serde::Deserialize<'a>>(&self, name: &str) -> Option<T> {
        let value: &'a RawValue = self.0.get(name)?;
        serde_json::from_str(value.get()).ok()
    }

    fn object(&self, name: &str) -> Self {
        Self(self.get(name).unwrap_or_default())
    }

    /// The items of a list that can be read.
    fn list<T: DeserializeOwned>(&self, name: &str) -> Vec<T> {
        let items: Vec<&RawValue> = self.get(name).unwrap_or_default();
        items.into_iter().filter_map(|item| serde_json::from_str(item.get()).ok()).collect()
    }
}
