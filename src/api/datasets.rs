use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::document::File;
use super::extract::{Id, IdPath, IdempotencyKey, Posted, Query};
use super::upload::Received;
use super::{ApiResult, App, Routes};
use crate::import::Choices;
use crate::service::datasets::{Dataset, DatasetUpdate};
use crate::service::page::{Page, Paging};
use crate::service::sends::{DatasetSend, SendQuery};
use crate::service::uploads::UploadOptions;
use crate::validity::patterns::Patterns;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(dataset_patterns))
        .routes(routes!(create_dataset, list_datasets))
        .routes(routes!(get_dataset, update_dataset, delete_dataset))
        .routes(routes!(add_dataset_files))
        .routes(routes!(list_sends))
}

#[derive(serde::Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "it only describes the body")]
struct Form {
    #[schema(nullable = false)]
    file: Option<File>,
    /// For the corpus `mind`, with `behaviors`.
    #[schema(nullable = false)]
    news: Option<File>,
    #[schema(nullable = false)]
    behaviors: Option<File>,
}

/// Upload A/B tests or a history of sends, and get their audit.
///
/// CSV, TSV, xlsx, JSON or JSON Lines, gzipped or not, with a row for each variant or send.
#[utoipa::path(post, path = "/v1/datasets", tag = "datasets", params(UploadOptions, Choices, IdempotencyKey),
    request_body(content((File = "application/octet-stream"), (Form = "multipart/form-data"))),
    responses(
        (status = CREATED, description = "The new dataset", body = Dataset),
        (status = OK, description = "A preview; nothing was stored", body = Dataset)))]
async fn create_dataset(
    State(service): App,
    Received { upload, turn: _turn }: Received,
) -> ApiResult<(StatusCode, Json<Dataset>)> {
    Ok(uploaded(service.import_dataset(upload).await?))
}

/// Add a later export. Tests and sends that are there already are replaced, never doubled.
///
/// The file is read with the dataset's earlier choices, where the request makes no others.
#[utoipa::path(post, path = "/v1/datasets/{id}/files", tag = "datasets", params(IdPath, UploadOptions, Choices, IdempotencyKey),
    request_body(content((File = "application/octet-stream"), (Form = "multipart/form-data"))),
    responses(
        (status = CREATED, description = "The dataset, with what changed in `merged`", body = Dataset),
        (status = OK, description = "A preview; nothing was stored", body = Dataset)))]
async fn add_dataset_files(
    State(service): App,
    Id(id): Id,
    Received { upload, turn: _turn }: Received,
) -> ApiResult<(StatusCode, Json<Dataset>)> {
    Ok(uploaded(service.add_files(id, upload).await?))
}

fn uploaded(dataset: Dataset) -> (StatusCode, Json<Dataset>) {
    (if dataset.id.is_some() { StatusCode::CREATED } else { StatusCode::OK }, Json(dataset))
}

/// List datasets, newest first.
#[utoipa::path(get, path = "/v1/datasets", tag = "datasets", params(Paging),
    responses((status = OK, description = "A page", body = Page<Dataset>)))]
async fn list_datasets(
    State(service): App,
    Query(paging): Query<Paging>,
) -> ApiResult<Json<Page<Dataset>>> {
    Ok(Json(service.datasets(paging).await?))
}

/// Read a dataset's audit.
#[utoipa::path(get, path = "/v1/datasets/{id}", tag = "datasets", params(IdPath),
    responses((status = OK, description = "The dataset", body = Dataset)))]
async fn get_dataset(State(service): App, Id(id): Id) -> ApiResult<Json<Dataset>> {
    Ok(Json(service.dataset(id).await?))
}

/// Rename a dataset, or change its `min_impressions`.
#[utoipa::path(patch, path = "/v1/datasets/{id}", tag = "datasets", params(IdPath), request_body = DatasetUpdate,
    responses((status = OK, description = "The dataset", body = Dataset)))]
async fn update_dataset(
    State(service): App,
    Id(id): Id,
    Posted(update, _): Posted<DatasetUpdate>,
) -> ApiResult<Json<Dataset>> {
    Ok(Json(service.update_dataset(id, update).await?))
}

/// List a dataset's sends, oldest first.
#[utoipa::path(get, path = "/v1/datasets/{id}/sends", tag = "datasets", params(IdPath, SendQuery),
    responses((status = OK, description = "A page", body = Page<DatasetSend>)))]
async fn list_sends(
    State(service): App,
    Id(id): Id,
    Query(query): Query<SendQuery>,
) -> ApiResult<Json<Page<DatasetSend>>> {
    Ok(Json(service.sends(id, query).await?))
}

/// Delete a dataset with its packages and sends. Jobs keep their own copies.
#[utoipa::path(delete, path = "/v1/datasets/{id}", tag = "datasets", params(IdPath),
    responses((status = NO_CONTENT, description = "Deleted")))]
async fn delete_dataset(State(service): App, Id(id): Id) -> ApiResult<StatusCode> {
    service.delete_dataset(id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// What works for a dataset's readers: the traits, words and phrases that stand out.
#[utoipa::path(get, path = "/v1/datasets/{id}/patterns", tag = "datasets", params(IdPath),
    responses((status = OK, description = "The patterns", body = Patterns)))]
async fn dataset_patterns(State(service): App, Id(id): Id) -> ApiResult<Json<Patterns>> {
    Ok(Json(service.patterns(id).await?))
}
