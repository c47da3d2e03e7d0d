//! A private Postgres in the data directory, shared by every copycast process that uses it.
//!
//! Each such process holds a shared lock on one file. A keeper process runs Postgres and waits for
//! the exclusive lock, which it gets when the last of them has gone, however it died.

mod binaries;
pub mod keeper;

use std::fs::{DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, Connection};

const USER: &str = "copycast";
/// Recovery after a crash can be slow; a keeper that fails is noticed at once.
const START_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Debug, thiserror::Error)]
pub enum ClusterError {
    #[error("the data directory cannot be used: {0}")]
    Directory(#[from] std::io::Error),
    #[error("{0}")]
    Binaries(String),
    #[error("the private Postgres did not start. The end of {}:\n{tail}", log.display())]
    Start { log: PathBuf, tail: String },
}

/// The files of a cluster.
struct Layout {
    data_dir: PathBuf,
}

impl Layout {
    /// Holds the socket and `data`. Only the account that runs Postgres can enter it.
    fn home(&self) -> PathBuf {
        self.data_dir.join("postgres")
    }

    fn log(&self) -> PathBuf {
        self.data_dir.join("postgres.log")
    }

    fn lock(&self, name: &str) -> std::io::Result<File> {
        private_file(&self.data_dir.join(format!("{name}.lock")))
    }

    fn has_keeper(&self) -> std::io::Result<bool> {
        Ok(self.lock("keeper")?.try_lock_shared().is_err())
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
    layout: Layout,
    users: File,
    _home: File,
    options: PgConnectOptions,
}

impl Cluster {
    /// Starts the cluster, or joins it if another process already has.
    pub async fn join(data_dir: &Path, bin_dir: Option<&Path>) -> Result<Self, ClusterError> {
        let layout = Layout { data_dir: std::path::absolute(data_dir)? };
        DirBuilder::new().recursive(true).mode(0o700).create(layout.home())?;
        let users = layout.lock("users")?;
        // This waits while a keeper is stopping Postgres.
        tokio::task::block_in_place(|| users.lock_shared())?;
        let (home, socket_dir) = layout.open_home()?;
        let options = PgConnectOptions::new_without_pgpass()
            .socket(socket_dir)
            .port(5432)
            .ssl_mode(sqlx::postgres::PgSslMode::Disable)
            .username(USER)
            .database("postgres");

        let (started, mut keeper) = (Instant::now(), None::<std::process::Child>);
        loop {
            let kept = layout.has_keeper()?;
            if kept && let Ok(connection) = options.connect().await {
                _ = connection.close().await;
                // Someone has to wait for the keeper, or it would linger as a zombie.
                std::thread::spawn(move || keeper.map(|mut keeper| keeper.wait()));
                return Ok(Self { layout, users, _home: home, options });
            }
            let exit = keeper.as_mut().map(std::process::Child::try_wait).transpose()?;
            if exit.flatten().is_some_and(|status| !status.success())
                || started.elapsed() > START_TIMEOUT
            {
                let log = std::fs::read_to_string(layout.log()).unwrap_or_default();
                let lines: Vec<_> = log.lines().collect();
                let tail = lines[lines.len().saturating_sub(8)..].join("\n");
                return Err(ClusterError::Start { log: layout.log(), tail });
            } else if !kept && exit != Some(None) {
                keeper = Some(spawn_keeper(&layout, bin_dir).await?);
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    pub fn options(&self) -> PgConnectOptions {
        self.options.clone()
    }
}

impl Drop for Cluster {
    /// If this is the last user, returns only once Postgres has stopped, so that the data
    /// directory can be copied as soon as the process has ended.
    fn drop(&mut self) {
        _ = self.users.unlock();
        let deadline = Instant::now() + Duration::from_secs(30);
        while Instant::now() < deadline && self.layout.has_keeper().unwrap_or(false) {
            if self.users.try_lock().is_err() && self.users.try_lock_shared().is_ok() {
                return;
            }
            _ = self.users.unlock();
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

async fn spawn_keeper(
    layout: &Layout,
    bin_dir: Option<&Path>,
) -> Result<std::process::Child, ClusterError> {
    let major = std::fs::read_to_string(layout.home().join("data/PG_VERSION")).ok();
    let bin_dir = binaries::find(bin_dir, major.and_then(|text| text.trim().parse().ok())).await?;
    let log = private_file(&layout.log())?;
    let mut keeper = Command::new(std::env::current_exe()?);
    keeper.arg(keeper::COMMAND).arg("--data-dir").arg(&layout.data_dir).arg(bin_dir);
    // Postgres gets neither the vendors' keys nor the user's own PG* settings.
    keeper
        .env_clear()
        .envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "LD_LIBRARY_PATH"));
    // Its own process group keeps Ctrl-C from reaching Postgres before the service has drained.
    Ok(keeper.process_group(0).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn()?)
}
