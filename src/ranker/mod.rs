//! The trained ranker: a frozen text encoder, and linear heads fitted on real A/B tests.

mod calibration;
mod encoder;
mod explain;
mod familiarity;
mod features;
mod file;
pub mod foreground;
mod heads;
mod matrix;
pub mod odds;
mod scorer;
mod simd;
mod train;

pub use calibration::Calibration;
pub use encoder::{Encoder, EncoderError, TooLong};
pub use explain::Word;
pub use file::FileError;
pub use heads::{FOLDS, Heads, Ranker, View};
pub use scorer::{Engine, Priority, Scorer};
pub use train::{Assessment, TrainError, check_trainable, train};
