//! The features of each block that do not depend on any model's scores.
//!
//! No feature may depend on scripts or on the host. Many training pages were saved without their scripts, and what the
//! model learns about one host does not help on another. Run `cargo xtask train` after any change here.

use std::ops::Range;

use bitflags::Flags;
use foldhash::{HashMap, HashMapExt, HashSet};

use super::block_tree::BlockTree;
use super::blocks::{Counts, Kind};
use super::landmarks::Landmarks;
use super::matrix::{Matrix, Row, flag, share};
use super::names::Regions;
use super::records::Record;
use crate::html::Page;
use crate::html::dom::Tag;
use crate::html::visibility::Visibility;
use crate::metadata::Reading;
use crate::text::{mentions, words};

/// The regions after this many are used only by the rules.
const MODEL_REGIONS: usize = 32;

/// Returns a row for each of the `scored` blocks.
pub(crate) fn describe(page: &Page, tree: &BlockTree, reading: &Reading, scored: &[usize]) -> Matrix {
    let BlockTree { blocks, parents, .. } = tree;
    let all = tree.counts(0..blocks.len());
    let containers = Containers::score(tree);
    let repeated = repeated_siblings(tree);
    let whole_page = Matrix::build(1, |_, row| describe_page(page, tree, reading, &containers, row));
    let overlaps = overlaps(tree, reading);
    let landmarks = Landmarks::find(tree, |block| overlaps[block].description);
    let mut templates = vec![(0, Counts::default()); blocks.len()];
    // The number of blocks with each text, and the first of them.
    let mut copies: HashMap<u64, (u32, usize)> = HashMap::with_capacity(blocks.len());
    for (index, block) in blocks.iter().enumerate() {
        let (count, sum) = &mut templates[tree.templates[index]];
        (*count, *sum) = (*count + 1, *sum + block.counts);
        copies.entry(block.fingerprint).or_insert((0, index)).0 += 1;
    }

    let section_ends = tree.section_ends();
    let total =
        |cards: &[Range<usize>]| cards.iter().fold(Counts::default(), |sum, card| sum + tree.counts(card.clone()));
    let card_groups: Vec<(u32, Counts)> = tree.cards.iter().map(|cards| (cards.len() as u32, total(cards))).collect();

    Matrix::build(scored.len(), |position, row| {
        let index = scored[position];
        describe_block(page, tree, index, row);
        let (repeats, first) = copies[&blocks[index].fingerprint];
        let before = tree.counts(0..index);
        row.add(
            "block",
            [
                ("words_in_title", overlaps[index].title),
                ("words_in_description", overlaps[index].description),
                ("copies", repeats as f32),
                ("is_later_copy", flag(first < index)),
                ("blocks_before", share(index as u32, blocks.len() as u32)),
                ("text_before", share(before.size, all.size)),
                ("prose_before", share(before.prose, all.prose)),
            ],
        );
        landmarks.describe(tree, index, row);
        for (name, neighbours) in [
            ("previous_1", index.saturating_sub(1)..index),
            ("next_1", index + 1..index + 2),
            ("previous_5", index.saturating_sub(5)..index),
            ("next_5", index + 1..index + 6),
        ] {
            let counts = tree.counts(neighbours);
            row.add(name, [("size", counts.size as f32), ("link_share", share(counts.linked, counts.size))]);
        }
        for (name, group) in ["group_1", "group_2", "group_3"].into_iter().zip(tree.groups(index)) {
            let held = parents[group].blocks.clone();
            let (counts, length) = (tree.counts(held.clone()), held.len() as u32);
            row.add(
                name,
                [
                    ("blocks", length as f32),
                    ("mean_size", share(counts.size, length)),
                    ("link_share", share(counts.linked, counts.size)),
                    ("prose_share", share(counts.prose, all.prose)),
                    ("images", share(counts.images, length)),
                    ("prices", share(counts.prices, length)),
                    ("controls", share(counts.controls, length)),
                    ("teasers", share(counts.teasers, length)),
                    ("repeats", repeated[group].count),
                ],
            );
        }
        let largest = repeated[tree.parent_of[index]].largest;
        row.add(
            "largest_repeat",
            [
                ("count", largest.count),
                ("page_share", largest.page_share),
                ("position", largest.position),
                ("member_size", largest.member_size),
                ("member_teasers", largest.member_teasers),
            ],
        );
        let (members, template) = templates[tree.templates[index]];
        row.add(
            "template",
            [
                ("blocks", members as f32),
                ("page_share", share(template.size, all.size)),
                ("mean_size", share(template.size, members)),
                ("link_share", share(template.linked, template.size)),
                ("prose_share", share(template.prose, all.prose)),
            ],
        );
        let (count, cards) = match tree.records[index] {
            Record::Card(group) => card_groups[group],
            _ => Default::default(),
        };
        row.add(
            "cards",
            [
                ("count", count as f32),
                ("page_share", share(cards.size, all.size)),
                ("prices", share(cards.prices, count)),
            ],
        );
        let section = tree.headings[index].map_or(0..0, |heading| heading..section_ends[heading]);
        let counts = tree.counts(section.clone());
        row.add(
            "section",
            [
                ("level", tree.headings[index].and_then(|heading| tree.levels[heading]).unwrap_or(0) as f32),
                ("prose", counts.prose as f32),
                ("link_share", share(counts.linked, counts.size)),
                ("heading_link_share", tree.headings[index].map_or(0.0, |heading| blocks[heading].link_share())),
                ("heading_words_in_title", tree.headings[index].map_or(0.0, |heading| overlaps[heading].title)),
            ],
        );
        containers.describe(tree, index, row);
        row.copy(&whole_page, 0);
    })
}

