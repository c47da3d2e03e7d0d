//! What a model must answer, and reading it. Nothing is clamped, and nothing is picked out of prose.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::providers::Flaw;

pub fn schema(listwise: bool) -> Value {
    let (name, shape) = if listwise {
        ("click_intents", json!({"type": "array", "items": {"type": "number"}}))
    } else {
        ("click_intent", json!({"type": "number"}))
    };
    json!({"type": "object", "properties": {name: shape}, "required": [name], "additionalProperties": false})
}

#[derive(Deserialize)]
struct Answer {
    click_intent: Option<f64>,
    click_intents: Option<Vec<f64>>,
}

/// Reads one click intent, or one for each of `listed` texts.
pub fn read(reply: &str, listed: Option<usize>) -> Result<Vec<f64>, Flaw> {
    let reply = reply.trim();
    if reply.is_empty() {
        return Err(Flaw::Empty);
    }
    let fenced = reply.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let json = fenced.map_or(reply, |code| code.trim_start_matches(char::is_alphabetic).trim());
    // Serde would also fill a struct from an array.
    let answer = json.starts_with('{').then(|| serde_json::from_str::<Answer>(json).ok());
    let answer = answer.flatten().ok_or(Flaw::Malformed)?;
    let intents = match listed {
        None => answer.click_intent.map(|intent| vec![intent]),
        Some(count) => answer.click_intents.filter(|intents| intents.len() == count),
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
    fn only_a_json_number_in_range_counts() {
        assert_eq!(read("```json\n{\"click_intent\": 0.4}\n```", None), Ok(vec![0.4]));
        assert_eq!(read(r#"{"why": "cats", "click_intent": 1}"#, None), Ok(vec![1.0]));
        assert_eq!(read(r#"{"click_intents": [0, 0.5]}"#, Some(2)), Ok(vec![0.0, 0.5]));
        assert_eq!(read(r#"{"click_intents": [0.5]}"#, Some(2)), Err(Flaw::Malformed));
        assert_eq!(read(r#"{"click_intent": 1.2}"#, None), Err(Flaw::OutOfRange));
        assert_eq!(read(" ", None), Err(Flaw::Empty));
        for reply in [
            "0.4",
            "[0.4, null]",
            r#"I'd say {"click_intent": 0.4}"#,
            r#"{"click_intent": "0.4"}"#,
            r#"{"click_intent": true}"#,
            r#"{"click_intent": NaN}"#,
            r#"{"click_intent": 0.1, "click_intent": 0.9}"#,
        ] {
            assert_eq!(read(reply, None), Err(Flaw::Malformed), "{reply}");
        }
    }
}
