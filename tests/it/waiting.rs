//! A job that makes no progress says what it is waiting for.

use std::time::Duration;

use chrono::{DateTime, Utc};
use reqwest::Method;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::fake::{baseline_job, unit_hash};
use crate::support::{Act, App, Fake, made_up, number, text, until};

/// Waits until the job's status, its events and the log all give this reason.
async fn says(app: &App, job: &str, code: &str, words: &str) -> Value {
    let status = until(code, async || {
        let status = app.read(job).await;
        assert!(matches!(text(&status["status"]), "queued" | "running"), "{status}");
        let reason = &status["reason"];
        (reason["code"] == code && text(&reason["message"]).contains(words)).then_some(status)
    })
    .await;
    let mut events = app.request(Method::GET, &format!("{job}/events")).send().await.unwrap();
    while !String::from_utf8_lossy(&events.chunk().await.unwrap().unwrap()).contains(words) {}
    let is_logged = |line: &str| {
        [text(&status["id"]), "job waiting", words].iter().all(|part| line.contains(part))
    };
    until("it is logged", async || app.server.log().lines().any(is_logged).then_some(())).await;
    status["reason"].clone()
}

async fn start(app: &App, packages: usize) -> String {
    app.start_job(baseline_job(&app.dataset(made_up::csv(packages, 2)).await, "fake/priced", 3))
        .await
}

#[tokio::test]
async fn through_rate_limits_errors_and_silence() {
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("max_concurrency = 4")).await;
    type Fault = fn() -> Act;
    let faults: [(Fault, &str, &str); 3] = [
        (|| Act::openai_error(429, "slow_down"), "rate_limited", "Made-up slow_down"),
        (|| Act::openai_error(503, "overloaded"), "provider_unavailable", "Made-up overloaded"),
        (|| Act::Slow(Duration::from_secs(8)), "provider_unavailable", "has given no answer"),
    ];
    for (fault, code, words) in faults {
        fake.script(move |_| fault());
        let job = start(&app, 2).await;
        says(&app, &job, code, words).await;
        fake.script(|_| Act::Answer);
        assert_eq!(app.succeeded(&job).await["reason"], Value::Null);
    }
}

#[tokio::test]
async fn a_hang_that_uses_up_the_cap_is_reported_as_a_hang() {
    let fake = Fake::start().await;
    fake.script(|_| Act::Slow(Duration::from_secs(600)));
    let app = App::with_config(&fake.config("timeout_seconds = 0.2")).await;
    let mut request = baseline_job(&app.dataset(made_up::csv(5, 2)).await, "fake/priced", 3);
    request["max_cost_usd"] = json!(0.01);
    let reason = app.stopped(&app.start_job(request).await).await["reason"].clone();
    assert_eq!(reason["code"], "provider_unavailable");
    assert!(text(&reason["message"]).contains("timed out") && reason["field"] == "max_cost_usd");
}

#[tokio::test]
async fn without_its_provider_or_at_a_corrected_url_until_it_is_resumed() {
    let (wrong, right) = (Fake::start().await, Fake::start().await);
    wrong.script(|_| Act::rate_limited("retry-after", "600"));
    let mut app = App::with_config(&wrong.config("")).await;
    let job = start(&app, 2).await;
    wrong.reached(1).await;

    app.reconfigure("").await;
    says(&app, &job, "no_worker", "has no provider").await;
    app.reconfigure(&right.config("")).await;
    let reason = says(&app, &job, "no_worker", "another base_url").await;
    assert!(text(&reason["fix"]).starts_with("Resume") && right.count() == 0);
    app.post(&format!("{job}/resume"), json!({})).await.json(200);
    app.succeeded(&job).await;
    assert_eq!(right.count(), 12);
}

#[tokio::test]
async fn on_a_full_disk_and_it_keeps_the_answers_that_it_could_not_store() {
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("")).await;
    let mut database = app.dir.database().await;
    let fill = "create function full_disk() returns trigger language plpgsql as $$ begin
                    raise disk_full using message = 'No space left on device'; end $$;
                create trigger full_disk before insert on observations execute function full_disk()";
    sqlx::raw_sql(fill).execute(&mut database).await.unwrap();
    let job = start(&app, 2).await;
    says(&app, &job, "database", "No space left on device").await;
    // Long enough for a reaper to act, had the lease run out.
    let expire = "update leases set expires_at = now();
                  select pg_sleep_until(greatest(pg_postmaster_start_time() + '8s', now()) + '2s')";
    sqlx::raw_sql(expire).execute(&mut database).await.unwrap();
    sqlx::raw_sql("drop trigger full_disk on observations").execute(&mut database).await.unwrap();
    assert_eq!((&app.succeeded(&job).await["calls"], fake.count()), (&json!(12), 12));
}

