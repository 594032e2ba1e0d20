//! The text of one paragraph, with its emphasis, links and notes.

use roxmltree::Node;

use super::math;
use super::reader::Reader;
use super::styles::{Formatting, Role};
use crate::formats::html_builder::HtmlBuilder;
use crate::formats::package::Xml;
use crate::formats::page_numbers::{is_only_a_page_label, is_page_field};
use crate::formats::symbols::Font;

const MAX_FIELD_BYTES: usize = 8192;

/// A paragraph's content.
#[derive(Default)]
pub(super) struct Inline<'a, 'input> {
    pub html: HtmlBuilder,
    pub text: String,
    /// The text boxes anchored in the paragraph, which are written after it.
    pub text_boxes: Vec<Node<'a, 'input>>,
    /// The elements that are open. Word splits text into runs anywhere, so runs of the same style are joined.
    open: Vec<&'static str>,
    /// The instructions of the fields that are open, such as `HYPERLINK "…"`.
    fields: Vec<String>,
    /// A page number was left out of this header or footer.
    had_page_number: bool,
}

impl Inline<'_, '_> {
    /// Whether only the words around a page number are left, as in `Page 1 of 3`.
    pub fn is_only_a_page_number(&self) -> bool {
        self.had_page_number && is_only_a_page_label(&self.text)
    }

