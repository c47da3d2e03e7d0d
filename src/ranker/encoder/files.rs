//! Where a network's files come from.

use std::path::{Path, PathBuf};

use super::EncoderError;
use super::network::{MPNET, Network};
use crate::download::{Cache, DownloadError, Progress};

/// The folder with the network's files: one under the user's `chosen` folder, or else the cache,
/// once they have been downloaded.
pub async fn obtain(
    network: &'static Network,
    chosen: Option<&Path>,
    progress: &Progress,
) -> Result<PathBuf, EncoderError> {
    let (cache, failed) = (Cache::of_user(), |cause| EncoderError::new(network, cause));
    if let Some(folder) = supplied(network, chosen) {
        // Heads are meaningless on any other weights, and nothing else would show the mistake.
        for file in network.files() {
            let path = folder.join(file.name);
            cache.check(&path, file.pin()).await.map_err(|error| {
                failed(match error {
                    DownloadError::Disk(error) => {
                        format!("{} cannot be read ({error})", path.display())
                    }
                    error => format!("{} is another file ({error})", path.display()),
                })
            })?;
        }
        return Ok(folder);
    }
    for file in network.files() {
        let obtained = cache.obtain(&file, progress).await;
        obtained
            .map_err(|error| failed(format!("the download of {} failed ({error})", file.name)))?;
    }
    Ok(cache.root.join(network.name()))
}

/// The bytes of the network's files that are in place, whether or not they have been checked.
pub fn bytes_at_hand(network: &Network, chosen: Option<&Path>) -> u64 {
    let folder = supplied(network, chosen).unwrap_or(Cache::of_user().root.join(network.name()));
    let at_hand = network.files().into_iter().filter(|file| folder.join(file.name).exists());
    at_hand.map(|file| file.size).sum()
}

/// Each network has a folder of its name. The default one's files may also be in `chosen` itself.
fn supplied(network: &Network, chosen: Option<&Path>) -> Option<PathBuf> {
    let (chosen, own) = (chosen?, chosen?.join(network.name()));
    if own.is_dir() {
        return Some(own);
    }
    // A folder that is not there is a mistake to report, and no reason to download.
    (*network == MPNET || !chosen.is_dir()).then(|| chosen.to_owned())
}
