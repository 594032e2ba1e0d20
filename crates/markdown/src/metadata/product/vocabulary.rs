//! The words that shops put on and around a price.
//!
//! Each list is separated by `|`. An entry matches whole words, or the start of a word if it ends with `*`. Chinese,
//! Japanese, Korean and Thai entries match anywhere.

/// Text in lower case, with one space around each word, ready to be matched against the lists.
pub(super) struct Words(String);

impl Words {
    pub(super) fn of_text(text: &str) -> Words {
        let mut words = String::with_capacity(text.len().min(300) + 2) + " ";
        for c in text.chars().take(300) {
            if c.is_ascii_alphanumeric() {
                words.push(c.to_ascii_lowercase());
            } else if c.is_alphanumeric() {
                words.extend(c.to_lowercase());
            } else if !words.ends_with(' ') {
                words.push(' ');
            }
        }
        Words(words + " ")
    }

    /// Splits class names, ids and keys, including those in camel case.
    pub(super) fn of_name(name: &str) -> Words {
        let mut spaced = String::with_capacity(name.len().min(300) + 8);
        for c in name.chars().take(300) {
            if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
                spaced.push(' ');
            }
            spaced.push(c);
        }
        Words::of_text(&spaced)
    }

    pub(super) fn is(&self, words: &str) -> bool {
        self.0.trim() == words
    }

    pub(super) fn count(&self) -> usize {
        self.0.split(' ').filter(|word| word.starts_with(char::is_alphabetic)).count()
    }

    /// The byte offset of the first entry of `list` that occurs.
    pub(super) fn find(&self, list: &str) -> Option<usize> {
        let text = self.0.as_bytes();
        if text.len() <= 2 {
            return None;
        }
        // This table of the first two bytes of each word rules out most entries without a search.
        let slot = |first: u8, second: u8| usize::from(first.wrapping_mul(31) ^ second);
        let mut starts = [false; 256];
        for bytes in text.windows(3).filter(|bytes| bytes[0] == b' ' || bytes[1] >= 0xE0) {
            starts[slot(bytes[1], bytes[2])] = true;
        }
        let find = |entry: &[u8]| {
            let word = entry.strip_suffix(b"*").unwrap_or(entry);
            if !starts[slot(word[0], word.get(1).copied().unwrap_or(b' '))] {
                return None;
            }
            let is_unspaced = word[0] >= 0xE0;
            let is_whole =
                |at: usize| text[at - 1] == b' ' && (word.len() < entry.len() || text[at + word.len()] == b' ');
            memchr::memchr_iter(word[0], text).find(|&at| text[at..].starts_with(word) && (is_unspaced || is_whole(at)))
        };
        let mut start = 0;
        let ends = memchr::memchr_iter(b'|', list.as_bytes()).chain([list.len()]);
        ends.filter_map(|end| find(&list.as_bytes()[std::mem::replace(&mut start, end + 1)..end])).min()
    }

    pub(super) fn has(&self, list: &str) -> bool {
        self.find(list).is_some()
    }

    pub(super) fn starts_with(&self, list: &str) -> bool {
        self.find(list) == Some(1)
    }
}

/// Buttons that put the page's item in a cart.
pub(super) const ADD_TO_CART: &str = "to cart|to basket|to bag|to trolley|to my cart|to my bag|to my basket|\
    to shopping|add cart|addtocart|addcart|addtobasket|addtobag|place bid|in den warenkorb|zum warenkorb hinzu*|\
    in den einkaufswagen|au panier|al carrito|a la cesta|a la bolsa|al carro|al carrello|nel carrello|ao carrinho|\
    ao cesto|à sacola|in winkel*|aan winkel*|do koszyka|do košíku|do košíka|v košarico|u košaricu|kosárba|în coș|\
    in cos|sepete ekle|i varukorg*|i kundvagn*|i kurv*|i handlekurv*|ostoskoriin|στο καλάθι|в корзину|до кошика|\
    в кошик|в количката|ke keranjang|vào giỏ|إلى السلة|للسلة|加入购物车|加入購物車|加入进货单|カートに入れる|カートに追加|\
    かごに入れる|かごに追加|장바구니 담기|ใส่ตะกร้า";
/// Buttons that buy something. Articles and price lists have these too.
pub(super) const BUY: &str = "buy|order now|pre order|preorder|purchase|bid now|make an offer|make offer|kaufen|\
    bestellen|acheter|commander|comprar|compra|acquista|koop|kopen|kup|kupi|koupit|kúpiť|cumpără|cumpara|satın al|\
    köp|kjøp|køb|osta|купить|купити|заказать|beli|mua ngay|购买|購買|抢购|订购|購入|구매";
