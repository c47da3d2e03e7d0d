//! A dataset's packages and sends, written and read all at once.

use rayon::prelude::*;
use sqlx::PgConnection;
use sqlx::types::Json;
use uuid::Uuid;

use super::datasets::{self, DatasetSettings, NewDataset};
use super::idempotency::Idempotency;
use super::{Result, Store, from_json, to_json};
use crate::corpus::{Package, PastSend};
use crate::import::{Changes, Contents};

const SENDS_IN_BATCH: usize = 1_000;
const PACKAGES_IN_STATEMENT: usize = 2_000;

/// The rows that bring a dataset to new contents. Making them is CPU-heavy.
pub struct ContentWrites {
    keys: Vec<String>,
    bodies: Vec<String>,
    origins: Vec<Option<String>>,
    dropped_keys: Vec<String>,
    /// All of the dataset's sends, in place of the stored ones.
    send_batches: Vec<String>,
}

impl ContentWrites {
    /// `stored` are the packages so far. Those that stay the same are not written again.
    pub fn of(contents: &Contents, stored: Option<&Contents>) -> Result<Self> {
        let nothing = Contents::default();
        let stored = stored.unwrap_or(&nothing);
        let is_stored = |package: &Package| {
            let key = &package.key;
            stored.package(key) == Some(package)
                && stored.origins.get(key) == contents.origins.get(key)
        };
        let changed: Vec<_> =
            contents.packages.iter().filter(|package| !is_stored(package)).collect();
        let origin =
            |package: &&Package| contents.origins.get(&package.key).map(to_json).transpose();
        let dropped = stored.packages.iter().filter(|old| contents.package(&old.key).is_none());
        let batches = contents.sends.par_chunks(SENDS_IN_BATCH).map(|batch| to_json(&batch));
        Ok(Self {
            keys: changed.iter().map(|package| package.key.clone()).collect(),
            bodies: changed.par_iter().map(to_json).collect::<Result<_>>()?,
            origins: changed.iter().map(origin).collect::<Result<_>>()?,
            dropped_keys: dropped.map(|package| package.key.clone()).collect(),
            send_batches: batches.collect::<Result<_>>()?,
        })
    }

    async fn apply(&self, connection: &mut PgConnection, dataset_id: Uuid) -> Result<()> {
        sqlx::query!(
            "delete from packages where dataset_id = $1 and key = any ($2)",
            dataset_id,
            &self.dropped_keys
        )
        .execute(&mut *connection)
        .await?;
        for start in (0..self.keys.len()).step_by(PACKAGES_IN_STATEMENT) {
            let some = start..self.keys.len().min(start + PACKAGES_IN_STATEMENT);
            let ids: Vec<_> = some.clone().map(|_| Uuid::now_v7()).collect();
            sqlx::query!(
                "insert into packages (id, dataset_id, key, body, origin)
                 select unnest($1::uuid[]), $2, unnest($3::text[]), unnest($4::text[])::json,
                        unnest($5::text[])::json
                 on conflict (dataset_id, key)
                     do update set body = excluded.body, origin = excluded.origin",
                &ids,
                dataset_id,
                &self.keys[some.clone()],
                &self.bodies[some.clone()],
                &self.origins[some] as &[Option<String>]
            )
            .execute(&mut *connection)
            .await?;
        }

        sqlx::query!("delete from send_batches where dataset_id = $1", dataset_id)
            .execute(&mut *connection)
            .await?;
        for (first, body) in (0..).step_by(SENDS_IN_BATCH).zip(&self.send_batches) {
            sqlx::query!(
                "insert into send_batches values ($1, $2, $3::text::json)",
                dataset_id,
                first,
                body
            )
            .execute(&mut *connection)
            .await?;
        }
        Ok(())
    }
}

struct StoredPackage {
    body: String,
    origin: Option<String>,
}

/// A dataset's contents as they are stored, to be parsed off the async threads.
pub struct UnparsedContents {
    packages: Vec<StoredPackage>,
    send_batches: Vec<String>,
}

impl UnparsedContents {
    pub fn parse(self) -> Result<Contents> {
        let mut contents = Contents::default();
        for StoredPackage { body, origin } in self.packages {
            let package: Package = from_json(&body)?;
            if let Some(origin) = origin {
                contents.origins.insert(package.key.clone(), from_json(&origin)?);
            }
            contents.packages.push(package);
        }
        let batches = self.send_batches.into_par_iter().map(|batch| from_json(&batch));
        let batches: Vec<Vec<PastSend>> = batches.collect::<Result<_>>()?;
        contents.sends = batches.into_iter().flatten().collect();
        Ok(contents)
    }
}

