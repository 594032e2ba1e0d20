//! Recognises links that act on an account, which a signed-in crawl must never follow.
//!
//! Many sites sign out, delete or buy on a plain GET request. Skipping a harmless page costs far less than following
//! such a link, so these tests are deliberately broad.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;
use url::Url;

static ACTION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = "(?-u:\\b)(?:(?:do|user|account)?(?:log|sign) ?(?:me )?(?:out|off)|end session|exit|quit|disconnect\
        |del|rm|trash|discard|empty cart|clear|reset|leave|close (?:my |your )?account|opt ?out|buy|purchase|pay|order now\
        |place (?:\\w+ )?order|submit|confirm|approve|reject|accept|decline|subscribe|renew|upgrade|downgrade|disable\
        |check ?out|add ?(?:to )?(?:cart|basket|bag)|cart add)(?-u:\\b)\
        |(?-u:\\b)(?:delete|remove|destroy|erase|cancel|unsubscribe|unfollow|revoke|deactivate|terminate|buynow|reorder)\
        |logout|signout|abmelden|ausloggen|löschen|kündigen|stornieren|kaufen|déconne|supprimer|annuler|désabonner|acheter\
        |cerrar sesión|salir|eliminar|comprar|выйти|выход|удалить|отмен|отписаться|купить\
        |退出|登出|注销|註銷|删除|刪除|移除|清空|取消|退订|退訂|解绑|购买|購買|下单|下單|结算|結帳|付款|支付|抢购|加入购物车|加入購物車|确认收货\
        |ログアウト|サインアウト|削除|キャンセル|解約|退会|購入|로그아웃|삭제|취소|구매";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Whether a link's text says that it signs out, deletes, cancels, unsubscribes or buys.
pub(crate) fn is_action_text(text: &str) -> bool {
    ACTION.is_match(&words(text))
}

/// Whether a URL names such an action, or carries a CSRF token.
pub(crate) fn is_action_url(url: &Url) -> bool {
    let is_token = |name: &str| {
        let name = name.to_ascii_lowercase();
        let is_paging = ["page", "next", "continuation"].iter().any(|word| name.contains(word));
        ["csrf", "xsrf", "nonce", "sesskey", "formhash", "form_key", "_method"].iter().any(|word| name.contains(word))
            || name.contains("token") && !is_paging
    };
    url.query_pairs().any(|(name, _)| is_token(&name)) || names_action(url)
}

/// Whether a URL names such an action.
pub(crate) fn names_action(url: &Url) -> bool {
    is_action_text(&percent_decode_str(&url[url::Position::BeforePath..]).decode_utf8_lossy())
}

/// Returns the text in lower case, with one space between words. `signOut` and `sign_out` both become `sign out`.
fn words(text: &str) -> String {
    let mut words = String::with_capacity(text.len());
    let mut previous = ' ';
    for c in text.chars() {
        let starts_word = !previous.is_alphanumeric() || previous.is_lowercase() && c.is_uppercase();
        if c.is_alphanumeric() {
            words.extend(starts_word.then_some(' ').into_iter().chain(c.to_lowercase()));
        }
        previous = c;
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn actions_are_recognised_in_urls_and_in_text() {
        let is_action = |path: &str| is_action_url(&Url::parse(&format!("https://buy.test{path}")).unwrap());
        for path in [
            "/users/sign_out",
            "/Account/LogOff",
            "/index.php?action=deleteItem&id=3",
            "/orders/7/cancel",
            "/?add-to-cart=5",
            "/x?_wpnonce=1",
            "/x?authenticity_token=1",
            "/退出",
        ] {
            assert!(is_action(path), "{path}");
        }
        for path in ["/account/orders", "/blog/outline", "/buyers-guide", "/model/3", "/list?pageToken=2", "/payments"]
        {
            assert!(!is_action(path), "{path}");
        }
        for text in ["Sign Out", "Log\u{a0}out", "Unsubscribe", "Buy now", "安全退出", "取消订单", "Se déconnecter"]
        {
            assert!(is_action_text(text), "{text}");
        }
        assert!(!is_action_text("Your orders") && !is_action_text("我的订单"));
    }
}
