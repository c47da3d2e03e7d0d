//! What is read from a dataset or asked of a ranker, beyond one ranking.

use reqwest::Method;
use serde_json::{Value, json};

use crate::data::history_csv;
use crate::measure::{median, show_time, timed};
use crate::rankings::headlines;
use crate::support::app::{send, stdout};
use crate::support::{App, Fake, made_up, text};

async fn call_tool(app: &App, name: &str, arguments: Value) {
    let params = json!({"name": name, "arguments": arguments});
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    let request = app.request(Method::POST, "/mcp").json(&call);
    let answer = send(request.header("accept", "application/json, text/event-stream")).await;
    assert!(answer.json(200)["result"]["structuredContent"].is_object());
}

pub async fn run() {
    let fake = Fake::listen(false).await;
    let mut app = App::with_config(&fake.config("")).await;
    app.server.logged("the encoder is loaded").await;
    let mut rng = made_up::rng(21);

    for count in [4, 40] {
        let mut texts = || json!({"variants": headlines(&mut rng, count)});
        let took = median(21, async || call_tool(&app, "rank", texts()).await).await;
        show_time(&format!("MCP: rank {count} unseen headlines"), took);
        let took = median(21, async || app.post("/v1/experiments", texts()).await.json(201)).await;
        show_time(&format!("HTTP: start a live test of {count} unseen headlines"), took);
        let mut paid = texts();
        paid["predictor"] = json!({"kind": "panel", "model": "fake/priced"});
        let estimate = async || app.post("/v1/rankings/estimate", paid.clone()).await.json(200);
        show_time(
            &format!("HTTP: estimate a panel's ranking of {count}"),
            median(21, estimate).await,
        );
    }

    for count in [1_000, 10_000] {
        let request = json!({"texts": headlines(&mut rng, count)});
        let (scores, took) = timed(app.post("/v1/scores", request)).await;
        assert_eq!(scores.status, 200);
        show_time(&format!("HTTP: score {count} unseen headlines"), took);
        let lines = app.dir.write("lines", headlines(&mut rng, count).join("\n"));
        let mut each = app.dir.command(&["rank", "--each"]);
        each.stdin(std::fs::File::open(lines).unwrap());
        show_time(&format!("CLI: score {count} headlines"), timed(stdout(each)).await.1);
    }

    for sends in [10_000, 100_000] {
        let dataset = app.dataset(history_csv(0..sends)).await;
        let patterns = format!("/v1/datasets/{}/patterns", text(&dataset));
        show_time(
            &format!("HTTP: what works in {sends} sends"),
            timed(app.read(&patterns)).await.1,
        );
        let dump = format!("{sends}.dump");
        let took = timed(stdout(app.dir.command(&["backup", &dump]))).await.1;
        show_time(&format!("CLI: back up {sends} more sends"), took);
    }
}
