//! A job's observations, with names for their indexes: a page at a time, or as one CSV.

use std::sync::Arc;

use futures_util::{Stream, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::page::{self, Page};
use super::{Error, Result, Service, export};
use crate::blocking;
use crate::corpus::{Package, Variant};
use crate::invalid::Invalid;
use crate::predict::Predictor;
use crate::predict::panel::Persona;
use crate::store::jobs::JobRow;
use crate::store::observations::{Observation, Place, Selection};

/// The CSV is read in pieces, so that a slow download holds no database connection.
const CSV_ROWS_AT_ONCE: i64 = 4_096;

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct ObservationQuery {
    /// True for only those that have a `flaw`, and false for only those that have a score.
    pub failed: Option<bool>,
    pub cursor: Option<String>,
    pub limit: Option<usize>,
}

/// An observation, with names for its indexes.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NamedObservation {
    pub test_id: String,
    pub text: String,
    pub predictor_name: String,
    pub persona_id: Option<String>,
    #[serde(flatten)]
    pub observation: Observation,
}

/// An observation, with what its indexes point to.
pub(super) struct Resolved<'a> {
    pub package: &'a Package,
    pub variant: &'a Variant,
    pub predictor: &'a Predictor,
    pub persona: Option<&'a Persona>,
    pub observation: &'a Observation,
}

/// Observations in the job's order, and the packages from the first's to the last's.
struct Batch {
    observations: Vec<Observation>,
    packages: Vec<Package>,
}

impl Batch {
    fn resolved<'a>(&'a self, job: &'a JobRow) -> impl Iterator<Item = Resolved<'a>> {
        self.observations.iter().filter_map(move |observation| {
            let offset = observation.package - self.observations[0].package;
            let package = self.packages.get(offset as usize)?;
            let predictor = job.spec.predictors.get(observation.predictor as usize)?;
            Some(Resolved {
                package,
                variant: package.variants.get(observation.variant as usize)?,
                predictor,
                persona: predictor.personas().get(observation.persona as usize),
                observation,
            })
        })
    }
}

impl Service {
    async fn observation_batch(&self, job_id: Uuid, selection: Selection) -> Result<Batch> {
        let observations: Vec<_> = self.store.observations(job_id, selection).try_collect().await?;
        let ends = observations.first().zip(observations.last());
        let positions = ends.map_or(0..0, |(first, last)| first.package..last.package + 1);
        let packages = self.store.job_packages(job_id, positions).await?;
        Ok(Batch { observations, packages: blocking(|| packages.parse()).await? })
    }

    pub async fn observations(
        &self,
        id: Uuid,
        query: ObservationQuery,
    ) -> Result<Page<NamedObservation>> {
        let job = self.job_row(id).await?;
        let after = match query.cursor {
            None => Place::BEFORE_ALL,
            Some(cursor) => Place::parse(&cursor)
                .ok_or_else(|| Invalid::new("cursor", "is not a next_cursor of this list"))?,
        };
        let limit = page::limit(query.limit)? as i64 + 1;
        let selection = Selection { after, failed: query.failed, limit, ..Selection::ALL };
        let batch = self.observation_batch(id, selection).await?;
        let named = batch.resolved(&job).map(|row| NamedObservation {
            test_id: row.package.key.clone(),
            text: row.variant.text.clone(),
            predictor_name: row.predictor.name.clone(),
            persona_id: row.persona.map(|persona| persona.id.clone()),
            observation: row.observation.clone(),
        });
        Ok(Page::of(named.collect(), limit, |row| row.observation.place()))
    }

    /// The pieces of a CSV file, which are read as they are asked for.
    pub async fn observations_csv(
        self: Arc<Self>,
        id: Uuid,
    ) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
        let job = Arc::new(self.job_row(id).await?);
        let piece_after = move |after: Place| {
            let (service, job) = (Arc::clone(&self), Arc::clone(&job));
            async move {
                let selection = Selection { after, limit: CSV_ROWS_AT_ONCE, ..Selection::ALL };
                let batch = service.observation_batch(id, selection).await?;
                let Some(last) = batch.observations.last().map(Observation::place) else {
                    // A job that was deleted meanwhile must not pass for one that is complete.
                    return service.job_row(id).await.map(|_| None);
                };
                let piece = blocking(move || export::observations(batch.resolved(&job))).await?;
                Ok::<_, Error>(Some((piece, last)))
            }
        };
        let header = stream::iter([Ok(export::observations_header())]);
        Ok(stream::StreamExt::chain(header, stream::try_unfold(Place::BEFORE_ALL, piece_after)))
    }
}
