//! A worker's reports. One transaction stores its work, settles its spending, renews its lease,
//! and grants more tasks and more budget.

use std::sync::Arc;
use std::time::Duration;

use uuid::Uuid;

use super::Resources;
use super::budget::{self, Decision, FundsRequest};
use crate::providers::Nanos;
use crate::store::StoreError;
use crate::store::leases::{Funds, HeldTask, Lease, OpenReport, Overruns, Work};
use crate::store::spec::{Cause, Reason, Status};
use crate::store::tasks::TaskKind;

/// A lease is renewed this often, which is also how soon a worker sees a cancel.
pub const HEARTBEAT: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Report {
    /// Counts from 1. A report may be sent again until it is answered.
    pub sequence: i64,
    pub work: Work,
    pub funds: FundsRequest,
    /// Tasks that the worker knows it holds.
    pub held: Vec<i32>,
    /// How many more it would take.
    pub claim: i64,
    /// Why it is making no progress.
    pub waiting: Option<Reason>,
    /// This is the last report: the lease ends, and unfinished tasks go back to the queue.
    pub release: bool,
}

#[derive(Default)]
pub struct Grant {
    /// False once the job has stopped.
    pub proceed: bool,
    pub funds: Funds,
    pub tasks: Vec<HeldTask>,
    /// What the job may still spend.
    pub nanos_left: Nanos,
    /// As reported by all of the job's workers, past and present.
    pub overruns: Overruns,
}

enum Applied {
    Granted(Grant),
    LeaseLost,
    /// Another job claimed the same question at the same moment, and nothing was stored.
    Collided,
}

#[derive(Clone)]
pub struct Reporter {
    pub resources: Arc<Resources>,
    lease: Lease,
}

impl Reporter {
    pub fn new(resources: Arc<Resources>, job_id: Uuid, kind: TaskKind) -> Self {
        Self { resources, lease: Lease { id: Uuid::now_v7(), job_id, kind } }
    }

    /// Returns none if the lease is lost or the job is gone; nothing is stored then.
    pub async fn send(&self, report: &Report) -> Result<Option<Grant>, StoreError> {
        loop {
            match self.resources.until_stored(self.lease.job_id, || self.apply(report)).await? {
                Applied::Granted(grant) => return Ok(Some(grant)),
                Applied::LeaseLost => return Ok(None),
                Applied::Collided => {}
            }
        }
    }

    async fn apply(&self, report: &Report) -> Result<Applied, StoreError> {
        let opened = self.resources.store.open_report(self.lease, report.sequence).await?;
        let Some(mut open) = opened else { return Ok(Applied::LeaseLost) };
        let nothing = Work::default();
        let work = if open.is_repeat { &nothing } else { &report.work };
        let balance = open.settle(work).await?;
        let mut proceed = balance.status.is_active();
        let was_last =
            !work.finished_tasks.is_empty() && open.finish_tasks(&work.finished_tasks).await?;
        if was_last && self.lease.kind != TaskKind::Complete {
            open.queue_completion().await?;
            proceed = false;
        } else if let Some((status, reason)) = &work.stop {
            stop(&mut open, *status, reason.as_ref()).await?;
            proceed = false;
        }
        let mut grant = Grant {
            proceed,
            nanos_left: balance.left.nanos,
            overruns: balance.overruns.clone(),
            ..Grant::default()
        };
        if report.release {
            open.release(!report.held.is_empty()).await?;
            return Ok(Applied::Granted(grant));
        }

        let pause = match budget::decide(&balance, &report.funds) {
            _ if !proceed => None,
            Decision::Wait => None,
            Decision::Pause(reason) => Some(reason),
            Decision::Grant(funds) => {
                let claimed = open.claim(report.claim, &report.held).await?;
                let Some(tasks) = claimed else { return Ok(Applied::Collided) };
                let deadly = deadly(self.lease.kind, &tasks);
                if deadly.is_none() {
                    (grant.funds, grant.tasks) = (funds, tasks);
                }
                deadly
            }
        };
        if let Some(reason) = pause {
            stop(&mut open, Status::Paused, Some(&reason)).await?;
            grant.proceed = false;
        }
        open.renew(report.funds.keep + grant.funds, report.waiting.as_ref()).await?;
        Ok(Applied::Granted(grant))
    }
}

async fn stop(
    open: &mut OpenReport,
    status: Status,
    reason: Option<&Reason>,
) -> Result<(), StoreError> {
    if let Some(reason) = reason {
        tracing::warn!(%status, reason = reason.message, "job stopped");
    }
    open.stop_job(status, reason).await
}

/// A task that exhausts memory would otherwise kill every process that takes it, for ever.
fn deadly(kind: TaskKind, tasks: &[HeldTask]) -> Option<Reason> {
    let most = match kind {
        TaskKind::Score | TaskKind::Train | TaskKind::Complete => 3,
        // These need little memory, and are more likely to die beside such a task than to be one.
        TaskKind::Ask => 5,
    };
    let losses = tasks.iter().map(|task| task.losses).max().filter(|&losses| losses >= most)?;
    let message = format!(
        "{losses} workers died while they held the same task of this job. It may need more \
         memory than they have."
    );
    Some(Reason::new(Cause::WorkersDied, message))
}

/// Pauses a job on a fault of ours. Taking it up again unasked could repeat paid calls for ever.
pub async fn give_up(resources: &Resources, job_id: Uuid, error: impl std::fmt::Display) {
    tracing::error!(%job_id, %error, "a worker failed");
    let reason = Reason::new(Cause::Internal, "A worker failed unexpectedly.");
    let pause = || resources.store.stop_job(job_id, Status::Paused, &reason);
    if let Err(error) = resources.until_stored(job_id, pause).await {
        tracing::error!(%job_id, %error, "the job could not be paused");
    }
}
