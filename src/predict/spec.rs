//! Predictors as a request names them.

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::bounded;
use crate::ranker::Encoder;

#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum PredictorSpec {
    /// The built-in trained ranker, or one trained on your own tests.
    Ranker(RankerSpec),
    /// A model answers as each persona of a panel.
    Panel(ModelSpec),
    /// A model answers for one typical reader.
    Baseline(ModelSpec),
    /// A model sees all of a package's variants in one call, in rotating order.
    Listwise(ModelSpec),
    /// Scores that came with the upload.
    Column(ColumnSpec),
    /// A control: the longer text wins.
    Length(LengthSpec),
}

impl Default for PredictorSpec {
    fn default() -> Self {
        Self::Ranker(RankerSpec::default())
    }
}

impl PredictorSpec {
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Panel(spec) | Self::Baseline(spec) | Self::Listwise(spec) => &spec.name,
            Self::Ranker(spec) => &spec.name,
            Self::Column(spec) => &spec.name,
            Self::Length(spec) => &spec.name,
        }
        .as_deref()
    }
}

/// Written by hand because serde's own tagged enums do not say which field was wrong.
impl<'de> Deserialize<'de> for PredictorSpec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        fn spec<T: DeserializeOwned, E: Error>(fields: Map<String, Value>) -> Result<T, E> {
            serde_path_to_error::deserialize(fields).map_err(E::custom)
        }
        const KINDS: &[&str] = &["ranker", "panel", "baseline", "listwise", "column", "length"];
        let mut fields = Map::deserialize(deserializer)?;
        let kind = fields.remove("kind").ok_or_else(|| Error::missing_field("kind"))?;
        match kind.as_str().unwrap_or_default() {
            "ranker" => spec(fields).map(Self::Ranker),
            "panel" => spec(fields).map(Self::Panel),
            "baseline" => spec(fields).map(Self::Baseline),
            "listwise" => spec(fields).map(Self::Listwise),
            "column" => spec(fields).map(Self::Column),
            "length" => spec(fields).map(Self::Length),
            _ => Err(Error::custom(format!("kind is {kind}, but must be one of {KINDS:?}"))),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RankerSpec {
    #[schema(value_type = Option<bounded::Name>)]
    pub name: Option<String>,
    /// Leave out this and `ranker` for the built-in ranker.
    pub ranker_id: Option<Uuid>,
    /// The newest ranker trained under this name, or `name@version`.
    pub ranker: Option<String>,
    /// Which built-in ranker; `english` by default. A trained ranker has its own.
    pub encoder: Option<Encoder>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ColumnSpec {
    #[schema(value_type = Option<bounded::Name>)]
    pub name: Option<String>,
    pub column: String,
    /// The lowest value is the best, as in a column of ranks.
    pub reversed: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LengthSpec {
    #[schema(value_type = Option<bounded::Name>)]
    pub name: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelSpec {
    /// Defaults to the predictor's kind.
    #[schema(value_type = Option<bounded::Name>)]
    pub name: Option<String>,
    /// As `provider/model`.
    pub model: String,
    /// By default 3 for each persona of a panel, 30 for a baseline, and 6 for listwise, where they
    /// are rounded up to whole rotations.
    #[schema(minimum = 1, maximum = 100)]
    pub draws: Option<usize>,
    /// Defaults to 0.8.
    #[schema(minimum = 0, maximum = 2)]
    pub temperature: Option<f64>,
    /// Two values share no draw. Defaults to 42.
    #[schema(minimum = 0, maximum = 2_000_000_000)]
    pub seed: Option<i64>,
    /// Panel only: `name` for its latest version, or `name@version`. Defaults to `upworthy-2014`.
    pub panel: Option<String>,
    /// Panel only.
    pub framing: Option<Framing>,
    /// Baseline only.
    pub wording: Option<Wording>,
    /// Who reads the texts, as a plural: "subscribers to a gardening newsletter".
    #[schema(value_type = Option<bounded::Text>)]
    pub audience: Option<String>,
    /// Your own prompt, with `{{headline}}` (`{{headlines}}` for listwise), `{{audience}}` and
    /// `{{persona.ATTRIBUTE}}`. It must ask for JSON with `click_intent` (`click_intents`).
    #[schema(value_type = Option<bounded::Template>)]
    pub template: Option<String>,
}

/// The model is the person, or is asked about the person.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Framing {
    FirstPerson,
    ThirdPerson,
}

/// The model is a typical reader, or estimates the appeal for the audience.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Wording {
    Reader,
    Audience,
}
