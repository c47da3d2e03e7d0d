//! Live tests through the API.

use reqwest::Method;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::rankings::{CURIOUS, DULL, PLAIN};
use crate::support::app::{Answer, send};
use crate::support::{App, assert_near, items, made_up, number, text};

async fn start(app: &App, request: Value) -> (String, Value) {
    let experiment = app.post("/v1/experiments", request).await.json(201);
    (format!("/v1/experiments/{}", text(&experiment["id"])), experiment)
}

fn by_length(more: Value) -> Value {
    let mut request =
        json!({"variants": ["Short", "A longer one"], "predictor": {"kind": "length"}});
    request.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    request
}

fn counts(all: &[(u64, u64)]) -> Value {
    let variants = all
        .iter()
        .enumerate()
        .map(|(index, (n, clicks))| json!({"index": index, "impressions": n, "clicks": clicks}));
    json!({"variants": variants.collect::<Vec<_>>()})
}

async fn post(app: &App, path: &str, all: &[(u64, u64)]) -> Answer {
    app.post(&format!("{path}/counts"), counts(all)).await
}

fn column(experiment: &Value, name: &str) -> Vec<f64> {
    items(&experiment["variants"]).iter().map(|variant| number(&variant[name])).collect()
}

#[tokio::test]
async fn a_wrong_prediction_is_overturned_and_the_result_joins_the_dataset() {
    let app = App::start().await;
    let dataset = app.dataset(made_up::csv(1, 2)).await;
    let ranking = app.rank(json!({"variants": [CURIOUS, DULL], "validated_by": "upworthy"})).await;
    let (path, started) =
        start(&app, json!({"ranking_id": ranking["id"], "dataset_id": dataset, "test_id": "may"}))
            .await;
    let first_shares = column(&started, "share");
    assert!(first_shares[0] > 0.8 && first_shares[1] >= 0.15, "{started}");
    assert!(
        started["decision"] == "continue"
            && started["winner"].is_null()
            && number(&started["impressions_needed"]) > 100.0
    );

    // Rates fall as the shares turn, so the totals favour the loser.
    assert_eq!(
        post(&app, &path, &[(1_800, 180), (200, 24)]).await.json(200)["decision"],
        "continue"
    );
    let ended = post(&app, &path, &[(20_000, 400), (180_000, 4_800)]).await.json(200);
    assert_eq!(
        json!([ended["decision"], ended["winner"], column(&ended, "share")]),
        json!(["winner", 1, [0.0, 1.0]])
    );
    assert_eq!(column(&ended, "predicted_win_probability"), column(&started, "win_probability"));
    let package = app.read(&format!("/v1/packages/{}", text(&ended["package_id"]))).await;
    let rate =
        |index: usize| column(&package, "clicks")[index] / column(&package, "impressions")[index];
    assert_near(&json!(rate(1) / rate(0)), 1.31, 0.02);
    assert_eq!(json!([package["test_id"], package["dataset_id"]]), json!(["may", dataset]));

    let late = post(&app, &path, &[(90_000, 9_000), (90_000, 0)]).await.json(200);
    assert_eq!(json!([late["winner"], late["variants"][0]["clicks"]]), json!([1, 9_580]));
    assert_eq!(app.read("/v1/experiments?test_id=may").await["data"], json!([late]));
    assert_eq!(app.read("/v1/experiments?test_id=june").await["data"], json!([]));
    app.post("/v1/experiments", by_length(json!({"dataset_id": dataset, "test_id": "may"})))
        .await
        .refused(409, "test id");

    let record = &app.read("/v1/track-records").await["data"][0];
    assert_eq!(
        json!([record["with_winner"], record["top1"], record["random_top1"]]),
        json!([1, 0.0, 0.5])
    );
    assert_near(
        &record["calibration"]["log_loss"],
        -column(&started, "win_probability")[1].ln(),
        1e-9,
    );
}

