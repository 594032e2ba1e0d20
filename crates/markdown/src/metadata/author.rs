//! Finds a page's author, in its declarations or else in its byline.

use super::byline::{self, BREAK, Line};
use super::declared::Declared;
use super::{date, json_ld};
use crate::html::Page;
use crate::html::dom::{NodeId, Tag};
use crate::text::mentions;

const META_TAGS: [&str; 6] =
    ["author", "article:author", "citation_author", "dc.creator", "parsely-author", "sailthru.author"];
/// Words in lower case that can be part of a name or of a list of names.
const PARTICLES: &str = "and van von der den de del della di da dos du la le el al bin ibn ter ten of the y";
/// Words that follow "By" in headings and at the start of sentences. No name consists only of these.
const NOT_NAMES: &str = "the a an this that then now next last early late mid end of and or morning noon midday \
    afternoon evening night nightfall midnight dawn dusk today tomorrow day week weekend month year year's spring \
    summer autumn fall winter christmas easter new eve default contrast comparison definition design chance law \
    hand far way example request appointment invitation only air sea land road rail train bus car bike boat ferry \
    plane taxi foot public transport phone mail email post fax name date category topic type size price brand \
    country region state city industry location subject author numbers";

/// Returns the author, and the node that shows the name if the page does not declare it.
pub(super) fn read(declared: &Declared, headline: Option<NodeId>) -> Option<(String, Option<NodeId>)> {
    let in_item = || {
        let people = declared.items.values(declared.of_work(&["author", "creator"])?);
        let mut names: Vec<String> = people.take(8).filter_map(|person| name(&json_ld::text(person)?)).collect();
        names.dedup();
        Some(names.join(", ")).filter(|names| !names.is_empty())
    };
    let in_meta = || META_TAGS.into_iter().find_map(|tag| name(&declared.meta(&[tag])?));
    let page = declared.page;
    let in_byline = || byline::near(page, headline).find_map(|node| Some((visible(page, node)?, Some(node))));
    in_item().or_else(in_meta).map(|name| (name, None)).or_else(in_byline)
}

fn visible(page: &Page, node: NodeId) -> Option<String> {
    let dom = &page.dom;
    let is_marked = |node: NodeId| {
        dom.attr(node, "rel") == Some("author")
            || mentions(dom.class(node), &["author", "byline", "username"])
            || dom.attr(node, "href").is_some_and(|href| href.contains("/author/"))
    };
    let text = dom.text(node).trim();
    if text.starts_with("作者：") && text.len() < 40 {
        return name(text).filter(|name| !name.contains(['。', '，']));
    }
    if let Some(rest) = text.strip_prefix("By ").or(text.strip_prefix("by ")).filter(|_| text.len() < 80) {
        return after_by(rest, &Line::around(page, node));
    }
    let holder = Some(node).filter(|&node| dom.subtree(node).len() < 40 && is_marked(node))?;
    let name_in = |node: NodeId| name(&page.text_of(node, 100)).filter(|name| !byline::is_prose(name));
    let link = dom.subtree(holder).filter(|&inner| dom.tag(inner) == Tag::A).find_map(name_in);
    link.or_else(|| name_in(holder).filter(|_| dom.subtree(holder).len() < 8))
}

/// Returns the names at the start of `text`, which follows the word "By", unless the line is a sentence or a heading.
fn after_by(text: &str, line: &Line) -> Option<String> {
    let rest_of_line = format!("{text}{}", line.after);
    let text = text.split([BREAK, '·', '•', '—', '–', '(']).next()?;
    let parts: Vec<&str> = text.split_whitespace().collect();
    let is_capitalised = |part: &str| {
        // A company's name may start with a digit, but a number or a time such as `9am` is not a name.
        let letters = part.trim_start_matches(|c: char| c.is_ascii_digit());
        part.starts_with(|c: char| c.is_alphabetic() && !c.is_lowercase())
            || (part.len() == letters.len() + 1 && letters.len() == 1 && letters.starts_with(char::is_alphabetic))
    };
    let continues_name = |part: &str| {
        (part == "&"
            || byline::is_listed(PARTICLES, part)
            || (is_capitalised(part) || part.contains(char::is_uppercase)))
            && (is_capitalised(part) || !part.starts_with(|c: char| c.is_ascii_digit()))
            && !matches!(part.trim_end_matches(':'), "Published" | "Posted" | "Updated")
    };
    let mut length = parts.iter().take_while(|part| continues_name(part)).count();
    // The month of a date that follows the name is capitalised too.
    let starts_date = |at: usize| date::find(&parts[at..].join(" ")).is_some_and(|(_, range)| range.start == 0);
    length = (0..length).find(|&at| starts_date(at)).unwrap_or(length);
    let length =
        parts[..length].iter().rposition(|part| part.contains(char::is_uppercase) || is_capitalised(part))? + 1;
    let names = parts[..length].join(" ");

    let is_common =
        |word: &str| byline::is_listed(NOT_NAMES, word) || byline::is_weekday(word) || date::month(word).is_some();
    let first_name = names.split(',').next()?;
    let runs_on = !names.ends_with(',')
        && parts.get(length).is_some_and(|next| *next == "the" || byline::prose_words(next) > 0 && *next != "for");
    let is_sentence = runs_on
        || byline::prose_words(&line.before) > 0
        || byline::is_prose(&rest_of_line)
        || (byline::ends_sentence(&rest_of_line) && (length == 1 || byline::prose_words(&rest_of_line) > 0));
    let is_name = is_capitalised(parts[0]) && !byline::words(first_name).all(is_common);
    let names = if byline::ends_sentence(&names) { names.trim_end_matches('.') } else { &names };
    name(names).filter(|_| is_name && !is_sentence)
}

/// Removes the label from a name, and rejects URLs and dates.
fn name(text: &str) -> Option<String> {
    let prefixes = ["Written by", "Posted by", "By ", "by ", "By:", "Author:", "作者：", "作者:"];
    let text = prefixes.iter().find_map(|prefix| text.strip_prefix(prefix)).unwrap_or(text);
    let text = text.split(['|', '·', '•']).next()?.trim().trim_end_matches(',');
    let is_name = (2..80).contains(&text.len())
        && text.contains(char::is_alphabetic)
        && !text.contains("://")
        && date::find(text).is_none();
    (is_name && !matches!(text, "By" | "by" | "Author")).then(|| text.to_owned())
}
