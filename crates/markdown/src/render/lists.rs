//! Writes lists and their items.

use super::renderer::{Exit, List, Renderer};
use super::writer::Container;
use crate::html::dom::{NodeId, Tag};
use crate::html::structure::entries;
use crate::html::visibility::Visibility;

impl Renderer<'_> {
    pub(super) fn list(&mut self, node: NodeId) -> Exit {
        let dom = self.dom;
        let indented = matches!(dom.tag(dom.parent(node)), Tag::Ul | Tag::Ol);
        if indented {
            self.out.writer.open(Container::LastItem);
        }
        let is_numbered = dom.tag(node) == Tag::Ol || !self.marker_style(node, node).is_empty();
        let numbering = is_numbered.then(|| {
            let start = dom.attr(node, "start").and_then(|start| start.trim().parse::<i32>().ok()).map(i64::from);
            match dom.attr(node, "reversed") {
                Some(_) => (start.unwrap_or_else(|| dom.child_elements(node).count() as i64), -1),
                None => (start.unwrap_or(1), 1),
            }
        });
        self.out.lists.push(List { node, numbering, is_layout: entries::is_layout_list(dom, node) });
        Exit::List { indented }
    }

    /// Counts an item. Markdown has only numbers and bullets, so any other marker is returned, to open the item's text.
    pub(super) fn item(&mut self, node: NodeId) -> (Container, Option<String>) {
        let Some(list) = self.out.lists.last_mut() else { return (Container::Item { list: 0, number: None }, None) };
        let number = list.numbering.as_mut().map(|(next, step)| {
            let own = self.dom.attr(node, "value").and_then(|value| value.trim().parse::<i32>().ok());
            let number = own.map_or(*next, i64::from);
            *next = number + *step;
            number.clamp(0, 999_999_999) as u32
        });
        let list = list.node;
        let marker = number.and_then(|number| marker(number, self.marker_style(node, list)));
        (Container::Item { list, number: number.filter(|_| marker.is_none()) }, marker)
    }

    /// Whether the item's list has letters or Roman numerals, by its `type` or its style.
    fn marker_style(&self, item: NodeId, list: NodeId) -> Visibility {
        let of = |node: NodeId| match self.dom.attr(node, "type") {
            Some("a") => Visibility::LETTERED,
            Some("A") => Visibility::LETTERED | Visibility::CAPITALS,
            Some("i") => Visibility::ROMAN,
            Some("I") => Visibility::ROMAN | Visibility::CAPITALS,
            _ => self.page.visibility[node] & (Visibility::LETTERED | Visibility::ROMAN | Visibility::CAPITALS),
        };
        Some(of(item)).filter(|own| !own.is_empty()).unwrap_or_else(|| of(list))
    }
}

/// The marker of an item in a lettered or Roman list, or `None` if it is a plain number.
fn marker(number: u32, style: Visibility) -> Option<String> {
    #[rustfmt::skip]
    const NUMERALS: [(u32, &str); 13] = [
        (1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"),
        (9, "ix"), (5, "v"), (4, "iv"), (1, "i"),
    ];
    let (mut marker, mut rest) = (String::new(), number);
    if style.contains(Visibility::ROMAN) && number < 4000 {
        for (value, numeral) in NUMERALS {
            marker.push_str(&numeral.repeat((rest / value) as usize));
            rest %= value;
        }
    } else if style.contains(Visibility::LETTERED) {
        while rest > 0 {
            marker.insert(0, char::from(b'a' + ((rest - 1) % 26) as u8));
            rest = (rest - 1) / 26;
        }
    }
    let marker = if style.contains(Visibility::CAPITALS) { marker.to_ascii_uppercase() } else { marker };
    (!marker.is_empty()).then_some(marker)
}
