//! Choosing encoders, and what is spent on running them. Only the default one is ever downloaded.

use std::time::Duration;

use futures_util::future::join_all;
use reqwest::Method;
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::app::{DataDir, SERVE};
use crate::support::{App, assert_near, items, made_up, number, text, until};

/// How many texts the process has put through a network.
async fn encoded(app: &App) -> usize {
    let metrics = app.get("/metrics").await.text();
    let count = metrics.lines().find_map(|line| line.strip_prefix("copycast_encoded_texts_total "));
    count.map_or(0, |count| count.parse().unwrap())
}

/// A service with an empty cache, whose hub sends 1,000 bytes of any file and then stalls.
async fn with_a_stalling_hub() -> App {
    let hub = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let dir = DataDir::new("");
    let mut serve = dir.command(&SERVE);
    serve.env("HF_ENDPOINT", format!("http://{}", hub.local_addr().unwrap()));
    serve.env_remove("COPYCAST_ENCODER_DIR");
    for cache in ["HOME", "XDG_CACHE_HOME", "HF_HUB_CACHE"] {
        serve.env(cache, dir.path());
    }
    tokio::spawn(async move {
        let mut open = Vec::new();
        while let Ok((mut socket, _)) = hub.accept().await {
            // An answer that comes before its request is an error to the client.
            _ = socket.read(&mut [0; 1_024]).await;
            let head = "HTTP/1.1 200 OK\r\ncontent-length: 100000\r\n\r\n";
            _ = socket.write_all(&[head.as_bytes(), &[0; 1_000]].concat()).await;
            open.push(socket);
        }
    });
    App::run(dir, serve).await
}

async fn encoder(app: &App, name: &str) -> Value {
    let all = app.read("/v1/encoders").await;
    items(&all["data"]).iter().find(|encoder| encoder["name"] == name).unwrap().clone()
}

#[tokio::test]
async fn training_on_another_language_fetches_the_multilingual_encoder_and_shows_its_progress() {
    let app = with_a_stalling_hub().await;
    assert_eq!(encoder(&app, "multilingual").await["state"], "absent");
    let mut rows = made_up::rows(30, 2);
    let english = app.dataset(made_up::csv_of(&rows)).await;
    for (at, row) in rows.iter_mut().enumerate() {
        row.text = format!("Warum die Bahn auf der Strecke {at} so oft zu spät kommt");
    }
    let german = app.dataset(made_up::csv_of(&rows)).await;
    let train = async |request: Value| app.post("/v1/rankers", request).await.json(202);

    let ranker = train(json!({"dataset_id": german})).await;
    assert_eq!(ranker["encoder"], "multilingual");
    let status = until("it downloads", async || {
        Some(encoder(&app, "multilingual").await).filter(|it| it["downloaded_bytes"] == 1_000)
    })
    .await;
    assert!(status["state"] == "downloading" && number(&status["bytes"]) > 1e9);
    let job = format!("/v1/jobs/{}", text(&ranker["job_id"]));
    until("the job says so", async || {
        let said = app.read(&job).await.to_string();
        said.contains("The multilingual encoder is being downloaded").then_some(())
    })
    .await;

    assert_eq!(train(json!({"dataset_id": english})).await["encoder"], "english");
    let chosen = train(json!({"dataset_id": german, "encoder": "large"})).await;
    assert_eq!(chosen["encoder"], "large");
}

#[tokio::test]
async fn retraining_encodes_only_new_texts_even_after_a_kill() {
    let mut app = App::start().await;
    let rows = made_up::rows(200, 4);
    let dataset = app.dataset(made_up::csv_of(&rows[..780])).await;
    let ranker = app.post("/v1/rankers", json!({"dataset_id": dataset})).await.json(202);
    let folder = app.dir.path().join("encodings");
    let kept = || folder.read_dir().map_or(0, Iterator::count);
    until("some are kept", async || (kept() >= 200).then_some(())).await;
    app.server.stop(Signal::KILL).await;
    let before = kept();
    app.restart().await;
    app.succeeded(&format!("/v1/jobs/{}", text(&ranker["job_id"]))).await;
    // The kill may have cut a file short on each thread.
    let cut_short = rayon::current_num_threads();
    assert!(encoded(&app).await <= kept() - before + cut_short);

    app.server.stop(Signal::TERM).await;
    app.restart().await;
    let again = app.train(&app.dataset(made_up::csv_of(&rows)).await).await;
    assert!((1..=20).contains(&encoded(&app).await));

    let other = json!({"kind": "ranker", "ranker_id": again["id"], "encoder": "large"});
    let refused = app.post("/v1/scores", json!({"texts": ["Hi"], "predictor": other})).await;
    assert_eq!(refused.refused(422, "english")["field"], "predictor.encoder");
}

fn long_text(seed: usize, words: usize) -> String {
    (0..words).map(|at| format!("item{}", seed * 7 + at)).collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn a_long_text_is_explained_a_passage_at_a_time() {
    let app = App::start().await;
    let (text, passage) = (long_text(1, 120), long_text(1, 30));
    let ranking = app.rank(json!({"variants": [text, "All by"], "explain": true})).await;
    assert_eq!(encoded(&app).await, 2 + 4 * (1 + 12));
    let words = |index: usize| {
        let mut variants = items(&ranking["variants"]).iter();
        items(&variants.find(|variant| variant["index"] == index).unwrap()["words"])
    };
    assert_eq!(words(0).len(), 120);
    assert_eq!(
        words(1)[1],
        json!({"word": "by", "effect": 0.0, "skipped": true, "stands_out": false})
    );

    let real = "The library stayed open all night";
    let short = app.rank(json!({"variants": [real, passage], "explain": true})).await;
    let [of_real, of_passage] = [0, 1].map(|at| &short["variants"][at]["words"]);
    assert_eq!(of_passage[3], words(0)[3]);
    let scores = app.post("/v1/scores", json!({"texts": [real, real.replace("open ", "")]})).await;
    let scores = scores.json(200);
    let [whole, without] = [0, 1].map(|at| number(&scores["scores"][at]["score"]));
    assert_near(&of_real[3]["effect"], whole - without, 1e-8);
}

#[tokio::test]
async fn long_requests_let_a_ranking_through_and_end_when_their_clients_go() {
    let app = App::start().await;
    let long = |client: usize| {
        let texts: Vec<_> = (0..100).map(|at| long_text(100 * client + at, 60)).collect();
        app.request(Method::POST, "/v1/rankings").json(&json!({"variants": texts})).send()
    };
    let short = async {
        until("they are at work", async || (encoded(&app).await > 0).then_some(())).await;
        app.rank(json!({"variants": ["Sow now", "Three seeds to sow now"]})).await
    };
    tokio::select! {
        _ = join_all((0..8).map(long)) => panic!("the ranking waited for all the others"),
        ranking = short => assert_eq!(items(&ranking["variants"]).len(), 2),
    }
    let done = until("the work ends", async || {
        let before = encoded(&app).await;
        tokio::time::sleep(Duration::from_secs(2)).await;
        Some(encoded(&app).await).filter(|&now| now == before)
    })
    .await;
    assert!(done < 400, "{done} of 800");
}
