//! Restores the e-mail addresses that Cloudflare obfuscates, as its script does in a browser.
//!
//! It takes anything with an `@` for an address, so it also breaks code such as `npm install tides@2.1`.

use html5ever::local_name;

use super::sink::Tree;
use super::tag::Tag;

/// Every page with an obfuscated address has this in a link or in the URL of the script.
pub(super) const MARKER: &str = "/cdn-cgi/";
const LINK_PATH: &str = "/cdn-cgi/l/email-protection#";

pub(super) fn restore(tree: &mut Tree) {
    for id in 0..tree.nodes.len() as u32 {
        if !matches!(tree.node(id).tag, Tag::A | Tag::Span | Tag::Template) {
            continue;
        }
        if let Some(address) = tree.attr(id, "data-cfemail").and_then(decode) {
            let span = tree.strings.push(&address);
            let text = tree.create(Tag::Text, local_name!(""), span);
            tree.remove_children(id);
            tree.insert(text, id, 0);
            tree.node_mut(id).tag = Tag::Span;
        } else if let Some(address) = tree.attr(id, "href").and_then(|href| decode(href.split_once(LINK_PATH)?.1)) {
            let (old, new) =
                (tree.strings.find(tree.node(id).data, "href"), tree.strings.push(&format!("mailto:{address}")));
            let attributes = tree.node(id).data.range();
            let is_href = |start: u32| old.is_some_and(|old| old.start == start);
            if let Some(href) = tree.strings.attributes[attributes].iter_mut().find(|own| is_href(own.value.start)) {
                href.value = new;
            }
        }
    }
}

/// The first byte is a key, and each later byte is XORed with it.
fn decode(hex: &str) -> Option<String> {
    let hex = Some(hex).filter(|hex| hex.len() <= 1024)?;
    let mut bytes = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok());
    let key = bytes.next()??;
    String::from_utf8(bytes.map(|byte| Some(byte? ^ key)).collect::<Option<_>>()?).ok()
}
