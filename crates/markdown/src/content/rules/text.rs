//! Keeps a text in one piece: its lists, its headings, its code and the blocks between its paragraphs.

use foldhash::HashMap;

use crate::content::block_tree::{BlockTree, MAX_CARD_BLOCKS};
use crate::content::blocks::{Kind, visible_texts};
use crate::content::names::Regions;
use crate::content::records::Record;
use crate::html::Page;
use crate::html::dom::Tag;
use crate::text::words;

/// On a page with less text than this, there is little to save by dropping any of it.
const SMALL_PAGE: u32 = 1200;
/// With this much kept prose, about 2,500 words, a page is a manual or a long article.
const LONG_TEXT: u32 = 12_000;
/// A date or a label may stand between a heading and its text.
const HEADING_REACH: usize = 4;
/// A block that is not a sentence is kept between two kept paragraphs from this probability on.
const MIN_IN_HOLE: f32 = 0.35;
/// A code block is kept from this probability on, wherever it is.
const MIN_FOR_CODE: f32 = 0.1;
/// A paragraph whose siblings are kept is kept from this probability on.
const MIN_FOR_SIBLING: f32 = 0.15;

/// The label that stands where an advertisement is loaded.
#[rustfmt::skip]
const ADVERT_LABELS: &[&str] = &[
    "advertisement", "story continues below advertisement", "article continues below", "anzeige", "werbung", "publicité",
    "publicidad", "publicidade", "pubblicità", "реклама", "广告", "廣告", "広告", "광고",
];

/// Gives all items of a plain list the same probability, because a list with a missing item is misleading.
pub(super) fn average_lists(tree: &BlockTree, probabilities: &mut [f32]) {
    let mut items = vec![0; tree.parents.len()];
    for element in tree.parents.iter().filter(|element| matches!(element.tag, Tag::Li | Tag::Dt | Tag::Dd)) {
        items[element.parent] += 1;
    }
    for (list, _) in tree.parents.iter().zip(items).filter(|(list, items)| *items == list.blocks.len()) {
        let sum: f32 =
            list.blocks.clone().map(|block| probabilities[block] * tree.blocks[block].counts.size as f32).sum();
        probabilities[list.blocks.clone()].fill(sum / tree.counts(list.blocks.clone()).size as f32);
    }
}

/// Keeps the `main` or `article` element of a very short page, because the training data has few such pages.
pub(super) fn keep_small_page(tree: &BlockTree, kept: &mut [bool]) {
    if tree.counts(0..kept.len()).size > SMALL_PAGE {
        return;
    }
    let find = |region| tree.parents.iter().position(|element| element.own_regions.contains(region));
    let marked = find(Regions::MAIN).or(find(Regions::ARTICLE));
    let group = marked.unwrap_or(0);
    for block in tree.parents[group].blocks.clone() {
        let is_menu = marked.is_none()
            && (tree.regions(block).contains(Regions::HEADER)
                || (tree.blocks[block].link_share() > 0.9 && !kept[block]));
        kept[block] |= !is_menu && !tree.is_clutter(block, group);
    }
}

/// Keeps the later parts of a long text. The training labels of very long pages are truncated, so the model underrates
/// those parts. Inside the text's element, a block is kept if it is between kept sentences or shares their template.
pub(super) fn keep_long_text(tree: &BlockTree, kept: &mut [bool]) {
    let mut before = vec![0];
    let mut in_template = vec![0; kept.len()];
    for (index, block) in tree.blocks.iter().enumerate() {
        let prose = if kept[index] { block.counts.prose } else { 0 };
        before.push(before[index] + prose);
        in_template[tree.templates[index]] += prose;
    }
    let total = before[kept.len()];
    if total < LONG_TEXT {
        return;
    }
    let text = tree.holder_of_most(|block| before[block + 1] - before[block]);
    for index in tree.parents[text].blocks.clone() {
        let block = &tree.blocks[index];
        let (is_inside, template_prose) =
            (before[index] > 0 && before[index] < total, in_template[tree.templates[index]]);
        let is_set_apart = || {
            tree.is_clutter(index, text)
                || tree.regions_below(index, text).intersects(Regions::NAMED_CARD | Regions::NAMED_REVIEW)
        };
        // Names are ignored in the main template, because a section's id repeats its heading, which may contain "share".
        let is_of_main_template = is_inside && template_prose > total / 10;
        let is_sentence = block.counts.prose > 0 && (is_inside || template_prose > 0);
        // Many training labels leave captions out, but a caption often states a fact that the text does not.
        let is_inner_caption = block.is_caption && is_inside;
        kept[index] |=
            block.link_share() < 0.5 && (is_of_main_template || (is_sentence || is_inner_caption) && !is_set_apart());
    }
}

