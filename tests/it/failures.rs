//! Retries, back-off and pauses.

use std::time::Duration;

use serde_json::json;

use crate::support::fake::{Received, baseline_job};
use crate::support::{Act, App, Fake, made_up, number, text, until};

type Fault = fn() -> Act;

#[tokio::test]
async fn each_vendors_wait_hint_holds_back_every_call() {
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("max_concurrency = 1")).await;
    let dataset = app.dataset(made_up::csv(1, 2)).await;
    let hints: [(&str, Fault); 4] = [
        ("fake/m", || Act::rate_limited("retry-after-ms", "700")),
        ("fake/m", || {
            Act::rate_limited(
                "retry-after",
                &httpdate::fmt_http_date(std::time::SystemTime::now() + Duration::from_secs(2)),
            )
        }),
        ("anthropic/m", || Act::rate_limited("retry-after", "0.7")),
        ("gemini/m", || {
            Act::Raw(
                429,
                Vec::new(),
                json!({"error": {"message": "Check your billing", "details": [{"retryDelay": "0.7s"}]}}),
            )
        }),
    ];
    for (model, hint) in hints {
        let first = fake.count();
        fake.script(move |call| if call.number == first { hint() } else { Act::Answer });
        assert_eq!(
            app.succeeded(&app.start_job(baseline_job(&dataset, model, 2)).await).await["retries"],
            1
        );
        let calls = fake.calls();
        assert!(calls[first + 1].at - calls[first].at >= Duration::from_millis(700), "{model}");
    }
}

#[tokio::test]
async fn a_cool_down_reaches_other_processes() {
    let fake = Fake::start().await;
    fake.script(|call| {
        if call.number == 60 {
            Act::rate_limited("retry-after", "3")
        } else {
            Act::Slow(Duration::from_millis(50))
        }
    });
    let app = App::with_config(&fake.config("max_concurrency = 2")).await;
    let mut worker = app.worker().await;
    app.start_job(baseline_job(&app.dataset(made_up::csv(50, 2)).await, "fake/m", 30)).await;
    worker.logged("work started").await;
    fake.reached(100).await;
    let calls = fake.calls();
    assert!(
        calls
            .windows(2)
            .any(|pair| pair[1].at.saturating_duration_since(pair[0].at) > Duration::from_secs(2))
    );
}

#[tokio::test]
async fn concurrency_backs_off_on_429_and_recovers() {
    let fake = Fake::start().await;
    let slow = || Act::Slow(Duration::from_millis(60));
    fake.script(move |call| {
        if call.number < 200 { Act::openai_error(429, "rate_limit_exceeded") } else { slow() }
    });
    let app = App::with_config(&fake.config("max_concurrency = 16")).await;
    app.start_job(baseline_job(&app.dataset(made_up::csv(500, 2)).await, "fake/m", 30)).await;
    fake.reached(215).await;
    assert!(fake.in_flight() <= 8, "{}", fake.in_flight());
    until("concurrency is back", async || (fake.in_flight() == 16).then_some(())).await;
}

#[tokio::test]
async fn a_text_that_is_never_answered_leaves_its_package_out_and_the_job_goes_on() {
    let fake = Fake::start().await;
    let rows = made_up::rows(6, 2);
    let (refused, patchy) = (rows[0].text.clone(), rows[2].text.clone());
    fake.script(move |call| {
        let fails = call.prompt.contains(&refused)
            || (call.prompt.contains(&patchy) && (call.seed.unwrap() - 42) % 30 < 6);
        if fails { Act::Say("I would rather not.".into()) } else { Act::Answer }
    });
    let app = App::with_config(&fake.config("max_concurrency = 4")).await;
    let job =
        app.start_job(baseline_job(&app.dataset(made_up::csv_of(&rows)).await, "fake/m", 30)).await;
    assert_eq!(
        app.succeeded(&job).await["progress"],
        json!({"done": 324, "failed": 36, "total": 360, "reused": 0})
    );
    assert_eq!(fake.count(), 324 + 3 * 36);
    // The second text still has exactly 80% of its answers.
    let validity = &app.read(&format!("{job}/metrics")).await["predictors"][0];
    assert_eq!(json!([validity["left_out"], validity["top1"]["n"]]), json!([1, 5]));
}

