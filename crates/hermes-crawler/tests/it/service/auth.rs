//! Tests of bearer tokens.

use hermes_test_support::outcome;
use serde_json::json;

use super::{Service, article, fetch, read};

pub const TOKENS: &str = "reader:first-secret-token,writer:other-secret-token";

#[test]
fn tokens_are_required_and_separate_the_callers() {
    let service = Service::alone().with("MCP_AUTH_TOKENS", TOKENS);
    service.site.serve("/", article());
    let server = service.product.serve();
    let listing = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"});
    assert_eq!(server.post(&listing, &[]).unwrap().status, 401);
    for wrong in
        ["Bearer ", "Bearer first-secret", "Bearer first-secret-token2", "Bearer reader", "Basic first-secret-token"]
    {
        let answer = server.post(&listing, &[("Authorization", wrong)]).unwrap();
        assert!(answer.status == 401 && answer.header("www-authenticate").is_some(), "{wrong}");
    }
    assert_eq!((server.get("/healthz").status, server.get("/readyz").status), (200, 200));

    server.use_token("first-secret-token");
    let result = fetch(&server, &service.site.url("/"));
    let resource = || server.rpc("resources/read", json!({"uri": result["resource_uri"]}));
    assert!(resource()["result"].is_object());
    server.use_token("other-secret-token");
    assert_eq!(outcome(&read(&server, &result)), ("FAILED", "JOB_NOT_FOUND"));
    assert!(resource()["error"].is_object());
    assert_eq!(fetch(&server, &service.site.url("/"))["cached"], false);
    let by_command = service.product.run(&["fetch", "--json", "--caller", "reader", &service.site.url("/")]);
    assert!(by_command.stdout.contains(result["job_id"].as_str().unwrap()), "{by_command:?}");
}

#[test]
fn public_listener_without_tokens_logs_a_warning() {
    let product = crate::product();
    let warns = |host, tokens| {
        let server = product.with("MCP_HOST", host).with("MCP_AUTH_TOKENS", tokens).serve();
        server.get("/healthz");
        server.log().contains("MCP_AUTH_TOKENS")
    };
    assert_eq!([warns("0.0.0.0", ""), warns("0.0.0.0", TOKENS), warns("127.0.0.1", "")], [true, false, false]);
}
