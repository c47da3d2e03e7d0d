//! From uploaded files, or a corpus's name, to a dataset.

use std::fs::File;
use std::io::{Read, Seek};

use serde::Deserialize;
use tokio::sync::OwnedSemaphorePermit;
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::datasets::{Audit, Dataset, examine};
use super::{Created, Result, Service};
use crate::import::{self, Choices, ImportError, Imported, RateUnit, upworthy};
use crate::invalid::{self, Invalid, excerpt, in_range};
use crate::store::datasets::NewDataset;
use crate::store::idempotency::Idempotency;
use crate::{blocking, download, limits};

/// A public corpus. The Upworthy splits are downloaded. `mind` takes the multipart files `news` and
/// `behaviors`, and `reddit` SNAP's file.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Corpus {
    UpworthyExploratory,
    UpworthyHoldout,
    UpworthyConfirmatory,
    Mind,
    Reddit,
}

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct UploadOptions {
    pub name: Option<String>,
    pub package_column: Option<String>,
    pub text_column: Option<String>,
    pub impressions_column: Option<String>,
    pub clicks_column: Option<String>,
    /// A click rate, in place of clicks.
    pub rate_column: Option<String>,
    #[param(inline)]
    pub rate_unit: Option<RateUnit>,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// Smaller variants are not evaluated. Defaults to 3,000; 200 for MIND, and 300 for Reddit.
    pub min_impressions: Option<u64>,
    #[param(inline)]
    pub corpus: Option<Corpus>,
    /// Answer with the mapping and the audit, and store nothing.
    pub preview: Option<bool>,
}

impl UploadOptions {
    pub fn byte_limit(&self) -> u64 {
        match self.corpus {
            Some(Corpus::Mind | Corpus::Reddit) => limits::CORPUS_BYTES,
            _ => limits::UPLOAD_BYTES,
        }
    }

    fn choices(&self) -> Choices {
        let options = self.clone();
        Choices {
            package_column: options.package_column,
            text_column: options.text_column,
            impressions_column: options.impressions_column,
            clicks_column: options.clicks_column,
            rate_column: options.rate_column,
            rate_unit: options.rate_unit,
            sheet: options.sheet,
        }
    }
}

/// An uploaded file, on disk.
pub struct Part {
    pub field: String,
    pub file_name: Option<String>,
    pub file: File,
}

impl Service {
    /// Held while a request's body is received, which bounds the disk that uploads take.
    pub async fn upload_turn(&self) -> Result<OwnedSemaphorePermit> {
        self.uploading.turn().await
    }

    pub fn new_part(&self, field: &str, file_name: Option<&str>) -> Result<Part> {
        Ok(Part {
            field: field.to_owned(),
            file_name: file_name.map(str::to_owned),
            file: self.scratch_file()?,
        })
    }

    pub async fn import_dataset(
        &self,
        options: UploadOptions,
        parts: Vec<Part>,
        idempotency: Option<&Idempotency>,
    ) -> Result<Dataset> {
        let idempotency = idempotency.filter(|_| options.preview != Some(true));
        match self.create_once(idempotency, self.import(options, parts, idempotency)).await? {
            Created::Now(dataset) => Ok(dataset),
            Created::Earlier(id) => self.dataset(id).await,
        }
    }

    async fn import(
        &self,
        options: UploadOptions,
        mut parts: Vec<Part>,
        idempotency: Option<&Idempotency>,
    ) -> Result<Dataset> {
        in_range("min_impressions", options.min_impressions.unwrap_or(1), 0..=limits::COUNT)?;
        if let Some(split) = options.corpus.and_then(split_of) {
            if parts.iter().any(|part| part.file.metadata().is_ok_and(|file| file.len() > 0)) {
                return Err(Invalid::new("corpus", "is downloaded by name; send no file").into());
            }
            parts = vec![self.download(split).await?];
        }
        let file_name = parts.first().and_then(|part| part.file_name.as_deref());
        let name = options.name.as_deref().or(file_name.filter(|name| !name.trim().is_empty()));
        let name =
            invalid::text("name", name.unwrap_or("Untitled"), limits::NAME_CHARS)?.to_owned();

        let preview = options.preview == Some(true);
        let turn = self.heavy.turn().await?;
        let (_turn, imported, content_hash, findings) = blocking(move || -> Result<_> {
            let mut imported = read(&options, parts)?;
            // A variant that was never shown has no CTR, so 0 means the same as 1.
            imported.min_impressions =
                options.min_impressions.unwrap_or(imported.min_impressions).max(1);
            let (hash, findings) = examine(&imported.packages, imported.min_impressions)?;
            Ok((turn, imported, hash, findings))
        })
        .await?;
        let Imported { packages, reading, min_impressions } = imported;
        if preview {
            let (audit, created_at) = (Audit { findings, reading }, chrono::Utc::now());
            let dataset =
                Dataset { id: None, name, content_hash, same_content: None, audit, created_at };
            return self.with_twins(dataset).await;
        }
        let new = NewDataset { id: Uuid::now_v7(), name, min_impressions, reading };
        self.store.insert_dataset(&new, &packages, idempotency).await?;
        self.store.save_audit(new.id, 0, &content_hash, &findings).await?;
        self.dataset(new.id).await
    }

