//! The metrics of a study: each predictor, the gaps between them, and the verdicts.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::bootstrap::Estimate;
use super::forecast::{Forecast, OddsCheck};
use super::metrics::{Agreement, PerMetric, random_top1};
use super::pooling::Aggregation;
use super::scored::{Scored, Series};
use super::screen::Screen;
use super::stats::mean;
use super::study::{Case, pairs};

pub const DEFAULT_THRESHOLD: f64 = 0.10;
/// Below this the bootstrap is not to be trusted.
pub const FEWEST_STORIES: usize = 30;

pub fn has_enough_stories(estimate: &Estimate) -> bool {
    estimate.independent() >= FEWEST_STORIES
}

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
        match (has_enough_stories(tau), holds) {
            (false, _) => Self::TooFewPackages,
            (true, true) => Self::Meaningful,
            (true, false) => Self::NotMeaningful,
        }
    }
}

/// What may be said of a predictor. The verdict judges the whole order, and this the pick too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    /// It is meaningful, and the interval of `top1` lies above chance.
    Works,
    /// It is meaningful, but was not shown to pick the winner more often than chance.
    OrdersOnly,
    /// The interval of τ-b lies above 0, but τ-b is below the threshold.
    Slight,
    NotShown,
    /// The interval of τ-b lies below 0.
    Reversed,
    TooFewPackages,
}

impl Finding {
    pub fn of(verdict: Verdict, top1: &Estimate, tau: &Estimate, chance: Option<f64>) -> Self {
        match verdict {
            Verdict::TooFewPackages => Self::TooFewPackages,
            Verdict::Meaningful if chance.is_some_and(|chance| top1.above(chance)) => Self::Works,
            Verdict::Meaningful => Self::OrdersOnly,
            Verdict::NotMeaningful if tau.above_zero() => Self::Slight,
            Verdict::NotMeaningful if tau.below_zero() => Self::Reversed,
            Verdict::NotMeaningful => Self::NotShown,
        }
    }

    /// For a cell of a table.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Works => "works",
            Self::OrdersOnly => "orders well; its pick may be chance",
            Self::Slight => "too weak to matter",
            Self::NotShown => "not shown to beat chance",
            Self::Reversed => "looks reversed",
            Self::TooFewPackages => "too few to tell",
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
    pub finding: Finding,
    /// Its higher scores clearly go with worse results. A column is flipped with `"reversed": true`.
    pub looks_reversed: bool,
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
    pub fn of(scored: &Scored) -> Self {
        let Scored { study, cases, predictors: series, .. } = scored;
        let threshold = study.rules.threshold;
        let compared = || pairs(series.len()).map(|(a, b)| (&series[a], &series[b]));
        let alone = series.iter().map(|series| series.agreements.clone());
        let paired = compared().map(|(a, b)| differences(&a.agreements, &b.agreements));
        let mut estimates = scored.bootstrap().agreements(alone.chain(paired)).into_iter();
        let validity = |(series, metrics)| Validity::of(scored, series, metrics, threshold);
        let gap = |(pair, metrics)| Gap::of(pair, metrics, threshold);
        Self {
            screen: scored.screen,
            history: study.rules.history,
            aggregation: scored.aggregation,
            threshold,
            partial: study.is_partial(),
            packages: cases.len(),
            random_top1: mean(cases.iter().map(|case| random_top1(&case.ctrs))),
            predictors: series.iter().zip(estimates.by_ref()).map(validity).collect(),
            gaps: compared().zip(estimates).map(gap).collect(),
        }
    }

    /// The predictors, the highest τ-b first.
    pub fn ranked(&self) -> Vec<&Validity> {
        let tau = |predictor: &Validity| predictor.metrics.kendall_tau_b.mean.unwrap_or(f64::MIN);
        let mut ranked: Vec<_> = self.predictors.iter().collect();
        ranked.sort_by(|a, b| tau(b).total_cmp(&tau(a)));
        ranked
    }

    /// The meaningful predictor with the highest τ-b.
    pub fn best(&self) -> Option<&Validity> {
        self.ranked().into_iter().find(|predictor| predictor.verdict == Verdict::Meaningful)
    }
}

impl Validity {
    pub(super) fn of(
        scored: &Scored,
        series: &Series,
        metrics: PerMetric<Estimate>,
        threshold: f64,
    ) -> Self {
        let ctrs = scored.cases.iter().map(|case| &case.ctrs[..]);
        let random_top1 = chance_where_scored(ctrs, &series.agreements);
        let verdict = Verdict::of(&metrics.kendall_tau_b, threshold);
        let finding = Finding::of(verdict, &metrics.top1, &metrics.kendall_tau_b, random_top1);
        Self {
            name: series.predictor.name.clone(),
            metrics,
            verdict,
            finding,
            looks_reversed: finding == Finding::Reversed,
            left_out: scored.cases.len() - metrics.top1.n,
            random_top1,
            calibration: check_odds(scored, series),
        }
    }
}

impl Gap {
    pub(super) fn of(
        (a, b): (&Series, &Series),
        metrics: PerMetric<Estimate>,
        threshold: f64,
    ) -> Self {
        Self {
            a: a.predictor.name.clone(),
            b: b.predictor.name.clone(),
            metrics,
            verdict: Verdict::of_gap(&metrics.kendall_tau_b, threshold),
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

fn check_odds(scored: &Scored, series: &Series) -> Option<OddsCheck> {
    let odds = series.predictor.odds?;
    let forecast = |(case, scores): (&Case, &Option<Vec<f64>>)| {
        Some(Forecast::of_test(&odds, scores.as_ref()?, &case.package.outcomes(), scored.screen))
    };
    let cases = scored.cases.par_iter().zip(&series.scores);
    OddsCheck::of(&cases.filter_map(forecast).collect::<Vec<_>>())
}

pub fn differences(a: &[Agreement], b: &[Agreement]) -> Vec<Agreement> {
    a.iter().zip(b).map(|(a, b)| a.minus(*b)).collect()
}
