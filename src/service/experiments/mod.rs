//! Starting, reading and ending live tests.

pub mod counts;
pub mod document;
pub mod track_record;

use std::time::Duration;

use chrono::{SubsecRound, Utc};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::datasets::no_such_dataset;
use super::packages::VariantInput;
use super::page::{self, Page};
use super::rankings::RankingRequest;
use super::rankings::basis::{OddsSource, ValidatedBy};
use super::rankings::document::Ranking;
use super::rankings::request::first_copies;
use super::{Error, Result, Service};
use crate::bounded;
use crate::corpus::{Counts, Package, Variant};
use crate::experiment::{LiveTest, PredictedScore, Prediction};
use crate::invalid::{self, Invalid, in_range};
use crate::limits;
use crate::predict::PredictorSpec;
use crate::ranker::odds::CtrSource;
use crate::store::experiments::{
    ExperimentFilter, LockedExperiments, PredictionOrigin, StoredExperiment,
};
use crate::store::idempotency::Idempotency;
use crate::store::spec::Status;
use document::Experiment;

/// How long a start waits for a predictor that asks a model.
const MODEL_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"variants": ["Town Library Extends Its Hours", "The Library Stayed Open All Night"]})))]
pub struct ExperimentRequest {
    /// From 2 to 100 different texts. Leave it out to start from `ranking_id`.
    #[schema(value_type = Option<Vec<bounded::Text>>, min_items = 2, max_items = 100)]
    pub variants: Option<Vec<String>>,
    /// A finished ranking, whose texts and prediction are taken.
    pub ranking_id: Option<Uuid>,
    /// Defaults to the built-in ranker.
    pub predictor: Option<PredictorSpec>,
    /// As for a ranking.
    #[schema(value_type = Option<bounded::JobIdOrUpworthy>)]
    pub validated_by: Option<ValidatedBy>,
    /// Your usual rate, for `impressions_needed` before there are counts.
    #[schema(minimum = 0.000001, maximum = 0.99)]
    pub assumed_ctr: Option<f64>,
    /// Gets the result as a test. Defaults to the dataset of your own ranker, if that predicts.
    pub dataset_id: Option<Uuid>,
    /// Your own name for the test, by which it can be found. It is unique in its dataset.
    #[schema(value_type = Option<bounded::TestId>)]
    pub test_id: Option<String>,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"variants": ["Who Visits A Library At 3 A.M.?"]})))]
pub struct NewVariantsRequest {
    /// They get the next indexes, and no prediction.
    #[schema(value_type = Vec<bounded::Text>, min_items = 1, max_items = 98)]
    pub variants: Vec<String>,
}

#[derive(Debug, Default, Deserialize, IntoParams, ToSchema)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct ExperimentQuery {
    pub test_id: Option<String>,
    pub dataset_id: Option<Uuid>,
    /// Only those that have ended, or only those that have not.
    pub finished: Option<bool>,
    pub cursor: Option<Uuid>,
    #[schema(minimum = 1, maximum = 1000)]
    pub limit: Option<usize>,
}

/// The texts, trimmed, if they are all different from each other and from `earlier`.
fn checked_texts(
    earlier: &[String],
    texts: &[String],
) -> std::result::Result<Vec<String>, Invalid> {
    let fewest = if earlier.is_empty() { 2 } else { 1 };
    if texts.len() < fewest || earlier.len() + texts.len() > limits::VARIANTS {
        let message = format!(
            "must hold {fewest} or more texts, and an experiment at most {}",
            limits::VARIANTS
        );
        return Err(Invalid::new("variants", message));
    }
    let firsts = first_copies(earlier.iter().chain(texts).map(String::as_str));
    let check = |(place, text): (usize, &String)| {
        let (field, index) = (format!("variants[{place}]"), earlier.len() + place);
        let text = invalid::text(&field, text, limits::TEXT_CHARS)?;
        if firsts[index] != index {
            return Err(Invalid::new(
                field,
                format!("is the same text as variant {}; leave it out", firsts[index]),
            ));
        }
        Ok(text.to_owned())
    };
    texts.iter().enumerate().map(check).collect()
}

