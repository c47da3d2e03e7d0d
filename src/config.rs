//! The configuration file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Debug, thiserror::Error)]
#[error("the configuration is wrong: {0}")]
pub struct ConfigError(pub String);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// A folder with encoders' files, in place of the download.
    pub encoder_dir: Option<PathBuf>,
    /// The most disk space for texts' encodings, in megabytes. 0 keeps none.
    pub encodings_max_mb: Option<u64>,
    /// The folder with `initdb` and `postgres`, for the private cluster.
    pub postgres_bin_dir: Option<PathBuf>,
    /// A mirror of osf.io, which hosts the Upworthy splits.
    pub upworthy_url: Option<String>,
    pub providers: BTreeMap<String, ProviderConfig>,
    pub models: BTreeMap<String, ModelConfig>,
}

/// The wire protocol that a provider speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Vendor {
    Openai,
    Gemini,
    Anthropic,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProviderConfig {
    /// Needed unless the provider is named after its vendor.
    pub kind: Option<Vendor>,
    pub base_url: Option<String>,
    pub api_key_env: Option<String>,
    /// The header for the key where it is not the vendor's usual one, such as Azure's `api-key`.
    pub api_key_header: Option<String>,
    /// Sent with every request.
    pub headers: BTreeMap<String, String>,
    /// Calls in flight in each process.
    pub max_concurrency: Option<usize>,
    /// Across all processes.
    pub requests_per_minute: Option<u32>,
    pub timeout_seconds: Option<f64>,
}

/// One row of the model table. A field that is left out keeps its built-in value.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelConfig {
    pub input_usd_per_million: Option<f64>,
    pub output_usd_per_million: Option<f64>,
    pub temperature: Option<bool>,
    pub seed: Option<bool>,
    pub schema: Option<bool>,
    pub token_cap_name: Option<String>,
    pub max_output_tokens: Option<u32>,
    pub max_temperature: Option<f64>,
    /// Merged into the built-in `extra`, and so into every request. This is how thinking is turned off.
    pub extra: Map<String, Value>,
    /// Dotted paths of fields to take out of the built-in `extra`.
    pub omit: Vec<String>,
    pub retires_on: Option<NaiveDate>,
    pub successor: Option<String>,
}

impl Config {
    pub fn load(path: &Path) -> Result<Self, ConfigError> {
        let in_file = |cause: &str| ConfigError(format!("{}: {cause}", path.display()));
        let text = std::fs::read_to_string(path).map_err(|error| in_file(&error.to_string()))?;
        // Only the line's number is given: the line itself could hold a key put there by mistake.
        toml::from_str(&text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            in_file(&format!("line {}: {}", before.matches('\n').count() + 1, error.message()))
        })
    }
}

/// Where downloads are kept, once for each user.
pub fn cache_dir() -> PathBuf {
    dirs::cache_dir().unwrap_or_else(|| PathBuf::from(".cache")).join("copycast")
}
