//! Decompression of valid, damaged and hostile bodies.

use std::time::Duration;

use async_compression::{
    Level,
    tokio::bufread::{BrotliEncoder, DeflateEncoder, GzipEncoder, ZlibEncoder, ZstdEncoder},
};
use hermes_fetch::Error;
use hermes_test_support::{Reply, Site};
use tokio::io::AsyncReadExt;

use crate::fixture::{assert_fails, client, get, text};

/// Each compression format, and the `Content-Encoding` that it is sent with.
const CODINGS: [(&str, &str); 5] =
    [("gzip", "gzip"), ("zlib", "deflate"), ("raw", "deflate"), ("br", "br"), ("zstd", "zstd")];

async fn compress(format: &str, bytes: &[u8]) -> Vec<u8> {
    let mut compressed = Vec::new();
    match format {
        "gzip" => GzipEncoder::new(bytes).read_to_end(&mut compressed).await,
        "zlib" => ZlibEncoder::new(bytes).read_to_end(&mut compressed).await,
        "raw" => DeflateEncoder::new(bytes).read_to_end(&mut compressed).await,
        "br" => BrotliEncoder::with_quality(bytes, Level::Fastest).read_to_end(&mut compressed).await,
        _ => ZstdEncoder::new(bytes).read_to_end(&mut compressed).await,
    }
    .unwrap();
    compressed
}

fn page() -> String {
    (0..6000).map(|line| format!("<p>Line {line} of the page.</p>")).collect()
}

async fn decompress(label: &str, body: &[u8]) -> Result<String, Error> {
    let site = Site::start();
    site.serve("/", Reply::html(body).header("Content-Encoding", label));
    text(&client(), &site.url("/")).await
}

#[tokio::test]
async fn every_coding_is_read() {
    for (format, label) in CODINGS.into_iter().chain([("gzip", "x-gzip"), ("gzip", "GZIP"), ("br", "identity, br")]) {
        assert_eq!(
            decompress(label, &compress(format, page().as_bytes()).await).await.unwrap(),
            page(),
            "{format} as {label}"
        );
        assert_eq!(decompress(label, b"").await.unwrap(), "");
    }
    for label in ["identity", "none", "UTF-8", ""] {
        assert_eq!(decompress(label, b"as it is").await.unwrap(), "as it is");
    }
}

#[tokio::test]
async fn a_body_may_arrive_byte_by_byte() {
    for (format, label) in CODINGS {
        let (site, compressed) = (Site::start(), compress(format, b"slowly").await);
        let drip = Reply::streamed(move |out| {
            compressed.iter().try_for_each(|&byte| out.write_all(&[b'1', b'\r', b'\n', byte, b'\r', b'\n']))?;
            out.write_all(b"0\r\n\r\n")
        });
        site.serve("/", drip.header("Content-Encoding", label).header("Transfer-Encoding", "chunked"));
        assert_eq!(text(&client(), &site.url("/")).await.unwrap(), "slowly", "{format}");
    }
}

#[tokio::test]
async fn stacked_codings_are_undone_in_reverse() {
    let compressed = compress("zstd", &compress("br", &compress("gzip", page().as_bytes()).await).await).await;
    let site = Site::start();
    site.serve("/", Reply::html(&compressed).header("Content-Encoding", "gzip, br").header("Content-Encoding", "zstd"));
    assert_eq!(text(&client(), &site.url("/")).await.unwrap(), page());
    assert_fails!(decompress(&"gzip,".repeat(5), &compressed).await, Body, "more than 4 times");
}

#[tokio::test]
async fn further_members_are_read_and_stray_output_is_not() {
    for format in ["gzip", "zstd"] {
        let body =
            [compress(format, b"one ").await, compress(format, b"").await, compress(format, b"two").await].concat();
        assert_eq!(decompress(format, &body).await.unwrap(), "one two");
    }
    let body = [compress("gzip", b"page").await, b"\n<!-- served in 3 ms -->".to_vec()].concat();
    assert_eq!(decompress("gzip", &body).await.unwrap(), "page");
}

#[tokio::test]
async fn truncated_or_invalid_stream_is_an_error() {
    for (format, label) in CODINGS {
        let compressed = compress(format, page().as_bytes()).await;
        for length in [1, compressed.len() / 2, compressed.len() - 10] {
            let result = decompress(label, &compressed[..length]).await.map(|text| (format, length, text.len()));
            assert_fails!(result, Body, "cannot be read");
        }
        assert_fails!(decompress(label, page().as_bytes()).await, Body, "cannot be read");
    }
}

#[tokio::test]
async fn a_bomb_comes_in_small_chunks() {
    for (format, label) in CODINGS {
        let site = Site::start();
        site.serve("/", Reply::html(compress(format, &vec![b' '; 2 << 20]).await).header("Content-Encoding", label));
        let mut response = get(&client(), &site.url("/")).await.unwrap();
        let mut total = 0;
        while let Some(chunk) = response.chunk().await.unwrap() {
            assert!(chunk.len() <= 64 * 1024);
            total += chunk.len();
        }
        assert_eq!(total, 2 << 20);
    }
}

#[tokio::test]
async fn a_bomb_that_expands_to_nothing_cannot_outlast_a_deadline() {
    // Two layers of repeated members hold ten billion empty ones.
    let mut body = compress("gzip", b"").await;
    for _ in 0..2 {
        body = compress("zstd", &body.repeat(100_000)).await;
    }
    let decompressing = decompress("gzip, zstd, zstd", &body);
    assert!(tokio::time::timeout(Duration::from_millis(200), decompressing).await.is_err());
}
