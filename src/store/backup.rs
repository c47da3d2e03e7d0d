//! Copying the whole database to a file and back, with `pg_dump` and `pg_restore`.

use std::fs::File;
use std::io::Seek;
use std::path::PathBuf;
use std::process::Stdio;

use percent_encoding::percent_decode_str;
use reqwest::Url;
use sqlx::migrate::Migrate;
use sqlx::{ConnectOptions, Connection, PgConnection};
use tokio::process::Command;

use super::cluster::{ClusterError, find_client};
use super::{Database, MIGRATIONS, StoreError};

/// The table that marks a database, or a dump, as copycast's.
const MIGRATIONS_TABLE: &str = "_sqlx_migrations";

#[derive(Debug, thiserror::Error)]
pub enum BackupError {
    #[error("this database was never used by copycast; check --data-dir or DATABASE_URL")]
    NothingStored,
    #[error(
        "the file is not a dump of copycast's database, as `copycast backup` or `pg_dump -Fc` makes it: {0}"
    )]
    NotADump(String),
    #[error(
        "the database is not empty, and a restore overwrites nothing; name a new --data-dir, or a new database in DATABASE_URL"
    )]
    NotEmpty,
    #[error("another copycast process is using this data directory; stop it first")]
    InUse,
    #[error("{program} failed: {said}")]
    Program { program: &'static str, said: String },
    #[error(transparent)]
    Binaries(#[from] ClusterError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl From<sqlx::Error> for BackupError {
    fn from(error: sqlx::Error) -> Self {
        Self::Store(error.into())
    }
}

type Result<T> = std::result::Result<T, BackupError>;

/// A connection that migrates nothing, so that a backup can come before an upgrade.
pub struct Backups<'a> {
    database: &'a Database,
    bin_dir: Option<PathBuf>,
    connection: PgConnection,
}

impl<'a> Backups<'a> {
    pub async fn connect(database: &'a Database, bin_dir: Option<PathBuf>) -> Result<Self> {
        Ok(Self { database, bin_dir, connection: database.options()?.connect().await? })
    }

    /// Writes one consistent snapshot, while other processes go on working.
    pub async fn dump(mut self, file: &File) -> Result<()> {
        if !self.tables().await?.iter().any(|table| table == MIGRATIONS_TABLE) {
            return Err(BackupError::NothingStored);
        }
        let mut dump = self.client("pg_dump")?;
        self.add_connection_arguments(&mut dump)
            .arg("--format=custom")
            .stdin(Stdio::null())
            .stdout(file.try_clone()?);
        run("pg_dump", &mut dump).await?;
        Ok(file.sync_all()?)
    }

    /// Loads all of a dump or none of it, and migrates it to this version.
    pub async fn restore(mut self, mut file: File) -> Result<()> {
        let mut list = self.client("pg_restore")?;
        list.arg("--list").stdin(file.try_clone()?).stdout(Stdio::piped());
        let contents = run("pg_restore", &mut list).await;
        if !contents
            .map_err(|error| BackupError::NotADump(error.to_string()))?
            .contains(MIGRATIONS_TABLE)
        {
            return Err(BackupError::NotADump("it holds other tables".to_owned()));
        }
        file.rewind()?;

        // A service that starts meanwhile waits for this lock before it migrates.
        self.connection.lock().await.map_err(StoreError::from)?;
        self.ensure_no_tables().await?;
        let mut restore = self.client("pg_restore")?;
        self.add_connection_arguments(&mut restore).args([
            "--single-transaction",
            "--no-owner",
            "--no-privileges",
        ]);
        run("pg_restore", restore.stdin(file).stdout(Stdio::null())).await?;
        MIGRATIONS.run(&mut self.connection).await.map_err(StoreError::from)?;
        Ok(self.connection.close().await?)
    }

    /// A dump brings the tables of its own version, so there must be none. Those of a private
    /// cluster that has only ever been started hold nothing, and are dropped.
    async fn ensure_no_tables(&mut self) -> Result<()> {
        let tables = self.tables().await?;
        if tables.is_empty() {
            return Ok(());
        }
        let Database::Private(_) = self.database else { return Err(BackupError::NotEmpty) };
        for table in tables.iter().filter(|table| *table != MIGRATIONS_TABLE) {
            let sql = sqlx::AssertSqlSafe(format!("select exists (select from {table})"));
            if sqlx::query_scalar(sql).fetch_one(&mut self.connection).await? {
                return Err(BackupError::NotEmpty);
            }
        }
        let others = sqlx::query_scalar!(
            r#"select exists (select from pg_stat_activity
                              where backend_type = 'client backend' and pid <> pg_backend_pid()
                                and datname = current_database() and query <> '') as "any!""#
        );
        if others.fetch_one(&mut self.connection).await? {
            return Err(BackupError::InUse);
        }
        let drop_all = sqlx::raw_sql("drop schema public cascade; create schema public");
        drop_all.execute(&mut self.connection).await?;
        Ok(())
    }

    /// The tables' names, quoted for SQL where that is needed.
    async fn tables(&mut self) -> Result<Vec<String>> {
        let sql = sqlx::query_scalar!(
            r#"select quote_ident(tablename) as "name!" from pg_tables
               where schemaname = current_schema()"#
        );
        Ok(sql.fetch_all(&mut self.connection).await?)
    }

    fn client(&self, name: &str) -> Result<Command> {
        let major = self.connection.server_version_num().unwrap_or_default() / 10_000;
        Ok(Command::new(find_client(name, self.bin_dir.as_deref(), major)?))
    }

    /// Tells a client program where the database is.
    fn add_connection_arguments<'c>(&self, client: &'c mut Command) -> &'c mut Command {
        match self.database {
            Database::Private(cluster) => cluster.add_connection_arguments(client.as_std_mut()),
            Database::Outside(url) => {
                // Other users of the machine can read a program's arguments.
                if let Some(password) = password_in(url) {
                    client.env("PGPASSWORD", password);
                }
                client.arg("--dbname").arg(without_password(url));
            }
        }
        client.arg("--no-password")
    }
}

fn password_in(url: &Url) -> Option<String> {
    let in_query = url.query_pairs().find(|(name, _)| name == "password").map(|(_, value)| value);
    let before_host = url.password().map(|text| percent_decode_str(text).decode_utf8_lossy());
    in_query.or(before_host).map(String::from)
}

fn without_password(url: &Url) -> String {
    let mut bare = url.clone();
    _ = bare.set_password(None);
    let pairs = url.query().unwrap_or_default().split('&');
    let query = pairs.filter(|pair| !pair.starts_with("password=")).collect::<Vec<_>>().join("&");
    bare.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
    bare.into()
}

/// Returns what the program printed, if that was piped.
async fn run(program: &'static str, command: &mut Command) -> Result<String> {
    let child = command.stderr(Stdio::piped()).kill_on_drop(true).spawn()?;
    let output = child.wait_with_output().await?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr).trim().to_owned();
        return Err(BackupError::Program { program, said });
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_taken_out_of_the_url() {
        for url in [
            "postgres://me:a%40b@localhost/mine?sslmode=require",
            "postgres://me@localhost/mine?password=a%40b&sslmode=require",
        ] {
            let url = url.parse().unwrap();
            assert_eq!(password_in(&url).as_deref(), Some("a@b"));
            assert_eq!(without_password(&url), "postgres://me@localhost/mine?sslmode=require");
        }
    }
}
