//! A ranker: five heads, each fitted without one fold of stories, and a record of what each saw.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::encoder::{Encoder, Tokens};
use super::familiarity::{Languages, Wording};
use super::percentiles::Percentiles;
use super::seen::{Match, Seen};
use super::{features, junk};
use crate::corpus::{Package, story};
use crate::validity::calibration::Calibration;
use crate::validity::stats::mean;

pub const FOLDS: usize = 5;

pub struct Ranker {
    pub(super) settings: Settings,
    /// One head after another.
    pub(super) weights: Vec<f32>,
    /// The junk head. It is empty where the prior's serves, or where there is none.
    pub(super) junk_weights: Vec<f32>,
    pub(super) seen: Seen,
    /// The keys of the words in the training texts, sorted.
    pub(super) words: Vec<u32>,
    /// A copy of the ranker that this one leans on, so that a new release cannot change it.
    pub(super) prior: Option<Arc<Ranker>>,
    pub(super) hash: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Settings {
    #[serde(default)]
    pub encoder: Encoder,
    /// Of its training texts. Format 1 has none.
    pub percentiles: Option<Percentiles>,
    /// Above this score from the junk head, a text is taken for junk. None without such a head.
    pub junk_threshold: Option<f32>,
    /// Makes a typical training text score 0.
    pub bias: [f32; FOLDS],
    /// How much of the prior's score each head adds.
    pub lean: [f32; FOLDS],
    /// For the readers that it was trained on.
    pub calibration: Calibration,
    pub judged: Judged,
    pub languages: Languages,
    /// What it predicts, such as "opens". None stands for clicks.
    pub outcome_name: Option<String>,
}

/// The held-out results that a ranker's calibration rests on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Judged {
    /// There were too few, so its calibration is the starting point.
    NotAtAll,
    /// On tests that form this many stories, which format 1 does not record.
    OnTests(Option<usize>),
    /// On this many sends, later than those that it was trained on.
    OnSends(usize),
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
    /// From 0 for a real text to 1 for junk.
    pub(super) junk_degree: f32,
    wording: Wording,
}

impl View {
    /// The junk head lowers its score by enough to tell the user.
    pub fn is_junk(&self) -> bool {
        self.junk_degree >= 0.25
    }
}

impl Ranker {
    /// The SHA-256 of its file.
    pub fn hash(&self) -> &str {
        &self.hash
    }

    pub fn encoder(&self) -> Encoder {
        self.settings.encoder
    }

    /// Where a mean score stands among those of its training texts, from 0 to 100.
    pub fn percentile(&self, score: f64) -> Option<f64> {
        self.settings.percentiles.as_ref().map(|percentiles| percentiles.of_score(score))
    }

    pub fn calibration(&self) -> &Calibration {
        &self.settings.calibration
    }

    pub fn judged(&self) -> Judged {
        self.settings.judged
    }

    pub fn outcome_name(&self) -> Option<&str> {
        self.settings.outcome_name.as_deref()
    }

    /// False for a ranker of format 1, which recognises only exact repeats of its training texts.
    pub fn knows_near_copies(&self) -> bool {
        self.seen.knows_near_copies()
    }

    /// From 0 for a text unlike any in training, to 1.
    pub fn trust(&self, text: &str, view: &View) -> f64 {
        view.wording.trust(text, &self.settings.languages, self.encoder())
    }

    fn own_scores(&self, features: &[i8]) -> [f32; FOLDS] {
        let weights = |head: usize| &self.weights[head * features.len()..][..features.len()];
        std::array::from_fn(|head| {
            features::dot(weights(head), features) + self.settings.bias[head]
        })
    }

    /// That of the prior, if this ranker has none of its own.
    pub(super) fn junk_head(&self) -> &[f32] {
        match &self.prior {
            Some(prior) if self.junk_weights.is_empty() => &prior.junk_weights,
            _ => &self.junk_weights,
        }
    }

    fn junk_degree(&self, tokens: &Tokens, features: &[i8]) -> f32 {
        self.settings.junk_threshold.map_or(0.0, |threshold| {
            junk::degree(junk::score(self.junk_head(), tokens, features), threshold)
        })
    }

    pub(super) fn lowered_for_junk(&self, score: f64, degree: f32) -> f64 {
        let weakest = self.settings.percentiles.as_ref().and_then(Percentiles::lowest);
        junk::lowered(score, degree, weakest.unwrap_or(score))
    }

    pub(super) fn view(&self, tokens: &Tokens, features: &[i8]) -> View {
        let rankers = || std::iter::once(self).chain(self.prior.as_deref());
        View {
            own: self.own_scores(features),
            prior: self.prior.as_ref().map(|prior| prior.own_scores(features)).unwrap_or_default(),
            junk_degree: self.junk_degree(tokens, features),
            wording: Wording::of(tokens, |word| {
                rankers().any(|r| r.words.binary_search(&word).is_ok())
            }),
        }
    }

    /// On the scale of logit CTR; none if no head is chosen.
    pub fn score(&self, view: &View, heads: Heads) -> Option<f64> {
        Some(self.lowered_for_junk(self.score_of_heads(view, heads)?, view.junk_degree))
    }

    /// The mean of the chosen heads, before junk is lowered.
    pub(super) fn score_of_heads(&self, view: &View, heads: Heads) -> Option<f64> {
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
        let stories = story::by_repeats(tests);
        let unseen = |seen: &Seen| -> Vec<i64> {
            let matches =
                |texts: &Vec<&str>| texts.iter().filter_map(|text| seen.find(text)).collect();
            let by_test: Vec<Vec<Match>> = tests.par_iter().map(matches).collect();
            let mut by_story: HashMap<u64, Vec<Match>> = HashMap::new();
            for (&story, matches) in stories.iter().zip(by_test) {
                by_story.entry(story).or_default().extend(matches);
            }
            let heads: HashMap<u64, u8> = by_story
                .into_iter()
                .map(|(story, found)| (story, seen.unseen_heads(&found)))
                .collect();
            stories.iter().map(|story| i64::from(heads[story])).collect()
        };
        let of_prior = self.prior.as_ref().map(|prior| unseen(&prior.seen));
        // Bits beyond the heads are set, so that a story which nothing has seen gets `Heads::ALL`.
        let both = |(test, own): (usize, i64)| {
            let prior = of_prior.as_ref().map_or(-1, |prior| prior[test] | -1 << Heads::PRIOR);
            Heads(own | prior << Heads::PRIOR)
        };
        unseen(&self.seen).into_iter().enumerate().map(both).collect()
    }
}
