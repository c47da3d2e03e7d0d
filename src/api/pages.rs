//! The web page and the API's documentation, both served from the binary.

use std::sync::Arc;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use utoipa_swagger_ui::{Config, SwaggerUi};

use crate::service::Service;
use crate::web;

pub fn routes() -> Router<Arc<Service>> {
    let document = super::document();
    let yaml = bytes::Bytes::from(document.to_yaml().unwrap_or_default());
    // By default the page sends the document's address to an outside validator.
    let docs = SwaggerUi::new("/docs")
        .url("/openapi.json", document)
        .config(Config::default().validator_url("none").use_base_layout());
    let router = Router::from(docs)
        .route("/openapi.yaml", get(([(CONTENT_TYPE, "application/yaml")], yaml)));
    web::FILES.iter().fold(router, |router, &(path, media_type, content)| {
        router.route(path, get(([(CONTENT_TYPE, media_type)], content)))
    })
}
