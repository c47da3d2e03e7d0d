//! What users stored with release 0.1 must open, whole, in every later one. Never edit the fixtures:
//! a later release adds its own.

use std::io::Read;

use serde_json::{Value, json};

use crate::statistics::assert_matches;
use crate::support::app::{DataDir, SERVE, stdout};
use crate::support::{App, assert_near, items, number};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/release-0.1");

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

#[tokio::test]
async fn its_database_and_trained_ranker_open() {
    let owner = App::start().await;
    sqlx::raw_sql("create database released")
        .execute(&mut owner.dir.database().await)
        .await
        .unwrap();
    let url = owner.dir.database_url().replace("/postgres?", "/released?");
    let mut dump = String::new();
    flate2::read::GzDecoder::new(
        std::fs::File::open(format!("{FIXTURES}/database.sql.gz")).unwrap(),
    )
    .read_to_string(&mut dump)
    .unwrap();
    sqlx::raw_sql(sqlx::AssertSqlSafe(dump))
        .execute(&sqlx::PgPool::connect(&url).await.unwrap())
        .await
        .unwrap();
    let dir = DataDir::new("");
    let mut serve = dir.command(&SERVE);
    serve.env("DATABASE_URL", url);
    let app = App::run(dir, serve).await;

    let answers: Value =
        serde_json::from_slice(&std::fs::read(format!("{FIXTURES}/answers.json")).unwrap())
            .unwrap();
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
        assert_near(&now["score"], number(&then["score"]), 2e-3);
    }
}

#[tokio::test]
async fn its_bundle_verifies() {
    let said =
        stdout(DataDir::new("").command(&["verify", &format!("{FIXTURES}/bundle.zip")])).await;
    assert!(said.starts_with("Verified"));
}
