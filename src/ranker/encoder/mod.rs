//! The frozen text encoders: which there are, and how each is fetched, loaded and run.

mod attention;
pub mod files;
mod forward;
mod linear;
mod model;
mod network;
mod weights;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use model::LoadedNetwork;
pub use network::Network;
use network::{MOST_TOKENS, MPNET, MULTILINGUAL_MPNET, ROBERTA_LARGE, TOKENIZER, WEIGHTS};

/// What turns a text into a ranker's features: `english` is the quickest, `large` the most accurate
/// in English, and `multilingual` is for other languages.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema, sqlx::Type,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Encoder {
    #[default]
    English,
    Large,
    Multilingual,
}

impl Encoder {
    pub const ALL: [Self; 3] = [Self::English, Self::Large, Self::Multilingual];

    pub fn name(self) -> &'static str {
        match self {
            Self::English => "english",
            Self::Large => "large",
            Self::Multilingual => "multilingual",
        }
    }

    /// A text's features are those of one network after another.
    pub fn networks(self) -> &'static [&'static Network] {
        match self {
            Self::English => &[&MPNET],
            Self::Large => &[&MPNET, &ROBERTA_LARGE],
            Self::Multilingual => &[&MULTILINGUAL_MPNET],
        }
    }

    /// The number of a text's features.
    pub fn dimensions(self) -> usize {
        self.networks().iter().map(|network| network.dimensions()).sum()
    }

    /// How many times as long as `english` it takes.
    pub fn slowness(self) -> f64 {
        let arithmetic = self.networks().iter().map(|network| network.arithmetic());
        arithmetic.sum::<usize>() as f64 / MPNET.arithmetic() as f64
    }

    /// About the squared distance of a headline's features from the average headline's.
    pub fn spread(self) -> f64 {
        self.networks().iter().map(|network| network.spread).sum()
    }
}

impl std::fmt::Display for Encoder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

impl std::str::FromStr for Encoder {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(serde::de::value::StrDeserializer::new(name))
    }
}

#[derive(Debug, thiserror::Error)]
#[error(
    "the encoder is not available: {cause}. Check the connection to huggingface.co, or put \
     {WEIGHTS} and {TOKENIZER} of {} in a folder DIR/{}, and pass --encoder-dir DIR",
    network.repository,
    network.name()
)]
pub struct EncoderError {
    network: &'static Network,
    cause: String,
}

impl EncoderError {
    pub(super) fn new(network: &'static Network, cause: String) -> Self {
        Self { network, cause }
    }
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("has {0} tokens, over the encoder's limit of {MOST_TOKENS}; shorten it")]
pub struct TooLong(usize);

/// A text as an encoder reads it.
pub struct Tokens {
    /// For each network.
    pub ids: Vec<Vec<u32>>,
    /// As the first network splits them into tokens.
    pub words: Vec<WordTokens>,
}

/// A word that has letters.
pub struct WordTokens {
    pub ids: Vec<u32>,
    pub letters: usize,
    unreadable: bool,
}

impl WordTokens {
    /// The encoder has no tokens for its script.
    pub fn is_unreadable(&self) -> bool {
        self.unreadable
    }
}
