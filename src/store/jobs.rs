use std::ops::Range;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use sqlx::types::Json;
use uuid::Uuid;

use super::idempotency::Idempotency;
use super::leases::LEASE_SECONDS;
use super::packages::Unparsed;
use super::spec::{JobKind, JobSpec, Reason, Status};
use super::tasks::{self, NewTask};
use super::{Result, Store, Window, announce_change, to_json};
use crate::corpus::Package;
use crate::providers::Nanos;

/// A worker that has not reported for this long counts as silent.
const SILENCE_SECONDS: f64 = 4.0;

pub struct JobRow {
    pub id: Uuid,
    pub name: Option<String>,
    pub kind: JobKind,
    pub status: Status,
    pub reason: Option<Json<Reason>>,
    pub spec: Json<JobSpec>,
    pub total: i64,
    pub done: i64,
    pub failed: i64,
    pub reused: i64,
    pub calls: i64,
    pub retries: i64,
    pub input_tokens: i64,
    pub output_tokens: i64,
    pub cost_nanos: Nanos,
    pub unconfirmed_nanos: Nanos,
    pub unconfirmed_calls: i64,
    pub max_cost_nanos: Nanos,
    pub max_calls: Option<i64>,
    pub model_versions: Json<Vec<ModelVersion>>,
    pub warnings: Vec<String>,
    pub results: Option<serde_json::Value>,
    pub created_at: DateTime<Utc>,
    pub finished_at: Option<DateTime<Utc>>,
    /// Observations settled each second since the job last started to run.
    pub pace: Option<f64>,
    /// Why one of its workers is making no progress.
    pub worker_waiting: Option<Json<Reason>>,
    /// It has workers, and none of them has reported for some seconds.
    pub workers_silent: bool,
    /// A live worker is on its calls to models.
    pub calling_models: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Caps {
    pub cost: Option<Nanos>,
    pub calls: Option<i64>,
}

pub struct NewJob {
    pub id: Uuid,
    pub name: Option<String>,
    pub kind: JobKind,
    pub spec: JobSpec,
    pub caps: Caps,
    pub total: u64,
    pub packages: Vec<Package>,
    /// In the order in which they are to be worked.
    pub tasks: Vec<NewTask>,
}

/// A version that a predictor's model named in a reply.
#[derive(Serialize, Deserialize)]
pub struct ModelVersion {
    pub predictor: i16,
    pub version: String,
}

/// What a resume changes in a job's spec.
pub struct NewSettings {
    pub spec: JobSpec,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct JobFilter {
    pub kind: Option<JobKind>,
    pub status: Option<Status>,
    pub dataset_id: Option<Uuid>,
    pub predictor_kind: Option<String>,
    pub model: Option<String>,
}

impl Store {
    pub async fn insert_job(&self, job: &NewJob, idempotency: Option<&Idempotency>) -> Result<()> {
        let mut tx = self.begin_creating(job.id, idempotency).await?;
        insert(&mut tx, job).await?;
        Ok(tx.commit().await?)
    }

    pub async fn job(&self, id: Uuid) -> Result<Option<JobRow>> {
        Ok(self.jobs_between(id, id, 1, &JobFilter::default()).await?.pop())
    }

    pub async fn jobs(&self, filter: &JobFilter, window: Window) -> Result<Vec<JobRow>> {
        self.jobs_between(Uuid::nil(), window.newest(), window.limit, filter).await
    }