impl Service {
    pub async fn create_experiment(
        &self,
        request: &ExperimentRequest,
        idempotency: Option<&Idempotency>,
    ) -> Result<Experiment> {
        let create = async {
            let experiment = self.new_experiment(request).await?;
            let stored = self.store.insert_experiment(&experiment, idempotency).await?;
            Ok(stored.then_some(experiment.id).ok_or_else(no_such_dataset)?)
        };
        self.experiment(self.create_once(idempotency, create).await?.id()).await
    }

    async fn new_experiment(&self, request: &ExperimentRequest) -> Result<StoredExperiment> {
        let test_id = request
            .test_id
            .as_deref()
            .map(|id| invalid::text("test_id", id, limits::TEST_ID_CHARS));
        let test_id = test_id.transpose()?.map(str::to_owned);
        request.assumed_ctr.map(|ctr| in_range("assumed_ctr", ctr, 1e-6..=0.99)).transpose()?;
        if let Some(id) = request.dataset_id {
            self.check_takes_counts(id).await?;
        }
        let Ranking { id, job_id, predictor, odds_basis, mut variants, live_test, .. } =
            self.prediction_for(request).await?;
        if variants.iter().any(|variant| variant.counts.is_some()) {
            let message = "that ranking has counts; start from its texts, and then post the counts";
            return Err(Invalid::new("ranking_id", message).into());
        }
        let live_test = live_test.filter(|test| test.ctr_source == Some(CtrSource::Request));
        let dataset_id = match (request.dataset_id, predictor.ranker_id) {
            (None, Some(ranker_id)) => self.dataset_for_results(ranker_id).await?,
            (named, _) => named,
        };
        variants.retain(|variant| variant.copy_of.is_none());
        variants.sort_by_key(|variant| variant.index);
        let texts: Vec<_> = variants.iter().map(|variant| variant.text.clone()).collect();
        let odds_basis = odds_basis.filter(|basis| basis.source != OddsSource::CountsAlone);
        let prediction = Prediction {
            scores: variants
                .iter()
                .map(|v| PredictedScore { score: v.score, trust: f64::from(!v.unfamiliar) })
                .collect(),
            calibration: odds_basis.as_ref().map(|basis| basis.calibration),
            assumed_ctr: request.assumed_ctr.or(live_test.map(|test| test.assumed_ctr)),
        };
        Ok(StoredExperiment {
            id: Uuid::now_v7(),
            test_id,
            dataset_id,
            package_id: None,
            origin: PredictionOrigin {
                predictor,
                // Of the rankings that are made for an experiment, only one with a job is stored.
                ranking_id: request.ranking_id.or(job_id.map(|_| id)),
                odds_rest_on: odds_basis.map(|basis| basis.summary),
            },
            texts: checked_texts(&[], &texts)?,
            test: LiveTest::start(prediction),
            created_at: Utc::now().trunc_subsecs(3),
            finished_at: None,
        })
    }

    /// The dataset that a ranker was trained on, if it still exists and holds counts.
    async fn dataset_for_results(&self, ranker_id: Uuid) -> Result<Option<Uuid>> {
        let Some(ranker) = self.store.ranker(ranker_id).await? else { return Ok(None) };
        match self.check_takes_counts(ranker.dataset_id).await {
            Err(Error::Invalid(_)) => Ok(None),
            checked => checked.map(|()| Some(ranker.dataset_id)),
        }
    }

    async fn prediction_for(&self, request: &ExperimentRequest) -> Result<Ranking> {
        let ranking = match (&request.variants, request.ranking_id) {
            (Some(texts), None) => {
                let asked = RankingRequest {
                    variants: checked_texts(&[], texts)?
                        .into_iter()
                        .map(VariantInput::Text)
                        .collect(),
                    predictor: request.predictor.clone(),
                    validated_by: request.validated_by,
                    ..RankingRequest::default()
                };
                self.predict(&asked, MODEL_TIMEOUT).await?
            }
            (None, Some(id)) if request.predictor.is_none() && request.validated_by.is_none() => {
                match self.ranking(id, false).await {
                    Err(Error::NotFound(_)) => {
                        Err(Invalid::new("ranking_id", "there is no such ranking"))?
                    }
                    found => found?,
                }
            }
            (None, None) => {
                Err(Invalid::new("variants", "is missing; send texts, or start from a ranking"))?
            }
            (_, Some(_)) => Err(Invalid::new(
                "ranking_id",
                "brings its own texts and predictor; leave those out",
            ))?,
        };
        if ranking.status == Status::Succeeded {
            return Ok(ranking);
        }
        Err(Error::Conflict(format!(
            "the ranking {} is {}; once it has succeeded, start from it",
            ranking.id, ranking.status
        )))
    }

