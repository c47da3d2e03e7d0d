//! A ranking, and how scores become one.

use chrono::{DateTime, SubsecRound, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::corpus::Counts;
use crate::predict::{Method, Predictor};
use crate::ranker::odds::{Belief, Call, Lift, LiveTest, Odds};
use crate::ranker::{Calibration, Word};
use crate::store::spec::{Reason, Status};
use crate::validity::stats::tie_rounded;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Ranking {
    pub id: Uuid,
    /// Always `succeeded`, unless the ranking waits for a model.
    pub status: Status,
    pub predictor: Used,
    /// Best first. Empty until the ranking has succeeded.
    pub variants: Vec<Ranked>,
    /// Null for a predictor without calibration.
    pub verdict: Option<Call>,
    /// The test that would settle a ranking which is too close.
    pub live_test: Option<LiveTest>,
    /// Anything that should change how far you trust it.
    pub warnings: Vec<String>,
    /// The job that asks the model.
    pub job_id: Option<Uuid>,
    pub cost_usd: f64,
    /// Why that job is paused or has failed.
    pub reason: Option<Reason>,
    pub created_at: DateTime<Utc>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Used {
    pub name: String,
    pub kind: String,
    pub ranker_id: Option<Uuid>,
    pub model: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Ranked {
    /// The position in the request.
    pub index: usize,
    pub text: String,
    /// From 1. Tied variants share a rank.
    pub rank: usize,
    /// The predictor's own score, without live counts.
    pub score: f64,
    /// The chance that this variant truly has the best CTR. Null without calibration.
    pub win_probability: Option<f64>,
    /// Over the first variant of the request.
    pub lift: Option<Lift>,
    /// The text is far from anything the ranker was trained on, so its score counts for little.
    pub unfamiliar: bool,
    /// For a panel.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub personas: Vec<PersonaScore>,
    /// With `explain`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub words: Vec<Word>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PersonaScore {
    pub persona: String,
    /// The mean of its draws; null if none was usable.
    pub score: Option<f64>,
}

/// A variant of the request: its text as it was sent, and its counts so far.
#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub text: String,
    pub outcome: Counts,
}

pub struct Scored {
    pub score: f64,
    /// From 0 for a text unlike any in training, to 1.
    pub trust: f64,
    pub personas: Vec<PersonaScore>,
}

impl Ranking {
    /// One that has no result yet.
    pub fn new(predictor: &Predictor) -> Self {
        let ranker_id =
            if let Method::Ranker { ranker_id, .. } = predictor.method { ranker_id } else { None };
        Self {
            id: Uuid::now_v7(),
            status: Status::Queued,
            predictor: Used {
                name: predictor.name.clone(),
                kind: predictor.method.kind().to_owned(),
                ranker_id,
                model: predictor.asking().map(|asking| asking.model.id()),
            },
            variants: Vec::new(),
            verdict: None,
            live_test: None,
            warnings: Vec::new(),
            job_id: None,
            cost_usd: 0.0,
            reason: None,
            created_at: Utc::now().trunc_subsecs(3),
        }
    }

    pub fn complete(
        &mut self,
        entries: &[Entry],
        scored: Vec<Scored>,
        calibration: Option<&Calibration>,
    ) {
        let belief = |(entry, scored): (&Entry, &Scored)| Belief {
            // Equal texts share their truth, and so their counts.
            same_as: entries
                .iter()
                .position(|other| other.text.trim() == entry.text.trim())
                .unwrap_or(0),
            score: scored.score,
            trust: scored.trust,
            outcome: entry.outcome,
        };
        let beliefs: Vec<_> = entries.iter().zip(&scored).map(belief).collect();
        let odds = calibration.map(|calibration| Odds::of(&beliefs, calibration));
        let has_counts = entries.iter().any(|entry| entry.outcome.impressions > 0);
        let standing: Vec<(f64, f64)> = (0..scored.len())
            .map(|index| match odds.as_ref().filter(|_| has_counts) {
                Some(odds) => {
                    (tie_rounded(odds.win_probability[index]), tie_rounded(odds.lift[index].mean))
                }
                None => (tie_rounded(scored[index].score), 0.0),
            })
            .collect();

        let ranked =
            entries.iter().zip(scored).enumerate().map(|(index, (entry, scored))| Ranked {
                index,
                text: entry.text.clone(),
                rank: 1 + standing.iter().filter(|&&other| other > standing[index]).count(),
                score: tie_rounded(scored.score),
                win_probability: odds.as_ref().map(|odds| odds.win_probability[index]),
                lift: odds.as_ref().map(|odds| odds.lift[index]),
                unfamiliar: scored.trust < 0.5,
                personas: scored.personas,
                words: Vec::new(),
            });
        self.variants = ranked.collect();
        self.warn(has_counts, calibration);
        self.variants.sort_by_key(|variant| variant.rank);
        (self.verdict, self.live_test) =
            odds.map_or((None, None), |odds| (Some(odds.call), odds.live_test));
        self.status = Status::Succeeded;
    }

    fn warn(&mut self, has_counts: bool, calibration: Option<&Calibration>) {
        let unfamiliar = self.variants.iter().filter(|variant| variant.unfamiliar).count();
        if unfamiliar > 0 {
            self.warnings.push(format!(
                "{unfamiliar} of the {} texts {} unlike anything this ranker was trained on, as \
                 another language or gibberish would be. Such a text gets odds near even, and its \
                 score says little.",
                self.variants.len(),
                if unfamiliar == 1 { "is" } else { "are" }
            ));
        }
        let warning = match calibration {
            None if has_counts => {
                "The counts were not used, because this predictor has no calibration."
            }
            Some(calibration) if calibration.slope == 0.0 => {
                "This predictor did no better than chance on the tests it was checked on, so its \
                 scores do not move the odds."
            }
            _ => return,
        };
        self.warnings.push(warning.to_owned());
    }
}
