//! Reads the XML parts of a zip-based document, with one limit on their total decompressed size.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use roxmltree::{Node, ParsingOptions};
use zip::ZipArchive;

use super::html_builder::metadata_text;
use crate::document::{Error, Metadata};

const MAX_UNPACKED_BYTES: u64 = 50 << 20;
const MAX_NODES: u32 = 3_000_000;
/// Limits the recursion of the readers.
const MAX_DEPTH: usize = 100;

pub(super) struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// `DOCX` or `XLSX`, for messages.
    kind: &'static str,
    budget: u64,
}

/// The parts and URLs that one part refers to.
#[derive(Default)]
pub(super) struct Relationships {
    /// For each id, the last segment of the relationship type, and a part name or an external URL.
    targets: HashMap<String, (String, String)>,
}

impl Relationships {
    /// The target of an element's `r:id`.
    pub fn of(&self, element: Node) -> Option<&str> {
        Some(&self.targets.get(element.attr("id")?)?.1)
    }

    pub fn of_kind(&self, kind: &str) -> Option<&str> {
        self.targets.values().filter(|(known, _)| known == kind).map(|(_, target)| target.as_str()).min()
    }
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8], kind: &'static str) -> Result<Self, Error> {
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| damaged(kind))?;
        Ok(Package { archive, kind, budget: MAX_UNPACKED_BYTES })
    }

    /// The name of the document or workbook part.
    pub fn main_part(&mut self) -> Result<String, Error> {
        self.relationships("")?.of_kind("officeDocument").map(str::to_owned).ok_or_else(|| damaged(self.kind))
    }

    /// Passes the root element of a required part to `read`.
    pub fn required<T>(&mut self, name: &str, read: impl FnOnce(Node) -> T) -> Result<T, Error> {
        self.optional(Some(name), read)?.ok_or_else(|| damaged(self.kind))
    }

    pub fn optional<T>(&mut self, name: Option<&str>, read: impl FnOnce(Node) -> T) -> Result<Option<T>, Error> {
        let Some(index) = name.and_then(|name| self.archive.index_for_name(name)) else { return Ok(None) };
        let bytes = self.unpack(index)?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let options = ParsingOptions { nodes_limit: MAX_NODES, ..ParsingOptions::default() };
        let tree = roxmltree::Document::parse_with_options(&text, options).map_err(|error| match error {
            roxmltree::Error::NodesLimitReached => {
                Error::TooLarge(format!("the {} file has more than {MAX_NODES} elements in one part", self.kind))
            }
            _ => damaged(self.kind),
        })?;
        if tree.descendants().any(|node| !node.has_children() && node.ancestors().nth(MAX_DEPTH).is_some()) {
            return Err(Error::TooLarge(format!("the {} file nests more than {MAX_DEPTH} elements", self.kind)));
        }
        Ok(Some(read(tree.root_element())))
    }

    /// Checks the declared size first, and then the real size, because a zip bomb can declare a false one.
    fn unpack(&mut self, index: usize) -> Result<Vec<u8>, Error> {
        let kind = self.kind;
        let entry = self.archive.by_index(index).map_err(|_| damaged(kind))?;
        let too_large =
            || Error::TooLarge(format!("the {kind} file unpacks to more than {} MiB", MAX_UNPACKED_BYTES >> 20));
        if entry.size() > self.budget {
            return Err(too_large());
        }
        let mut bytes = Vec::new();
        entry.take(self.budget + 1).read_to_end(&mut bytes).map_err(|_| damaged(kind))?;
        self.budget = self.budget.checked_sub(bytes.len() as u64).ok_or_else(too_large)?;
        Ok(bytes)
    }

    pub fn relationships(&mut self, part: &str) -> Result<Relationships, Error> {
        let (folder, file) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
        let relationship = |node: Node| {
            let target = node.attr("Target")?;
            let target =
                if node.attr("TargetMode") == Some("External") { target.to_owned() } else { resolve(folder, target) };
            Some((node.attr("Id")?.to_owned(), (node.attr("Type")?.rsplit('/').next()?.to_owned(), target)))
        };
        let read = |root: Node| Relationships { targets: root.children().filter_map(relationship).collect() };
        Ok(self.optional(Some(&format!("{folder}_rels/{file}.rels")), read)?.unwrap_or_default())
    }

    /// The document properties. They are empty if that part is damaged, since the text can still be read.
    pub fn metadata(&mut self) -> Metadata {
        let read = |root: Node| {
            let property = |name| root.child(name)?.text().and_then(metadata_text);
            Metadata {
                title: property("title"),
                description: property("subject").or_else(|| property("description")),
                author: property("creator"),
                published: property("created").filter(|time| chrono::DateTime::parse_from_rfc3339(time).is_ok()),
                language: property("language"),
                product: None,
            }
        };
        self.optional(Some("docProps/core.xml"), read).ok().flatten().unwrap_or_default()
    }
}

fn damaged(kind: &str) -> Error {
    Error::Unreadable(format!("the {kind} file is cut short or damaged"))
}

fn resolve(folder: &str, target: &str) -> String {
    let mut path: Vec<&str> = Vec::new();
    for segment in if target.starts_with('/') { "" } else { folder }.split('/').chain(target.split('/')) {
        match segment {
            "" | "." => {}
            ".." => drop(path.pop()),
            _ => path.push(segment),
        }
    }
    path.join("/")
}

/// Access by local name, since strict and transitional Office XML differ only in namespaces.
pub(super) trait Xml<'a>: Sized {
    fn name(self) -> &'a str;
    fn attr(self, name: &str) -> Option<&'a str>;
    fn all(self, name: &'static str) -> impl Iterator<Item = Self>;

    fn child(self, name: &'static str) -> Option<Self> {
        self.all(name).next()
    }

    /// The `val` of a child, which is how Word writes nearly every property.
    fn value(self, name: &'static str) -> Option<&'a str> {
        self.child(name)?.attr("val")
    }

    /// Whether a boolean attribute is true.
    fn flag(self, name: &str) -> bool {
        matches!(self.attr(name), Some("1" | "true"))
    }

    fn number(self, name: &'static str) -> Option<u32> {
        self.value(name)?.parse().ok()
    }
}

impl<'a, 'input: 'a> Xml<'a> for Node<'a, 'input> {
    fn name(self) -> &'a str {
        self.tag_name().name()
    }

    fn attr(self, name: &str) -> Option<&'a str> {
        self.attributes().find(|attribute| attribute.name() == name).map(|attribute| attribute.value())
    }

    fn all(self, name: &'static str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.name() == name)
    }
}
