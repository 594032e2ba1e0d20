//! Decides whether a page's posts are its content, as in a thread, or comments on its content.

use std::ops::Range;

use super::groups::{self, Group};
use super::index::{Context, Index};
use super::names::Names;
use super::opening::{self, Opening};
use super::post::Post;
use super::{dates, labels};
use crate::html::Page;
use crate::html::dom::{NodeId, Tag};
use crate::metadata::Reading;
use crate::metadata::json_ld::{self, Items};

/// With this many letters between the headline and the first post, the page has content of its own.
const MIN_LEAD: u32 = 130;
/// A longer text above the posts is an article, unless the page says that it is a thread.
const MAX_OPENING_POST: u32 = 2000;

#[rustfmt::skip]
const REVIEW_WORDS: [&str; 14] = [
    "reviews", "评价", "短评", "点评", "レビュー", "口コミ", "bewertungen", "rezensionen", "avis", "opiniones", "reseñas", "отзывы", "отзывов",
    "recensioni",
];

/// The posts of a page. All lists are in page order.
#[derive(Default)]
pub(crate) struct Discussion {
    /// Posts that are the page's content.
    pub(crate) posts: Vec<Post>,
    /// Comments on an article or on a post, and reviews of a product.
    pub(crate) comments: Vec<Post>,
    /// The elements that hold the comments, with their headings and forms.
    pub(crate) comment_sections: Vec<NodeId>,
    /// Lines that the opening post's heading replaces.
    pub(crate) byline_nodes: Vec<NodeId>,
    /// The text that says whether an issue is open.
    pub(crate) state: Option<NodeId>,
}

pub(crate) fn find(index: &Index, reading: &Reading) -> Discussion {
    let items = Items::gather(reading.declared.iter());
    let is_thread = is_thread_page(index.page, &items);
    let mut groups = groups::find(index, is_thread);
    groups.retain(|group| !group.posts.is_empty());
    groups.sort_by_key(|group| group.posts[0].range.start);
    // Comments on a question come before its answers.
    if let [first, second] = &groups[..]
        && is_among(&second.posts, &first.posts)
        && first.names.contains(Names::COMMENT)
        && !second.names.contains(Names::COMMENT)
    {
        groups.swap(0, 1);
    }
    let mut discussion = Discussion::default();
    if groups.is_empty() && is_thread {
        discussion.add_opening(opening::find_alone(index));
    }
    for group in groups {
        if discussion.posts.is_empty() {
            discussion.add_first(index, reading, &items, is_thread, group);
        } else if discussion.posts.len() > 1
            && is_among(&group.posts, &discussion.posts)
            && group.names.contains(Names::COMMENT)
        {
            discussion.add_comments_on_posts(group);
        } else if is_thread && !is_elsewhere(index, &discussion.posts, &group.posts) {
            discussion.posts.extend(group.posts);
        }
    }
    discussion.posts.sort_by_key(|post| post.range.start);
    discussion.comments.sort_by_key(|post| post.range.start);
    discussion.state = discussion.posts.first().and_then(|post| opening::state(index, post.range.start));
    discussion
}

