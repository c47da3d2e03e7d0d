//! From uploaded files, or a corpus's name, to a dataset.

use std::fs::File;
use std::io::{Read, Seek};

use chrono::{DateTime, Utc};
use serde::Deserialize;
use tokio::sync::OwnedSemaphorePermit;
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::datasets::{Audit, Dataset, checked_min_impressions, hash_and_findings};
use super::{Created, Result, Service};
use crate::import::{self, Choices, Contents, Imported, Importer, PreviewRow, upworthy};
use crate::invalid::{self, Invalid};
use crate::store::contents::ContentWrites;
use crate::store::datasets::{DatasetSettings, Findings, NewDataset};
use crate::store::idempotency::Idempotency;
use crate::validity::audit::default_min_impressions;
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

/// The options of an upload, apart from the [`Choices`] of how to read it.
#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct UploadOptions {
    /// For a new dataset; defaults to the file's name.
    #[param(value_type = Option<crate::bounded::Name>, inline)]
    pub name: Option<String>,
    /// Smaller variants and sends are not evaluated. Defaults to 3,000, or less if that leaves too
    /// few; 200 for MIND, and 300 for Reddit.
    #[param(maximum = 1_000_000_000_000u64)]
    pub min_impressions: Option<u64>,
    #[param(inline)]
    pub corpus: Option<Corpus>,
    /// Answer with the first rows and the audit, and store nothing.
    pub preview: Option<bool>,
}

impl UploadOptions {
    pub fn byte_limit(&self) -> u64 {
        match self.corpus {
            Some(Corpus::Mind | Corpus::Reddit) => limits::CORPUS_BYTES,
            Some(
                Corpus::UpworthyExploratory
                | Corpus::UpworthyHoldout
                | Corpus::UpworthyConfirmatory,
            )
            | None => limits::UPLOAD_BYTES,
        }
    }
}

pub struct Upload {
    pub options: UploadOptions,
    pub choices: Choices,
    pub parts: Vec<Part>,
    pub idempotency: Option<Idempotency>,
}

impl Upload {
    pub fn is_preview(&self) -> bool {
        self.options.preview == Some(true)
    }

    /// A preview creates nothing, so it neither uses up a key nor repeats an earlier answer.
    pub(super) fn take_idempotency(&mut self) -> Option<Idempotency> {
        self.idempotency.take().filter(|_| !self.is_preview())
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

    pub async fn import_dataset(&self, mut upload: Upload) -> Result<Dataset> {
        let idempotency = upload.take_idempotency();
        let create = self.import(upload, idempotency.as_ref());
        match self.create_once(idempotency.as_ref(), create).await? {
            Created::Now(dataset) => Ok(dataset),
            Created::Earlier(id) => self.dataset(id).await,
        }
    }

    async fn import(&self, upload: Upload, idempotency: Option<&Idempotency>) -> Result<Dataset> {
        let chosen = checked_min_impressions(upload.options.min_impressions)?;
        let upload = self.with_corpus(upload).await?;
        let file_name = upload.parts.first().and_then(|part| part.file_name.as_deref());
        let name =
            upload.options.name.as_deref().or(file_name.filter(|name| !name.trim().is_empty()));
        let name =
            invalid::text("name", name.unwrap_or("Untitled"), limits::NAME_CHARS)?.to_owned();

        let is_preview = upload.is_preview();
        let turn = self.heavy.turn().await?;
        let (_turn, prepared) = blocking(move || -> Result<_> {
            let imported = read(upload, Choices::default())?;
            let chosen = chosen.or(imported.min_impressions);
            Ok((turn, PreparedDataset::new(imported, chosen, None, is_preview)?))
        })
        .await?;
        let Some(writes) = &prepared.writes else {
            return self.with_same_content(prepared.preview(name, Utc::now())).await;
        };
        let new = NewDataset { id: Uuid::now_v7(), name, settings: prepared.settings };
        self.store.insert_dataset(&new, writes, idempotency).await?;
        self.store.save_audit(new.id, 0, &prepared.content_hash, &prepared.findings).await?;
        self.dataset(new.id).await
    }

    /// Downloads the corpus that an upload names in place of a file.
    pub(super) async fn with_corpus(&self, upload: Upload) -> Result<Upload> {
        let Some(split) = upload.options.corpus.and_then(split_of) else { return Ok(upload) };
        if upload.parts.iter().any(|part| part.file.metadata().is_ok_and(|file| file.len() > 0)) {
            return Err(Invalid::new("corpus", "is downloaded by name; send no file").into());
        }
        Ok(Upload { parts: vec![self.download(split).await?], ..upload })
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

/// `earlier` are the choices of the dataset that the upload is added to.
pub(super) fn read(upload: Upload, earlier: Choices) -> Result<Imported> {
    let Upload { options, choices, mut parts, .. } = upload;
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
        (
            Some(
                Corpus::UpworthyExploratory
                | Corpus::UpworthyHoldout
                | Corpus::UpworthyConfirmatory,
            )
            | None,
            _,
        ) => {}
    }
    let mut importer = Importer::new(choices, earlier);
    for mut part in parts {
        let mut bytes = Vec::new();
        part.file.read_to_end(&mut bytes)?;
        importer.add(bytes)?;
    }
    Ok(importer.finish()?)
}

/// A dataset as an upload would leave it, parsed and audited, but not yet stored.
pub(super) struct PreparedDataset {
    pub settings: DatasetSettings,
    pub content_hash: String,
    pub findings: Findings,
    /// None for a preview.
    pub writes: Option<ContentWrites>,
    first_rows: Vec<PreviewRow>,
}

impl PreparedDataset {
    /// `stored` holds the packages that the dataset has so far.
    pub fn new(
        Imported { contents, report, choices, first_rows, .. }: Imported,
        min_impressions: Option<u64>,
        stored: Option<&Contents>,
        is_preview: bool,
    ) -> Result<Self> {
        let automatic = || default_min_impressions(&contents.packages, &contents.sends);
        let settings = DatasetSettings {
            min_impressions: min_impressions.unwrap_or_else(automatic),
            min_impressions_automatic: min_impressions.is_none(),
            report,
            choices,
        };
        let (examined, writes) = rayon::join(
            || hash_and_findings(&contents, settings.min_impressions),
            || (!is_preview).then(|| ContentWrites::of(&contents, stored)).transpose(),
        );
        let (content_hash, findings) = examined?;
        Ok(Self { settings, content_hash, findings, writes: writes?, first_rows })
    }

    pub fn preview(self, name: String, created_at: DateTime<Utc>) -> Dataset {
        let DatasetSettings { report, min_impressions_automatic, .. } = self.settings;
        Dataset {
            id: None,
            name,
            content_hash: self.content_hash,
            same_content: None,
            audit: Audit::new(self.findings, report, min_impressions_automatic),
            first_rows: Some(self.first_rows),
            merged: None,
            created_at,
        }
    }
}
