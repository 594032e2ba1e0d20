//! Finds the lines around a headline that can be a byline, and tells them from sentences.
//!
//! A byline consists of names, dates and a small set of labels. A sentence has other words in lower case, or in Chinese
//! and Japanese it has sentence punctuation.

use super::date;
use crate::html::Page;
use crate::html::dom::{NodeId, Tag};
use crate::text::{is_ideographic, push_squeezed};

/// How many nodes before and after the headline are searched. Names and dates further away belong to other pages.
const BEFORE: usize = 40;
const AFTER: usize = 250;
const MAX_SIDE_BYTES: usize = 300;
/// Stands for a child element or a line break in the text of a line.
pub(super) const BREAK: char = '|';

/// The starts of words that introduce a date of publication.
const PUBLISHED: &str = "publi posted written created submitted asked answered added released reviewed filed issued \
    opened started uploaded veröffentlicht erschienen erstellt verfasst geschrieben posté écrit paru pubblicat scritt \
    escrit postad gepubliceerd geplaatst opublikowan dodan yayın diterbitkan опубликован публикаци размещен создан \
    发布 发表 發布 發佈 發表 发稿 公開 投稿 掲載 配信 입력 등록 작성 게시";
/// The starts of words that introduce the date of a later change.
const UPDATED: &str = "updat modifi edited revised aktualis geändert jour actualiz aggiornat atualiz bijgewerkt \
    güncel обновлен 更新 修改 수정";
/// Words that introduce an author.
const BY: &str = "by von par por door di av af автор author";
/// The other words of a byline: connectors, generic labels, time words and counters.
const FILLERS: &str = "on at in of and the a am um le à el las em às op om il alle de del du des la der den vom und \
    et y e first last originally zuletzt mis mise última ultimo date dated datum fecha data дата stand time pm p m \
    h t z uhr г года в utc gmt min mins minute minutes read reading comment comments view views reply replies ago \
    no under 时间 時間 日期 日付 日時 日 于 於 最后 最終 最近 기사";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday mon tue tues wed thu thur thurs \
    fri sat sun montag dienstag mittwoch donnerstag freitag samstag sonntag lundi mardi mercredi jeudi vendredi \
    samedi dimanche lunes martes miércoles jueves viernes sábado domingo lunedì martedì mercoledì giovedì venerdì \
    sabato domenica maandag dinsdag woensdag donderdag vrijdag zaterdag zondag segunda terça quarta quinta sexta \
    feira понедельник вторник среда четверг пятница суббота воскресенье";

/// The visible nodes near the headline: first those after it, then those before it, nearest first.
pub(super) fn near(page: &Page, headline: Option<NodeId>) -> impl Iterator<Item = NodeId> {
    let ranges = headline
        .map(|at| (page.dom.end(at)..page.dom.len().min(at + AFTER)).chain((at.saturating_sub(BEFORE)..at).rev()));
    ranges.into_iter().flatten().filter(|&node| !page.is_hidden(node))
}

/// The text on each side of a node, in the element whose text flows around it.
pub(super) struct Line {
    pub(super) before: String,
    pub(super) after: String,
    /// The text of the element directly before the node, if it is a label such as `<b>Deadline:</b>` or a `dt`.
    pub(super) label: Option<String>,
}

