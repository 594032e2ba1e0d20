//! Finds the entries of an API reference, and reads their signatures as exact code.
//!
//! Generators mark a signature only by a class name, so the names of the widely used ones are listed here.

use super::controls;
use crate::html::dom::{Dom, NodeId, Tag};
use crate::html::page::Page;
use crate::text::{is_invisible, is_private_use};

/// A larger element is a listing, not a signature.
const MAX_NODES: usize = 1500;
/// How many nodes are searched to classify an element.
const SEARCHED_NODES: usize = 16;

/// A version or a badge that stands beside a signature, and is not part of it.
const REMARKS: &[&str] = &["since", "doc-labels", "mlabels", "note", "extras", "tsd-tag", "docstring-category"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// It opens an entry, and becomes the entry's heading.
    Heading,
    /// It follows a heading that has only the entry's name, and becomes a code block.
    Block,
}

pub(crate) struct Signature {
    pub(crate) code: String,
    pub(crate) remarks: Vec<NodeId>,
    /// The level of the heading that the page wrote it in.
    pub(crate) level: Option<usize>,
}

pub(crate) fn signature_kind(page: &Page, node: NodeId) -> Option<Kind> {
    let dom = &page.dom;
    let tag = dom.tag(node);
    if !page.is_web() || (dom.class(node).is_empty() && tag != Tag::Dt) || dom.subtree(node).len() > MAX_NODES {
        return None;
    }
    let is = |classes: &[&str]| dom.has_any_class(node, classes);
    let has = |classes: &[&str]| dom.subtree(node).take(SEARCHED_NODES).any(|inner| dom.has_any_class(inner, classes));
    let opens_entry = match tag {
        // Sphinx, Texinfo, and DocBook's terms that start with a name in code.
        Tag::Dt => {
            let first_text =
                || dom.subtree(node).take(SEARCHED_NODES).find(|&inner| !dom.text(inner).trim().is_empty());
            let starts_with_code = || first_text().is_some_and(|text| dom.tag(dom.parent(text)) == Tag::Code);
            is(&["sig", "sig-object"])
                || has(&["descname", "descclassname", "def-name", "category-def"])
                || (dom.has_class(dom.parent(node), "def") && has(&["category"]))
                || (has(&["term"]) && dom.attr(node, "id").is_some() && starts_with_code())
        }
        // rustdoc.
        Tag::Section => dom.child_elements(node).take(4).any(|child| dom.has_class(child, "code-header")),
        Tag::Span => is(&["structfield"]),
        // rustdoc, mkdocstrings, ExDoc, YARD and JSDoc.
        _ if tag.heading_level().is_some() => {
            is(&["code-header", "signature"])
                || (is(&["doc-heading"]) && dom.child_elements(node).any(|child| dom.tag(child) == Tag::Code))
                || (is(&["name"]) && has(&["signature", "type-signature"]))
        }
        // Javadoc, Doxygen, RDoc, odoc and pdoc.
        Tag::Div => {
            is(&["member-signature", "memproto", "method-heading"])
                || (is(&["spec"]) && dom.has_class(dom.parent(node), "odoc-spec"))
                || (is(&["attr"]) && is(&["function", "class", "variable"]))
        }
        // Haddock.
        Tag::P => is(&["src"]) && has(&["def"]),
        // Documenter.
        Tag::Header | Tag::Summary => has(&["docstring-binding"]),
        _ => false,
    };
    // TypeDoc, Javadoc's classes, DocBook, PHP's manual, dartdoc and Dokka.
    let is_block = || {
        tag.is_block()
            && (is(&["tsd-signature", "type-signature", "func_signature", "methodsynopsis", "multi-line-signature"])
                || (is(&["symbol"]) && is(&["monospace"])))
    };
    if opens_entry { Some(Kind::Heading) } else { is_block().then_some(Kind::Block) }
}

/// The signature or declaration that directly follows a heading which has only an entry's name.
pub(crate) fn signature_after(page: &Page, heading: NodeId) -> Option<(NodeId, Kind)> {
    let dom = &page.dom;
    let first_child = |&node: &NodeId| dom.child_elements(node).next();
    let next = dom.next_element(heading).or_else(|| {
        dom.next_element(dom.parent(heading)).filter(|_| dom.has_class(dom.parent(heading), "Documentation-function"))
    });
    std::iter::successors(next, first_child).take(3).find_map(|node| {
        let is_declaration = dom.has_any_class(node, &["doc-signature", "Documentation-declaration"])
            || (dom.tag(node) == Tag::Pre && dom.has_class(dom.parent(heading), "blockList"));
        let is_named_above = !matches!(dom.tag(node), Tag::Dt | Tag::Section | Tag::Span | Tag::P)
            && dom.tag(node).heading_level().is_none();
        let kind = signature_kind(page, node).filter(|_| is_named_above).or(is_declaration.then_some(Kind::Block))?;
        Some((node, kind))
    })
}

