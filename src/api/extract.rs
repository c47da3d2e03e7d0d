//! Reading requests, with errors that name the field.

use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use futures_util::TryStreamExt;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use utoipa::IntoParams;
use uuid::Uuid;

use super::{Problem, ProblemCode};
use crate::invalid::{self, Invalid};
use crate::limits;
use crate::store::idempotency::Idempotency;

#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
#[expect(dead_code, reason = "it only describes the header")]
pub struct IdempotencyKey {
    /// A repeat with the same key and request creates nothing, and gets the same resource.
    #[param(rename = "Idempotency-Key", max_length = 200, pattern = "[!-~]")]
    key: Option<String>,
}

pub fn idempotency(
    headers: &HeaderMap,
    request_hash: impl FnOnce() -> Sha256,
) -> Result<Option<Idempotency>, Invalid> {
    let Some(key) = headers.get("idempotency-key") else { return Ok(None) };
    let key = String::from_utf8_lossy(key.as_bytes());
    let key = invalid::text("Idempotency-Key", &key, limits::NAME_CHARS)?.to_owned();
    Ok(Some(Idempotency { key, request_hash: request_hash().finalize().to_vec() }))
}

/// Lets a body that declares its size be refused before any of it is read.
pub fn declared_length(headers: &HeaderMap) -> u64 {
    let length =
        headers.get(header::CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.parse().ok());
    length.unwrap_or(0)
}

pub fn broken_body(error: impl std::fmt::Display) -> Problem {
    Problem::new(ProblemCode::Malformed, format!("the body could not be read: {error}"))
}

/// A JSON object, and the request's idempotency key. An empty body is an empty object.
pub struct Posted<T>(pub T, pub Option<Idempotency>);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Posted<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        const LIMIT: u64 = limits::JSON_BODY_BYTES as u64;
        let (parts, body) = request.into_parts();
        let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
        let mut length = declared_length(&parts.headers);
        while length <= LIMIT
            && let Some(chunk) = chunks.try_next().await.map_err(broken_body)?
        {
            bytes.extend_from_slice(&chunk);
            length = bytes.len() as u64;
        }
        if length > LIMIT {
            return Err(Problem::too_large("the JSON body", LIMIT));
        }
        let idempotency = idempotency(&parts.headers, || {
            Sha256::new_with_prefix(parts.uri.to_string()).chain_update(&bytes)
        })?;
        Ok(Self(parse_json(&bytes)?, idempotency))
    }
}

fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Problem> {
    let malformed = |cause: &dyn std::fmt::Display| {
        Problem::new(ProblemCode::Malformed, format!("the body is not a JSON object: {cause}"))
    };
    let bytes = match bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii() {
        [] => b"{}",
        object @ [b'{', ..] => object,
        _ => return Err(malformed(&"it does not start with {")),
    };
    let mut reader = serde_json::Deserializer::from_slice(bytes);
    match serde_path_to_error::deserialize(&mut reader) {
        Ok(value) => reader.end().map(|()| value).map_err(|error| malformed(&error)),
        Err(error) if error.inner().is_data() => {
            // Serde takes no 900.0 for an integer, though JSON Schema does, and data frames write it.
            let mut body = serde_json::from_slice(bytes).unwrap_or_default();
            if make_whole_numbers_integers(&mut body) {
                return Ok(from_value(body, "body")?);
            }
            Err(at_path(&error, "body").into())
        }
        Err(error) => Err(malformed(error.inner())),
    }
}

/// Reads the arguments of an MCP tool.
pub fn parse_arguments<T: DeserializeOwned>(arguments: Map<String, Value>) -> Result<T, Invalid> {
    let mut arguments = Value::Object(arguments);
    make_whole_numbers_integers(&mut arguments);
    from_value(arguments, "arguments")
}

fn from_value<T: DeserializeOwned>(value: Value, root: &str) -> Result<T, Invalid> {
    serde_path_to_error::deserialize(value).map_err(|error| at_path(&error, root))
}

/// Says whether there were any.
fn make_whole_numbers_integers(value: &mut Value) -> bool {
    const LARGEST_EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    let visit = |found, inner| make_whole_numbers_integers(inner) || found;
    match value {
        Value::Array(items) => items.iter_mut().fold(false, visit),
        Value::Object(fields) => fields.values_mut().fold(false, visit),
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().filter(|x| x.fract() == 0.0 && x.abs() <= LARGEST_EXACT);
            whole.map(|whole| *number = (whole as i64).into()).is_some()
        }
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => false,
    }
}

fn at_path(error: &serde_path_to_error::Error<impl std::fmt::Display>, root: &str) -> Invalid {
    // Serde quotes the offending value, however long it is.
    let short = |text: String| text[..text.floor_char_boundary(400)].to_owned();
    let path = error.path().to_string();
    Invalid::new(
        if path == "." { root.to_owned() } else { short(path) },
        short(error.inner().to_string()),
    )
}

pub fn parse_query<T: DeserializeOwned>(query: &str) -> Result<T, Invalid> {
    let pairs = || form_urlencoded::parse(query.as_bytes());
    if let Some((name, _)) = pairs().find(|(_, value)| value.contains('\0')) {
        return Err(Invalid::new(name, "holds a NUL character; remove it"));
    }
    serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs()))
        .map_err(|error| at_path(&error, "query"))
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        Ok(Self(parse_query(parts.uri.query().unwrap_or_default())?))
    }
}

/// The id in the path.
pub struct Id<T = Uuid>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Id<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let id = Path::from_request_parts(parts, state).await;
        let missing =
            |_| Problem::new(ProblemCode::NotFound, "the id in the path is not one of ours");
        id.map(|Path(id)| Self(id)).map_err(missing)
    }
}

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
#[expect(dead_code, reason = "it only describes the path")]
pub struct IdPath {
    id: Uuid,
}
