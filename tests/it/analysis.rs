//! The analysis, the report, the bundle and the exports of a job.

use std::io::{Cursor, Read, Write};

use copycast::download::sha256;
use serde_json::{Value, json};

use crate::support::app::{output, stdout};
use crate::support::{App, Fake, items, made_up, number, text};

const HOSTILE: &str = "=HYPERLINK(\"x\")<script>alert(1)</script>";

async fn studied(fake: &Fake) -> (App, String) {
    let app = App::with_config(&fake.config("")).await;
    let mut rows = made_up::rows(40, 3);
    // The clearest result of all, which the longest text loses.
    let unappealing = (1..).map(|n| HOSTILE.repeat(n)).find(|text| made_up::appeal(text) < 0.2);
    (rows[0].text, rows[0].clicks) = (unappealing.unwrap(), 0);
    rows[1].clicks = 3_000;
    let dataset =
        app.upload("name=%3Cb%3EMay", made_up::csv_of(&rows)).await.json(201)["id"].clone();
    let predictors = json!([
        {"kind": "length", "name": "<i>long"},
        {"kind": "column", "column": "appeal"},
        {"kind": "panel", "model": "fake/priced"},
        {"kind": "listwise", "model": "gemini/gemini-3.1-flash-lite", "draws": 9},
    ]);
    let job = app.evaluate(&dataset, predictors).await;
    (app, job)
}

#[tokio::test]
async fn the_analysis_makes_no_call_and_says_what_it_lacks() {
    let fake = Fake::start().await;
    let (app, job) = studied(&fake).await;
    let calls = fake.count();
    let analysis = app.read(&format!("{job}/analysis")).await;
    let sizes = [
        "/rq1/gaps",
        "/rq2",
        "/rq3/pooling",
        "/rq3/personas",
        "/rq3/seed_stability",
        "/sensitivity",
        "/draws",
        "/ctr_gain",
        "/unavailable",
    ];
    assert_eq!(
        sizes.map(|path| items(analysis.pointer(path).unwrap()).len()),
        [6, 4, 6, 10, 2, 5, 2, 4, 0]
    );
    assert_eq!(
        analysis["rq1"]["predictors"],
        app.read(&format!("{job}/metrics")).await["predictors"]
    );
    let borda = app.read(&format!("{job}/metrics?aggregation=borda")).await;
    assert_eq!(
        borda["predictors"][2]["kendall_tau_b"],
        analysis["rq3"]["pooling"][4]["kendall_tau_b"]
    );
    assert!(number(&analysis["ctr_gain"][1]["relative"]["ci95"][0]) > 0.1);
    assert_eq!(analysis["rq3"]["predictors"][3]["replies"], 40 * 9);

    let dataset = &app.read(&job).await["spec"]["dataset"]["id"];
    let narrow = app.start_job(json!({"dataset_id": dataset, "predictors": [{"kind": "panel", "model": "fake/priced"}]})).await;
    app.succeeded(&narrow).await;
    let analysis = app.read(&format!("{narrow}/analysis")).await;
    assert_eq!(
        (&analysis["rq2"], &analysis["unavailable"][0]["needs_screen"]),
        (&Value::Null, &json!("all"))
    );
    assert_eq!(fake.count(), calls);

    for (query, rows) in [
        ("", 5),
        ("kind=panel", 2),
        ("model=gemini/gemini-3.1-flash-lite", 1),
        ("kind=length&model=fake/priced", 0),
    ] {
        assert_eq!(app.all(&format!("/v1/results?{query}"), 1).await.len(), rows, "{query}");
    }
}

