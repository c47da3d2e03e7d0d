//! How a predictor's scores relate to true click rates, and how sure that relation is.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::stats::{deviation, mean, test_weight, true_variance};
use super::summary::FEWEST_STORIES;
use crate::corpus::Outcome;

/// On Upworthy, the SDs within a test of the built-in ranker's scores and of true logit CTR. They
/// carry the starting point over to scores and outcomes on other scales.
const USUAL_SCORE_SD: f64 = 0.2;
const USUAL_TRUE_SD: f64 = 0.29;

/// Within a test, true logit CTR is a slope times the score, plus noise.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Calibration {
    /// The slope's expected value.
    pub slope: f64,
    /// How unsure the slope is.
    #[serde(default)]
    pub slope_sd: f64,
    /// The SD of the noise.
    pub residual_sd: f64,
    /// A typical variant's logit CTR; null where the audience's rate is not known.
    pub base_logit: Option<f64>,
}

/// A test's real results, with scores from a predictor that never saw them.
#[derive(Clone)]
pub struct HeldOutTest {
    pub story: u64,
    pub outcomes: Vec<Outcome>,
    /// None for a test that was not scored. It still shows how much the audience's rates vary.
    pub scores: Option<Vec<f64>>,
}

/// Weighted covariances within tests, of the observed logit y and the score s.
#[derive(Default)]
struct Moments {
    yy: f64,
    ys: f64,
    ss: f64,
}

impl Moments {
    fn of<'a>(tests: impl Iterator<Item = &'a HeldOutTest>) -> Self {
        let (mut sums, mut total) = (Self::default(), f64::MIN_POSITIVE);
        for HeldOutTest { outcomes, scores, .. } in tests {
            let (weight, scores) = (test_weight(outcomes), scores.as_deref().unwrap_or_default());
            let centre_y = mean(outcomes.iter().map(|o| o.log_value())).unwrap_or(0.0);
            let centre_s = mean(scores.iter().copied()).unwrap_or(0.0);
            for (index, outcome) in outcomes.iter().enumerate() {
                let y = outcome.log_value() - centre_y;
                let s = scores.get(index).map_or(0.0, |s| s - centre_s);
                sums.yy += weight * y * y;
                sums.ys += weight * y * s;
                sums.ss += weight * s * s;
            }
            total += weight * (outcomes.len() - 1) as f64;
        }
        Self { yy: sums.yy / total, ys: sums.ys / total, ss: sums.ss / total }
    }
}

impl Calibration {
    /// What holds for readers of whom nothing is known: the mean and the spread of the built-in
    /// ranker's slope over five other audiences. A real-data test fits these two again.
    pub const STARTING_POINT: Self =
        Self { slope: 0.07, slope_sd: 0.21, residual_sd: 0.24, base_logit: None };

    /// For live counts beside a predictor whose scores have no known meaning.
    pub const COUNTS_ALONE: Self =
        Self { slope: 0.0, slope_sd: 0.0, residual_sd: USUAL_TRUE_SD, base_logit: None };

    /// The starting point, updated by an audience's tests, with the number of stories that were
    /// scored. Too few of those to trust leave the slope where it started.
    pub fn fit(tests: &[HeldOutTest]) -> (Self, usize) {
        let rates = tests.iter().flat_map(|test| &test.outcomes);
        let rates = rates.filter(|outcome| !matches!(outcome, Outcome::Amount(_)));
        let base_logit = mean(rates.map(|outcome| outcome.log_value()));
        let scored_tests = || tests.iter().filter(|test| test.scores.is_some());
        // A story that was tested again and again counts as its largest test.
        let mut comparisons: HashMap<u64, usize> = HashMap::new();
        for test in scored_tests() {
            let most = comparisons.entry(test.story).or_default();
            *most = (*most).max(test.outcomes.len() - 1);
        }
        let (stories, freedom) = (comparisons.len(), comparisons.values().sum::<usize>() as f64);
        let (all, scored) = (Moments::of(tests.iter()), Moments::of(scored_tests()));
        if stories < FEWEST_STORIES {
            return (Self { base_logit, ..Self::STARTING_POINT }, stories);
        } else if scored.ss * scored.yy == 0.0 {
            return (Self { base_logit, ..Self::COUNTS_ALONE }, stories);
        }

        // If only tests with a clear winner were scored, regressing outcome on score would be too
        // steep. Choosing on the outcome leaves the opposite regression unbiased, so that one is
        // fitted, and turned around with the variance of all tests (Pearson and Lawley).
        let backwards = scored.ys / scored.yy;
        let covariance = backwards * all.yy;
        let score_variance = scored.ss + backwards * (covariance - scored.ys);
        let unexplained = (scored.ss - backwards * scored.ys).max(1e-6 * scored.ss);
        let error = (unexplained / scored.yy / freedom).sqrt() * all.yy / score_variance;

        // A variance smaller than its own standard error would make for odds that are too sure.
        let least = (all.yy * (2.0 / freedom).sqrt()).max(0.05 * 0.05);
        let total =
            true_variance(tests.iter().map(|test| &test.outcomes)).unwrap_or(0.0).max(least);
        let scale = (total / score_variance).sqrt() * USUAL_SCORE_SD / USUAL_TRUE_SD;
        let (slope, slope_sd) = updated_slope(scale, covariance / score_variance, error);
        let explained = slope * (2.0 * covariance - slope * score_variance);
        let residual_sd = (total - explained).max(0.1 * total).max(least).sqrt();
        (Self { slope, slope_sd, residual_sd, base_logit }, stories)
    }

