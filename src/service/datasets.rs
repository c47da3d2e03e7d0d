//! Stored datasets and their audits.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::page::{Page, Paging};
use super::{Error, Result, Service};
use crate::blocking;
use crate::corpus::{Package, content_hash};
use crate::import::Reading;
use crate::invalid::Invalid;
use crate::ranker::{Heads, Ranker};
use crate::store::datasets::{DatasetRow, Findings, Overlap};
use crate::store::spec::Source;
use crate::validity::audit::Screening;

#[derive(Debug, Serialize, ToSchema)]
pub struct Dataset {
    /// Null in a preview.
    pub id: Option<Uuid>,
    pub name: String,
    /// Covers texts and counts, whatever the file's order, format or encoding.
    pub content_hash: String,
    /// Other datasets with the same content hash. Lists leave it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_content: Option<Vec<Uuid>>,
    pub audit: Audit,
    pub created_at: DateTime<Utc>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Audit {
    #[serde(flatten)]
    pub findings: Findings,
    #[serde(flatten)]
    pub reading: Reading,
}

/// The content hash and the findings.
pub(super) fn examine(packages: &[Package], min_impressions: u64) -> Result<(String, Findings)> {
    let ranker = Ranker::built_in()?;
    let (screening, unseen) =
        rayon::join(|| Screening::of(packages, min_impressions), || ranker.unseen_heads(packages));
    let count = |test: fn(Heads) -> bool| unseen.iter().filter(|&&heads| test(heads)).count();
    let ranker_overlap = Overlap {
        shared_stories: count(|heads| heads != Heads::ALL),
        left_out: unseen.iter().filter(|&&heads| !ranker.can_score(heads)).count(),
    };
    Ok((content_hash(packages), Findings { screening, ranker_overlap }))
}

impl Service {
    pub async fn dataset(&self, id: Uuid) -> Result<Dataset> {
        let row = self.store.dataset(id).await?.ok_or(Error::NotFound("dataset"))?;
        self.with_twins(self.audited(row).await?).await
    }

    pub async fn datasets(&self, paging: Paging) -> Result<Page<Dataset>> {
        let window = paging.window()?;
        let rows = Page::of(self.store.datasets(window).await?, window.limit, |row| row.id);
        rows.then(|row| self.audited(row)).await
    }

    pub async fn delete_dataset(&self, id: Uuid) -> Result<()> {
        self.store.delete_dataset(id).await?.then_some(()).ok_or(Error::NotFound("dataset"))
    }

    pub(super) async fn with_twins(&self, dataset: Dataset) -> Result<Dataset> {
        let mut twins = self.store.datasets_with_hash(&dataset.content_hash).await?;
        twins.retain(|&twin| Some(twin) != dataset.id);
        Ok(Dataset { same_content: Some(twins), ..dataset })
    }

    /// Brings the audit up to date, if packages have changed since the last one.
    async fn audited(&self, row: DatasetRow) -> Result<Dataset> {
        let (content_hash, findings) = match row.content_hash.zip(row.audit) {
            Some((hash, audit)) => (hash, audit.0),
            None => {
                let _turn = self.heavy.turn().await?;
                let packages = self.store.dataset_packages(row.id).await?;
                let min_impressions = row.min_impressions as u64;
                let (hash, findings) =
                    blocking(move || examine(&packages.parse()?, min_impressions)).await?;
                self.store.save_audit(row.id, row.revision, &hash, &findings).await?;
                (hash, findings)
            }
        };
        Ok(Dataset {
            id: Some(row.id),
            name: row.name,
            content_hash,
            same_content: None,
            audit: Audit { findings, reading: row.reading.0 },
            created_at: row.created_at,
        })
    }

    /// A dataset's packages as they are now, for a job to freeze.
    pub(super) async fn snapshot(&self, id: Uuid) -> Result<(Source, Vec<Package>)> {
        let row = self.store.dataset(id).await?.ok_or_else(no_such_dataset)?;
        let packages = self.store.dataset_packages(id).await?;
        blocking(move || {
            let packages = packages.parse()?;
            let source = Source {
                id,
                name: row.name,
                content_hash: content_hash(&packages),
                packages: packages.len(),
                min_impressions: row.min_impressions as u64,
            };
            Ok((source, packages))
        })
        .await
    }
}

pub(super) fn no_such_dataset() -> Invalid {
    Invalid::new("dataset_id", "there is no such dataset; GET /v1/datasets lists them")
}
