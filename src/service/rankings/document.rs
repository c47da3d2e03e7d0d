//! A ranking, and how scores become one.

use chrono::{DateTime, SubsecRound, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::basis::OddsBasis;
use super::request::{Entry, first_copies};
use crate::corpus::Counts;
use crate::invalid::excerpt;
use crate::predict::{Predictor, UsedPredictor};
use crate::ranker::odds::{Contender, FAMILIAR, Lift, LiveTest, Odds, RankingVerdict, ranks};
use crate::ranker::{Encoder, Word};
use crate::service::packages::CountedText;
use crate::store::spec::{Reason, Status};
use crate::validity::stats::tie_rounded;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Ranking {
    pub id: Uuid,
    /// Always `succeeded`, unless the ranking waits for a model.
    pub status: Status,
    pub predictor: UsedPredictor,
    /// Best first. Empty until the ranking has succeeded.
    pub variants: Vec<Ranked>,
    /// The request's variants, for as long as `variants` is empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub asked: Vec<CountedText>,
    /// Null for a predictor without calibration.
    pub verdict: Option<RankingVerdict>,
    /// What the odds rest on. Null where there are none.
    pub odds_basis: Option<OddsBasis>,
    /// The test that would settle a ranking which is too close.
    pub live_test: Option<LiveTest>,
    /// Anything that should change how far you trust it.
    pub warnings: Vec<String>,
    /// The job that asks the model.
    pub job_id: Option<Uuid>,
    pub cost_usd: f64,
    /// Why that job is paused or has failed.
    pub reason: Option<Reason>,
    pub created_at: DateTime<Utc>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Ranked {
    /// The position in the request.
    pub index: usize,
    pub text: String,
    /// The index of an earlier variant with the same text. That one has the odds, and this one 0.
    pub copy_of: Option<usize>,
    /// Its live counts, as they were sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counts: Option<Counts>,
    /// From 1. Tied variants share a rank.
    pub rank: usize,
    /// The predictor's own score, without live counts.
    pub score: f64,
    /// The chance that this variant truly has the best CTR. Null without calibration.
    pub win_probability: Option<f64>,
    /// Over the first variant of the request.
    pub lift: Option<Lift>,
    /// The text is far from anything the ranker was trained on, so its score counts for little.
    pub unfamiliar: bool,
    /// For a panel.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub personas: Vec<PersonaScore>,
    /// With `explain`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub words: Vec<Word>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PersonaScore {
    pub persona: String,
    /// The mean of its draws; null if none was usable.
    pub score: Option<f64>,
}

pub struct Scored {
    pub score: f64,
    /// From 0 for a text unlike any in training, to 1.
    pub trust: f64,
    pub is_junk: bool,
    pub personas: Vec<PersonaScore>,
}

impl Ranking {
    /// One that has no result yet.
    pub fn new(predictor: &Predictor, odds_basis: Option<OddsBasis>) -> Self {
        Self {
            id: Uuid::now_v7(),
            status: Status::Queued,
            predictor: predictor.used(),
            odds_basis,
            variants: Vec::new(),
            asked: Vec::new(),
            verdict: None,
            live_test: None,
            warnings: Vec::new(),
            job_id: None,
            cost_usd: 0.0,
            reason: None,
            created_at: Utc::now().trunc_subsecs(3),
        }
    }

    /// Takes a score for each entry. Order, odds, verdict and advice all follow from the odds.
    pub fn complete(&mut self, entries: &[Entry], scored: Vec<Scored>, assumed_ctr: Option<f64>) {
        let first_copy = first_copies(entries.iter().map(|entry| entry.text.as_str()));
        let firsts: Vec<usize> = (0..entries.len()).filter(|&i| first_copy[i] == i).collect();
        let contender = |&first: &usize| {
            let copies = entries.iter().zip(&first_copy).filter(|(_, copy_of)| **copy_of == first);
            Contender {
                score: tie_rounded(scored[first].score),
                trust: scored[first].trust,
                counts: copies.map(|(entry, _)| entry.outcome).sum(),
            }
        };
        let contenders: Vec<_> = firsts.iter().map(contender).collect();
        let has_counts = entries.iter().any(|entry| entry.outcome.impressions > 0);
        match &mut self.odds_basis {
            Some(basis) if has_counts => basis.summary += " The live counts are taken in too.",
            None if has_counts => self.odds_basis = Some(OddsBasis::counts_alone()),
            _ => {}
        }
        let odds = (self.odds_basis.as_ref())
            .map(|basis| Odds::of(&contenders, &basis.calibration, assumed_ctr));
        let by_score = || ranks(&contenders.iter().map(|c| c.score).collect::<Vec<_>>());
        let rank = odds.as_ref().map_or_else(by_score, |odds| odds.rank.clone());

        let junk = firsts.iter().filter(|&&at| scored[at].is_junk && scored[at].trust >= FAMILIAR);
        let junk_note = junk_note(junk.map(|&at| entries[at].text.as_str()).collect());
        let ranked = entries.iter().zip(scored).enumerate().map(|(index, (entry, scored))| {
            let copy_of = Some(first_copy[index]).filter(|&first| first != index);
            let at = firsts.partition_point(|&first| first < first_copy[index]);
            let share = if copy_of.is_some() { 0.0 } else { 1.0 };
            Ranked {
                index,
                text: entry.text.clone(),
                copy_of,
                counts: has_counts.then_some(entry.outcome),
                rank: rank[at],
                score: contenders[at].score,
                win_probability: odds.as_ref().map(|odds| share * odds.win_probability[at]),
                lift: odds.as_ref().map(|odds| odds.lift[at]),
                unfamiliar: contenders[at].trust < FAMILIAR,
                personas: scored.personas,
                words: Vec::new(),
            }
        });
        self.variants = ranked.collect();
        self.variants.sort_by_key(|variant| (variant.rank, variant.copy_of.is_some()));
        let odds = odds.filter(|_| contenders.len() > 1);
        self.verdict = odds.as_ref().map(|odds| odds.verdict(&contenders));
        let live_test = odds
            .filter(|_| self.verdict == Some(RankingVerdict::TooClose))
            .and_then(|odds| odds.live_test());
        self.live_test = live_test.map(|test| LiveTest {
            variants: test.variants.iter().map(|&at| firsts[at]).collect(),
            ..test
        });
        self.warnings.extend(self.notes().into_iter().chain(junk_note));
        self.status = Status::Succeeded;
    }

    fn notes(&self) -> Vec<String> {
        let distinct: Vec<_> = self.variants.iter().filter(|v| v.copy_of.is_none()).collect();
        let mut notes = Vec::new();
        if distinct.len() == 1 {
            notes.push("All the texts are the same, so there is nothing to compare.".to_owned());
        }
        let unfamiliar = distinct.iter().filter(|variant| variant.unfamiliar).count();
        let meaning =
            "Such a text is ranked level with the weakest of the others, whatever its score.";
        notes.extend(unfamiliar_note(unfamiliar, distinct.len(), meaning, self.predictor.encoder));
        let why = match self.predictor.ranker_hash {
            Some(_) => {
                "they differ only in what this ranker cannot see, such as case, accents, spacing or emoji"
            }
            None => "the predictor gives them the same score",
        };
        let ties = distinct.chunk_by(|a, b| (a.rank, a.score) == (b.rank, b.score));
        notes.extend(ties.filter(|tied| tied.len() > 1).map(|tied| {
            let texts: Vec<_> = tied.iter().map(|variant| excerpt(&variant.text)).collect();
            format!("{} tie, because {why}.", texts.join(" and "))
        }));
        notes
    }
}

/// `meaning` says what follows for those texts.
pub fn unfamiliar_note(
    unfamiliar: usize,
    texts: usize,
    meaning: &str,
    encoder: Option<Encoder>,
) -> Option<String> {
    let which = match (unfamiliar, texts) {
        (0, _) => return None,
        (_, 1) => "The text is".to_owned(),
        (1, _) => format!("1 of the {texts} texts is"),
        _ => format!("{unfamiliar} of the {texts} texts are"),
    };
    let (example, advice) = match encoder {
        Some(Encoder::English | Encoder::Large) => (
            "another language or gibberish",
            " For another language, use a ranker whose encoder is multilingual.",
        ),
        Some(Encoder::Multilingual) | None => ("gibberish", ""),
    };
    Some(format!(
        "{which} unlike anything this ranker was trained on, as {example} would be. {meaning}{advice}"
    ))
}

pub fn junk_note(texts: Vec<&str>) -> Option<String> {
    let first = excerpt(texts.first()?);
    let which = match texts.len() - 1 {
        0 => format!("{first} reads"),
        others => format!("{first} and {others} more read"),
    };
    Some(format!(
        "{which} more like loose words than like the texts that this ranker was trained on, and so \
         scored lower. If your readers get such texts, train a ranker on them."
    ))
}
