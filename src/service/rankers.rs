//! Rankers trained on a user's own results.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::page::{Page, Paging};
use super::{Error, Result, Service};
use crate::bounded;
use crate::invalid::{self, Invalid};
use crate::jobs::plan;
use crate::ranker::{self, Assessment, Encoder, EncoderStatus};
use crate::store::idempotency::Idempotency;
use crate::store::rankers::RankerRow;
use crate::store::spec::Status;
use crate::{blocking, limits};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RankerRequest {
    pub dataset_id: Uuid,
    /// Defaults to the dataset's name. A name in use gets its next version.
    #[schema(value_type = Option<bounded::Name>)]
    pub name: Option<String>,
    /// Defaults to `english` for English texts, and to `multilingual` for others.
    pub encoder: Option<Encoder>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Ranker {
    pub id: Uuid,
    pub name: String,
    /// Counts from 1 for each name. A predictor's `ranker` takes `name@version`.
    pub version: i32,
    pub encoder: Encoder,
    pub dataset_id: Uuid,
    /// The job that trains it; null once that job has been deleted.
    pub job_id: Option<Uuid>,
    /// That of its training. It can be used once this is `succeeded`.
    pub status: Status,
    pub validity: Option<Assessment>,
    pub created_at: DateTime<Utc>,
}

impl From<RankerRow> for Ranker {
    fn from(row: RankerRow) -> Self {
        let trained = row.validity.is_some().then_some(Status::Succeeded);
        Self {
            id: row.id,
            name: row.name,
            version: row.version,
            encoder: row.encoder,
            dataset_id: row.dataset_id,
            job_id: row.job_id,
            status: trained.or(row.job_status).unwrap_or(Status::Cancelled),
            validity: row.validity.map(|validity| validity.0),
            created_at: row.created_at,
        }
    }
}

impl Service {
    pub async fn create_ranker(
        &self,
        request: &RankerRequest,
        idempotency: Option<&Idempotency>,
    ) -> Result<Ranker> {
        let create = async {
            let _turn = self.heavy.turn().await?;
            let (source, examples) = self.snapshot(request.dataset_id).await?;
            let name = invalid::text(
                "name",
                request.name.as_ref().unwrap_or(&source.name),
                limits::NAME_CHARS,
            )?
            .to_owned();
            let chosen = request.encoder;
            let planned = blocking(move || {
                let lessons = ranker::Lessons::from(examples);
                let encoder = ranker::check_trainable(&lessons, chosen)
                    .map_err(|error| Invalid::new("dataset_id", error.to_string()))?;
                plan::training(source, lessons.packages).map(|job| (job, encoder))
            });
            let (job, encoder) = planned.await?;
            let id = Uuid::now_v7();
            self.store
                .insert_ranker(id, &name, encoder, request.dataset_id, &job, idempotency)
                .await?;
            Ok(id)
        };
        self.ranker(self.create_once(idempotency, create).await?.id()).await
    }

    pub fn encoders(&self) -> Vec<EncoderStatus> {
        Encoder::ALL.map(|encoder| self.resources.engine.status(encoder)).into()
    }

    async fn ranker_row(&self, id: Uuid) -> Result<RankerRow> {
        self.store.ranker(id).await?.ok_or(Error::NotFound("ranker"))
    }

    pub async fn ranker(&self, id: Uuid) -> Result<Ranker> {
        self.ranker_row(id).await.map(Ranker::from)
    }

    pub async fn rankers(&self, paging: Paging) -> Result<Page<Ranker>> {
        let window = paging.window()?;
        Ok(Page::of(self.store.rankers(window).await?, window.limit, |row| row.id)
            .map(Ranker::from))
    }

    pub async fn delete_ranker(&self, id: Uuid) -> Result<()> {
        Ok(self.store.delete_ranker(&self.ranker_row(id).await?).await?)
    }
}
