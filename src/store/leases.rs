//! The queue and the budget. A worker sends one report at a time, and one transaction stores its
//! observations, settles its spending, renews its lease, and grants more tasks and more budget.
//! Every such transaction locks the job's row first, so they cannot deadlock or overspend.

use std::collections::BTreeSet;

use sqlx::PgConnection;
use uuid::Uuid;

use super::observations::{self, Recorded};
use super::spec::{Cause, JobKind, Reason, Status};
use super::{Result, Store, announce_change, jobs, rankers};
use crate::providers::Nanos;

const LEASE_SECONDS: f64 = 15.0;

#[derive(Clone, Copy, Debug)]
pub struct Lease {
    pub id: Uuid,
    pub job_id: Uuid,
    /// It takes tasks that call a model, rather than those that compute.
    pub asks_model: bool,
}

/// An amount of both things that a job caps.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Funds {
    pub nanos: Nanos,
    pub calls: i64,
}

impl Funds {
    pub fn covers(self, other: Self) -> bool {
        self.nanos >= other.nanos && self.calls >= other.calls
    }

    pub fn min(self, other: Self) -> Self {
        Self { nanos: self.nanos.min(other.nanos), calls: self.calls.min(other.calls) }
    }
}

impl std::ops::Add for Funds {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { nanos: self.nanos.saturating_add(other.nanos), calls: self.calls + other.calls }
    }
}

/// Stops at nothing.
impl std::ops::Sub for Funds {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { nanos: (self.nanos - other.nanos).max(0), calls: (self.calls - other.calls).max(0) }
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
    pub trained: Option<rankers::Trained>,
    pub pause: Option<Reason>,
}

#[derive(Default)]
pub struct Report {
    /// Counts from 1. A report may be sent again until it is answered.
    pub sequence: i64,
    pub work: Work,
    /// Funds to keep reserved: for calls in flight, and for those about to be made.
    pub keep: Funds,
    /// Further funds that would be welcome.
    pub want: Funds,
    /// Less than this is of no use.
    pub need: Funds,
    /// Tasks that the worker knows it holds.
    pub held: Vec<i32>,
    pub claim: i64,
    /// This is the last report: the lease ends, and unfinished tasks go back to the queue.
    pub release: bool,
}

#[derive(Default)]
pub struct Grant {
    /// False once the job has stopped.
    pub proceed: bool,
    pub funds: Funds,
    pub tasks: Vec<Task>,
}

#[derive(Clone, Debug)]
pub struct Task {
    pub id: i32,
    pub predictor: i16,
    pub package: i32,
    pub package_count: i32,
    pub variant: i16,
    pub heads: Option<Vec<i64>>,
    /// Above 1, an earlier holder may have stored part of it.
    pub attempts: i32,
}

/// A job that has tasks of one sort which nobody holds.
pub struct Waiting {
    pub job_id: Uuid,
    pub kind: JobKind,
    pub asks_model: bool,
}

impl Store {
    pub async fn waiting_work(&self) -> Result<Vec<Waiting>> {
        let sql = sqlx::query_as!(
            Waiting,
            r#"select jobs.id as job_id, kind as "kind: _", sort.asks_model as "asks_model!"
               from jobs, (values (true), (false)) as sort (asks_model),
                    lateral (select from tasks
                             where job_id = jobs.id and asks_model = sort.asks_model
                               and lease_id is null
                             order by id limit 1) as free
               where status in ('queued', 'running') order by jobs.id"#
        );
        Ok(sql.fetch_all(&self.pool).await?)
    }

