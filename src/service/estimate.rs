//! The dry run: what a job would take, before it starts.

use std::sync::Arc;

use serde::Serialize;
use utoipa::ToSchema;

use super::jobs::{JobRequest, warnings};
use super::{Result, Service, usd};
use crate::blocking;
use crate::jobs::Shelf;
use crate::predict::ModelSetup;
use crate::providers::Nanos;
use crate::ranker::Heads;
use crate::store::jobs::{NewJob, NewTask};
use crate::store::spec::JobSpec;

#[derive(Debug, Serialize, ToSchema)]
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
#[derive(Debug, Serialize, ToSchema)]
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

#[derive(Debug, Serialize, ToSchema)]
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
        const TASKS_AT_ONCE: usize = 512;
        let _turn = self.heavy.turn().await?;
        let (job, chosen) = self.plan_job(request).await?;
        let job = Arc::new(job);
        let mut tallies = vec![Tally::default(); chosen.len()];
        for first in (0..job.tasks.len()).step_by(TASKS_AT_ONCE) {
            let tasks = first..job.tasks.len().min(first + TASKS_AT_ONCE);
            let subject = |task| {
                asked(&job, task).map(|(asking, texts, group)| asking.subject(&texts[group]))
            };
            let subjects: Vec<_> = job.tasks[tasks.clone()].iter().filter_map(subject).collect();
            let shelf =
                Shelf::about(&self.store, if job.spec.reuse { &subjects } else { &[] }, job.id)
                    .await?;
            let job = Arc::clone(&job);
            tallies = blocking(move || -> Result<_> {
                for task in &job.tasks[tasks] {
                    count(&job, task, &shelf, &mut tallies[task.predictor])?;
                }
                Ok(tallies)
            })
            .await?;
        }

        let predictors = chosen.into_iter().enumerate().map(|(index, (predictor, ranker))| {
            let own = job.tasks.iter().filter(|task| task.predictor == index);
            let heads = own
                .flat_map(|task| task.heads.iter().flatten())
                .map(|&bits| Heads::from_bits(bits));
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

fn asked<'a>(
    job: &'a NewJob,
    task: &NewTask,
) -> Option<(&'a ModelSetup, Vec<&'a str>, std::ops::Range<usize>)> {
    let asking = job.spec.predictors[task.predictor].asking()?;
    let texts = job.packages[task.packages.start].texts();
    let group = asking.group_from(task.variant, texts.len());
    Some((asking, texts, group))
}

fn count(job: &NewJob, task: &NewTask, shelf: &Shelf, tally: &mut Tally) -> Result<()> {
    let Some((asking, texts, group)) = asked(job, task) else { return Ok(()) };
    for draw in asking.draws(&texts, group)? {
        if shelf.find(asking, &draw, task.packages.start as i32).is_some() {
            tally.reused += 1;
            continue;
        }
        let usage = asking.likely_usage(&draw.script);
        tally.calls += 1;
        tally.input_tokens += u64::from(usage.input_tokens);
        tally.output_tokens += u64::from(usage.output_tokens);
        tally.likely = tally.likely.saturating_add(asking.model.cost(usage));
        tally.worst = tally.worst.saturating_add(asking.worst_cost(&draw.script));
        tally.unpriced = asking.model.price.is_none();
    }
    Ok(())
}
