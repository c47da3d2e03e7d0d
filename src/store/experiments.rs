//! Live tests. Every change locks their rows first, in order of id, so two changes cannot deadlock.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use sqlx::{PgConnection, PgTransaction};
use uuid::Uuid;

use super::idempotency::{Earlier, Idempotency};
use super::{Result, Store, Window, packages, to_json};
use crate::corpus::{Counts, Package};
use crate::experiment::{EndedBy, Ending, LiveTest, Period, Prediction};
use crate::predict::UsedPredictor;

#[derive(Clone)]
pub struct StoredExperiment {
    pub id: Uuid,
    pub test_id: Option<String>,
    pub dataset_id: Option<Uuid>,
    pub package_id: Option<Uuid>,
    pub origin: PredictionOrigin,
    pub texts: Vec<String>,
    pub test: LiveTest,
    pub created_at: DateTime<Utc>,
    pub finished_at: Option<DateTime<Utc>>,
}

/// Where an experiment's prediction came from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PredictionOrigin {
    pub predictor: UsedPredictor,
    pub ranking_id: Option<Uuid>,
    /// What its odds rest on, in plain words.
    pub odds_rest_on: Option<String>,
}

#[derive(Default)]
pub struct ExperimentFilter {
    pub test_id: Option<String>,
    pub dataset_id: Option<Uuid>,
    pub finished: Option<bool>,
}

/// Experiments that nobody else can change until this is committed or dropped.
pub struct LockedExperiments {
    tx: PgTransaction<'static>,
    pub experiments: HashMap<Uuid, StoredExperiment>,
    /// The periods as they were read, so that only those that change are written.
    as_read: HashMap<Uuid, Vec<Period>>,
}

impl Store {
    /// Returns false if its dataset does not exist.
    pub async fn insert_experiment(
        &self,
        experiment: &StoredExperiment,
        idempotency: Option<&Idempotency>,
    ) -> Result<bool> {
        let mut tx = self.begin_creating(experiment.id, idempotency).await?;
        let sql = sqlx::query!(
            "insert into experiments (id, test_id, dataset_id, origin, prediction, texts, created_at)
             select $1, $2, $3, $4::text::json, $5::text::json, $6, $7
             where $3::uuid is null or exists (select from datasets where id = $3 for key share)",
            experiment.id,
            experiment.test_id,
            experiment.dataset_id,
            to_json(&experiment.origin)?,
            to_json(&experiment.test.prediction)?,
            &experiment.texts,
            experiment.created_at
        );
        if sql.execute(&mut *tx).await?.rows_affected() == 0 {
            return Ok(false);
        }
        save_periods(&mut tx, &[(experiment.id, 0, &experiment.test.periods[0])]).await?;
        tx.commit().await?;
        Ok(true)
    }

    pub async fn experiment(&self, id: Uuid) -> Result<Option<StoredExperiment>> {
        Ok(load(&mut *self.pool.acquire().await?, &[id]).await?.pop())
    }

    pub async fn experiments(
        &self,
        filter: &ExperimentFilter,
        window: Window,
    ) -> Result<Vec<StoredExperiment>> {
        let mut connection = self.pool.acquire().await?;
        // Two branches, so that a look-up by test id uses its index.
        let ids = sqlx::query_scalar!(
            r#"select id as "id!" from (
                   select * from experiments where test_id = $3
                   union all select * from experiments where $3::text is null) as found
               where id <= $1 and ($4::uuid is null or dataset_id = $4)
                 and ($5::bool is null or (ended_by is not null) = $5)
               order by id desc limit $2"#,
            window.newest(),
            window.limit,
            filter.test_id,
            filter.dataset_id,
            filter.finished
        );
        let ids = ids.fetch_all(&mut *connection).await?;
        load(&mut connection, &ids).await
    }

    pub async fn delete_experiment(&self, id: Uuid) -> Result<bool> {
        let sql = sqlx::query!("delete from experiments where id = $1", id);
        Ok(sql.execute(&self.pool).await?.rows_affected() > 0)
    }

    /// Ids that name no experiment are left out.
    pub async fn lock_experiments(&self, ids: &[Uuid]) -> Result<LockedExperiments> {
        let mut tx = self.pool.begin().await?;
        sqlx::query!(
            "select from experiments where id = any($1) order by id for no key update",
            ids
        )
        .execute(&mut *tx)
        .await?;
        let all = load(&mut tx, ids).await?;
        Ok(LockedExperiments {
            tx,
            as_read: all.iter().map(|found| (found.id, found.test.periods.clone())).collect(),
            experiments: all.into_iter().map(|found| (found.id, found)).collect(),
        })
    }
}

impl LockedExperiments {
    /// Those of the idempotency keys that have been used.
    pub async fn earlier_requests(&mut self, keys: &[&str]) -> Result<HashMap<String, Earlier>> {
        if keys.is_empty() {
            return Ok(HashMap::new());
        }
        let sql = sqlx::query!(
            "select key, request_hash, resource_id from idempotency_keys where key = any($1)",
            keys as &[&str]
        );
        let rows = sql.fetch_all(&mut *self.tx).await?.into_iter();
        Ok(rows
            .map(|r| (r.key, Earlier { request_hash: r.request_hash, resource_id: r.resource_id }))
            .collect())
    }

