//! API keys. Only their hashes are stored; being long and random, they need no slow hash.

use std::time::{Duration, Instant};

use serde::Serialize;
use sha2::{Digest, Sha256};
use tokio::sync::watch;
use uuid::Uuid;

use super::{Error, Result, Service};
use crate::store::keys::KeyRow;
use crate::{invalid, limits};

/// A change to the keys clears the cache at once, so this matters only if its notification is lost.
const CACHED_FOR: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    /// No key has ever been made.
    NoKeys,
    Denied,
    ReadOnly,
    Full,
}

#[derive(Serialize)]
pub struct NewKey {
    pub id: Uuid,
    /// It cannot be read again later.
    pub key: String,
}

pub(super) struct KeyCache {
    keys: Vec<KeyRow>,
    read_at: Option<Instant>,
    changes: watch::Receiver<()>,
}

impl KeyCache {
    pub(super) fn new(changes: watch::Receiver<()>) -> Self {
        Self { keys: Vec::new(), read_at: None, changes }
    }

    fn is_stale(&self) -> bool {
        self.read_at.is_none_or(|at| at.elapsed() > CACHED_FOR)
            || self.changes.has_changed().unwrap_or(true)
    }
}

impl Service {
    pub async fn create_key(&self, name: &str, read_only: bool) -> Result<NewKey> {
        let name = invalid::text("name", name, limits::NAME_CHARS)?;
        let (id, key) = (Uuid::now_v7(), format!("cc_{}", hex::encode(rand::random::<[u8; 32]>())));
        self.store.insert_key(id, name, &Sha256::digest(&key), read_only).await?;
        Ok(NewKey { id, key })
    }

    pub async fn keys(&self) -> Result<Vec<KeyRow>> {
        Ok(self.store.keys().await?)
    }

    pub async fn revoke_key(&self, id: Uuid) -> Result<()> {
        self.store.revoke_key(id).await?.then_some(()).ok_or(Error::NotFound("key"))
    }

    /// Revoked keys still count as existing, so revoking the last one does not open the service.
    pub async fn access(&self, key: Option<&str>) -> Result<Access> {
        // With the database away, requests must not queue behind each other's time-outs.
        let cache = tokio::time::timeout(Duration::from_secs(3), self.keys.lock()).await;
        let mut cache = cache.map_err(|_| Error::Busy)?;
        if cache.is_stale() {
            cache.read_at = None;
            cache.changes.mark_unchanged();
            cache.keys = self.store.keys().await?;
            cache.read_at = Some(Instant::now());
        }
        let hash = key.map(Sha256::digest);
        let matches = |row: &&KeyRow| {
            row.revoked_at.is_none() && hash.is_some_and(|hash| hash[..] == row.hash)
        };
        Ok(match cache.keys.iter().find(matches) {
            Some(row) if row.read_only => Access::ReadOnly,
            Some(_) => Access::Full,
            None if cache.keys.is_empty() => Access::NoKeys,
            None => Access::Denied,
        })
    }
}
