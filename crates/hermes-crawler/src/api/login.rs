//! The tools `begin_login`, `poll_login`, `cancel_login` and `render_qr_terminal`.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use hermes_core::{Background, Drawing, Failure, FailureKind, Repeat};
use hermes_store::{LoginRow, LoginStatus};
use serde_json::{Value, json};

use super::arguments::{BadArgument, truncate};
use super::parameter::{ParamType, Parameter};
use super::result::{Image, ToolResult, timestamp};
use super::tool::{Call, Hints, Tool};

const URL: Parameter = Parameter { name: "url", kind: ParamType::RequiredText, about: "Any page of the site." };
const LOGIN_ID: Parameter = Parameter { name: "login_id", kind: ParamType::RequiredText, about: "From begin_login." };
const WAIT_SECONDS: Parameter = Parameter {
    name: "wait_seconds",
    kind: ParamType::Number { min: 0, max: 45, default: Some(0) },
    about: "Wait this long for a change.",
};

pub const BEGIN_LOGIN: Tool = Tool {
    name: "begin_login",
    description: "Start a QR login (JD, Taobao, Tmall, or a site that the operator added). Use after LOGIN_REQUIRED, if the user \
        agrees: show them the code to scan with the site's app, then call poll_login. It cannot enter passwords or solve captchas.",
    parameters: &[&URL],
    hints: Hints { read_only: false, ..Hints::READS_WEB },
    run: |call| Box::pin(begin_login(call)),
};

pub const POLL_LOGIN: Tool = Tool {
    name: "poll_login",
    description: "Check a login after showing its QR code. On QR_READY (show the code again if it changed) or SCANNED, \
        call again. On SUCCESS, pass `session_id` to crawl_url. Stop after EXPIRED, FAILED or CANCELLED.",
    parameters: &[&LOGIN_ID, &WAIT_SECONDS],
    hints: Hints::READS_STORE,
    run: |call| Box::pin(poll_login(call)),
};

pub const CANCEL_LOGIN: Tool = Tool {
    name: "cancel_login",
    description: "Cancel an open login and close its page when the user gives up. To sign out, use end_session instead.",
    parameters: &[&LOGIN_ID],
    hints: Hints { read_only: false, ..Hints::READS_STORE },
    run: |call| Box::pin(cancel_login(call)),
};

pub const RENDER_QR_TERMINAL: Tool = Tool {
    name: "render_qr_terminal",
    description: "Draw an open login's QR code as text, to show unchanged in a code block. Use only when the user \
        cannot see images.",
    parameters: &[&LOGIN_ID],
    hints: Hints::READS_STORE,
    run: |call| Box::pin(render_qr_terminal(call)),
};

async fn begin_login(call: Call) -> Result<ToolResult, BadArgument> {
    let url = call.arguments.required_text(&URL)?;
    let repeat = if call.shared_caller { Repeat::NewLogin } else { Repeat::SameLogin };
    Ok(match call.crawler.begin_login(&url, &call.caller, repeat).await {
        Ok(login) => with_qr_image(&login),
        Err(failure) => ToolResult::failure(&failure, json!({"login_id": null})),
    })
}

async fn poll_login(call: Call) -> Result<ToolResult, BadArgument> {
    let login_id = call.arguments.required_text(&LOGIN_ID)?;
    let wait = Duration::from_secs(call.arguments.number(&WAIT_SECONDS)?.unwrap_or_default() as u64);
    let polling = async {
        let before = call.crawler.login(&login_id, &call.caller).await?;
        let login = call.crawler.next_change(before.clone(), wait).await?;
        // An image in every poll would fill the model's context, so send one only when the code has changed.
        let is_renewed = login.progress.qr_png != before.progress.qr_png;
        Ok(if is_renewed { with_qr_image(&login) } else { login_status(&login) })
    };
    Ok(polling.await.unwrap_or_else(|failure: Failure| failed(&failure, &login_id)))
}

async fn cancel_login(call: Call) -> Result<ToolResult, BadArgument> {
    let login_id = call.arguments.required_text(&LOGIN_ID)?;
    let cancelled = call.crawler.cancel_login(&login_id, &call.caller).await;
    Ok(cancelled.map_or_else(|failure| failed(&failure, &login_id), |login| login_status(&login)))
}

async fn render_qr_terminal(call: Call) -> Result<ToolResult, BadArgument> {
    let login_id = call.arguments.required_text(&LOGIN_ID)?;
    let drawn = call.crawler.login(&login_id, &call.caller).await.and_then(|login| qr_as_text(&login));
    Ok(drawn.unwrap_or_else(|failure| failed(&failure, &login_id)))
}

fn qr_as_text(login: &LoginRow) -> Result<ToolResult, Failure> {
    let (progress, status) = (&login.progress, login.progress.status.as_str());
    let drawing = progress.qr_payload.as_deref().and_then(Drawing::of).ok_or_else(|| match progress.qr_png {
        Some(_) => Failure::new(
            FailureKind::QrDecodeFailed,
            "the site's QR code could not be decoded, so only its image can be shown",
        ),
        None => Failure::new(FailureKind::QrDecodeFailed, format!("this login is {status} and has no QR code")),
    })?;
    Ok(ToolResult::new(json!({"status": status, "login_id": login.login_id})).and(mismatch(login)).and(json!({
        "message": "Show `ascii_qr` on a light background and `ascii_qr_dark` on a dark one. If unsure, show both.",
        "ascii_qr": drawing.text(Background::Light),
        "ascii_qr_dark": drawing.text(Background::Dark),
    })))
}

fn login_status(login: &LoginRow) -> ToolResult {
    let status = login.progress.status;
    let mut result =
        ToolResult::new(json!({"status": status.as_str(), "login_id": login.login_id, "domain": login.domain}));
    if status.is_open() {
        result = result.and(json!({"expires_at": timestamp(login.expires_at)})).and(mismatch(login));
    }
    let optional = [
        ("session_id", login.session_id.clone()),
        ("message", advice(login).map(str::to_owned)),
        ("qr_png_base64", code_to_scan(login).map(|png| BASE64_STANDARD.encode(png))),
    ];
    result.fields.extend(optional.into_iter().filter_map(|(name, text)| Some((name.to_owned(), text?.into()))));
    result
}

/// Returns the message for the user about the login's current state.
pub fn advice(login: &LoginRow) -> Option<&str> {
    let usual = (login.progress.status == LoginStatus::Expired).then_some("The code has expired. Begin a new login.");
    login.progress.message.as_deref().or(usual)
}

pub const MISMATCH_WARNING: &str = "This QR code points outside the site's domains and may be an advert. Do not scan it \
    unless you know why. Begin the login again to get a new code.";

fn mismatch(login: &LoginRow) -> Value {
    if login.progress.domain_mismatch {
        json!({"domain_mismatch": true, "warning": MISMATCH_WARNING})
    } else {
        json!({})
    }
}

fn code_to_scan(login: &LoginRow) -> Option<&Vec<u8>> {
    login.progress.qr_png.as_ref().filter(|_| login.progress.status == LoginStatus::QrReady)
}

fn with_qr_image(login: &LoginRow) -> ToolResult {
    let mut result = login_status(login);
    result.images.extend(code_to_scan(login).map(|png| Image { mime_type: "image/png", bytes: png.clone() }));
    result
}

fn failed(failure: &Failure, login_id: &str) -> ToolResult {
    ToolResult::failure(failure, json!({"login_id": truncate(login_id)}))
}
