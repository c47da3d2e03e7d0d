use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::extract::{Id, IdPath, IdempotencyKey, Query};
use super::upload::Upload;
use super::{Answer, App, Routes};
use crate::service::datasets::Dataset;
use crate::service::page::{Page, Paging};
use crate::service::uploads::UploadOptions;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_dataset, list_datasets))
        .routes(routes!(get_dataset, delete_dataset))
}

#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
#[expect(dead_code, reason = "it only describes the body")]
struct File(Vec<u8>);

#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes the body")]
struct Form {
    #[schema(nullable = false)]
    file: Option<File>,
}

/// Upload test results, and get their audit.
///
/// CSV, TSV, xlsx, JSON or JSON Lines, gzipped or not, with a row for each variant.
#[utoipa::path(post, path = "/v1/datasets", tag = "datasets", params(UploadOptions, IdempotencyKey),
    request_body(content((File = "application/octet-stream"), (Form = "multipart/form-data"))),
    responses(
        (status = CREATED, description = "The new dataset", body = Dataset),
        (status = OK, description = "A preview; nothing was stored", body = Dataset)))]
async fn create_dataset(
    State(service): App,
    upload: Upload,
) -> Answer<(StatusCode, Json<Dataset>)> {
    let Upload { options, parts, idempotency, turn: _turn } = upload;
    let dataset = service.import_dataset(options, parts, idempotency.as_ref()).await?;
    Ok((if dataset.id.is_some() { StatusCode::CREATED } else { StatusCode::OK }, Json(dataset)))
}

/// List datasets, newest first.
#[utoipa::path(get, path = "/v1/datasets", tag = "datasets", params(Paging),
    responses((status = OK, description = "A page", body = Page<Dataset>)))]
async fn list_datasets(
    State(service): App,
    Query(paging): Query<Paging>,
) -> Answer<Json<Page<Dataset>>> {
    Ok(Json(service.datasets(paging).await?))
}

/// Read a dataset's audit.
#[utoipa::path(get, path = "/v1/datasets/{id}", tag = "datasets", params(IdPath),
    responses((status = OK, description = "The dataset", body = Dataset)))]
async fn get_dataset(State(service): App, Id(id): Id) -> Answer<Json<Dataset>> {
    Ok(Json(service.dataset(id).await?))
}

/// Delete a dataset and its packages. Jobs keep their own copies.
#[utoipa::path(delete, path = "/v1/datasets/{id}", tag = "datasets", params(IdPath),
    responses((status = NO_CONTENT, description = "Deleted")))]
async fn delete_dataset(State(service): App, Id(id): Id) -> Answer<StatusCode> {
    service.delete_dataset(id).await?;
    Ok(StatusCode::NO_CONTENT)
}
