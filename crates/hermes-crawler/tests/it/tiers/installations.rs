//! Which browser is run, and the errors for one that does not start.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::Duration;

use hermes_test_support::pages::{app_shell, article};
use hermes_test_support::processes::{command_line, descendants};
use hermes_test_support::tls::{Certificate, Speaks, TlsSite};
use hermes_test_support::{Product, Reply, Site, outcome};
use serde_json::json;

use crate::product;

/// Writes a program into the product's folder, and gives its path.
fn script(product: &Product, name: &str, body: &str) -> String {
    let path = product.folder().join(name);
    fs::write(&path, format!("#!/bin/sh\n{body}\n")).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path.display().to_string()
}

fn chosen_browser(product: &Product) -> String {
    let run = product.with("HOST_OVERRIDES", "example.com=127.0.0.1").run(&["doctor"]);
    let found = run.stdout.lines().find_map(|line| line.strip_prefix("ok      browser")?.split_once(" at "));
    found.unwrap_or_else(|| panic!("{run:?}")).1.to_owned()
}

#[test]
fn missing_or_broken_browser_is_reported_with_its_error_output() {
    let (site, product) = (Site::start(), product());
    site.serve("/app", app_shell("show('')")).serve("/plain", article(""));
    let knows_its_version = r#"[ "$1" = --version ] && exec echo Chromium 150.0.1.2"#;
    for (path, words) in [
        ("/nonexistent/chromium".into(), "/nonexistent/chromium"),
        (script(&product, "unlinked", "echo 'libnss3.so: cannot open' >&2; exit 127"), "libnss3.so"),
        (
            script(
                &product,
                "confined",
                &format!("{knows_its_version}\necho 'FATAL: No usable sandbox.' >&2; seq 9 >&2"),
            ),
            "No usable sandbox. Its sandbox needs user namespaces. Allow them, or set BROWSER_SANDBOX=off",
        ),
        (script(&product, "firefox", "echo Mozilla Firefox 150.0"), "Chromium, Chrome and Edge"),
    ] {
        let server = product.with("BROWSER_PATH", path).serve();
        let result = server.crawl(&site.url("/app"));
        let message = result["error_message"].to_string();
        assert!(
            outcome(&result).1 == "BROWSER_UNAVAILABLE" && message.contains(words) && message.contains("BROWSER_PATH"),
            "{result}"
        );
        assert_eq!(server.crawl(&site.url("/plain"))["status"], "SUCCESS");
    }
}

#[test]
fn snap_gets_a_profile_folder_that_it_can_access() {
    let (site, product) = (TlsSite::start(Certificate::Good, Speaks::Http2), product());
    site.serve("/", app_shell("show('')"));
    // As in a snap, a folder outside its own leads to another, empty one.
    let (home, real) = (product.folder().display(), chosen_browser(&product));
    let launcher = format!(
        r#"for word; do
             shift
             case $word in
               "--user-data-dir={home}/snap/chromium/common/"*) ;;
               --user-data-dir=*) word="--user-data-dir={home}/private" ;;
             esac
             set -- "$@" "$word"
           done
           exec "{real}" "$@""#
    );
    fs::create_dir(product.folder().join("bin")).unwrap();
    symlink(script(&product, "bin/snap", &launcher), product.folder().join("bin/chromium")).unwrap();
    let wrapper = script(&product, "chromium-browser", &format!(r#"exec "{home}/bin/snap" "$@" # /snap/bin/chromium"#));

    for browser in [format!("{home}/bin/chromium"), wrapper] {
        // The authority reaches the browser through its profile.
        let trusting = product.with("SSL_CERT_FILE", site.authority_file().display()).with("BROWSER_PATH", browser);
        let run = trusting.run(&["fetch", "--force-refresh", "--mode", "browser", &site.url("/")]);
        assert!(run.code == 0 && run.stdout.contains("Entry 8"), "{run:?}");
        assert_eq!(fs::read_dir(product.folder().join("snap/chromium/common")).unwrap().count(), 0);
        assert!(!product.folder().join("private").exists());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn any_other_browser_is_preferred_to_a_snap() {
    let product = product();
    symlink(script(&product, "snap", "exit 1"), product.folder().join("chromium")).unwrap();
    let chrome = script(&product, "google-chrome-stable", &format!(r#"exec "{}" "$@""#, chosen_browser(&product)));
    let path = format!("{}:{}", product.folder().display(), std::env::var("PATH").unwrap());
    assert_eq!(chosen_browser(&product.with("PATH", path)), chrome);
}

#[test]
fn a_browser_that_has_run_a_while_starts_no_language_model_service() {
    let (site, product) = (Site::start(), product());
    site.serve("/", Reply::html(article("")).after(Duration::from_secs(3)));
    // Chromium would otherwise wait three minutes to start it.
    let hurry = "--enable-features=LogOnDeviceMetricsOnStartup:on_device_startup_metric_delay/1s";
    let browser = script(&product, "hurried", &format!("exec '{}' {hurry} \"$@\"", chosen_browser(&product)));
    let server = product.with("BROWSER_PATH", browser).serve();
    assert_eq!(outcome(&server.crawl_with(&site.url("/"), json!({"mode": "browser"}))), ("SUCCESS", ""));
    let running: Vec<_> = descendants(server.pid()).into_iter().filter_map(command_line).collect();
    assert!(running.iter().any(|line| line.contains("NetworkService")), "{running:?}");
    assert!(!running.iter().any(|line| line.contains("OnDeviceModelService")), "{running:?}");
}
