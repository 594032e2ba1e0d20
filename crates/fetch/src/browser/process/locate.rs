//! Finds the browser's program.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::error::Error;

/// Looked for on `PATH`, best first. The headless shell is last because pages can tell it from a person's browser.
const NAMES: &[&str] = &[
    "chromium",
    "google-chrome-stable",
    "google-chrome",
    "chromium-browser",
    "microsoft-edge-stable",
    "microsoft-edge",
    "chromium-headless-shell",
];

/// An MCP client often starts us with a short `PATH`, or with none.
const FOLDERS: &[&str] = &["/usr/bin", "/usr/local/bin", "/opt/homebrew/bin", "/snap/bin"];

const MAX_SCRIPT_BYTES: u64 = 64 << 10;

const MAC_APPLICATIONS: &[&str] = &["Chromium", "Google Chrome", "Microsoft Edge"];

/// The program that `configured` names, as a path or as a name on `PATH`, or else the best one installed.
pub(super) fn locate(configured: Option<&Path>) -> Result<PathBuf, Error> {
    let found = match configured {
        Some(path) if path.components().count() == 1 && !is_program(path) => on_path(path),
        Some(path) => Some(inside_bundle(path)).filter(|path| is_program(path)),
        // A snap comes last, because it cannot start in a container.
        None => mac_applications()
            .chain(NAMES.iter().filter_map(|name| on_path(name.as_ref())))
            .min_by_key(|program| snap_name(program).is_some()),
    };
    // The browser starts in a folder of its own, where a relative path would mean something else.
    found.and_then(|path| std::path::absolute(path).ok()).ok_or_else(|| {
        Error::BrowserUnavailable(match configured {
            Some(path) => format!("{} is not a program that can be run", path.display()),
            None => "no Chromium, Chrome or Edge is installed".into(),
        })
    })
}

/// The snap that `program` starts, if it is a link to snapd's launcher or Ubuntu's wrapper script for it.
pub(super) fn snap_name(program: &Path) -> Option<OsString> {
    if program.canonicalize().ok()?.ends_with("snap") {
        return program.file_name().map(OsString::from);
    }
    let script = (program.metadata().ok()?.len() < MAX_SCRIPT_BYTES).then(|| fs::read_to_string(program))?.ok()?;
    script.contains("/snap/bin/chromium").then(|| "chromium".into())
}

fn on_path(name: &Path) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).filter(|folder| folder.is_absolute());
    folders.chain(FOLDERS.iter().map(PathBuf::from)).map(|folder| folder.join(name)).find(|path| is_program(path))
}

fn mac_applications() -> impl Iterator<Item = PathBuf> {
    let folders = [Some(PathBuf::from("/")), env::home_dir()].into_iter().flatten();
    folders
        .flat_map(|folder| MAC_APPLICATIONS.iter().map(move |name| folder.join(format!("Applications/{name}.app"))))
        .map(|bundle| inside_bundle(&bundle))
        .filter(|path| is_program(path))
}

/// On macOS people name the application, which is a folder with the program inside.
fn inside_bundle(path: &Path) -> PathBuf {
    match path.file_stem() {
        Some(name) if path.extension().is_some_and(|extension| extension == "app") && path.is_dir() => {
            path.join("Contents/MacOS").join(name)
        }
        _ => path.to_owned(),
    }
}

fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}
