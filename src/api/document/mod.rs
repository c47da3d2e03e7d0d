//! The OpenAPI document.

mod simplify;

use std::collections::HashSet;
use std::sync::LazyLock;

use serde_json::Value;
use utoipa::openapi::path::{Operation, Parameter, ParameterIn};
use utoipa::openapi::schema::{Array, ArrayItems, SchemaType};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, ObjectBuilder, OpenApi, Ref, RefOr, ResponseBuilder, Schema, Type};
use utoipa::{Number, OpenApi as _, PartialSchema, ToSchema};

use super::{Problem, Routes, health, problem};
use crate::predict::panel::MOST_ATTRIBUTES;
use crate::{bounded, limits};

const SCHEMAS: &str = "#/components/schemas/";

/// utoipa's way to say so also allows a body of `null`. A corpus that is named needs no file.
const WITH_OPTIONAL_BODY: [&str; 4] =
    ["create_dataset", "add_dataset_files", "update_dataset", "resume_job"];

#[derive(utoipa::OpenApi)]
#[openapi(
    info(
        title = "copycast",
        description = "Ranks headlines before they are tested, and measures how far a predictor can \
                       be trusted on real A/B tests."
    ),
    components(schemas(Problem))
)]
struct Head;

/// A body that is a file.
#[derive(serde::Deserialize, ToSchema)]
#[schema(value_type = String, format = Binary)]
#[expect(dead_code, reason = "it only describes a body")]
pub(super) struct File(Vec<u8>);

/// It is made when it is first asked for, so that a command does not wait for it.
pub fn document() -> &'static OpenApi {
    static DOCUMENT: LazyLock<OpenApi> = LazyLock::new(build);
    &DOCUMENT
}

pub(super) fn yaml() -> String {
    // Readers of YAML 1.1, such as PyYAML, take an exponent without a point for a string.
    document().to_yaml().unwrap_or_default().replace(": 1e-", ": 1.0e-")
}

fn build() -> OpenApi {
    let routes = Routes::with_openapi(Head::openapi());
    let mut document = routes.merge(super::resources()).merge(health::open_routes()).into_openapi();
    for path in document.paths.paths.values_mut() {
        [&mut path.get, &mut path.post, &mut path.put, &mut path.patch, &mut path.delete]
            .into_iter()
            .flatten()
            .for_each(add_what_all_share);
    }
    let components = document.components.get_or_insert_default();
    simplify::all(&mut components.schemas);
    describe_free_fields(&mut components.schemas);
    components.add_security_scheme("key", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    let with_key = SecurityRequirement::new("key", Vec::<String>::new());
    document.security = Some(vec![SecurityRequirement::default(), with_key]);
    while drop_unused_schemas(&mut document) {}
    document
}

fn add_what_all_share(operation: &mut Operation) {
    let problem = ResponseBuilder::new()
        .description("An RFC 9457 problem. 429 and 503 come with Retry-After.")
        .content(problem::MEDIA_TYPE, Content::new(Some(Ref::from_schema_name("Problem"))))
        .build();
    for statuses in ["4XX", "5XX"] {
        operation.responses.responses.insert(statuses.to_owned(), problem.clone().into());
    }
    let id = operation.operation_id.as_deref().unwrap_or_default();
    if let Some(RefOr::T(body)) = &mut operation.request_body
        && WITH_OPTIONAL_BODY.contains(&id)
    {
        body.required = None;
    }
    for parameter in operation.parameters.iter_mut().flatten() {
        if let RefOr::T(parameter) = parameter {
            add_bounds(parameter);
        }
    }
}

fn add_bounds(parameter: &mut Parameter) {
    let value = match &mut parameter.schema {
        Some(RefOr::T(Schema::Array(Array { items: ArrayItems::RefOrSchema(item), .. }))) => {
            Some(&mut **item)
        }
        single => single.as_mut(),
    };
    let Some(RefOr::T(Schema::Object(schema))) = value else { return };
    // A parameter can be left out, but has no way to be null.
    if let SchemaType::Array(types) = &schema.schema_type {
        schema.schema_type = types[0].clone().into();
    }
    let is_free_text = schema.schema_type == Type::String.into()
        && schema.format.is_none()
        && schema.enum_values.is_none();
    if parameter.name == "limit" {
        schema.minimum = Some(Number::UInt(1));
        schema.maximum = Some(Number::UInt(limits::PAGE));
    } else if is_free_text && parameter.parameter_in == ParameterIn::Query {
        schema.pattern.get_or_insert_with(|| r"^[^\x00]*$".to_owned());
    }
}

/// No attribute can bound the entries of a flattened map.
fn describe_free_fields(schemas: &mut simplify::Schemas) {
    if let Some(RefOr::T(Schema::Object(panel))) = schemas.get_mut("PanelRequest") {
        let names = ObjectBuilder::new().schema_type(Type::String);
        let names = names.pattern(Some("^(name$|personas$|_)")).build();
        panel.property_names = Some(Box::new(names.into()));
    }
    if let Some(RefOr::T(Schema::Object(persona))) = schemas.get_mut("Persona") {
        // Its id, and its attributes.
        persona.min_properties = Some(1 + 1);
        persona.max_properties = Some(1 + MOST_ATTRIBUTES);
        if let RefOr::T(name) = bounded::Name::schema() {
            persona.property_names = Some(Box::new(name));
        }
    }
}

/// Says whether there were any, since those may have been the only users of others.
fn drop_unused_schemas(document: &mut OpenApi) -> bool {
    let json = document.to_json().unwrap_or_default();
    let used: HashSet<_> = json.split(SCHEMAS).filter_map(|rest| rest.split('"').next()).collect();
    let schemas = &mut document.components.get_or_insert_default().schemas;
    let before = schemas.len();
    schemas.retain(|name, _| used.contains(name.as_str()));
    schemas.len() < before
}

/// A type's JSON Schema as the document gives it, with every reference written out.
pub fn standalone_schema<T: ToSchema>() -> Value {
    let mut schemas = vec![(T::name().into_owned(), T::schema())];
    T::schemas(&mut schemas);
    let mut schemas = simplify::Schemas::from_iter(schemas);
    simplify::all(&mut schemas);
    // A generic type refers to its parameter without bringing it along.
    for (name, schema) in document().components.iter().flat_map(|all| &all.schemas) {
        schemas.entry(name.clone()).or_insert_with(|| schema.clone());
    }
    let mut schema = Ref::from_schema_name(T::name()).into();
    simplify::write_out_references(&mut schema, &schemas);
    serde_json::to_value(schema).unwrap_or_default()
}
