//! The private cluster on a small disk that fills up.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use rustix::process::Signal;
use serde_json::json;

use crate::support::app::{DataDir, SERVE, command};
use crate::support::{Act, App, Fake, made_up, until};

/// A disk in memory, which only root can mount.
struct SmallDisk(DataDir);

impl SmallDisk {
    fn mount() -> Self {
        let dir = DataDir::new("");
        let mut mount = Command::new("mount");
        mount.args(["-t", "tmpfs", "-o", "size=96m", "tmpfs"]).arg(dir.path());
        assert!(mount.status().unwrap().success());
        Self(dir)
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn fill(&self, leaving: u64) {
        let mut filler = std::fs::File::create(self.path().join("filler")).unwrap();
        while filler.write_all(&[1; 1 << 16]).is_ok() {}
        filler.set_len(filler.metadata().unwrap().len() - leaving).unwrap();
    }

    fn free(&self) {
        std::fs::remove_file(self.path().join("filler")).unwrap();
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        _ = Command::new("umount").arg("--lazy").arg(self.path()).status();
    }
}

async fn until_it_says_so(app: &App, path: &str) {
    let answer = until("it says that the disk is full", async || {
        Some(app.get(path).await).filter(|answer| answer.text().contains("disk is full"))
    });
    assert_eq!(answer.await.status, 503);
}

#[tokio::test]
#[ignore = "mounts a file system, which takes root"]
async fn a_full_disk_is_named_and_work_goes_on_once_space_is_freed() {
    let disk = SmallDisk::mount();
    let fake = Fake::start().await;
    fake.script(|_| Act::Slow(std::time::Duration::from_millis(100)));
    disk.0.write("copycast.toml", fake.config("max_concurrency = 8"));
    let mut app = App::run(DataDir::new(""), command(disk.path(), &SERVE)).await;
    let predictors = json!([{"kind": "baseline", "model": "fake/priced"}]);
    let dataset = app.dataset(made_up::csv(10, 2)).await;
    let job = json!({"dataset_id": dataset, "predictors": predictors, "screen": "all"});
    let job = app.start_job(job).await;
    fake.reached(50).await;

    // At first Postgres goes on answering, but can store nothing.
    disk.fill(0);
    for path in ["/readyz", &job] {
        until_it_says_so(&app, path).await;
    }
    app.upload("", made_up::csv(5, 2)).await.refused(503, "disk is full");
    app.server.logged("the disk is full; work waits until space is freed").await;

    // It stops when it needs a new file for its log, and cannot start again.
    let mut database = disk.0.database().await;
    let switch = "select pg_switch_wal(); select pg_logical_emit_message(true, 'test', 'test')";
    sqlx::raw_sql(switch).execute(&mut database).await.unwrap_err();
    let keeper = std::fs::File::open(disk.path().join("keeper.lock")).unwrap();
    tokio::task::spawn_blocking(move || keeper.lock_shared()).await.unwrap().unwrap();
    for path in ["/readyz", &job, "/v1/datasets"] {
        until_it_says_so(&app, path).await;
    }
    assert_eq!(app.get("/healthz").await.status, 200);

    disk.free();
    assert_eq!(app.succeeded(&job).await["progress"]["done"], 600);
    app.read("/readyz").await;
    app.dataset(made_up::csv(5, 2)).await;

    // An upload may also fill it by itself.
    disk.fill(20 << 20);
    app.upload("", vec![b'a'; 21 << 20]).await.refused(503, "disk is full");
    app.server.stop(Signal::TERM).await;
}
