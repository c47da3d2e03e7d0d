//! The nouns of a study: package, variant, send, outcome and story.

pub mod history;
mod outcome;
mod package;
mod send;
pub mod sketch;
pub mod story;

pub use outcome::{Counts, Outcome};
pub use package::{Arm, DEFAULT_MIN_IMPRESSIONS, Package, Pair, Variant, content_hash};
pub use send::{PastSend, dataset_hash, list_key};
