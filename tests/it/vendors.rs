//! Each vendor's wire format.

use serde_json::{Value, json};

use crate::support::app::VENDOR_KEY;
use crate::support::fake::{baseline_job, reply};
use crate::support::{Act, App, Fake, assert_near, items, made_up, text};

fn baseline(model: &str) -> Value {
    json!([{"kind": "baseline", "model": model, "draws": 1}])
}

#[tokio::test]
async fn each_model_is_sent_what_it_accepts_and_billed_at_its_price() {
    let fake = Fake::start().await;
    let azure = format!(
        "[providers.azure]\nkind = 'openai'\nbase_url = '{}/openai/deployments/d?api-version=1'\napi_key_env = 'FAKE_KEY'\napi_key_header = 'api-key'\n",
        fake.url
    );
    let app = App::with_config(
        &(fake.config("")
            + &azure
            + "[models.'azure/gpt-4.1']\nseed = false\ninput_usd_per_million = 3.0"),
    )
    .await;
    let dataset = app.dataset(made_up::csv(1, 2)).await;
    let schema = json!({"type": "object", "properties": {"click_intent": {"type": "number"}}, "required": ["click_intent"], "additionalProperties": false});
    let openai = json!({"type": "json_schema", "json_schema": {"name": "score", "strict": true, "schema": schema}});
    let anthropic = json!({"format": {"type": "json_schema", "schema": schema}});
    let gemini = json!({"temperature": 0.8, "seed": 42, "maxOutputTokens": 1024, "responseMimeType": "application/json", "responseJsonSchema": schema, "thinkingConfig": {"thinkingLevel": "MINIMAL"}});
    let (chat, bearer) = ("/v1/chat/completions", "authorization");

    for (model, path, key_header, settings, prices, warned) in [
        (
            "fake/org/new",
            chat,
            bearer,
            json!({"model": "org/new", "max_tokens": 256, "temperature": 0.8, "seed": 42, "response_format": openai}),
            (0.0, 0.0),
            vec!["no known price"],
        ),
        (
            "fake/gpt-6-luna",
            chat,
            bearer,
            json!({"model": "gpt-6-luna", "max_completion_tokens": 256, "temperature": 0.8, "seed": 42, "response_format": openai, "reasoning_effort": "none"}),
            (0.1, 0.5),
            vec![],
        ),
        (
            "azure/gpt-4.1",
            "/openai/deployments/d/chat/completions?api-version=1",
            "api-key",
            json!({"model": "gpt-4.1", "max_completion_tokens": 256, "temperature": 0.8, "response_format": openai}),
            (3.0, 8.0),
            vec!["no seed", "on 2027-01-14; its successor is gpt-6-luna"],
        ),
        (
            "gemini/gemini-3-flash-preview",
            "/v1beta/models/gemini-3-flash-preview:generateContent",
            "x-goog-api-key",
            json!({"generationConfig": gemini}),
            (0.5, 3.0),
            vec![],
        ),
        (
            "anthropic/claude-haiku-4-5-20251001",
            "/v1/messages",
            "x-api-key",
            json!({"model": "claude-haiku-4-5-20251001", "max_tokens": 256, "temperature": 0.8, "output_config": anthropic}),
            (1.0, 5.0),
            vec!["no seed"],
        ),
        (
            "anthropic/claude-haiku-5-5",
            "/v1/messages",
            "x-api-key",
            json!({"model": "claude-haiku-5-5", "max_tokens": 256, "output_config": anthropic, "thinking": {"type": "disabled"}}),
            (0.1, 0.5),
            vec!["no temperature", "no seed"],
        ),
    ] {
        let before = fake.count();
        let mut request = baseline_job(&dataset, model, 1);
        request["max_calls"] = json!(2);
        let job = app.start_job(request).await;
        app.succeeded(&job).await;
        let mut call = fake.calls().pop().unwrap();
        assert_eq!((fake.count() - before, call.path.as_str()), (2, path));
        assert!(call.headers[key_header].to_str().unwrap().ends_with(VENDOR_KEY));
        assert_eq!(call.headers.contains_key("anthropic-version"), model.starts_with("anthropic"));
        call.body
            .as_object_mut()
            .unwrap()
            .retain(|name, _| name != "messages" && name != "contents");
        assert_eq!(call.body, settings);

        let status = app.read(&job).await;
        assert_near(&status["cost_usd"], 2.0 * (100.0 * prices.0 + 10.0 * prices.1) / 1e6, 1e-12);
        let warnings = items(&status["warnings"]);
        assert!(
            warnings.len() == warned.len()
                && warnings.iter().zip(warned).all(|(w, words)| text(w).contains(words)),
            "{warnings:?}"
        );
        assert_eq!(app.observations(&job).await[0]["seed"], json!(call.seed));
    }
}