    fn restyle(&mut self, wanted: &[&'static str]) {
        let kept = self.open.iter().zip(wanted).take_while(|(open, wanted)| open == wanted).count();
        for name in self.open.drain(kept..).rev() {
            self.html.tags(&format!("</{name}>"));
        }
        for name in &wanted[kept..] {
            self.html.tags(&format!("<{name}>"));
            self.open.push(name);
        }
    }

    fn push(&mut self, text: &str, elements: &[&'static str]) {
        self.restyle(elements);
        self.html.text(text);
        self.text.push_str(text);
    }

    fn open_link(&mut self, url: Option<&str>) {
        if let Some(url) = url {
            self.restyle(&[]);
            self.html.open_link(url);
        }
    }

    fn close_link(&mut self, url: Option<&str>) {
        if url.is_some() {
            self.restyle(&[]);
            self.html.tags("</a>");
        }
    }

    fn field_mark(&mut self, kind: Option<&str>) {
        match kind {
            Some("begin") => self.fields.push(String::new()),
            Some("separate") => self.open_link(self.fields.last().cloned().as_deref().and_then(field_url)),
            _ => {
                let instruction = self.fields.pop();
                self.close_link(instruction.as_deref().and_then(field_url));
            }
        }
    }
}

impl Reader {
    pub(super) fn inline<'a, 'input>(&mut self, paragraph: Node<'a, 'input>) -> Inline<'a, 'input> {
        let mut inline = Inline::default();
        self.runs(paragraph, self.styles.paragraph(paragraph), &mut inline);
        inline.restyle(&[]);
        while !inline.fields.is_empty() {
            inline.field_mark(None);
        }
        inline
    }

    fn runs<'a, 'input>(&mut self, parent: Node<'a, 'input>, paragraph: Formatting, out: &mut Inline<'a, 'input>) {
        for child in self.content(parent) {
            match child.name() {
                "r" => self.run(child, paragraph, out),
                "fldSimple" if self.is_in_margin && child.attr("instr").is_some_and(is_page_field) => {
                    out.had_page_number = true
                }
                "hyperlink" | "fldSimple" => {
                    let fragment = child.attr("anchor").map(|anchor| format!("#{anchor}")).unwrap_or_default();
                    let url = self.links.of(child).or_else(|| field_url(child.attr("instr")?));
                    let url = url.map(|url| format!("{url}{fragment}"));
                    out.open_link(url.as_deref());
                    self.runs(child, paragraph, out);
                    out.close_link(url.as_deref());
                }
                "oMathPara" => self.runs(child, paragraph, out),
                "oMath" => {
                    out.restyle(&[]);
                    out.html.math(&math::tex(child));
                }
                _ => {}
            }
        }
    }

    fn run<'a, 'input>(&mut self, run: Node<'a, 'input>, paragraph: Formatting, out: &mut Inline<'a, 'input>) {
        let formatting = self.styles.run(run, paragraph);
        let font = formatting.font.unwrap_or(Font::Ordinary);
        let in_heading = matches!(paragraph.role, Some(Role::Heading(_)));
        let bold = formatting.bold.filter(|_| !in_heading);
        let switches =
            [(formatting.struck, "del"), (bold, "strong"), (formatting.italic, "em"), (formatting.monospace, "code")];
        let script = formatting.script.filter(|name| !name.is_empty());
        let elements: Vec<&str> = script
            .into_iter()
            .chain(switches.into_iter().filter(|(on, _)| *on == Some(true)).map(|(_, name)| name))
            .collect();
        let is_hidden = formatting.hidden == Some(true);
        let is_camouflaged = self.is_camouflaged(run, formatting);
        for child in self.content(run) {
            match child.name() {
                "fldChar" => out.field_mark(child.attr("fldCharType")),
                "instrText" => {
                    let field = out.fields.last_mut().filter(|field| field.len() < MAX_FIELD_BYTES);
                    field.into_iter().for_each(|field| field.extend(child.text()));
                }
                "commentReference" => self.has_comments = true,
                _ if is_hidden => {}
                "drawing" | "pict" | "object" => self.drawing(child, out),
                _ if self.is_in_margin && out.fields.iter().any(|field| is_page_field(field)) => {
                    out.had_page_number = true
                }
                // The colour hides the letters, but their space still separates the visible words.
                "t" if is_camouflaged => out.push(" ", &[]),
                "t" => out.push(&font.text(child.text().unwrap_or_default()), &elements),
                "tab" | "ptab" => out.push("\t", &elements),
                "noBreakHyphen" => out.push("-", &elements),
                "sym" => out.push(&symbol(child).unwrap_or(char::REPLACEMENT_CHARACTER).to_string(), &elements),
                "br" if child.attr("type").is_some_and(|kind| kind != "textWrapping") => out.push(" ", &elements),
                "br" | "cr" => {
                    out.push("\n", &[]);
                    out.html.tags("<br>");
                }
                "ruby" => child.all("rubyBase").for_each(|base| self.runs(base, paragraph, out)),
                name @ ("footnoteReference" | "endnoteReference") => {
                    let kind = if name == "footnoteReference" { "footnote" } else { "endnote" };
                    let next = self.notes.len() + 1;
                    let number =
                        *self.notes.entry((kind, child.attr("id").unwrap_or_default().to_owned())).or_insert(next);
                    out.restyle(&[]);
                    out.html.tags(&format!("<sup>{number}</sup>"));
                }
                _ => {}
            }
        }
    }

    /// An embedded image has no URL, so its description is written instead.
    fn drawing<'a, 'input>(&mut self, drawing: Node<'a, 'input>, out: &mut Inline<'a, 'input>) {
        for child in self.content(drawing) {
            match (child.name(), child.attr("descr").map(str::trim)) {
                ("anchor", _) if self.is_off_the_page(child) => {}
                ("txbxContent", _) => out.text_boxes.push(child),
                ("docPr", Some(description)) if self.include_images && !description.is_empty() => {
                    out.push(&format!(" (Image: {description}) "), &[]);
                }
                _ => self.drawing(child, out),
            }
        }
    }
}

/// The URL of a `HYPERLINK` field, unless it points inside the document.
fn field_url(instruction: &str) -> Option<&str> {
    let arguments = instruction.trim_start().strip_prefix("HYPERLINK")?.trim_start();
    match arguments.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => arguments.split(' ').next().filter(|url| !url.starts_with('\\')),
    }
}

fn symbol(element: Node) -> Option<char> {
    let stored = char::from_u32(u32::from_str_radix(element.attr("char")?, 16).ok()?)?;
    Some(Font::named(element.attr("font")?).glyph(stored))
}
