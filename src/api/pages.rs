//! The web page and the API's documentation, both served from the binary.

use std::sync::{Arc, LazyLock};

use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use axum::{Json, Router};
use utoipa_swagger_ui::{Config, SwaggerUi};

use super::document::{self, document};
use crate::service::Service;
use crate::web;

static YAML: LazyLock<String> = LazyLock::new(document::yaml);

pub fn routes() -> Router<Arc<Service>> {
    // By default the page sends the document's address to an outside validator.
    let config = Config::from("/openapi.json").validator_url("none").use_base_layout();
    let yaml = async || ([(CONTENT_TYPE, "application/yaml")], YAML.as_str());
    let router = Router::from(SwaggerUi::new("/docs").config(config))
        .route("/openapi.json", get(async || Json(document())))
        .route("/openapi.yaml", get(yaml));
    web::FILES.iter().fold(router, |router, &(path, media_type, content)| {
        router.route(path, get(([(CONTENT_TYPE, media_type)], content)))
    })
}
