//! What works for a dataset's readers.

use uuid::Uuid;

use super::{Result, Service};
use crate::blocking;
use crate::ranker::Lessons;
use crate::validity::patterns::Patterns;

impl Service {
    pub async fn patterns(&self, dataset_id: Uuid) -> Result<Patterns> {
        self.dataset_row(dataset_id).await?;
        let turn = self.heavy.turn().await?;
        let (_, examples) = self.snapshot(dataset_id).await?;
        Ok(blocking(move || (Lessons::from(examples).patterns(), turn).0).await)
    }
}
