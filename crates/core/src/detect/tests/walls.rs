use hermes_test_support::pages::prose;

use super::*;

const FORM: &str = "<form><input name='user'><input type='password'><button>Go</button></form>";
const RECAPTCHA: &str = "<div class='g-recaptcha'></div>";
const LOGIN: &str = "https://www.orchard.test/login?next=/orders/7";

fn sign_in() -> Response {
    page("Sign in", &format!("<h1>Sign in</h1>{FORM}"))
}

#[test]
fn a_sign_in_form_in_place_of_the_page_is_a_wall() {
    let by_name = page("Orchard", "<h1>Log in to go on</h1><input type='email'>");
    let walls = [
        sign_in().sent_to(LOGIN),
        sign_in().sent_to("https://www.orchard.test/gate"),
        sign_in().sent_to("https://www.orchard.test/"),
        sign_in().at("https://www.orchard.test/#/orders").sent_to("https://www.orchard.test/#/login").rendered(),
        sign_in().at("https://www.orchard.test/blog-index").sent_to(LOGIN),
        sign_in(),
        sign_in().at("https://www.orchard.test/docs/joins").sent_to(LOGIN),
        sign_in().at("https://www.orchard.test/reports/cash-register").sent_to(LOGIN),
        sign_in().at("https://www.orchard.test/conference/sessions").sent_to(LOGIN),
        sign_in().status(401),
        sign_in().status(403),
        page("果园", &format!("<h2>账号登录</h2>{FORM}")),
        page("Orchard", &format!("{}{FORM}", prose(6))).sent_to("https://sso.orchard.test/"),
        with_menus(FORM).sent_to("https://www.orchard.test/users/sign_in"),
        page("Sign in", &format!("{FORM}<div class='g-recaptcha'></div>")).sent_to(LOGIN),
        page("Orchard", &format!("<h1>Hello</h1><p>You need an account to see this page.</p>{FORM}")),
        page("Orchard", &format!("<h1>Orchard</h1>{FORM}")),
        page("Orchard", "<p>Sign in to continue.</p><a href='/sso'>Company account</a>"),
        page("Orchard", &format!("<h1>Connexion</h1>{FORM}")),
        page("Orchard", &format!("<h1>Вход</h1>{FORM}")),
        page("Orchard", &format!("<h1>果樹園</h1><p>このページを見るにはログインが必要です。</p>{FORM}")),
        html(article(FORM)).sent_to("https://www.orchard.test/Login.aspx"),
        html(article(FORM)).sent_to("https://www.orchard.test/gate?returnUrl=%2Forders%2F7"),
        page("Orchard", &format!("{}{FORM}", prose(3))).sent_to("https://www.orchard.test/index.php?action=login"),
        by_name.sent_to("https://accounts.elsewhere.test/identifier"),
    ];
    check(walls.map(|response| ("wall", response)));
}

#[test]
fn a_form_that_was_asked_for_or_stands_beside_content_is_no_wall() {
    let boxed = format!("<h1>Opening hours</h1><p>Closed on Sundays.</p><div><h2>Log in</h2>{FORM}</div>");
    let pages = [
        sign_in().at(LOGIN),
        sign_in().at("http://orchard.test/login").sent_to("https://www.orchard.test/users/sign_in"),
        sign_in().at("https://www.orchard.test/session/new"),
        sign_in().at("https://www.orchard.test/register"),
        sign_in().at("https://www.orchard.test/"),
        html(article(FORM)),
        html(article(FORM)).sent_to("https://www.orchard.test/orders/seven"),
        html(article("")).sent_to("https://www.orchard.test/login-tips"),
        page("Hours", &boxed),
        page("Hours", "<p>Closed on Sundays.</p><p>请先登录再回复</p><a href='/login'>登录</a>"),
        page("Hours", &boxed).sent_to("https://www.orchard.test/hours"),
        page("Login tips", &format!("<p>Use a long password.</p><aside>{FORM}</aside>")),
    ];
    check(pages.map(|response| ("content", response)));
    check([("error", sign_in().status(404))]);
}

