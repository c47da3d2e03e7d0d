//! Caps, estimates, rate limits and idempotency.

use std::time::Duration;

use copycast::config::Config;
use copycast::providers::Providers;
use reqwest::Method;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::app::send;
use crate::support::fake::{CALL_USD, reply};
use crate::support::{Act, App, Fake, assert_near, made_up, number, text};

fn request(dataset: &Value, model: &str) -> Value {
    json!({"dataset_id": dataset, "predictors": [{"kind": "baseline", "model": model}], "screen": "all"})
}

#[tokio::test]
async fn a_dry_run_starts_nothing_and_a_model_without_a_price_needs_max_calls() {
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("")).await;
    let dataset = app.dataset(made_up::csv(2_000, 2)).await;
    let estimate = async |model, max_calls: Option<i64>| {
        let mut request = request(&dataset, model);
        (request["dry_run"], request["max_calls"]) = (json!(true), json!(max_calls));
        app.post("/v1/jobs", request).await.json(200)
    };
    let summary = |found: &Value| {
        json!(["calls", "max_cost_usd", "max_calls", "within_caps"].map(|name| &found[name]))
    };
    let (priced, unpriced) =
        (estimate("fake/priced", None).await, estimate("fake/new", Some(100_000)).await);
    assert_eq!(summary(&priced), json!([120_000, 5.0, null, false]));
    assert_eq!(
        (summary(&unpriced), &unpriced["cost_usd"]),
        (json!([120_000, 5.0, 100_000, false]), &Value::Null)
    );
    assert_near(
        &priced["cost_usd"],
        (number(&priced["input_tokens"]) + 5.0 * number(&priced["output_tokens"])) / 1e6,
        1e-6,
    );
    assert!(number(&priced["worst_cost_usd"]) > number(&priced["cost_usd"]));
    let refusal =
        app.post("/v1/jobs", request(&dataset, "fake/new")).await.refused(422, "120000 calls");
    assert_eq!(refusal["field"], "max_calls");
    let ranking =
        json!({"variants": ["One", "Two"], "predictor": {"kind": "panel", "model": "fake/new"}});
    app.post("/v1/rankings", ranking).await.refused(422, "fake/new has no known price");
    assert_eq!((fake.count(), app.all("/v1/jobs", 5).await.len()), (0, 0));
}

#[tokio::test]
async fn the_cost_cap_holds_when_every_reply_thinks_to_its_limit_and_some_are_wasted() {
    let fake = Fake::start().await;
    fake.script(|call| {
        let mut body = reply(call, &if call.number % 5 == 0 { String::new() } else { call.answer() }, "fake-1");
        body["usage"] = json!({"prompt_tokens": call.prompt.len(), "completion_tokens": call.body["max_tokens"]});
        Act::Raw(200, Vec::new(), body)
    });
    let app = App::with_config(&fake.config("max_concurrency = 64")).await;
    let mut request = request(&app.dataset(made_up::csv(20, 2)).await, "fake/priced");
    request["max_cost_usd"] = json!(1.0);
    let job = app.start_job(request).await;
    let paused = app.stopped(&job).await;
    let billed: f64 =
        fake.calls().iter().map(|call| (call.prompt.len() as f64 + 5.0 * 256.0) / 1e6).sum();
    assert_eq!(paused["reason"]["code"], "cost_cap");
    assert!((0.99..=1.0).contains(&billed), "{billed}");
    assert_near(&paused["cost_usd"], billed, 1e-9);
    let metrics = app.read(&format!("{job}/metrics")).await;
    assert!(metrics["partial"] == true && number(&metrics["packages"]) >= 6.0, "{metrics}");

    let calls = fake.count();
    app.post(&format!("{job}/resume"), json!({})).await.json(200);
    assert_eq!((&app.stopped(&job).await["status"], fake.count()), (&json!("paused"), calls));
    app.post(&format!("{job}/resume"), json!({"max_cost_usd": 3})).await.json(200);
    app.succeeded(&job).await;
}

