//! Telling a text from a heap of words. Heads are fitted on texts that were written in earnest, so
//! they take a heap of good words for a good text. One more head, which knows nothing of results,
//! tells the two apart.

use super::encoder::Tokens;
use super::features;
use crate::validity::stats::quantile;

/// The junk head puts made-up junk 1 above real texts. Junk starts this far above them.
pub const MARGIN: f32 = 0.5;
/// Over this much more, a text goes from real to junk.
const RAMP: f32 = 0.2;
/// Junk sinks this share of the way to the lowest score in training. The rest keeps it from tying.
const SINKING: f64 = 0.9;
/// Some readers are sent strings of keywords, so this share of their own texts always counts as real.
const REAL_SHARE: f64 = 0.98;
/// A text of fewer words than this shows little grammar, so it gets this much benefit of the doubt.
const FEW_WORDS: usize = 6;
const DOUBT: f32 = 0.2;

pub fn score(head: &[f32], tokens: &Tokens, features: &[i8]) -> f32 {
    features::dot(head, features) - if tokens.words.len() < FEW_WORDS { DOUBT } else { 0.0 }
}

/// Raises a threshold to suit training texts with these scores from the junk head.
pub fn threshold_among(threshold: f32, mut scores: Vec<f64>) -> f32 {
    scores.sort_by(f64::total_cmp);
    threshold.max(quantile(&scores, REAL_SHARE) as f32)
}

/// From 0 for a real text to 1 for junk.
pub fn degree(score: f32, threshold: f32) -> f32 {
    ((score - threshold) / RAMP).clamp(0.0, 1.0)
}

pub fn lowered(score: f64, degree: f32, weakest: f64) -> f64 {
    score - f64::from(degree) * SINKING * (score - weakest).max(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn junk_sinks_in_order_and_real_texts_stay() {
        let [real, junk] = [0.4, 0.9].map(|score| degree(score, MARGIN));
        assert_eq!(lowered(0.5, real, -1.0), 0.5);
        let sunk = [-2.0, 0.0, 1.0].map(|score| lowered(score, junk, -1.0));
        assert!(sunk[0] == -2.0 && sunk[1] < sunk[2] && sunk[2] < -0.75, "{sunk:?}");
    }

    #[test]
    fn the_threshold_rises_only_where_many_training_texts_look_like_junk() {
        let among = |count: usize| {
            threshold_among(MARGIN, (0..200).map(|text| f64::from(text < count)).collect())
        };
        assert_eq!([among(2), among(20)], [MARGIN, 1.0]);
    }
}
