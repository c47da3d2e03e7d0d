//! A function of the service as a tool: its schemas, its arguments and its errors.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject, ToolAnnotations};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use utoipa::ToSchema;

use crate::api::{self, Problem};
use crate::service::{self, Error, Service};

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    /// It stores something new, and changes nothing that was there.
    Adds,
}

pub struct About {
    pub name: &'static str,
    pub title: &'static str,
    pub effect: Effect,
    pub description: &'static str,
}

/// Takes the arguments, and gives the answer as JSON text.
type Run =
    dyn Fn(Arc<Service>, JsonObject) -> BoxFuture<'static, service::Result<String>> + Send + Sync;

pub struct Tool {
    pub definition: rmcp::model::Tool,
    effect: Effect,
    run: Box<Run>,
}

impl Tool {
    pub fn new<Arguments, Answer, Answering>(
        About { name, title, effect, description }: About,
        function: fn(Arc<Service>, Arguments) -> Answering,
    ) -> Self
    where
        Arguments: DeserializeOwned + ToSchema + Send + 'static,
        Answer: Serialize + ToSchema,
        Answering: Future<Output = service::Result<Answer>> + Send + 'static,
    {
        let annotations = ToolAnnotations::with_title(title)
            .read_only(effect == Effect::Reads)
            .idempotent(effect == Effect::Reads)
            .destructive(false)
            .open_world(false);
        let definition = rmcp::model::Tool::new(name, description, schema::<Arguments>())
            .with_title(title)
            .with_raw_output_schema(schema::<Answer>())
            .with_annotations(annotations);
        let run = move |service, arguments| {
            async move {
                let arguments = api::parse_arguments(arguments)?;
                let answer = function(service, arguments).await?;
                Ok(serde_json::to_string(&answer)?)
            }
            .boxed()
        };
        Self { definition, effect, run: Box::new(run) }
    }

    pub fn is_allowed(&self, key_is_read_only: bool) -> bool {
        !key_is_read_only || self.effect == Effect::Reads
    }

    /// A failure is a tool error, which the assistant can read and correct.
    pub async fn call(
        &self,
        service: Arc<Service>,
        arguments: JsonObject,
        key_is_read_only: bool,
    ) -> CallToolResult {
        if !self.is_allowed(key_is_read_only) {
            return failure(&Problem::read_only_key());
        }
        // Without an answer, the client would wait for ever.
        let ran = AssertUnwindSafe((self.run)(service, arguments)).catch_unwind().await;
        match ran.unwrap_or_else(|_| Err(Error::Internal(anyhow::anyhow!("a tool panicked")))) {
            Ok(json) => {
                let mut result = CallToolResult::success(vec![ContentBlock::text(&json)]);
                result.structured_content = serde_json::from_str(&json).ok();
                result
            }
            Err(error) => failure(&error.into()),
        }
    }
}

/// The problem is text only, because clients check structured content against the answer's schema.
fn failure(problem: &Problem) -> CallToolResult {
    let json = serde_json::to_string(problem).unwrap_or_default();
    CallToolResult::error(vec![ContentBlock::text(json)])
}

fn schema<T: ToSchema>() -> Arc<JsonObject> {
    match api::standalone_schema::<T>() {
        Value::Object(schema) => Arc::new(schema),
        _ => Arc::default(),
    }
}
