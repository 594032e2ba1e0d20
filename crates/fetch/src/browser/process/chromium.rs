//! Starts a browser, and stops it without leaving a process or a file behind.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, io};

use command_fds::{CommandFdExt, FdMapping};
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::json;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

use super::identity::Identity;
use super::locate::{locate, snap_name};
use super::memory::MemoryWatch;
use super::profile::{Profile, forbid_crash_dumps};
use crate::browser::{cdp::Session, config::BrowserConfig};
use crate::error::Error;

const START_TIMEOUT: Duration = Duration::from_secs(45);
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);

const NO_SANDBOX: &str = "Its sandbox needs user namespaces. Allow them, or set BROWSER_SANDBOX=off to run without it";

/// The only environment variables that the browser inherits. Others may contain keys and passwords.
const INHERITED: &[&str] = &["PATH", "TZ", "TZDIR", "LD_LIBRARY_PATH", "FONTCONFIG_FILE", "FONTCONFIG_PATH"];

/// What a browser with a window needs in addition, to find the display and the input method.
const DISPLAY_VARIABLES: &[&str] =
    &["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "XDG_SESSION_TYPE", "XMODIFIERS", "GTK_IM_MODULE"];

/// A desktop with a mouse, but without a window.
const HEADLESS_FLAGS: &[&str] = &[
    "--headless",
    "--screen-info={1920x1080}",
    // The browser still draws its own toolbar, whose animations cost a seventh of a quick crawl's CPU.
    "--animation-duration-scale=0",
    "--wm-window-animations-disabled",
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
];

const FLAGS: &[&str] = &[
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--mute-audio",
    "--password-store=basic",
    "--use-mock-keychain",
    "--disable-extensions",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-breakpad",
    "--disable-hang-monitor",
    "--disable-auto-reload",
    "--disable-back-forward-cache",
    "--deny-permission-prompts",
    "--js-flags=--max-old-space-size=1024",
    // Without this, Chromium soon starts a 100 MB process to test whether a language model could run.
    "--optimization-guide-performance-class=1",
    // All traffic must use a context's proxy. Chromium contacts its vendor whatever the flags say, so the browser-level
    // proxy is a name that cannot be resolved.
    "--proxy-server=http://closed.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    // Sign-in pages poll on timers, which must keep running in the background.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-blink-features=AutomationControlled",
    "--window-size=1280,1040",
];

const DISABLED_FEATURES: &[&str] = &[
    // Parts of the browser's own interface, each of which costs a process.
    "WebUIOmniboxPopup",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxFullPopup",
    "InitialWebUI",
    "WebUIReloadButton",
    "PreloadTopChromeWebUI",
    "SpareRendererForSitePerProcess",
    // An http:// URL is fetched as it is written, as on the HTTP tier.
    "HttpsUpgrades",
    "HttpsFirstBalancedMode",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsFirstModeIncognito",
    // Requests that no page asked for, and multicast on the local network.
    "AutofillServerCommunication",
    "OptimizationHints",
    "Translate",
    "MediaRouter",
    "DialMediaRouteProvider",
    "WebRtcHideLocalIpsWithMdns",
];

/// A running browser. It is closed when this is dropped.
pub(in crate::browser) struct Chromium {
    pub session: Session,
    pub identity: Identity,
    pub path: PathBuf,
    /// Whether it shows its pages in windows, for a person to use.
    pub is_visible: bool,
    pub memory: Arc<MemoryWatch>,
    unresponsive: AtomicBool,
    _stop: DropGuard,
}

impl Chromium {
    /// Starts a browser that runs until it is dropped or `stop` is cancelled. Its clean-up task is added to `tasks`.
    pub async fn start(
        config: &BrowserConfig,
        is_visible: bool,
        stop: CancellationToken,
        tasks: &TaskTracker,
    ) -> Result<Self, Error> {
        let stop_on_drop = stop.clone().drop_guard();
        let path = locate(config.path.as_deref())?;
        let failed = |reason: &str| Error::BrowserUnavailable(format!("{} did not start: {reason}", path.display()));
        let snap = snap_name(&path);
        let variable = if snap.is_some() { "HOME" } else { "TMPDIR" };
        let profile = tokio::task::spawn_blocking(move || Profile::create(snap.as_deref())).await;
        let profile = profile.unwrap_or_else(|panic| Err(panic.into()));
        let profile =
            profile.map_err(|error| failed(&format!("no folder for its profile (set {variable}): {error}")))?;

        let identity = identify(&path, &profile, config).await.map_err(|reason| failed(&reason))?;
        let mut command = command(&path, &profile);
        command.args(flags(config, &profile, &identity)).env("LANGUAGE", identity.locale.replace('-', "_"));
        if is_visible {
            connect_to_display(&mut command).map_err(failed)?;
        } else {
            command.args(HEADLESS_FLAGS);
        }
        let (mut child, session) = spawn(command).map_err(|error| failed(&error.to_string()))?;
        let stderr = tokio::spawn(read_tail(child.stderr.take().expect("standard error is piped")));
        let crash_dumps = profile.crash_dumps();
        let process = Process { group: ProcessGroup::of(&child), child, profile };
        let memory = Arc::<MemoryWatch>::default();
        // A person's window is not limited, since they may open any number of tabs in it.
        if let Some(group) = process.group.0.filter(|_| !is_visible) {
            let watch = Arc::clone(&memory).run(session.clone(), group);
            tokio::spawn(session.closed().clone().run_until_cancelled_owned(watch));
        }
        tasks.spawn(process.supervise(session.clone(), stop));

        match timeout(START_TIMEOUT, session.run("Browser.getVersion", json!({}))).await {
            Ok(Ok(())) => {
                if let Err(error) = forbid_crash_dumps(&crash_dumps).await {
                    tracing::warn!(%error, "the browser may write crash dumps to its temporary folder");
                }
                // A person may have to sign in through a pop-up window.
                if !is_visible {
                    close_popups(&session);
                }
                Ok(Self {
                    session,
                    identity,
                    path,
                    is_visible,
                    memory,
                    unresponsive: AtomicBool::new(false),
                    _stop: stop_on_drop,
                })
            }
            Ok(Err(_)) => {
                let output = timeout(EXIT_TIMEOUT * 2, stderr).await.ok().and_then(Result::ok);
                let mut reason = start_error(&output.unwrap_or_default());
                if config.sandbox && ["sandbox", "namespace"].iter().any(|sign| reason.contains(sign)) {
                    reason = format!("{}. {NO_SANDBOX}", reason.trim_end_matches('.'));
                }
                Err(failed(&reason))
            }
            Err(_) => Err(failed(&format!("it did not answer within {} s", START_TIMEOUT.as_secs()))),
        }
    }

    /// The error for a page of this browser that has crashed.
    pub fn explain_crash(&self) -> Error {
        if self.memory.has_just_killed() {
            Error::PageMemory
        } else {
            Error::BrowserLost("the page crashed, perhaps because it ran out of memory".into())
        }
    }

    pub fn mark_unresponsive(&self) {
        self.unresponsive.store(true, Ordering::Relaxed);
    }

    pub fn is_usable(&self) -> bool {
        !self.session.closed().is_cancelled() && !self.unresponsive.load(Ordering::Relaxed)
    }
}

/// Closes pop-up windows. They are never read, and neither hop review nor the size limits would apply to them.
fn close_popups(browser: &Session) {
    browser.listen(|browser, event| {
        if event.method == "Target.targetCreated"
            && let Some(created) = event.params::<serde_json::Value>()
            && created["targetInfo"]["openerId"].is_string()
        {
            browser.send("Target.closeTarget", json!({ "targetId": created["targetInfo"]["targetId"] }));
        }
    });
    browser.send("Target.setDiscoverTargets", json!({ "discover": true, "filter": [{ "type": "page" }] }));
}

fn command(path: &Path, profile: &Profile) -> Command {
    let mut command = Command::new(path);
    command.env_clear().envs(INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?))));
    // Chromium binds a socket under TMPDIR, and aborts if that path passes 107 bytes. A relative one never does.
    command.current_dir(profile.path()).env("HOME", profile.path()).env("TMPDIR", ".");
    command.env("BREAKPAD_DUMP_LOCATION", profile.crash_dumps());
    // In its own process group, the browser can be killed with all its children, and Ctrl-C does not reach it.
    command.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    command
}

