//! A request's body. It is written out once for all of a predictor's calls, with blanks for what
//! differs between them, which spares each call dozens of allocations.

use reqwest::Url;
use serde_json::Value;
use uuid::Uuid;

use super::Model;
use super::call::Question;
use super::model::merge;
use super::wire::{Dialect, RequestFields};

pub struct RequestTemplate {
    pub(super) url: Url,
    json: String,
    /// In the order in which they come, each with its offset in `json`.
    blanks: Vec<(usize, Blank)>,
}

#[derive(Clone, Copy)]
enum Blank {
    Prompt,
    Seed,
    TokenCap,
}

impl RequestTemplate {
    pub(super) fn new(
        dialect: &dyn Dialect,
        mut url: Url,
        model: &Model,
        schema: &Value,
        temperature: f64,
    ) -> Self {
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.extend(dialect.path(&model.name));
        }
        // The marks are random, so no setting can hold one.
        let marks = [Blank::Prompt, Blank::Seed, Blank::TokenCap]
            .map(|blank| (blank, Value::from(Uuid::now_v7().to_string())));
        let [prompt, seed, max_output_tokens] = marks.each_ref().map(|(_, mark)| mark);
        let fields = RequestFields { prompt, seed, max_output_tokens, schema, temperature };
        let mut request = dialect.request(model, &fields);
        if let Some(fields) = request.as_object_mut() {
            merge(fields, &model.extra);
        }

        // A mark is missing if the model does not take that field, or if `extra` replaces it.
        let (mut json, mut blanks) = (request.to_string(), Vec::new());
        let mut marks = marks.map(|(blank, mark)| (blank, mark.to_string()));
        marks.sort_by_key(|(_, mark)| json.find(mark));
        for (blank, mark) in marks {
            if let Some(offset) = json.find(&mark) {
                json.drain(offset..offset + mark.len());
                blanks.push((offset, blank));
            }
        }
        Self { url, json, blanks }
    }

    pub(super) fn body(&self, question: &Question) -> Vec<u8> {
        let json = self.json.as_bytes();
        let mut body = Vec::with_capacity(json.len() + 2 * question.prompt.len());
        let mut written = 0;
        for &(offset, blank) in &self.blanks {
            body.extend_from_slice(&json[written..offset]);
            written = offset;
            // Writing a text or a number to memory cannot fail.
            _ = match blank {
                Blank::Prompt => serde_json::to_writer(&mut body, question.prompt),
                Blank::Seed => serde_json::to_writer(&mut body, &question.seed),
                Blank::TokenCap => serde_json::to_writer(&mut body, &question.max_output_tokens),
            };
        }
        body.extend_from_slice(&json[written..]);
        body
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::providers::openai::OpenAi;

    fn body(extra: Value) -> Value {
        let model = json!({
            "provider": "local", "name": "small", "endpoint": "", "temperature": true, "seed": true,
            "schema": false, "token_cap_name": "max_tokens", "max_output_tokens": 1, "extra": extra,
        });
        let (model, url) = (serde_json::from_value(model).unwrap(), "http://a/v1".parse().unwrap());
        let template = RequestTemplate::new(&OpenAi, url, &model, &Value::Null, 0.5);
        let question = Question { prompt: "\"ü\"\n\\", seed: -7, max_output_tokens: 64 };
        serde_json::from_slice(&template.body(&question)).unwrap()
    }

    #[test]
    fn each_blank_is_filled_unless_extra_replaces_it() {
        let mut expected = json!({
            "model": "small", "messages": [{"role": "user", "content": "\"ü\"\n\\"}],
            "max_tokens": 64, "temperature": 0.5, "seed": -7,
        });
        assert_eq!(body(json!({})), expected);
        (expected["max_tokens"], expected["a"]) = (json!(9), json!("é"));
        assert_eq!(body(json!({"max_tokens": 9, "a": "é"})), expected);
    }
}
