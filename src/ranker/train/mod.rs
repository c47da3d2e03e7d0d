//! Fitting a ranker: ridge regression on differences within tests.
//!
//! Head k never sees fold k. Its ridge penalty, and how far it leans on the prior, are chosen by
//! cross-validation over the other four folds, so its scores on fold k are wholly held out.

mod assess;
mod choose;
mod design;
mod kernel;
mod krylov;

use std::sync::Arc;

use rayon::prelude::*;

pub use assess::Assessment;

use super::encoder::{Tokens, TooLong};
use super::familiarity::{self, Languages};
use super::features::Features;
use super::heads::Settings;
use super::seen::Seen;
use super::{Heads, Judged, Priority, Ranker, Scorer};
use crate::corpus::Package;
use crate::import::Examples;
use crate::invalid::excerpt;
use crate::limits;
use crate::validity::calibration::{Calibration, HeldOutTest};
use crate::validity::stats::mean;
use crate::validity::summary::FEWEST_STORIES;
use design::{Design, Material};

const FEWEST_TESTS: usize = 10;
/// The share of the time that goes to encoding, for the progress bar.
const ENCODING_SHARE: f64 = 0.95;

#[derive(Debug, thiserror::Error)]
pub enum TrainError {
    #[error(
        "training takes {FEWEST_TESTS} tests with counts for two different texts, and there are {0}"
    )]
    TooFewTests(usize),
    #[error(
        "the tests repeat each other's texts so much that they form only {0} separate stories, \
         which leaves nothing to check a ranker on"
    )]
    TooFewStories(usize),
    #[error("there are {0} different texts, over the limit of {limit} for training", limit = limits::TRAINING_TEXTS)]
    TooManyTexts(usize),
    #[error("the text {0} {1}")]
    TooLong(String, TooLong),
    #[error("training was interrupted")]
    Interrupted,
}

pub fn check_trainable(examples: &Examples) -> Result<(), TrainError> {
    Material::of(examples).map(drop)
}

/// `proceed` is told the share of the work that is done, and returns false to stop.
pub fn train(
    examples: &Examples,
    min_impressions: u64,
    prior: Option<Arc<Ranker>>,
    scorer: &Scorer,
    proceed: &(dyn Fn(f64) -> bool + Sync),
) -> Result<(Ranker, Assessment), TrainError> {
    let report = |share: f64| proceed(share).then_some(()).ok_or(TrainError::Interrupted);
    let design = Design::of(Material::of(examples)?)?;
    let tokens = design
        .texts
        .iter()
        .map(|text| scorer.tokens(text).map_err(|e| TrainError::TooLong(excerpt(text), e)));
    let tokens = tokens.collect::<Result<Vec<_>, _>>()?;
    let mut features = Vec::new();
    for chunk in tokens.chunks(256) {
        report(ENCODING_SHARE * features.len() as f64 / tokens.len() as f64)?;
        features.extend(scorer.features(&chunk.iter().collect::<Vec<_>>(), Priority::Bulk));
    }
    let started = std::time::Instant::now();
    let report_fit = |share: f64| report(ENCODING_SHARE + (1.0 - ENCODING_SHARE) * share);
    let encoded = Encoded { design: &design, tokens: &tokens, features: &features };
    let trained = scorer.bulk.install(|| encoded.fit(min_impressions, prior, &report_fit))?;
    tracing::info!(texts = tokens.len(), seconds = started.elapsed().as_secs_f64(), "heads fitted");
    report(1.0)?;
    Ok(trained)
}

struct Encoded<'a> {
    design: &'a Design<'a>,
    tokens: &'a [Tokens],
    features: &'a [Features],
}

impl Encoded<'_> {
    fn fit(
        &self,
        min_impressions: u64,
        prior: Option<Arc<Ranker>>,
        report: &dyn Fn(f64) -> Result<(), TrainError>,
    ) -> Result<(Ranker, Assessment), TrainError> {
        let design = self.design;
        let prior_scores = prior.as_deref().map(|prior| self.held_out_scores(prior));
        let known = prior_scores
            .as_ref()
            .map(|scores| scores.iter().map(|s| s.unwrap_or(0.0)).collect::<Vec<_>>());
        let heads = choose::heads(design, self.features, known.as_deref(), report)?;

        let mut seen = Vec::new();
        for (texts, &fold) in design.tests.iter().zip(&design.test_folds) {
            seen.extend(
                fold.into_iter().flat_map(|fold| texts.iter().map(move |&text| (text, fold))),
            );
        }
        let mut words: Vec<u32> =
            self.tokens.iter().flat_map(|t| &t.words).map(familiarity::key).collect();
        words.sort_unstable();
        words.dedup();
        let mut ranker = Ranker {
            settings: Settings {
                bias: heads.bias,
                lean: heads.lean,
                calibration: Calibration::STARTING_POINT,
                judged: Judged::NotAtAll,
                languages: Languages::of(&design.texts),
                outcome_name: None,
            },
            weights: heads.weights,
            seen: Seen::of(&seen),
            words,
            prior,
            hash: String::new(),
        };

        // Scored as a job would score them, so that the assessment is what a job will find.
        let scores = self.held_out_scores(&ranker);
        let held_out = |package: Package| HeldOutTest {
            story: package.story.unwrap_or_default(),
            outcomes: package.outcomes(),
            scores: design.scores_of(&package, &scores),
        };
        let (calibration, stories) =
            Calibration::fit(&design.eligible(1).map(held_out).collect::<Vec<_>>());
        ranker.settings.calibration = calibration;
        if stories >= FEWEST_STORIES {
            ranker.settings.judged = Judged::OnTests(Some(stories));
        }
        let lean = prior_scores.is_some().then(|| mean(heads.lean.map(f64::from))).flatten();
        let assessment =
            Assessment::of(design, min_impressions, &scores, prior_scores.as_deref(), lean);
        Ok((ranker.sealed(), assessment))
    }

    /// Each text's score from the heads of `ranker` that never saw its story.
    fn held_out_scores(&self, ranker: &Ranker) -> Vec<Option<f64>> {
        let mut heads = vec![Heads::ALL; self.tokens.len()];
        for (texts, unseen) in
            self.design.tests.iter().zip(ranker.unseen_heads_of(&self.design.tests))
        {
            texts
                .iter()
                .filter_map(|text| self.design.index_of(text))
                .for_each(|text| heads[text] = unseen);
        }
        let score = |text: usize| {
            ranker.score(&ranker.view(&self.tokens[text], &self.features[text]), heads[text])
        };
        (0..heads.len()).into_par_iter().map(score).collect()
    }
}
