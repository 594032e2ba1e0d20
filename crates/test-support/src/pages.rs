//! Pages to serve.

/// One paragraph of ordinary prose.
pub const PARAGRAPH: &str = "The orchard crew starts before sunrise, while the fruit is still cool from the night. \
    Every bin gets a paper tag with its row and the name of the variety. A tractor hauls the full bins to the \
    packing shed, where they are washed and sorted by size. Bruised apples go to the press, and the rest wait in \
    the cold room until the lorry comes on Friday.";

/// Returns `count` paragraphs, which begin "Entry 1 of the log." and so on.
pub fn prose(count: usize) -> String {
    (1..=count).map(|n| format!("<p>Entry {n} of the log. {PARAGRAPH}</p>")).collect()
}

/// Returns a whole HTML document.
pub fn document(title: &str, head: &str, body: &str) -> String {
    format!(r#"<!doctype html><html lang="en"><head><title>{title}</title>{head}</head><body>{body}</body></html>"#)
}

/// Returns the page "Orchard log": navigation, an article with `extra` and then eight entries, and a footer.
pub fn article(extra: &str) -> String {
    titled_article("Orchard log", extra)
}

/// Returns [`article`] with another title.
pub fn titled_article(title: &str, extra: &str) -> String {
    let nav = r#"<nav><a href="/">Home</a> <a href="/shop">Farm shop</a> <a href="/visit">Plan a visit</a></nav>"#;
    let footer = r#"<footer><a href="/terms">Terms of use</a> All rights reserved</footer>"#;
    let main = format!("<main><article><h1>{title}</h1><p>{PARAGRAPH}</p>{extra}{}</article></main>", prose(8));
    document(title, "", &format!("{nav}{main}{footer}"))
}

/// Returns an empty single-page app. `script` calls `show(html)` to fill it with `html` and eight entries.
pub fn app_shell(script: &str) -> String {
    let show = format!(
        "const show = extra => document.getElementById('root').innerHTML = `<main><h1>Orchard app</h1>${{extra}}{}</main>`;",
        prose(8)
    );
    document("Orchard app", "", &format!(r#"<div id="root"></div><script>{show}{script}</script>"#))
}

/// Returns a page that contains only a CAPTCHA.
pub fn captcha() -> String {
    document(
        "Are you a robot?",
        "",
        r#"<h1>Prove it</h1><form><div class="g-recaptcha" data-sitekey="x"></div></form>"#,
    )
}