#[tokio::test]
async fn equals_end_with_a_variant_to_use_and_a_stop_claims_nothing() {
    let app = App::start().await;
    let (path, _) = start(&app, by_length(json!({}))).await;
    let ended = post(&app, &path, &[(200_000, 10_000), (200_000, 10_020)]).await.json(200);
    assert_eq!(
        json!([ended["decision"], ended["ended_by"], ended["winner"]]),
        json!(["no_difference", "small_gain", 1])
    );

    let (path, _) = start(&app, by_length(json!({}))).await;
    post(&app, &path, &[(100, 9), (100, 4)]).await.json(200);
    let stopped = app.post(&format!("{path}/stop"), json!({})).await.json(200);
    assert_eq!(
        json!([stopped["decision"], stopped["ended_by"], stopped["winner"]]),
        json!(["no_difference", "stop", 0])
    );
    assert_eq!(app.post(&format!("{path}/stop"), json!({})).await.json(200), stopped);
    app.post(&format!("{path}/variants"), json!({"variants": ["Late"]}))
        .await
        .refused(409, "has ended");
    let record = &app.read("/v1/track-records").await["data"][0];
    assert_eq!(
        json!([record["finished"], record["with_winner"], record["top1"]]),
        json!([2, 0, null])
    );
    assert_eq!(app.delete(&path).await.status, 204);
    post(&app, &path, &[(1, 0)]).await.refused(404, "no such experiment");
}

#[tokio::test]
async fn a_late_variant_is_compared_only_with_its_own_periods() {
    let app = App::start().await;
    let (path, _) = start(&app, by_length(json!({}))).await;
    post(&app, &path, &[(5_000, 500), (5_000, 500)]).await.json(200);
    let add =
        async |text: &str| app.post(&format!("{path}/variants"), json!({"variants": [text]})).await;
    add(" Short").await.refused(422, "same text as variant 0");
    assert!(column(&add("Late").await.json(200), "share")[2] > 0.3);
    assert_eq!(
        post(&app, &path, &[(9_000, 180), (9_000, 180), (9_000, 300)]).await.json(200)["winner"],
        2
    );
}

#[tokio::test]
async fn impossible_counts_change_nothing_and_clicks_may_come_late() {
    let app = App::start().await;
    let (path, started) = start(&app, by_length(json!({}))).await;
    for (all, field) in [
        (&[(9, 1), (10, 11)][..], "variants[1].clicks"),
        (&[(9, 1), (9, 1), (9, 1)], "variants[2].index"),
        (&[], "variants"),
    ] {
        assert_eq!(post(&app, &path, all).await.json(422)["field"], field);
    }
    assert_eq!(app.read(&path).await, started);
    assert_eq!(post(&app, &path, &[(1_000, 20), (1_000, 20)]).await.json(200)["period"], 1);
    assert_eq!(column(&post(&app, &path, &[(0, 3)]).await.json(200), "clicks"), [23.0, 20.0]);
    for (request, field) in [
        (json!({}), "variants"),
        (json!({"variants": [PLAIN, PLAIN]}), "variants[1]"),
        (json!({"ranking_id": started["id"]}), "ranking_id"),
    ] {
        assert_eq!(app.post("/v1/experiments", request).await.json(422)["field"], field);
    }
}

#[tokio::test]
async fn every_acknowledged_post_counts_once_through_repeats_two_processes_and_kill_9() {
    let mut app = App::start().await;
    let serve = app.dir.command(&crate::support::app::SERVE);
    let mut other = App::run(crate::support::app::DataDir::new(""), serve).await;
    let (path, _) = start(&app, by_length(json!({}))).await;
    let keyed = |app: &App, key: usize, all: &[(u64, u64)]| {
        let request = app.request(Method::POST, &format!("{path}/counts"));
        send(request.header("idempotency-key", key.to_string()).json(&counts(all)))
    };
    let posts = (0..400).map(|n| keyed([&app, &other][n % 3 % 2], n / 2, &[(50, 1), (50, 1)]));
    assert!(futures_util::future::join_all(posts).await.iter().all(|answer| answer.status == 200));
    keyed(&app, 0, &[(1, 1)]).await.refused(422, "different request");
    other.server.stop(Signal::KILL).await;
    app.server.stop(Signal::KILL).await;
    app.restart().await;
    assert_eq!(column(&app.read(&path).await, "impressions"), [10_000.0; 2]);
}

