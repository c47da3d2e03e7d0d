//! How many draws are enough, and what the job's number of packages can detect.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::validity::bootstrap::Estimate;
use crate::validity::metrics::Agreement;
use crate::validity::power::Power;
use crate::validity::scored::{Scored, Series};
use crate::validity::study::{Case, pairs};
use crate::validity::summary::differences;

/// Fewer draws are enough when they lose at most this much τ-b, with 95% confidence.
const TOLERABLE_LOSS: f64 = 0.02;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct DrawCurve {
    pub name: String,
    pub unit: DrawUnit,
    /// The fewest from which on the loss in τ-b is at most 0.02, with 95% confidence.
    pub enough: usize,
    pub points: Vec<DrawPoint>,
}

/// `draws` for each persona, or `rotations` for a listwise predictor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DrawUnit {
    Draws,
    Rotations,
}

impl std::fmt::Display for DrawUnit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct DrawPoint {
    pub draws: usize,
    pub top1: Estimate,
    pub kendall_tau_b: Estimate,
    /// The τ-b of all draws minus that of these, paired.
    pub tau_lost: Estimate,
}

/// What τ-b, or a gap in it, the job's packages can detect.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Detectable {
    pub name: String,
    /// The other predictor of a gap.
    pub minus: Option<String>,
    #[serde(flatten)]
    pub power: Power,
}

pub fn draw_curves(scored: &Scored) -> Vec<DrawCurve> {
    let curve = |series: &Series| {
        let (predictor, cases) = (series.predictor, &scored.cases);
        let step = |case: &Case| if predictor.rotates { case.ctrs.len() } else { 1 };
        let most = cases.iter().map(|c| predictor.answers[c.index].draws() / step(c)).max()?;
        if most < 2 {
            return None;
        }
        let mut counts: Vec<_> =
            [1, 2, 3, 5, 10, 20, 50].into_iter().filter(|&n| n < most).collect();
        counts.push(most);

        let mut columns = Vec::new();
        for &count in &counts {
            let first = |case: &Case| {
                let answers = &predictor.answers[case.index];
                case.agreement(
                    answers.scores_from(scored.aggregation, 0..count * step(case)).as_deref(),
                )
            };
            let few: Vec<_> = cases.par_iter().map(first).collect();
            columns.push(few.iter().map(|agreement| agreement.top1).collect());
            columns.push(taus(&few));
            columns.push(taus(&differences(&series.agreements, &few)));
        }
        let estimates = scored.bootstrap().means(&columns);
        let point = |(draws, &[top1, kendall_tau_b, tau_lost]): (usize, &[Estimate; 3])| {
            DrawPoint { draws, top1, kendall_tau_b, tau_lost }
        };
        let points: Vec<_> = counts.into_iter().zip(estimates.as_chunks().0).map(point).collect();
        let tolerable = |p: &&DrawPoint| p.tau_lost.ci95.is_some_and(|ci| ci[1] <= TOLERABLE_LOSS);
        Some(DrawCurve {
            name: predictor.name.clone(),
            unit: if predictor.rotates { DrawUnit::Rotations } else { DrawUnit::Draws },
            enough: points.iter().rev().take_while(tolerable).last().map_or(most, |p| p.draws),
            points,
        })
    };
    scored.predictors.iter().filter_map(curve).collect()
}

pub fn detectable(scored: &Scored) -> Vec<Detectable> {
    let (series, bootstrap) = (&scored.predictors, scored.bootstrap());
    let row = |a: &Series, b: Option<&Series>, agreements: &[Agreement]| {
        let values = bootstrap.story_means(&taus(agreements));
        Some(Detectable {
            name: a.predictor.name.clone(),
            minus: b.map(|b| b.predictor.name.clone()),
            power: Power::of(&values, scored.study.rules.threshold)?,
        })
    };
    let alone = series.iter().map(|a| row(a, None, &a.agreements));
    let gaps = pairs(series.len()).map(|(a, b)| (&series[a], &series[b]));
    let gaps = gaps.map(|(a, b)| row(a, Some(b), &differences(&a.agreements, &b.agreements)));
    alone.chain(gaps).flatten().collect()
}

fn taus(agreements: &[Agreement]) -> Vec<Option<f64>> {
    agreements.iter().map(|agreement| agreement.kendall_tau_b).collect()
}