fn connect_to_display(command: &mut Command) -> Result<(), &'static str> {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    if !cfg!(target_os = "macos") && !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY") {
        return Err("there is no display for its window, because neither DISPLAY nor WAYLAND_DISPLAY is set");
    }
    // X11 looks for this file in the home folder, and the browser gets a different one.
    command.envs(env::home_dir().map(|home| ("XAUTHORITY", home.join(".Xauthority"))));
    command.envs(DISPLAY_VARIABLES.iter().filter_map(|name| Some((name, env::var_os(name)?))));
    command.arg("--ozone-platform-hint=auto");
    Ok(())
}

/// Asks for the version first, because workers take their `User-Agent` from a flag, and that must name the version.
async fn identify(path: &Path, profile: &Profile, config: &BrowserConfig) -> Result<Identity, String> {
    let child = command(path, profile).arg("--version").stdout(Stdio::piped()).spawn();
    let child = child.map_err(|error| error.to_string())?;
    let _group = ProcessGroup::of(&child);
    let output = timeout(START_TIMEOUT, child.wait_with_output()).await;
    let output = output.or(Err("it did not answer --version"))?.map_err(|error| error.to_string())?;
    Identity::of(&String::from_utf8_lossy(&output.stdout), &config.locale).ok_or_else(|| {
        if output.status.success() {
            "it does not give a version as Chromium, Chrome and Edge do".into()
        } else {
            start_error(&output.stderr)
        }
    })
}

