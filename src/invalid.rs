//! Input that the sender has to correct.

use std::fmt::Display;
use std::ops::RangeInclusive;

/// Names the field at fault, and says what would be accepted.
#[derive(Debug, thiserror::Error)]
#[error("{field}: {message}")]
pub struct Invalid {
    pub kind: InvalidKind,
    pub field: String,
    /// Reads on from the field's name or label, and names no other field.
    pub message: String,
}

/// The faults that a client may want to tell apart.
#[derive(Clone, Copy, Debug)]
pub enum InvalidKind {
    Blank,
    TooLong,
    OutOfRange,
    UnpricedModel,
    NoEligibleTests,
    Other,
}

impl Invalid {
    pub fn new(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self { kind: InvalidKind::Other, field: field.into(), message: message.into() }
    }

    pub fn of_kind(self, kind: InvalidKind) -> Self {
        Self { kind, ..self }
    }

    /// Places the field inside an enclosing one, such as `predictors[1]`.
    pub fn within(self, parent: &str) -> Self {
        Self { field: format!("{parent}.{}", self.field), ..self }
    }
}

pub fn in_range<T: PartialOrd + Display>(
    field: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<T, Invalid> {
    if range.contains(&value) {
        return Ok(value);
    }
    let (least, most) = range.into_inner();
    let message = format!("must be from {least} to {most}, but is {value}");
    Err(Invalid::new(field, message).of_kind(InvalidKind::OutOfRange))
}

/// Trims a text, and refuses one that is blank, too long, or that Postgres cannot store.
pub fn text<'a>(field: &str, text: &'a str, most_chars: usize) -> Result<&'a str, Invalid> {
    let text = text.trim();
    let (kind, message) = if text.is_empty() {
        (InvalidKind::Blank, "is blank; send some text".to_owned())
    } else if text.contains('\0') {
        (InvalidKind::Other, "holds a NUL character; remove it".to_owned())
    } else if text.len() > most_chars && text.chars().count() > most_chars {
        (
            InvalidKind::TooLong,
            format!("is longer than the limit of {most_chars} characters; shorten it"),
        )
    } else {
        return Ok(text);
    };
    Err(Invalid::new(field, message).of_kind(kind))
}

/// The start of a user's value, short enough to quote in a message.
pub fn excerpt(value: &str) -> String {
    match value.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}…", &value[..end]),
        None => format!("{value:?}"),
    }
}
