//! What every request gets: an id, a log line, a metric, and the security headers.

use std::time::Instant;

use axum::extract::{MatchedPath, Request};
use axum::http::{HeaderValue, header};
use axum::middleware::Next;
use axum::response::Response;
use tracing::Instrument;
use uuid::Uuid;

use crate::web;

pub async fn request(request: Request, next: Next) -> Response {
    let (id, started) = (Uuid::now_v7().to_string(), Instant::now());
    let span = tracing::info_span!("request", request_id = id, method = %request.method(), path = request.uri().path());
    // Only known routes become labels, so that a client cannot grow the metrics without end.
    let route =
        request.extensions().get::<MatchedPath>().map_or("none", MatchedPath::as_str).to_owned();
    let mut response = next.run(request).instrument(span.clone()).await;

    let (status, seconds) = (response.status().as_u16(), started.elapsed().as_secs_f64());
    if !matches!(route.as_str(), "/healthz" | "/readyz" | "/metrics") {
        span.in_scope(|| tracing::info!(status, ms = (seconds * 1e4).round() / 10.0, "answered"));
    }
    metrics::histogram!("copycast_http_request_seconds", "route" => route, "status" => status.to_string()).record(seconds);

    let headers = response.headers_mut();
    headers.extend(
        HeaderValue::from_str(&id).map(|id| (header::HeaderName::from_static("x-request-id"), id)),
    );
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, web::content_security_policy()),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        headers.insert(name, HeaderValue::from_static(value));
    }
    response
}
