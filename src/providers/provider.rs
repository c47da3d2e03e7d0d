//! One endpoint, and one HTTP call to it.

use std::time::{Duration, SystemTime};

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Response, Url};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::call::{CallError, Fault, Flaw, Question, Reply, Usage};
use super::{Model, RequestTemplate, dialect, refusal, table};
use crate::config::{ProviderConfig, Vendor};
use crate::invalid::in_range;
use crate::limits;

const DEFAULT_CONCURRENCY: usize = 32;
const DEFAULT_TIMEOUT_SECONDS: f64 = 60.0;
/// Of an unusable reply, this much is stored.
const RAW_REPLY_BYTES: usize = 8_000;

pub struct Provider {
    pub name: String,
    pub vendor: Vendor,
    /// Stands for the URL wherever it is stored, since a URL can hold a secret.
    pub endpoint: String,
    pub max_concurrency: usize,
    pub requests_per_minute: Option<u32>,
    /// The service whose rows of the built-in table apply, such as `openai` or `groq`.
    pub(super) service: &'static str,
    /// False for a server that only shares the service's protocol, and so lacks its models.
    pub(super) has_listed_models: bool,
    base_url: Url,
    /// The key, and configured headers that could be one.
    secrets: Vec<String>,
    client: reqwest::Client,
}

impl Provider {
    pub(super) fn new(name: &str, settings: ProviderConfig) -> anyhow::Result<Self> {
        let by_name = serde_json::from_value(Value::from(name)).ok();
        let vendor = settings.kind.or(by_name).ok_or_else(|| anyhow::anyhow!("kind is missing"))?;
        let defaults = dialect(vendor).defaults();
        let is_usual = settings.base_url.is_none();
        let mut base_url = Url::parse(settings.base_url.as_deref().unwrap_or(defaults.base_url))
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| anyhow::anyhow!("base_url is not an http or https URL"))?;
        let path = match base_url.path().trim_end_matches('/') {
            "" => Url::parse(defaults.base_url)?.path().to_owned(),
            path => path.to_owned(),
        };
        base_url.set_path(&path);

