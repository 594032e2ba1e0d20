//! `login --window`, on a virtual display.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use hermes_test_support::pages::article;
use hermes_test_support::{Canary, Reply, Site, eventually};

use crate::product;

/// An X server, which stops when this is dropped.
struct Display {
    server: Child,
    name: String,
}

impl Display {
    fn start() -> Self {
        let mut xvfb = Command::new("Xvfb");
        xvfb.args(["-displayfd", "1", "-nolisten", "tcp"]).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut server = xvfb.spawn().expect("the tests need Xvfb, which scripts/test installs");
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { server, name: format!(":{number}") }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        hermes_test_support::processes::signal("TERM", &[self.server.id()]);
        let _ = self.server.wait();
    }
}

#[test]
fn cookies_from_the_window_become_a_session_when_enter_is_pressed() {
    let (site, canary, display) = (Site::start(), Canary::start(), Display::start());
    // The script stands for the user, who signs in on the site's login host.
    let passport = site.url_on("login.orchard.test", "/passport");
    let user = format!("<img src={}><script>location = '{passport}'</script>", canary.url());
    site.serve("/sign-in", article(&user))
        .serve("/passport", Reply::redirect(&site.url("/home")).header("Set-Cookie", "sid=member; Domain=orchard.test"))
        .serve("/home", article("<script>localStorage.tier = 'gold'; fetch('/signed-in')</script>"))
        .route("/orders", |request| article(&format!("<p>Signed in as {:?}.</p>", request.header("cookie"))).into());
    let product = product().with("DISPLAY", &display.name);
    let mut command = product.command();
    command.args(["login", "--window", &site.url("/sign-in")]);
    let mut login = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    eventually(|| site.hits("/signed-in") == 1 || login.try_wait().unwrap().is_some());
    let _ = login.stdin.take().unwrap().write_all(b"\n");
    let output = login.wait_with_output().unwrap();
    assert!(output.status.success() && !canary.was_contacted(), "{output:?}");

    let id = String::from_utf8(output.stdout).unwrap();
    let run = product.run(&["fetch", "--mode", "http", "--session-id", id.trim(), &site.url("/orders")]);
    assert!(run.stdout.contains("sid=member"), "{run:?}");

    let ended = product.run(&["login", "--window", &site.url("/home")]);
    assert!(ended.code == 1 && ended.stdout.is_empty() && ended.stderr.contains("before Enter"), "{ended:?}");
}

#[test]
fn missing_display_is_named() {
    let run = product().run(&["login", "--window", &Site::start().url("/")]);
    assert!(run.code == 1 && run.stderr.contains("DISPLAY"), "{run:?}");
}
