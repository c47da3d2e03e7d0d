//! Predictors: what users ask for, and the questions that follow from it.

pub mod answer;
mod keys;
mod method;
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
pub use crate::validity::kind::PredictorKind;
pub use keys::{AnswerKeys, Questions};
pub use method::{DirectScore, Method, Scoring};
pub use setup::{ATTEMPTS, Draw, ModelSetup, Prompt};
pub use spec::{ModelSpec, PredictorSpec, RankerSpec};

/// A predictor with every default filled in, as a job freezes it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Predictor {
    pub name: String,
    #[serde(flatten)]
    pub method: Method,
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

    fn in_words(&self) -> String {
        match (&self.ranker_name, self.ranker_version) {
            (Some(name), Some(version)) => format!("your ranker “{name}”, version {version}"),
            (Some(name), None) => format!("your ranker “{name}”"),
            (None, _) if !self.is_built_in() => "a ranker of your own".to_owned(),
            (None, _) if self.encoder == Encoder::default() => "the built-in ranker".to_owned(),
            (None, _) => format!("the built-in ranker, on the {} encoder", self.encoder),
        }
    }
}

/// What gave a prediction, in terms that outlast it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Used)]
pub struct UsedPredictor {
    pub name: String,
    pub kind: PredictorKind,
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
            kind: self.method.kind(),
            ranker_id: ranker.and_then(|ranker| ranker.ranker_id),
            ranker_name: ranker.and_then(|ranker| ranker.ranker_name.clone()),
            ranker_version: ranker.and_then(|ranker| ranker.ranker_version),
            ranker_hash: ranker.map(|ranker| ranker.ranker_hash.clone()),
            encoder: ranker.map(|ranker| ranker.encoder),
            model: self.model_setup().map(|setup| setup.model.id()),
        }
    }

    pub fn ranker(&self) -> Option<&FrozenRanker> {
        match self.method.scoring() {
            Scoring::Ranker(ranker) => Some(ranker),
            Scoring::Model(_) | Scoring::Direct(_) => None,
        }
    }

    /// How it asks a model, if it does.
    pub fn model_setup(&self) -> Option<&ModelSetup> {
        match self.method.scoring() {
            Scoring::Model(setup) => Some(setup),
            Scoring::Ranker(_) | Scoring::Direct(_) => None,
        }
    }

    pub fn model_setup_mut(&mut self) -> Option<&mut ModelSetup> {
        self.method.model_setup_mut()
    }

    /// Who its prompt says the readers are.
    pub fn audience(&self) -> Option<&str> {
        self.model_setup()?.stated_audience()
    }

    /// What it is, and for which readers.
    pub fn in_words(&self) -> String {
        let audience = self.audience().map(|audience| format!(", for “{audience}”"));
        self.method.in_words() + &audience.unwrap_or_default()
    }

    /// The personas and the draws planned for each variant of a package of this size.
    pub fn plan(&self, variants: usize) -> (usize, usize) {
        self.model_setup().map_or((1, 1), |setup| (setup.voices(), setup.draws_for(variants)))
    }

    pub fn observations(&self, variants: usize) -> u64 {
        let (personas, draws) = self.plan(variants);
        (variants * personas * draws) as u64
    }

    /// Empty for a predictor that is no panel.
    pub fn personas(&self) -> &[panel::Persona] {
        let panel = self.model_setup().and_then(|setup| setup.panel.as_ref());
        panel.map_or(&[], |panel| &panel.personas)
    }
}
