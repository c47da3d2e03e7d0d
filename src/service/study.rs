//! From a job's observations to a study. The database and a bundle both feed this.

use futures_util::{StreamExt, TryStreamExt};

use super::{Error, Result, Service, usd};
use crate::blocking;
use crate::corpus::Package;
use crate::predict::{ModelSetup, Predictor, Scoring};
use crate::providers::Nanos;
use crate::store::jobs::JobRow;
use crate::store::observations::{Observation, Selection};
use crate::store::spec::{JobKind, JobSpec};
use crate::validity::pooling::Answers;
use crate::validity::stats::mean;
use crate::validity::study::{ModelUsage, Profile, StudiedPredictor, Study};

pub struct StudyBuilder {
    study: Study,
    /// For each predictor.
    totals: Vec<Totals>,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    cost: Nanos,
    latency_ms: u64,
    calls_per_package: f64,
}

impl StudyBuilder {
    /// Every task about the first `finished` packages is done.
    pub fn new(spec: &JobSpec, packages: Vec<Package>, finished: usize) -> Self {
        let free_scored_all = spec.rules.free_predictors_score_all && finished >= packages.len();
        let planned = spec.planned_packages;
        let finished = finished.min(planned).min(packages.len());
        let studied = |predictor: &Predictor| {
            let has_all = free_scored_all && predictor.model_setup().is_none();
            let scored = if has_all { &packages } else { &packages[..finished] };
            unanswered(predictor, scored, planned)
        };
        let predictors: Vec<_> = spec.predictors.iter().map(studied).collect();
        let totals = |predictor: &Predictor| Totals {
            calls_per_package: predictor
                .model_setup()
                .map_or(0.0, |setup| calls_per_package(setup, &packages[..finished])),
            ..Totals::default()
        };
        Self {
            totals: spec.predictors.iter().map(totals).collect(),
            study: Study { rules: spec.rules, packages, planned, finished, predictors },
        }
    }

    pub fn packages(&self) -> &[Package] {
        &self.study.packages
    }

    /// Returns false if the plan has no place for the observation, or that place is taken.
    pub fn add(&mut self, seen: &Observation) -> bool {
        let index = seen.predictor as usize;
        let Some(studied) = self.study.predictors.get_mut(index) else { return false };
        let usage = &mut studied.profile.usage;
        if studied.profile.model.is_some() && (seen.variant == 0 || !studied.rotates) {
            *(if seen.reused { &mut usage.reused } else { &mut usage.replies }) += 1;
            usage.unusable_replies += u64::from(seen.flaw.is_some());
            usage.input_tokens += u64::from(seen.input_tokens.unsigned_abs());
            usage.output_tokens += u64::from(seen.output_tokens.unsigned_abs());
            self.totals[index].cost += seen.cost_nanos;
            self.totals[index].latency_ms += u64::from(seen.latency_ms.unsigned_abs());
            if let Some(version) =
                seen.model_version.as_ref().filter(|v| !usage.model_versions.contains(*v))
            {
                usage.model_versions.insert(version.clone());
            }
        }
        match (studied.answers.get_mut(seen.package as usize), seen.score) {
            (Some(answers), Some(score)) => {
                answers.set(seen.variant as usize, seen.persona as usize, seen.draw as usize, score)
            }
            _ => true,
        }
    }

    pub fn finish(mut self) -> Study {
        for (studied, totals) in self.study.predictors.iter_mut().zip(self.totals) {
            let usage = &mut studied.profile.usage;
            usage.cost_usd = usage.cost_usd.map(|_| usd(totals.cost));
            usage.mean_latency_ms =
                (usage.replies > 0).then(|| totals.latency_ms as f64 / usage.replies as f64);
            // What the job paid for a usable reply says more than the estimate from a prompt.
            let usable = usage.replies.saturating_sub(usage.unusable_replies);
            if let Some(cost) = usage.cost_usd.filter(|_| usable > 0) {
                studied.cost_per_package_usd =
                    Some(cost / usable as f64 * totals.calls_per_package);
            }
        }
        self.study
    }
}

