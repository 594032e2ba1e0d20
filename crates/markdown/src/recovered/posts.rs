//! Posts, comments and reviews in a page's data.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::data;
use super::markup::{self, Fragment};
use super::shown::Shown;
use crate::metadata::json_ld::{self, Items};
use crate::metadata::{embedded, title};
use crate::records::{Byline, Index, day};
use crate::text::squeeze;

const MAX_POSTS: usize = 1000;

const AUTHOR_KEYS: [&str; 7] = ["author", "user", "username", "creator", "authorName", "author_name", "owner"];
const NAME_KEYS: [&str; 7] = ["login", "username", "name", "displayName", "display_name", "nickname", "screen_name"];
#[rustfmt::skip]
const BODY_KEYS: [&str; 12] = [
    "bodyHTML", "bodyHtml", "body_html", "cooked", "contentHtml", "html", "reviewBody", "articleBody", "body", "text", "content", "message",
];
#[rustfmt::skip]
const DATE_KEYS: [&str; 10] = [
    "createdAt", "created_at", "dateCreated", "datePublished", "created", "created_utc", "publishedAt", "created_time", "timestamp", "date",
];
const SCORE_KEYS: [&str; 5] = ["upvoteCount", "score", "votes", "points", "voteup_count"];

/// A post in the data, whose text has not been read yet.
pub(crate) struct Entry<'a> {
    object: &'a Value,
    /// The post that holds this one in the data, unless that is the opening post.
    parent: Option<&'a Value>,
    is_accepted: bool,
}

/// The posts that schema.org items declare: the opening post if `is_thread`, then answers, comments and reviews.
pub(crate) fn declared<'a>(items: &Items<'a>, is_thread: bool, is_product: bool) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    for &item in &items.all {
        let is_opening = json_ld::is_a(item, &["DiscussionForumPosting", "SocialMediaPosting", "Question"]);
        // The questions of an FAQ are not a thread.
        if is_opening && !is_thread {
            continue;
        }
        let has_reviews = is_product || json_ld::is_a(item, &["Recipe"]);
        let mut stack = vec![Entry { object: item, parent: None, is_accepted: false }];
        while let Some(entry) = stack.pop().filter(|_| entries.len() < MAX_POSTS) {
            let is_root = std::ptr::eq(entry.object, item);
            // On any other page, a `review` is the editor's own.
            for key in
                ["review", "comment", "suggestedAnswer", "acceptedAnswer"].into_iter().skip(usize::from(!has_reviews))
            {
                let parent = Some(entry.object).filter(|_| !is_root);
                let replies: Vec<&Value> = json_ld::each(&entry.object[key]).collect();
                stack.extend(replies.into_iter().rev().map(|object| Entry {
                    object,
                    parent,
                    is_accepted: key == "acceptedAnswer",
                }));
            }
            if (is_opening || !is_root) && is_post(entry.object) {
                entries.push(entry);
            }
        }
    }
    entries
}

/// The posts in the data of the page's scripts that the page does not show, oldest first.
pub(crate) fn in_scripts(index: &Index, page_title: &str) -> Vec<Fragment> {
    let data = data::read(index.page, &DATE_KEYS[..9], None);
    // A post with another title belongs to another thread.
    let is_own = |object: &&Value| {
        object["title"].as_str().is_none_or(|own| own.is_empty() || title::similarity(own, page_title) >= 0.7)
    };
    let objects = data.iter().flat_map(embedded::objects);
    let mut posts: Vec<&Value> = objects
        .filter(|object| is_post(object) && timestamp(object).is_some())
        .filter(is_own)
        .take(MAX_POSTS)
        .collect();
    posts.sort_by_cached_key(|post| timestamp(post));
    let by_id: HashMap<String, &Value> =
        posts.iter().filter_map(|&post| Some((post.get("id")?.to_string(), post))).collect();
    let mut holders: HashMap<*const Value, &Value> = HashMap::default();
    for &post in &posts {
        let replies = json_ld::each(&post["replies"]).chain(json_ld::each(&post["children"]));
        holders.extend(replies.map(|reply| (std::ptr::from_ref(reply), post)));
    }
    let entries = posts.iter().map(|&object| {
        let nested_in = || holders.get(&std::ptr::from_ref(object)).copied();
        let named = ["parent_id", "parentId"].iter().find_map(|key| by_id.get(&object.get(key)?.to_string()).copied());
        let parent = named.or_else(nested_in).filter(|parent| parent.get("title").is_none());
        Entry {
            object,
            parent,
            is_accepted: ["accepted", "is_accepted", "isAnswer"].iter().any(|key| object[key] == true),
        }
    });
    not_shown(index, &entries.collect::<Vec<_>>())
}

/// The entries whose text is nowhere on the page, each once.
pub(crate) fn not_shown(index: &Index, entries: &[Entry]) -> Vec<Fragment> {
    if entries.is_empty() {
        return Vec::new();
    }
    let shown = Shown::new(index.dom, &index.texts);
    let mut seen = HashSet::default();
    let fragment = |entry: &Entry| {
        let html = BODY_KEYS.iter().find_map(|key| markup::html(&entry.object[key]))?;
        let (text, author) = (markup::text(&html), author(entry.object));
        // A short reply may consist of words that other posts have too.
        let is_shown =
            shown.has(&text) && (text.len() > 40 || author.as_ref().is_none_or(|name| shown.has_words(name)));
        (!text.is_empty() && !is_shown && seen.insert((author, text)))
            .then(|| Fragment { html, byline: Some(byline(entry)) })
    };
    entries.iter().filter_map(fragment).collect()
}

fn is_post(object: &Value) -> bool {
    BODY_KEYS.iter().any(|key| object[key].as_str().is_some_and(|text| !text.is_empty())) && author(object).is_some()
}

fn author(post: &Value) -> Option<String> {
    let name = AUTHOR_KEYS.iter().find_map(|key| {
        let person = json_ld::each(&post[key]).next()?;
        person.as_str().or_else(|| NAME_KEYS.iter().find_map(|key| person[key].as_str()))
    });
    name.map(|name| squeeze(&if name.contains('<') { markup::text(name) } else { name.to_owned() }, 100))
        .filter(|name| !name.is_empty())
}

/// The time of a post as text that sorts in time order.
fn timestamp(post: &Value) -> Option<String> {
    DATE_KEYS.iter().find_map(|key| match &post[key] {
        Value::String(text) => Some(text.clone()),
        number => {
            let number = number.as_f64().filter(|&number| number > 1e8)? as i64;
            // Unix times come in seconds or in milliseconds.
            chrono::DateTime::from_timestamp(if number > 100_000_000_000 { number / 1000 } else { number }, 0)
                .map(|time| time.to_rfc3339())
        }
    })
}

fn byline(entry: &Entry) -> Byline {
    let post = entry.object;
    let points = SCORE_KEYS.iter().find_map(|key| post[key].as_i64().or_else(|| post[key].as_str()?.parse().ok()));
    let rating =
        |key: &str| json_ld::text(&post["reviewRating"][key])?.parse::<f32>().ok().filter(|value| value.is_finite());
    let stars = rating("ratingValue").map(|value| format!("{value}/{} stars", rating("bestRating").unwrap_or(5.0)));
    Byline {
        author: author(post),
        date: timestamp(post).and_then(|time| day(&time)),
        score: stars.or(points.map(|points| Byline::counted(points, "point"))),
        marks: entry.is_accepted.then(|| "accepted".to_owned()).into_iter().collect(),
        reply_to: entry.parent.and_then(author),
    }
}
