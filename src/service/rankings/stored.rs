//! A ranking as the database holds it. Every release has to read these, so they only ever gain
//! optional fields, while the API's `Ranking` is free to change.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::basis::OddsBasis;
use super::document::{PersonaScore, Ranked, Ranking};
use crate::corpus::Counts;
use crate::predict::UsedPredictor;
use crate::ranker::Word;
use crate::ranker::odds::{Lift, LiveTest, RankingVerdict};
use crate::store::spec::{Reason, Status};

#[derive(Serialize, Deserialize)]
pub struct StoredRanking {
    id: Uuid,
    status: Status,
    predictor: UsedPredictor,
    variants: Vec<StoredVariant>,
    verdict: Option<RankingVerdict>,
    odds_basis: Option<OddsBasis>,
    live_test: Option<LiveTest>,
    warnings: Vec<String>,
    job_id: Option<Uuid>,
    cost_usd: f64,
    reason: Option<Reason>,
    created_at: DateTime<Utc>,
}

#[derive(Serialize, Deserialize)]
struct StoredVariant {
    index: usize,
    text: String,
    copy_of: Option<usize>,
    counts: Option<Counts>,
    rank: usize,
    score: f64,
    win_probability: Option<f64>,
    lift: Option<Lift>,
    unfamiliar: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    personas: Vec<PersonaScore>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    words: Vec<Word>,
}

impl From<Ranking> for StoredRanking {
    fn from(ranking: Ranking) -> Self {
        let variant = |variant: Ranked| StoredVariant {
            index: variant.index,
            text: variant.text,
            copy_of: variant.copy_of,
            counts: variant.counts,
            rank: variant.rank,
            score: variant.score,
            win_probability: variant.win_probability,
            lift: variant.lift,
            unfamiliar: variant.unfamiliar,
            personas: variant.personas,
            words: variant.words,
        };
        Self {
            variants: ranking.variants.into_iter().map(variant).collect(),
            id: ranking.id,
            status: ranking.status,
            predictor: ranking.predictor,
            verdict: ranking.verdict,
            odds_basis: ranking.odds_basis,
            live_test: ranking.live_test,
            warnings: ranking.warnings,
            job_id: ranking.job_id,
            cost_usd: ranking.cost_usd,
            reason: ranking.reason,
            created_at: ranking.created_at,
        }
    }
}

impl From<StoredRanking> for Ranking {
    fn from(stored: StoredRanking) -> Self {
        let variant = |variant: StoredVariant| Ranked {
            index: variant.index,
            text: variant.text,
            copy_of: variant.copy_of,
            counts: variant.counts,
            rank: variant.rank,
            score: variant.score,
            win_probability: variant.win_probability,
            lift: variant.lift,
            unfamiliar: variant.unfamiliar,
            personas: variant.personas,
            words: variant.words,
        };
        Self {
            variants: stored.variants.into_iter().map(variant).collect(),
            asked: Vec::new(),
            id: stored.id,
            status: stored.status,
            predictor: stored.predictor,
            verdict: stored.verdict,
            odds_basis: stored.odds_basis,
            live_test: stored.live_test,
            warnings: stored.warnings,
            job_id: stored.job_id,
            cost_usd: stored.cost_usd,
            reason: stored.reason,
            created_at: stored.created_at,
        }
    }
}

pub fn to_json(ranking: &Ranking) -> serde_json::Result<String> {
    serde_json::to_string(&StoredRanking::from(ranking.clone()))
}

pub fn from_json(json: &str) -> serde_json::Result<Ranking> {
    serde_json::from_str::<StoredRanking>(json).map(Ranking::from)
}
