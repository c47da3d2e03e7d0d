//! The MCP server, message by message. `tests/clients` drives it with the official client.

use std::process::Stdio;

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::support::app::{DataDir, send, stdout};
use crate::support::{App, Fake, items, made_up, text};

const TEXTS: [&str; 2] = ["Council Meets On Tuesday", "This Dog Waited 3 Years For One Knock"];

fn message(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

fn tool_call(name: &str, arguments: Value) -> Value {
    message("tools/call", json!({"name": name, "arguments": arguments}))
}

/// No handshake comes first, since any process may get any request.
fn request(app: &App, message: &Value) -> RequestBuilder {
    let accept = "application/json, text/event-stream";
    app.request(Method::POST, "/mcp").header("accept", accept).json(message)
}

async fn result(request: RequestBuilder) -> Value {
    let answer = send(request).await;
    assert!(!answer.headers.contains_key("mcp-session-id"));
    answer.json(200)["result"].take()
}

#[track_caller]
fn content(result: &Value, is_error: bool) -> Value {
    assert_eq!(result["isError"] == true, is_error, "{result}");
    let content: Value = serde_json::from_str(text(&result["content"][0]["text"])).unwrap();
    assert_eq!(&result["structuredContent"], if is_error { &Value::Null } else { &content });
    content
}

async fn answer(app: &App, name: &str, arguments: Value) -> Value {
    content(&result(request(app, &tool_call(name, arguments))).await, false)
}

async fn problem(app: &App, name: &str, arguments: Value) -> Value {
    content(&result(request(app, &tool_call(name, arguments))).await, true)
}

/// Ranks through a command that serves on standard input and output, which must then end by itself.
pub async fn rank_over_stdio(mut command: std::process::Command) -> Value {
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = tokio::process::Command::from(command).kill_on_drop(true).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let mut reply = Value::Null;
    for message in [
        message("initialize", hello),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        tool_call("rank", json!({"variants": TEXTS})),
    ] {
        input.write_all(format!("{message}\n").as_bytes()).await.unwrap();
        if message.get("id").is_some() {
            reply = serde_json::from_str(&lines.next_line().await.unwrap().unwrap()).unwrap();
        }
    }
    drop(input);
    assert_eq!(lines.next_line().await.unwrap(), None);
    assert!(server.wait().await.unwrap().success());
    content(&reply["result"], false)
}

#[tokio::test]
async fn each_tool_answers_as_the_api_does() {
    let app = App::start().await;
    let rows = made_up::rows_with(8, 20, 2, |text| f64::from(text.len() > 40));
    let dataset = app.upload("name=club", made_up::csv_of(&rows)).await.json(201)["id"].take();
    let ranker = app.train(&dataset).await;
    let patterns = format!("/v1/datasets/{}/patterns", text(&dataset));
    for (tool, arguments, path) in [
        ("list_rankers", json!({}), "/v1/rankers"),
        ("list_datasets", json!({"limit": 1}), "/v1/datasets"),
        ("dataset_patterns", json!({"dataset_id": dataset}), &patterns),
    ] {
        assert_eq!(answer(&app, tool, arguments).await, app.read(path).await, "{tool}");
    }

    let variants = json!([TEXTS[0], {"text": TEXTS[1], "impressions": 900, "clicks": 21}]);
    let ranking = answer(&app, "rank", json!({"variants": variants, "ranker": "club"})).await;
    assert_eq!(ranking, app.read(&format!("/v1/rankings/{}", text(&ranking["id"]))).await);
    let own = json!({"variants": variants, "predictor": {"kind": "ranker", "ranker": "club"}});
    assert_eq!(ranking["variants"], app.rank(own).await["variants"]);
    assert_eq!(ranking["predictor"]["ranker_id"], ranker["id"]);

    let ranking = answer(&app, "rank", json!({"variants": TEXTS, "ranker": "club@1"})).await;
    answer(&app, "create_experiment", json!({"variants": TEXTS})).await;
    let start = json!({"ranking_id": ranking["id"], "test_id": "dog"});
    let started = answer(&app, "create_experiment", start).await;
    assert_eq!(started["dataset_id"], dataset);
    let counts = json!({"variants": [{"index": 0, "impressions": 500, "clicks": 9}]});
    let path = format!("/v1/experiments/{}/counts", text(&started["id"]));
    let counted = app.post(&path, counts).await.json(200);
    assert_eq!(answer(&app, "get_experiment", json!({"id": started["id"]})).await, counted);
    let found = answer(&app, "list_experiments", json!({"test_id": "dog"})).await;
    assert_eq!(found["data"], json!([counted]));
}

#[tokio::test]
async fn bad_arguments_are_tool_errors_and_none_reaches_a_model() {
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("")).await;
    let model = json!({"kind": "baseline", "model": "fake/priced"});
    for tool in ["rank", "create_experiment"] {
        for (arguments, field, cause) in [
            (json!({"variants": TEXTS, "predictor": model}), "predictor", "unknown field"),
            (json!({"variants": TEXTS, "ranker": model}), "ranker", "expected a string"),
            (json!({"variants": TEXTS, "ranker": "fake/priced"}), "ranker", "no trained ranker"),
            (json!({"variants": ["Alone"]}), "variants", "2"),
            (json!({"variants": ["A", " "]}), "variants[1]", "blank"),
        ] {
            let problem = problem(&app, tool, arguments).await;
            assert!(text(&problem["field"]).starts_with(field), "{problem}");
            assert!(text(&problem["detail"]).contains(cause), "{problem}");
        }
    }
    let missing = problem(&app, "get_experiment", json!({"id": uuid::Uuid::nil()})).await;
    assert_eq!(missing["status"], 404);
    let unknown = send(request(&app, &tool_call("delete_dataset", json!({})))).await.json(200);
    assert_eq!(unknown["error"]["code"], -32602);
    assert_eq!((fake.count(), app.all("/v1/jobs", 5).await.len()), (0, 0));
}