#[tokio::test]
async fn behind_other_jobs_or_a_dead_worker() {
    let fake = Fake::start().await;
    fake.script(|_| Act::Slow(Duration::from_secs(600)));
    let mut app = App::with_config(&fake.config("max_concurrency = 1")).await;
    let dataset = app.dataset(made_up::csv(1, 2)).await;
    let mut request = baseline_job(&dataset, "fake/m", 1);
    request["reuse"] = json!(true);
    let first = app.start_job(request.clone()).await;
    fake.reached(1).await;
    let same = app.start_job(request).await;
    let mut others = Vec::new();
    for _ in 0..16 {
        others.push(app.start_job(baseline_job(&dataset, "fake/m", 1)).await);
    }
    says(&app, &same, "busy", "the same questions").await;
    says(&app, &others[0], "busy", "max_concurrency").await;
    says(&app, &others[15], "busy", "earlier jobs").await;

    app.server.stop(Signal::KILL).await;
    app.restart().await;
    until("it is silent", async || {
        (app.read(&first).await["reason"]["code"] == "no_worker").then_some(())
    })
    .await;
}

#[tokio::test]
async fn mostly_unusable_replies_pause_a_job_early_and_never_let_it_succeed_with_nothing() {
    let fake = Fake::start().await;
    // Never twenty in a row: every tenth call has an answer.
    fake.script(|call| match call.number % 10 == 0 || unit_hash(call.number) < 0.22 {
        true => Act::Answer,
        false => Act::Say("Sure!".into()),
    });
    let app = App::with_config(&fake.config("max_concurrency = 1")).await;
    let job = async |packages, others: &[Value]| {
        let mut request = baseline_job(&app.dataset(made_up::csv(packages, 4)).await, "fake/m", 30);
        request["predictors"].as_array_mut().unwrap().extend_from_slice(others);
        app.stopped(&app.start_job(request).await).await
    };
    let paused = job(100, &[]).await;
    assert_eq!(
        json!([paused["status"], paused["reason"]["code"]]),
        json!(["paused", "unusable_replies"])
    );
    assert!(number(&paused["calls"]) < 2_000.0, "{paused}");

    let failed = job(2, &[]).await;
    assert!(failed["status"] == "failed" && number(&failed["progress"]["done"]) > 0.0, "{failed}");
    let beside = job(2, &[json!({"kind": "length"})]).await;
    assert_eq!(beside["status"], "succeeded");
    assert!(text(&beside["warnings"][0]).starts_with("baseline: No package could be scored"));
}

#[tokio::test]
async fn event_streams_are_limited_and_share_one_reader() {
    let fake = Fake::start().await;
    fake.script(|_| Act::Slow(Duration::from_secs(600)));
    let app = App::with_config(&fake.config("")).await;
    let job = start(&app, 1).await;
    let open = async || app.request(Method::GET, &format!("{job}/events")).send().await.unwrap();
    let mut streams = Vec::new();
    for _ in 0..copycast::limits::EVENT_STREAMS {
        streams.push(open().await.error_for_status().unwrap());
    }
    app.get(&format!("{job}/events")).await.refused(429, "256 event streams");
    streams.pop();
    until("there is room", async || (open().await.status() == 200).then_some(())).await;

    // With the table locked, each reader of the job holds one connection.
    let mut database = app.dir.database().await;
    sqlx::raw_sql("begin; lock jobs; select pg_sleep(1.5)").execute(&mut database).await.unwrap();
    let readers = "select count(*) from pg_stat_activity
                   where wait_event_type = 'Lock' and query like '%as \"reason: _\"%'";
    let readers: i64 = sqlx::query_scalar(readers).fetch_one(&mut database).await.unwrap();
    assert_eq!(readers, 1);
    drop(database);

    app.post(&format!("{job}/cancel"), json!({})).await.json(200);
    for stream in streams {
        let events = stream.text().await.unwrap();
        assert!(events.trim().lines().last().unwrap().contains("\"status\":\"cancelled\""));
    }
}

#[tokio::test]
async fn a_wait_that_the_provider_asked_for_says_when_it_ends() {
    let fake = Fake::start().await;
    fake.script(|_| Act::rate_limited("retry-after", "600"));
    let app = App::with_config(&fake.config("")).await;
    let started = Utc::now();
    // The first job is told so itself, and the second finds the provider cooling down.
    for packages in [1, 2] {
        let job = start(&app, packages).await;
        let reason = says(&app, &job, "rate_limited", "a wait until ").await;
        let end = text(&reason["message"]).rsplit(' ').next().unwrap().trim_end_matches('.');
        let asked = end.parse::<DateTime<Utc>>().unwrap() - Duration::from_secs(600);
        assert!((started - Duration::from_secs(1)..=Utc::now()).contains(&asked), "{reason}");
    }
}
