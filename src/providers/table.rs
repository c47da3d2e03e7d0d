//! The built-in table of models, which `scripts/model_table.py` writes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use reqwest::Url;

use crate::config::ModelConfig;

/// The services other than the three vendors' own that have rows, each with its domain.
const SERVICES: [(&str, &str); 8] = [
    ("openrouter", "openrouter.ai"),
    ("deepseek", "deepseek.com"),
    ("groq", "groq.com"),
    ("mistral", "mistral.ai"),
    ("together", "together.xyz"),
    ("together", "together.ai"),
    ("xai", "x.ai"),
    ("ollama", "ollama.com"),
];
const OLLAMA_PORT: u16 = 11434;

/// Each row's text by `service/name`. Parsing all of them would slow every command's start.
static ROWS: LazyLock<BTreeMap<&str, &str>> = LazyLock::new(|| {
    let lines = include_str!("../../assets/models.toml").lines();
    lines.filter_map(|line| line.strip_prefix('"')?.split_once("\" = ")).collect()
});

pub fn is_hosted_by(url: &Url, domain: &str) -> bool {
    let before = url.host_str().and_then(|host| host.strip_suffix(domain));
    before.is_some_and(|before| before.is_empty() || before.ends_with('.'))
}

/// The service that a provider is, by its URL or else by its name.
pub fn service(url: &Url, provider: &str) -> Option<&'static str> {
    let by_host = SERVICES.iter().find(|(_, domain)| is_hosted_by(url, domain));
    let known = by_host.or_else(|| SERVICES.iter().find(|(name, _)| *name == provider));
    known.map(|(name, _)| *name).or((url.port() == Some(OLLAMA_PORT)).then_some("ollama"))
}

/// What holds for all models of the service, and then what holds for this one.
pub fn rows(service: &str, name: &str) -> impl Iterator<Item = ModelConfig> + use<> {
    let row = |name: &str| parse(ROWS.get(format!("{service}/{name}").as_str())?).ok();
    row("*").into_iter().chain(row(name).or_else(|| row(undated(name))))
}

pub fn names(service: &str) -> impl Iterator<Item = &'static str> {
    let names = ROWS.keys().filter_map(move |key| key.strip_prefix(service)?.strip_prefix('/'));
    names.filter(|name| *name != "*")
}

fn parse(row: &str) -> Result<ModelConfig, toml::de::Error> {
    serde::Deserialize::deserialize(toml::de::ValueDeserializer::parse(row)?)
}

/// A snapshot such as `gpt-4.1-2025-04-14` is the model that it is a snapshot of.
fn undated(name: &str) -> &str {
    let is_date = |rest: &str| {
        matches!(rest.len(), 9 | 11) && rest.chars().all(|c| c == '-' || c.is_ascii_digit())
    };
    name.match_indices("-20")
        .find(|(at, _)| is_date(&name[*at..]))
        .map_or(name, |(at, _)| &name[..at])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_valid_and_only_a_free_model_costs_nothing() {
        assert!(ROWS.len() > 500);
        for (key, row) in ROWS.iter() {
            let row = parse(row).unwrap_or_else(|error| panic!("{key}: {error}"));
            super::super::settings::check(key, &row).unwrap();
            let priced =
                row.input_usd_per_million > Some(0.0) && row.output_usd_per_million > Some(0.0);
            assert!(priced || key.ends_with("/*") || key.ends_with(":free"), "{key}");
        }
    }

    #[test]
    fn a_service_is_known_by_its_host_its_name_or_its_port() {
        let service = |url: &str, name| service(&url.parse().unwrap(), name);
        assert_eq!(service("https://api.x.ai/v1", "groq"), Some("xai"));
        assert_eq!(service("https://api.minimax.ai/v1", "other"), None);
        assert_eq!(service("http://proxy.example/v1", "openrouter"), Some("openrouter"));
        assert_eq!(service("http://localhost:11434/v1", "local"), Some("ollama"));
    }
}