pub(super) const SOLD_OUT: &str = "out of stock|outofstock|sold out|soldout|unavailable|not available|\
    no longer available|not in stock|ausverkauft|nicht verfügbar|nicht lieferbar|nicht auf lager|nicht vorrätig|\
    épuisé*|indisponible|rupture de stock|agotado|no disponible|sin stock|esaurito|non disponibile|esgotado|\
    indisponível|uitverkocht|niet op voorraad|niet beschikbaar|niedostępny|vyprodáno|нет в наличии|无货|缺货|售完|已售罄|已下架|\
    在庫切れ|在庫なし|売り切れ|品切れ|품절";
pub(super) const IN_STOCK: &str = "in stock|instock|auf lager|sofort lieferbar|vorrätig|en stock|\
    disponibilità immediata|disponibilità solo|em estoque|em stock|op voorraad|skladem|na zalogi|în stoc|в наличии|\
    有货|现货|在庫あり";
pub(super) const ON_REQUEST: &str = "on application|on request|upon request|poa|call for|call us for|contact us for|\
    contact for|request a quote|ask for|auf anfrage|sur demande|sur devis|a consultar|consultar precio|su richiesta|\
    sob consulta|op aanvraag|по запросу|договорная|面议|询价|暂无报价|お問い合わせ|要見積";
/// Labels of a lowest price.
pub(super) const FROM: &str =
    "from|starting at|starts at|as low as|ab|dès|à partir de|desde|a partir de|da|vanaf|od|от|起|から";
/// Labels of the price that applies now.
pub(super) const CURRENT: &str = "price|now|sale|only|current bid|preis|jetzt|nur|prix|precio|ahora|oferta|prezzo|\
    preço|por|prijs|cena|pret|preț|ár|fiyat*|pris|hinta|цена|ціна|价格|售价|现价|券后|补后|领后|到手价|促销价|特价|價格|売価|価格|판매가";
/// Whole labels of the new price, as in "de R$ 90 por R$ 70". With other words they mean "per" or "for".
pub(super) const FOR: &str = "por|por apenas|voor|nu|nu voor";
/// Labels of a price that no longer applies, or that the maker only recommends.
pub(super) const SUPERSEDED: &str = "was|were|rrp|msrp|uvp|unverb*|statt|vorher|bisher|au lieu de|antes|anziché|\
    invece di|adviesprijs|原价|原價|市场价|划线价|吊牌价|优惠前";
/// Labels of the first amount in "reduced from $30 to $20".
pub(super) const REDUCED_FROM: &str = "reduced from|down from|lowered from|dropped from|reduziert von|réduit de|\
    rebajado de|reducido de|ridotto da|reduzido de";
/// Labels of the price of a kilogram or a litre.
pub(super) const BASE_PRICE: &str =
    "grundpreis|price per|preis pro|prix au|prix par|precio por|prezzo al|per kg|1 kg|1 l|100 g|100 ml";
/// Labels of the regular price, which applies unless a lower one is next to it.
pub(super) const FORMER: &str = "srp|list|reg|regular|regularly|original|originally|previous|previously|old|\
    before|compare|compared|retail|value|valued|worth|normal|normally|regulär*|ursprünglich*|avant|\
    conseillé|barré|habituel|initial|anterior|habitual|pvp|pvpr|prima|listino|consigliato|prp|vechi|\
    běžná|původní|redna|старая|定价|定價|参考价|定価|通常価格|参考価格|정가|mrp|m r p|ord pris|ordinarie|førpris|\
    normalpris|regularna|обычная";
/// Labels of amounts that are not the price of the item: delivery, savings, instalments, thresholds and extras.
pub(super) const OTHER_AMOUNT: &str = "shipping|delivery|postage|freight|save|saves|saving|savings|off|discount|\
    coupon|voucher|cashback|cash back|rebate|reward*|bonus|earn|gift card|credit|deposit|fee|fees|surcharge|\
    warranty|protection|insurance|instal*|payment*|pay in|monthly|month|months|mo|week|weekly|financ*|interest|over|\
    above|orders|spend|under|up to|subscri*|subtotal|basket|cart|member*|trade in|approx*|estimate*|est|lowest|\
    versand*|liefer*|spar*|ersparnis|rabatt|gutschein|rate|raten|monat*|mtl|pfand|niedrigster|livraison|frais|\
    économ*|econom*|remise|réduction|mois|fois|participation|dont|envío|envio|ahorr*|descuento|cuota*|mes|meses|\
    spedizione|consegna|risparmi*|sconto|mese|frete|portes|entrega|poup*|desconto|parcela*|juros|mês|verzend*|\
    bezorg*|bespaar|korting|maand|dostaw*|wysyłk*|rata|raty|oszczędz*|najniższa|doprava|ušetř*|livrare|luna|lunare|\
    kargo|taksit|frakt|доставк*|скидк*|эконом*|выгод*|рассрочк*|кредит*|мес|месяц|бонус*|кешбэк|кэшбэк|运费|運費|快递|邮费|\
    包邮|分期|每期|月供|优惠券|立减|后减|已减|满|省|返|定金|会员|送料|割引|ポイント|月々|배송비|적립";
