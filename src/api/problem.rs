//! Errors as RFC 9457 problem documents.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::import::{ImportError, Question};
use crate::invalid::Invalid;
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
    /// The cause, and the fix.
    pub detail: Box<str>,
    /// The field or option at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<Box<str>>,
    /// The row of an uploaded file, as a spreadsheet numbers it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<usize>,
    /// What `field` could be set to.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    #[schema(value_type = Vec<String>)]
    pub choices: Box<[String]>,
    /// All that an uploaded file leaves open. `field`, `row` and `choices` are those of the first.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    #[schema(value_type = Vec<Question>)]
    pub questions: Box<[Question]>,
}

impl Problem {
    pub fn new(status: StatusCode, detail: impl ToString) -> Self {
        Self {
            kind: "about:blank".into(),
            title: status.canonical_reason().unwrap_or_default().into(),
            status: status.as_u16(),
            detail: detail.to_string().into(),
            field: None,
            row: None,
            choices: Box::default(),
            questions: Box::default(),
        }
    }

    pub fn too_large(what: &str, limit_bytes: u64) -> Self {
        let detail = format!("{what} is over the limit of {} MiB", limit_bytes >> 20);
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
    }

    /// The cause goes to the log, and never to the client.
    fn internal(cause: impl std::fmt::Display) -> Self {
        tracing::error!(%cause, "internal error");
        let detail = "something failed inside the service; its log has the cause, under this \
                      response's x-request-id";
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, detail)
    }
}

impl From<Invalid> for Problem {
    fn from(invalid: Invalid) -> Self {
        let problem = Self::new(StatusCode::UNPROCESSABLE_ENTITY, &invalid);
        Self { field: Some(invalid.field.into()), ..problem }
    }
}

impl From<ImportError> for Problem {
    fn from(error: ImportError) -> Self {
        let problem = Self::new(StatusCode::UNPROCESSABLE_ENTITY, &error);
        match error {
            ImportError::File(_) => problem,
            ImportError::TooLarge(detail) => Self::new(StatusCode::PAYLOAD_TOO_LARGE, detail),
            ImportError::Row { row, .. } => Self { row: Some(row), ..problem },
            ImportError::Questions(questions) => Self {
                field: questions.first().map(|first| first.field.to_string().into()),
                row: questions.first().and_then(|first| first.row),
                choices: questions
                    .first()
                    .map(|first| first.choices.clone().into())
                    .unwrap_or_default(),
                questions: questions.into(),
                ..problem
            },
        }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        if error.is_disk_full() {
            tracing::warn!(cause = %error, "the disk is full");
            let detail = "the disk is full; free some space, and the service and its jobs go on by themselves";
            return Self::new(StatusCode::SERVICE_UNAVAILABLE, detail);
        }
        let status = match error {
            Error::Invalid(invalid) => return invalid.into(),
            Error::Import(error) => return error.into(),
            Error::NotFound(_) => StatusCode::NOT_FOUND,
            Error::Conflict(_)
            | Error::Store(
                StoreError::PackageExists | StoreError::ExperimentExists | StoreError::KeyTaken,
            ) => StatusCode::CONFLICT,
            Error::Busy | Error::Encoder(_) => StatusCode::SERVICE_UNAVAILABLE,
            Error::Download(_) => StatusCode::FAILED_DEPENDENCY,
            Error::Store(StoreError::Away(cause)) => {
                tracing::warn!(%cause, "the database cannot be reached");
                return Self::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "the database cannot be reached; try again shortly",
                );
            }
            Error::Store(_) | Error::Internal(_) => return Self::internal(format!("{error:#}")),
        };
        Self::new(status, error)
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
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
    Problem::new(StatusCode::NOT_FOUND, "there is nothing at this path; /docs lists the API")
}

pub async fn wrong_method() -> Problem {
    Problem::new(StatusCode::METHOD_NOT_ALLOWED, "this path takes only the methods in Allow")
}

pub fn panicked(_: Box<dyn std::any::Any + Send>) -> Response {
    Problem::internal("a handler panicked").into_response()
}
