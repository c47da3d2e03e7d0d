use axum::Json;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use utoipa_axum::routes;

use super::extract::{Id, IdPath, IdempotencyKey, Posted, Query};
use super::{ApiResult, App, Routes};
use crate::service::experiments::counts::CountsRequest;
use crate::service::experiments::document::Experiment;
use crate::service::experiments::track_record::{TrackRecord, TrackRecordQuery};
use crate::service::experiments::{ExperimentQuery, ExperimentRequest, NewVariantsRequest};
use crate::service::page::Page;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_experiment, list_experiments))
        .routes(routes!(get_experiment, delete_experiment))
        .routes(routes!(post_counts))
        .routes(routes!(add_variants))
        .routes(routes!(stop_experiment))
        .routes(routes!(list_track_records))
}

/// Start a live test, from texts or from a ranking.
#[utoipa::path(post, path = "/v1/experiments", tag = "experiments", params(IdempotencyKey), request_body = ExperimentRequest,
    responses((status = CREATED, description = "The experiment, with its first shares", body = Experiment)))]
async fn create_experiment(
    State(service): App,
    Posted(request, idempotency): Posted<ExperimentRequest>,
) -> ApiResult<Response> {
    let experiment = service.create_experiment(&request, idempotency.as_ref()).await?;
    let location = format!("/v1/experiments/{}", experiment.id);
    Ok((StatusCode::CREATED, [(header::LOCATION, location)], Json(experiment)).into_response())
}

/// List experiments, newest first, or find one by your own `test_id`.
#[utoipa::path(get, path = "/v1/experiments", tag = "experiments", params(ExperimentQuery),
    responses((status = OK, description = "A page", body = Page<Experiment>)))]
async fn list_experiments(
    State(service): App,
    Query(query): Query<ExperimentQuery>,
) -> ApiResult<Json<Page<Experiment>>> {
    Ok(Json(service.experiments(query).await?))
}

/// Read an experiment's shares and decision.
#[utoipa::path(get, path = "/v1/experiments/{id}", tag = "experiments", params(IdPath),
    responses((status = OK, description = "The experiment", body = Experiment)))]
async fn get_experiment(State(service): App, Id(id): Id) -> ApiResult<Json<Experiment>> {
    Ok(Json(service.experiment(id).await?))
}

/// Add the impressions and clicks that are new since your last post.
#[utoipa::path(post, path = "/v1/experiments/{id}/counts", tag = "experiments", params(IdPath, IdempotencyKey), request_body = CountsRequest,
    responses((status = OK, description = "The experiment; the counts are durable", body = Experiment)))]
async fn post_counts(
    State(service): App,
    Id(id): Id,
    Posted(request, idempotency): Posted<CountsRequest>,
) -> ApiResult<Json<Experiment>> {
    Ok(Json(service.post_counts(id, request, idempotency).await?))
}

/// Add variants to an experiment that has not ended.
#[utoipa::path(post, path = "/v1/experiments/{id}/variants", tag = "experiments", params(IdPath, IdempotencyKey), request_body = NewVariantsRequest,
    responses((status = OK, description = "The experiment, with new shares", body = Experiment)))]
async fn add_variants(
    State(service): App,
    Id(id): Id,
    Posted(request, idempotency): Posted<NewVariantsRequest>,
) -> ApiResult<Json<Experiment>> {
    Ok(Json(service.add_variants(id, &request, idempotency.as_ref()).await?))
}

/// End an experiment now, with the best guess as the variant to use.
#[utoipa::path(post, path = "/v1/experiments/{id}/stop", tag = "experiments", params(IdPath),
    responses((status = OK, description = "The experiment", body = Experiment)))]
async fn stop_experiment(State(service): App, Id(id): Id) -> ApiResult<Json<Experiment>> {
    Ok(Json(service.stop_experiment(id).await?))
}

/// Delete an experiment and its counts. The test that it left in a dataset stays.
#[utoipa::path(delete, path = "/v1/experiments/{id}", tag = "experiments", params(IdPath),
    responses((status = NO_CONTENT, description = "Deleted")))]
async fn delete_experiment(State(service): App, Id(id): Id) -> ApiResult<StatusCode> {
    service.delete_experiment(id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// For each predictor, how often its frozen prediction named the later winner.
#[utoipa::path(get, path = "/v1/track-records", tag = "experiments", params(TrackRecordQuery),
    responses((status = OK, description = "All of them", body = Page<TrackRecord>)))]
async fn list_track_records(
    State(service): App,
    Query(query): Query<TrackRecordQuery>,
) -> ApiResult<Json<Page<TrackRecord>>> {
    Ok(Json(service.track_records(query).await?))
}
