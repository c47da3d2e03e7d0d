//! The service as a real process.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use reqwest::{Method, RequestBuilder};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, PgConnection};
use tempfile::TempDir;

use super::contract::Sent;
use super::{items, text, until};

pub const BINARY: &str = env!("CARGO_BIN_EXE_copycast");
pub const VENDOR_KEY: &str = "sk-made-up-vendor-secret";

/// A program that is blind to the developer's own settings.
pub fn without_own_settings(program: &str) -> Command {
    let mut command = Command::new(program);
    for name in
        ["DATABASE_URL", "RUST_LOG", "OPENAI_API_KEY", "GEMINI_API_KEY", "ANTHROPIC_API_KEY"]
    {
        command.env_remove(name);
    }
    for name in ["CONFIG", "LISTEN", "SERVER", "API_KEY"] {
        command.env_remove(format!("COPYCAST_{name}"));
    }
    command
}

/// The binary on a data directory.
pub fn command(data_dir: &Path, arguments: &[&str]) -> Command {
    let mut command = without_own_settings(BINARY);
    command.env("FAKE_KEY", VENDOR_KEY).arg("--data-dir").arg(data_dir).args(arguments);
    command.current_dir(data_dir).stdin(Stdio::null());
    command
}

/// Runs a command without blocking the fake, which shares the test's thread.
pub async fn output(command: Command) -> Output {
    tokio::process::Command::from(command).output().await.unwrap()
}

/// Panics unless it succeeded.
pub async fn stdout(command: Command) -> String {
    let output = output(command).await;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

pub struct Process {
    pub child: Child,
    log: tempfile::NamedTempFile,
}

impl Process {
    pub fn spawn(mut command: Command) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        let file = || File::options().append(true).open(log.path()).unwrap();
        Self { child: command.stdout(file()).stderr(file()).spawn().unwrap(), log }
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.log.path()).unwrap()).into_owned()
    }

    /// The log's first line with this message.
    pub async fn logged(&mut self, message: &str) -> Value {
        until(message, async || {
            let log = self.log();
            let mut lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
            let found = lines.find(|line| line["message"] == message);
            assert!(
                found.is_some() || self.child.try_wait().unwrap().is_none(),
                "it ended:\n{}",
                self.log()
            );
            found
        })
        .await
    }

    pub async fn stop(&mut self, with: Signal) -> std::process::ExitStatus {
        signal(self.child.id(), with);
        until("it has ended", async || self.child.try_wait().unwrap()).await
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.log();
            let notable = log.lines().filter(|line| !line.contains("\"answered\""));
            eprintln!("{}", notable.take(30).collect::<Vec<_>>().join("\n"));
        }
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// A data directory that outlasts its Postgres.
pub struct DataDir(TempDir);

impl DataDir {
    pub fn new(config: &str) -> Self {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join("copycast.toml"), config).unwrap();
        Self(dir)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        command(self.path(), arguments)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path().join(name), content).unwrap();
        self.path().join(name)
    }

    pub fn postgres_pid(&self) -> Option<u32> {
        let file =
            std::fs::read_to_string(self.path().join("postgres/data/postmaster.pid")).ok()?;
        file.lines().next()?.parse().ok()
    }

    pub fn database_url(&self) -> String {
        format!("postgres://copycast@localhost/postgres?host={}/postgres", self.path().display())
    }

    pub async fn database(&self) -> PgConnection {
        self.database_url().parse::<PgConnectOptions>().unwrap().connect().await.unwrap()
    }
}

impl Drop for DataDir {
    fn drop(&mut self) {
        // The keeper holds this lock until Postgres has stopped.
        _ = File::open(self.path().join("keeper.lock")).map(|keeper| keeper.lock_shared());
    }
}

pub struct Answer {
    pub status: u16,
    pub headers: reqwest::header::HeaderMap,
    pub bytes: Vec<u8>,
}

impl Answer {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    /// The body, of an answer that must have this status.
    #[track_caller]
    pub fn json(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text());
        serde_json::from_slice(&self.bytes).unwrap_or_default()
    }

    /// Checks that this is a problem document with this status, which says these words.
    #[track_caller]
    pub fn refused(&self, status: u16, words: &str) -> Value {
        let problem = self.json(status);
        assert_eq!(self.headers["content-type"], "application/problem+json");
        assert!(text(&problem["detail"]).contains(words), "{problem} lacks {words:?}");
        problem
    }
}

/// In the tests, it also checks the exchange against the OpenAPI document.
pub async fn send(request: RequestBuilder) -> Answer {
    let (client, request) = request.build_split();
    let request = request.unwrap();
    // The benchmark would time the check.
    let sent = (env!("CARGO_CRATE_NAME") == "it").then(|| Sent::of(&request));
    let response = client.execute(request).await.unwrap();
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    let answer = Answer { status, headers, bytes: response.bytes().await.unwrap().into() };
    if let Some(Err(fault)) = sent.map(|sent| sent.check(&answer)) {
        panic!("the OpenAPI document is wrong about {fault}");
    }
    answer
}

