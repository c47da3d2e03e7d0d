//! From leased tasks to the calls that they still need.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::TryStreamExt;
use uuid::Uuid;

use super::calls::Call;
use crate::predict::{ATTEMPTS, Draw, ModelSetup};
use crate::providers::retry::Tries;
use crate::store::leases::Task;
use crate::store::observations::{Observation, Recorded, Reusable};
use crate::store::{Store, StoreError};

/// Answers that other jobs paid for, by request key.
#[derive(Default)]
pub struct Shelf(HashMap<Uuid, Vec<Reusable>>);

impl Shelf {
    pub async fn about(store: &Store, subjects: &[i64], job_id: Uuid) -> Result<Self, StoreError> {
        let mut shelf = Self::default();
        for answer in store.reusable(subjects, job_id).await? {
            shelf.0.entry(answer.request_key).or_default().push(answer);
        }
        Ok(shelf)
    }

    pub fn find(&self, asking: &ModelSetup, draw: &Draw, package: i32) -> Option<&Reusable> {
        if self.0.is_empty() {
            return None;
        }
        // A retry's seed in a job with another number of draws may be some other draw's seed here.
        let own_seed = |seed: i32| (seed - asking.seed(draw, 0)) % i32::from(draw.of) == 0;
        let answers = self.0.get(&asking.request_key(draw))?.iter();
        // A text that several packages share takes the answer it had in the same place before.
        answers.filter(|a| a.seed.is_none_or(own_seed)).min_by_key(|a| a.package != package)
    }
}

#[derive(Default)]
pub struct Prepared {
    /// Each task, with the number of its draws that are in `calls`.
    pub tasks: Vec<(i32, usize)>,
    pub calls: Vec<Call>,
    pub reused: Vec<Recorded>,
}

/// What a worker needs to know about a job that asks models.
pub struct Brief {
    pub job_id: Uuid,
    pub reuse: bool,
    /// By predictor.
    pub askings: HashMap<i16, Arc<ModelSetup>>,
}

pub async fn prepare(store: &Store, brief: &Brief, tasks: &[Task]) -> Result<Prepared, StoreError> {
    let mut prepared = Prepared::default();
    let (Some(first), Some(last)) = (tasks.first(), tasks.last()) else { return Ok(prepared) };
    let packages =
        store.job_packages(brief.job_id, first.package..last.package + 1).await?.parse()?;
    // A job that was deleted meanwhile has no packages, and the next report will say so.
    let planned = tasks.iter().filter_map(|task| {
        let asking = brief.askings.get(&task.predictor)?;
        let texts = packages.get((task.package - first.package) as usize)?.texts();
        let group = asking.group_from(task.variant as usize, texts.len());
        let subject = asking.subject(&texts[group.clone()]);
        Some((task, asking, subject, asking.draws(&texts, group).ok()?))
    });
    let planned: Vec<_> = planned.collect();
    let subjects: Vec<i64> = planned.iter().map(|(_, _, subject, _)| *subject).collect();
    let shelf = if brief.reuse {
        Shelf::about(store, &subjects, brief.job_id).await?
    } else {
        Shelf::default()
    };

    for (task, asking, subject, draws) in planned {
        let next_attempts = next_attempts(store, brief.job_id, task).await?;
        let before = prepared.calls.len();
        for draw in draws {
            let attempt = next_attempts.get(&(draw.persona, draw.draw)).copied().unwrap_or(0);
            if attempt >= ATTEMPTS {
                continue;
            }
            let earlier = shelf.find(asking, &draw, task.package);
            let call = Call {
                task: task.id,
                package: task.package,
                predictor: task.predictor,
                asking: Arc::clone(asking),
                subject,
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
                    prepared.reused.extend(call.observations(&scores, observation, None));
                }
                _ => prepared.calls.push(call),
            }
        }
        prepared.tasks.push((task.id, prepared.calls.len() - before));
    }
    Ok(prepared)
}

/// Where an earlier holder of the task left each draw. One with its answer has no attempts left.
async fn next_attempts(
    store: &Store,
    job_id: Uuid,
    task: &Task,
) -> Result<HashMap<(i16, i16), i16>, StoreError> {
    let mut next = HashMap::new();
    if task.attempts > 1 {
        let start = (task.package, task.predictor, task.variant, -1, 0, 0);
        let mut stored = std::pin::pin!(store.observations(job_id, start, task.package, i64::MAX));
        while let Some(seen) = stored.try_next().await?
            && (seen.predictor, seen.variant) == (task.predictor, task.variant)
        {
            let attempt = if seen.score.is_some() { ATTEMPTS } else { seen.attempt + 1 };
            next.insert((seen.persona, seen.draw), attempt);
        }
    }
    Ok(next)
}
