//! The numbers that describe each block before any model has run.
//!
//! None may depend on scripts or on the host: many training pages were saved without scripts, and a rule for one site
//! teaches nothing about the next. Any change here needs `cargo xtask train`.

use foldhash::{HashMap, HashSet};

use super::block_tree::{Outline, visible_texts};
use super::blocks::{Counts, Kind};
use super::landmarks::Anchors;
use super::names::Regions;
use crate::html::Page;
use crate::html::dom::Tag;
use crate::html::visibility::Visibility;
use crate::metadata::Reading;
use crate::text::{mentions, words};

/// A table with one row for each block.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    /// The number of columns.
    pub width: usize,
    /// Row after row.
    pub values: Vec<f32>,
}

impl Rows {
    /// One block's values.
    pub fn row(&self, block: usize) -> &[f32] {
        &self.values[block * self.width..][..self.width]
    }

    pub(super) fn build(count: usize, mut fill: impl FnMut(usize, &mut Vec<f32>)) -> Rows {
        let mut values = Vec::new();
        for block in 0..count {
            fill(block, &mut values);
            if block == 0 {
                values.reserve_exact(values.len() * (count - 1));
            }
        }
        Rows { width: values.len() / count.max(1), values }
    }
}

pub(super) fn share(part: u32, whole: u32) -> f32 {
    part as f32 / whole.max(1) as f32
}

fn flag(value: bool) -> f32 {
    f32::from(u8::from(value))
}

pub(super) fn describe(page: &Page, outline: &Outline, reading: &Reading) -> Rows {
    let Outline { blocks, branches, .. } = outline;
    let all = outline.counts(0..blocks.len());
    let containers = Containers::score(outline);
    let twins = twins(outline);
    let whole_page = page_features(page, outline, reading, &containers);
    let vocabulary = |text: &Option<String>| words(text.as_deref().unwrap_or("")).collect::<HashSet<u64>>();
    let (title, description) = (vocabulary(&reading.metadata.title), vocabulary(&reading.metadata.description));
    let echoes: Vec<[u32; 3]> = blocks
        .iter()
        .map(|block| {
            visible_texts(page, block).flat_map(words).take(24).fold(
                [0; 3],
                |[count, in_title, in_description], word| {
                    [
                        count + 1,
                        in_title + u32::from(title.contains(&word)),
                        in_description + u32::from(description.contains(&word)),
                    ]
                },
            )
        })
        .collect();
    let anchors = Anchors::find(outline, &echoes);
    let mut families = vec![(0, Counts::default()); blocks.len()];
    let mut copies: HashMap<u64, (u32, usize)> = HashMap::default();
    for (index, block) in blocks.iter().enumerate() {
        let (count, sum) = &mut families[outline.families[index]];
        *count += 1;
        (sum.size, sum.linked, sum.prose) =
            (sum.size + block.counts.size, sum.linked + block.counts.linked, sum.prose + block.counts.prose);
        copies.entry(block.fingerprint).or_insert((0, index)).0 += 1;
    }

    Rows::build(blocks.len(), |index, row| {
        let block = &blocks[index];
        let (own, home) = (block.counts, &branches[outline.homes[index]]);
        let holder = page.dom.tag(block.holder);
        let per_letter =
            [own.linked, own.stops, own.digits, block.commas, block.capitals, block.bold, block.in_controls];
        row.extend(per_letter.map(|count| share(count, own.size)));
        row.extend([own.size, own.prices, own.images, block.links, block.breaks, home.depth].map(|count| count as f32));
        row.push(outline.levels[index].map_or(0.0, |level| 7.0 - level as f32));
        row.extend(
            [
                block.ends_sentence(),
                matches!(block.last, ':' | '：'),
                block.last == '…',
                block.kind == Kind::Code,
                block.kind == Kind::Table,
                holder == Tag::P,
                holder == Tag::Li,
                holder == Tag::Div,
                page.visibility[block.element].contains(Visibility::COLLAPSED),
            ]
            .map(flag),
        );
        row.extend((0..Regions::all().bits().count_ones()).map(|bit| flag(home.regions.bits() >> bit & 1 == 1)));

        let [count, in_title, in_description] = echoes[index];
        let (repeats, first) = copies[&block.fingerprint];
        row.extend([share(in_title, count), share(in_description, count), repeats as f32, flag(first < index)]);

        let before = outline.counts(0..index);
        row.extend([
            share(index as u32, blocks.len() as u32),
            share(before.size, all.size),
            share(before.prose, all.prose),
        ]);
        anchors.describe(outline, index, row);
        for around in
            [index.saturating_sub(1)..index, index + 1..index + 2, index.saturating_sub(5)..index, index + 1..index + 6]
        {
            let counts = outline.counts(around);
            row.extend([counts.size as f32, share(counts.linked, counts.size)]);
        }
        for group in outline.groups(index).take(3) {
            let held = branches[group].blocks.clone();
            let (counts, length) = (outline.counts(held.clone()), held.len() as u32);
            row.extend([
                length as f32,
                share(counts.size, length),
                share(counts.linked, counts.size),
                share(counts.prose, all.prose),
            ]);
            row.extend([
                share(counts.images, length),
                share(counts.prices, length),
                share(counts.controls, length),
                share(counts.teasers, length),
                twins[group].own,
            ]);
        }
        row.extend(twins[outline.homes[index]].largest);
        let (members, family) = families[outline.families[index]];
        row.extend([members as f32, share(family.size, all.size), share(family.size, members)]);
        row.extend([share(family.linked, family.size), share(family.prose, all.prose)]);
        row.extend(containers.features(outline, index));
        row.extend(&whole_page);
    })
}

