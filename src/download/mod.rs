//! Files that are pinned by hash, and the cache that holds them.

mod hub;
mod progress;
mod transfer;
mod verified;

use std::fs::{File, TryLockError};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

pub use hub::HubFile;
pub use progress::{Bytes, Progress};

use crate::{blocking, config};

#[derive(Debug, thiserror::Error)]
pub enum DownloadError {
    #[error("{:#}", anyhow::Chain::new(.0).map(ToString::to_string).collect::<Vec<_>>().join(": "))]
    Http(#[from] reqwest::Error),
    #[error("it could not be saved: {0}")]
    Disk(#[from] std::io::Error),
    #[error("it ended after {0} bytes")]
    Incomplete(u64),
    #[error("its SHA-256 is {found}, not the pinned {expected}")]
    Hash { expected: String, found: String },
    #[error("{} is damaged, and could not be replaced: {cause}", path.display())]
    Damaged { path: PathBuf, cause: Box<DownloadError> },
}

/// The hash, and if it is known the size, that a file must have.
#[derive(Clone, Copy, Debug)]
pub struct Pin {
    pub sha256: &'static str,
    pub size: Option<u64>,
}

/// Where files are kept, and where models come from.
#[derive(Clone, Debug)]
pub struct Cache {
    pub root: PathBuf,
    /// The cache of Hugging Face's own clients. It is only read.
    pub hub_cache: Option<PathBuf>,
    pub hub_endpoint: String,
}

impl Cache {
    pub fn of_user() -> Self {
        Self {
            root: config::cache_dir(),
            hub_cache: hub::cache_dir(),
            hub_endpoint: hub::endpoint(),
        }
    }

    /// The path of a verified copy of a model's file: `ROOT/MODEL/NAME`, where `MODEL` is the
    /// repository's name without its owner. A model's files therefore share a folder.
    pub async fn obtain(
        &self,
        file: &HubFile,
        progress: &Progress,
    ) -> Result<PathBuf, DownloadError> {
        let target = self.root.join(file.model()).join(file.name);
        let url = file.url(&self.hub_endpoint);
        let copies = self.hub_cache.iter().flat_map(|cache| file.copies_in(cache)).collect();
        self.provide(target, file.pin(), copies, &url, progress).await
    }

    /// The path of a verified copy of what is at `url`, kept as `ROOT/name`.
    pub async fn fetch(
        &self,
        url: &str,
        pin: Pin,
        name: &str,
        progress: &Progress,
    ) -> Result<PathBuf, DownloadError> {
        self.provide(self.root.join(name), pin, Vec::new(), url, progress).await
    }

    /// Checks a file, which may be anywhere. It fails with [`DownloadError::Hash`] if the file is
    /// not the pinned one, and with [`DownloadError::Disk`] if it cannot be read.
    pub async fn check(&self, path: &Path, pin: Pin) -> Result<(), DownloadError> {
        let (records, path) = (self.root.join("verified"), path.to_owned());
        blocking(move || verified::check(&records, &path, pin.sha256)).await
    }

    async fn provide(
        &self,
        target: PathBuf,
        pin: Pin,
        copies: Vec<PathBuf>,
        url: &str,
        progress: &Progress,
    ) -> Result<PathBuf, DownloadError> {
        if self.check(&target, pin).await.is_ok() {
            return Ok(target);
        }
        let partial = target.with_added_extension("part");
        let _lock = lock_folder(&partial, pin, progress).await?;
        let damaged = match self.check(&target, pin).await {
            // Another process has just fetched it.
            Ok(()) => return Ok(target),
            Err(_) => target.exists(),
        };
        if damaged {
            tracing::warn!(path = %target.display(), "a cached file is damaged; replacing it");
        }
        for copy in copies {
            if self.check(&copy, pin).await.is_ok() {
                // A link takes no room. If the copy goes or changes, the next check fails.
                _ = std::fs::remove_file(&partial);
                _ = std::fs::remove_file(&target);
                std::os::unix::fs::symlink(copy.canonicalize()?, &target)?;
                return Ok(target);
            }
        }
        match transfer::complete(url, pin, &partial, progress).await {
            Ok(()) => Ok(std::fs::rename(partial, &target).map(|()| target)?),
            Err(cause) if damaged => {
                Err(DownloadError::Damaged { path: target, cause: Box::new(cause) })
            }
            Err(cause) => Err(cause),
        }
    }
}

/// Waits for any other download into the same folder, and shows its progress meanwhile. The lock is
/// on the folder, so nothing is left behind.
async fn lock_folder(partial: &Path, pin: Pin, progress: &Progress) -> std::io::Result<File> {
    let folder = partial.parent().unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let (lock, mut shown) = (File::open(folder)?, None);
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) => {}
        }
        if let Ok(file) = partial.metadata() {
            let shown = shown.get_or_insert_with(|| progress.show(partial));
            shown.set(Bytes { done: file.len(), total: pin.size });
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

/// The SHA-256 of everything that `reader` holds, in hex.
pub fn sha256(mut reader: impl Read) -> std::io::Result<String> {
    let (mut hash, mut buffer) = (Sha256::new(), vec![0; 1 << 18]);
    while let read @ 1.. = reader.read(&mut buffer)? {
        hash.update(&buffer[..read]);
    }
    Ok(hex::encode(hash.finalize()))
}

fn check_hash(file: &File, expected: &str) -> Result<(), DownloadError> {
    match sha256(file)? {
        found if found == expected => Ok(()),
        found => Err(DownloadError::Hash { expected: expected.to_owned(), found }),
    }
}
