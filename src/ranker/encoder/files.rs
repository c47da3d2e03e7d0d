//! Where the encoder's files come from.

use std::path::{Path, PathBuf};

use super::EncoderError;
use crate::{blocking, config, download};

pub const MODEL: &str = "sentence-transformers/all-mpnet-base-v2";
const REVISION: &str = "e8c3b32edf5434bc2275fc9bab85f82640a19130";

pub struct Pinned {
    pub name: &'static str,
    sha256: &'static str,
}

pub const WEIGHTS: Pinned = Pinned {
    name: "model.safetensors",
    sha256: "78c0197b6159d92658e319bc1d72e4c73a9a03dd03815e70e555c5ef05615658",
};
pub const TOKENIZER: Pinned = Pinned {
    name: "tokenizer.json",
    sha256: "b8be2c30ba5dd723a6d5ee26d013da103d5408d92ddcb23747622f9e48f1d842",
};

/// The folder with both files: the user's, or the cache once they have been downloaded.
pub async fn obtain(chosen: Option<PathBuf>) -> Result<PathBuf, EncoderError> {
    if let Some(folder) = chosen {
        // Heads are meaningless on any other weights, and nothing else would show the mistake.
        return blocking(move || {
            [TOKENIZER, WEIGHTS].iter().try_for_each(|file| check(&folder, file)).map(|()| folder)
        })
        .await;
    }
    let folder = config::cache_dir().join("all-mpnet-base-v2");
    let host = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".to_owned());
    for Pinned { name, sha256 } in [TOKENIZER, WEIGHTS] {
        let url = format!("{}/{MODEL}/resolve/{REVISION}/{name}", host.trim_end_matches('/'));
        let fetched = download::fetch(&url, sha256, &folder.join(name)).await;
        fetched
            .map_err(|error| EncoderError(format!("the download of {name} failed ({error})")))?;
    }
    Ok(folder)
}

fn check(folder: &Path, pinned: &Pinned) -> Result<(), EncoderError> {
    let path = folder.join(pinned.name);
    let found = std::fs::File::open(&path).and_then(download::sha256);
    match found
        .map_err(|error| EncoderError(format!("{} cannot be read ({error})", path.display())))?
    {
        found if found == pinned.sha256 => Ok(()),
        found => Err(EncoderError(format!(
            "{} has the SHA-256 {found}, not the pinned {}",
            path.display(),
            pinned.sha256
        ))),
    }
}