#[tokio::test]
async fn a_reply_without_a_usable_answer_is_kept_billed_and_asked_again() {
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("max_concurrency = 1")).await;
    let dataset = app.dataset(made_up::csv(1, 2)).await;
    let (openai, gemini, anthropic) =
        ("fake/priced", "gemini/gemini-3.1-flash-lite", "anthropic/claude-haiku-4-5");
    for (model, pointer, value, flaw) in [
        (openai, "/choices/0/message/content", Value::Null, "empty"),
        (openai, "/choices/0/message/content", json!("{\"click_intent\": 7}"), "out_of_range"),
        (openai, "/choices/0/message/content", json!("About 0.4\u{0}"), "malformed"),
        (openai, "/choices/0/message/refusal", json!("I cannot"), "refused"),
        (openai, "/choices/0/finish_reason", json!("length"), "cut_off"),
        (openai, "/choices/0/finish_reason", json!("something_new"), "rejected"),
        (gemini, "/candidates", json!([]), "empty"),
        (gemini, "/candidates/0/content", Value::Null, "empty"),
        (gemini, "/candidates/0/finishReason", json!("SAFETY"), "refused"),
        (gemini, "/candidates/0/finishReason", json!("MALFORMED_RESPONSE"), "malformed"),
        (gemini, "/candidates/0/finishReason", json!("MAX_TOKENS"), "cut_off"),
        (anthropic, "/content", json!([]), "empty"),
        (anthropic, "/stop_reason", json!("refusal"), "refused"),
        (anthropic, "/stop_reason", json!("max_tokens"), "cut_off"),
    ] {
        let first = fake.count();
        fake.script(move |call| {
            let mut body = reply(call, &call.answer(), "fake-1");
            *body.pointer_mut(pointer).unwrap() = value.clone();
            if call.number == first { Act::Raw(200, Vec::new(), body) } else { Act::Answer }
        });
        let job = app.start_job(json!({"dataset_id": dataset, "predictors": baseline(model), "screen": "all", "reuse": false})).await;
        let status = app.succeeded(&job).await;
        assert_eq!(
            json!([status["calls"], status["retries"], status["output_tokens"]]),
            json!([3, 1, 30])
        );
        let seen = app.observations(&job).await;
        assert_eq!(
            json!([seen[0]["flaw"], seen[0]["score"], seen[1]["attempt"]]),
            json!([flaw, null, 1]),
            "{pointer}"
        );
        assert!(text(&seen[0]["raw_reply"]).contains("\"fake-1\"") && seen[0]["reply"] != "");
        assert_eq!(seen[1]["raw_reply"], Value::Null);
        assert_eq!(seen[1]["seed"], if model == anthropic { Value::Null } else { json!(43) });
    }
}

