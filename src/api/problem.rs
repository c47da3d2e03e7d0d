//! Errors as RFC 9457 problem documents.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::import::{ImportError, Question};
use crate::invalid::{Invalid, InvalidKind};
use crate::service::Error;
use crate::store::StoreError;

pub const MEDIA_TYPE: &str = "application/problem+json";

#[derive(Debug, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error("{detail}")]
pub struct Problem {
    #[serde(rename = "type")]
    pub kind: Box<str>,
    pub title: Box<str>,
    pub status: u16,
    pub code: ProblemCode,
    /// The place, the cause and the fix, in the API's own names.
    pub detail: Box<str>,
    /// The same without the name of any field, for a client that has its own labels. Where there is
    /// a `field`, it reads on from that field's label.
    pub message: Box<str>,
    /// The field or option at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<Box<str>>,
    /// The row of an uploaded file, as a spreadsheet numbers it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<u32>,
    /// What `field` could be set to.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    #[schema(value_type = Vec<String>)]
    pub choices: Box<[String]>,
    /// All that an uploaded file leaves open. `field`, `row` and `choices` are those of the first.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    #[schema(value_type = Vec<Question>)]
    pub questions: Box<[Question]>,
}

/// What went wrong. A code keeps its meaning in later releases, which may add more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProblemCode {
    Invalid,
    Blank,
    TooLong,
    OutOfRange,
    UnpricedModel,
    NoEligibleTests,
    Malformed,
    FileUnreadable,
    FileRow,
    FileQuestions,
    TooLarge,
    NotFound,
    MethodNotAllowed,
    Conflict,
    Unauthorized,
    Forbidden,
    RateLimited,
    TimedOut,
    Busy,
    Unavailable,
    DiskFull,
    DownloadFailed,
    ModelFailed,
    Internal,
}

