//! One process's work on a job's tasks that need no model. It takes them one at a time.

use std::ops::Range;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use tokio_util::sync::CancellationToken;

use super::complete::{CompleteRanking, complete};
use super::reports::{HEARTBEAT, Report, Reporter};
use super::waits::WaitLog;
use super::{RankerError, Resources, score, train};
use crate::blocking;
use crate::corpus::Package;
use crate::ranker::{Encoder, EncoderState, Scorer};
use crate::store::StoreError;
use crate::store::jobs::JobRow;
use crate::store::leases::Work;
use crate::store::spec::{Cause, Reason, Status};
use crate::store::tasks::{Task, TaskKind};

/// Why a task has no result.
pub enum Halt {
    /// The job is to pause or fail.
    Job(Status, Reason),
    /// The task goes back to the queue.
    Interrupted,
    Internal(anyhow::Error),
}

impl From<StoreError> for Halt {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Away(_) => Self::Interrupted,
            error => Self::Internal(error.into()),
        }
    }
}

impl From<RankerError> for Halt {
    fn from(error: RankerError) -> Self {
        match error {
            RankerError::Store(error) => error.into(),
            error => Self::Job(Status::Failed, Reason::new(Cause::RankerGone, error.to_string())),
        }
    }
}

/// What a task has to work with.
pub struct Context {
    pub resources: Arc<Resources>,
    pub job: JobRow,
    pub stop: CancellationToken,
    /// How much of the job's `total` is done, for a task that reports as it goes.
    pub progress: Arc<AtomicI64>,
    awaited_encoder: Mutex<Option<Encoder>>,
}

impl Context {
    pub async fn packages(&self, positions: &Range<i32>) -> Result<Vec<Package>, Halt> {
        let read = || self.resources.store.job_packages(self.job.id, positions.clone());
        let packages = self.resources.until_stored(self.job.id, read).await?;
        Ok(blocking(|| packages.parse()).await?)
    }

    pub async fn scorer(&self, encoder: Encoder) -> Result<Arc<Scorer>, Halt> {
        let awaited = || self.awaited_encoder.lock().unwrap_or_else(PoisonError::into_inner);
        *awaited() = Some(encoder);
        let scorer = self.resources.engine.scorer(encoder).await;
        *awaited() = None;
        scorer.map_err(|error| {
            Halt::Job(Status::Paused, Reason::new(Cause::EncoderUnavailable, error.to_string()))
        })
    }

    fn wait_for_encoder(&self) -> Option<Reason> {
        let encoder = (*self.awaited_encoder.lock().unwrap_or_else(PoisonError::into_inner))?;
        let status = self.resources.engine.status(encoder);
        let [done, all] = [status.downloaded_bytes, status.bytes].map(|bytes| bytes / 1_000_000);
        let doing = match status.state {
            EncoderState::Absent | EncoderState::Downloading => {
                format!("downloaded: {done} of {all} MB")
            }
            EncoderState::Downloaded | EncoderState::Loaded => "loaded".to_owned(),
        };
        Some(Reason::waiting(Cause::Busy, format!("The {encoder} encoder is being {doing}.")))
    }

    async fn perform(&self, task: &Task, rankings: &dyn CompleteRanking) -> Result<Work, Halt> {
        match task {
            Task::Score(task) => score::perform(self, task).await,
            Task::Train(task) => train::perform(self, task).await,
            Task::Complete => complete(self, rankings).await,
            Task::Ask(_) => {
                Err(Halt::Internal(anyhow::anyhow!("this lease takes no model's task")))
            }
        }
    }
}

/// Works on one job until it has no more tasks of this kind to lease, it stops, or the process does.
pub async fn work(
    resources: Arc<Resources>,
    rankings: Arc<dyn CompleteRanking>,
    job: JobRow,
    kind: TaskKind,
    shutdown: CancellationToken,
) -> anyhow::Result<()> {
    let reporter = &Reporter::new(Arc::clone(&resources), job.id, kind);
    let mut sequence = 0;
    let mut send = |report: Report| {
        sequence += 1;
        let report = Report { sequence, ..report };
        async move { reporter.send(&report).await }
    };
    // Training reports progress as it goes, and an attempt after a crash starts from nothing.
    let mut reported = job.done;
    let (stop, progress) = (shutdown.child_token(), Arc::default());
    let _stop_with_us = stop.clone().drop_guard();
    let context = Context { resources, job, stop, progress, awaited_encoder: Mutex::default() };
    let mut advance = || {
        let step = (context.progress.load(Ordering::Relaxed) - reported).max(0);
        reported += step;
        step
    };

    let (mut work, mut log) = (Work::default(), WaitLog::default());
    while !context.stop.is_cancelled() && work.stop.is_none() {
        let grant =
            send(Report { work: std::mem::take(&mut work), claim: 1, ..Report::default() }).await?;
        let Some(held) = grant.and_then(|mut grant| grant.tasks.pop()) else { break };
        let mut running = std::pin::pin!(context.perform(&held.task, &*rankings));
        let result = loop {
            if let Ok(result) = tokio::time::timeout(HEARTBEAT, &mut running).await {
                break result;
            }
            let waiting = context.wait_for_encoder();
            waiting.iter().for_each(|reason| log.note(context.job.id, reason));
            let work = Work { done: advance(), ..Work::default() };
            let grant = send(Report { work, waiting, ..Report::default() }).await?;
            if !grant.is_some_and(|grant| grant.proceed) || context.stop.is_cancelled() {
                break Err(Halt::Interrupted);
            }
        };
        match result {
            Ok(done) => {
                work = Work { finished_tasks: vec![held.id], done: done.done + advance(), ..done };
            }
            Err(Halt::Job(status, reason)) => work.stop = Some((status, Some(reason))),
            Err(Halt::Internal(error)) => return Err(error),
            Err(Halt::Interrupted) => break,
        }
    }
    send(Report { work, release: true, ..Report::default() }).await?;
    Ok(())
}