#[tokio::test]
async fn errors_that_no_retry_cures_pause_the_job_with_the_cause_and_leak_no_key() {
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("max_concurrency = 4")).await;
    let dataset = app.dataset(made_up::csv(20, 2)).await;
    let echo = format!("Incorrect API key provided: {VENDOR_KEY}");
    let daily = json!([{"violations": [{"quotaId": "RequestsPerMinute"}, {"quotaId": "RequestsPerDayPerProject"}]}, {"retryDelay": "1s"}]);
    let mut said = String::new();
    for (model, status, error, cause) in [
        ("fake/m", 401, json!({"message": echo, "code": "invalid_api_key"}), "bad_key"),
        (
            "fake/m",
            404,
            json!({"message": "No such model", "code": "model_not_found"}),
            "unknown_model",
        ),
        (
            "fake/m",
            429,
            json!({"message": "Spent", "type": "insufficient_quota", "code": null}),
            "quota_spent",
        ),
        (
            "fake/m",
            429,
            json!({"message": "Inactive", "code": "billing_not_active"}),
            "quota_spent",
        ),
        (
            "anthropic/m",
            429,
            json!({"message": "Limit", "details": {"error_code": "contract_spend_limit_reached"}}),
            "quota_spent",
        ),
        (
            "gemini/m",
            400,
            json!({"message": "User location is not supported for the API use.", "status": "FAILED_PRECONDITION"}),
            "barred",
        ),
        ("fake/m", 200, json!({"message": "Insufficient credits", "code": 402}), "quota_spent"),
        ("fake/m", 400, json!({"message": echo, "code": "unsupported_value"}), "unusable_replies"),
        (
            "gemini/m",
            400,
            json!({"message": echo, "status": "INVALID_ARGUMENT", "details": [{"reason": "API_KEY_INVALID"}]}),
            "bad_key",
        ),
        (
            "gemini/m",
            429,
            json!({"message": "Quota", "status": "RESOURCE_EXHAUSTED", "details": daily}),
            "quota_spent",
        ),
        (
            "gemini/m",
            429,
            json!({"message": "Your prepayment credits are depleted"}),
            "quota_spent",
        ),
        ("anthropic/m", 401, json!({"type": "authentication_error", "message": echo}), "bad_key"),
        (
            "anthropic/m",
            400,
            json!({"type": "invalid_request_error", "message": "Your credit balance is too low"}),
            "quota_spent",
        ),
        (
            "anthropic/m",
            429,
            json!({"type": "rate_limit_error", "message": "Limit", "details": {"error_code": "enforced_spend_limit_reached"}}),
            "quota_spent",
        ),
    ] {
        fake.script(move |_| Act::Raw(status, Vec::new(), json!({"error": error})));
        let before = fake.count();
        let job = app.start_job(json!({"dataset_id": dataset, "predictors": baseline(model), "screen": "all", "reuse": false})).await;
        let paused = app.stopped(&job).await;
        assert_eq!(
            json!([paused["status"], paused["reason"]["code"]]),
            json!(["paused", cause]),
            "{model} {status}"
        );
        assert!(fake.count() - before <= 40, "{model} {status}");

        fake.script(|_| Act::Answer);
        app.post(&format!("{job}/resume"), json!({})).await.json(200);
        assert_eq!(app.succeeded(&job).await["progress"]["done"], 40);
        said += &format!("{paused} {:?}", app.observations(&job).await);
    }
    let everything = "select string_agg(query_to_xml('table ' || tablename, true, false, '')::text, '') from pg_tables where schemaname = 'public'";
    let stored: String =
        sqlx::query_scalar(everything).fetch_one(&mut app.dir.database().await).await.unwrap();
    for place in [said, stored, app.server.log()] {
        assert!(place.contains("provided: [key]") && !place.contains(VENDOR_KEY));
    }
}

#[tokio::test]
async fn a_model_version_that_changes_midway_shows_on_the_job() {
    let fake = Fake::start().await;
    fake.script(|call| {
        Act::Raw(
            200,
            Vec::new(),
            reply(call, &call.answer(), if call.number < 5 { "may" } else { "june" }),
        )
    });
    let app = App::with_config(&fake.config("")).await;
    let job = app.evaluate(&app.dataset(made_up::csv(5, 2)).await, baseline("fake/priced")).await;
    assert!(
        text(&app.read(&job).await["warnings"][0])
            .contains("changed version during the job: june, may")
    );
}
