use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use crate::invalid::{Invalid, in_range};
use crate::limits;

pub const DEFAULT_MIN_IMPRESSIONS: u64 = 3_000;

/// What real readers did with a variant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Outcome {
    pub impressions: u64,
    pub clicks: u64,
}

impl Outcome {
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

impl std::ops::AddAssign for Outcome {
    fn add_assign(&mut self, other: Self) {
        self.impressions = self.impressions.saturating_add(other.impressions);
        self.clicks = self.clicks.saturating_add(other.clicks);
    }
}

/// The part of a variant's traffic that saw it with one image.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arm {
    pub image: String,
    pub outcome: Outcome,
}

/// One distinct text in a package.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Variant {
    pub text: String,
    /// No impressions means that the result is not in yet.
    pub outcome: Outcome,
    /// Scores that came with the upload, by column name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub columns: BTreeMap<String, f64>,
    /// Sorted by image; empty when the source names no images.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arms: Vec<Arm>,
}

/// One A/B test.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Package {
    /// The test's id in its source.
    pub key: String,
    pub variants: Vec<Variant>,
    /// It ran while Upworthy's randomisation was probably faulty.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub faulty_window: bool,
}

impl Package {
    /// The package without its small variants, if two or more are left.
    pub fn eligible(&self, min_impressions: u64) -> Option<Self> {
        let large = || self.variants.iter().filter(|v| v.outcome.impressions >= min_impressions);
        (large().count() >= 2).then(|| Self {
            key: self.key.clone(),
            variants: large().cloned().collect(),
            faulty_window: self.faulty_window,
        })
    }

    pub fn outcomes(&self) -> Vec<Outcome> {
        self.variants.iter().map(|v| v.outcome).collect()
    }

    pub fn ctrs(&self) -> Vec<f64> {
        self.variants.iter().map(|v| v.outcome.ctr()).collect()
    }

    pub fn texts(&self) -> Vec<&str> {
        self.variants.iter().map(|v| v.text.as_str()).collect()
    }

    /// The texts were not shown with the same set of images, so an image may explain the result.
    pub fn images_differ(&self) -> bool {
        let images = |index: usize| self.variants[index].arms.iter().map(|arm| &arm.image);
        (1..self.variants.len()).any(|index| images(index).ne(images(0)))
    }
}

/// Two texts of one test, of which only the winner is known.
#[derive(Clone, Debug)]
pub struct Pair {
    pub test: String,
    pub image: String,
    pub winner: String,
    pub loser: String,
}

/// Covers texts, counts and their grouping, and neither order nor test ids.
pub fn content_hash(packages: &[Package]) -> String {
    let digest = |package: &Package| -> [u8; 32] {
        let mut variants: Vec<_> = package.variants.iter().collect();
        variants.sort_by_key(|v| &v.text);
        let mut hash = Sha256::new();
        for variant in variants {
            hash.update((variant.text.len() as u64).to_le_bytes());
            hash.update(&variant.text);
            hash.update(variant.outcome.impressions.to_le_bytes());
            hash.update(variant.outcome.clicks.to_le_bytes());
        }
        hash.finalize().into()
    };
    let mut digests: Vec<_> = packages.iter().map(digest).collect();
    digests.sort_unstable();
    hex::encode(Sha256::digest(digests.concat()))
}
