//! What a ranking is asked for.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::basis::ValidatedBy;
use crate::bounded;
use crate::corpus::Counts;
use crate::invalid::{Invalid, in_range};
use crate::predict::PredictorSpec;
use crate::service::packages::{VariantInput, checked_variants};

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"variants": ["Town Library Extends Its Hours", "The Library Stayed Open All Night"]})))]
pub struct RankingRequest {
    /// From 2 to 100. With counts so far, the odds combine the prediction with that evidence.
    #[schema(min_items = 2, max_items = 100)]
    pub variants: Vec<VariantInput>,
    /// Defaults to the built-in ranker.
    pub predictor: Option<PredictorSpec>,
    /// For a ranker: show what each word adds to a score.
    pub explain: Option<bool>,
    /// What the odds are to rest on: the id of a finished job that checked the same predictor, or
    /// `upworthy` for the built-in ranker's own readers.
    #[schema(value_type = Option<bounded::JobIdOrUpworthy>)]
    pub validated_by: Option<ValidatedBy>,
    /// Your usual rate, such as 0.25 for opens, by which `live_test` is sized.
    #[schema(minimum = 0.000001, maximum = 0.99)]
    pub assumed_ctr: Option<f64>,
    /// For a model. Defaults to 5.
    #[schema(value_type = Option<bounded::Dollars>)]
    pub max_cost_usd: Option<f64>,
    #[schema(value_type = Option<bounded::Count>)]
    pub max_calls: Option<i64>,
    /// For a model: set it to false to ask again what has been asked before.
    pub reuse: Option<bool>,
}

/// A variant of the request: its text as it was sent, and its counts so far.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub text: String,
    pub outcome: Counts,
}

impl RankingRequest {
    pub fn entries(&self) -> Result<Vec<Entry>, Invalid> {
        if let Some(ctr) = self.assumed_ctr {
            in_range("assumed_ctr", ctr, 1e-6..=0.99)?;
        }
        let checked = self.variants.iter().zip(checked_variants(&self.variants, 2)?);
        let entries = checked.map(|(input, checked)| Entry {
            text: input.text().to_owned(),
            outcome: checked.counts,
        });
        Ok(entries.collect())
    }
}

/// For each text, the place of its first copy, which is usually its own. Copies are the same once
/// trimmed and with their quotes straightened.
pub fn first_copies<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<usize> {
    let plain = |text: &str| {
        text.trim().replace(['‘', '’', '‚', '‛'], "'").replace(['“', '”', '„', '‟'], "\"")
    };
    let texts: Vec<String> = texts.map(plain).collect();
    texts.iter().filter_map(|text| texts.iter().position(|other| other == text)).collect()
}
