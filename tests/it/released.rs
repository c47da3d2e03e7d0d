//! What users stored with a release must open, whole, in every later one. Never edit the fixtures:
//! each release adds its own.

use std::io::Read;

use serde_json::{Value, json};

use crate::statistics::assert_matches;
use crate::support::app::{DataDir, SERVE, output, stdout};
use crate::support::{App, assert_near, items, number};

const RELEASES: [&str; 2] = ["0.1", "0.2"];

pub fn fixture(release: &str, name: &str) -> String {
    format!("{}/tests/fixtures/release-{release}/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// Every field that was there still is, with the same value.
fn assert_kept(now: &Value, then: &Value, path: &str) {
    match then {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(name, value)| assert_kept(&now[name], value, &format!("{path}/{name}"))),
        Value::Array(all) => {
            assert_eq!(items(now).len(), all.len(), "{path}");
            all.iter().enumerate().for_each(|(at, value)| assert_kept(&now[at], value, path));
        }
        Value::Number(_) => assert_matches(now, then, 1e-9, path),
        _ => assert_eq!(now, then, "{path}"),
    }
}

/// A cluster whose database `released` is as that release left it, and that database's URL.
async fn released_database(release: &str) -> (App, String) {
    let owner = App::start().await;
    let create = sqlx::raw_sql("create database released");
    create.execute(&mut owner.dir.database().await).await.unwrap();
    let url = owner.dir.database_url().replace("/postgres?", "/released?");
    let (file, mut dump) =
        (std::fs::File::open(fixture(release, "database.sql.gz")), String::new());
    flate2::read::GzDecoder::new(file.unwrap()).read_to_string(&mut dump).unwrap();
    execute(&url, dump).await;
    (owner, url)
}

async fn execute(url: &str, sql: String) {
    let database = sqlx::PgPool::connect(url).await.unwrap();
    sqlx::raw_sql(sqlx::AssertSqlSafe(sql)).execute(&database).await.unwrap();
}

async fn serve_on(url: &str) -> App {
    let dir = DataDir::new("");
    let mut serve = dir.command(&SERVE);
    serve.env("DATABASE_URL", url);
    App::run(dir, serve).await
}

#[tokio::test]
async fn each_releases_database_and_trained_ranker_open() {
    for release in RELEASES {
        let (_owner, url) = released_database(release).await;
        assert_answers_as_it_did(release, &serve_on(&url).await).await;
    }
}

#[tokio::test]
async fn a_dump_made_by_the_first_releases_documented_command_is_restored() {
    let ((owner, _), dir) = (released_database("0.1").await, DataDir::new(""));
    let mut dump = std::process::Command::new("pg_dump");
    dump.arg("-h").arg(owner.dir.path().join("postgres"));
    dump.args(["-U", "copycast", "-Fc", "released"]);
    dir.write("copycast.dump", output(dump).await.stdout);
    stdout(dir.command(&["restore", "copycast.dump"])).await;
    let serve = dir.command(&SERVE);
    assert_answers_as_it_did("0.1", &App::run(dir, serve).await).await;
}

#[tokio::test]
async fn the_first_releases_idempotency_keys_are_kept_unless_their_resource_is_gone() {
    let (_owner, url) = released_database("0.1").await;
    let tables = ["datasets", "jobs", "packages", "panels", "rankers", "rankings"];
    let mut sql = "insert into panels values (gen_random_uuid(), 'made-up', 1, '[]');
                   insert into idempotency_keys values ('test gone', '', gen_random_uuid());"
        .to_owned();
    for table in tables {
        sql += &format!(
            "insert into idempotency_keys select 'test {table}', '', id from {table} limit 1;"
        );
    }
    execute(&url, sql).await;
    let _migrated = serve_on(&url).await;
    let kept = sqlx::query_scalar::<_, String>(
        "select substr(key, 6) from idempotency_keys where key like 'test %' order by key",
    );
    assert_eq!(kept.fetch_all(&sqlx::PgPool::connect(&url).await.unwrap()).await.unwrap(), tables);
}

async fn assert_answers_as_it_did(release: &str, app: &App) {
    let answers: Value =
        serde_json::from_slice(&std::fs::read(fixture(release, "answers.json")).unwrap()).unwrap();
    let answers = answers.as_object().unwrap();
    assert!(answers.len() >= 7);
    for (path, then) in answers {
        assert_kept(&app.read(path).await, then, path);
    }
    let stored = items(&answers["/v1/rankings"]["data"])
        .iter()
        .find(|ranking| ranking["predictor"]["ranker_id"].is_string())
        .unwrap();
    let texts: Vec<_> = items(&stored["variants"]).iter().map(|variant| &variant["text"]).collect();
    let again = app.rank(json!({"variants": texts, "predictor": {"kind": "ranker", "ranker_id": stored["predictor"]["ranker_id"]}})).await;
    for (now, then) in items(&again["variants"]).iter().zip(items(&stored["variants"])) {
        // 0.1 encoded in floats. Scores spread by about 0.3.
        let tolerance = if release == "0.1" { 0.04 } else { 1e-4 };
        assert_near(&now["score"], number(&then["score"]), tolerance);
    }
    let own = json!([{"kind": "ranker", "ranker_id": stored["predictor"]["ranker_id"]}]);
    let job = app.evaluate(&answers["/v1/rankers"]["data"][0]["dataset_id"], own).await;
    let warnings = app.read(&job).await["warnings"].to_string();
    assert_eq!(warnings.contains("near-copies"), release == "0.1", "{warnings}");
}

#[tokio::test]
async fn each_releases_bundle_verifies() {
    for release in RELEASES {
        let bundle = fixture(release, "bundle.zip");
        assert!(
            stdout(DataDir::new("").command(&["verify", &bundle])).await.starts_with("Verified")
        );
    }
}
