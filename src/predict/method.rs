//! The kinds of predictor, and how each gets its scores. The rest of the crate asks this file.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{FrozenRanker, ModelSetup};
use crate::corpus::Variant;
use crate::providers::Flaw;
use crate::validity::kind::PredictorKind;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Method {
    Ranker(FrozenRanker),
    Panel(ModelSetup),
    Baseline(ModelSetup),
    Listwise(ModelSetup),
    Column {
        column: String,
        /// The lowest value is the best.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        reversed: bool,
    },
    Length,
}

/// What it takes to get a predictor's scores.
pub enum Scoring<'a> {
    Ranker(&'a FrozenRanker),
    Model(&'a ModelSetup),
    Direct(DirectScore<'a>),
}

/// A score that is read off the variant itself.
#[derive(Clone, Copy)]
pub enum DirectScore<'a> {
    Column { column: &'a str, reversed: bool },
    Length,
}

impl Method {
    pub fn kind(&self) -> PredictorKind {
        match self {
            Self::Ranker(_) => PredictorKind::Ranker,
            Self::Panel(_) => PredictorKind::Panel,
            Self::Baseline(_) => PredictorKind::Baseline,
            Self::Listwise(_) => PredictorKind::Listwise,
            Self::Column { .. } => PredictorKind::Column,
            Self::Length => PredictorKind::Length,
        }
    }

    pub fn scoring(&self) -> Scoring<'_> {
        match self {
            Self::Ranker(ranker) => Scoring::Ranker(ranker),
            Self::Panel(setup) | Self::Baseline(setup) | Self::Listwise(setup) => {
                Scoring::Model(setup)
            }
            Self::Column { column, reversed } => {
                Scoring::Direct(DirectScore::Column { column, reversed: *reversed })
            }
            Self::Length => Scoring::Direct(DirectScore::Length),
        }
    }

    pub(super) fn model_setup_mut(&mut self) -> Option<&mut ModelSetup> {
        match self {
            Self::Panel(setup) | Self::Baseline(setup) | Self::Listwise(setup) => Some(setup),
            Self::Ranker(_) | Self::Column { .. } | Self::Length => None,
        }
    }

    /// What it is, for a reader of a report.
    pub fn in_words(&self) -> String {
        let asked = |setup: &ModelSetup, how: &str| format!("{} {how}", setup.model.id());
        match self {
            Self::Ranker(ranker) => ranker.in_words(),
            Self::Panel(setup) => asked(setup, &format!("as {} personas", setup.voices())),
            Self::Baseline(setup) => asked(setup, "without personas"),
            Self::Listwise(setup) => asked(setup, "shown all of a test’s texts at once"),
            Self::Column { column, reversed: false } => format!("the uploaded column “{column}”"),
            Self::Column { column, reversed: true } => {
                format!("the uploaded column “{column}”, lowest first")
            }
            Self::Length => "a control: the longer text wins".to_owned(),
        }
    }
}

impl DirectScore<'_> {
    pub fn of(self, variant: &Variant) -> Result<f64, Flaw> {
        match self {
            Self::Column { column, reversed } => {
                let value = *variant.columns.get(column).ok_or(Flaw::Missing)?;
                // Subtracting, unlike negating, does not turn 0 into −0.
                Ok(if reversed { 0.0 - value } else { value })
            }
            Self::Length => Ok(variant.text.chars().count() as f64),
        }
    }
}
