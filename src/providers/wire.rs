//! What each vendor's module provides, and the pieces of JSON that they share.

use serde_json::{Value, json};

use super::Model;
use super::call::{CallError, Reply};

/// What a vendor's own service uses.
pub struct VendorDefaults {
    pub name: &'static str,
    pub base_url: &'static str,
    pub key_env: &'static str,
    pub key_header: &'static str,
    pub headers: &'static [(&'static str, &'static str)],
}

/// What a vendor's module places in a request, besides the model's settings.
pub struct RequestFields<'a> {
    pub prompt: &'a Value,
    pub seed: &'a Value,
    pub max_output_tokens: &'a Value,
    pub schema: &'a Value,
    pub temperature: f64,
}

/// One vendor's wire format.
pub trait Dialect: Sync {
    fn defaults(&self) -> VendorDefaults;
    /// The path segments below the base URL.
    fn path(&self, model: &str) -> Vec<String>;
    fn request(&self, model: &Model, fields: &RequestFields) -> Value;
    fn reply(&self, body: &Value) -> Result<Reply, CallError>;
    /// Corrects `by_status` where the error's body says more.
    fn error(&self, by_status: CallError, error: &Value) -> CallError;
}

/// The part of a request that OpenAI's and Anthropic's formats share.
pub fn chat_request(model: &Model, fields: &RequestFields) -> Value {
    let messages = [json!({"role": "user", "content": fields.prompt})];
    let mut body = json!({"model": model.name, "messages": messages});
    body[&model.token_cap_name] = json!(fields.max_output_tokens);
    if model.temperature {
        body["temperature"] = json!(fields.temperature);
    }
    body
}

pub fn tokens(count: &Value) -> Option<u32> {
    // The bound keeps a reply's summed counts within Postgres's integer.
    count.as_u64().map(|count| count.min(500_000_000) as u32)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
