//! Agreement between predicted scores and real CTRs within one package.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::stats::{correlation, max, mean, min, ranks, tie_rounded};

/// One value for each metric of the protocol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PerMetric<T> {
    /// The predicted best has the best real CTR, averaged over tied picks.
    pub top1: T,
    /// The predicted worst has the worst real CTR, averaged over tied picks.
    pub bottom1: T,
    /// (CTR of the pick − worst) / (best − worst).
    pub lift: T,
    pub kendall_tau_b: T,
    pub spearman_rho: T,
    /// Goodman and Kruskal's gamma, which the paper prints as Kendall's τ. It rewards ties.
    pub gamma: T,
}

impl<T> PerMetric<T> {
    pub fn from_array(values: [T; 6]) -> Self {
        let [top1, bottom1, lift, kendall_tau_b, spearman_rho, gamma] = values;
        Self { top1, bottom1, lift, kendall_tau_b, spearman_rho, gamma }
    }

    pub fn into_array(self) -> [T; 6] {
        [self.top1, self.bottom1, self.lift, self.kendall_tau_b, self.spearman_rho, self.gamma]
    }
}

/// A package's metrics. One that is undefined there is absent, and does not count toward its mean.
pub type Agreement = PerMetric<Option<f64>>;

impl Agreement {
    pub fn of(scores: &[f64], ctrs: &[f64]) -> Self {
        let scores: Vec<f64> = scores.iter().map(|&s| tie_rounded(s)).collect();
        let (best, worst) = (max(ctrs), min(ctrs));
        let hit = |pick: f64, target: f64| {
            mean(picked(&scores, pick, ctrs).map(|ctr| f64::from(ctr == target)))
        };
        let (top1, bottom1) = (hit(max(&scores), best), hit(min(&scores), worst));
        if best == worst {
            return Self { top1, bottom1, ..Self::default() };
        }

        let [mut net, mut decided, mut scores_differ, mut ctrs_differ] = [0.0; 4];
        for a in 0..scores.len() {
            for b in 0..a {
                let (predicted, real) = (sign(scores[a], scores[b]), sign(ctrs[a], ctrs[b]));
                net += predicted * real;
                decided += (predicted * real).abs();
                scores_differ += predicted.abs();
                ctrs_differ += real.abs();
            }
        }
        let tau =
            if scores_differ > 0.0 { net / (scores_differ * ctrs_differ).sqrt() } else { 0.0 };
        let ranked = ranks(&scores).into_iter().zip(ranks(ctrs)).map(|(x, y)| (1.0, x, y));
        Self {
            top1,
            bottom1,
            lift: picked_ctr(&scores, ctrs).map(|ctr| (ctr - worst) / (best - worst)),
            kendall_tau_b: Some(tau),
            spearman_rho: Some(correlation(ranked).unwrap_or(0.0)),
            gamma: (decided > 0.0).then(|| net / decided),
        }
    }

    /// The paired difference, where both sides have a value.
    pub fn minus(self, other: Self) -> Self {
        let (ours, theirs) = (self.into_array(), other.into_array());
        Self::from_array(std::array::from_fn(|metric| Some(ours[metric]? - theirs[metric]?)))
    }

    pub fn mean(packages: &[Self]) -> Self {
        let of = |metric: usize| mean(packages.iter().filter_map(|p| p.into_array()[metric]));
        Self::from_array(std::array::from_fn(of))
    }
}

/// The real CTR of the predicted best, averaged over tied picks.
pub fn picked_ctr(scores: &[f64], ctrs: &[f64]) -> Option<f64> {
    mean(picked(scores, max(scores), ctrs))
}

/// The expected `top1` of a random pick.
pub fn random_top1(ctrs: &[f64]) -> f64 {
    let best = max(ctrs);
    ctrs.iter().filter(|&&ctr| ctr == best).count() as f64 / ctrs.len() as f64
}

fn picked<'a>(scores: &'a [f64], pick: f64, ctrs: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
    scores.iter().zip(ctrs).filter(move |(score, _)| **score == pick).map(|(_, &ctr)| ctr)
}

fn sign(a: f64, b: f64) -> f64 {
    f64::from(a > b) - f64::from(a < b)
}
