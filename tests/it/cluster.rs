//! Starting, stopping, losing and copying the database, and getting the encoder.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::net::{TcpListener, UnixStream};

use crate::support::app::{BINARY, DataDir, SERVE, command, output, signal, stdout};
use crate::support::{App, items, made_up, text, until};

fn by_length() -> Value {
    json!({"variants": ["Short", "A longer one"], "predictor": {"kind": "length"}})
}

#[tokio::test]
async fn postgres_stops_with_the_service_even_after_kill_9_and_restarts_at_once() {
    let mut app = App::start().await;
    let ranking = format!("/v1/rankings/{}", text(&app.rank(by_length()).await["id"]));
    app.server.stop(Signal::KILL).await;
    app.restart().await;
    app.read(&ranking).await;

    assert!(app.dir.postgres_pid().is_some());
    app.server.stop(Signal::KILL).await;
    until("Postgres has stopped", async || app.dir.postgres_pid().is_none().then_some(())).await;
    app.restart().await;
    assert!(app.server.stop(Signal::TERM).await.success());
    assert_eq!(app.dir.postgres_pid(), None);
}

#[tokio::test]
async fn the_service_comes_back_after_its_keeper_has_been_killed() {
    let mut app = App::start().await;
    let mut worker = app.worker().await;
    let ranking = format!("/v1/rankings/{}", text(&app.rank(by_length()).await["id"]));
    for _ in 0..2 {
        let postgres = app.dir.postgres_pid().unwrap();
        let mut parent = Command::new("ps");
        parent.args(["-o", "ppid=", "-p", &postgres.to_string()]);
        signal(stdout(parent).await.trim().parse().unwrap(), Signal::KILL);
        until("another Postgres answers", async || {
            app.dir.postgres_pid().filter(|&pid| pid != postgres)?;
            (app.get(&ranking).await.status == 200).then_some(())
        })
        .await;
    }
    app.rank(by_length()).await;
    worker.stop(Signal::TERM).await;
    assert!(app.server.stop(Signal::TERM).await.success());
    assert_eq!(app.dir.postgres_pid(), None);
}

#[tokio::test]
async fn the_private_cluster_and_compose_have_connections_for_thirty_processes() {
    let app = App::start().await;
    let private = sqlx::query_scalar::<_, String>("show max_connections");
    let private = private.fetch_one(&mut app.dir.database().await).await.unwrap();
    let compose = include_str!("../../docker-compose.yml").split_once("max_connections=").unwrap();
    for most in [&private, compose.1.split(|c: char| !c.is_ascii_digit()).next().unwrap()] {
        assert!(most.parse::<u32>().unwrap() > 30 * copycast::store::CONNECTIONS);
    }
}

#[tokio::test]
async fn postgres_stays_until_its_last_user_has_gone() {
    let mut app = App::start().await;
    let (postgres, mut worker) = (app.dir.postgres_pid(), app.worker().await);
    app.server.stop(Signal::TERM).await;
    assert_eq!(app.dir.postgres_pid(), postgres);
    worker.stop(Signal::TERM).await;
    assert_eq!(app.dir.postgres_pid(), None);
}

#[tokio::test]
async fn the_private_cluster_has_no_port_and_only_its_owner_can_enter() {
    let app = App::start().await;
    let mode = app.dir.path().join("postgres").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o700);
    let listening = sqlx::query_scalar::<_, String>("show listen_addresses");
    assert_eq!(listening.fetch_one(&mut app.dir.database().await).await.unwrap(), "");
}

#[tokio::test]
async fn it_runs_as_an_ordinary_user_in_a_folder_with_a_long_odd_name() {
    let dir = DataDir::new("");
    std::fs::set_permissions(dir.path(), std::fs::Permissions::from_mode(0o777)).unwrap();
    std::fs::copy(BINARY, dir.path().join("copycast")).unwrap();
    let mut keys = Command::new(dir.path().join("copycast"));
    let length = if cfg!(target_os = "linux") { 12 } else { 1 };
    keys.args(["keys", "create", "--data-dir"]).arg(dir.path().join("my é, data".repeat(length)));
    keys.env_remove("DATABASE_URL").current_dir("/");
    if rustix::process::geteuid().is_root() {
        keys.uid(65_534).gid(65_534);
    }
    assert!(stdout(keys).await.starts_with("cc_"));
}

