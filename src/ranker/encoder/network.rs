//! The pretrained networks, each described once. All are from the Sentence Transformers project,
//! under Apache-2.0. Stored rankers depend on every value here.

use crate::download::HubFile;

pub const WEIGHTS: &str = "model.safetensors";
pub const TOKENIZER: &str = "tokenizer.json";

#[derive(Debug, PartialEq)]
pub struct Network {
    /// On Hugging Face.
    pub repository: &'static str,
    revision: &'static str,
    pub weights: Pinned,
    tokenizer: Pinned,
    pub family: Family,
    pub layers: usize,
    pub width: usize,
    /// The width of each layer's feed-forward activations.
    pub neurons: usize,
    /// The token for what the tokenizer cannot spell.
    pub unknown_token: u32,
    /// Every layer gives each neuron's mean over the tokens, and these layers also its peak.
    pub peak_layers: &'static [usize],
    /// Square roots even out rare and common neurons. These scales then fit them in a byte, and give
    /// peaks about a quarter of the variance. No outcome went into them, so none can leak.
    pub mean_scale: f32,
    pub peak_scale: f32,
    /// About the squared distance of a headline's features from the average headline's.
    pub spread: f64,
}

#[derive(Debug, PartialEq)]
pub struct Pinned {
    bytes: u64,
    pub sha256: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// Its attention has a bias for the distance between two tokens.
    Mpnet,
    Roberta,
}

impl Network {
    pub const ALL: [&Self; 3] = [&MPNET, &ROBERTA_LARGE, &MULTILINGUAL_MPNET];

    /// The repository's name, without its owner.
    pub fn name(&self) -> &'static str {
        self.repository.rsplit('/').next().unwrap_or_default()
    }

    pub fn files(&self) -> [HubFile; 2] {
        let Self { repository, revision, .. } = *self;
        [(TOKENIZER, &self.tokenizer), (WEIGHTS, &self.weights)].map(|(name, pinned)| HubFile {
            repository,
            revision,
            name,
            sha256: pinned.sha256,
            size: pinned.bytes,
        })
    }

    /// About the number of multiplications for each token.
    pub fn arithmetic(&self) -> usize {
        self.layers * self.width * (4 * self.width + 2 * self.neurons)
    }

    /// The number of a text's features.
    pub fn dimensions(&self) -> usize {
        (self.layers + self.peak_layers.len()) * self.neurons
    }
}

/// With the two that mark a text's start and end.
pub const MOST_TOKENS: usize = 512;

pub const MPNET: Network = Network {
    repository: "sentence-transformers/all-mpnet-base-v2",
    revision: "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    weights: Pinned {
        bytes: 437_971_872,
        sha256: "78c0197b6159d92658e319bc1d72e4c73a9a03dd03815e70e555c5ef05615658",
    },
    tokenizer: Pinned {
        bytes: 466_021,
        sha256: "b8be2c30ba5dd723a6d5ee26d013da103d5408d92ddcb23747622f9e48f1d842",
    },
    family: Family::Mpnet,
    layers: 12,
    width: 768,
    neurons: 3072,
    unknown_token: 104,
    peak_layers: &[5, 8, 11],
    mean_scale: 48.0,
    peak_scale: 28.0,
    spread: 2.6e6,
};

pub const ROBERTA_LARGE: Network = Network {
    repository: "sentence-transformers/all-roberta-large-v1",
    revision: "cf74d8acd4f198de950bf004b262e6accfed5d2c",
    weights: Pinned {
        bytes: 1_421_488_104,
        sha256: "8d01238e458e40095fb242e75dfc2fa18ff14f6825d7e8e065dc9de414010743",
    },
    tokenizer: Pinned {
        bytes: 1_356_047,
        sha256: "7a6751507c44ab383cc8ba8ab97cd857d35025ff1b29162b1690cc5e0c6030e9",
    },
    family: Family::Roberta,
    layers: 24,
    width: 1024,
    neurons: 4096,
    unknown_token: 3,
    peak_layers: &[11, 14, 17, 20, 23],
    mean_scale: 48.0,
    peak_scale: 28.0,
    spread: 5.6e6,
};

pub const MULTILINGUAL_MPNET: Network = Network {
    repository: "sentence-transformers/paraphrase-multilingual-mpnet-base-v2",
    revision: "4328cf26390c98c5e3c738b4460a05b95f4911f5",
    weights: Pinned {
        bytes: 1_112_201_288,
        sha256: "b5722100700c48b74c9c199c5f39ff9493c94d1497f719e791d4bc3861d7714a",
    },
    tokenizer: Pinned {
        bytes: 9_081_518,
        sha256: "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
    },
    // It is an XLM-RoBERTa that was taught to imitate an MPNet.
    family: Family::Roberta,
    layers: 12,
    width: 768,
    neurons: 3072,
    unknown_token: 3,
    peak_layers: &[5, 8, 11],
    mean_scale: 48.0,
    peak_scale: 28.0,
    spread: 4.9e6,
};
