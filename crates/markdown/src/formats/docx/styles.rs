//! What a paragraph or a run is, from its own properties and the styles that it inherits.

use std::collections::HashMap;

use roxmltree::Node;

use super::symbols::Font;
use crate::formats::package::Xml;

/// Styles can be based on each other in a circle.
const MAX_INHERITANCE: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Body,
    Heading(u32),
    Quotation,
    Code,
}

/// The properties that Markdown can show. `None` inherits.
#[derive(Clone, Copy, Default)]
pub(super) struct Visibility {
    pub role: Option<Role>,
    pub list: Option<u32>,
    pub list_level: Option<u32>,
    pub hidden: Option<bool>,
    pub bold: Option<bool>,
    pub italic: Option<bool>,
    pub struck: Option<bool>,
    pub monospace: Option<bool>,
    pub font: Option<Font>,
    /// `sup`, `sub`, or empty for the baseline.
    pub script: Option<&'static str>,
}

impl Visibility {
    /// What the properties of a paragraph, a run or a style say themselves.
    fn of(owner: Node) -> Visibility {
        let (paragraph, run) = (owner.child("pPr"), owner.child("rPr"));
        let list = paragraph.and_then(|paragraph| paragraph.child("numPr"));
        let switch = |name| Some(!matches!(run?.child(name)?.attr("val"), Some("0" | "false" | "off")));
        let fonts = run.and_then(|run| run.child("rFonts"));
        let font = fonts.and_then(|fonts| fonts.attr("ascii").or(fonts.attr("hAnsi")));
        // A theme's font outranks a named one, and is never a symbol font.
        let themed = fonts.and_then(|fonts| fonts.attr("asciiTheme")).map(|_| Font::Ordinary);
        // In half points.
        let unreadable = run.and_then(|run| run.number("sz")).is_some_and(|size| size <= 2);
        Visibility {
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
            font: themed.or(font.map(Font::named)),
            script: run.and_then(|run| run.value("vertAlign")).map(|position| match position {
                "superscript" => "sup",
                "subscript" => "sub",
                _ => "",
            }),
        }
    }

    fn or(self, base: Visibility) -> Visibility {
        Visibility {
            role: self.role.or(base.role),
            list: self.list.or(base.list),
            list_level: self.list_level.or(base.list_level),
            hidden: self.hidden.or(base.hidden),
            bold: self.bold.or(base.bold),
            italic: self.italic.or(base.italic),
            struck: self.struck.or(base.struck),
            monospace: self.monospace.or(base.monospace),
            font: self.font.or(base.font),
            script: self.script.or(base.script),
        }
    }
}

/// Each style's look and the style that it is based on, by id.
#[derive(Default)]
pub(super) struct Styles(HashMap<String, (Visibility, Option<String>)>);

impl Styles {
    pub fn read(root: Node) -> Styles {
        let style = |style: Node| {
            let own = Visibility::of(style);
            // A built-in style's id is translated, and its name is not.
            let name = style.value("name").unwrap_or_default().to_lowercase();
            let role = match name.as_str() {
                "title" => Some(Role::Heading(1)),
                "quote" | "intense quote" | "quotations" | "block text" => Some(Role::Quotation),
                "source code" | "code" | "preformatted text" | "html preformatted" => Some(Role::Code),
                _ => name.strip_prefix("heading ").and_then(|level| level.parse().ok()).map(Role::Heading),
            };
            let base = style.value("basedOn").map(str::to_owned);
            Some((style.attr("styleId")?.to_owned(), (Visibility { role: role.or(own.role), ..own }, base)))
        };
        Styles(root.all("style").filter_map(style).collect())
    }

    pub fn paragraph(&self, paragraph: Node) -> Visibility {
        self.inherit(
            Visibility::of(paragraph),
            paragraph.child("pPr").and_then(|properties| properties.value("pStyle")),
        )
    }

    /// Emphasis that a whole paragraph's style gives is its typography and says nothing, so it is not inherited.
    pub fn run(&self, run: Node, paragraph: Visibility) -> Visibility {
        let own = self.inherit(Visibility::of(run), run.child("rPr").and_then(|properties| properties.value("rStyle")));
        own.or(Visibility {
            hidden: paragraph.hidden,
            struck: paragraph.struck,
            font: paragraph.font,
            ..Visibility::default()
        })
    }

    fn inherit(&self, own: Visibility, style: Option<&str>) -> Visibility {
        let chain = std::iter::successors(style.and_then(|id| self.0.get(id)), |(_, base)| self.0.get(base.as_ref()?));
        chain.take(MAX_INHERITANCE).fold(own, |look, (base, _)| look.or(*base))
    }
}
