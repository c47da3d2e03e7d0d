//! Google's native `generateContent`.

use std::time::Duration;

use serde_json::{Value, json};

use super::Model;
use super::call::{CallError, Fault, Flaw, Reply, Usage};
use super::wire::{Dialect, RequestFields, VendorDefaults, items, text, tokens};

pub struct Gemini;

impl Dialect for Gemini {
    fn defaults(&self) -> VendorDefaults {
        VendorDefaults {
            name: "gemini",
            base_url: "https://generativelanguage.googleapis.com/v1beta",
            key_env: "GEMINI_API_KEY",
            key_header: "x-goog-api-key",
            headers: &[],
        }
    }

    fn path(&self, model: &str) -> Vec<String> {
        vec!["models".to_owned(), format!("{model}:generateContent")]
    }

    fn request(&self, model: &Model, fields: &RequestFields) -> Value {
        let mut settings = json!({"responseMimeType": "application/json"});
        settings[&model.token_cap_name] = json!(fields.max_output_tokens);
        if model.temperature {
            settings["temperature"] = json!(fields.temperature);
        }
        if model.seed {
            settings["seed"] = json!(fields.seed);
        }
        if model.schema {
            settings["responseJsonSchema"] = fields.schema.clone();
        }
        json!({
            "contents": [{"role": "user", "parts": [{"text": fields.prompt}]}],
            "generationConfig": settings,
        })
    }

    fn reply(&self, body: &Value) -> Result<Reply, CallError> {
        let (candidate, usage) = (&body["candidates"][0], &body["usageMetadata"]);
        let flaw = match text(&candidate["finishReason"]) {
            _ if body["promptFeedback"]["blockReason"].is_string() => Some(Flaw::Refused),
            _ if candidate.is_null() => Some(Flaw::Empty),
            "STOP" | "" => None,
            "MAX_TOKENS" => Some(Flaw::CutOff),
            "SAFETY" | "RECITATION" | "LANGUAGE" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII" => {
                Some(Flaw::Refused)
            }
            "MALFORMED_RESPONSE" => Some(Flaw::Malformed),
            "PUP_LIMITED_DISABLED" => {
                let message =
                    "PUP_LIMITED_DISABLED: the account is limited under Google's use policy";
                let error = CallError::new(Fault::Barred, message.to_owned());
                return Err(CallError { maybe_billed: true, ..error });
            }
            _ => Some(Flaw::Rejected),
        };
        let answer = items(&candidate["content"]["parts"]).filter(|part| part["thought"] != true);
        // Counts of zero are left out.
        let output = ["candidatesTokenCount", "thoughtsTokenCount"].map(|n| tokens(&usage[n]));
        let output_tokens = output.into_iter().flatten().sum();
        Ok(Reply {
            text: answer.map(|part| text(&part["text"])).collect(),
            flaw,
            usage: tokens(&usage["promptTokenCount"])
                .map(|input_tokens| Usage { input_tokens, output_tokens }),
            model_version: body["modelVersion"].as_str().map(str::to_owned),
            ..Reply::default()
        })
    }

    fn error(&self, mut by_status: CallError, error: &Value) -> CallError {
        let details = || items(&error["details"]);
        let quota = |period: &str| {
            let mut violations = details().flat_map(|detail| items(&detail["violations"]));
            violations.any(|violation| text(&violation["quotaId"]).contains(period))
        };
        let says = |words: &str| text(&error["message"]).contains(words);
        if details().any(|detail| detail["reason"] == "API_KEY_INVALID") {
            return by_status.with_fault(Fault::BadKey);
        } else if error["status"] == "FAILED_PRECONDITION" {
            let by_place = ["location", "region", "country"].into_iter().any(says);
            return by_status.with_fault(if by_place { Fault::Barred } else { Fault::QuotaSpent });
        } else if by_status.fault != Fault::RateLimited {
            return by_status;
        } else if quota("PerDay")
            || quota("Daily")
            || says("limit: 0")
            || says("prepayment credits")
        {
            // These often name a short delay, but the quota is still spent after it.
            return by_status.with_fault(Fault::QuotaSpent);
        }
        let delay = details().find_map(|detail| duration(detail["retryDelay"].as_str()?));
        let minute = quota("PerMinute").then_some(Duration::from_secs(60));
        by_status.wait = delay.or(by_status.wait).or(minute);
        by_status
    }
}

fn duration(delay: &str) -> Option<Duration> {
    let seconds = match delay.strip_suffix("ms") {
        Some(millis) => millis.parse::<f64>().ok()? / 1000.0,
        None => delay.strip_suffix('s')?.parse().ok()?,
    };
    Duration::try_from_secs_f64(seconds).ok()
}
