//! The service owns the shape of a ranking; here it is a JSON document.

use chrono::{DateTime, Utc};
use sqlx::{PgConnection, PgExecutor};
use uuid::Uuid;

use super::idempotency::Idempotency;
use super::jobs::{self, NewJob};
use super::{Result, Store, Window};

pub struct RankingRow {
    pub id: Uuid,
    pub job_id: Option<Uuid>,
    pub pending: Option<String>,
    pub result: Option<String>,
    pub created_at: DateTime<Utc>,
}

impl Store {
    /// Stores a finished ranking, or with a job a pending one.
    pub async fn insert_ranking(
        &self,
        row: &RankingRow,
        job: Option<&NewJob>,
        idempotency: Option<&Idempotency>,
    ) -> Result<()> {
        // The common case is one statement, without the round trips of a transaction.
        if job.is_none() && idempotency.is_none() {
            return insert(&self.pool, row).await;
        }
        let mut tx = self.begin_creating(row.id, idempotency).await?;
        if let Some(job) = job {
            jobs::insert(&mut tx, job).await?;
        }
        insert(&mut *tx, row).await?;
        Ok(tx.commit().await?)
    }

    pub async fn pending_ranking(&self, job_id: Uuid) -> Result<Option<String>> {
        let sql =
            sqlx::query_scalar!("select pending::text from rankings where job_id = $1", job_id);
        Ok(sql.fetch_optional(&self.pool).await?.flatten())
    }

    pub async fn ranking(&self, id: Uuid) -> Result<Option<RankingRow>> {
        Ok(self.rankings_between(id, id, 1).await?.pop())
    }

    pub async fn rankings(&self, window: Window) -> Result<Vec<RankingRow>> {
        self.rankings_between(Uuid::nil(), window.newest(), window.limit).await
    }

    async fn rankings_between(
        &self,
        oldest: Uuid,
        newest: Uuid,
        limit: i64,
    ) -> Result<Vec<RankingRow>> {
        let sql = sqlx::query_as!(
            RankingRow,
            "select id, job_id, pending::text, result::text, created_at from rankings
             where id between $1 and $2 order by id desc limit $3",
            oldest,
            newest,
            limit
        );
        Ok(sql.fetch_all(&self.pool).await?)
    }

    pub async fn delete_ranking(&self, row: &RankingRow) -> Result<()> {
        match row.job_id {
            Some(job_id) => _ = self.delete_job(job_id).await?,
            None => {
                _ = sqlx::query!("delete from rankings where id = $1", row.id)
                    .execute(&self.pool)
                    .await?
            }
        }
        Ok(())
    }
}

async fn insert(executor: impl PgExecutor<'_>, row: &RankingRow) -> Result<()> {
    sqlx::query!(
        "insert into rankings values ($1, $2, $3::text::json, $4::text::json, $5)",
        row.id,
        row.job_id,
        row.pending,
        row.result,
        row.created_at
    )
    .execute(executor)
    .await?;
    Ok(())
}

pub(super) async fn save_result(tx: &mut PgConnection, job_id: Uuid, result: &str) -> Result<()> {
    sqlx::query!(
        "update rankings set pending = null, result = $2::text::json where job_id = $1",
        job_id,
        result
    )
    .execute(tx)
    .await?;
    Ok(())
}
