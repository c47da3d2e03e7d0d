use std::time::Duration;

use serde_json::{Value, json};

use crate::measure::{cpu_seconds, growth, median, megabytes, percentile, show, show_time, timed};
use crate::support::app::stdout;
use crate::support::{Act, App, Fake, made_up, text};

/// Each package of three variants takes 180 calls.
async fn request(app: &App, seed: u64, calls: usize) -> Value {
    let dataset = app
        .dataset(made_up::csv_of(&made_up::rows_with(seed, calls / 180, 3, made_up::appeal)))
        .await;
    let predictors = ["panel", "baseline"]
        .map(|kind| json!({"kind": kind, "model": "fake/priced", "seed": 100 * seed}));
    json!({"dataset_id": dataset, "predictors": predictors, "screen": "all", "max_cost_usd": 500})
}

/// Polls a job to its end, and returns how long each poll took.
async fn poll(app: &App, job: &str) -> Vec<f64> {
    let mut polls = Vec::new();
    loop {
        let (status, took) = timed(app.read(job)).await;
        polls.push(took);
        match text(&status["status"]) {
            "succeeded" => return polls,
            "queued" | "running" => tokio::time::sleep(Duration::from_millis(50)).await,
            _ => panic!("{status}"),
        }
    }
}

pub async fn run() {
    let fake = Fake::listen(false).await;
    let mut app = App::with_config(&fake.config("max_concurrency = 256")).await;
    app.server.logged("the encoder is loaded").await;
    let (server, postgres) = (app.server.child.id(), app.dir.postgres_pid().unwrap());
    // The allocator takes a moment to return what loading the encoder needed.
    tokio::time::sleep(Duration::from_secs(3)).await;
    show("memory with the encoder loaded", format!("{} MB", megabytes(server, "VmRSS:")));
    let cpu = || [cpu_seconds(server, false), cpu_seconds(postgres, true)];

    fake.script(|_| Act::Slow(Duration::from_millis(200)));
    let slow = request(&app, 1, 36_000).await;
    let (_, took) = timed(async { poll(&app, &app.start_job(slow).await).await }).await;
    let rate = fake.count() as f64 / took;
    show(
        "calls of 200 ms, 256 in flight",
        format!("{rate:.0} a second, {:.1}% of the possible", rate / 12.8),
    );

    fake.script(|_| Act::Answer);
    let mut jobs = Vec::new();
    for (seed, calls) in [(2, 90_000), (3, 900_000)] {
        let mut request = request(&app, seed, calls).await;
        request["dry_run"] = json!(true);
        show_time(
            &format!("HTTP: dry run of {calls} calls"),
            timed(app.post("/v1/jobs", request.clone())).await.1,
        );
        request["dry_run"] = json!(false);
        let (cpu_before, calls_before) = (cpu(), fake.count());
        let work = async {
            let (job, created) = timed(app.start_job(request.clone())).await;
            (created, poll(&app, &job).await, job)
        };
        let (((created, polls, job), took), _) = growth(server, timed(work)).await;
        let memory = megabytes(server, "VmHWM:");
        assert_eq!(fake.count() - calls_before, calls);
        let [ours, theirs] =
            [0, 1].map(|index| 1e3 * (cpu()[index] - cpu_before[index]) / calls as f64);
        show_time(&format!("HTTP: create a job of {calls} calls"), created);
        show(
            &format!("{calls} calls"),
            format!(
                "{:.0} a second; CPU a call {ours:.3} ms + Postgres {theirs:.3} ms; peak {memory} MB",
                calls as f64 / took
            ),
        );
        show(
            &format!("HTTP: status during {calls} calls"),
            format!(
                "{:.1} ms, p99 {:.1} ms",
                1e3 * percentile(polls.clone(), 0.5),
                1e3 * percentile(polls, 0.99)
            ),
        );
        jobs.push((calls, job, request));
    }

    for path in [
        &jobs[1].1,
        &format!("{}/observations", jobs[1].1),
        "/v1/jobs",
        "/v1/datasets",
        "/v1/packages",
        "/v1/results",
    ] {
        let name = path.replace(&jobs[1].1, "/v1/jobs/{id}");
        show_time(
            &format!("HTTP: GET {name}, a million observations stored"),
            median(21, async || app.read(path).await).await,
        );
    }
    for (calls, job, request) in jobs {
        for resource in ["metrics", "analysis", "report", "bundle", "observations.csv"] {
            let ((answer, took), memory) =
                growth(server, timed(app.get(&format!("{job}/{resource}")))).await;
            assert_eq!(answer.status, 200);
            show(
                &format!("HTTP: {resource} of {calls} observations"),
                format!("{took:.2} s, {memory} MB"),
            );
            app.dir.write(resource, answer.bytes);
        }
        show_time(
            &format!("CLI: verify {calls} observations"),
            timed(stdout(app.dir.command(&["verify", "bundle"]))).await.1,
        );
        let (repeat, took) = timed(async {
            let repeat = app.start_job(request).await;
            poll(&app, &repeat).await;
            repeat
        })
        .await;
        show_time(&format!("HTTP: repeat a job of {calls} calls, all reused"), took);
        let comparison =
            format!("{job}/comparison?with={}", repeat.trim_start_matches("/v1/jobs/"));
        show_time(
            &format!("HTTP: compare two jobs of {calls} observations"),
            timed(app.read(&comparison)).await.1,
        );
        show_time(
            &format!("HTTP: delete a job of {calls} observations"),
            timed(app.delete(&job)).await.1,
        );
    }
}
