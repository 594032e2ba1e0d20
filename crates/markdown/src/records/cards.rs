//! Finds the cards of a listing: repeated elements that each describe one other page and link to it.

use foldhash::{HashMap, HashSet};

use super::index::{Context, Index};
use super::labels;
use super::names::{self, Names};
use crate::html::dom::{NodeId, Tag};
use crate::text::{mentions, mix};

const MIN_CARDS: usize = 3;
/// An element with more letters or nodes is a section of an article.
const MAX_SIZE: u32 = 900;
const MAX_SIZE_IN_ARTICLE: usize = 220;
const MAX_NODES: usize = 600;
const MAX_PARAGRAPHS: usize = 2;
const MAX_HEADINGS: usize = 3;

/// Labels that only tell the reader to press them. A label such as "Sold out" is a fact, even on a button.
#[rustfmt::skip]
const ACTIONS: [&str; 63] = [
    "read more", "continue reading", "learn more", "more", "more info", "view", "view more", "view details", "view product", "details",
    "see details", "see more", "open", "quick view", "quick shop", "quick add", "quickview", "shop now", "buy now", "add", "add to cart",
    "add to basket", "add to bag", "add to wishlist", "add to wish list", "add to compare", "compare", "choose options", "select options",
    "save", "share", "阅读全文", "阅读更多", "查看详情", "查看更多", "详情", "加入购物车", "立即购买", "对比", "收藏", "続きを読む", "詳細を見る",
    "もっと見る", "カートに入れる", "weiterlesen", "mehr erfahren", "mehr", "in den warenkorb", "lire la suite", "en savoir plus", "voir",
    "ajouter au panier", "leer más", "ver más", "ver", "añadir al carrito", "comprar", "подробнее", "читать далее", "далее", "в корзину",
    "купить", "сравнить",
];

pub(crate) struct Card {
    pub(crate) node: NodeId,
    /// The link to the page that the card describes.
    link: NodeId,
}

/// What to change in a card, so that it has its link once and each fact once.
#[derive(Default)]
pub(crate) struct Edits {
    pub(crate) dropped: Vec<NodeId>,
    /// Links that keep their words and lose their address.
    pub(crate) unlinked: Vec<NodeId>,
    /// Titles, each with the link whose address it gets.
    pub(crate) titles: Vec<(NodeId, NodeId)>,
}

/// The page's groups of cards, in page order. `excluded` has the elements that hold posts, in page order.
pub(crate) fn find(index: &Index, excluded: &[NodeId], is_article: bool) -> Vec<Vec<Card>> {
    let dom = index.dom;
    let mut by_template: HashMap<u64, Vec<Card>> = HashMap::default();
    let mut node = 1;
    while node < dom.len() {
        let next_post = excluded.get(excluded.partition_point(|&post| post < node));
        if !index.is(node, Context::HAS_LINK)
            || index.is(node, Context::IN_NAVIGATION | Context::IN_CODE)
            || next_post == Some(&node)
        {
            node = dom.end(node);
            continue;
        }
        if let Some(card) = (next_post.is_none_or(|&post| !index.holds(node, post)) && may_be_card(index, node))
            .then(|| read(index, node))
            .flatten()
        {
            // The cards of a grid may be divided among rows.
            let parent = dom.parent(node);
            let list = if dom.class(parent).is_empty() {
                parent as u64
            } else {
                mix(names::template(dom, parent), dom.parent(parent) as u64)
            };
            let link_parent = if card.link == node { Tag::A } else { dom.tag(dom.parent(card.link)) };
            by_template.entry(mix(mix(list, dom.tag(node) as u64), link_parent as u64)).or_default().push(card);
        }
        node += 1;
    }
    let mut groups: Vec<Vec<Card>> = by_template.into_values().filter(|cards| is_listing(index, cards)).collect();
    // The long entries of an article's ranking are its sections, and keep their headings.
    groups.retain(|cards| {
        !is_article
            || cards.iter().map(|card| index.plain_size(card.node) as usize).sum::<usize>()
                < MAX_SIZE_IN_ARTICLE * cards.len()
    });
    remove_nested(index, &mut groups);
    groups
}

fn may_be_card(index: &Index, node: NodeId) -> bool {
    let (dom, tag) = (index.dom, index.dom.tag(node));
    let has_peer = |node: NodeId, is_peer: &dyn Fn(NodeId) -> bool| {
        // A rule or an advert may stand between two cards.
        let (before, after) = (dom.previous_element(node), dom.next_element(node));
        let further =
            [before.and_then(|node| dom.previous_element(node)), after.and_then(|node| dom.next_element(node))];
        [before, after].into_iter().chain(further).flatten().any(is_peer)
    };
    let parent = dom.parent(node);
    matches!(tag, Tag::Div | Tag::Li | Tag::Article | Tag::A | Tag::Section | Tag::Dl | Tag::Figure | Tag::Other)
        && (6..=MAX_SIZE).contains(&index.size(node))
        && (4..=MAX_NODES).contains(&dom.subtree(node).len())
        && !index.holds_headline(node)
        && (has_peer(node, &|other| dom.tag(other) == tag)
            || has_peer(parent, &|row| {
                !dom.class(row).is_empty()
                    && dom.class(row) == dom.class(parent)
                    && dom.child_elements(row).nth(1).is_some()
            }))
}

