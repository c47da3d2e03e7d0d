use std::collections::{HashMap, HashSet};

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::app::{Answer, send};
use crate::support::contract::{DOCUMENT, Sent};
use crate::support::{App, items, made_up, text};

/// After a change to the API, `UPDATE_OPENAPI=1 cargo test openapi` writes the file again.
#[tokio::test]
async fn openapi_yaml_is_the_document_that_is_served() {
    let (app, path) = (App::start().await, concat!(env!("CARGO_MANIFEST_DIR"), "/openapi.yaml"));
    let served = app.get("/openapi.yaml").await.text();
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        std::fs::write(path, &served).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == served, "openapi.yaml is out of date");
    assert!(app.get("/docs/").await.text().contains("swagger-ui"));
    assert!(app.get("/docs/swagger-initializer.js").await.text().contains("/openapi.json"));

    let document = app.read("/openapi.json").await;
    assert_ne!(document["paths"]["/v1/datasets"]["post"]["requestBody"]["required"], true);
    assert!(document["components"]["schemas"]["Form"]["required"].is_null());
    for reference in document.to_string().split("\"$ref\":\"#").skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(document.pointer(pointer).is_some(), "{pointer} is not defined");
    }
}

#[test]
fn schemas_have_the_forms_that_generators_read() {
    let schemas = DOCUMENT["components"]["schemas"].as_object().unwrap();
    for (name, schema) in schemas {
        assert!(!schema.to_string().contains("\"allOf\""), "{name} could not be flattened");
    }
    let job = &schemas["Page_Job"]["properties"]["data"]["items"];
    assert_eq!(job["$ref"], "#/components/schemas/Job");
    let kinds = &schemas["PredictorSpec"]["discriminator"]["mapping"];
    for (kind, name) in [
        ("ranker", "RankerSpec"),
        ("panel", "ModelSpec"),
        ("baseline", "ModelSpec"),
        ("listwise", "ModelSpec"),
        ("column", "ColumnSpec"),
        ("length", "LengthSpec"),
    ] {
        assert_eq!(kinds[kind], format!("#/components/schemas/{name}"));
    }
}

/// Counts the examples at any depth. A field that is called `examples` is none.
fn count_examples(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(count_examples).sum(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, inner)| match (key.as_str(), inner) {
                ("properties", Value::Object(fields)) => fields.values().map(count_examples).sum(),
                ("examples", Value::Array(examples)) => examples.len(),
                ("example" | "examples", _) => 1,
                _ => count_examples(inner),
            })
            .sum(),
        _ => 0,
    }
}

#[tokio::test]
async fn every_example_is_a_request_that_succeeds() {
    let app = App::start().await;
    // The paths are in order, so an example makes a resource before others need its id.
    let mut ids = HashMap::from([("/v1/datasets", app.dataset(made_up::csv(3, 2)).await)]);
    let mut sent = HashSet::new();
    for (path, operations) in DOCUMENT["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let body = &operation["requestBody"]["content"]["application/json"]["schema"]["$ref"];
            let examples = body.as_str().map(|schema| format!("{}/examples", &schema[1..]));
            let examples = examples.and_then(|pointer| DOCUMENT.pointer(&pointer));
            for example in examples.map(items).unwrap_or_default() {
                let url = match path.split_once("/{id}") {
                    Some((parent, rest)) => format!("{parent}/{}{rest}", text(&ids[parent])),
                    None => path.clone(),
                };
                let method = method.to_uppercase().parse().unwrap();
                let answer = send(app.request(method, &url).json(example)).await;
                assert!(answer.status < 300, "{path}: {}", answer.text());
                ids.insert(path, answer.json(answer.status)["id"].clone());
                sent.insert(example.to_string() + text(body));
            }
        }
    }
    assert!(!sent.is_empty());
    assert_eq!(sent.len(), count_examples(&DOCUMENT), "an example is not a whole request's body");
}

#[test]
fn the_check_of_exchanges_finds_what_the_document_does_not_allow() {
    let check = |path: &str, request: Value, status: u16, answer: Value| {
        let client = reqwest::Client::new();
        let request =
            client.request(Method::POST, format!("http://localhost{path}")).json(&request);
        let headers = [(reqwest::header::CONTENT_TYPE, "application/json".parse().unwrap())];
        let (headers, bytes) = (headers.into_iter().collect(), answer.to_string().into());
        Sent::of(&request.build().unwrap()).check(&Answer { status, headers, bytes })
    };
    let request = |predictor: Value| json!({"texts": ["A"], "predictor": predictor});
    let (asked, scores) =
        (request(json!({"kind": "ranker"})), json!({"scores": [], "warnings": []}));
    assert_eq!(check("/v1/scores", asked.clone(), 200, scores.clone()), Ok(()));
    for (path, request, status, answer, fault) in [
        ("/v1/scores", request(json!({"kind": "ranker", "draws": 3})), 200, &scores, "draws"),
        ("/v1/scores", json!({"texts": [" "]}), 200, &scores, "pattern"),
        ("/v1/scores?all=true", asked.clone(), 200, &scores, "lacks the option all"),
        ("/v1/others", asked.clone(), 200, &scores, "lacks this operation"),
        ("/v1/scores", asked.clone(), 201, &scores, "lacks this status"),
        ("/v1/scores", asked.clone(), 422, &scores, "lacks the media type"),
        ("/v1/scores", asked.clone(), 200, &json!({"scores": []}), "warnings"),
        ("/v1/scores", asked, 200, &json!({"scores": [], "warnings": [], "more": 1}), "more"),
    ] {
        let found = check(path, request, status, answer.clone()).unwrap_err();
        assert!(found.contains(fault), "{found}");
    }
}

#[tokio::test]
async fn an_integer_may_be_written_with_a_point_as_json_schema_allows() {
    let app = App::start().await;
    let package = |clicks: f64| json!({"variants": [{"text": "A", "impressions": 900.0, "clicks": clicks}, "B"]});
    let stored = app.post("/v1/packages", package(21.0)).await.json(201);
    assert_eq!(stored["variants"][0]["clicks"], json!(21));
    app.post("/v1/packages", package(21.5)).await.refused(422, "variants[0].clicks");
}

#[tokio::test]
async fn spaces_do_not_take_a_personas_names_past_their_limit() {
    let (app, padded) = (App::start().await, " ".repeat(200) + "a");
    for persona in [json!({"id": padded, "age": 30}), json!({"id": "a", &padded: 30})] {
        app.post("/v1/panels", json!({"personas": [persona]})).await.refused(422, "limit of 200");
    }
}
