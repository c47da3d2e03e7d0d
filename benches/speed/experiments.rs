//! Count posts from many senders, and that none is lost once it has been acknowledged.

use std::time::{Duration, Instant};

use reqwest::Method;
use rustix::process::Signal;
use serde_json::json;

use crate::measure::show;
use crate::support::app::signal;
use crate::support::{App, number, text};

const EXPERIMENTS: usize = 100;
const SENDERS: usize = 64;
const LENGTH: Duration = Duration::from_secs(10);

pub async fn run() {
    for keyed in [false, true] {
        let mut app = App::start().await;
        let mut paths = Vec::new();
        for _ in 0..EXPERIMENTS {
            let request =
                json!({"variants": ["One", "Two", "Three"], "predictor": {"kind": "length"}});
            paths.push(format!(
                "/v1/experiments/{}",
                text(&app.post("/v1/experiments", request).await.json(201)["id"])
            ));
        }
        let counts = json!({"variants": ([0, 1, 2].map(|index| json!({"index": index, "impressions": 100, "clicks": 3})))});
        let started = Instant::now();
        // Each posts until the server is killed, and returns how many posts were acknowledged.
        let sender = async |sender: usize| {
            let mut acknowledged = 0;
            while started.elapsed() < 2 * LENGTH {
                let post = acknowledged * SENDERS + sender;
                let mut request = app
                    .request(Method::POST, &format!("{}/counts", paths[post % EXPERIMENTS]))
                    .json(&counts);
                if keyed {
                    request = request.header("idempotency-key", post.to_string());
                }
                let Ok(response) = request.send().await else { break };
                assert_eq!(response.status(), 200);
                acknowledged += 1;
                _ = response.bytes().await;
            }
            acknowledged
        };
        let kill = async {
            tokio::time::sleep(LENGTH).await;
            signal(app.server.child.id(), Signal::KILL);
        };
        let (by_sender, ()) =
            tokio::join!(futures_util::future::join_all((0..SENDERS).map(sender)), kill);
        let acknowledged: usize = by_sender.into_iter().sum();

        app.restart().await;
        let all = app.all("/v1/experiments", 100).await;
        let stored = all
            .iter()
            .map(|found| number(&found["variants"][0]["impressions"]) as usize / 100)
            .sum::<usize>();
        assert!(
            (acknowledged..=acknowledged + SENDERS).contains(&stored),
            "{stored} of {acknowledged}"
        );
        let keys = if keyed { "with" } else { "without" };
        show(
            &format!("count posts a second, {keys} Idempotency-Key"),
            format!(
                "{:.0}; after kill -9, {stored} stored of {acknowledged} acknowledged",
                acknowledged as f64 / LENGTH.as_secs_f64()
            ),
        );
    }
}
