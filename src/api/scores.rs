use axum::Json;
use axum::extract::State;
use utoipa_axum::routes;

use super::extract::Posted;
use super::{ApiResult, App, Routes};
use crate::service::scores::{Scores, ScoresRequest};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(score_texts))
}

/// Score each text on its own, and store nothing.
#[utoipa::path(post, path = "/v1/scores", tag = "rankings", request_body = ScoresRequest,
    responses((status = OK, description = "A score for each text", body = Scores)))]
async fn score_texts(
    State(service): App,
    Posted(request, _): Posted<ScoresRequest>,
) -> ApiResult<Json<Scores>> {
    Ok(Json(service.scores(&request).await?))
}
