//! Model APIs. A provider makes one call and says what came of it; it never retries.

mod anthropic;
mod call;
mod gemini;
mod model;
mod openai;
mod provider;
mod refusal;
mod request;
pub mod retry;
mod settings;
mod table;
mod wire;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use call::{CallError, Fault, Flaw, Question, Reply, Usage};
pub use model::{Model, Nanos, Price};
pub use provider::Provider;
pub use request::RequestTemplate;

use crate::config::{Config, ConfigError, ModelConfig, ProviderConfig, Vendor};
use crate::invalid::{Invalid, excerpt};
use wire::Dialect;

fn dialect(vendor: Vendor) -> &'static dyn Dialect {
    match vendor {
        Vendor::Openai => &openai::OpenAi,
        Vendor::Gemini => &gemini::Gemini,
        Vendor::Anthropic => &anthropic::Anthropic,
    }
}

/// The providers and models that this process knows.
pub struct Providers {
    providers: BTreeMap<String, Arc<Provider>>,
    overrides: BTreeMap<String, ModelConfig>,
}

impl Providers {
    pub fn new(config: &Config) -> Result<Self, ConfigError> {
        let mut settings = config.providers.clone();
        for vendor in [Vendor::Openai, Vendor::Gemini, Vendor::Anthropic] {
            let defaults = dialect(vendor).defaults();
            if std::env::var(defaults.key_env).is_ok_and(|key| !key.trim().is_empty()) {
                settings.entry(defaults.name.to_owned()).or_default();
            }
        }
        let open = |(name, settings): (String, ProviderConfig)| {
            let provider = Provider::new(&name, settings);
            let provider =
                provider.map_err(|cause| ConfigError(format!("providers.{name}: {cause}")))?;
            Ok((name, Arc::new(provider)))
        };
        for (name, row) in &config.models {
            settings::check(name, row)
                .map_err(|error| ConfigError(format!("models.{name:?}.{error}")))?;
        }
        Ok(Self {
            providers: settings.into_iter().map(open).collect::<Result<_, _>>()?,
            overrides: config.models.clone(),
        })
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<Provider>> {
        self.providers.values()
    }

    /// Settles how the model named `provider/model` is asked and what it costs.
    pub fn model(&self, id: &str) -> Result<Model, Invalid> {
        let plain = |c: char| c.is_ascii_graphic() && !"?#%\\".contains(c);
        let parts = id.split_once('/').filter(|(_, name)| !name.is_empty() && id.len() <= 200);
        let Some((provider, name)) = parts.filter(|_| id.chars().all(plain)) else {
            return Err(Invalid::new("model", format!("{} is not provider/model", excerpt(id))));
        };
        let Some(provider) = self.providers.get(provider) else {
            let known: Vec<_> = self.providers.keys().collect();
            let message = format!(
                "there is no provider {provider:?}; this service has {known:?}. Set GEMINI_API_KEY, \
                 OPENAI_API_KEY or ANTHROPIC_API_KEY, or add it to the configuration file"
            );
            return Err(Invalid::new("model", message));
        };
        let rows = table::rows(provider.service, name).chain(self.overrides.get(id).cloned());
        Model::new(provider, name, &rows.collect::<Vec<_>>())
    }

    /// How this model is asked when the built-in table has no row for it.
    pub fn as_if_unlisted(&self, model: &Model) -> Option<Model> {
        let provider = self.providers.get(&model.provider)?;
        let rows = self.overrides.get(&model.id()).map_or(&[][..], std::slice::from_ref);
        Model::new(provider, &model.name, rows).ok()
    }

    /// The models that the configuration names, and then those of the table that have not retired:
    /// the cheapest first, and those that soon retire last.
    pub fn models(&self) -> Vec<Model> {
        let today = chrono::Utc::now().date_naive();
        // A server that only speaks OpenAI's protocol is unlikely to have OpenAI's models.
        let listed =
            self.all().filter(|provider| provider.has_listed_models).flat_map(|provider| {
                table::names(provider.service).map(|name| format!("{}/{name}", provider.name))
            });
        let listed = listed.filter(|id| !self.overrides.contains_key(id));
        let mut listed: Vec<_> = listed.filter_map(|id| self.model(&id).ok()).collect();
        listed.retain(|model| model.retires_on.is_none_or(|day| day > today));
        let usage = Usage { input_tokens: 200, output_tokens: 10 };
        listed.sort_by_cached_key(|m| (m.retirement_notice(today).is_some(), m.cost(usage)));
        self.overrides.keys().filter_map(|id| self.model(id).ok()).chain(listed).collect()
    }
}