#[test]
fn listed_hosts_and_paths_are_walls() {
    let item = || page("京东", "<p>请确认身份</p>").at("https://item.jd.com/1.html");
    check([
        ("login page", item().sent_to("https://passport.jd.com/new/login.aspx")),
        ("listed wall", item().sent_to("https://passport.jd.com/confirm-password")),
        ("listed wall", page("", &format!("{FORM}{RECAPTCHA}")).sent_to("https://passport.jd.com/new/login.aspx")),
        ("challenge by recaptcha", page("", RECAPTCHA).sent_to("https://passport.jd.com/check")),
        ("listed wall", item().sent_to("https://cfe.m.jd.com/privatedomain/risk_handler/")),
        ("listed wall", item().sent_to("https://safe.jd.com/").status(403)),
        ("listed wall", html(article("")).at("https://detail.tmall.com/").sent_to("https://login.taobao.com/")),
        ("wall", item().sent_to("https://www.jd.com/verify/start")),
        ("wall", item().sent_to("https://www.jd.com/security.html")),
        ("wall", item().at("https://item.taobao.com/1").sent_to("https://www.taobao.com/havanaone/check")),
        ("content", item().sent_to("https://www.jd.com/security-cameras")),
        ("content", item().sent_to("https://www.jd.com/security_cameras/1.html")),
        ("content", item().sent_to("https://www.jd.com/games/risky")),
        ("content", item().sent_to("https://item.jd.com/2.html?back=https://passport.jd.com/verify")),
        ("content", item().at("https://www.jd.com/security")),
        ("content", sign_in().at("https://passport.jd.com/").sent_to("https://passport.jd.com/new/login.aspx")),
    ]);
}

#[test]
fn a_block_page_with_status_200_is_a_refusal_in_each_language() {
    let texts = [
        "Our security service has blocked access from your network. Quote incident ID 7f3a to support.",
        "由于您的请求存在安全威胁，本次访问已被拦截。",
        "お使いのネットワークからのアクセスはブロックされました。",
        "Ihre Anfrage wurde aus Sicherheitsgründen blockiert.",
        "Votre adresse IP a été bloquée par notre pare-feu.",
        "Su solicitud ha sido bloqueada por motivos de seguridad.",
        "Ваш IP-адрес заблокирован.",
    ];
    check(texts.map(|text| ("refused", page("Orchard", &format!("<h1>Orchard</h1><p>{text}</p>")))));
    check([
        ("content", page("Orchard", "<h1>Roads</h1><p>The lane to the orchard is blocked by snow.</p>")),
        ("content", html(article("<p>If your IP address is blocked, write to us.</p>"))),
    ]);
}

#[test]
fn a_captcha_with_status_200_is_a_challenge_in_each_language() {
    let texts = [
        "Type the letters in the picture to show that you are a person.",
        "请输入图中的字符",
        "画像に表示されている文字を入力してください。",
        "Bitte bestätigen Sie, dass Sie kein Roboter sind.",
        "Recopiez les caractères de l’image.",
        "Demuestra que eres humano.",
        "Введите символы с картинки.",
    ];
    let form = "<form><img src='/a.png'><input name='answer'><button>OK</button></form>";
    check(texts.map(|text| ("challenge by generic", page("Orchard", &format!("<p>{text}</p>{form}")))));
    check([("challenge by generic", page("Orchard", "<form><img src='/Captcha.png'><input name='code'></form>"))]);
}

#[test]
fn a_consent_page_is_a_wall_only_with_nothing_behind_it() {
    let requests = [
        ("We and our partners use cookies to show personalised adverts.", "Accept all"),
        ("我们和合作伙伴使用 Cookie 来提供个性化广告。", "全部接受"),
        ("当サイトは広告のためにクッキーを使用します。", "同意する"),
        ("Wir und unsere Partner verwenden Cookies für Werbung.", "Alle akzeptieren"),
        ("Nos partenaires utilisent des cookies pour la publicité.", "Tout accepter"),
        ("Nuestros socios usan cookies para la publicidad.", "Aceptar"),
        ("Мы и наши партнёры используем cookie для рекламы.", "Принять"),
    ];
    for (text, label) in requests {
        let request = format!("<p>{text}</p><form><button>{label}</button></form>");
        check([
            ("consent page", page("Orchard", &format!("<h1>Orchard</h1>{request}"))),
            ("consent page", page("Orchard", &format!("<div id='cookie-banner'>{request}</div>")).rendered()),
            ("content", page("Hours", &format!("<h1>Hours</h1><p>Closed on Sundays.</p>{request}"))),
            ("content", html(article(&request))),
            ("content", page("Cookies", &request).at("https://www.orchard.test/cookie-settings")),
        ]);
    }
}
