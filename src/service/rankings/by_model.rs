//! Rankings from a model. Each runs as a job, with a job's caps, retries and reuse.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::RankingRequest;
use super::document::{Entry, PersonaScore, Ranking, Scored};
use crate::blocking;
use crate::corpus::Package;
use crate::invalid::Invalid;
use crate::jobs::plan;
use crate::predict::Predictor;
use crate::ranker::Calibration;
use crate::service::jobs::Job;
use crate::service::packages::{checked_variants, distinct};
use crate::service::{Result, Service};
use crate::store::idempotency::Idempotency;
use crate::store::jobs::Caps;
use crate::store::rankings::RankingRow;
use crate::store::spec::{Cause, JobKind, Reason, Status};
use crate::validity::pooling::Aggregation;
use crate::validity::study::Study;
use crate::validity::summary::FEWEST_PACKAGES;

#[derive(Serialize, Deserialize)]
pub(super) struct Pending {
    ranking: Ranking,
    entries: Vec<Entry>,
    calibration: Option<Calibration>,
}

impl Service {
    pub(super) async fn start_with_model(
        &self,
        request: &RankingRequest,
        entries: Vec<Entry>,
        predictor: Predictor,
        caps: Caps,
        idempotency: Option<&Idempotency>,
    ) -> Result<Ranking> {
        let calibration = match request.validated_by {
            Some(job_id) => Some(self.calibration(job_id, &predictor).await?),
            None => None,
        };
        let mut ranking = Ranking::new(&predictor);
        let variants =
            distinct(checked_variants(&request.variants, 2)?).into_iter().map(Into::into).collect();
        let package = Package { key: ranking.id.to_string(), variants, faulty_window: false };
        let job = plan::ranking(predictor, package, request.reuse.unwrap_or(true), caps)?;
        ranking.job_id = Some(job.id);
        let pending = Pending { ranking, entries, calibration };
        let row = RankingRow {
            id: pending.ranking.id,
            job_id: Some(job.id),
            pending: Some(serde_json::to_string(&pending)?),
            result: None,
            created_at: pending.ranking.created_at,
        };
        self.store.insert_ranking(&row, Some(&job), idempotency).await?;
        Ok(pending.ranking)
    }

    /// The ranking as its job now stands. Once that has ended, the result is kept.
    pub(super) async fn follow_job(&self, job_id: Uuid, pending: Pending) -> Result<Ranking> {
        let row = self.job_row(job_id).await?;
        let study =
            if row.status == Status::Succeeded { Some(self.study(&row).await?) } else { None };
        let Job { status, reason, warnings, cost_usd, .. } = row.into();
        let mut ranking = Ranking { status, reason, warnings, cost_usd, ..pending.ranking };
        let Some(study) = study else { return Ok(ranking) };
        if let Some(scored) = scores(&study, &pending.entries) {
            ranking.complete(&pending.entries, scored, pending.calibration.as_ref());
        } else {
            let message = "A variant got fewer than 80% of its answers, so there is no ranking.";
            (ranking.status, ranking.reason) =
                (Status::Failed, Some(Reason::new(Cause::UnusableReplies, message)));
        }
        self.store.finish_ranking(ranking.id, &ranking).await?;
        Ok(ranking)
    }

    async fn calibration(&self, job_id: Uuid, predictor: &Predictor) -> Result<Calibration> {
        let refuse = |message: &str| Invalid::new("validated_by", message);
        let job = self.store.job(job_id).await?;
        let job =
            job.filter(|job| job.kind == JobKind::Evaluation && job.status == Status::Succeeded);
        let job = job.ok_or_else(|| refuse("must name an evaluation job that has succeeded"))?;
        let same = |other: &Predictor| {
            other.asking().zip(predictor.asking()).is_some_and(|(a, b)| a.is_like(b))
        };
        let index = job.spec.predictors.iter().position(same).ok_or_else(|| {
            refuse("that job has no predictor with the same model, prompt, panel, draws and temperature")
        })?;
        let _turn = self.heavy.turn().await?;
        let study = self.study(&job).await?;
        let fit = move || {
            let answers = &study.predictors[index].answers;
            let scores =
                |place: usize| answers.get(place).and_then(|a| a.scores(Aggregation::Mean));
            let tests: Vec<_> = study
                .packages
                .iter()
                .enumerate()
                .map(|(place, p)| (p.outcomes(), scores(place)))
                .collect();
            let enough = tests.iter().filter(|test| test.1.is_some()).count() >= FEWEST_PACKAGES;
            enough.then(|| Calibration::fit(&tests))
        };
        Ok(blocking(fit).await.ok_or_else(|| refuse("that job scored fewer than 30 packages"))?)
    }
}

fn scores(study: &Study, entries: &[Entry]) -> Option<Vec<Scored>> {
    let subject = study.predictors.first()?;
    let (answers, texts) = (subject.answers.first()?, study.packages.first()?.texts());
    let scores = answers.scores(Aggregation::Mean)?;
    let views: Vec<_> =
        (0..subject.personas.len()).map(|p| answers.persona_means(p, 0..answers.draws())).collect();
    let scored = |entry: &Entry| {
        let variant = texts.iter().position(|text| *text == entry.text.trim())?;
        let view = |(persona, means): (&String, &Vec<Option<f64>>)| PersonaScore {
            persona: persona.clone(),
            score: means[variant],
        };
        let personas = subject.personas.iter().zip(&views).map(view).collect();
        Some(Scored { score: scores[variant], trust: 1.0, personas })
    };
    entries.iter().map(scored).collect()
}
