//! Finds the QR code on a live page.
//!
//! It is read from a screenshot, so it does not matter whether the site draws it as an image, a canvas, a table or in a
//! frame of another origin.

use std::time::Duration;

use bytes::Bytes;
use hermes_fetch::Error;
use hermes_fetch::browser::Tab;
use tokio::time::Instant;

use super::qr::{DetectedQr, GreyImage};
use super::stage::leads_to;
use super::state::Code;
use crate::sites::Site;

/// How long only the selector is used. Many login pages also have a code for downloading the site's app.
const SELECTOR_ONLY_TIME: Duration = Duration::from_secs(4);
/// A screenshot of the whole page is costly, so it is searched for a renewed code less often.
const SEARCH_INTERVAL: Duration = Duration::from_secs(3);

pub(super) struct Finder<'a> {
    site: &'a Site,
    selector: &'a str,
    /// When the whole page may next be searched.
    next_search: Instant,
    /// Once the selector has found a code, finding none means that the code is covered, not that it is elsewhere.
    selector_works: bool,
    /// Where on the page the code was last found without the selector.
    position: Option<DetectedQr>,
    element: CachingDecoder,
    page: CachingDecoder,
}

impl<'a> Finder<'a> {
    pub fn new(site: &'a Site, selector: &'a str) -> Self {
        let (element, page) = Default::default();
        Self {
            site,
            selector,
            next_search: Instant::now() + SELECTOR_ONLY_TIME,
            selector_works: false,
            position: None,
            element,
            page,
        }
    }

    /// The code that the page shows. Once one has been `published`, only a code at the same position can replace it.
    pub async fn find(&mut self, tab: &Tab, published: bool) -> Result<Option<Code>, Error> {
        let mut unread = None;
        if let Some(png) = tab.element_png(self.selector).await? {
            let decoded = self.element.read(&png, |_| true).await;
            let own = decoded.codes.iter().find(|code| leads_to(self.site, &code.payload));
            let code = own.map(|code| Code::OnSite(code.payload.clone()));
            if let Some(code) = code.or_else(|| Some(Code::OffSite(decoded.codes.first()?.payload.clone()))) {
                self.selector_works = true;
                return Ok(Some(code));
            }
            unread = decoded.is_patterned.then(|| Code::Unreadable(png.into()));
        }
        if self.selector_works && published || Instant::now() < self.next_search {
            return Ok(unread);
        }
        if published {
            self.next_search = Instant::now() + SEARCH_INTERVAL;
        }
        let Some(png) = tab.page_png().await? else { return Ok(unread) };
        let site = self.site.clone();
        let decoded = self.page.read(&png, move |code| leads_to(&site, &code.payload)).await;
        // A larger code may also be the login's own, arriving late.
        let follows = |code: &&DetectedQr| match self.position.as_ref().filter(|_| published) {
            Some(position) => is_at_position_of(code, position) || code.size > position.size,
            None => true,
        };
        let Some(code) = decoded.codes.iter().find(follows).cloned() else { return Ok(unread) };
        Ok(Some(Code::OnSite(self.position.insert(code).payload.clone())))
    }
}

fn is_at_position_of(code: &DetectedQr, other: &DetectedQr) -> bool {
    (code.centre.0 - other.centre.0).abs().max((code.centre.1 - other.centre.1).abs()) < other.size / 2
}

#[derive(Default)]
struct Decoded {
    codes: Vec<DetectedQr>,
    is_patterned: bool,
}

/// Remembers its last result, since a login page stays the same for minutes.
#[derive(Default)]
struct CachingDecoder {
    png: Bytes,
    decoded: Decoded,
}

impl CachingDecoder {
    async fn read(&mut self, png: &Bytes, wanted: impl Fn(&DetectedQr) -> bool + Send + 'static) -> &Decoded {
        if self.png != png {
            let bytes = png.clone();
            let decoded = tokio::task::spawn_blocking(move || {
                let image = GreyImage::from_png(&bytes)?;
                Some(Decoded { codes: image.codes(wanted), is_patterned: image.is_patterned() })
            });
            // The decoder can panic on an image that only looks like a code. That counts as an image with no code.
            self.decoded = decoded.await.ok().flatten().unwrap_or_default();
            self.png = png.clone();
        }
        &self.decoded
    }
}
