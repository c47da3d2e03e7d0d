//! Making, watching and steering jobs.

use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::page::{self, Page};
use super::{Error, Result, Service, usd};
use crate::bounded;
use crate::corpus::{Package, history};
use crate::import::Examples;
use crate::invalid::{self, Invalid, in_range};
use crate::jobs::plan::{self, Chosen, DEFAULT_RULES, Design};
use crate::jobs::{pool, remainder, resume};
use crate::predict::PredictorSpec;
use crate::ranker::Lessons;
use crate::store::idempotency::Idempotency;
use crate::store::jobs::{Caps, JobFilter, JobRow, ModelVersion, NewJob};
use crate::store::spec::{JobKind, JobSpec, Reason, Status};
use crate::validity::screen::Screen;
use crate::validity::study::Rules;
use crate::{blocking, limits};

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct JobRequest {
    pub dataset_id: Uuid,
    /// To tell it from other jobs, in lists and in its report.
    pub name: Option<String>,
    /// Defaults to the built-in ranker.
    #[schema(min_items = 1, max_items = 16)]
    pub predictors: Option<Vec<PredictorSpec>>,
    /// Score the dataset's sends against their neighbours, in place of its tests. That is the
    /// default where it has sends and no eligible test.
    pub history: Option<bool>,
    /// Which packages are scored. Defaults to `reliable`, and for a history to `all`.
    pub screen: Option<Screen>,
    /// Defaults to 5.
    #[schema(value_type = Option<bounded::Dollars>)]
    pub max_cost_usd: Option<f64>,
    /// Needed if a model has no known price, since `max_cost_usd` cannot bound that.
    #[schema(value_type = Option<bounded::Count>)]
    pub max_calls: Option<i64>,
    /// Score only this many packages, chosen at random.
    #[schema(minimum = 1, maximum = 1_000_000)]
    pub sample: Option<usize>,
    /// Decides the order of the packages, and so the sample. Defaults to 42.
    pub seed: Option<u32>,
    /// Set it to false to pay again for answers that other jobs already have.
    pub reuse: Option<bool>,
    /// The τ-b from which an effect is meaningful. Defaults to 0.10.
    #[schema(minimum = 0.01, maximum = 1)]
    pub threshold: Option<f64>,
    /// Bootstrap resamples. Defaults to 10,000.
    #[schema(minimum = 100, maximum = 100_000)]
    pub resamples: Option<usize>,
    /// Answer with the calls, tokens and cost, and start nothing.
    pub dry_run: Option<bool>,
}

/// New caps for the whole job, its spending so far included.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ResumeRequest {
    #[schema(value_type = Option<bounded::Dollars>)]
    pub max_cost_usd: Option<f64>,
    #[schema(value_type = Option<bounded::Count>)]
    pub max_calls: Option<i64>,
}

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct JobQuery {
    #[param(inline)]
    pub kind: Option<JobKind>,
    #[param(inline)]
    pub status: Option<Status>,
    pub dataset_id: Option<Uuid>,
    pub cursor: Option<Uuid>,
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Job {
    pub id: Uuid,
    pub name: Option<String>,
    pub kind: JobKind,
    pub status: Status,
    /// Why it is paused or has failed; or, while it is queued or running, what it is waiting for.
    pub reason: Option<Reason>,
    pub progress: Progress,
    /// Requests sent to models, retries included.
    pub calls: i64,
    pub retries: i64,
    pub input_tokens: i64,
    pub output_tokens: i64,
    /// From the tokens that replies reported. Models with no known price add nothing.
    pub cost_usd: f64,
    /// The most that lost replies and dead workers may have cost besides. It counts against the cap.
    pub unconfirmed_cost_usd: f64,
    /// The most calls that dead workers may have made besides.
    pub unconfirmed_calls: i64,
    pub max_cost_usd: f64,
    pub max_calls: Option<i64>,
    pub seconds_left: Option<f64>,
    /// About how many more calls it takes, without retries or reuse. Null once it is over.
    pub calls_to_finish: Option<i64>,
    /// What those would cost, at the mean cost so far. Null where that is not known.
    pub cost_to_finish_usd: Option<f64>,
    /// Settings that could not be applied, unknown prices, retiring models, and model versions that changed.
    pub warnings: Vec<String>,
    pub created_at: DateTime<Utc>,
    pub finished_at: Option<DateTime<Utc>>,
    pub spec: JobSpec,
}

/// Counts planned observations: one for each variant, persona and draw.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Progress {
    pub done: i64,
    pub failed: i64,
    pub total: i64,
    /// Those of `done` that were taken from other jobs.
    pub reused: i64,
}

