//! Whether a text is the kind that a ranker can judge.

use super::encoder::{Spelling, Tokens};

/// Trust falls from 1 to 0 as the share of letters in strange words rises between these.
const STRANGE: [f64; 2] = [0.5, 0.7];

/// FNV-1a of the word's tokens. Stored rankers depend on this value.
pub fn key(word: &Spelling) -> u32 {
    word.ids.iter().fold(0x811c_9dc5, |hash, id| (hash ^ id).wrapping_mul(0x0100_0193))
}

/// `trained_on` says whether a word, by its [`key`], was in a ranker's training texts.
pub fn trust(text: &Tokens, trained_on: impl Fn(u32) -> bool) -> f64 {
    // A word with a token of its own is English, unless it is so short that it could be anything.
    let is_english = |word: &Spelling| word.ids.len() == 1 && word.letters >= 4;
    let known =
        |word: &&Spelling| !word.is_unreadable() && (is_english(word) || trained_on(key(word)));
    let letters: usize = text.words.iter().map(|word| word.letters).sum();
    let familiar: usize = text.words.iter().filter(known).map(|word| word.letters).sum();
    let strange = 1.0 - familiar as f64 / letters.max(1) as f64;
    ((STRANGE[1] - strange) / (STRANGE[1] - STRANGE[0])).clamp(0.0, 1.0)
}
