//! `backup` and `restore`.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use rustix::process::Signal;

use crate::support::app::{DataDir, SERVE, command, output, stdout};
use crate::support::{App, made_up};

async fn assert_refused(command: Command, words: &str) {
    let ended = output(command).await;
    let said = String::from_utf8_lossy(&ended.stderr);
    assert!(!ended.status.success() && said.contains(words), "{said}");
}

async fn dataset_ids(app: &App) -> Vec<serde_json::Value> {
    app.all("/v1/datasets", 10).await.iter().map(|dataset| dataset["id"].clone()).collect()
}

#[tokio::test]
async fn a_running_service_is_backed_up_and_restored_in_folders_with_long_odd_names() {
    let dir = DataDir::new("");
    let length = if cfg!(target_os = "linux") { 12 } else { 1 };
    let [old, new] = ["my é, data", "a new 'one'"].map(|name| dir.path().join(name.repeat(length)));
    [&old, &new].iter().for_each(|folder| std::fs::create_dir(folder).unwrap());
    let mut app = App::run(DataDir::new(""), command(&old, &SERVE)).await;
    let dataset = app.dataset(made_up::csv(5, 2)).await;
    stdout(command(&old, &["backup", "../copycast.dump"])).await;
    let mode = dir.path().join("copycast.dump").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
    app.server.stop(Signal::TERM).await;

    stdout(command(&new, &["restore", "../copycast.dump"])).await;
    let mut app = App::run(DataDir::new(""), command(&new, &SERVE)).await;
    assert_eq!(dataset_ids(&app).await, [dataset]);
    app.server.stop(Signal::TERM).await;
}

#[tokio::test]
async fn neither_command_overwrites_anything() {
    let app = App::start().await;
    let first = app.dataset(made_up::csv(5, 2)).await;
    stdout(app.dir.command(&["backup", "copycast.dump"])).await;
    let second = app.dataset(made_up::csv(6, 2)).await;
    assert_refused(app.dir.command(&["backup", "copycast.dump"]), "is not overwritten").await;
    assert_refused(app.dir.command(&["restore", "copycast.dump"]), "is not empty").await;
    assert_eq!(dataset_ids(&app).await, [second, first.clone()]);

    // A data directory that has been started, but holds nothing, can be restored into.
    let mut other = App::start().await;
    let dump = std::fs::read(app.dir.path().join("copycast.dump")).unwrap();
    other.dir.write("whole.dump", &dump);
    other.dir.write("cut.dump", &dump[..dump.len() - 300]);
    assert_refused(other.dir.command(&["restore", "whole.dump"]), "stop it first").await;
    other.server.stop(Signal::TERM).await;
    assert_refused(other.dir.command(&["restore", "copycast.toml"]), "is not a dump").await;
    assert_refused(other.dir.command(&["restore", "cut.dump"]), "pg_restore failed").await;
    assert_refused(other.dir.command(&["backup", "empty.dump"]), "never used").await;
    assert!(!other.dir.path().join("empty.dump").exists());
    stdout(other.dir.command(&["restore", "whole.dump"])).await;
    other.restart().await;
    assert_eq!(dataset_ids(&other).await, [first]);
}

#[tokio::test]
async fn both_commands_work_on_an_outside_database() {
    let owner = App::start().await;
    let dataset = owner.dataset(made_up::csv(5, 2)).await;
    sqlx::raw_sql("create database other").execute(&mut owner.dir.database().await).await.unwrap();
    let dir = DataDir::new("");
    let on = |database: &str, arguments: &[&str]| {
        let mut command = dir.command(arguments);
        let url = owner.dir.database_url().replace("/postgres?", &format!("/{database}?"));
        command.env("DATABASE_URL", url);
        command
    };
    stdout(on("postgres", &["backup", "copycast.dump"])).await;
    stdout(on("other", &["restore", "copycast.dump"])).await;
    assert_refused(on("other", &["restore", "copycast.dump"]), "is not empty").await;
    let serve = on("other", &SERVE);
    assert_eq!(dataset_ids(&App::run(dir, serve).await).await, [dataset]);
}
