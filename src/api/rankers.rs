use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use utoipa_axum::routes;

use super::extract::{Id, IdPath, IdempotencyKey, Posted, Query};
use super::{ApiResult, App, Routes};
use crate::service::page::{Page, Paging};
use crate::service::rankers::{Ranker, RankerRequest};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_ranker, list_rankers))
        .routes(routes!(get_ranker, delete_ranker))
}

/// Train a ranker on a dataset, as a job.
#[utoipa::path(post, path = "/v1/rankers", tag = "rankers", params(IdempotencyKey), request_body = RankerRequest,
    responses((status = ACCEPTED, description = "The ranker, with the job that trains it", body = Ranker)))]
async fn create_ranker(
    State(service): App,
    Posted(request, idempotency): Posted<RankerRequest>,
) -> ApiResult<(StatusCode, Json<Ranker>)> {
    Ok((StatusCode::ACCEPTED, Json(service.create_ranker(&request, idempotency.as_ref()).await?)))
}

/// List your rankers, newest first.
#[utoipa::path(get, path = "/v1/rankers", tag = "rankers", params(Paging),
    responses((status = OK, description = "A page", body = Page<Ranker>)))]
async fn list_rankers(
    State(service): App,
    Query(paging): Query<Paging>,
) -> ApiResult<Json<Page<Ranker>>> {
    Ok(Json(service.rankers(paging).await?))
}

/// Read a ranker, with its out-of-fold validity.
#[utoipa::path(get, path = "/v1/rankers/{id}", tag = "rankers", params(IdPath),
    responses((status = OK, description = "The ranker", body = Ranker)))]
async fn get_ranker(State(service): App, Id(id): Id) -> ApiResult<Json<Ranker>> {
    Ok(Json(service.ranker(id).await?))
}

/// Delete a ranker, with the job that trained it.
#[utoipa::path(delete, path = "/v1/rankers/{id}", tag = "rankers", params(IdPath),
    responses((status = NO_CONTENT, description = "Deleted")))]
async fn delete_ranker(State(service): App, Id(id): Id) -> ApiResult<StatusCode> {
    service.delete_ranker(id).await?;
    Ok(StatusCode::NO_CONTENT)
}