/// Reads a signature. With [`Kind::Heading`] the code is on one line.
pub(crate) fn read(page: &Page, root: NodeId, kind: Kind) -> Signature {
    let dom = &page.dom;
    let (mut code, mut remarks, mut level) = (String::new(), Vec::new(), dom.tag(root).heading_level());
    // The white space since the last character: whether there is any, and whether it has a line break.
    let (mut has_gap, mut has_break) = (false, false);
    let mut is_indenting = false;
    let mut node = root + 1;
    while node < dom.end(root) {
        let tag = dom.tag(node);
        if page.is_hidden(node) || is_control(page, node) || dom.has_any_class(node, REMARKS) {
            remarks.extend(Some(node).filter(|_| !page.is_hidden(node) && dom.has_any_class(node, REMARKS)));
            node = dom.end(node);
            continue;
        }
        // rustdoc wraps the version and the link to the source in one element, with a dot between them.
        let text = match dom.text(node) {
            _ if dom.has_class(dom.parent(node), "rightside") => "",
            // Sphinx draws Python's arrow as one character.
            "→" if dom.has_class(dom.parent(node), "sig-return-icon") => "->",
            text => text,
        };
        level = level.or(tag.heading_level());
        if tag == Tag::Br && kind == Kind::Block {
            code.push('\n');
            is_indenting = true;
            (has_gap, has_break) = (false, false);
        } else if tag.is_block()
            || tag == Tag::Br
            || dom.previous_sibling(node).is_some_and(|left| dom.tag(left).is_block())
        {
            (has_gap, has_break) = (true, true);
        }
        for c in text.chars().filter(|&c| !is_invisible(c) && !is_private_use(c)) {
            if c == '\u{A0}' && is_indenting {
                code.push(' ');
            } else if c.is_whitespace() {
                (has_gap, has_break) = (true, has_break || c == '\n');
            } else {
                // A list that the generator wrapped goes back on one line: `f(a, b)`, not `f( a, b, )`.
                if has_break && c == ')' && code.ends_with(',') {
                    code.pop();
                }
                let is_wrapped = has_break && (matches!(c, ')' | ',') || code.ends_with('('));
                if has_gap && !is_wrapped && !code.is_empty() && !code.ends_with([' ', '\n']) {
                    code.push(' ');
                }
                code.push(c);
                is_indenting = false;
                (has_gap, has_break) = (false, false);
            }
        }
        node += 1;
    }
    code.truncate(code.trim_end().len());
    Signature { code, remarks, level }
}

/// Whether the element is a permalink, a link to the source, or a button.
fn is_control(page: &Page, node: NodeId) -> bool {
    let dom = &page.dom;
    let says_source = || {
        let text = page.text_of(node, 24).to_ascii_lowercase();
        matches!(text.as_str(), "[source]" | "[src]" | "view source" | "[源代码]" | "[ソース]")
            || (text == "source"
                && dom.has_any_class(
                    node,
                    &["src", "srclink", "link", "source", "source-link", "Documentation-source-link"],
                ))
    };
    match dom.tag(node) {
        Tag::Button | Tag::Label | Tag::Input => true,
        Tag::A => controls::is_anchor_control(page, node) || says_source(),
        _ => dom.has_any_class(node, &["permalink", "method-click-advice"]) || controls::is_anchor_control(page, node),
    }
}

/// The node after the last one of the entry that `node` opens, or of `node` itself if it opens none.
pub(crate) fn end(page: &Page, node: NodeId) -> NodeId {
    let dom = &page.dom;
    let parent = dom.parent(node);
    if dom.tag(node) == Tag::Dt {
        let description = dom.next_elements(node).take(SEARCHED_NODES).find(|&next| dom.tag(next) != Tag::Dt);
        return dom.end(description.unwrap_or(node));
    }
    if signature_kind(page, node) != Some(Kind::Heading) {
        dom.end(node)
    } else if dom.tag(parent) == Tag::Summary {
        dom.end(dom.parent(parent))
    } else if dom.has_any_class(parent, &["doc-object", "memitem", "detail"]) {
        dom.end(parent)
    } else {
        let is_description = |&next: &NodeId| dom.has_any_class(next, &["docblock", "item-info", "description"]);
        dom.end(dom.next_elements(node).take(4).take_while(is_description).last().unwrap_or(node))
    }
}

/// Whether a list only lays out the sections or entries of a reference. Its bullets would indent all of them.
pub(crate) fn is_layout_list(dom: &Dom, list: NodeId) -> bool {
    let first = dom.child_elements(list).next().and_then(|item| dom.child_elements(item).next());
    dom.has_any_class(list, &["blockList", "blockListLast", "tsd-signatures", "tsd-descriptions"])
        || (dom.has_any_class(list, &["member-list", "details-list", "summary-list"])
            && first.is_some_and(|first| dom.tag(first) == Tag::Section))
}
