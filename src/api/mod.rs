//! The HTTP interface: one file for each resource, and what they share.

mod access;
mod connections;
mod datasets;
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
use tower_http::catch_panic::CatchPanicLayer;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, Ref, RefOr, ResponseBuilder};
use utoipa_axum::router::OpenApiRouter;

pub use access::Exposure;
pub use connections::serve;
pub use problem::Problem;

use crate::service::Service;

type Routes = OpenApiRouter<Arc<Service>>;
type App = axum::extract::State<Arc<Service>>;
type Answer<T> = Result<T, Problem>;

#[derive(OpenApi)]
#[openapi(
    info(
        title = "copycast",
        description = "Ranks headlines before they are tested, and measures how far a predictor can \
                       be trusted on real A/B tests."
    ),
    components(schemas(Problem))
)]
struct Document;

fn resources() -> Routes {
    OpenApiRouter::with_openapi(Document::openapi())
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

/// The OpenAPI document. What every operation shares is added here, once.
pub fn document() -> utoipa::openapi::OpenApi {
    let mut document = resources().merge(health::open_routes()).into_openapi();
    let content = Content::new(Some(Ref::from_schema_name("Problem")));
    let problem = ResponseBuilder::new()
        .description("An RFC 9457 problem. 429 and 503 come with Retry-After.")
        .content(problem::MEDIA_TYPE, content)
        .build();
    for path in document.paths.paths.values_mut() {
        for operation in
            [&mut path.get, &mut path.post, &mut path.put, &mut path.patch, &mut path.delete]
                .into_iter()
                .flatten()
        {
            for statuses in ["4XX", "5XX"] {
                operation.responses.responses.insert(statuses.to_owned(), problem.clone().into());
            }
        }
    }
    // A corpus that is named needs no file.
    let upload = document.paths.paths.get_mut("/v1/datasets").and_then(|path| path.post.as_mut());
    if let Some(RefOr::T(body)) = upload.and_then(|upload| upload.request_body.as_mut()) {
        body.required = None;
    }
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("key", bearer);
    let with_key = SecurityRequirement::new("key", Vec::<String>::new());
    document.security = Some(vec![SecurityRequirement::default(), with_key]);
    document
}

pub fn router(service: Arc<Service>, exposure: Exposure) -> Router {
    let guard = Arc::new(access::Guard::new(Arc::clone(&service), exposure));
    Router::from(resources())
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
