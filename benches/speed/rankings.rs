use rand_chacha::ChaCha8Rng;
use rustix::process::Signal;
use serde_json::json;

use crate::measure::{median, percentile, show, show_time, timed};
use crate::support::app::stdout;
use crate::support::{App, Fake, made_up};

/// About 21 tokens each, as Upworthy's headlines are.
pub fn headlines(rng: &mut ChaCha8Rng, count: usize) -> Vec<String> {
    (0..count)
        .map(|_| format!("{}. Then {}.", made_up::headline(rng), made_up::headline(rng)))
        .collect()
}

pub async fn run() {
    let fake = Fake::listen(false).await;
    let (mut app, cold) = timed(App::with_config(&fake.config(""))).await;
    show_time("first start, to ready", cold);
    app.server.logged("the encoder is loaded").await;
    app.server.stop(Signal::TERM).await;
    let (mut rng, started) = (made_up::rng(11), std::time::Instant::now());
    app.restart().await;
    app.read("/readyz").await;
    show_time("warm start, to ready", started.elapsed().as_secs_f64());
    app.rank(json!({"variants": headlines(&mut rng, 4)})).await;
    show_time("warm start, to the first ranking", started.elapsed().as_secs_f64());

    for count in [4, 40] {
        let unseen =
            median(31, async || app.rank(json!({"variants": headlines(&mut rng, count)})).await)
                .await;
        show_time(&format!("HTTP: rank {count} unseen headlines"), unseen);
        let texts = headlines(&mut rng, count);
        show_time(
            &format!("HTTP: rank {count} seen headlines"),
            median(201, async || app.rank(json!({"variants": texts})).await).await,
        );
        let arguments: Vec<_> =
            std::iter::once("rank").chain(texts.iter().map(String::as_str)).collect();
        show_time(
            &format!("CLI: rank {count} headlines"),
            median(5, async || stdout(app.dir.command(&arguments)).await).await,
        );
    }
    let explained = median(15, async || {
        app.rank(json!({"variants": headlines(&mut rng, 4), "explain": true})).await
    });
    show_time("HTTP: rank and explain 4 unseen headlines", explained.await);

    for encoder in ["large", "multilingual"] {
        let predictor = json!({"kind": "ranker", "encoder": encoder});
        let unseen = median(31, async || {
            app.rank(json!({"variants": headlines(&mut rng, 4), "predictor": predictor})).await
        });
        show_time(&format!("HTTP: rank 4 unseen headlines with {encoder}"), unseen.await);
    }

    let request = json!({"variants": headlines(&mut rng, 4)});
    app.rank(request.clone()).await;
    let connection = async |_| {
        let mut seconds = Vec::new();
        for _ in 0..500 {
            let (answer, took) = timed(app.post("/v1/rankings", request.clone())).await;
            assert_eq!(answer.status, 200);
            seconds.push(took);
        }
        seconds
    };
    let (all, took) = timed(futures_util::future::join_all((0..64).map(connection))).await;
    let (count, p99) = (all.concat().len() as f64, percentile(all.concat(), 0.99));
    show(
        "HTTP: stored rankings of seen texts, 64 connections",
        format!("{:.0} a second, p99 {:.1} ms", count / took, 1e3 * p99),
    );
    show_time(
        "HTTP: list rankings, with 32,000 stored",
        median(21, async || app.get("/v1/rankings").await).await,
    );

    let dataset = app.dataset(made_up::csv(10_000, 3)).await;
    for predictor in
        [json!({"kind": "ranker"}), json!({"kind": "baseline", "model": "fake/priced"})]
    {
        let job = app.start_job(json!({"dataset_id": dataset, "predictors": [predictor], "screen": "all", "max_cost_usd": 500})).await;
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        let beside =
            median(61, async || app.rank(json!({"variants": headlines(&mut rng, 4)})).await).await;
        assert_eq!(
            app.post(&format!("{job}/cancel"), json!({})).await.json(200)["status"],
            "cancelled"
        );
        show_time(
            &format!("HTTP: rank 4 unseen headlines beside a large {} job", predictor["kind"]),
            beside,
        );
        tokio::time::sleep(std::time::Duration::from_secs(2)).await;
    }
}
