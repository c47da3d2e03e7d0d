//! Predictors and caps as options.

use clap::Args;
use serde::Serialize;
use serde_json::json;

use crate::predict::PredictorSpec;

pub const HELP: &str = "ranker, ranker:NAME, ranker:ID, length, column:NAME, baseline:MODEL, panel:MODEL, \
                        listwise:MODEL, or a predictor as JSON";

pub fn parse(option: &str) -> Result<PredictorSpec, serde_json::Error> {
    if option.starts_with('{') {
        return serde_json::from_str(option);
    }
    serde_json::from_value(match option.split_once(':') {
        None => json!({"kind": option}),
        Some(("ranker", name)) if name.parse::<uuid::Uuid>().is_err() => {
            json!({"kind": "ranker", "ranker": name, "name": name})
        }
        Some(("ranker", id)) => json!({"kind": "ranker", "ranker_id": id, "name": "your ranker"}),
        Some(("column", column)) => json!({"kind": "column", "column": column, "name": column}),
        Some((kind, model)) => json!({"kind": kind, "model": model}),
    })
}

#[derive(Args, Serialize)]
pub struct Caps {
    /// The most to spend on model calls [default: 5]
    #[arg(long, value_name = "USD")]
    pub max_cost_usd: Option<f64>,
    /// The most model calls to make [needed for a model with no known price]
    #[arg(long, value_name = "N")]
    pub max_calls: Option<i64>,
}
