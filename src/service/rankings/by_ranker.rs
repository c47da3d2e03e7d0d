//! The parts of a ranking that come from a trained ranker. They need no database.

use super::document::{Ranking, Scored};
use super::request::Entry;
use crate::invalid::Invalid;
use crate::limits;
use crate::ranker::{Ranker, View, Word};

pub fn field(index: usize) -> String {
    format!("variants[{index}].text")
}

pub fn texts(entries: &[Entry]) -> Vec<&str> {
    entries.iter().map(|entry| entry.text.trim()).collect()
}

pub fn scores(ranker: &Ranker, texts: &[&str], views: &[View]) -> Vec<Scored> {
    let scored = |(text, view): (&&str, &View)| Scored {
        score: ranker.mean_score(view),
        trust: ranker.trust(text, view),
        is_junk: view.is_junk(),
        personas: Vec::new(),
    };
    texts.iter().zip(views).map(scored).collect()
}

/// The ranking's texts in its own order, unless they are too long to explain.
pub fn texts_to_explain(ranking: &Ranking) -> Result<Vec<&str>, Invalid> {
    let texts: Vec<&str> = ranking.variants.iter().map(|variant| variant.text.trim()).collect();
    let words: usize = texts.iter().map(|text| text.split_whitespace().count()).sum();
    if words > limits::EXPLAINED_WORDS {
        let message =
            format!("the texts have {words} words, over the limit of {}", limits::EXPLAINED_WORDS);
        return Err(Invalid::new("explain", message));
    }
    Ok(texts)
}

pub fn add_words(ranking: &mut Ranking, words: Vec<Vec<Word>>) {
    ranking.variants.iter_mut().zip(words).for_each(|(variant, words)| variant.words = words);
}
