//! A worker's hold on part of a job. Each of its reports is one transaction, which locks the job's
//! row first, so that reports cannot deadlock or reserve the same budget twice.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use sqlx::{Postgres, Transaction};
use uuid::Uuid;

use super::jobs::ModelVersion;
use super::observations::{self, Recorded};
use super::spec::{Reason, Status};
use super::tasks::{self, Task, TaskKind};
use super::{Result, Store, announce_change, jobs, rankers, rankings, to_json};
use crate::providers::{Nanos, Usage};

pub(super) const LEASE_SECONDS: f64 = 15.0;

#[derive(Clone, Copy, Debug)]
pub struct Lease {
    pub id: Uuid,
    pub job_id: Uuid,
    /// The tasks that it takes.
    pub kind: TaskKind,
}

/// An amount of both things that a job caps.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Funds {
    pub nanos: Nanos,
    pub calls: i64,
}

/// By predictor: the most tokens of any reply that was billed beyond its cap. They are kept as
/// tokens, so that they still hold when the price changes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overruns(BTreeMap<i16, Usage>);

impl Overruns {
    pub fn of(&self, predictor: i16) -> Usage {
        self.0.get(&predictor).copied().unwrap_or_default()
    }

    pub fn raise(&mut self, predictor: i16, usage: Usage) {
        let most = self.0.entry(predictor).or_default();
        most.input_tokens = most.input_tokens.max(usage.input_tokens);
        most.output_tokens = most.output_tokens.max(usage.output_tokens);
    }
}

/// What a worker has done since its last report.
#[derive(Default)]
pub struct Work {
    pub observations: Vec<Recorded>,
    pub finished_tasks: Vec<i32>,
    pub done: i64,
    pub failed: i64,
    pub calls: i64,
    pub retries: i64,
    pub unconfirmed_nanos: Nanos,
    pub overruns: Overruns,
    pub trained: Option<rankers::Trained>,
    /// The finished ranking of a ranking's job, as JSON.
    pub ranking: Option<String>,
    pub warnings: Vec<String>,
    /// Pauses or ends the job.
    pub stop: Option<(Status, Option<Reason>)>,
}

/// A job's account, after a report's work.
pub struct Balance {
    pub status: Status,
    /// Under the caps, before any reservation.
    pub left: Funds,
    pub reserved_by_others: Funds,
    /// Counted against the caps, though nobody reported it spent.
    pub unconfirmed: Funds,
    pub overruns: Overruns,
}

pub struct HeldTask {
    pub id: i32,
    pub task: Json<Task>,
    /// Above 1, an earlier holder may have stored part of it.
    pub attempts: i32,
    /// How many of its earlier holders died.
    pub losses: i32,
}

/// A report that is being applied. Dropping it stores nothing.
pub struct OpenReport {
    tx: Transaction<'static, Postgres>,
    lease: Lease,
    sequence: i64,
    /// Its work is already stored: only the answer to it was lost.
    pub is_repeat: bool,
}

impl Store {
    /// Reports count from 1, and the first makes the lease. Returns none if the lease is lost or
    /// the job is gone.
    pub async fn open_report(&self, lease: Lease, sequence: i64) -> Result<Option<OpenReport>> {
        let mut tx = self.pool.begin().await?;
        let locked = sqlx::query!("select from jobs where id = $1 for no key update", lease.job_id);
        if locked.execute(&mut *tx).await?.rows_affected() == 0 {
            return Ok(None);
        }
        if sequence == 1 {
            sqlx::query!(
                "insert into leases (id, job_id, kind, expires_at) values ($1, $2, $3, now())
                 on conflict do nothing",
                lease.id,
                lease.job_id,
                lease.kind as TaskKind
            )
            .execute(&mut *tx)
            .await?;
        }
        let applied = sqlx::query_scalar!("select sequence from leases where id = $1", lease.id);
        let applied = applied.fetch_optional(&mut *tx).await?;
        Ok(applied.map(|applied| OpenReport {
            tx,
            lease,
            sequence,
            is_repeat: applied >= sequence,
        }))
    }

