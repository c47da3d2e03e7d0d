//! The pieces of work that a job is made of. Only unfinished ones are stored.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use sqlx::types::Json;
use uuid::Uuid;

use super::spec::{JobKind, JobSpec};
use super::{Result, Store, to_json};
use crate::predict::Method;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Task {
    Ask(AskTask),
    Score(ScoreTask),
    Train(TrainTask),
    /// Decides how the job ends. It is queued when the last other task is done.
    Complete,
}

/// All calls to a model about one variant, or for listwise about one package.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct AskTask {
    pub predictor: i16,
    pub package: i32,
    pub variant: i16,
}

/// Some packages, for a predictor that needs no model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScoreTask {
    pub predictor: i16,
    pub packages: Range<i32>,
    /// For a ranker: the heads that never saw each package's story, as bits.
    pub heads: Option<Vec<i64>>,
}

/// Queued tasks outlive upgrades, so a new field needs `#[serde(default)]`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrainTask {
    pub packages: Range<i32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum TaskKind {
    Ask,
    Score,
    Train,
    Complete,
}

impl Task {
    pub fn kind(&self) -> TaskKind {
        match self {
            Self::Ask(_) => TaskKind::Ask,
            Self::Score(_) => TaskKind::Score,
            Self::Train(_) => TaskKind::Train,
            Self::Complete => TaskKind::Complete,
        }
    }

    fn first_package(&self) -> i32 {
        match self {
            Self::Ask(task) => task.package,
            Self::Score(task) => task.packages.start,
            Self::Train(task) => task.packages.start,
            Self::Complete => 0,
        }
    }
}

pub struct NewTask {
    pub task: Task,
    /// A digest of what a model is asked. Only one task with it is held at a time, across all jobs.
    pub question: Option<i64>,
}

impl From<Task> for NewTask {
    fn from(task: Task) -> Self {
        Self { task, question: None }
    }
}

/// A job that has tasks of one kind which nobody holds.
pub struct FreeWork {
    pub job_id: Uuid,
    pub job_kind: JobKind,
    pub kind: TaskKind,
    /// A worker is on other tasks of this kind in the job.
    pub attended: bool,
    /// Other jobs hold the questions of all the free tasks.
    pub blocked: bool,
}

impl Store {
    pub async fn free_work(&self) -> Result<Vec<FreeWork>> {
        let sql = sqlx::query_as!(
            FreeWork,
            r#"select jobs.id as job_id, jobs.kind as "job_kind: _", sort.kind as "kind!: _",
                      exists(select from leases where job_id = jobs.id and kind = sort.kind)
                          as "attended!",
                      (select id from tasks
                       where job_id = jobs.id and kind = sort.kind and lease_id is null
                         and (question is null or not exists(
                             select from tasks as held
                             where held.question = tasks.question and held.lease_id is not null))
                       order by id limit 1) is null as "blocked!"
               from jobs, (values ('ask'), ('score'), ('train'), ('complete')) as sort (kind),
                    lateral (select from tasks
                             where job_id = jobs.id and kind = sort.kind and lease_id is null
                             order by id limit 1) as free
               where status in ('queued', 'running') order by jobs.id"#
        );
        Ok(sql.fetch_all(&self.pool).await?)
    }

    /// Gives a predictor that needs no model another method, drops its scores, and queues `tasks` in
    /// place of its own. Every scoring lease on the job ends, so that no old score can follow. Does
    /// nothing if the job already has `warning`.
    pub async fn replace_predictor(
        &self,
        job_id: Uuid,
        predictor: i16,
        method: Method,
        tasks: &[NewTask],
        warning: String,
    ) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        let spec = sqlx::query_scalar!(
            r#"select spec as "spec: Json<JobSpec>" from jobs
               where id = $1 and $2 <> all(warnings) for no key update"#,
            job_id,
            warning
        );
        let Some(Json(mut spec)) = spec.fetch_optional(&mut *tx).await? else { return Ok(()) };
        spec.predictors[predictor as usize].method = method;
        sqlx::query!("delete from leases where job_id = $1 and kind = 'score'", job_id)
            .execute(&mut *tx)
            .await?;
        let next_id = sqlx::query_scalar!(
            r#"with scores as (
                   delete from observations where job_id = $1 and predictor = $2 returning score),
               planned as (
                   delete from tasks
                   where job_id = $1 and kind = 'score' and (payload ->> 'predictor')::int2 = $2)
               update jobs set spec = $3::text::json, warnings = warnings || $4::text,
                   done = done - (select count(score) from scores),
                   failed = failed - (select count(*) - count(score) from scores)
               where id = $1
               returning (select coalesce(max(id), 0) + 1 from tasks
                          where job_id = $1 and kind = 'score') as "next_id!""#,
            job_id,
            predictor,
            to_json(&spec)?,
            warning
        );
        let next_id = next_id.fetch_one(&mut *tx).await?;
        insert(&mut tx, job_id, next_id, tasks).await?;
        Ok(tx.commit().await?)
    }

    pub async fn first_unfinished_package(&self, job_id: Uuid) -> Result<Option<i32>> {
        let sql = sqlx::query_scalar!(
            "select least(
                 (select package from tasks where job_id = $1 and kind = 'ask' order by id limit 1),
                 (select min(package) from tasks where job_id = $1 and kind = 'score'))",
            job_id
        );
        Ok(sql.fetch_one(&self.pool).await?)
    }
}

/// They are worked in the order given.
pub(super) async fn insert(
    connection: &mut PgConnection,
    job_id: Uuid,
    first_id: i32,
    tasks: &[NewTask],
) -> Result<()> {
    const CHUNK: usize = 2_000;
    for (first, tasks) in (first_id..).step_by(CHUNK).zip(tasks.chunks(CHUNK)) {
        let each = || tasks.iter().map(|new| &new.task);
        sqlx::query!(
            "insert into tasks (job_id, id, kind, package, payload, question)
             select $1, $2::int4 + place - 1, kind, package, payload::json, question
             from unnest($3::text[], $4::int4[], $5::text[], $6::int8[]) with ordinality
                  as given (kind, package, payload, question, place)",
            job_id,
            first,
            each().map(Task::kind).collect::<Vec<_>>() as _,
            &each().map(Task::first_package).collect::<Vec<_>>(),
            &each().map(to_json).collect::<Result<Vec<_>>>()?,
            tasks.iter().map(|new| new.question).collect::<Vec<_>>() as _
        )
        .execute(&mut *connection)
        .await?;
    }
    Ok(())
}
