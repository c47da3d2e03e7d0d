//! Where a score stands among those of a ranker's training texts.

use serde::{Deserialize, Serialize};

const MOST_STEPS: usize = 400;

/// The scores at evenly spaced ranks, from the lowest to the highest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Percentiles(Vec<f32>);

impl Percentiles {
    pub fn of(mut scores: Vec<f64>) -> Self {
        scores.sort_by(f64::total_cmp);
        let last = scores.len().saturating_sub(1);
        let steps = last.clamp(1, MOST_STEPS);
        let marks = (0..=steps).filter_map(|step| scores.get((step * last + steps / 2) / steps));
        Self(marks.map(|&score| score as f32).collect())
    }

    pub fn lowest(&self) -> Option<f64> {
        self.0.first().map(|&score| score.into())
    }

    /// From 0 to 100, in tenths. A score that many texts share stands in their middle.
    pub fn of_score(&self, score: f64) -> f64 {
        let (marks, score) = (&self.0, score as f32);
        let below = marks.partition_point(|&mark| mark < score);
        let reached = marks.partition_point(|&mark| mark <= score);
        let place = if reached > below {
            (below + reached - 1) as f64 / 2.0
        } else if below == 0 {
            return 0.0;
        } else if let [low, high, ..] = marks[below - 1..] {
            (below - 1) as f64 + f64::from((score - low) / (high - low))
        } else {
            return 100.0;
        };
        (1_000.0 * place / (marks.len() - 1).max(1) as f64).round() / 10.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentile_is_the_share_of_lower_scores() {
        let squares = Percentiles::of((0..=10_000).rev().map(|n| f64::from(n * n)).collect());
        let found = [-1.0, 0.0, 1e6, 2.5e7, 9.8e7, 1e8, 1e9].map(|score| squares.of_score(score));
        assert_eq!(found, [0.0, 0.0, 10.0, 50.0, 99.0, 100.0, 100.0]);
        let tied = Percentiles::of(vec![0.0, 1.0, 1.0, 1.0, 3.0]);
        assert_eq!([0.5, 1.0, 2.0].map(|score| tied.of_score(score)), [12.5, 50.0, 87.5]);
    }
}
