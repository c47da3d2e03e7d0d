//! Ranking variants, and keeping the result.

mod by_model;
pub mod by_ranker;
pub mod document;

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::jobs::caps;
use super::packages::{Submitted, VariantInput, checked_variants};
use super::page::{Page, Paging};
use super::{Created, Error, Result, Service};
use crate::blocking;
use crate::corpus::Variant;
use crate::invalid::Invalid;
use crate::jobs::direct_score;
use crate::predict::{Method, PredictorSpec};
use crate::ranker::Ranker;
use crate::store::idempotency::Idempotency;
use crate::store::rankings::RankingRow;
use document::{Entry, Ranking, Scored};

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"variants": ["Town Library Extends Its Hours", "The Library Stayed Open All Night"]})))]
pub struct RankingRequest {
    /// From 2 to 100. With counts so far, the odds combine the prediction with that evidence.
    #[schema(min_items = 2, max_items = 100)]
    pub variants: Vec<VariantInput>,
    /// Defaults to the built-in ranker.
    pub predictor: Option<PredictorSpec>,
    /// For a ranker: show what each word adds to a score.
    pub explain: Option<bool>,
    /// For a model: a finished job that evaluated the same predictor, to calibrate its odds.
    pub validated_by: Option<Uuid>,
    /// For a model. Defaults to 5.
    pub max_cost_usd: Option<f64>,
    pub max_calls: Option<i64>,
    /// For a model: set it to false to ask again what has been asked before.
    pub reuse: Option<bool>,
}

impl RankingRequest {
    pub fn entries(&self) -> std::result::Result<Vec<Entry>, Invalid> {
        let checked = checked_variants(&self.variants, 2)?;
        let entry = |(input, checked): (&VariantInput, Submitted)| Entry {
            text: input.text().to_owned(),
            outcome: checked.counts,
        };
        Ok(self.variants.iter().zip(checked).map(entry).collect())
    }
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

    async fn rank(
        &self,
        request: &RankingRequest,
        idempotency: Option<&Idempotency>,
    ) -> Result<Ranking> {
        let entries = request.entries()?;
        let caps = caps(request.max_cost_usd, request.max_calls)?;
        let spec = request.predictor.clone().unwrap_or_default();
        let (predictor, ranker) =
            self.resolve(&spec).await.map_err(|error| error.within("predictor"))?;
        let explain = request.explain == Some(true);
        if explain && ranker.is_none() {
            return Err(only_for_a_ranker().into());
        } else if predictor.asking().is_some() {
            return self.start_with_model(request, entries, predictor, caps, idempotency).await;
        } else if request.validated_by.is_some() {
            return Err(
                Invalid::new("validated_by", "is only for a predictor that asks a model").into()
            );
        }

        let mut ranking = Ranking::new(&predictor);
        match (ranker, &predictor.method) {
            (Some(ranker), _) => {
                ranking = self.rank_with(ranker, ranking, entries, explain).await?
            }
            (None, Method::Length) => {
                let length = |variant: &Variant| {
                    direct_score(&predictor.method, variant).unwrap_or_default()
                };
                let scored =
                    |variant| Scored { score: length(&variant), trust: 1.0, personas: Vec::new() };
                let scored = checked_variants(&request.variants, 2)?
                    .into_iter()
                    .map(Variant::from)
                    .map(scored)
                    .collect();
                ranking.complete(&entries, scored, None);
            }
            _ => {
                return Err(Invalid::new(
                    "predictor.kind",
                    "a column belongs to a dataset; use it in a job",
                )
                .into());
            }
        }
        let result = Some(serde_json::to_string(&ranking)?);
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

    async fn rank_with(
        &self,
        ranker: Arc<Ranker>,
        mut ranking: Ranking,
        entries: Vec<Entry>,
        explain: bool,
    ) -> Result<Ranking> {
        let scorer = self.resources.engine.scorer().await?;
        // A few texts that were seen before are not worth a trip to another thread.
        let known = || entries.iter().all(|entry| scorer.knows(&ranker, entry.text.trim()));
        if !explain && entries.len() <= 10 && known() {
            by_ranker::rank(&ranker, &scorer, &mut ranking, &entries, false)?;
            return Ok(ranking);
        }
        let turn = self.encoding.turn().await?;
        blocking(move || {
            let _turn = turn;
            by_ranker::rank(&ranker, &scorer, &mut ranking, &entries, explain)?;
            Ok(ranking)
        })
        .await
    }

    pub async fn ranking(&self, id: Uuid, explain: bool) -> Result<Ranking> {
        let row = self.store.ranking(id).await?.ok_or(Error::NotFound("ranking"))?;
        let mut ranking = self.up_to_date(row).await?;
        if !explain {
            return Ok(ranking);
        } else if ranking.predictor.kind != "ranker" {
            return Err(only_for_a_ranker().into());
        }
        let ranker = self.resources.ranker(ranking.predictor.ranker_id).await?;
        let (scorer, turn) = (self.resources.engine.scorer().await?, self.encoding.turn().await?);
        blocking(move || {
            let _turn = turn;
            by_ranker::explain(&ranker, &scorer, &mut ranking)?;
            Ok(ranking)
        })
        .await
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
            _ => Ok(serde_json::from_str(&row.result.unwrap_or_default())?),
        }
    }
}

fn only_for_a_ranker() -> Invalid {
    Invalid::new("explain", "is only for a ranker")
}
