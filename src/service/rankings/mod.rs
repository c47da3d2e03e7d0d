//! Ranking variants, and keeping the result.

pub mod basis;
mod by_model;
pub mod by_ranker;
pub mod document;
pub mod request;
mod stored;

use std::sync::Arc;
use std::time::Duration;

use uuid::Uuid;

use super::estimate::Estimate;
use super::jobs::caps;
use super::page::{Page, Paging};
use super::{Created, Error, Result, Service};
use crate::corpus::Variant;
use crate::invalid::Invalid;
use crate::jobs::RankerError;
use crate::predict::{DirectScore, Method, Predictor, PredictorKind};
use crate::ranker::Ranker;
use crate::store::idempotency::Idempotency;
use crate::store::jobs::Caps;
use crate::store::rankings::RankingRow;
use basis::OddsBasis;
use document::{Ranking, Scored};
use request::Entry;
pub use request::RankingRequest;

struct CheckedRequest {
    entries: Vec<Entry>,
    caps: Caps,
    predictor: Predictor,
    ranker: Option<Arc<Ranker>>,
    basis: Option<OddsBasis>,
}

impl Service {
    /// A ranking that needs a model is waited for no longer than `patience`.
    pub async fn create_ranking(
        &self,
        request: &RankingRequest,
        patience: Duration,
        idempotency: Option<&Idempotency>,
    ) -> Result<Ranking> {
        let mut ranking =
            match self.create_once(idempotency, self.rank(request, idempotency)).await? {
                Created::Now(ranking) => ranking,
                Created::Earlier(id) => self.ranking(id, false).await?,
            };
        if let Some(job_id) = ranking.job_id.filter(|_| ranking.status.is_active()) {
            self.await_job(job_id, patience).await?;
            ranking = self.ranking(ranking.id, false).await?;
        }
        Ok(ranking)
    }

    async fn check(&self, request: &RankingRequest) -> Result<CheckedRequest> {
        let entries = request.entries()?;
        let caps = caps(request.max_cost_usd, request.max_calls)?;
        let spec = request.predictor.clone().unwrap_or_default();
        let (predictor, ranker) =
            self.resolve(&spec).await.map_err(|error| error.within("predictor"))?;
        if request.explain == Some(true) && ranker.is_none() {
            return Err(only_for_a_ranker().into());
        }
        if matches!(predictor.method, Method::Column { .. }) {
            let message = "a column belongs to a dataset; use it in a job";
            return Err(Invalid::new("predictor.kind", message).into());
        }
        let basis = self.odds_basis(&predictor, ranker.as_deref(), request.validated_by).await?;
        Ok(CheckedRequest { entries, caps, predictor, ranker, basis })
    }

    async fn rank(
        &self,
        request: &RankingRequest,
        idempotency: Option<&Idempotency>,
    ) -> Result<Ranking> {
        let CheckedRequest { entries, caps, predictor, ranker, basis } =
            self.check(request).await?;
        let mut ranking = Ranking::new(&predictor, basis);
        if predictor.model_setup().is_some() {
            return self
                .start_with_model(request, entries, ranking, predictor, caps, idempotency)
                .await;
        }

        let scored = self.score_locally(ranker.as_ref(), &entries).await?;
        ranking.complete(&entries, scored, request.assumed_ctr);
        if let Some(ranker) = ranker.filter(|_| request.explain == Some(true)) {
            ranking = self.explained(ranker, ranking).await?;
        }
        let result = Some(stored::to_json(&ranking)?);
        let row = RankingRow {
            id: ranking.id,
            job_id: None,
            pending: None,
            result,
            created_at: ranking.created_at,
        };
        self.store.insert_ranking(&row, None, idempotency).await?;
        Ok(ranking)
    }

    /// What a ranking would take. Nothing is started or stored.
    pub async fn estimate_ranking(&self, request: &RankingRequest) -> Result<Estimate> {
        let CheckedRequest { entries, caps, predictor, .. } = self.check(request).await?;
        let job = by_model::plan_job(Uuid::nil(), request, &entries, predictor.clone(), caps)?;
        self.estimate(job, vec![(predictor, None)]).await
    }