/// A predictor with a place for each of its answers about `scored`. Observations fill those, but for
/// the direct scores of packages after the `planned` ones, which are filled in here.
fn unanswered(predictor: &Predictor, scored: &[Package], planned: usize) -> StudiedPredictor {
    let places = |package: &Package| {
        let (personas, draws) = predictor.plan(package.variants.len());
        Answers::planned(package.variants.len(), personas, draws)
    };
    let mut answers: Vec<Answers> = scored.iter().map(places).collect();
    if let Scoring::Direct(direct) = predictor.method.scoring() {
        for (package, answers) in scored.iter().zip(&mut answers).skip(planned) {
            for (index, variant) in package.variants.iter().enumerate() {
                if let Ok(score) = direct.of(variant) {
                    answers.set(index, 0, 0, score);
                }
            }
        }
    }
    let setup = predictor.model_setup();
    StudiedPredictor {
        name: predictor.name.clone(),
        personas: predictor.personas().iter().map(|persona| persona.id.clone()).collect(),
        rotates: setup.is_some_and(|setup| setup.listwise),
        answers,
        odds: predictor.ranker().and_then(|ranker| ranker.odds),
        cost_per_package_usd: setup.map_or(Some(0.0), |setup| likely_cost(setup, scored)),
        profile: Profile {
            kind: predictor.method.kind(),
            model: setup.map(|setup| setup.model.id()),
            audience: predictor.audience().map(str::to_owned),
            prompt: setup.map(|setup| setup.prompt.clone()),
            usage: ModelUsage {
                cost_usd: setup.is_none_or(|setup| setup.model.price.is_some()).then_some(0.0),
                ..ModelUsage::default()
            },
        },
    }
}

fn calls_per_package(setup: &ModelSetup, packages: &[Package]) -> f64 {
    let calls = |size| (setup.groups(size).count() * setup.voices() * setup.draws_for(size)) as f64;
    mean(packages.iter().map(|package| calls(package.variants.len()))).unwrap_or(0.0)
}

/// The cost of a usual package, from the length of the first prompt. None without a price.
fn likely_cost(setup: &ModelSetup, packages: &[Package]) -> Option<f64> {
    let texts = packages.first().filter(|_| setup.model.price.is_some())?.texts();
    let draws = setup.draws(&texts, setup.group_from(0, texts.len())).ok()?;
    let call = setup.model.cost(setup.likely_usage(&draws.first()?.prompt));
    Some(usd(call) * calls_per_package(setup, packages))
}

impl Service {
    pub(super) async fn evaluation(&self, id: uuid::Uuid) -> Result<JobRow> {
        let job = self.job_row(id).await?;
        let elsewhere = match job.kind {
            JobKind::Evaluation => return Ok(job),
            JobKind::Ranking => "a ranking has no outcomes to compare with",
            JobKind::Training => "the validity of a trained ranker is at /v1/rankers",
        };
        Err(Error::Conflict(format!("this job is no evaluation: {elsewhere}")))
    }

    pub(super) async fn study(&self, job: &JobRow) -> Result<Study> {
        Ok(self.study_while(job, (), |(), _| Ok(())).await?.0)
    }

    /// Reads the study, and passes each observation to `each` too, off the async threads.
    pub(super) async fn study_while<S: Send + 'static>(
        &self,
        job: &JobRow,
        mut state: S,
        each: fn(&mut S, &Observation) -> Result<()>,
    ) -> Result<(Study, S)> {
        // Read first: whatever is finished by now will be whole in the observations read below.
        let unfinished = self.store.first_unfinished_package(job.id).await?;
        let finished = unfinished.map_or(usize::MAX, |package| package as usize);
        let (spec, packages) =
            (job.spec.0.clone(), self.store.job_packages(job.id, 0..i32::MAX).await?);
        let mut builder = blocking(move || {
            packages.parse().map(|packages| StudyBuilder::new(&spec, packages, finished))
        })
        .await?;

        let stored = self.store.observations(job.id, Selection::ALL);
        let mut batches = std::pin::pin!(stored.try_chunks(4_096));
        while let Some(batch) = batches.next().await {
            let batch = batch.map_err(|failure| failure.1)?;
            (builder, state) = blocking(move || -> Result<_> {
                for observation in &batch {
                    builder.add(observation);
                    each(&mut state, observation)?;
                }
                Ok((builder, state))
            })
            .await?;
        }
        Ok((builder.finish(), state))
    }
}
