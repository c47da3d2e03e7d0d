//! Downloads that are pinned by hash.

use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use sha2::{Digest, Sha256};

/// Larger than anything that is pinned, so that a wrong server cannot fill the disk.
const MOST_BYTES: u64 = 1 << 30;

#[derive(Debug, thiserror::Error)]
pub enum DownloadError {
    #[error("{:#}", anyhow::Chain::new(.0).map(ToString::to_string).collect::<Vec<_>>().join(": "))]
    Http(#[from] reqwest::Error),
    #[error("it could not be saved: {0}")]
    Disk(#[from] std::io::Error),
    #[error("its SHA-256 is {found}, not the pinned {expected}")]
    Hash { expected: String, found: String },
}

/// Makes sure that `target` exists. It appears only once its hash is right, so a file that is
/// there can be trusted.
pub async fn fetch(url: &str, sha256: &str, target: &Path) -> Result<(), DownloadError> {
    if target.exists() {
        return Ok(());
    }
    let folder = target.parent().unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    // Other processes wait for this download. The lock is on the folder, so nothing is left behind.
    let lock = std::fs::File::open(folder)?;
    let locked = tokio::task::spawn_blocking(move || lock.lock().map(|()| lock));
    let _lock = locked.await.map_err(std::io::Error::other)??;
    if target.exists() {
        return Ok(());
    }

    let name = target.file_name().unwrap_or_default().to_string_lossy();
    tracing::info!(file = %name, "downloading");
    let client = reqwest::Client::builder()
        .connect_timeout(Duration::from_secs(20))
        .read_timeout(Duration::from_secs(120))
        .build()?;
    let mut response = client.get(url).send().await?.error_for_status()?;
    let bar =
        ProgressBar::new(response.content_length().unwrap_or(0)).with_message(name.to_string());
    if let Ok(style) = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes} {eta}")
    {
        bar.set_style(style);
    }
    let partial = tempfile::TempPath::try_from_path(target.with_extension("part"))?;
    let mut file = std::fs::File::create(&partial)?;
    let mut hash = Sha256::new();
    while let Some(chunk) = response.chunk().await?
        && bar.position() < MOST_BYTES
    {
        hash.update(&chunk);
        file.write_all(&chunk)?;
        bar.inc(chunk.len() as u64);
    }
    bar.finish_and_clear();
    let found = hex::encode(hash.finalize());
    if found != sha256 {
        return Err(DownloadError::Hash { expected: sha256.to_owned(), found });
    }
    file.sync_all()?;
    Ok(partial.persist(target).map_err(|failure| failure.error)?)
}

/// The SHA-256 of everything that `reader` holds, in hex.
pub fn sha256(mut reader: impl Read) -> std::io::Result<String> {
    let (mut hash, mut buffer) = (Sha256::new(), vec![0; 1 << 18]);
    while let read @ 1.. = reader.read(&mut buffer)? {
        hash.update(&buffer[..read]);
    }
    Ok(hex::encode(hash.finalize()))
}
