//! What an element's class, id and similar attributes say about its part in a record or a page.

use bitflags::bitflags;

use crate::html::dom::{Dom, NodeId, Tag};
use crate::text::{HASH_START, mix};

const MAX_CLASSES: usize = 16;
const MAX_NAME_BYTES: usize = 64;

bitflags! {
    /// The meanings of the words in an element's names.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Names: u64 {
        const AUTHOR = 1;
        /// Something about a user: perhaps the name, perhaps the whole profile box.
        const USER = 1 << 1;
        const AVATAR = 1 << 2;
        /// A detail of a profile, such as a rank or a post count.
        const RANK = 1 << 3;
        const DATE = 1 << 4;
        const BODY = 1 << 5;
        /// Microdata declares it to be the text of a post.
        const DECLARED_BODY = 1 << 6;
        const SIGNATURE = 1 << 7;
        const CONTROLS = 1 << 8;
        const QUOTE = 1 << 9;
        const COMMENT = 1 << 10;
        const REVIEW = 1 << 11;
        const POST = 1 << 12;
        const REPLY_TO = 1 << 13;
        const SCORE = 1 << 14;
        const LIKES = 1 << 15;
        const RATING = 1 << 16;
        const ACCEPTED = 1 << 17;
        const EDIT = 1 << 18;
        /// A utility class hides it, in a style sheet that we may not have.
        const HIDDEN = 1 << 19;
        /// A sidebar, a pop-up or a box of related items.
        const SIDE = 1 << 20;
        const ADVERT = 1 << 21;
        const TITLE = 1 << 22;
        const STATE = 1 << 23;
        const ATTACHMENT = 1 << 24;
        const PAGER = 1 << 25;
        const CURRENT = 1 << 26;
        const DISABLED = 1 << 27;
        const PAYWALL = 1 << 28;
        const NOTICE = 1 << 29;
        const NAVIGATION = 1 << 30;
        const PRICE = 1 << 31;
        const MEDIA = 1 << 32;
        /// Links to the previous and the next article.
        const NEIGHBOURS = 1 << 33;
        /// It shows at some screen widths, whatever its other classes say.
        const RESPONSIVE = 1 << 34;

        const ANY_POST = Self::COMMENT.bits() | Self::REVIEW.bits() | Self::POST.bits();
    }
}

