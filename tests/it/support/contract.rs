//! Checks exchanges against the OpenAPI document: every answer, and every request that succeeded.

use std::collections::HashMap;
use std::sync::LazyLock;

use boon::{Compiler, SchemaIndex, Schemas};
use reqwest::header::HeaderMap;
use reqwest::{Method, Request, Url};
use serde_json::{Value, json};

use super::app::Answer;
use super::text;

/// Unlike the served one, it forbids the fields that it does not name, so that none goes unnamed.
pub static DOCUMENT: LazyLock<Value> = LazyLock::new(|| {
    let mut document = serde_json::to_value(copycast::api::document()).unwrap();
    close_objects(&mut document);
    document
});

static VALIDATOR: LazyLock<Validator> = LazyLock::new(|| {
    let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
    compiler.enable_format_assertions();
    compiler.add_resource(BASE, DOCUMENT.clone()).unwrap();
    let mut pointers = Vec::new();
    find_schemas(&DOCUMENT["paths"], "/paths", &mut pointers);
    pointers.push(PROBLEM.to_owned());
    pointers.push(JOB.to_owned());
    let compiled = pointers.into_iter().map(|pointer| {
        let url = format!("{BASE}#{}", pointer.replace('{', "%7B").replace('}', "%7D"));
        (pointer, compiler.compile(&url, &mut schemas).unwrap())
    });
    Validator { compiled: compiled.collect(), schemas }
});

/// Only a name: nothing is fetched.
const BASE: &str = "file:///openapi.json";
const PROBLEM: &str = "/components/schemas/Problem";
const JOB: &str = "/components/schemas/Job";

struct Validator {
    schemas: Schemas,
    compiled: HashMap<String, SchemaIndex>,
}

fn close_objects(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.values_mut().for_each(close_objects);
            if fields.contains_key("properties") && fields.contains_key("type") {
                fields.entry("additionalProperties").or_insert(false.into());
            }
        }
        Value::Array(items) => items.iter_mut().for_each(close_objects),
        _ => {}
    }
}

fn below(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('/', "~1"))
}

fn find_schemas(value: &Value, pointer: &str, found: &mut Vec<String>) {
    for (key, inner) in value.as_object().into_iter().flatten() {
        if key == "schema" {
            found.push(below(pointer, key));
        } else {
            find_schemas(inner, &below(pointer, key), found);
        }
    }
    for (index, inner) in value.as_array().into_iter().flatten().enumerate() {
        find_schemas(inner, &format!("{pointer}/{index}"), found);
    }
}

/// `schema` is a JSON pointer into the document.
fn validate(schema: &str, value: &Value) -> Result<(), String> {
    let result = VALIDATOR.schemas.validate(value, VALIDATOR.compiled[schema]);
    result.map_err(|error| format!("{error:#}").chars().take(2_000).collect())
}

fn validate_json(schema: &str, json: &[u8]) -> Result<(), String> {
    validate(schema, &serde_json::from_slice(json).map_err(|error| error.to_string())?)
}

pub struct Sent {
    method: Method,
    url: Url,
    headers: HeaderMap,
    /// None for a stream, such as a multipart form.
    body: Option<Vec<u8>>,
}

impl Sent {
    pub fn of(request: &Request) -> Self {
        Self {
            method: request.method().clone(),
            url: request.url().clone(),
            headers: request.headers().clone(),
            body: request.body().map_or(Some(&[][..]), reqwest::Body::as_bytes).map(<[u8]>::to_vec),
        }
    }

    pub fn check(&self, answer: &Answer) -> Result<(), String> {
        let succeeded = (200..300).contains(&answer.status);
        let checked = match self.operation() {
            Some(operation) if succeeded => self
                .check_parameters(&operation)
                .and_then(|()| self.check_body(&operation))
                .and_then(|()| check_answer(&operation, answer)),
            Some(operation) => check_answer(&operation, answer),
            None if !self.url.path().starts_with("/v1/") || self.method == Method::HEAD => Ok(()),
            None if succeeded => Err("it lacks this operation".to_owned()),
            None => validate_json(PROBLEM, &answer.bytes),
        };
        let (method, path, status) = (&self.method, self.url.path(), answer.status);
        checked.map_err(|fault| format!("{method} {path}, answered with {status}: {fault}"))
    }

    /// The operation's JSON pointer.
    fn operation(&self) -> Option<String> {
        let fits = |template: &&String| {
            let (ours, theirs) = (self.url.path().split('/'), template.split('/'));
            ours.clone().count() == theirs.clone().count()
                && ours.zip(theirs).all(|(ours, theirs)| ours == theirs || theirs.starts_with('{'))
        };
        let path = DOCUMENT["paths"].as_object()?.keys().find(fits)?;
        let pointer = below(&below("/paths", path), &self.method.as_str().to_lowercase());
        DOCUMENT.pointer(&pointer).map(|_| pointer)
    }

    fn check_parameters(&self, operation: &str) -> Result<(), String> {
        let parameters = format!("{operation}/parameters");
        let known = DOCUMENT.pointer(&parameters).and_then(Value::as_array);
        let schema_of = |place: &str, name: &str| {
            let index = known?.iter().position(|parameter| {
                parameter["in"] == place && text(&parameter["name"]).eq_ignore_ascii_case(name)
            })?;
            Some(format!("{parameters}/{index}/schema"))
        };
        for (name, value) in self.url.query_pairs() {
            let schema = schema_of("query", &name).ok_or(format!("it lacks the option {name}"))?;
            let typed = match DOCUMENT.pointer(&schema).unwrap()["type"].as_str() {
                Some("array") => json!([value]),
                Some("integer" | "number" | "boolean") => value.parse().unwrap_or(json!(value)),
                _ => json!(value),
            };
            validate(&schema, &typed)?;
        }
        for (name, value) in &self.headers {
            if let Some(schema) = schema_of("header", name.as_str()) {
                validate(&schema, &json!(String::from_utf8_lossy(value.as_bytes())))?;
            }
        }
        Ok(())
    }

    fn check_body(&self, operation: &str) -> Result<(), String> {
        let schema = format!("{operation}/requestBody/content/application~1json/schema");
        let Some(body) = self.body.as_deref().filter(|_| DOCUMENT.pointer(&schema).is_some())
        else {
            return Ok(());
        };
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
        validate_json(&schema, if body.is_empty() { b"{}" } else { body })
    }
}

fn check_answer(operation: &str, answer: &Answer) -> Result<(), String> {
    let statuses = [answer.status.to_string(), format!("{}XX", answer.status / 100)];
    let mut responses = statuses.iter().map(|status| format!("{operation}/responses/{status}"));
    let response = responses.find(|response| DOCUMENT.pointer(response).is_some());
    let content = format!("{}/content", response.ok_or("it lacks this status")?);
    if answer.bytes.is_empty() && DOCUMENT.pointer(&content).is_none() {
        return Ok(());
    }
    let media_type = answer.headers.get("content-type").ok_or("the answer has no media type")?;
    let media_type = media_type.to_str().unwrap().split(';').next().unwrap();
    let schema = format!("{}/schema", below(&content, media_type));
    DOCUMENT.pointer(&schema).ok_or(format!("it lacks the media type {media_type}"))?;
    if media_type == "text/event-stream" {
        let events = answer.text();
        let mut jobs = events.lines().filter_map(|line| line.strip_prefix("data:"));
        jobs.try_for_each(|job| validate_json(JOB, job.as_bytes()))
    } else if media_type.ends_with("json") {
        validate_json(&schema, &answer.bytes)
    } else {
        Ok(())
    }
}