    /// Returns none if the lease is lost or the job is gone; nothing is stored then.
    pub async fn report(&self, lease: Lease, report: &Report) -> Result<Option<Grant>> {
        let mut tx = self.pool.begin().await?;
        let locked = sqlx::query!("select from jobs where id = $1 for no key update", lease.job_id);
        if locked.execute(&mut *tx).await?.rows_affected() == 0 {
            return Ok(None);
        }
        let Some(applied) = last_applied(&mut tx, lease, report).await? else { return Ok(None) };
        // Settling nothing still reads what is left.
        let nothing = Work::default();
        let work = if applied < report.sequence { &report.work } else { &nothing };
        let balance = settle(&mut tx, lease, work).await?;

        let mut grant = Grant { proceed: balance.proceed, ..Grant::default() };
        if report.release {
            sqlx::query!("delete from leases where id = $1", lease.id).execute(&mut *tx).await?;
            if !report.held.is_empty() {
                announce_change(&mut *tx).await?;
            }
            tx.commit().await?;
            return Ok(Some(grant));
        }
        let committed = balance.reserved_by_others + report.keep;
        let free = balance.left - committed;
        if grant.proceed && free.covers(report.need) {
            grant.funds = report.want.min(free);
            grant.tasks = claim(&mut tx, lease, report).await?;
        } else if grant.proceed && committed == Funds::default() {
            // Calls in flight mostly cost less than was reserved, so the cap is reached only now.
            let reason = if free.calls < report.need.calls {
                Reason::new(Cause::CallCap, "The job has reached max_calls.")
            } else {
                Reason::new(Cause::CostCap, "One more call could pass max_cost_usd.")
            };
            jobs::stop(&mut tx, lease.job_id, Status::Paused, Some(&reason)).await?;
            grant.proceed = false;
        }
        let reserved = report.keep + grant.funds;
        sqlx::query!(
            "update leases set sequence = $2, reserved_nanos = $3, reserved_calls = $4,
                    expires_at = clock_timestamp() + make_interval(secs => $5)
             where id = $1",
            lease.id,
            report.sequence,
            reserved.nanos,
            reserved.calls,
            LEASE_SECONDS
        )
        .execute(&mut *tx)
        .await?;
        tx.commit().await?;
        Ok(Some(grant))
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

/// The sequence number of the last report applied. The first report makes the lease.
async fn last_applied(tx: &mut PgConnection, lease: Lease, report: &Report) -> Result<Option<i64>> {
    if report.sequence == 1 {
        sqlx::query!(
            "insert into leases (id, job_id, expires_at) values ($1, $2, now())
             on conflict do nothing",
            lease.id,
            lease.job_id
        )
        .execute(&mut *tx)
        .await?;
    }
    let sql = sqlx::query_scalar!("select sequence from leases where id = $1", lease.id);
    Ok(sql.fetch_optional(tx).await?)
}

struct Balance {
    proceed: bool,
    /// Under the caps, before any reservation.
    left: Funds,
    reserved_by_others: Funds,
}

async fn settle(tx: &mut PgConnection, lease: Lease, work: &Work) -> Result<Balance> {
    let job_id = lease.job_id;
    observations::insert(tx, job_id, &work.observations).await?;
    if let Some(trained) = &work.trained {
        rankers::save_trained(tx, job_id, trained).await?;
    }
    let observed = || work.observations.iter().map(|recorded| &recorded.observation);
    let versions: BTreeSet<_> =
        observed().filter_map(|o| Some((o.predictor, o.model_version.as_ref()?))).collect();
    let versions: Vec<_> =
        versions.iter().map(|(index, version)| format!("{index}:{version}")).collect();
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
                   else array(select distinct unnest(model_versions || $12) order by 1 limit 64) end,
               running_since = case status when 'queued' then now() else running_since end,
               settled_before = case status when 'queued' then done + failed else settled_before end,
               status = case status when 'queued' then 'running' else status end
           from others where id = $1
           returning status as "status: Status", done, jobs.calls,
               max_cost_nanos - cost_nanos - unconfirmed_nanos as "nanos_left!",
               max_calls - jobs.calls - unconfirmed_calls as calls_left,
               others.nanos as "others_nanos!", others.calls as "others_calls!""#,
        job_id,
        lease.id,
        work.done,
        work.failed,
        observed().filter(|o| o.reused).count() as i64,
        work.calls,
        work.retries,
        observed().map(|o| i64::from(o.input_tokens)).sum::<i64>(),
        observed().map(|o| i64::from(o.output_tokens)).sum::<i64>(),
        observed().map(|o| o.cost_nanos).sum::<i64>(),
        work.unconfirmed_nanos,
        &versions
    )
    .fetch_one(&mut *tx)
    .await?;

    let mut stop = work.pause.clone().map(|reason| (Status::Paused, Some(reason)));
    if !work.finished_tasks.is_empty() && finish_tasks(tx, lease, &work.finished_tasks).await? {
        stop = Some(if job.done == 0 && job.calls > 0 {
            (Status::Failed, Some(Reason::new(Cause::UnusableReplies, "No reply was usable.")))
        } else {
            (Status::Succeeded, None)
        });
    }
    if let Some((status, reason)) = &stop {
        jobs::stop(tx, job_id, *status, reason.as_ref()).await?;
    }
    Ok(Balance {
        proceed: job.status.is_active() && stop.is_none(),
        left: Funds { nanos: job.nanos_left, calls: job.calls_left.unwrap_or(i64::MAX) },
        reserved_by_others: Funds { nanos: job.others_nanos, calls: job.others_calls },
    })
}

/// Returns true if those were the job's last tasks.
async fn finish_tasks(tx: &mut PgConnection, lease: Lease, ids: &[i32]) -> Result<bool> {
    // The bounds keep the planner from treating the list as a filter on all of the job's tasks.
    sqlx::query!(
        "delete from tasks
         where job_id = $1 and asks_model = $2 and id = any($3) and id between $4 and $5",
        lease.job_id,
        lease.asks_model,
        ids,
        ids.iter().min(),
        ids.iter().max()
    )
    .execute(&mut *tx)
    .await?;
    // From the far end, where no deleted rows lie in the way.
    let last = sqlx::query!(
        "select id from tasks where job_id = $1 order by asks_model desc, id desc limit 1",
        lease.job_id
    );
    Ok(last.fetch_optional(tx).await?.is_none())
}

/// Also hands over tasks that were granted in an answer which never arrived.
async fn claim(tx: &mut PgConnection, lease: Lease, report: &Report) -> Result<Vec<Task>> {
    if report.claim == 0 {
        return Ok(Vec::new());
    }
    let sql = sqlx::query_as!(
        Task,
        "update tasks set lease_id = $2, attempts = attempts + 1
         where ctid = any(array(
             select ctid from tasks
             where job_id = $1 and asks_model = $3
               and (lease_id is null or (lease_id = $2 and id <> all($4)))
             order by id limit $5))
         returning id, predictor, package, package_count, variant, heads, attempts",
        lease.job_id,
        lease.id,
        lease.asks_model,
        &report.held,
        report.claim
    );
    let mut tasks = sql.fetch_all(tx).await?;
    tasks.sort_by_key(|task| task.id);
    Ok(tasks)
}
