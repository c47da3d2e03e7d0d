//! RQ1: each predictor against chance and against the others.

use serde::Serialize;
use utoipa::ToSchema;

use super::Options;
use crate::validity::bootstrap::Estimate;
use crate::validity::metrics::{Agreement, random_top1};
use crate::validity::stats::{deviation, max, mean, min};
use crate::validity::study::{Case, Study, pairs};
use crate::validity::summary::Metrics;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Rq1 {
    #[serde(flatten)]
    pub metrics: Metrics,
    pub behaviour: Vec<Behaviour>,
    pub disagreements: Vec<Disagreements>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Behaviour {
    pub name: String,
    /// `top1` minus that of a random pick, package by package.
    pub top1_over_chance: Estimate,
    /// Packages in which several variants share the best score.
    pub tied_at_top: usize,
    /// Packages in which every variant has the same score.
    pub all_tied: usize,
    /// The mean, over packages, of the population SD of the scores in one.
    pub within_package_sd: Option<f64>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Disagreements {
    pub a: String,
    pub b: String,
    /// Packages that both scored.
    pub n: usize,
    /// Those in which their picks differ.
    pub different_picks: usize,
    /// Those in which `a` did better on `top1`.
    pub a_right: usize,
    pub b_right: usize,
    /// Packages with different picks, the clearest real result first.
    pub packages: Vec<Disagreement>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Disagreement {
    pub test_id: String,
    /// The best real CTR first.
    pub variants: Vec<Disputed>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Disputed {
    pub text: String,
    pub ctr: f64,
    pub picked_by_a: bool,
    pub picked_by_b: bool,
}

type Scores = Vec<Option<Vec<f64>>>;

impl Rq1 {
    pub fn of(study: &Study, cases: &[Case], options: Options) -> Self {
        let rule = options.aggregation;
        let subjects = &study.predictors;
        let scores: Vec<Scores> =
            subjects.iter().map(|s| cases.iter().map(|c| s.scores(c, rule)).collect()).collect();

        let over_chance = |scores: &Scores| -> Vec<Option<f64>> {
            let margin = |(case, scores): (&Case, &Option<Vec<f64>>)| {
                Some(Agreement::of(scores.as_ref()?, &case.ctrs).top1? - random_top1(&case.ctrs))
            };
            cases.iter().zip(scores).map(margin).collect()
        };
        let margins: Vec<_> = scores.iter().map(over_chance).collect();
        let margins = study.bootstrap(cases).means(&margins);
        let behaviour = subjects.iter().zip(&scores).zip(margins).map(|((s, scores), margin)| {
            let scored = || scores.iter().flatten();
            Behaviour {
                name: s.name.clone(),
                top1_over_chance: margin,
                tied_at_top: scored().filter(|s| picks(s).filter(|&p| p).count() > 1).count(),
                all_tied: scored().filter(|s| max(s) == min(s)).count(),
                within_package_sd: mean(scored().filter_map(|s| deviation(s, 0))),
            }
        });
        let disagreements = pairs(subjects.len()).map(|(a, b)| {
            let names = [a, b].map(|index| subjects[index].name.clone());
            Disagreements::of(names, cases, [&scores[a], &scores[b]], options.examples)
        });
        Self {
            metrics: Metrics::of_cases(study, cases, options.screen, rule),
            behaviour: behaviour.collect(),
            disagreements: disagreements.collect(),
        }
    }
}

impl Disagreements {
    fn of(names: [String; 2], cases: &[Case], scores: [&Scores; 2], examples: usize) -> Self {
        let both = cases.iter().zip(scores[0]).zip(scores[1]);
        let mut both: Vec<_> =
            both.filter_map(|((case, a), b)| Some((case, a.as_ref()?, b.as_ref()?))).collect();
        let n = both.len();
        both.retain(|(_, a, b)| picks(a).ne(picks(b)));
        let p =
            |case: &Case| case.evidence.p_one_sided.unwrap_or(f64::from(!case.evidence.reliable));
        both.sort_by(|x, y| p(x.0).total_cmp(&p(y.0)));
        let top1 = |case: &Case, scores| Agreement::of(scores, &case.ctrs).top1;
        let example = |&(case, a, b): &(&Case, &Vec<f64>, &Vec<f64>)| {
            let marked = case.package.variants.iter().zip(picks(a).zip(picks(b)));
            let mut variants: Vec<_> = marked
                .map(|(variant, (picked_by_a, picked_by_b))| Disputed {
                    text: variant.text.clone(),
                    ctr: variant.outcome.value(),
                    picked_by_a,
                    picked_by_b,
                })
                .collect();
            variants.sort_by(|x, y| y.ctr.total_cmp(&x.ctr));
            Disagreement { test_id: case.package.key.clone(), variants }
        };
        let [a, b] = names;
        Self {
            a,
            b,
            n,
            different_picks: both.len(),
            a_right: both.iter().filter(|(case, a, b)| top1(case, a) > top1(case, b)).count(),
            b_right: both.iter().filter(|(case, a, b)| top1(case, b) > top1(case, a)).count(),
            packages: both.iter().take(examples).map(example).collect(),
        }
    }
}

fn picks(scores: &[f64]) -> impl Iterator<Item = bool> {
    let best = max(scores);
    scores.iter().map(move |&score| score == best)
}
