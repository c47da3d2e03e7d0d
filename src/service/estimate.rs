//! The dry run: what a job would take, before it starts.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::jobs::{JobRequest, warnings};
use super::{Result, Service, usd};
use crate::blocking;
use crate::jobs::plan::Chosen;
use crate::jobs::reuse::{Reuse, StoredAnswers};
use crate::predict::{AnswerKeys, ModelSetup};
use crate::providers::Nanos;
use crate::ranker::Heads;
use crate::store::jobs::NewJob;
use crate::store::spec::JobSpec;
use crate::store::tasks::{AskTask, Task};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = DryRun)]
pub struct Estimate {
    pub packages: usize,
    pub observations: u64,
    #[serde(flatten)]
    pub effort: Effort,
    pub max_cost_usd: f64,
    pub max_calls: Option<i64>,
    /// Whether the expected calls and cost fit under the caps.
    pub within_caps: bool,
    pub predictors: Vec<PredictorEffort>,
    pub warnings: Vec<String>,
    pub spec: JobSpec,
}

/// Without retries.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Effort {
    pub calls: i64,
    /// Calls that are not needed, since another job has their answers.
    pub reused_calls: i64,
    /// Estimated from the length of the prompts.
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Null if a model has no known price.
    pub cost_usd: Option<f64>,
    /// If every reply used its whole token cap, as a thinking model's may.
    pub worst_cost_usd: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PredictorEffort {
    pub name: String,
    #[serde(flatten)]
    pub effort: Effort,
    /// Packages that a ranker will leave out, because all of its heads saw their story.
    pub seen_in_training: usize,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    calls: i64,
    reused: i64,
    input_tokens: u64,
    output_tokens: u64,
    likely: Nanos,
    worst: Nanos,
    unpriced: bool,
}

impl Effort {
    fn of(tallies: &[Tally]) -> Self {
        let priced = tallies.iter().all(|tally| !tally.unpriced);
        let cost = |of: fn(&Tally) -> Nanos| {
            priced.then(|| usd(tallies.iter().map(of).fold(0, Nanos::saturating_add)))
        };
        Self {
            calls: tallies.iter().map(|tally| tally.calls).sum(),
            reused_calls: tallies.iter().map(|tally| tally.reused).sum(),
            input_tokens: tallies.iter().map(|tally| tally.input_tokens).sum(),
            output_tokens: tallies.iter().map(|tally| tally.output_tokens).sum(),
            cost_usd: cost(|tally| tally.likely),
            worst_cost_usd: cost(|tally| tally.worst),
        }
    }
}

impl Service {
    pub async fn estimate_job(&self, request: &JobRequest) -> Result<Estimate> {
        let _turn = self.heavy.turn().await?;
        let (job, chosen) = self.plan_job(request).await?;
        self.estimate(job, chosen).await
    }

    pub(super) async fn estimate(&self, job: NewJob, chosen: Vec<Chosen>) -> Result<Estimate> {
        const TASKS_AT_ONCE: usize = 512;
        let job = Arc::new(job);
        let mut tallies = vec![Tally::default(); chosen.len()];
        let reuse = Reuse::of(&self.resources, &job.spec).await?;
        let calling = job.tasks.iter().filter_map(|new| match new.task {
            Task::Ask(task) => Some(task),
            Task::Score(_) | Task::Train(_) | Task::Complete => None,
        });
        for tasks in calling.collect::<Vec<_>>().chunks(TASKS_AT_ONCE) {
            let with_keys = |&task: &AskTask| {
                let (setup, texts, group) = call_group(&job, task)?;
                Some((task, reuse.keys(task.predictor, setup, &texts[group])))
            };
            let tasks: Vec<_> = tasks.iter().filter_map(with_keys).collect();
            let subjects: Vec<_> =
                tasks.iter().flat_map(|task| &task.1).map(|k| k.subject).collect();
            let stored = StoredAnswers::about(&self.store, &subjects, job.id).await?;
            let job = Arc::clone(&job);
            tallies = blocking(move || -> Result<_> {
                for (task, keys) in tasks {
                    count(&job, task, &keys, &stored, &mut tallies[task.predictor as usize])?;
                }
                Ok(tallies)
            })
            .await?;
        }

        let predictors = chosen.into_iter().enumerate().map(|(index, (predictor, ranker))| {
            let own = job.tasks.iter().filter_map(|new| match &new.task {
                Task::Score(task) if task.predictor as usize == index => task.heads.as_ref(),
                Task::Ask(_) | Task::Score(_) | Task::Train(_) | Task::Complete => None,
            });
            let heads =
                own.flatten().take(job.spec.planned_packages).map(|&bits| Heads::from_bits(bits));
            PredictorEffort {
                name: predictor.name,
                effort: Effort::of(&tallies[index..=index]),
                seen_in_training: heads
                    .filter(|&h| ranker.as_ref().is_some_and(|r| !r.can_score(h)))
                    .count(),
            }
        });
        let (effort, max_cost) = (Effort::of(&tallies), job.caps.cost.unwrap_or(0));
        let priced_cost = tallies.iter().map(|tally| tally.likely).fold(0, Nanos::saturating_add);
        Ok(Estimate {
            packages: job.spec.planned_packages,
            observations: job.total,
            max_cost_usd: usd(max_cost),
            max_calls: job.caps.calls,
            within_caps: priced_cost <= max_cost
                && job.caps.calls.is_none_or(|cap| effort.calls <= cap),
            effort,
            predictors: predictors.collect(),
            warnings: warnings(&job.spec, &[], None),
            spec: job.spec.clone(),
        })
    }
}

fn call_group(
    job: &NewJob,
    task: AskTask,
) -> Option<(&ModelSetup, Vec<&str>, std::ops::Range<usize>)> {
    let setup = job.spec.predictors[task.predictor as usize].model_setup()?;
    let texts = job.packages[task.package as usize].texts();
    let group = setup.group_from(task.variant as usize, texts.len());
    Some((setup, texts, group))
}

fn count(
    job: &NewJob,
    task: AskTask,
    keys: &[AnswerKeys],
    stored: &StoredAnswers,
    tally: &mut Tally,
) -> Result<()> {
    let Some((setup, texts, group)) = call_group(job, task) else { return Ok(()) };
    for draw in setup.draws(&texts, group)? {
        if stored.find(keys, setup, &draw, task.package).is_some() {
            tally.reused += 1;
            continue;
        }
        let usage = setup.likely_usage(&draw.prompt);
        tally.calls += 1;
        tally.input_tokens += u64::from(usage.input_tokens);
        tally.output_tokens += u64::from(usage.output_tokens);
        tally.likely = tally.likely.saturating_add(setup.model.cost(usage));
        tally.worst = tally.worst.saturating_add(setup.worst_cost(&draw.prompt));
        tally.unpriced = setup.model.price.is_none();
    }
    Ok(())
}
