//! The metrics served at `/metrics`. No label contains a URL or a host, so the number of series is small and fixed.

use hermes_core::{Event, Load, Tier};
use prometheus::core::Collector;
use prometheus::{HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge, Opts, Registry, TextEncoder};

const FETCH_BUCKETS: [f64; 11] = [0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 90.0];

pub struct Metrics {
    registry: Registry,
    crawls: IntCounterVec,
    cache_hits: IntCounter,
    fetch_seconds: HistogramVec,
    escalations: IntCounter,
    challenges: IntCounter,
    queued: IntGauge,
    pages: IntGauge,
    browser_restarts: IntCounter,
}

impl Metrics {
    pub fn new() -> Self {
        let registry = Registry::new_custom(Some("hermes_crawler".to_owned()), None).expect("the prefix is valid");
        let counter = |name, help| registered(&registry, IntCounter::new(name, help));
        let gauge = |name, help| registered(&registry, IntGauge::new(name, help));
        let crawls = Opts::new("crawls_total", "Crawls answered, including cache hits.");
        let fetch =
            HistogramOpts::new("fetch_seconds", "Duration of one attempt at a tier.").buckets(FETCH_BUCKETS.to_vec());
        let metrics = Self {
            crawls: registered(&registry, IntCounterVec::new(crawls, &["status", "error_code"])),
            cache_hits: counter("cache_hits_total", "Crawls answered from the cache."),
            fetch_seconds: registered(&registry, HistogramVec::new(fetch, &["tier"])),
            escalations: counter("escalations_total", "Escalations to a higher tier."),
            challenges: counter("challenges_total", "Challenges that only a person can solve."),
            queued: gauge("queued_crawls", "Crawls waiting for a slot."),
            pages: gauge("browser_pages", "Open browser pages."),
            browser_restarts: counter("browser_restarts_total", "Browser restarts."),
            registry,
        };
        // Create the common series at zero, because `rate()` misses the first event of a series that did not exist.
        metrics.crawls.with_label_values(&["SUCCESS", ""]);
        for tier in Tier::ALL {
            metrics.fetch_seconds.with_label_values(&[tier.name()]);
        }
        metrics
    }

    pub fn record(&self, event: &Event<'_>) {
        match event {
            Event::Attempted(attempt) => {
                self.fetch_seconds.with_label_values(&[attempt.tier.name()]).observe(attempt.millis as f64 / 1000.0);
            }
            Event::Escalated => self.escalations.inc(),
            Event::Challenged => self.challenges.inc(),
            Event::Answered(outcome, _) => {
                let code = outcome.result.as_ref().err().map_or("", |failure| failure.kind.code());
                self.crawls.with_label_values(&[outcome.status(), code]).inc();
                if outcome.result.as_ref().is_ok_and(|page| page.cached) {
                    self.cache_hits.inc();
                }
            }
        }
    }

    /// Returns all metrics in the Prometheus text format.
    pub fn render(&self, load: &Load) -> String {
        self.queued.set(load.queued as i64);
        self.pages.set(load.pages as i64);
        self.browser_restarts.inc_by(load.browser_restarts.saturating_sub(self.browser_restarts.get()));
        TextEncoder::new().encode_to_string(&self.registry.gather()).expect("writing to a string cannot fail")
    }
}

fn registered<M: Collector + Clone + 'static>(registry: &Registry, metric: prometheus::Result<M>) -> M {
    let metric = metric.expect("the metric's name is valid");
    registry.register(Box::new(metric.clone())).expect("the metric's name is unique");
    metric
}
