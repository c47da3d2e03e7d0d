//! How a model is asked, and what that costs.

use chrono::{Days, NaiveDate};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::Usage;

/// Billionths of a dollar. Money is summed as integers, so that no order of calls changes a total.
pub type Nanos = i64;

pub(super) const DEFAULT_MAX_TEMPERATURE: f64 = 2.0;
/// A model that retires within this time is flagged.
const RETIREMENT_NOTICE: Days = Days::new(90);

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

    /// Zero for a model with no known price.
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

/// Objects are merged at every depth, and any other value is replaced.
pub(super) fn merge(target: &mut Map<String, Value>, extra: &Map<String, Value>) {
    for (name, value) in extra {
        match (target.get_mut(name), value) {
            (Some(Value::Object(target)), Value::Object(extra)) => merge(target, extra),
            _ => _ = target.insert(name.clone(), value.clone()),
        }
    }
}
