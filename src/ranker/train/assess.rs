//! What a new ranker is worth, on results that it never saw.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::choose::{CURVE_FOLDS, Scores};
use super::design::Design;
use crate::corpus::Package;
use crate::ranker::{FOLDS, Judged};
use crate::validity::bootstrap::{Bootstrap, DEFAULT_RESAMPLES, Estimate};
use crate::validity::calibration::{Calibration, HeldOutTest};
use crate::validity::metrics::Agreement;
use crate::validity::summary::{
    DEFAULT_THRESHOLD, FEWEST_STORIES, Verdict, chance_where_scored, differences,
};

/// Tests are the better evidence, unless a history has this many times more groups.
const GROUPS_PER_TEST: usize = 5;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Assessment {
    /// The finding in plain words.
    pub summary: String,
    /// It beats both chance and the built-in ranker, by more than noise.
    pub learned: bool,
    #[serde(default)]
    pub judged_on: JudgedOn,
    pub ranker: HeldOut,
    pub built_in: Option<HeldOut>,
    /// Its τ-b less the built-in ranker's, paired.
    pub gain: Option<Estimate>,
    pub random_top1: Option<f64>,
    /// Null where there is too little to judge on.
    pub more_data: Option<MoreData>,
    /// The weight that it gives the built-in ranker's score, where 1 is in full.
    pub lean: Option<f64>,
    /// For these figures. It is 1 where the dataset's own threshold leaves too few packages.
    pub min_impressions: u64,
    /// Tests with texts this alike were kept in one fold. It is above 0.8, or null for repeats
    /// only, where the copy follows a formula.
    pub near_copy_cosine: Option<f64>,
    /// What it predicts, such as "opens".
    pub outcome_name: Option<String>,
    pub trained_on_tests: usize,
    #[serde(default)]
    pub trained_on_sends: usize,
    pub trained_on_texts: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum JudgedOn {
    /// All eligible A/B tests, out of fold.
    #[default]
    Tests,
    /// Small groups of neighbouring sends, each later than every send that was trained on.
    LaterSends,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct HeldOut {
    pub top1: Estimate,
    pub kendall_tau_b: Estimate,
    pub verdict: Verdict,
    /// The expected `top1` of a random pick, on the packages that it scored.
    pub random_top1: Option<f64>,
}

/// Whether more results would still make it better.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct MoreData {
    /// Out of fold, with half, three quarters and all of what a head is fitted on.
    pub curve: Vec<CurvePoint>,
    /// The τ-b that the second half added, paired.
    pub gain_from_doubling: Estimate,
    /// That gain is more than noise.
    pub helps: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct CurvePoint {
    pub texts: usize,
    pub kendall_tau_b: Estimate,
}

/// Every text's scores from the fits that a ranker is judged by.
pub(super) struct HeldOutScores {
    pub out_of_fold: Scores,
    pub forward: Scores,
    pub on_fewer_folds: [Scores; 2],
    pub prior: Option<Scores>,
}

/// The results that a ranker is judged on.
pub(super) struct Examination<'a> {
    design: &'a Design<'a>,
    scores: HeldOutScores,
    on: JudgedOn,
    packages: Vec<Package>,
    min_impressions: u64,
}

fn stories(packages: &[Package]) -> usize {
    packages.iter().map(|package| package.story).collect::<HashSet<_>>().len()
}

impl<'a> Examination<'a> {
    pub fn new(design: &'a Design<'a>, scores: HeldOutScores, min_impressions: u64) -> Self {
        let few = stories(&design.eligible_tests(min_impressions)) < FEWEST_STORIES;
        let min_impressions = if few { 1 } else { min_impressions };
        let tests = design.eligible_tests(min_impressions);
        let mut later = design.send_groups.clone();
        later.retain(|group| design.scores_of(group, &scores.forward).is_some());
        let weight = if stories(&tests) < FEWEST_STORIES { 1 } else { GROUPS_PER_TEST };
        if design.sends == 0 || later.len() < weight * stories(&tests) {
            Self { design, scores, on: JudgedOn::Tests, packages: tests, min_impressions }
        } else {
            Self { design, scores, on: JudgedOn::LaterSends, packages: later, min_impressions: 1 }
        }
    }

    fn own_scores(&self) -> &Scores {
        match self.on {
            JudgedOn::Tests => &self.scores.out_of_fold,
            JudgedOn::LaterSends => &self.scores.forward,
        }
    }

    pub fn calibration(&self) -> (Calibration, Judged) {
        // Small tests say something about the slope too.
        let packages = match self.on {
            JudgedOn::Tests => &self.design.eligible_tests(1),
            JudgedOn::LaterSends => &self.packages,
        };
        let held_out = |package: &Package| HeldOutTest {
            story: package.story.unwrap_or_default(),
            outcomes: package.outcomes(),
            scores: self.design.scores_of(package, self.own_scores()),
        };
        let (calibration, stories) =
            Calibration::fit(&packages.iter().map(held_out).collect::<Vec<_>>());
        match self.on {
            _ if stories < FEWEST_STORIES => (calibration, Judged::NotAtAll),
            JudgedOn::Tests => (calibration, Judged::OnTests(Some(stories))),
            JudgedOn::LaterSends => (calibration.for_wordings(), Judged::OnSends(self.sends())),
        }
    }

    fn sends(&self) -> usize {
        self.packages.iter().map(|group| group.variants.len()).sum()
    }

    fn agreements(&self, packages: &[Package], scores: &Scores) -> Vec<Agreement> {
        let of =
            |p: &Package| self.design.scores_of(p, scores).map(|s| Agreement::of(&s, &p.ctrs()));
        packages.iter().map(|package| of(package).unwrap_or_default()).collect()
    }

    pub fn assessment(&self, lean: Option<f64>, outcome_name: Option<String>) -> Assessment {
        let mut series = vec![self.agreements(&self.packages, self.own_scores())];
        if let Some(built_in) =
            self.scores.prior.as_ref().map(|prior| self.agreements(&self.packages, prior))
        {
            let gain = differences(&series[0], &built_in);
            series.extend([built_in, gain]);
        }
        let ctrs: Vec<_> = self.packages.iter().map(Package::ctrs).collect();
        let estimates = bootstrap(&self.packages).agreements(series.clone());
        let held_out = |index: usize| HeldOut {
            top1: estimates[index].top1,
            kendall_tau_b: estimates[index].kendall_tau_b,
            verdict: Verdict::of(&estimates[index].kendall_tau_b, DEFAULT_THRESHOLD),
            random_top1: chance_where_scored(ctrs.iter().map(Vec::as_slice), &series[index]),
        };
        let (ranker, gain) = (held_out(0), estimates.get(2).map(|gain| gain.kendall_tau_b));
        let is_judged = ranker.verdict != Verdict::TooFewPackages;
        let mut assessment = Assessment {
            summary: String::new(),
            learned: is_judged
                && ranker.kendall_tau_b.above_zero()
                && gain.is_none_or(|gain| gain.above_zero()),
            judged_on: self.on,
            ranker,
            built_in: gain.map(|_| held_out(1)),
            gain,
            random_top1: ranker.random_top1,
            more_data: is_judged.then(|| self.more_data()),
            lean,
            min_impressions: self.min_impressions,
            near_copy_cosine: self.design.near_copy_cosine,
            outcome_name,
            trained_on_tests: self.design.informative_tests,
            trained_on_sends: self.design.sends,
            trained_on_texts: self.design.texts.len(),
        };
        assessment.summary = super::summary::of(&assessment, self.sends());
        assessment
    }

    fn more_data(&self) -> MoreData {
        let packages = match self.on {
            JudgedOn::Tests => &self.packages,
            JudgedOn::LaterSends => &self.design.send_groups,
        };
        let fits = self.scores.on_fewer_folds.iter().chain([&self.scores.out_of_fold]);
        let mut series: Vec<_> = fits.map(|scores| self.agreements(packages, scores)).collect();
        series.push(differences(&series[2], &series[0]));
        let taus =
            |series: Vec<Agreement>| series.iter().map(|found| found.kendall_tau_b).collect();
        let estimates =
            bootstrap(packages).means(&series.into_iter().map(taus).collect::<Vec<_>>());
        let point = |(folds, &kendall_tau_b): (usize, &Estimate)| CurvePoint {
            texts: self.design.texts.len() * folds / FOLDS,
            kendall_tau_b,
        };
        MoreData {
            curve: CURVE_FOLDS.into_iter().chain([FOLDS - 1]).zip(&estimates).map(point).collect(),
            gain_from_doubling: estimates[3],
            helps: estimates[3].above_zero(),
        }
    }
}

fn bootstrap(packages: &[Package]) -> Bootstrap {
    Bootstrap::new(packages.iter().map(|package| package.story), DEFAULT_RESAMPLES)
}
