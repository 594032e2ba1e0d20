use hermes_test_support::pages::prose;

use super::*;

fn script(url: &str) -> String {
    format!("<script src='{url}'></script>")
}

fn frame(url: &str) -> String {
    format!("<iframe src='{url}'></iframe>")
}

const RECAPTCHA: &str = "<div class='g-recaptcha' data-sitekey='k'></div>";

#[test]
fn each_vendors_signature_is_recognised() {
    let datadome = |file| {
        page(
            "orchard.test",
            &format!(
                "<p>Please enable JS</p><script>var dd={{'host':'geo.captcha-delivery.com'}}</script>{}",
                script(&format!("https://ct.captcha-delivery.com/{file}"))
            ),
        )
    };
    let turnstile = frame("https://challenges.cloudflare.com/cdn-cgi/challenge-platform/h/b/turnstile/if/");
    let anubis =
        format!("<h1>Hold on</h1>{}<script id='anubis_challenge' type='application/json'>{{}}</script>", prose(4));
    check([
        ("wait for cloudflare", html("").status(403).header("cf-mitigated", "challenge")),
        ("wait for cloudflare", Response { html: None, ..html("") }.status(403).header("cf-mitigated", "challenge")),
        (
            "wait for cloudflare",
            page("Un instant…", "<script>window._cf_chl_opt={cType:'managed'}</script>").status(503),
        ),
        (
            "wait for cloudflare",
            page("Just a moment...", &format!("Verify you are human {turnstile}")).status(403).rendered(),
        ),
        ("challenge by cloudflare", page("Check", "<form><div class='cf-turnstile'></div></form>")),
        ("challenge by cloudflare", html(article("")).sent_to("https://challenges.cloudflare.com/x")),
        ("refused by cloudflare", page("Attention Required!", "<div id='cf-error-details'>Blocked</div>").status(403)),
        ("challenge by datadome", datadome("c.js").status(403)),
        ("wait for datadome", datadome("i.js").status(403)),
        (
            "challenge by datadome",
            page("", &frame("https://geo.captcha-delivery.com/captcha/?cid=1")).status(403).rendered(),
        ),
        ("challenge by datadome", html("").sent_to("https://geo.captcha-delivery.com/captcha/")),
        ("refused by datadome", html("").status(403).header("x-datadome", "protected")),
        ("refused by akamai", page("Access Denied", "No entry on this server.<p>Reference #18.1f</p>").status(403)),
        ("refused by akamai", html("").status(403).header("server", "AkamaiGHost")),
        ("wait for akamai", page("", "<div id='sec-if-cpt-container'></div>").status(428)),
        ("challenge by perimeterx", page("Denied", "<div id='px-captcha'></div><textarea></textarea>").status(403)),
        ("challenge by perimeterx", page("", "Press &amp; Hold to confirm you are a human.")),
        ("refused by imperva", page("", &frame("/_Incapsula_Resource?CWUDNSAI=9"))),
        ("wait for imperva", page("Pardon Our Interruption", "<p>Stand by.</p>")),
        ("wait for aws-waf", html("").status(202).header("x-amzn-waf-action", "challenge")),
        ("wait for aws-waf", page("", "<script>window.gokuProps = {}</script>").status(202)),
        (
            "challenge by aws-waf",
            page("", "<script>window.gokuProps = {}; CaptchaScript.renderCaptcha()</script>").status(405),
        ),
        ("wait for anubis", page("Hold on", &anubis)),
        ("wait for anubis", page("Making sure you&#39;re not a bot!", "Calculating")),
        ("challenge by recaptcha", page("One more step", RECAPTCHA)),
        ("challenge by recaptcha", with_menus(RECAPTCHA)),
        ("challenge by recaptcha", page("Sorry", &format!("{}{RECAPTCHA}", prose(3))).status(429)),
        (
            "challenge by recaptcha",
            page("", &frame("https://www.google.com/recaptcha/api2/anchor?size=normal")).rendered(),
        ),
        ("challenge by recaptcha", page("Just a moment...", RECAPTCHA).status(401)),
        (
            "challenge by hcaptcha",
            page("", "<div class='h-captcha'></div><textarea name='h-captcha-response'></textarea>"),
        ),
        ("challenge by geetest", page("", "<div class='geetest_holder'></div>")),
        ("challenge by arkose", page("", "<div id='FunCaptcha'></div>")),
        ("challenge by tencent-captcha", page("", "<iframe id='tcaptcha_iframe_dy'></iframe>")),
        ("challenge by netease-yidun", page("", "<div class='yidun_slider'></div>")),
        ("challenge by radware", html("").sent_to("https://validate.perfdrive.com/")),
        ("wait for ddos-guard", page("", &script("/.well-known/ddos-guard/js-challenge/index.js")).status(403)),
        ("wait for sucuri", page("", "<script>var sucuri_cloudproxy_js=''</script>").status(307)),
        ("wait for vercel", html("").status(429).header("x-vercel-mitigated", "challenge")),
        ("wait for fastly", page("Client Challenge", "")),
        ("refused by f5", page("Request Rejected", "The requested URL was rejected.")),
    ]);
}

