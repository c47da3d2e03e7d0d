//! The trained ranker: a frozen text encoder, and linear heads fitted on real A/B tests.

mod encoder;
mod encodings;
mod engine;
mod explain;
mod familiarity;
mod features;
mod file;
pub mod foreground;
mod heads;
mod junk;
mod matrix;
pub mod odds;
mod percentiles;
mod scorer;
mod seen;
mod simd;
mod train;

pub use encoder::{Encoder, EncoderError, TooLong};
pub use encodings::Encodings;
pub use engine::{EncoderState, EncoderStatus, Engine};
pub use explain::Word;
pub use file::FileError;
pub use heads::{FOLDS, Heads, Judged, Ranker, View};
pub use scorer::{Priority, Scorer};
pub use train::{Assessment, JudgedOn, Lessons, TrainError, check_trainable, train};
