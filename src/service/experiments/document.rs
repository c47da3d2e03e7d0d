//! An experiment as the API shows it.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::experiment::{EndedBy, Ending};
use crate::invalid::excerpt;
use crate::predict::UsedPredictor;
use crate::ranker::odds::Lift;
use crate::store::experiments::StoredExperiment;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Experiment {
    pub id: Uuid,
    pub test_id: Option<String>,
    /// It is valid however often it is read, and final once it is not `continue`.
    pub decision: Decision,
    /// The index of the variant to use. Null while the decision is `continue`.
    pub winner: Option<usize>,
    pub ended_by: Option<EndedBy>,
    /// The decision in plain words.
    pub summary: String,
    /// About how many more impressions, over all variants, it takes to end. Null once it has.
    pub impressions_needed: Option<u64>,
    /// In the order of the request.
    pub variants: Vec<ExperimentVariant>,
    /// Counts from 0, and rises whenever the shares change.
    pub period: usize,
    pub predictor: UsedPredictor,
    /// What the frozen prediction's odds rest on.
    pub odds_rest_on: Option<String>,
    pub ranking_id: Option<Uuid>,
    /// The dataset that gets the result, and the package that it became there.
    pub dataset_id: Option<Uuid>,
    pub package_id: Option<Uuid>,
    pub created_at: DateTime<Utc>,
    pub finished_at: Option<DateTime<Utc>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Continue,
    Winner,
    NoDifference,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ExperimentVariant {
    pub index: usize,
    pub text: String,
    /// The part of new traffic that should see it.
    pub share: f64,
    /// From the prediction and the counts together. It sets the shares; it is no reason to stop.
    pub win_probability: f64,
    /// By the frozen prediction alone. Null if that gave no odds, or the variant came later.
    pub predicted_win_probability: Option<f64>,
    /// Over the first variant, corrected for period.
    pub lift: Lift,
    pub impressions: u64,
    pub clicks: u64,
}

impl From<StoredExperiment> for Experiment {
    fn from(stored: StoredExperiment) -> Self {
        let StoredExperiment { test, texts, origin, .. } = stored;
        let (odds, predicted) = (test.odds(), test.prediction.chances().unwrap_or_default());
        let impressions_needed = test.impressions_needed(&odds);
        let variant = |(index, text): (usize, String)| ExperimentVariant {
            index,
            text,
            share: test.shares()[index],
            win_probability: odds.win_probability[index],
            predicted_win_probability: predicted.get(index).copied(),
            lift: odds.lift[index],
            impressions: test.total(index).impressions,
            clicks: test.total(index).clicks,
        };
        let variants: Vec<_> = texts.into_iter().enumerate().map(variant).collect();
        Self {
            id: stored.id,
            test_id: stored.test_id,
            decision: match test.ending.map(|ending| ending.cause) {
                None => Decision::Continue,
                Some(EndedBy::Evidence) => Decision::Winner,
                Some(EndedBy::SmallGain | EndedBy::Stop) => Decision::NoDifference,
            },
            winner: test.ending.map(|ending| ending.winner),
            ended_by: test.ending.map(|ending| ending.cause),
            summary: summary(test.ending, &variants, impressions_needed),
            impressions_needed,
            variants,
            period: test.periods.len() - 1,
            predictor: origin.predictor,
            odds_rest_on: origin.odds_rest_on,
            ranking_id: origin.ranking_id,
            dataset_id: stored.dataset_id,
            package_id: stored.package_id,
            created_at: stored.created_at,
            finished_at: stored.finished_at,
        }
    }
}

fn summary(ending: Option<Ending>, variants: &[ExperimentVariant], needed: Option<u64>) -> String {
    let Some(Ending { cause, winner }) = ending else {
        let has_begun = variants.iter().any(|variant| variant.impressions > 0);
        return match variants.iter().find(|variant| has_begun && variant.impressions == 0) {
            Some(unseen) => format!(
                "Keep going. Nothing can be decided until {} has been shown too.",
                excerpt(&unseen.text)
            ),
            None => format!("Keep going, for about {} more impressions.", needed.unwrap_or(0)),
        };
    };
    let text = excerpt(&variants[winner].text);
    match cause {
        EndedBy::Evidence => {
            format!("Use {text}: the counts show that it beats every other variant.")
        }
        EndedBy::SmallGain => format!("Use {text}: no other variant can be more than 5% better."),
        EndedBy::Stop => {
            format!("It was stopped before the counts could tell. {text} is the best guess.")
        }
    }
}