/// Adds the features of the block's own text and markup.
fn describe_block(page: &Page, tree: &BlockTree, index: usize, row: &mut Row) {
    let (block, parent) = (&tree.blocks[index], &tree.parents[tree.parent_of[index]]);
    let (own, tag) = (block.counts, page.dom.tag(block.container));
    row.add(
        "block",
        [
            ("link_share", share(own.linked, own.size)),
            ("sentence_ends", share(own.sentence_ends, own.size)),
            ("digits", share(own.digits, own.size)),
            ("commas", share(block.commas, own.size)),
            ("capitals", share(block.capitals, own.size)),
            ("in_page_link_share", share(own.linked_in_page, own.size)),
            ("off_site_link_share", share(own.linked_off_site, own.size)),
            ("italic_share", share(block.italic, own.size)),
            ("is_question", flag(matches!(block.last, '?' | '？'))),
            ("is_caption", flag(block.is_caption)),
            ("in_feed", flag(tree.in_feed[index])),
            ("is_after_comments", tree.after_comments.map_or(0.0, |first| if index < first { -1.0 } else { 1.0 })),
            (
                "post_part",
                flag(tree.records[index] == Record::PostBody) - flag(tree.records[index] == Record::PostFrame),
            ),
            ("bold_share", share(block.bold, own.size)),
            ("control_share", share(block.in_controls, own.size)),
            ("size", own.size as f32),
            ("prices", own.prices as f32),
            ("images", own.images as f32),
            ("links", block.links as f32),
            ("line_breaks", block.breaks as f32),
            ("depth", parent.depth as f32),
            ("heading_rank", tree.levels[index].map_or(0.0, |level| 7.0 - level as f32)),
            ("ends_sentence", flag(block.ends_sentence())),
            ("ends_with_colon", flag(matches!(block.last, ':' | '：'))),
            ("ends_with_ellipsis", flag(block.last == '…')),
            ("is_code", flag(block.kind == Kind::Code)),
            ("is_table", flag(block.kind == Kind::Table)),
            ("is_p", flag(tag == Tag::P)),
            ("is_li", flag(tag == Tag::Li)),
            ("is_div", flag(tag == Tag::Div)),
            ("is_folded", flag(page.visibility[block.element].contains(Visibility::COLLAPSED))),
        ],
    );
    let regions: [_; MODEL_REGIONS] = std::array::from_fn(|bit| {
        (Regions::FLAGS[bit].name(), flag(parent.regions.intersects(*Regions::FLAGS[bit].value())))
    });
    row.add("region", regions);
}

