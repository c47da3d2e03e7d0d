//! An audience's results, in the form in which they are learned from.

use crate::corpus::{Package, Pair, history};
use crate::import::Examples;
use crate::limits;
use crate::validity::patterns::Patterns;

#[derive(Default)]
pub struct Lessons {
    /// Tests, and then windows of neighbouring sends.
    pub packages: Vec<Package>,
    pub pairs: Vec<Pair>,
    /// A plural, such as "opens".
    pub outcome_name: Option<String>,
}

impl From<Examples> for Lessons {
    /// Of a history that is too long to train on, it keeps the latest sends.
    fn from(Examples { mut packages, pairs, sends, outcome_name }: Examples) -> Self {
        let in_tests =
            packages.iter().map(|test| test.variants.len()).sum::<usize>() + 2 * pairs.len();
        let room = limits::TRAINING_TEXTS.saturating_sub(in_tests);
        packages.extend(history::windows(&sends[sends.len().saturating_sub(room)..]));
        Self { packages, pairs, outcome_name }
    }
}

impl Lessons {
    pub fn patterns(&self) -> Patterns {
        Patterns::of(&self.packages, self.outcome_name.as_deref().unwrap_or("clicks"))
    }
}
