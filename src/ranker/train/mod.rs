//! Fitting a ranker: ridge regression on differences within tests, and between sends
//! that are neighbours in time.
//!
//! Head k never sees fold k. Its ridge penalty, and how far it leans on the prior, are chosen by
//! cross-validation over the other four folds, so its scores on fold k are wholly held out.

mod assess;
mod choose;
mod design;
mod junk;
mod junk_examples;
mod kernel;
mod krylov;
mod lessons;
mod summary;

use std::sync::Arc;

use rayon::prelude::*;

pub use assess::{Assessment, JudgedOn};
pub use lessons::Lessons;

use super::encoder::{Encoder, Tokens, TooLong};
use super::familiarity::{self, Languages};
use super::features::Features;
use super::heads::Settings;
use super::junk::{score as junk_score, threshold_among};
use super::percentiles::Percentiles;
use super::seen::Seen;
use super::{Heads, Judged, Priority, Ranker, Scorer};
use crate::invalid::excerpt;
use crate::limits;
use crate::validity::calibration::Calibration;
use crate::validity::stats::mean;
use assess::{Examination, HeldOutScores};
use choose::Scores;
use design::{Design, Material};

const FEWEST_TESTS: usize = 10;
const FEWEST_SENDS: usize = 30;
/// The share of the time that goes to encoding, for the progress bar.
const ENCODING_SHARE: f64 = 0.75;

#[derive(Debug, thiserror::Error)]
pub enum TrainError {
    #[error(
        "training takes {FEWEST_TESTS} tests with results for two different texts, or {FEWEST_SENDS} \
         sends with different texts that have neighbours on their list, and there are {tests} and {sends}"
    )]
    TooFewExamples { tests: usize, sends: usize },
    #[error(
        "the tests repeat each other's texts so much that they form only {0} separate stories, \
         which leaves nothing to check a ranker on"
    )]
    TooFewStories(usize),
    #[error("there are {0} different texts, over the limit of {limit} for training", limit = limits::TRAINING_TEXTS)]
    TooManyTexts(usize),
    #[error("there are {0} different texts, over the limit of {limit} for the large encoder", limit = limits::LARGE_TRAINING_TEXTS)]
    TooManyForLarge(usize),
    #[error("the text {0} {1}")]
    TooLong(String, TooLong),
    #[error("training was interrupted")]
    Interrupted,
}

/// Gives the encoder to train on: the `chosen` one, or else the one for the texts' language.
pub fn check_trainable(lessons: &Lessons, chosen: Option<Encoder>) -> Result<Encoder, TrainError> {
    let texts = Material::of(lessons)?.texts;
    match chosen {
        Some(Encoder::Large) if texts.len() > limits::LARGE_TRAINING_TEXTS => {
            Err(TrainError::TooManyForLarge(texts.len()))
        }
        Some(chosen) => Ok(chosen),
        None if familiarity::is_mostly_english(&texts) => Ok(Encoder::English),
        None => Ok(Encoder::Multilingual),
    }
}

/// `proceed` is told the share of the work that is done, and returns false to stop.
pub fn train(
    lessons: &Lessons,
    min_impressions: u64,
    prior: Option<Arc<Ranker>>,
    scorer: &Scorer,
    proceed: &(dyn Fn(f64) -> bool + Sync),
) -> Result<(Ranker, Assessment), TrainError> {
    let report = |share: f64| proceed(share).then_some(()).ok_or(TrainError::Interrupted);
    let design = Design::of(Material::of(lessons)?)?;
    let tokens = (design.texts.iter())
        .map(|text| scorer.tokens(text).map_err(|e| TrainError::TooLong(excerpt(text), e)));
    let mut tokens = tokens.collect::<Result<Vec<_>, _>>()?;
    // A ranker that leans on another uses that one's junk head.
    if prior.is_none() {
        for three in junk_examples::made_from(&design.texts) {
            // A made-up text may be too long for the encoder, and its three are then left out.
            let three: Result<Vec<_>, _> = three.iter().map(|text| scorer.tokens(text)).collect();
            tokens.extend(three.unwrap_or_default());
        }
    }
    let mut features = Vec::new();
    for chunk in tokens.chunks(256) {
        report(ENCODING_SHARE * features.len() as f64 / tokens.len() as f64)?;
        features.extend(scorer.features(&chunk.iter().collect::<Vec<_>>(), Priority::Bulk));
    }
    let started = std::time::Instant::now();
    let report_fit = |share: f64| report(ENCODING_SHARE + (1.0 - ENCODING_SHARE) * share);
    let (features, junk_features) = features.split_at(design.texts.len());
    let encoded = Encoded {
        encoder: scorer.encoder(),
        design: &design,
        outcome_name: &lessons.outcome_name,
        tokens: &tokens[..features.len()],
        features,
        junk_features,
    };
    let trained =
        scorer.run(Priority::Bulk, || encoded.fit(min_impressions, prior, &report_fit))?;
    tracing::info!(texts = tokens.len(), seconds = started.elapsed().as_secs_f64(), "heads fitted");
    report(1.0)?;
    Ok(trained)
}