/// Keeps the blocks between two kept parts of one text, unless their markup says that they are boilerplate.
pub(super) fn fill_holes(tree: &BlockTree, probabilities: &[f32], kept: &mut [bool]) {
    let edges: Vec<usize> = (0..kept.len()).filter(|&block| kept[block]).collect();
    for pair in edges.windows(2).filter(|pair| pair[1] > pair[0] + 1) {
        let (before, after) = (pair[0], pair[1]);
        let group = tree.common_group(before, after);
        let is_paragraph = |block: usize| tree.groups(block).next() == Some(group);
        let is_one_text = is_paragraph(before) && is_paragraph(after) && after - before <= 12;
        for block in before + 1..after {
            let is_structured = tree.blocks[block].kind != Kind::Text && tree.blocks[block].link_share() < 0.5;
            let is_sentence =
                is_paragraph(block) && tree.blocks[block].ends_sentence() && tree.blocks[block].link_share() < 0.5;
            let belongs = (is_one_text && (is_sentence || probabilities[block] > MIN_IN_HOLE))
                || (is_structured && after - before <= 12);
            kept[block] = belongs && !tree.is_clutter(block, group);
        }
    }
    for (block, probability) in probabilities.iter().enumerate() {
        kept[block] |= tree.blocks[block].kind == Kind::Code && *probability > MIN_FOR_CODE;
    }
}

/// Keeps a table or code block that holds over a third of the page's text.
pub(super) fn keep_main_table(tree: &BlockTree, kept: &mut [bool]) {
    let third = tree.counts(0..kept.len()).size / 3;
    for (index, block) in tree.blocks.iter().enumerate().filter(|(_, block)| block.kind != Kind::Text) {
        kept[index] |= block.counts.size > third && block.link_share() < 0.8 && !tree.is_clutter(index, 0);
    }
}

/// Keeps the heading above kept text.
pub(super) fn keep_headings(tree: &BlockTree, kept: &mut [bool]) {
    for block in 0..kept.len() {
        let is_near = |&heading: &usize| {
            block - heading <= HEADING_REACH && tree.headline.is_none_or(|headline| heading > headline)
        };
        if let Some(heading) = tree.headings[block].filter(is_near).filter(|&heading| kept[block] && !kept[heading]) {
            let group = tree.common_group(heading, block);
            kept[heading] = tree.groups(heading).take(2).any(|around| around == group)
                && !tree.is_clutter(heading, group)
                && !tree.is_clutter(block, group);
        }
    }
    for block in (1..kept.len()).rev() {
        let is_above = tree.levels[block - 1].is_some_and(|level| tree.levels[block].is_none_or(|next| level < next));
        let is_set_apart = || tree.is_clutter(block - 1, tree.common_group(block - 1, block));
        kept[block - 1] |=
            kept[block] && is_above && tree.headline.is_none_or(|headline| block > headline) && !is_set_apart();
    }
}

/// Drops the heading of a table of contents that is left out.
pub(super) fn drop_heading_of_dropped_contents(tree: &BlockTree, kept: &mut [bool]) {
    for (heading, end) in tree.section_ends().into_iter().enumerate() {
        if kept[heading] && tree.levels[heading].is_some() && Some(heading) != tree.headline && end > heading + 1 {
            let is_dropped_link = |block: usize| {
                !kept[block] && 2 * tree.blocks[block].counts.linked_in_page > tree.blocks[block].counts.size
            };
            kept[heading] = tree.blocks[heading].counts.linked > 0 || !(heading + 1..end).all(is_dropped_link);
        }
    }
}

/// Drops a copy of the title before the text. Banners, breadcrumbs and layouts for small screens often have one.
pub(super) fn drop_second_title(tree: &BlockTree, kept: &mut [bool]) {
    let Some(headline) = tree.headline else { return };
    let opening =
        kept.iter_mut().zip(&tree.blocks).enumerate().filter(|(index, (kept, _))| **kept && *index != headline);
    for (_, (kept, block)) in opening.take(2) {
        *kept = block.fingerprint != tree.blocks[headline].fingerprint;
    }
}

/// Keeps an `aside` that stands between two kept paragraphs of one text, if it has a sentence and almost no links.
/// Such a box is the author's note, and not the site's sidebar.
pub(super) fn keep_side_notes(tree: &BlockTree, kept: &mut [bool]) {
    let not_a_note = Regions::NAMED_CLUTTER.difference(Regions::NAMED_SIDEBAR) | Regions::FORM | Regions::QUOTE;
    let asides = || tree.parents.iter().filter(|element| element.tag == Tag::Aside);
    let mut in_aside = vec![false; kept.len()];
    asides()
        .filter(|aside| aside.blocks.len() <= MAX_CARD_BLOCKS)
        .for_each(|aside| in_aside[aside.blocks.clone()].fill(true));
    for aside in asides().filter(|aside| aside.blocks.len() <= MAX_CARD_BLOCKS) {
        let (text, counts) = (tree.parents[aside.wider].blocks.clone(), tree.counts(aside.blocks.clone()));
        let is_kept_paragraph = |block: Option<usize>| {
            block.is_some_and(|block| kept[block] && tree.groups(block).next() == Some(aside.wider))
        };
        let before = (text.start..aside.blocks.start).rev().take(40).find(|&block| !in_aside[block]);
        let after = (aside.blocks.end..text.end).take(40).find(|&block| !in_aside[block]);
        if is_kept_paragraph(before)
            && is_kept_paragraph(after)
            && 5 * counts.linked < counts.size
            && counts.controls + counts.images == 0
            && tree.blocks[aside.blocks.end - 1].ends_sentence()
            && !aside.blocks.clone().any(|block| tree.regions_below(block, aside.wider).intersects(not_a_note))
        {
            kept[aside.blocks.clone()].fill(true);
        }
    }
}

