//! A history: texts that went out one by one, in no test.

use std::collections::BTreeMap;

use chrono::NaiveDateTime;
use serde::{Deserialize, Serialize};

use super::Outcome;

/// One newsletter, post or video, with its result. A history holds them oldest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PastSend {
    pub text: String,
    /// None in a history that is known only by its order.
    pub date: Option<NaiveDateTime>,
    /// The readers that it went to; empty where the source names none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub list: String,
    pub outcome: Outcome,
    /// Scores that came with the upload, by column name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub columns: BTreeMap<String, f64>,
}
