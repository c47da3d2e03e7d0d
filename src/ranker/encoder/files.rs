//! Where the encoder's files come from.

use std::path::PathBuf;

use super::EncoderError;
use crate::download::{Cache, DownloadError, HubFile, Progress};

pub const MODEL: &str = "sentence-transformers/all-mpnet-base-v2";
const REVISION: &str = "e8c3b32edf5434bc2275fc9bab85f82640a19130";

pub const WEIGHTS: HubFile = HubFile {
    repository: MODEL,
    revision: REVISION,
    name: "model.safetensors",
    sha256: "78c0197b6159d92658e319bc1d72e4c73a9a03dd03815e70e555c5ef05615658",
    size: 437_971_872,
};
pub const TOKENIZER: HubFile = HubFile {
    repository: MODEL,
    revision: REVISION,
    name: "tokenizer.json",
    sha256: "b8be2c30ba5dd723a6d5ee26d013da103d5408d92ddcb23747622f9e48f1d842",
    size: 466_021,
};

/// The folder with both files: the user's, or the cache once they have been downloaded.
pub async fn obtain(chosen: Option<PathBuf>) -> Result<PathBuf, EncoderError> {
    let cache = Cache::of_user();
    if let Some(folder) = chosen {
        // Heads are meaningless on any other weights, and nothing else would show the mistake.
        for file in [TOKENIZER, WEIGHTS] {
            let path = folder.join(file.name);
            cache.check(&path, file.pin()).await.map_err(|error| {
                EncoderError(match error {
                    DownloadError::Disk(error) => {
                        format!("{} cannot be read ({error})", path.display())
                    }
                    error => format!("{} is another file ({error})", path.display()),
                })
            })?;
        }
        return Ok(folder);
    }
    let mut path = PathBuf::new();
    for file in [TOKENIZER, WEIGHTS] {
        path = cache.obtain(&file, &Progress::default()).await.map_err(|error| {
            EncoderError(format!("the download of {} failed ({error})", file.name))
        })?;
    }
    path.pop();
    Ok(path)
}
