//! What model-backed predictors are made of: panels and models.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::extract::{Id, IdempotencyKey, Posted, Query};
use super::{ApiResult, App, Routes};
use crate::providers::Model;
use crate::service::page::{Page, Paging};
use crate::service::panels::{PanelRequest, StoredPanel};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_panel, list_panels))
        .routes(routes!(get_panel))
        .routes(routes!(list_models))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct PanelName {
    /// Takes the place of the body's `name`.
    #[param(pattern = "^[A-Za-z0-9_-]{1,64}$")]
    name: Option<String>,
}

/// Create a panel, or the next version of one.
#[utoipa::path(post, path = "/v1/panels", tag = "panels", params(PanelName, IdempotencyKey), request_body = PanelRequest,
    responses((status = CREATED, description = "The new version", body = StoredPanel)))]
async fn create_panel(
    State(service): App,
    Query(query): Query<PanelName>,
    Posted(mut request, idempotency): Posted<PanelRequest>,
) -> ApiResult<(StatusCode, Json<StoredPanel>)> {
    request.name = query.name.or(request.name);
    Ok((StatusCode::CREATED, Json(service.create_panel(request, idempotency.as_ref()).await?)))
}

/// List every version of every panel, newest first.
#[utoipa::path(get, path = "/v1/panels", tag = "panels", params(Paging),
    responses((status = OK, description = "A page", body = Page<StoredPanel>)))]
async fn list_panels(
    State(service): App,
    Query(paging): Query<Paging>,
) -> ApiResult<Json<Page<StoredPanel>>> {
    Ok(Json(service.panels(paging).await?))
}

/// Read a panel.
#[utoipa::path(get, path = "/v1/panels/{id}", tag = "panels",
    params(("id" = String, Path, description = "`name@version`, or a name for its latest version")),
    responses((status = OK, description = "The panel", body = StoredPanel)))]
async fn get_panel(State(service): App, Id(id): Id<String>) -> ApiResult<Json<StoredPanel>> {
    Ok(Json(service.panel(&id).await?))
}

/// List the known models of the configured providers. Others can be named too.
#[utoipa::path(get, path = "/v1/models", tag = "panels",
    responses((status = OK, description = "All of them", body = Page<Model>)))]
async fn list_models(State(service): App) -> Json<Page<Model>> {
    Json(Page { data: service.models(), next_cursor: None })
}