    async fn jobs_between(
        &self,
        oldest: Uuid,
        newest: Uuid,
        limit: i64,
        filter: &JobFilter,
    ) -> Result<Vec<JobRow>> {
        let sql = sqlx::query_as!(
            JobRow,
            r#"select id, name, kind as "kind: _", status as "status: _", reason as "reason: _",
                      spec as "spec: _", total, done, failed, reused, calls, retries, input_tokens,
                      output_tokens, cost_nanos, unconfirmed_nanos, unconfirmed_calls,
                      max_cost_nanos, max_calls, model_versions as "model_versions: _", warnings,
                      results, created_at, finished_at,
                      (done + failed - settled_before)::float8
                          / nullif(extract(epoch from now() - running_since)::float8, 0) as pace,
                      waiting as "worker_waiting: _", coalesce(silent, false) as "workers_silent!",
                      coalesce(calling, false) as "calling_models!"
               from jobs, lateral (
                   select (array_agg(waiting) filter (where waiting is not null))[1] as waiting,
                          bool_and(expires_at < now() + make_interval(secs => $9)) as silent,
                          bool_or(kind = 'ask' and expires_at > now()) as calling
                   from leases where job_id = jobs.id) as workers
               where id between $1 and $2
                 and ($4::text is null or kind = $4)
                 and ($5::text is null or status = $5)
                 and ($6::uuid is null or dataset_id = $6)
                 and ($7::text is null or $7 = any(predictor_kinds))
                 and ($8::text is null or $8 = any(models))
               order by id desc limit $3"#,
            oldest,
            newest,
            limit,
            filter.kind as Option<JobKind>,
            filter.status as Option<Status>,
            filter.dataset_id,
            filter.predictor_kind,
            filter.model,
            LEASE_SECONDS - SILENCE_SECONDS
        );
        Ok(sql.fetch_all(&self.pool).await?)
    }

    pub async fn job_packages(&self, id: Uuid, positions: Range<i32>) -> Result<Unparsed> {
        let sql = sqlx::query_scalar!(
            r#"select body::text as "body!" from job_packages
               where job_id = $1 and position >= $2 and position < $3 order by position"#,
            id,
            positions.start,
            positions.end
        );
        Ok(Unparsed(sql.fetch_all(&self.pool).await?))
    }

    /// Returns false if the job is not one that can be cancelled.
    pub async fn cancel_job(&self, id: Uuid) -> Result<bool> {
        let sql = sqlx::query!(
            "update jobs set status = 'cancelled', reason = null, finished_at = now()
             where id = $1 and status in ('queued', 'running', 'paused')",
            id
        );
        self.announced(sql.execute(&self.pool).await?.rows_affected()).await
    }

    /// Sets any new caps and settings, and queues the job again if it has stopped with work left.
    /// Returns false if the job is over.
    pub async fn resume_job(&self, id: Uuid, caps: Caps, new: Option<NewSettings>) -> Result<bool> {
        let mut tx = self.pool.begin().await?;
        let sql = sqlx::query!(
            "update jobs set reason = null, finished_at = null,
                    status = case status when 'running' then status else 'queued' end,
                    max_cost_nanos = coalesce($2, max_cost_nanos),
                    max_calls = coalesce($3, max_calls),
                    spec = coalesce($4::text::json, spec)
             where id = $1 and status not in ('succeeded', 'failed')",
            id,
            caps.cost,
            caps.calls,
            new.as_ref().map(|new| to_json(&new.spec)).transpose()?
        );
        if sql.execute(&mut *tx).await?.rows_affected() == 0 {
            return Ok(false);
        }
        warn(&mut tx, id, &new.map(|new| new.warnings).unwrap_or_default()).await?;
        sqlx::query!("update tasks set losses = 0 where job_id = $1 and losses > 0", id)
            .execute(&mut *tx)
            .await?;
        announce_change(&mut *tx).await?;
        tx.commit().await?;
        Ok(true)
    }

    pub async fn stop_job(&self, id: Uuid, status: Status, reason: &Reason) -> Result<()> {
        let mut connection = self.pool.acquire().await?;
        stop(&mut connection, id, status, Some(reason)).await
    }

    async fn announced(&self, rows: u64) -> Result<bool> {
        announce_change(&self.pool).await?;
        Ok(rows > 0)
    }

