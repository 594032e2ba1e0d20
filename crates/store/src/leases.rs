//! Counting locks that processes share. A lease expires unless it is renewed, so a dead holder soon frees its slot.
//! Expiry uses the database's clock, because the clocks of replicas differ.
//!
//! A waiter has a position in a queue, which is a row with a negative slot: -1 is first, then -2. Without the queue, a
//! busy process would pass a slot straight to its own next call, and other processes would never get it.

use std::borrow::Cow;
use std::time::Duration;

use ring::rand::SystemRandom;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

use crate::db::{Database, Statement, sql};
use crate::error::Error;

/// The SQL condition that a row of `leases` is in force. An expiry time that is further away than any lease lasts was
/// written before the clock was set back, and does not count.
pub(crate) const IS_HELD: &str = "expires_millis - now_millis() BETWEEN 1 AND 14000";
/// The same condition for the existing row in an `ON CONFLICT` clause.
const EXISTING_IS_HELD: &str = "leases.expires_millis - now_millis() BETWEEN 1 AND 14000";
const LIFETIME_MILLIS: i64 = 10_000;
/// A lease survives one renewal that times out, or several that fail quickly.
const RENEWAL_INTERVAL: Duration = Duration::from_secs(2);
/// This is short, because a dead process's position blocks everyone behind it.
const POSITION_MILLIS: i64 = 3000;
const POSITION_RENEWAL_INTERVAL: Duration = Duration::from_secs(1);
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

/// One slot of a lock, held until this is released or dropped.
#[derive(Debug)]
pub struct Lease {
    held: DropGuard,
    task: JoinHandle<()>,
    waited: bool,
}

impl Lease {
    /// Whether the holder had to wait for the slot.
    pub fn waited(&self) -> bool {
        self.waited
    }

    /// Releases the slot and waits until others can take it. Dropping a lease does the same without the wait.
    pub async fn release(self) {
        drop(self.held);
        let _ = self.task.await;
    }
}

#[derive(Clone, Copy, PartialEq)]
enum WhenFull {
    GiveUp,
    Wait,
}

/// The leases of one process.
#[derive(Clone)]
pub(crate) struct Leases {
    database: Database,
    tasks: TaskTracker,
    closing: CancellationToken,
}

impl Leases {
    pub fn new(database: Database) -> Leases {
        Leases { database, tasks: TaskTracker::new(), closing: CancellationToken::new() }
    }

    pub async fn try_acquire(&self, name: &str, slots: u32) -> Result<Option<Lease>, Error> {
        self.claim(name, slots, WhenFull::GiveUp).await
    }

    pub async fn acquire(&self, name: &str, slots: u32) -> Result<Lease, Error> {
        self.claim(name, slots, WhenFull::Wait).await?.ok_or_else(|| self.stopping())
    }

    /// Releases every lease.
    pub async fn close(&self) {
        self.closing.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }

    async fn claim(&self, name: &str, slots: u32, when_full: WhenFull) -> Result<Option<Lease>, Error> {
        let token = ring::rand::generate::<[u8; 16]>(&SystemRandom::new())
            .map_err(|_| Error::unavailable(self.database.name(), "the random number generator failed"))?;
        let released = self.closing.child_token();
        let held = released.clone().drop_guard();
        let (database, name, holder) =
            (self.database.clone(), name.to_owned(), format!("{:032x}", u128::from_le_bytes(token.expose())));
        let mut claim = LeaseTask { database, name, holder, slots, released, position_renewed: None };
        let (answer, answered) = oneshot::channel();
        // One task acquires, renews and releases, so a caller that is dropped during a call leaves no slot behind.
        let task = self.tasks.spawn(async move {
            let taken = claim.take(when_full).await;
            let (slot, waited) = (taken.clone().ok().flatten(), claim.position_renewed.is_some());
            let _ = answer.send(taken.map(|slot| slot.map(|_| waited)));
            if let Some(slot) = slot {
                claim.hold(slot).await;
            }
            if slot.is_some() || waited {
                claim.attempt(claim.statement("DELETE FROM leases WHERE name = $1 AND holder = $2")).await;
            }
        });
        let waited = answered.await.map_err(|_| self.stopping())??;
        Ok(waited.map(|waited| Lease { held, task, waited }))
    }

    fn stopping(&self) -> Error {
        Error::unavailable(self.database.name(), "the process is stopping")
    }
}

struct LeaseTask {
    database: Database,
    name: String,
    holder: String,
    slots: u32,
    released: CancellationToken,
    position_renewed: Option<Instant>,
}