fn flags(config: &BrowserConfig, profile: &Profile, identity: &Identity) -> Vec<String> {
    let mut flags: Vec<String> = FLAGS.iter().map(|&flag| flag.into()).collect();
    flags.extend([
        format!("--disable-features={}", DISABLED_FEATURES.join(",")),
        format!("--user-data-dir={}", profile.user_data().display()),
        format!("--user-agent={}", identity.user_agent()),
        format!("--lang={}", identity.locale),
        format!("--accept-lang={}", identity.languages()),
    ]);
    if !config.is_sandboxed() {
        if config.sandbox {
            tracing::warn!("the browser runs without its sandbox, which Chromium does not offer to root");
        }
        flags.push("--no-sandbox".into());
    }
    flags
}

/// Chromium reads commands from descriptor 3 and answers on 4. It exits when they close, so it cannot outlive us.
fn spawn(mut command: Command) -> io::Result<(Child, Session)> {
    let pipe = |child_fd| -> io::Result<_> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        Ok((tokio::net::UnixStream::from_std(ours)?, FdMapping { parent_fd: OwnedFd::from(theirs), child_fd }))
    };
    let ((to_browser, commands), (from_browser, answers)) = (pipe(3)?, pipe(4)?);
    let child = command.fd_mappings(vec![commands, answers]).map_err(io::Error::other)?.spawn()?;
    Ok((child, Session::connect(from_browser, to_browser)))
}

/// Drains a stream and returns its end. This is never logged, because it can contain URLs and page output.
async fn read_tail(mut stream: impl AsyncRead + Unpin) -> Vec<u8> {
    let mut kept = Vec::new();
    let mut chunk = vec![0; 4096];
    while let Ok(read @ 1..) = stream.read(&mut chunk).await {
        kept.extend_from_slice(&chunk[..read]);
        kept.drain(..kept.len().saturating_sub(32 << 10));
    }
    kept
}

/// The lines that explain a failed start: the fatal ones, or else the last few.
fn start_error(stderr: &[u8]) -> String {
    let text = String::from_utf8_lossy(stderr);
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let is_fatal = |line: &&str| line.contains("FATAL") || line.contains("sandbox");
    let reason = match lines.iter().copied().find(is_fatal) {
        Some(line) => line.to_owned(),
        None if lines.is_empty() => "it exited without an error message".into(),
        None => lines[lines.len().saturating_sub(3)..].join(" / "),
    };
    reason.chars().filter(|character| !character.is_control()).take(600).collect()
}

/// Kills a process group when dropped.
struct ProcessGroup(Option<Pid>);

impl ProcessGroup {
    fn of(leader: &Child) -> Self {
        Self(leader.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)))
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if let Some(leader) = self.0 {
            // An error means that none of the group is left.
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

/// The fields drop in this order, so the browser is killed before its folder is removed, even if the runtime stops.
struct Process {
    group: ProcessGroup,
    child: Child,
    profile: Profile,
}

impl Process {
    async fn supervise(mut self, session: Session, stop: CancellationToken) {
        tokio::select! {
            () = stop.cancelled() => session.send("Browser.close", json!({})),
            () = session.closed().cancelled() => {}
            _ = self.child.wait() => {}
        }
        // A browser that exits normally reaps its children. A killed one leaves that to init, which a container may
        // lack.
        let _ = timeout(EXIT_TIMEOUT, self.child.wait()).await;
        session.closed().cancel();
        let Self { group, mut child, profile } = self;
        drop(group);
        let _ = child.wait().await;
        let _ = tokio::task::spawn_blocking(move || drop(profile)).await;
    }
}