#[tokio::test]
async fn users_text_stays_text_in_the_report_and_the_spreadsheet() {
    let (app, job) = studied(&Fake::start().await).await;
    let report = app.get(&format!("{job}/report")).await;
    assert!(
        report.headers["content-security-policy"]
            .to_str()
            .unwrap()
            .starts_with("default-src 'none'")
    );
    let report = report.text();
    assert!(
        ["(the uploaded column “appeal”) works here", "alert(1)", "<svg"]
            .iter()
            .all(|part| report.contains(part))
    );
    assert!(["<script", "<i>", "<b>", "http", "NaN"].iter().all(|absent| !report.contains(absent)));

    let scores = app.get(&format!("{job}/scores")).await.text();
    assert!(scores.contains(",\"'=HYPERLINK(") && scores.lines().count() == 121);
    assert_eq!(
        app.upload("", scores).await.json(201)["audit"]["columns"]["scores"],
        json!(["<i>long", "column", "panel", "listwise"])
    );
}

/// The bundle with the first `from` in one file changed, and with the manifest made to agree.
fn forged(bundle: &[u8], name: &str, from: &str, to: &str, rehash: bool) -> Vec<u8> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bundle)).unwrap();
    let mut forged = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut hashes = [String::new(), String::new()];
    for index in 0..archive.len() {
        let (mut file, mut content) = (archive.by_index(index).unwrap(), String::new());
        file.read_to_string(&mut content).unwrap();
        let file_name = file.name().unwrap().to_string();
        if file_name == name {
            let changed = content.replacen(from, to, 1);
            hashes = [&content, &changed].map(|content| sha256(content.as_bytes()).unwrap());
            assert_ne!(content, changed, "{from}");
            content = changed;
        } else if file_name == "manifest.json" && rehash {
            content = content.replace(&hashes[0], &hashes[1]);
        }
        forged.start_file(file_name, zip::write::SimpleFileOptions::default()).unwrap();
        forged.write_all(content.as_bytes()).unwrap();
    }
    forged.finish().unwrap().into_inner()
}

#[tokio::test]
async fn a_bundle_verifies_without_a_database_and_any_change_fails() {
    let (app, job) = studied(&Fake::start().await).await;
    let bundle = app.get(&format!("{job}/bundle")).await.bytes;
    let elsewhere = crate::support::app::DataDir::new("");
    elsewhere.write("study.zip", &bundle);
    let verified: Value =
        serde_json::from_str(&stdout(elsewhere.command(&["verify", "study.zip", "--json"])).await)
            .unwrap();
    assert!(job.ends_with(text(&verified["job_id"])) && number(&verified["numbers"]) > 1_000.0);
    assert!(!elsewhere.path().join("postgres").exists());

    for (name, from, to, rehash, cause) in [
        ("metrics.json", "\"n\": 40", "\"n\": 41", false, "does not match its hash"),
        ("metrics.json", "\"n\": 40", "\"n\": 41", true, "recomputes as 40"),
        ("metrics.json", "\"partial\": false,", "", true, "partial is missing"),
        ("metrics.json", "\"left_out\": 0,", "", true, "left_out is missing"),
        ("metrics.json", "{", "{\"best\": 1,", true, "best is no result"),
        ("analysis.json", "\"blends\": [],", "", true, "blends is missing"),
        ("packages.jsonl", "\"story\":", "\"tale\":", true, "stories do not follow"),
        ("analysis.json", "\"true_logit_sd\": 0.", "\"true_logit_sd\": 1.", true, "true_logit_sd"),
        (
            "observations.jsonl",
            "{\\\"click_intent\\\":0.",
            "{\\\"click_intent\\\":0.0",
            true,
            "should be",
        ),
        ("observations.jsonl", "\"input_tokens\":100", "\"input_tokens\":1", true, "cost"),
        ("observations.jsonl", "\"draw\":1,", "\"draw\":0,", true, "twice"),
        ("packages.jsonl", "\"clicks\":1", "\"clicks\":2", true, "not those of the spec"),
        ("spec.json", "\"threshold\": 0.1", "\"threshold\": 0.2", true, "threshold"),
        ("scores.csv", ",0.", ",1.", true, "scores.csv"),
    ] {
        elsewhere.write("forged.zip", forged(&bundle, name, from, to, rehash));
        let ended = output(elsewhere.command(&["verify", "forged.zip"])).await;
        let said = String::from_utf8_lossy(&ended.stderr);
        assert!(ended.status.code() == Some(1) && said.contains(cause), "{name}: {said}");
    }
}
