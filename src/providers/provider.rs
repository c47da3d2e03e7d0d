//! One endpoint, and one HTTP call to it.

use std::time::{Duration, SystemTime};

use reqwest::Url;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::call::{CallError, Fault, Flaw, Question, Reply};
use super::{Model, dialect};
use crate::config::{ProviderConfig, Vendor};
use crate::invalid::in_range;
use crate::limits;

const DEFAULT_CONCURRENCY: usize = 32;
const DEFAULT_TIMEOUT_SECONDS: f64 = 60.0;

pub struct Provider {
    pub name: String,
    pub vendor: Vendor,
    /// Stands for the URL wherever it is stored, since a URL can hold a secret.
    pub endpoint: String,
    pub max_concurrency: usize,
    pub requests_per_minute: Option<u32>,
    base_url: Url,
    key: Option<String>,
    client: reqwest::Client,
}

impl Provider {
    pub(super) fn new(name: &str, settings: ProviderConfig) -> anyhow::Result<Self> {
        let by_name = serde_json::from_value(Value::from(name)).ok();
        let vendor = settings.kind.or(by_name).ok_or_else(|| anyhow::anyhow!("kind is missing"))?;
        let usual = dialect(vendor).usual();
        let is_usual = settings.base_url.is_none();
        let mut base_url = Url::parse(settings.base_url.as_deref().unwrap_or(usual.base_url))
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| anyhow::anyhow!("base_url is not an http or https URL"))?;
        let path = match base_url.path().trim_end_matches('/') {
            "" => Url::parse(usual.base_url)?.path().to_owned(),
            path => path.to_owned(),
        };
        base_url.set_path(&path);

