//! From the common options to a running service.

use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use tokio::signal::unix::{SignalKind, signal};

use super::Common;
use crate::config::{Config, ConfigError};
use crate::invalid::Invalid;
use crate::jobs::Resources;
use crate::providers::Providers;
use crate::ranker::{Encodings, Engine};
use crate::service::Service;
use crate::store::cluster::Cluster;
use crate::store::{Database, Store};

/// Room for the most texts that one ranker can be trained on.
const ENCODINGS_MB: u64 = 6_000;

pub struct Opened {
    pub service: Arc<Service>,
    /// A private cluster runs for as long as this lives.
    _database: Database,
}

impl Common {
    pub fn data_dir(&self) -> PathBuf {
        let usual = || dirs::data_local_dir().unwrap_or_default().join("copycast");
        self.data_dir.clone().unwrap_or_else(usual)
    }

    pub fn load_config(&self) -> Result<Config, ConfigError> {
        let usual = || Some(self.data_dir().join("copycast.toml")).filter(|path| path.exists());
        let path = self.config.clone().or_else(usual);
        let config = path.map_or_else(|| Ok(Config::default()), |path| Config::load(&path))?;
        Ok(Config { encoder_dir: self.encoder_dir.clone().or(config.encoder_dir), ..config })
    }

    pub fn engine(&self) -> Result<Engine, ConfigError> {
        let config = self.load_config()?;
        let most_bytes = config.encodings_max_mb.unwrap_or(ENCODINGS_MB).saturating_mul(1_000_000);
        let encodings = Encodings::new(self.data_dir().join("encodings"), most_bytes);
        Ok(Engine::new(config.encoder_dir, encodings))
    }

    /// Makes the data directory, and starts the private cluster unless DATABASE_URL names another.
    pub async fn database(&self, config: &Config) -> anyhow::Result<Database> {
        let data_dir = self.data_dir();
        let made = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&data_dir);
        made.with_context(|| format!("the data directory {} cannot be made", data_dir.display()))?;
        if let Some(url) = std::env::var("DATABASE_URL").ok().filter(|url| !url.is_empty()) {
            return Ok(Database::Outside(
                url.parse().context("DATABASE_URL is not a Postgres URL")?,
            ));
        }
        let cluster = Cluster::join(&data_dir, config.postgres_bin_dir.as_deref()).await?;
        Ok(Database::Private(Box::new(cluster)))
    }

    pub async fn open(&self) -> anyhow::Result<Opened> {
        let (config, data_dir) = (self.load_config()?, self.data_dir());
        let providers = Providers::new(&config)?;
        let database = self.database(&config).await?;
        let resources = Resources::new(Store::open(&database).await?, providers, self.engine()?);
        Ok(Opened { service: Service::new(resources, config, data_dir), _database: database })
    }
}

pub fn file(path: &Path) -> Result<std::fs::File, Invalid> {
    let refuse = |cause: String| Invalid::new(path.display().to_string(), cause);
    if path.is_dir() {
        return Err(refuse("is a folder; name a file".to_owned()));
    }
    std::fs::File::open(path).map_err(|error| refuse(format!("cannot be opened: {error}")))
}

/// Resolves on Ctrl-C or SIGTERM. It listens from the moment it is made.
pub fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    })
}
