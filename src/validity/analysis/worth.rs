//! What more draws, more packages and following a predictor are worth.

use serde::Serialize;
use utoipa::ToSchema;

use crate::validity::bootstrap::Estimate;
use crate::validity::metrics::{Agreement, picked_ctr};
use crate::validity::pooling::Aggregation;
use crate::validity::power::Power;
use crate::validity::stats::mean;
use crate::validity::study::{Case, Study, Subject, pairs};
use crate::validity::summary::differences;

/// Fewer draws are enough when they lose at most this much τ-b, with 95% confidence.
const TOLERABLE_LOSS: f64 = 0.02;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct DrawCurve {
    pub name: String,
    /// `draws` for each persona, or `rotations` for a listwise predictor.
    pub unit: &'static str,
    /// The fewest from which on the loss in τ-b is at most 0.02, with 95% confidence.
    pub enough: usize,
    pub points: Vec<DrawPoint>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct DrawPoint {
    pub draws: usize,
    pub top1: Estimate,
    pub kendall_tau_b: Estimate,
    /// The τ-b of all draws minus that of these, paired.
    pub tau_lost: Estimate,
}

/// What τ-b, or a gap in it, the job's packages can detect.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Detectable {
    pub name: String,
    /// The other predictor of a gap.
    pub minus: Option<String>,
    #[serde(flatten)]
    pub power: Power,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct CtrGain {
    pub name: String,
    /// The mean CTR of a random pick, on the packages that the predictor scored.
    pub random_ctr: Option<f64>,
    /// The CTR of the pick minus that of a random pick.
    pub absolute: Estimate,
    /// The same as a share of the package's random CTR.
    pub relative: Estimate,
}

pub fn draw_curves(study: &Study, cases: &[Case], rule: Aggregation) -> Vec<DrawCurve> {
    let curve = |subject: &Subject| {
        let step = |case: &Case| if subject.rotates { case.ctrs.len() } else { 1 };
        let most = cases.iter().map(|c| subject.answers[c.index].draws() / step(c)).max()?;
        if most < 2 {
            return None;
        }
        let mut counts: Vec<_> =
            [1, 2, 3, 5, 10, 20, 50].into_iter().filter(|&n| n < most).collect();
        counts.push(most);

        let full = subject.agreements(cases, rule);
        let mut columns = Vec::new();
        for &count in &counts {
            let first = |case: &Case| {
                case.agreement(subject.answers[case.index].scores_from(rule, 0..count * step(case)))
            };
            let few: Vec<_> = cases.iter().map(first).collect();
            columns.push(few.iter().map(|agreement| agreement.top1).collect());
            columns.push(taus(&few));
            columns.push(taus(&differences(&full, &few)));
        }
        let estimates = study.bootstrap(cases).means(&columns);
        let point = |(draws, &[top1, kendall_tau_b, tau_lost]): (usize, &[Estimate; 3])| {
            DrawPoint { draws, top1, kendall_tau_b, tau_lost }
        };
        let points: Vec<_> = counts.into_iter().zip(estimates.as_chunks().0).map(point).collect();
        let tolerable = |p: &&DrawPoint| p.tau_lost.ci95.is_some_and(|ci| ci[1] <= TOLERABLE_LOSS);
        Some(DrawCurve {
            name: subject.name.clone(),
            unit: if subject.rotates { "rotations" } else { "draws" },
            enough: points.iter().rev().take_while(tolerable).last().map_or(most, |p| p.draws),
            points,
        })
    };
    study.predictors.iter().filter_map(curve).collect()
}

pub fn detectable(study: &Study, cases: &[Case], rule: Aggregation) -> Vec<Detectable> {
    let subjects = &study.predictors;
    let series: Vec<_> = subjects.iter().map(|subject| subject.agreements(cases, rule)).collect();
    let row = |a: usize, b: Option<usize>, agreements: &[Agreement]| {
        let values = study.bootstrap(cases).story_means(&taus(agreements));
        Some(Detectable {
            name: subjects[a].name.clone(),
            minus: b.map(|b| subjects[b].name.clone()),
            power: Power::of(&values, study.rules.threshold)?,
        })
    };
    let alone = (0..subjects.len()).map(|a| row(a, None, &series[a]));
    let gap = |(a, b): (usize, usize)| row(a, Some(b), &differences(&series[a], &series[b]));
    alone.chain(pairs(subjects.len()).map(gap)).flatten().collect()
}

/// Takes all eligible packages: screening on the outcome would inflate the gain.
pub fn ctr_gains(study: &Study, cases: &[Case], rule: Aggregation) -> Vec<CtrGain> {
    let gain = |subject: &Subject| {
        let rates = |case: &Case| {
            let pick = picked_ctr(&subject.scores(case, rule)?, &case.ctrs)?;
            Some((pick, mean(case.ctrs.iter().copied())?))
        };
        let (scored, rates): (Vec<&Case>, Vec<_>) =
            cases.iter().filter_map(|case| Some((case, rates(case)?))).unzip();
        let both = |&(pick, random): &(f64, f64)| {
            (Some(pick - random), (random > 0.0).then(|| pick / random - 1.0))
        };
        let (absolute, relative) = rates.iter().map(both).unzip();
        let estimates = study.bootstrap(scored).means(&[absolute, relative]);
        CtrGain {
            name: subject.name.clone(),
            random_ctr: mean(rates.iter().map(|rates| rates.1)),
            absolute: estimates[0],
            relative: estimates[1],
        }
    };
    study.predictors.iter().map(gain).collect()
}

fn taus(agreements: &[Agreement]) -> Vec<Option<f64>> {
    agreements.iter().map(|agreement| agreement.kendall_tau_b).collect()
}
