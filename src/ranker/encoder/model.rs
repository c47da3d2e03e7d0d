//! A network, loaded.

use std::path::Path;

use tokenizers::Tokenizer;

use super::network::{MOST_TOKENS, Network, TOKENIZER, WEIGHTS};
use super::weights::Weights;
use super::{EncoderError, TooLong, WordTokens, forward};
use crate::ranker::simd::{Floats, Kernel};

pub struct LoadedNetwork {
    pub network: &'static Network,
    pub kernel: Kernel,
    tokenizer: Tokenizer,
    weights: Weights,
}

impl LoadedNetwork {
    pub fn load(network: &'static Network, folder: &Path) -> Result<Self, EncoderError> {
        let tokenizer = || -> tokenizers::Result<Tokenizer> {
            let mut tokenizer = Tokenizer::from_file(folder.join(TOKENIZER))?;
            // The file asks for texts to be cut at 128 tokens, and "<s>" in a text is only text.
            tokenizer.with_padding(None).with_truncation(None)?;
            tokenizer.set_encode_special_tokens(true);
            Ok(tokenizer)
        };
        let (tokenizer, weights) =
            rayon::join(tokenizer, || Weights::read(network, &folder.join(WEIGHTS)));
        let damaged = |cause: String| {
            let cause = format!("the files in {} cannot be read ({cause})", folder.display());
            EncoderError::new(network, cause)
        };
        Ok(Self {
            network,
            kernel: Kernel::fastest(),
            tokenizer: tokenizer.map_err(|error| damaged(error.to_string()))?,
            weights: weights.map_err(|error| damaged(error.to_string()))?,
        })
    }

    /// The text's tokens, and its words.
    #[expect(clippy::expect_used, reason = "each pinned tokenizer takes any text")]
    pub fn read(&self, text: &str) -> Result<(Vec<u32>, Vec<WordTokens>), TooLong> {
        // Word processors change these unasked, so they must not change a score.
        let text = text.replace(['‘', '’'], "'").replace(['“', '”'], "\"").replace('…', "...");
        let text = text.split_whitespace().map(without_capitals).collect::<Vec<_>>().join(" ");
        let encoding =
            self.tokenizer.encode(text.as_str(), true).expect("a tokenizer that cannot fail");
        let (ids, offsets) = (encoding.get_ids().to_vec(), encoding.get_offsets());
        if ids.len() > MOST_TOKENS {
            return Err(TooLong(ids.len()));
        }

        let mut next = 0;
        let word = |pieces: &[Option<u32>]| {
            let first = next;
            next += pieces.len();
            let spelled = text.get(offsets[first].0..offsets[next - 1].1)?;
            let letters = spelled.chars().filter(|c| c.is_alphabetic()).count();
            let ids = ids[first..next].to_vec();
            let unreadable = ids.contains(&self.network.unknown_token);
            (letters > 0).then_some(WordTokens { ids, letters, unreadable })
        };
        let words = encoding.get_word_ids().chunk_by(|a, b| a == b).filter_map(word).collect();
        Ok((ids, words))
    }

    /// Runs texts through all layers together, as [`forward::run`] describes.
    #[expect(clippy::expect_used, reason = "the file was checked, and has been open ever since")]
    pub fn run(&self, texts: &[&[u32]], mut each_layer: impl FnMut(usize, &[Floats])) {
        forward::run(&self.weights, self.kernel, texts, &mut each_layer)
            .expect("the encoder's file can still be read");
    }
}

/// Title Case is a house style, and must not change a score. A word all in capitals stays so.
fn without_capitals(word: &str) -> String {
    let capitals = word.chars().filter(|c| c.is_uppercase()).count();
    if capitals > 1 && !word.chars().any(char::is_lowercase) {
        return word.to_owned();
    }
    word.chars().flat_map(char::to_lowercase).collect()
}
