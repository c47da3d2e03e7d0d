//! What a number of packages can detect, at α 0.05 (two-sided) and power 0.8.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::stats::{Z_95, deviation, mean};

const Z_POWER: f64 = 0.841_621_233_572_914_3;
/// A difference must be this many standard errors to be found four times in five.
pub const STANDARD_ERRORS: f64 = Z_95 + Z_POWER;

#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct Power {
    /// Once packages are scored, this and `packages_needed` count a story as one package.
    pub n: usize,
    /// The standard deviation of the per-package values.
    pub sd: f64,
    /// The smallest true mean that this many packages can tell from zero.
    pub smallest_detectable: f64,
    /// The packages needed to detect a true mean of `effect`.
    pub packages_needed: u64,
    pub effect: f64,
}

impl Power {
    fn new(sd: f64, n: usize, effect: f64) -> Self {
        Self {
            n,
            sd,
            smallest_detectable: STANDARD_ERRORS * sd / (n as f64).sqrt(),
            packages_needed: (STANDARD_ERRORS * sd / effect).powi(2).ceil() as u64,
            effect,
        }
    }

    pub fn of(values: &[f64], effect: f64) -> Option<Self> {
        Some(Self::new(deviation(values, 1)?, values.len(), effect))
    }

    /// For τ-b before anything is scored, from its variance in a package of each size when the
    /// predictor knows nothing.
    pub fn of_tau_by_chance(sizes: &[usize], effect: f64) -> Option<Self> {
        let variance = |k: f64| 2.0 * (2.0 * k + 5.0) / (9.0 * k * (k - 1.0));
        let variance = mean(sizes.iter().map(|&size| variance(size as f64)))?;
        Some(Self::new(variance.sqrt(), sizes.len(), effect))
    }
}
