//! Reads the XML parts of a zip-based document, with one limit on their total decompressed size.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use encoding_rs::UTF_8;
use roxmltree::{Node, ParsingOptions};
use zip::ZipArchive;

use super::html_builder::metadata_text;
use super::truncated_xml::{close_after_last, local_name};
use crate::document::{Error, Metadata};

const MAX_UNPACKED_BYTES: u64 = 50 << 20;
/// How much of a long document body or sheet is read.
const MAX_BEGINNING_BYTES: u64 = 24 << 20;
/// Each use of a link repeats its target.
const MAX_TARGET_BYTES: usize = 8192;
const MAX_NODES: u32 = 3_000_000;
/// Limits the recursion of the readers.
const MAX_DEPTH: usize = 100;

pub(super) struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// The name of the format, for messages.
    kind: &'static str,
    budget: u64,
    /// [`Package::beginning`] has left out the end of a part.
    pub is_truncated: bool,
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

    pub fn all_of_kind<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a str> {
        self.targets.values().filter(move |(known, _)| known == kind).map(|(_, target)| target.as_str())
    }

    pub fn of_kind(&self, kind: &'static str) -> Option<&str> {
        self.all_of_kind(kind).min()
    }
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8], kind: &'static str) -> Result<Self, Error> {
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| damaged(kind))?;
        Ok(Package { archive, kind, budget: MAX_UNPACKED_BYTES, is_truncated: false })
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
        let bytes = name.map(|name| self.bytes(name)).transpose()?.flatten();
        bytes.map(|bytes| self.parse(&UTF_8.decode(&bytes).0, read)).transpose()
    }

    /// Like [`Self::required`], but a part that is too long is cut after a paragraph or a row.
    pub fn beginning<T>(&mut self, name: &str, read: impl FnOnce(Node) -> T) -> Result<T, Error> {
        let index = self.archive.index_for_name(name).ok_or_else(|| damaged(self.kind))?;
        let (bytes, is_whole) = self.unpack(index, MAX_BEGINNING_BYTES)?;
        let (text, ..) = UTF_8.decode(&bytes);
        if is_whole && memchr::memchr_iter(b'<', &bytes).count() < MAX_NODES as usize / 2 {
            return self.parse(&text, read);
        }
        let is_unit = |name: &str, ancestors: &[&str]| match ancestors.last() {
            Some(parent) => matches!(name, "row" | "tr") || local_name(parent) == "body",
            None => true,
        };
        let start = close_after_last(&text, MAX_NODES as usize - 1, is_unit).ok_or_else(|| self.too_large())?;
        self.is_truncated |= !text.starts_with(&start);
        self.parse(&start, read)
    }

    fn parse<T>(&self, text: &str, read: impl FnOnce(Node) -> T) -> Result<T, Error> {
        let options = ParsingOptions { nodes_limit: MAX_NODES, ..ParsingOptions::default() };
        let tree = roxmltree::Document::parse_with_options(text, options).map_err(|error| match error {
            roxmltree::Error::NodesLimitReached => {
                Error::TooLarge(format!("the {} file has more than {MAX_NODES} elements in one part", self.kind))
            }
            _ => damaged(self.kind),
        })?;
        if tree.descendants().any(|node| !node.has_children() && node.ancestors().nth(MAX_DEPTH).is_some()) {
            return Err(Error::TooLarge(format!("the {} file nests more than {MAX_DEPTH} elements", self.kind)));
        }
        Ok(read(tree.root_element()))
    }

    /// The content of a part, if there is one of that name.
    pub fn bytes(&mut self, name: &str) -> Result<Option<Vec<u8>>, Error> {
        let Some(index) = self.archive.index_for_name(name) else { return Ok(None) };
        let (bytes, is_whole) = self.unpack(index, MAX_UNPACKED_BYTES)?;
        if is_whole { Ok(Some(bytes)) } else { Err(self.too_large()) }
    }

    /// Decompresses at most `limit` bytes, whatever size the entry declares, and says whether that was all of it.
    fn unpack(&mut self, index: usize, limit: u64) -> Result<(Vec<u8>, bool), Error> {
        let (kind, limit) = (self.kind, limit.min(self.budget));
        let entry = self.archive.by_index(index).map_err(|_| damaged(kind))?;
        let mut bytes = Vec::new();
        let length = entry.take(limit + 1).read_to_end(&mut bytes).map_err(|_| damaged(kind))? as u64;
        self.budget = self.budget.saturating_sub(length);
        Ok((bytes, length <= limit))
    }

    fn too_large(&self) -> Error {
        Error::TooLarge(format!("the {} file unpacks to more than {} MiB", self.kind, MAX_UNPACKED_BYTES >> 20))
    }

    pub fn relationships(&mut self, part: &str) -> Result<Relationships, Error> {
        let (folder, file) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
        let relationship = |node: Node| {
            let target = node.attr("Target").filter(|target| target.len() <= MAX_TARGET_BYTES)?;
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
            // OpenDocument has one more level around the same Dublin Core elements.
            let property = |name| root.child("meta").unwrap_or(root).child(name)?.text().and_then(metadata_text);
            Metadata {
                title: property("title"),
                description: property("subject").or_else(|| property("description")),
                author: property("initial-creator").or_else(|| property("creator")),
                published: property("created").filter(|time| chrono::DateTime::parse_from_rfc3339(time).is_ok()),
                language: property("language"),
                product: None,
            }
        };
        let name =
            ["docProps/core.xml", "meta.xml"].into_iter().find(|name| self.archive.index_for_name(name).is_some());
        self.optional(name, read).ok().flatten().unwrap_or_default()
    }
}

fn damaged(kind: &str) -> Error {
    Error::Unreadable(format!("the {kind} file is cut short or damaged"))
}

/// The name of the part that `target` refers to from `folder`.
pub(super) fn resolve(folder: &str, target: &str) -> String {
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

    /// Whether a property such as `<b/>` or `<b val="0"/>` is on, if it is present.
    fn switch(self, name: &'static str) -> Option<bool> {
        Some(!matches!(self.child(name)?.attr("val"), Some("0" | "false" | "off")))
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
