//! Telling a text from a heap of words. Heads are fitted on texts that were written in earnest, so
//! they take a heap of good words for a good text. One more head, which knows nothing of results,
//! tells the two apart.

use crate::validity::stats::quantile;

/// On the junk head's scale, where made-up junk lies 1 above real texts, junk starts this far up.
pub const THRESHOLD: f32 = 0.5;
/// Over this much more, a text goes from real to junk.
const RAMP: f32 = 0.2;
/// Junk loses this share of its lead over the weakest training text. The rest keeps it from tying.
const LEAD_LOST: f64 = 0.9;
/// Some readers are sent strings of keywords, so this share of their own texts always counts as real.
const REAL_SHARE: f64 = 0.98;

/// Raises a threshold to suit training texts with these scores from the junk head.
pub fn threshold_among(threshold: f32, mut scores: Vec<f64>) -> f32 {
    scores.sort_by(f64::total_cmp);
    threshold.max(quantile(&scores, REAL_SHARE) as f32)
}

/// From 0 for a real text to 1 for junk.
pub fn likeness(score: f32, threshold: f32) -> f32 {
    ((score - threshold) / RAMP).clamp(0.0, 1.0)
}

pub fn lowered(score: f64, likeness: f32, weakest: f64) -> f64 {
    score - f64::from(likeness) * LEAD_LOST * (score - weakest).max(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn junk_sinks_in_order_and_real_texts_stay() {
        let [real, junk] = [0.4, 0.9].map(|score| likeness(score, THRESHOLD));
        assert_eq!(lowered(0.5, real, -1.0), 0.5);
        let sunk = [-2.0, 0.0, 1.0].map(|score| lowered(score, junk, -1.0));
        assert!(sunk[0] == -2.0 && sunk[1] < sunk[2] && sunk[2] < -0.75, "{sunk:?}");
    }

    #[test]
    fn the_threshold_rises_only_where_many_training_texts_look_like_junk() {
        let among = |count: usize| {
            threshold_among(THRESHOLD, (0..200).map(|text| f64::from(text < count)).collect())
        };
        assert_eq!([among(2), among(20)], [THRESHOLD, 1.0]);
    }
}
