//! Model APIs. A provider makes one call and says what came of it; it never retries.

mod anthropic;
mod call;
mod gemini;
mod model;
mod openai;
mod provider;
pub mod retry;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use call::{CallError, Fault, Flaw, Question, Reply, Usage};
pub use model::{Model, Nanos};
pub use provider::Provider;

use crate::config::{Config, ConfigError, ModelConfig, ProviderConfig, Vendor};
use crate::invalid::{Invalid, excerpt};
use call::Dialect;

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
    built_in: BTreeMap<String, ModelConfig>,
    overrides: BTreeMap<String, ModelConfig>,
}

impl Providers {
    pub fn new(config: &Config) -> Result<Self, ConfigError> {
        let mut settings = config.providers.clone();
        for vendor in [Vendor::Openai, Vendor::Gemini, Vendor::Anthropic] {
            let usual = dialect(vendor).usual();
            if std::env::var(usual.key_env).is_ok_and(|key| !key.trim().is_empty()) {
                settings.entry(usual.name.to_owned()).or_default();
            }
        }
        let open = |(name, settings): (String, ProviderConfig)| {
            let provider = Provider::new(&name, settings);
            let provider =
                provider.map_err(|cause| ConfigError(format!("providers.{name}: {cause}")))?;
            Ok((name, Arc::new(provider)))
        };
        for (name, row) in &config.models {
            model::check(name, row)
                .map_err(|error| ConfigError(format!("models.{name:?}.{error}")))?;
        }
        let built_in = toml::from_str(include_str!("../../assets/models.toml"));
        Ok(Self {
            providers: settings.into_iter().map(open).collect::<Result<_, _>>()?,
            built_in: built_in.map_err(|error| ConfigError(error.to_string()))?,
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
        let vendor = dialect(provider.vendor).usual().name;
        let built_in = self.built_in.get(&format!("{vendor}/{}", model::undated(name)));
        Model::new(provider, name, [self.overrides.get(id), built_in])
    }

    /// The models that the table or the configuration names, where their provider exists.
    pub fn models(&self) -> Vec<Model> {
        let ids: std::collections::BTreeSet<_> =
            self.built_in.keys().chain(self.overrides.keys()).collect();
        ids.into_iter().filter_map(|id| self.model(id).ok()).collect()
    }
}
