//! The use cases. The API, the pages and the command line all go through these.

pub mod bundle;
pub mod comparison;
pub mod datasets;
mod error;
pub mod estimate;
pub mod events;
pub mod experiments;
mod export;
pub mod jobs;
pub mod keys;
mod merging;
pub mod observations;
pub mod packages;
pub mod page;
pub mod panels;
mod patterns;
mod predictors;
pub mod rankers;
pub mod rankings;
pub mod results;
pub mod scores;
pub mod scoring;
pub mod sends;
mod study;
pub mod uploads;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

pub use error::{Error, Result};

use crate::config::Config;
use crate::jobs::Resources;
use crate::providers::{Model, Nanos};
use crate::store::idempotency::{Earlier, Idempotency};
use crate::store::{Store, StoreError};
use crate::validity::calibration::Calibration;

pub struct Service {
    pub resources: Arc<Resources>,
    /// Cancelled when the process is to stop, which ends long waits early.
    pub shutdown: CancellationToken,
    store: Store,
    config: Config,
    /// Where uploads and bundles are spooled. The system's own folder is often in memory.
    scratch_dir: PathBuf,
    changes: watch::Receiver<()>,
    keys: tokio::sync::Mutex<keys::KeyCache>,
    /// What a finished job says of each of its predictors, with the stories behind that.
    calibrations: quick_cache::sync::Cache<(Uuid, usize), (Calibration, usize)>,
    streams: events::Streams,
    counts: experiments::counts::CountsWriter,
    /// For requests that hold a dataset or a study in memory.
    heavy: Limiter,
    /// For requests that run the encoder.
    encoding: Limiter,
    /// For those that run it for long, a step at a time.
    long_encoding: Limiter,
    uploading: Limiter,
}

/// Serves a few requests at once, lets a few more wait, and turns the rest away.
struct Limiter {
    serving: Arc<Semaphore>,
    waiting: Semaphore,
}

impl Limiter {
    const PATIENCE: Duration = Duration::from_secs(20);

    fn new(serving: usize, waiting: usize) -> Self {
        Self { serving: Arc::new(Semaphore::new(serving)), waiting: Semaphore::new(waiting) }
    }

    async fn turn(&self) -> Result<OwnedSemaphorePermit> {
        let _place = self.waiting.try_acquire().map_err(|_| Error::Busy)?;
        let turn = tokio::time::timeout(Self::PATIENCE, Arc::clone(&self.serving).acquire_owned());
        turn.await.ok().and_then(std::result::Result::ok).ok_or(Error::Busy)
    }
}

/// What a POST with an `Idempotency-Key` came to.
enum Created<T> {
    Now(T),
    Earlier(Uuid),
}

impl Created<Uuid> {
    fn id(self) -> Uuid {
        let (Self::Now(id) | Self::Earlier(id)) = self;
        id
    }
}

impl Service {
    pub fn new(resources: Resources, config: Config, scratch_dir: PathBuf) -> Arc<Self> {
        let store = resources.store.clone();
        let changes = store.changes();
        Arc::new(Self {
            resources: Arc::new(resources),
            shutdown: CancellationToken::new(),
            keys: tokio::sync::Mutex::new(keys::KeyCache::new(changes.clone())),
            changes,
            counts: experiments::counts::CountsWriter::start(store.clone()),
            store,
            config,
            scratch_dir,
            calibrations: quick_cache::sync::Cache::new(1_000),
            streams: events::Streams::default(),
            heavy: Limiter::new(2, 64),
            encoding: Limiter::new(4, 64),
            long_encoding: Limiter::new(2, 64),
            uploading: Limiter::new(8, 32),
        })
    }

    pub async fn check_ready(&self) -> Result<()> {
        self.check_room()?;
        Ok(self.store.ping().await?)
    }

    pub fn check_room(&self) -> Result<()> {
        Ok(self.store.check_room()?)
    }

    pub fn models(&self) -> Vec<Model> {
        self.resources.providers.models()
    }

    async fn create_once<T>(
        &self,
        idempotency: Option<&Idempotency>,
        create: impl Future<Output = Result<T>>,
    ) -> Result<Created<T>> {
        if let Some(id) = self.created_earlier(idempotency).await? {
            return Ok(Created::Earlier(id));
        }
        match create.await {
            Err(taken @ Error::Store(StoreError::KeyTaken)) => {
                self.created_earlier(idempotency).await?.map(Created::Earlier).ok_or(taken)
            }
            created => created.map(Created::Now),
        }
    }

    async fn created_earlier(&self, idempotency: Option<&Idempotency>) -> Result<Option<Uuid>> {
        let Some(idempotency) = idempotency else { return Ok(None) };
        let Some(earlier) = self.store.earlier_request(&idempotency.key).await? else {
            return Ok(None);
        };
        check_repeat(&earlier, idempotency)?;
        Ok(Some(earlier.resource_id))
    }

    fn scratch_file(&self) -> Result<std::fs::File> {
        Ok(tempfile::tempfile_in(&self.scratch_dir)?)
    }
}

/// A key that has been used may come again only with the same request.
fn check_repeat(earlier: &Earlier, idempotency: &Idempotency) -> Result<()> {
    if earlier.request_hash == idempotency.request_hash {
        return Ok(());
    }
    let message = "was already used for a different request; use a new key";
    Err(crate::invalid::Invalid::new("Idempotency-Key", message).into())
}

fn usd(nanos: Nanos) -> f64 {
    nanos as f64 / 1e9
}