impl Discussion {
    fn add_first(&mut self, index: &Index, reading: &Reading, items: &Items, is_thread: bool, group: Group) {
        let start = group.posts[0].range.start;
        let lead = content_size(
            index,
            index.headline.filter(|&headline| headline < start).map_or(0, |at| index.dom.end(at))..start,
        );
        let rest = content_size(index, group.posts[group.posts.len() - 1].range.end..index.dom.len());
        let is_product = reading.metadata.product.is_some();
        let is_work =
            items.all.iter().any(|item| json_ld::is_a(item, &["Article", "BlogPosting", "Recipe", "VideoObject"]));
        let title = reading.metadata.title.as_deref().unwrap_or("").to_lowercase();
        let heading = heading_before(index, start);
        let are_reviews = group.names.contains(Names::REVIEW) || labels::has_word(&heading, &REVIEW_WORDS);
        let are_comments = group.names.contains(Names::COMMENT)
            || labels::has_word(&heading, &labels::COMMENTS)
            || (are_reviews && (is_product || group.first_date.is_some()))
            || (is_product && group.first_date.is_some())
            || have_reply_links(index, &group.posts);

        let opening = opening::find(index, start, group.is_marked || !is_thread)
            .filter(|opening| !repeats_first_post(index, opening, &group));
        // On a link aggregator the submitter is shown exactly as the commenters are.
        let is_submission = opening.as_ref().is_some_and(|opening| opening.author_template == group.author_template)
            && lead < MAX_OPENING_POST
            && !is_work
            && reading.kind != "article";
        let lists_reviews = are_reviews && labels::has_word(&title, &REVIEW_WORDS) && group.size > lead;
        let is_all_there_is = lead < MIN_LEAD
            && 2 * group.size > rest
            && !is_product
            && !is_work
            && (are_comments
                || (group.posts.len() >= 3 && index.page.url.as_ref().is_none_or(|url| url.path() != "/")));
        // Entries of a changelog or a calendar also start with a few words and a date, but rarely with a time to the second.
        let is_timed = group.first_date.is_some_and(|date| index.dom.text(date).matches(':').count() >= 2);
        if !(group.is_marked || is_thread || are_comments || is_timed) {
            return;
        }
        if (is_thread && !is_product) || is_submission || lists_reviews || is_all_there_is {
            self.add_opening(opening.filter(|_| !are_reviews));
            self.posts.extend(group.posts);
        } else if are_comments
            && index.headline.is_none_or(|headline| headline < start)
            && form_one_list(index, &group, is_product)
        {
            self.comment_sections.extend(sections(index, &group.posts));
            self.comments.extend(group.posts);
        }
    }

    fn add_opening(&mut self, opening: Option<Opening>) {
        if let Some(opening) = opening {
            self.byline_nodes = opening.byline_nodes;
            self.posts.push(opening.post);
        }
    }

    /// The short remarks under the question and the answers of a Q&A page.
    fn add_comments_on_posts(&mut self, group: Group) {
        for mut comment in group.posts {
            let post = self.posts[..self.posts.partition_point(|post| post.range.start < comment.range.start)].last();
            comment.byline.reply_to = comment.byline.reply_to.or_else(|| post?.byline.author.clone());
            self.comment_sections.push(comment.range.start);
            self.comments.push(comment);
        }
    }
}

/// Comments follow each other. Quotations of experts and the items of a ranking have the article's text between them.
fn form_one_list(index: &Index, group: &Group, is_product: bool) -> bool {
    let gaps = group.posts.windows(2).filter(|pair| content_size(index, pair[0].range.end..pair[1].range.start) > 150);
    let is_credible = group.posts.len() > 1 || is_product || (group.is_marked && group.names.contains(Names::COMMENT));
    is_credible && 3 * gaps.count() < group.posts.len()
}

/// Whether an element holds the headline and the thread's posts, but not the `other` posts, as with a stream of activity.
fn is_elsewhere(index: &Index, thread: &[Post], other: &[Post]) -> bool {
    let ([_, .., last], Some(headline)) = (thread, index.headline) else { return false };
    !index.holds(index.common_ancestor(headline, last.range.start), other[0].range.start)
}

/// Whether the first of `inner` stands inside or between the `outer` posts.
fn is_among(inner: &[Post], outer: &[Post]) -> bool {
    outer.last().is_some_and(|last| inner[0].range.start < last.range.end)
}

/// Many forums name the thread's starter under the title, and then show the same post as the first of the list.
fn repeats_first_post(index: &Index, opening: &Opening, group: &Group) -> bool {
    let (own, first) = (&opening.post.byline, &group.posts[0].byline);
    let time = |node: Option<NodeId>| {
        node.map(|node| dates::attribute(index.dom, node).unwrap_or(index.dom.text(node).trim()))
    };
    let is_same_time = opening.date.is_none() || time(opening.date) == time(group.first_date);
    let is_named = opening.post.parts.iter().any(|&part| index.is_named(part, Names::BODY));
    let is_same_time = is_same_time || (!is_named && own.date == first.date);
    match opening.post.parts.is_empty() {
        true => own.score.is_none() || own.author == first.author,
        false => own.author == first.author && is_same_time,
    }
}