fn href<'a>(index: &Index<'a>, link: NodeId) -> Option<&'a str> {
    let href = index.dom.attr(link, "href")?.trim();
    (!href.is_empty() && !href.starts_with('#') && !href.starts_with("javascript:")).then_some(href)
}

fn read(index: &Index, node: NodeId) -> Option<Card> {
    let dom = index.dom;
    let (mut headings, mut paragraphs, mut blocks, mut texts, mut has_picture) = (0, 0, 0, 0, false);
    let (mut links, mut has_list): (Vec<(NodeId, &str)>, _) = (Vec::new(), false);
    for inner in dom.subtree(node).filter(|&inner| !index.page.is_hidden(inner)) {
        match dom.tag(inner) {
            Tag::Text => texts += usize::from(index.size(inner) > 0),
            Tag::A => links.extend(href(index, inner).map(|href| (inner, href))),
            Tag::Img => has_picture = true,
            Tag::Ul | Tag::Ol => (has_list, blocks) = (true, blocks + 1),
            Tag::Pre | Tag::Table | Tag::Blockquote | Tag::Iframe => return None,
            Tag::P if index.plain_size(inner) > 80 => paragraphs += 1,
            tag if tag.heading_level().is_some() => headings += 1,
            tag => blocks += usize::from(tag.is_block() && inner > node),
        }
    }
    // A list item of one line is already written as one.
    let is_line = dom.tag(node) == Tag::Li && headings + paragraphs + blocks == 0 && !has_picture;
    let is_outline = dom.tag(node) == Tag::Li && has_list && headings == 0 && !has_picture;
    if is_line
        || is_outline
        || paragraphs > MAX_PARAGRAPHS
        || headings > MAX_HEADINGS
        || texts + usize::from(has_picture) < 2
        || links.len() > 24
    {
        return None;
    }
    let score = |&(link, href): &(NodeId, &str)| {
        let around =
            || dom.ancestors(link).take(3).take_while(|&outer| outer >= node).chain(dom.subtree(link).take(12));
        let is_heading = around().any(|near| dom.tag(near).heading_level().is_some());
        let is_named = around().any(|near| index.is_named(near, Names::TITLE));
        let is_repeated = links.iter().any(|&(other, address)| other != link && address == href);
        let is_alone =
            link == node || index.size(link) == 0 || index.plain_size(index.block_of(link)) <= index.size(link) / 2;
        let is_only_link = links.iter().all(|&(_, address)| address == href);
        let evidence = 4 * u32::from(is_heading)
            + 3 * u32::from(is_named)
            + 2 * u32::from(is_repeated)
            + u32::from(is_alone && (index.size(link) >= 16 || (is_only_link && (headings == 1 || has_picture))));
        let is_byline = index.is(link, Context::HAS_AUTHOR) && index.size(link) <= 40 && !is_heading;
        // A picture that links to its full size, with a caption, is a figure.
        let is_figure = index.size(link) == 0 && mentions(href, &[".jpg", ".jpeg", ".png", ".gif", ".svg", ".webp"]);
        (evidence > 0 && !is_byline && !is_figure).then_some((
            index.size(link) > 0,
            evidence,
            index.size(link).min(60),
            std::cmp::Reverse(link),
        ))
    };
    let (_, _, _, link) = links.iter().filter_map(score).max()?;
    // A menu with a heading is not a card: its other links are not facts about the first.
    let other_links: u32 = links
        .iter()
        .filter(|&&(_, address)| Some(address) != href(index, link.0))
        .map(|&(other, _)| index.size(other))
        .sum();
    let is_menu = links.len() > 3
        && other_links > 2 * index.size(link.0)
        && (index.plain_size(node) == 0 || (has_list && headings == 0 && !has_picture));
    (!is_menu).then_some(Card { node, link: link.0 })
}

fn is_listing(index: &Index, cards: &[Card]) -> bool {
    let dom = index.dom;
    let addresses: HashSet<&str> = cards.iter().filter_map(|card| href(index, card.link)).collect();
    // The parts of one card are siblings too, but they have different classes.
    let are_alike = |pair: &[Card]| {
        let (a, b) = (pair[0].node, pair[1].node);
        dom.parent(a) == dom.parent(b)
            && (dom.class(a) == dom.class(b)
                || dom.classes(a).take(8).any(|class| dom.has_class(b, class))
                || dom.tag(a) != Tag::Div)
    };
    addresses.len() >= MIN_CARDS && 3 * addresses.len() > cards.len() && cards.windows(2).any(are_alike)
}

