//! A worker's side of a lease: getting its reports through.

use std::time::Duration;

use uuid::Uuid;

use crate::store::leases::{Grant, Lease, Report};
use crate::store::spec::{Cause, Reason, Status};
use crate::store::{Store, StoreError};

/// A lease is renewed this often, which is also how soon a worker sees a cancel.
pub const HEARTBEAT: Duration = Duration::from_millis(500);

pub fn new_lease(job_id: Uuid, asks_model: bool) -> Lease {
    Lease { id: Uuid::now_v7(), job_id, asks_model }
}

/// Waits out a database that is away.
pub async fn patiently<T, F: Future<Output = Result<T, StoreError>>>(
    mut attempt: impl FnMut() -> F,
) -> Result<T, StoreError> {
    loop {
        match attempt().await {
            Err(StoreError::Away(error)) => {
                tracing::warn!(%error, "waiting for the database");
                tokio::time::sleep(HEARTBEAT).await;
            }
            result => return result,
        }
    }
}

/// Returns none if the lease is lost.
pub async fn deliver(
    store: &Store,
    lease: Lease,
    report: &Report,
) -> Result<Option<Grant>, StoreError> {
    let grant = patiently(|| store.report(lease, report)).await?;
    if let Some(reason) = &report.work.pause {
        tracing::warn!(reason = reason.message, "job paused");
    }
    Ok(grant)
}

/// Pauses a job on a fault of ours. Taking it up again unasked could repeat paid calls for ever.
pub async fn give_up(store: &Store, job_id: Uuid, error: impl std::fmt::Display) {
    tracing::error!(%job_id, %error, "a worker failed");
    let reason = Reason::new(Cause::Internal, "A worker failed unexpectedly.");
    if let Err(error) = patiently(|| store.stop_job(job_id, Status::Paused, &reason)).await {
        tracing::error!(%job_id, %error, "the job could not be paused");
    }
}
