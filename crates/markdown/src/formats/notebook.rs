//! Jupyter notebooks: the Markdown cells as they are, and each code cell followed by its text outputs.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::context::append;
use super::html_builder::{HtmlBuilder, render};
use super::text::{markdown_title, strip_terminal_sequences};
use crate::document::{Document, Error, Source};
use crate::html::Page;
use crate::options::Options;
use crate::text::{decode_text, is_invisible};

/// Whether JSON is a notebook, of format version 4 or the older version 3.
pub(super) fn is_notebook(json: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Outline {
        nbformat: u8,
        #[serde(alias = "worksheets", rename = "cells")]
        _cells: Vec<IgnoredAny>,
    }
    json.starts_with(b"{") && serde_json::from_slice::<Outline>(json).is_ok_and(|outline| outline.nbformat >= 3)
}

pub(super) fn convert(bytes: &[u8], source: Source, options: &Options) -> Result<Document, Error> {
    let notebook: Value = serde_json::from_str(&decode_text(bytes, source))
        .map_err(|_| Error::Unreadable("the notebook is cut short or damaged".to_owned()))?;
    let language = ["/metadata/language_info/name", "/metadata/kernelspec/language", "/metadata/language"]
        .iter()
        .find_map(|path| notebook.pointer(path)?.as_str());
    let mut document = Document::default();
    for cell in std::iter::once(&notebook).chain(list(&notebook["worksheets"])).flat_map(|sheet| list(&sheet["cells"]))
    {
        let text = text(cell.get("source").unwrap_or(&cell["input"]));
        match cell["cell_type"].as_str() {
            Some("markdown" | "heading") => append(&mut document, markdown(&text)),
            kind => append(&mut document, code(language.filter(|_| kind == Some("code")), &text, options)?),
        }
        for output in list(&cell["outputs"]) {
            append(&mut document, self::output(output, source, options)?);
        }
    }
    document.metadata.title = markdown_title(&document.body);
    Ok(document)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A multi-line string, which a notebook may store as a list of lines.
fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| list(value).iter().filter_map(Value::as_str).collect(), str::to_owned)
}

fn code(language: Option<&str>, text: &str, options: &Options) -> Result<Document, Error> {
    if text.trim().is_empty() {
        return Ok(Document::default());
    }
    HtmlBuilder::default().code_block(language, &strip_terminal_sequences(text)).render(None, options)
}

fn output(output: &Value, source: Source, options: &Options) -> Result<Document, Error> {
    let data = output.get("data").unwrap_or(output);
    let html = text(&data["text/html"]);
    let plain = text(data.get("text/plain").unwrap_or(&output["text"]));
    // The plain form of a rich output is often only the name of an object, such as `<Figure size 640x480>`.
    let is_placeholder = output.get("data").is_some_and(|data| data.as_object().is_some_and(|forms| forms.len() > 1))
        && plain.starts_with('<')
        && plain.trim_end().ends_with('>');
    match (output["ename"].as_str(), data.get("text/markdown").or(data.get("text/latex"))) {
        (Some(name), _) => code(None, &format!("{name}: {}", text(&output["evalue"])), options),
        (None, Some(rich)) => Ok(markdown(&text(rich))),
        _ if html.contains("<table") || !html.is_empty() && (is_placeholder || plain.is_empty()) => {
            render(Page::parse_str(&html, source.url)?, options)
        }
        _ if is_placeholder => Ok(Document::default()),
        _ => code(None, &plain, options),
    }
}

/// A Markdown cell without embedded image data, and with an open code fence closed so that it ends with the cell.
fn markdown(text: &str) -> Document {
    let mut body = String::new();
    for (index, part) in text.trim_end().split(";base64,").enumerate() {
        let is_data = |c: char| index > 0 && (c.is_ascii_alphanumeric() || "+/=".contains(c));
        body.extend(part.trim_start_matches(is_data).chars().filter(|&c| !is_invisible(c)));
    }
    let fenced = |(event, range): (Event, Range<usize>)| {
        matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)))).then_some(range)
    };
    if let Some(block) =
        Parser::new(&body).into_offset_iter().filter_map(fenced).last().filter(|block| block.end == body.len())
    {
        let block = &body[block];
        let fence = block[..block.len() - block.trim_start_matches(['`', '~']).len()].to_owned();
        if !block.contains('\n') || !block.ends_with(&fence) {
            body.extend(["\n", &fence]);
        }
    }
    body.extend((!body.is_empty()).then_some('\n'));
    Document { body, ..Document::default() }
}
