//! Packages with their answers: the input of every metric and analysis.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::calibration::{Calibration, HeldOutTest};
use super::kind::PredictorKind;
use super::metrics::Agreement;
use super::pooling::{Aggregation, Answers};
use super::screen::{Evidence, Screen};
use crate::corpus::{Package, story};

/// The rules that a job freezes before it sees any score.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct Rules {
    /// Which packages are scored.
    pub screen: Screen,
    /// The τ-b from which an effect is meaningful.
    pub threshold: f64,
    pub resamples: usize,
    #[serde(default)]
    pub resampling: Resampling,
    /// The packages are groups of neighbouring sends, and no A/B tests.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub history: bool,
    /// Predictors that ask no model also score the eligible packages that fail the screen.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub free_predictors_score_all: bool,
}

/// What intervals resample, and verdicts count. Jobs of release 0.1 keep `packages`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Resampling {
    #[default]
    Packages,
    Stories,
}

pub struct Study {
    pub rules: Rules,
    /// Every eligible package. Those that the job scores come first, in the order it works them.
    pub packages: Vec<Package>,
    /// How many of them the job set out to score.
    pub planned: usize,
    /// How many of those every predictor has finished, counting from the first. The order is
    /// random, so they are a fair sample.
    pub finished: usize,
    pub predictors: Vec<StudiedPredictor>,
}

/// A predictor under study.
pub struct StudiedPredictor {
    pub name: String,
    /// Persona ids; empty for a predictor that is no panel.
    pub personas: Vec<String>,
    /// It sees whole packages, so its draws are comparable only in whole rotations.
    pub rotates: bool,
    /// One for each finished package; or for every package, if it is free and has scored them all.
    pub answers: Vec<Answers>,
    /// The odds that it gives with no further validation, if it gives any.
    pub odds: Option<Calibration>,
    /// What it costs to score one more package. None for a model with no known price.
    pub cost_per_package_usd: Option<f64>,
    pub profile: Profile,
}

/// What a predictor is, and what it took to run.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Profile {
    pub kind: PredictorKind,
    pub model: Option<String>,
    /// Who the prompt says the readers are.
    pub audience: Option<String>,
    /// The framing of a panel, the wording of a baseline, or `custom`.
    pub prompt: Option<String>,
    #[serde(flatten)]
    #[schema(inline)]
    pub usage: ModelUsage,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct ModelUsage {
    pub model_versions: BTreeSet<String>,
    /// Replies paid for by this job, the unusable ones too.
    pub replies: u64,
    pub unusable_replies: u64,
    /// Answers taken from earlier jobs, at no cost.
    pub reused: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Null for a model with no known price.
    pub cost_usd: Option<f64>,
    pub mean_latency_ms: Option<f64>,
}

/// One finished package, as the analyses see it.
pub struct Case<'a> {
    pub index: usize,
    pub package: &'a Package,
    pub ctrs: Vec<f64>,
    pub evidence: Evidence,
}

impl Case<'_> {
    /// Every metric is absent for a package that the predictor left out.
    pub fn agreement(&self, scores: Option<&[f64]>) -> Agreement {
        scores.map(|scores| Agreement::of(scores, &self.ctrs)).unwrap_or_default()
    }
}

impl Study {
    pub fn is_partial(&self) -> bool {
        self.finished < self.planned
    }

    /// How many packages some predictor has finished, counting from the first.
    pub fn finished_by_any(&self) -> usize {
        self.predictors
            .iter()
            .map(|predictor| predictor.answers.len())
            .fold(self.finished, usize::max)
    }

    /// Every package, with one predictor's scores where it has them.
    pub fn held_out_tests(&self, predictor: &StudiedPredictor) -> Vec<HeldOutTest> {
        let stories: Option<Vec<u64>> = self.packages.iter().map(|package| package.story).collect();
        let stories = stories.unwrap_or_else(|| story::of_packages(&self.packages));
        let test = |(place, (package, story)): (usize, (&Package, u64))| HeldOutTest {
            story,
            outcomes: package.outcomes(),
            scores: predictor
                .answers
                .get(place)
                .and_then(|answers| answers.scores(Aggregation::Mean)),
        };
        self.packages.iter().zip(stories).enumerate().map(test).collect()
    }

    /// The finished packages that pass a screen.
    pub fn cases(&self, screen: Screen) -> Vec<Case<'_>> {
        self.cases_among(self.finished, screen)
    }

    pub(super) fn cases_among(&self, first: usize, screen: Screen) -> Vec<Case<'_>> {
        let mut cases: Vec<_> = (self.packages[..first].par_iter().enumerate())
            .map(|(index, package)| {
                let evidence = Evidence::of(&package.outcomes());
                Case { index, package, ctrs: package.ctrs(), evidence }
            })
            .filter(|case| case.evidence.passes(screen))
            .collect();
        // In key order, intervals depend on which packages were scored and not on the job's seed.
        cases.par_sort_by_key(|case| &case.package.key);
        cases
    }
}

impl StudiedPredictor {
    pub fn scores(&self, case: &Case, rule: Aggregation) -> Option<Vec<f64>> {
        // With one voice there is nothing to pool, and its scores keep their scale.
        let rule = if self.personas.is_empty() { Aggregation::Mean } else { rule };
        self.answers[case.index].scores(rule)
    }
}

/// Every two of `count` things, the earlier one first.
pub fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(move |a| (a + 1..count).map(move |b| (a, b)))
}