impl ProblemCode {
    fn status(self) -> StatusCode {
        match self {
            Self::Invalid
            | Self::Blank
            | Self::TooLong
            | Self::OutOfRange
            | Self::UnpricedModel
            | Self::NoEligibleTests
            | Self::FileUnreadable
            | Self::FileRow
            | Self::FileQuestions => StatusCode::UNPROCESSABLE_ENTITY,
            Self::Malformed => StatusCode::BAD_REQUEST,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
            Self::Conflict => StatusCode::CONFLICT,
            Self::Unauthorized => StatusCode::UNAUTHORIZED,
            Self::Forbidden => StatusCode::FORBIDDEN,
            Self::RateLimited => StatusCode::TOO_MANY_REQUESTS,
            Self::TimedOut => StatusCode::REQUEST_TIMEOUT,
            Self::Busy | Self::Unavailable | Self::DiskFull => StatusCode::SERVICE_UNAVAILABLE,
            Self::DownloadFailed => StatusCode::FAILED_DEPENDENCY,
            Self::ModelFailed => StatusCode::BAD_GATEWAY,
            Self::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    /// The same request may succeed later.
    pub fn is_passing(self) -> bool {
        matches!(self.status(), StatusCode::SERVICE_UNAVAILABLE | StatusCode::TOO_MANY_REQUESTS)
    }

    /// The sender has to correct what was sent.
    pub fn is_bad_input(self) -> bool {
        self.status() == StatusCode::UNPROCESSABLE_ENTITY
            || matches!(self, Self::Malformed | Self::NotFound | Self::TooLarge)
    }
}

impl From<InvalidKind> for ProblemCode {
    fn from(kind: InvalidKind) -> Self {
        match kind {
            InvalidKind::Blank => Self::Blank,
            InvalidKind::TooLong => Self::TooLong,
            InvalidKind::OutOfRange => Self::OutOfRange,
            InvalidKind::UnpricedModel => Self::UnpricedModel,
            InvalidKind::NoEligibleTests => Self::NoEligibleTests,
            InvalidKind::Other => Self::Invalid,
        }
    }
}

impl Problem {
    pub fn new(code: ProblemCode, detail: impl ToString) -> Self {
        let (status, detail) = (code.status(), Box::<str>::from(detail.to_string()));
        Self {
            kind: "about:blank".into(),
            title: status.canonical_reason().unwrap_or_default().into(),
            status: status.as_u16(),
            code,
            message: detail.clone(),
            detail,
            field: None,
            row: None,
            choices: Box::default(),
            questions: Box::default(),
        }
    }

    pub fn too_large(what: &str, limit_bytes: u64) -> Self {
        let detail = format!("{what} is over the limit of {} MiB", limit_bytes >> 20);
        Self::new(ProblemCode::TooLarge, detail)
    }

    /// The cause goes to the log, and never to the client.
    fn internal(cause: impl std::fmt::Display) -> Self {
        tracing::error!(%cause, "internal error");
        let detail = "something failed inside the service; its log has the cause, under this \
                      response's x-request-id";
        Self::new(ProblemCode::Internal, detail)
    }
}

impl From<Invalid> for Problem {
    fn from(invalid: Invalid) -> Self {
        let problem = Self::new(invalid.kind.into(), &invalid);
        Self { field: Some(invalid.field.into()), message: invalid.message.into(), ..problem }
    }
}

impl From<ImportError> for Problem {
    fn from(error: ImportError) -> Self {
        let detail = error.to_string();
        match error {
            ImportError::File(_) => Self::new(ProblemCode::FileUnreadable, detail),
            ImportError::TooLarge(_) => Self::new(ProblemCode::TooLarge, detail),
            ImportError::Row { row, message } => Self {
                row: Some(row as u32),
                message: message.into(),
                ..Self::new(ProblemCode::FileRow, detail)
            },
            ImportError::Questions(questions) => {
                let first = questions.first();
                Self {
                    field: first.map(|first| first.field.to_string().into()),
                    message: first.map(|first| first.problem.as_str().into()).unwrap_or_default(),
                    row: first.and_then(|first| first.row).map(|row| row as u32),
                    choices: first.map(|first| first.choices.clone().into()).unwrap_or_default(),
                    questions: questions.into(),
                    ..Self::new(ProblemCode::FileQuestions, detail)
                }
            }
        }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        if error.is_disk_full() {
            tracing::warn!(cause = %error, "the disk is full");
            let detail = "the disk is full; free some space, and the service and its jobs go on by themselves";
            return Self::new(ProblemCode::DiskFull, detail);
        }
        let code = match error {
            Error::Invalid(invalid) => return invalid.into(),
            Error::Import(error) => return error.into(),
            Error::NotFound(_) => ProblemCode::NotFound,
            Error::Conflict(_)
            | Error::Store(
                StoreError::PackageExists | StoreError::ExperimentExists | StoreError::KeyTaken,
            ) => ProblemCode::Conflict,
            Error::Busy => ProblemCode::Busy,
            Error::Encoder(_) => ProblemCode::Unavailable,
            Error::Download(_) => ProblemCode::DownloadFailed,
            Error::Store(StoreError::Away(cause)) => {
                tracing::warn!(%cause, "the database cannot be reached");
                let detail = "the database cannot be reached; try again shortly";
                return Self::new(ProblemCode::Unavailable, detail);
            }
            Error::Store(_) | Error::Internal(_) => return Self::internal(format!("{error:#}")),
        };
        Self::new(code, error)
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = self.code.status();
        let mut response =
            (status, [(header::CONTENT_TYPE, MEDIA_TYPE)], axum::Json(self)).into_response();
        let (name, value) = match status {
            StatusCode::SERVICE_UNAVAILABLE | StatusCode::TOO_MANY_REQUESTS => {
                (header::RETRY_AFTER, "2")
            }
            StatusCode::UNAUTHORIZED => (header::WWW_AUTHENTICATE, "Bearer"),
            _ => return response,
        };
        response.headers_mut().insert(name, HeaderValue::from_static(value));
        response
    }
}

pub async fn no_route() -> Problem {
    Problem::new(ProblemCode::NotFound, "there is nothing at this path; /docs lists the API")
}

pub async fn wrong_method() -> Problem {
    Problem::new(ProblemCode::MethodNotAllowed, "this path takes only the methods in Allow")
}

pub fn panicked(_: Box<dyn std::any::Any + Send>) -> Response {
    Problem::internal("a handler panicked").into_response()
}
