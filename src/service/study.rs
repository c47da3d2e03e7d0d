//! From a job's observations to a study. The database and a bundle both feed this.

use futures_util::{StreamExt, TryStreamExt};

use super::{Error, Result, Service, usd};
use crate::blocking;
use crate::corpus::Package;
use crate::predict::Predictor;
use crate::providers::Nanos;
use crate::store::jobs::JobRow;
use crate::store::observations::{BEFORE_ALL, Observation};
use crate::store::spec::{JobKind, JobSpec};
use crate::validity::pooling::Answers;
use crate::validity::study::{Profile, Study, Subject};

pub struct StudyBuilder {
    study: Study,
    /// For each predictor.
    totals: Vec<Totals>,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    cost: Nanos,
    latency_ms: u64,
}

impl StudyBuilder {
    pub fn new(spec: &JobSpec, packages: Vec<Package>, finished: usize) -> Self {
        let subject = |predictor: &Predictor| {
            let setup = predictor.model_setup();
            let planned = |package: &Package| {
                let (personas, draws) = predictor.plan(package.variants.len());
                Answers::planned(package.variants.len(), personas, draws)
            };
            Subject {
                name: predictor.name.clone(),
                personas: predictor.persona_ids(),
                rotates: setup.is_some_and(|setup| setup.listwise),
                answers: packages.iter().take(finished).map(planned).collect(),
                odds: predictor.ranker().and_then(|ranker| ranker.odds),
                profile: Profile {
                    kind: predictor.method.kind().to_owned(),
                    model: setup.map(|setup| setup.model.id()),
                    prompt: setup.map(|setup| setup.prompt.clone()),
                    cost_usd: setup.is_none_or(|setup| setup.model.price.is_some()).then_some(0.0),
                    ..Profile::default()
                },
            }
        };
        let predictors: Vec<_> = spec.predictors.iter().map(subject).collect();
        let (planned, finished) = (spec.planned_packages, finished.min(packages.len()));
        Self {
            totals: vec![Totals::default(); predictors.len()],
            study: Study { rules: spec.rules, packages, planned, finished, predictors },
        }
    }

    pub fn packages(&self) -> &[Package] {
        &self.study.packages
    }

    /// Returns false if the plan has no place for the observation, or that place is taken.
    pub fn add(&mut self, seen: &Observation) -> bool {
        let index = seen.predictor as usize;
        let Some(subject) = self.study.predictors.get_mut(index) else { return false };
        let profile = &mut subject.profile;
        if profile.model.is_some() && (seen.variant == 0 || !subject.rotates) {
            *(if seen.reused { &mut profile.reused } else { &mut profile.replies }) += 1;
            profile.unusable_replies += u64::from(seen.flaw.is_some());
            profile.input_tokens += u64::from(seen.input_tokens.unsigned_abs());
            profile.output_tokens += u64::from(seen.output_tokens.unsigned_abs());
            self.totals[index].cost += seen.cost_nanos;
            self.totals[index].latency_ms += u64::from(seen.latency_ms.unsigned_abs());
            if let Some(version) =
                seen.model_version.as_ref().filter(|v| !profile.model_versions.contains(*v))
            {
                profile.model_versions.insert(version.clone());
            }
        }
        match (subject.answers.get_mut(seen.package as usize), seen.score) {
            (Some(answers), Some(score)) => {
                answers.set(seen.variant as usize, seen.persona as usize, seen.draw as usize, score)
            }
            _ => true,
        }
    }

    pub fn finish(mut self) -> Study {
        for (subject, totals) in self.study.predictors.iter_mut().zip(self.totals) {
            let profile = &mut subject.profile;
            profile.cost_usd = profile.cost_usd.map(|_| usd(totals.cost));
            profile.mean_latency_ms =
                (profile.replies > 0).then(|| totals.latency_ms as f64 / profile.replies as f64);
        }
        self.study
    }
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
        let finished = unfinished.map_or(job.spec.planned_packages, |package| package as usize);
        let (spec, packages) =
            (job.spec.0.clone(), self.store.job_packages(job.id, 0..i32::MAX).await?);
        let mut builder = blocking(move || {
            packages.parse().map(|packages| StudyBuilder::new(&spec, packages, finished))
        })
        .await?;

        let stored = self.store.observations(job.id, BEFORE_ALL, i32::MAX, i64::MAX);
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