#[tokio::test]
async fn without_postgres_it_says_how_to_install_it() {
    let dir = DataDir::new("postgres_bin_dir = '.'");
    let ended = output(dir.command(&SERVE)).await;
    assert_eq!(ended.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&ended.stderr).contains("apt-get install postgresql"));
}

#[tokio::test]
async fn a_postgres_that_lacks_a_library_is_reported_with_it() {
    let dir = DataDir::new("postgres_bin_dir = '.'");
    let said =
        "error while loading shared libraries: libicuuc.so.67: cannot open shared object file";
    let initdb = dir.write("initdb", format!("#!/bin/sh\necho \"$0: {said}\" >&2\nexit 127\n"));
    std::fs::set_permissions(initdb, std::fs::Permissions::from_mode(0o755)).unwrap();
    let said = String::from_utf8(output(dir.command(&SERVE)).await.stderr).unwrap();
    assert!(said.contains("needs the library libicuuc.so.67"), "{said}");
    assert!(said.contains("apt-get install postgresql"), "{said}");
}

#[tokio::test]
async fn requests_get_503_while_postgres_is_away_and_recover_by_themselves() {
    let owner = App::start().await;
    let socket = owner.dir.path().join("postgres/.s.PGSQL.5432");
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("postgres://copycast@{}/postgres", listener.local_addr().unwrap());
    let (link, state) = tokio::sync::watch::channel(true);
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let (mut server, mut state) =
                (UnixStream::connect(&socket).await.unwrap(), state.clone());
            tokio::spawn(async move {
                tokio::select! {
                    biased;
                    _ = state.wait_for(|up| !up) => {}
                    _ = tokio::io::copy_bidirectional(&mut client, &mut server) => {}
                }
            });
        }
    });
    let dir = DataDir::new("");
    let mut serve = dir.command(&SERVE);
    serve.env("DATABASE_URL", url);
    let app = App::run(dir, serve).await;
    app.rank(by_length()).await;
    assert!(!app.dir.path().join("postgres").exists());

    link.send(false).unwrap();
    let answer = app.post("/v1/rankings", by_length()).await;
    answer.refused(503, "try again");
    assert!(answer.headers.contains_key("retry-after"));
    assert_eq!((app.get("/readyz").await.status, app.get("/healthz").await.status), (503, 200));
    link.send(true).unwrap();
    until("it is ready", async || (app.get("/readyz").await.status == 200).then_some(())).await;
    app.rank(by_length()).await;
    assert_eq!(owner.all("/v1/rankings", 10).await.len(), 2);
}

#[tokio::test]
async fn a_copy_of_a_stopped_data_directory_is_a_backup() {
    let mut app = App::start().await;
    let dataset = app.dataset(made_up::csv(5, 2)).await;
    app.server.stop(Signal::TERM).await;
    let restored = DataDir::new("");
    let mut copy = Command::new("cp");
    copy.arg("-R").arg(app.dir.path().join("postgres")).arg(restored.path());
    stdout(copy).await;
    let serve = restored.command(&SERVE);
    let restored = App::run(restored, serve).await;
    assert_eq!(items(&restored.read("/v1/datasets").await["data"])[0]["id"], dataset);
}

#[tokio::test]
async fn an_encoder_that_is_not_the_pinned_one_is_an_error_and_never_a_weaker_ranking() {
    let mirror = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let dir = DataDir::new("");
    let mut serve = dir.command(&SERVE);
    serve.env("HF_ENDPOINT", format!("http://{}", mirror.local_addr().unwrap()));
    serve
        .env("XDG_CACHE_HOME", dir.path())
        .env("HOME", dir.path())
        .env_remove("COPYCAST_ENCODER_DIR");
    tokio::spawn(
        axum::serve(mirror, axum::Router::new().fallback(async || "other bytes")).into_future(),
    );
    let app = App::run(dir, serve).await;
    app.post("/v1/rankings", json!({"variants": ["One", "Two"]}))
        .await
        .refused(503, "not the pinned");
    let job = app
        .start_job(json!({"dataset_id": app.dataset(made_up::csv(5, 2)).await, "screen": "all"}))
        .await;
    assert_eq!(app.stopped(&job).await["reason"]["code"], "encoder_unavailable");

    app.dir.write("tokenizer.json", "{}");
    let ended =
        output(command(app.dir.path(), &["rank", "One", "Two", "--encoder-dir", "."])).await;
    assert!(String::from_utf8_lossy(&ended.stderr).contains("not the pinned"));
}
