//! What a report calls the things that were compared, and their outcome.

use super::numbers::{Format, amount, rate};
use crate::corpus::Outcome;
use crate::service::jobs::Job;
use crate::validity::analysis::Analysis;
use crate::validity::screen::Screen;

/// The label of τ-b in charts and tables.
pub const ORDER: &str = "Agreement with the real order (τ-b)";
pub const ABOUT_TAU: &str = "Kendall’s τ-b says how well the predicted order of all the texts agrees with the real one: 1 is the same order, 0 is chance, and −1 is the reverse.";

pub struct Terms {
    /// "tests", or "groups of sends" for a history.
    pub packages: &'static str,
    /// The same, at the head of a column.
    pub heading: &'static str,
    /// Such as "CTR", "open rate" or "views".
    pub outcome: String,
    pub format: Format,
    pub has_impressions: bool,
}

impl Terms {
    pub fn of(job: &Job, analysis: &Analysis) -> Self {
        let (packages, heading) =
            if job.spec.rules.history { ("groups of sends", "Groups") } else { ("tests", "Tests") };
        let first = analysis.first_outcome.unwrap_or_default();
        let name = job.spec.dataset.as_ref().and_then(|source| source.outcome_name.as_deref());
        let (outcome, format): (String, Format) = match first {
            Outcome::Amount(_) => (name.unwrap_or("outcome").to_owned(), amount),
            Outcome::Counts(_) | Outcome::Rate(_) => match name {
                None | Some("clicks") => ("CTR".to_owned(), rate),
                Some("opens") => ("open rate".to_owned(), rate),
                Some(name) if name.ends_with("rate") => (name.to_owned(), rate),
                Some(name) => (format!("rate of {name}"), rate),
            },
        };
        Self { packages, heading, outcome, format, has_impressions: first.counts().is_some() }
    }

    /// What holds in each package that passes a screen.
    pub fn condition(&self, screen: Screen) -> &'static str {
        match (screen, self.has_impressions) {
            (Screen::All, _) => "there may or may not be a clear winner",
            (Screen::Reliable, true) => {
                "the winner beat the runner-up by more than chance explains"
            }
            (Screen::Strict, true) => {
                "the winner beat every other text by more than chance explains"
            }
            (Screen::Reliable | Screen::Strict, false) => {
                "the winner did at least twice as well as the runner-up"
            }
        }
    }
}

/// A sentence for a section about all eligible tests, if some predictors did not score those.
pub fn only_free_predictors(analysis: &Analysis) -> &'static str {
    if analysis.unavailable.is_empty() {
        ""
    } else {
        " Models were asked only about tests with a clear winner, so they are not shown."
    }
}
