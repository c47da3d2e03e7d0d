//! A ranker: five heads, each fitted without one fold of stories, and a record of what each saw.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::encoder::Tokens;
use super::features::{self, DIMENSIONS};
use super::{Calibration, familiarity};
use crate::corpus::{Package, story};
use crate::validity::stats::mean;

pub const FOLDS: usize = 5;

pub struct Ranker {
    pub(super) settings: Settings,
    /// One head after another.
    pub(super) weights: Vec<f32>,
    /// The fingerprints of the training texts, sorted.
    pub(super) seen: Vec<u64>,
    /// For each of them, the one head that was fitted without it.
    pub(super) folds: Vec<u8>,
    /// The keys of the words in the training texts, sorted.
    pub(super) words: Vec<u32>,
    /// A copy of the ranker that this one leans on, so that a new release cannot change it.
    pub(super) prior: Option<Arc<Ranker>>,
    pub(super) hash: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Settings {
    /// Makes a typical training text score 0.
    pub bias: [f32; FOLDS],
    /// How much of the prior's score each head adds.
    pub lean: [f32; FOLDS],
    pub calibration: Calibration,
}

/// A choice among a ranker's heads, as bits: its own, and from bit 8 its prior's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Heads(i64);

impl Heads {
    pub const ALL: Self = Self(-1);
    const PRIOR: usize = 8;

    pub fn from_bits(bits: i64) -> Self {
        Self(bits)
    }

    pub fn bits(self) -> i64 {
        self.0
    }

    fn own(self) -> impl Iterator<Item = usize> {
        (0..FOLDS).filter(move |head| self.0 >> head & 1 == 1)
    }

    fn of_prior(self) -> Self {
        Self(self.0 >> Self::PRIOR)
    }
}

/// What every head of a ranker makes of one text.
#[derive(Clone, Debug)]
pub struct View {
    own: [f32; FOLDS],
    prior: [f32; FOLDS],
    /// From 0 for a text unlike any in training, to 1.
    pub trust: f64,
}

impl Ranker {
    /// The SHA-256 of its file.
    pub fn hash(&self) -> &str {
        &self.hash
    }

    pub fn calibration(&self) -> &Calibration {
        &self.settings.calibration
    }

    fn own_scores(&self, features: &[i8]) -> [f32; FOLDS] {
        let weights = |head: usize| &self.weights[head * DIMENSIONS..][..DIMENSIONS];
        std::array::from_fn(|head| {
            features::dot(weights(head), features) + self.settings.bias[head]
        })
    }

    pub(super) fn view(&self, tokens: &Tokens, features: &[i8]) -> View {
        let rankers = || std::iter::once(self).chain(self.prior.as_deref());
        View {
            own: self.own_scores(features),
            prior: self.prior.as_ref().map(|prior| prior.own_scores(features)).unwrap_or_default(),
            trust: familiarity::trust(tokens, |word| {
                rankers().any(|r| r.words.binary_search(&word).is_ok())
            }),
        }
    }

    /// The mean of the chosen heads, on the scale of logit CTR; none if none is chosen.
    pub fn score(&self, view: &View, heads: Heads) -> Option<f64> {
        let prior = mean(heads.of_prior().own().map(|head| f64::from(view.prior[head])))?;
        mean(
            heads.own().map(|head| {
                f64::from(view.own[head]) + f64::from(self.settings.lean[head]) * prior
            }),
        )
    }

    pub fn mean_score(&self, view: &View) -> f64 {
        self.score(view, Heads::ALL).unwrap_or_default()
    }

    pub fn can_score(&self, heads: Heads) -> bool {
        heads.own().next().is_some() && heads.of_prior().own().next().is_some()
    }

    /// For each package, the heads that saw no text of its story.
    pub fn unseen_heads(&self, packages: &[Package]) -> Vec<Heads> {
        self.unseen_heads_of(&packages.iter().map(Package::texts).collect::<Vec<_>>())
    }

    pub(super) fn unseen_heads_of(&self, tests: &[Vec<&str>]) -> Vec<Heads> {
        let of_test = |texts: &Vec<&str>| {
            texts.iter().fold(-1, |all, text| all & self.unseen_by(story::fingerprint(text)))
        };
        let alone: Vec<i64> = tests.par_iter().map(of_test).collect();
        let stories = story::by_repeats(tests);
        let mut by_story = HashMap::new();
        for (story, heads) in stories.iter().zip(alone) {
            *by_story.entry(story).or_insert(-1) &= heads;
        }
        stories.iter().map(|story| Heads(by_story[story])).collect()
    }

    fn unseen_by(&self, fingerprint: u64) -> i64 {
        let own = self.seen.binary_search(&fingerprint).map_or(0xff, |at| 1 << self.folds[at]);
        let prior = self.prior.as_ref().map_or(-1, |prior| prior.unseen_by(fingerprint));
        own | prior << Heads::PRIOR
    }
}
