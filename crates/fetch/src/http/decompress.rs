//! Decodes `Content-Encoding` as a stream.

use std::{io, pin::Pin};

use async_compression::{
    tokio::bufread::{BrotliDecoder, DeflateDecoder, GzipDecoder, ZlibDecoder, ZstdDecoder},
    zstd::DParameter,
};
use bytes::{Bytes, BytesMut};
use futures_util::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use http::{HeaderMap, header::CONTENT_ENCODING};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt};
use tokio_util::io::StreamReader;

pub(super) type Chunks = BoxStream<'static, io::Result<Bytes>>;
type Input = StreamReader<Chunks, Bytes>;

const CHUNK_BYTES: usize = 64 * 1024;
/// Each coding holds a window of up to 16 MiB.
const MAX_CODINGS: usize = 4;
/// 8 MiB, the most that RFC 9659 lets a server ask for.
const MAX_ZSTD_WINDOW_LOG: u32 = 23;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

#[derive(Clone, Copy)]
enum Coding {
    Gzip,
    Deflate,
    Brotli,
    Zstd,
}

/// Decompresses `body` by the codings that `headers` list, last one first.
pub(super) fn decode(body: Chunks, headers: &HeaderMap) -> Chunks {
    let labels =
        headers.get_all(CONTENT_ENCODING).iter().flat_map(|value| value.as_bytes().split(|&byte| byte == b','));
    let codings: Vec<Coding> = labels.filter_map(Coding::named).collect();
    if codings.len() > MAX_CODINGS {
        let error = io::Error::other(format!("it is compressed more than {MAX_CODINGS} times"));
        return stream::iter([Err(error)]).boxed();
    }
    codings.into_iter().rev().fold(body, |body, coding| stream::once(coding.decompress(body)).try_flatten().boxed())
}

impl Coding {
    /// Browsers ignore other labels, and servers send such things as `none` and `utf-8`.
    fn named(label: &[u8]) -> Option<Self> {
        match label.trim_ascii().to_ascii_lowercase().as_slice() {
            b"gzip" | b"x-gzip" => Some(Self::Gzip),
            b"deflate" => Some(Self::Deflate),
            b"br" => Some(Self::Brotli),
            b"zstd" => Some(Self::Zstd),
            _ => None,
        }
    }

    async fn decompress(self, body: Chunks) -> io::Result<Chunks> {
        let (start, input) = peek(body).await?;
        let decoder = match self {
            // An empty body is often labelled with the coding that a full one would have had.
            _ if start.is_empty() => return Ok(stream::empty().boxed()),
            Self::Gzip => Decoder::Gzip(Box::new(GzipDecoder::new(input))),
            Self::Deflate if is_zlib(&start) => Decoder::Other(Box::pin(ZlibDecoder::new(input))),
            Self::Deflate => Decoder::Other(Box::pin(DeflateDecoder::new(input))),
            Self::Brotli => Decoder::Other(Box::pin(BrotliDecoder::new(input))),
            Self::Zstd => {
                let mut decoder = ZstdDecoder::with_params(input, &[DParameter::window_log_max(MAX_ZSTD_WINDOW_LOG)]);
                decoder.multiple_members(true);
                Decoder::Other(Box::pin(decoder))
            }
        };
        Ok(stream::try_unfold(decoder, Decoder::next).map_err(move |error| self.explain(&error)).boxed())
    }

    fn explain(self, error: &io::Error) -> io::Error {
        let name = match self {
            Self::Gzip => "gzip",
            Self::Deflate => "deflate",
            Self::Brotli => "brotli",
            Self::Zstd => "zstd",
        };
        io::Error::other(format!("its {name} data cannot be read: {error}"))
    }
}

/// Returns at least the first two bytes of `body`, if it has that many, and a reader of the whole body.
async fn peek(mut body: Chunks) -> io::Result<(Bytes, Input)> {
    let mut start = BytesMut::new();
    while start.len() < 2 {
        match body.try_next().await? {
            Some(chunk) => start.extend_from_slice(&chunk),
            None => {
                body = stream::empty().boxed();
                break;
            }
        }
    }
    let start = start.freeze();
    Ok((start.clone(), StreamReader::new(stream::iter([Ok(start)]).chain(body).fuse().boxed())))
}

/// `deflate` should be wrapped as zlib (RFC 1950), but some servers send it raw.
fn is_zlib(start: &[u8]) -> bool {
    matches!(*start, [method, flags, ..] if method & 0x8f == 8 && u16::from_be_bytes([method, flags]) % 31 == 0)
}

enum Decoder {
    Gzip(Box<GzipDecoder<Input>>),
    Other(Pin<Box<dyn AsyncRead + Send>>),
}

impl Decoder {
    async fn next(mut self) -> io::Result<Option<(Bytes, Self)>> {
        let mut chunk = BytesMut::zeroed(CHUNK_BYTES);
        loop {
            // One coding can expand to gigabytes that the next one decodes to nothing. Without this yield, such a body
            // would block its thread and the caller's deadline could not fire.
            tokio::task::yield_now().await;
            let length = match &mut self {
                Self::Gzip(decoder) => decoder.read(&mut chunk).await?,
                Self::Other(decoder) => decoder.read(&mut chunk).await?,
            };
            if length > 0 {
                chunk.truncate(length);
                return Ok(Some((chunk.freeze(), self)));
            }
            // A gzip stream may continue with another member. Other trailing bytes are ignored, as browsers do.
            let Self::Gzip(decoder) = self else { return Ok(None) };
            let mut input = decoder.into_inner();
            let rest = input.fill_buf().await?;
            if rest.is_empty() || !GZIP_MAGIC.starts_with(&rest[..rest.len().min(2)]) {
                return Ok(None);
            }
            self = Self::Gzip(Box::new(GzipDecoder::new(input)));
        }
    }
}
