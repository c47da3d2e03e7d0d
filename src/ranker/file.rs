//! A ranker as bytes: a safetensors file. It holds hashes of the training texts, and no text.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use sha2::{Digest, Sha256};

use super::features::DIMENSIONS;
use super::{FOLDS, Ranker};

/// Names the layout, the encoder and the features. Heads are useless with any others.
const FORMAT: &str = "copycast-ranker-1";

#[derive(Clone, Debug, thiserror::Error)]
#[error("this is not a ranker that this version of copycast can read: {0}")]
pub struct FileError(String);

fn damaged(cause: impl ToString) -> FileError {
    FileError(cause.to_string())
}

impl Ranker {
    /// The ranker trained on Upworthy's tests; `docs/ranker.md` has the command that rebuilds it.
    pub fn built_in() -> Result<Arc<Self>, FileError> {
        static BUILT_IN: LazyLock<Result<Arc<Ranker>, FileError>> = LazyLock::new(|| {
            Ranker::from_bytes(include_bytes!("../../assets/ranker.safetensors")).map(Arc::new)
        });
        BUILT_IN.clone()
    }

    pub(super) fn sealed(self) -> Self {
        Self { hash: hex::encode(Sha256::digest(self.to_bytes())), ..self }
    }

    #[expect(clippy::expect_used, reason = "each shape is worked out from its own data")]
    pub fn to_bytes(&self) -> Vec<u8> {
        let prior = self.prior.as_ref().map(|prior| prior.to_bytes()).unwrap_or_default();
        let tensors = [
            ("weights", Dtype::F32, bytemuck::cast_slice(&self.weights)),
            ("seen", Dtype::U64, bytemuck::cast_slice(&self.seen)),
            ("folds", Dtype::U8, &self.folds[..]),
            ("words", Dtype::U32, bytemuck::cast_slice(&self.words)),
            ("prior", Dtype::U8, &prior[..]),
        ]
        .map(|(name, dtype, bytes)| {
            let shape = vec![bytes.len() * 8 / dtype.bitsize()];
            (name, TensorView::new(dtype, shape, bytes).expect("a matching shape"))
        });
        let settings = serde_json::to_string(&self.settings).expect("plain numbers");
        let metadata = HashMap::from([(FORMAT.to_owned(), settings)]);
        safetensors::serialize(tensors, Some(metadata)).expect("matching shapes")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FileError> {
        Self::read(bytes, true)
    }

    fn read(bytes: &[u8], may_lean: bool) -> Result<Self, FileError> {
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let settings = header.metadata().as_ref().and_then(|metadata| metadata.get(FORMAT));
        let settings = settings.ok_or_else(|| damaged(format!("its format is not {FORMAT}")))?;
        let tensors = SafeTensors::deserialize(bytes).map_err(damaged)?;
        let data = |name| tensors.tensor(name).map(|tensor| tensor.data()).map_err(damaged);
        let ranker = Self {
            settings: serde_json::from_str(settings).map_err(damaged)?,
            weights: data("weights")?
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(f32::from_le_bytes)
                .collect(),
            seen: data("seen")?.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect(),
            folds: data("folds")?.to_vec(),
            words: data("words")?.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect(),
            prior: match data("prior")? {
                [] => None,
                prior if may_lean => Some(Arc::new(Self::read(prior, false)?)),
                _ => return Err(damaged("its prior has a prior")),
            },
            hash: hex::encode(Sha256::digest(bytes)),
        };
        let whole = ranker.weights.len() == FOLDS * DIMENSIONS
            && ranker.weights.iter().all(|weight| weight.is_finite())
            && ranker.folds.len() == ranker.seen.len()
            && ranker.folds.iter().all(|&fold| usize::from(fold) < FOLDS);
        if whole { Ok(ranker) } else { Err(damaged("its tensors do not fit together")) }
    }
}
