//! OpenAI's chat completions, also spoken by llama.cpp, Ollama, vLLM, OpenRouter and Azure.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use super::Model;
use super::call::{CallError, Fault, Flaw, Reply, Usage};
use super::retry::LONGEST_WAIT;
use super::wire::{Dialect, RequestFields, VendorDefaults, chat_request, items, text, tokens};

pub struct OpenAi;

const SPENT: [&str; 6] = [
    "billing_not_active",
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
];

impl Dialect for OpenAi {
    fn defaults(&self) -> VendorDefaults {
        VendorDefaults {
            name: "openai",
            base_url: "https://api.openai.com/v1",
            key_env: "OPENAI_API_KEY",
            key_header: "authorization",
            headers: &[],
        }
    }

    fn path(&self, _model: &str) -> Vec<String> {
        vec!["chat".to_owned(), "completions".to_owned()]
    }

    fn request(&self, model: &Model, fields: &RequestFields) -> Value {
        let mut body = chat_request(model, fields);
        if model.seed {
            body["seed"] = json!(fields.seed);
        }
        if model.schema {
            body["response_format"] = json!({
                "type": "json_schema",
                "json_schema": {"name": "score", "strict": true, "schema": fields.schema},
            });
        }
        body
    }

    fn reply(&self, body: &Value) -> Result<Reply, CallError> {
        let (choice, usage) = (&body["choices"][0], usage(&body["usage"]));
        let message = &choice["message"];
        // OpenRouter reports a backend's failure inside a 200.
        let is_error = |error: &&Value| error["message"].is_string() || !text(error).is_empty();
        if let Some(error) = [&body["error"], &choice["error"]].into_iter().find(is_error) {
            let code = error["code"].as_u64().or_else(|| text(&error["code"]).parse().ok());
            let status = code.filter(|code| (400..600).contains(code)).unwrap_or(502) as u16;
            let said = error["message"].as_str().unwrap_or(text(error));
            let mut by_status = CallError::of_status(status, said);
            by_status.maybe_billed |= usage.is_some_and(|usage| usage != Usage::default());
            return Err(self.error(by_status, error));
        }
        let refusal = message["refusal"].as_str().filter(|refusal| !refusal.is_empty());
        let flaw = match text(&choice["finish_reason"]) {
            _ if refusal.is_some() => Some(Flaw::Refused),
            _ if choice.is_null() => Some(Flaw::Empty),
            "stop" | "STOP" | "eos" | "eos_token" | "stop_sequence" | "end_turn" | "" => None,
            "length" | "model_length" | "max_tokens" => Some(Flaw::CutOff),
            "content_filter" => Some(Flaw::Refused),
            _ => Some(Flaw::Rejected),
        };
        Ok(Reply {
            text: refusal.map_or_else(|| answer_text(message), str::to_owned),
            flaw,
            usage,
            model_version: body["model"].as_str().map(str::to_owned),
            ..Reply::default()
        })
    }

    fn error(&self, mut by_status: CallError, error: &Value) -> CallError {
        let (code, kind) = (text(&error["code"]), text(&error["type"]));
        if SPENT.contains(&code) || SPENT.contains(&kind) {
            by_status.with_fault(Fault::QuotaSpent)
        } else if matches!(code, "model_not_found" | "DeploymentNotFound") {
            by_status.with_fault(Fault::UnknownModel)
        } else if code == "invalid_api_key" {
            by_status.with_fault(Fault::BadKey)
        } else if code == "unsupported_country_region_territory" {
            by_status.with_fault(Fault::Barred)
        } else if error["metadata"]["reasons"].is_array() {
            // OpenRouter's moderation answers 403, which is about the text and not the key.
            by_status.with_fault(Fault::Rejected)
        } else if by_status.fault == Fault::QuotaSpent && by_status.wait.is_some() {
            by_status.with_fault(Fault::RateLimited)
        } else if by_status.fault == Fault::RateLimited {
            by_status.wait = by_status.wait.or_else(|| until_reset(error));
            let message = by_status.message.to_lowercase();
            let says = |words: &&str| message.contains(words);
            let daily = ["per-day", "per day", "per_day", "daily"].iter().any(says);
            // Some daily limits are rolling ones, and come with a short wait.
            let spent = by_status.wait.map_or(daily, |wait| wait > LONGEST_WAIT);
            if spent { by_status.with_fault(Fault::QuotaSpent) } else { by_status }
        } else {
            by_status
        }
    }
}

/// The message's content, which comes as one text or in parts, without its thinking.
fn answer_text(message: &Value) -> String {
    let parts = items(&message["content"])
        .filter(|part| matches!(text(&part["type"]), "text" | "output_text" | ""));
    let mut content = text(&message["content"]).to_owned();
    content.extend(parts.map(|part| part.as_str().unwrap_or(text(&part["text"]))));
    if content.trim().is_empty() {
        // Under a schema, some servers take the whole answer for thinking.
        let thinking = message["reasoning_content"].as_str().or(message["reasoning"].as_str());
        return thinking.unwrap_or_default().to_owned();
    }
    content
}

fn usage(usage: &Value) -> Option<Usage> {
    let input_tokens = tokens(&usage["prompt_tokens"])?;
    let completion = tokens(&usage["completion_tokens"])?;
    // Some servers count reasoning outside the completion. The total shows that, and so does more
    // reasoning than the completion could hold.
    let by_total = tokens(&usage["total_tokens"]).unwrap_or(0).saturating_sub(input_tokens);
    let reasoning = tokens(&usage["completion_tokens_details"]["reasoning_tokens"]);
    let reasoning = reasoning.or_else(|| tokens(&usage["reasoning_tokens"]));
    let outside = reasoning.filter(|&reasoning| reasoning > completion).unwrap_or(0);
    Some(Usage { input_tokens, output_tokens: by_total.max(completion + outside) })
}

/// OpenRouter puts the time at which its limit resets in the body, in milliseconds since 1970.
fn until_reset(error: &Value) -> Option<Duration> {
    let reset = &error["metadata"]["headers"]["X-RateLimit-Reset"];
    let reset = Duration::from_millis(reset.as_u64().or_else(|| text(reset).parse().ok())?);
    reset.checked_sub(SystemTime::now().duration_since(UNIX_EPOCH).ok()?)
}