#[tokio::test]
async fn a_ranking_stops_at_its_cap_too() {
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("")).await;
    let request = json!({"variants": ["One", "Two"], "predictor": {"kind": "panel", "model": "fake/m"}, "max_calls": 7});
    let mut explained = request.clone();
    explained["explain"] = json!(true);
    app.post("/v1/rankings/estimate", explained).await.refused(422, "only for a ranker");

    let paused = app.post("/v1/rankings", request).await.json(202);
    assert_eq!((&paused["reason"]["code"], fake.count()), (&json!("call_cap"), 7));
    let job = format!("/v1/jobs/{}", text(&paused["job_id"]));
    app.post(&format!("{job}/resume"), json!({"max_calls": 60})).await.json(200);
    app.succeeded(&job).await;
    assert_eq!(
        app.read(&format!("/v1/rankings/{}", text(&paused["id"]))).await["status"],
        "succeeded"
    );
}

#[tokio::test]
async fn a_ranking_is_estimated_without_starting_and_keeps_its_texts_while_paused() {
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("")).await;
    let counted = json!({"text": "Two", "impressions": 90, "clicks": 3});
    let mut request = json!({"variants": ["One", counted, "One"], "max_calls": 10});
    assert_eq!(app.post("/v1/rankings/estimate", request.clone()).await.json(200)["calls"], 0);
    request["predictor"] = json!({"kind": "baseline", "model": "fake/priced"});
    let estimate = app.post("/v1/rankings/estimate", request.clone()).await.json(200);
    assert_eq!(json!([estimate["calls"], estimate["within_caps"]]), json!([60, false]));
    assert_eq!((fake.count(), app.all("/v1/rankings", 5).await.len()), (0, 0));

    let mut explained = request.clone();
    explained["explain"] = json!(true);
    app.post("/v1/rankings/estimate", explained).await.refused(422, "only for a ranker");

    let paused = app.post("/v1/rankings", request).await.json(202);
    assert_eq!((&paused["asked"][0]["text"], &paused["asked"][1]), (&json!("One"), &counted));
}

#[tokio::test]
async fn three_workers_respect_one_rate_limit_and_one_cap() {
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("requests_per_minute = 12000")).await;
    let mut workers = [app.worker().await, app.worker().await, app.worker().await];
    let mut request = request(&app.dataset(made_up::csv(100, 2)).await, "fake/priced");
    request["max_cost_usd"] = json!(1_500.0 * CALL_USD);
    let paused = app.stopped(&app.start_job(request).await).await;
    for worker in &mut workers {
        worker.logged("work ended").await;
    }
    let calls = fake.calls();
    assert_eq!(
        (&paused["reason"]["code"], &paused["calls"]),
        (&json!("cost_cap"), &json!(calls.len()))
    );
    assert!((1_480..=1_500).contains(&calls.len()), "{}", calls.len());
    // At 200 a second, any 600 calls take 3 s. A limit for each process would allow them in 1 s.
    assert!(
        calls
            .windows(601)
            .all(|window| window[600].at - window[0].at > Duration::from_millis(2_500))
    );
}

#[tokio::test]
async fn an_idempotency_key_makes_every_create_happen_once() {
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("")).await;
    let dataset = app.dataset(made_up::csv(12, 2)).await;
    let baseline = json!({"variants": ["One", "Two"], "predictor": {"kind": "baseline", "model": "fake/m"}, "reuse": false});
    for (path, body) in [
        ("/v1/rankings", baseline.to_string()),
        ("/v1/datasets", made_up::csv(3, 2)),
        ("/v1/packages", json!({"dataset_id": dataset, "variants": ["One", "Two"]}).to_string()),
        ("/v1/panels", json!({"personas": [{"id": "a", "description": "Reads"}]}).to_string()),
        (
            "/v1/jobs",
            json!({"dataset_id": dataset, "predictors": [{"kind": "length"}]}).to_string(),
        ),
        ("/v1/rankers", json!({"dataset_id": dataset}).to_string()),
    ] {
        let post = |body: String| {
            send(app.request(Method::POST, path).header("idempotency-key", path).body(body))
        };
        let before = app.all(path, 100).await.len();
        let answers = futures_util::future::join_all([0; 4].map(|_| post(body.clone()))).await;
        let ids: Vec<_> =
            answers.iter().map(|answer| answer.json(answers[0].status)["id"].clone()).collect();
        assert!(ids.iter().all(|id| id.is_string() && *id == ids[0]), "{path}");
        assert_eq!(app.all(path, 100).await.len(), before + 1, "{path}");
        post(body.replacen(['{', '\n'], if body.starts_with('{') { "{ " } else { "\n\n" }, 1))
            .await
            .refused(422, "different request");
    }
    assert_eq!(fake.count(), 60);
}