#[tokio::test]
async fn it_has_the_guards_and_the_keys_of_the_api() {
    let app = App::start().await;
    let list = || request(&app, &message("tools/list", json!({})));
    for (name, value) in [
        ("host", "elsewhere.example"),
        ("origin", "http://elsewhere.example"),
        ("x-forwarded-for", "192.0.2.1"),
    ] {
        send(list().header(name, value)).await.refused(403, "key");
    }
    let large = tool_call("rank", json!({"variants": ["A", "b".repeat(2 << 20)]}));
    assert_eq!(send(request(&app, &large)).await.status, 413);
    assert_eq!(app.get("/mcp").await.status, 405);

    let key = async |more: &[&str]| {
        let command = app.dir.command(&[&["keys", "create", "--json"], more].concat());
        text(&serde_json::from_str::<Value>(&stdout(command).await).unwrap()["key"]).to_owned()
    };
    let (full, read_only) = (key(&[]).await, key(&["--read-only"]).await);
    crate::support::until("the keys count", async || {
        (send(list()).await.status == 401
            && send(list().bearer_auth(&read_only)).await.status == 200)
            .then_some(())
    })
    .await;
    send(list().bearer_auth("wrong")).await.refused(401, "key");

    let all = result(list().bearer_auth(&full).header("host", "copycast.example")).await;
    assert!(!all.to_string().contains("$ref"), "a client has no document to look in");
    let only_reads = |tool: &&Value| tool["annotations"]["readOnlyHint"] == true;
    let (reading, adding): (Vec<_>, Vec<_>) = items(&all["tools"]).iter().partition(only_reads);
    assert_eq!(result(list().bearer_auth(&read_only)).await["tools"], json!(reading));
    assert_eq!((reading.len(), adding.len()), (5, 2));
    let call = |name, arguments| request(&app, &tool_call(name, arguments)).bearer_auth(&read_only);
    content(&result(call("list_rankers", json!({}))).await, false);
    for tool in adding {
        let refused = result(call(text(&tool["name"]), json!({"variants": TEXTS}))).await;
        assert_eq!(content(&refused, true)["status"], 403);
    }
}

#[tokio::test]
async fn the_command_works_beside_a_server_and_ends_with_its_input() {
    let app = App::start().await;
    let ranking = rank_over_stdio(app.dir.command(&["mcp"])).await;
    assert_eq!(app.read("/v1/rankings").await["data"], json!([ranking]));
    assert_eq!(stdout(DataDir::new("").command(&["mcp"])).await, "");
}
