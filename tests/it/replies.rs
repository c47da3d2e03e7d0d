//! What real servers answer, and the settings that they need.

use serde_json::{Value, json};

use crate::support::fake::{baseline_job, reply};
use crate::support::{Act, App, Fake, assert_near, items, made_up, number, text};

const PRICE: &str =
    "[models.'fake/dear']\ninput_usd_per_million = 1\noutput_usd_per_million = 10\n";

fn fixture(name: &str) -> Value {
    let path = format!("{}/tests/fixtures/replies/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn always(fake: &Fake, status: u16, body: Value) {
    fake.script(move |_| Act::Raw(status, Vec::new(), body.clone()));
}

async fn start() -> (Fake, App) {
    let fake = Fake::start().await;
    let app = App::with_config(&(fake.config("") + PRICE)).await;
    (fake, app)
}

/// A job of 60 observations for each package.
async fn job(app: &App, packages: usize, max_cost_usd: f64) -> String {
    app.start_job(json!({
        "dataset_id": app.dataset(made_up::csv(packages, 2)).await,
        "predictors": [{"kind": "baseline", "model": "fake/dear"}],
        "screen": "all", "reuse": false, "max_cost_usd": max_cost_usd,
    }))
    .await
}

#[tokio::test]
async fn every_shape_of_a_good_answer_is_read() {
    let (fake, app) = start().await;
    let changed = |name, pointer: &str, value: Value| {
        let mut body = fixture(name);
        *body.pointer_mut(pointer).unwrap() = value;
        body
    };
    let (finish, content) = ("/choices/0/finish_reason", "/choices/0/message/content");
    for body in [
        fixture("finish-eos"),
        fixture("think-block"),
        fixture("content-parts"),
        fixture("answer-in-reasoning-content"),
        fixture("number-as-string"),
        changed("finish-eos", finish, json!("eos_token")),
        changed("finish-eos", finish, Value::Null),
        changed("think-block", content, json!("Not 0.9.\n</think>\n{\"click_intent\": 0.4}")),
    ] {
        always(&fake, 200, body.clone());
        let job = job(&app, 1, 5.0).await;
        assert_eq!(app.succeeded(&job).await["calls"], 60, "{body}");
        assert!(app.observations(&job).await.iter().all(|seen| seen["score"] == 0.4), "{body}");
        let bundle = app.dir.write("bundle.zip", app.get(&format!("{job}/bundle")).await.bytes);
        copycast::service::bundle::verify(std::fs::File::open(bundle).unwrap()).unwrap();
    }
}

#[tokio::test]
async fn reasoning_outside_the_completion_is_billed_and_the_cap_holds() {
    let (fake, app) = start().await;
    let mut body = fixture("reasoning-outside-completion");
    always(&fake, 200, body.clone());
    let status = app.succeeded(&job(&app, 1, 5.0).await).await;
    assert_eq!(status["output_tokens"], 12_540);
    assert_near(&status["cost_usd"], 0.1308, 1e-9);

    body["usage"]["total_tokens"] = Value::Null;
    // The second is far beyond the token cap, as a server that does not cap thinking may bill.
    for reasoning in [200, 2_000] {
        body["usage"]["completion_tokens_details"]["reasoning_tokens"] = json!(reasoning);
        always(&fake, 200, body.clone());
        let before = fake.count();
        let paused = app.stopped(&job(&app, 10, 0.05).await).await;
        let billed =
            (fake.count() - before) as f64 * (90.0 + 10.0 * f64::from(reasoning + 9)) / 1e6;
        assert!(paused["reason"]["code"] == "cost_cap" && billed <= 0.05, "{billed}");
        assert_near(&paused["cost_usd"], billed, 1e-9);
    }
}

#[tokio::test]
async fn usage_of_zero_and_a_gateways_time_out_count_at_their_worst() {
    let (fake, app) = start().await;
    always(&fake, 200, fixture("usage-all-zero"));
    let paused = app.stopped(&job(&app, 1, 0.05).await).await;
    assert!(paused["reason"]["code"] == "cost_cap" && fake.count() <= 19, "{paused}");
    assert!((0.04..=0.05).contains(&number(&paused["unconfirmed_cost_usd"])));

    for (status, counted) in [(499, true), (504, true), (524, true), (503, false)] {
        let first = fake.count();
        fake.script(move |call| {
            if call.number == first { Act::openai_error(status, "timeout") } else { Act::Answer }
        });
        let done = app.succeeded(&job(&app, 1, 5.0).await).await;
        assert_eq!(number(&done["unconfirmed_cost_usd"]) > 0.0, counted, "{status}");
    }
}

#[tokio::test]
async fn an_error_inside_a_200_is_retried_and_a_daily_limit_pauses_at_once() {
    let (fake, app) = start().await;
    fake.script(|call| match call.number {
        0..10 => Act::Raw(200, Vec::new(), fixture("200-error-with-usage")),
        _ => Act::Answer,
    });
    let retried = job(&app, 1, 5.0).await;
    assert_eq!(app.succeeded(&retried).await["retries"], 10);
    assert_eq!(app.observations(&retried).await.len(), 60);

    let mut without_reset = fixture("429-daily-limit");
    without_reset["error"]["metadata"] = Value::Null;
    for body in [fixture("429-daily-limit"), without_reset] {
        always(&fake, 429, body);
        let before = fake.count();
        let reason = app.stopped(&job(&app, 10, 5.0).await).await["reason"].clone();
        assert!(reason["code"] == "quota_spent" && fake.count() - before <= 64, "{reason}");
        assert!(text(&reason["message"]).contains("free-models-per-day"));
    }

    fake.script(|call| {
        let mut body = reply(call, "", "fake-1");
        body["candidates"][0]["finishReason"] = json!("PUP_LIMITED_DISABLED");
        Act::Raw(200, Vec::new(), body)
    });
    let predictor = json!({"kind": "baseline", "model": "gemini/m"});
    let ranking = app.post("/v1/rankings", json!({"variants": ["A", "B"], "predictor": predictor}));
    assert_eq!(ranking.await.json(202)["reason"]["code"], "barred");
}

#[tokio::test]
async fn a_refused_setting_is_named() {
    let (fake, app) = start().await;
    let error = |message: &str| json!({"error": {"message": message}});
    for (model, status, body, advice) in [
        (
            "fake/m",
            400,
            fixture("400-no-json-schema"),
            "`schema = false` under [models.\"fake/m\"]",
        ),
        ("fake/m", 400, error("'temperature' does not support 0.8"), "`temperature = false`"),
        ("fake/m", 422, json!({"detail": [{"loc": ["body", "seed"]}]}), "`seed = false`"),
        (
            "fake/m",
            404,
            error("No endpoints found that can handle the parameters"),
            "`seed = false`",
        ),
        (
            "fake/m",
            400,
            error("'max_tokens' is not supported. Use 'max_completion_tokens'."),
            "`token_cap_name = \"max_completion_tokens\"`",
        ),
        (
            "fake/gpt-6-luna",
            400,
            error("Unknown: reasoning_effort"),
            "`omit = [\"reasoning_effort\"]`",
        ),
        (
            "gemini/gemini-3.6-flash",
            400,
            error("Thinking level MINIMAL is not supported"),
            "`omit = [\"generationConfig.thinkingConfig.thinkingLevel\"]`",
        ),
        ("anthropic/m", 400, error("anthropic-workspace-id is required"), "[providers.anthropic]"),
    ] {
        always(&fake, status, body);
        let request = json!({"variants": ["A", "B"], "predictor": {"kind": "baseline", "model": model, "draws": 1}});
        let reason = app.post("/v1/rankings", request).await.json(202)["reason"].clone();
        assert!(
            reason["code"] == "setting_refused" && text(&reason["fix"]).contains(advice),
            "{reason}"
        );
    }

    // A headline that an error quotes is no setting.
    fake.script(move |call| match call.headlines()[0] {
        "Sow seed now" => Act::Raw(400, Vec::new(), error("Flagged: Sow seed now")),
        _ => Act::Answer,
    });
    let request = json!({"variants": ["Sow seed now", "B"], "predictor": {"kind": "baseline", "model": "fake/m", "draws": 1}});
    assert_eq!(app.post("/v1/rankings", request).await.status, 502);
}

#[tokio::test]
async fn a_job_resumes_with_the_setting_that_its_advice_named_and_keeps_its_good_answers() {
    let fake = Fake::start().await;
    fake.script(|call| {
        let mut body = reply(call, &call.answer(), "fake-1");
        if call.body["response_format"].is_object() {
            return Act::Raw(400, Vec::new(), fixture("400-no-json-schema"));
        } else if call.body["max_tokens"] == 256 && call.number >= 200 {
            body["choices"][0]["finish_reason"] = json!("length");
        }
        Act::Raw(200, Vec::new(), body)
    });
    let mut config = fake.config("max_concurrency = 4");
    let mut app = App::with_config(&config).await;
    let mut request = baseline_job(&app.dataset(made_up::csv(10, 2)).await, "fake/priced", 30);
    let job = app.start_job(request.clone()).await;
    let mut before = (0, 0.0);
    for (advice, line) in [
        ("`schema = false`", "schema = false\n"),
        ("`max_output_tokens` above 256", "max_output_tokens = 2000\n"),
    ] {
        assert!(text(&app.stopped(&job).await["reason"]["fix"]).contains(advice));
        config += line;
        app.reconfigure(&config).await;
        before = (fake.count(), number(&app.read(&job).await["progress"]["done"]));
        app.post(&format!("{job}/resume"), json!({})).await.json(200);
    }
    let done = app.succeeded(&job).await;
    assert_eq!(
        json!([done["progress"]["done"], done["spec"]["predictors"][0]["model"]["schema"]]),
        json!([600, false])
    );
    assert!(before.1 > 100.0 && fake.count() - before.0 == 600 - before.1 as usize);

    // A new job takes the answers from under both caps.
    request["reuse"] = json!(true);
    assert_eq!(app.succeeded(&app.start_job(request).await).await["calls"], 0);
}

#[tokio::test]
async fn headers_are_sent_and_extra_merges_with_the_built_in_one() {
    let fake = Fake::start().await;
    let mut config = fake.config("headers.anthropic-workspace-id = 'w1'")
        + "[models.'fake/gpt-6-luna']\nextra.top_p = 0.5\n\
           [models.'fake/gpt-6-sol']\nomit = ['reasoning_effort']\n\
           [models.'gemini/gemini-3.6-flash']\nextra.generationConfig.topK = 3\n\
           [models.'gemini/gemini-3.7-flash']\n\
           extra.generationConfig.thinkingConfig.thinkingBudget = 9\n";
    for name in ["openrouter", "deepseek", "ollama"] {
        config += &format!("[providers.{name}]\nkind = 'openai'\nbase_url = '{}'\n", fake.url);
    }
    let app = App::with_config(&config).await;
    let request = |model: &str, temperature: f64| {
        let predictor =
            json!({"kind": "baseline", "model": model, "draws": 1, "temperature": temperature});
        json!({"variants": ["A", "B"], "predictor": predictor, "max_calls": 2})
    };
    let thinking = "/generationConfig/thinkingConfig";
    for (model, pointer, sent) in [
        ("fake/gpt-6-luna", "/reasoning_effort", json!("none")),
        ("fake/gpt-6-luna", "/top_p", json!(0.5)),
        ("fake/gpt-6-sol", "/reasoning_effort", Value::Null),
        ("fake/gpt-6.2-sol", "/temperature", Value::Null),
        ("gemini/gemini-3.6-flash", thinking, json!({"thinkingLevel": "MINIMAL"})),
        ("gemini/gemini-3.7-flash", thinking, json!({"thinkingBudget": 9})),
        ("openrouter/anthropic/claude-haiku-4.5", "/seed", Value::Null),
        ("deepseek/deepseek-flash", "/response_format", Value::Null),
        ("ollama/qwen3", "/reasoning_effort", json!("none")),
        ("anthropic/claude-sonnet-5-5", "/thinking/type", json!("between_tools")),
    ] {
        app.rank(request(model, 0.8)).await;
        let call = fake.calls().pop().unwrap();
        assert_eq!(call.body.pointer(pointer).unwrap_or(&Value::Null), &sent, "{model}");
    }
    assert_eq!(fake.calls().pop().unwrap().headers["anthropic-workspace-id"], "w1");
    app.post("/v1/rankings", request("anthropic/claude-haiku-4-5", 1.5))
        .await
        .refused(422, "0 to 1,");

    let models = app.read("/v1/models").await;
    let listed = |name: &str| items(&models["data"]).iter().find(|model| model["name"] == name);
    assert_eq!(
        listed("anthropic/claude-haiku-4.5").unwrap()["price"]["output_usd_per_million"],
        5.0
    );
    assert_eq!(listed("gemini-3.8-flash").unwrap()["price"]["output_usd_per_million"], 7.5);
    assert!(listed("claude-sonnet-4-5").is_none());
    let retired = app.rank(request("anthropic/claude-sonnet-4-5", 0.8)).await;
    assert!(retired["warnings"].to_string().contains("was retired on 2026-11-30"), "{retired}");
}

#[tokio::test]
async fn a_panel_file_may_hold_notes() {
    let app = App::start().await;
    let mut panel = fixture("panel-with-notes");
    assert_eq!(
        app.post("/v1/panels", panel.clone()).await.json(201)["personas"],
        panel["personas"]
    );
    panel["nmae"] = json!("ours");
    app.post("/v1/panels", panel).await.refused(422, "nmae");
}
