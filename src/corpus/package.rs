use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Counts, Outcome};

pub const DEFAULT_MIN_IMPRESSIONS: u64 = 3_000;

/// The part of a variant's traffic that saw it with one image.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arm {
    pub image: String,
    pub outcome: Counts,
}

/// One distinct text in a package.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Variant {
    pub text: String,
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
    /// Set only in a job's own copy of its packages. Jobs from release 0.1 lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub story: Option<u64>,
    /// For a window of neighbouring sends: the stretch of the history that it is from. None for a
    /// test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stretch: Option<u8>,
}

impl Package {
    /// The package without its small variants, if two or more are left.
    pub fn eligible(&self, min_impressions: u64) -> Option<Self> {
        let large = || self.variants.iter().filter(|v| v.outcome.reaches(min_impressions));
        (large().count() >= 2).then(|| Self {
            key: self.key.clone(),
            variants: large().cloned().collect(),
            ..*self
        })
    }

    pub fn outcomes(&self) -> Vec<Outcome> {
        self.variants.iter().map(|v| v.outcome).collect()
    }

    /// Each variant's CTR, or whatever stands for it in this dataset.
    pub fn ctrs(&self) -> Vec<f64> {
        self.variants.iter().map(|v| v.outcome.value()).collect()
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
            hash.update(variant.outcome.to_bytes());
        }
        hash.finalize().into()
    };
    let mut digests: Vec<_> = packages.iter().map(digest).collect();
    digests.sort_unstable();
    hex::encode(Sha256::digest(digests.concat()))
}
