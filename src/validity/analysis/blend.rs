//! Whether a predictor adds anything to the free ranker.
//!
//! A blend is a weighted mean of the two scores. Each package is scored with a weight that was
//! fitted without its story, so a gain cannot come from the fitting.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::validity::bootstrap::MainMetrics;
use crate::validity::kind::PredictorKind;
use crate::validity::metrics::Agreement;
use crate::validity::scored::{Scored, Series};
use crate::validity::stats::{mean, quantile, ranks};
use crate::validity::summary::has_enough_stories;

const FOLDS: usize = 10;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Blend {
    /// The predictor that is blended with the ranker.
    pub name: String,
    /// The job's ranker; of several, the one with the highest τ-b.
    pub ranker: String,
    /// The predictor's share of the blend, from 0 to 1, when it is fitted on all packages.
    pub weight: f64,
    /// Out of fold, on the packages that both scored.
    pub blend: MainMetrics,
    /// On the same packages.
    pub ranker_alone: MainMetrics,
    /// The blend minus the ranker alone, paired.
    pub gain: MainMetrics,
    pub finding: BlendFinding,
}

/// A predictor `adds` if the intervals of the blend's τ-b and of its gain in τ-b are both above 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum BlendFinding {
    Adds,
    NotShown,
    TooFewPackages,
}

impl BlendFinding {
    fn of(blend: &MainMetrics, gain: &MainMetrics) -> Self {
        if !has_enough_stories(&gain.kendall_tau_b) {
            Self::TooFewPackages
        // Noise alone improves on a ranker that is worse than chance, so a gain is not enough.
        } else if gain.kendall_tau_b.above_zero() && blend.kendall_tau_b.above_zero() {
            Self::Adds
        } else {
            Self::NotShown
        }
    }
}

/// A blend for each predictor that is no ranker. Without a ranker, there are none.
pub fn of(scored: &Scored) -> Vec<Blend> {
    let (rankers, others): (Vec<&Series>, Vec<&Series>) =
        scored.predictors.iter().partition(|s| s.predictor.profile.kind == PredictorKind::Ranker);
    let with_tau = |ranker| Some((ranker, mean_tau(ranker)?));
    let best = rankers.into_iter().filter_map(with_tau).max_by(|a, b| a.1.total_cmp(&b.1));
    let Some((ranker, _)) = best else { return Vec::new() };

    let bootstrap = scored.bootstrap();
    let ranker_scores = standardised(&ranker.scores);
    let fit = |other: &&Series| {
        Fit::of(scored, bootstrap.story_numbers(), &ranker_scores, &standardised(&other.scores))
    };
    let fits: Vec<Fit> = others.par_iter().map(fit).collect();
    let agreements = fits.iter().map(|fit| [&fit.out_of_fold[..], &ranker.agreements[..]]);
    let rows = others.iter().zip(&fits).zip(bootstrap.side_by_side(agreements));
    rows.map(|((other, fit), [blend, ranker_alone, gain])| Blend {
        name: other.predictor.name.clone(),
        ranker: ranker.predictor.name.clone(),
        weight: fit.weight,
        blend,
        ranker_alone,
        gain,
        finding: BlendFinding::of(&blend, &gain),
    })
    .collect()
}

fn mean_tau(series: &Series) -> Option<f64> {
    mean(series.agreements.iter().filter_map(|agreement| agreement.kendall_tau_b))
}

type Scores = [Option<Vec<f64>>];

fn centred(values: &[f64]) -> Vec<f64> {
    let centre = mean(values.iter().copied()).unwrap_or(0.0);
    // The mean of equal values may differ from them in its last digit.
    let varies = values.iter().any(|&value| value != values[0]);
    values.iter().map(|value| if varies { value - centre } else { 0.0 }).collect()
}

/// Each score's distance from its package's mean, on one scale for all predictors. Far ones are
/// drawn in, so that a few wild scores cannot decide the weight. The order stays as it was.
fn standardised(scores: &Scores) -> Vec<Option<Vec<f64>>> {
    let mut all: Vec<_> = scores.iter().map(|scores| scores.as_deref().map(centred)).collect();
    let distances = all.iter().flatten().flatten().map(|score| score.abs());
    let mut distances: Vec<f64> = distances.filter(|&distance| distance > 0.0).collect();
    distances.sort_unstable_by(f64::total_cmp);
    if !distances.is_empty() {
        let scale = 2.0 * quantile(&distances, 0.5);
        all.iter_mut().flatten().flatten().for_each(|score| *score = (*score / scale).asinh());
    }
    all
}

struct Fit {
    weight: f64,
    out_of_fold: Vec<Agreement>,
}

impl Fit {
    fn of(scored: &Scored, stories: &[usize], ranker: &Scores, other: &Scores) -> Self {
        let both = |place: usize| ranker[place].as_deref().zip(other[place].as_deref());
        let mut without_fold = [Products::default(); FOLDS];
        let mut all = Products::default();
        for (place, case) in scored.cases.iter().enumerate() {
            let Some((ranker, other)) = both(place) else { continue };
            let products = Products::of(ranker, other, &case.ctrs);
            all += products;
            for fold in (0..FOLDS).filter(|&fold| fold != stories[place] % FOLDS) {
                without_fold[fold] += products;
            }
        }
        let weights = without_fold.map(Products::weight);
        let blended = |place: usize| -> Option<Vec<f64>> {
            let ((ranker, other), weight) = (both(place)?, weights[stories[place] % FOLDS]);
            Some(ranker.iter().zip(other).map(|(r, x)| (1.0 - weight) * r + weight * x).collect())
        };
        let cases = scored.cases.iter().enumerate();
        let out_of_fold = cases.map(|(place, case)| case.agreement(blended(place).as_deref()));
        Self { weight: all.weight(), out_of_fold: out_of_fold.collect() }
    }
}

/// The sums for a least-squares fit of the real order y on the ranker's score r and the other x.
#[derive(Clone, Copy, Default)]
struct Products {
    rr: f64,
    rx: f64,
    xx: f64,
    ry: f64,
    xy: f64,
}

impl Products {
    /// Every package counts the same, as it does in the metrics.
    fn of(r: &[f64], x: &[f64], ctrs: &[f64]) -> Self {
        let size = ctrs.len() as f64;
        let y: Vec<f64> = centred(&ranks(ctrs)).iter().map(|rank| rank / size).collect();
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>() / size;
        Self { rr: dot(r, r), rx: dot(r, x), xx: dot(x, x), ry: dot(r, &y), xy: dot(x, &y) }
    }

    /// The share of x in the best fit that gives neither score a negative coefficient.
    fn weight(self) -> f64 {
        let Self { rr, rx, xx, ry, xy } = self;
        // A small ridge keeps two scores that are copies of each other from dividing 0 by 0.
        let [rr, xx] = [rr, xx].map(|squares| squares * (1.0 + 1e-4) + 1e-9);
        // Cramer's rule, without the determinant, which is positive and cancels.
        let (of_r, of_x) = (ry * xx - xy * rx, xy * rr - ry * rx);
        if of_r > 0.0 && of_x > 0.0 {
            of_x / (of_r + of_x)
        } else {
            f64::from(xy > 0.0 && xy / xx.sqrt() > ry / rr.sqrt())
        }
    }
}

impl std::ops::AddAssign for Products {
    fn add_assign(&mut self, other: Self) {
        self.rr += other.rr;
        self.rx += other.rx;
        self.xx += other.xx;
        self.ry += other.ry;
        self.xy += other.xy;
    }
}