/// The shares of a block's first words that are also in the page's title and in its description.
struct Overlap {
    title: f32,
    description: f32,
}

fn overlaps(tree: &BlockTree, reading: &Reading) -> Vec<Overlap> {
    let vocabulary = |text: &Option<String>| words(text.as_deref().unwrap_or("")).collect::<HashSet<u64>>();
    let (title, description) = (vocabulary(&reading.metadata.title), vocabulary(&reading.metadata.description));
    let overlap = |block| {
        let (mut count, mut in_title, mut in_description) = (0, 0, 0);
        for word in tree.words(block) {
            count += 1;
            in_title += u32::from(title.contains(word));
            in_description += u32::from(description.contains(word));
        }
        Overlap { title: share(in_title, count), description: share(in_description, count) }
    };
    (0..tree.blocks.len()).map(overlap).collect()
}

/// Describes the sets of siblings with the same tag and class that an element is in. Posts and cards form such sets.
#[derive(Clone, Copy, Default)]
struct RepeatedSiblings {
    /// The size of the element's own set.
    count: f32,
    /// The largest set that the element or one of its ancestors is a member of.
    largest: Membership,
}

#[derive(Clone, Copy, Default)]
struct Membership {
    count: f32,
    /// The share of the page's text that is in the set.
    page_share: f32,
    /// The member's position in the set, from 1.
    position: f32,
    member_size: f32,
    member_teasers: f32,
}

fn repeated_siblings(tree: &BlockTree) -> Vec<RepeatedSiblings> {
    let parents = &tree.parents;
    let total = tree.counts(0..tree.blocks.len()).size;
    let mut sets: HashMap<(usize, u64), (u32, u32)> = HashMap::with_capacity(parents.len() / 3);
    let mut positions = vec![0; parents.len()];
    for (element, position) in parents.iter().zip(&mut positions).filter(|(element, _)| element.blocks.len() > 1) {
        let set = sets.entry((element.parent, element.shape)).or_default();
        *set = (set.0 + 1, set.1 + tree.counts(element.blocks.clone()).size);
        *position = set.0;
    }
    let mut repeated: Vec<RepeatedSiblings> = Vec::with_capacity(parents.len());
    for (element, position) in parents.iter().zip(positions) {
        let (count, size) = sets.get(&(element.parent, element.shape)).copied().unwrap_or((1, 0));
        let mut own = repeated.get(element.parent).copied().unwrap_or_default();
        if parents[element.parent].blocks != element.blocks {
            own.count = count as f32;
        }
        if count >= 3 && count as f32 > own.largest.count {
            let member = tree.counts(element.blocks.clone());
            own.largest = Membership {
                count: count as f32,
                page_share: share(size, total),
                position: position as f32,
                member_size: member.size as f32,
                member_teasers: member.teasers as f32,
            };
        }
        repeated.push(own);
    }
    repeated
}

/// Scores elements as Mozilla's Readability does: each paragraph adds to the scores of its nearest ancestors, and the
/// element with the highest score probably holds the article.
struct Containers {
    scores: Vec<f32>,
    /// The highest score of each element and its ancestors.
    inherited: Vec<f32>,
    best: usize,
}

impl Containers {
    fn score(tree: &BlockTree) -> Containers {
        let mut scores = vec![0.0; tree.parents.len()];
        for (index, block) in tree.blocks.iter().enumerate().filter(|(_, block)| block.counts.prose > 0) {
            let is_aside =
                tree.regions(index).intersects(Regions::AROUND_CONTENT | Regions::NAMED_COMMENT | Regions::NAMED_POPUP);
            let points = (block.counts.prose.min(1500) + 40) as f32 * if is_aside { 0.3 } else { 1.0 };
            for (group, weight) in tree.groups(index).zip([1.0, 0.5, 0.25]) {
                scores[group] += points * weight;
                if tree.parents[group].blocks.len() == tree.blocks.len() {
                    break;
                }
            }
        }
        let best = (0..scores.len()).max_by(|&a, &b| f32::total_cmp(&scores[a], &scores[b])).unwrap_or(0);
        let mut inherited = scores.clone();
        for (index, element) in tree.parents.iter().enumerate() {
            inherited[index] = inherited[index].max(inherited[element.parent]);
        }
        Containers { scores, inherited, best }
    }