        // A vendor's usual key is never sent to another host unless the configuration names it.
        let key_env = settings.api_key_env.as_deref().or(is_usual.then_some(defaults.key_env));
        let key =
            key_env.and_then(|name| std::env::var(name).ok()).map(|key| key.trim().to_owned());
        let key = key.filter(|key| !key.is_empty());
        if key.is_none() && key_env.is_some() {
            tracing::warn!(provider = name, "the variable for its key is not set, so none is sent");
        }
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, value) in defaults.headers {
            headers.insert(*name, HeaderValue::from_static(value));
        }
        if let Some(key) = &key {
            let header: HeaderName =
                settings.api_key_header.as_deref().unwrap_or(defaults.key_header).parse()?;
            let bearer = if header == reqwest::header::AUTHORIZATION { "Bearer " } else { "" };
            let mut value = HeaderValue::from_str(&format!("{bearer}{key}"))?;
            value.set_sensitive(true);
            headers.insert(header, value);
        }
        let mut secrets: Vec<_> = key.into_iter().filter(|key| key.len() >= 6).collect();
        for (name, text) in &settings.headers {
            let refuse = || anyhow::anyhow!("headers: {name:?} is not a valid header");
            let mut value = HeaderValue::from_str(text).map_err(|_| refuse())?;
            value.set_sensitive(true);
            headers.insert(name.parse::<HeaderName>().map_err(|_| refuse())?, value);
            let secret = text.trim_start_matches("Bearer ");
            secrets.extend((secret.len() >= 16).then(|| secret.to_owned()));
        }
        let service = table::service(&base_url, name).filter(|_| vendor == Vendor::Openai);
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
            endpoint: hex::encode(&Sha256::digest(format!("{} {base_url}", defaults.name))[..8]),
            max_concurrency: in_range("max_concurrency", concurrency, 1..=4096)?,
            requests_per_minute: settings.requests_per_minute,
            service: service.unwrap_or(defaults.name),
            has_listed_models: service.is_some() || is_usual || name == defaults.name,
            base_url,
            secrets,
            client,
        })
    }

    pub(super) fn is_hosted_by(&self, domain: &str) -> bool {
        table::is_hosted_by(&self.base_url, domain)
    }

    /// Whether a job that froze this model can be worked through this provider.
    pub fn serves(&self, model: &Model) -> bool {
        self.name == model.provider && self.endpoint == model.endpoint
    }

    /// The start of a reply's body, if it had one.
    pub fn raw_reply(&self, reply: &Reply) -> Option<String> {
        let body = String::from_utf8_lossy(&reply.body);
        (!body.is_empty()).then(|| self.storable(body.into_owned(), RAW_REPLY_BYTES))
    }

    pub fn template(&self, model: &Model, schema: &Value, temperature: f64) -> RequestTemplate {
        let url = self.base_url.clone();
        RequestTemplate::new(dialect(self.vendor), url, model, schema, temperature)
    }

    pub async fn ask(
        &self,
        model: &Model,
        template: &RequestTemplate,
        question: &Question<'_>,
    ) -> Result<Reply, CallError> {
        match self.exchange(model, template, question).await {
            Ok(reply) => Ok(Reply {
                text: self.storable(reply.text, limits::REPLY_BYTES),
                model_version: reply.model_version.map(|version| self.storable(version, 200)),
                ..reply
            }),
            Err(error) => Err(CallError { message: self.storable(error.message, 600), ..error }),
        }
    }

    async fn exchange(
        &self,
        model: &Model,
        template: &RequestTemplate,
        question: &Question<'_>,
    ) -> Result<Reply, CallError> {
        let request = self.client.post(template.url.clone()).body(template.body(question));
        let mut response = request.send().await.map_err(transport_error)?;
        let mut body = Vec::new();
        while body.len() <= limits::REPLY_BYTES
            && let Some(chunk) = response.chunk().await.map_err(transport_error)?
        {
            body.extend_from_slice(&chunk);
        }
        let whole = body.len() <= limits::REPLY_BYTES;
        let json = whole.then(|| serde_json::from_slice::<Value>(&body).ok()).flatten();
        let start = || self.storable(String::from_utf8_lossy(&body).into_owned(), 2_000);
        let read = match &json {
            _ if !response.status().is_success() => {
                Err(self.error(&response, json.as_ref().unwrap_or(&Value::Null), start))
            }
            Some(json) => dialect(self.vendor).reply(json),
            None => {
                let flaw = Some(if whole { Flaw::Malformed } else { Flaw::CutOff });
                Ok(Reply { text: start(), flaw, ..Reply::default() })
            }
        };
        match read {
            Ok(reply) => {
                // A gateway that does not count sends zeros.
                let counted = |usage: &Usage| {
                    usage.input_tokens > 0 && (usage.output_tokens > 0 || reply.text.is_empty())
                };
                Ok(Reply { usage: reply.usage.filter(counted), body, ..reply })
            }
            Err(error) => {
                let about_the_request = error.fault == Fault::Rejected
                    || error.message.contains("No endpoints found that");
                let details = &json.as_ref().unwrap_or(&Value::Null)["error"];
                let advice = about_the_request
                    .then(|| refusal::advice(model, question.prompt, details, &error.message));
                Err(match advice.flatten() {
                    Some(advice) => CallError {
                        advice: Some(advice),
                        ..error.with_fault(Fault::SettingRefused)
                    },
                    None => error,
                })
            }
        }
    }

    fn error(&self, response: &Response, json: &Value, raw: impl Fn() -> String) -> CallError {
        let (headers, error) = (response.headers(), &json["error"]);
        let mut message = error["message"].as_str().map_or_else(raw, str::to_owned);
        // OpenRouter's own message is only "Provider returned error".
        if let Some(cause) = error["metadata"]["raw"].as_str() {
            message = format!("{message}: {cause}");
        }
        let by_status = CallError::of_status(response.status().as_u16(), &message);
        let error =
            dialect(self.vendor).error(CallError { wait: wait_hint(headers), ..by_status }, error);
        match (headers.get("x-should-retry").map(HeaderValue::as_bytes), error.fault) {
            (Some(b"true"), Fault::Rejected) => error.with_fault(Fault::Unavailable),
            (Some(b"false"), Fault::Unavailable | Fault::RateLimited) => {
                error.with_fault(Fault::Rejected)
            }
            _ => error,
        }
    }

    /// Servers echo keys in their errors, and Postgres cannot store NUL.
    fn storable(&self, mut text: String, most_bytes: usize) -> String {
        for secret in &self.secrets {
            if text.contains(secret) {
                text = text.replace(secret, "[key]");
            }
        }
        if text.contains('\0') {
            text = text.replace('\0', "\u{fffd}");
        }
        text.truncate(text.floor_char_boundary(most_bytes));
        text
    }
}

fn transport_error(error: reqwest::Error) -> CallError {
    let maybe_billed = !error.is_connect();
    let message = if maybe_billed && error.is_timeout() {
        "the call timed out".to_owned()
    } else {
        format!("{:#}", anyhow::Error::new(error.without_url()))
    };
    CallError { maybe_billed, ..CallError::new(Fault::Unavailable, message) }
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