    /// Records each key as used for its experiment.
    pub async fn use_keys(&mut self, keys: &[(Uuid, &Idempotency)]) -> Result<()> {
        if keys.is_empty() {
            return Ok(());
        }
        let sql = sqlx::query!(
            "insert into idempotency_keys select * from unnest($1::text[], $2::bytea[], $3::uuid[])
             on conflict do nothing",
            &keys.iter().map(|(_, used)| used.key.as_str()).collect::<Vec<_>>() as &[&str],
            &keys.iter().map(|(_, used)| &used.request_hash[..]).collect::<Vec<_>>()
                as &[&[u8]],
            &keys.iter().map(|(id, _)| *id).collect::<Vec<_>>()
        );
        let all_new = sql.execute(&mut *self.tx).await?.rows_affected() == keys.len() as u64;
        all_new.then_some(()).ok_or(super::StoreError::KeyTaken)
    }

    pub async fn save_texts(&mut self, id: Uuid, texts: &[String]) -> Result<()> {
        let sql = sqlx::query!("update experiments set texts = $2 where id = $1", id, texts);
        sql.execute(&mut *self.tx).await?;
        Ok(())
    }

    /// Records that an experiment has ended, and adds its result to its dataset.
    pub async fn save_ending(&mut self, id: Uuid, result: Option<Package>) -> Result<()> {
        let Some(experiment) = self.experiments.get_mut(&id) else { return Ok(()) };
        if let Some((dataset_id, package)) = experiment.dataset_id.zip(result) {
            experiment.package_id =
                packages::add_test(&mut self.tx, dataset_id, package, id).await?;
        }
        let ending = experiment.test.ending;
        let sql = sqlx::query_scalar!(
            "update experiments set ended_by = $2, winner = $3, package_id = $4, finished_at = now()
             where id = $1 returning finished_at",
            id,
            ending.map(|ending| ending.cause) as Option<EndedBy>,
            ending.map(|ending| ending.winner as i32),
            experiment.package_id
        );
        experiment.finished_at = sql.fetch_one(&mut *self.tx).await?;
        Ok(())
    }

    /// Stores the periods that have changed, and commits.
    pub async fn commit(mut self) -> Result<HashMap<Uuid, StoredExperiment>> {
        let mut changed = Vec::new();
        for (&id, experiment) in &self.experiments {
            let periods = experiment.test.periods.iter().enumerate();
            let differs = |&(number, period): &(usize, &Period)| {
                self.as_read[&id].get(number) != Some(period)
            };
            changed.extend(periods.filter(differs).map(|(number, period)| (id, number, period)));
        }
        save_periods(&mut self.tx, &changed).await?;
        self.tx.commit().await?;
        Ok(self.experiments)
    }
}

/// Takes each period with its experiment and its number.
async fn save_periods(
    connection: &mut PgConnection,
    periods: &[(Uuid, usize, &Period)],
) -> Result<()> {
    // Postgres has no ragged arrays, so the lists travel end to end, and are cut up there.
    let mut end = 0;
    let ends = periods.iter().map(|(_, _, period)| {
        end += period.shares.len() as i32;
        (end - period.shares.len() as i32 + 1, end)
    });
    let (firsts, lasts): (Vec<i32>, Vec<i32>) = ends.unzip();
    let counts = || periods.iter().flat_map(|(_, _, period)| &period.counts);
    sqlx::query!(
        "insert into experiment_periods
         select id, period, ($5::float8[])[first:last], ($6::int8[])[first:last], ($7::int8[])[first:last]
         from unnest($1::uuid[], $2::int4[], $3::int4[], $4::int4[]) as given (id, period, first, last)
         on conflict (experiment_id, period)
         do update set impressions = excluded.impressions, clicks = excluded.clicks",
        &periods.iter().map(|(id, ..)| *id).collect::<Vec<_>>(),
        &periods.iter().map(|(_, number, _)| *number as i32).collect::<Vec<_>>(),
        &firsts,
        &lasts,
        &periods.iter().flat_map(|(_, _, period)| period.shares.iter().copied()).collect::<Vec<_>>(),
        &counts().map(|counts| counts.impressions as i64).collect::<Vec<_>>(),
        &counts().map(|counts| counts.clicks as i64).collect::<Vec<_>>()
    )
    .execute(connection)
    .await?;
    Ok(())
}

/// Newest first. One statement reads an experiment and its periods, so that they agree.
async fn load(connection: &mut PgConnection, ids: &[Uuid]) -> Result<Vec<StoredExperiment>> {
    type StoredPeriod = (Vec<f64>, Vec<i64>, Vec<i64>);
    let sql = sqlx::query!(
        r#"select id, test_id, dataset_id, package_id, origin as "origin: Json<PredictionOrigin>",
                  prediction as "prediction: Json<Prediction>", texts,
                  ended_by as "ended_by: EndedBy", winner, created_at, finished_at,
                  array(select (shares, impressions, clicks) from experiment_periods
                        where experiment_id = id order by period) as "periods!: Vec<StoredPeriod>"
           from experiments where id = any($1) order by id desc"#,
        ids
    );
    let period = |(shares, impressions, clicks): StoredPeriod| {
        let counts = impressions.into_iter().zip(clicks);
        let counts = counts
            .map(|(shown, clicks)| Counts { impressions: shown as u64, clicks: clicks as u64 });
        Period { shares, counts: counts.collect() }
    };
    let rows = sql.fetch_all(connection).await?.into_iter();
    let experiments = rows.map(|row| StoredExperiment {
        id: row.id,
        test_id: row.test_id,
        dataset_id: row.dataset_id,
        package_id: row.package_id,
        origin: row.origin.0,
        texts: row.texts,
        test: LiveTest {
            prediction: row.prediction.0,
            periods: row.periods.into_iter().map(period).collect(),
            ending: (row.ended_by.zip(row.winner))
                .map(|(cause, winner)| Ending { cause, winner: winner as usize }),
        },
        created_at: row.created_at,
        finished_at: row.finished_at,
    });
    Ok(experiments.collect())
}
