# shellcheck shell=bash
# Finds what building, running and testing need. On Debian and Ubuntu it installs what is missing; elsewhere it names it.
# The other scripts source this file.

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$project/target/tools
rust_version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$project/Cargo.toml")
PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin:$tools/bin
missing=()

have() { command -v "$1" >/dev/null; }

fail() {
  echo "error: $*" >&2
  exit 2
}

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  else
    have sudo || fail "installing needs root, and there is no sudo. As root, run: $*"
    sudo "$@"
  fi
}

any_exists() {
  local path
  for path in "$@"; do [ -e "$path" ] && return; done
  return 1
}

# want PACKAGE COMMAND...: notes Debian's PACKAGE as missing unless COMMAND succeeds.
want() { "${@:2}" >/dev/null 2>&1 || missing+=("$1"); }

# Standard output is kept for the program that the caller goes on to run, and so is standard input.
install_missing() {
  [ ${#missing[@]} -gt 0 ] || return 0
  have apt-get || fail "please install these first (they are named as on Debian): ${missing[*]}"
  echo "Installing: ${missing[*]}" >&2
  {
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
  } >&2 </dev/null
  missing=()
}

have_libclang() { any_exists /usr/lib/llvm-*/lib/libclang.so /usr/lib*/libclang.so* /usr/bin/xcrun "${LIBCLANG_PATH:-}"; }

have_browser() {
  local name
  for name in "${BROWSER_PATH:-chromium}" chromium-browser google-chrome google-chrome-stable microsoft-edge; do
    # Ubuntu's chromium-browser exists even when the snap that it starts is not installed.
    "$name" --version >/dev/null 2>&1 </dev/null && return
  done
  any_exists /Applications/{Chromium,"Google Chrome","Microsoft Edge"}.app
}

have_ocr_language() { tesseract --list-langs | grep -qx "$1"; }

have_rust() {
  have cargo && have rustc &&
    [ "$(printf '%s\n' "$rust_version" "$(rustc --version | cut -d' ' -f2)" | sort -V | head -n1)" = "$rust_version" ]
}

set_up_rust() {
  have_rust && return
  have apt-get || fail "please install Rust $rust_version or newer, from https://rustup.rs"
  if ! have rustup; then
    want curl have curl
    install_missing
    curl --proto '=https' --tlsv1.2 -fsS https://sh.rustup.rs | sh -s -- -y --no-modify-path --default-toolchain none >&2
  fi
  rustup toolchain install "$rust_version" --profile minimal --component clippy,rustfmt >&2
  # Only these scripts use it: the user's default toolchain stays as it is.
  export RUSTUP_TOOLCHAIN=$rust_version PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
}

# BoringSSL, which gives the HTTP tier Chrome's TLS fingerprint, is built from source.
set_up_build() {
  want build-essential have c++
  want build-essential have make
  want cmake have cmake
  want git have git
  want libclang-dev have_libclang
  want ca-certificates any_exists /etc/ssl/certs/ca-certificates.crt /etc/ssl/cert.pem /etc/pki/tls/certs/ca-bundle.crt
  install_missing
  set_up_rust
}

set_up_browser() {
  have_browser && return
  if grep -qs '^ID.*ubuntu' /etc/os-release && [ "$(uname -m)" = x86_64 ]; then
    # Ubuntu's Chromium is a snap, which runs in no container.
    want curl have curl
    install_missing
    mkdir -p "$tools"
    curl --proto '=https' -fsSL -o "$tools/chrome.deb" https://dl.google.com/linux/direct/google-chrome-stable_current_amd64.deb
    missing+=("$tools/chrome.deb")
  else
    missing+=(chromium)
    # Where user namespaces are off, Chromium's sandbox needs this helper.
    grep -qs '^ID=debian' /etc/os-release && missing+=(chromium-sandbox)
  fi
  install_missing
}

# python_tool NAME COMMAND REQUIREMENT...: installs a program from PyPI into a folder of its own under target/tools.
python_tool() {
  [ -x "$tools/$1/bin/$2" ] && return
  want python3-venv python3 -c 'import ensurepip, venv'
  install_missing
  python3 -m venv "$tools/$1"
  "$tools/$1/bin/pip" install --quiet --disable-pip-version-check "${@:3}" >&2
}

# npm_package NAME VERSION: installs a package from npm into a folder of its own under target/tools.
npm_package() {
  grep -qs "\"version\": \"$2\"" "$tools/$1/node_modules/$1/package.json" && return
  want npm have npm
  install_missing
  npm install --silent --ignore-scripts --no-audit --no-fund --prefix "$tools/$1" "$1@$2" >&2
}

set_up_tests() {
  want postgresql any_exists /usr/lib/postgresql/*/bin/initdb "$(command -v initdb)"
  want pgbouncer any_exists /usr/sbin/pgbouncer "$(command -v pgbouncer)"
  want openssl have openssl
  want tesseract-ocr have_ocr_language eng
  want tesseract-ocr-chi-sim have_ocr_language chi_sim
  if [ "$(uname)" = Linux ]; then
    want bubblewrap have bwrap
    want util-linux have prlimit
    want procps have ps
    want xvfb have Xvfb
  fi
  install_missing
  python_tool moto moto_server 'moto[s3]==5.2.1' flask flask-cors
  npm_package vue 3.5.48
}

set_up_linters() {
  want shellcheck have shellcheck
  install_missing
  if ! { cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1; then
    rustup component add rustfmt clippy
  fi
  have cargo-deny && return
  # A prebuilt copy saves several minutes, if one is available.
  if have micromamba && micromamba create -q -y -p "$tools/cargo-deny" -c conda-forge cargo-deny=0.19; then
    mkdir -p "$tools/bin"
    ln -sf "$tools/cargo-deny/bin/cargo-deny" "$tools/bin/"
  else
    cargo install --locked --root "$tools" --version '^0.19' cargo-deny
  fi
}
