//! An idempotency key lives as long as what it created.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::app::{send, stdout};
use crate::support::{App, made_up, text};

/// Creates a resource under its kind's one key, and returns its path.
async fn create(app: &App, kind: &str, body: &[u8]) -> String {
    let request = app.request(Method::POST, &format!("/v1/{kind}")).body(body.to_vec());
    let answer = send(request.header("idempotency-key", kind)).await;
    assert!(answer.status < 300, "{kind}: {}", answer.text());
    format!("/v1/{kind}/{}", text(&answer.json(answer.status)["id"]))
}

fn bytes(body: Value) -> Vec<u8> {
    body.to_string().into_bytes()
}

#[tokio::test]
async fn a_repeat_after_a_delete_creates_the_resource_anew() {
    let app = App::with_config("encoder_dir = 'none'").await;
    let (dataset, length) = (app.dataset(made_up::csv(200, 3)).await, json!({"kind": "length"}));
    for (kind, body) in [
        ("datasets", made_up::csv(5, 2).into()),
        ("packages", bytes(json!({"variants": [{"text": "One"}, {"text": "Two"}]}))),
        ("jobs", bytes(json!({"dataset_id": dataset, "screen": "all", "predictors": [length]}))),
        ("rankers", bytes(json!({"dataset_id": dataset}))),
        ("rankings", bytes(json!({"variants": ["One", "Three"], "predictor": length}))),
    ] {
        let first = create(&app, kind, &body).await;
        assert_eq!(create(&app, kind, &body).await, first);
        assert_eq!(app.delete(&first).await.status, 204, "{kind}");
        let second = create(&app, kind, &body).await;
        assert_ne!(second, first);
        assert_eq!(create(&app, kind, &body).await, second);
    }
}

#[tokio::test]
async fn a_key_goes_with_a_resource_that_is_deleted_with_another() {
    let app = App::start().await;
    let body = bytes(json!({"variants": [{"text": "One"}, {"text": "Two"}]}));
    let first = create(&app, "packages", &body).await;
    let dataset = format!("/v1/datasets/{}", text(&app.read(&first).await["dataset_id"]));
    assert_eq!(app.delete(&dataset).await.status, 204);
    assert_ne!(create(&app, "packages", &body).await, first);
}

#[tokio::test]
async fn a_command_uploads_its_file_again_once_the_dataset_is_deleted() {
    let app = App::start().await;
    app.dir.write("tests.csv", made_up::csv(5, 2));
    let study = async || {
        stdout(app.dir.command(&["study", "tests.csv", "--screen", "all", "-p", "length"])).await;
        let datasets = app.all("/v1/datasets", 10).await;
        assert_eq!(datasets.len(), 1);
        format!("/v1/datasets/{}", text(&datasets[0]["id"]))
    };
    let first = study().await;
    assert_eq!(study().await, first);
    app.delete(&first).await;
    assert_ne!(study().await, first);
}
