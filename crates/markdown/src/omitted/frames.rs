//! Frames that hold content, as opposed to adverts, trackers, widgets and video players.

use url::Url;

use super::kept::Kept;
use crate::document::{Omitted, OmittedKind};
use crate::html::dom::{NodeId, Tag};
use crate::html::{Origin, is_web};
use crate::records::{Context, Names};
use crate::text::mentions;

const MAX_FRAMES: usize = 10;
/// A page with fewer letters of its own exists to show its frame.
const NEARLY_EMPTY: u32 = 200;
/// The standard sizes of display adverts.
const ADVERT_SIZES: [(u32, u32); 8] =
    [(300, 250), (336, 280), (728, 90), (970, 250), (970, 90), (160, 600), (300, 600), (320, 480)];
#[rustfmt::skip]
const NOT_CONTENT: [&str; 22] = [
    "advert", "/ads", "/ad/", "//ad.", "//ads.", "banner", "sponsor", "captcha", "consent", "cookie", "newsletter", "subscribe", "signup",
    "comment", "/plugins/", "share", "button", "video", "player", "podcast", "/maps", "tracking",
];

pub(crate) fn find(kept: &Kept) -> Vec<Omitted> {
    let (page, dom) = (kept.index.page, kept.index.dom);
    let is_frame =
        |&node: &NodeId| dom.tag(node) == Tag::Iframe || (dom.tag(node) == Tag::Other && dom.name(node) == "frame");
    let mut urls: Vec<Url> = Vec::new();
    for frame in (0..dom.len()).filter(is_frame).filter(|&frame| !page.is_hidden(frame)).take(200) {
        let source = ["data-src", "data-lazy-src", "src"]
            .iter()
            .find_map(|name| dom.attr(frame, name))
            .filter(|source| !source.trim().is_empty());
        if let Some(url) = source.and_then(|source| page.resolve(source)).filter(is_web)
            && urls.len() < MAX_FRAMES
            && !urls.contains(&url)
            && is_content(kept, frame, &url)
        {
            urls.push(url);
        }
    }
    urls.into_iter().map(|url| Omitted { url: Some(url), ..Omitted::new(OmittedKind::Frame) }).collect()
}

fn is_content(kept: &Kept, frame: NodeId, url: &Url) -> bool {
    let (index, dom) = (kept.index, kept.index.dom);
    let attr = |name| dom.attr(frame, name).unwrap_or("");
    let pixels = |name| attr(name).trim().trim_end_matches("px").parse::<u32>().ok();
    let (width, height) = (pixels("width"), pixels("height"));
    let is_small = width.is_some_and(|width| width < 250) || height.is_some_and(|height| height < 120);
    let is_advert_size = width.zip(height).is_some_and(|size| ADVERT_SIZES.contains(&size));
    let is_widescreen = width
        .zip(height)
        .is_some_and(|(width, height)| (170..=185).contains(&(u64::from(width) * 100 / u64::from(height.max(1)))));
    let is_player = mentions(attr("allow"), &["autoplay", "encrypted-media", "picture-in-picture"])
        || (url.path().contains("/embed")
            && dom.attr(frame, "allowfullscreen").is_some()
            && (is_widescreen || height.is_none()));
    let address = url.as_str().split('?').next().unwrap_or("");
    let is_other = [address, attr("title"), attr("name"), attr("id")].iter().any(|text| mentions(text, &NOT_CONTENT))
        || index
            .names_around(frame, 40)
            .intersects(Names::ADVERT | Names::MEDIA | Names::COMMENT | Names::LIKES | Names::HIDDEN);
    let is_in_content = kept.size < NEARLY_EMPTY
        || (dom.tag(dom.parent(frame)) != Tag::Body && kept.is_near(frame, 20))
        || kept.has(frame);
    is_in_content
        && !(is_small || is_advert_size || is_player || is_other)
        && !index.is(frame, Context::OUTSIDE_CONTENT)
        && dom.attr(frame, "srcdoc").is_none()
        && !(index.page.origin == Origin::Snapshot && dom.attr(frame, "data-hermes-inlined").is_some())
        && attr("aria-hidden") != "true"
}
