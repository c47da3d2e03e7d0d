use crate::download::DownloadError;
use crate::import::ImportError;
use crate::invalid::Invalid;
use crate::jobs::RankerError;
use crate::ranker::{EncoderError, FileError};
use crate::store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(transparent)]
    Import(#[from] ImportError),
    #[error("there is no such {0}")]
    NotFound(&'static str),
    /// The request is sound, but the resource is in the wrong state for it.
    #[error("{0}")]
    Conflict(String),
    #[error("the service is too busy; try again shortly")]
    Busy,
    #[error(transparent)]
    Encoder(#[from] EncoderError),
    #[error("the corpus could not be downloaded: {0}")]
    Download(#[from] DownloadError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Internal(#[from] anyhow::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

macro_rules! internal {
    ($($cause:ty),*) => {$(
        impl From<$cause> for Error {
            fn from(error: $cause) -> Self {
                Self::Internal(error.into())
            }
        }
    )*};
}
internal!(std::io::Error, serde_json::Error, csv::Error, zip::result::ZipError, FileError);

impl From<RankerError> for Error {
    fn from(error: RankerError) -> Self {
        match error {
            RankerError::Gone(_) => {
                Invalid::new("ranker_id", format!("{error}; it may still be training")).into()
            }
            RankerError::File(error) => error.into(),
            RankerError::Store(error) => error.into(),
        }
    }
}

impl Error {
    pub fn is_disk_full(&self) -> bool {
        let is_full = |cause: &std::io::Error| cause.kind() == std::io::ErrorKind::StorageFull;
        match self {
            Self::Store(error) => error.is_disk_full(),
            Self::Internal(error) => {
                error.chain().filter_map(|cause| cause.downcast_ref()).any(is_full)
            }
            _ => false,
        }
    }

    /// Places an invalid field inside an enclosing one.
    pub(super) fn within(self, parent: &str) -> Self {
        match self {
            Self::Invalid(invalid) => invalid.within(parent).into(),
            other => other,
        }
    }
}