struct Encoded<'a> {
    encoder: Encoder,
    design: &'a Design<'a>,
    outcome_name: &'a Option<String>,
    tokens: &'a [Tokens],
    features: &'a [Features],
    /// Of the junk head's examples, if it is to have its own.
    junk_features: &'a [Features],
}

impl Encoded<'_> {
    fn fit(
        &self,
        min_impressions: u64,
        prior: Option<Arc<Ranker>>,
        report: &dyn Fn(f64) -> Result<(), TrainError>,
    ) -> Result<(Ranker, Assessment), TrainError> {
        let design = self.design;
        let of_prior = prior.as_deref().map(|prior| (prior, self.held_out(prior)));
        // The heads lean on the prior's heads. Junk is lowered only once, after both.
        let known = of_prior.as_ref().map(|(_, (scores, _))| {
            scores.iter().map(|score| score.unwrap_or(0.0)).collect::<Vec<_>>()
        });
        let prior_scores =
            of_prior.map(|(prior, (scores, degrees))| lowered(prior, scores, &degrees));
        let (junk_weights, junk_threshold) = if self.junk_features.is_empty() {
            (Vec::new(), prior.as_ref().and_then(|prior| prior.settings.junk_threshold))
        } else {
            let (weights, threshold) = junk::fit(self.junk_features, self.encoder.spread())?;
            (weights, Some(threshold))
        };
        let heads =
            choose::heads(design, self.features, self.encoder.spread(), known.as_deref(), report)?;

        let mut words: Vec<u32> =
            self.tokens.iter().flat_map(|t| &t.words).map(familiarity::key).collect();
        words.sort_unstable();
        words.dedup();
        let mut ranker = Ranker {
            settings: Settings {
                encoder: self.encoder,
                percentiles: None,
                junk_threshold: None,
                bias: heads.bias,
                lean: heads.lean,
                calibration: Calibration::STARTING_POINT,
                judged: Judged::NotAtAll,
                languages: Languages::of(&design.texts),
                outcome_name: self.outcome_name.clone(),
            },
            weights: heads.weights,
            junk_weights,
            seen: Seen::of(&design.folds),
            words,
            prior,
            hash: String::new(),
        };

        let score = |(tokens, features): (&Tokens, &Features)| {
            ranker.mean_score(&ranker.view(tokens, features))
        };
        let texts = || self.tokens.par_iter().zip(self.features);
        let as_ranked = texts().map(score).collect();
        ranker.settings.percentiles = Some(Percentiles::of(as_ranked));
        ranker.settings.junk_threshold = junk_threshold.map(|threshold| {
            let scores =
                texts().map(|(tokens, text)| junk_score(ranker.junk_head(), tokens, text).into());
            threshold_among(threshold, scores.collect())
        });

        // Scored as a job would score them, so that the assessment is what a job will find.
        let lean = prior_scores.is_some().then(|| mean(heads.lean.map(f64::from))).flatten();
        let (out_of_fold, degrees) = self.held_out(&ranker);
        let lower = |scores| lowered(&ranker, scores, &degrees);
        let scores = HeldOutScores {
            out_of_fold: lower(out_of_fold),
            forward: lower(heads.forward),
            on_fewer_folds: heads.on_fewer_folds.map(lower),
            prior: prior_scores,
        };
        let examination = Examination::new(design, scores, min_impressions);
        (ranker.settings.calibration, ranker.settings.judged) = examination.calibration();
        let assessment = examination.assessment(lean, self.outcome_name.clone());
        Ok((ranker.sealed(), assessment))
    }

    /// Each text's score from the heads of `ranker` that never saw its story, and its degree of junk.
    fn held_out(&self, ranker: &Ranker) -> (Scores, Vec<f32>) {
        let mut heads = vec![Heads::ALL; self.tokens.len()];
        for (texts, unseen) in
            self.design.related.iter().zip(ranker.unseen_heads_of(&self.design.related))
        {
            texts
                .iter()
                .filter_map(|text| self.design.index_of(text))
                .for_each(|text| heads[text] = unseen);
        }
        let score = |text: usize| {
            let view = ranker.view(&self.tokens[text], &self.features[text]);
            (ranker.score_of_heads(&view, heads[text]), view.junk_degree)
        };
        (0..heads.len()).into_par_iter().map(score).unzip()
    }
}

fn lowered(ranker: &Ranker, scores: Scores, junk_degrees: &[f32]) -> Scores {
    let texts = scores.into_iter().zip(junk_degrees);
    texts.map(|(score, &degree)| Some(ranker.lowered_for_junk(score?, degree))).collect()
}
