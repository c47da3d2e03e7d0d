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

/// Conversions both ways between two structs. A field that only one of them has fails to compile.
macro_rules! convertible {
    ($a:ident, $b:ident, { $($same:ident),* } $(, $list:ident)?) => {
        convertible!($a => $b, { $($same),* } $(, $list)?);
        convertible!($b => $a, { $($same),* } $(, $list)?);
    };
    ($from:ident => $to:ident, { $($same:ident),* } $(, $list:ident)?) => {
        impl From<$from> for $to {
            fn from($from { $($same,)* $($list)? }: $from) -> Self {
                Self { $($same,)* $($list: $list.into_iter().map(Into::into).collect())? }
            }
        }
    };
}

convertible!(StoredVariant, Ranked, {
    index, text, copy_of, counts, rank, score, win_probability, lift, unfamiliar, personas, words
});
convertible!(StoredRanking, Ranking, {
    id, status, predictor, verdict, odds_basis, live_test, warnings, job_id, cost_usd, reason,
    created_at
}, variants);

pub fn to_json(ranking: &Ranking) -> serde_json::Result<String> {
    serde_json::to_string(&StoredRanking::from(ranking.clone()))
}

pub fn from_json(json: &str) -> serde_json::Result<Ranking> {
    serde_json::from_str::<StoredRanking>(json).map(Ranking::from)
}