    /// A ranking to start an experiment from. Only one that asks a model is stored, with its job.
    pub(super) async fn predict(
        &self,
        request: &RankingRequest,
        patience: Duration,
    ) -> Result<Ranking> {
        let CheckedRequest { entries, predictor, ranker, basis, .. } = self.check(request).await?;
        if predictor.model_setup().is_some() {
            return self.create_ranking(request, patience, None).await;
        }
        let mut ranking = Ranking::new(&predictor, basis);
        ranking.complete(&entries, self.score_locally(ranker.as_ref(), &entries).await?, None);
        Ok(ranking)
    }

    /// The scores of a ranker, or without one the texts' lengths.
    async fn score_locally(
        &self,
        ranker: Option<&Arc<Ranker>>,
        entries: &[Entry],
    ) -> Result<Vec<Scored>> {
        if let Some(ranker) = ranker {
            return self.score_with(ranker, entries).await;
        }
        let length = |entry: &Entry| {
            let variant = Variant { text: entry.text.trim().to_owned(), ..Variant::default() };
            let score = DirectScore::Length.of(&variant).unwrap_or_default();
            Scored { score, trust: 1.0, is_junk: false, personas: Vec::new() }
        };
        Ok(entries.iter().map(length).collect())
    }

    async fn score_with(&self, ranker: &Arc<Ranker>, entries: &[Entry]) -> Result<Vec<Scored>> {
        let texts = by_ranker::texts(entries);
        Ok(by_ranker::scores(ranker, &texts, &self.views(ranker, &texts, by_ranker::field).await?))
    }

    async fn explained(&self, ranker: Arc<Ranker>, mut ranking: Ranking) -> Result<Ranking> {
        let words = self.words(&ranker, &by_ranker::texts_to_explain(&ranking)?).await?;
        by_ranker::add_words(&mut ranking, words);
        Ok(ranking)
    }

    pub async fn ranking(&self, id: Uuid, explain: bool) -> Result<Ranking> {
        let row = self.store.ranking(id).await?.ok_or(Error::NotFound("ranking"))?;
        let ranking = self.up_to_date(row).await?;
        if !explain || ranking.variants.iter().any(|variant| !variant.words.is_empty()) {
            return Ok(ranking);
        } else if ranking.predictor.kind != PredictorKind::Ranker {
            return Err(only_for_a_ranker().into());
        }
        self.explained(self.ranker_behind(&ranking).await?, ranking).await
    }

    /// The very ranker that gave a stored ranking. Another's words would not explain it.
    async fn ranker_behind(&self, ranking: &Ranking) -> Result<Arc<Ranker>> {
        let gone = |what: &str| {
            Error::Conflict(format!(
                "the ranker that gave this ranking has been {what}, so it cannot be explained; rank the texts again"
            ))
        };
        let used = &ranking.predictor;
        let ranker =
            match self.resources.ranker(used.ranker_id, used.encoder.unwrap_or_default()).await {
                Err(RankerError::Gone(_)) => return Err(gone("deleted")),
                found => found?,
            };
        if used.ranker_id.is_some() || used.ranker_hash.as_deref() == Some(ranker.hash()) {
            return Ok(ranker);
        }
        Err(gone("replaced by an upgrade"))
    }

    pub async fn rankings(&self, paging: Paging) -> Result<Page<Ranking>> {
        let window = paging.window()?;
        let rows = Page::of(self.store.rankings(window).await?, window.limit, |row| row.id);
        rows.then(|row| self.up_to_date(row)).await
    }

    pub async fn delete_ranking(&self, id: Uuid) -> Result<()> {
        let row = self.store.ranking(id).await?.ok_or(Error::NotFound("ranking"))?;
        Ok(self.store.delete_ranking(&row).await?)
    }

    async fn up_to_date(&self, row: RankingRow) -> Result<Ranking> {
        match (row.job_id, row.pending) {
            (Some(job_id), Some(pending)) => {
                self.follow_job(job_id, serde_json::from_str(&pending)?).await
            }
            _ => Ok(stored::from_json(&row.result.unwrap_or_default())?),
        }
    }
}

fn only_for_a_ranker() -> Invalid {
    Invalid::new("explain", "is only for a ranker")
}
