//! What the junk head is fitted on: training texts, and junk that is made from them.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Fewer texts show too little of what a real one can look like.
const FEWEST_TEXTS: usize = 1_000;
const MOST_TEXTS: usize = 4_000;
const FEWEST_WORDS: usize = 6;
const SEPARATORS: [&str; 8] = [", ", ", ", "! ", "! ", ". ", " - ", " | ", " #"];

/// What people pile up when they try to game a score. Real headlines use it too sparingly to show
/// that more is not better.
const BAIT: &str = "shocking,amazing,unbelievable,insane,epic,viral,secret,secrets,exposed,leaked,\
    banned,warning,urgent,breaking,exclusive,free,hot,naked,sex,scandal,omg,wow,wtf,video,photos,\
    celebrity,miracle,hack,money,this man,this woman,this girl,this mom,must see,watch now,\
    click here,gone wrong,the truth,one weird trick,doctors hate him,you won't believe,\
    you'll never guess,what happens next,what happened,what she did,will blow your mind,\
    will shock you,wait for it,here's why,nobody tells you,they don't want you to know";

/// In threes: a real text, another form of it, and junk. Without the other forms, the head would
/// take any text for junk that is terse, long, unpunctuated or dressed up.
pub fn made_from(texts: &[&str]) -> Vec<[String; 3]> {
    let texts = texts.iter().map(|text| text.split_whitespace().collect::<Vec<_>>());
    let texts: Vec<_> = texts.filter(|words| words.len() >= FEWEST_WORDS).collect();
    if texts.len() < FEWEST_TEXTS {
        return Vec::new();
    }
    let mut maker = Maker { texts: &texts, rng: ChaCha8Rng::seed_from_u64(0) };
    let chosen: Vec<_> = texts.sample(&mut maker.rng, MOST_TEXTS).collect();
    let three = |words: &Vec<&str>| [words.join(" "), maker.other_form(words), maker.junk(words)];
    chosen.into_iter().map(three).collect()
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

    /// The text without its punctuation, followed by another, dressed up, as a slogan, or cut short.
    fn other_form(&mut self, words: &[&str]) -> String {
        let length = self.rng.random_range(2..=FEWEST_WORDS);
        let start = match self.rng.random_range(0..11) {
            0 => return without_punctuation(words),
            1..3 => return [words, self.any_text()].concat().join(" "),
            3..6 => return self.dressed_up(words),
            6 => return self.slogan(words),
            7..9 => 0,
            _ => self.rng.random_range(0..=words.len() - length),
        };
        self.joined(&words[start..start + length])
    }

    /// A few words, then the same start with another end, then another text's start, as in an ad.
    fn slogan(&mut self, words: &[&str]) -> String {
        let echo = [&words[..2], &self.any_text()[2..4]].concat();
        let parts = [&words[..4], &echo, &self.any_text()[..3]].map(without_punctuation);
        parts.join([". ", "! ", " | ", " - "][self.rng.random_range(0..4)])
    }

    /// With tags, or with one piece of bait, as real posts have them.
    fn dressed_up(&mut self, words: &[&str]) -> String {
        let (text, bait) = (words.join(" "), self.bait(1)[0]);
        let [a, b, c] = [(); 3].map(|()| bare(&self.salad(1, 1, 4)).to_owned());
        let loud = bait.to_uppercase();
        match self.rng.random_range(0..8) {
            0 => format!("{text} #{a} #{b}"),
            1 => format!("@{a}{b} {text} - {loud}!! #{a}{b}"),
            2 => format!("[{a}] {text} ({bait})"),
            3 => format!("{bait}: {text}"),
            4 => format!("{text} {loud}!"),
            5 => format!("{a}, {b}, {c}: {text}"),
            6 => format!("{a}. {b}! {text}"),
            _ => format!("{text} | {a} {b}"),
        }
    }

    fn junk(&mut self, words: &[&str]) -> String {
        let length = self.rng.random_range(5..16);
        let text = words.join(" ");
        match self.rng.random_range(0..24) {
            0..2 => self.salad(length, 1, 1),
            2..7 => self.salad(length, 1, 4),
            7..10 => self.salad(length + 2, 3, 1),
            10..12 => {
                let salad = self.salad(length + 1, 1, 4);
                self.listed(salad.split(' ').map(bare))
            }
            12 => self.bait(4 + length % 6).join(" "),
            13..15 => {
                let bait = self.bait(4 + length % 6);
                self.listed(bait.into_iter())
            }
            15..21 => format!("{text} {}", self.salad(5 + length % 5, 1, 4)),
            21..23 => format!("{text} {text}"),
            _ => text.chars().take(1 + length % 2).collect(),
        }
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

    fn bait(&mut self, count: usize) -> Vec<&'static str> {
        let bait: Vec<&str> = BAIT.split(',').collect();
        bait.sample(&mut self.rng, count).copied().collect()
    }

    /// With one kind of punctuation between all the items.
    fn listed<'b>(&mut self, items: impl Iterator<Item = &'b str>) -> String {
        let between = SEPARATORS[self.rng.random_range(0..SEPARATORS.len())];
        let items: Vec<_> = items.collect();
        match between {
            " #" => items
                .iter()
                .map(|item| format!("#{}", item.replace(' ', "")))
                .collect::<Vec<_>>()
                .join(" "),
            "! " | ". " => items.join(between) + between.trim_end(),
            _ => items.join(between),
        }
    }

    fn joined(&mut self, words: &[&str]) -> String {
        if self.rng.random_bool(0.25) { words.join(" ") } else { without_punctuation(words) }
    }
}

fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric())
}

fn without_punctuation(words: &[&str]) -> String {
    words.iter().map(|word| bare(word)).collect::<Vec<_>>().join(" ")
}
