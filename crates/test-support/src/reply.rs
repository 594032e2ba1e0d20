//! The responses of a [`Site`](crate::Site).

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

type Writer = Arc<dyn Fn(&mut dyn Write) -> io::Result<()> + Send + Sync>;

/// One HTTP response. A string converts to a 200 with HTML.
#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    body: Body,
    pub(crate) delay: Duration,
}

#[derive(Clone)]
enum Body {
    Whole(Arc<[u8]>),
    Streamed(Writer),
    HangUp,
}

impl Reply {
    /// A 200 with HTML.
    pub fn html(body: impl AsRef<[u8]>) -> Self {
        Self::typed("text/html; charset=utf-8", body)
    }

    /// A 200 of any type.
    pub fn typed(content_type: &str, body: impl AsRef<[u8]>) -> Self {
        let headers = vec![("Content-Type".to_owned(), content_type.to_owned())];
        Self { status: 200, headers, body: Body::Whole(body.as_ref().into()), delay: Duration::ZERO }
    }

    /// A 302.
    pub fn redirect(location: &str) -> Self {
        Self::html("").status(302).header("Location", location)
    }

    /// HTML that `write` sends at its own pace. The body ends when the connection closes.
    pub fn streamed(write: impl Fn(&mut dyn Write) -> io::Result<()> + Send + Sync + 'static) -> Self {
        Self { body: Body::Streamed(Arc::new(write)), ..Self::html("") }
    }

    /// Closes the connection without a response.
    pub fn hang_up() -> Self {
        Self { body: Body::HangUp, ..Self::html("") }
    }

    /// Sets the status.
    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    /// Adds a header. `Content-Type` replaces the existing one.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        if name.eq_ignore_ascii_case("content-type") {
            self.headers.remove(0);
        }
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Waits before answering.
    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Writes the response, and returns whether the connection can carry another request.
    pub(crate) fn write_to(&self, stream: &mut dyn Write) -> io::Result<bool> {
        let mut head = format!("HTTP/1.1 {} Answer\r\n", self.status);
        for (name, value) in &self.headers {
            head.push_str(&format!("{name}: {value}\r\n"));
        }
        match &self.body {
            Body::Whole(body) => {
                head.push_str(&format!("Content-Length: {}\r\n\r\n", body.len()));
                stream.write_all(&[head.as_bytes(), body].concat())?;
                Ok(true)
            }
            Body::Streamed(write) => {
                stream.write_all(format!("{head}Connection: close\r\n\r\n").as_bytes())?;
                write(stream).map(|()| false)
            }
            Body::HangUp => Ok(false),
        }
    }
}

impl From<String> for Reply {
    fn from(html: String) -> Self {
        Self::html(html)
    }
}

impl From<&str> for Reply {
    fn from(html: &str) -> Self {
        Self::html(html)
    }
}
