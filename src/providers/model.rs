//! How a model is asked, and what that costs.

use chrono::{Days, NaiveDate};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::{Provider, Usage};
use crate::config::{ModelConfig, Vendor};
use crate::invalid::{Invalid, in_range};

/// Billionths of a dollar. Money is summed as integers, so that no order of calls changes a total.
pub type Nanos = i64;

const DEFAULT_OUTPUT_TOKENS: u32 = 256;
const DEFAULT_MAX_TEMPERATURE: f64 = 2.0;
/// A model that retires within this time is flagged.
const RETIREMENT_NOTICE: Days = Days::new(90);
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

/// A job freezes this, so it is the record of what was sent.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Model {
    pub provider: String,
    pub name: String,
    /// A digest of the provider's protocol and URL.
    pub endpoint: String,
    pub price: Option<Price>,
    /// What a job's calls were charged before it was resumed at another price.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_prices: Vec<Price>,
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
    #[serde(default = "default_max_temperature")]
    pub max_temperature: f64,
    /// The day on which its vendor shuts it down, if one is known.
    pub retires_on: Option<NaiveDate>,
    /// The model that its vendor names to replace it.
    pub successor: Option<String>,
}

fn default_max_temperature() -> f64 {
    DEFAULT_MAX_TEMPERATURE
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Price {
    pub input_usd_per_million: f64,
    pub output_usd_per_million: f64,
}

impl Price {
    fn cost(self, usage: Usage) -> Nanos {
        let micro_usd = f64::from(usage.input_tokens) * self.input_usd_per_million
            + f64::from(usage.output_tokens) * self.output_usd_per_million;
        (micro_usd * 1000.0).round() as Nanos
    }
}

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

    pub fn id(&self) -> String {
        format!("{}/{}", self.provider, self.name)
    }

    /// Whether both give the same answers, apart from where the token cap cuts them off.
    pub fn answers_like(&self, other: &Self) -> bool {
        let sent = |model: &Self| (model.temperature, model.seed, model.schema);
        (&self.endpoint, &self.name, &self.extra) == (&other.endpoint, &other.name, &other.extra)
            && sent(self) == sent(other)
    }

    /// Says that the model has retired by this day, or soon will.
    pub fn retirement_notice(&self, today: NaiveDate) -> Option<String> {
        let day = self.retires_on.filter(|&day| day <= today + RETIREMENT_NOTICE)?;
        let retires = if day <= today { "was retired" } else { "retires" };
        let successor = self.successor.as_ref().map(|name| format!("; its successor is {name}"));
        Some(format!("{retires} on {day}{}.", successor.unwrap_or_default()))
    }

    /// Nothing, for a model with no known price.
    pub fn cost(&self, usage: Usage) -> Nanos {
        self.price.map_or(0, |price| price.cost(usage))
    }

    /// Whether this cost follows from the present price or an earlier one.
    pub fn has_charged(&self, usage: Usage, cost: Nanos) -> bool {
        self.cost(usage) == cost || self.earlier_prices.iter().any(|p| p.cost(usage) == cost)
    }

    /// Later calls are charged at `price`. The present one is kept for the costs already stored.
    pub fn reprice(&mut self, price: Option<Price>) {
        let earlier = std::mem::replace(&mut self.price, price).unwrap_or_default();
        if !self.earlier_prices.contains(&earlier) {
            self.earlier_prices.push(earlier);
        }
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

/// Objects are merged at every depth, and any other value is replaced.
pub(super) fn merge(target: &mut Map<String, Value>, extra: &Map<String, Value>) {
    for (name, value) in extra {
        match (target.get_mut(name), value) {
            (Some(Value::Object(target)), Value::Object(extra)) => merge(target, extra),
            _ => _ = target.insert(name.clone(), value.clone()),
        }
    }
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
