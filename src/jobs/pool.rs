//! The workers of one process: finds jobs with free tasks, and starts a run on each.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::task::{self, JoinSet};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;
use uuid::Uuid;

use super::gate::Gate;
use super::run::{Run, UNFLUSHED};
use super::{Resources, compute, ledger};
use crate::store::StoreError;
use crate::store::leases::Waiting;
use crate::store::spec::JobKind;

const POLL: Duration = Duration::from_secs(1);
/// Calls in flight get this long to finish, inside the 30 seconds that orchestrators allow.
const DRAIN: Duration = Duration::from_secs(25);

/// Each class has its own room, so that none can be stuck behind another.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Ranking,
    Asking,
    Scoring,
    Training,
}

impl Class {
    fn of(waiting: &Waiting) -> Self {
        match waiting.kind {
            JobKind::Ranking => Self::Ranking,
            JobKind::Training => Self::Training,
            JobKind::Evaluation if waiting.asks_model => Self::Asking,
            JobKind::Evaluation => Self::Scoring,
        }
    }

    fn room(self) -> usize {
        match self {
            Self::Ranking => 64,
            Self::Asking => 16,
            Self::Scoring => 4,
            // It holds the features of a whole dataset in memory.
            Self::Training => 1,
        }
    }
}

struct Pool {
    resources: Arc<Resources>,
    gates: Vec<Arc<Gate>>,
    unflushed: Arc<Semaphore>,
    shutdown: CancellationToken,
    only: Option<Uuid>,
    runs: JoinSet<()>,
    running: HashMap<task::Id, (Uuid, Class)>,
    /// Jobs whose providers this process lacks.
    foreign: HashSet<Uuid>,
}

/// Works until `shutdown`, and then drains. With `only`, it leaves other jobs alone.
pub async fn work(resources: Arc<Resources>, only: Option<Uuid>, shutdown: CancellationToken) {
    let store = resources.store.clone();
    let mut pool = Pool {
        gates: resources.providers.all().map(|p| Gate::new(Arc::clone(p), store.clone())).collect(),
        resources,
        unflushed: Arc::new(Semaphore::new(UNFLUSHED)),
        shutdown: shutdown.clone(),
        only,
        runs: JoinSet::new(),
        running: HashMap::new(),
        foreign: HashSet::new(),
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
                    ledger::give_up(&store, job_id, panic).await;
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
        store.reap_leases().await?;
        for waiting in store.waiting_work().await? {
            let (job_id, class) = (waiting.job_id, Class::of(&waiting));
            let peers: Vec<_> = self.running.values().filter(|run| run.1 == class).collect();
            if peers.len() >= class.room()
                || peers.iter().any(|run| run.0 == job_id)
                || self.only.is_some_and(|only| only != job_id)
                || (waiting.asks_model && self.foreign.contains(&job_id))
            {
                continue;
            }
            let Some(job) = store.job(job_id).await? else { continue };
            let shutdown = self.shutdown.clone();
            if !waiting.asks_model {
                self.start(
                    job_id,
                    class,
                    compute::work(Arc::clone(&self.resources), job, shutdown),
                );
            } else if let Some(run) =
                Run::new(store.clone(), &job, &self.gates, Arc::clone(&self.unflushed))
            {
                self.start(job_id, class, run.work(shutdown));
            } else {
                tracing::warn!(%job_id, "left to other workers: its provider is not configured here");
                self.foreign.insert(job_id);
            }
        }
        Ok(())
    }

    fn start(
        &mut self,
        job_id: Uuid,
        class: Class,
        run: impl Future<Output = anyhow::Result<()>> + Send + 'static,
    ) {
        let store = self.resources.store.clone();
        let supervised = async move {
            tracing::info!("work started");
            match run.await {
                Ok(()) => tracing::info!("work ended"),
                Err(error) => ledger::give_up(&store, job_id, error).await,
            }
        };
        let handle = self.runs.spawn(supervised.instrument(tracing::info_span!("job", %job_id)));
        self.running.insert(handle.id(), (job_id, class));
    }
}
