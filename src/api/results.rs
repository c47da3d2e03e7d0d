use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{Html, IntoResponse, Response};
use tokio_util::io::ReaderStream;
use utoipa_axum::routes;

use super::document::File;
use super::extract::{Id, IdPath, Query};
use super::{ApiResult, App, Routes};
use crate::service::Error;
use crate::service::comparison::{Comparison, ComparisonQuery};
use crate::service::observations::{NamedObservation, ObservationQuery};
use crate::service::page::Page;
use crate::service::results::{ResultQuery, ResultRow, StudyQuery};
use crate::validity::analysis::Analysis;
use crate::validity::summary::Metrics;
use crate::web;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(job_metrics))
        .routes(routes!(job_analysis))
        .routes(routes!(job_report))
        .routes(routes!(job_bundle))
        .routes(routes!(job_scores))
        .routes(routes!(job_observations))
        .routes(routes!(job_observations_csv))
        .routes(routes!(job_comparison))
        .routes(routes!(list_results))
}

/// Each predictor's validity, the gaps between them, and the verdicts.
#[utoipa::path(get, path = "/v1/jobs/{id}/metrics", tag = "results", params(IdPath, StudyQuery),
    responses((status = OK, description = "The metrics", body = Metrics)))]
async fn job_metrics(
    State(service): App,
    Id(id): Id,
    Query(query): Query<StudyQuery>,
) -> ApiResult<Json<Metrics>> {
    Ok(Json(service.metrics(id, query).await?))
}

/// Every analysis of the study.
#[utoipa::path(get, path = "/v1/jobs/{id}/analysis", tag = "results", params(IdPath, StudyQuery),
    responses((status = OK, description = "The analyses", body = Analysis)))]
async fn job_analysis(
    State(service): App,
    Id(id): Id,
    Query(query): Query<StudyQuery>,
) -> ApiResult<Json<Analysis>> {
    Ok(Json(service.analysis(id, query).await?.1))
}

/// The study as one self-contained page.
#[utoipa::path(get, path = "/v1/jobs/{id}/report", tag = "results", params(IdPath, StudyQuery),
    responses((status = OK, description = "The report", body = String, content_type = "text/html")))]
async fn job_report(
    State(service): App,
    Id(id): Id,
    Query(query): Query<StudyQuery>,
) -> ApiResult<Html<String>> {
    let (job, analysis) = service.analysis(id, query).await?;
    Ok(Html(web::report::render(&job, &analysis).map_err(|error| Error::Internal(error.into()))?))
}

fn attachment(media_type: &str, name: String, body: impl IntoResponse) -> Response {
    let disposition = format!("attachment; filename=\"{name}\"");
    ([(CONTENT_TYPE, media_type), (CONTENT_DISPOSITION, &disposition)], body).into_response()
}

/// The spec, observations and results as an archive, for `copycast verify`.
// Client generators know the second media type only.
#[utoipa::path(get, path = "/v1/jobs/{id}/bundle", tag = "results", params(IdPath),
    responses((status = OK, description = "A zip archive",
        content((File = "application/zip"), (File = "application/octet-stream")))))]
async fn job_bundle(State(service): App, Id(id): Id) -> ApiResult<Response> {
    let file =
        ReaderStream::with_capacity(tokio::fs::File::from_std(service.bundle(id).await?), 1 << 18);
    Ok(attachment("application/zip", format!("copycast-{id}.zip"), Body::from_stream(file)))
}

/// Each variant's scores as CSV.
#[utoipa::path(get, path = "/v1/jobs/{id}/scores", tag = "results", params(IdPath, StudyQuery),
    responses((status = OK, description = "The scores", body = String, content_type = "text/csv")))]
async fn job_scores(
    State(service): App,
    Id(id): Id,
    Query(query): Query<StudyQuery>,
) -> ApiResult<Response> {
    let csv = service.scores_csv(id, query).await?;
    Ok(attachment("text/csv; charset=utf-8", format!("copycast-{id}.csv"), csv))
}

/// List a job's observations, the unusable ones too.
#[utoipa::path(get, path = "/v1/jobs/{id}/observations", tag = "results", params(IdPath, ObservationQuery),
    responses((status = OK, description = "A page", body = Page<NamedObservation>)))]
async fn job_observations(
    State(service): App,
    Id(id): Id,
    Query(query): Query<ObservationQuery>,
) -> ApiResult<Json<Page<NamedObservation>>> {
    Ok(Json(service.observations(id, query).await?))
}

/// Refuses any query, so that a filter is never silently ignored.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct NoOptions {}

/// All of a job's observations as CSV, with texts, test ids and personas spelled out.
#[utoipa::path(get, path = "/v1/jobs/{id}/observations.csv", tag = "results", params(IdPath),
    responses((status = OK, description = "The observations", body = String, content_type = "text/csv")))]
async fn job_observations_csv(
    State(service): App,
    Id(id): Id,
    _: Query<NoOptions>,
) -> ApiResult<Response> {
    let csv = Body::from_stream(service.observations_csv(id).await?);
    Ok(attachment("text/csv; charset=utf-8", format!("copycast-{id}-observations.csv"), csv))
}

/// This job's predictors against another job's, paired on the tests that both scored.
#[utoipa::path(get, path = "/v1/jobs/{id}/comparison", tag = "results", params(IdPath, ComparisonQuery),
    responses((status = OK, description = "The comparison", body = Comparison)))]
async fn job_comparison(
    State(service): App,
    Id(id): Id,
    Query(query): Query<ComparisonQuery>,
) -> ApiResult<Json<Comparison>> {
    Ok(Json(service.comparison(id, query).await?))
}

/// Predictors by dataset, across all finished evaluations.
#[utoipa::path(get, path = "/v1/results", tag = "results", params(ResultQuery),
    responses((status = OK, description = "A page", body = Page<ResultRow>)))]
async fn list_results(
    State(service): App,
    Query(query): Query<ResultQuery>,
) -> ApiResult<Json<Page<ResultRow>>> {
    Ok(Json(service.results(query).await?))
}