        // A vendor's usual key is never sent to another host unless the configuration names it.
        let key_env = settings.api_key_env.as_deref().or(is_usual.then_some(usual.key_env));
        let key =
            key_env.and_then(|name| std::env::var(name).ok()).map(|key| key.trim().to_owned());
        let key = key.filter(|key| !key.is_empty());
        if key.is_none() && key_env.is_some() {
            tracing::warn!(provider = name, "the variable for its key is not set, so none is sent");
        }
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, value) in usual.headers {
            headers.insert(*name, HeaderValue::from_static(value));
        }
        if let Some(key) = &key {
            let header: HeaderName =
                settings.api_key_header.as_deref().unwrap_or(usual.key_header).parse()?;
            let bearer = if header == reqwest::header::AUTHORIZATION { "Bearer " } else { "" };
            let mut value = HeaderValue::from_str(&format!("{bearer}{key}"))?;
            value.set_sensitive(true);
            headers.insert(header, value);
        }
        let timeout = settings.timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        let client = reqwest::Client::builder()
            .default_headers(headers)
            .timeout(Duration::from_secs_f64(in_range("timeout_seconds", timeout, 0.01..=3600.0)?))
            .connect_timeout(Duration::from_secs(10))
            // A redirect would carry the key elsewhere, and a hidden retry would escape the budget.
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .build()?;
        let concurrency = settings.max_concurrency.unwrap_or(DEFAULT_CONCURRENCY);
        in_range("requests_per_minute", settings.requests_per_minute.unwrap_or(1), 1..=u32::MAX)?;
        Ok(Self {
            name: name.to_owned(),
            vendor,
            endpoint: hex::encode(&Sha256::digest(format!("{} {base_url}", usual.name))[..8]),
            max_concurrency: in_range("max_concurrency", concurrency, 1..=4096)?,
            requests_per_minute: settings.requests_per_minute,
            base_url,
            key,
            client,
        })
    }

    pub(super) fn is_hosted_by(&self, domains: &[&str]) -> bool {
        let host = format!(".{}", self.base_url.host_str().unwrap_or_default());
        domains.iter().any(|domain| host.ends_with(&format!(".{domain}")))
    }

    pub async fn ask(&self, model: &Model, question: &Question<'_>) -> Result<Reply, CallError> {
        match self.exchange(model, question).await {
            Ok(reply) => Ok(Reply {
                text: self.storable(reply.text, limits::REPLY_BYTES),
                model_version: reply.model_version.map(|version| self.storable(version, 200)),
                ..reply
            }),
            Err(error) => Err(CallError { message: self.storable(error.message, 600), ..error }),
        }
    }

    async fn exchange(&self, model: &Model, question: &Question<'_>) -> Result<Reply, CallError> {
        let dialect = dialect(self.vendor);
        let mut url = self.base_url.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.extend(dialect.path(&model.name));
        }
        let mut request = dialect.request(model, question);
        model.extra.iter().for_each(|(name, value)| merge(&mut request[name], value));

        let mut response = self.client.post(url).json(&request).send().await.map_err(broken)?;
        let mut body = Vec::new();
        while body.len() <= limits::REPLY_BYTES
            && let Some(chunk) = response.chunk().await.map_err(broken)?
        {
            body.extend_from_slice(&chunk);
        }
        self.interpret(response.status().as_u16(), response.headers(), &body)
    }

    fn interpret(&self, status: u16, headers: &HeaderMap, body: &[u8]) -> Result<Reply, CallError> {
        let dialect = dialect(self.vendor);
        let whole = body.len() <= limits::REPLY_BYTES;
        let json = whole.then(|| serde_json::from_slice::<Value>(body).ok()).flatten();
        let raw = || String::from_utf8_lossy(&body[..body.len().min(2_000)]).into_owned();
        if (200..300).contains(&status) {
            let flaw = Some(if whole { Flaw::Malformed } else { Flaw::CutOff });
            return json.map_or_else(
                || Ok(Reply { text: raw(), flaw, ..Reply::default() }),
                |json| dialect.reply(&json),
            );
        }
        let json = json.unwrap_or_default();
        let message = json["error"]["message"].as_str().map_or_else(raw, str::to_owned);
        let by_status =
            CallError { wait: wait_hint(headers), ..CallError::of_status(status, &message) };
        let error = dialect.error(by_status, &json["error"]);
        Err(match (headers.get("x-should-retry").map(HeaderValue::as_bytes), error.fault) {
            (Some(b"true"), Fault::Rejected) => error.is(Fault::Unavailable),
            (Some(b"false"), Fault::Unavailable | Fault::RateLimited) => error.is(Fault::Rejected),
            _ => error,
        })
    }

    /// Servers echo keys in their errors, and Postgres cannot store NUL.
    fn storable(&self, mut text: String, most_bytes: usize) -> String {
        if let Some(key) = self.key.as_ref().filter(|key| key.len() >= 6 && text.contains(*key)) {
            text = text.replace(key, "[key]");
        }
        if text.contains('\0') {
            text = text.replace('\0', "\u{fffd}");
        }
        text.truncate(text.floor_char_boundary(most_bytes));
        text
    }
}

fn broken(error: reqwest::Error) -> CallError {
    let fault = if error.is_connect() { Fault::Unavailable } else { Fault::Lost };
    CallError {
        fault,
        message: format!("{:#}", anyhow::Error::new(error.without_url())),
        wait: None,
    }
}

fn wait_hint(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let seconds = |name, per_second: f64| {
        Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? / per_second).ok()
    };
    let until_date = || {
        httpdate::parse_http_date(header("retry-after")?)
            .ok()?
            .duration_since(SystemTime::now())
            .ok()
    };
    seconds("retry-after-ms", 1000.0).or_else(|| seconds("retry-after", 1.0)).or_else(until_date)
}

fn merge(target: &mut Value, extra: &Value) {
    match extra.as_object().filter(|_| target.is_object()) {
        Some(fields) => fields.iter().for_each(|(name, value)| merge(&mut target[name], value)),
        None => *target = extra.clone(),
    }
}
