//! What a report calls the things that were compared, and their outcome.

use super::blocks::{Format, amount, rate};
use crate::corpus::Outcome;
use crate::service::jobs::Job;
use crate::validity::analysis::Analysis;

pub struct Terms {
    /// "tests", or "groups of sends" for a history.
    pub packages: &'static str,
    /// The same, at the head of a column.
    pub heading: &'static str,
    /// Such as "CTR", "open rate" or "views".
    pub outcome: String,
    pub format: Format,
}

impl Terms {
    pub fn of(job: &Job, analysis: &Analysis) -> Self {
        let (packages, heading) =
            if job.spec.rules.history { ("groups of sends", "Groups") } else { ("tests", "Tests") };
        let name = job.spec.dataset.as_ref().and_then(|source| source.outcome_name.as_deref());
        let (outcome, format): (String, Format) = match analysis.first_outcome.unwrap_or_default() {
            Outcome::Amount(_) => (name.unwrap_or("outcome").to_owned(), amount),
            Outcome::Counts(_) | Outcome::Rate(_) => match name {
                None | Some("clicks") => ("CTR".to_owned(), rate),
                Some("opens") => ("open rate".to_owned(), rate),
                Some(name) if name.ends_with("rate") => (name.to_owned(), rate),
                Some(name) => (format!("rate of {name}"), rate),
            },
        };
        Self { packages, heading, outcome, format }
    }
}