    pub async fn experiment(&self, id: Uuid) -> Result<Experiment> {
        self.store.experiment(id).await?.map(Experiment::from).ok_or(Error::NotFound("experiment"))
    }

    pub async fn experiments(&self, query: ExperimentQuery) -> Result<Page<Experiment>> {
        let window = page::window(query.cursor, query.limit)?;
        let ExperimentQuery { test_id, dataset_id, finished, .. } = query;
        if test_id.as_ref().is_some_and(|test_id| test_id.contains('\0')) {
            return Err(Invalid::new("test_id", "holds a NUL character; remove it").into());
        }
        let filter = ExperimentFilter { test_id, dataset_id, finished };
        let page =
            Page::of(self.store.experiments(&filter, window).await?, window.limit, |row| row.id);
        Ok(crate::blocking(|| page.map(Experiment::from)).await)
    }

    pub async fn add_variants(
        &self,
        id: Uuid,
        request: &NewVariantsRequest,
        idempotency: Option<&Idempotency>,
    ) -> Result<Experiment> {
        let mut locked = self.store.lock_experiments(&[id]).await?;
        let keys: Vec<_> = idempotency.iter().map(|sent| sent.key.as_str()).collect();
        let earlier = locked.earlier_requests(&keys).await?;
        let experiment = locked.experiments.get_mut(&id).ok_or(Error::NotFound("experiment"))?;
        if let Some((earlier, sent)) = earlier.values().next().zip(idempotency) {
            super::check_repeat(earlier, sent)?;
            return Ok(experiment.clone().into());
        } else if experiment.test.ending.is_some() {
            return Err(Error::Conflict("the experiment has ended; start a new one".to_owned()));
        }
        let added = checked_texts(&experiment.texts, &request.variants)?;
        experiment.test.add_variants(added.len());
        experiment.texts.extend(added);
        let texts = experiment.texts.clone();
        locked.save_texts(id, &texts).await?;
        locked.use_keys(idempotency.map(|sent| (id, sent)).as_slice()).await?;
        commit_one(locked, id).await
    }

    /// Stopping one that has ended changes nothing.
    pub async fn stop_experiment(&self, id: Uuid) -> Result<Experiment> {
        let mut locked = self.store.lock_experiments(&[id]).await?;
        locked.experiments.values_mut().for_each(|experiment| experiment.test.stop());
        save_endings(&mut locked).await?;
        commit_one(locked, id).await
    }

    pub async fn delete_experiment(&self, id: Uuid) -> Result<()> {
        self.store.delete_experiment(id).await?.then_some(()).ok_or(Error::NotFound("experiment"))
    }
}

async fn commit_one(locked: LockedExperiments, id: Uuid) -> Result<Experiment> {
    locked.commit().await?.remove(&id).map(Experiment::from).ok_or(Error::NotFound("experiment"))
}

/// Stores those that have just ended, each with its result as a test in its dataset.
async fn save_endings(locked: &mut LockedExperiments) -> Result<()> {
    let ended =
        locked.experiments.values().filter(|e| e.test.ending.is_some() && e.finished_at.is_none());
    let mut ended: Vec<_> = ended.map(|e| (e.dataset_id, e.id, result_of(e))).collect();
    // Each locks its dataset, and a fixed order prevents deadlocks.
    ended.sort_by_key(|(dataset_id, id, _)| (*dataset_id, *id));
    for (_, id, result) in ended {
        locked.save_ending(id, result).await?;
    }
    Ok(())
}

/// None unless two variants were shown.
fn result_of(experiment: &StoredExperiment) -> Option<Package> {
    let shown = experiment.texts.iter().zip(experiment.test.corrected_counts());
    let shown = shown.filter(|(_, counts)| counts.impressions > 0);
    let variant = |(text, counts): (&String, Counts)| Variant {
        text: text.clone(),
        outcome: counts.into(),
        ..Variant::default()
    };
    let key = experiment.test_id.clone().unwrap_or_else(|| experiment.id.to_string());
    Package { key, variants: shown.map(variant).collect(), ..Package::default() }.eligible(1)
}
