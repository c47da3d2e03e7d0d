//! How a model is asked, and what that costs.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::{Provider, Usage};
use crate::config::{ModelConfig, Vendor};
use crate::invalid::{Invalid, in_range};

/// Billionths of a dollar. Money is summed as integers, so that no order of calls changes a total.
pub type Nanos = i64;

const DEFAULT_OUTPUT_TOKENS: u32 = 256;

/// A job freezes this, so it is the record of what was sent.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Model {
    pub provider: String,
    pub name: String,
    /// A digest of the provider's protocol and URL.
    pub endpoint: String,
    pub price: Option<Price>,
    /// Whether a temperature is sent.
    pub temperature: bool,
    /// Whether a seed is sent.
    pub seed: bool,
    /// Whether the reply's JSON schema is sent.
    pub schema: bool,
    pub token_cap_name: String,
    pub max_output_tokens: u32,
    /// Merged into every request.
    #[schema(value_type = Object)]
    pub extra: Map<String, Value>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct Price {
    pub input_usd_per_million: f64,
    pub output_usd_per_million: f64,
}

impl Model {
    /// Each field comes from the first of `rows` that has it.
    pub(super) fn new(
        provider: &Provider,
        name: &str,
        rows: [Option<&ModelConfig>; 2],
    ) -> Result<Self, Invalid> {
        let rows = || rows.into_iter().flatten();
        let input = rows().find_map(|row| row.input_usd_per_million);
        let output = rows().find_map(|row| row.output_usd_per_million);
        if input.is_some() != output.is_some() {
            return Err(Invalid::new("model", "its configuration has only one of its two prices"));
        }
        let token_cap_name = match provider.vendor {
            Vendor::Gemini => "maxOutputTokens",
            Vendor::Openai if provider.is_hosted_by(&["openai.com", "azure.com"]) => {
                "max_completion_tokens"
            }
            // Ollama silently drops the newer name.
            Vendor::Openai | Vendor::Anthropic => "max_tokens",
        };
        let mut extra = rows().find_map(|row| row.extra.clone()).unwrap_or_default();
        if provider.is_hosted_by(&["openrouter.ai"]) {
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
        })
    }

    pub fn id(&self) -> String {
        format!("{}/{}", self.provider, self.name)
    }

    /// Nothing, for a model with no known price.
    pub fn cost(&self, usage: Usage) -> Nanos {
        self.price.map_or(0, |price| {
            let micro_usd = f64::from(usage.input_tokens) * price.input_usd_per_million
                + f64::from(usage.output_tokens) * price.output_usd_per_million;
            (micro_usd * 1000.0).round() as Nanos
        })
    }
}

pub(super) fn check(id: &str, row: &ModelConfig) -> Result<(), Invalid> {
    if !id.contains('/') {
        return Err(Invalid::new("name", "must be provider/model"));
    }
    in_range("input_usd_per_million", row.input_usd_per_million.unwrap_or(0.0), 0.0..=1e6)?;
    in_range("output_usd_per_million", row.output_usd_per_million.unwrap_or(0.0), 0.0..=1e6)?;
    in_range("max_output_tokens", row.max_output_tokens.unwrap_or(1), 1..=65_536)?;
    Ok(())
}

/// A snapshot such as `gpt-4.1-2025-04-14` is the model that it is a snapshot of.
pub(super) fn undated(name: &str) -> &str {
    let is_date = |rest: &str| {
        matches!(rest.len(), 9 | 11) && rest.chars().all(|c| c == '-' || c.is_ascii_digit())
    };
    name.match_indices("-20")
        .find(|(at, _)| is_date(&name[*at..]))
        .map_or(name, |(at, _)| &name[..at])
}