    /// Frees the tasks of workers that stopped reporting. What they had reserved may have been
    /// spent, so it stays counted against the caps.
    pub async fn reap_leases(&self) -> Result<()> {
        // After a restart of Postgres, live workers get a moment to renew.
        let expired = sqlx::query!(
            "select id, job_id from leases
             where expires_at < now() and pg_postmaster_start_time() < now() - interval '8 seconds'"
        );
        for lease in expired.fetch_all(&self.pool).await? {
            let mut tx = self.pool.begin().await?;
            sqlx::query!("select from jobs where id = $1 for no key update", lease.job_id)
                .execute(&mut *tx)
                .await?;
            sqlx::query!(
                "update tasks set lease_id = null, losses = losses + 1
                 where lease_id = (select id from leases where id = $1 and expires_at < now())",
                lease.id
            )
            .execute(&mut *tx)
            .await?;
            sqlx::query!(
                "with lost as (delete from leases where id = $1 and expires_at < now() returning *)
                 update jobs set unconfirmed_nanos = unconfirmed_nanos + lost.reserved_nanos,
                                 unconfirmed_calls = unconfirmed_calls + lost.reserved_calls
                 from lost where jobs.id = lost.job_id",
                lease.id
            )
            .execute(&mut *tx)
            .await?;
            tx.commit().await?;
            tracing::warn!(job_id = %lease.job_id, "a worker stopped reporting; its tasks are free again");
        }
        Ok(())
    }
}

