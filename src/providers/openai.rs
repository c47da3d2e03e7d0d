//! OpenAI's chat completions, also spoken by llama.cpp, Ollama, vLLM, OpenRouter and Azure.

use serde_json::{Value, json};

use super::Model;
use super::call::{
    CallError, Dialect, Fault, Flaw, Question, Reply, Usage, Usual, chat_request, text, tokens,
};

pub struct OpenAi;

const SPENT: [&str; 5] = [
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
];

impl Dialect for OpenAi {
    fn usual(&self) -> Usual {
        Usual {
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

    fn request(&self, model: &Model, question: &Question) -> Value {
        let mut body = chat_request(model, question);
        if model.seed {
            body["seed"] = json!(question.seed);
        }
        if model.schema {
            body["response_format"] = json!({
                "type": "json_schema",
                "json_schema": {"name": "score", "strict": true, "schema": question.schema},
            });
        }
        body
    }

    fn reply(&self, body: &Value) -> Result<Reply, CallError> {
        let (choice, usage) = (&body["choices"][0], &body["usage"]);
        // OpenRouter reports a backend's failure inside a 200.
        if body["error"].is_object() && usage.is_null() {
            let status = body["error"]["code"].as_u64().map_or(502, |code| code.min(599) as u16);
            let by_status = CallError::of_status(status, text(&body["error"]["message"]));
            return Err(self.error(by_status, &body["error"]));
        }
        let refusal = choice["message"]["refusal"].as_str().filter(|refusal| !refusal.is_empty());
        let flaw = match text(&choice["finish_reason"]) {
            _ if refusal.is_some() => Some(Flaw::Refused),
            _ if choice.is_null() => Some(Flaw::Empty),
            "stop" => None,
            "length" => Some(Flaw::CutOff),
            "content_filter" => Some(Flaw::Refused),
            _ => Some(Flaw::Rejected),
        };
        let usage = tokens(&usage["prompt_tokens"]).zip(tokens(&usage["completion_tokens"]));
        Ok(Reply {
            text: refusal.unwrap_or(text(&choice["message"]["content"])).to_owned(),
            flaw,
            usage: usage.map(|(input_tokens, output_tokens)| Usage { input_tokens, output_tokens }),
            model_version: body["model"].as_str().map(str::to_owned),
        })
    }

    fn error(&self, by_status: CallError, error: &Value) -> CallError {
        let (code, kind) = (text(&error["code"]), text(&error["type"]));
        if SPENT.contains(&code) || SPENT.contains(&kind) {
            by_status.is(Fault::QuotaSpent)
        } else if matches!(code, "model_not_found" | "DeploymentNotFound") {
            by_status.is(Fault::UnknownModel)
        } else if code == "invalid_api_key" {
            by_status.is(Fault::BadKey)
        } else if error["metadata"]["reasons"].is_array() {
            // OpenRouter's moderation answers 403, which is about the text and not the key.
            by_status.is(Fault::Rejected)
        } else if by_status.fault == Fault::QuotaSpent && by_status.wait.is_some() {
            by_status.is(Fault::RateLimited)
        } else {
            by_status
        }
    }
}
