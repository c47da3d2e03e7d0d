//! A row of results, once its cells have been read.

use std::borrow::Cow;

use chrono::{NaiveDate, NaiveDateTime};

use super::table::Row;
use crate::corpus::Outcome;

pub struct Entry<'a> {
    pub row: Row<'a>,
    /// The name of its test or campaign, until it has been placed.
    pub group: Option<String>,
    pub text: Cow<'a, str>,
    pub outcome: Outcome,
    pub date: Option<NaiveDateTime>,
    pub list: &'a str,
}

impl Entry<'_> {
    pub fn day(&self) -> Option<NaiveDate> {
        self.date.map(|date| date.date())
    }
}
