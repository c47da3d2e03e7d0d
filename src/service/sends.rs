//! Listing a dataset's sends.

use std::collections::BTreeMap;

use chrono::NaiveDateTime;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::page::{self, Page};
use super::{Result, Service};
use crate::corpus::PastSend;
use crate::import::OutcomeFields;

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct SendQuery {
    /// The `next_cursor` of the page before.
    #[param(value_type = Option<String>, pattern = "^[0-9]{1,9}$")]
    pub cursor: Option<u32>,
    /// Defaults to 50.
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct DatasetSend {
    /// Its place in time, from 0. Adding a file can change it.
    pub position: u32,
    pub text: String,
    /// Such as `2026-03-05T11:00:00`: in UTC if the file named a time zone, and otherwise as written.
    #[schema(value_type = Option<String>)]
    pub date: Option<NaiveDateTime>,
    pub list: Option<String>,
    #[serde(flatten)]
    pub outcome: OutcomeFields,
    pub columns: BTreeMap<String, f64>,
}

impl Service {
    pub async fn sends(&self, dataset_id: Uuid, query: SendQuery) -> Result<Page<DatasetSend>> {
        let asked = page::limit(query.limit)? + 1;
        self.dataset_row(dataset_id).await?;
        let start = query.cursor.map_or(0, |last| last.saturating_add(1));
        let sends = self.store.sends(dataset_id, start, asked).await?;
        let shown = |(position, PastSend { text, date, list, outcome, columns, .. })| {
            let list = (!list.is_empty()).then_some(list);
            DatasetSend { position, text, date, list, outcome: outcome.into(), columns }
        };
        Ok(Page::of(sends, asked as i64, |&(position, _)| position).map(shown))
    }
}
