//! The trained ranker: a frozen text encoder, and linear heads fitted on real A/B tests.

mod calibration;
mod encoder;
mod familiarity;
mod features;
mod file;
pub mod foreground;
mod heads;
mod matrix;
pub mod odds;
mod scorer;
mod train;

pub use calibration::Calibration;
pub use encoder::{EncoderError, TooLong};
pub use file::FileError;
pub use heads::{FOLDS, Heads, Ranker, View};
pub use scorer::{Engine, Priority, Scorer, Word};
pub use train::{Assessment, TrainError, check_trainable, train};
