//! A PDF's link is a rectangle on the page. This finds the words under it.

use pdf_inspector::TextItem;
use pdf_inspector::types::ItemType;

use super::items::is_text;

const MAX_LINKS_PER_PAGE: usize = 300;

pub(super) struct Link {
    pub url: String,
    pub words: String,
    /// The word before them on their line, which tells one "here" from another.
    pub after: String,
}

pub(super) fn of(items: &[TextItem]) -> Vec<Link> {
    let link = |area: &TextItem| {
        let ItemType::Link(url) = &area.item_type else { return None };
        let on_line = |item: &&TextItem| {
            is_text(item) && (area.y..area.y + area.height).contains(&(item.y + item.font_size / 4.0))
        };
        let (mut words, mut after) = (Vec::new(), "");
        for item in items.iter().filter(on_line) {
            // Only the whole piece's width is known, so its letters are taken to be equally wide.
            let letter = item.width / item.text.chars().count() as f32;
            let mut x = item.x;
            for word in item.text.split(' ') {
                let width = letter * word.chars().count() as f32;
                if x + width / 2.0 < area.x {
                    after = if word.is_empty() { after } else { word };
                } else if x + width / 2.0 <= area.x + area.width {
                    words.push(word);
                }
                x += width + letter;
            }
        }
        let words = words.join(" ").trim().trim_end_matches(['.', ',', ';']).to_owned();
        (!words.is_empty()).then(|| Link { url: url.clone(), words, after: after.to_owned() })
    };
    items
        .iter()
        .filter(|item| matches!(item.item_type, ItemType::Link(_)))
        .take(MAX_LINKS_PER_PAGE)
        .filter_map(link)
        .collect()
}
