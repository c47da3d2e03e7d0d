//! How a predictor's scores relate to true click rates.

use serde::{Deserialize, Serialize};

use crate::corpus::Outcome;
use crate::validity::stats::{mean, test_weight, true_variance};

/// Within a test, true logit CTR is `slope` times the score, plus noise of `residual_sd`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Calibration {
    pub slope: f64,
    pub residual_sd: f64,
    /// A typical variant's logit CTR.
    pub base_logit: f64,
}

/// Weighted covariances within tests, of the observed logit y and the score s.
#[derive(Default)]
struct Moments {
    yy: f64,
    ys: f64,
    ss: f64,
    freedom: f64,
}

impl Moments {
    fn of<'a>(tests: impl Iterator<Item = (&'a [Outcome], &'a [f64])>) -> Self {
        let (mut sums, mut total) = (Self::default(), f64::MIN_POSITIVE);
        for (outcomes, scores) in tests {
            let weight = test_weight(outcomes);
            let centre_y = mean(outcomes.iter().map(|o| o.log_value())).unwrap_or(0.0);
            let centre_s = mean(scores.iter().copied()).unwrap_or(0.0);
            for (index, outcome) in outcomes.iter().enumerate() {
                let (y, s) = (
                    outcome.log_value() - centre_y,
                    scores.get(index).map_or(0.0, |s| s - centre_s),
                );
                sums.yy += weight * y * y;
                sums.ys += weight * y * s;
                sums.ss += weight * s * s;
            }
            total += weight * (outcomes.len() - 1) as f64;
            sums.freedom += (outcomes.len() - 1) as f64;
        }
        Self { yy: sums.yy / total, ys: sums.ys / total, ss: sums.ss / total, ..sums }
    }
}

impl Calibration {
    /// Takes every test's outcomes, and held-out scores for those that have them.
    ///
    /// If only tests with a clear winner were scored, regressing outcome on score would be too
    /// steep. Choosing on the outcome leaves the opposite regression unbiased, so that one is
    /// fitted, and turned around with the variance of all tests (Pearson and Lawley's correction).
    pub fn fit(tests: &[(Vec<Outcome>, Option<Vec<f64>>)]) -> Self {
        let all = Moments::of(tests.iter().map(|(outcomes, _)| (&outcomes[..], &[][..])));
        let scored =
            Moments::of(tests.iter().filter_map(|(o, scores)| Some((&o[..], scores.as_deref()?))));
        let (mut slope, mut explained) = (0.0, 0.0);
        if scored.ys > 0.0 {
            let backwards = scored.ys / scored.yy;
            let covariance = backwards * all.yy;
            let variance = scored.ss + backwards * (covariance - scored.ys);
            // Shrunk by its own uncertainty, so that a lucky few tests give no confident odds.
            let r_squared = scored.ys * backwards / scored.ss;
            let t_squared = scored.freedom * r_squared / (1.0 - r_squared).max(1e-9);
            slope = covariance / variance * (1.0 - 1.0 / t_squared).max(0.0);
            explained = slope * (2.0 * covariance - slope * variance);
        }
        let total = true_variance(tests.iter().map(|test| &test.0[..])).unwrap_or(0.0);
        Self {
            slope,
            // Noise can make the difference vanish, and no predictor is that sure.
            residual_sd: (total - explained).max(0.1 * total).sqrt().max(0.05),
            base_logit: mean(tests.iter().flat_map(|test| &test.0).map(|o| o.log_value()))
                .unwrap_or(0.0),
        }
    }
}
