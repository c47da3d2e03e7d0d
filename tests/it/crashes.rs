//! Workers and Postgres that die in the middle of a job.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::app::signal;
use crate::support::fake::{CALL_USD, unit_hash};
use crate::support::{Act, App, Fake, made_up, number, until};

const CONCURRENCY: usize = 16;
const OBSERVATIONS: usize = 6_000;

async fn start(fake: &Fake) -> (App, String) {
    let app = App::with_config(&fake.config(&format!("max_concurrency = {CONCURRENCY}"))).await;
    let predictors = json!([{"kind": "panel", "model": "fake/priced"}, {"kind": "baseline", "model": "fake/priced"}]);
    let job = app.start_job(json!({"dataset_id": app.dataset(made_up::csv(50, 2)).await, "predictors": predictors, "screen": "all"})).await;
    (app, job)
}

async fn assert_each_stored_once(app: &App, job: &str) -> Value {
    let status = app.succeeded(job).await;
    let scored: Vec<_> =
        app.observations(job).await.into_iter().filter(|seen| seen["score"].is_number()).collect();
    let place = |seen: &Value| {
        ["package", "predictor", "variant", "persona", "draw"].map(|name| seen[name].to_string())
    };
    assert_eq!(scored.iter().map(place).collect::<HashSet<_>>().len(), OBSERVATIONS);
    assert_eq!((scored.len(), &status["progress"]["done"]), (OBSERVATIONS, &json!(OBSERVATIONS)));
    status
}

#[tokio::test]
async fn a_job_survives_faults_a_killed_worker_and_a_crash_of_postgres() {
    let fake = Fake::start().await;
    fake.script(|call| match (unit_hash(call.number) * 100.0) as u32 {
        0 => Act::openai_error(500, "server_error"),
        1 => Act::openai_error(503, "server_is_overloaded"),
        2 => Act::rate_limited("retry-after-ms", "10"),
        // Only on a first attempt, so that no draw runs out of them.
        3 | 4 if call.seed < Some(45) => Act::Say("Perhaps.".into()),
        3 | 4 => Act::openai_error(502, "bad_gateway"),
        _ => Act::Slow(Duration::from_millis(15)),
    });
    let (app, job) = start(&fake).await;
    let mut worker = app.worker().await;
    worker.logged("work started").await;
    fake.reached(fake.count() + 800).await;
    worker.stop(Signal::KILL).await;
    fake.reached(fake.count() + 800).await;
    let postgres = app.dir.postgres_pid().unwrap();
    signal(postgres, Signal::KILL);

    let status = assert_each_stored_once(&app, &job).await;
    assert_ne!(app.dir.postgres_pid(), Some(postgres));
    let counted = number(&status["calls"]) as usize;
    assert!(number(&status["retries"]) > 200.0);
    assert!(
        (counted..=counted + CONCURRENCY + 128).contains(&fake.count()),
        "{counted} of {}",
        fake.count()
    );
}

#[tokio::test]
async fn a_kill_repeats_few_calls_and_what_it_may_have_spent_still_counts() {
    let fake = Fake::start().await;
    fake.script(|_| Act::Slow(Duration::from_millis(5)));
    let (mut app, job) = start(&fake).await;
    fake.reached(1_000).await;
    // With its job's row locked the worker cannot store anything, which is the worst moment to die.
    let mut database = app.dir.database().await;
    sqlx::raw_sql("begin; select from jobs for update").execute(&mut database).await.unwrap();
    tokio::time::sleep(Duration::from_secs(1)).await;
    signal(app.server.child.id(), Signal::KILL);
    let killed = Instant::now();
    app.restart().await;
    drop(database);

    let held = "select count(*) from jobs where unconfirmed_calls > 0";
    let mut database = app.dir.database().await;
    until("its tasks are free", async || {
        (sqlx::query_scalar::<_, i64>(held).fetch_one(&mut database).await.unwrap() == 1)
            .then_some(())
    })
    .await;
    assert!(killed.elapsed() < Duration::from_secs(30));
    let status = assert_each_stored_once(&app, &job).await;
    assert!(
        (OBSERVATIONS + 1..=OBSERVATIONS + CONCURRENCY + 128).contains(&fake.count()),
        "{}",
        fake.count()
    );
    assert!(
        number(&status["cost_usd"]) + number(&status["unconfirmed_cost_usd"])
            >= fake.count() as f64 * CALL_USD
    );
}

#[tokio::test]
async fn a_worker_that_wakes_after_losing_its_lease_stores_nothing() {
    let fake = Fake::start().await;
    fake.script(|_| Act::Slow(Duration::from_millis(15)));
    let (app, job) = start(&fake).await;
    let mut worker = app.worker().await;
    worker.logged("work started").await;
    fake.reached(fake.count() + 500).await;
    signal(worker.child.id(), Signal::STOP);
    let finished = app.succeeded(&job).await;
    signal(worker.child.id(), Signal::CONT);
    worker.logged("work ended").await;
    assert_eq!(assert_each_stored_once(&app, &job).await, finished);
}

#[tokio::test]
async fn sigterm_stores_the_calls_in_flight_and_repeats_none() {
    let fake = Fake::start().await;
    fake.script(|_| Act::Slow(Duration::from_millis(300)));
    let (mut app, job) = start(&fake).await;
    fake.reached(40).await;
    assert!(app.server.stop(Signal::TERM).await.success());
    fake.script(|_| Act::Answer);
    app.restart().await;
    assert_eq!(assert_each_stored_once(&app, &job).await["unconfirmed_calls"], 0);
    assert_eq!(fake.count(), OBSERVATIONS);
}
