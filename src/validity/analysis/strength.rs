//! RQ2: validity against the strength of the real effect, over all eligible packages.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::validity::bootstrap::Estimate;
use crate::validity::metrics::{Agreement, random_top1};
use crate::validity::scored::{OnSomeCases, Scored, Series};
use crate::validity::stats::{mean, tie_rounded};
use crate::validity::study::Case;

const BINS: usize = 5;
/// Edges of the bins of p, from no evidence to overwhelming. A one-sided p is at most 0.5.
const EDGES: [f64; BINS + 1] = [0.5, 0.3, 0.15, 0.05, 0.005, 0.0];

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Strength {
    pub name: String,
    /// Spearman's correlation of 1 − p with each package's `top1`.
    pub with_top1: Estimate,
    /// The same with each package's Spearman ρ.
    pub with_spearman_rho: Estimate,
    pub bins: Vec<Bin>,
}

/// The packages whose p is at least `p_from` and below `p_to`. The first bin includes 0.5.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Bin {
    pub p_from: f64,
    pub p_to: f64,
    pub random_top1: Option<f64>,
    pub top1: Estimate,
    pub kendall_tau_b: Estimate,
}

pub fn of(scored: &Scored) -> Vec<Strength> {
    let Scored { cases, predictors, .. } = scored;
    let both_metrics = |series: &Series| {
        [points(cases, series, |p| p.top1), points(cases, series, |p| p.spearman_rho)]
    };
    let correlations = scored.correlations(predictors.iter().flat_map(both_metrics).collect());

    let binned: Vec<_> = predictors.iter().flat_map(|series| binned(cases, series)).collect();
    let chance =
        |bin: &OnSomeCases<_>| mean(bin.iter().map(|&(place, _)| random_top1(&cases[place].ctrs)));
    let chances: Vec<_> = binned.iter().map(chance).collect();
    let bins = (0..BINS).cycle().zip(chances).zip(scored.means_of_pairs(binned));
    let mut bins = bins.map(|((index, random_top1), [top1, kendall_tau_b])| Bin {
        p_from: EDGES[index + 1],
        p_to: EDGES[index],
        random_top1,
        top1,
        kendall_tau_b,
    });
    let rows = predictors.iter().zip(correlations.as_chunks().0);
    rows.map(|(series, &[with_top1, with_spearman_rho])| Strength {
        name: series.predictor.name.clone(),
        with_top1,
        with_spearman_rho,
        bins: bins.by_ref().take(BINS).collect(),
    })
    .collect()
}

/// The strength of each package's result, with one of its metrics.
fn points(
    cases: &[Case],
    series: &Series,
    metric: fn(&Agreement) -> Option<f64>,
) -> OnSomeCases<(f64, f64)> {
    let point = |(place, case): (usize, &Case)| {
        // −p ranks as 1 − p does, without rounding the smallest values together.
        let strength = -case.evidence.p_one_sided?;
        Some((place, (strength, tie_rounded(metric(&series.agreements[place])?))))
    };
    cases.iter().enumerate().filter_map(point).collect()
}

/// For each bin of p, the `top1` and τ-b of its packages.
fn binned(cases: &[Case], series: &Series) -> [OnSomeCases<[Option<f64>; 2]>; BINS] {
    let mut bins: [OnSomeCases<_>; BINS] = Default::default();
    for (place, (case, found)) in cases.iter().zip(&series.agreements).enumerate() {
        if let Some(p) = case.evidence.p_one_sided.filter(|_| found.top1.is_some()) {
            let bin = EDGES[1..].iter().filter(|&&edge| p < edge).count();
            bins[bin].push((place, [found.top1, found.kendall_tau_b]));
        }
    }
    bins
}
