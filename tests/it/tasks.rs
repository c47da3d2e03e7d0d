//! How work ends, and what becomes of the work that release 0.1 left unfinished.

use std::io::Read;

use reqwest::Method;
use rustix::process::Signal;
use serde_json::{Value, json};
use sqlx::PgPool;

use crate::support::app::{DataDir, SERVE, send};
use crate::support::fake::reply;
use crate::support::{Act, App, Fake, items, made_up, text, until};

/// A database that outlives the processes on it, with the service that keeps its cluster running.
async fn outside_database() -> (App, String, PgPool) {
    let owner = App::start().await;
    sqlx::raw_sql("create database other").execute(&mut owner.dir.database().await).await.unwrap();
    let url = owner.dir.database_url().replace("/postgres?", "/other?");
    let pool = PgPool::connect(&url).await.unwrap();
    (owner, url, pool)
}

async fn serve(url: &str, config: &str) -> App {
    let dir = DataDir::new(config);
    let mut command = dir.command(&SERVE);
    command.env("DATABASE_URL", url);
    App::run(dir, command).await
}

async fn holds(pool: &PgPool, condition: &'static str) {
    until(condition, async || {
        sqlx::query_scalar::<_, bool>(condition).fetch_one(pool).await.unwrap().then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_ranking_is_completed_without_being_read() {
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("")).await;
    let request =
        json!({"variants": ["One", "Two"], "predictor": {"kind": "baseline", "model": "fake/m"}});
    let post = app.request(Method::POST, "/v1/rankings").header("prefer", "wait=0").json(&request);
    let id = send(post).await.json(202)["job_id"].clone();
    app.succeeded(&format!("/v1/jobs/{}", text(&id))).await;
    let stored = sqlx::query_scalar::<_, Value>("select result from rankings");
    let stored = stored.fetch_one(&mut app.dir.database().await).await.unwrap();
    assert!(stored["status"] == "succeeded" && items(&stored["variants"]).len() == 2);
}

#[tokio::test]
async fn a_ranking_with_a_refused_text_names_it_and_fails_with_its_job() {
    let fake = Fake::start().await;
    fake.script(|call| {
        let mut body = reply(call, &call.answer(), "fake-1");
        if call.headlines()[0].contains("bomb") {
            body["choices"][0]["message"] =
                json!({"content": null, "refusal": "I cannot rate that."});
        }
        Act::Raw(200, Vec::new(), body)
    });
    let app = App::with_config(&fake.config("")).await;
    let variants = ["Sow peas", "Make a seed bomb", "Sow kale", "Bath bombs"];
    let request =
        json!({"variants": variants, "predictor": {"kind": "baseline", "model": "fake/m"}});
    let words = "\"Make a seed bomb\" and \"Bath bombs\" were usable. The last was refused: I cannot rate that.";
    app.post("/v1/rankings", request).await.refused(502, words);
    let ranking = app.all("/v1/rankings", 5).await.remove(0);
    let job = app.read(&format!("/v1/jobs/{}", text(&ranking["job_id"]))).await;
    assert_eq!(json!([job["status"], job["reason"]]), json!(["failed", ranking["reason"]]));
    assert_eq!(ranking["status"], "failed");
}

#[tokio::test]
async fn a_task_whose_workers_keep_dying_pauses_its_job() {
    let (_owner, url, pool) = outside_database().await;
    let mut app = serve(&url, "encoder_dir = '/nonexistent'").await;
    let request = json!({"dataset_id": app.dataset(made_up::csv(12, 2)).await});
    let job =
        format!("/v1/jobs/{}", text(&app.post("/v1/rankers", request).await.json(202)["job_id"]));
    assert_eq!(app.stopped(&job).await["reason"]["code"], "encoder_unavailable");
    // The lock keeps the task from finishing before its worker is killed.
    let mut lock = pool.begin().await.unwrap();
    sqlx::raw_sql("lock job_packages").execute(&mut *lock).await.unwrap();
    app.post(&format!("{job}/resume"), json!({})).await.json(200);
    for _ in 0..3 {
        let held = "select exists(select from tasks join leases on leases.id = lease_id
                                  where expires_at > now())";
        holds(&pool, held).await;
        app.server.stop(Signal::KILL).await;
        sqlx::raw_sql("update leases set expires_at = now()").execute(&pool).await.unwrap();
        app = serve(&url, "").await;
    }
    let paused = app.stopped(&job).await;
    assert_eq!(
        json!([paused["status"], paused["reason"]["code"]]),
        json!(["paused", "workers_died"])
    );
    drop(lock);
    app.post(&format!("{job}/resume"), json!({})).await.json(200);
    app.succeeded(&job).await;
}

#[tokio::test]
async fn a_ranker_that_was_upgraded_or_deleted_does_not_fail_paid_predictors() {
    let fake = Fake::start().await;
    let mut app =
        App::with_config(&format!("encoder_dir = '/nonexistent'\n{}", fake.config(""))).await;
    let predictors = json!([{"kind": "ranker"}, {"kind": "baseline", "model": "fake/priced"}]);
    let request = json!({"dataset_id": app.dataset(made_up::csv(5, 2)).await, "predictors": predictors, "screen": "all"});
    let (mut database, mut jobs) = (app.dir.database().await, Vec::new());
    for (field, value, warning, scored) in [
        ("ranker_hash", "older", "built-in ranker has changed", 5),
        ("ranker_id", "00000000-0000-0000-0000-000000000001", "no trained ranker", 0),
    ] {
        let job = app.start_job(request.clone()).await;
        let mut paused = app.stopped(&job).await;
        paused["spec"]["predictors"][0][field] = json!(value);
        let change = sqlx::query("update jobs set spec = $1::json where id = $2::uuid");
        let change = change.bind(paused["spec"].to_string()).bind(text(&paused["id"]));
        change.execute(&mut database).await.unwrap();
        jobs.push((job, warning, scored));
    }
    app.reconfigure(&fake.config("")).await;
    for (job, warning, scored) in jobs {
        app.post(&format!("{job}/resume"), json!({})).await.json(200);
        assert!(text(&app.succeeded(&job).await["warnings"][0]).contains(warning));
        let metrics = app.read(&format!("{job}/metrics")).await;
        assert_eq!(
            json!([0, 1].map(|at| &metrics["predictors"][at]["top1"]["n"])),
            json!([scored, 5])
        );
    }
    assert_eq!(fake.count(), 300);
}

/// Release 0.1 made this database from made-up tests, with a model server at `MADE_AT`. It holds a
/// finished job with four predictors; a job at its call cap; a scoring job and a training job that
/// found no encoder; and rankings that are unread, failed, and at a cap.
async fn left_by_0_1(config: &str) -> (App, App, Vec<Value>) {
    let (owner, url, pool) = outside_database().await;
    let path =
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/unfinished-0.1/database.sql.gz");
    let mut dump = String::new();
    flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap())
        .read_to_string(&mut dump)
        .unwrap();
    sqlx::raw_sql(sqlx::AssertSqlSafe(dump)).execute(&pool).await.unwrap();
    let app = serve(&url, config).await;
    let mut jobs = app.all("/v1/jobs", 10).await;
    jobs.reverse();
    (app, owner, jobs)
}
const MADE_AT: &str = "http://127.0.0.1:18471";

