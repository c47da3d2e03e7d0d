//! Input that is wrong or too large gets a 4xx that names it.

use std::io::Write;

use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::exports::{fixture, gzip};
use crate::support::app::{DataDir, SERVE, send};
use crate::support::{App, Fake, made_up, text, until};

#[tokio::test]
async fn bad_fields_are_refused_by_name() {
    let app = App::with_config(&Fake::start().await.config("")).await;
    let dataset = app.dataset(made_up::csv(400, 3)).await;
    let model = |draws: i32| json!({"kind": "panel", "model": "fake/m", "draws": draws});
    let huge: Vec<_> = (0..9)
        .map(|n| json!({"kind": "panel", "model": "fake/m", "draws": 100, "name": n.to_string()}))
        .collect();
    let persona = |n: usize| json!({"id": n.to_string(), "description": "Reads"});
    for (path, body, field, cause) in [
        ("rankings", json!({"variants": ["One"]}), "variants", "2 to 100"),
        ("rankings", json!({"variants": vec!["One"; 101]}), "variants", "2 to 100"),
        ("rankings", json!({"variants": ["One", " \u{a0}"]}), "variants[1].text", "blank"),
        ("rankings", json!({"variants": ["One", "T\0wo"]}), "variants[1].text", "NUL"),
        (
            "rankings",
            json!({"variants": ["One", "x".repeat(2_001)]}),
            "variants[1].text",
            "2000 characters",
        ),
        (
            "rankings",
            json!({"variants": ["One", {"text": "Two", "impressions": 5, "clicks": 6}]}),
            "variants[1].clicks",
            "exceed",
        ),
        (
            "rankings",
            json!({"variants": ["One", {"text": "Two", "impressions": -5, "clicks": 0}]}),
            "variants[1].impressions",
            "-5",
        ),
        (
            "rankings",
            json!({"variants": ["One", {"text": "Two", "views": 5}]}),
            "variants[1].views",
            "unknown field",
        ),
        ("rankings", json!({"variants": ["One", "Two"], "colour": 1}), "colour", "unknown field"),
        (
            "rankings",
            json!({"variants": ["One", "Two"], "predictor": {"kind": "length", "url": "x"}}),
            "predictor",
            "`url`",
        ),
        (
            "rankings",
            json!({"variants": ["One", "Two"], "predictor": model(101)}),
            "predictor.draws",
            "1 to 100",
        ),
        (
            "rankings",
            json!({"variants": ["One", "Two"], "predictor": model(-1)}),
            "predictor",
            "draws",
        ),
        (
            "rankings",
            json!({"variants": ["One", "Two"], "predictor": {"kind": "panel", "model": "none/m"}}),
            "predictor.model",
            "no provider",
        ),
        ("jobs", json!({"dataset_id": dataset, "resamples": 100_001}), "resamples", "100000"),
        ("jobs", json!({"dataset_id": dataset, "max_cost_usd": -1}), "max_cost_usd", "from 0"),
        (
            "jobs",
            json!({"dataset_id": dataset, "screen": "all", "predictors": huge}),
            "predictors",
            "limit of 10000000",
        ),
        (
            "panels",
            json!({"personas": (0..101).map(persona).collect::<Vec<_>>()}),
            "personas",
            "1 to 100",
        ),
        ("panels", json!({"personas": [{"id": "a", "likes": ["\0"]}]}), "personas[0].likes", "NUL"),
    ] {
        assert_eq!(
            app.post(&format!("/v1/{path}"), body).await.refused(422, cause)["field"],
            field
        );
    }
    send(app.request(Method::POST, "/v1/rankings").body("{\"variants\": ["))
        .await
        .refused(400, "JSON");
    app.get("/v1/jobs?limit=1001").await.refused(422, "1 to 1000");
    app.get("/v1/results?model=%00").await.refused(422, "NUL");
    app.get("/v2").await.refused(404, "/docs");
    app.delete("/v1/jobs").await.refused(405, "Allow");
}

/// Sends a request's head, and none of its body.
async fn begin(app: &App, path: &str, length: u64) -> TcpStream {
    let mut stream = TcpStream::connect(app.url.trim_start_matches("http://")).await.unwrap();
    let head = format!(
        "POST {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n"
    );
    stream.write_all(head.as_bytes()).await.unwrap();
    stream
}

