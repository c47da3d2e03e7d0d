use axum::Json;
use axum::extract::State;
use utoipa_axum::routes;

use super::{App, Routes};
use crate::ranker::EncoderStatus;
use crate::service::page::Page;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_encoders))
}

/// List the encoders, with how far this process is in downloading and loading each.
#[utoipa::path(get, path = "/v1/encoders", tag = "rankers",
    responses((status = OK, description = "All of them", body = Page<EncoderStatus>)))]
async fn list_encoders(State(service): App) -> Json<Page<EncoderStatus>> {
    Json(Page { data: service.encoders(), next_cursor: None })
}
