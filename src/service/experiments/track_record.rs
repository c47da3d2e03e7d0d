//! How predictions did that were frozen before their results existed.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use crate::blocking;
use crate::experiment::EndedBy;
use crate::predict::UsedPredictor;
use crate::ranker::Encoder;
use crate::service::page::Page;
use crate::service::{Result, Service};
use crate::store::Window;
use crate::store::experiments::{ExperimentFilter, StoredExperiment};
use crate::validity::forecast::{Forecast, OddsCheck};
use crate::validity::metrics::Agreement;
use crate::validity::stats::{mean, wilson_interval};

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct TrackRecordQuery {
    /// Only the experiments of this dataset.
    pub dataset_id: Option<Uuid>,
}

/// One predictor's finished experiments. The versions of a ranker count together.
#[derive(Debug, Serialize, ToSchema)]
pub struct TrackRecord {
    /// As it was in the latest of them.
    pub predictor: UsedPredictor,
    pub finished: usize,
    /// Those in which the counts found a winner among the variants that were predicted. All that
    /// follows rests on these.
    pub with_winner: usize,
    /// How often its favourite was that winner, averaged over tied picks.
    pub top1: Option<f64>,
    /// Wilson's 95% interval for that.
    #[schema(value_type = Option<Vec<f64>>)]
    pub top1_ci95: Option<[f64; 2]>,
    pub random_top1: Option<f64>,
    /// How well its odds held, if it gave any. Tests that find a winner have the larger gaps, so
    /// true odds look a little cautious here.
    pub calibration: Option<OddsCheck>,
}

/// What experiments must share to count together.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PredictorKey {
    kind: String,
    ranker_name_key: Option<String>,
    /// Each encoder has a built-in ranker of its own.
    built_in_encoder: Option<&'static str>,
    model: Option<String>,
}

#[derive(Default)]
struct Tallies(BTreeMap<PredictorKey, Tally>);

impl Tallies {
    /// `name_keys` gives each spelling of a ranker's name the key that it is looked up by.
    fn add(&mut self, experiment: &StoredExperiment, name_keys: &HashMap<String, String>) {
        let predictor = &experiment.origin.predictor;
        let name = predictor.ranker_name.as_ref();
        let key = PredictorKey {
            kind: predictor.kind.to_string(),
            ranker_name_key: name.and_then(|name| name_keys.get(name)).cloned(),
            built_in_encoder: predictor.encoder.filter(|_| name.is_none()).map(Encoder::name),
            model: predictor.model.clone(),
        };
        let new = || Tally {
            predictor: predictor.clone(),
            finished: 0,
            picks: Vec::new(),
            forecasts: Vec::new(),
        };
        self.0.entry(key).or_insert_with(new).add(experiment);
    }
}

struct Tally {
    predictor: UsedPredictor,
    finished: usize,
    /// For each test with a winner: whether the favourite won, and the chance of that at random.
    picks: Vec<(f64, f64)>,
    forecasts: Vec<Forecast>,
}

impl Tally {
    fn add(&mut self, experiment: &StoredExperiment) {
        self.finished += 1;
        let prediction = &experiment.test.prediction;
        let variants = prediction.scores.len();
        let found =
            experiment.test.ending.filter(|e| e.cause == EndedBy::Evidence && e.winner < variants);
        let Some(ending) = found else { return };
        let wins: Vec<f64> =
            (0..variants).map(|variant| f64::from(variant == ending.winner)).collect();
        let chances = prediction.chances();
        let standing =
            chances.clone().unwrap_or_else(|| prediction.scores.iter().map(|s| s.score).collect());
        self.picks
            .extend(Agreement::of(&standing, &wins).top1.map(|top1| (top1, 1.0 / variants as f64)));
        self.forecasts.extend(chances.map(|chances| Forecast { chances, wins }));
    }
}

impl From<Tally> for TrackRecord {
    fn from(Tally { predictor, finished, picks, forecasts }: Tally) -> Self {
        let top1 = mean(picks.iter().map(|pick| pick.0));
        Self {
            predictor,
            finished,
            with_winner: picks.len(),
            top1,
            top1_ci95: top1.map(|share| wilson_interval(share, picks.len())),
            random_top1: mean(picks.iter().map(|pick| pick.1)),
            calibration: OddsCheck::of(&forecasts),
        }
    }
}

impl Service {
    pub async fn track_records(&self, query: TrackRecordQuery) -> Result<Page<TrackRecord>> {
        let _turn = self.heavy.turn().await?;
        let filter =
            ExperimentFilter { dataset_id: query.dataset_id, finished: Some(true), test_id: None };
        let (mut tallies, mut name_keys) = (Tallies::default(), HashMap::new());
        let mut window = Window { after: None, limit: 200 };
        loop {
            let experiments = self.store.experiments(&filter, window).await?;
            let Some(last) = experiments.last() else { break };
            window.after = Some(last.id);
            for experiment in &experiments {
                if let Some(name) = &experiment.origin.predictor.ranker_name
                    && !name_keys.contains_key(name)
                {
                    name_keys.insert(name.clone(), self.store.ranker_name_key(name).await?);
                }
            }
            (tallies, name_keys) = blocking(move || {
                experiments.iter().for_each(|experiment| tallies.add(experiment, &name_keys));
                (tallies, name_keys)
            })
            .await;
        }
        let data = tallies.0.into_values().map(TrackRecord::from).collect();
        Ok(Page { data, next_cursor: None })
    }
}
