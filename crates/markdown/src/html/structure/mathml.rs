//! Converts presentation MathML to TeX, for formulas that carry no source.

use crate::html::dom::{Dom, NodeId, Tag};

/// Each level copies the TeX of those inside it, so a larger formula is given as its plain text.
const MAX_NODES: usize = 4096;
const MAX_TOKEN_BYTES: usize = 256;

pub(crate) fn to_tex(dom: &Dom, math: NodeId) -> String {
    if dom.subtree(math).len() > MAX_NODES {
        return dom.subtree(math).flat_map(|node| [dom.text(node), " "]).collect();
    }
    // Children come after their parent, so a backward pass has them ready.
    let mut tex = vec![String::new(); dom.subtree(math).len()];
    for node in dom.subtree(math).rev() {
        let children =
            dom.children(node).filter(|&child| dom.tag(child).is_element() || !dom.text(child).trim().is_empty());
        let parts: Vec<String> = children.map(|child| std::mem::take(&mut tex[child - math])).collect();
        tex[node - math] =
            if dom.tag(node) == Tag::Text { symbols(dom.text(node)) } else { element(dom, node, &parts) };
    }
    tex.swap_remove(0)
}

fn element(dom: &Dom, node: NodeId, parts: &[String]) -> String {
    let base = |part: &str| {
        let is_atom =
            part.chars().count() == 1 || part.trim_start_matches('\\').trim_end().chars().all(char::is_alphanumeric);
        if is_atom && !part.is_empty() { part.trim_end().to_owned() } else { format!("{{{part}}}") }
    };
    match (dom.name(node), parts) {
        ("annotation" | "annotation-xml" | "mphantom" | "script" | "style", _) => String::new(),
        ("mfrac", [top, bottom]) => format!("\\frac{{{top}}}{{{bottom}}}"),
        ("msqrt", _) => format!("\\sqrt{{{}}}", parts.concat()),
        ("mroot", [inside, degree]) => format!("\\sqrt[{degree}]{{{inside}}}"),
        ("mover", [inside, accent]) if let Some(command) = accent_command(accent) => format!("\\{command}{{{inside}}}"),
        ("msup" | "mover", [main, above]) => format!("{}^{{{above}}}", base(main)),
        ("msub" | "munder", [main, below]) => format!("{}_{{{below}}}", base(main)),
        ("msubsup" | "munderover", [main, below, above]) => format!("{}_{{{below}}}^{{{above}}}", base(main)),
        ("mtext", [text]) => format!("\\text{{{text}}}"),
        ("mi", [name]) if name.len() > 1 && name.bytes().all(|byte| byte.is_ascii_alphabetic()) => {
            format!("\\mathrm{{{name}}}")
        }
        ("mspace", _) => "\\ ".to_owned(),
        ("mfenced", _) => {
            let fence = |name, default| symbols(dom.attr(node, name).unwrap_or(default));
            format!("{}{}{}", fence("open", "("), parts.join(","), fence("close", ")"))
        }
        ("mtable", _) => format!("\\begin{{matrix}}{}\\end{{matrix}}", parts.join(" \\\\ ")),
        ("mtr" | "mlabeledtr", _) => parts.join(" & "),
        _ => parts.concat(),
    }
}

fn accent_command(accent: &str) -> Option<&'static str> {
    match accent.trim_end() {
        "^" | "ˆ" => Some("hat"),
        "¯" | "‾" | "―" => Some("overline"),
        "→" | "\u{20D7}" => Some("vec"),
        "~" | "˜" => Some("tilde"),
        "˙" => Some("dot"),
        _ => None,
    }
}

/// Greek letters and most operators stay as they are: typesetters take them, and they are shorter.
fn symbols(text: &str) -> String {
    let text = text.trim();
    let mut out = String::new();
    for c in text[..text.floor_char_boundary(MAX_TOKEN_BYTES)].chars() {
        match c {
            '{' | '}' | '%' | '#' | '&' | '_' | '$' => out.extend(['\\', c]),
            '\\' => out.push_str("\\backslash "),
            '∑' => out.push_str("\\sum "),
            '∏' => out.push_str("\\prod "),
            '∫' => out.push_str("\\int "),
            '−' => out.push('-'),
            _ => out.push(c),
        }
    }
    out
}
