//! Resolves the formatting of a paragraph or a run from its own properties and its inherited styles.

use std::collections::HashMap;

use roxmltree::Node;

use crate::formats::package::Xml;
use crate::formats::raised_text::MIN_RAISE;
use crate::formats::symbols::Font;

/// Styles can be based on each other in a cycle.
const MAX_INHERITANCE: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Body,
    Heading(u32),
    Quotation,
    Code,
}

/// What is behind text.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fill {
    Solid([u8; 3]),
    /// A pattern, a highlight, a drawing or a table style.
    Unknown,
}

impl Default for Fill {
    fn default() -> Self {
        Fill::Solid([255; 3])
    }
}

impl Fill {
    pub fn parse(hex: &str) -> Fill {
        colour(hex).map_or(Fill::Unknown, Fill::Solid)
    }

    /// The fill that the properties of a run, a paragraph, a cell or a table set.
    pub fn of(properties: Node) -> Option<Fill> {
        if properties.value("highlight").is_some_and(|name| !matches!(name, "none" | "white")) {
            return Some(Fill::Unknown);
        }
        let shading = properties.child("shd")?;
        match (shading.attr("val"), shading.attr("fill")) {
            (Some("nil"), _) | (Some("clear") | None, Some("auto") | None) => None,
            (Some("clear") | None, Some(fill)) => Some(Fill::parse(fill)),
            _ => Some(Fill::Unknown),
        }
    }
}

fn colour(hex: &str) -> Option<[u8; 3]> {
    let [_, red, green, blue] = u32::from_str_radix(hex, 16).ok()?.to_be_bytes();
    Some([red, green, blue])
}

/// The properties that Markdown can show. `None` inherits.
#[derive(Clone, Copy, Default)]
pub(super) struct Formatting {
    pub role: Option<Role>,
    pub list: Option<u32>,
    pub list_level: Option<u32>,
    pub hidden: Option<bool>,
    pub bold: Option<bool>,
    pub italic: Option<bool>,
    pub struck: Option<bool>,
    pub monospace: Option<bool>,
    pub font: Option<Font>,
    /// `Some(None)` is the automatic colour, which always contrasts with the background.
    pub colour: Option<Option<[u8; 3]>>,
    pub fill: Option<Fill>,
    /// `sup`, `sub`, or empty for the baseline.
    pub script: Option<&'static str>,
}

impl Formatting {
    /// The properties that a paragraph, a run or a style sets directly.
    fn of(owner: Node) -> Formatting {
        let (paragraph, run) = (owner.child("pPr"), owner.child("rPr"));
        let list = paragraph.and_then(|paragraph| paragraph.child("numPr"));
        let switch = |name| run?.switch(name);
        let fonts = run.and_then(|run| run.child("rFonts"));
        let font = fonts.and_then(|fonts| fonts.attr("ascii").or(fonts.attr("hAnsi")));
        // A theme font overrides a named one, and is never a symbol font.
        let themed = fonts.and_then(|fonts| fonts.attr("asciiTheme")).map(|_| Font::Ordinary);
        // The size is in half points.
        let unreadable = run.and_then(|run| run.number("sz")).is_some_and(|size| size <= 2);
        let is_raised = run.and_then(|run| run.number("position")).is_some_and(|raise| raise as usize >= MIN_RAISE);
        Formatting {
            role: paragraph.and_then(|paragraph| paragraph.number("outlineLvl")).map(|level| match level {
                0..9 => Role::Heading(level + 1),
                _ => Role::Body,
            }),
            list: list.and_then(|list| list.number("numId")),
            list_level: list.and_then(|list| list.number("ilvl")),
            hidden: unreadable.then_some(true).or(switch("vanish")),
            bold: switch("b"),
            italic: switch("i"),
            struck: switch("strike").max(switch("dstrike")),
            monospace: font
                .map(|font| ["Courier", "Consolas", " Mono", "Menlo"].iter().any(|name| font.contains(name))),
            colour: run.and_then(|run| run.value("color")).map(colour),
            fill: run.and_then(Fill::of).or(paragraph.and_then(Fill::of)),
            font: themed.or(font.map(Font::named)),
            script: match run.and_then(|run| run.value("vertAlign")) {
                Some("superscript") => Some("sup"),
                Some("subscript") => Some("sub"),
                _ if is_raised => Some("sup"),
                baseline => baseline.map(|_| ""),
            },
        }
    }

    fn or(self, base: Formatting) -> Formatting {
        Formatting {
            role: self.role.or(base.role),
            list: self.list.or(base.list),
            list_level: self.list_level.or(base.list_level),
            hidden: self.hidden.or(base.hidden),
            bold: self.bold.or(base.bold),
            italic: self.italic.or(base.italic),
            struck: self.struck.or(base.struck),
            monospace: self.monospace.or(base.monospace),
            colour: self.colour.or(base.colour),
            fill: self.fill.or(base.fill),
            font: self.font.or(base.font),
            script: self.script.or(base.script),
        }
    }
}

/// Each style's formatting and the style that it is based on, by id.
#[derive(Default)]
pub(super) struct Styles(HashMap<String, (Formatting, Option<String>)>);

impl Styles {
    pub fn read(root: Node) -> Styles {
        let style = |style: Node| {
            let mut own = Formatting::of(style);
            // A table style shades some rows or columns, which this does not work out.
            if style.attr("type") == Some("table")
                && style.descendants().filter_map(Fill::of).any(|fill| fill != Fill::default())
            {
                own.fill = Some(Fill::Unknown);
            }
            // A built-in style's id is translated, and its name is not.
            let name = style.value("name").unwrap_or_default().to_lowercase();
            let role = match name.as_str() {
                "title" => Some(Role::Heading(1)),
                "quote" | "intense quote" | "quotations" | "block text" => Some(Role::Quotation),
                "source code" | "code" | "preformatted text" | "html preformatted" => Some(Role::Code),
                _ => name.strip_prefix("heading ").and_then(|level| level.parse().ok()).map(Role::Heading),
            };
            let base = style.value("basedOn").map(str::to_owned);
            Some((style.attr("styleId")?.to_owned(), (Formatting { role: role.or(own.role), ..own }, base)))
        };
        Styles(root.all("style").filter_map(style).collect())
    }

    pub fn paragraph(&self, paragraph: Node) -> Formatting {
        self.inherit(
            Formatting::of(paragraph),
            paragraph.child("pPr").and_then(|properties| properties.value("pStyle")),
        )
    }

    /// A run does not inherit bold or italic from its paragraph style, because that is typography and not emphasis.
    pub fn run(&self, run: Node, paragraph: Formatting) -> Formatting {
        let own = self.inherit(Formatting::of(run), run.child("rPr").and_then(|properties| properties.value("rStyle")));
        own.or(Formatting {
            hidden: paragraph.hidden,
            struck: paragraph.struck,
            font: paragraph.font,
            colour: paragraph.colour,
            fill: paragraph.fill,
            ..Formatting::default()
        })
    }

    pub fn has_shading(&self, table_style: &str) -> bool {
        self.inherit(Formatting::default(), Some(table_style)).fill.is_some()
    }

    fn inherit(&self, own: Formatting, style: Option<&str>) -> Formatting {
        let chain = std::iter::successors(style.and_then(|id| self.0.get(id)), |(_, base)| self.0.get(base.as_ref()?));
        chain.take(MAX_INHERITANCE).fold(own, |formatting, (base, _)| formatting.or(*base))
    }
}
