use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use utoipa_axum::routes;

use super::extract::{Id, IdPath, IdempotencyKey, Posted, Query};
use super::{ApiResult, App, Routes};
use crate::service::packages::{OutcomesRequest, Package, PackageQuery, PackageRequest};
use crate::service::page::Page;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_package, list_packages))
        .routes(routes!(get_package, delete_package))
        .routes(routes!(set_outcomes))
}

/// Submit one A/B test, with or without its outcomes.
#[utoipa::path(post, path = "/v1/packages", tag = "packages", params(IdempotencyKey), request_body = PackageRequest,
    responses((status = CREATED, description = "The new package", body = Package)))]
async fn create_package(
    State(service): App,
    Posted(request, idempotency): Posted<PackageRequest>,
) -> ApiResult<(StatusCode, Json<Package>)> {
    Ok((StatusCode::CREATED, Json(service.create_package(request, idempotency.as_ref()).await?)))
}

/// List packages, newest first.
#[utoipa::path(get, path = "/v1/packages", tag = "packages", params(PackageQuery),
    responses((status = OK, description = "A page", body = Page<Package>)))]
async fn list_packages(
    State(service): App,
    Query(query): Query<PackageQuery>,
) -> ApiResult<Json<Page<Package>>> {
    Ok(Json(service.packages(query).await?))
}

/// Read a package, with the screens it passes.
#[utoipa::path(get, path = "/v1/packages/{id}", tag = "packages", params(IdPath),
    responses((status = OK, description = "The package", body = Package)))]
async fn get_package(State(service): App, Id(id): Id) -> ApiResult<Json<Package>> {
    Ok(Json(service.package(id).await?))
}

/// Add or replace outcomes, once the real test has them.
#[utoipa::path(put, path = "/v1/packages/{id}/outcomes", tag = "packages", params(IdPath), request_body = OutcomesRequest,
    responses((status = OK, description = "The package", body = Package)))]
async fn set_outcomes(
    State(service): App,
    Id(id): Id,
    Posted(request, _): Posted<OutcomesRequest>,
) -> ApiResult<Json<Package>> {
    Ok(Json(service.set_outcomes(id, request).await?))
}

/// Delete a package from its dataset.
#[utoipa::path(delete, path = "/v1/packages/{id}", tag = "packages", params(IdPath),
    responses((status = NO_CONTENT, description = "Deleted")))]
async fn delete_package(State(service): App, Id(id): Id) -> ApiResult<StatusCode> {
    service.delete_package(id).await?;
    Ok(StatusCode::NO_CONTENT)
}
