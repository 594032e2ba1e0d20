//! Links, and the text of annotations and form fields that a viewer draws from their values.

use std::rc::Rc;

use hayro::hayro_interpret::{RectExt, TransformExt};
use hayro::hayro_syntax::object::{self, Array, Dict, Name};
use hayro::hayro_syntax::page::Page;

use super::geometry::Rect;
use super::{drawing, objects};

const MAX_PER_PAGE: usize = 1000;
const MAX_URL_BYTES: usize = 8192;
/// The annotation flags `Hidden` and `NoView`.
const NOT_SHOWN: u32 = 1 << 1 | 1 << 5;
const PASSWORD_FIELD: u32 = 1 << 13;

#[derive(Default)]
pub(super) struct Annotations {
    pub links: Vec<(Rect, Rc<str>)>,
    pub texts: Vec<(Rect, String)>,
}

pub(super) fn read(page: &Page) -> Annotations {
    let mut found = Annotations::default();
    let transform = page.initial_transform(true).to_kurbo();
    let list = page.raw().get::<Array>("Annots");
    for annotation in list.iter().flat_map(|list| list.filter_iter::<Dict>()).take(MAX_PER_PAGE) {
        let (Some(rect), Some(kind)) = (annotation.get::<object::Rect>("Rect"), annotation.get::<Name>("Subtype"))
        else {
            continue;
        };
        let rect = drawing::rect(transform.transform_rect_bbox(rect.to_kurbo()));
        let text = match kind.as_str() {
            _ if annotation.get::<u32>("F").is_some_and(|flags| flags & NOT_SHOWN != 0) => None,
            "Link" => {
                let url = annotation.get::<Dict>("A").and_then(|action| objects::text(&action, "URI"));
                found.links.extend(url.filter(|url| url.len() <= MAX_URL_BYTES).map(|url| (rect, url.into())));
                None
            }
            // The interpreter draws an annotation that has an appearance stream.
            _ if annotation.contains_key("AP") => None,
            "FreeText" => objects::text(&annotation, "Contents"),
            "Widget" => field_value(&annotation).or_else(|| field_value(&annotation.get("Parent")?)),
            _ => None,
        };
        found.texts.extend(text.filter(|text| !text.trim().is_empty() && rect.area() > 0.0).map(|text| (rect, text)));
    }
    found
}

fn field_value(field: &Dict) -> Option<String> {
    objects::text(field, "V").filter(|_| field.get::<u32>("Ff").is_none_or(|flags| flags & PASSWORD_FIELD == 0))
}
