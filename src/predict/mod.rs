//! Predictors: what users ask for, and the questions that follow from it.

pub mod answer;
mod keys;
pub mod panel;
mod prompt;
mod seeds;
mod setup;
mod spec;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::ranker::{Encoder, Ranker};
use crate::validity::calibration::Calibration;
pub use keys::{AnswerKeys, Questions};
pub use setup::{ATTEMPTS, Draw, ModelSetup, Prompt};
pub use spec::{ModelSpec, PredictorSpec, RankerSpec};

/// A predictor with every default filled in, as a job freezes it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Predictor {
    pub name: String,
    #[serde(flatten)]
    pub method: Method,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Method {
    Ranker(FrozenRanker),
    Panel(ModelSetup),
    Baseline(ModelSetup),
    Listwise(ModelSetup),
    Column { column: String },
    Length,
}

/// Which ranker it is, in terms that outlast the ranker.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct FrozenRanker {
    /// Null for the built-in ranker.
    pub ranker_id: Option<Uuid>,
    /// The SHA-256 of the ranker's file.
    pub ranker_hash: String,
    #[serde(default)]
    pub encoder: Encoder,
    /// The name of a ranker of your own.
    pub ranker_name: Option<String>,
    pub ranker_version: Option<i32>,
    /// The odds that it gives without `validated_by`. Null in jobs of release 0.1.
    pub odds: Option<Calibration>,
    /// Release 0.1 trained it, so it cannot recognise near-copies of its training texts.
    #[serde(default)]
    pub misses_near_copies: bool,
}

impl FrozenRanker {
    pub fn built_in(ranker: &Ranker) -> Self {
        // Its own calibration is for Upworthy's readers, and nothing says that these are like them.
        Self { odds: Some(Calibration::STARTING_POINT), ..Self::own(ranker, None, None) }
    }

    /// A ranker trained on the user's results. One that is read from a file has no id.
    pub fn own(ranker: &Ranker, ranker_id: Option<Uuid>, ranker_name: Option<String>) -> Self {
        Self {
            ranker_id,
            ranker_hash: ranker.hash().to_owned(),
            encoder: ranker.encoder(),
            ranker_name,
            ranker_version: None,
            odds: Some(*ranker.calibration()),
            misses_near_copies: !ranker.knows_near_copies(),
        }
    }

    pub fn is_built_in(&self) -> bool {
        self.ranker_id.is_none() && self.ranker_name.is_none()
    }
}

impl Method {
    pub fn kind(&self) -> &'static str {
        match self {
            Method::Ranker(_) => "ranker",
            Method::Panel(_) => "panel",
            Method::Baseline(_) => "baseline",
            Method::Listwise(_) => "listwise",
            Method::Column { .. } => "column",
            Method::Length => "length",
        }
    }
}

/// What gave a prediction, in terms that outlast it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Used)]
pub struct UsedPredictor {
    pub name: String,
    pub kind: String,
    pub ranker_id: Option<Uuid>,
    /// The name that a ranker of your own had.
    pub ranker_name: Option<String>,
    pub ranker_version: Option<i32>,
    /// The SHA-256 of the ranker's file.
    pub ranker_hash: Option<String>,
    pub encoder: Option<Encoder>,
    pub model: Option<String>,
}

impl Predictor {
    pub fn used(&self) -> UsedPredictor {
        let ranker = self.ranker();
        UsedPredictor {
            name: self.name.clone(),
            kind: self.method.kind().to_owned(),
            ranker_id: ranker.and_then(|ranker| ranker.ranker_id),
            ranker_name: ranker.and_then(|ranker| ranker.ranker_name.clone()),
            ranker_version: ranker.and_then(|ranker| ranker.ranker_version),
            ranker_hash: ranker.map(|ranker| ranker.ranker_hash.clone()),
            encoder: ranker.map(|ranker| ranker.encoder),
            model: self.model_setup().map(|setup| setup.model.id()),
        }
    }

    pub fn ranker(&self) -> Option<&FrozenRanker> {
        if let Method::Ranker(ranker) = &self.method { Some(ranker) } else { None }
    }

    /// How it asks a model, if it does.
    pub fn model_setup(&self) -> Option<&ModelSetup> {
        match &self.method {
            Method::Panel(setup) | Method::Baseline(setup) | Method::Listwise(setup) => Some(setup),
            Method::Ranker(_) | Method::Column { .. } | Method::Length => None,
        }
    }

    pub fn model_setup_mut(&mut self) -> Option<&mut ModelSetup> {
        match &mut self.method {
            Method::Panel(setup) | Method::Baseline(setup) | Method::Listwise(setup) => Some(setup),
            Method::Ranker(_) | Method::Column { .. } | Method::Length => None,
        }
    }

    /// The personas and the draws planned for each variant of a package of this size.
    pub fn plan(&self, variants: usize) -> (usize, usize) {
        self.model_setup().map_or((1, 1), |setup| (setup.voices(), setup.draws_for(variants)))
    }

    pub fn observations(&self, variants: usize) -> u64 {
        let (personas, draws) = self.plan(variants);
        (variants * personas * draws) as u64
    }

    pub fn persona_ids(&self) -> Vec<String> {
        let personas =
            self.model_setup().and_then(|setup| setup.panel.as_ref()).map(|p| &p.personas);
        personas.into_iter().flatten().map(|persona| persona.id.clone()).collect()
    }
}