#[tokio::test]
async fn a_run_of_unusable_replies_or_an_outage_pauses_and_resume_asks_only_for_the_rest() {
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("max_concurrency = 4")).await;
    let dataset = app.dataset(made_up::csv(20, 2)).await;
    let faults: [(Fault, &str); 2] = [
        (|| Act::Say("Sure!".into()), "unusable_replies"),
        (|| Act::openai_error(503, "server_is_overloaded"), "provider_unavailable"),
    ];
    for (fault, cause) in faults {
        let first = fake.count();
        fake.script(move |call| if call.number < first + 100 { Act::Answer } else { fault() });
        let job = app.start_job(baseline_job(&dataset, "fake/m", 30)).await;
        assert_eq!(app.stopped(&job).await["reason"]["code"], cause);
        until("all calls are counted", async || {
            (app.read(&job).await["calls"] == fake.count() - first).then_some(())
        })
        .await;

        fake.script(|_| Act::Answer);
        let before = fake.count();
        app.post(&format!("{job}/resume"), json!({})).await.json(200);
        assert_eq!(app.succeeded(&job).await["progress"]["done"], 1_200);
        assert_eq!(fake.count() - before, 1_100);
    }
}

#[tokio::test]
async fn a_call_that_hangs_or_floods_is_cut_off_and_counted_at_its_worst() {
    let fake = Fake::start().await;
    fake.script(|call| match call.number {
        0 => Act::Slow(Duration::from_secs(600)),
        1 => Act::Say("x".repeat(5 << 20)),
        _ => Act::Answer,
    });
    let app = App::with_config(&fake.config("timeout_seconds = 2")).await;
    let job =
        app.start_job(baseline_job(&app.dataset(made_up::csv(1, 2)).await, "fake/priced", 1)).await;
    let status = app.succeeded(&job).await;
    assert_eq!(status["retries"], 2);
    assert!(number(&status["unconfirmed_cost_usd"]) > 2.0 * 256.0 * 5e-6);
    let flooded =
        app.observations(&job).await.into_iter().find(|seen| seen["flaw"] == "cut_off").unwrap();
    assert!(text(&flooded["reply"]).len() <= 2_000);
}

#[tokio::test]
async fn an_outage_late_in_a_ranking_pauses_it() {
    // The second text has half of its answers, or none.
    let pauses_after = async |answers: usize| {
        let fake = Fake::start().await;
        fake.script(move |call| {
            if call.number < answers { Act::Answer } else { Act::openai_error(503, "overloaded") }
        });
        let app = App::with_config(&fake.config("max_concurrency = 1")).await;
        let predictor = json!({"kind": "baseline", "model": "fake/m", "draws": 20});
        let request = json!({"variants": ["One", "Two"], "predictor": predictor});
        let ranking = app.post("/v1/rankings", request).await.json(202);
        let job = format!("/v1/jobs/{}", text(&ranking["job_id"]));
        let paused = app.stopped(&job).await;
        assert_eq!(
            json!([paused["status"], paused["reason"]["code"]]),
            json!(["paused", "provider_unavailable"])
        );
        fake.script(|_| Act::Answer);
        app.post(&format!("{job}/resume"), json!({})).await.json(200);
        assert_eq!(app.succeeded(&job).await["progress"]["done"], 40);
    };
    tokio::join!(pauses_after(30), pauses_after(20));
}

#[tokio::test]
async fn a_late_outage_pauses_an_evaluation_but_a_text_that_always_fails_does_not() {
    let rows = made_up::rows(3, 2);
    let ends = async |fails: fn(&Received, &str) -> bool| {
        let (fake, first) = (Fake::start().await, rows[0].text.clone());
        fake.script(move |call| {
            let error = json!({"error": {"message": "Made-up error"}});
            let at_once = vec![("retry-after", "0".to_owned())];
            if fails(call, &first) { Act::Raw(500, at_once, error) } else { Act::Answer }
        });
        let app = App::with_config(&fake.config("max_concurrency = 1")).await;
        let request = baseline_job(&app.dataset(made_up::csv_of(&rows)).await, "fake/m", 4);
        let job = app.stopped(&app.start_job(request).await).await;
        json!([job["status"], job["progress"]["done"], job["progress"]["failed"]])
    };
    assert_eq!(ends(|call, _| call.number >= 22).await, json!(["paused", 22, 0]));
    assert_eq!(ends(|call, first| call.prompt.contains(first)).await, json!(["succeeded", 20, 4]));
}