pub struct App {
    pub server: Process,
    pub dir: DataDir,
    pub url: String,
    pub http: reqwest::Client,
}

pub const SERVE: [&str; 3] = ["serve", "--listen", "127.0.0.1:0"];

impl App {
    pub async fn start() -> Self {
        Self::with_config("").await
    }

    pub async fn with_config(config: &str) -> Self {
        let dir = DataDir::new(config);
        let command = dir.command(&SERVE);
        Self::run(dir, command).await
    }

    pub async fn run(dir: DataDir, command: Command) -> Self {
        let mut server = Process::spawn(command);
        let url = text(&server.logged("listening").await["url"]).to_owned();
        Self { server, dir, url, http: reqwest::Client::builder().no_proxy().build().unwrap() }
    }

    /// Starts the server again, once it has been stopped.
    pub async fn restart(&mut self) {
        self.server = Process::spawn(self.dir.command(&SERVE));
        self.url = text(&self.server.logged("listening").await["url"]).to_owned();
    }

    /// Stops the server, and starts it again with this configuration.
    pub async fn reconfigure(&mut self, config: &str) {
        self.server.stop(Signal::TERM).await;
        self.dir.write("copycast.toml", config);
        self.restart().await;
    }

    pub async fn worker(&self) -> Process {
        let mut worker = Process::spawn(self.dir.command(&["worker"]));
        worker.logged("working").await;
        worker
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url))
    }

    pub async fn get(&self, path: &str) -> Answer {
        send(self.request(Method::GET, path)).await
    }

    pub async fn read(&self, path: &str) -> Value {
        self.get(path).await.json(200)
    }

    pub async fn post(&self, path: &str, body: Value) -> Answer {
        send(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn delete(&self, path: &str) -> Answer {
        send(self.request(Method::DELETE, path)).await
    }

    pub async fn upload(&self, query: &str, file: impl Into<Vec<u8>>) -> Answer {
        send(self.request(Method::POST, &format!("/v1/datasets?{query}")).body(file.into())).await
    }

    /// Returns the new dataset's id.
    pub async fn dataset(&self, file: impl Into<Vec<u8>>) -> Value {
        self.upload("", file).await.json(201)["id"].clone()
    }

    pub async fn rank(&self, request: Value) -> Value {
        self.post("/v1/rankings", request).await.json(200)
    }

    /// Returns the new job's path.
    pub async fn start_job(&self, request: Value) -> String {
        format!("/v1/jobs/{}", text(&self.post("/v1/jobs", request).await.json(202)["id"]))
    }

    /// The job, once it is neither queued nor running.
    pub async fn stopped(&self, job: &str) -> Value {
        until("the job stops", async || {
            let answer = Some(self.get(job).await).filter(|answer| answer.status != 503)?;
            Some(answer.json(200))
                .filter(|job| !matches!(text(&job["status"]), "queued" | "running"))
        })
        .await
    }

    pub async fn succeeded(&self, job: &str) -> Value {
        let job = self.stopped(job).await;
        assert_eq!(job["status"], "succeeded", "{}", job["reason"]);
        job
    }

    /// Runs a job on all eligible packages to its end, and returns its path.
    pub async fn evaluate(&self, dataset: &Value, predictors: Value) -> String {
        let job = self
            .start_job(json!({"dataset_id": dataset, "predictors": predictors, "screen": "all"}))
            .await;
        self.succeeded(&job).await;
        job
    }

    pub async fn train(&self, dataset: &Value) -> Value {
        let ranker = self.post("/v1/rankers", json!({"dataset_id": dataset})).await.json(202);
        self.succeeded(&format!("/v1/jobs/{}", text(&ranker["job_id"]))).await;
        self.read(&format!("/v1/rankers/{}", text(&ranker["id"]))).await
    }

    /// Every item of a list, through all of its pages.
    pub async fn all(&self, path: &str, limit: usize) -> Vec<Value> {
        let first = format!("{path}{}limit={limit}", if path.contains('?') { '&' } else { '?' });
        let (mut all, mut next) = (Vec::new(), Some(first.clone()));
        while let Some(path) = next {
            let page = self.read(&path).await;
            all.extend_from_slice(items(&page["data"]));
            next = page["next_cursor"].as_str().map(|cursor| format!("{first}&cursor={cursor}"));
        }
        all
    }

    pub async fn observations(&self, job: &str) -> Vec<Value> {
        self.all(&format!("{job}/observations"), 1_000).await
    }
}
