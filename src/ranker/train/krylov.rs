//! Ridge regression for every penalty at once.
//!
//! With L the weighted centring within groups, the weights solve (XᵀLX + λ)w = XᵀLy. Lanczos's
//! method builds one basis in which that is a tiny tridiagonal system for any λ. Each basis vector
//! is kept as Xᵀu with one u for each text, and all problems share each pass over X.

use super::design::{Group, Member, Part};
use super::{TrainError, kernel};
use crate::ranker::features::Features;

/// More steps did not change the held-out fit on Upworthy.
const STEPS: usize = 24;

/// One regression: which examples it may see, and what it is to predict.
pub struct Problem<'a> {
    pub groups: &'a [Group],
    pub part: Part,
    pub target: &'a (dyn Fn(&Member) -> f64 + Sync),
}

impl Problem<'_> {
    /// L times the values.
    fn pull(&self, texts: usize, value: impl Fn(&Member) -> f64 + Copy) -> Vec<f64> {
        let mut pull = vec![0.0; texts];
        for group in self.groups {
            group
                .centred(self.part, value)
                .for_each(|(member, value)| pull[member.text] += member.weight * value);
        }
        pull
    }
}

#[derive(Default)]
pub struct Basis {
    /// One over the features' spread. It puts λ on a scale where a text has length 1.
    scale: f64,
    /// Each vector's u, and the scores that it gives the texts.
    duals: Vec<Vec<f64>>,
    scores: Vec<Vec<f64>>,
    diagonal: Vec<f64>,
    /// Each vector's length before it was scaled to 1. After the first, these are the off-diagonal.
    lengths: Vec<f64>,
    exhausted: bool,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn add_scaled(sum: &mut [f64], scale: f64, vector: &[f64]) {
    sum.iter_mut().zip(vector).for_each(|(sum, value)| *sum += scale * value);
}

pub fn bases(
    features: &[Features],
    spread: f64,
    problems: &[Problem],
    report: &dyn Fn(f64) -> Result<(), TrainError>,
) -> Result<Vec<Basis>, TrainError> {
    let mut bases: Vec<Basis> =
        problems.iter().map(|_| Basis { scale: spread.recip(), ..Basis::default() }).collect();
    let mut next: Vec<Vec<f64>> =
        problems.iter().map(|p| p.pull(features.len(), p.target)).collect();
    for step in 0..STEPS {
        report(step as f64 / STEPS as f64)?;
        let scores = kernel::scores(features, &next);
        for (((basis, problem), next), scores) in
            bases.iter_mut().zip(problems).zip(&mut next).zip(scores)
        {
            *next = basis.extend(problem, std::mem::take(next), scores);
        }
    }
    Ok(bases)
}

impl Basis {
    /// Adds a vector, and returns the next one, not yet scaled.
    fn extend(&mut self, problem: &Problem, mut dual: Vec<f64>, mut scores: Vec<f64>) -> Vec<f64> {
        scores.iter_mut().for_each(|score| *score *= self.scale);
        let length = dot(&dual, &scores).max(0.0).sqrt();
        // A small problem is solved exactly in a few steps, and what remains is rounding.
        self.exhausted |= length <= 1e-3 * self.diagonal.last().unwrap_or(&1e-6);
        if self.exhausted {
            return vec![0.0; dual.len()];
        }
        dual.iter_mut().chain(&mut scores).for_each(|value| *value /= length);
        let mut next = problem.pull(dual.len(), |member| scores[member.text]);
        let diagonal = dot(&next, &scores);
        add_scaled(&mut next, -diagonal, &dual);
        if let Some(previous) = self.duals.last() {
            add_scaled(&mut next, -length, previous);
        }
        self.duals.push(dual);
        self.scores.push(scores);
        self.diagonal.push(diagonal);
        self.lengths.push(length);
        next
    }

    /// Solves the tridiagonal system, by elimination down and substitution up.
    fn coefficients(&self, penalty: f64) -> Vec<f64> {
        let (mut pivots, mut solution): (Vec<f64>, Vec<f64>) = (Vec::new(), Vec::new());
        for (diagonal, &length) in self.diagonal.iter().zip(&self.lengths) {
            let above = pivots.last().zip(solution.last());
            let (taken, right) =
                above.map_or((0.0, length), |(p, s)| (length * length / p, -length * s / p));
            pivots.push(diagonal + penalty - taken);
            solution.push(right);
        }
        for row in (0..solution.len()).rev() {
            let below = solution.get(row + 1).map_or(0.0, |next| self.lengths[row + 1] * next);
            solution[row] = (solution[row] - below) / pivots[row];
        }
        solution
    }

    fn combine(&self, vectors: &[Vec<f64>], penalty: f64, texts: usize) -> Vec<f64> {
        let mut sum = vec![0.0; texts];
        self.coefficients(penalty)
            .iter()
            .zip(vectors)
            .for_each(|(&scale, v)| add_scaled(&mut sum, scale, v));
        sum
    }

    /// Every text's score under the fit with this penalty. An infinite one gives zeros.
    pub fn scores(&self, penalty: f64, texts: usize) -> Vec<f64> {
        self.combine(&self.scores, penalty, texts)
    }

    /// The u for which Xᵀu are the weights of that fit.
    pub fn dual(&self, penalty: f64, texts: usize) -> Vec<f64> {
        self.combine(&self.duals, penalty, texts)
            .into_iter()
            .map(|value| value * self.scale)
            .collect()
    }
}
