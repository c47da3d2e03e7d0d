//! Predictors: what users ask for, and the questions that follow from it.

pub mod answer;
pub mod panel;
mod prompt;
mod seeds;
mod setup;
mod spec;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

pub use setup::{ATTEMPTS, Draw, ModelSetup, Script};
pub use spec::{ModelSpec, PredictorSpec};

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
    Ranker {
        /// Null for the built-in ranker.
        ranker_id: Option<Uuid>,
        /// The SHA-256 of the ranker's file.
        ranker_hash: String,
    },
    Panel(ModelSetup),
    Baseline(ModelSetup),
    Listwise(ModelSetup),
    Column {
        column: String,
    },
    Length,
}

impl Method {
    pub fn kind(&self) -> &'static str {
        match self {
            Method::Ranker { .. } => "ranker",
            Method::Panel(_) => "panel",
            Method::Baseline(_) => "baseline",
            Method::Listwise(_) => "listwise",
            Method::Column { .. } => "column",
            Method::Length => "length",
        }
    }
}

impl Predictor {
    /// How it asks a model, if it does.
    pub fn asking(&self) -> Option<&ModelSetup> {
        match &self.method {
            Method::Panel(asking) | Method::Baseline(asking) | Method::Listwise(asking) => {
                Some(asking)
            }
            Method::Ranker { .. } | Method::Column { .. } | Method::Length => None,
        }
    }

    /// The personas and the draws planned for each variant of a package of this size.
    pub fn plan(&self, variants: usize) -> (usize, usize) {
        self.asking().map_or((1, 1), |asking| (asking.voices(), asking.draws_for(variants)))
    }

    pub fn observations(&self, variants: usize) -> u64 {
        let (personas, draws) = self.plan(variants);
        (variants * personas * draws) as u64
    }

    pub fn persona_ids(&self) -> Vec<String> {
        let personas = self.asking().and_then(|asking| asking.panel.as_ref()).map(|p| &p.personas);
        personas.into_iter().flatten().map(|persona| persona.id.clone()).collect()
    }
}
