//! all-mpnet-base-v2 (Apache-2.0, from the Sentence Transformers project), run on rten's kernels.

pub mod files;
mod forward;
mod weights;

use std::path::Path;

use tokenizers::Tokenizer;

use weights::Weights;

pub const LAYERS: usize = 12;
/// The width of each layer's feed-forward activations.
pub const NEURONS: usize = 3072;
const WIDTH: usize = 768;
const HEADS: usize = 12;
const MOST_TOKENS: usize = 512;

#[derive(Debug, thiserror::Error)]
#[error(
    "the encoder is not available: {0}. Check the connection to huggingface.co, or put \
     model.safetensors and tokenizer.json of {name} in a folder and name it with --encoder-dir",
    name = files::MODEL
)]
pub struct EncoderError(String);

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("has {0} tokens, over the encoder's limit of {MOST_TOKENS}; shorten it")]
pub struct TooLong(usize);

pub struct Encoder {
    tokenizer: Tokenizer,
    weights: Weights,
}

/// A text as the encoder reads it.
pub struct Tokens {
    pub ids: Vec<u32>,
    pub words: Vec<Spelling>,
}

/// A word that has letters.
pub struct Spelling {
    pub ids: Vec<u32>,
    pub letters: usize,
}

impl Spelling {
    const UNKNOWN: u32 = 104;

    /// The encoder has no tokens for its script.
    pub fn is_unreadable(&self) -> bool {
        self.ids.contains(&Self::UNKNOWN)
    }
}

impl Encoder {
    pub fn load(folder: &Path) -> Result<Self, EncoderError> {
        let tokenizer = || -> tokenizers::Result<Tokenizer> {
            let mut tokenizer = Tokenizer::from_file(folder.join(files::TOKENIZER.name))?;
            // The file asks for texts to be cut at 128 tokens, and "<s>" in a text is only text.
            tokenizer.with_padding(None).with_truncation(None)?;
            tokenizer.set_encode_special_tokens(true);
            Ok(tokenizer)
        };
        let (tokenizer, weights) =
            rayon::join(tokenizer, || Weights::read(&folder.join(files::WEIGHTS.name)));
        let damaged = |cause: String| {
            EncoderError(format!("the files in {} cannot be read ({cause})", folder.display()))
        };
        Ok(Self {
            tokenizer: tokenizer.map_err(|error| damaged(error.to_string()))?,
            weights: weights.map_err(|error| damaged(error.to_string()))?,
        })
    }

    #[expect(clippy::expect_used, reason = "WordPiece with an unknown token takes any text")]
    pub fn tokens(&self, text: &str) -> Result<Tokens, TooLong> {
        // Word processors change these unasked, so they must not change a score.
        let text = text.replace(['‘', '’'], "'").replace(['“', '”'], "\"").replace('…', "...");
        let encoding =
            self.tokenizer.encode(text.as_str(), true).expect("a tokenizer that cannot fail");
        let ids = encoding.get_ids().to_vec();
        if ids.len() > MOST_TOKENS {
            return Err(TooLong(ids.len()));
        }
        let mut next = 0;
        let word = |pieces: &[Option<u32>]| {
            let (first, offsets) = (next, encoding.get_offsets());
            next += pieces.len();
            let spelled = text.get(offsets[first].0..offsets[next - 1].1)?;
            let letters = spelled.chars().filter(|c| c.is_alphabetic()).count();
            (letters > 0).then(|| Spelling { ids: ids[first..next].to_vec(), letters })
        };
        let words = encoding.get_word_ids().chunk_by(|a, b| a == b).filter_map(word).collect();
        Ok(Tokens { ids, words })
    }

    /// Runs texts through all layers together. `each_layer` gets the layer's number and its
    /// feed-forward activations, a row for each token of one text after another.
    pub fn run(&self, texts: &[&[u32]], each_layer: impl FnMut(usize, &[f32])) {
        forward::run(&self.weights, texts, each_layer);
    }
}
