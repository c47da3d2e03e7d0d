//! The HTTP interface: one file for each resource, and what they share.

mod access;
mod connections;
mod datasets;
mod document;
mod encoders;
mod experiments;
mod extract;
mod health;
mod jobs;
mod observe;
mod pace;
mod packages;
mod pages;
mod panels;
mod problem;
mod rankers;
mod rankings;
mod results;
mod scores;
mod upload;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::routing::MethodRouter;
use tower_http::catch_panic::CatchPanicLayer;
use utoipa_axum::router::OpenApiRouter;

pub use access::{Exposure, ReadOnlyKey};
pub use connections::serve;
pub use document::{document, standalone_schema};
pub use extract::parse_arguments;
pub use problem::{Problem, ProblemCode};

use crate::service::Service;

const MCP_PATH: &str = "/mcp";

type Routes = OpenApiRouter<Arc<Service>>;
type App = axum::extract::State<Arc<Service>>;
type ApiResult<T> = Result<T, Problem>;

fn resources() -> Routes {
    Routes::new()
        .merge(rankings::routes())
        .merge(scores::routes())
        .merge(datasets::routes())
        .merge(packages::routes())
        .merge(jobs::routes())
        .merge(results::routes())
        .merge(rankers::routes())
        .merge(experiments::routes())
        .merge(encoders::routes())
        .merge(panels::routes())
        .merge(health::guarded_routes())
}

pub fn router(service: Arc<Service>, exposure: Exposure) -> Router {
    guarded(Router::from(resources()), service, exposure)
}

/// The API, and the MCP server behind the same keys and limits.
pub fn router_with_mcp(
    service: Arc<Service>,
    exposure: Exposure,
    mcp: MethodRouter<Arc<Service>>,
) -> Router {
    guarded(Router::from(resources()).route(MCP_PATH, mcp), service, exposure)
}

/// Adds the guard, the routes that need no key, and what every request passes through.
fn guarded(routes: Router<Arc<Service>>, service: Arc<Service>, exposure: Exposure) -> Router {
    let guard = Arc::new(access::Guard::new(Arc::clone(&service), exposure));
    routes
        .route_layer(from_fn_with_state(Arc::clone(&guard), access::admit))
        .merge(pages::routes().route_layer(from_fn_with_state(guard, access::admit_to_page)))
        .merge(Router::from(health::open_routes()))
        .fallback(problem::no_route)
        .method_not_allowed_fallback(problem::wrong_method)
        // The extractors set their own limits, and name them when they are passed.
        .layer(DefaultBodyLimit::disable())
        .layer(from_fn(pace::require))
        .layer(from_fn_with_state(Arc::clone(&service), health::name_full_disk))
        .layer(CatchPanicLayer::custom(problem::panicked))
        .layer(from_fn(observe::request))
        .with_state(service)
}
