//! Downloads a page's images, to be stored with its result.

use std::time::Duration;

use futures_util::StreamExt;
use hermes_fetch::Purpose;
use hermes_markdown::Document;
use url::Url;

use crate::hosts::{Hosts, Permit, Subrequest};
use crate::types::{Capture, Failure, FailureKind, ImageFile, Plan, SavedImage, echo, host_of};

const MAX_IMAGES: usize = 20;
const MAX_IMAGE_BYTES: usize = 5 << 20;
const HOSTS_AT_ONCE: usize = 4;
/// The time at the end of the call for writing the files.
const STORE_TIME: Duration = Duration::from_millis(500);

struct Image {
    bytes: Vec<u8>,
    mime_type: &'static str,
    extension: &'static str,
}

/// Downloads the document's images, if the plan asks for them. Each failure becomes a warning of the document.
/// `earlier` is the number of images that the earlier pages of a series have.
pub(super) async fn download(
    hosts: &Hosts,
    permit: &Permit,
    plan: &Plan,
    capture: &Capture,
    document: &mut Document,
    earlier: usize,
) -> Vec<ImageFile> {
    if !plan.options.save_images {
        return Vec::new();
    }
    let Document { images: urls, warnings, .. } = document;
    let request = Subrequest { deadline: permit.deadline.before(STORE_TIME), ..Subrequest::for_page(permit, capture) };
    let mut wanted: Vec<(usize, Url)> = urls.iter().take(MAX_IMAGES - earlier).cloned().enumerate().collect();
    wanted.sort_by(|(_, a), (_, b)| host_of(a).cmp(host_of(b)));
    let mut per_host = Vec::new();
    for of_host in wanted.chunk_by(|(_, a), (_, b)| host_of(a) == host_of(b)) {
        per_host.push(download_from_host(hosts, request.clone(), of_host.to_vec()));
    }
    let mut downloads = futures_util::stream::iter(per_host).buffer_unordered(HOSTS_AT_ONCE).concat().await;
    downloads.sort_by_key(|(index, _)| *index);

    let mut files = Vec::new();
    for (index, download) in downloads {
        let url = urls[index].to_string();
        match download {
            Ok(Image { bytes, mime_type, extension }) => {
                let name = format!("image-{}.{extension}", earlier + files.len() + 1);
                let image = SavedImage { url, name, mime_type: mime_type.to_owned(), bytes: bytes.len() };
                files.push(ImageFile { image, bytes: bytes.into() });
            }
            Err(failure) => warnings.push(format!("The image {:.200} was not saved: {}", echo(&url), failure.cause)),
        }
    }
    if earlier + urls.len() > MAX_IMAGES {
        warnings.push(format!("Only the first {} of {} images were fetched", MAX_IMAGES - earlier, urls.len()));
    }
    files
}

/// Sends one request at a time, because the call holds one slot.
async fn download_from_host(
    hosts: &Hosts,
    mut request: Subrequest<'_>,
    urls: Vec<(usize, Url)>,
) -> Vec<(usize, Result<Image, Failure>)> {
    let mut images = Vec::new();
    let mut timeouts = 0;
    let mut host_failure: Option<Failure> = None;
    for (index, url) in urls {
        let image = match &host_failure {
            Some(failure) => Err(failure.clone()),
            None => download_one(hosts, &mut request, &url).await,
        };
        // Skip the rest when the host is busy, answers 429, or has timed out twice.
        if let Err(failure) = &image {
            timeouts += usize::from(failure.kind == FailureKind::Timeout);
            if timeouts > 1 || failure.kind == FailureKind::Busy || failure.status_code == Some(429) {
                host_failure.get_or_insert_with(|| failure.clone());
            }
        }
        images.push((index, image));
    }
    images
}

async fn download_one(hosts: &Hosts, request: &mut Subrequest<'_>, url: &Url) -> Result<Image, Failure> {
    let fetched = hosts.get(request, url, Purpose::Image, MAX_IMAGE_BYTES).await?;
    if !fetched.is_success() {
        return Err(Failure::http_error(fetched.status));
    }
    if fetched.truncated {
        return Err(Failure::new(FailureKind::TooLarge, format!("it is larger than {} MiB", MAX_IMAGE_BYTES >> 20)));
    }
    let not_an_image = || Failure::new(FailureKind::Unsupported, "it is not an image");
    let (mime_type, extension) = image_type(&fetched.body).ok_or_else(not_an_image)?;
    Ok(Image { bytes: fetched.body, mime_type, extension })
}

/// An image's type and extension, from its bytes. A site that refuses an image often sends a page with its content type.
fn image_type(bytes: &[u8]) -> Option<(&'static str, &'static str)> {
    if let Some(kind) = infer::get(bytes).filter(|kind| kind.matcher_type() == infer::MatcherType::Image) {
        return Some((kind.mime_type(), kind.extension()));
    }
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(1024)]);
    let root = start.split('<').skip(1).find(|tag| !tag.starts_with(['?', '!']))?;
    root.starts_with("svg").then_some(("image/svg+xml", "svg"))
}
