//! The form and the name of a dataset's outcome.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What a dataset's results are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Measure {
    pub form: OutcomeForm,
    /// A plain plural, such as `opens`, `clicks` or `reactions`.
    pub name: String,
}

/// `counts` are responses over impressions, a `rate` has no impressions, and an `amount` is a plain
/// number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum OutcomeForm {
    #[default]
    Counts,
    Rate,
    Amount,
}

impl std::fmt::Display for Measure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.form {
            OutcomeForm::Counts => write!(f, "{} over impressions", self.name),
            OutcomeForm::Rate => write!(f, "a rate of {}, without impressions", self.name),
            OutcomeForm::Amount => write!(f, "a plain number of {}", self.name),
        }
    }
}