#[test]
fn english_and_chinese_phrases_are_recognised() {
    let typed = "<p>Sorry, we need to make sure you’re not a robot.</p><input id='captchacharacters'>";
    check([
        ("challenge by generic", page("Orchard", "<h1>Please VERIFY you are\n human</h1>")),
        ("challenge by generic", page("Orchard", typed)),
        ("challenge by generic", page("Orchard - Are you a robot?", "<canvas></canvas>")),
        ("challenge by generic", page("果园", "<p>检测到异常，请完成安全验证</p>")),
        ("challenge by generic", with_menus("<p>请按住滑块，拖动到最右边</p>")),
        ("challenge by generic", page("安全验证 - 果园", "<input placeholder='验证码'>")),
        ("wait for generic", page("Orchard", "Checking your browser before you go on.").status(503)),
        ("wait for generic", page("果园", "正在检查您的浏览器，请稍候")),
        ("refused", page("Access denied", "<h1>Access denied</h1>")),
        ("refused", page("果园", "您的访问过于频繁，请稍后再试")),
    ]);
}

#[test]
fn near_misses_stay_content() {
    let talk =
        "<p>Sites say verify you are human, checking your browser or 请完成安全验证.</p><code>_cf_chl_opt</code>";
    let contact = format!("<h1>Write to us</h1><form><input type='email'><textarea></textarea>{RECAPTCHA}</form>");
    let hours = |extra: &str| page("Hours", &format!("<h1>Opening hours</h1><p>Closed on Sundays.</p>{extra}"));
    let responses = [
        html(article(&format!("{talk}{RECAPTCHA}"))),
        page("Just a moment", &prose(8)),
        page("Captchas", &format!("{talk}{}", prose(2))),
        page("Help", "<p>If a page says \"Please verify you are human\", tick its box.</p>"),
        page("帮助", "<p>看到“请完成安全验证”时，拖动拼图即可。</p>"),
        page("Why you see Access Denied", "<p>Your password may have run out.</p>"),
        page("Captchas", &format!("{talk}{}", prose(1))),
        page("Contact", &contact),
        page("Contact", &contact.replace("Write to us", "Please confirm you are human")),
        with_menus(&contact).rendered(),
        page("Poem", &format!("{}{RECAPTCHA}", prose(2))),
        hours(&format!("<footer><form>{RECAPTCHA}</form></footer>")),
        hours(&format!("<div style='display:none'>{RECAPTCHA} Verify you are human</div>")),
        hours("<button class='g-recaptcha'>Send</button><div class='g-recaptcha' data-size='invisible'></div>"),
        hours(&frame("https://www.google.com/recaptcha/api2/anchor?size=invisible")).rendered(),
        hours("").header("x-datadome", "protected").header("server", "AkamaiGHost"),
        html(article("")).header("cf-mitigated", "challenge").rendered(),
        page("Captcha", "Our service.").at("https://www.captcha-delivery.com/"),
    ];
    check(responses.map(|response| ("content", response)));

    let sensors = [
        "/cdn-cgi/challenge-platform/scripts/jsd/main.js",
        "https://challenges.cloudflare.com/turnstile/v0/api.js",
        "https://js.datadome.co/tags.js",
        "https://client.perimeterx.net/PX1/main.min.js",
        "/akam/13/5f1",
        "/_Incapsula_Resource?SWJIYLWA=7",
        "https://a1.edge.sdk.awswaf.com/a1/challenge.js",
        "https://www.google.com/recaptcha/api.js?render=k",
        "https://js.hcaptcha.com/1/api.js",
    ];
    check(
        sensors
            .iter()
            .flat_map(|sensor| [("content", hours(&script(sensor))), ("content", html(article(&script(sensor))))]),
    );
}

