//! Fitting the junk head, on junk that is made from the training texts. No result goes into it.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::design::{Group, Member, Part};
use super::krylov::{self, Problem};
use super::{TrainError, kernel};
use crate::ranker::features::Features;
use crate::ranker::junk::THRESHOLD;
use crate::validity::stats::mean;

/// Fewer texts show too little of what a real one can look like.
const FEWEST_TEXTS: usize = 1_000;
const MOST_TEXTS: usize = 2_400;
const FEWEST_WORDS: usize = 6;
/// Twice this is still within what an encoder reads.
const MOST_BYTES: usize = 240;
const PENALTY: f64 = 1.0;
/// What the head is to give each of three examples: a real text, another form of it, and junk.
const TARGETS: [f64; 3] = [0.0, 0.0, 1.0];

/// What people pile up when they try to game a score. Real headlines use it too sparingly to show
/// that more is not better.
const BAIT: &str = "shocking,amazing,unbelievable,insane,epic,viral,secret,secrets,exposed,leaked,\
    banned,warning,urgent,breaking,exclusive,free,hot,naked,sex,scandal,omg,wow,wtf,video,photos,\
    celebrity,miracle,hack,money,this man,this woman,this girl,this mom,must see,watch now,\
    click here,gone wrong,the truth,one weird trick,doctors hate him,you won't believe,\
    you'll never guess,what happens next,what happened,what she did,will blow your mind,\
    will shock you,wait for it,here's why,nobody tells you,they don't want you to know";

/// In threes, as [`TARGETS`] has them. Without the other forms, the head would take any text for
/// junk that is terse, long, unpunctuated or dressed up.
pub fn examples(texts: &[&str]) -> Vec<String> {
    let short = texts.iter().filter(|text| text.len() <= MOST_BYTES);
    let texts = short.map(|text| text.split_whitespace().collect::<Vec<_>>());
    let texts: Vec<_> = texts.filter(|words| words.len() >= FEWEST_WORDS).collect();
    if texts.len() < FEWEST_TEXTS {
        return Vec::new();
    }
    let mut maker = Maker { texts: &texts, rng: ChaCha8Rng::seed_from_u64(0) };
    let chosen: Vec<_> = texts.sample(&mut maker.rng, MOST_TEXTS).collect();
    let three = |words: &Vec<&str>| [words.join(" "), maker.other_form(words), maker.junk(words)];
    chosen.into_iter().flat_map(three).collect()
}

/// Takes the features of the [`examples`], and gives the head's weights and its threshold.
pub fn fit(features: &[Features], spread: f64) -> Result<(Vec<f32>, f32), TrainError> {
    let member = |text: usize| Member { text, fold: 0, logit: TARGETS[text % 3], weight: 1.0 };
    let group = |first| Group { stretch: None, members: (first..first + 3).map(member).collect() };
    let groups: Vec<Group> = (0..features.len()).step_by(3).map(group).collect();
    let problem = Problem { groups: &groups, part: Part::fold(0), target: &|member| member.logit };
    let basis = krylov::bases(features, spread, &[problem], &|_| Ok(()))?.remove(0);
    let scores = basis.scores(PENALTY, features.len());
    let of_real = mean(scores.chunks(3).flat_map(|three| [three[0], three[1]])).unwrap_or(0.0);
    let weights = kernel::weights(features, &[basis.dual(PENALTY, features.len())]);
    Ok((weights, of_real as f32 + THRESHOLD))
}

struct Maker<'a> {
    /// The words of each.
    texts: &'a [Vec<&'a str>],
    rng: ChaCha8Rng,
}

impl<'a> Maker<'a> {
    fn any_text(&mut self) -> &'a [&'a str] {
        &self.texts[self.rng.random_range(0..self.texts.len())]
    }

    /// The text without its punctuation, followed by another, dressed up, or cut to a few words.
    fn other_form(&mut self, words: &[&str]) -> String {
        let length = self.rng.random_range(2..=FEWEST_WORDS);
        let start = match self.rng.random_range(0..10) {
            0 => return without_punctuation(words),
            1..3 => return [words, self.any_text()].concat().join(" "),
            3..6 => return self.dressed_up(words),
            6..8 => 0,
            _ => self.rng.random_range(0..=words.len() - length),
        };
        self.joined(&words[start..start + length])
    }

    /// With tags, or with one piece of bait, as real posts have them.
    fn dressed_up(&mut self, words: &[&str]) -> String {
        let (text, bait) = (words.join(" "), self.bait(1));
        let [a, b] = [(); 2].map(|()| bare(&self.salad(1, 1, 4)).to_owned());
        let loud = bait.to_uppercase();
        within_limit(match self.rng.random_range(0..6) {
            0 => format!("{text} #{a} #{b}"),
            1 => format!("@{a}{b} {text} - {loud}!! #{a}{b}"),
            2 => format!("[{a}] {text} ({bait})"),
            3 => format!("{bait}: {text}"),
            4 => format!("{text} {loud}!"),
            _ => format!("{text} | {a} {b}"),
        })
    }

    fn junk(&mut self, words: &[&str]) -> String {
        let length = self.rng.random_range(5..16);
        let text = words.join(" ");
        within_limit(match self.rng.random_range(0..16) {
            0..2 => self.salad(length, 1, 1),
            2..5 => self.salad(length, 1, 4),
            5..8 => self.salad(length + 2, 3, 1),
            8..10 => self.bait(4 + length % 6),
            10..13 => format!("{text} {}", self.salad(5 + length % 5, 1, 4)),
            13..15 => format!("{text} {text}"),
            _ => text.chars().take(1 + length % 2).collect(),
        })
    }

    /// About `length` words in phrases from any texts. Each starts with a word of so many letters.
    fn salad(&mut self, length: usize, longest_phrase: usize, fewest_letters: usize) -> String {
        let mut salad = Vec::new();
        // Texts may have no long words, so the tries are bounded.
        for _ in 0..100 * length {
            let words = self.any_text();
            let count = self.rng.random_range(1..=longest_phrase);
            let phrase = &words[self.rng.random_range(0..=words.len() - count)..][..count];
            if bare(phrase[0]).chars().count() >= fewest_letters {
                salad.extend(phrase);
            }
            if salad.len() >= length {
                break;
            }
        }
        self.joined(&salad)
    }

    fn bait(&mut self, count: usize) -> String {
        let bait: Vec<&str> = BAIT.split(',').collect();
        bait.sample(&mut self.rng, count).copied().collect::<Vec<_>>().join(" ")
    }

    fn joined(&mut self, words: &[&str]) -> String {
        if self.rng.random_bool(0.25) { words.join(" ") } else { without_punctuation(words) }
    }
}

fn within_limit(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(2 * MOST_BYTES + 1));
    text
}

fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric())
}

fn without_punctuation(words: &[&str]) -> String {
    words.iter().map(|word| bare(word)).collect::<Vec<_>>().join(" ")
}
