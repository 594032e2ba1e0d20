use super::super::main_content;
use super::{ENGLISH, paragraphs};

const INGREDIENTS: [&str; 4] = ["4 herrings", "50 g oatmeal", "Salt", "1 lemon"];
const STEPS: [&str; 3] = ["Split the fish.", "Roll it in the oatmeal.", "Fry."];

#[test]
fn every_ingredient_and_step_is_kept_however_the_recipe_is_marked() {
    let lines = |lines: &[&str], class: &str| {
        lines.iter().map(|line| format!("<div class={class}>{line}</div>")).collect::<String>()
    };
    let declared = serde_json::json!({"@type": "Recipe", "recipeIngredient": INGREDIENTS, "recipeInstructions": STEPS});
    let (ingredients, steps) = (lines(&INGREDIENTS, "a"), lines(&STEPS, "b"));
    for recipe in [
        format!("<script type=application/ld+json>{declared}</script><div>{ingredients}</div><div>{steps}</div>"),
        format!("<div><h3>Zutaten</h3>{ingredients}</div><div><h3>Zubereitung</h3>{steps}</div>"),
        format!(
            "<div><h3>用料</h3>{ingredients}</div><div class=recipe-steps>{steps}</div><i class=ingredient>Oil</i>"
        ),
    ] {
        let html = format!(
            "<article><h1>Herring in oatmeal</h1>{}</article><aside class=sidebar>{recipe}\
             <div class=related><a href=/1>Clutter soup</a><a href=/2>Clutter stew</a></div></aside>",
            paragraphs(ENGLISH, 0..12)
        );
        let body = main_content(&html).body;
        for line in INGREDIENTS.iter().chain(&STEPS) {
            assert_eq!(body.matches(line).count(), 1, "{line} in {body}");
        }
        assert!(!body.contains("Clutter"), "{body}");
    }
}
