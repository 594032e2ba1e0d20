//! `interact_with_page` and `fetch --action`.

use hermes_test_support::pages::{article, captcha};
use hermes_test_support::processes::{descendants, signal};
use hermes_test_support::{Canary, Reply, Server, Site, at_once, eventually, outcome};
use serde_json::{Value, json};

use crate::product;

const ORDER: &str = r#"<button onclick="fetch('/order').then(reply => reply.text()).then(text => note.append(text))">Order a bin</button><p id=note></p>"#;

fn act(server: &Server, url: &str, actions: &[&str]) -> Value {
    server.call("interact_with_page", json!({"url": url, "actions": actions}))
}

#[test]
fn actions_return_the_final_page_and_their_text_is_not_logged() {
    let (site, product) = (Site::start(), product());
    let server = product.with("LOG_LEVEL", "debug").serve();
    site.serve("/", article("<form action=/search><input name=q placeholder=Search></form>"))
        .serve("/search", article("<p>Three trees match that name.</p>"));
    let result = act(&server, &site.url("/"), &["fill Search = medlar4127", "press Enter"]);
    assert_eq!((outcome(&result).0, &result["final_url"]), ("SUCCESS", &json!(site.url("/search?q=medlar4127"))));
    assert!(result["markdown"].to_string().contains("Three trees") && !server.log().contains("medlar4127"));

    let run = product.run(&[
        "fetch",
        &site.url("/"),
        &site.url("/?2"),
        "--action",
        "fill Search = a, b",
        "--action",
        "press Enter",
    ]);
    assert!(run.code == 0 && run.stdout.matches("Three trees").count() == 2, "{run:?}");
}

#[test]
fn failed_step_is_named_with_the_controls_and_a_malformed_one_is_a_bad_argument() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/", article(ORDER));
    let result = act(&server, &site.url("/"), &["scroll", "click Fell a tree", "click Order a bin"]);
    assert_eq!((outcome(&result), &result["failed_action"]), (("FAILED", "ACTION_FAILED"), &json!(1)), "{result}");
    assert_eq!((&result["controls"][0], &result["untrusted_external_content"]), (&json!("Order a bin"), &json!(true)));

    for actions in [json!(["click Order a bin", "juggle"]), json!([]), json!(vec!["scroll"; 21]), json!("fill Search")]
    {
        let answer = server.call_raw("interact_with_page", json!({"url": site.url("/"), "actions": actions}));
        assert!(
            answer["isError"] == true && answer["content"][0]["text"].to_string().contains("`actions`"),
            "{answer}"
        );
    }
    assert_eq!((site.hits("/"), site.hits("/order")), (1, 0));
}

#[test]
fn actions_are_never_cached_or_shared() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/", article(ORDER)).serve("/order", "The bin was ordered.");
    let results = at_once(2, |_| act(&server, &site.url("/"), &["click Order a bin"]));
    assert!(results.iter().all(|result| result["markdown"].to_string().contains("was ordered")), "{results:?}");
    assert!(!server.markdown(&site.url("/"), json!({})).contains("was ordered") && site.hits("/order") == 2);
}

#[test]
fn actions_are_not_replayed_after_a_refusal_or_a_crash() {
    let (site, server) = (Site::start(), product().serve());
    site.serve("/refuses", article("<a href=/receipt>Order a bin</a>"))
        .serve("/receipt", Reply::html("<h1>Forbidden</h1>").status(403))
        .serve("/", article(ORDER))
        .serve("/order", Reply::html("").after(std::time::Duration::from_secs(60)));
    let refused = act(&server, &site.url_on("other.test", "/refuses"), &["click Order a bin"]);
    assert_eq!(
        (outcome(&refused).1, &refused["retriable"], site.hits("/receipt")),
        ("UPSTREAM_BLOCKED", &json!(false), 1)
    );

    std::thread::scope(|scope| {
        let call = scope.spawn(|| act(&server, &site.url("/"), &["click Order a bin", "wait The receipt"]));
        assert!(eventually(|| site.hits("/order") == 1));
        signal("KILL", &descendants(server.pid()));
        let result = call.join().unwrap();
        assert!(result["error_message"].to_string().contains("may have had effects"), "{result}");
    });
    assert_eq!((site.hits("/"), site.hits("/order")), (1, 1));
}

#[test]
fn actions_stop_at_a_challenge_and_at_a_blocked_address() {
    let (site, canary, server) = (Site::start(), Canary::start(), product().serve());
    site.serve("/", article(&format!("<a href=/check>Check</a> <a href={} target=_blank>Inside</a>", canary.url())))
        .serve("/check", captcha().replace("</form>", "<button formaction=/solved>Continue</button></form>"));
    assert_eq!(outcome(&act(&server, &site.url("/"), &["click Inside"])).1, "SSRF_BLOCKED");
    assert_eq!(outcome(&act(&server, &site.url("/"), &["click Check", "click Continue"])).1, "CHALLENGE_NOT_SOLVED");
    assert!(site.hits("/solved") == 0 && !canary.was_contacted());
}

#[test]
fn acting_with_a_session_needs_the_operators_consent() {
    let (site, product) = (Site::start(), product());
    site.serve("/", article(ORDER))
        .route("/order", |request| format!("Ordered as {:?}.", request.header("cookie")).into());
    let cookies = b".orchard.test\tTRUE\t/\tFALSE\t0\tsid\tmember\n";
    let id = product.run_with_input(&["sessions", "import", "--domain", "orchard.test", "-"], cookies).stdout;
    let arguments = json!({"url": site.url("/"), "actions": ["click Order a bin"], "session_id": id.trim()});
    assert_eq!(outcome(&product.serve().call("interact_with_page", arguments.clone())).1, "ACTION_NOT_ALLOWED");

    // A domain rule's session is a session too.
    assert_eq!(product.run(&["rules", "add", "orchard.test", "--session-id", id.trim()]).code, 0);
    assert_eq!(outcome(&act(&product.serve(), &site.url("/"), &["click Order a bin"])).1, "ACTION_NOT_ALLOWED");
    assert!(site.requests().is_empty());

    let allowed = product.with("ALLOW_SESSION_ACTIONS", true).serve().call("interact_with_page", arguments);
    assert!(allowed["markdown"].to_string().contains("sid=member"), "{allowed}");
}
