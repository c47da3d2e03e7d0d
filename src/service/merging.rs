//! Adding a later export to a dataset.

use std::sync::Arc;

use uuid::Uuid;

use super::datasets::{Dataset, checked_min_impressions};
use super::uploads::{self, PreparedDataset, Upload};
use super::{Created, Error, Result, Service};
use crate::blocking;
use crate::import::{Contents, Imported, check_same_outcome};
use crate::store::contents::Merge;
use crate::store::datasets::DatasetRow;
use crate::store::idempotency::Idempotency;

/// A merge holds no lock while it is worked out, and starts again if the dataset changed meanwhile.
const ATTEMPTS: usize = 10;

impl Service {
    pub async fn add_files(&self, id: Uuid, mut upload: Upload) -> Result<Dataset> {
        let idempotency = upload.take_idempotency();
        let merge = self.merge(id, upload, idempotency.as_ref());
        match self.create_once(idempotency.as_ref(), merge).await? {
            Created::Now(dataset) => Ok(dataset),
            Created::Earlier(id) => {
                let key = idempotency.map(|idempotency| idempotency.key).unwrap_or_default();
                let merged = self.store.earlier_merge(id, &key).await?;
                Ok(Dataset { merged, ..self.dataset(id).await? })
            }
        }
    }

    async fn merge(
        &self,
        id: Uuid,
        upload: Upload,
        idempotency: Option<&Idempotency>,
    ) -> Result<Dataset> {
        let chosen = checked_min_impressions(upload.options.min_impressions)?;
        let (is_preview, names_outcome) = (upload.is_preview(), upload.choices.outcome().is_some());
        let DatasetRow { choices, report, .. } = self.dataset_row(id).await?;
        let earlier = choices.map_or_else(|| report.choices(), |choices| choices.0);
        let upload = self.with_corpus(upload).await?;

        // The blocking work shares the turn, so that it still counts if the client goes away.
        let turn = Arc::new(self.heavy.turn().await?);
        let held = Arc::clone(&turn);
        let later = blocking(move || {
            let _held = held;
            uploads::read(upload, earlier)
        });
        let later = Arc::new(later.await?);
        for _ in 0..ATTEMPTS {
            let row = self.dataset_row(id).await?;
            let report = row.report.0.with_outcome();
            check_same_outcome(
                report.outcome.as_ref(),
                later.report.outcome.as_ref(),
                names_outcome,
            )?;
            let fixed = (!row.min_impressions_automatic).then_some(row.min_impressions as u64);
            let stored = self.store.dataset_contents(id).await?;
            let (later, held) = (Arc::clone(&later), Arc::clone(&turn));
            let (prepared, changes) = blocking(move || -> Result<_> {
                let (mut stored, _held) = (stored.parse()?, held);
                let sends = std::mem::take(&mut stored.sends);
                let mut contents = Contents { sends, ..stored.clone() };
                let mut merged = Imported::clone(&later);
                let changes = contents.merge(merged.contents)?;
                merged.contents = contents;
                merged.report.offer_scores_of(&report);
                merged.report.outcome = report.outcome.or(merged.report.outcome);
                Ok((
                    PreparedDataset::new(merged, chosen.or(fixed), Some(&stored), is_preview)?,
                    changes,
                ))
            })
            .await?;

            let PreparedDataset { settings, writes: Some(writes), content_hash, findings, .. } =
                &prepared
            else {
                let preview = prepared.preview(row.name, row.created_at);
                return self.with_same_content(Dataset { merged: Some(changes), ..preview }).await;
            };
            let merge = Merge { dataset_id: id, revision: row.revision, settings, writes, changes };
            if self.store.save_merge(merge, idempotency).await? {
                self.store.save_audit(id, row.revision + 1, content_hash, findings).await?;
                // Reading the dataset takes a turn of its own if another change came in between.
                drop(turn);
                return Ok(Dataset { merged: Some(changes), ..self.dataset(id).await? });
            }
        }
        Err(Error::Conflict(
            "the dataset kept changing while the file was added; try again".to_owned(),
        ))
    }
}
