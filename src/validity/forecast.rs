//! The chance that a variant comes out on top, and how well such chances held.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::calibration::Calibration;
use super::screen::Screen;
use super::stats::{max, mean, normal_cdf};
use crate::corpus::{Counts, Outcome};

const BINS: usize = 10;

/// For independent normals, each a mean and a standard deviation: the chance that each is highest.
pub fn chance_of_highest(normals: &[(f64, f64)]) -> Vec<f64> {
    chance_of_leading(normals, 0.0)
}

/// The chance that each leads all others by `margin`, given that one of them does.
fn chance_of_leading(normals: &[(f64, f64)], margin: f64) -> Vec<f64> {
    const REACH: f64 = 6.0;
    let mut x = max(&normals.iter().map(|(mean, sd)| mean - REACH * sd).collect::<Vec<_>>());
    let at = |x: f64| -> Vec<f64> {
        normals.iter().map(|(mean, sd)| normal_cdf((x - mean) / sd)).collect()
    };
    let (mut below, mut chances) = (at(x), vec![f64::MIN_POSITIVE; normals.len()]);
    // Each step is small for every normal that has not yet been passed, however narrow it is.
    while let Some(sd) =
        normals.iter().filter(|(mean, sd)| x < mean + REACH * sd).map(|n| n.1).reduce(f64::min)
    {
        let step = (x + sd / 10.0).max(x.next_up()) - x;
        let next = at(x + step);
        let beaten: Vec<f64> = if margin == 0.0 {
            below.iter().zip(&next).map(|(a, b)| (a + b) / 2.0).collect()
        } else {
            at(x + step / 2.0 - margin)
        };
        let all_beaten: f64 = beaten.iter().product();
        for (index, beaten) in beaten.iter().enumerate().filter(|_| all_beaten > 0.0) {
            chances[index] += (next[index] - below[index]) * all_beaten / beaten;
        }
        (x, below) = (x + step, next);
    }
    let total: f64 = chances.iter().sum();
    chances.into_iter().map(|chance| chance / total).collect()
}

/// The odds that were given for one test, and what came of it.
pub struct Forecast {
    pub chances: Vec<f64>,
    /// 1 for the winner and 0 for the others. Tied winners share the 1.
    pub wins: Vec<f64>,
}

impl Forecast {
    /// A ranking's odds are for the best true rate. Only the observed one can be checked, so this
    /// adds the test's own noise, and the lead that it took to pass the screen.
    pub fn of_test(
        odds: &Calibration,
        scores: &[f64],
        outcomes: &[Outcome],
        screen: Screen,
    ) -> Self {
        // At the test's overall rate, which does not say who won.
        let pooled: Counts = outcomes.iter().filter_map(|outcome| outcome.counts()).sum();
        let sampling = |outcome: &Outcome| {
            let per_impression = pooled.logit_variance() * pooled.impressions as f64;
            outcome.counts().map_or(0.0, |counts| per_impression / counts.impressions as f64)
        };
        let (slope, noise) = (odds.working_slope(), odds.noise_sd(scores).powi(2));
        let normal = |(score, outcome)| (slope * score, (noise + sampling(outcome)).sqrt());
        let normals: Vec<_> = scores.iter().copied().zip(outcomes).map(normal).collect();
        let gap_sd = (2.0 * mean(outcomes.iter().map(sampling)).unwrap_or(0.0)).sqrt();
        let margin = screen.least_lead(outcomes.len(), (pooled.impressions > 0).then_some(gap_sd));

        let values: Vec<f64> = outcomes.iter().map(|outcome| outcome.value()).collect();
        let best = max(&values);
        let winners = values.iter().filter(|&&value| value == best).count() as f64;
        Self {
            chances: chance_of_leading(&normals, margin),
            wins: values.iter().map(|&value| f64::from(value == best) / winners).collect(),
        }
    }
}

/// How well odds held.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct OddsCheck {
    /// The tests behind the figures.
    pub n: usize,
    /// The mean gap between predicted and observed chances, over the bins.
    pub error: f64,
    /// The mean of −ln of the chance that the winner was given. Lower is better.
    pub log_loss: f64,
    /// The same for even odds.
    pub even_log_loss: f64,
    /// Up to ten bins with equally many variants, from the least likely to the most.
    pub bins: Vec<OddsBin>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct OddsBin {
    pub predicted: f64,
    pub observed: f64,
    pub variants: usize,
}

impl OddsCheck {
    pub fn of(forecasts: &[Forecast]) -> Option<Self> {
        let pairs = |forecast: &Forecast| -> Vec<(f64, f64)> {
            forecast.chances.iter().copied().zip(forecast.wins.iter().copied()).collect()
        };
        let mut all: Vec<(f64, f64)> = forecasts.iter().flat_map(pairs).collect();
        // Rounded, so that the bins do not depend on the last digits of a platform's arithmetic.
        all.par_sort_by_key(|(chance, _)| (chance * 1e9).round() as u64);
        let bin = |bin: &[(f64, f64)]| OddsBin {
            predicted: mean(bin.iter().map(|pair| pair.0)).unwrap_or(0.0),
            observed: mean(bin.iter().map(|pair| pair.1)).unwrap_or(0.0),
            variants: bin.len(),
        };
        let bins: Vec<_> = all.chunks(all.len().div_ceil(BINS).max(1)).map(bin).collect();
        let loss: f64 = all.iter().map(|(chance, won)| -won * chance.max(1e-9).ln()).sum();
        Some(Self {
            n: forecasts.len(),
            error: mean(bins.iter().map(|bin| (bin.predicted - bin.observed).abs()))?,
            log_loss: loss / forecasts.len() as f64,
            even_log_loss: mean(forecasts.iter().map(|f| (f.chances.len() as f64).ln()))?,
            bins,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_normals_match_the_closed_form() {
        for (gap, a, b) in [(0.3, 0.25, 0.25), (0.1, 0.001, 0.4), (-1.0, 0.5, 0.01)] {
            let exact = normal_cdf(gap / f64::hypot(a, b));
            assert!((chance_of_highest(&[(gap, a), (0.0, b)])[0] - exact).abs() < 5e-4);
        }
        let [ahead, behind] = [0.3, -0.3].map(|gap| normal_cdf((gap - 0.4) / 0.5));
        let found = chance_of_leading(&[(0.3, 0.3), (0.0, 0.4)], 0.4)[0];
        assert!((found - ahead / (ahead + behind)).abs() < 5e-4);
    }
}
