//! Keeps every ingredient and step of a recipe, wherever the page puts them.

use foldhash::HashSet;
use serde_json::Value;

use crate::content::block_tree::BlockTree;
use crate::content::blocks::visible_texts;
use crate::content::names::Regions;
use crate::html::Page;
use crate::html::dom::entities::{Context, decode};
use crate::metadata::{Reading, json_ld};
use crate::text::{mix, words};

/// A block matches a declared line when this many of their first words are the same.
const COMPARED_WORDS: usize = 8;
/// A larger element that is named after ingredients or steps is the wrapper of the whole page.
const MAX_LIST_BLOCKS: usize = 200;
const MAX_DECLARED_LINES: usize = 500;

#[rustfmt::skip]
const INGREDIENT_HEADINGS: &[&str] = &[
    "ingredients", "ingrédients", "ingredientes", "ingredienti", "ingrediënten", "ingredienser", "zutaten", "składniki",
    "ингредиенты", "材料", "用料", "食材", "主料", "辅料", "配料", "재료",
];
#[rustfmt::skip]
const STEP_HEADINGS: &[&str] = &[
    "instructions", "directions", "method", "steps", "preparation", "préparation", "preparación", "preparazione",
    "modo de preparo", "elaboración", "zubereitung", "bereiding", "приготовление", "做法", "步骤", "作り方", "만드는 법",
];

pub(super) fn keep(page: &Page, tree: &BlockTree, reading: &Reading, kept: &mut [bool]) {
    let items = json_ld::Items::gather(reading.declared.iter());
    let recipe = items.all.iter().find(|item| json_ld::is_a(item, &["Recipe"]));
    let is_named = tree.parents.iter().any(|element| element.own_regions.contains(Regions::NAMED_INGREDIENTS));
    let is_titled = |block: usize, headings: &[&str]| {
        tree.blocks[block].counts.size <= 30 && tree.blocks[block].counts.linked == 0 && {
            let text = visible_texts(page, &tree.blocks[block]).collect::<String>().to_lowercase();
            headings.iter().any(|heading| text.trim_start().starts_with(heading))
        }
    };
    let headed =
        |headings| (0..kept.len()).filter(move |&block| tree.levels[block].is_some() && is_titled(block, headings));
    if recipe.is_none()
        && !(headed(INGREDIENT_HEADINGS).next().is_some() && (is_named || headed(STEP_HEADINGS).next().is_some()))
    {
        return;
    }

    let mut wanted = vec![false; kept.len()];
    for element in &tree.parents {
        if element.own_regions.intersects(Regions::NAMED_INGREDIENTS | Regions::NAMED_STEPS)
            && element.blocks.len() <= MAX_LIST_BLOCKS
        {
            wanted[element.blocks.clone()].fill(true);
        }
    }
    for heading in headed(INGREDIENT_HEADINGS).chain(headed(STEP_HEADINGS)) {
        // The section ends at the next heading of its rank, or with the first element that holds more than a toolbar.
        let group =
            tree.groups(heading).find(|&group| group == 0 || tree.parents[group].blocks.end > heading + 3).unwrap_or(0);
        let section = (heading + 1..tree.parents[group].blocks.end).take(MAX_LIST_BLOCKS);
        let section =
            section.take_while(|&block| tree.levels[block].is_none() || tree.levels[block] > tree.levels[heading]);
        section.chain([heading]).for_each(|block| wanted[block] |= !tree.is_clutter(block, group));
    }
    if let Some(recipe) = recipe {
        mark_declared_lines(page, tree, recipe, &mut wanted);
    }
    let elsewhere =
        Regions::NAV | Regions::FOOTER | Regions::NAMED_NAV | Regions::NAMED_RELATED | Regions::NAMED_COMMENT;
    for (index, block) in tree.blocks.iter().enumerate().filter(|&(index, _)| wanted[index]) {
        let group = tree.common_group(index, tree.headline.unwrap_or(index));
        let is_button = block.counts.digits == 0
            && block.counts.linked == block.counts.size
            && block.counts.size > 0
            && !tree.regions(index).contains(Regions::LIST);
        kept[index] |= !is_button && !tree.regions_below(index, group).intersects(elsewhere);
    }
}

fn key(words: impl Iterator<Item = u64>) -> u64 {
    words.take(COMPARED_WORDS).fold(0, mix)
}

/// Marks the blocks that show a declared ingredient or step, and the rest of the lists that they are in.
fn mark_declared_lines(page: &Page, tree: &BlockTree, recipe: &Value, wanted: &mut [bool]) {
    let mut lines = HashSet::default();
    let mut pending = vec![&recipe["recipeIngredient"], &recipe["ingredients"], &recipe["recipeInstructions"]];
    while let Some(value) = pending.pop().filter(|_| lines.len() < MAX_DECLARED_LINES) {
        match value {
            Value::String(text) => lines.extend(decode(text, Context::Text).lines().map(|line| key(words(line)))),
            Value::Array(values) => pending.extend(values),
            Value::Object(_) => pending.extend([&value["text"], &value["itemListElement"]]),
            _ => {}
        }
    }
    let shown = |&block: &usize| lines.contains(&key(visible_texts(page, &tree.blocks[block]).flat_map(words)));
    let shown: Vec<usize> =
        (0..wanted.len()).filter(|&block| tree.blocks[block].link_share() < 1.0).filter(shown).collect();
    for pair in shown.windows(2).filter(|pair| tree.templates[pair[0]] == tree.templates[pair[1]]) {
        let list = tree.parents[tree.common_group(pair[0], pair[1])].blocks.clone();
        if list.len() <= MAX_LIST_BLOCKS {
            list.for_each(|block| wanted[block] |= tree.templates[block] == tree.templates[pair[0]]);
        }
    }
    shown.into_iter().for_each(|block| wanted[block] = true);
}
