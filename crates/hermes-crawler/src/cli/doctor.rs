//! The `doctor` command. It checks everything that a crawl depends on and says how to fix each problem.

use std::time::Duration;

use hermes_core::{Config, Crawler, KEY_FILE, OcrLanguages, Tesseract};
use secrecy::ExposeSecret;
use tokio::time::timeout;

use super::error::CommandError;
use super::lifecycle::with_crawler;
use super::terminal;
use crate::settings::{self, BadSettings};

/// A reserved name that always resolves. We look it up but never connect to it.
const PROBE_HOST: &str = "example.com";

enum Finding {
    Ok(String),
    /// Crawling works, but perhaps not as the user intends.
    Warning(String),
    Failed(String),
}

pub async fn run() -> Result<(), CommandError> {
    let (_, config) = match (settings::all(), settings::store_errors()) {
        (Ok(all), errors) if errors.is_empty() => all,
        (all, errors) => {
            return Err(BadSettings([all.err().map(|bad| bad.0).unwrap_or_default(), errors].concat()).into());
        }
    };
    let (about_settings, about_key) = (check_settings(&config), check_key(&config));
    let about_ocr = check_ocr(config.worker.tesseract.as_ref());
    let is_sandboxed = config.browser.is_sandboxed();
    with_crawler(config, async |crawler| {
        let mut healthy = report("settings", about_settings)?;
        healthy &= report("store", check_store(crawler).await)?;
        healthy &= report("sessions", about_key)?;
        healthy &= report("DNS", check_dns(crawler).await)?;
        if let Some(finding) = check_proxy(crawler).await {
            healthy &= report("proxy", finding)?;
        }
        healthy &= report("OCR", about_ocr)?;
        healthy &= report("browser", check_browser(crawler, is_sandboxed).await)?;
        if healthy { Ok(()) } else { Err(CommandError::Reported) }
    })
    .await
}

/// Prints a finding, and returns false if it is a failure.
fn report(subject: &str, finding: Finding) -> Result<bool, CommandError> {
    let (label, text) = match &finding {
        Finding::Ok(text) => ("ok", text),
        Finding::Warning(text) => ("warning", text),
        Finding::Failed(text) => ("FAILED", text),
    };
    terminal::print(&format!("{label:8}{subject:9}{}\n", text.replace('\n', &format!("\n{:17}", ""))))?;
    Ok(!matches!(finding, Finding::Failed(_)))
}

fn check_settings(config: &Config) -> Finding {
    let describe = |(name, meant): (String, Option<&str>)| match meant {
        Some(meant) => format!("{name} is not a setting. Did you mean {meant}?"),
        None => format!("{name} is not a setting."),
    };
    let mut warnings: Vec<_> = settings::environment::misspelt_variables().into_iter().map(describe).collect();
    if config.ignores_shell_proxy {
        warnings
            .push("HTTPS_PROXY is set, but is not used. To crawl through that proxy, set UPSTREAM_PROXY.".to_owned());
    }
    if warnings.is_empty() { Finding::Ok("all are valid".to_owned()) } else { Finding::Warning(warnings.join("\n")) }
}

async fn check_store(crawler: &Crawler) -> Finding {
    match crawler.store().ready().await {
        Ok(()) => Finding::Ok(crawler.store().describe()),
        Err(error) => {
            Finding::Failed(format!("{error}\nThe store is set by DATA_DIR, DATABASE_URL and RESULT_STORE_URL."))
        }
    }
}

fn check_key(config: &Config) -> Finding {
    let (file, generate) = (config.store.data_dir.join(KEY_FILE), "`openssl rand -base64 32` generates one.");
    match &config.sessions.secret {
        Some(secret) if secret.expose_secret().len() < 20 => {
            Finding::Warning(format!("PROFILE_ENCRYPTION_KEY is short enough to be guessed. {generate}"))
        }
        Some(_) => Finding::Ok("encrypted with PROFILE_ENCRYPTION_KEY".to_owned()),
        None if config.store.database_url.is_some() => {
            Finding::Warning(format!("logins and sessions in PostgreSQL need PROFILE_ENCRYPTION_KEY. {generate}"))
        }
        None if file.exists() => Finding::Warning(format!(
            "their key is stored next to them, in {}\nIt is safer to move that file's text to PROFILE_ENCRYPTION_KEY.",
            file.display()
        )),
        None => Finding::Ok(format!(
            "the first session will create a key in {}\nIt is safer to set PROFILE_ENCRYPTION_KEY. {generate}",
            file.display()
        )),
    }
}

