use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::extract::{Id, IdPath, IdempotencyKey, Posted, Query};
use super::{ApiResult, App, Problem, ProblemCode, Routes};
use crate::service::estimate::Estimate;
use crate::service::page::{Page, Paging};
use crate::service::rankings::RankingRequest;
use crate::service::rankings::document::Ranking;
use crate::store::spec::Status;

const DEFAULT_WAIT_SECONDS: u64 = 30;
const LONGEST_WAIT_SECONDS: u64 = 300;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_ranking, list_rankings))
        .routes(routes!(estimate_ranking))
        .routes(routes!(get_ranking, delete_ranking))
}

/// Rank variants, best first.
#[utoipa::path(post, path = "/v1/rankings", tag = "rankings", request_body = RankingRequest,
    params(IdempotencyKey,
        ("Prefer" = Option<String>, Header, description = "`wait=N`: seconds to wait for a model, 30 by default")),
    responses(
        (status = OK, description = "The ranking", body = Ranking),
        (status = ACCEPTED, description = "Its job is not done; poll `Location`", body = Ranking)))]
async fn create_ranking(
    State(service): App,
    headers: HeaderMap,
    Posted(request, idempotency): Posted<RankingRequest>,
) -> ApiResult<Response> {
    let ranking =
        service.create_ranking(&request, patience(&headers), idempotency.as_ref()).await?;
    match &ranking.reason {
        Some(reason) if ranking.status == Status::Failed => {
            let job = ranking.job_id.unwrap_or_default();
            let detail =
                format!("{} The replies are at /v1/jobs/{job}/observations.", reason.message);
            let message = reason.message.as_str().into();
            Err(Problem { message, ..Problem::new(ProblemCode::ModelFailed, detail) })
        }
        _ => Ok(respond(ranking)),
    }
}

/// See the calls and cost that a ranking would take, and start nothing.
#[utoipa::path(post, path = "/v1/rankings/estimate", tag = "rankings", request_body = RankingRequest,
    responses((status = OK, description = "What it would take", body = Estimate)))]
async fn estimate_ranking(
    State(service): App,
    Posted(request, _): Posted<RankingRequest>,
) -> ApiResult<Json<Estimate>> {
    Ok(Json(service.estimate_ranking(&request).await?))
}

fn patience(headers: &HeaderMap) -> Duration {
    let values = headers.get_all("prefer").into_iter().filter_map(|value| value.to_str().ok());
    let mut preferences = values.flat_map(|value| value.split([',', ';']));
    let wait =
        preferences.find_map(|preference| preference.trim().strip_prefix("wait=")?.parse().ok());
    Duration::from_secs(wait.unwrap_or(DEFAULT_WAIT_SECONDS).min(LONGEST_WAIT_SECONDS))
}

fn respond(ranking: Ranking) -> Response {
    let pending = ranking.status.is_active() || ranking.status == Status::Paused;
    let status = if pending { StatusCode::ACCEPTED } else { StatusCode::OK };
    (status, [(header::LOCATION, format!("/v1/rankings/{}", ranking.id))], Json(ranking))
        .into_response()
}

/// List rankings, newest first.
#[utoipa::path(get, path = "/v1/rankings", tag = "rankings", params(Paging),
    responses((status = OK, description = "A page", body = Page<Ranking>)))]
async fn list_rankings(
    State(service): App,
    Query(paging): Query<Paging>,
) -> ApiResult<Json<Page<Ranking>>> {
    Ok(Json(service.rankings(paging).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct RankingQuery {
    /// Add what each word does to a ranker's score.
    explain: Option<bool>,
}

/// Read a ranking.
#[utoipa::path(get, path = "/v1/rankings/{id}", tag = "rankings", params(IdPath, RankingQuery),
    responses(
        (status = OK, description = "The ranking", body = Ranking),
        (status = ACCEPTED, description = "Its job is not done", body = Ranking)))]
async fn get_ranking(
    State(service): App,
    Id(id): Id,
    Query(query): Query<RankingQuery>,
) -> ApiResult<Response> {
    Ok(respond(service.ranking(id, query.explain == Some(true)).await?))
}

/// Delete a ranking, with its job.
#[utoipa::path(delete, path = "/v1/rankings/{id}", tag = "rankings", params(IdPath),
    responses((status = NO_CONTENT, description = "Deleted")))]
async fn delete_ranking(State(service): App, Id(id): Id) -> ApiResult<StatusCode> {
    service.delete_ranking(id).await?;
    Ok(StatusCode::NO_CONTENT)
}