/// Keeps the file name in the header of a kept listing or diff.
pub(super) fn keep_file_names(page: &Page, tree: &BlockTree, kept: &mut [bool]) {
    let is_file_name = |&block: &usize| {
        let name: String = visible_texts(page, &tree.blocks[block]).take(32).collect();
        let name = name.trim();
        name.len() < 200
            && !name.contains(char::is_whitespace)
            && name.contains(['.', '/'])
            && name.contains(char::is_alphabetic)
            && !name.ends_with('.')
    };
    for code in 0..kept.len() {
        if kept[code] && tree.blocks[code].kind == Kind::Code {
            let header = (code.saturating_sub(HEADING_REACH)..code).rev();
            let name = header
                .take_while(|&block| {
                    !kept[block] && tree.parents[tree.common_group(code, block)].blocks.len() <= MAX_CARD_BLOCKS
                })
                .find(is_file_name);
            if let Some(name) = name {
                kept[name] = true;
            }
        }
    }
}

/// Keeps the remaining paragraphs of an element whose paragraphs are mostly kept, so that a text does not stop early.
pub(super) fn keep_sibling_paragraphs(tree: &BlockTree, probabilities: &[f32], kept: &mut [bool]) {
    let key = |block: usize| (tree.groups(block).next(), tree.templates[block]);
    let paragraphs = || (0..tree.blocks.len()).filter(|&block| tree.blocks[block].counts.prose > 0);
    // The kept size and the whole size of each element's paragraphs.
    let mut sizes = HashMap::<_, (u32, u32)>::default();
    for block in paragraphs() {
        let (size, sums) = (tree.blocks[block].counts.size, sizes.entry(key(block)).or_default());
        *sums = (sums.0 + if kept[block] { size } else { 0 }, sums.1 + size);
    }
    for block in paragraphs().filter(|&block| probabilities[block] >= MIN_FOR_SIBLING) {
        let (kept_size, size) = sizes[&key(block)];
        kept[block] |= 3 * kept_size >= 2 * size;
    }
}

/// Keeps the remaining paragraphs of a text that is divided among several elements. They have the template of most of
/// the kept prose. A line of links among them, such as a list of places, needs a higher probability.
pub(super) fn keep_paragraphs_of_main_template(tree: &BlockTree, probabilities: &[f32], kept: &mut [bool]) {
    // The kept prose and all prose of each template.
    let mut prose = vec![(0, 0); kept.len()];
    for (index, block) in tree.blocks.iter().enumerate() {
        let sums = &mut prose[tree.templates[index]];
        *sums = (sums.0 + if kept[index] { block.counts.prose } else { 0 }, sums.1 + block.counts.prose);
    }
    let total: u32 = prose.iter().map(|sums| sums.0).sum();
    for (index, block) in tree.blocks.iter().enumerate() {
        let (kept_prose, all_prose) = prose[tree.templates[index]];
        kept[index] |= 3 * kept_prose > total
            && 2 * kept_prose > all_prose
            && probabilities[index] >= if block.counts.prose > 0 { 0.2 } else { 0.6 };
    }
}

pub(super) fn drop_advert_labels(tree: &BlockTree, kept: &mut [bool]) {
    for (block, kept) in kept.iter_mut().enumerate().filter(|(_, kept)| **kept) {
        let can_be_label = tree.words(block).len() <= 4
            && tree.levels[block].is_none()
            && tree.records[block] == Record::None
            && tree.blocks[block].kind == Kind::Text
            && !tree.regions(block).intersects(Regions::LIST | Regions::TABLE);
        *kept = !(can_be_label && ADVERT_LABELS.iter().any(|label| words(label).eq(tree.words(block).iter().copied())));
    }
}

/// If only the headline is kept, keeps the text that is not navigation, or else everything.
pub(super) fn keep_something(tree: &BlockTree, kept: &mut [bool]) {
    let is_empty = |kept: &[bool]| (0..kept.len()).all(|block| !kept[block] || Some(block) == tree.headline);
    if is_empty(kept) {
        for (index, block) in tree.blocks.iter().enumerate() {
            kept[index] |= block.link_share() < 0.5 && !tree.regions(index).intersects(Regions::NAV | Regions::FORM);
        }
    }
    if is_empty(kept) {
        kept.fill(true);
    }
}
