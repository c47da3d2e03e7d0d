//! What a new ranker is worth, on tests that it never saw.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::design::Design;
use crate::corpus::Package;
use crate::validity::bootstrap::{Bootstrap, DEFAULT_RESAMPLES, Estimate};
use crate::validity::metrics::{Agreement, PerMetric};
use crate::validity::summary::{
    DEFAULT_THRESHOLD, FEWEST_STORIES, Verdict, chance_where_scored, differences,
};

/// Out of fold, on all eligible packages.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Assessment {
    /// The finding in plain words.
    pub summary: String,
    /// It beats both chance and the built-in ranker, by more than noise.
    pub learned: bool,
    pub ranker: HeldOut,
    pub built_in: Option<HeldOut>,
    /// Its τ-b less the built-in ranker's, paired.
    pub gain: Option<Estimate>,
    pub random_top1: Option<f64>,
    /// The weight that it gives the built-in ranker's score, where 1 is in full.
    pub lean: Option<f64>,
    /// For these figures. It is 1 where the dataset's own threshold leaves too few packages.
    pub min_impressions: u64,
    /// Tests with texts this alike were kept in one fold. It is above 0.8, or null for repeats
    /// only, where the copy follows a formula.
    pub near_copy_cosine: Option<f64>,
    pub trained_on_tests: usize,
    pub trained_on_texts: usize,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct HeldOut {
    pub top1: Estimate,
    pub kendall_tau_b: Estimate,
    pub verdict: Verdict,
    /// The expected `top1` of a random pick, on the packages that it scored.
    pub random_top1: Option<f64>,
}

impl HeldOut {
    fn new(
        PerMetric { top1, kendall_tau_b, .. }: PerMetric<Estimate>,
        random_top1: Option<f64>,
    ) -> Self {
        Self {
            top1,
            kendall_tau_b,
            random_top1,
            verdict: Verdict::of(&kendall_tau_b, DEFAULT_THRESHOLD),
        }
    }
}

impl Assessment {
    pub(super) fn of(
        design: &Design,
        min_impressions: u64,
        scores: &[Option<f64>],
        prior_scores: Option<&[Option<f64>]>,
        lean: Option<f64>,
    ) -> Self {
        let stories: HashSet<_> =
            design.eligible(min_impressions).map(|package| package.story).collect();
        let min_impressions = if stories.len() < FEWEST_STORIES { 1 } else { min_impressions };
        let packages: Vec<Package> = design.eligible(min_impressions).collect();
        let agreements = |scores: &[Option<f64>]| -> Vec<Agreement> {
            let of =
                |p: &Package| design.scores_of(p, scores).map(|s| Agreement::of(&s, &p.ctrs()));
            packages.iter().map(|package| of(package).unwrap_or_default()).collect()
        };
        let mut series = vec![agreements(scores)];
        if let Some(built_in) = prior_scores.map(agreements) {
            let gain = differences(&series[0], &built_in);
            series.extend([built_in, gain]);
        }
        let ctrs: Vec<_> = packages.iter().map(Package::ctrs).collect();
        let chance = |series: &Vec<_>| chance_where_scored(ctrs.iter().map(Vec::as_slice), series);
        let chances: Vec<_> = series.iter().map(chance).collect();
        let bootstrap =
            Bootstrap::new(packages.iter().map(|package| package.story), DEFAULT_RESAMPLES);
        let estimates = bootstrap.agreements(series);
        let (ranker, gain) = (
            HeldOut::new(estimates[0], chances[0]),
            estimates.get(2).map(|gain| gain.kendall_tau_b),
        );
        let mut assessment = Self {
            summary: String::new(),
            learned: ranker.verdict != Verdict::TooFewPackages
                && ranker.kendall_tau_b.above_zero()
                && gain.is_none_or(|gain| gain.above_zero()),
            ranker,
            built_in: estimates.get(1).map(|&built_in| HeldOut::new(built_in, chances[1])),
            gain,
            random_top1: ranker.random_top1,
            lean,
            min_impressions,
            near_copy_cosine: design.near_copy_cosine,
            trained_on_tests: design.informative,
            trained_on_texts: design.texts.len(),
        };
        assessment.summary = assessment.in_words();
        assessment
    }

    fn in_words(&self) -> String {
        let percent = |share: Option<f64>| format!("{:.0}%", 100.0 * share.unwrap_or(0.0));
        let finding = match self.built_in {
            _ if self.ranker.verdict == Verdict::TooFewPackages => {
                return format!(
                    "Its {} tests form {} separate stories. With fewer than {FEWEST_STORIES}, nothing can be said of what it has learned, so its odds stay cautious.",
                    self.ranker.top1.n,
                    self.ranker.top1.independent()
                );
            }
            Some(_) if self.learned => {
                "It has learned something about your readers that the built-in ranker lacks."
            }
            None if self.learned => "It has learned to beat chance.",
            _ if self.ranker.kendall_tau_b.above_zero() => {
                "It beats chance, but has learned nothing beyond the built-in ranker that these tests can show."
            }
            _ => "It has learned nothing that these tests can show: it does no better than chance.",
        };
        let built_in = self
            .built_in
            .map(|built_in| format!(", the built-in ranker {}", percent(built_in.top1.mean)));
        format!(
            "{finding} On {} tests that it never saw, it picks {} of the winners{}, and a random pick {}.",
            self.ranker.top1.n,
            percent(self.ranker.top1.mean),
            built_in.unwrap_or_default(),
            percent(self.random_top1)
        )
    }
}
