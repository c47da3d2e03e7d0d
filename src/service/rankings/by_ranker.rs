//! Rankings from a trained ranker. They need no database.

use super::document::{Ranking, Scored};
use super::request::Entry;
use crate::invalid::Invalid;
use crate::limits;
use crate::ranker::{Priority, Ranker, Scorer};

pub fn scores(ranker: &Ranker, scorer: &Scorer, entries: &[Entry]) -> Result<Vec<Scored>, Invalid> {
    let texts: Vec<&str> = entries.iter().map(|entry| entry.text.trim()).collect();
    let mut scored = Vec::new();
    for (index, view) in scorer.views(ranker, &texts, Priority::Prompt).into_iter().enumerate() {
        let view = view
            .map_err(|error| Invalid::new(format!("variants[{index}].text"), error.to_string()))?;
        scored.push(Scored {
            score: ranker.mean_score(&view),
            trust: ranker.trust(texts[index], &view),
            personas: Vec::new(),
        });
    }
    Ok(scored)
}

pub fn explain(ranker: &Ranker, scorer: &Scorer, ranking: &mut Ranking) -> Result<(), Invalid> {
    let words: usize = ranking.variants.iter().map(|v| v.text.split_whitespace().count()).sum();
    if words > limits::EXPLAINED_WORDS {
        let message =
            format!("the texts have {words} words, over the limit of {}", limits::EXPLAINED_WORDS);
        return Err(Invalid::new("explain", message));
    }
    let texts: Vec<&str> = ranking.variants.iter().map(|variant| variant.text.trim()).collect();
    let explained = scorer.explain(ranker, &texts);
    let explained = explained.map_err(|error| Invalid::new("explain", error.to_string()))?;
    for (variant, words) in ranking.variants.iter_mut().zip(explained) {
        variant.words = words;
    }
    Ok(())
}