    pub async fn save_results(&self, id: Uuid, results: &impl serde::Serialize) -> Result<()> {
        let sql = sqlx::query!(
            "update jobs set results = $2::text::json where id = $1",
            id,
            to_json(results)?
        );
        sql.execute(&self.pool).await?;
        Ok(())
    }

    pub async fn delete_job(&self, id: Uuid) -> Result<bool> {
        let mut tx = self.pool.begin().await?;
        let found = delete(&mut tx, id).await?;
        tx.commit().await?;
        Ok(found)
    }

    pub async fn count_unfinished_jobs(&self) -> Result<Vec<(Status, i64)>> {
        let sql = sqlx::query!(
            r#"select status as "status: Status", count(*) as "jobs!" from jobs
               where finished_at is null group by status"#
        );
        Ok(sql.fetch_all(&self.pool).await?.into_iter().map(|row| (row.status, row.jobs)).collect())
    }
}

pub(super) async fn insert(connection: &mut PgConnection, job: &NewJob) -> Result<()> {
    let predictors = &job.spec.predictors;
    let kinds: Vec<_> = predictors.iter().map(|p| p.method.kind().to_string()).collect();
    let models: Vec<_> =
        predictors.iter().filter_map(|p| Some(p.model_setup()?.model.id())).collect();
    sqlx::query!(
        "insert into jobs (id, kind, dataset_id, spec, predictor_kinds, models, total,
                           max_cost_nanos, max_calls, name)
         values ($1, $2, $3, $4::text::json, $5, $6, $7, $8, $9, $10)",
        job.id,
        job.kind as JobKind,
        job.spec.dataset.as_ref().map(|dataset| dataset.id),
        to_json(&job.spec)?,
        &kinds,
        &models,
        job.total as i64,
        job.caps.cost.unwrap_or(0),
        job.caps.calls,
        job.name
    )
    .execute(&mut *connection)
    .await?;

    const CHUNK: usize = 2_000;
    for (first, packages) in (0..).step_by(CHUNK).zip(job.packages.chunks(CHUNK)) {
        sqlx::query!(
            "insert into job_packages
             select $1, $2::int4 + place - 1, body::json
             from unnest($3::text[]) with ordinality as given (body, place)",
            job.id,
            first as i32,
            &packages.iter().map(to_json).collect::<Result<Vec<_>>>()?
        )
        .execute(&mut *connection)
        .await?;
    }
    tasks::insert(connection, job.id, 0, &job.tasks).await?;
    announce_change(connection).await
}

/// Adds those that the job does not have yet.
pub(super) async fn warn(
    connection: &mut PgConnection,
    id: Uuid,
    warnings: &[String],
) -> Result<()> {
    for warning in warnings {
        sqlx::query!(
            "update jobs set warnings = warnings || $2::text where id = $1 and $2 <> all(warnings)",
            id,
            warning
        )
        .execute(&mut *connection)
        .await?;
    }
    Ok(())
}

/// Pauses or ends a job. An end overrides a pause or a cancel, since there is nothing to resume.
pub(super) async fn stop(
    connection: &mut PgConnection,
    id: Uuid,
    status: Status,
    reason: Option<&Reason>,
) -> Result<()> {
    sqlx::query!(
        "update jobs set status = $2, reason = $3::text::json,
                finished_at = case when $2 <> 'paused' then now() end
         where id = $1 and (status in ('queued', 'running') or $2 <> 'paused')",
        id,
        status as Status,
        reason.map(to_json).transpose()?
    )
    .execute(&mut *connection)
    .await?;
    announce_change(connection).await
}

pub(super) async fn delete(connection: &mut PgConnection, id: Uuid) -> Result<bool> {
    // The job goes first: once its row is locked, no worker can add an observation.
    let job = sqlx::query!("delete from jobs where id = $1", id).execute(&mut *connection).await?;
    sqlx::query!("delete from observations where job_id = $1", id).execute(connection).await?;
    Ok(job.rows_affected() > 0)
}
