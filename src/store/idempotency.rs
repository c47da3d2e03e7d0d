//! Making a repeated POST create nothing twice.

use sqlx::PgTransaction;
use uuid::Uuid;

use super::{Result, Store, StoreError};

/// An `Idempotency-Key`, with the hash of the request that carried it.
#[derive(Clone, Debug)]
pub struct Idempotency {
    pub key: String,
    pub request_hash: Vec<u8>,
}

pub struct Earlier {
    pub request_hash: Vec<u8>,
    pub resource_id: Uuid,
}

impl Store {
    pub async fn earlier_request(&self, key: &str) -> Result<Option<Earlier>> {
        let sql = sqlx::query_as!(
            Earlier,
            "select request_hash, resource_id from idempotency_keys where key = $1",
            key
        );
        Ok(sql.fetch_optional(&self.pool).await?)
    }

    /// Starts the transaction that creates `id`. The key commits with the resource or not at all.
    pub(super) async fn begin_creating(
        &self,
        id: Uuid,
        idempotency: Option<&Idempotency>,
    ) -> Result<PgTransaction<'static>> {
        let mut tx = self.pool.begin().await?;
        if let Some(Idempotency { key, request_hash }) = idempotency {
            let claim = sqlx::query!(
                "insert into idempotency_keys values ($1, $2, $3) on conflict do nothing",
                key,
                request_hash,
                id
            );
            if claim.execute(&mut *tx).await?.rows_affected() == 0 {
                return Err(StoreError::KeyTaken);
            }
        }
        Ok(tx)
    }
}