impl OpenReport {
    /// Stores the work's results, and adds it to the job's totals.
    pub async fn settle(&mut self, work: &Work) -> Result<Balance> {
        let (tx, job_id) = (&mut *self.tx, self.lease.job_id);
        observations::insert(tx, job_id, &work.observations).await?;
        if let Some(trained) = &work.trained {
            rankers::save_trained(tx, job_id, trained).await?;
        }
        if let Some(ranking) = &work.ranking {
            rankings::save_result(tx, job_id, ranking).await?;
        }
        jobs::warn(tx, job_id, &work.warnings).await?;
        let observed = || work.observations.iter().map(|recorded| &recorded.observation);
        let versions: BTreeSet<_> =
            observed().filter_map(|o| Some((o.predictor, o.model_version.as_ref()?))).collect();
        let version = |(predictor, version): (i16, &String)| ModelVersion {
            predictor,
            version: version.clone(),
        };
        let versions: Vec<_> = versions.into_iter().map(version).collect();
        let job = sqlx::query!(
            r#"with others as (
                   select coalesce(sum(reserved_nanos), 0)::int8 as nanos,
                          coalesce(sum(reserved_calls), 0)::int8 as calls
                   from leases where job_id = $1 and id <> $2)
               update jobs set
                   done = done + $3, failed = failed + $4, reused = reused + $5,
                   calls = jobs.calls + $6, retries = retries + $7,
                   input_tokens = input_tokens + $8, output_tokens = output_tokens + $9,
                   cost_nanos = cost_nanos + $10, unconfirmed_nanos = unconfirmed_nanos + $11,
                   model_versions = case when model_versions @> $12 then model_versions
                       else to_jsonb(array(select distinct jsonb_array_elements(model_versions || $12)
                                           order by 1 limit 64)) end,
                   running_since = case status when 'queued' then now() else running_since end,
                   settled_before = case status when 'queued' then done + failed
                                                else settled_before end,
                   status = case status when 'queued' then 'running' else status end
               from others where id = $1
               returning status as "status: Status", unconfirmed_nanos, unconfirmed_calls,
                   overruns as "overruns: Json<Overruns>",
                   max_cost_nanos - cost_nanos - unconfirmed_nanos as "nanos_left!",
                   max_calls - jobs.calls - unconfirmed_calls as calls_left,
                   others.nanos as "others_nanos!", others.calls as "others_calls!""#,
            job_id,
            self.lease.id,
            work.done,
            work.failed,
            observed().filter(|o| o.reused).count() as i64,
            work.calls,
            work.retries,
            observed().map(|o| i64::from(o.input_tokens)).sum::<i64>(),
            observed().map(|o| i64::from(o.output_tokens)).sum::<i64>(),
            observed().map(|o| o.cost_nanos).sum::<i64>(),
            work.unconfirmed_nanos,
            Json(versions) as _
        )
        .fetch_one(&mut *tx)
        .await?;
        let mut overruns = job.overruns.0.clone();
        work.overruns.0.iter().for_each(|(&predictor, &usage)| overruns.raise(predictor, usage));
        if overruns != job.overruns.0 {
            sqlx::query!(
                "update jobs set overruns = $2 where id = $1",
                job_id,
                Json(&overruns) as _
            )
            .execute(tx)
            .await?;
        }
        Ok(Balance {
            status: job.status,
            left: Funds { nanos: job.nanos_left, calls: job.calls_left.unwrap_or(i64::MAX) },
            reserved_by_others: Funds { nanos: job.others_nanos, calls: job.others_calls },
            unconfirmed: Funds { nanos: job.unconfirmed_nanos, calls: job.unconfirmed_calls },
            overruns,
        })
    }

    /// Returns true if those were the job's last tasks.
    pub async fn finish_tasks(&mut self, ids: &[i32]) -> Result<bool> {
        let Lease { job_id, kind, .. } = self.lease;
        // The bounds keep the planner from treating the list as a filter on all of the job's tasks.
        sqlx::query!(
            "delete from tasks where job_id = $1 and kind = $2 and id = any($3) and id between $4 and $5",
            job_id,
            kind as TaskKind,
            ids,
            ids.iter().min(),
            ids.iter().max()
        )
        .execute(&mut *self.tx)
        .await?;
        // First from the far end of its own kind, where no deleted rows lie in the way.
        let other = sqlx::query_scalar!(
            "select coalesce(
                 (select id from tasks where job_id = $1 and kind = $2 order by id desc limit 1),
                 (select id from tasks where job_id = $1 order by kind desc, id desc limit 1))",
            job_id,
            kind as TaskKind
        );
        Ok(other.fetch_one(&mut *self.tx).await?.is_none())
    }

    /// This lifts a pause or a cancel, since there is no work left to hold back.
    pub async fn queue_completion(&mut self) -> Result<()> {
        let job_id = self.lease.job_id;
        tasks::insert(&mut self.tx, job_id, 0, &[Task::Complete.into()]).await?;
        sqlx::query!(
            "update jobs set status = 'running', reason = null, finished_at = null
             where id = $1 and status in ('paused', 'cancelled')",
            job_id
        )
        .execute(&mut *self.tx)
        .await?;
        announce_change(&mut *self.tx).await
    }

    pub async fn stop_job(&mut self, status: Status, reason: Option<&Reason>) -> Result<()> {
        jobs::stop(&mut self.tx, self.lease.job_id, status, reason).await
    }

    /// Takes up to `count` tasks, and also any that were granted in an answer which never arrived.
    /// Returns none if another job took one of their questions at the same moment; the report must
    /// then be opened again.
    pub async fn claim(&mut self, count: i64, held: &[i32]) -> Result<Option<Vec<HeldTask>>> {
        if count == 0 {
            return Ok(Some(Vec::new()));
        }
        let sql = sqlx::query_as!(
            HeldTask,
            r#"update tasks set lease_id = $2, attempts = attempts + 1
               where ctid = any(array(
                   select ctid from tasks
                   where job_id = $1 and kind = $3
                     and case when lease_id is not null then lease_id = $2 and id <> all($4)
                              else question is null or not exists(
                                  select from tasks as held
                                  where held.question = tasks.question and held.lease_id is not null)
                         end
                   order by id limit $5))
               returning id, payload as "task: _", attempts, losses"#,
            self.lease.job_id,
            self.lease.id,
            self.lease.kind as TaskKind,
            held,
            count
        );
        match sql.fetch_all(&mut *self.tx).await {
            Ok(mut tasks) => {
                tasks.sort_by_key(|task| task.id);
                Ok(Some(tasks))
            }
            Err(sqlx::Error::Database(error)) if error.is_unique_violation() => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// Commits the report, and keeps the lease with this reservation.
    pub async fn renew(mut self, reserved: Funds, waiting: Option<&Reason>) -> Result<()> {
        sqlx::query!(
            "update leases set sequence = $2, reserved_nanos = $3, reserved_calls = $4,
                    waiting = $5::text::json,
                    expires_at = clock_timestamp() + make_interval(secs => $6)
             where id = $1",
            self.lease.id,
            self.sequence,
            reserved.nanos,
            reserved.calls,
            waiting.map(to_json).transpose()?,
            LEASE_SECONDS
        )
        .execute(&mut *self.tx)
        .await?;
        Ok(self.tx.commit().await?)
    }

    /// Commits the report and ends the lease. Its unfinished tasks go back to the queue.
    pub async fn release(mut self, has_unfinished: bool) -> Result<()> {
        sqlx::query!("delete from leases where id = $1", self.lease.id)
            .execute(&mut *self.tx)
            .await?;
        if has_unfinished {
            announce_change(&mut *self.tx).await?;
        }
        Ok(self.tx.commit().await?)
    }
}
