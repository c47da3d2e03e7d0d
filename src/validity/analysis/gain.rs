//! What following a predictor gains, and what it costs.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::validity::audit::Funnel;
use crate::validity::bootstrap::Estimate;
use crate::validity::metrics::picked_ctr;
use crate::validity::scored::{Scored, Series};
use crate::validity::screen::Screen;
use crate::validity::stats::mean;
use crate::validity::summary::Metrics;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct CtrGain {
    pub name: String,
    /// The mean CTR of a random pick, on the packages that the predictor scored.
    pub random_ctr: Option<f64>,
    /// The CTR of the pick minus that of a random pick.
    pub absolute: Estimate,
    /// The same as a share of the package's random CTR.
    pub relative: Estimate,
}

/// Of the predictors with the verdict `meaningful`, the one with the highest τ-b.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct BestPredictor {
    pub name: String,
    /// Null for a history, whose sends differ in more than their wording.
    pub gain: Option<BestGain>,
    /// What it costs to score one more package. Null for a model with no known price.
    pub cost_per_package_usd: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct BestGain {
    /// The packages behind `relative`. Under any screen but `all`, it overstates a usual test's gain.
    pub screen: Screen,
    /// The CTR of its pick over that of a random pick: 0.1 is 10% more.
    pub relative: Estimate,
    /// The same over all eligible packages, if it gains nothing in those that fail the screen.
    pub over_all_packages: Option<f64>,
}

pub fn ctr_gains(scored: &Scored, predictors: &[Series]) -> Vec<CtrGain> {
    let rates_of = |series: &Series| -> Vec<(usize, f64, f64)> {
        let of_case = |place: usize| {
            let ctrs = &scored.cases[place].ctrs;
            let pick = picked_ctr(series.scores[place].as_ref()?, ctrs)?;
            Some((place, pick, mean(ctrs.iter().copied())?))
        };
        (0..scored.cases.len()).filter_map(of_case).collect()
    };
    let rates: Vec<_> = predictors.iter().map(rates_of).collect();
    let gains = |&(place, pick, random): &(usize, f64, f64)| {
        (place, [Some(pick - random), (random > 0.0).then(|| pick / random - 1.0)])
    };
    let estimates =
        scored.means_of_pairs(rates.iter().map(|own| own.iter().map(gains).collect()).collect());
    let rows = predictors.iter().zip(&rates).zip(estimates);
    rows.map(|((series, rates), [absolute, relative])| CtrGain {
        name: series.predictor.name.clone(),
        random_ctr: mean(rates.iter().map(|&(_, _, random)| random)),
        absolute,
        relative,
    })
    .collect()
}

impl BestPredictor {
    /// `on_all` are the gains of the predictors that scored all eligible packages.
    pub fn of(
        scored: &Scored,
        metrics: &Metrics,
        on_all: &[CtrGain],
        funnel: Funnel,
    ) -> Option<Self> {
        let name = metrics.best()?.name.clone();
        let series = scored.predictors.iter().find(|series| series.predictor.name == name)?;
        let gain = || {
            let (screen, relative) = match on_all.iter().find(|gain| gain.name == name) {
                Some(gain) => (Screen::All, gain.relative),
                None => {
                    (scored.screen, ctr_gains(scored, std::slice::from_ref(series))[0].relative)
                }
            };
            let share = funnel.passing(screen) as f64 / funnel.eligible_packages as f64;
            BestGain { screen, relative, over_all_packages: relative.mean.map(|gain| gain * share) }
        };
        Some(Self {
            gain: (!metrics.history).then(gain),
            cost_per_package_usd: series.predictor.cost_per_package_usd,
            name,
        })
    }
}
