//! From the built-in table's rows and the user's configuration to a [`Model`].

use serde_json::{Map, Value};

use super::Provider;
use super::model::{DEFAULT_MAX_TEMPERATURE, Model, Price, merge};
use crate::config::{ModelConfig, Vendor};
use crate::invalid::{Invalid, in_range};

const DEFAULT_OUTPUT_TOKENS: u32 = 256;
/// What servers call the cap on a reply's tokens.
const TOKEN_CAP_NAMES: [&str; 7] = [
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "maxOutputTokens",
    "max_new_tokens",
    "n_predict",
    "num_predict",
];

impl Model {
    /// Each field comes from the last of `rows` that has it, but `extra` is merged from all.
    pub(super) fn new(
        provider: &Provider,
        name: &str,
        rows: &[ModelConfig],
    ) -> Result<Self, Invalid> {
        let mut extra = merged_extra(rows);
        let rows = || rows.iter().rev();
        let input = rows().find_map(|row| row.input_usd_per_million);
        let output = rows().find_map(|row| row.output_usd_per_million);
        if input.is_some() != output.is_some() {
            return Err(Invalid::new("model", "its configuration has only one of its two prices"));
        }
        let on_azure = provider.is_hosted_by("azure.com");
        let token_cap_name = match provider.vendor {
            Vendor::Gemini => "maxOutputTokens",
            Vendor::Openai if provider.is_hosted_by("openai.com") || on_azure => {
                "max_completion_tokens"
            }
            // Ollama silently drops the newer name.
            Vendor::Openai | Vendor::Anthropic => "max_tokens",
        };
        if provider.is_hosted_by("openrouter.ai") {
            // Otherwise it drops the settings that a backend lacks, without a word.
            extra.entry("provider").or_insert(serde_json::json!({"require_parameters": true}));
        }
        Ok(Self {
            provider: provider.name.clone(),
            name: name.to_owned(),
            endpoint: provider.endpoint.clone(),
            price: input.zip(output).map(|(input_usd_per_million, output_usd_per_million)| Price {
                input_usd_per_million,
                output_usd_per_million,
            }),
            earlier_prices: Vec::new(),
            temperature: rows().find_map(|row| row.temperature).unwrap_or(true),
            seed: provider.vendor != Vendor::Anthropic
                && rows().find_map(|row| row.seed).unwrap_or(true),
            schema: rows().find_map(|row| row.schema).unwrap_or(true),
            token_cap_name: rows()
                .find_map(|row| row.token_cap_name.as_deref())
                .unwrap_or(token_cap_name)
                .to_owned(),
            max_output_tokens: rows()
                .find_map(|row| row.max_output_tokens)
                .unwrap_or(DEFAULT_OUTPUT_TOKENS),
            extra,
            max_temperature: rows()
                .find_map(|row| row.max_temperature)
                .unwrap_or(DEFAULT_MAX_TEMPERATURE),
            // Azure keeps OpenAI's models for longer.
            retires_on: rows().find_map(|row| row.retires_on).filter(|_| !on_azure),
            successor: rows().find_map(|row| row.successor.clone()),
        })
    }
}

pub(super) fn check(id: &str, row: &ModelConfig) -> Result<(), Invalid> {
    if !id.contains('/') {
        return Err(Invalid::new("name", "must be provider/model"));
    }
    in_range("input_usd_per_million", row.input_usd_per_million.unwrap_or(0.0), 0.0..=1e6)?;
    in_range("output_usd_per_million", row.output_usd_per_million.unwrap_or(0.0), 0.0..=1e6)?;
    in_range("max_temperature", row.max_temperature.unwrap_or(0.0), 0.0..=2.0)?;
    in_range("max_output_tokens", row.max_output_tokens.unwrap_or(1), 1..=65_536)?;
    let message = "would send another token cap than the one that is reserved under max_cost_usd; \
                   set max_output_tokens in its place";
    token_cap_in_extra(row).map_or(Ok(()), |path| Err(Invalid::new(path, message)))
}

/// Other objects are not searched: OpenRouter's `reasoning.max_tokens`, for one, is no such cap.
fn token_cap_in_extra(row: &ModelConfig) -> Option<String> {
    let cap_in = |fields: &Map<String, Value>| {
        let mut names = TOKEN_CAP_NAMES.into_iter().chain(row.token_cap_name.as_deref());
        names.find(|name| fields.contains_key(*name))
    };
    let within = |group: &str| {
        Some(format!("extra.{group}.{}", cap_in(row.extra.get(group)?.as_object()?)?))
    };
    let at_top = cap_in(&row.extra).map(|name| format!("extra.{name}"));
    at_top.or_else(|| {
        ["generationConfig", "generation_config", "options"].into_iter().find_map(within)
    })
}

fn merged_extra(rows: &[ModelConfig]) -> Map<String, Value> {
    let mut extra = Map::new();
    for row in rows {
        // Gemini refuses a request that has both of these, so either replaces the other.
        let thinking = ["thinkingLevel", "thinkingBudget"];
        let own = row.extra.get("generationConfig").map(|config| &config["thinkingConfig"]);
        if own.is_some_and(|own| thinking.iter().any(|field| !own[field].is_null())) {
            for field in thinking {
                remove(&mut extra, &format!("generationConfig.thinkingConfig.{field}"));
            }
        }
        merge(&mut extra, &row.extra);
        row.omit.iter().for_each(|path| remove(&mut extra, path));
    }
    extra
}

/// Removes the field at a dotted path, and any object that this leaves empty.
fn remove(fields: &mut Map<String, Value>, path: &str) {
    let Some((name, rest)) = path.split_once('.') else {
        fields.remove(path);
        return;
    };
    if let Some(Value::Object(inner)) = fields.get_mut(name) {
        remove(inner, rest);
        if inner.is_empty() {
            fields.remove(name);
        }
    }
}
