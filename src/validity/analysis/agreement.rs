//! RQ1: each predictor against chance and against the others.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::validity::bootstrap::Estimate;
use crate::validity::metrics::{Agreement, random_top1};
use crate::validity::scored::{Scored, Series};
use crate::validity::stats::{deviation, max, mean, min};
use crate::validity::study::{Case, pairs};
use crate::validity::summary::Metrics;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Rq1 {
    #[serde(flatten)]
    pub metrics: Metrics,
    pub behaviour: Vec<Behaviour>,
    pub disagreements: Vec<Disagreements>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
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

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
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

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Disagreement {
    pub test_id: String,
    /// The best real CTR first.
    pub variants: Vec<Disputed>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Disputed {
    pub text: String,
    pub ctr: f64,
    pub picked_by_a: bool,
    pub picked_by_b: bool,
}

impl Rq1 {
    pub fn of(scored: &Scored, examples: usize) -> Self {
        let Scored { cases, predictors, .. } = scored;
        let over_chance = |series: &Series| -> Vec<Option<f64>> {
            let margin =
                |(case, found): (&Case, &Agreement)| Some(found.top1? - random_top1(&case.ctrs));
            cases.iter().zip(&series.agreements).map(margin).collect()
        };
        let margins: Vec<_> = predictors.iter().map(over_chance).collect();
        let behaviour = |(series, top1_over_chance): (&Series, Estimate)| {
            let scores = || series.scores.iter().flatten();
            Behaviour {
                name: series.predictor.name.clone(),
                top1_over_chance,
                tied_at_top: scores().filter(|s| picks(s).filter(|&p| p).count() > 1).count(),
                all_tied: scores().filter(|s| max(s) == min(s)).count(),
                within_package_sd: mean(scores().filter_map(|s| deviation(s, 0))),
            }
        };
        let margins = scored.bootstrap().means(&margins);
        let disagreements = pairs(predictors.len())
            .map(|(a, b)| Disagreements::of(cases, &predictors[a], &predictors[b], examples));
        Self {
            metrics: Metrics::of(scored),
            behaviour: predictors.iter().zip(margins).map(behaviour).collect(),
            disagreements: disagreements.collect(),
        }
    }
}

impl Disagreements {
    fn of(cases: &[Case], a: &Series, b: &Series, examples: usize) -> Self {
        let both =
            |place: usize| Some((place, a.scores[place].as_deref()?, b.scores[place].as_deref()?));
        let mut both: Vec<_> = (0..cases.len()).filter_map(both).collect();
        let n = both.len();
        both.retain(|(_, a, b)| picks(a).ne(picks(b)));
        let p = |place: usize| {
            let evidence = cases[place].evidence;
            evidence.p_one_sided.unwrap_or(f64::from(!evidence.reliable))
        };
        both.sort_by(|x, y| p(x.0).total_cmp(&p(y.0)));
        let better = |x: &Series, y: &Series| {
            let is_better = |place: usize| x.agreements[place].top1 > y.agreements[place].top1;
            both.iter().filter(|(place, ..)| is_better(*place)).count()
        };
        let example = |&(place, a, b): &(usize, &[f64], &[f64])| {
            let package = cases[place].package;
            let marked = package.variants.iter().zip(picks(a).zip(picks(b)));
            let mut variants: Vec<_> = marked
                .map(|(variant, (picked_by_a, picked_by_b))| Disputed {
                    text: variant.text.clone(),
                    ctr: variant.outcome.value(),
                    picked_by_a,
                    picked_by_b,
                })
                .collect();
            variants.sort_by(|x, y| y.ctr.total_cmp(&x.ctr));
            Disagreement { test_id: package.key.clone(), variants }
        };
        Self {
            a: a.predictor.name.clone(),
            b: b.predictor.name.clone(),
            n,
            different_picks: both.len(),
            a_right: better(a, b),
            b_right: better(b, a),
            packages: both.iter().take(examples).map(example).collect(),
        }
    }
}

fn picks(scores: &[f64]) -> impl Iterator<Item = bool> {
    let best = max(scores);
    scores.iter().map(move |&score| score == best)
}