impl LeaseTask {
    async fn take(&mut self, when_full: WhenFull) -> Result<Option<i64>, Error> {
        let began = Instant::now();
        loop {
            let slot = self.take_free_slot().await?;
            if slot.is_some() || when_full == WhenFull::GiveUp {
                return Ok(slot);
            }
            if self.position_renewed.is_none_or(|renewed| renewed.elapsed() > POSITION_RENEWAL_INTERVAL) {
                self.join_queue().await?;
            }
            // Polling slows down as the wait grows, which adds at most a tenth to the wait.
            let pause = (began.elapsed() / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            if self.released.run_until_cancelled(sleep(pause)).await.is_none() {
                return Ok(None);
            }
        }
    }

    async fn take_free_slot(&self) -> Result<Option<i64>, Error> {
        // The first free slot is 0 or follows one that has a row. If this is sent twice, our own row is there.
        let take = self.statement(format!(
            "INSERT INTO leases (name, slot, holder, expires_millis) \
            SELECT $1, free.slot, $2, now_millis() + $4 \
            FROM (SELECT 0 AS slot UNION ALL SELECT slot + 1 FROM leases WHERE name = $1 AND slot >= 0) AS free \
            WHERE free.slot < $3 AND NOT EXISTS (SELECT 1 FROM leases other \
                WHERE name = $1 AND holder <> $2 AND {IS_HELD} \
                AND (slot = free.slot OR slot < 0 AND NOT EXISTS (SELECT 1 FROM leases ours \
                    WHERE ours.name = $1 AND ours.holder = $2 AND ours.slot > other.slot))) \
            LIMIT 1 \
            ON CONFLICT (name, slot) DO UPDATE SET holder = $2, expires_millis = excluded.expires_millis \
            WHERE NOT ({EXISTING_IS_HELD}) OR leases.holder = $2 RETURNING slot",
        ));
        let take = take.integer(i64::from(self.slots)).integer(LIFETIME_MILLIS);
        // In PostgreSQL two processes can pick the same slot. The loser tries again while another is free.
        for _ in 0..self.slots {
            let taken = self.database.write_transient(take.clone()).await?;
            if let Some(slot) = self.database.decode(taken, |row| row.get("slot"))?.pop() {
                return Ok(Some(slot));
            }
            if self.slots == 1 || !self.is_open().await? {
                break;
            }
        }
        Ok(None)
    }

    /// Whether a slot is free and nobody waits.
    async fn is_open(&self) -> Result<bool, Error> {
        let select = sql(format!(
            "SELECT count(*) < $2 AND coalesce(min(slot), 0) >= 0 AS is_open FROM leases WHERE name = $1 AND {IS_HELD}"
        ));
        let select = select.text(&*self.name).integer(i64::from(self.slots));
        Ok(self.database.first(select, |row| row.get("is_open")).await? == Some(true))
    }

    /// Renews our position, or joins the end of the queue. If two join at once, one succeeds at its next renewal.
    async fn join_queue(&mut self) -> Result<(), Error> {
        let join = self.statement(
            "INSERT INTO leases (name, slot, holder, expires_millis) \
            SELECT $1, coalesce(min(slot) FILTER (WHERE holder = $2), min(slot) - 1, -1), $2, now_millis() + $3 \
            FROM leases WHERE name = $1 AND slot < 0 \
            ON CONFLICT (name, slot) DO UPDATE SET expires_millis = excluded.expires_millis WHERE leases.holder = $2",
        );
        self.position_renewed = Some(Instant::now());
        self.database.write_transient(join.integer(POSITION_MILLIS)).await.map(drop)
    }

    async fn hold(&self, slot: i64) {
        if self.position_renewed.is_some() {
            self.attempt(self.statement("DELETE FROM leases WHERE name = $1 AND holder = $2 AND slot < 0")).await;
        }
        while self.released.run_until_cancelled(sleep(RENEWAL_INTERVAL)).await.is_some() {
            // This also restores a row that was lost in an outage, unless someone else has the slot by now.
            let renew = self.statement(format!(
                "INSERT INTO leases (name, holder, slot, expires_millis) VALUES ($1, $2, $3, now_millis() + $4) \
                ON CONFLICT (name, slot) DO UPDATE SET holder = $2, expires_millis = excluded.expires_millis \
                WHERE leases.holder = $2 OR NOT ({EXISTING_IS_HELD})",
            ));
            self.attempt(renew.integer(slot).integer(LIFETIME_MILLIS)).await;
        }
    }

    /// `$1` is the name and `$2` the holder.
    fn statement(&self, text: impl Into<Cow<'static, str>>) -> Statement {
        sql(text).text(&*self.name).text(&*self.holder)
    }

    /// Runs a statement whose failure is harmless, because the row expires anyway.
    async fn attempt(&self, statement: Statement) {
        if let Err(error) = self.database.write_transient(statement).await {
            tracing::debug!(%error, "a lease was not updated");
        }
    }
}
