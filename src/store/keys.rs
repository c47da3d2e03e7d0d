use chrono::{DateTime, Utc};
use serde::Serialize;
use uuid::Uuid;

use super::{Result, Store, announce_change};

#[derive(Clone, Serialize)]
pub struct KeyRow {
    pub id: Uuid,
    pub name: String,
    #[serde(skip)]
    pub hash: Vec<u8>,
    pub read_only: bool,
    pub created_at: DateTime<Utc>,
    pub revoked_at: Option<DateTime<Utc>>,
}

impl Store {
    pub async fn insert_key(
        &self,
        id: Uuid,
        name: &str,
        hash: &[u8],
        read_only: bool,
    ) -> Result<()> {
        sqlx::query!("insert into api_keys values ($1, $2, $3, $4)", id, name, hash, read_only)
            .execute(&self.pool)
            .await?;
        announce_change(&self.pool).await
    }

    /// Revoked keys too.
    pub async fn keys(&self) -> Result<Vec<KeyRow>> {
        let sql = sqlx::query_as!(
            KeyRow,
            "select id, name, hash, read_only, created_at, revoked_at from api_keys order by id"
        );
        Ok(sql.fetch_all(&self.pool).await?)
    }

    pub async fn revoke_key(&self, id: Uuid) -> Result<bool> {
        let sql = sqlx::query!(
            "update api_keys set revoked_at = coalesce(revoked_at, now()) where id = $1",
            id
        );
        let found = sql.execute(&self.pool).await?.rows_affected() > 0;
        announce_change(&self.pool).await?;
        Ok(found)
    }
}
