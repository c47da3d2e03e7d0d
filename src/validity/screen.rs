//! Which packages have a winner that is more than noise.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::stats::{normal_cdf, upper_quantile};
use crate::corpus::{Counts, Outcome};

const ALPHA: f64 = 0.05;
/// Without impressions there is no test of significance, and a winner is clear at this ratio.
const CLEAR_RATIO: f64 = 2.0;

/// `all` is every eligible package. In `reliable` ones the top CTR beats the runner-up, and in
/// `strict` ones it beats every other variant after a Bonferroni correction.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Screen {
    // Ordered from widest to narrowest: each holds all the packages of the next.
    All,
    #[default]
    Reliable,
    Strict,
}

impl Screen {
    pub const EVERY: [Self; 3] = [Self::All, Self::Reliable, Self::Strict];

    /// About how far a winner must lead in log odds to pass. `gap_sd` is the sampling error of a
    /// gap, where there are impressions.
    pub fn least_lead(self, variants: usize, gap_sd: Option<f64>) -> f64 {
        match (self, gap_sd) {
            (Self::All, _) => 0.0,
            (_, None) => CLEAR_RATIO.ln(),
            (Self::Reliable, Some(sd)) => sd * upper_quantile(ALPHA),
            (Self::Strict, Some(sd)) => {
                sd * upper_quantile(ALPHA / (variants * (variants - 1)) as f64)
            }
        }
    }
}

impl std::fmt::Display for Screen {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// How sure a real test is of its winner.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct Evidence {
    /// The top CTR against the runner-up, by a pooled two-proportion z test. Null without impressions.
    pub p_one_sided: Option<f64>,
    /// The largest two-sided p of the top CTR against another, times the number of pairs.
    pub p_bonferroni: Option<f64>,
    pub reliable: bool,
    pub strict: bool,
}

impl Evidence {
    /// Takes the outcomes of an eligible package.
    pub fn of(outcomes: &[Outcome]) -> Self {
        match outcomes.iter().map(|outcome| outcome.counts()).collect() {
            Some(counts) => Self::of_counts(counts),
            None => Self::of_values(outcomes.iter().map(|outcome| outcome.value()).collect()),
        }
    }

    fn of_values(mut sorted: Vec<f64>) -> Self {
        sorted.sort_by(|a, b| b.total_cmp(a));
        let clear = sorted[0] > 0.0 && sorted[0] >= CLEAR_RATIO * sorted[1];
        Self { p_one_sided: None, p_bonferroni: None, reliable: clear, strict: clear }
    }

    fn of_counts(mut sorted: Vec<Counts>) -> Self {
        // Of equal CTRs the smaller sample comes first: it is the harder one to beat.
        sorted.sort_by(|a, b| b.ctr().total_cmp(&a.ctr()).then(a.impressions.cmp(&b.impressions)));
        let p_one_sided = p_value(sorted[0], sorted[1]);
        let worst = sorted[2..].iter().map(|&o| p_value(sorted[0], o)).fold(p_one_sided, f64::max);
        let pairs = (sorted.len() * (sorted.len() - 1) / 2) as f64;
        let p_bonferroni = (2.0 * worst * pairs).min(1.0);
        Self {
            p_one_sided: Some(p_one_sided),
            p_bonferroni: Some(p_bonferroni),
            reliable: p_one_sided < ALPHA,
            strict: p_bonferroni < ALPHA,
        }
    }

    pub fn passes(&self, screen: Screen) -> bool {
        match screen {
            Screen::All => true,
            Screen::Reliable => self.reliable,
            Screen::Strict => self.strict,
        }
    }
}

fn p_value(top: Counts, other: Counts) -> f64 {
    let (n, m) = (top.impressions as f64, other.impressions as f64);
    let pooled = (top.clicks + other.clicks) as f64 / (n + m);
    let error = (pooled * (1.0 - pooled) * (1.0 / n + 1.0 / m)).sqrt();
    if error == 0.0 { 0.5 } else { normal_cdf((other.ctr() - top.ctr()) / error) }
}
