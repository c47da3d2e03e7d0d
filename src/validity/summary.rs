//! The metrics of a study: each predictor, the gaps between them, and the verdicts.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::bootstrap::Estimate;
use super::forecast::{Forecast, OddsCheck};
use super::metrics::{Agreement, PerMetric, random_top1};
use super::pooling::Aggregation;
use super::screen::Screen;
use super::stats::mean;
use super::study::{Case, Study, Subject, pairs};

pub const DEFAULT_THRESHOLD: f64 = 0.10;
/// Below this the bootstrap is not to be trusted.
pub const FEWEST_STORIES: usize = 30;

/// An effect is meaningful if τ-b reaches the threshold and its interval excludes 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Meaningful,
    NotMeaningful,
    TooFewPackages,
}

impl Verdict {
    pub fn of(tau: &Estimate, threshold: f64) -> Self {
        Self::judge(tau, tau.above_zero() && tau.mean >= Some(threshold))
    }

    /// A gap counts in either direction.
    fn of_gap(tau: &Estimate, threshold: f64) -> Self {
        let clear = tau.above_zero() || tau.below_zero();
        Self::judge(tau, clear && tau.mean.map(f64::abs) >= Some(threshold))
    }

    fn judge(tau: &Estimate, holds: bool) -> Self {
        match (tau.independent() >= FEWEST_STORIES, holds) {
            (false, _) => Self::TooFewPackages,
            (true, true) => Self::Meaningful,
            (true, false) => Self::NotMeaningful,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Metrics {
    pub screen: Screen,
    /// The packages are groups of neighbouring sends. They differ in subject too, so this is no A/B result.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub history: bool,
    pub aggregation: Aggregation,
    pub threshold: f64,
    /// The job has not finished every package; the figures rest on a random sample of them.
    pub partial: bool,
    /// Finished packages that pass the screen.
    pub packages: usize,
    /// The expected `top1` of a random pick, on all of them. Each predictor has its own too.
    pub random_top1: Option<f64>,
    pub predictors: Vec<Validity>,
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Validity {
    pub name: String,
    #[serde(flatten)]
    #[schema(inline)]
    pub metrics: PerMetric<Estimate>,
    pub verdict: Verdict,
    /// Packages without a score: too many unusable replies, a missing column value, or a story
    /// that every head of the ranker was trained on.
    pub left_out: usize,
    /// The expected `top1` of a random pick, on the packages that this predictor scored.
    pub random_top1: Option<f64>,
    /// How well the odds held that it gives without `validated_by`. Null if it gives none.
    pub calibration: Option<OddsCheck>,
}

/// `a` minus `b`, paired on the packages that both scored.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Gap {
    pub a: String,
    pub b: String,
    #[serde(flatten)]
    #[schema(inline)]
    pub metrics: PerMetric<Estimate>,
    /// Whether the gap in τ-b is meaningful, in either direction.
    pub verdict: Verdict,
}

impl Metrics {
    pub fn of(study: &Study, screen: Screen, aggregation: Aggregation) -> Self {
        Self::of_cases(study, &study.cases(screen), screen, aggregation)
    }

    /// The metrics of some of the cases that pass `screen`.
    pub fn of_cases(study: &Study, cases: &[Case], screen: Screen, rule: Aggregation) -> Self {
        let subjects = &study.predictors;
        let threshold = study.rules.threshold;
        let series: Vec<_> = subjects.iter().map(|s| s.agreements(cases, rule)).collect();
        let paired = pairs(subjects.len()).map(|(a, b)| differences(&series[a], &series[b]));
        let estimates = study.bootstrap(cases).agreements(series.iter().cloned().chain(paired));
        let predictors = subjects.iter().zip(&series).zip(&estimates);
        let predictors = predictors.map(|((subject, agreements), &metrics)| Validity {
            name: subject.name.clone(),
            metrics,
            verdict: Verdict::of(&metrics.kendall_tau_b, threshold),
            left_out: cases.len() - metrics.top1.n,
            random_top1: chance_where_scored(cases.iter().map(|case| &case.ctrs[..]), agreements),
            calibration: check_odds(subject, cases, screen),
        });
        let gaps = pairs(subjects.len()).zip(&estimates[subjects.len()..]);
        let gaps = gaps.map(|((a, b), &metrics)| Gap {
            a: subjects[a].name.clone(),
            b: subjects[b].name.clone(),
            metrics,
            verdict: Verdict::of_gap(&metrics.kendall_tau_b, threshold),
        });
        Self {
            screen,
            history: study.rules.history,
            aggregation: rule,
            threshold,
            partial: study.finished < study.planned,
            packages: cases.len(),
            random_top1: mean(cases.iter().map(|case| random_top1(&case.ctrs))),
            predictors: predictors.collect(),
            gaps: gaps.collect(),
        }
    }
}

/// The expected `top1` of a random pick, on the packages that have an agreement.
pub fn chance_where_scored<'a>(
    ctrs: impl Iterator<Item = &'a [f64]>,
    agreements: &[Agreement],
) -> Option<f64> {
    let scored = ctrs.zip(agreements).filter(|(_, agreement)| agreement.top1.is_some());
    mean(scored.map(|(ctrs, _)| random_top1(ctrs)))
}

fn check_odds(subject: &Subject, cases: &[Case], screen: Screen) -> Option<OddsCheck> {
    let odds = subject.odds?;
    let forecast = |case: &Case| {
        let scores = subject.scores(case, Aggregation::Mean)?;
        Some(Forecast::of_test(&odds, &scores, &case.package.outcomes(), screen))
    };
    OddsCheck::of(&cases.par_iter().filter_map(forecast).collect::<Vec<_>>())
}

pub fn differences(a: &[Agreement], b: &[Agreement]) -> Vec<Agreement> {
    a.iter().zip(b).map(|(a, b)| a.minus(*b)).collect()
}
