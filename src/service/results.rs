//! What can be read from a job's observations. Nothing here calls a model.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::jobs::Job;
use super::page::{self, Page};
use super::{Result, Service, export};
use crate::invalid::{Invalid, in_range};
use crate::store::jobs::{JobFilter, JobRow};
use crate::store::spec::{JobKind, Status};
use crate::validity::analysis::{Analysis, Options};
use crate::validity::bootstrap::Estimate;
use crate::validity::kind::PredictorKind;
use crate::validity::pooling::Aggregation;
use crate::validity::scored::Scored;
use crate::validity::screen::Screen;
use crate::validity::study::Study;
use crate::validity::summary::{Metrics, Verdict};
use crate::{blocking, limits};

#[derive(Clone, Copy, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct StudyQuery {
    /// The job's own screen, which is the default, or a narrower one.
    #[param(inline)]
    pub screen: Option<Screen>,
    /// How panels are pooled. Defaults to `mean`.
    #[param(inline)]
    pub aggregation: Option<Aggregation>,
    /// How many disagreements an analysis lists for each pair of predictors. Defaults to 20.
    #[param(maximum = 2000)]
    pub examples: Option<usize>,
}

impl StudyQuery {
    pub(super) fn options(self, scored: Screen) -> std::result::Result<Options, Invalid> {
        let screen = self.screen.unwrap_or(scored);
        if screen < scored {
            let message = format!(
                "this job scored only {scored} packages; run one with \"screen\": \"{screen}\""
            );
            return Err(Invalid::new("screen", message));
        }
        let examples = in_range(
            "examples",
            self.examples.unwrap_or(Options::DEFAULT_EXAMPLES),
            0..=limits::EXAMPLES,
        )?;
        Ok(Options { screen, aggregation: self.aggregation.unwrap_or_default(), examples })
    }
}

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct ResultQuery {
    /// As `provider/model`.
    pub model: Option<String>,
    #[param(inline)]
    pub kind: Option<PredictorKind>,
    pub dataset_id: Option<Uuid>,
    pub cursor: Option<Uuid>,
    /// Counts jobs, each of which gives a row for each of its predictors.
    pub limit: Option<usize>,
}

/// One predictor on one dataset.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ResultRow {
    pub job_id: Uuid,
    pub job_name: Option<String>,
    pub dataset_id: Option<Uuid>,
    pub dataset: Option<String>,
    pub screen: Screen,
    pub name: String,
    pub kind: PredictorKind,
    pub model: Option<String>,
    pub prompt: Option<String>,
    pub random_top1: Option<f64>,
    pub top1: Estimate,
    pub kendall_tau_b: Estimate,
    pub gamma: Estimate,
    pub lift: Estimate,
    pub verdict: Verdict,
    pub cost_usd: Option<f64>,
}

fn metrics_of(study: &Study, options: Options) -> Metrics {
    Metrics::of(&Scored::under(study, options.screen, options.aggregation))
}

impl Service {
    async fn compute<T: Send + 'static>(
        &self,
        job: &JobRow,
        query: StudyQuery,
        from: impl FnOnce(&Study, Options) -> T + Send + 'static,
    ) -> Result<T> {
        let options = query.options(job.spec.rules.screen)?;
        let turn = self.heavy.turn().await?;
        let study = self.study(job).await?;
        // The turn goes with the work, which carries on even if the client has gone.
        Ok(blocking(move || (from(&study, options), turn).0).await)
    }

    pub async fn metrics(&self, id: Uuid, query: StudyQuery) -> Result<Metrics> {
        self.compute(&self.evaluation(id).await?, query, metrics_of).await
    }

    pub async fn analysis(&self, id: Uuid, query: StudyQuery) -> Result<(Job, Analysis)> {
        let job = self.evaluation(id).await?;
        let analysis = self.compute(&job, query, Analysis::of).await?;
        Ok((job.into(), analysis))
    }

    pub async fn scores_csv(&self, id: Uuid, query: StudyQuery) -> Result<Vec<u8>> {
        Ok(self.compute(&self.evaluation(id).await?, query, export::scores).await??)
    }

    /// Every finished evaluation's predictors, under the job's own screen.
    pub async fn results(&self, query: ResultQuery) -> Result<Page<ResultRow>> {
        let window = page::window(query.cursor, query.limit)?;
        let filter = JobFilter {
            kind: Some(JobKind::Evaluation),
            status: Some(Status::Succeeded),
            dataset_id: query.dataset_id,
            predictor_kind: query.kind.map(|kind| kind.to_string()),
            model: query.model,
        };
        let jobs = Page::of(self.store.jobs(&filter, window).await?, window.limit, |job| job.id);
        let Page { data, next_cursor } = jobs.then(|job| self.result_rows(job)).await?;
        let wanted = |row: &ResultRow| {
            query.kind.is_none_or(|kind| kind == row.kind)
                && (filter.model.is_none() || filter.model == row.model)
        };
        Ok(Page { data: data.into_iter().flatten().filter(wanted).collect(), next_cursor })
    }

    async fn result_rows(&self, job: JobRow) -> Result<Vec<ResultRow>> {
        if let Some(rows) = job.results.as_ref().and_then(|kept| Vec::deserialize(kept).ok()) {
            return Ok(rows);
        }
        let (job_id, job_name, source) = (job.id, job.name.clone(), job.spec.dataset.clone());
        let tabulate = move |study: &Study, asked: Options| -> Vec<_> {
            let metrics = metrics_of(study, asked);
            let rows =
                study.predictors.iter().zip(metrics.predictors).map(|(studied, valid)| ResultRow {
                    job_id,
                    job_name: job_name.clone(),
                    dataset_id: source.as_ref().map(|source| source.id),
                    dataset: source.as_ref().map(|source| source.name.clone()),
                    screen: asked.screen,
                    name: valid.name,
                    kind: studied.profile.kind,
                    model: studied.profile.model.clone(),
                    prompt: studied.profile.prompt.clone(),
                    random_top1: valid.random_top1,
                    top1: valid.metrics.top1,
                    kendall_tau_b: valid.metrics.kendall_tau_b,
                    gamma: valid.metrics.gamma,
                    lift: valid.metrics.lift,
                    verdict: valid.verdict,
                    cost_usd: studied.profile.usage.cost_usd,
                });
            rows.collect()
        };
        let rows = self.compute(&job, StudyQuery::default(), tabulate).await?;
        self.store.save_results(job_id, &rows).await?;
        Ok(rows)
    }
}
