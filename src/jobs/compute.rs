//! Tasks that need no model: scoring with a ranker, a column or length, and training.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use tokio_util::sync::CancellationToken;

use super::ledger::{self, HEARTBEAT, patiently};
use super::{RankerError, Resources};
use crate::blocking;
use crate::corpus::{Package, Variant};
use crate::import::Examples;
use crate::predict::Method;
use crate::providers::Flaw;
use crate::ranker::{self, Heads, Priority, Ranker, Scorer, TrainError};
use crate::store::StoreError;
use crate::store::jobs::JobRow;
use crate::store::leases::{Report, Task, Work};
use crate::store::observations::{Observation, Recorded};
use crate::store::rankers::Trained;
use crate::store::spec::{Cause, JobKind, Reason, Status};

/// Why a task has no result.
enum Halt {
    Job(Status, Reason),
    /// It was asked to stop.
    Interrupted,
    Store(StoreError),
}

impl From<StoreError> for Halt {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

/// Works on one job until it has no more tasks to lease, it stops, or the process does.
pub async fn work(
    resources: Arc<Resources>,
    job: JobRow,
    shutdown: CancellationToken,
) -> anyhow::Result<()> {
    let store = &resources.store;
    let lease = ledger::new_lease(job.id, false);
    let mut sequence = 0..;
    let mut send = |report: Report| {
        let report = Report { sequence: sequence.next().unwrap_or_default() + 1, ..report };
        async move { ledger::deliver(store, lease, &report).await }
    };
    let stop = shutdown.child_token();
    let _stop_with_us = stop.clone().drop_guard();
    // Training reports progress as it goes, and an attempt after a crash starts from nothing.
    let (progress, mut reported) = (Arc::new(AtomicI64::new(0)), job.done);
    let mut advance = || {
        let step = (progress.load(Ordering::Relaxed) - reported).max(0);
        reported += step;
        step
    };

    let mut work = Work::default();
    while !stop.is_cancelled() {
        let grant =
            send(Report { work: std::mem::take(&mut work), claim: 1, ..Report::default() }).await?;
        let Some(task) = grant.and_then(|mut grant| grant.tasks.pop()) else { break };
        let mut running =
            std::pin::pin!(perform(&resources, &job, &task, &stop, Arc::clone(&progress)));
        let result = loop {
            if let Ok(result) = tokio::time::timeout(HEARTBEAT, &mut running).await {
                break result;
            }
            let renewal =
                Report { work: Work { done: advance(), ..Work::default() }, ..Report::default() };
            if !send(renewal).await?.is_some_and(|grant| grant.proceed) || stop.is_cancelled() {
                break Err(Halt::Interrupted);
            }
        };
        match result {
            Ok(done) => {
                work = Work { finished_tasks: vec![task.id], done: done.done + advance(), ..done };
                continue;
            }
            Err(Halt::Job(status, reason)) => {
                tracing::warn!(%status, reason = reason.message, "job stopped");
                patiently(|| store.stop_job(job.id, status, &reason)).await?;
            }
            Err(Halt::Store(error)) => return Err(error.into()),
            Err(Halt::Interrupted) => {}
        }
        break;
    }
    send(Report { work, release: true, ..Report::default() }).await?;
    Ok(())
}

async fn perform(
    resources: &Resources,
    job: &JobRow,
    task: &Task,
    stop: &CancellationToken,
    progress: Arc<AtomicI64>,
) -> Result<Work, Halt> {
    let positions = task.package..task.package + task.package_count;
    let packages = patiently(|| resources.store.job_packages(job.id, positions.clone())).await?;
    let packages = blocking(|| packages.parse()).await?;
    if job.kind == JobKind::Training {
        let (prior, scorer) = (load_ranker(resources, None).await?, load_scorer(resources).await?);
        let (total, stop) = (job.total, stop.clone());
        let proceed = move |share: f64| {
            progress.store((share * total as f64) as i64, Ordering::Relaxed);
            !stop.is_cancelled()
        };
        let min_impressions = job.spec.dataset.as_ref().map_or(1, |source| source.min_impressions);
        return blocking(move || train(packages, min_impressions, prior, &scorer, &proceed)).await;
    }
    let scores = match &job.spec.predictors[task.predictor as usize].method {
        Method::Ranker(crate::predict::FrozenRanker { ranker_id, ranker_hash, .. }) => {
            let ranker = load_ranker(resources, *ranker_id).await?;
            if ranker.hash() != ranker_hash {
                // The heads that were planned as unseen belong to the other ranker.
                let message = "The built-in ranker has changed since the job was made.";
                return Err(Halt::Job(Status::Failed, Reason::new(Cause::RankerGone, message)));
            }
            let (scorer, heads) =
                (load_scorer(resources).await?, task.heads.clone().unwrap_or_default());
            blocking(move || out_of_fold(&ranker, &scorer, &packages, &heads)).await
        }
        method => {
            let scores = |package: &Package| {
                package.variants.iter().map(|v| direct_score(method, v)).collect()
            };
            packages.iter().map(scores).collect()
        }
    };
    Ok(observed(task, scores))
}

/// The score from a predictor that only looks at the variant: `column` or `length`.
pub fn direct_score(method: &Method, variant: &Variant) -> Result<f64, Flaw> {
    match method {
        Method::Column { column } => variant.columns.get(column).copied().ok_or(Flaw::Missing),
        _ => Ok(variant.text.chars().count() as f64),
    }
}

type Scores = Vec<Vec<Result<f64, Flaw>>>;

fn out_of_fold(ranker: &Ranker, scorer: &Scorer, packages: &[Package], heads: &[i64]) -> Scores {
    let texts: Vec<&str> = packages.iter().flat_map(Package::texts).collect();
    let mut views = scorer.views(ranker, &texts, Priority::Bulk).into_iter();
    let package = |(package, &heads): (&Package, &i64)| {
        let score = |view: Result<ranker::View, _>| {
            let view = view.map_err(|_| Flaw::TooLong)?;
            ranker.score(&view, Heads::from_bits(heads)).ok_or(Flaw::SeenInTraining)
        };
        views.by_ref().take(package.variants.len()).map(score).collect()
    };
    packages.iter().zip(heads).map(package).collect()
}

fn observed(task: &Task, scores: Scores) -> Work {
    let mut work = Work::default();
    for (package, scores) in (task.package..).zip(scores) {
        for (variant, score) in (0..).zip(scores) {
            *(if score.is_ok() { &mut work.done } else { &mut work.failed }) += 1;
            let (predictor, score, flaw) = (task.predictor, score.ok(), score.err());
            let observation =
                Observation { package, predictor, variant, score, flaw, ..Observation::default() };
            work.observations.push(Recorded { observation, reusable_as: None });
        }
    }
    work
}

fn train(
    packages: Vec<Package>,
    min_impressions: u64,
    prior: Arc<Ranker>,
    scorer: &Scorer,
    proceed: &(dyn Fn(f64) -> bool + Sync),
) -> Result<Work, Halt> {
    let examples = Examples { packages, ..Examples::default() };
    match ranker::train(&examples, min_impressions, Some(prior), scorer, proceed) {
        Ok((ranker, validity)) => {
            let trained =
                Trained { file: ranker.to_bytes(), hash: ranker.hash().to_owned(), validity };
            Ok(Work { trained: Some(trained), ..Work::default() })
        }
        Err(TrainError::Interrupted) => Err(Halt::Interrupted),
        Err(error) => {
            Err(Halt::Job(Status::Failed, Reason::new(Cause::CannotTrain, error.to_string())))
        }
    }
}

async fn load_ranker(resources: &Resources, id: Option<uuid::Uuid>) -> Result<Arc<Ranker>, Halt> {
    resources.ranker(id).await.map_err(|error| match error {
        // The task goes back to the queue, and is taken up when the database answers.
        RankerError::Store(StoreError::Away(_)) => Halt::Interrupted,
        RankerError::Store(error) => Halt::Store(error),
        error => Halt::Job(Status::Failed, Reason::new(Cause::RankerGone, error.to_string())),
    })
}

async fn load_scorer(resources: &Resources) -> Result<Arc<Scorer>, Halt> {
    let scorer = resources.engine.scorer().await;
    scorer.map_err(|error| {
        Halt::Job(Status::Paused, Reason::new(Cause::EncoderUnavailable, error.to_string()))
    })
}
