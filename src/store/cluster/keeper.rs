//! The process that runs the private Postgres, restarts it, and stops it when nobody needs it.

use std::fs::Permissions;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{Pid, Signal, geteuid, kill_process};

use super::{Paths, USER};

/// The hidden subcommand that calls [`run`].
pub const COMMAND: &str = "keep-postgres";
/// This many starts are tried, since they fail until a crashed server's children have all ended.
const FAILED_STARTS: u32 = 10;

pub fn run(data_dir: &Path, bin_dir: &Path) -> anyhow::Result<()> {
    let paths = Paths { data_dir: data_dir.to_owned() };
    let keeper_lock = paths.keeper_lock()?;
    if keeper_lock.try_lock().is_err() {
        return Ok(());
    }
    let (handle, home) = paths.open_home()?;
    // Postgres reaches its files through this handle, so it has to inherit it.
    fcntl_setfd(&handle, FdFlags::empty())?;
    let server =
        Server { bin_dir: bin_dir.to_owned(), home, account: account(handle.metadata()?.uid())? };
    server.prepare()?;

    let users = paths.users_lock()?;
    let (sender, last_user_gone) = mpsc::channel();
    std::thread::spawn(move || sender.send(users.lock().map(|()| users)));
    let (mut postgres, mut started, mut failures) = (server.start()?, Instant::now(), 0);
    loop {
        match last_user_gone.recv_timeout(Duration::from_millis(200)) {
            Err(RecvTimeoutError::Timeout) if postgres.try_wait()?.is_none() => {}
            Err(RecvTimeoutError::Timeout) => {
                failures =
                    if started.elapsed() < Duration::from_secs(2) { failures + 1 } else { 0 };
                ensure!(failures < FAILED_STARTS, "Postgres keeps stopping");
                (postgres, started) = (server.start()?, Instant::now());
            }
            // The lock is held until Postgres has stopped, which makes a new user wait.
            _exclusive_lock => {
                kill_process(Pid::from_child(&postgres), Signal::INT)?;
                postgres.wait()?;
                drop(keeper_lock);
                return Ok(());
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Account {
    uid: u32,
    gid: u32,
}

impl Account {
    fn find(name_or_uid: &str) -> Option<Self> {
        let id = |option| {
            let output = Command::new("/usr/bin/id").args([option, name_or_uid]).output().ok()?;
            String::from_utf8(output.stdout).ok()?.trim().parse().ok()
        };
        Some(Self { uid: id("-u")?, gid: id("-g")? })
    }
}

/// Postgres refuses to run as root, so root borrows an account: the cluster's owner, if it has one.
fn account(owner: u32) -> anyhow::Result<Option<Account>> {
    if !geteuid().is_root() {
        return Ok(None);
    }
    let names = [&owner.to_string(), "postgres", "nobody"];
    match names.into_iter().filter_map(Account::find).find(|account| account.uid != 0) {
        Some(account) => Ok(Some(account)),
        None => bail!("there is no `postgres` or `nobody` account; run as an ordinary user"),
    }
}

struct Server {
    bin_dir: PathBuf,
    home: PathBuf,
    account: Option<Account>,
}

impl Server {
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.bin_dir.join(program));
        command.current_dir("/");
        if let Some(user) = &self.account {
            command.uid(user.uid).gid(user.gid);
        }
        // Should the keeper itself be killed, Postgres stops too.
        #[cfg(target_os = "linux")]
        #[expect(unsafe_code)]
        // SAFETY: the closure makes one system call, and neither allocates nor locks.
        unsafe {
            command.pre_exec(|| {
                Ok(rustix::process::set_parent_process_death_signal(Some(Signal::INT))?)
            });
        }
        command
    }

    fn prepare(&self) -> anyhow::Result<()> {
        std::fs::set_permissions(&self.home, Permissions::from_mode(0o700))?;
        if let Some(user) = &self.account {
            chown_all(&self.home.join("."), user)?;
        }
        let (data, fresh) = (self.home.join("data"), self.home.join("data.new"));
        if data.exists() {
            // A copy made without its modes would be refused.
            return Ok(std::fs::set_permissions(&data, Permissions::from_mode(0o700))?);
        }
        // Made under another name, so that an interrupted first start leaves nothing half made.
        if fresh.exists() {
            std::fs::remove_dir_all(&fresh)?;
        }
        let mut initdb = self.command("initdb");
        initdb.args(["--auth=trust", "--encoding=UTF8", "--no-locale", "--no-instructions"]);
        let status = initdb.args(["-U", USER, "-D"]).arg(&fresh).status();
        ensure!(status.context("initdb cannot be run")?.success(), "initdb failed");
        Ok(std::fs::rename(fresh, data)?)
    }

    fn start(&self) -> anyhow::Result<Child> {
        let mut postgres = self.command("postgres");
        postgres.arg("-D").arg(self.home.join("data")).arg("-k").arg(&self.home);
        // No TCP. Failed statements stay out of the log, and users' texts with them.
        for setting in [
            "listen_addresses=",
            "port=5432",
            // Room for 30 processes; the usual 100 is used up by seven.
            "max_connections=500",
            "log_min_error_statement=panic",
            "log_checkpoints=off",
        ] {
            postgres.args(["-c", setting]);
        }
        postgres.spawn().context("postgres cannot be run")
    }
}

/// Hands a folder to the account, with its contents if they came from a copy made as root.
fn chown_all(path: &Path, user: &Account) -> std::io::Result<()> {
    let metadata = path.symlink_metadata()?;
    if metadata.uid() == user.uid {
        return Ok(());
    }
    if metadata.is_dir() {
        std::fs::read_dir(path)?.try_for_each(|entry| chown_all(&entry?.path(), user))?;
    }
    std::os::unix::fs::lchown(path, Some(user.uid), Some(user.gid))
}