fn check_ocr(tesseract: Option<&Tesseract>) -> Finding {
    let install = |packages: &str| {
        format!("On Debian or Ubuntu: sudo apt-get install {packages}. On macOS: brew install tesseract-lang")
    };
    let Some(tesseract) = tesseract else {
        let advice = install("tesseract-ocr");
        return Finding::Warning(format!(
            "tesseract is not on PATH, so scans and images are not read\nInstall it, or set TESSERACT_PATH. {advice}"
        ));
    };
    let found = |used: Vec<String>| format!("{} reads {}", tesseract.program.display(), used.join("+"));
    match tesseract.languages() {
        Ok(OcrLanguages { used, missing: None }) => Finding::Ok(found(used)),
        Ok(OcrLanguages { used, missing: Some(language) }) => {
            let advice = install(&format!("tesseract-ocr-{}", language.replace('_', "-")));
            Finding::Warning(format!(
                "{}, but lacks {language} for the locale {}\n{advice}",
                found(used),
                tesseract.locale
            ))
        }
        Err(cause) => Finding::Failed(cause),
    }
}

async fn check_dns(crawler: &Crawler) -> Finding {
    let by_proxy = "Where DNS is missing or poisoned, set UPSTREAM_PROXY and UPSTREAM_PROXY_DNS=remote.";
    match timeout(Duration::from_secs(10), crawler.guard().check(&url::Host::Domain(PROBE_HOST), 443)).await {
        Ok(Ok(_)) => Finding::Ok(format!("{PROBE_HOST} passes the guard")),
        Ok(Err(error @ hermes_fetch::Error::Blocked(_))) => Finding::Failed(format!(
            "{error}\nIf a VPN resolves every name to this range, add the range to ALLOW_PRIVATE_NETWORKS.\n{by_proxy}"
        )),
        // A machine that reads only an intranet does not need to resolve public names.
        Ok(Err(error)) => Finding::Warning(format!("{error}\nCheck the network. {by_proxy}")),
        Err(_) => Finding::Warning(format!("no answer for {PROBE_HOST} within 10 s\nCheck the network. {by_proxy}")),
    }
}

async fn check_proxy(crawler: &Crawler) -> Option<Finding> {
    let why = match timeout(Duration::from_secs(10), crawler.guard().check_proxy()).await {
        Ok(None) => return None,
        Ok(Some(Ok(proxy))) => return Some(Finding::Ok(format!("{proxy} accepts connections"))),
        Ok(Some(Err(error))) => error.to_string(),
        Err(_) => "the proxy did not accept a connection within 10 s".to_owned(),
    };
    Some(Finding::Failed(format!("{why}\nEvery crawl goes through it. Start it, or correct or unset UPSTREAM_PROXY.")))
}

async fn check_browser(crawler: &Crawler, is_sandboxed: bool) -> Finding {
    let caveat =
        if is_sandboxed { "" } else { "\nIts sandbox is off, because the user is root or BROWSER_SANDBOX is off." };
    let why = match timeout(Duration::from_secs(60), crawler.browsers().version()).await {
        Ok(Ok((path, version))) => return Finding::Ok(format!("{version} at {}{caveat}", path.display())),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "the browser did not start within 60 s".to_owned(),
    };
    let release = std::fs::read_to_string("/etc/os-release").unwrap_or_default();
    Finding::Failed(format!(
        "{why}\nPages that need no JavaScript still work. Name a Chromium, Chrome or Edge in BROWSER_PATH, or install one:\n{}",
        install_command(&release, std::env::consts::ARCH)
    ))
}

fn install_command(os_release: &str, architecture: &str) -> &'static str {
    let ids = os_release.lines().filter_map(|line| line.strip_prefix("ID=").or(line.strip_prefix("ID_LIKE=")));
    let known = ids.flat_map(|ids| ids.trim_matches('"').split(' ')).find_map(|id| match id {
        // Ubuntu's only Chromium is a snap, which does not run in a container.
        "ubuntu" if architecture == "x86_64" => Some(
            "curl -fLO https://dl.google.com/linux/direct/google-chrome-stable_current_amd64.deb\n\
             sudo apt-get install ./google-chrome-stable_current_amd64.deb",
        ),
        "ubuntu" => Some("sudo snap install chromium"),
        "debian" | "linuxmint" => Some("sudo apt-get install chromium"),
        "fedora" => Some("sudo dnf install chromium"),
        "rhel" => Some("sudo dnf install chromium (it is in the EPEL repository)"),
        "arch" => Some("sudo pacman -S chromium"),
        "alpine" => Some("sudo apk add chromium"),
        "suse" | "opensuse" => Some("sudo zypper install chromium"),
        _ => None,
    });
    known.unwrap_or(if cfg!(target_os = "macos") {
        "brew install --cask google-chrome"
    } else {
        "your system's chromium package"
    })
}

#[cfg(test)]
mod tests {
    use super::install_command;

    #[test]
    fn install_command_matches_the_distribution_or_its_parent() {
        for (release, architecture, words) in [
            ("NAME=Debian\nID=debian\n", "x86_64", "apt-get install chromium"),
            ("ID=ubuntu\nID_LIKE=debian\n", "x86_64", "google-chrome-stable"),
            ("ID=ubuntu\nID_LIKE=debian\n", "aarch64", "snap"),
            ("ID=linuxmint\nID_LIKE=\"ubuntu debian\"\n", "x86_64", "apt-get install chromium"),
            ("ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"\n", "x86_64", "EPEL"),
        ] {
            assert!(install_command(release, architecture).contains(words), "{release}");
        }
    }
}
