//! What goes into a model call and what can come out, whatever the vendor.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What differs between the calls of one predictor.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub prompt: &'a str,
    pub seed: i32,
    pub max_output_tokens: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub input_tokens: u32,
    /// Thinking included.
    pub output_tokens: u32,
}

/// Why an observation has no score.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Flaw {
    Empty,
    Refused,
    CutOff,
    /// Not the JSON that was asked for.
    Malformed,
    OutOfRange,
    /// The API turned this one request down, or kept failing on it.
    Rejected,
    /// The `column` predictor found no value.
    Missing,
    /// Every head of the ranker was trained on this story.
    SeenInTraining,
    /// The job's ranker was deleted or replaced before it came to this package.
    RankerGone,
    /// The text has more tokens than the encoder can read.
    TooLong,
}

impl std::fmt::Display for Flaw {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A call that was answered, usefully or not.
#[derive(Debug, Default)]
pub struct Reply {
    pub text: String,
    pub flaw: Option<Flaw>,
    /// None if the reply does not say.
    pub usage: Option<Usage>,
    pub model_version: Option<String>,
    /// The HTTP body. [`Provider::raw_reply`](super::Provider::raw_reply) makes it fit to store.
    pub body: Vec<u8>,
}

impl Reply {
    /// An error status that concerns this request alone. Such a call is not billed.
    pub fn turned_down(flaw: Flaw, message: String) -> Self {
        Self { text: message, flaw: Some(flaw), usage: Some(Usage::default()), ..Self::default() }
    }
}

/// Why a call got no reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    BadKey,
    /// The vendor does not serve this region or this account.
    Barred,
    UnknownModel,
    QuotaSpent,
    RateLimited,
    /// A server error, a time-out or a broken connection.
    Unavailable,
    /// The API will not take a setting that every request to this model carries.
    SettingRefused,
    /// The API will not take this request, however often it is sent.
    Rejected,
}

#[derive(Debug)]
pub struct CallError {
    pub fault: Fault,
    pub message: String,
    /// How long the vendor asks us to wait.
    pub wait: Option<Duration>,
    /// The vendor may have finished the call, and billed it.
    pub maybe_billed: bool,
    /// For a refused setting: what to change in the configuration.
    pub advice: Option<String>,
}

impl CallError {
    pub fn new(fault: Fault, message: String) -> Self {
        Self { fault, message, wait: None, maybe_billed: false, advice: None }
    }

    /// Sorts an error by its status alone. A vendor's module corrects this from the body.
    pub fn of_status(status: u16, message: &str) -> Self {
        let fault = match status {
            401 | 403 => Fault::BadKey,
            402 => Fault::QuotaSpent,
            300..=399 | 404 | 405 | 410 => Fault::UnknownModel,
            429 => Fault::RateLimited,
            408 | 409 | 499.. => Fault::Unavailable,
            _ => Fault::Rejected,
        };
        // A gateway that gave up waiting does not stop the model behind it.
        let maybe_billed = matches!(status, 499 | 504 | 524);
        Self { maybe_billed, ..Self::new(fault, format!("HTTP {status}: {message}")) }
    }

    pub fn with_fault(self, fault: Fault) -> Self {
        Self { fault, ..self }
    }
}
