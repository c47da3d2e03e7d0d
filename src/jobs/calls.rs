//! One call to a model, and the observations that come of it.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use uuid::Uuid;

use super::gate::Slot;
use crate::predict::{Draw, ModelSetup, answer};
use crate::providers::retry::{Step, Tries};
use crate::providers::{CallError, Fault, Flaw, Question, Reply};
use crate::store::observations::{Observation, Recorded};

pub struct Call {
    pub task: i32,
    pub package: i32,
    pub predictor: i16,
    pub asking: Arc<ModelSetup>,
    pub subject: i64,
    pub draw: Draw,
    pub attempt: i16,
    pub tries: Tries,
    /// This draw has been asked for before.
    pub is_retry: bool,
}

pub struct Made {
    pub call: Call,
    pub result: Result<Reply, (CallError, Step)>,
    pub latency: Duration,
    /// Its place among the results that a crash would lose.
    pub unflushed: Option<OwnedSemaphorePermit>,
}

impl Call {
    pub async fn make(mut self, slot: Slot, unflushed: Arc<Semaphore>) -> Made {
        let asking = &self.asking;
        let question = Question {
            prompt: &self.draw.script.text,
            schema: &answer::schema(asking.listwise),
            temperature: asking.temperature,
            seed: asking.seed(&self.draw, self.attempt),
            max_output_tokens: asking.max_output_tokens(self.draw.script.variants.len()),
        };
        let provider = &slot.gate.provider;
        let result = provider.ask(&asking.model, &question).await;
        let latency = slot.since.elapsed();
        let result = result.map_err(|error| {
            let step = self.tries.after(&error);
            (error, step)
        });
        match &result {
            Ok(_) => slot.answered(),
            Err((CallError { fault: Fault::RateLimited, wait, .. }, Step::Retry(_))) => {
                slot.rate_limited(*wait).await;
            }
            Err(_) => {}
        }
        let outcome = if result.is_ok() { "answered" } else { "failed" };
        metrics::counter!("copycast_model_calls_total", "provider" => provider.name.clone(), "outcome" => outcome).increment(1);
        // The slot is kept until there is room, so that calls slow down when the database does.
        let unflushed = unflushed.acquire_owned().await.ok();
        Made { call: self, result, latency, unflushed }
    }

    pub fn read(&self, reply: &str) -> Result<Vec<f64>, Flaw> {
        self.asking.read(self.draw.script.variants.len(), self.draw.draw as usize, reply)
    }

    /// One observation for each variant that the call covers. `first` carries what is particular to
    /// the reply; its cost is not repeated on the others.
    pub fn observations(
        &self,
        scores: &Result<Vec<f64>, Flaw>,
        first: Observation,
        request_key: Option<Uuid>,
    ) -> Vec<Recorded> {
        let model = &self.asking.model;
        let variants = self.draw.script.variants.clone();
        let first = Observation {
            package: self.package,
            predictor: self.predictor,
            persona: self.draw.persona,
            draw: self.draw.draw,
            attempt: self.attempt,
            flaw: scores.as_ref().err().copied(),
            model: Some(model.id()),
            temperature: model.temperature.then_some(self.asking.temperature),
            ..first
        };
        let copies = std::iter::repeat_n(first, variants.len());
        let observe = |(index, (variant, mut observation)): (usize, (usize, Observation))| {
            observation.variant = variant as i16;
            observation.score = scores.as_ref().ok().map(|scores| scores[index]);
            if index > 0 {
                (observation.input_tokens, observation.output_tokens, observation.cost_nanos) =
                    (0, 0, 0);
            }
            let reusable = request_key.filter(|_| index == 0 && scores.is_ok());
            Recorded { observation, reusable_as: reusable.map(|key| (self.subject, key)) }
        };
        variants.zip(copies).enumerate().map(observe).collect()
    }
}
