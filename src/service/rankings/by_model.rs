//! Rankings from a model. Each runs as a job, with a job's caps, retries and reuse.

use futures_util::TryFutureExt;
use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::basis::OddsBasis;
use super::document::{PersonaScore, Ranking, Scored};
use super::request::{Entry, RankingRequest, first_copies};
use super::stored::{self, StoredRanking};
use crate::corpus::{Package, Variant};
use crate::jobs::{CompleteRanking, Halt, plan};
use crate::predict::Predictor;
use crate::service::jobs::Job;
use crate::service::packages::CountedText;
use crate::service::{Error, Result, Service};
use crate::store::idempotency::Idempotency;
use crate::store::jobs::{Caps, JobRow, NewJob};
use crate::store::rankings::RankingRow;
use crate::store::spec::Status;
use crate::validity::calibration::Calibration;
use crate::validity::pooling::Aggregation;
use crate::validity::study::Study;

#[derive(Serialize, Deserialize)]
pub(super) struct Pending {
    ranking: StoredRanking,
    entries: Vec<Entry>,
    assumed_ctr: Option<f64>,
    /// Where release 0.1 kept what is now in the ranking's `odds_basis`.
    #[serde(skip_serializing)]
    calibration: Option<Calibration>,
}

impl Service {
    pub(super) async fn start_with_model(
        &self,
        request: &RankingRequest,
        entries: Vec<Entry>,
        mut ranking: Ranking,
        predictor: Predictor,
        caps: Caps,
        idempotency: Option<&Idempotency>,
    ) -> Result<Ranking> {
        let job = plan_job(ranking.id, request, &entries, predictor, caps)?;
        ranking.asked = asked(&entries);
        ranking.job_id = Some(job.id);
        let pending = Pending {
            ranking: ranking.clone().into(),
            entries,
            assumed_ctr: request.assumed_ctr,
            calibration: None,
        };
        let row = RankingRow {
            id: ranking.id,
            job_id: Some(job.id),
            pending: Some(serde_json::to_string(&pending)?),
            result: None,
            created_at: ranking.created_at,
        };
        self.store.insert_ranking(&row, Some(&job), idempotency).await?;
        Ok(ranking)
    }

    /// The ranking as its job now stands. Only the job's last task completes it.
    pub(super) async fn follow_job(&self, job_id: Uuid, pending: Pending) -> Result<Ranking> {
        let (job, ranking) = (self.job_row(job_id).await?, Ranking::from(pending.ranking));
        if job.status != Status::Succeeded {
            return Ok(Ranking { asked: asked(&pending.entries), ..ranking.with_state_of(job) });
        }
        // It was completed between the two reads.
        let result = self.store.ranking(ranking.id).await?.and_then(|row| row.result);
        Ok(stored::from_json(&result.ok_or(Error::NotFound("ranking"))?)?)
    }

    async fn completed_ranking(&self, job_id: Uuid) -> Result<String> {
        let (job, pending) =
            (self.job_row(job_id).await?, self.store.pending_ranking(job_id).await?);
        let pending: Pending = serde_json::from_str(&pending.ok_or(Error::NotFound("ranking"))?)?;
        let scored = scores(&self.study(&job).await?, &pending.entries)
            .ok_or_else(|| anyhow::anyhow!("a variant of a finished ranking has no score"))?;
        let mut ranking =
            Ranking { reason: None, ..Ranking::from(pending.ranking).with_state_of(job) };
        ranking.odds_basis =
            ranking.odds_basis.or(pending.calibration.map(OddsBasis::of_earlier_job));
        ranking.complete(&pending.entries, scored, pending.assumed_ctr);
        Ok(stored::to_json(&ranking)?)
    }
}

impl CompleteRanking for Service {
    fn complete(&self, job_id: Uuid) -> BoxFuture<'_, std::result::Result<String, Halt>> {
        Box::pin(self.completed_ranking(job_id).map_err(|error| match error {
            Error::Store(error) => error.into(),
            error => Halt::Internal(error.into()),
        }))
    }
}

impl Ranking {
    fn with_state_of(self, job: JobRow) -> Self {
        let Job { status, reason, warnings, cost_usd, .. } = job.into();
        Self { status, reason, warnings, cost_usd, ..self }
    }
}

pub(super) fn plan_job(
    ranking_id: Uuid,
    request: &RankingRequest,
    entries: &[Entry],
    predictor: Predictor,
    caps: Caps,
) -> Result<NewJob> {
    let mut variants: Vec<Variant> = Vec::new();
    for text in asked_texts(entries) {
        if variants.iter().all(|other| other.text != text) {
            variants.push(Variant { text: text.to_owned(), ..Variant::default() });
        }
    }
    let package = Package { key: ranking_id.to_string(), variants, ..Default::default() };
    Ok(plan::ranking(predictor, package, request.reuse.unwrap_or(true), caps)?)
}

fn asked(entries: &[Entry]) -> Vec<CountedText> {
    let counted = |entry: &Entry| {
        let counts = Some(entry.outcome).filter(|counts| counts.impressions > 0);
        let (impressions, clicks) = counts.map(|c| (c.impressions, c.clicks)).unzip();
        CountedText { text: entry.text.clone(), impressions, clicks }
    };
    entries.iter().map(counted).collect()
}

/// For each entry, the text that the model is asked about. Copies share one.
fn asked_texts(entries: &[Entry]) -> Vec<&str> {
    let firsts = first_copies(entries.iter().map(|entry| entry.text.as_str()));
    firsts.into_iter().map(|first| entries[first].text.trim()).collect()
}

fn scores(study: &Study, entries: &[Entry]) -> Option<Vec<Scored>> {
    let subject = study.predictors.first()?;
    let (answers, texts) = (subject.answers.first()?, study.packages.first()?.texts());
    let scores = answers.scores(Aggregation::Mean)?;
    let views: Vec<_> =
        (0..subject.personas.len()).map(|p| answers.persona_means(p, 0..answers.draws())).collect();
    let scored = |asked: &str| {
        let variant = texts.iter().position(|text| *text == asked)?;
        let view = |(persona, means): (&String, &Vec<Option<f64>>)| PersonaScore {
            persona: persona.clone(),
            score: means[variant],
        };
        let personas = subject.personas.iter().zip(&views).map(view).collect();
        Some(Scored { score: scores[variant], trust: 1.0, is_junk: false, personas })
    };
    asked_texts(entries).into_iter().map(scored).collect()
}
