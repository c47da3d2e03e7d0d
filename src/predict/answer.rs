//! What a model must answer, and reading it. Nothing is clamped, and nothing is picked out of prose.

use std::sync::LazyLock;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::providers::Flaw;

pub fn schema(listwise: bool) -> &'static Value {
    fn object(name: &str, shape: Value) -> Value {
        json!({"type": "object", "properties": {name: shape}, "required": [name], "additionalProperties": false})
    }
    static ONE: LazyLock<Value> =
        LazyLock::new(|| object("click_intent", json!({"type": "number"})));
    static LIST: LazyLock<Value> = LazyLock::new(|| {
        object("click_intents", json!({"type": "array", "items": {"type": "number"}}))
    });
    if listwise { &LIST } else { &ONE }
}

#[derive(Deserialize)]
struct Intents {
    click_intent: Option<Number>,
    click_intents: Option<Vec<Number>>,
}

/// A JSON number, or one in quotes, as a model without a schema often writes it.
struct Number(f64);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = match Value::deserialize(deserializer)? {
            Value::String(quoted) => quoted.trim().parse().ok().filter(|x: &f64| x.is_finite()),
            value => value.as_f64(),
        };
        number.map(Self).ok_or_else(|| D::Error::custom("not a number"))
    }
}

fn parse(reply: &str) -> Result<Intents, Flaw> {
    let reply = reply.trim();
    if reply.is_empty() {
        return Err(Flaw::Empty);
    }
    let fenced = reply.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let json = fenced.map_or(reply, |code| code.trim_start_matches(char::is_alphabetic).trim());
    // Serde would also fill a struct from an array.
    let intents = json.starts_with('{').then(|| serde_json::from_str(json).ok());
    intents.flatten().ok_or(Flaw::Malformed)
}

/// What follows a model's thinking. The opening tag is not needed: chat templates often supply it.
fn after_thinking(reply: &str) -> Option<&str> {
    let ends = ["</think>", "</thinking>", "</thought>", "[/THINK]"];
    let end = ends.iter().filter_map(|tag| Some(reply.rfind(tag)? + tag.len())).max()?;
    Some(&reply[end..])
}

/// Reads one click intent, or one for each of `listed` texts.
pub fn read(reply: &str, listed: Option<usize>) -> Result<Vec<f64>, Flaw> {
    let answer = parse(reply).or_else(|flaw| after_thinking(reply).map_or(Err(flaw), parse))?;
    let intents: Option<Vec<f64>> = match listed {
        None => answer.click_intent.map(|intent| vec![intent.0]),
        Some(count) => (answer.click_intents.filter(|intents| intents.len() == count))
            .map(|intents| intents.into_iter().map(|intent| intent.0).collect()),
    };
    let intents = intents.ok_or(Flaw::Malformed)?;
    if intents.iter().all(|x| (0.0..=1.0).contains(x)) {
        Ok(intents)
    } else {
        Err(Flaw::OutOfRange)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_number_in_range_in_the_final_json_counts() {
        assert_eq!(read("```json\n{\"click_intent\": 0.4}\n```", None), Ok(vec![0.4]));
        assert_eq!(read(r#"{"why": "cats", "click_intent": 1}"#, None), Ok(vec![1.0]));
        assert_eq!(read(r#"{"click_intents": [0, 0.5]}"#, Some(2)), Ok(vec![0.0, 0.5]));
        assert_eq!(read(r#"{"click_intents": [0.5]}"#, Some(2)), Err(Flaw::Malformed));
        assert_eq!(read(r#"{"click_intent": 1.2}"#, None), Err(Flaw::OutOfRange));
        assert_eq!(read(" ", None), Err(Flaw::Empty));
        for reply in [
            r#"{"click_intent": "0.4"}"#,
            r#"{"why": "</think>", "click_intent": 0.4}"#,
            r#"Not {"click_intent": 0.9}.</think> ```{"click_intent": 0.4}```"#,
        ] {
            assert_eq!(read(reply, None), Ok(vec![0.4]), "{reply}");
        }
        assert_eq!(read(r#"<think>{"click_intent": 0.9}</think>"#, None), Err(Flaw::Empty));
        for reply in [
            "0.4",
            "[0.4, null]",
            r#"I'd say {"click_intent": 0.4}"#,
            r#"{"click_intent": "40%"}"#,
            r#"{"click_intent": "NaN"}"#,
            r#"<think>Perhaps {"click_intent": 0.4}"#,
            r#"{"click_intent": true}"#,
            r#"{"click_intent": NaN}"#,
            r#"{"click_intent": 0.1, "click_intent": 0.9}"#,
        ] {
            assert_eq!(read(reply, None), Err(Flaw::Malformed), "{reply}");
        }
    }
}
