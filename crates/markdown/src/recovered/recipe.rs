//! The ingredients and steps that a recipe declares and the document lacks.

use serde_json::Value;

use super::markup::{self, Fragment};
use super::shown::Shown;
use crate::html::dom::{Dom, NodeId};
use crate::metadata::json_ld::{self, Items};

/// Adds a list whole, because a few lines of it would read as the complete list.
pub(crate) fn find(dom: &Dom, items: &Items, kept: &[NodeId]) -> Option<Fragment> {
    let recipe = items.all.iter().find(|item| json_ld::is_a(item, &["Recipe"]))?;
    let shown = Shown::new(dom, kept);
    let ingredients = lines(recipe.get("recipeIngredient").unwrap_or(&recipe["ingredients"]));
    let steps = lines(&recipe["recipeInstructions"]);
    let mut html = String::new();
    let mut add = |heading: &str, tag: &str, lines: &[String]| {
        let items: String = lines.iter().flat_map(|line| ["<li>".to_owned(), markup::escape(line)]).collect();
        html.push_str(&format!("<h2>{heading}</h2><{tag}>{items}</{tag}>"));
    };
    // Pages word an ingredient differently from their data, and the steps mention most ingredients too.
    let in_other_words = ingredients.iter().filter(|line| !shown.has(line)).count();
    if 2 * in_other_words > ingredients.len() || ingredients.iter().any(|line| !shown.has_words(line)) {
        add("Ingredients", "ul", &ingredients);
    }
    if steps.iter().any(|line| !shown.has(line)) {
        add("Steps", "ol", &steps);
    }
    (!html.is_empty()).then_some(Fragment { html, byline: None })
}

/// The lines of a list, which may be one text, a list of texts, or steps grouped in sections.
fn lines(list: &Value) -> Vec<String> {
    let steps = json_ld::each(list).flat_map(|entry| json_ld::each(entry.get("itemListElement").unwrap_or(entry)));
    let texts = steps.filter_map(|step| step.as_str().or(step["text"].as_str()).or(step["name"].as_str()));
    let lines = texts
        .flat_map(|text| text.split_inclusive("</li>"))
        .flat_map(|text| text.split_inclusive("</p>"))
        .flat_map(str::lines);
    let plain = |line: &str| if line.contains(['<', '&']) { markup::text(line) } else { line.trim().to_owned() };
    lines.take(500).map(plain).filter(|line| !line.is_empty()).collect()
}
