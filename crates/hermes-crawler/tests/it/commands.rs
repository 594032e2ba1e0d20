//! Tests of the command line and of the settings that every command reads.

use std::fs;
use std::net::TcpListener;
use std::process::Stdio;

use hermes_test_support::pages::{article, prose, titled_article};
use hermes_test_support::{Site, free_port};
use serde_json::Value;

use crate::product;

#[test]
fn fetch_prints_whole_documents_and_continues_after_a_failure() {
    let site = Site::start();
    site.serve("/long", article(&prose(200))).serve("/last", titled_article("The last page", ""));
    let run = product().run(&["fetch", &site.url("/long"), &site.url("/gone"), &site.url("/last")]);
    assert_eq!(run.code, 1);
    assert!(run.stdout.find("Entry 200 of the log").unwrap() < run.stdout.find("# The last page").unwrap());
    assert!(run.stderr.contains("/gone: HTTP_ERROR") && run.stderr.contains("404"), "{}", run.stderr);
    assert_eq!(run.stderr.lines().count(), 1);
}

#[test]
fn fetch_takes_tool_options_as_flags_and_prints_json() {
    let (site, product) = (Site::start(), product());
    site.serve("/", article(r#"<p>Read the <a href="/rota">rota</a> every day, before you start.</p>"#));
    let url = site.url("/");
    for flags in [&["--no-links"][..], &["--include-links", "false"], &["--include-links=false", "--force-refresh"]] {
        assert!(product.run(&[&["fetch"], flags, &[&url]].concat()).stdout.contains("Read the rota every day"));
    }
    assert_eq!(site.hits("/"), 2);

    let run = product.run(&["fetch", "--json", "--mode", "HTTP", &url, "not a url"]);
    let results: Vec<Value> = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(
        (run.code, &results[0]["status"], &results[1]["error_code"]),
        (1, &"SUCCESS".into(), &"INVALID_URL".into())
    );

    let run = product.run(&["fetch", "--timeout-seconds", "1", &url]);
    assert!(run.code == 2 && run.stderr.contains("--timeout-seconds") && run.stderr.contains("5 to 90"), "{run:?}");
}

#[test]
fn fetch_offers_the_formats_and_options_of_the_rest_api() {
    let (site, product) = (Site::start(), product());
    // The page declares GBK only in its markup, and is too short for the encoding to be guessed.
    let page = article("<meta charset=gbk><p>APPLE</p>");
    let (before, after) = page.split_once("APPLE").unwrap();
    let bytes = [before.as_bytes(), b"\xc6\xbb", after.as_bytes()].concat();
    site.serve("/", hermes_test_support::Reply::typed("text/html", bytes));
    let url = site.url("/");
    let fetch = |flags: &[&str]| product.run(&[&["fetch", &url], flags].concat());
    assert_eq!(fetch(&["--format", "raw-html"]).stdout, format!("{before}苹{after}\n"));
    assert!(fetch(&["--format", "links"]).stdout.contains(&format!("\n{}\n", site.url("/terms"))));
    assert!(fetch(&["--format", "html"]).stdout.starts_with("<h1>Orchard log</h1>"));
    assert_eq!((fetch(&["--max-age-seconds", "600"]).code, site.hits("/")), (0, 3));
    assert_eq!((fetch(&["--max-age-seconds", "0"]).code, site.hits("/")), (0, 4));
    assert_eq!(fetch(&["--delay-seconds", "1", "--mode", "http"]).code, 2);
    let flags = ["--scope", "page", "--exclude", "footer"];
    for run in [fetch(&flags), product.run_with_input(&[&["convert"], &flags[..]].concat(), page.as_bytes())] {
        assert!(run.stdout.contains("Farm shop") && !run.stdout.contains("Terms of use"), "{run:?}");
    }
}

#[test]
fn fetch_writes_one_file_per_url_inside_the_folder() {
    let (site, product) = (Site::start(), product());
    site.serve("*", article(""));
    let urls =
        ["/a?id=1", "/a?id=2", "/..%2f..%2fescape", &format!("/{}", "long".repeat(200))].map(|path| site.url(path));
    let run = product.run(&[&["fetch", "--out-dir", "out"], urls.each_ref().map(String::as_str).as_slice()].concat());
    assert_eq!((run.code, run.stdout.as_str()), (0, ""), "{}", run.stderr);
    let files: Vec<_> = fs::read_dir(product.folder().join("out")).unwrap().map(|file| file.unwrap().path()).collect();
    assert_eq!(files.len(), 4);
    assert!(files.iter().all(|file| fs::read_to_string(file).unwrap().contains("Entry 8")));
}

#[test]
fn convert_reads_standard_input_and_creates_no_store() {
    let product = product();
    let html = article(r#"<p>The <a href="rota">rota</a> hangs by the door of the shed.</p>"#);
    let run = product.run_with_input(&["convert", "--url", "https://example.com/a/b"], html.as_bytes());
    assert!(run.code == 0 && run.stdout.contains("[rota](https://example.com/a/rota)"), "{run:?}");
    assert!(!product.folder().join("data").exists());

    let run = product.with("MAX_HTML_BYTES", 1000).run_with_input(&["convert"], html.as_bytes());
    assert!(run.code == 1 && run.stdout.is_empty() && run.stderr.contains("CONTENT_TOO_LARGE"), "{run:?}");
}

#[test]
fn convert_overwrites_neither_an_input_nor_another_inputs_result() {
    let product = product();
    let (home, read) = (product.folder(), |name: &str| fs::read_to_string(product.folder().join(name)).unwrap());
    fs::create_dir(home.join("other")).unwrap();
    fs::write(home.join("a.html"), titled_article("First", "")).unwrap();
    fs::write(home.join("other/a.html"), titled_article("Second", "")).unwrap();
    fs::write(home.join("notes.md"), "my own notes\n").unwrap();

    let run = product.run(&["convert", "--out-dir", ".", "absent\x1b[2J.html", "a.html", "other/a.html", "notes.md"]);
    assert!(run.code == 1 && run.stderr.contains("absent") && !run.stderr.contains('\x1b'), "{run:?}");
    assert!(read("a.md").contains("# First") && read("a-2.md").contains("# Second") && run.stderr.contains("a-2.md"));
    assert!(read("notes.md") == "my own notes\n" && read("notes-2.md").contains("my own notes"));
}

#[test]
fn convert_replaces_only_its_own_unedited_output() {
    let product = product();
    let (home, read) = (product.folder(), |name: &str| fs::read_to_string(product.folder().join(name)).unwrap());
    let convert = |title: &str| {
        let inputs = ["notes.html", "edited.html", "linked.html", "report.html"];
        inputs.iter().for_each(|input| fs::write(home.join(input), titled_article(title, "")).unwrap());
        let run = product.run(&[&["convert", "--out-dir", "."], &inputs[..]].concat());
        assert_eq!(run.code, 0, "{run:?}");
        run.stderr
    };
    fs::write(home.join("notes.md"), "---\ntitle: Mine\n---\n").unwrap();
    std::os::unix::fs::symlink("absent.md", home.join("linked.md")).unwrap();
    convert("First edition");
    let edited = read("edited.md") + "My own remark.\n";
    fs::write(home.join("edited.md"), &edited).unwrap();

    let notes = convert("Second edition");
    assert_eq!((read("notes.md").as_str(), read("edited.md")), ("---\ntitle: Mine\n---\n", edited));
    assert!(home.join("linked.md").is_symlink() && !home.join("absent.md").exists());
    for name in ["notes", "edited", "linked"] {
        assert!(notes.contains(&format!("{name}.md was left alone")), "{notes}");
        assert!(read(&format!("{name}-2.md")).contains("# Second edition"));
    }
    assert!(read("report.md").contains("# Second edition") && !notes.contains("report"), "{notes}");
}

#[test]
fn a_saved_excerpt_says_that_it_is_partial() {
    let (site, product) = (Site::start(), product());
    site.serve("/", article(""));
    let url = site.url("/");
    for (folder, flag, value, is_partial) in [
        ("passages", "--query", "tractor", true),
        ("start", "--max-chars", "1000", true),
        ("whole", "--max-chars", "20000", false),
    ] {
        let run = product.run(&["fetch", "--out-dir", folder, flag, value, &url]);
        assert_eq!(run.code, 0, "{run:?}");
        let file = fs::read_dir(product.folder().join(folder)).unwrap().next().unwrap().unwrap();
        let text = fs::read_to_string(file.path()).unwrap();
        assert_eq!(text.contains("\nstatus: PARTIAL\n"), is_partial, "{text}");
        assert!(text.matches("\nsource_url: ").count() == 1 && text.contains("tractor"), "{text}");
    }
}

#[test]
fn fetch_replaces_only_its_own_output() {
    let (site, product) = (Site::start(), product());
    site.serve("/", article(r#"<figure><img src="/press.png" alt="The press" width="640" height="480"></figure>"#));
    site.serve("/press.png", hermes_test_support::Reply::typed("image/png", b"\x89PNG\r\n\x1a\n"));
    let url = site.url("/");
    let fetch = || product.run(&["fetch", "--out-dir", "out", "--save-images", "--query", "tractor", &url]).stderr;
    let files = || fs::read_dir(product.folder().join("out")).unwrap().map(|file| file.unwrap().path());
    let with_extension = |extension: &str| files().find(|file| file.extension().unwrap() == extension).unwrap();
    assert!(!(fetch() + &fetch()).contains("left alone") && files().count() == 2);

    let (document, image) = (with_extension("md"), with_extension("png"));
    fs::remove_file(&document).and_then(|()| fs::write(&image, "mine")).unwrap();
    assert!(fetch().contains(".png was left alone"));
    fs::write(&document, "mine").unwrap();
    assert!(fetch().contains(".md was left alone") && files().count() == 4);
    assert_eq!([document, image].map(|file| fs::read_to_string(file).unwrap()), ["mine", "mine"]);
}

#[test]
fn closed_pipe_ends_a_command_without_an_error() {
    let product = product();
    fs::write(product.folder().join("long.html"), article(&prose(400))).unwrap();
    for arguments in [&["convert", "long.html"], &["completions", "zsh"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = product.command().args(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr).as_ref()), (Some(0), ""));
    }
}

#[test]
fn invalid_setting_stops_startup_and_is_named_without_its_secret() {
    for (name, value) in [
        ("CACHE_TTL_SECONDS", "soon"),
        ("HERMES_CRAWLER_MAX_CONCURRENCY", "0"),
        ("RESULT_TTL_SECONDS", "1e300"),
        ("MAX_HTML_BYTES", "-1"),
        ("MCP_TRANSPORT", "sse"),
        ("MCP_PORT", "70000"),
        ("MCP_AUTH_TOKENS", "hunter2"),
        ("MCP_AUTH_TOKENS", "a:hunter2,b:hunter2"),
        ("MCP_AUTH_TOKENS", ","),
        ("MCP_ALLOWED_ORIGINS", "app.example"),
        ("MCP_ALLOWED_HOSTS", "https://mcp.example"),
        ("ALLOW_PRIVATE_NETWORKS", "true"),
        ("HOST_OVERRIDES", "a.test"),
        ("UPSTREAM_PROXY", "ftp://ann:hunter2@proxy.test"),
        ("UPSTREAM_PROXY_DNS", "remote"),
        ("HERMES_CRAWLER_DATABASE_URL", "mysql://ann:hunter2@db.test/x"),
        ("RESULT_STORE_URL", "gs://bucket"),
        ("SITES_FILE", "absent.toml"),
        ("SSL_CERT_FILE", "absent.pem"),
        ("SSL_CERT_FILE", "/dev/null"),
        ("BROWSER_SANDBOX", "maybe"),
        ("HERMES_CRAWLER_LOG_LEVEL", "loud"),
        ("MAX_ANSWER_CHARS", "10"),
    ] {
        let run = product().with(name, value).run(&["serve"]);
        let name = name.trim_start_matches("HERMES_CRAWLER_");
        assert!(run.code == 2 && run.stderr.contains(name) && !run.stderr.contains("hunter2"), "{name}: {run:?}");
    }
}

#[test]
fn doctor_reports_every_invalid_setting_at_once() {
    let invalid = [
        ("LOG_LEVEL", "loud"),
        ("SSL_CERT_FILE", "absent.pem"),
        ("MCP_PORT", "web"),
        ("MAX_HTML_BYTES", "-1"),
        ("CACHE_TTL_SECONDS", "soon"),
        ("DATABASE_URL", "mysql://ann:hunter2@db.test/x"),
        ("RESULT_STORE_URL", "gs://bucket"),
    ];
    let run = invalid.iter().fold(product(), |product, (name, value)| product.with(name, value)).run(&["doctor"]);
    assert_eq!((run.code, run.stderr.lines().count()), (2, invalid.len()), "{run:?}");
    assert!(invalid.iter().all(|(name, _)| run.stderr.contains(name)) && !run.stderr.contains("hunter2"), "{run:?}");
}

#[test]
fn stdio_server_ignores_variables_that_belong_to_other_programs() {
    for (name, value) in [("LOG_LEVEL", "verbose"), ("DATABASE_URL", "mysql://ann:hunter2@db.test/x")] {
        let product = product().with(name, value);
        let run = product.run(&["serve"]);
        assert!(run.code == 0 && run.stderr.contains(name) && !run.stderr.contains("hunter2"), "{run:?}");
        assert_eq!(product.run(&["serve", "--http", "0"]).code, 2, "{name}");
        assert_eq!(product.with("MCP_TRANSPORT", "http").with("MCP_PORT", 0).run(&["serve"]).code, 2, "{name}");

        // A file that the user named is meant for us, so its value is used and checked.
        fs::write(product.folder().join(".env"), format!("{name}={value}\n")).unwrap();
        assert_eq!(product.run(&["serve", "--env-file", ".env"]).code, 2, "{name}");
    }
}

#[test]
fn port_variable_from_kubernetes_is_ignored() {
    let (product, link) = (product(), "tcp://192.0.2.7:8000");
    let server = product.serve();
    fs::write(product.folder().join(".env"), format!("MCP_PORT={}\n", server.port())).unwrap();
    let in_pod = product.with("MCP_PORT", link).with("HERMES_CRAWLER_MCP_PORT", link);
    assert_eq!([in_pod.run(&["serve"]).code, in_pod.run(&["health", "--env-file", ".env"]).code], [0, 0]);
}

#[test]
fn serve_http_listens_on_the_given_address() {
    let (product, port) = (product(), free_port());
    let mut serve = product.command();
    let mut server =
        serve.args(["serve", "--http", &format!("127.0.0.1:{port}")]).stderr(Stdio::null()).spawn().unwrap();
    let is_up = hermes_test_support::eventually(|| product.with("MCP_PORT", port).run(&["health"]).code == 0);
    server.kill().and_then(|()| server.wait()).unwrap();
    assert!(is_up);
}

#[test]
fn prefixed_variable_overrides_plain_variable_which_overrides_env_file() {
    let product = product();
    fs::write(product.folder().join(".env"), "MAX_HTML_BYTES=10\n").unwrap();
    let converts = |product: &hermes_test_support::Product, flags: &[&str]| {
        product.run_with_input(&[&["convert"], flags].concat(), article("").as_bytes()).code == 0
    };
    let with_file = ["--env-file", ".env"];
    assert!(converts(&product, &[]) && !converts(&product, &with_file));
    assert!(!converts(&product.with("MAX_HTML_BYTES", ""), &with_file));
    assert!(converts(&product.with("MAX_HTML_BYTES", "1MB"), &with_file));
    assert!(converts(&product.with("MAX_HTML_BYTES", 10).with("HERMES_CRAWLER_MAX_HTML_BYTES", "1MB"), &[]));

    let run = product.run(&["--env-file", "absent.env", "serve"]);
    assert!(run.code == 2 && run.stderr.contains("absent.env"), "{run:?}");
}

#[test]
fn doctor_reports_what_works_and_how_to_fix_the_rest() {
    // The override resolves the name that doctor looks up, so no DNS query leaves the machine.
    let product = product().with("HOST_OVERRIDES", "example.com=127.0.0.1");
    let line = |text: &str, subject: &str| {
        text.lines().find(|line| line.get(8..).is_some_and(|rest| rest.starts_with(subject))).unwrap().to_owned()
    };
    let healthy = product.run(&["doctor"]);
    assert_eq!(healthy.code, 0, "{healthy:?}");
    assert!(
        ["settings", "store", "DNS", "browser"].iter().all(|subject| line(&healthy.stdout, subject).starts_with("ok"))
    );

    fs::write(product.folder().join("file"), "").unwrap();
    let broken = product.with("BROWSER_PATH", "/absent/chromium").with("DATA_DIR", "file/data");
    let run = broken.with("ALLOW_PRIVATE_NETWORKS", "").with("HERMES_CRAWLER_LOCAL", "zh-CN").run(&["doctor"]);
    assert_eq!(run.code, 1);
    assert!(
        ["store", "DNS", "browser"].iter().all(|subject| line(&run.stdout, subject).starts_with("FAILED")),
        "{run:?}"
    );
    for advice in ["HERMES_CRAWLER_LOCAL is not a setting", "DATA_DIR", "ALLOW_PRIVATE_NETWORKS", "BROWSER_PATH"] {
        assert!(run.stdout.contains(advice), "{advice}: {}", run.stdout);
    }
}

#[test]
fn doctor_reports_a_dead_proxy_and_a_misspelt_setting_without_log_lines() {
    let product = product().with("HOST_OVERRIDES", "example.com=127.0.0.1").with("BROWSER_SANDBOX", "off");
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let through = |port: u16| product.with("UPSTREAM_PROXY", format!("http://ann:hunter2@127.0.0.1:{port}"));

    let run = through(proxy.local_addr().unwrap().port()).with("ALLOW_PRIVATE_NETWORK", "10.1.0.0/16").run(&["doctor"]);
    assert!(run.code == 0 && run.stdout.contains("ok      proxy"), "{run:?}");
    assert!(run.stdout.contains("Did you mean ALLOW_PRIVATE_NETWORKS?") && run.stdout.contains("sandbox is off"));

    let run = through(free_port()).with("DATA_DIR", "/dev/null/data").run(&["doctor"]);
    assert!(run.stdout.contains("FAILED  proxy") && run.stdout.contains("UPSTREAM_PROXY"), "{run:?}");
    assert!(run.code == 1 && run.stderr.is_empty() && !run.stdout.contains("hunter2"), "{run:?}");
}

#[test]
fn usage_errors_suggest_the_next_step() {
    let (site, product) = (Site::start(), product());
    site.serve("/", article(""));
    fs::write(product.folder().join("saved.html"), article("")).unwrap();
    let (url, proxy) = (site.url("/"), format!("http://127.0.0.1:{}", free_port()));
    let busy_port = product.with("MCP_TRANSPORT", "streamable-http").with("MCP_PORT", site.port());
    for (product, arguments, code, words) in [
        (&product, &[url.as_str()][..], 2, "hermes-crawler fetch URL"),
        (&product, &["fetch", "./saved.html"], 1, "hermes-crawler convert ./saved.html"),
        (&product, &["fetch", "--max-chars", "400", &url], 0, "past --max-chars"),
        (&product, &["convert", &url], 1, "hermes-crawler fetch"),
        (&product, &["convert", "."], 1, "./*.html"),
        (&product, &["convert", "--jobs", "0", "saved.html"], 2, "from 1 to"),
        (&product, &["convert", "--out-dir", "saved.html", "saved.html"], 2, "cannot be made a folder"),
        (&product, &["--caller", "", "sessions", "list"], 2, "--caller"),
        (&product, &["sessions", "remove", "absent"], 1, "hermes-crawler sessions list"),
        (&product, &["rules", "add", "a.test", "--session-id", "absent"], 0, "hermes-crawler sessions list"),
        (&product.with("UPSTREAM_PROXY", proxy), &["fetch", "--force-refresh", &url], 1, "UPSTREAM_PROXY"),
        (&busy_port, &["serve"], 2, "Change MCP_HOST or MCP_PORT"),
    ] {
        let run = product.run(arguments);
        assert!(run.code == code && run.stderr.contains(words), "{arguments:?}: {run:?}");
    }
}

#[test]
fn health_succeeds_only_when_the_server_answers() {
    let (product, other) = (product(), Site::start());
    let server = product.serve();
    let code = |port: u16| product.with("MCP_HOST", "0.0.0.0").with("MCP_PORT", port).run(&["health"]).code;
    assert_eq!([server.port(), free_port(), other.port()].map(code), [0, 1, 1]);
}

#[test]
fn completions_include_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let run = product().run(&["completions", shell]);
        assert!(run.code == 0 && run.stdout.contains("cooldowns") && run.stdout.contains("force-refresh"), "{shell}");
    }
}
