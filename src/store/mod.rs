//! All SQL, and the private Postgres cluster.

pub mod backup;
pub mod cluster;
pub mod contents;
pub mod datasets;
pub mod experiments;
mod gates;
pub mod idempotency;
pub mod jobs;
pub mod keys;
pub mod leases;
pub mod observations;
pub mod packages;
pub mod panels;
pub mod rankers;
pub mod rankings;
pub mod spec;
pub mod tasks;

use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgListener, PgPoolOptions};
use sqlx::{ConnectOptions, PgExecutor, PgPool};
use tokio::sync::watch;
use uuid::Uuid;

use cluster::{Cluster, Disk};

/// The most connections that one process opens.
pub const CONNECTIONS: u32 = 16;
const CHANNEL: &str = "copycast";
static MIGRATIONS: sqlx::migrate::Migrator = sqlx::migrate!();

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the database cannot be reached: {0}")]
    Away(sqlx::Error),
    #[error("the database failed: {0}")]
    Failed(sqlx::Error),
    #[error("the database could not be migrated: {0}")]
    Migration(#[from] sqlx::migrate::MigrateError),
    /// Another request with the same `Idempotency-Key` got there first.
    #[error("the idempotency key is taken")]
    KeyTaken,
    #[error("the dataset already has a package with this test id")]
    PackageExists,
    #[error("the dataset already has an experiment with this test id")]
    ExperimentExists,
}

impl StoreError {
    pub fn is_disk_full(&self) -> bool {
        match self {
            Self::Away(sqlx::Error::Database(cause)) => {
                cause.code().is_some_and(|code| code == "53100")
            }
            Self::Away(sqlx::Error::Io(cause)) => cause.kind() == std::io::ErrorKind::StorageFull,
            _ => false,
        }
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        use sqlx::Error::{Database, Io, PoolClosed, PoolTimedOut, Protocol, Tls};
        match &error {
            Io(_) | Tls(_) | Protocol(_) | PoolTimedOut | PoolClosed => Self::Away(error),
            Database(cause) if cause.constraint() == Some("package_key_unique") => {
                Self::PackageExists
            }
            Database(cause) if cause.constraint() == Some("experiment_test_id_unique") => {
                Self::ExperimentExists
            }
            // Broken connections, rolled-back transactions, spent resources and shutdowns.
            Database(cause)
                if cause.code().is_some_and(|code| {
                    ["08", "25", "40", "53", "57"].iter().any(|class| code.starts_with(class))
                }) =>
            {
                Self::Away(error)
            }
            _ => Self::Failed(error),
        }
    }
}

pub type Result<T> = std::result::Result<T, StoreError>;

/// One page of a list, newest first unless the list says otherwise.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub after: Option<Uuid>,
    pub limit: i64,
}

impl Window {
    /// The highest id that a list from new to old may hold. With it, one query serves both a list
    /// and a single row, and always uses the index.
    fn newest(self) -> Uuid {
        self.after.map_or(Uuid::max(), |after| Uuid::from_u128(after.as_u128().saturating_sub(1)))
    }
}

/// Where the data is.
pub enum Database {
    Private(Box<Cluster>),
    Outside(reqwest::Url),
}

impl Database {
    fn options(&self) -> Result<PgConnectOptions> {
        Ok(match self {
            Self::Private(cluster) => cluster.options(),
            Self::Outside(url) => PgConnectOptions::from_url(url)?,
        })
    }
}

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
    /// None for an outside database, whose disk cannot be seen from here.
    disk: Option<Disk>,
}

impl Store {
    pub async fn open(database: &Database) -> Result<Self> {
        let settings = [
            // A frozen process must not hold a job's row lock for ever.
            ("idle_in_transaction_session_timeout", "20s"),
            // Every query has an index. The planner's statistics lag behind a new job's rows, so
            // without these it would scan them all for each lease.
            ("enable_seqscan", "off"),
            ("enable_bitmapscan", "off"),
            ("jit", "off"),
        ];
        let options = database.options()?.options(settings).disable_statement_logging();
        // A direct connection says why it fails, where a pool would only time out.
        MIGRATIONS.run(&mut options.connect().await?).await?;
        let pool = PgPoolOptions::new()
            .max_connections(CONNECTIONS)
            .acquire_timeout(Duration::from_secs(3));
        let disk = match database {
            Database::Private(cluster) => Some(cluster.disk()),
            Database::Outside(_) => None,
        };
        Ok(Self { pool: pool.connect_lazy_with(options), disk })
    }

    /// Fails while the private cluster's disk is full, even if Postgres still answers reads.
    pub fn check_room(&self) -> Result<()> {
        if self.disk.as_ref().is_some_and(Disk::is_full) {
            return Err(sqlx::Error::Io(std::io::ErrorKind::StorageFull.into()).into());
        }
        Ok(())
    }

    pub async fn ping(&self) -> Result<()> {
        sqlx::query!("select 1 as one").fetch_one(&self.pool).await?;
        Ok(())
    }

    /// Ticks when a job changes status, a cool-down starts or a key changes, in any process.
    /// A tick can be missed while the database is away, so readers also poll.
    pub fn changes(&self) -> watch::Receiver<()> {
        let (sender, receiver) = watch::channel(());
        let pool = self.pool.clone();
        tokio::spawn(async move {
            let relay = async {
                loop {
                    if let Ok(mut listener) = PgListener::connect_with(&pool).await
                        && listener.listen(CHANNEL).await.is_ok()
                    {
                        sender.send_replace(());
                        while listener.recv().await.is_ok() {
                            sender.send_replace(());
                        }
                    }
                    tokio::time::sleep(Duration::from_millis(500)).await;
                }
            };
            tokio::select! { () = sender.closed() => {}, _ = relay => {} }
        });
        receiver
    }
}

/// Inside a transaction, this is delivered on commit.
async fn announce_change(executor: impl PgExecutor<'_>) -> Result<()> {
    sqlx::query!("select pg_notify($1, '')", CHANNEL).execute(executor).await?;
    Ok(())
}

fn to_json(value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(value)
        .map_err(|error| StoreError::Failed(sqlx::Error::Encode(error.into())))
}

fn from_json<T: serde::de::DeserializeOwned>(json: &str) -> Result<T> {
    Ok(serde_json::from_str(json).map_err(|error| sqlx::Error::Decode(error.into()))?)
}
