//! The driver against a real Chromium, which can reach nothing but 127.0.0.1.

mod actions;
mod expansion;
mod loading;
mod logins;
mod requests;
mod snapshots;

use std::time::Duration;

use hermes_fetch::browser::{Body, BrowserConfig, Browsers, Snapshot, Tab, TabOptions};
use hermes_fetch::{Error, Guard, GuardConfig, Locale};

/// Browsers are heavy, and several at once on a small machine only make each other slow.
static BROWSER_PERMITS: tokio::sync::Semaphore = tokio::sync::Semaphore::const_new(2);

fn config() -> BrowserConfig {
    BrowserConfig {
        path: std::env::var_os("BROWSER_PATH").map(Into::into),
        max_pages: 2,
        max_tasks: 100,
        idle: Duration::from_secs(300),
        sandbox: false,
        locale: Locale::default(),
        max_html_bytes: 1 << 20,
        max_document_bytes: 2 << 20,
    }
}

/// Runs a test with a pool of its own, and fails it if it hangs.
async fn with_config(config: BrowserConfig, test: impl AsyncFnOnce(&Browsers)) {
    let _permit = BROWSER_PERMITS.acquire().await.unwrap();
    let guard = Guard::new(GuardConfig {
        allow: vec!["127.0.0.1/32".parse().unwrap()],
        overrides: vec!["*.test=127.0.0.1".parse().unwrap()],
        ..GuardConfig::default()
    });
    let browsers = Browsers::new(config, guard);
    tokio::time::timeout(Duration::from_secs(180), test(&browsers)).await.expect("the test hung");
    browsers.shut_down().await;
}

async fn with_browsers(test: impl AsyncFnOnce(&Browsers)) {
    with_config(config(), test).await;
}

async fn read(tab: &Tab, url: &str) -> Result<Snapshot, Error> {
    tab.go_to(&url.parse().unwrap()).await?;
    tab.settle().await?;
    tab.snapshot().await
}

async fn render(browsers: &Browsers, url: &str) -> Result<Snapshot, Error> {
    read(&browsers.open(TabOptions::default()).await?, url).await
}

#[track_caller]
fn html(snapshot: &Snapshot) -> &str {
    match &snapshot.body {
        Body::Html(html) => html,
        Body::File(_) => panic!("{} was read as a file", snapshot.url),
    }
}

/// The text of a snapshot's body, without scripts. Hidden text is included.
fn text(snapshot: &Snapshot) -> String {
    let outside_scripts = html(snapshot).split("</script>").filter_map(|piece| piece.split("<script").next());
    let pieces = outside_scripts.flat_map(|piece| piece.split('<'));
    pieces.map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text)).collect()
}
