use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use sqlx::types::Json;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Result, Store, Window, to_json};
use crate::import::{Choices, FileReport};
use crate::validity::audit::{HistoryAudit, Screening, Totals};

/// The part of an audit that follows from a dataset's tests and sends.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Findings {
    #[serde(flatten)]
    pub screening: Screening,
    /// Texts that went out in no test, before any threshold.
    pub sends: usize,
    /// Null if there are no sends.
    pub history: Option<HistoryAudit>,
    pub totals: Totals,
    /// Overlap with the built-in ranker's training data.
    pub ranker_overlap: Overlap,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Overlap {
    /// Packages whose story the ranker was trained on. Only heads that never saw it score them.
    pub shared_stories: usize,
    /// Those of them that every head saw, and that a job leaves out.
    pub left_out: usize,
}

pub struct DatasetRow {
    pub id: Uuid,
    pub name: String,
    pub min_impressions: i64,
    pub min_impressions_automatic: bool,
    pub report: Json<FileReport>,
    pub choices: Option<Json<Choices>>,
    pub revision: i64,
    pub content_hash: Option<String>,
    pub audit: Option<Json<Findings>>,
    pub created_at: DateTime<Utc>,
}

pub struct NewDataset {
    pub id: Uuid,
    pub name: String,
    pub settings: DatasetSettings,
}

/// What an upload sets, apart from the tests and sends.
#[derive(Clone, Default)]
pub struct DatasetSettings {
    pub min_impressions: u64,
    /// Nobody has set `min_impressions`, so it is found again when a file is added.
    pub min_impressions_automatic: bool,
    pub report: FileReport,
    pub choices: Choices,
}

impl Store {
    pub async fn update_dataset(
        &self,
        id: Uuid,
        name: Option<&str>,
        min_impressions: Option<u64>,
    ) -> Result<()> {
        let sql = sqlx::query!(
            "update datasets
             set name = coalesce($2, name),
                 min_impressions = coalesce($3, min_impressions),
                 min_impressions_automatic = min_impressions_automatic and $3 is null,
                 revision = revision + ($3 is not null)::int,
                 audit = case when $3 is null then audit end
             where id = $1",
            id,
            name,
            min_impressions.map(|least| least as i64)
        );
        sql.execute(&self.pool).await?;
        Ok(())
    }

    /// Keeps an audit, unless the dataset has changed since `revision`.
    pub async fn save_audit(
        &self,
        id: Uuid,
        revision: i64,
        hash: &str,
        audit: &Findings,
    ) -> Result<()> {
        sqlx::query!(
            "update datasets set content_hash = $3, audit = $4::text::json
             where id = $1 and revision = $2",
            id,
            revision,
            hash,
            to_json(audit)?
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn dataset(&self, id: Uuid) -> Result<Option<DatasetRow>> {
        Ok(self.datasets_between(id, id, 1).await?.pop())
    }

    pub async fn datasets(&self, window: Window) -> Result<Vec<DatasetRow>> {
        self.datasets_between(Uuid::nil(), window.newest(), window.limit).await
    }

    async fn datasets_between(
        &self,
        oldest: Uuid,
        newest: Uuid,
        limit: i64,
    ) -> Result<Vec<DatasetRow>> {
        let sql = sqlx::query_as!(
            DatasetRow,
            r#"select id, name, min_impressions, min_impressions_automatic,
                      reading as "report: _", choices as "choices: _", revision, content_hash,
                      audit as "audit: _", created_at
               from datasets where id between $1 and $2 order by id desc limit $3"#,
            oldest,
            newest,
            limit
        );
        Ok(sql.fetch_all(&self.pool).await?)
    }

    /// The oldest datasets with this content.
    pub async fn datasets_with_hash(&self, hash: &str) -> Result<Vec<Uuid>> {
        let sql = sqlx::query_scalar!(
            "select id from datasets where content_hash = $1 order by id limit 20",
            hash
        );
        Ok(sql.fetch_all(&self.pool).await?)
    }

    pub async fn delete_dataset(&self, id: Uuid) -> Result<bool> {
        let mut tx = self.pool.begin().await?;
        // An experiment that ends locks itself and then its dataset. The other order would deadlock.
        sqlx::query!(
            "select from experiments where dataset_id = $1 order by id for no key update",
            id
        )
        .execute(&mut *tx)
        .await?;
        let sql = sqlx::query!("delete from datasets where id = $1", id);
        let deleted = sql.execute(&mut *tx).await?.rows_affected() > 0;
        tx.commit().await?;
        Ok(deleted)
    }
}

pub(super) async fn insert(connection: &mut PgConnection, dataset: &NewDataset) -> Result<()> {
    let settings = &dataset.settings;
    sqlx::query!(
        "insert into datasets
             (id, name, min_impressions, min_impressions_automatic, reading, choices)
         values ($1, $2, $3, $4, $5::text::json, $6::text::json)",
        dataset.id,
        dataset.name,
        settings.min_impressions as i64,
        settings.min_impressions_automatic,
        to_json(&settings.report)?,
        to_json(&settings.choices)?
    )
    .execute(connection)
    .await?;
    Ok(())
}

/// Locks the dataset, and marks its audit as out of date. Returns false if it does not exist.
pub(super) async fn mark_changed(connection: &mut PgConnection, id: Uuid) -> Result<bool> {
    let sql = sqlx::query!(
        "update datasets set revision = revision + 1, content_hash = null, audit = null
         where id = $1",
        id
    );
    Ok(sql.execute(connection).await?.rows_affected() > 0)
}
