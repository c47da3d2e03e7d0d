//! The nouns of a study: package, variant, outcome and story.

mod package;
pub mod story;

pub use package::{Arm, DEFAULT_MIN_IMPRESSIONS, Outcome, Package, Pair, Variant, content_hash};
