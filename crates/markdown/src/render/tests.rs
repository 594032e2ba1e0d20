//! Tests of the renderer's roles and anchors, which no public option reaches directly.

use super::renderer::{Rendered, render};
use super::selection::{Role, Selection};
use crate::html::Page;
use crate::options::Options;

/// Renders a page in which the elements with these classes have these roles.
fn with_roles(html: &str, roles: &[(&str, Role)]) -> Rendered {
    let page = Page::parse_str(html, None).unwrap();
    let role =
        |node| roles.iter().find(|(class, _)| page.dom.has_class(node, class)).map(|(_, role)| (node, role.clone()));
    let selection =
        Selection { roots: vec![0], roles: (0..page.dom.len()).filter_map(role).collect(), ..Selection::default() };
    render(&page, &selection, &Options::default()).unwrap()
}

#[test]
fn a_post_has_its_heading_and_deeper_headings_inside() {
    let html = "<ol class=plain><li class=post><h1>Tides</h1><p>High at six.</ol><h2>Next</h2>";
    let post = Role::Post { heading: "*ada* · 2026".into() };
    let body = with_roles(html, &[("plain", Role::Plain), ("post", post)]).body;
    assert_eq!(body, "## \\*ada\\* · 2026\n\n### Tides\n\nHigh at six.\n\n## Next\n");
}

#[test]
fn cards_form_one_list_with_each_link_once() {
    let html = "<div><a class=card href=/a><p>New<h3>Skiff</h3><ul><li>$5</ul></a></div>\
        <div class=card><a href=/b><img src=/b.png><h3>Oar</h3><p>$2</p></a><a class=plain href=/b>Buy</a></div>";
    let body = with_roles(html, &[("plain", Role::Plain), ("card", Role::Card)]).body;
    assert_eq!(body, "- New · [Skiff](/a) · $5\n- ![](/b.png) · [Oar](/b) · $2 · Buy\n");
}

#[test]
fn a_table_role_replaces_its_node() {
    let table = Role::Table(vec![("Beam".into(), "1|2".into())]);
    assert_eq!(with_roles("<p class=t>old", &[("t", table)]).body, "|  |  |\n| --- | --- |\n| Beam | 1\\|2 |\n");
}

#[test]
fn anchors_span_what_their_elements_wrote() {
    let html = "<section id=s><h2>港<a id=h></a></h2><p>One <b id=b>two</b></section><a name=m></a>\
        <pre><span id=l>code</span></pre><p id=gone hidden>Hidden text<p id=s>Last";
    let Rendered { body, anchors, .. } = with_roles(html, &[]);
    let spans: Vec<_> = anchors.iter().map(|anchor| (anchor.id.as_str(), &body[anchor.start..anchor.end])).collect();
    let wanted = [
        ("s", "## 港\n\nOne **two**\n"),
        ("h", "## 港\n"),
        ("b", "One **two**\n"),
        ("m", ""),
        ("l", "```\ncode\n```\n"),
    ];
    assert_eq!(spans, wanted);
    assert_eq!(anchors[3].start, anchors[4].start);
}
