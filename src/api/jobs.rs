use std::convert::Infallible;

use axum::Json;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use utoipa_axum::routes;

use super::extract::{Id, IdPath, IdempotencyKey, Posted, Query};
use super::{ApiResult, App, Problem, ProblemCode, Routes};
use crate::limits;
use crate::service::estimate::Estimate;
use crate::service::jobs::{Job, JobQuery, JobRequest, ResumeRequest};
use crate::service::page::Page;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_job, list_jobs))
        .routes(routes!(get_job, delete_job))
        .routes(routes!(job_events))
        .routes(routes!(cancel_job))
        .routes(routes!(resume_job))
}

/// Evaluate predictors on a dataset, or with `dry_run` see what that would take.
#[utoipa::path(post, path = "/v1/jobs", tag = "jobs", params(IdempotencyKey), request_body = JobRequest,
    responses(
        (status = ACCEPTED, description = "The new job", body = Job),
        (status = OK, description = "A dry run; nothing was started", body = Estimate)))]
async fn create_job(
    State(service): App,
    Posted(request, idempotency): Posted<JobRequest>,
) -> ApiResult<Response> {
    if request.dry_run == Some(true) {
        return Ok(Json(service.estimate_job(&request).await?).into_response());
    }
    let job = service.create_job(&request, idempotency.as_ref()).await?;
    Ok((StatusCode::ACCEPTED, [(header::LOCATION, format!("/v1/jobs/{}", job.id))], Json(job))
        .into_response())
}

/// List jobs, newest first.
#[utoipa::path(get, path = "/v1/jobs", tag = "jobs", params(JobQuery),
    responses((status = OK, description = "A page", body = Page<Job>)))]
async fn list_jobs(
    State(service): App,
    Query(query): Query<JobQuery>,
) -> ApiResult<Json<Page<Job>>> {
    Ok(Json(service.jobs(query).await?))
}

/// Read a job's status, progress and spending.
#[utoipa::path(get, path = "/v1/jobs/{id}", tag = "jobs", params(IdPath),
    responses((status = OK, description = "The job", body = Job)))]
async fn get_job(State(service): App, Id(id): Id) -> ApiResult<Json<Job>> {
    Ok(Json(service.job(id).await?))
}

/// Follow a job as server-sent events.
///
/// Each event's data is the job. They come twice a second, and end when the job stops.
#[utoipa::path(get, path = "/v1/jobs/{id}/events", tag = "jobs", params(IdPath),
    responses((status = OK, description = "Events", body = serde_json::Value, content_type = "text/event-stream")))]
async fn job_events(State(service): App, Id(id): Id) -> ApiResult<Response> {
    let permit = service.stream_permit().ok_or_else(|| {
        let detail = format!("over the limit of {} event streams", limits::EVENT_STREAMS);
        Problem::new(ProblemCode::RateLimited, detail)
    })?;
    let jobs = service.follow(id, permit).await?;
    Ok(Sse::new(jobs.map(|job| Ok::<_, Infallible>(Event::default().data(job)))).into_response())
}

/// Stop a job. Its finished work is kept.
#[utoipa::path(post, path = "/v1/jobs/{id}/cancel", tag = "jobs", params(IdPath),
    responses((status = OK, description = "The job", body = Job)))]
async fn cancel_job(State(service): App, Id(id): Id) -> ApiResult<Json<Job>> {
    Ok(Json(service.cancel_job(id).await?))
}

/// Continue a paused or cancelled job, with new caps if you give them.
///
/// The job also takes up a corrected `base_url`, and model settings that were changed to cure it.
#[utoipa::path(post, path = "/v1/jobs/{id}/resume", tag = "jobs", params(IdPath), request_body = ResumeRequest,
    responses((status = OK, description = "The job", body = Job)))]
async fn resume_job(
    State(service): App,
    Id(id): Id,
    Posted(request, _): Posted<ResumeRequest>,
) -> ApiResult<Json<Job>> {
    Ok(Json(service.resume_job(id, &request).await?))
}

/// Delete a job, with its observations.
#[utoipa::path(delete, path = "/v1/jobs/{id}", tag = "jobs", params(IdPath),
    responses((status = NO_CONTENT, description = "Deleted")))]
async fn delete_job(State(service): App, Id(id): Id) -> ApiResult<StatusCode> {
    service.delete_job(id).await?;
    Ok(StatusCode::NO_CONTENT)
}
