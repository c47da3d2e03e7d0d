use chrono::{DateTime, Utc};
use sqlx::PgConnection;
use sqlx::types::Json;
use uuid::Uuid;

use super::idempotency::Idempotency;
use super::jobs::{self, NewJob};
use super::spec::Status;
use super::{Result, Store, Window, to_json};
use crate::ranker::{Assessment, Encoder};

pub struct RankerRow {
    pub id: Uuid,
    pub name: String,
    pub version: i32,
    pub encoder: Encoder,
    pub dataset_id: Uuid,
    pub job_id: Option<Uuid>,
    pub job_status: Option<Status>,
    pub validity: Option<Json<Assessment>>,
    pub created_at: DateTime<Utc>,
}

/// What a training job leaves.
pub struct Trained {
    pub file: Vec<u8>,
    pub hash: String,
    pub validity: Assessment,
}

impl Store {
    pub async fn insert_ranker(
        &self,
        id: Uuid,
        name: &str,
        encoder: Encoder,
        dataset_id: Uuid,
        job: &NewJob,
        idempotency: Option<&Idempotency>,
    ) -> Result<()> {
        let mut tx = self.begin_creating(id, idempotency).await?;
        jobs::insert(&mut tx, job).await?;
        sqlx::query!(
            "with named as (
                 insert into ranker_names values (lower($2), 1)
                 on conflict (name) do update set last_version = ranker_names.last_version + 1
                 returning last_version)
             insert into rankers (id, name, dataset_id, job_id, encoder, version)
             select $1, $2, $3, $4, $5, last_version from named",
            id,
            name,
            dataset_id,
            job.id,
            encoder as Encoder
        )
        .execute(&mut *tx)
        .await?;
        Ok(tx.commit().await?)
    }

    pub async fn ranker(&self, id: Uuid) -> Result<Option<RankerRow>> {
        Ok(self.rankers_between(id, id, 1).await?.pop())
    }

    pub async fn rankers(&self, window: Window) -> Result<Vec<RankerRow>> {
        self.rankers_between(Uuid::nil(), window.newest(), window.limit).await
    }

    async fn rankers_between(
        &self,
        oldest: Uuid,
        newest: Uuid,
        limit: i64,
    ) -> Result<Vec<RankerRow>> {
        let sql = sqlx::query_as!(
            RankerRow,
            r#"select rankers.id as "id!", rankers.name as "name!", version as "version!",
                      rankers.dataset_id as "dataset_id!",
                      job_id, jobs.status as "job_status?: _", validity as "validity: _",
                      rankers.created_at as "created_at!", encoder as "encoder!: _"
               from rankers left join jobs on jobs.id = job_id
               where rankers.id between $1 and $2 order by rankers.id desc limit $3"#,
            oldest,
            newest,
            limit
        );
        Ok(sql.fetch_all(&self.pool).await?)
    }

    /// None if there is no such ranker, or it has not finished training.
    pub async fn ranker_hash(&self, id: Uuid) -> Result<Option<String>> {
        let sql = sqlx::query_scalar!("select hash from rankers where id = $1", id);
        Ok(sql.fetch_optional(&self.pool).await?.flatten())
    }

    pub async fn ranker_name(&self, id: Uuid) -> Result<Option<(String, i32)>> {
        let sql = sqlx::query!("select name, version from rankers where id = $1", id);
        Ok(sql.fetch_optional(&self.pool).await?.map(|row| (row.name, row.version)))
    }

    /// That version of a name, or its newest, among those whose training has succeeded.
    pub async fn trained_ranker_named(
        &self,
        name: &str,
        version: Option<i32>,
    ) -> Result<Option<Uuid>> {
        let sql = sqlx::query_scalar!(
            "select id from rankers
             where lower(name) = lower($1) and version = coalesce($2, version) and hash is not null
             order by version desc limit 1",
            name,
            version
        );
        Ok(sql.fetch_optional(&self.pool).await?)
    }

    /// What all spellings of a ranker's name share. Which letters have a case depends on the
    /// database's locale, so only the database can say.
    pub async fn ranker_name_key(&self, name: &str) -> Result<String> {
        let sql = sqlx::query_scalar!(r#"select lower($1) as "key!""#, name);
        Ok(sql.fetch_one(&self.pool).await?)
    }

    /// The encoder of the ranker that this job trains.
    pub async fn training_encoder(&self, job_id: Uuid) -> Result<Option<Encoder>> {
        let sql = sqlx::query_scalar!(
            r#"select encoder as "encoder: Encoder" from rankers where job_id = $1"#,
            job_id
        );
        Ok(sql.fetch_optional(&self.pool).await?)
    }

    pub async fn ranker_file(&self, id: Uuid) -> Result<Option<Vec<u8>>> {
        let sql = sqlx::query_scalar!("select file from rankers where id = $1", id);
        Ok(sql.fetch_optional(&self.pool).await?.flatten())
    }

    /// Its training job goes too, since that holds a copy of the texts.
    pub async fn delete_ranker(&self, row: &RankerRow) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        if let Some(job_id) = row.job_id {
            jobs::delete(&mut tx, job_id).await?;
        }
        sqlx::query!("delete from rankers where id = $1", row.id).execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }
}

pub(super) async fn save_trained(
    tx: &mut PgConnection,
    job_id: Uuid,
    trained: &Trained,
) -> Result<()> {
    sqlx::query!(
        "update rankers set file = $2, hash = $3, validity = $4::text::json where job_id = $1",
        job_id,
        trained.file,
        trained.hash,
        to_json(&trained.validity)?
    )
    .execute(tx)
    .await?;
    Ok(())
}