/// Words that make a mention of delivery or a discount a remark on the price, as in "$20 free shipping".
pub(super) const REMARK: &str = "free|incl*|excl*|plus|with|after|inkl|zzgl|kostenlos*|gratis|gratuit*|grátis|avec|con|\
    mit|бесплатн*|со|免|無料|込|后价";
pub(super) const WITHOUT_TAX: &str = "ex vat|exc vat|excl vat|excluding vat|ex tax|excl tax|tax excl*|ex gst|excl gst|\
    without vat|without tax|before tax|netto|exkl|ohne mwst|zzgl mwst|zzgl ust|ht|sin iva|iva esclusa|sem iva|\
    excl btw|ex btw|bez dph|brez ddv|fără tva|fara tva|без ндс|不含税|税抜|税別";
/// What follows "per" in the price of the item itself.
pub(super) const PER_ITEM: &str =
    "each|ea|item|unit|piece|pc|pcs|pack|set|pair|stück|stk|pièce|ud|szt|ks|шт|件|个|台|個";
pub(super) const PER: &str = "per|pro|je|par|le|por|al|za|за";

/// Class names and ids.
pub(super) mod name {
    pub(in super::super) const PRICE: &str = "price*|pricing|prix|preis*|precio*|prezzo|preco|prijs|cena|pret|fiyat|\
        prc|productprice|saleprice|ourprice|finalprice|itemprice|cost|amount|money";
    pub(in super::super) const CURRENT: &str = "current|sale|sales|special|final|now|our|actual|new|main|offer|selling|\
        reduced|discounted|promo|primary|saleprice|ourprice|finalprice|large|big";
    pub(in super::super) const FORMER: &str = "old|oldprice|was|wasprice|regular|compare*|strike*|cross|crossed|\
        barred|non sale|through|rrp|msrp|uvp|original|orig|before|previous|prev|former|retail|list price|listprice|\
        price list|barre|market";
    pub(in super::super) const OTHER_AMOUNT: &str = "shipping|delivery|freight|postage|instal*|monthly|financ*|\
        klarna|afterpay|affirm|credit|save|saving|savings|yousave|coupon|voucher|cashback|bonus|loyalty|warranty|\
        insurance|addon*|unit price|price unit|per unit|unitprice|ppu|subscri*|subtotal|badge";
    /// Regions that show other products.
    pub(in super::super) const ELSEWHERE: &str = "related|recommend*|reco|recs|upsell*|up sell*|cross sell*|\
        crosssell*|xsell|similar|recently|also|suggest*|sponsored|accessor*|bundle*|complementary|together|carousel|\
        minicart|mini cart|cart drawer|drawer|megamenu|menu|announcement|newsletter|filter*|facet*|refine*|\
        comparison|reviews|comments";
    pub(in super::super) const SPECIFICATIONS: &str = "spec|specs|specification*|attributes|characteristic*|\
        parameter*|params|properties|technical|tech|techspec*|datasheet|data sheet|additional information|\
        product details";
}

/// Headings of a product's specifications.
pub(super) const SPECIFICATIONS: &str = "specification*|specs|technical|tech|details|additional information|\
    product information|attributes|characteristics|dimensions|technische|eigenschaften|merkmale|produktdetails|\
    caractéristiques|fiche technique|especificaci*|características|ficha técnica|specifiche|caratteristiche|\
    especificações|specificaties|specyfikacja|parametry|specificatii|характеристики|参数|规格|属性|規格|仕様|スペック|사양";
pub(super) const BRAND: &str = "brand|marke|marque|marca|merk|marka|бренд|品牌|ブランド|브랜드";
pub(super) const SKU: &str = "sku|item no|item number|item code|product code|article number|art nr|artikelnummer|\
    référence|referencia|артикул|код товара|商品编号|商品番号";
