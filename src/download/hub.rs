//! Hugging Face's addresses, and the layout of its clients' cache.

use std::path::{Path, PathBuf};

use super::Pin;

/// One file of a model, at one commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HubFile {
    /// `owner/model`.
    pub repository: &'static str,
    pub revision: &'static str,
    pub name: &'static str,
    pub sha256: &'static str,
    pub size: u64,
}

impl HubFile {
    pub fn pin(&self) -> Pin {
        Pin { sha256: self.sha256, size: Some(self.size) }
    }

    pub(super) fn model(&self) -> &str {
        self.repository.split_once('/').map_or(self.repository, |(_, model)| model)
    }

    pub(super) fn url(&self, endpoint: &str) -> String {
        let Self { repository, revision, name, .. } = self;
        format!("{}/{repository}/resolve/{revision}/{name}", endpoint.trim_end_matches('/'))
    }

    /// The files in a client's cache that could be this one. Any revision may hold the same bytes.
    pub(super) fn copies_in(&self, cache: &Path) -> Vec<PathBuf> {
        let model = cache.join(format!("models--{}", self.repository.replace('/', "--")));
        let snapshots = std::fs::read_dir(model.join("snapshots")).into_iter().flatten().flatten();
        std::iter::once(model.join("blobs").join(self.sha256))
            .chain(snapshots.map(|snapshot| snapshot.path().join(self.name)))
            .filter(|path| path.metadata().is_ok_and(|file| file.len() == self.size))
            .collect()
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub(super) fn endpoint() -> String {
    variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".to_owned())
}

/// The order is that of Hugging Face's clients, which use `~/.cache` on macOS too.
pub(super) fn cache_dir() -> Option<PathBuf> {
    let under = |name, path| variable(name).map(|folder| Path::new(&folder).join(path));
    under("HF_HUB_CACHE", "")
        .or_else(|| under("HUGGINGFACE_HUB_CACHE", ""))
        .or_else(|| under("HF_HOME", "hub"))
        .or_else(|| under("XDG_CACHE_HOME", "huggingface/hub"))
        .or_else(|| Some(dirs::home_dir()?.join(".cache/huggingface/hub")))
}
