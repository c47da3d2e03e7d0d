//! What a job freezes, and the words for its state.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::predict::Predictor;
use crate::validity::study::Rules;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct JobSpec {
    /// Null for a ranking.
    pub dataset: Option<Source>,
    pub predictors: Vec<Predictor>,
    #[serde(flatten)]
    pub rules: Rules,
    /// Decides the order in which packages are worked, and so the sample.
    pub seed: u64,
    /// How many packages are scored.
    pub planned_packages: usize,
    /// The content hash of the job's own copy of the packages.
    pub packages_hash: String,
    /// Whether answers from other jobs may be taken.
    pub reuse: bool,
    /// The version of copycast that made the job.
    pub copycast: String,
}

/// The dataset as it was when the job was made.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Source {
    pub id: Uuid,
    pub name: String,
    pub content_hash: String,
    pub packages: usize,
    pub min_impressions: u64,
    /// What its results count, such as "opens".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome_name: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum JobKind {
    Evaluation,
    Ranking,
    Training,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Status {
    Queued,
    Running,
    Paused,
    Succeeded,
    Failed,
    Cancelled,
}

impl Status {
    pub fn is_active(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
    }
}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// Why a job is waiting, is paused or has failed.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Reason {
    pub code: Cause,
    pub message: String,
    /// What to do about it.
    pub fix: String,
    /// The cap to raise when resuming, if the job has reached one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<CapField>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CapField {
    MaxCostUsd,
    MaxCalls,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    CostCap,
    CallCap,
    BadKey,
    Barred,
    UnknownModel,
    SettingRefused,
    QuotaSpent,
    UnusableReplies,
    ProviderUnavailable,
    EncoderUnavailable,
    RankerGone,
    CannotTrain,
    WorkersDied,
    Internal,
    RateLimited,
    Busy,
    NoWorker,
    Database,
}

impl Reason {
    pub fn new(code: Cause, message: impl Into<String>) -> Self {
        let fix = match code {
            Cause::CostCap => "Resume the job with a higher cap on cost.",
            Cause::CallCap => "Resume the job with a higher cap on calls.",
            Cause::BadKey => "Set the provider's key, restart the service, and resume the job.",
            Cause::Barred => "Ask the vendor for access, or make a new job with another model.",
            Cause::SettingRefused => "Change the setting, restart the service, and resume the job.",
            Cause::UnknownModel => {
                "Check the model's name and the provider's base_url. Resume the job if the model \
                 has become available, or make a new one."
            }
            Cause::QuotaSpent => "Add credit or wait for the quota to reset, and resume the job.",
            Cause::UnusableReplies => {
                "Read the replies in the job's observations. Resume the job if the fault has \
                 passed or you have changed the model's settings, or make a new one with \
                 another prompt."
            }
            Cause::ProviderUnavailable => "Resume the job when the provider answers again.",
            Cause::EncoderUnavailable => "Make the encoder available, and resume the job.",
            Cause::RankerGone => "Make a new job with a ranker that exists.",
            Cause::CannotTrain => "Train on a dataset with more tests.",
            Cause::Internal => "See the service's log, and resume the job.",
            Cause::WorkersDied => {
                "Give the service more memory and resume the job, or use a smaller dataset."
            }
            Cause::RateLimited => {
                "It goes on by itself. To stay under the limit, set the provider's requests_per_minute."
            }
            Cause::Busy => "It goes on by itself.",
            Cause::NoWorker => "Another worker takes over within 15 seconds, if it can write.",
            Cause::Database => "It goes on once the database is back, or has disk space again.",
        };
        let caps = [(Cause::CostCap, CapField::MaxCostUsd), (Cause::CallCap, CapField::MaxCalls)];
        let field = caps.into_iter().find_map(|(cause, field)| (cause == code).then_some(field));
        Self { code, message: message.into(), fix: fix.to_owned(), field }
    }

    /// For a job that is still queued or running.
    pub fn waiting(code: Cause, message: impl Into<String>) -> Self {
        let reason = Self::new(code, message);
        if code != Cause::ProviderUnavailable {
            return reason;
        }
        let fix = "It keeps trying, and pauses if that fails. Check the provider, its base_url and \
                   its timeout_seconds.";
        Self { fix: fix.to_owned(), ..reason }
    }

    /// Makes a change of the configuration the fix.
    pub fn with_setting(self, advice: &str) -> Self {
        let fix =
            format!("{advice} in the configuration file, restart the service, and resume the job.");
        Self { fix, ..self }
    }
}
