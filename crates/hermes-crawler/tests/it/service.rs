//! Tests of the server with many callers. A test declared with `alone_and_as_replicas!` runs twice: on one process with
//! SQLite, and on two processes that share only PostgreSQL and a result folder.

/// Declares `alone::$test` and `replicas::$test` for each `fn $test(service: Service)`.
macro_rules! alone_and_as_replicas {
    ($($test:ident),* $(,)?) => {
        mod alone {
            $(#[test]
            fn $test() {
                super::$test(crate::service::Service::alone())
            })*
        }
        mod replicas {
            $(#[test]
            fn $test() {
                super::$test(crate::service::Service::replicas())
            })*
        }
    };
}

mod auth;
mod concurrency;
mod cooldowns;
mod crash_recovery;
mod storage;
mod store_failures;
mod telemetry;

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use hermes_test_support::{Postgres, Product, Reply, Server, Site, eventually, pages};
use serde_json::{Value, json};

use crate::product;

/// A deployment of the product, and the site that it fetches from.
struct Service {
    product: Product,
    site: Site,
    postgres: Option<Postgres>,
}

impl Service {
    fn alone() -> Self {
        Self { product: product(), site: Site::start(), postgres: None }
    }

    fn replicas() -> Self {
        let (product, postgres) = (product(), Postgres::start());
        let results = format!("file://{}/shared", product.folder().display());
        let product = product.with("DATABASE_URL", postgres.url()).with("RESULT_STORE_URL", results);
        Self { product, site: Site::start(), postgres: Some(postgres) }
    }

    fn with(self, name: &str, value: impl ToString) -> Self {
        Self { product: self.product.with(name, value), ..self }
    }

    fn postgres(&self) -> &Postgres {
        self.postgres.as_ref().expect("only replicas have PostgreSQL")
    }

    /// Starts the service and returns two servers: both replicas, or the only process twice.
    fn start(&self) -> [Arc<Server>; 2] {
        if self.postgres.is_none() {
            let server = Arc::new(self.product.serve());
            return [server.clone(), server];
        }
        let servers = ["one", "other"]
            .map(|name| self.product.with("DATA_DIR", self.product.folder().join(name).display()).serve());
        servers.iter().for_each(await_readiness);
        servers.map(Arc::new)
    }
}

/// Delays a site's responses until the latch is opened, so that a test can order events without sleeping.
#[derive(Clone, Default)]
struct Latch(Arc<(Mutex<bool>, Condvar)>);

impl Latch {
    fn on(site: &Site, path: &str, reply: impl Into<Reply>) -> Self {
        let (latch, reply) = (Self::default(), reply.into());
        let shared = latch.clone();
        site.route(path, move |_| {
            let (open, changed) = &*shared.0;
            drop(changed.wait_timeout_while(open.lock().unwrap(), Duration::from_secs(90), |open| !*open));
            reply.clone()
        });
        latch
    }

    fn open(&self) {
        *self.0.0.lock().unwrap() = true;
        self.0.1.notify_all();
    }
}

fn article() -> Reply {
    Reply::html(pages::article(""))
}

fn await_readiness(server: &Server) {
    assert!(eventually(|| server.get("/readyz").status == 200), "{}", server.log());
}

/// Crawls with `mode=http`, so that a slow machine cannot cause escalation to a browser.
fn fetch(server: &Server, url: &str) -> Value {
    server.crawl_with(url, json!({"mode": "http"}))
}

fn read(server: &Server, result: &Value) -> Value {
    server.call("read_crawl_result", json!({"job_id": result["job_id"]}))
}

/// Returns the sum of the samples whose name and labels start with `prefix`.
fn metric(server: &Server, prefix: &str) -> f64 {
    let text = server.get("/metrics").text();
    let samples =
        text.lines().filter(|line| line.strip_prefix("hermes_crawler_").is_some_and(|rest| rest.starts_with(prefix)));
    samples.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
}
