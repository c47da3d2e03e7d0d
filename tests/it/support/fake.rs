//! A model server on loopback, in the documented shapes of OpenAI, Gemini and Anthropic.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, RwLock};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use serde_json::{Value, json};

use super::made_up::appeal;

pub const INPUT_TOKENS: u64 = 100;
pub const OUTPUT_TOKENS: u64 = 10;
/// What a call to `fake/priced` costs.
pub const CALL_USD: f64 = (INPUT_TOKENS as f64 * 1.0 + OUTPUT_TOKENS as f64 * 5.0) / 1e6;

#[derive(Clone)]
pub struct Received {
    /// Counts from 0.
    pub number: usize,
    pub at: Instant,
    pub path: String,
    pub headers: HeaderMap,
    pub body: Value,
    pub prompt: String,
    pub seed: Option<i64>,
}

impl Received {
    pub fn headlines(&self) -> Vec<&str> {
        let fenced = self.prompt.split("<headline>").skip(1);
        fenced.filter_map(|rest| Some(rest.split_once("</headline>")?.0)).collect()
    }

    /// The text's made-up appeal, blurred by the prompt and the seed.
    pub fn intent(&self, headline: &str) -> f64 {
        let blur = unit_hash((&self.prompt, self.seed, headline));
        ((0.5 * appeal(headline) + 0.5 * blur) * 100.0).round() / 100.0
    }

    pub fn answer(&self) -> String {
        let intents: Vec<_> =
            self.headlines().iter().map(|headline| self.intent(headline)).collect();
        if self.prompt.contains("click_intents") {
            json!({"click_intents": intents}).to_string()
        } else {
            json!({"click_intent": intents[0]}).to_string()
        }
    }
}

/// The request for a job that pays for all of its answers.
pub fn baseline_job(dataset: &Value, model: &str, draws: usize) -> Value {
    let predictors = [json!({"kind": "baseline", "model": model, "draws": draws})];
    json!({"dataset_id": dataset, "predictors": predictors, "screen": "all", "reuse": false})
}

pub fn unit_hash(of: impl Hash) -> f64 {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    (hasher.finish() >> 11) as f64 / (1u64 << 53) as f64
}

