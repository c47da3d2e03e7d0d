//! What a queued or running job is waiting for. A worker stores its reason with its lease. The
//! reasons here have no lease to go with, or come from a database that cannot be written to.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use sqlx::types::Json;
use uuid::Uuid;

use super::Resources;
use super::reports::HEARTBEAT;
use crate::store::StoreError;
use crate::store::jobs::JobRow;
use crate::store::spec::{Cause, Reason};

/// Another process gets this long to take a job before it counts as waiting.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Waits(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// By an id of the failing attempt, since a job can have several at once.
    database: HashMap<Uuid, (Uuid, Reason)>,
    /// Jobs with tasks that no worker is on, why this process has not taken them, and since when.
    untaken: HashMap<Uuid, (Reason, Instant)>,
    log: HashMap<Uuid, WaitLog>,
}

impl Waits {
    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn database_is_failing(&self) -> bool {
        !self.known().database.is_empty()
    }

    pub(super) fn set_untaken(&self, jobs: Vec<(Uuid, Reason)>) {
        let known = &mut *self.known();
        let before = std::mem::take(&mut known.untaken);
        for (job_id, reason) in jobs {
            let since = before.get(&job_id).map_or_else(Instant::now, |(_, since)| *since);
            if since.elapsed() > GRACE {
                known.log.entry(job_id).or_default().note(job_id, &reason);
            }
            known.untaken.insert(job_id, (reason, since));
        }
        known.log.retain(|job_id, _| known.untaken.contains_key(job_id));
    }
}

/// Logs each cause of a job's waiting once a minute.
#[derive(Default)]
pub struct WaitLog(HashMap<Cause, Instant>);

impl WaitLog {
    pub fn note(&mut self, job_id: Uuid, reason: &Reason) {
        if self.0.get(&reason.code).is_none_or(|at| at.elapsed() > Duration::from_secs(60)) {
            self.0.insert(reason.code, Instant::now());
            tracing::warn!(%job_id, reason = reason.message, "job waiting");
        }
    }
}

/// Takes its entry out of [`Known::database`] however the attempt ends.
struct DatabaseWait<'a>(&'a Waits, Uuid);

impl Drop for DatabaseWait<'_> {
    fn drop(&mut self) {
        self.0.known().database.remove(&self.1);
    }
}

impl From<&StoreError> for Reason {
    fn from(error: &StoreError) -> Self {
        let what = if error.is_disk_full() { "The disk is full" } else { "The job is held up" };
        Self::waiting(Cause::Database, format!("{what}: {error}."))
    }
}

impl Resources {
    /// Gives a queued or running job its reason, if it is waiting.
    pub fn explain_wait(&self, job: &mut JobRow) {
        if !job.status.is_active() {
            return;
        }
        let full = self.store.check_room().err().map(|error| Reason::from(&error));
        let known = self.waits.known();
        let database = known.database.values().find(|(job_id, _)| *job_id == job.id);
        let silent = job.workers_silent.then(|| {
            let message = "Its worker has stopped reporting. It may have died, or be unable to \
                           write to the database.";
            Reason::waiting(Cause::NoWorker, message)
        });
        let untaken = known.untaken.get(&job.id).filter(|(_, since)| since.elapsed() > GRACE);
        job.reason = full
            .or(database.map(|(_, reason)| reason.clone()))
            .or(silent)
            .or(job.worker_waiting.take().map(|reason| reason.0))
            .or(untaken.map(|(reason, _)| reason.clone()))
            .map(Json);
    }

    /// Tries again while the database is away or full. The job says so meanwhile.
    pub(super) async fn until_stored<T, F: Future<Output = Result<T, StoreError>>>(
        &self,
        job_id: Uuid,
        mut attempt: impl FnMut() -> F,
    ) -> Result<T, StoreError> {
        let (mut wait, mut log) = (None, WaitLog::default());
        loop {
            let error = match attempt().await {
                Err(error @ StoreError::Away(_)) => error,
                result => return result,
            };
            let reason = Reason::from(&error);
            log.note(job_id, &reason);
            let wait = wait.get_or_insert_with(|| DatabaseWait(&self.waits, Uuid::now_v7()));
            self.waits.known().database.insert(wait.1, (job_id, reason));
            tokio::time::sleep(HEARTBEAT).await;
        }
    }
}