/// A file that is added to a dataset.
pub struct Merge<'a> {
    pub dataset_id: Uuid,
    /// The revision that it was merged with.
    pub revision: i64,
    pub settings: &'a DatasetSettings,
    pub writes: &'a ContentWrites,
    pub changes: Changes,
}

impl Store {
    pub async fn insert_dataset(
        &self,
        dataset: &NewDataset,
        writes: &ContentWrites,
        idempotency: Option<&Idempotency>,
    ) -> Result<()> {
        let mut tx = self.begin_creating(dataset.id, idempotency).await?;
        datasets::insert(&mut tx, dataset).await?;
        writes.apply(&mut tx, dataset.id).await?;
        Ok(tx.commit().await?)
    }

    /// Raises the revision by one. Writes nothing, and returns false, if the dataset has changed or
    /// gone since it was read.
    pub async fn save_merge(
        &self,
        merge: Merge<'_>,
        idempotency: Option<&Idempotency>,
    ) -> Result<bool> {
        let Merge { dataset_id, revision, settings, writes, changes } = merge;
        let mut tx = self.begin_creating(dataset_id, idempotency).await?;
        let claim = sqlx::query!(
            "update datasets
             set revision = revision + 1, content_hash = null, audit = null, min_impressions = $3,
                 min_impressions_automatic = $4, reading = $5::text::json, choices = $6::text::json
             where id = $1 and revision = $2",
            dataset_id,
            revision,
            settings.min_impressions as i64,
            settings.min_impressions_automatic,
            to_json(&settings.report)?,
            to_json(&settings.choices)?
        );
        if claim.execute(&mut *tx).await?.rows_affected() == 0 {
            return Ok(false);
        }
        writes.apply(&mut tx, dataset_id).await?;
        if let Some(Idempotency { key, .. }) = idempotency {
            sqlx::query!(
                "insert into merges values ($1, $2, $3::text::json)
                 on conflict (dataset_id, idempotency_key) do update set changes = excluded.changes",
                dataset_id,
                key,
                to_json(&changes)?
            )
            .execute(&mut *tx)
            .await?;
        }
        tx.commit().await?;
        Ok(true)
    }

    /// What the merge with this idempotency key changed.
    pub async fn earlier_merge(&self, dataset_id: Uuid, key: &str) -> Result<Option<Changes>> {
        let sql = sqlx::query_scalar!(
            r#"select changes as "changes: Json<Changes>" from merges
               where dataset_id = $1 and idempotency_key = $2"#,
            dataset_id,
            key
        );
        Ok(sql.fetch_optional(&self.pool).await?.map(|changes| changes.0))
    }

    /// The packages and the sends, read in one snapshot.
    pub async fn dataset_contents(&self, dataset_id: Uuid) -> Result<UnparsedContents> {
        let mut tx =
            self.pool.begin_with("begin isolation level repeatable read read only").await?;
        let packages = sqlx::query_as!(
            StoredPackage,
            r#"select body::text as "body!", origin::text from packages
               where dataset_id = $1 order by key"#,
            dataset_id
        );
        let packages = packages.fetch_all(&mut *tx).await?;
        let send_batches = sqlx::query_scalar!(
            r#"select body::text as "body!" from send_batches where dataset_id = $1 order by first"#,
            dataset_id
        );
        let send_batches = send_batches.fetch_all(&mut *tx).await?;
        tx.commit().await?;
        Ok(UnparsedContents { packages, send_batches })
    }

    /// Up to `limit` sends from the position `start`, each with its position.
    pub async fn sends(
        &self,
        dataset_id: Uuid,
        start: u32,
        limit: usize,
    ) -> Result<Vec<(u32, PastSend)>> {
        let batches = sqlx::query!(
            r#"select first, body as "body: Json<Vec<PastSend>>" from send_batches
               where dataset_id = $1 and first > $2::bigint and first < $3::bigint order by first"#,
            dataset_id,
            i64::from(start) - SENDS_IN_BATCH as i64,
            i64::from(start) + limit as i64
        );
        let batches = batches.fetch_all(&self.pool).await?.into_iter();
        let sends = batches.flat_map(|batch| (batch.first as u32..).zip(batch.body.0));
        Ok(sends.filter(|&(position, _)| position >= start).take(limit).collect())
    }
}