pub enum Act {
    Answer,
    Say(String),
    Slow(Duration),
    /// A status, headers and a body.
    Raw(u16, Vec<(&'static str, String)>, Value),
}

impl Act {
    pub fn openai_error(status: u16, code: &str) -> Self {
        let error = json!({"message": format!("Made-up {code}"), "type": code, "param": null, "code": code});
        Self::Raw(status, Vec::new(), json!({"error": error}))
    }

    pub fn rate_limited(header: &'static str, wait: &str) -> Self {
        let error = json!({"message": "Rate limit reached", "code": "rate_limit_exceeded"});
        Self::Raw(429, vec![(header, wait.to_owned())], json!({"error": error}))
    }
}

type Script = Box<dyn Fn(&Received) -> Act + Send + Sync>;

struct Shared {
    script: RwLock<Script>,
    calls: Option<Mutex<Vec<Received>>>,
    count: AtomicUsize,
    in_flight: AtomicUsize,
}

pub struct Fake {
    pub url: String,
    shared: Arc<Shared>,
}

impl Fake {
    pub async fn start() -> Self {
        Self::listen(true).await
    }

    /// Without `recording` it only counts, for loads that would not fit in memory.
    pub async fn listen(recording: bool) -> Self {
        let shared = Arc::new(Shared {
            script: RwLock::new(Box::new(|_| Act::Answer)),
            calls: recording.then(Mutex::default),
            count: AtomicUsize::new(0),
            in_flight: AtomicUsize::new(0),
        });
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let router = axum::Router::new().fallback(respond).with_state(Arc::clone(&shared));
        tokio::spawn(
            axum::serve(listener.tap_io(|stream| _ = stream.set_nodelay(true)), router)
                .into_future(),
        );
        Self { url, shared }
    }

    /// The providers `fake`, `gemini` and `anthropic`, each with these further settings and a
    /// free model `m`.
    pub fn config(&self, settings: &str) -> String {
        let providers = [
            ("fake", "openai", "v1"),
            ("gemini", "gemini", "v1beta"),
            ("anthropic", "anthropic", "v1"),
        ];
        let providers = providers.map(|(name, kind, version)| {
            format!("[providers.{name}]\nkind = '{kind}'\nbase_url = '{}/{version}'\napi_key_env = 'FAKE_KEY'\n{settings}\n", self.url)
        });
        let free = ["fake", "gemini", "anthropic"].map(|name| {
            format!("[models.'{name}/m']\ninput_usd_per_million = 0\noutput_usd_per_million = 0\n")
        });
        providers.concat()
            + &free.concat()
            + "[models.'fake/priced']\ninput_usd_per_million = 1.0\noutput_usd_per_million = 5.0\n"
    }

    pub fn script(&self, script: impl Fn(&Received) -> Act + Send + Sync + 'static) {
        *self.shared.script.write().unwrap() = Box::new(script);
    }

    pub fn calls(&self) -> Vec<Received> {
        self.shared.calls.as_ref().unwrap().lock().unwrap().clone()
    }

    pub fn count(&self) -> usize {
        self.shared.count.load(SeqCst)
    }

    /// Calls that are being held by [`Act::Slow`].
    pub fn in_flight(&self) -> usize {
        self.shared.in_flight.load(SeqCst)
    }

    pub async fn reached(&self, calls: usize) {
        super::until("the fake has had its calls", async || (self.count() >= calls).then_some(()))
            .await;
    }
}

async fn respond(
    State(shared): State<Arc<Shared>>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let body: Value = serde_json::from_slice(&body).unwrap();
    let prompt = body["messages"][0]["content"]
        .as_str()
        .or(body["contents"][0]["parts"][0]["text"].as_str());
    let call = Received {
        number: shared.count.fetch_add(1, SeqCst),
        at: Instant::now(),
        path: uri.to_string(),
        headers,
        prompt: prompt.unwrap().to_owned(),
        seed: body["seed"].as_i64().or(body["generationConfig"]["seed"].as_i64()),
        body,
    };
    shared.calls.iter().for_each(|calls| calls.lock().unwrap().push(call.clone()));
    let act = shared.script.read().unwrap()(&call);
    let said = match act {
        Act::Answer => call.answer(),
        Act::Say(text) => text,
        Act::Slow(delay) => {
            shared.in_flight.fetch_add(1, SeqCst);
            tokio::time::sleep(delay).await;
            shared.in_flight.fetch_sub(1, SeqCst);
            call.answer()
        }
        Act::Raw(status, headers, body) => {
            let headers = axum::response::AppendHeaders(headers);
            return (StatusCode::from_u16(status).unwrap(), headers, axum::Json(body))
                .into_response();
        }
    };
    axum::Json(reply(&call, &said, "fake-1")).into_response()
}

/// A successful reply, in the shape of the vendor that was called.
pub fn reply(call: &Received, said: &str, version: &str) -> Value {
    if call.path.ends_with(":generateContent") {
        let parts = json!([{"text": "Let me think.", "thought": true}, {"text": said}]);
        json!({
            "candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS - 3, "thoughtsTokenCount": 3},
            "modelVersion": version,
        })
    } else if call.path.ends_with("/messages") {
        json!({
            "type": "message", "role": "assistant", "model": version, "stop_reason": "end_turn",
            "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": said}],
            "usage": {"input_tokens": INPUT_TOKENS - 20, "cache_read_input_tokens": 20, "output_tokens": OUTPUT_TOKENS},
        })
    } else {
        json!({
            "model": version,
            "choices": [{"index": 0, "message": {"role": "assistant", "content": said, "refusal": null}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS},
        })
    }
}