    fn describe(&self, tree: &BlockTree, block: usize, row: &mut Row) {
        let top = self.scores[self.best].max(1.0);
        let best = &tree.parents[self.best].blocks;
        let offset = block as f32 - best.start as f32;
        let distance = if block < best.start { offset } else { (block + 1).saturating_sub(best.end) as f32 };
        let common = &tree.parents[tree.common_group(block, best.start)].blocks;
        row.add(
            "container",
            [
                ("group_score", tree.groups(block).next().map_or(0.0, |group| self.scores[group] / top)),
                ("inherited_score", self.inherited[tree.parent_of[block]] / top),
                ("distance_to_best", distance),
                ("position_in_best", offset / best.len() as f32),
                ("best_share_of_common_group", share(tree.counts(best.clone()).size, tree.counts(common.clone()).size)),
            ],
        );
    }
}

/// Adds the features that are the same for every block of the page.
fn describe_page(page: &Page, tree: &BlockTree, reading: &Reading, containers: &Containers, row: &mut Row) {
    let all = tree.counts(0..tree.blocks.len());
    let best = tree.counts(tree.parents[containers.best].blocks.clone());
    let share_where = |test: &dyn Fn(usize) -> bool| {
        share(
            (0..tree.blocks.len()).filter(|&block| test(block)).map(|block| tree.blocks[block].counts.size).sum(),
            all.size,
        )
    };
    let share_in = |region: Regions| share_where(&|block| tree.regions(block).contains(region));
    let body = tree.parents.iter().take(3).find(|element| element.tag == Tag::Body);
    let body_class = body.map_or("", |body| page.dom.class(body.node));
    let path = page.url.as_ref().map_or("", |url| url.path());
    let slug = path.trim_end_matches('/').rsplit('/').next().unwrap_or("");
    let is_product = reading.kind.contains("product") || mentions(path, &["/product", "/item", "/dp/", "/p/"]);
    let is_thread = mentions(path, &["forum", "thread", "topic", "question", "/t/", "discussion", "/comments/"]);
    row.add(
        "page",
        [
            ("size", all.size as f32),
            ("prose", all.prose as f32),
            ("link_share", share(all.linked, all.size)),
            ("best_container_prose_share", share(best.prose, all.prose)),
            ("best_container_prose", best.prose as f32),
            ("prices", share(all.prices, tree.blocks.len() as u32)),
            ("share_in_main", share_in(Regions::MAIN)),
            ("share_in_article", share_in(Regions::ARTICLE)),
            ("share_in_named_body", share_in(Regions::NAMED_BODY)),
            ("share_in_named_comment", share_in(Regions::NAMED_COMMENT)),
            ("share_in_named_post", share_in(Regions::NAMED_POST)),
            ("share_in_named_product", share_in(Regions::NAMED_PRODUCT)),
            ("share_in_feeds", share_where(&|block| tree.in_feed[block])),
            ("share_in_posts", share_where(&|block| tree.records[block] == Record::PostBody)),
            ("slug_words", slug.split(['-', '_']).filter(|word| !word.is_empty()).count() as f32),
            ("body_class_is_single", flag(mentions(body_class, &["single", "article", "post-template", "detail"]))),
            (
                "body_class_is_list",
                flag(mentions(body_class, &["archive", "collection", "category", "search", "home", "index"])),
            ),
            ("prose_after_headline", tree.headline.map_or(-1.0, |at| tree.counts(at..at + 20).prose as f32)),
            ("prices_after_headline", tree.headline.map_or(-1.0, |at| tree.counts(at..at + 20).prices as f32)),
            ("is_article", flag(reading.kind == "article")),
            ("is_product", flag(is_product)),
            ("is_thread", flag(is_thread)),
            ("is_collection", flag(mentions(path, &["/collection", "/categor", "/c/", "/shop"]))),
        ],
    );
}