/// Posts, cards and products are sets of siblings that share a shape.
#[derive(Clone, Copy, Default)]
struct RepeatedSiblings {
    /// The size of the set that this branch is in.
    own: f32,
    /// Of the largest set at or above the branch: its size, its share of the page, the place in it of the member that
    /// holds the branch, and that member's size and number of linked headings.
    largest: [f32; 5],
}

fn twins(outline: &Outline) -> Vec<RepeatedSiblings> {
    let branches = &outline.branches;
    let total = outline.counts(0..outline.blocks.len()).size;
    let mut sets: HashMap<(usize, u64), (u32, u32)> = HashMap::default();
    let mut places = vec![0; branches.len()];
    for (branch, place) in branches.iter().zip(&mut places).filter(|(branch, _)| branch.blocks.len() > 1) {
        let set = sets.entry((branch.parent, branch.shape)).or_default();
        *set = (set.0 + 1, set.1 + outline.counts(branch.blocks.clone()).size);
        *place = set.0;
    }
    let mut twins: Vec<RepeatedSiblings> = Vec::with_capacity(branches.len());
    for (branch, place) in branches.iter().zip(places) {
        let (count, size) = sets.get(&(branch.parent, branch.shape)).copied().unwrap_or((1, 0));
        let mut set = twins.get(branch.parent).copied().unwrap_or_default();
        if branches[branch.parent].blocks != branch.blocks {
            set.own = count as f32;
        }
        if count >= 3 && count as f32 > set.largest[0] {
            let member = outline.counts(branch.blocks.clone());
            set.largest = [count as f32, share(size, total), place as f32, member.size as f32, member.teasers as f32];
        }
        twins.push(set);
    }
    twins
}

/// Readability's idea: paragraphs vote for the elements just above them, and the winner holds the article.
struct Containers {
    scores: Vec<f32>,
    /// The highest score at or above each branch.
    inherited: Vec<f32>,
    best: usize,
}

impl Containers {
    fn score(outline: &Outline) -> Containers {
        let mut scores = vec![0.0; outline.branches.len()];
        for (index, block) in outline.blocks.iter().enumerate().filter(|(_, block)| block.counts.prose > 0) {
            let is_aside = outline
                .regions(index)
                .intersects(Regions::AROUND_CONTENT | Regions::NAMED_COMMENT | Regions::NAMED_POPUP);
            let vote = (block.counts.prose.min(1500) + 40) as f32 * if is_aside { 0.3 } else { 1.0 };
            for (group, weight) in outline.groups(index).zip([1.0, 0.5, 0.25]) {
                scores[group] += vote * weight;
                if outline.branches[group].blocks.len() == outline.blocks.len() {
                    break;
                }
            }
        }
        let best = (0..scores.len()).max_by(|&a, &b| f32::total_cmp(&scores[a], &scores[b])).unwrap_or(0);
        let mut inherited = scores.clone();
        for (index, branch) in outline.branches.iter().enumerate() {
            inherited[index] = inherited[index].max(inherited[branch.parent]);
        }
        Containers { scores, inherited, best }
    }

    fn features(&self, outline: &Outline, block: usize) -> [f32; 5] {
        let top = self.scores[self.best].max(1.0);
        let best = &outline.branches[self.best].blocks;
        let distance = if block < best.start {
            block as f32 - best.start as f32
        } else {
            (block + 1).saturating_sub(best.end) as f32
        };
        let common = &outline.branches[outline.common_group(block, best.start)].blocks;
        [
            outline.groups(block).next().map_or(0.0, |group| self.scores[group] / top),
            self.inherited[outline.homes[block]] / top,
            distance,
            (block as f32 - best.start as f32) / best.len() as f32,
            share(outline.counts(best.clone()).size, outline.counts(common.clone()).size),
        ]
    }
}

fn page_features(page: &Page, outline: &Outline, reading: &Reading, containers: &Containers) -> Vec<f32> {
    let all = outline.counts(0..outline.blocks.len());
    let best = outline.counts(outline.branches[containers.best].blocks.clone());
    let mut row = vec![
        all.size as f32,
        all.prose as f32,
        share(all.linked, all.size),
        share(best.prose, all.prose),
        best.prose as f32,
    ];
    row.push(share(all.prices, outline.blocks.len() as u32));
    for region in [
        Regions::MAIN,
        Regions::ARTICLE,
        Regions::NAMED_BODY,
        Regions::NAMED_COMMENT,
        Regions::NAMED_POST,
        Regions::NAMED_PRODUCT,
    ] {
        let inside = outline.blocks.iter().enumerate().filter(|&(index, _)| outline.regions(index).contains(region));
        row.push(share(inside.map(|(_, block)| block.counts.size).sum(), all.size));
    }
    let path = page.url.as_ref().map_or("", |url| url.path());
    row.extend(
        [
            reading.kind == "article",
            reading.kind.contains("product") || mentions(path, &["/product", "/item", "/dp/", "/p/"]),
            mentions(path, &["forum", "thread", "topic", "question", "/t/", "discussion", "/comments/"]),
            mentions(path, &["/collection", "/categor", "/c/", "/shop"]),
        ]
        .map(flag),
    );
    row
}
