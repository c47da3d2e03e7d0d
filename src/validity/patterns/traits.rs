//! The things about a text that an editor can choose.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Forms of "you" in English, German, French and Spanish that mean nothing else in any of them.
const YOU: &str = "you your yours you're you'll you've you'd yourself du dich dir dein deine deinen \
                   deinem deiner vous votre vos toi tu tú tus usted ustedes";

/// Articles, prepositions, conjunctions and auxiliary verbs of the same four languages, but for
/// those that mean more in another of them. They only join other words, so a phrase with one, such
/// as "does to", is a fragment that no editor could act on.
const JOINING_WORDS: &str = "a an the of to in on at by for from with into onto as than and or but \
    so that is are was were be been being do does did has have had it its \
    der das dem des ein eine einen einem einer eines und oder aber von vom zu zum zur im am mit auf \
    aus bei für als dass ist sind wird werden haben es \
    le la les un une du de et ou mais à au aux en dans sur avec que qui est sont ont \
    el los las una unos unas del al y o pero por para está están ha han se";
/// The one pair with a joining word that is a form of headline by itself.
const HOW_TO: [&str; 2] = ["how", "to"];

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum TraitKind {
    Question,
    Number,
    Long,
    You,
    Emoji,
    Exclamation,
    Capitals,
    Quotation,
    /// One word, or two in a row.
    Phrase,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Trait {
    pub kind: TraitKind,
    /// In lower case. Empty unless it is a phrase.
    pub phrase: String,
}

impl Trait {
    /// A text is long if it has more characters than `usual_length`.
    pub fn all_of(text: &str, usual_length: usize) -> BTreeSet<Self> {
        let lower = text.to_lowercase().replace('’', "'");
        // A phrase does not run across punctuation.
        let is_punctuation =
            |c: char| !c.is_alphanumeric() && !c.is_whitespace() && !matches!(c, '\'' | '-');
        let clauses: Vec<Vec<&str>> = lower.split(is_punctuation).map(words_of).collect();
        let words = clauses.concat();
        let is_shouted = |word: &str| {
            word.chars().filter(|c| c.is_uppercase()).count() >= 4
                && !word.contains(char::is_lowercase)
        };
        let is_emoji = |c: char| matches!(c, '\u{1f000}'..='\u{1faff}' | '\u{2600}'..='\u{27bf}' | '\u{2b00}'..='\u{2bff}' | '\u{231a}'..='\u{23ff}' | '\u{fe0f}');
        let kinds = [
            (TraitKind::Question, text.contains(['?', '？', '؟'])),
            (TraitKind::Number, text.contains(char::is_numeric)),
            (TraitKind::Long, text.chars().count() > usual_length),
            (TraitKind::You, words.iter().any(|word| YOU.split(' ').any(|you| you == *word))),
            (TraitKind::Emoji, text.contains(is_emoji)),
            (TraitKind::Exclamation, text.contains(['!', '！'])),
            (TraitKind::Capitals, text.split_whitespace().any(is_shouted)),
            (TraitKind::Quotation, text.contains(['"', '“', '„', '«'])),
        ];
        let kinds = kinds
            .into_iter()
            .filter(|kind| kind.1)
            .map(|(kind, _)| Self { kind, phrase: String::new() });
        let phrases = words.chunks(1).chain(clauses.iter().flat_map(|clause| clause.windows(2)));
        let phrases =
            phrases.filter(|words| **words == HOW_TO || words.iter().all(|word| has_meaning(word)));
        kinds
            .chain(phrases.map(|words| Self { kind: TraitKind::Phrase, phrase: words.join(" ") }))
            .collect()
    }

    /// The subject of a sentence about the texts that have it.
    pub fn in_words(&self, usual_length: usize) -> String {
        match self.kind {
            TraitKind::Question => "Questions".to_owned(),
            TraitKind::Number => "Texts with a number".to_owned(),
            TraitKind::Long => format!("Texts of over {usual_length} characters"),
            TraitKind::You => "Texts that say “you”".to_owned(),
            TraitKind::Emoji => "Texts with an emoji".to_owned(),
            TraitKind::Exclamation => "Texts with an exclamation mark".to_owned(),
            TraitKind::Capitals => "Texts with a word in capitals".to_owned(),
            TraitKind::Quotation => "Texts with quotation marks".to_owned(),
            TraitKind::Phrase => format!("Texts with “{}”", self.phrase),
        }
    }
}

/// False for a joining word, and for the pieces that punctuation leaves of "U.S." or "10,000".
fn has_meaning(word: &str) -> bool {
    static JOINING: LazyLock<HashSet<&str>> = LazyLock::new(|| JOINING_WORDS.split(' ').collect());
    let is_piece = match word.as_bytes() {
        [letter] => letter.is_ascii_alphabetic() && *letter != b'i',
        digits => digits.starts_with(b"0"),
    };
    !is_piece && !JOINING.contains(word)
}

fn words_of(clause: &str) -> Vec<&str> {
    let words = clause.split_whitespace().map(|word| word.trim_matches(['\'', '-']));
    words.filter(|word| !word.is_empty()).collect()
}
