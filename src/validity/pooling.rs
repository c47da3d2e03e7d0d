//! From many answers to one score per variant.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::stats::{deviation, mean, quantile, ranks, tie_rounded};

/// How a panel's personas are pooled, after each one's draws have been averaged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Aggregation {
    #[default]
    Mean,
    Median,
    Trimmed,
    Zscore,
    Borda,
    Condorcet,
}

impl Aggregation {
    pub const EVERY: [Self; 6] =
        [Self::Mean, Self::Median, Self::Trimmed, Self::Zscore, Self::Borda, Self::Condorcet];
}

impl std::fmt::Display for Aggregation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A variant needs 80% of its planned observations.
pub fn enough_answers(usable: usize, planned: usize) -> bool {
    usable * 5 >= planned * 4
}

/// One predictor's usable answers for one package. Each has a fixed place, so no result can
/// depend on the order in which they arrived.
#[derive(Clone, Debug)]
pub struct Answers {
    variants: usize,
    personas: usize,
    draws: usize,
    /// By persona, variant and draw. NaN marks a gap, at half the memory of an option.
    values: Vec<f64>,
}

impl Answers {
    pub fn planned(variants: usize, personas: usize, draws: usize) -> Self {
        Self { variants, personas, draws, values: vec![f64::NAN; variants * personas * draws] }
    }

    /// Returns false if the plan has no such place, or it is taken.
    pub fn set(&mut self, variant: usize, persona: usize, draw: usize, score: f64) -> bool {
        let place = (persona * self.variants + variant) * self.draws + draw;
        let planned = variant < self.variants && persona < self.personas && draw < self.draws;
        planned && std::mem::replace(&mut self.values[place], score).is_nan()
    }

    pub fn draws(&self) -> usize {
        self.draws
    }

    fn of(&self, variant: usize, persona: usize) -> &[f64] {
        &self.values[(persona * self.variants + variant) * self.draws..][..self.draws]
    }

    /// Every variant has 80% of its planned observations.
    pub fn sufficient(&self) -> bool {
        (0..self.variants).all(|variant| {
            let answers = (0..self.personas).flat_map(|persona| self.of(variant, persona));
            enough_answers(answers.filter(|v| !v.is_nan()).count(), self.personas * self.draws)
        })
    }

    /// One persona's mean for each variant, over some of the draws.
    pub fn persona_means(&self, persona: usize, draws: std::ops::Range<usize>) -> Vec<Option<f64>> {
        let of = |variant| {
            let drawn = self.of(variant, persona).iter().take(draws.end).skip(draws.start);
            mean(drawn.copied().filter(|v| !v.is_nan()))
        };
        (0..self.variants).map(of).collect()
    }

    /// The score of each variant, or none if the package has to be left out.
    pub fn scores(&self, rule: Aggregation) -> Option<Vec<f64>> {
        self.scores_from(rule, 0..self.draws)
    }

    pub fn scores_from(
        &self,
        rule: Aggregation,
        draws: std::ops::Range<usize>,
    ) -> Option<Vec<f64>> {
        if !self.sufficient() {
            return None;
        }
        let panel: Vec<_> =
            (0..self.personas).map(|persona| self.persona_means(persona, draws.clone())).collect();
        let scores = match rule {
            Aggregation::Mean => self.by_level(&panel, |all| mean(all.iter().copied())),
            Aggregation::Median => self.by_level(&panel, |all| Some(quantile(all, 0.5))),
            Aggregation::Trimmed => self.by_level(&panel, |all| {
                let cut = all.len() / 10;
                mean(all[cut..all.len() - cut].iter().copied())
            }),
            Aggregation::Zscore => complete(&panel).map(|voters| {
                let sums = self.summed(&voters, z_scores);
                sums.into_iter().map(|sum| sum / voters.len() as f64).collect()
            }),
            Aggregation::Borda => complete(&panel).map(|voters| self.summed(&voters, ranks)),
            Aggregation::Condorcet => complete(&panel).map(|voters| self.majorities(&voters)),
        };
        Some(scores?.into_iter().map(tie_rounded).collect())
    }

    /// Applies `pool` to each variant's sorted persona means.
    fn by_level(
        &self,
        panel: &[Vec<Option<f64>>],
        pool: fn(&[f64]) -> Option<f64>,
    ) -> Option<Vec<f64>> {
        let of = |variant: usize| {
            let mut means: Vec<f64> = panel.iter().filter_map(|p| p[variant]).collect();
            means.sort_by(f64::total_cmp);
            if means.is_empty() { None } else { pool(&means) }
        };
        (0..self.variants).map(of).collect()
    }

    fn summed(&self, voters: &[Vec<f64>], ballot: fn(&[f64]) -> Vec<f64>) -> Vec<f64> {
        let ballots: Vec<_> = voters.iter().map(|scores| ballot(scores)).collect();
        (0..self.variants).map(|variant| ballots.iter().map(|b| b[variant]).sum()).collect()
    }

    fn majorities(&self, voters: &[Vec<f64>]) -> Vec<f64> {
        let votes = |a: usize, b: usize| voters.iter().filter(|v| v[a] > v[b]).count();
        let points = |a, b| match votes(a, b).cmp(&votes(b, a)) {
            std::cmp::Ordering::Greater => 1.0,
            std::cmp::Ordering::Equal => 0.5,
            std::cmp::Ordering::Less => 0.0,
        };
        let all = 0..self.variants;
        all.clone().map(|a| all.clone().filter(|&b| b != a).map(|b| points(a, b)).sum()).collect()
    }
}

/// The personas that scored every variant, if there are any.
fn complete(panel: &[Vec<Option<f64>>]) -> Option<Vec<Vec<f64>>> {
    let rounded = |means: &Vec<Option<f64>>| means.iter().map(|m| m.map(tie_rounded)).collect();
    let voters: Vec<Vec<f64>> = panel.iter().filter_map(rounded).collect();
    (!voters.is_empty()).then_some(voters)
}

fn z_scores(scores: &[f64]) -> Vec<f64> {
    let varies = scores.iter().any(|&score| score != scores[0]);
    match (mean(scores.iter().copied()), deviation(scores, 0)) {
        (Some(centre), Some(sd)) if varies => scores.iter().map(|s| (s - centre) / sd).collect(),
        _ => vec![0.0; scores.len()],
    }
}
