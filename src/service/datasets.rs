//! Stored datasets and their audits.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::page::{Page, Paging};
use super::{Error, Result, Service};
use crate::bounded;
use crate::corpus::DEFAULT_MIN_IMPRESSIONS;
use crate::import::{Changes, Contents, Examples, FileReport, PreviewRow};
use crate::invalid::{self, Invalid, in_range};
use crate::ranker::{Encoder, Heads, Ranker};
use crate::store::datasets::{DatasetRow, Findings, Overlap};
use crate::store::spec::Source;
use crate::validity::audit::{HistoryAudit, Screening, Totals};
use crate::{blocking, limits};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Dataset {
    /// Null in a preview.
    pub id: Option<Uuid>,
    pub name: String,
    /// Covers texts, outcomes and the dates and lists of sends, whatever the file's order, format or encoding.
    pub content_hash: String,
    /// Other datasets with the same content hash. Lists leave it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_content: Option<Vec<Uuid>>,
    pub audit: Audit,
    /// Only in a preview: the file's first rows, as they were read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_rows: Option<Vec<PreviewRow>>,
    /// Only in the answer to an added file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merged: Option<Changes>,
    pub created_at: DateTime<Utc>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Audit {
    #[serde(flatten)]
    pub findings: Findings,
    #[serde(flatten)]
    pub report: FileReport,
    /// The usual `min_impressions`, if a lower one was taken because it left too little.
    pub min_impressions_lowered_from: Option<u64>,
    /// What the user should know about how the data was read, in plain words.
    pub notes: Vec<String>,
}

impl Audit {
    pub(super) fn new(findings: Findings, report: FileReport, automatic: bool) -> Self {
        let least = findings.screening.min_impressions;
        let lowered =
            (automatic && least < DEFAULT_MIN_IMPRESSIONS).then_some(DEFAULT_MIN_IMPRESSIONS);
        let mut notes = Vec::new();
        if let Some(usual) = lowered {
            notes.push(format!(
                "The minimum of impressions was lowered from {usual} to {least}, because too few \
                 tests or sends are that large."
            ));
        }
        if let repeated @ 1.. = report.skipped_rows.repeated_rows {
            notes.push(format!(
                "{repeated} rows repeat an earlier block of the file, and count once."
            ));
        }
        let Screening { packages, ref dropped, .. } = findings.screening;
        if packages > 1 && dropped.packages_with_one_text == packages {
            notes.push(
                "No test has two texts. If the rows are past sends, upload the file as a history, \
                 in which every row is a send."
                    .to_owned(),
            );
        }
        if let Some(history) = &findings.history {
            if history.first_date.is_none() {
                notes.push(
                    "The sends have no dates, so the first row is taken as the oldest.".to_owned(),
                );
            }
            if history.lists > 1 && 2 * history.sends_alone_on_their_list > findings.sends {
                notes.push(
                    "Most sends are alone on their list, and have nothing to be compared with. If \
                     the lists are much the same readers, upload the file with no list column."
                        .to_owned(),
                );
            }
        }
        Self { findings, report, min_impressions_lowered_from: lowered, notes }
    }
}

/// What is left out stays as it is.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"name": "Garden club"})))]
pub struct DatasetUpdate {
    #[schema(value_type = Option<bounded::Name>)]
    pub name: Option<String>,
    /// Jobs that exist keep the value that they were made with.
    #[schema(value_type = Option<bounded::Count>)]
    pub min_impressions: Option<u64>,
}

/// A variant that was never shown has no CTR, so 0 means the same as 1.
pub(super) fn checked_min_impressions(least: Option<u64>) -> Result<Option<u64>> {
    least.map(|least| Ok(in_range("min_impressions", least, 0..=limits::COUNT)?.max(1))).transpose()
}

pub(super) fn hash_and_findings(
    contents: &Contents,
    min_impressions: u64,
) -> Result<(String, Findings)> {
    let Contents { packages, sends, .. } = contents;
    let ranker = Ranker::built_in(Encoder::English)?;
    let (screening, unseen) =
        rayon::join(|| Screening::of(packages, min_impressions), || ranker.unseen_heads(packages));
    let count = |test: fn(Heads) -> bool| unseen.iter().filter(|&&heads| test(heads)).count();
    let ranker_overlap = Overlap {
        shared_stories: count(|heads| heads != Heads::ALL),
        left_out: unseen.iter().filter(|&&heads| !ranker.can_score(heads)).count(),
    };
    let findings = Findings {
        screening,
        sends: sends.len(),
        history: HistoryAudit::of(sends, min_impressions),
        totals: Totals::of(packages, sends),
        ranker_overlap,
    };
    Ok((contents.hash(), findings))
}

impl Service {
    pub async fn dataset(&self, id: Uuid) -> Result<Dataset> {
        self.with_same_content(self.audited(self.dataset_row(id).await?).await?).await
    }

    pub(super) async fn dataset_row(&self, id: Uuid) -> Result<DatasetRow> {
        self.store.dataset(id).await?.ok_or(Error::NotFound("dataset"))
    }

    pub async fn datasets(&self, paging: Paging) -> Result<Page<Dataset>> {
        let window = paging.window()?;
        let rows = Page::of(self.store.datasets(window).await?, window.limit, |row| row.id);
        rows.then(|row| self.audited(row)).await
    }

    pub async fn update_dataset(&self, id: Uuid, update: DatasetUpdate) -> Result<Dataset> {
        let name =
            update.name.as_deref().map(|name| invalid::text("name", name, limits::NAME_CHARS));
        let least = checked_min_impressions(update.min_impressions)?;
        self.store.update_dataset(id, name.transpose()?, least).await?;
        self.dataset(id).await
    }

    pub async fn delete_dataset(&self, id: Uuid) -> Result<()> {
        self.store.delete_dataset(id).await?.then_some(()).ok_or(Error::NotFound("dataset"))
    }

    pub(super) async fn with_same_content(&self, dataset: Dataset) -> Result<Dataset> {
        let mut others = self.store.datasets_with_hash(&dataset.content_hash).await?;
        others.retain(|&other| Some(other) != dataset.id);
        Ok(Dataset { same_content: Some(others), ..dataset })
    }

    /// Brings the audit up to date, if the dataset has changed since the last one.
    async fn audited(&self, row: DatasetRow) -> Result<Dataset> {
        let (content_hash, findings) = match row.content_hash.zip(row.audit) {
            Some((hash, audit)) => (hash, audit.0),
            None => {
                let _turn = self.heavy.turn().await?;
                let contents = self.store.dataset_contents(row.id).await?;
                let min_impressions = row.min_impressions as u64;
                let (hash, findings) =
                    blocking(move || hash_and_findings(&contents.parse()?, min_impressions))
                        .await?;
                self.store.save_audit(row.id, row.revision, &hash, &findings).await?;
                (hash, findings)
            }
        };
        Ok(Dataset {
            id: Some(row.id),
            name: row.name,
            content_hash,
            same_content: None,
            audit: Audit::new(findings, row.report.0.with_outcome(), row.min_impressions_automatic),
            first_rows: None,
            merged: None,
            created_at: row.created_at,
        })
    }

    /// A dataset's tests and sends as they are now, for a job to freeze.
    pub(super) async fn snapshot(&self, id: Uuid) -> Result<(Source, Examples)> {
        let row = self.store.dataset(id).await?.ok_or_else(no_such_dataset)?;
        let contents = self.store.dataset_contents(id).await?;
        blocking(move || {
            let contents = contents.parse()?;
            let source = Source {
                id,
                name: row.name,
                content_hash: contents.hash(),
                packages: contents.packages.len(),
                min_impressions: row.min_impressions as u64,
                outcome_name: None,
            };
            let examples = Examples::of(contents, row.report.0.with_outcome());
            Ok((Source { outcome_name: examples.outcome_name.clone(), ..source }, examples))
        })
        .await
    }
}

pub(super) fn no_such_dataset() -> Invalid {
    Invalid::new("dataset_id", "there is no such dataset; GET /v1/datasets lists them")
}
