//! Reduces each card to its link once and each of its facts once.

use foldhash::HashMap;

use super::cards::{Card, href};
use super::index::{Context, Index};
use super::labels;
use super::names::Names;
use crate::html::dom::{NodeId, Tag};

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

/// What to change in a card, so that it has its link once and each fact once.
#[derive(Default)]
pub(crate) struct Edits {
    pub(crate) dropped: Vec<NodeId>,
    /// Links that keep their words and lose their address.
    pub(crate) unlinked: Vec<NodeId>,
    /// Titles, each with the link whose address it gets.
    pub(crate) titles: Vec<(NodeId, NodeId)>,
}

impl Card {
    /// The edits for a group of cards.
    pub(crate) fn edits(index: &Index, cards: &[Card]) -> Edits {
        let dom = index.dom;
        let links = |card: &Card| card.nodes().filter(|&node| dom.tag(node) == Tag::A);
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

    /// The element that should carry the link, where that is only an image, an empty overlay or a "Read more".
    fn title_for_link(&self, index: &Index) -> Option<NodeId> {
        let dom = index.dom;
        let own = index.texts_in(dom.subtree(self.link));
        if own.iter().any(|&text| !ACTIONS.contains(&labels::normalize(dom.text(text)).as_str())) {
            return None;
        }
        let is_shown = |&text: &NodeId| {
            !own.contains(&text) && !index.names_around(text, index.size(text)).contains(Names::HIDDEN)
        };
        let texts = || index.texts_in(self.nodes()).iter().copied().filter(is_shown);
        let heading = texts()
            .find_map(|text| dom.ancestors(text).take(3).find(|&outer| dom.tag(outer).heading_level().is_some()));
        let named = || texts().find(|&text| index.names_around(text, index.size(text)).contains(Names::TITLE));
        let title = heading
            .or_else(|| named().or_else(|| texts().find(|&text| index.size(text) >= 8)).map(|text| dom.parent(text)));
        title.filter(|&title| title > self.node)
    }

    /// Drops calls to action, hidden labels, second copies of the title, and all images but the first.
    fn drop_repeats(&self, index: &Index, dropped: &mut Vec<NodeId>) {
        let dom = index.dom;
        let title = index.texts_in(dom.subtree(self.link)).iter().copied().max_by_key(|&text| index.size(text));
        let mut has_picture = false;
        for node in self.nodes().skip(1).filter(|&node| !index.page.is_hidden(node)) {
            let is_dropped = match dom.tag(node) {
                Tag::Img => std::mem::replace(&mut has_picture, true),
                Tag::Text if index.size(node) > 0 && Some(node) != title => {
                    let text = dom.text(node).trim();
                    let is_action = (index.is(node, Context::IN_LINK | Context::IN_CONTROL) || text.contains(' '))
                        && index.size(node) <= 20
                        && !index.names_around(node, 20).contains(Names::STATE)
                        // "Open" is also the state of an issue or a shop.
                        && !text.eq_ignore_ascii_case("open")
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