    async fn download(&self, (name, split): (&str, upworthy::Split)) -> Result<Part> {
        let host = self.config.upworthy_url.as_deref().unwrap_or("https://osf.io");
        let url = format!("{}/{}", host.trim_end_matches('/'), split.path);
        let (pin, file) =
            (download::Pin { sha256: split.sha256, size: None }, format!("corpora/{name}.csv"));
        let path = download::Cache::of_user().fetch(&url, pin, &file, &Default::default()).await?;
        Ok(Part { field: String::new(), file_name: Some(name.to_owned()), file: File::open(path)? })
    }
}

fn split_of(corpus: Corpus) -> Option<(&'static str, upworthy::Split)> {
    match corpus {
        Corpus::UpworthyExploratory => Some(("upworthy-exploratory", upworthy::EXPLORATORY)),
        Corpus::UpworthyHoldout => Some(("upworthy-holdout", upworthy::HOLDOUT)),
        Corpus::UpworthyConfirmatory => Some(("upworthy-confirmatory", upworthy::CONFIRMATORY)),
        Corpus::Mind | Corpus::Reddit => None,
    }
}

fn read(options: &UploadOptions, mut parts: Vec<Part>) -> Result<Imported> {
    parts.iter_mut().try_for_each(|part| part.file.rewind())?;
    let named = |name: &str| {
        let is = |part: &&Part| {
            part.field == name || part.file_name.as_ref().is_some_and(|file| file.starts_with(name))
        };
        let message = "mind needs two multipart files, named news and behaviors";
        parts.iter().find(is).map(|part| &part.file).ok_or_else(|| Invalid::new("corpus", message))
    };
    match (options.corpus, &parts[..]) {
        (Some(Corpus::Mind), _) => {
            return Ok(import::mind::read(named("news")?, named("behaviors")?)?);
        }
        (Some(Corpus::Reddit), [only]) => return Ok(import::reddit::read(&only.file)?),
        (Some(Corpus::Reddit), _) => {
            return Err(Invalid::new("corpus", "reddit needs one file").into());
        }
        _ => {}
    }
    let mut all: Option<Imported> = None;
    for mut part in parts {
        let mut bytes = Vec::new();
        part.file.read_to_end(&mut bytes)?;
        let imported = import::results(bytes, &options.choices())?;
        all = Some(match all {
            Some(earlier) => merge(earlier, imported)?,
            None => imported,
        });
    }
    Ok(all.ok_or_else(|| ImportError::File("the request holds no file".to_owned()))?)
}

/// Exports often overlap, so a test in two files is refused rather than counted twice.
fn merge(mut all: Imported, next: Imported) -> Result<Imported> {
    all.packages.extend(next.packages);
    all.packages.sort_by(|a, b| a.key.cmp(&b.key));
    all.reading.absorb(&next.reading);
    let problem = match all.packages.windows(2).find(|pair| pair[0].key == pair[1].key) {
        Some(pair) => ImportError::File(format!(
            "the test {} is in two of the files; keep it in one",
            excerpt(&pair[0].key)
        )),
        None if all.reading.rows > limits::ROWS => {
            ImportError::TooLarge(format!("the files are over the limit of {} rows", limits::ROWS))
        }
        None => return Ok(all),
    };
    Err(problem.into())
}
