//! Finds code blocks, and reads their text without what a highlighter wrapped around it.

use super::controls::is_copy_button;
use crate::html::dom::{Dom, NodeId, Tag};
use crate::html::page::Page;
use crate::html::visibility::Visibility;
use crate::text::{is_invisible, mentions};

/// How many nodes are searched to classify an element.
const SEARCHED_NODES: usize = 24;

pub(crate) fn is_code_block(page: &Page, node: NodeId) -> bool {
    let dom = &page.dom;
    match dom.tag(node) {
        tag if tag.is_preformatted() => true,
        _ if !page.is_web() => false,
        Tag::Table => has_gutter(dom, node),
        Tag::Code => {
            let is_alone = || dom.children(dom.parent(node)).take(4).all(|other| other == node || is_blank(dom, other));
            let mut inside = dom.subtree(node).take(16 * SEARCHED_NODES);
            let keeps_lines =
                page.visibility[node].intersects(Visibility::KEEPS_LINES | Visibility::BLOCK) || is_alone();
            keeps_lines
                && inside.any(|inner| {
                    matches!(dom.tag(inner), Tag::Br | Tag::Div) || dom.text(inner).trim_ascii().contains('\n')
                })
        }
        Tag::Div => dom.classes(node).any(|class| {
            matches!(
                class,
                "cm-content" | "CodeMirror-code" | "view-lines" | "ace_text-layer" | "w3-code" | "enlighter"
            )
        }),
        _ => false,
    }
}

fn is_blank(dom: &Dom, node: NodeId) -> bool {
    dom.tag(node) == Tag::Text && dom.text(node).trim_ascii().is_empty()
}

fn has_gutter(dom: &Dom, table: NodeId) -> bool {
    let Some(cell) = dom.subtree(table).take(SEARCHED_NODES).find(|&node| matches!(dom.tag(node), Tag::Td | Tag::Th))
    else {
        return false;
    };
    let Some(code) = dom.next_element(cell).filter(|_| dom.tag(cell) == Tag::Td) else { return false };
    let has_pre = |cell: NodeId| dom.subtree(cell).take(SEARCHED_NODES).any(|node| dom.tag(node) == Tag::Pre);
    let is_named =
        dom.classes(cell).any(is_gutter_class) && (has_pre(code) || mentions(dom.class(code), &["code", "line"]));
    (is_named || (has_pre(cell) && has_pre(code))) && is_only_numbers(dom, cell)
}

fn is_gutter_class(class: &str) -> bool {
    const WORDS: &[&str] = &[
        "lineno",
        "linenum",
        "line-num",
        "line_num",
        "line-no",
        "gutter",
        "blob-num",
        "ln-num",
        "numbering",
        "-nums",
        "select-none",
    ];
    matches!(class, "ln" | "lnt" | "gl" | "lnr") || (class.len() > 4 && mentions(class, WORDS))
}

fn is_only_numbers(dom: &Dom, node: NodeId) -> bool {
    let is_numeric =
        |text: &str| text.chars().all(|c| c.is_ascii_digit() || c.is_whitespace() || matches!(c, '.' | ':' | '|'));
    dom.subtree(node).take(16 * SEARCHED_NODES).all(|inner| is_numeric(dom.text(inner)))
}

fn is_decoration(dom: &Dom, node: NodeId) -> bool {
    let is_first_cell =
        dom.tag(node) == Tag::Td && dom.previous_element(node).is_none() && dom.next_element(node).is_some();
    let is_unselectable = dom.attr(node, "style").is_some_and(|style| style.contains("user-select"))
        || dom.attr(node, "aria-hidden") == Some("true");
    let wraps_code = matches!(dom.tag(node), Tag::Code | Tag::Pre) || dom.classes(node).any(is_line_class);
    matches!(dom.tag(node), Tag::Button | Tag::Select | Tag::Textarea)
        || ((is_first_cell || (!wraps_code && (is_unselectable || dom.classes(node).any(is_gutter_class))))
            && is_only_numbers(dom, node))
        || (dom.class(node).len() >= 7 && (is_copy_button(dom, node) || dom.has_class(node, "toolbar")))
}

fn is_line_class(class: &str) -> bool {
    matches!(class, "line" | "code-line" | "token-line" | "cm-line" | "ec-line" | "code-block__line")
}