fn of_word(previous: &[u8], word: &[u8]) -> Names {
    match (previous, word) {
        (b"reply" | b"replied" | b"replying" | b"response", b"to") | (_, b"replyto" | b"inreplyto" | b"parent") => {
            Names::REPLY_TO
        }
        (b"user" | b"display" | b"member" | b"profile" | b"screen", b"name" | b"link") => Names::AUTHOR,
        (b"best" | b"correct", b"answer" | b"reply") => Names::ACCEPTED,
        (b"post" | b"posts" | b"article" | b"entry", b"nav" | b"navigation") => Names::NEIGHBOURS,
        (b"next", b"post" | b"article" | b"story" | b"entry" | b"product" | b"topic" | b"thread") => Names::NEIGHBOURS,
        (b"page", b"numbers" | b"nav" | b"links" | b"link" | b"item" | b"list") => Names::PAGER,
        (b"pay" | b"reg", b"wall") | (b"subscriber" | b"subscribers" | b"members", b"only") => Names::PAYWALL,
        (b"user" | b"member" | b"author", b"title" | b"text") => Names::RANK,
        (_, b"author" | b"username" | b"nickname" | b"nick" | b"poster" | b"creator" | b"fn" | b"commenter")
        | (_, b"reviewer" | b"who" | b"autor" | b"auteur" | b"pseudo" | b"uname" | b"authorname" | b"bigusername") => {
            Names::AUTHOR
        }
        (_, b"user" | b"name" | b"byline" | b"member" | b"profile" | b"postprofile" | b"userinfo" | b"by") => {
            Names::USER
        }
        (_, b"avatar" | b"gravatar" | b"userpic") => Names::AVATAR,
        (_, b"rank" | b"badge" | b"badges" | b"flair" | b"level" | b"role" | b"reputation" | b"location")
        | (_, b"usertitle" | b"joined" | b"join" | b"registered" | b"stats" | b"karma" | b"extras" | b"pairs") => {
            Names::RANK
        }
        (_, b"date" | b"time" | b"timestamp" | b"timeago" | b"ago" | b"age" | b"datetime" | b"datum" | b"postdate") => {
            Names::DATE
        }
        (_, b"body" | b"content" | b"text" | b"txt" | b"cooked" | b"prose" | b"markdown" | b"md" | b"markup")
        | (_, b"postbody" | b"postcontent" | b"postmessage" | b"commtext" | b"toptext" | b"usertext" | b"copy") => {
            Names::BODY
        }
        (_, b"message" | b"msg") => Names::BODY | Names::POST,
        (_, b"signature" | b"signatures" | b"sig" | b"sign" | b"signaturecontainer") => Names::SIGNATURE,
        (_, b"actions" | b"action" | b"buttons" | b"controls" | b"toolbar" | b"tools" | b"share" | b"sharing")
        | (_, b"expand" | b"shrink" | b"report" | b"btn" | b"button" | b"dropdown" | b"social") => Names::CONTROLS,
        (_, b"menu") => Names::CONTROLS | Names::NAVIGATION,
        (_, b"quote" | b"blockquote" | b"quoted" | b"quotebox" | b"onebox") => Names::QUOTE,
        (_, b"comment" | b"comments" | b"commentlist" | b"commentarea" | b"cmt" | b"kommentar" | b"kommentare")
        | (_, b"commentaire" | b"commentaires" | b"comentario" | b"comentarios" | b"pinglun") => Names::COMMENT,
        (_, b"review" | b"reviews" | b"rev" | b"bewertung" | b"avis") => Names::REVIEW,
        (_, b"post" | b"reply" | b"replies" | b"answer" | b"answers" | b"postbit" | b"postcontainer" | b"floor") => {
            Names::POST
        }
        (_, b"score" | b"vote" | b"votes" | b"upvote" | b"upvotes" | b"upvoter" | b"voters" | b"points") => {
            Names::SCORE
        }
        (_, b"like" | b"likes" | b"liked" | b"reactions" | b"reaction" | b"thanks" | b"kudos") => Names::LIKES,
        (_, b"rating" | b"stars" | b"star") => Names::RATING,
        (_, b"accepted" | b"solution") => Names::ACCEPTED,
        (_, b"edit" | b"edited" | b"lastedit" | b"lastedited" | b"modified") => Names::EDIT,
        (_, b"sidebar" | b"related" | b"recommended" | b"recommend" | b"recommendations" | b"similar" | b"recent")
        | (_, b"popular" | b"trending" | b"modal" | b"popup" | b"newsletter" | b"cookie" | b"consent") => Names::SIDE,
        (_, b"ad" | b"ads" | b"advert" | b"advertisement" | b"adsbygoogle" | b"sponsor" | b"sponsored" | b"promo") => {
            Names::ADVERT
        }
        (_, b"title" | b"headline" | b"subject" | b"titleline" | b"heading") => Names::TITLE,
        (_, b"state" | b"status") => Names::STATE,
        (_, b"attachment" | b"attachments" | b"attach" | b"attachbox" | b"poll") => Names::ATTACHMENT,
        (_, b"pagination" | b"pager" | b"paging" | b"paginator" | b"pagenav" | b"pagenavi" | b"pages" | b"pg") => {
            Names::PAGER
        }
        (_, b"current" | b"active" | b"selected" | b"cur" | b"curr" | b"on") => Names::CURRENT,
        (_, b"disabled" | b"inactive") => Names::DISABLED,
        (_, b"paywall" | b"regwall" | b"paywalled") => Names::PAYWALL,
        (_, b"notice" | b"notices" | b"alert" | b"warning" | b"banner" | b"rules" | b"announcement") => Names::NOTICE,
        (_, b"navbar" | b"breadcrumb" | b"breadcrumbs" | b"megamenu" | b"submenu" | b"nav" | b"footer") => {
            Names::NAVIGATION
        }
        (_, b"price" | b"prices" | b"stock" | b"availability") => Names::PRICE,
        (_, b"video" | b"player" | b"audio" | b"podcast" | b"map" | b"carousel" | b"slider" | b"gallery") => {
            Names::MEDIA
        }
        _ => Names::empty(),
    }
}

