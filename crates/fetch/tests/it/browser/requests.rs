//! What a snapshot reports of a page's requests.

use hermes_fetch::browser::{FailedRequest, TabOptions};
use hermes_test_support::pages::app_shell;
use hermes_test_support::{Reply, Site};

use super::{read, render, with_browsers};

fn json(rows: usize) -> Reply {
    Reply::typed("application/json", format!("[{}0]", "1,".repeat(rows))).header("Access-Control-Allow-Origin", "*")
}

#[tokio::test]
async fn data_urls_are_the_sites_own_json_without_tokens_largest_first() {
    let site = Site::start();
    let (own, foreign) = (site.url_on("api.orchard.test", "/large"), site.url_on("elsewhere.test", "/large"));
    site.serve("/small", json(10)).serve("/large", json(900)).serve("/words", "not JSON").serve("/", app_shell(&format!(
        "const calls = [...['/small', '/small', '{own}', '{foreign}', '/words', '/large?token=a'].map(url => fetch(url)),
           fetch('/large?posted', {{ method: 'POST' }}), fetch('/large?private', {{ headers: {{ Authorization: 'Bearer a' }} }})];
         Promise.all(calls.map(async call => (await call).text())).then(() => show(''))"
    )));
    with_browsers(async |browsers| {
        let options = TabOptions { keep_responses: vec!["/small".into()], ..TabOptions::default() };
        let observed = read(&browsers.open(options).await.unwrap(), &site.url("/")).await.unwrap().observed;
        assert_eq!(observed.data_urls.iter().map(|url| url.as_str()).collect::<Vec<_>>(), [&own, &site.url("/small")]);
        let (url, body) = observed.responses.last().unwrap();
        assert_eq!((url.path(), body.as_str()), ("/small", "[1,1,1,1,1,1,1,1,1,1,0]"));
        assert_eq!(observed.failed_request, None);
    })
    .await;
}

#[tokio::test]
async fn failed_data_request_is_reported_unless_a_retry_succeeds() {
    let site = Site::start();
    let down = || Reply::html("").status(503);
    site.serve("/bins", down())
        .serve("/collect", down())
        .serve(
            "/framed",
            format!("<iframe src={} width=900 height=700></iframe>", site.url_on("sheets.test", "/failed")),
        )
        .route("/flaky", move |request| if request.earlier == 0 { down() } else { json(1) })
        .serve("/failed", app_shell("fetch('/bins').then(() => show(''))"))
        .serve(
            "/retried",
            app_shell(
                "fetch('/collect'); fetch('/flaky').then(() => fetch('/flaky')).then(reply => reply.text()).then(show)",
            ),
        );
    with_browsers(async |browsers| {
        let failure = async |path| render(browsers, &site.url(path)).await.unwrap().observed.failed_request;
        assert_eq!(
            failure("/failed").await,
            Some(FailedRequest { host: "www.orchard.test".into(), status: Some(503) })
        );
        assert_eq!(failure("/retried").await, None);
        assert_eq!(failure("/framed").await.map(|request| request.host).as_deref(), Some("sheets.test"));
    })
    .await;
}