/// The code's lines, without blank ones at either end.
pub(crate) fn text(page: &Page, root: NodeId) -> String {
    let dom = &page.dom;
    let mut code = String::new();
    // The end of each open line element, and the code's length when it opened.
    let mut lines: Vec<(NodeId, usize)> = Vec::new();
    // An element ended the line, so a line feed right after it is the same break.
    let mut just_ended = false;
    let mut node = root + 1;
    while node < dom.end(root) {
        while let Some((_, length)) = lines.pop_if(|&mut (end, _)| end <= node) {
            if code.len() == length || !code.ends_with('\n') {
                code.push('\n');
                just_ended = true;
            }
        }
        let tag = dom.tag(node);
        if page.is_hidden(node) || (tag.is_element() && is_decoration(dom, node)) {
            node = dom.end(node);
            continue;
        }
        match tag {
            Tag::Text => {
                let is_box = |sibling: Option<NodeId>| sibling.is_some_and(|sibling| dom.tag(sibling).is_block());
                let is_markup_indent = is_blank(dom, node)
                    && !matches!(dom.tag(dom.parent(node)), Tag::Pre | Tag::Code | Tag::Span)
                    && (is_box(dom.previous_sibling(node)) || is_box(dom.next_sibling(node)));
                let text = dom.text(node);
                let text = text.strip_prefix('\n').filter(|_| just_ended).unwrap_or(text);
                if !is_markup_indent {
                    just_ended = false;
                    push_code_text(&mut code, text);
                }
            }
            // Prism fills an empty line with a line feed, to give it height.
            Tag::Br if lines.last().is_some_and(|&(_, length)| &code[length..] == "\n") => {}
            Tag::Br => {
                code.push('\n');
                just_ended = true;
            }
            Tag::Td | Tag::Tbody => {}
            _ if tag.is_block() || dom.classes(node).any(is_line_class) || dom.attr(node, "data-line").is_some() => {
                if !code.is_empty() && !code.ends_with('\n') && lines.is_empty() {
                    code.push('\n');
                }
                lines.push((dom.end(node), code.len()));
                just_ended = false;
            }
            _ => {}
        }
        node += 1;
    }
    code.truncate(code.trim_end().len());
    let blank = code.len() - code.trim_start().len();
    code.split_off(code[..blank].rfind('\n').map_or(0, |newline| newline + 1))
}

fn push_code_text(code: &mut String, text: &str) {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t')) {
        return code.push_str(text);
    }
    let visible = text.replace("\r\n", "\n");
    code.extend(visible.chars().filter(|&c| !is_invisible(c)).map(|c| match c {
        '\u{A0}' => ' ',
        '\r' => '\n',
        _ => c,
    }));
}

pub(crate) fn language(dom: &Dom, root: NodeId) -> Option<String> {
    let last_cell = dom
        .subtree(root)
        .take(SEARCHED_NODES)
        .find(|&node| dom.tag(node) == Tag::Td)
        .and_then(|cell| dom.next_element(cell));
    let inside = dom
        .subtree(last_cell.unwrap_or(root))
        .take(SEARCHED_NODES)
        .filter(|&node| matches!(dom.tag(node), Tag::Code | Tag::Pre));
    let around = dom.ancestors(root).take(3).take_while(|&node| matches!(dom.tag(node), Tag::Div | Tag::Figure));
    let name = inside.chain([root]).chain(around).find_map(|node| declared_language(dom, node))?.to_ascii_lowercase();
    let is_name = name.len() <= 24 && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+#-_.".contains(&byte));
    (is_name && !matches!(name.as_str(), "none" | "default" | "undefined" | "plaintext" | "plain" | "auto"))
        .then_some(name)
}

fn declared_language(dom: &Dom, node: NodeId) -> Option<&str> {
    let class = Some(dom.class(node)).filter(|class| class.len() < 1000)?;
    let classes = || class.split([' ', ';', '\n', '\t']).filter(|class| !class.is_empty());
    let prefixed = |prefix: &str| classes().find_map(|class| class.strip_prefix(prefix));
    let after = |marker: &str| classes().skip_while(|class| *class != marker).nth(1);
    let is_pre = dom.tag(node) == Tag::Pre;
    let found = ["language-", "lang-", "highlight-source-", "brush:", "lang:", "src-"]
        .into_iter()
        .find_map(|prefix| prefixed(prefix).filter(|name| !name.is_empty()))
        .or_else(|| {
            ["data-language", "data-lang", "data-code-language"].into_iter().find_map(|name| dom.attr(node, name))
        })
        .or_else(|| prefixed("highlight-").filter(|_| dom.has_class(node, "notranslate")))
        .or_else(|| dom.attr(node, "lang").filter(|name| is_pre && !name.starts_with("en")))
        .or_else(|| ["brush:", "sourceCode", "syntaxhighlighter"].into_iter().find_map(after))
        .or_else(|| {
            classes().find(|&class| class != "hljs" && class != "highlight").filter(|_| {
                classes().count() == 2
                    && classes().any(|class| class == "hljs" || (class == "highlight" && dom.tag(node) != Tag::Div))
            })
        });
    found.filter(|name| !name.is_empty())
}
