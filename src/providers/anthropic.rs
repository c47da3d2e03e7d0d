//! Anthropic's Messages API. It takes no seed.

use serde_json::{Value, json};

use super::Model;
use super::call::{CallError, Fault, Flaw, Reply, Usage};
use super::wire::{Dialect, RequestFields, VendorDefaults, chat_request, items, text, tokens};

pub struct Anthropic;

impl Dialect for Anthropic {
    fn defaults(&self) -> VendorDefaults {
        VendorDefaults {
            name: "anthropic",
            base_url: "https://api.anthropic.com/v1",
            key_env: "ANTHROPIC_API_KEY",
            key_header: "x-api-key",
            headers: &[("anthropic-version", "2023-06-01")],
        }
    }

    fn path(&self, _model: &str) -> Vec<String> {
        vec!["messages".to_owned()]
    }

    fn request(&self, model: &Model, fields: &RequestFields) -> Value {
        let mut body = chat_request(model, fields);
        if model.schema {
            body["output_config"] =
                json!({"format": {"type": "json_schema", "schema": fields.schema}});
        }
        body
    }

    fn reply(&self, body: &Value) -> Result<Reply, CallError> {
        let flaw = match text(&body["stop_reason"]) {
            "end_turn" | "stop_sequence" | "" => None,
            "max_tokens" | "model_context_window_exceeded" => Some(Flaw::CutOff),
            "refusal" => Some(Flaw::Refused),
            _ => Some(Flaw::Malformed),
        };
        let answer = items(&body["content"]).filter(|block| block["type"] == "text");
        let count = |name: &str| tokens(&body["usage"][name]);
        let cached = [count("cache_read_input_tokens"), count("cache_creation_input_tokens")];
        let usage =
            count("input_tokens").zip(count("output_tokens")).map(|(input, output_tokens)| Usage {
                input_tokens: input + cached.into_iter().flatten().sum::<u32>(),
                output_tokens,
            });
        Ok(Reply {
            text: answer.map(|block| text(&block["text"])).collect(),
            flaw,
            usage,
            model_version: body["model"].as_str().map(str::to_owned),
            ..Reply::default()
        })
    }

    fn error(&self, by_status: CallError, error: &Value) -> CallError {
        // Low credit and one's own spend limit come as a plain 400, known only by their words.
        let says = |words: &&str| text(&error["message"]).contains(words);
        let spent = text(&error["details"]["error_code"]).ends_with("spend_limit_reached")
            || text(&error["type"]).ends_with("spend_limit_reached")
            || (by_status.fault == Fault::Rejected
                && ["credit balance", "usage limit", "spend limit"].iter().any(says));
        if spent { by_status.with_fault(Fault::QuotaSpent) } else { by_status }
    }
}