    /// Updates the starting point with a slope that was measured on the built-in ranker's scale.
    pub fn with_measured_slope(self, slope: f64, error: f64) -> Self {
        let (slope, slope_sd) = updated_slope(1.0, slope, error);
        Self { slope, slope_sd, ..self }
    }

    /// Turns a calibration on different stories into one for wordings of the same story. Part of
    /// what sets stories apart is their subject, and a history cannot show how much.
    pub fn for_wordings(self) -> Self {
        const CARRIES_OVER: f64 = 0.7;
        const DOUBT: f64 = 0.45;
        let slope_sd = (CARRIES_OVER * self.slope_sd).hypot(DOUBT * self.slope);
        Self { slope: CARRIES_OVER * self.slope, slope_sd, ..self }
    }

    /// The evidence says that higher scores do worse.
    pub fn is_reversed(&self) -> bool {
        self.slope < -1.645 * self.slope_sd
    }

    /// The slope that odds use. One that is below zero only by chance keeps the scores' order.
    pub fn working_slope(&self) -> f64 {
        if self.is_reversed() { self.slope } else { self.slope.max(0.01 * self.slope_sd) }
    }

    /// The SD of what the working slope leaves open about each of these variants.
    ///
    /// Doubt about the slope is shared out as equal noise. For two variants that is exact, and for
    /// more it keeps the odds in the order of the scores.
    pub fn noise_sd(&self, scores: &[f64]) -> f64 {
        self.residual_sd.hypot(self.slope_sd * deviation(scores, 1).unwrap_or(0.0))
    }
}

/// The mean and the SD of the slope, from the starting point times `scale` and one measurement.
///
/// The start has the heavy tails of a Cauchy distribution, so that strong evidence takes over, as
/// it must for a ranker that was trained on these very readers.
fn updated_slope(scale: f64, measured: f64, error: f64) -> (f64, f64) {
    let Calibration { slope, slope_sd, .. } = Calibration::STARTING_POINT;
    let [mut total, mut first, mut second] = [0.0; 3];
    for z in (-2_000..=2_000).map(|step| f64::from(step) / 250.0) {
        let from_start = ((measured + z * error) / scale - slope) / slope_sd;
        let weight = (-z * z / 2.0).exp() / (1.0 + from_start * from_start);
        total += weight;
        first += weight * z;
        second += weight * z * z;
    }
    let centre = first / total;
    (measured + error * centre, error * (second / total - centre * centre).max(0.0).sqrt())
}

#[cfg(test)]
mod tests {
    use rand_chacha::ChaCha8Rng;
    use rand_chacha::rand_core::SeedableRng;
    use rand_distr::{Distribution, StandardNormal};

    use super::*;

    /// Pairs whose log outcome is `slope` times the score, plus noise.
    fn tests(count: u64, slope: f64, score_sd: f64) -> Vec<HeldOutTest> {
        let mut rng = ChaCha8Rng::seed_from_u64(count);
        let mut normal = || -> f64 { StandardNormal.sample(&mut rng) };
        let test = |story| {
            let scores = vec![score_sd * normal(), score_sd * normal()];
            let outcome =
                |score: &f64| Outcome::Amount((9.0 + slope * score + 0.25 * normal()).exp());
            HeldOutTest {
                story,
                outcomes: scores.iter().map(outcome).collect(),
                scores: Some(scores),
            }
        };
        (0..count).map(test).collect()
    }

    #[test]
    fn much_evidence_gives_the_true_slope_on_any_scale() {
        for (slope, score_sd) in [(1.0, 0.2), (0.01, 20.0), (-1.0, 0.2)] {
            let (found, _) = Calibration::fit(&tests(3_000, slope, score_sd));
            assert!((found.slope / slope - 1.0).abs() < 0.06, "{found:?}");
            assert!((found.residual_sd - 0.25).abs() < 0.015, "{found:?}");
            assert_eq!(found.is_reversed(), slope < 0.0);
        }
    }

    #[test]
    fn a_repeated_story_is_no_new_evidence() {
        let once = tests(40, 1.0, 0.2);
        let pasted: Vec<_> = once.iter().cycle().take(400).cloned().collect();
        let (once, pasted) = (Calibration::fit(&once), Calibration::fit(&pasted));
        assert!((once.0.slope_sd - pasted.0.slope_sd).abs() < 1e-9 && pasted.1 == 40);
        assert_eq!(Calibration::fit(&tests(29, 3.0, 0.2)).0, Calibration::STARTING_POINT);
    }
}
