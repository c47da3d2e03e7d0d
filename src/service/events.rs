//! Following a job. All streams on one job in a process share one reader of the database.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use uuid::Uuid;

use super::jobs::Job;
use super::{Error, Result, Service};
use crate::limits;
use crate::store::StoreError;
use crate::store::spec::Reason;

const INTERVAL: Duration = Duration::from_millis(500);

/// A job as JSON, written once for all of its streams.
type Snapshot = Arc<str>;

pub(super) struct Streams {
    room: Arc<Semaphore>,
    readers: Mutex<HashMap<Uuid, watch::Sender<Snapshot>>>,
}

impl Default for Streams {
    fn default() -> Self {
        Self { room: Arc::new(Semaphore::new(limits::EVENT_STREAMS)), readers: Mutex::default() }
    }
}

impl Streams {
    fn readers(&self) -> MutexGuard<'_, HashMap<Uuid, watch::Sender<Snapshot>>> {
        self.readers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A place under the limit on streams.
pub struct StreamPermit(#[expect(dead_code, reason = "it is held, not read")] OwnedSemaphorePermit);

fn snapshot(job: &Job) -> Result<Snapshot> {
    Ok(serde_json::to_string(job)?.into())
}

impl Service {
    pub fn stream_permit(&self) -> Option<StreamPermit> {
        Arc::clone(&self.streams.room).try_acquire_owned().ok().map(StreamPermit)
    }

    /// The job as JSON: now, and then twice a second until it stops. A slow client skips some.
    pub async fn follow(
        self: Arc<Self>,
        id: Uuid,
        permit: StreamPermit,
    ) -> Result<impl Stream<Item = Snapshot>> {
        let job = Job::from(self.job_row(id).await?);
        let first = snapshot(&job)?;
        let updates = job.status.is_active().then(|| {
            let mut readers = self.streams.readers();
            let reader = readers.entry(id).or_insert_with(|| {
                let sender = watch::Sender::new(Arc::clone(&first));
                tokio::spawn(Arc::clone(&self).read_for_streams(job, sender.clone()));
                sender
            });
            reader.subscribe()
        });
        let later = stream::unfold((updates, permit), |(updates, permit)| async {
            let mut updates = updates?;
            updates.changed().await.ok()?;
            let next = Arc::clone(&updates.borrow_and_update());
            Some((next, (Some(updates), permit)))
        });
        Ok(stream::iter([first]).chain(later))
    }

    async fn read_for_streams(self: Arc<Self>, mut job: Job, sender: watch::Sender<Snapshot>) {
        let id = job.id;
        loop {
            let exists = match self.await_job(id, INTERVAL).await {
                Ok(newer) => {
                    job = newer;
                    true
                }
                // The job goes on through a database's restart, and so do its streams.
                Err(Error::Store(error @ StoreError::Away(_))) => {
                    job.reason = Some(Reason::from(&error));
                    tokio::time::sleep(INTERVAL).await;
                    true
                }
                Err(_) => false,
            };
            let goes_on = exists && job.status.is_active();
            let next = snapshot(&job).ok().filter(|_| exists);
            // Under the lock, so that no stream joins a reader that has sent its last.
            let mut readers = self.streams.readers();
            if let Some(next) = next {
                sender.send_replace(next);
            }
            if !goes_on || sender.is_closed() || self.shutdown.is_cancelled() {
                readers.remove(&id);
                return;
            }
        }
    }
}
