//! Whether a text is the kind that a ranker can judge.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::encoder::{Encoder, Tokens, WordTokens};

/// Trust falls from 1 to 0 as the share of letters in strange words rises between these.
const STRANGE: [f64; 2] = [0.5, 0.7];
/// A text's language can be told from this many letters on, and then fewer strange words suffice.
const LONG: usize = 25;
const STRANGE_IF_LONG: [f64; 2] = [0.3, 0.5];
/// English words have about five letters to a token, and random letters about two.
const GIBBERISH_LETTERS_PER_TOKEN: f64 = 2.2;
/// A ranker counts as trained on a language if this share of its training texts seem to be in it.
const OWN_LANGUAGE: f64 = 0.05;
/// And a language counts toward the choice of an encoder from this share.
const COMMON_LANGUAGE: f64 = 0.15;
const ENGLISH: &str = "eng";

/// FNV-1a of the word's tokens. Stored rankers depend on this value.
pub fn key(word: &WordTokens) -> u32 {
    word.ids.iter().fold(0x811c_9dc5, |hash, id| (hash ^ id).wrapping_mul(0x0100_0193))
}

/// What a text's words look like to a ranker.
#[derive(Clone, Copy, Debug)]
pub struct Wording {
    /// The share of its letters that are in words which the ranker does not know.
    strange: f64,
    letters: usize,
    /// The encoder has to spell its words nearly letter by letter.
    is_fragmented: bool,
    /// Some word of two letters or more has a token of its own, as a language's commonest do.
    has_common_word: bool,
    /// The encoder has tokens for some word of it.
    is_readable: bool,
}

impl Wording {
    /// `trained_on` says whether a word, by its [`key`], was in a ranker's training texts.
    pub fn of(text: &Tokens, trained_on: impl Fn(u32) -> bool) -> Self {
        // A word with a token of its own is English, unless it is so short that it could be anything.
        let is_english = |word: &WordTokens| word.ids.len() == 1 && word.letters >= 4;
        let known = |word: &&WordTokens| {
            !word.is_unreadable() && (is_english(word) || trained_on(key(word)))
        };
        let letters: usize = text.words.iter().map(|word| word.letters).sum();
        let familiar: usize = text.words.iter().filter(known).map(|word| word.letters).sum();
        let tokens: usize = text.words.iter().map(|word| word.ids.len()).sum();
        Self {
            strange: 1.0 - familiar as f64 / letters.max(1) as f64,
            letters,
            has_common_word: text.words.iter().any(|word| word.ids.len() == 1 && word.letters > 1),
            is_readable: text.words.iter().any(|word| !word.is_unreadable()),
            is_fragmented: letters as f64 <= GIBBERISH_LETTERS_PER_TOKEN * tokens as f64,
        }
    }

    /// From 0 for a text unlike any in training, to 1. Rare words of a ranker's own language are
    /// no reason for doubt.
    pub fn trust(self, text: &str, own: &Languages, encoder: Encoder) -> f64 {
        let [trusted, doubted] = if self.letters >= LONG { STRANGE_IF_LONG } else { STRANGE };
        let by_words = ((doubted - self.strange) / (doubted - trusted)).clamp(0.0, 1.0);
        if by_words == 1.0 {
            return 1.0;
        }
        let is_own = match language(text) {
            // It reads any language, though many scripts have little more than a letter to a token.
            _ if encoder == Encoder::Multilingual => {
                self.is_readable
                    && !(self.is_fragmented && !self.has_common_word && text.is_ascii())
            }
            ENGLISH => own.has(ENGLISH) && !self.is_fragmented,
            other => own.has(other),
        };
        // A short text is often taken for a related language, so in a ranker for other readers only
        // a text with no known word at all counts as foreign.
        if is_own || (!own.is_english() && self.strange < 1.0) { 1.0 } else { by_words }
    }
}

fn language(text: &str) -> &'static str {
    whichlang::detect_language(&text.to_lowercase()).three_letter_code()
}

/// The languages that at least this share of the texts seem to be in, with their counts.
fn language_counts(texts: &[&str], least_share: f64) -> Vec<(&'static str, usize)> {
    let mut counts = BTreeMap::new();
    texts.iter().for_each(|text| *counts.entry(language(text)).or_default() += 1);
    let is_common = |&(_, count): &(_, usize)| count as f64 >= least_share * texts.len() as f64;
    counts.into_iter().filter(is_common).collect()
}

/// English outweighs the other languages together. Rare ones are left out, since short English
/// texts are often taken for one.
pub fn is_mostly_english(texts: &[&str]) -> bool {
    let counts = language_counts(texts, COMMON_LANGUAGE);
    let english = counts.iter().find(|(code, _)| *code == ENGLISH).map_or(0, |found| found.1);
    2 * english > counts.iter().map(|found| found.1).sum()
}

pub fn is_english(text: &str) -> bool {
    language(text) == ENGLISH
}

/// The languages of a ranker's training texts, as ISO 639-3 codes, the most common first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Languages(Vec<String>);

impl Languages {
    pub fn of(texts: &[&str]) -> Self {
        let mut counts = language_counts(texts, OWN_LANGUAGE);
        counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        Self(counts.into_iter().map(|(code, _)| code.to_owned()).collect())
    }

    pub fn english() -> Self {
        Self(vec![ENGLISH.to_owned()])
    }

    /// For a ranker whose texts are known only not to be English.
    pub fn any_other() -> Self {
        let codes = whichlang::LANGUAGES.map(whichlang::Lang::three_letter_code);
        let (english, others): (Vec<_>, Vec<_>) =
            codes.into_iter().partition(|code| *code == ENGLISH);
        Self(others.into_iter().chain(english).map(str::to_owned).collect())
    }

    /// English is the most common.
    pub fn is_english(&self) -> bool {
        self.0.first().is_some_and(|code| code == ENGLISH)
    }

    fn has(&self, code: &str) -> bool {
        self.0.iter().any(|own| own == code)
    }
}

#[cfg(test)]
mod tests {
    use super::is_mostly_english;

    #[test]
    fn english_has_to_outweigh_the_other_languages_together() {
        let [english, spanish, german] = [
            "Why the train is so often late",
            "Diez razones para visitar este pueblo en verano",
            "Warum die Bahn so oft zu spät kommt",
        ];
        assert!(!is_mostly_english(&[&[english; 4][..], &[spanish; 3], &[german; 3]].concat()));
        assert!(is_mostly_english(&[&[english; 6][..], &[spanish; 3], &[german; 1]].concat()));
    }
}
