//! What the tools take, where that is less than the API's requests.
//!
//! They name a ranker and never a predictor, so no call can reach a model.

use serde::Deserialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::bounded;
use crate::predict::{PredictorSpec, RankerSpec};
use crate::ranker::Encoder;
use crate::service::experiments::ExperimentRequest;
use crate::service::packages::VariantInput;
use crate::service::page::Paging;
use crate::service::rankings::RankingRequest;
use crate::service::rankings::basis::ValidatedBy;

/// Smaller than the API's, because an assistant reads all of a page.
pub const PAGE_SIZE: usize = 10;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RankArguments {
    /// The drafts. One that has been shown already can be an object with its counts so far, and the
    /// odds then combine the prediction with that evidence.
    #[schema(min_items = 2, max_items = 100)]
    variants: Vec<VariantInput>,
    /// A `name` from list_rankers for its newest version, or `name@version`. Leave it out for the
    /// built-in ranker.
    ranker: Option<String>,
    /// Only for the built-in ranker: `multilingual` for texts that are not in English.
    encoder: Option<Encoder>,
    /// Also show what each word adds to a score.
    explain: Option<bool>,
    /// What the odds are to rest on: the id of a finished job that checked the same ranker, or
    /// `upworthy` if the readers are like the built-in ranker's own. Usually left out.
    #[schema(value_type = Option<bounded::JobIdOrUpworthy>)]
    validated_by: Option<ValidatedBy>,
    /// The user's usual rate, such as 0.25 for opens, by which `live_test` is sized.
    #[schema(minimum = 0.000001, maximum = 0.99)]
    assumed_ctr: Option<f64>,
}

impl From<RankArguments> for RankingRequest {
    fn from(arguments: RankArguments) -> Self {
        Self {
            variants: arguments.variants,
            predictor: predictor(arguments.ranker, arguments.encoder),
            explain: arguments.explain,
            validated_by: arguments.validated_by,
            assumed_ctr: arguments.assumed_ctr,
            ..Self::default()
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ExperimentArguments {
    /// The different texts to test. Send either this or `ranking_id`.
    #[schema(value_type = Option<Vec<bounded::Text>>, min_items = 2, max_items = 100)]
    variants: Option<Vec<String>>,
    /// The `id` of an answer of rank, whose texts and prediction are taken.
    ranking_id: Option<Uuid>,
    /// With `variants`: a `name` from list_rankers. Leave it out for the built-in ranker.
    ranker: Option<String>,
    /// Only for the built-in ranker: `multilingual` for texts that are not in English.
    encoder: Option<Encoder>,
    /// The user's usual rate, such as 0.25 for opens, for `impressions_needed`.
    #[schema(minimum = 0.000001, maximum = 0.99)]
    assumed_ctr: Option<f64>,
    /// The dataset that gets the result. Defaults to the one that `ranker` was trained on.
    dataset_id: Option<Uuid>,
    /// A name by which the user's site finds the test, such as the article's slug.
    #[schema(value_type = Option<bounded::TestId>)]
    test_id: Option<String>,
}

impl From<ExperimentArguments> for ExperimentRequest {
    fn from(arguments: ExperimentArguments) -> Self {
        Self {
            variants: arguments.variants,
            ranking_id: arguments.ranking_id,
            predictor: predictor(arguments.ranker, arguments.encoder),
            assumed_ctr: arguments.assumed_ctr,
            dataset_id: arguments.dataset_id,
            test_id: arguments.test_id,
            ..Self::default()
        }
    }
}

/// None if nothing is chosen, as a start from a ranking requires.
fn predictor(ranker: Option<String>, encoder: Option<Encoder>) -> Option<PredictorSpec> {
    (ranker.is_some() || encoder.is_some())
        .then(|| PredictorSpec::Ranker(RankerSpec { ranker, encoder, ..RankerSpec::default() }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PageArguments {
    /// The `next_cursor` of the page before.
    cursor: Option<Uuid>,
    /// Defaults to 10.
    #[schema(minimum = 1, maximum = 1000)]
    limit: Option<usize>,
}

impl From<PageArguments> for Paging {
    fn from(PageArguments { cursor, limit }: PageArguments) -> Self {
        Self { cursor, limit: limit.or(Some(PAGE_SIZE)) }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DatasetId {
    /// A ranker's `dataset_id`, or an `id` from list_datasets.
    pub dataset_id: Uuid,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ExperimentId {
    /// From create_experiment or list_experiments.
    pub id: Uuid,
}
