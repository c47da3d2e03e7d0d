//! A network, loaded.

use std::ops::Range;
use std::path::Path;

use tokenizers::Tokenizer;

use super::network::{MOST_TOKENS, Network};
use super::weights::Weights;
use super::{EncoderError, Spelling, TooLong, forward};
use crate::ranker::simd::{Floats, Kernel};

pub struct Model {
    pub network: &'static Network,
    pub kernel: Kernel,
    tokenizer: Tokenizer,
    weights: Weights,
}

/// A text as one network reads it.
pub struct Reading {
    pub ids: Vec<u32>,
    /// The tokens of each stretch between white space.
    pub spans: Vec<Range<usize>>,
    pub words: Vec<Spelling>,
}

impl Model {
    pub fn load(network: &'static Network, folder: &Path) -> Result<Self, EncoderError> {
        let tokenizer = || -> tokenizers::Result<Tokenizer> {
            let mut tokenizer = Tokenizer::from_file(folder.join(network.tokenizer.name))?;
            // The file asks for texts to be cut at 128 tokens, and "<s>" in a text is only text.
            tokenizer.with_padding(None).with_truncation(None)?;
            tokenizer.set_encode_special_tokens(true);
            Ok(tokenizer)
        };
        let (tokenizer, weights) =
            rayon::join(tokenizer, || Weights::read(network, &folder.join(network.weights.name)));
        let damaged = |cause: String| {
            EncoderError(format!("the files in {} cannot be read ({cause})", folder.display()))
        };
        Ok(Self {
            network,
            kernel: Kernel::fastest(),
            tokenizer: tokenizer.map_err(|error| damaged(error.to_string()))?,
            weights: weights.map_err(|error| damaged(error.to_string()))?,
        })
    }

    #[expect(clippy::expect_used, reason = "each pinned tokenizer takes any text")]
    pub fn read(&self, text: &str) -> Result<Reading, TooLong> {
        // Word processors change these unasked, so they must not change a score.
        let text = text.replace(['‘', '’'], "'").replace(['“', '”'], "\"").replace('…', "...");
        let stretches: Vec<&str> = text.split_whitespace().collect();
        let text = stretches.join(" ");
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
            (letters > 0).then_some(Spelling { ids, letters, unreadable })
        };
        let words = encoding.get_word_ids().chunk_by(|a, b| a == b).filter_map(word).collect();

        // The first and the last token stand for no part of the text.
        let (inner, mut next, mut bytes) = (&offsets[1..ids.len() - 1], 1, 0);
        let span = |stretch: &&str| {
            let first = next;
            bytes += stretch.len() + 1;
            next = 1 + inner.partition_point(|&(_, end)| end < bytes);
            first..next
        };
        Ok(Reading { spans: stretches.iter().map(span).collect(), ids, words })
    }

    /// Runs texts through all layers together, as [`forward::run`] describes.
    #[expect(clippy::expect_used, reason = "the file was checked, and has been open ever since")]
    pub fn run(&self, texts: &[&[u32]], mut each_layer: impl FnMut(usize, &[Floats])) {
        forward::run(&self.weights, self.kernel, texts, &mut each_layer)
            .expect("the encoder's file can still be read");
    }
}