/// Whether the page declares that it is a thread, or has the address of one.
pub(crate) fn is_thread_page(page: &Page, items: &Items) -> bool {
    let declares = |kinds: &[&str]| items.all.iter().any(|item| json_ld::is_a(item, kinds));
    if declares(&["DiscussionForumPosting", "QAPage", "SocialMediaPosting"]) {
        return true;
    }
    let Some(url) = page.url.as_ref().filter(|_| !declares(&["NewsArticle", "BlogPosting"])) else { return false };
    let subdomain = url.host_str().and_then(|host| host.split('.').next()).unwrap_or("");
    let has_id = url.path().contains(|c: char| c.is_ascii_digit()) || url.path().matches('-').count() >= 4;
    let is_forum_word = |word: &str| {
        match word {
            "forum" | "forums" | "foro" | "bbs" | "thread" | "threads" | "viewtopic" | "showthread" | "viewthread" => {
                true
            }
            "show_bug" | "discuss" | "discussion" | "discussions" | "question" | "boards" => true,
            // Without an id or a long title, these are lists of articles or of threads.
            "topic" | "t" | "questions" | "issues" | "pull" | "pulls" | "merge_requests" | "comments" => has_id,
            "issue" | "ticket" | "tickets" | "bug" | "bugs" | "board" => has_id && url.path().matches('-').count() < 2,
            // A tracker's key, such as `CORE-12`.
            _ => {
                word.split_once('-').is_some_and(|(project, number)| {
                    project.len() >= 2
                        && project.bytes().all(|byte| byte.is_ascii_uppercase())
                        && number.parse::<u32>().is_ok()
                }) && url.path().contains("/browse/")
            }
        }
    };
    let segments = url.path().split('/').map(|segment| segment.split('.').next().unwrap_or(""));
    let is_forum_host = is_forum_word(subdomain)
        || url.host_str().is_some_and(|host| host.contains("forum.") || host.contains("forums."));
    let is_forum_folder = |segment: &str| {
        let kind =
            segment.strip_suffix("-topics").or(segment.strip_suffix("-topic")).or(segment.strip_suffix("-board"));
        is_forum_word(kind.unwrap_or(segment)) || segment.starts_with("thread-")
    };
    is_forum_host || segments.into_iter().any(is_forum_folder)
}

/// The letters of running text in a range of nodes.
fn content_size(index: &Index, nodes: Range<NodeId>) -> u32 {
    let texts =
        index.texts_in(nodes).iter().filter(|&&text| !index.is(text, Context::OUTSIDE_CONTENT | Context::IS_DATE));
    texts.map(|&text| index.plain_size(text)).sum()
}

/// The short texts just above a list of posts, in lower case.
fn heading_before(index: &Index, start: NodeId) -> String {
    let texts = index.texts_before(start).take(4).take_while(|&text| index.size(text) <= 60);
    let texts = texts
        .filter(|&text| !index.is(text, Context::IN_LINK) && index.headline.is_none_or(|at| !index.holds(at, text)));
    texts.map(|text| labels::normalize(index.dom.text(text))).collect::<Vec<_>>().join(" ")
}

fn have_reply_links(index: &Index, posts: &[Post]) -> bool {
    const REPLY: [&str; 8] = ["reply", "回复", "回覆", "返信", "antworten", "répondre", "responder", "ответить"];
    let is_reply =
        |&text: &NodeId| index.size(text) <= 10 && REPLY.contains(&labels::normalize(index.dom.text(text)).as_str());
    posts.iter().take(3).all(|post| index.texts_in(post.range.clone()).iter().any(is_reply))
}

/// The element that holds the comments and nothing of the article, or else each comment and the heading above them.
fn sections(index: &Index, comments: &[Post]) -> Vec<NodeId> {
    let dom = index.dom;
    let (start, last) = (comments[0].range.start, comments[comments.len() - 1].range.start);
    let list = index.common_ancestor(start, last);
    let end = dom.end(last).max(comments[comments.len() - 1].range.end);
    let holds_little_else = |&outer: &NodeId| {
        let limit = if index.is_named(outer, Names::COMMENT | Names::REVIEW) { 800 } else { 60 };
        !index.holds_headline(outer)
            && dom.tag(outer) != Tag::Body
            && index.plain_size_of(outer..start) <= limit
            && index.plain_size_of(end..dom.end(outer)) <= 4 * limit
            && index.plain_size_of(0..outer) > 0
    };
    if let Some(section) = [list].into_iter().chain(dom.ancestors(list).take(5)).filter(holds_little_else).last() {
        return vec![section];
    }
    let rows = comments.iter().flat_map(|comment| comment.rows(dom));
    rows.collect()
}
