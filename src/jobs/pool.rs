//! The workers of one process: finds jobs with free tasks, and starts a run on each.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Semaphore;
use tokio::task::{self, JoinSet};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;
use uuid::Uuid;

use super::complete::CompleteRanking;
use super::gate::Gate;
use super::run::{Run, UNFLUSHED};
use super::{Resources, compute, reports};
use crate::store::StoreError;
use crate::store::spec::{Cause, JobKind, Reason};
use crate::store::tasks::{FreeWork, TaskKind};

const POLL: Duration = Duration::from_secs(1);
/// Calls in flight get this long to finish, inside the 30 seconds that orchestrators allow.
const DRAIN: Duration = Duration::from_secs(25);

/// Each class has its own room, so that none can be stuck behind another.
type Class = (JobKind, TaskKind);

/// How many jobs of a class a process works on at once.
fn room(class: Class) -> usize {
    match class {
        (JobKind::Ranking, _) => 64,
        (_, TaskKind::Ask) => 16,
        (_, TaskKind::Score | TaskKind::Complete) => 4,
        // It holds the features of a whole dataset in memory.
        (_, TaskKind::Train) => 1,
    }
}

struct Pool {
    resources: Arc<Resources>,
    rankings: Arc<dyn CompleteRanking>,
    gates: Vec<Arc<Gate>>,
    unflushed: Arc<Semaphore>,
    shutdown: CancellationToken,
    only: Option<Uuid>,
    runs: JoinSet<()>,
    running: HashMap<task::Id, (Uuid, Class)>,
    /// Jobs whose providers this process lacked a moment ago. A resume can change that.
    foreign: HashMap<Uuid, (Reason, Instant)>,
}

/// Works until `shutdown`, and then drains. With `only`, it leaves other jobs alone.
pub async fn work(
    resources: Arc<Resources>,
    rankings: Arc<dyn CompleteRanking>,
    only: Option<Uuid>,
    shutdown: CancellationToken,
) {
    let store = resources.store.clone();
    let mut pool = Pool {
        gates: resources.providers.all().map(|p| Gate::new(Arc::clone(p), store.clone())).collect(),
        resources,
        rankings,
        unflushed: Arc::new(Semaphore::new(UNFLUSHED)),
        shutdown: shutdown.clone(),
        only,
        runs: JoinSet::new(),
        running: HashMap::new(),
        foreign: HashMap::new(),
    };
    // Subscribed before the first look, so that nothing falls between the two.
    let mut changes = store.changes();
    while let Some(looked) = shutdown.run_until_cancelled(pool.look_for_work()).await {
        if let Err(error) = looked {
            tracing::warn!(%error, "could not look for work");
        }
        tokio::select! {
            () = shutdown.cancelled() => {}
            _ = changes.changed() => {}
            () = tokio::time::sleep(POLL) => {}
            Some(ended) = pool.runs.join_next_with_id() => {
                let id = ended.as_ref().map_or_else(task::JoinError::id, |(id, ())| *id);
                if let (Some((job_id, _)), Err(panic)) = (pool.running.remove(&id), ended) {
                    reports::give_up(&pool.resources, job_id, panic).await;
                }
            }
        }
    }
    let drain = async { while pool.runs.join_next().await.is_some() {} };
    if tokio::time::timeout(DRAIN, drain).await.is_err() {
        tracing::warn!("stopped with calls in flight; other workers will repeat them");
    }
}

impl Pool {
    async fn look_for_work(&mut self) -> Result<(), StoreError> {
        let store = self.resources.store.clone();
        for (provider, left) in store.cool_downs().await? {
            self.gates
                .iter()
                .filter(|gate| gate.key() == provider)
                .for_each(|gate| gate.cool_down(left));
        }
        // On a full disk no lease can be renewed. Reaping would throw away answers that are paid for.
        if !self.resources.waits.database_is_failing()
            && let Err(error) = store.reap_leases().await
        {
            tracing::warn!(%error, "could not free the tasks of dead workers");
        }
        self.foreign.retain(|_, (_, since)| since.elapsed() < POLL);
        let mut untaken = Vec::new();
        for free in store.free_work().await? {
            if self.only.is_none_or(|only| only == free.job_id)
                && let Some(reason) = self.take(&free).await?
                && !free.attended
            {
                untaken.push((free.job_id, reason));
            }
        }
        self.resources.waits.set_untaken(untaken);
        Ok(())
    }

    /// Starts a run on this work, or says why it cannot.
    async fn take(&mut self, free: &FreeWork) -> Result<Option<Reason>, StoreError> {
        let (job_id, class) = (free.job_id, (free.job_kind, free.kind));
        let peers = || self.running.values().filter(|run| run.1 == class);
        if peers().any(|run| run.0 == job_id) {
            return Ok(None);
        } else if free.blocked {
            let message =
                "Another job is asking the same questions. This one will take its answers.";
            return Ok(Some(Reason::waiting(Cause::Busy, message)));
        } else if peers().count() >= room(class) {
            let message = format!(
                "The workers are busy with earlier jobs; a process works on {} like this at once.",
                room(class)
            );
            return Ok(Some(Reason::waiting(Cause::Busy, message)));
        }
        if let Some((reason, _)) = self.foreign.get(&job_id).filter(|_| free.kind == TaskKind::Ask)
        {
            return Ok(Some(reason.clone()));
        }
        let Some(job) = self.resources.store.job(job_id).await? else { return Ok(None) };
        let (resources, shutdown) = (Arc::clone(&self.resources), self.shutdown.clone());
        match free.kind {
            TaskKind::Ask => {
                match Run::new(resources, &job, &self.gates, Arc::clone(&self.unflushed)) {
                    Ok(run) => self.start(job_id, class, run.work(shutdown)),
                    Err(reason) => {
                        self.foreign.insert(job_id, (reason.clone(), Instant::now()));
                        return Ok(Some(reason));
                    }
                }
            }
            TaskKind::Score | TaskKind::Train | TaskKind::Complete => {
                let rankings = Arc::clone(&self.rankings);
                self.start(
                    job_id,
                    class,
                    compute::work(resources, rankings, job, free.kind, shutdown),
                );
            }
        }
        Ok(None)
    }

    fn start(
        &mut self,
        job_id: Uuid,
        class: Class,
        run: impl Future<Output = anyhow::Result<()>> + Send + 'static,
    ) {
        let resources = Arc::clone(&self.resources);
        let supervised = async move {
            tracing::info!("work started");
            match run.await {
                Ok(()) => tracing::info!("work ended"),
                Err(error) => reports::give_up(&resources, job_id, error).await,
            }
        };
        let handle = self.runs.spawn(supervised.instrument(tracing::info_span!("job", %job_id)));
        self.running.insert(handle.id(), (job_id, class));
    }
}