#[tokio::test]
async fn the_same_check_started_several_times_at_once_is_paid_for_once() {
    let fake = Fake::start().await;
    fake.script(|_| Act::Slow(Duration::from_millis(10)));
    let app = App::with_config(&fake.config("")).await;
    let _worker = app.worker().await;
    let request = request(&app.dataset(made_up::csv(20, 2)).await, "fake/priced");
    let jobs = futures_util::future::join_all([0; 3].map(|_| app.start_job(request.clone()))).await;
    let mut cost = 0.0;
    for job in &jobs {
        let status = app.succeeded(job).await;
        assert_eq!(status["progress"]["done"], 1_200);
        cost += number(&status["cost_usd"]);
    }
    assert_eq!(fake.count(), 1_200);
    assert_near(&json!(cost), 1_200.0 * CALL_USD, 1e-9);

    let ranking = json!({"variants": ["One", "Two"], "predictor": request["predictors"][0]});
    futures_util::future::join_all([0; 8].map(|_| app.rank(ranking.clone()))).await;
    assert_eq!(fake.count(), 1_260);
}

#[tokio::test]
async fn a_job_that_is_resumed_at_another_price_is_charged_it_and_its_bundle_verifies() {
    let (free, paid) = (Fake::start().await, Fake::start().await);
    let price = |input: f64| {
        format!("[models.'fake/x']\ninput_usd_per_million = {input}\noutput_usd_per_million = 0\n")
    };
    let mut app = App::with_config(&(free.config("") + &price(0.0))).await;
    let mut request = request(&app.dataset(made_up::csv(2, 2)).await, "fake/x");
    (request["max_calls"], request["max_cost_usd"]) = (json!(10), json!(0.05));
    let job = app.start_job(request).await;
    assert_eq!(app.stopped(&job).await["reason"]["code"], "call_cap");

    app.reconfigure(&(paid.config("") + &price(10.0))).await;
    app.post(&format!("{job}/resume"), json!({"max_calls": 500})).await.json(200);
    let paused = app.stopped(&job).await;
    let calls = paid.count() as f64;
    assert!(paused["reason"]["code"] == "cost_cap" && (1.0..=50.0).contains(&calls), "{paused}");
    assert_near(&paused["cost_usd"], calls * 0.001, 1e-9);

    app.reconfigure(&(paid.config("") + &price(20.0))).await;
    app.post(&format!("{job}/resume"), json!({"max_cost_usd": 5})).await.json(200);
    let done = app.succeeded(&job).await;
    assert_near(&done["cost_usd"], calls * 0.001 + (110.0 - calls) * 0.002, 1e-9);
    assert!(done["warnings"].to_string().contains("resumed at another price"));
    let bundle = app.dir.write("bundle.zip", app.get(&format!("{job}/bundle")).await.bytes);
    copycast::service::bundle::verify(std::fs::File::open(bundle).unwrap()).unwrap();
}

#[tokio::test]
async fn moving_a_job_to_a_server_with_no_known_price_needs_max_calls() {
    let (first, second) = (Fake::start().await, Fake::start().await);
    let mut app = App::with_config(&first.config("")).await;
    let mut request = request(&app.dataset(made_up::csv(1, 2)).await, "fake/priced");
    request["max_cost_usd"] = json!(0.005);
    let job = app.start_job(request).await;
    assert_eq!(app.stopped(&job).await["reason"]["code"], "cost_cap");
    app.reconfigure(&second.config("").replace("fake/priced", "fake/other")).await;
    app.post(&format!("{job}/resume"), json!({})).await.refused(422, "no known price");
    app.post(&format!("{job}/resume"), json!({"max_calls": 60})).await.json(200);
    app.succeeded(&job).await;
}

