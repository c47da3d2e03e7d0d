use sqlx::types::Json;
use uuid::Uuid;

use super::datasets::{self, NewDataset};
use super::idempotency::Idempotency;
use super::{Result, Store, StoreError, Window, from_json, to_json};
use crate::corpus::Package;

pub struct PackageRow {
    pub id: Uuid,
    pub dataset_id: Uuid,
    pub min_impressions: i64,
    pub body: Json<Package>,
}

pub enum Destination {
    Existing(Uuid),
    New(Box<NewDataset>),
}

impl Store {
    /// Returns false if the dataset does not exist.
    pub async fn insert_package(
        &self,
        id: Uuid,
        destination: &Destination,
        package: Package,
        idempotency: Option<&Idempotency>,
    ) -> Result<bool> {
        let mut tx = self.begin_creating(id, idempotency).await?;
        let dataset_id = match destination {
            Destination::Existing(id) if datasets::mark_changed(&mut tx, *id).await? => *id,
            Destination::Existing(_) => return Ok(false),
            Destination::New(dataset) => {
                datasets::insert(&mut tx, dataset).await.map(|()| dataset.id)?
            }
        };
        insert(&mut tx, id, dataset_id, &package).await?;
        tx.commit().await?;
        Ok(true)
    }

    pub async fn package(&self, id: Uuid) -> Result<Option<PackageRow>> {
        Ok(self.packages_between(id, id, 1, None).await?.pop())
    }

    pub async fn packages(
        &self,
        dataset_id: Option<Uuid>,
        window: Window,
    ) -> Result<Vec<PackageRow>> {
        self.packages_between(Uuid::nil(), window.newest(), window.limit, dataset_id).await
    }

    async fn packages_between(
        &self,
        oldest: Uuid,
        newest: Uuid,
        limit: i64,
        dataset_id: Option<Uuid>,
    ) -> Result<Vec<PackageRow>> {
        // Two branches, so that each can use its own index.
        let sql = sqlx::query_as!(
            PackageRow,
            r#"select page.id as "id!", dataset_id as "dataset_id!", body as "body!: _",
                      (select min_impressions from datasets where id = dataset_id)
                          as "min_impressions!"
               from ((select * from packages where $4::uuid is null and id between $1 and $2
                      order by id desc limit $3)
                     union all
                     (select * from packages where dataset_id = $4 and id between $1 and $2
                      order by id desc limit $3)) as page
               order by page.id desc"#,
            oldest,
            newest,
            limit,
            dataset_id
        );
        Ok(sql.fetch_all(&self.pool).await?)
    }

    /// Replaces a package with what `change` makes of it, or deletes it if that is none. Returns
    /// false if there is no such package.
    pub async fn rewrite_package<E: From<StoreError>>(
        &self,
        id: Uuid,
        change: impl FnOnce(Package) -> std::result::Result<Option<Package>, E>,
    ) -> std::result::Result<bool, E> {
        let Some(row) = self.package(id).await? else { return Ok(false) };
        let mut tx = self.pool.begin().await.map_err(StoreError::from)?;
        // This locks the dataset, so the body read below is not about to be replaced.
        datasets::mark_changed(&mut tx, row.dataset_id).await?;
        let current = sqlx::query_scalar!(
            r#"select body as "body: Json<Package>" from packages where id = $1"#,
            id
        );
        let Some(current) = current.fetch_optional(&mut *tx).await.map_err(StoreError::from)?
        else {
            return Ok(false);
        };
        let sql = match change(current.0)? {
            Some(body) => sqlx::query!(
                "update packages set body = $2::text::json where id = $1",
                id,
                to_json(&body)?
            ),
            None => sqlx::query!("delete from packages where id = $1", id),
        };
        sql.execute(&mut *tx).await.map_err(StoreError::from)?;
        tx.commit().await.map_err(StoreError::from)?;
        Ok(true)
    }
}

/// Adds an experiment's result to its dataset, unless that is gone. Where the test's own id is
/// taken, the experiment's is added to it.
pub(super) async fn add_test(
    tx: &mut sqlx::PgConnection,
    dataset_id: Uuid,
    mut package: Package,
    experiment_id: Uuid,
) -> Result<Option<Uuid>> {
    if !datasets::mark_changed(tx, dataset_id).await? {
        return Ok(None);
    }
    let taken = sqlx::query!(
        "select from packages where dataset_id = $1 and key = $2",
        dataset_id,
        package.key
    );
    if taken.execute(&mut *tx).await?.rows_affected() > 0 {
        package.key = format!("{} ({experiment_id})", package.key);
    }
    let id = Uuid::now_v7();
    insert(tx, id, dataset_id, &package).await?;
    Ok(Some(id))
}

async fn insert(
    tx: &mut sqlx::PgConnection,
    id: Uuid,
    dataset_id: Uuid,
    package: &Package,
) -> Result<()> {
    let sql = sqlx::query!(
        "insert into packages (id, dataset_id, key, body) values ($1, $2, $3, $4::text::json)",
        id,
        dataset_id,
        package.key,
        to_json(package)?
    );
    sql.execute(tx).await?;
    Ok(())
}

/// Packages as they are stored, to be parsed off the async threads.
pub struct Unparsed(pub(super) Vec<String>);

impl Unparsed {
    pub fn parse(self) -> Result<Vec<Package>> {
        self.0.into_iter().map(|body| from_json(&body)).collect()
    }
}
