//! What real readers did with a text.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::invalid::{Invalid, in_range};
use crate::limits;

/// How often a text was shown, and how often that led to a click or an open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Counts {
    pub impressions: u64,
    pub clicks: u64,
}

impl Counts {
    pub fn checked(self) -> Result<Self, Invalid> {
        in_range("impressions", self.impressions, 0..=limits::COUNT)?;
        if self.clicks > self.impressions {
            let Self { impressions, clicks } = self;
            let message = format!("{clicks} clicks exceed {impressions} impressions");
            return Err(Invalid::new("clicks", message));
        }
        Ok(self)
    }

    pub fn ctr(self) -> f64 {
        self.clicks as f64 / self.impressions as f64
    }

    /// The log odds of a click. Half a click each way keeps it finite.
    pub fn logit(self) -> f64 {
        let (hits, misses) = self.smoothed();
        (hits / misses).ln()
    }

    /// The sampling variance of [`Self::logit`].
    pub fn logit_variance(self) -> f64 {
        let (hits, misses) = self.smoothed();
        1.0 / hits + 1.0 / misses
    }

    fn smoothed(self) -> (f64, f64) {
        (self.clicks as f64 + 0.5, self.impressions.saturating_sub(self.clicks) as f64 + 0.5)
    }
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.impressions = self.impressions.saturating_add(other.impressions);
        self.clicks = self.clicks.saturating_add(other.clicks);
    }
}

impl std::iter::Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |mut total, counts| {
            total += counts;
            total
        })
    }
}

/// A text's result, in whichever form its source gives it. One dataset has one form.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "StoredOutcome", into = "StoredOutcome")]
pub enum Outcome {
    /// No impressions means that the result is not in yet.
    Counts(Counts),
    /// A share from 0 to 1, of an unknown number of impressions.
    Rate(f64),
    /// A plain number, such as views, points or reactions.
    Amount(f64),
}

impl Outcome {
    pub fn counts(self) -> Option<Counts> {
        match self {
            Self::Counts(counts) => Some(counts),
            Self::Rate(_) | Self::Amount(_) => None,
        }
    }

    /// A rate or a plain number has no impressions, and reaches any minimum.
    pub fn reaches(self, min_impressions: u64) -> bool {
        self.counts().is_none_or(|counts| counts.impressions >= min_impressions)
    }

    /// The CTR, the rate or the amount: what texts are ordered by.
    pub fn value(self) -> f64 {
        match self {
            Self::Counts(counts) => counts.ctr(),
            Self::Rate(value) | Self::Amount(value) => value,
        }
    }

    /// The value on the scale where a better text adds a constant: log odds, or a logarithm.
    pub fn log_value(self) -> f64 {
        /// Keeps a rate of 0 or 1 finite.
        const MARGIN: f64 = 2e-4;
        match self {
            Self::Counts(counts) => counts.logit(),
            Self::Rate(rate) => ((rate + MARGIN) / (1.0 - rate + MARGIN)).ln(),
            Self::Amount(amount) => amount.abs().ln_1p().copysign(amount),
        }
    }

    /// For hashing. A rate or an amount starts with a number that is larger than any count.
    pub fn to_bytes(self) -> [u8; 16] {
        bytemuck::cast(match self {
            Self::Counts(counts) => [counts.impressions, counts.clicks].map(u64::to_le),
            Self::Rate(rate) => [u64::MAX, rate.to_bits()].map(u64::to_le),
            Self::Amount(amount) => [u64::MAX - 1, amount.to_bits()].map(u64::to_le),
        })
    }

    /// The sampling variance of [`Self::log_value`], as far as it is known.
    pub fn log_variance(self) -> f64 {
        self.counts().map_or(0.0, Counts::logit_variance)
    }
}

impl Default for Outcome {
    fn default() -> Self {
        Self::Counts(Counts::default())
    }
}

impl From<Counts> for Outcome {
    fn from(counts: Counts) -> Self {
        Self::Counts(counts)
    }
}

/// Flat, because serde reads an untagged enum several times more slowly.
#[derive(Default, Serialize, Deserialize)]
struct StoredOutcome {
    #[serde(skip_serializing_if = "Option::is_none")]
    impressions: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    clicks: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rate: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    amount: Option<f64>,
}

impl From<Outcome> for StoredOutcome {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Counts(Counts { impressions, clicks }) => {
                Self { impressions: Some(impressions), clicks: Some(clicks), ..Self::default() }
            }
            Outcome::Rate(rate) => Self { rate: Some(rate), ..Self::default() },
            Outcome::Amount(amount) => Self { amount: Some(amount), ..Self::default() },
        }
    }
}

impl TryFrom<StoredOutcome> for Outcome {
    type Error = &'static str;

    fn try_from(stored: StoredOutcome) -> Result<Self, Self::Error> {
        match (stored.impressions.zip(stored.clicks), stored.rate, stored.amount) {
            (Some((impressions, clicks)), None, None) => Ok(Counts { impressions, clicks }.into()),
            (None, Some(rate), None) if (0.0..=1.0).contains(&rate) => Ok(Self::Rate(rate)),
            (None, None, Some(amount)) => Ok(Self::Amount(amount)),
            _ => Err("an outcome is impressions and clicks, a rate, or an amount"),
        }
    }
}
