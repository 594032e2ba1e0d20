//! Counts numbered paragraphs as Word does. The numbers are not in the text, and a contract refers to its clauses by them.

use std::collections::HashMap;

use roxmltree::Node;

use crate::formats::package::Xml;

const LEVELS: usize = 9;

/// The marker before a list item.
pub(super) enum Marker {
    Bullet,
    /// A plain number, which Markdown can write as a list marker.
    Number(u32),
    /// Any other marker, such as `(a)` or `2.1`.
    Label(String),
}

#[derive(Clone, Default)]
struct Level {
    format: String,
    /// The marker template, such as `%1.%2`.
    pattern: String,
    start: u32,
}

struct List {
    /// Lists that share a definition also share their counters.
    definition: u32,
    /// Levels that differ from the definition's.
    levels: HashMap<usize, Level>,
    /// Where a level starts again when this list first uses it.
    restarts: HashMap<usize, u32>,
}

#[derive(Default)]
pub(super) struct Numbering {
    definitions: HashMap<u32, HashMap<usize, Level>>,
    lists: HashMap<u32, List>,
    counts: HashMap<u32, [Option<u32>; LEVELS]>,
}

impl Numbering {
    pub fn read(root: Node) -> Numbering {
        let depth = |node: Node| node.attr("ilvl")?.parse::<usize>().ok();
        let level = |node: Node| {
            let text = |name| node.value(name).unwrap_or_default().chars().take(40).collect();
            Some((
                depth(node)?,
                Level { format: text("numFmt"), pattern: text("lvlText"), start: node.number("start").unwrap_or(0) },
            ))
        };
        let definition =
            |node: Node| Some((node.attr("abstractNumId")?.parse().ok()?, node.all("lvl").filter_map(level).collect()));
        let list = |node: Node| {
            let list = List {
                definition: node.number("abstractNumId")?,
                levels: node.all("lvlOverride").filter_map(|change| level(change.child("lvl")?)).collect(),
                restarts: node
                    .all("lvlOverride")
                    .filter_map(|change| depth(change).zip(change.number("startOverride")))
                    .collect(),
            };
            Some((node.attr("numId")?.parse().ok()?, list))
        };
        Numbering {
            definitions: root.all("abstractNum").filter_map(definition).collect(),
            lists: root.all("num").filter_map(list).collect(),
            counts: HashMap::new(),
        }
    }

    /// Counts one more paragraph of a list, and gives its marker if it shows one.
    pub fn next(&mut self, list: u32, depth: usize) -> Option<Marker> {
        let List { definition, levels, restarts } = self.lists.get_mut(&list).filter(|_| depth < LEVELS)?;
        let level = |depth: usize| levels.get(&depth).or_else(|| self.definitions.get(definition)?.get(&depth));
        let Some(own) = level(depth) else { return Some(Marker::Bullet) };
        let counts = self.counts.entry(*definition).or_default();
        let count = restarts.remove(&depth).unwrap_or(counts[depth].map_or(own.start, |count| count.saturating_add(1)));
        counts[depth] = Some(count);
        counts[depth + 1..].fill(None);
        if own.format == "bullet" {
            return Some(Marker::Bullet);
        }
        let label = (0..=depth).fold(own.pattern.clone(), |label, depth| {
            let shown = level(depth).map(|level| spell(counts[depth].unwrap_or(level.start), &level.format));
            label.replace(&format!("%{}", depth + 1), &shown.unwrap_or_default())
        });
        match label.trim() {
            "" => None,
            label if label == format!("{count}.") => Some(Marker::Number(count)),
            label => Some(Marker::Label(label.to_owned())),
        }
    }
}

fn spell(number: u32, format: &str) -> String {
    match (format, number) {
        ("none", _) => String::new(),
        ("upperLetter", 1..=260) => spell(number, "lowerLetter").to_uppercase(),
        ("upperRoman", 1..4000) => roman(number).to_uppercase(),
        ("lowerLetter", 1..=260) => {
            char::from(b'a' + ((number - 1) % 26) as u8).to_string().repeat(number.div_ceil(26) as usize)
        }
        ("lowerRoman", 1..4000) => roman(number),
        ("decimalZero", _) => format!("{number:02}"),
        (_, 1..100) if format.contains("Counting") => {
            let digit = |value: u32| ["", "一", "二", "三", "四", "五", "六", "七", "八", "九"][value as usize];
            let tens = if number >= 20 { digit(number / 10) } else { "" };
            [tens, if number >= 10 { "十" } else { "" }, digit(number % 10)].concat()
        }
        _ => number.to_string(),
    }
}

fn roman(mut number: u32) -> String {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let mut spelled = String::new();
    for (value, letters) in values.into_iter().zip("m cm d cd c xc l xl x ix v iv i".split(' ')) {
        spelled.push_str(&letters.repeat((number / value) as usize));
        number %= value;
    }
    spelled
}
