//! Packages with their answers: the input of every metric and analysis.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::bootstrap::Bootstrap;
use super::calibration::{Calibration, HeldOutTest};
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
    pub predictors: Vec<Subject>,
}

/// A predictor under study.
pub struct Subject {
    pub name: String,
    /// Persona ids; empty for a predictor that is no panel.
    pub personas: Vec<String>,
    /// It sees whole packages, so its draws are comparable only in whole rotations.
    pub rotates: bool,
    /// One for each finished package.
    pub answers: Vec<Answers>,
    /// The odds that it gives with no further validation, if it gives any.
    pub odds: Option<Calibration>,
    pub profile: Profile,
}

/// What a predictor is, and what it took to run.
#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct Profile {
    pub kind: String,
    pub model: Option<String>,
    /// The framing of a panel, the wording of a baseline, or `custom`.
    pub prompt: Option<String>,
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
    pub fn agreement(&self, scores: Option<Vec<f64>>) -> Agreement {
        scores.map(|scores| Agreement::of(&scores, &self.ctrs)).unwrap_or_default()
    }
}

impl Study {
    pub fn bootstrap<'a>(&self, cases: impl IntoIterator<Item = &'a Case<'a>>) -> Bootstrap {
        Bootstrap::new(cases.into_iter().map(|case| case.package.story), self.rules.resamples)
    }

    /// Every package, with one predictor's scores where it has them.
    pub fn held_out_tests(&self, subject: &Subject) -> Vec<HeldOutTest> {
        let stories: Option<Vec<u64>> = self.packages.iter().map(|package| package.story).collect();
        let stories = stories.unwrap_or_else(|| story::of_packages(&self.packages));
        let test = |(place, (package, story)): (usize, (&Package, u64))| HeldOutTest {
            story,
            outcomes: package.outcomes(),
            scores: subject
                .answers
                .get(place)
                .and_then(|answers| answers.scores(Aggregation::Mean)),
        };
        self.packages.iter().zip(stories).enumerate().map(test).collect()
    }

    pub fn cases(&self, screen: Screen) -> Vec<Case<'_>> {
        let finished = self.packages[..self.finished].iter().enumerate();
        let mut cases: Vec<_> = finished
            .map(|(index, package)| {
                let evidence = Evidence::of(&package.outcomes());
                Case { index, package, ctrs: package.ctrs(), evidence }
            })
            .filter(|case| case.evidence.passes(screen))
            .collect();
        // In key order, intervals depend on which packages were scored and not on the job's seed.
        cases.sort_by_key(|case| &case.package.key);
        cases
    }
}

impl Subject {
    pub fn scores(&self, case: &Case, rule: Aggregation) -> Option<Vec<f64>> {
        // With one voice there is nothing to pool, and its scores keep their scale.
        let rule = if self.personas.is_empty() { Aggregation::Mean } else { rule };
        self.answers[case.index].scores(rule)
    }

    pub fn agreements(&self, cases: &[Case], rule: Aggregation) -> Vec<Agreement> {
        cases.iter().map(|case| case.agreement(self.scores(case, rule))).collect()
    }
}

/// Every two of `count` things, the earlier one first.
pub fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(move |a| (a + 1..count).map(move |b| (a, b)))
}
