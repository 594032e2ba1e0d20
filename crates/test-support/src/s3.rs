//! An S3 server on loopback: moto, which the test script installs under `target/tools`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// A running server with one empty bucket. It stops when dropped.
pub struct S3 {
    server: Child,
    port: u16,
}

impl S3 {
    /// The bucket's name.
    pub const BUCKET: &str = "crawls";
    /// The secret key in [`Self::environment`], for tests that look for it in messages.
    pub const SECRET: &str = "lighthouse-secret-key";

    /// Starts the server and creates the bucket.
    pub fn start() -> S3 {
        let installed = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/tools/moto/bin/moto_server");
        let mut server = Command::new(if installed.exists() { &installed } else { Path::new("moto_server") })
            .args(["-H", "127.0.0.1", "-p", "0"])
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .expect("the tests need moto_server");
        let mut lines = BufReader::new(server.stderr.take().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| line.split_once("Running on http://127.0.0.1:")?.1.trim().parse().ok());
        // It logs every request, and would stall on a full pipe.
        std::thread::spawn(move || lines.count());
        let s3 = S3 { server, port: port.expect("moto_server ended before it listened") };
        s3.request("PUT", "");
        s3
    }

    /// The port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The variables that make a process store its results here, under the prefix `team`.
    pub fn environment(&self) -> [(&'static str, String); 4] {
        [
            ("RESULT_STORE_URL", format!("s3://{}/team", Self::BUCKET)),
            ("AWS_ENDPOINT_URL", format!("http://127.0.0.1:{}", self.port)),
            ("AWS_ACCESS_KEY_ID", "tester".to_owned()),
            ("AWS_SECRET_ACCESS_KEY", Self::SECRET.to_owned()),
        ]
    }

    /// The same settings as one URL, for a store in the test's own process. `port` is the server's or a relay's.
    pub fn url_at(port: u16) -> String {
        let credentials = format!("access_key_id=tester&secret_access_key={}", Self::SECRET);
        format!("s3://{}/team?endpoint=http://127.0.0.1:{port}&{credentials}", Self::BUCKET)
    }

    /// The first thousand keys in the bucket.
    pub fn keys(&self) -> Vec<String> {
        let listing = self.request("GET", "?list-type=2");
        listing.split("<Key>").skip(1).filter_map(|rest| Some(rest.split_once('<')?.0.to_owned())).collect()
    }

    fn request(&self, method: &str, query: &str) -> String {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        let head = format!("{method} /{}{query} HTTP/1.0\r\nHost: 127.0.0.1:{}\r\n\r\n", Self::BUCKET, self.port);
        stream.write_all(head.as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        assert_eq!(response.split(' ').nth(1), Some("200"), "{response}");
        response
    }
}

impl Drop for S3 {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
