//! Whether personas helped: each panel against the same model without them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::validity::bootstrap::{Estimate, MainMetrics};
use crate::validity::kind::PredictorKind;
use crate::validity::scored::{Scored, Series};
use crate::validity::summary::has_enough_stories;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PersonaEffect {
    pub panel: String,
    /// A baseline that asks the same model; if possible, about the same audience.
    pub baseline: String,
    /// The panel, on the packages that both scored.
    pub with_personas: MainMetrics,
    /// The baseline, on the same.
    pub without_personas: MainMetrics,
    /// The panel minus the baseline, paired.
    pub gain: MainMetrics,
    pub finding: PersonaFinding,
}

/// It follows the interval of the gain in τ-b.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PersonaFinding {
    Helped,
    Hurt,
    NotShown,
    TooFewPackages,
}

impl PersonaFinding {
    fn of(gain: &Estimate) -> Self {
        if !has_enough_stories(gain) {
            Self::TooFewPackages
        } else if gain.above_zero() {
            Self::Helped
        } else if gain.below_zero() {
            Self::Hurt
        } else {
            Self::NotShown
        }
    }
}

pub fn of(scored: &Scored) -> Vec<PersonaEffect> {
    let of_kind = |kind| scored.predictors.iter().filter(move |s| s.predictor.profile.kind == kind);
    let mut pairs: Vec<(&Series, &Series)> = Vec::new();
    for panel in of_kind(PredictorKind::Panel) {
        let wanted = &panel.predictor.profile;
        let (same_audience, others): (Vec<_>, Vec<_>) = of_kind(PredictorKind::Baseline)
            .filter(|baseline| baseline.predictor.profile.model == wanted.model)
            .partition(|baseline| baseline.predictor.profile.audience == wanted.audience);
        let baselines = if same_audience.is_empty() { others } else { same_audience };
        pairs.extend(baselines.into_iter().map(|baseline| (panel, baseline)));
    }
    let agreements = pairs.iter().map(|(a, b)| [&a.agreements[..], &b.agreements[..]]);
    let estimates = scored.bootstrap().side_by_side(agreements);
    let effect = |((panel, baseline), sides): (&(&Series, &Series), [MainMetrics; 3])| {
        let [with_personas, without_personas, gain] = sides;
        PersonaEffect {
            panel: panel.predictor.name.clone(),
            baseline: baseline.predictor.name.clone(),
            with_personas,
            without_personas,
            gain,
            finding: PersonaFinding::of(&gain.kendall_tau_b),
        }
    };
    pairs.iter().zip(estimates).map(effect).collect()
}
