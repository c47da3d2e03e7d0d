//! When the next call to a provider may start. All jobs in a process queue at one gate, in turn,
//! which is how they share it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, sleep, sleep_until};

use crate::providers::Provider;
use crate::store::Store;

/// Calls are booked this far ahead, and a booking is dropped once it is this late. That bounds any
/// burst while sparing the database a round trip for each call.
const BOOKING: Duration = Duration::from_millis(50);

pub struct Gate {
    pub provider: Arc<Provider>,
    store: Store,
    /// Held by whoever is next. Tokio's mutex is fair.
    turn: tokio::sync::Mutex<Booked>,
    load: Mutex<Load>,
    freed: Notify,
}

struct Booked {
    next: Instant,
    left: u32,
}

struct Load {
    in_flight: usize,
    limit: f64,
    last_cut: Instant,
    cool_until: Instant,
}

/// The right to have one call in flight.
pub struct Slot {
    pub gate: Arc<Gate>,
    pub since: Instant,
}

impl Gate {
    pub fn new(provider: Arc<Provider>, store: Store) -> Arc<Self> {
        let now = Instant::now();
        let limit = provider.max_concurrency as f64;
        Arc::new(Self {
            provider,
            store,
            turn: tokio::sync::Mutex::new(Booked { next: now, left: 0 }),
            load: Mutex::new(Load { in_flight: 0, limit, last_cut: now, cool_until: now }),
            freed: Notify::new(),
        })
    }

    /// The provider's name among all processes.
    pub fn key(&self) -> String {
        format!("{}@{}", self.provider.name, self.provider.endpoint)
    }

    fn load(&self) -> MutexGuard<'_, Load> {
        self.load.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn admit(self: Arc<Self>) -> Slot {
        let mut booked = self.turn.lock().await;
        loop {
            let (full, cool_until) = {
                let load = self.load();
                (load.in_flight >= load.limit as usize, load.cool_until)
            };
            if full {
                self.freed.notified().await;
            } else if cool_until > Instant::now() {
                sleep_until(cool_until).await;
            } else if self.keep_pace(&mut booked).await && self.load().cool_until <= Instant::now()
            {
                break;
            }
        }
        self.load().in_flight += 1;
        drop(booked);
        Slot { gate: self, since: Instant::now() }
    }

    /// Waits for this call's place under the shared rate limit. Returns false if it has none yet.
    async fn keep_pace(&self, booked: &mut Booked) -> bool {
        let Some(per_minute) = self.provider.requests_per_minute else { return true };
        let interval = Duration::from_secs(60) / per_minute;
        if booked.left == 0 || booked.next + BOOKING < Instant::now() {
            let calls = BOOKING.div_duration_f64(interval).clamp(1.0, 1_000.0) as u32;
            let Ok(wait) = self.store.book_calls(&self.key(), interval * calls).await else {
                sleep(Duration::from_millis(250)).await;
                return false;
            };
            *booked = Booked { next: Instant::now() + wait, left: calls };
        }
        if booked.next > Instant::now() {
            sleep_until(booked.next).await;
        }
        *booked = Booked { next: booked.next + interval, left: booked.left - 1 };
        true
    }

    /// What is left of a wait that the provider asked for.
    pub fn cool_down_left(&self) -> Duration {
        self.load().cool_until.saturating_duration_since(Instant::now())
    }

    pub fn cool_down(&self, wait: Duration) {
        let mut load = self.load();
        load.cool_until = load.cool_until.max(Instant::now() + wait);
    }
}

impl Slot {
    /// Lets concurrency creep back up after a cut.
    pub fn answered(&self) {
        let mut load = self.gate.load();
        let step = (1.0 / load.limit).max(0.03);
        load.limit = (load.limit + step).min(self.gate.provider.max_concurrency as f64);
    }

    /// Halves concurrency, and has every process wait if the vendor asked for that.
    pub async fn rate_limited(&self, wait: Option<Duration>) {
        {
            let mut load = self.gate.load();
            // Calls that were in flight at the last cut met the same limit, and must not cut again.
            if self.since >= load.last_cut {
                load.limit = (load.limit / 2.0).max(1.0);
                load.last_cut = Instant::now();
            }
        }
        if let Some(wait) = wait.filter(|wait| !wait.is_zero()) {
            self.gate.cool_down(wait);
            if let Err(error) = self.gate.store.start_cool_down(&self.gate.key(), wait).await {
                tracing::warn!(%error, "other processes were not told of a cool-down");
            }
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.gate.load().in_flight -= 1;
        self.gate.freed.notify_one();
    }
}
