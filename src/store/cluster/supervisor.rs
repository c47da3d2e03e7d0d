//! What each user of the cluster does: start a keeper whenever there is none.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, Connection};

use super::{ClusterError, Disk, Paths, allowed_environment, binaries, keeper, private_file};

/// Recovery after a crash can be slow; a keeper that fails is noticed at once.
const START_TIMEOUT: Duration = Duration::from_secs(600);
const LOOK_EVERY: Duration = Duration::from_millis(500);
/// Each failed start adds to Postgres's log, so starts that keep failing are spaced out.
const LONGEST_PAUSE: Duration = Duration::from_secs(20);

pub(super) struct Supervisor {
    pub paths: Paths,
    pub bin_dir: Option<PathBuf>,
    /// This program's path at its start. Linux reports another once the file has been replaced.
    pub program: PathBuf,
    pub options: PgConnectOptions,
    pub disk: Disk,
    pub keeper: Option<Child>,
}

impl Supervisor {
    /// Returns once Postgres answers, under a keeper.
    pub async fn start(&mut self) -> Result<(), ClusterError> {
        let started = Instant::now();
        loop {
            let kept = self.paths.has_keeper()?;
            if kept && self.postgres_answers().await {
                return Ok(());
            }
            let exit = self.keeper.as_mut().map(Child::try_wait).transpose()?;
            let failed = exit.flatten().is_some_and(|status| !status.success());
            self.look_at_disk().await;
            if failed || started.elapsed() > START_TIMEOUT {
                self.keeper.take_if(|_| failed);
                return Err(self.failure());
            } else if !kept && exit != Some(None) {
                self.keeper = Some(self.spawn_keeper().await?);
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// Never returns. A keeper can be killed, and gives up on a Postgres that keeps stopping.
    pub async fn watch(mut self) {
        let (mut pause, mut next_start) = (LOOK_EVERY, Instant::now());
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            self.look_at_disk().await;
            // This also keeps a keeper that has ended from lingering as a zombie.
            self.keeper.take_if(|keeper| !matches!(keeper.try_wait(), Ok(None)));
            if self.paths.has_keeper().unwrap_or(true) || Instant::now() < next_start {
                continue;
            }
            match self.start().await {
                Ok(()) => {
                    tracing::warn!("the private Postgres had stopped, and runs again");
                    pause = LOOK_EVERY;
                }
                // That is logged already, and freed space should be taken up at once.
                Err(ClusterError::DiskFull(_)) => pause = LOOK_EVERY,
                Err(error) => {
                    tracing::error!(%error, "the private Postgres has stopped; trying again");
                    pause = (pause * 2).min(LONGEST_PAUSE);
                }
            }
            next_start = Instant::now() + pause;
        }
    }

    async fn postgres_answers(&self) -> bool {
        match tokio::time::timeout(Duration::from_secs(5), self.options.connect()).await {
            Ok(Ok(connection)) => connection.close().await.is_ok(),
            Ok(Err(_)) | Err(_) => false,
        }
    }

    async fn look_at_disk(&self) {
        self.disk.look(&self.paths.home(), self.postgres_answers()).await;
    }

    fn failure(&self) -> ClusterError {
        if self.disk.is_full() {
            return ClusterError::DiskFull(self.paths.data_dir.clone());
        }
        let log = std::fs::read(self.paths.log()).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let lines: Vec<_> = log.lines().collect();
        let tail = lines[lines.len().saturating_sub(8)..].join("\n");
        ClusterError::Start { log: self.paths.log(), tail }
    }

    async fn spawn_keeper(&self) -> Result<Child, ClusterError> {
        let major = std::fs::read_to_string(self.paths.home().join("data/PG_VERSION")).ok();
        let major = major.and_then(|text| text.trim().parse().ok());
        let bin_dir = binaries::find(self.bin_dir.as_deref(), major).await?;
        let log = private_file(&self.paths.log())?;
        let mut keeper = Command::new(&self.program);
        keeper.arg(keeper::COMMAND).arg("--data-dir").arg(&self.paths.data_dir).arg(bin_dir);
        keeper.env_clear().envs(allowed_environment());
        // Its own process group keeps Ctrl-C from reaching Postgres before the service has drained.
        keeper.process_group(0).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        Ok(keeper.spawn()?)
    }
}
