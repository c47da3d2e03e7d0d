//! Writes the fixtures that `released` opens. It is run once for each release.

use std::io::Write;

use serde_json::{Map, Value, json};

use crate::released::fixture;
use crate::support::app::output;
use crate::support::{App, Fake, made_up, text};

/// Stores one of everything, and returns the paths that show it.
async fn store_everything(app: &App) -> (Vec<String>, String) {
    let history = include_str!("../../examples/made-up-history.csv");
    let history = app.dataset(history.lines().take(13).collect::<Vec<_>>().join("\n")).await;
    let tests = app.dataset(made_up::csv(14, 2)).await;
    let ranker = json!({"kind": "ranker", "ranker_id": app.train(&tests).await["id"]});
    let panel = json!({"kind": "panel", "model": "fake/priced", "draws": 1});
    let baseline = json!({"kind": "baseline", "model": "fake/priced", "draws": 2});
    let job = json!({"dataset_id": tests, "name": "Pilot", "screen": "all", "resamples": 200,
                     "predictors": [ranker, baseline, {"kind": "length"}]});
    let job = app.start_job(job).await;
    app.succeeded(&job).await;

    let texts = ["Sow now", "3 seeds to sow now"];
    app.rank(json!({"variants": texts, "predictor": panel})).await;
    app.rank(json!({"variants": texts, "predictor": ranker, "explain": true})).await;
    for clicks in [55, 200] {
        let start = json!({"variants": texts, "predictor": {"kind": "length"}});
        let test = app.post("/v1/experiments", start).await.json(201);
        let counts = json!({"variants": [{"index": 0, "impressions": 2_000, "clicks": 50},
                                         {"index": 1, "impressions": 2_000, "clicks": clicks}]});
        app.post(&format!("/v1/experiments/{}/counts", text(&test["id"])), counts).await.json(200);
    }
    let lists = "rankings datasets packages rankers jobs experiments track-records results";
    let mut paths: Vec<_> = lists.split(' ').map(|list| format!("/v1/{list}")).collect();
    paths.extend(["metrics", "observations"].map(|resource| format!("{job}/{resource}")));
    paths.push(format!("/v1/datasets/{}/sends", text(&history)));
    (paths, job)
}

#[tokio::test]
#[ignore = "writes the fixtures of a new release"]
async fn write() {
    let release = concat!(env!("CARGO_PKG_VERSION_MAJOR"), ".", env!("CARGO_PKG_VERSION_MINOR"));
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("")).await;
    let (paths, job) = store_everything(&app).await;
    let mut answers = Map::new();
    for path in paths {
        answers.insert(path.clone(), app.read(&path).await);
    }
    let bundle = app.get(&format!("{job}/bundle")).await.bytes;

    let mut dump = std::process::Command::new("pg_dump");
    dump.args(["--inserts", "--no-owner", &app.dir.database_url()]);
    let dump = output(dump).await;
    assert!(dump.status.success());
    // Lines that start with a backslash are for psql, and the tests load the dump without it.
    let sql = String::from_utf8(dump.stdout).unwrap();
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    for line in sql.lines().filter(|line| !line.starts_with('\\')) {
        writeln!(packed, "{line}").unwrap();
    }

    std::fs::create_dir(fixture(release, "")).expect("a release's fixtures are never replaced");
    for (name, bytes) in [
        ("answers.json", Value::from(answers).to_string().into_bytes()),
        ("bundle.zip", bundle),
        ("database.sql.gz", packed.finish().unwrap()),
    ] {
        std::fs::write(fixture(release, name), bytes).unwrap();
    }
}