/// The meanings of one class or id, which is split at hyphens, underscores, digits and capitals.
fn of_name(name: &str) -> Names {
    let bytes = &name.as_bytes()[..name.len().min(MAX_NAME_BYTES)];
    let hyphen = name.bytes().position(|byte| byte == b'-');
    match hyphen.map_or((name, ""), |at| (&name[..at], &name[at + 1..])) {
        ("hidden" | "hide", "") | ("d", "none") | ("tw" | "is" | "u", "hidden") => return Names::HIDDEN,
        ("d", rest) if rest.contains('-') => return Names::RESPONSIVE,
        _ if bytes.contains(&b':') => return Names::RESPONSIVE,
        // Utility classes, states, and the tags and categories of a blog post do not say what the element is.
        ("text" | "tw" | "justify" | "align" | "has" | "no" | "not" | "with" | "tag" | "category" | "fa", rest)
            if !rest.is_empty() =>
        {
            return Names::empty();
        }
        _ => {}
    }
    let mut lower = [0; MAX_NAME_BYTES];
    lower[..bytes.len()].copy_from_slice(bytes);
    lower[..bytes.len()].make_ascii_lowercase();
    let (mut names, mut start, mut previous) = (Names::empty(), 0, &lower[..0]);
    for at in 0..=bytes.len() {
        let byte = bytes.get(at).copied().unwrap_or(b' ');
        let starts_word = byte.is_ascii_uppercase() && at > 0 && bytes[at - 1].is_ascii_lowercase();
        if byte.is_ascii_alphabetic() && !starts_word {
            continue;
        }
        if at >= start + 2 {
            names |= of_word(previous, &lower[start..at]);
            previous = &lower[start..at];
        }
        start = if starts_word { at } else { at + 1 };
    }
    names
}

pub(super) fn of_classes(classes: &str) -> Names {
    let names: Names = classes.split_ascii_whitespace().take(MAX_CLASSES).map(of_name).collect();
    if names.contains(Names::RESPONSIVE) { names - Names::HIDDEN } else { names }
}

pub(super) fn of_attribute(tag: Tag, name: &str, value: &str) -> Names {
    match (name, value) {
        ("itemprop", "text" | "reviewBody" | "commentText") => Names::DECLARED_BODY | Names::BODY,
        ("rel", "author") => Names::AUTHOR,
        // The id of a heading or a section often repeats its words.
        ("id", _) if tag.heading_level().is_some() || (tag == Tag::Section && value.len() > 16) => Names::empty(),
        ("id" | "itemprop" | "slot" | "component" | "data-testid" | "data-hook" | "data-role", _) => {
            of_name(value) - Names::HIDDEN
        }
        _ => Names::empty(),
    }
}

/// The names of one element. [`Index`](super::index::Index) has those of all elements.
pub(crate) fn read(dom: &Dom, node: NodeId) -> Names {
    let attributes = dom.attrs(node).map(|(name, value)| of_attribute(dom.tag(node), name, value));
    of_classes(dom.class(node)) | attributes.collect()
}

/// A hash of a tag and a name without its digits, so that `post-12` and `post-13` are equal.
pub(super) fn template_of(dom: &Dom, node: NodeId, name: &str) -> u64 {
    let letters = name.bytes().take(MAX_NAME_BYTES).filter(|byte| !byte.is_ascii_digit());
    letters.fold(mix(HASH_START, dom.tag(node) as u64), |hash, byte| mix(hash, byte.into()))
}

/// A hash that is equal for the elements that one line of a site's template wrote.
pub(super) fn template(dom: &Dom, node: NodeId) -> u64 {
    template_of(dom, node, dom.classes(node).next().unwrap_or(""))
}