impl From<JobRow> for Job {
    fn from(row: JobRow) -> Self {
        let left = (row.total - row.done - row.failed) as f64;
        let pace = row
            .pace
            .filter(|&pace| pace > 0.0 && row.status == Status::Running && row.reason.is_none());
        let remainder = remainder::of(&row);
        Self {
            id: row.id,
            name: row.name,
            kind: row.kind,
            status: row.status,
            reason: row.reason.map(|reason| reason.0),
            progress: Progress {
                done: row.done,
                failed: row.failed,
                total: row.total,
                reused: row.reused,
            },
            calls: row.calls,
            retries: row.retries,
            input_tokens: row.input_tokens,
            output_tokens: row.output_tokens,
            cost_usd: usd(row.cost_nanos),
            unconfirmed_cost_usd: usd(row.unconfirmed_nanos),
            unconfirmed_calls: row.unconfirmed_calls,
            max_cost_usd: usd(row.max_cost_nanos),
            max_calls: row.max_calls,
            seconds_left: pace.map(|pace| (left / pace).ceil()),
            calls_to_finish: remainder.as_ref().map(|remainder| remainder.calls),
            cost_to_finish_usd: remainder.and_then(|remainder| remainder.cost).map(usd),
            warnings: [warnings(&row.spec, &row.model_versions, row.finished_at), row.warnings]
                .concat(),
            created_at: row.created_at,
            finished_at: row.finished_at,
            spec: row.spec.0,
        }
    }
}

pub(super) fn warnings(
    spec: &JobSpec,
    model_versions: &[ModelVersion],
    finished_at: Option<DateTime<Utc>>,
) -> Vec<String> {
    let today = finished_at.unwrap_or_else(Utc::now).date_naive();
    let mut warnings = Vec::new();
    if spec.rules.history {
        warnings.push(
            "This compares past sends with their neighbours in time. They differ in subject as well \
             as wording, so it is no A/B result, and it flatters a choice of wording."
                .to_owned(),
        );
    }
    for (index, predictor) in spec.predictors.iter().enumerate() {
        if predictor.ranker().is_some_and(|ranker| ranker.misses_near_copies) {
            warnings.push(format!(
                "{}: this ranker was trained by copycast 0.1 and cannot recognise near-copies of its \
                 training texts, so reworded tests would flatter it. Retrain it.",
                predictor.name
            ));
        }
        let Some(setup) = predictor.model_setup() else { continue };
        let mut warn = |what: String| {
            warnings.push(format!("{}: {} {what}", predictor.name, setup.model.id()))
        };
        for setting in setup.unapplied() {
            warn(format!("takes no {setting}, so none is sent."));
        }
        if setup.model.price.is_none() {
            warn("has no known price, so only the cap on calls bounds its cost.".to_owned());
        }
        setup.model.retirement_notice(today).into_iter().for_each(&mut warn);
        let own = model_versions.iter().filter(|seen| seen.predictor as usize == index);
        let mut versions: Vec<_> = own.map(|seen| seen.version.as_str()).collect();
        versions.sort_unstable();
        if versions.len() > 1 {
            warn(format!("changed version during the job: {}.", versions.join(", ")));
        }
    }
    warnings
}

pub(super) fn caps(
    max_cost_usd: Option<f64>,
    max_calls: Option<i64>,
) -> std::result::Result<Caps, Invalid> {
    in_range("max_cost_usd", max_cost_usd.unwrap_or(0.0), 0.0..=limits::COST_USD)?;
    in_range("max_calls", max_calls.unwrap_or(0), 0..=limits::COUNT as i64)?;
    Ok(Caps { cost: max_cost_usd.map(|usd| (usd * 1e9).round() as i64), calls: max_calls })
}

impl Service {
    /// Works on jobs until `shutdown`. With `only`, it leaves other jobs alone.
    pub async fn work(self: Arc<Self>, only: Option<Uuid>, shutdown: CancellationToken) {
        pool::work(Arc::clone(&self.resources), self, only, shutdown).await;
    }

    pub(super) async fn plan_job(&self, request: &JobRequest) -> Result<(NewJob, Vec<Chosen>)> {
        let built_in = [PredictorSpec::default()];
        let predictors =
            self.resolve_all(request.predictors.as_deref().unwrap_or(&built_in)).await?;
        let name =
            request.name.as_deref().map(|name| invalid::text("name", name, limits::NAME_CHARS));
        let name = name.transpose()?.map(str::to_owned);
        in_range("sample", request.sample.unwrap_or(1), 1..=limits::ROWS)?;
        let (source, examples) = self.snapshot(request.dataset_id).await?;
        let has_no_test =
            || examples.packages.iter().all(|test| test.eligible(source.min_impressions).is_none());
        let history =
            request.history.unwrap_or_else(|| !examples.sends.is_empty() && has_no_test());
        let design = Design {
            predictors: predictors.clone(),
            rules: Rules {
                screen: request.screen.unwrap_or(if history {
                    Screen::All
                } else {
                    DEFAULT_RULES.screen
                }),
                history,
                threshold: in_range(
                    "threshold",
                    request.threshold.unwrap_or(DEFAULT_RULES.threshold),
                    0.01..=1.0,
                )?,
                resamples: in_range(
                    "resamples",
                    request.resamples.unwrap_or(DEFAULT_RULES.resamples),
                    100..=limits::RESAMPLES,
                )?,
                ..DEFAULT_RULES
            },
            seed: request.seed.map_or(plan::DEFAULT_SEED, u64::from),
            sample: request.sample,
            reuse: request.reuse.unwrap_or(true),
            caps: caps(request.max_cost_usd, request.max_calls)?,
        };
        let plan = move || {
            let packages = if history { groups_of_sends(examples)? } else { examples.packages };
            plan::evaluation(design, source, &packages)
        };
        Ok((NewJob { name, ..blocking(plan).await? }, predictors))
    }

