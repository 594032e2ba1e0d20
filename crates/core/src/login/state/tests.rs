use super::*;

/// A login whose browser is sampled twice a second.
struct Run {
    state: LoginState,
    now: Duration,
    cookies: u64,
    challenged: bool,
}

impl Run {
    fn new() -> Self {
        Self { state: LoginState::new(), now: Duration::ZERO, cookies: 1, challenged: false }
    }

    fn ready() -> Self {
        let mut run = Self::new();
        assert_eq!(run.show(2, Stage::Waiting, own("first")), "QR_READY");
        run
    }

    /// Shows the same page for `seconds`, or until the login ends, and returns the status.
    fn show(&mut self, seconds: u32, stage: Stage, code: Option<Code>) -> &'static str {
        for _ in 0..2 * seconds {
            if self.state.progress.status.is_open() {
                let Self { cookies, challenged, .. } = *self;
                let sample = LoginSample { stage: stage.clone(), url: None, code: code.clone(), challenged, cookies };
                self.state.advance(sample, self.now, Duration::from_secs(300) - self.now);
                self.now += Duration::from_millis(500);
            }
        }
        self.state.progress.status.as_str()
    }

    fn code(&self) -> (Option<&str>, bool) {
        (self.state.progress.qr_payload.as_deref(), self.state.progress.domain_mismatch)
    }
}

fn own(payload: &str) -> Option<Code> {
    Some(Code::OnSite(payload.into()))
}

fn advert() -> Option<Code> {
    Some(Code::OffSite("advert".into()))
}

#[test]
fn adverts_and_placeholders_are_waited_out() {
    let mut run = Run::new();
    assert_eq!(run.show(9, Stage::Waiting, advert()), "STARTING");
    assert_eq!(run.show(1, Stage::Waiting, own("placeholder")), "STARTING");
    assert_eq!(run.show(2, Stage::Waiting, own("real")), "QR_READY");
    assert_eq!(run.code(), (Some("real"), false));
}

#[test]
fn a_code_that_stays_off_the_site_is_flagged_until_the_real_one_comes() {
    let mut run = Run::new();
    assert_eq!(run.show(11, Stage::Waiting, advert()), "QR_READY");
    assert_eq!(run.code(), (Some("advert"), true));
    run.show(1, Stage::Waiting, own("real"));
    assert_eq!(run.code(), (Some("real"), false));
}

#[test]
fn an_unreadable_code_is_published_only_if_none_was_readable() {
    let image = Some(Code::Unreadable(vec![1, 2]));
    let mut run = Run::new();
    assert_eq!(run.show(11, Stage::Waiting, image.clone()), "QR_READY");
    assert_eq!((run.code(), &run.state.progress.qr_png), ((None, false), &Some(vec![1, 2])));

    let mut run = Run::ready();
    run.show(20, Stage::Waiting, image);
    assert_eq!(run.code(), (Some("first"), false));
}

#[test]
fn no_page_is_a_success_before_a_code_was_shown() {
    let mut run = Run::new();
    assert_eq!(run.show(29, Stage::SignedIn, None), "STARTING");
    assert_eq!(run.show(2, Stage::Navigating, None), "FAILED");
}

#[test]
fn a_code_that_the_site_renews_has_not_expired() {
    let mut run = Run::ready();
    assert_eq!(run.show(2, Stage::Expired, None), "QR_READY");
    run.show(1, Stage::Waiting, own("second"));
    assert_eq!(run.code(), (Some("second"), false));
    assert_eq!(run.show(4, Stage::Expired, None), "EXPIRED");
}

#[test]
fn scanned_returns_to_ready_only_after_the_grace_period() {
    let mut run = Run::ready();
    assert_eq!(run.show(1, Stage::Scanned, None), "SCANNED");
    assert_eq!(run.show(2, Stage::Waiting, own("first")), "SCANNED");
    assert_eq!(run.show(2, Stage::Waiting, own("first")), "QR_READY");
}

#[test]
fn the_login_succeeds_when_the_cookies_have_stopped_changing() {
    let mut run = Run::ready();
    assert_eq!(run.show(60, Stage::Navigating, None), "QR_READY");
    assert_eq!(run.show(9, Stage::SignedIn, None), "SCANNED");
    run.cookies += 1;
    assert_eq!(run.show(3, Stage::SignedIn, None), "SCANNED");
    assert_eq!(run.show(1, Stage::SignedIn, None), "SUCCESS");
}

#[test]
fn changing_cookies_or_a_late_scan_do_not_lose_the_login() {
    let mut run = Run::ready();
    for _ in 0..21 {
        run.cookies += 1;
        run.show(1, Stage::SignedIn, None);
    }
    assert_eq!(run.state.progress.status, LoginStatus::Success);

    let mut run = Run::ready();
    run.show(292, Stage::Waiting, own("first"));
    assert_eq!(run.show(4, Stage::SignedIn, None), "SUCCESS");
}

#[test]
fn a_verification_page_a_foreign_host_or_missing_proof_never_gives_a_session() {
    for (stage, status) in [
        (Stage::Verification, "SCANNED"),
        (Stage::Unproven, "FAILED"),
        (Stage::Foreign("other.example".into()), "FAILED"),
    ] {
        let mut run = Run::ready();
        run.show(8, Stage::SignedIn, None);
        assert_eq!(run.show(289, stage, None), status);
        assert!(run.state.progress.message.is_some());
    }
}

#[test]
fn a_challenge_on_the_login_page_is_reported_but_withholds_no_code() {
    let is_reported = |run: &Run| run.state.progress.message.as_ref().is_some_and(|text| text.contains("challenge"));
    let mut run = Run { challenged: true, ..Run::new() };
    assert!(run.show(31, Stage::Waiting, None) == "FAILED" && is_reported(&run));

    let mut run = Run { challenged: true, ..Run::new() };
    assert!(run.show(3, Stage::Waiting, own("first")) == "QR_READY" && is_reported(&run));
    assert!(run.show(1, Stage::Scanned, None) == "SCANNED" && is_reported(&run));
    assert!(run.show(9, Stage::Waiting, None) == "SCANNED" && is_reported(&run));
    assert!(run.show(1, Stage::Waiting, own("second")) == "QR_READY" && run.code().0 == Some("second"));
    run.challenged = false;
    assert!(run.show(4, Stage::Waiting, own("second")) == "QR_READY" && !is_reported(&run));
}

#[test]
fn a_brief_redirect_through_a_foreign_host_is_allowed() {
    let mut run = Run::ready();
    run.show(2, Stage::Foreign("partner.example".into()), None);
    assert_eq!(run.show(11, Stage::SignedIn, None), "SUCCESS");
}
