//! Finding the setting that a server refuses, and the line of configuration that fixes it.

use serde_json::{Map, Value};

use super::Model;
use super::wire::text;

const SCHEMA_WORDS: [&str; 7] = [
    "response_format",
    "json_schema",
    "responsejsonschema",
    "json mode",
    "output_config.format",
    "output format",
    "structured output",
];
const CAP_NAMES: [&str; 2] = ["max_tokens", "max_completion_tokens"];

/// What to change in the configuration, if the error is about something that every request to this
/// model carries. `prompt` is the one that was sent.
pub fn advice(model: &Model, prompt: &str, error: &Value, message: &str) -> Option<String> {
    let (param, message) = (text(&error["param"]).to_lowercase(), message.to_lowercase());
    let prompt = prompt.to_lowercase();
    // An error can quote the prompt, and a headline can be about a seed or the temperature.
    let names = |word: &str| {
        let word = word.to_lowercase();
        has_word(&param, &word) || (has_word(&message, &word) && !has_word(&prompt, &word))
    };
    let set = |line: &str| Some(format!("Set `{line}` under [models.\"{}\"]", model.id()));

    if names("anthropic-workspace-id") {
        let line = "headers.anthropic-workspace-id = \"ID\"";
        Some(format!("Set `{line}` under [providers.{}]", model.provider))
    } else if message.contains("no endpoints found that") {
        // OpenRouter does not say which setting no backend takes, so the likeliest is named first.
        let sent =
            [("seed", model.seed), ("schema", model.schema), ("temperature", model.temperature)];
        set(&format!("{} = false", sent.iter().find(|(_, sent)| *sent)?.0))
    } else if model.schema && SCHEMA_WORDS.into_iter().any(names) {
        set("schema = false")
    } else if model.temperature && names("temperature") {
        set("temperature = false")
    } else if model.seed && names("seed") {
        set("seed = false")
    } else if names(&model.token_cap_name) {
        let other = CAP_NAMES.into_iter().find(|name| *name != model.token_cap_name)?;
        let unknown = ["support", "unknown", "unrecognized", "not permitted", "extra_forbidden"];
        if message.contains("context") {
            // This one prompt is too long.
            None
        } else if names(other) || unknown.iter().any(|word| message.contains(word)) {
            set(&format!("token_cap_name = \"{other}\""))
        } else {
            set("max_output_tokens")
        }
    } else {
        set(&format!("omit = [\"{}\"]", named_path(&model.extra, &names)?))
    }
}

/// The dotted path of the deepest field of `extra` that the error names.
fn named_path(extra: &Map<String, Value>, names: &impl Fn(&str) -> bool) -> Option<String> {
    extra.iter().find_map(|(field, value)| {
        // An object with a "type" is omitted whole: it needs that field, and many errors say "type".
        let deeper = value.as_object().filter(|fields| !fields.contains_key("type"));
        let deeper = deeper.and_then(|fields| named_path(fields, names));
        let spellings = [field.clone(), in_words(field, "_"), in_words(field, " ")];
        // Nearly every error of Gemini's names generationConfig.
        let named = || field != "generationConfig" && spellings.iter().any(|word| names(word));
        deeper.map(|path| format!("{field}.{path}")).or_else(|| named().then(|| field.clone()))
    })
}

/// Google's errors spell `thinkingLevel` as "thinking_level" or "thinking level".
fn in_words(field: &str, gap: &str) -> String {
    let spelled = |c: char| if c.is_uppercase() { format!("{gap}{c}") } else { c.to_string() };
    field.chars().map(spelled).collect()
}

fn has_word(text: &str, word: &str) -> bool {
    let is_edge = |next: Option<char>| next.is_none_or(|c| !c.is_alphanumeric());
    text.match_indices(word).any(|(at, _)| {
        is_edge(text[..at].chars().next_back()) && is_edge(text[at + word.len()..].chars().next())
    })
}