    pub async fn create_job(
        &self,
        request: &JobRequest,
        idempotency: Option<&Idempotency>,
    ) -> Result<Job> {
        let create = async {
            let _turn = self.heavy.turn().await?;
            let (job, _) = self.plan_job(request).await?;
            self.store.insert_job(&job, idempotency).await?;
            tracing::info!(job_id = %job.id, observations = job.total, "job created");
            Ok(job.id)
        };
        self.job(self.create_once(idempotency, create).await?.id()).await
    }

    pub(super) async fn job_row(&self, id: Uuid) -> Result<JobRow> {
        let mut row = self.store.job(id).await?.ok_or(Error::NotFound("job"))?;
        self.resources.explain_wait(&mut row);
        Ok(row)
    }

    pub async fn job(&self, id: Uuid) -> Result<Job> {
        let job = Job::from(self.job_row(id).await?);
        if job.status.is_active() {
            // A job that waits for disk space cannot store that it does.
            self.check_room()?;
        }
        Ok(job)
    }

    pub async fn jobs(&self, query: JobQuery) -> Result<Page<Job>> {
        let window = page::window(query.cursor, query.limit)?;
        let filter = JobFilter {
            kind: query.kind,
            status: query.status,
            dataset_id: query.dataset_id,
            ..JobFilter::default()
        };
        let mut rows = self.store.jobs(&filter, window).await?;
        rows.iter_mut().for_each(|row| self.resources.explain_wait(row));
        Ok(Page::of(rows, window.limit, |row| row.id).map(Job::from))
    }

    /// The job once it has stopped, or as it stands after `patience`.
    pub async fn await_job(&self, id: Uuid, patience: Duration) -> Result<Job> {
        let deadline = tokio::time::Instant::now() + patience;
        let mut changes = self.changes.clone();
        loop {
            changes.mark_unchanged();
            let (job, now) = (self.job(id).await?, tokio::time::Instant::now());
            if !job.status.is_active() || now >= deadline || self.shutdown.is_cancelled() {
                return Ok(job);
            }
            _ = tokio::time::timeout_at(
                deadline.min(now + Duration::from_secs(1)),
                changes.changed(),
            )
            .await;
        }
    }

    pub async fn cancel_job(&self, id: Uuid) -> Result<Job> {
        self.store.cancel_job(id).await?;
        let job = self.job(id).await?;
        if matches!(job.status, Status::Succeeded | Status::Failed) {
            Err(already_over(&job))
        } else {
            Ok(job)
        }
    }

    pub async fn resume_job(&self, id: Uuid, request: &ResumeRequest) -> Result<Job> {
        let caps = caps(request.max_cost_usd, request.max_calls)?;
        let stopped = self.job_row(id).await?;
        let settings = resume::new_settings(&stopped, caps, &self.resources.providers)?;
        let resumed = self.store.resume_job(id, caps, settings).await?;
        let job = self.job(id).await?;
        if resumed { Ok(job) } else { Err(already_over(&job)) }
    }

    pub async fn delete_job(&self, id: Uuid) -> Result<()> {
        self.store.delete_job(id).await?.then_some(()).ok_or(Error::NotFound("job"))
    }

    pub async fn count_unfinished_jobs(&self) -> Result<Vec<(Status, i64)>> {
        Ok(self.store.count_unfinished_jobs().await?)
    }
}

/// The same groups as training is judged on, so that each lies within one fold of a trained ranker.
fn groups_of_sends(examples: Examples) -> std::result::Result<Vec<Package>, Invalid> {
    let groups = history::judged_groups(&Lessons::from(examples).packages);
    let message = "the dataset has too few sends to compare: it takes neighbours on one list, with texts that do not recur";
    if groups.is_empty() { Err(Invalid::new("history", message)) } else { Ok(groups) }
}

fn already_over(job: &Job) -> Error {
    Error::Conflict(format!("the job has already {}; make a new one", job.status))
}
