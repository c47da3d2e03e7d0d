//! A private Postgres in the data directory, shared by every copycast process that uses it.
//!
//! Each such process holds a shared lock on one file. A keeper process runs Postgres and waits for
//! the exclusive lock, which it gets when the last of them has gone, however it died.
//! Whichever of them finds that there is no keeper starts one.

mod binaries;
mod disk;
pub mod keeper;
mod supervisor;

use std::fs::{DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use sqlx::postgres::PgConnectOptions;

pub(super) use binaries::find_client;
pub(super) use disk::Disk;
use supervisor::Supervisor;

const USER: &str = "copycast";
const DATABASE: &str = "postgres";

#[derive(Debug, thiserror::Error)]
pub enum ClusterError {
    #[error("the data directory cannot be used: {0}")]
    Directory(#[from] std::io::Error),
    #[error("{0}")]
    Binaries(String),
    #[error("the private Postgres cannot start: the disk of {} is full; free some space", .0.display())]
    DiskFull(PathBuf),
    #[error("the private Postgres did not start. The end of {}:\n{tail}", log.display())]
    Start { log: PathBuf, tail: String },
}

/// The files of a cluster.
#[derive(Clone)]
struct Paths {
    data_dir: PathBuf,
}

impl Paths {
    /// Holds the socket and `data`. Only the account that runs Postgres can enter it.
    fn home(&self) -> PathBuf {
        self.data_dir.join("postgres")
    }

    fn log(&self) -> PathBuf {
        self.data_dir.join("postgres.log")
    }

    /// The keeper holds this exclusively, so that there is only one.
    fn keeper_lock(&self) -> std::io::Result<File> {
        private_file(&self.data_dir.join("keeper.lock"))
    }

    /// Every process that uses the cluster holds this shared.
    fn users_lock(&self) -> std::io::Result<File> {
        private_file(&self.data_dir.join("users.lock"))
    }

    fn has_keeper(&self) -> std::io::Result<bool> {
        Ok(self.keeper_lock()?.try_lock_shared().is_err())
    }

    /// Opens [`Self::home`], with a path to it. On Linux that path goes through the open handle,
    /// so it is short enough for a socket and works below folders that Postgres may not enter.
    fn open_home(&self) -> std::io::Result<(File, PathBuf)> {
        use std::os::fd::AsRawFd;
        let handle = File::open(self.home())?;
        let by_handle = PathBuf::from(format!("/proc/self/fd/{}", handle.as_raw_fd()));
        Ok((handle, if cfg!(target_os = "linux") { by_handle } else { self.home() }))
    }
}

fn private_file(path: &Path) -> std::io::Result<File> {
    File::options().create(true).append(true).mode(0o600).open(path)
}

/// Keeps the cluster running for as long as it lives.
pub struct Cluster {
    paths: Paths,
    users: File,
    _home: File,
    options: PgConnectOptions,
    disk: Disk,
    supervisor: tokio::task::JoinHandle<()>,
}

impl Cluster {
    /// Starts the cluster, or joins it if another process already has.
    pub async fn join(data_dir: &Path, bin_dir: Option<&Path>) -> Result<Self, ClusterError> {
        let paths = Paths { data_dir: std::path::absolute(data_dir)? };
        DirBuilder::new().recursive(true).mode(0o700).create(paths.home())?;
        let users = paths.users_lock()?;
        // This waits while a keeper is stopping Postgres.
        tokio::task::block_in_place(|| users.lock_shared())?;
        let (home, socket_dir) = paths.open_home()?;
        let options = PgConnectOptions::new_without_pgpass()
            .socket(socket_dir)
            .port(5432)
            .ssl_mode(sqlx::postgres::PgSslMode::Disable)
            .username(USER)
            .database(DATABASE);

        let disk = Disk::default();
        let mut supervisor = Supervisor {
            paths: paths.clone(),
            bin_dir: bin_dir.map(Path::to_owned),
            program: std::env::current_exe()?,
            options: options.clone(),
            disk: disk.clone(),
            keeper: None,
        };
        supervisor.start().await?;
        let supervisor = tokio::spawn(supervisor.watch());
        Ok(Self { paths, users, _home: home, options, disk, supervisor })
    }

    pub(super) fn options(&self) -> PgConnectOptions {
        self.options.clone()
    }

    pub(super) fn disk(&self) -> Disk {
        self.disk.clone()
    }

    /// Tells a client program such as `pg_dump` where the cluster is.
    pub(super) fn add_connection_arguments(&self, client: &mut Command) {
        // A socket's path holds about 100 bytes, so on Linux it goes through the working directory.
        let home = self.paths.home();
        let host = if cfg!(target_os = "linux") { Path::new("/proc/self/cwd") } else { &home };
        // The user's own PG* settings could lead it to another server.
        client.env_clear().envs(allowed_environment()).current_dir(&home).arg("--host").arg(host);
        client.args(["--port=5432", "--username", USER, "--dbname", DATABASE]);
    }
}

/// Postgres's programs get only these variables, since others hold the vendors' keys.
fn allowed_environment() -> impl Iterator<Item = (std::ffi::OsString, std::ffi::OsString)> {
    std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "LD_LIBRARY_PATH")
}

impl Drop for Cluster {
    /// If this is the last user, returns only once Postgres has stopped, so that the data
    /// directory can be copied as soon as the process has ended.
    fn drop(&mut self) {
        self.supervisor.abort();
        _ = self.users.unlock();
        let deadline = Instant::now() + Duration::from_secs(30);
        while Instant::now() < deadline && self.paths.has_keeper().unwrap_or(false) {
            // A lock that is held shared means other users, for whom Postgres goes on running.
            if self.users.try_lock().is_err() && self.users.try_lock_shared().is_ok() {
                return;
            }
            _ = self.users.unlock();
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}