#[tokio::test]
async fn the_unfinished_work_of_release_0_1_runs_to_its_end() {
    let fake = Fake::start().await;
    let (app, _owner, jobs) = left_by_0_1(&fake.config("")).await;
    let path = |job: &Value| format!("/v1/jobs/{}", text(&job["id"]));
    for job in jobs.iter().filter(|job| job["status"] == "paused") {
        app.post(&format!("{}/resume", path(job)), json!({"max_calls": 100})).await.json(200);
        let progress = app.succeeded(&path(job)).await["progress"].clone();
        assert_eq!(progress["done"], progress["total"], "{job}");
    }
    // The job with seed 1000 had made 9 of its 48 calls, and the ranking 1 of its 4.
    let seeds = |range: std::ops::Range<i64>| {
        fake.calls().iter().filter(|call| range.contains(&call.seed.unwrap())).count()
    };
    assert_eq!((seeds(1_000..1_002), seeds(42..44), fake.count()), (39, 3, 42));
    let warnings = app.read(&path(&jobs[1])).await["warnings"].clone();
    assert!(
        text(&warnings[0]).ends_with("fake-1, fake:1.")
            && text(&warnings[1]).contains("another URL")
    );

    let statuses = ["succeeded", "failed", "succeeded"];
    for (ranking, status) in app.all("/v1/rankings", 10).await.iter().zip(statuses) {
        let job = app.stopped(&format!("/v1/jobs/{}", text(&ranking["job_id"]))).await;
        assert_eq!(json!([ranking["status"], job["status"]]), json!([status, status]));
        assert_eq!(items(&ranking["variants"]).is_empty(), status == "failed");
    }
}

#[tokio::test]
async fn the_answers_that_release_0_1_paid_for_are_reused_under_any_token_cap() {
    let fake = Fake::start().await;
    let config = fake.config("").replace(&fake.url, MADE_AT) + "max_output_tokens = 999\n";
    let (app, _owner, jobs) = left_by_0_1(&config).await;
    let predictor = |frozen: &Value| {
        let model =
            format!("{}/{}", text(&frozen["model"]["provider"]), text(&frozen["model"]["name"]));
        json!({"kind": frozen["kind"], "name": frozen["name"], "model": model, "draws": 2})
    };
    let spec = &jobs[0]["spec"];
    let predictors: Vec<_> = items(&spec["predictors"]).iter().map(predictor).collect();
    // With no calls allowed, nothing is sent to that address.
    let request = json!({"dataset_id": spec["dataset"]["id"], "predictors": predictors, "screen": "all", "max_calls": 0});
    assert_eq!(app.succeeded(&app.start_job(request).await).await["progress"]["reused"], 192);
}