#[tokio::test]
async fn a_ranking_with_counts_is_clear_only_when_an_experiment_would_have_a_winner() {
    let app = App::start().await;
    for (clicks, verdict, decision) in [(68, "too_close", "continue"), (110, "clear", "winner")] {
        let variant =
            |text: &str, clicks: u64| json!({"text": text, "impressions": 2_000, "clicks": clicks});
        let ranking = app.rank(json!({"variants": [variant(DULL, 50), variant(CURIOUS, clicks)], "validated_by": "upworthy"})).await;
        assert!(
            ranking["verdict"] == verdict
                && number(&ranking["variants"][0]["win_probability"]) > 0.9
        );
        let (path, _) = start(&app, by_length(json!({}))).await;
        assert_eq!(
            post(&app, &path, &[(2_000, 50), (2_000, clicks)]).await.json(200)["decision"],
            decision
        );
    }
}

#[tokio::test]
async fn late_clicks_for_one_variant_decide_nothing_until_the_others_have_come() {
    let app = App::start().await;
    let (path, _) = start(&app, by_length(json!({}))).await;
    post(&app, &path, &[(1_000, 0), (1_000, 0)]).await.json(200);
    for (index, period, status) in [(0, 0, 200), (1, 0, 200), (1, 2, 422)] {
        let clicks = json!({"index": index, "impressions": 0, "clicks": 50});
        let body = json!({"variants": [clicks], "period": period});
        app.post(&format!("{path}/counts"), body).await.json(status);
        assert_eq!(app.read(&path).await["decision"], "continue");
    }
    // With even odds, the predictor's order is the best guess.
    assert_eq!(app.post(&format!("{path}/stop"), json!({})).await.json(200)["winner"], 1);
}

#[tokio::test]
async fn a_ranking_brings_its_rate_and_is_refused_if_it_has_counts() {
    let app = App::start().await;
    let request = json!({"variants": [CURIOUS, DULL], "assumed_ctr": 0.25});
    let from_ranking = json!({"ranking_id": app.rank(request.clone()).await["id"]});
    assert_eq!(
        start(&app, from_ranking).await.1["impressions_needed"],
        start(&app, request).await.1["impressions_needed"]
    );
    let counted = json!({"text": DULL, "impressions": 900, "clicks": 90});
    let ranking = app.rank(json!({"variants": [counted, CURIOUS]})).await;
    app.post("/v1/experiments", json!({"ranking_id": ranking["id"]})).await.refused(422, "counts");
    assert!(app.rank(json!({"variants": [DULL, DULL]})).await["verdict"].is_null());
}

#[tokio::test]
async fn deleting_a_dataset_waits_for_its_experiment_to_end() {
    let app = App::start().await;
    let dataset = app.dataset(made_up::csv(1, 2)).await;
    let (path, _) = start(&app, by_length(json!({"dataset_id": dataset}))).await;
    // These are the locks that an ending takes, with the delete arriving between them.
    let mut ending = app.dir.database().await;
    sqlx::raw_sql("begin; select from experiments for update").execute(&mut ending).await.unwrap();
    let end = async {
        let waiting = "select exists (select from pg_locks where not granted)";
        while !sqlx::query_scalar::<_, bool>(waiting).fetch_one(&mut ending).await.unwrap() {
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        }
        let lock = sqlx::raw_sql("select from datasets for update nowait; commit");
        lock.execute(&mut ending).await.unwrap();
    };
    let dataset = format!("/v1/datasets/{}", text(&dataset));
    let (deleted, ()) = tokio::join!(app.delete(&dataset), end);
    assert_eq!(deleted.status, 204);
    assert!(app.read(&path).await["dataset_id"].is_null());
}