#[test]
fn a_site_signature_applies_to_all_of_its_pages_and_to_no_other_site() {
    let slider = || html(article("<div id='nc_1_wrapper'></div>"));
    let (taobao, smzdm) = ("https://item.taobao.com/item.htm", "https://www.smzdm.com/p/1/");
    check([
        ("challenge by taobao-slider", slider().at(taobao)),
        ("challenge by taobao-slider", slider().sent_to("https://detail.tmall.com/")),
        ("challenge by taobao-slider", html(article("<p>请拖动下方滑块</p>")).at(taobao)),
        ("challenge by smzdm-verify", html(article("<div id='geetest_captcha'></div>")).at(smzdm)),
        ("challenge by smzdm-verify", page("", "完成下方验证后继续访问").at(smzdm).status(202)),
        ("content", html(article("<div class='nc-container' hidden></div><script>'滑动验证'</script>")).at(taobao)),
        ("content", slider().at("https://nottaobao.com/item.htm?from=taobao.com")),
        ("content", slider().at(taobao).sent_to(ASKED)),
    ]);
}

#[test]
fn evidence_is_short_and_holds_no_page_text() {
    let Verdict::Challenge(evidence) = page("", "Visitor 4711, verify you are human").verdict() else { panic!() };
    assert_eq!(evidence.matched_signal, "verify you are human");
    assert_eq!(Evidence::new("long", &"验".repeat(40)).matched_signal.len(), 78);
}

#[test]
fn a_declared_challenge_counts_beside_other_content() {
    let demand = format!("<h1>Verify you are human</h1>{RECAPTCHA}");
    let typed = "<h1>Robot check</h1><p>Enter the characters you see</p><form><input name='words'></form>";
    check([
        ("challenge by recaptcha", page("Security check", &format!("{demand}<input type='email'>"))),
        ("challenge by recaptcha", page("Orchard", &format!("{demand}{}", prose(3)))),
        ("challenge by recaptcha", page("Orchard", &format!("<div class='header'>{demand}</div>"))),
        ("challenge by generic", page("Orchard", typed)),
        ("refused", page("Orchard", "<main><h1>Access denied</h1><p>No robots.</p></main>")),
        ("refused", page("429 Too Many Requests", "<p>Slow down.</p>")),
    ]);
}

#[test]
fn a_short_article_about_captchas_is_content() {
    let piece =
        |title, heading, text| page(title, &format!("<main><h1>{heading}</h1><p>{text}</p><img src='a.png'></main>"));
    let responses = [
        piece("Just a Moment - Songs", "Just a Moment", "A single, four minutes long."),
        piece("Posts", "Captchas", "I had to solve the captcha five times today."),
        piece("帮助", "修改头像", "请依次点击设置和头像。"),
        page("Track", &format!("<h1>Track a parcel</h1><form><input name='tracking_code'>{RECAPTCHA}</form>")),
    ];
    check(responses.map(|response| ("content", response)));
}
