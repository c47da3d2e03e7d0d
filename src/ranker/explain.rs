//! What each word does to a score.
//!
//! Scoring a text again without each of its words takes time that grows with the square of its
//! length. So one pass estimates every effect, and only the largest are then measured.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::encoder::TooLong;
use super::{Priority, Ranker, Scorer};

const MEASURED_WORDS: usize = 8;
/// In logit CTR, so about a tenth more or fewer clicks. Rounding in the encoder moves an effect by
/// about a fifth of this.
const NOTABLE: f64 = 0.1;
const MOST_MARKED: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Word {
    pub word: String,
    /// The text's score, less its score without this word.
    pub effect: f64,
    /// In a text of more than eight words, the smaller effects are estimated rather than measured.
    #[serde(default)]
    pub estimated: bool,
    /// The effect is large, and is the word's own rather than that of the gap it would leave.
    #[serde(default)]
    pub stands_out: bool,
}

impl Scorer {
    pub fn explain(&self, ranker: &Ranker, texts: &[&str]) -> Result<Vec<Vec<Word>>, TooLong> {
        self.bulk.install(|| texts.par_iter().map(|text| self.explain_one(ranker, text)).collect())
    }

    fn explain_one(&self, ranker: &Ranker, text: &str) -> Result<Vec<Word>, TooLong> {
        let words: Vec<&str> = text.split_whitespace().collect();
        let (tokens, features) = (self.tokens(text)?, self.without_each_word(text)?);
        let scores: Vec<f64> = features
            .iter()
            .map(|features| ranker.mean_score(&ranker.view(&tokens, features)))
            .collect();
        let (whole, estimates) = (scores[0], scores[1..].iter().map(|score| scores[0] - score));
        let estimates: Vec<f64> = estimates.collect();

        let measured = largest(&estimates, (0..words.len()).collect(), MEASURED_WORDS);
        let without = |&index: &usize| [&words[..index], &words[index + 1..]].concat().join(" ");
        let shorter: Vec<String> = measured.iter().map(without).collect();
        let shorter: Vec<&str> = shorter.iter().map(String::as_str).collect();
        let mut effects = estimates.clone();
        for (&index, view) in measured.iter().zip(self.views(ranker, &shorter, Priority::Long)) {
            effects[index] = whole - ranker.mean_score(&view?);
        }

        let notable = measured.iter().copied().filter(|&at| is_notable(effects[at], estimates[at]));
        let marked = largest(&effects, notable.collect(), MOST_MARKED);
        let word = |(index, word): (usize, &&str)| Word {
            word: (*word).to_owned(),
            effect: effects[index],
            estimated: !measured.contains(&index),
            stands_out: marked.contains(&index),
        };
        Ok(words.iter().enumerate().map(word).collect())
    }
}

/// The `count` of these indices whose values are farthest from 0.
fn largest(values: &[f64], mut indices: Vec<usize>, count: usize) -> Vec<usize> {
    indices.sort_by(|&a, &b| values[b].abs().total_cmp(&values[a].abs()));
    indices.truncate(count);
    indices
}

/// Taking out "by" or "the" lowers a score because it breaks the sentence. The estimate leaves the
/// sentence whole, so a word has to count in both.
fn is_notable(effect: f64, estimate: f64) -> bool {
    effect.abs() >= NOTABLE && estimate * effect.signum() >= NOTABLE / 2.0
}
