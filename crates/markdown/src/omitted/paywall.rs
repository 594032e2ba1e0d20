//! Articles that stop at a paywall.
//!
//! Many sites declare every article to be for subscribers and still send all of its text, and many whole articles end
//! with an offer. So a paywall needs a sign that the text was cut: words that say so, or a text that is too short.

use serde_json::Value;

use super::kept::Kept;
use crate::html::dom::NodeId;
use crate::metadata::json_ld::{self, Items};
use crate::records::{Context, Names, labels};

/// An article that is declared to be for subscribers and has fewer letters is only its opening.
const TEASER: u32 = 800;
/// With more letters, an article is whole even if it ends with the usual words.
const WHOLE: u32 = 5000;

/// Words that say that the text continues. A barrier has these and one of [`CONDITIONS`].
#[rustfmt::skip]
const CONTINUATIONS: [&str; 42] = [
    "continue reading", "keep reading", "read the full", "read the rest", "rest of this", "rest of the", "read this article", "read this story",
    "unlock this", "this article is", "this story is", "this post is", "this content is", "to continue", "全文", "继续阅读", "繼續閱讀", "剩余",
    "本文", "続き", "この記事は", "残り", "weiterlesen", "weiterzulesen", "lesen sie weiter", "diesen artikel", "dieser artikel", "la suite",
    "cet article", "reste à lire", "article réservé", "seguir leyendo", "sigue leyendo", "continuar leyendo", "este artículo", "contenido exclusivo",
    "читать дальше", "продолж", "дочитать", "полный текст", "статья доступна", "материал доступен",
];
#[rustfmt::skip]
const CONDITIONS: [&str; 32] = [
    "subscribe", "subscription", "members only", "member-only", "paid member", "paying member", "become a member", "free account", "订阅", "訂閱",
    "付费", "付費", "会员", "會員", "有料", "会員", "購読", "abonn", "abo ", "-abo", "suscri", "suscrí", "подписк", "подписчик", "подпишитесь",
    "sign in to read", "log in to read", "sign in to continue reading", "log in to continue reading", "登录后查看全文", "登录后阅读全文",
    "登录后继续阅读",
];
/// Words that are a barrier by themselves.
const BARRIERS: [&str; 5] =
    ["subscribers only", "free article limit", "last free article", "réservé aux abonnés", "nur für abonnenten"];

pub(crate) fn is_present(kept: &Kept, items: &Items) -> bool {
    let index = kept.index;
    let work = items.all.iter().find(|item| is_restricted(item) || json_ld::each(&item["hasPart"]).any(is_restricted));
    if let Some(work) = work {
        // A word has about five letters, so fewer than two for each declared word means that most are missing.
        let words = work["wordCount"].as_u64().or_else(|| work["wordCount"].as_str()?.parse().ok());
        let is_article = json_ld::is_a(work, &["Article", "Posting"]);
        if is_article && words.map_or(kept.size < TEASER, |words| u64::from(kept.size) < 2 * words) {
            return true;
        }
    }
    let (Some(&first), Some(&last)) = (kept.texts.first(), kept.texts.last()) else { return false };
    if kept.size > WHOLE {
        return false;
    }
    let near_end =
        index.texts_in(first..last).iter().rev().take(15).chain(index.texts_in(last..index.dom.len()).iter().take(25));
    near_end.copied().any(|text| {
        let is_marked = || index.names_around(text, 1000).contains(Names::PAYWALL);
        is_barrier(kept, text, work.is_some() || is_marked()) && kept.size_after(text) < 500
    })
}

fn is_restricted(item: &Value) -> bool {
    let value = &item["isAccessibleForFree"];
    value.as_bool() == Some(false) || value.as_str().is_some_and(|text| text.to_ascii_lowercase().ends_with("false"))
}

/// On a page that is marked as having a paywall, the two halves of the message may be in neighbouring texts.
fn is_barrier(kept: &Kept, text: NodeId, is_marked: bool) -> bool {
    let index = kept.index;
    if !(8..=200).contains(&index.size(text))
        || index.is(text, Context::IN_NAVIGATION | Context::IN_CODE | Context::IN_QUOTE)
    {
        return false;
    }
    // A pop-up that asks for a subscription uses the same words above a whole article.
    if !is_marked && index.is(text, Context::IN_SIDE) {
        return false;
    }
    let own = index.dom.text(text).to_lowercase();
    if labels::contains_any(&own, &BARRIERS) && !index.is(text, Context::IN_LINK | Context::OUTSIDE_CONTENT) {
        return is_marked || own.len() < 60;
    }
    if !labels::contains_any(&own, &CONDITIONS) && !own.trim_end_matches(|c: char| !c.is_alphabetic()).ends_with(" abo")
    {
        return false;
    }
    let nearby = index.texts_before(text).take(2).chain(index.texts_in(text..index.dom.len()).iter().copied().take(3));
    let message = match is_marked {
        true => nearby.map(|text| index.dom.text(text).to_lowercase()).collect(),
        false => index.page.text_of(index.block_of(text), 400).to_lowercase(),
    };
    labels::contains_any(&message, &CONTINUATIONS)
        && !labels::contains_any(&message, &["newsletter", "unsubscribe", "rss", "公众号"])
        && !index.names_around(text, 400).contains(Names::HIDDEN)
        && (is_marked || index.size(index.block_of(text)) <= 200)
}