impl Line {
    /// Sibling elements hold names, categories and counters, so each is replaced by [`BREAK`].
    pub(super) fn around(page: &Page, mut node: NodeId) -> Line {
        let dom = &page.dom;
        let has_content =
            |&node: &NodeId| !page.is_hidden(node) && (dom.tag(node).is_element() || !dom.text(node).trim().is_empty());
        let earlier =
            |node| std::iter::successors(dom.previous_sibling(node), |&node| dom.previous_sibling(node)).take(16);
        let later = |node| std::iter::successors(dom.next_sibling(node), |&node| dom.next_sibling(node)).take(16);
        for _ in 0..6 {
            if dom.tag(node).is_block() || earlier(node).chain(later(node)).any(|sibling| has_content(&sibling)) {
                break;
            }
            node = dom.parent(node);
        }
        let is_inline =
            |&other: &NodeId| !dom.tag(node).is_block() && !dom.tag(other).is_block() && dom.tag(other) != Tag::Br;
        let join = |nodes: Vec<NodeId>| {
            let mut text = String::new();
            for node in nodes.into_iter().filter(|&node| !page.is_hidden(node)) {
                if dom.tag(node).is_element() {
                    text.push(BREAK);
                }
                push_squeezed(&mut text, dom.text(node), MAX_SIDE_BYTES);
            }
            text
        };
        let mut before: Vec<NodeId> = earlier(node).take_while(is_inline).collect();
        before.reverse();
        let label = earlier(node).find(has_content).filter(|&other| dom.tag(other).is_element()).and_then(|other| {
            let text = page.text_of(other, 60);
            (matches!(dom.tag(other), Tag::Dt | Tag::Th) || text.ends_with([':', '：'])).then_some(text)
        });
        Line { before: join(before), after: join(later(node).take_while(is_inline).collect()), label }
    }
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic() && !matches!(c, '\'' | '’'))
        .filter(|word| word.contains(char::is_alphabetic))
}

pub(super) fn is_listed(list: &str, word: &str) -> bool {
    let word = word.to_lowercase();
    list.split(' ').any(|known| known == word)
}

fn has_label(list: &str, text: &str) -> bool {
    words(&text.to_lowercase()).any(|word| {
        // Chinese, Japanese and Korean join a label to the words around it.
        let is_joined = word.starts_with(|c| c >= '\u{3040}') && word.chars().count() <= 7;
        list.split(' ').any(|label| word.starts_with(label) || (is_joined && word.contains(label)))
    })
}

pub(super) fn says_published(text: &str) -> bool {
    has_label(PUBLISHED, text)
}

pub(super) fn says_updated(text: &str) -> bool {
    has_label(UPDATED, text)
}

pub(super) fn introduces_author(word: &str) -> bool {
    is_listed(BY, word)
}

pub(super) fn is_weekday(word: &str) -> bool {
    is_listed(WEEKDAYS, word) || ["星期", "周", "週"].iter().any(|start| word.starts_with(start) && word.len() <= 9)
}

pub(super) fn is_byline_word(word: &str) -> bool {
    is_listed(FILLERS, word)
        || introduces_author(word)
        || is_weekday(word)
        || says_published(word)
        || says_updated(word)
        || date::month(word).is_some()
}

/// Counts the words that are neither names nor the labels of a byline.
pub(super) fn prose_words(text: &str) -> usize {
    // A user name after "by" may be in lower case.
    let previous = std::iter::once("").chain(words(text));
    let is_prose = |word: &str| word.starts_with(char::is_lowercase) && !is_byline_word(word);
    words(text).zip(previous).filter(|(word, previous)| is_prose(word) && !introduces_author(previous)).count()
}

/// Whether the text ends like a sentence. The full stop of an abbreviation such as `Jr.` or `p.m.` does not count.
pub(super) fn ends_sentence(text: &str) -> bool {
    let text = text.trim_end().trim_end_matches(['"', '”', '»', ')']);
    let last_word = || text.trim_end_matches('.').rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or("");
    text.ends_with(['!', '?', '。', '！', '？'])
        || (text.ends_with('.') && !(1..=2).contains(&last_word().chars().count()))
}

/// Whether a line is running text.
pub(super) fn is_prose(line: &str) -> bool {
    let is_long_clause = |word: &str| word.chars().filter(|&c| is_ideographic(c)).count() > 16;
    line.contains('。')
        || words(line).any(is_long_clause)
        || prose_words(line) >= if ends_sentence(line) { 1 } else { 6 }
}
