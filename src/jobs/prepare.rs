//! From leased tasks to the calls that they still need.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::TryStreamExt;
use tokio::sync::OnceCell;
use uuid::Uuid;

use super::Resources;
use super::calls::ModelCall;
use super::reuse::{Reuse, StoredAnswers};
use crate::predict::{ATTEMPTS, AnswerKeys, ModelSetup};
use crate::providers::retry::Tries;
use crate::store::leases::HeldTask;
use crate::store::observations::{Observation, Place, Recorded, Selection};
use crate::store::spec::JobSpec;
use crate::store::tasks::{AskTask, Task};
use crate::store::{Store, StoreError};

#[derive(Default)]
pub struct Prepared {
    pub tasks: Vec<OpenTask>,
    pub calls: Vec<ModelCall>,
    pub reused: Vec<Recorded>,
}

/// A task that a run holds, with counts of its draws.
pub struct OpenTask {
    pub id: i32,
    pub task: AskTask,
    pub planned: usize,
    pub unsettled: usize,
    pub failed: usize,
    /// The model has given this job a usable answer about it.
    pub has_answer: bool,
}

pub struct Preparer {
    job_id: Uuid,
    spec: JobSpec,
    /// By predictor.
    pub setups: HashMap<i16, Arc<ModelSetup>>,
    reuse: OnceCell<Reuse>,
}

impl Preparer {
    pub fn new(job_id: Uuid, spec: &JobSpec) -> Self {
        let setups = (0..).zip(&spec.predictors).filter_map(|(index, predictor)| {
            Some((index, Arc::new(predictor.model_setup()?.clone())))
        });
        Self { job_id, setups: setups.collect(), spec: spec.clone(), reuse: OnceCell::new() }
    }

    pub async fn prepare(
        &self,
        resources: &Resources,
        held: &[HeldTask],
    ) -> Result<Prepared, StoreError> {
        let (store, mut prepared) = (&resources.store, Prepared::default());
        let tasks = held.iter().filter_map(|held| match held.task.0 {
            Task::Ask(task) => Some((held, task)),
            Task::Score(_) | Task::Train(_) | Task::Complete => None,
        });
        let tasks: Vec<_> = tasks.collect();
        let Some(((_, first), (_, last))) = tasks.first().zip(tasks.last()) else {
            return Ok(prepared);
        };
        let packages =
            store.job_packages(self.job_id, first.package..last.package + 1).await?.parse()?;
        let reuse = self.reuse.get_or_try_init(|| Reuse::of(resources, &self.spec)).await?;
        // A job that was deleted meanwhile has no packages, and the next report will say so.
        let planned = tasks.iter().filter_map(|&(held, task)| {
            let setup = self.setups.get(&task.predictor)?;
            let texts = packages.get((task.package - first.package) as usize)?.texts();
            let group = setup.group_from(task.variant as usize, texts.len());
            let own_keys = Arc::new(AnswerKeys::new(setup, &texts[group.clone()]));
            let all_keys = reuse.keys(task.predictor, setup, &texts[group.clone()]);
            Some((all_keys, held, task, setup, own_keys, setup.draws(&texts, group).ok()?))
        });
        let planned: Vec<_> = planned.collect();
        let subjects: Vec<_> = planned.iter().flat_map(|task| &task.0).map(|k| k.subject).collect();
        let stored = StoredAnswers::about(store, &subjects, self.job_id).await?;

        for (all_keys, held, task, setup, own_keys, draws) in planned {
            let EarlierWork { next_attempts, has_answer } = match held.attempts {
                1 => EarlierWork::default(),
                _ => earlier_work(store, self.job_id, task).await?,
            };
            let (planned, before) = (draws.len(), prepared.calls.len());
            for draw in draws {
                let attempt = next_attempts.get(&(draw.persona, draw.draw)).copied().unwrap_or(0);
                if attempt >= ATTEMPTS {
                    continue;
                }
                let earlier = stored.find(&all_keys, setup, &draw, task.package);
                let call = ModelCall {
                    task: held.id,
                    package: task.package,
                    predictor: task.predictor,
                    setup: Arc::clone(setup),
                    keys: Arc::clone(&own_keys),
                    draw,
                    attempt,
                    tries: Tries::default(),
                    is_retry: attempt > 0,
                };
                match earlier.map(|earlier| (earlier, call.read(&earlier.reply))) {
                    Some((earlier, scores @ Ok(_))) => {
                        let observation = Observation {
                            seed: earlier.seed,
                            reply: Some(earlier.reply.clone()),
                            model_version: earlier.model_version.clone(),
                            reused: true,
                            ..Observation::default()
                        };
                        prepared.reused.extend(call.observations(&scores, observation));
                    }
                    _ => prepared.calls.push(call),
                }
            }
            let unsettled = prepared.calls.len() - before;
            prepared.tasks.push(OpenTask {
                id: held.id,
                task,
                planned,
                unsettled,
                failed: 0,
                has_answer,
            });
        }
        Ok(prepared)
    }
}

/// Where the earlier holders of a task left it.
#[derive(Default)]
struct EarlierWork {
    /// By persona and draw. A draw with its answer has no attempts left.
    next_attempts: HashMap<(i16, i16), i16>,
    has_answer: bool,
}

async fn earlier_work(
    store: &Store,
    job_id: Uuid,
    task: AskTask,
) -> Result<EarlierWork, StoreError> {
    let mut work = EarlierWork::default();
    let AskTask { package, predictor, variant } = task;
    let after = Place { package, predictor, variant, persona: -1, draw: 0, attempt: 0 };
    let selection = Selection { after, last_package: package, ..Selection::ALL };
    let mut stored = std::pin::pin!(store.observations(job_id, selection));
    while let Some(seen) = stored.try_next().await?
        && (seen.predictor, seen.variant) == (task.predictor, task.variant)
    {
        let attempt = if seen.score.is_some() { ATTEMPTS } else { seen.attempt + 1 };
        work.next_attempts.insert((seen.persona, seen.draw), attempt);
        work.has_answer |= seen.score.is_some() && !seen.reused;
    }
    Ok(work)
}
