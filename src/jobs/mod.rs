//! Planning jobs, and the workers that run them.

mod budget;
mod calls;
mod complete;
mod compute;
mod gate;
pub mod plan;
pub mod pool;
mod prepare;
mod reasons;
pub mod remainder;
mod reports;
pub mod resume;
pub mod reuse;
mod run;
mod score;
mod split;
mod train;
mod waits;

use std::sync::Arc;

use quick_cache::sync::Cache;
use uuid::Uuid;

pub use complete::CompleteRanking;
pub use compute::Halt;

use crate::providers::Providers;
use crate::ranker::{Encoder, Engine, Ranker};
use crate::store::{Store, StoreError};

/// What one process has to work with. The service and its workers share it.
pub struct Resources {
    pub store: Store,
    pub providers: Providers,
    pub engine: Engine,
    waits: waits::Waits,
    rankers: Cache<Uuid, Arc<Ranker>>,
}

#[derive(Debug, thiserror::Error)]
pub enum RankerError {
    #[error("there is no trained ranker {0}")]
    Gone(Uuid),
    #[error(transparent)]
    File(#[from] crate::ranker::FileError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Resources {
    pub fn new(store: Store, providers: Providers, engine: Engine) -> Self {
        Self { store, providers, engine, waits: waits::Waits::default(), rankers: Cache::new(16) }
    }

    /// A user's ranker, or else the built-in one on that encoder.
    pub async fn ranker(
        &self,
        id: Option<Uuid>,
        built_in: Encoder,
    ) -> Result<Arc<Ranker>, RankerError> {
        let Some(id) = id else { return Ok(Ranker::built_in(built_in)?) };
        // Another process may have deleted it, so the cache alone is not enough.
        self.store.ranker_hash(id).await?.ok_or(RankerError::Gone(id))?;
        let load = async {
            let file = self.store.ranker_file(id).await?.ok_or(RankerError::Gone(id))?;
            Ok(Arc::new(crate::blocking(move || Ranker::from_bytes(&file)).await?))
        };
        self.rankers.get_or_insert_async(&id, load).await
    }
}
