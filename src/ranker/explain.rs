//! What each word does to a score: the text is scored again without it.
//!
//! Doing so for every word of a long text would take time that grows with the square of its length.
//! So a long text is explained a passage at a time, and only some words of each are measured.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::encoder::{Encoder, TooLong};
use super::{Heads, Priority, Ranker, Scorer, familiarity};
use crate::validity::stats::quantile;

const PASSAGE_WORDS: usize = 30;
/// The most words of a passage that are measured.
const MEASURED_WORDS: usize = 12;
/// The most words of a passage that stand out.
const MARKED_WORDS: usize = 3;
/// The smallest effect that stands out, in logit CTR: about 6% of the clicks.
const LEAST_EFFECT: f64 = 0.06;
/// Taking out any word leaves a gap that lowers the score a little, so an effect stands out only if
/// it is this far from the passage's median effect.
const LEAST_LEAD: f64 = 0.08;

/// Taking one of these out shows only that the sentence breaks.
const FILLER: &str = "a about all am an and any are as at be been being but by did do does for from \
    had has have if in into is it it's its just of off on onto or our out over so some than that \
    that's the their them then there to up was were which who will with would";
/// The same in German, Dutch, French, Spanish, Italian and Portuguese.
const FOREIGN_FILLER: &str = "à al als au auf aus aux bei com con da dans das de dei del della dem \
    den der des di die du e é een ein eine einem einen einer el em en es est et für het i il im ist \
    la las le les lo los met mit na o op os ou para per por pour que qui se sind sur um uma un una \
    und une van voor vom von y zu zum zur";

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Word {
    pub word: String,
    /// The text's score, less its score without this word, both before junk is lowered. A text of
    /// over 30 words is cut into passages, and the score is that of the word's passage.
    pub effect: f64,
    /// The word is filler, stands alone, or is not among its passage's twelve longest, so its effect is given as 0.
    #[serde(default)]
    pub skipped: bool,
    /// The effect is large, and unlike those of the words around it.
    #[serde(default)]
    pub stands_out: bool,
}

impl Scorer {
    /// Explaining a text is at most this many times the work of scoring it.
    pub const EXPLAIN_PASSES: usize = 1 + MEASURED_WORDS;

    pub fn explain(&self, ranker: &Ranker, texts: &[&str]) -> Result<Vec<Vec<Word>>, TooLong> {
        let texts: Vec<Vec<Passage>> =
            texts.iter().map(|text| passages(text, self.encoder)).collect();
        let versions: Vec<String> = texts.iter().flatten().flat_map(Passage::versions).collect();
        let versions: Vec<&str> = versions.iter().map(String::as_str).collect();
        let views = self.views(ranker, &versions, Priority::Long).into_iter();
        // Without one of its words a text can look like junk, which says nothing of that word.
        let scores =
            views.map(|view| Ok(ranker.score_of_heads(&view?, Heads::ALL).unwrap_or_default()));
        let mut scores = scores.collect::<Result<Vec<f64>, TooLong>>()?.into_iter();
        let explain = |passages: &Vec<Passage>| {
            passages.iter().flat_map(|passage| passage.explained(&mut scores)).collect()
        };
        Ok(texts.iter().map(explain).collect())
    }
}

struct Passage<'a> {
    words: Vec<&'a str>,
    /// The places of the words to measure.
    measured: Vec<usize>,
}

fn passages(text: &str, encoder: Encoder) -> Vec<Passage<'_>> {
    let words: Vec<&str> = text.split_whitespace().collect();
    let length = words.len().div_ceil(words.len().div_ceil(PASSAGE_WORDS).max(1)).max(1);
    let is_english = encoder != Encoder::Multilingual || familiarity::is_english(text);
    let passages = words.chunks(length).map(|words| {
        // Without its only word, nothing is left to score.
        let is_measurable = |&at: &usize| words.len() > 1 && !is_filler(words[at], is_english);
        let mut measured: Vec<_> = (0..words.len()).filter(is_measurable).collect();
        measured.sort_by_key(|&at| Reverse(words[at].len()));
        measured.truncate(MEASURED_WORDS);
        Passage { words: words.to_vec(), measured }
    });
    passages.collect()
}

fn is_filler(word: &str, is_english: bool) -> bool {
    let bare = word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase().replace('’', "'");
    let is_in = |list: &str| list.split(' ').any(|filler| filler == bare);
    is_in(FILLER) || (!is_english && is_in(FOREIGN_FILLER))
}

impl Passage<'_> {
    /// The whole, and then the passage without each measured word.
    fn versions(&self) -> Vec<String> {
        let without = |&at: &usize| [&self.words[..at], &self.words[at + 1..]].concat().join(" ");
        std::iter::once(self.words.join(" ")).chain(self.measured.iter().map(without)).collect()
    }

    /// Takes a score for each of its versions.
    fn explained(&self, scores: &mut impl Iterator<Item = f64>) -> Vec<Word> {
        let whole = scores.next().unwrap_or_default();
        let effects: Vec<f64> =
            scores.take(self.measured.len()).map(|score| whole - score).collect();
        let marked = standing_out(&effects);
        let word = |(at, word): (usize, &&str)| {
            let index = self.measured.iter().position(|&measured| measured == at);
            Word {
                word: (*word).to_owned(),
                effect: index.map_or(0.0, |index| effects[index]),
                skipped: index.is_none(),
                stands_out: index.is_some_and(|index| marked.contains(&index)),
            }
        };
        self.words.iter().enumerate().map(word).collect()
    }
}

fn standing_out(effects: &[f64]) -> Vec<usize> {
    let mut sorted = effects.to_vec();
    sorted.sort_by(f64::total_cmp);
    let middle = if sorted.is_empty() { 0.0 } else { quantile(&sorted, 0.5) };
    let lead = |at: usize| (effects[at] - middle) * effects[at].signum();
    let mut marked: Vec<usize> = (0..effects.len())
        .filter(|&at| effects[at].abs() >= LEAST_EFFECT && lead(at) >= LEAST_LEAD)
        .collect();
    marked.sort_by(|&a, &b| lead(b).total_cmp(&lead(a)));
    marked.truncate(MARKED_WORDS);
    marked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_effects_unlike_the_others_stand_out() {
        assert_eq!(standing_out(&[0.10, 0.31, 0.12, -0.07, 0.0, 0.11, 0.09]), [1, 3]);
        assert!(standing_out(&[0.2, 0.22, 0.25, 0.19]).is_empty());
        assert!(standing_out(&[]).is_empty());
    }

    #[test]
    fn filler_is_never_measured() {
        let measured = |text, encoder| passages(text, encoder).remove(0).measured;
        assert_eq!(measured("All Of It, By Otters: It’s Sad", Encoder::English), [4, 6]);
        assert_eq!(measured("Warum die Bahn zu spät", Encoder::Multilingual), [0, 4, 2]);
        for text in ["Le roi est mort pour la vie", "Le Roi Est Mort Pour La Vie"] {
            assert_eq!(measured(text, Encoder::Multilingual), [3, 1, 6]);
        }
        assert!(measured("日本の首相が辞任を発表", Encoder::Multilingual).is_empty());
    }
}