#[tokio::test]
async fn a_bill_beyond_the_token_cap_is_remembered_through_resumes_and_restarts() {
    let fake = Fake::start().await;
    fake.script(|call| {
        let mut body = reply(call, &call.answer(), "fake-1");
        body["usage"]["completion_tokens"] = json!(3_980);
        Act::Raw(200, Vec::new(), body)
    });
    let mut app = App::with_config(&fake.config("")).await;
    let mut request = request(&app.dataset(made_up::csv(1, 2)).await, "fake/priced");
    request["max_cost_usd"] = json!(0.05);
    let job = app.start_job(request).await;
    app.stopped(&job).await;
    for restart in [false, true] {
        if restart {
            app.reconfigure(&fake.config("")).await;
        }
        app.post(&format!("{job}/resume"), json!({})).await.json(200);
        let paused = app.stopped(&job).await;
        assert_eq!((&paused["reason"]["code"], fake.count()), (&json!("cost_cap"), 1));
        assert_near(&paused["cost_usd"], 0.02, 1e-9);
    }
}

#[tokio::test]
async fn a_token_cap_in_extra_is_refused() {
    for (settings, field) in [
        ("", "extra.max_tokens"),
        ("", "extra.max_completion_tokens"),
        ("", "extra.generationConfig.maxOutputTokens"),
        ("token_cap_name = 'limit'", "extra.limit"),
    ] {
        let config = format!("[models.'a/b']\n{settings}\n{field} = 9000\n");
        let config: Config = toml::from_str(&config).unwrap();
        let error = Providers::new(&config).err().unwrap().to_string();
        assert!(error.contains(field) && error.contains("set max_output_tokens"), "{error}");
    }
    let thinking: Config =
        toml::from_str("[models.'a/b']\nextra.reasoning.max_tokens = 100").unwrap();
    assert!(Providers::new(&thinking).is_ok());
}

#[tokio::test]
async fn the_call_cap_says_how_many_calls_are_held_for_a_dead_worker() {
    let fake = Fake::start().await;
    fake.script(|_| Act::Slow(Duration::from_secs(600)));
    let mut app = App::with_config(&fake.config("")).await;
    let mut request = request(&app.dataset(made_up::csv(1, 2)).await, "fake/m");
    request["max_calls"] = json!(20);
    let job = app.start_job(request).await;
    fake.reached(20).await;
    app.server.stop(Signal::KILL).await;
    app.restart().await;
    let reason = app.stopped(&job).await["reason"].clone();
    assert!(text(&reason["message"]).contains("cap on calls. 20 of them are held"), "{reason}");
}

#[tokio::test]
async fn a_paused_job_says_how_much_more_it_needs() {
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("")).await;
    let asked = ["baseline", "listwise"].map(|kind| json!({"kind": kind, "model": "fake/priced"}));
    let job = json!({
        "dataset_id": app.dataset(made_up::csv(20, 3)).await,
        "name": " Spring pilot ",
        "predictors": [asked[0], asked[1], {"kind": "length"}],
        "screen": "all",
        "max_calls": 500,
    });
    let job = app.start_job(job).await;
    let paused = app.stopped(&job).await;
    assert_eq!(paused["name"], "Spring pilot");
    assert_eq!(paused["reason"]["field"], "max_calls");

    app.post(&format!("{job}/resume"), json!({"max_calls": 5_000})).await.json(200);
    assert_eq!(app.succeeded(&job).await["calls_to_finish"], Value::Null);
    assert_eq!(app.read("/v1/results").await["data"][0]["job_name"], "Spring pilot");
    app.get(&format!("{job}/observations.csv?failed=true")).await.refused(422, "failed");
    let needed = (fake.count() - 500) as f64;
    assert_near(&paused["calls_to_finish"], needed, 0.05 * needed);
    assert_near(&paused["cost_to_finish_usd"], needed * CALL_USD, 0.05 * needed * CALL_USD);
}
