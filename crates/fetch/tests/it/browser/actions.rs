//! Actions on a page.

use std::time::Duration;

use hermes_fetch::browser::{ActionError, Body, Browsers, Tab, TabOptions};
use hermes_test_support::pages::{article, document};
use hermes_test_support::{Reply, Site};

use super::{read, text, with_browsers};

/// An article with `controls`, which call `say(text)` to add to its log.
fn desk(controls: &str) -> String {
    article(&format!("<script>const say = text => log.append(`[${{text}}]`)</script>{controls}<p id=log></p>"))
}

async fn open(browsers: &Browsers, url: &str) -> Tab {
    let tab = browsers.open(TabOptions::default()).await.unwrap();
    read(&tab, url).await.unwrap();
    tab
}

async fn act(tab: &Tab, action: &str) -> Result<(), ActionError> {
    // The page has settled, so only `wait` needs time to find its target.
    let time = Duration::from_secs(if action.starts_with("wait") { 30 } else { 0 });
    tab.perform(action.parse().unwrap(), time).await.unwrap()?;
    tab.settle_after_action().await.unwrap();
    Ok(())
}

#[tokio::test]
async fn targets_are_found_as_a_person_would_name_them() {
    let site = Site::start();
    site.serve("/", desk(r#"<button hidden onclick="say('hidden')">Save</button><button onclick="say('all')">Save all</button>
        <button onclick="say(event.isTrusted)">Save</button><button aria-label="Next page" onclick="say('next')">›</button>
        <div id=plain style="cursor: pointer">Open the shed</div><div id=host></div>
        <label><input type=checkbox hidden onchange="say(checked)">Organic</label>
        <label>Variety <select onchange="say(value)"><option>Any<option value=c2>Cox orange<option value=c1>Cox</select></label>
        <div role=combobox aria-label=Row onclick="rows.hidden = false">Choose</div><p id=rows hidden><b role=option onclick="say('row')">North</b></p>
        <span>Picker</span><input value=old oninput="say(value)" onkeydown="event.key == 'Escape' && say('escape')">
        <input type=date aria-label=Day onchange="say(value)"><div contenteditable aria-label=Note oninput="say(textContent)">old</div>
        <button onclick="setTimeout(() => say('weighed'), 5200)">Weigh</button><p>Ticket <i hidden>[weighed]</i></p>
        <script>plain.addEventListener('click', () => say('plain'));
          const root = host.attachShadow({ mode: 'closed' }); root.innerHTML = '<button>搜索</button>'; root.firstChild.onclick = () => say('closed')</script>"#));
    with_browsers(async |browsers| {
        let tab = open(browsers, &site.url("/")).await;
        let steps = [
            ("click Save", "[true]"),
            ("click next page", "[next]"),
            ("click Open the shed", "[plain]"),
            ("click 搜索", "[closed]"),
            ("click Organic", "[true]"),
            ("select Variety = Cox", "[c1]"),
            ("select Row = North", "[row]"),
            ("fill Picker = 安 = ann", "[安 = ann]"),
            ("press Escape", "[escape]"),
            ("fill Picker =", "[]"),
            ("fill Day = 2026-03-31", "[2026-03-31]"),
            ("fill Note = new", "[new]"),
            ("click Weigh", ""),
            ("wait [weighed]", "[weighed]"),
        ];
        for (action, _) in steps {
            assert_eq!(act(&tab, action).await, Ok(()), "{action}");
        }
        let text = text(&tab.snapshot().await.unwrap());
        assert!(text.contains(&steps.map(|(_, effect)| effect).concat()), "{text}");
    })
    .await;
}

#[tokio::test]
async fn action_that_cannot_be_done_says_why_and_has_no_effect() {
    let site = Site::start();
    let captcha = site.url_on("elsewhere.test", "/recaptcha/anchor");
    site.serve("/recaptcha/anchor", "<label><input type=checkbox autofocus>I'm not a robot</label><script>onclick = onkeydown = () => fetch('/effect')</script>")
        .serve("/", desk(&format!(r#"<div onclick="fetch('/effect')" oninput="fetch('/effect')">
          <button>Delete row</button><button>Delete all</button><button disabled>Send</button><button hidden>Launch</button>
          <label>Passphrase <input type=password autofocus></label><label>Attachment <input type=file></label>
          <label>Size <select><option>S</select></label><input type=number aria-label=Count>
          <p style="position: relative; height: 200px"><span><button>Behind</button></span><span style="position: absolute; inset: 0"></span></p>
          </div><div class=g-recaptcha><iframe src="{captcha}" width=304 height=178></iframe></div>"#)));
    with_browsers(async |browsers| {
        let tab = open(browsers, &site.url("/")).await;
        for (action, error) in [
            ("press a", ActionError::SecretField),
            ("click Launch", ActionError::NotFound),
            ("click Delete", ActionError::Ambiguous),
            ("click Send", ActionError::Disabled),
            ("click Behind", ActionError::Covered),
            ("click css:[", ActionError::BadSelector),
            ("fill Passphrase = x", ActionError::SecretField),
            ("fill Attachment = x", ActionError::SecretField),
            ("fill css:button = x", ActionError::NotEditable),
            ("fill Count = many", ActionError::BadValue),
            ("select Size = XL", ActionError::NoOption),
            ("click I'm not a robot", ActionError::NotFound),
            ("click css:iframe", ActionError::Forbidden),
            ("click css:.g-recaptcha", ActionError::Forbidden),
        ] {
            assert_eq!(act(&tab, action).await, Err(error), "{action}");
        }
        let controls = tab.controls().await.unwrap();
        assert_eq!(controls[..5], ["Delete row", "Delete all", "Passphrase", "Attachment", "Size"]);
        assert_eq!(site.hits("/effect"), 0);
    })
    .await;
}

#[tokio::test]
async fn actions_work_inside_frames_and_lead_to_pages_and_files() {
    let site = Site::start();
    let frames = [("www.orchard.test", "own"), ("docs.orchard.test", "near"), ("elsewhere.test", "far")];
    let tags = frames.map(|(host, name)| {
        let form = format!(
            r#"<p>This is the form for the {name} orchard.</p><input id=field placeholder="Field {name}">
            <button onclick="this.after(`[${{field.value}}]`)">Note {name}</button>"#
        );
        site.serve(&format!("/{name}"), document("Form", "", &form));
        format!(
            r#"<iframe src="{}" width=600 height=700 style="margin: 40px"></iframe>"#,
            site.url_on(host, &format!("/{name}"))
        )
    });
    site.serve(
        "/",
        desk(&format!("{}<form action=/search target=_blank><input name=q placeholder=Search></form>", tags.concat())),
    )
    .serve("/search", desk("<a href=/prices target=_blank>Price list</a>"))
    .serve("/prices", Reply::typed("text/csv", "a,b"));
    with_browsers(async |browsers| {
        let tab = open(browsers, &site.url("/")).await;
        for (_, name) in frames {
            assert_eq!(act(&tab, &format!("fill Field {name} = {name}")).await, Ok(()), "{name}");
            assert_eq!(act(&tab, &format!("click Note {name}")).await, Ok(()), "{name}");
            assert!(text(&tab.snapshot().await.unwrap()).contains(&format!("[{name}]")), "{name}");
        }
        for action in ["fill Search = cox", "press Enter"] {
            assert_eq!(act(&tab, action).await, Ok(()));
        }
        assert_eq!(tab.url().unwrap().as_str(), site.url("/search?q=cox"));
        assert_eq!(act(&tab, "click Price list").await, Ok(()));
        assert!(matches!(tab.snapshot().await.unwrap().body, Body::File(bytes) if bytes == "a,b"));
    })
    .await;
}

#[tokio::test]
async fn password_field_is_not_filled_after_the_page_shows_its_text() {
    let site = Site::start();
    let form = r#"<label>Passphrase <input id=phrase type=password></label><input aria-label=Nickname>
        <button onclick="phrase.type = 'text'">Reveal</button>"#;
    site.serve("/", desk(form));
    with_browsers(async |browsers| {
        let tab = open(browsers, &site.url("/")).await;
        for (action, result) in [
            ("click Reveal", Ok(())),
            ("fill Passphrase = x", Err(ActionError::SecretField)),
            ("fill Nickname = x", Ok(())),
        ] {
            assert_eq!(act(&tab, action).await, result, "{action}");
        }
    })
    .await;
}
