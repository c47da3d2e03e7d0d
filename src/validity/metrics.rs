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
    /// Makes each metric's value from a function that reads that metric of a package.
    pub fn from_fn(mut value: impl FnMut(fn(&Agreement) -> Option<f64>) -> T) -> Self {
        Self {
            top1: value(|package| package.top1),
            bottom1: value(|package| package.bottom1),
            lift: value(|package| package.lift),
            kendall_tau_b: value(|package| package.kendall_tau_b),
            spearman_rho: value(|package| package.spearman_rho),
            gamma: value(|package| package.gamma),
        }
    }

    pub fn map<U>(self, change: impl Fn(T) -> U) -> PerMetric<U> {
        PerMetric {
            top1: change(self.top1),
            bottom1: change(self.bottom1),
            lift: change(self.lift),
            kendall_tau_b: change(self.kendall_tau_b),
            spearman_rho: change(self.spearman_rho),
            gamma: change(self.gamma),
        }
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
        Self::from_fn(|metric| Some(metric(&self)? - metric(&other)?))
    }

    pub fn mean(packages: &[Self]) -> Self {
        Self::from_fn(|metric| mean(packages.iter().filter_map(metric)))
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