/// Where cards are nested, the outer ones are rows if they hold several cards of one group. Otherwise the inner ones
/// are only parts of them.
fn remove_nested(index: &Index, groups: &mut Vec<Vec<Card>>) {
    let dom = index.dom;
    let mut rows = HashSet::default();
    for pair in groups.iter().flat_map(|cards| cards.windows(2)) {
        let common = index.common_ancestor(pair[0].node, pair[1].node);
        for outer in [common].into_iter().chain(dom.ancestors(common)) {
            if !rows.insert(outer) {
                break;
            }
        }
    }
    groups.iter_mut().for_each(|cards| cards.retain(|card| !rows.contains(&card.node)));
    groups.retain(|cards| cards.len() >= MIN_CARDS);
    let mut outermost: Vec<NodeId> = groups.iter().flatten().map(|card| card.node).collect();
    outermost.sort_unstable();
    outermost.dedup_by(|inner, outer| index.holds(*outer, *inner));
    groups.iter_mut().for_each(|cards| cards.retain(|card| outermost.binary_search(&card.node).is_ok()));
    groups.retain(|cards| !cards.is_empty());
    groups.sort_unstable_by_key(|cards| cards[0].node);
}

impl Card {
    /// The edits for a group of cards.
    pub(crate) fn edits(index: &Index, cards: &[Card]) -> Edits {
        let dom = index.dom;
        let links = |card: &Card| dom.subtree(card.node).filter(|&node| dom.tag(node) == Tag::A);
        let mut uses: HashMap<&str, usize> = HashMap::default();
        for address in cards.iter().flat_map(links).filter_map(|link| href(index, link)) {
            *uses.entry(address).or_default() += 1;
        }
        let mut edits = Edits::default();
        for card in cards {
            let own = href(index, card.link).unwrap_or("");
            // A second address stays if it is particular to the card, such as a paper's PDF.
            let is_worth_keeping = |link: NodeId| {
                let is_in_sentence = index.plain_size(dom.parent(link)) > 60 && href(index, link) != Some(own);
                is_in_sentence
                    || href(index, link).is_some_and(|address| {
                        uses[address] == 1 && !address.starts_with(own) && !address.contains('?')
                    }) && index.size(link) >= 3
                        && !index.is(link, Context::HAS_AUTHOR | Context::HAS_DATE)
            };
            edits.unlinked.extend(links(card).filter(|&link| link != card.link && !is_worth_keeping(link)));
            if let Some(title) = card.title_for_link(index) {
                edits.unlinked.push(card.link);
                edits.titles.push((title, card.link));
            }
            card.drop_repeats(index, &mut edits.dropped);
        }
        edits
    }

    /// The element that should carry the link, where that is only a picture, an empty overlay or a "Read more".
    fn title_for_link(&self, index: &Index) -> Option<NodeId> {
        let dom = index.dom;
        let own = index.texts_in(dom.subtree(self.link));
        if own.iter().any(|&text| !ACTIONS.contains(&labels::normalize(dom.text(text)).as_str())) {
            return None;
        }
        let is_shown = |&text: &NodeId| {
            !own.contains(&text) && !index.names_around(text, index.size(text)).contains(Names::HIDDEN)
        };
        let texts = || index.texts_in(dom.subtree(self.node)).iter().copied().filter(is_shown);
        let heading = texts()
            .find_map(|text| dom.ancestors(text).take(3).find(|&outer| dom.tag(outer).heading_level().is_some()));
        let named = || texts().find(|&text| index.names_around(text, index.size(text)).contains(Names::TITLE));
        let title = heading
            .or_else(|| named().or_else(|| texts().find(|&text| index.size(text) >= 8)).map(|text| dom.parent(text)));
        title.filter(|&title| title > self.node)
    }

    /// Drops calls to action, hidden labels, second copies of the title, and all pictures but the first.
    fn drop_repeats(&self, index: &Index, dropped: &mut Vec<NodeId>) {
        let dom = index.dom;
        let title = index.texts_in(dom.subtree(self.link)).iter().copied().max_by_key(|&text| index.size(text));
        let mut has_picture = false;
        for node in dom.subtree(self.node).skip(1).filter(|&node| !index.page.is_hidden(node)) {
            let is_dropped = match dom.tag(node) {
                Tag::Img => std::mem::replace(&mut has_picture, true),
                Tag::Text if index.size(node) > 0 && Some(node) != title => {
                    let text = dom.text(node).trim();
                    let is_action = (index.is(node, Context::IN_LINK | Context::IN_CONTROL) || text.contains(' '))
                        && index.size(node) <= 20
                        && !index.names_around(node, 20).contains(Names::STATE)
                        && ACTIONS.contains(&labels::normalize(text).as_str());
                    is_action || (index.size(node) >= 8 && title.is_some_and(|title| dom.text(title).trim() == text))
                }
                _ => index.is_named(node, Names::HIDDEN) && !index.holds(node, self.link),
            };
            if is_dropped {
                dropped.push(node);
            }
        }
    }
}