#[tokio::test]
async fn what_is_too_large_is_refused_within_a_gigabyte_of_memory() {
    let dir = DataDir::new("encoder_dir = 'none'");
    let serve = dir.command(&SERVE);
    let app = App::run(dir, serve).await;
    for (path, length, limit) in
        [("/v1/rankings", 3 << 20, "2 MiB"), ("/v1/datasets", 129 << 20, "128 MiB")]
    {
        let mut answer = String::new();
        begin(&app, path, length).await.read_to_string(&mut answer).await.unwrap();
        assert!(answer.starts_with("HTTP/1.1 413") && answer.contains(limit), "{answer}");
    }
    let repeated = |piece: &[u8], mebibytes: usize| {
        gzip(piece.repeat((1 << 20) / piece.len())).repeat(mebibytes)
    };
    let header =
        gzip("test_id,headline,impressions,clicks\n".to_owned() + &"a,b,1,1\n".repeat(10_000));
    let mut workbook = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    workbook
        .start_file(
            "xl/sharedStrings.xml",
            zip::write::SimpleFileOptions::default().compression_level(Some(1)),
        )
        .unwrap();
    (0..260).for_each(|_| workbook.write_all(&vec![b' '; 1 << 20]).unwrap());
    let fields: String = (0..990).map(|n| format!("\"f{n}\": 1, ")).collect();
    let variants = format!("\"variants\": [{}{{}}]", "{},".repeat(100_000));
    let mut sheets = rust_xlsxwriter::Workbook::new();
    (0..201).for_each(|_| _ = sheets.add_worksheet());
    for (file, limit) in [
        (fixture("ten-sheets.xlsx"), "256 MiB"),
        (sheets.save_to_buffer().unwrap(), "200 sheets"),
        (format!("{{{fields}{variants}}}").into_bytes(), "30000000 cells"),
        (format!("{{\"text\": \"{}\", {variants}}}", "a".repeat(9_000)).into_bytes(), "256 MiB"),
        (repeated(b"a", 4_000), "256 MiB"),
        (workbook.finish().unwrap().into_inner(), "256 MiB"),
        ([header.clone(), repeated(b",", 200)].concat(), "30000000 cells"),
        ([header, repeated(b"a,b,1,1\n", 9)].concat(), "1000000 rows"),
        ([gzip("[{}"), repeated(b",{}", 200), gzip("]")].concat(), "cells"),
        (
            format!("test_id,headline,impressions,clicks{}\n", ",x".repeat(1_000)).into_bytes(),
            "1000 columns",
        ),
    ] {
        app.upload("", file).await.refused(413, limit);
    }
    // Each of these parts is within the limits.
    let part = |test: usize| {
        let rows = format!("test_id,headline,impressions,clicks\n{test},A,9,1\n");
        Part::bytes(gzip(rows + &"note\n".repeat(400_000))).file_name("part.csv.gz")
    };
    let form = (0..3).fold(Form::new(), |form, test| form.part("file", part(test)));
    send(app.request(Method::POST, "/v1/datasets").multipart(form))
        .await
        .refused(413, "1000000 rows");
    app.upload("", made_up::csv(1, 101)).await.refused(422, "limit of 100");
    if let Ok(status) = std::fs::read_to_string(format!("/proc/{}/status", app.server.child.id())) {
        let peak = status.lines().find_map(|line| {
            line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<u64>().ok()
        });
        assert!(peak.unwrap() < 1 << 20, "{peak:?} kB");
    }
}

#[tokio::test]
async fn overload_gets_429_or_503_with_retry_after_while_healthz_answers() {
    let app = App::start().await;
    for (path, status) in [("/v1/rankings", 429), ("/v1/datasets", 503)] {
        // Requests whose bodies never come hold their places, until there is none left.
        let mut waiting = Vec::new();
        let refused = until("it is overloaded", async || {
            assert!(waiting.len() < 900);
            for _ in 0..50 {
                waiting.push(begin(&app, path, 100).await);
            }
            Some(app.upload("", "").await).filter(|answer| answer.status == status)
        })
        .await;
        assert!(
            refused.headers.contains_key("retry-after")
                && !text(&refused.json(status)["detail"]).is_empty()
        );
        assert_eq!(app.get("/healthz").await.status, 200);
        drop(waiting);
        until("it has recovered", async || (app.upload("", "").await.status == 422).then_some(()))
            .await;
    }
}
