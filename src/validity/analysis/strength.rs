//! RQ2: validity against the strength of the real effect, over all eligible packages.

use serde::Serialize;
use utoipa::ToSchema;

use crate::validity::bootstrap::Estimate;
use crate::validity::metrics::{Agreement, random_top1};
use crate::validity::pooling::Aggregation;
use crate::validity::stats::{mean, tie_rounded};
use crate::validity::study::{Case, Study, Subject};

/// Edges of the bins of p, from no evidence to overwhelming. A one-sided p is at most 0.5.
const EDGES: [f64; 6] = [0.5, 0.3, 0.15, 0.05, 0.005, 0.0];

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Strength {
    pub name: String,
    /// Spearman's correlation of 1 − p with each package's `top1`.
    pub with_top1: Estimate,
    /// The same with each package's Spearman ρ.
    pub with_spearman_rho: Estimate,
    pub bins: Vec<Bin>,
}

/// The packages whose p is at least `p_from` and below `p_to`. The first bin includes 0.5.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Bin {
    pub p_from: f64,
    pub p_to: f64,
    pub random_top1: Option<f64>,
    pub top1: Estimate,
    pub kendall_tau_b: Estimate,
}

pub fn of(study: &Study, cases: &[Case], rule: Aggregation) -> Vec<Strength> {
    let bin_of = |case: &Case| {
        case.evidence.p_one_sided.map(|p| EDGES[1..].iter().filter(|&&edge| p < edge).count())
    };
    let strength = |subject: &Subject| {
        let agreements = subject.agreements(cases, rule);
        let scored = || cases.iter().zip(&agreements);
        let correlate = |metric: fn(&Agreement) -> Option<f64>| {
            // −p ranks as 1 − p does, without rounding the smallest values together.
            let point = |(case, agreement): (&Case, _)| {
                Some((-case.evidence.p_one_sided?, tie_rounded(metric(agreement)?)))
            };
            let (cases, points): (Vec<&Case>, Vec<_>) =
                scored().filter_map(|both| Some((both.0, point(both)?))).unzip();
            study.bootstrap(cases).spearman(&points)
        };
        let bin = |index: usize| {
            let inside =
                || scored().filter(|(case, a)| bin_of(case) == Some(index) && a.top1.is_some());
            let (top1, tau) = inside().map(|(_, a)| (a.top1, a.kendall_tau_b)).unzip();
            let estimates = study.bootstrap(inside().map(|(case, _)| case)).means(&[top1, tau]);
            Bin {
                p_from: EDGES[index + 1],
                p_to: EDGES[index],
                random_top1: mean(inside().map(|(case, _)| random_top1(&case.ctrs))),
                top1: estimates[0],
                kendall_tau_b: estimates[1],
            }
        };
        Strength {
            name: subject.name.clone(),
            with_top1: correlate(|agreement| agreement.top1),
            with_spearman_rho: correlate(|agreement| agreement.spearman_rho),
            bins: (0..EDGES.len() - 1).map(bin).collect(),
        }
    };
    study.predictors.iter().map(strength).collect()
}
