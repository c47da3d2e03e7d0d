//! Lists, a page at a time.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use crate::invalid::{Invalid, in_range};
use crate::limits;
use crate::store::Window;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Page<T> {
    pub data: Vec<T>,
    /// Pass it as `cursor` for the next page; null on the last.
    pub next_cursor: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct Paging {
    /// The `next_cursor` of the page before.
    pub cursor: Option<Uuid>,
    /// Defaults to 50.
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<usize>,
}

pub(super) fn limit(limit: Option<usize>) -> Result<usize, Invalid> {
    in_range("limit", limit.unwrap_or(50), 1..=limits::PAGE)
}

/// Asks for one row more than the page holds, to learn whether another page follows.
pub(super) fn window(cursor: Option<Uuid>, size: Option<usize>) -> Result<Window, Invalid> {
    Ok(Window { after: cursor, limit: limit(size)? as i64 + 1 })
}

impl Paging {
    pub(super) fn window(self) -> Result<Window, Invalid> {
        window(self.cursor, self.limit)
    }
}

impl<T> Page<T> {
    /// Takes the rows of a query that asked for `asked`, one more than the page holds.
    pub(super) fn of<C: ToString>(mut data: Vec<T>, asked: i64, cursor: impl Fn(&T) -> C) -> Self {
        let more = data.len() as i64 == asked;
        data.truncate(asked as usize - 1);
        let next_cursor = data.last().filter(|_| more).map(|last| cursor(last).to_string());
        Self { data, next_cursor }
    }

    pub(super) fn map<U>(self, each: impl FnMut(T) -> U) -> Page<U> {
        Page { data: self.data.into_iter().map(each).collect(), next_cursor: self.next_cursor }
    }

    pub(super) async fn then<U, F: Future<Output = super::Result<U>>>(
        self,
        mut each: impl FnMut(T) -> F,
    ) -> super::Result<Page<U>> {
        let mut data = Vec::with_capacity(self.data.len());
        for row in self.data {
            data.push(each(row).await?);
        }
        Ok(Page { data, next_cursor: self.next_cursor })
    }
}
