//! Liveness, readiness and Prometheus metrics.

use std::sync::LazyLock;
use std::time::Duration;

use axum::Json;
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{ApiResult, App, Routes};
use crate::store::spec::Status;

static RECORDER: LazyLock<Option<PrometheusHandle>> = LazyLock::new(|| {
    let buckets = [0.001, 0.005, 0.02, 0.05, 0.15, 0.5, 2.0, 10.0, 30.0];
    let handle = PrometheusBuilder::new().set_buckets(&buckets).ok()?.install_recorder().ok()?;
    // Samples pile up until they are folded into buckets, whether or not anyone scrapes.
    let upkeep = handle.clone();
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(Duration::from_secs(5));
            upkeep.run_upkeep();
        }
    });
    Some(handle)
});

pub fn open_routes() -> Routes {
    Routes::new().routes(routes!(healthz)).routes(routes!(readyz))
}

pub fn guarded_routes() -> Routes {
    LazyLock::force(&RECORDER);
    Routes::new().routes(routes!(prometheus))
}

#[derive(Serialize, ToSchema)]
struct Health {
    status: &'static str,
}

/// The process is alive.
#[utoipa::path(get, path = "/healthz", tag = "service", responses((status = OK, description = "Alive", body = Health)))]
async fn healthz() -> Json<Health> {
    Json(Health { status: "ok" })
}

/// The database answers, and its disk is not full.
#[utoipa::path(get, path = "/readyz", tag = "service", responses((status = OK, description = "Ready", body = Health)))]
async fn readyz(State(service): App) -> ApiResult<Json<Health>> {
    service.check_ready().await?;
    Ok(healthz().await)
}

/// A full disk shows as many other faults, such as a database that does not answer. This gives
/// the cause in their place.
pub async fn name_full_disk(
    State(service): App,
    request: Request,
    next: Next,
) -> ApiResult<Response> {
    let response = next.run(request).await;
    if response.status().is_server_error() {
        service.check_room()?;
    }
    Ok(response)
}

/// This process's metrics, for Prometheus.
#[utoipa::path(get, path = "/metrics", tag = "service", responses((status = OK, description = "The text format", body = String)))]
async fn prometheus(State(service): App) -> ApiResult<String> {
    let counts = service.count_unfinished_jobs().await?;
    for status in [Status::Queued, Status::Running, Status::Paused] {
        let jobs = counts.iter().find(|count| count.0 == status).map_or(0, |count| count.1);
        metrics::gauge!("copycast_jobs", "status" => status.to_string()).set(jobs as f64);
    }
    Ok(RECORDER.as_ref().map(PrometheusHandle::render).unwrap_or_default())
}
