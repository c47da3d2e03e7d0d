//! A ranker as bytes: a safetensors file. It holds hashes of the training texts, and no text.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::familiarity::Languages;
use super::heads::{Judged, Settings};
use super::seen::Seen;
use super::{Encoder, FOLDS, Ranker};
use crate::corpus::sketch::Sketch;
use crate::validity::calibration::Calibration;

/// Names the layout and the features. Heads are useless with any others.
const FORMAT: &str = "copycast-ranker-2";
const FORMAT_1: &str = "copycast-ranker-1";

#[derive(Clone, Debug, thiserror::Error)]
#[error("this is not a ranker that this version of copycast can read: {0}")]
pub struct FileError(String);

fn damaged(cause: impl ToString) -> FileError {
    FileError(cause.to_string())
}

impl Ranker {
    /// Trained on Upworthy's tests; `docs/encoders.md` has the command that rebuilds them.
    pub fn built_in(encoder: Encoder) -> Result<Arc<Self>, FileError> {
        type Read = OnceLock<Result<Arc<Ranker>, FileError>>;
        static READ: [Read; Encoder::ALL.len()] = [const { Read::new() }; Encoder::ALL.len()];
        let bytes: &[u8] = match encoder {
            Encoder::English => include_bytes!("../../assets/rankers/english.safetensors"),
            Encoder::Large => include_bytes!("../../assets/rankers/large.safetensors"),
            Encoder::Multilingual => {
                include_bytes!("../../assets/rankers/multilingual.safetensors")
            }
        };
        READ[encoder as usize].get_or_init(|| Ranker::from_bytes(bytes).map(Arc::new)).clone()
    }

    pub(super) fn sealed(self) -> Self {
        Self { hash: hex::encode(Sha256::digest(self.to_bytes())), ..self }
    }

    #[expect(clippy::expect_used, reason = "each shape is worked out from its own data")]
    pub fn to_bytes(&self) -> Vec<u8> {
        let prior = self.prior.as_ref().map(|prior| prior.to_bytes()).unwrap_or_default();
        let sketches: Vec<u8> = self.seen.sketches.iter().flat_map(|sketch| sketch.0).collect();
        let tensors = [
            ("weights", Dtype::F32, bytemuck::cast_slice(&self.weights)),
            ("junk", Dtype::F32, bytemuck::cast_slice(&self.junk_weights)),
            ("seen", Dtype::U64, bytemuck::cast_slice(&self.seen.fingerprints)),
            ("folds", Dtype::U8, &self.seen.folds[..]),
            ("sketches", Dtype::U8, &sketches[..]),
            ("copy_likeness", Dtype::U8, std::slice::from_ref(&self.seen.copy_likeness)),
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
        let settings_of = |format| header.metadata().as_ref()?.get(format);
        let tensors = SafeTensors::deserialize(bytes).map_err(damaged)?;
        let data = |name| tensors.tensor(name).map(|tensor| tensor.data()).map_err(damaged);
        let fingerprints = values(data("seen")?, u64::from_le_bytes);
        let words = values(data("words")?, u32::from_le_bytes);
        let prior = match data("prior")? {
            [] => None,
            prior if may_lean => Some(Arc::new(Self::read(prior, false)?)),
            _ => return Err(damaged("its prior has a prior")),
        };
        let (settings, sketches, copy_likeness) = match [FORMAT, FORMAT_1].map(settings_of) {
            [Some(settings), _] => (
                serde_json::from_str(settings).map_err(damaged)?,
                values(data("sketches")?, Sketch),
                data("copy_likeness")?.first().copied().unwrap_or(u8::MAX),
            ),
            [None, Some(settings)] => {
                let settings: Settings1 = serde_json::from_str(settings).map_err(damaged)?;
                (
                    settings.upgraded(fingerprints.len(), &words, prior.as_deref()),
                    Vec::new(),
                    u8::MAX,
                )
            }
            [None, None] => return Err(damaged(format!("its format is not {FORMAT}"))),
        };
        let ranker = Self {
            settings,
            weights: values(data("weights")?, f32::from_le_bytes),
            junk_weights: values(data("junk").unwrap_or_default(), f32::from_le_bytes),
            seen: Seen::new(fingerprints, data("folds")?.to_vec(), sketches, copy_likeness),
            words,
            prior,
            hash: hex::encode(Sha256::digest(bytes)),
        };
        let Seen { fingerprints, folds, sketches, .. } = &ranker.seen;
        let whole = ranker.weights.len() == FOLDS * ranker.encoder().dimensions()
            && ranker.prior.as_ref().is_none_or(|prior| prior.encoder() == ranker.encoder())
            && (ranker.settings.junk_threshold.is_none()
                || ranker.junk_head().len() == ranker.encoder().dimensions())
            && ranker.weights.iter().chain(&ranker.junk_weights).all(|weight| weight.is_finite())
            && ranker.settings.calibration.residual_sd > 0.0
            && folds.len() == fingerprints.len()
            && [0, folds.len()].contains(&sketches.len())
            && folds.iter().all(|&fold| usize::from(fold) < FOLDS);
        if whole { Ok(ranker) } else { Err(damaged("its tensors do not fit together")) }
    }
}

fn values<T, const BYTES: usize>(data: &[u8], value: fn([u8; BYTES]) -> T) -> Vec<T> {
    data.as_chunks().0.iter().copied().map(value).collect()
}

/// Format 1 records neither how sure its slope is, nor its language.
#[derive(Deserialize)]
struct Settings1 {
    bias: [f32; FOLDS],
    lean: [f32; FOLDS],
    calibration: Calibration,
}

impl Settings1 {
    fn upgraded(self, texts: usize, words: &[u32], prior: Option<&Ranker>) -> Settings {
        /// Fewer texts than this may be fewer tests than it takes to judge a ranker.
        const FEWEST_TEXTS: usize = 90;
        /// On Upworthy, a slope's standard error is about this over the root of the texts.
        const ERROR: f64 = 2.0;
        let Self { bias, lean, calibration } = self;
        let (calibration, judged) = if texts < FEWEST_TEXTS {
            let base_logit = calibration.base_logit;
            (Calibration { base_logit, ..Calibration::STARTING_POINT }, Judged::NotAtAll)
        } else {
            let error = ERROR / (texts as f64).sqrt();
            (calibration.with_measured_slope(calibration.slope, error), Judged::OnTests(None))
        };
        let is_english = prior.is_none_or(|prior| {
            2 * words.iter().filter(|word| prior.words.binary_search(word).is_ok()).count()
                > words.len()
        });
        let languages = if is_english { Languages::english() } else { Languages::any_other() };
        Settings {
            encoder: Encoder::English,
            percentiles: None,
            junk_threshold: None,
            bias,
            lean,
            calibration,
            judged,
            languages,
            outcome_name: None,
        }
    }
}
