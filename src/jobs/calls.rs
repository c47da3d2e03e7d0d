//! One call to a model, and the observations that come of it.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::gate::Slot;
use crate::predict::{AnswerKeys, Draw, ModelSetup};
use crate::providers::retry::{Step, Tries};
use crate::providers::{CallError, Fault, Flaw, Question, Reply, RequestTemplate};
use crate::store::observations::{Observation, Recorded};

/// One attempt at a draw.
pub struct ModelCall {
    pub task: i32,
    pub package: i32,
    pub predictor: i16,
    pub setup: Arc<ModelSetup>,
    pub keys: Arc<AnswerKeys>,
    pub draw: Draw,
    pub attempt: i16,
    pub tries: Tries,
    /// This draw has been asked for before.
    pub is_retry: bool,
}

pub struct FinishedCall {
    pub call: ModelCall,
    pub result: Result<Reply, (CallError, Step)>,
    pub latency: Duration,
    /// Its place among the results that a crash would lose.
    pub unflushed: Option<OwnedSemaphorePermit>,
}

impl ModelCall {
    pub async fn make(
        mut self,
        slot: Slot,
        template: Arc<RequestTemplate>,
        unflushed: Arc<Semaphore>,
    ) -> FinishedCall {
        let setup = &self.setup;
        let question = Question {
            prompt: &self.draw.prompt.text,
            seed: setup.seed(&self.draw, self.attempt),
            max_output_tokens: setup.max_output_tokens(self.draw.prompt.variants.len()),
        };
        let provider = &slot.gate.provider;
        let result = provider.ask(&setup.model, &template, &question).await;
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
        FinishedCall { call: self, result, latency, unflushed }
    }

    pub fn read(&self, reply: &str) -> Result<Vec<f64>, Flaw> {
        self.setup.read(self.draw.prompt.variants.len(), self.draw.draw as usize, reply)
    }

    /// One observation for each variant that the call covers. `first` carries what is particular to
    /// the reply; its cost is not repeated on the others.
    pub fn observations(
        &self,
        scores: &Result<Vec<f64>, Flaw>,
        first: Observation,
    ) -> Vec<Recorded> {
        let model = &self.setup.model;
        let variants = self.draw.prompt.variants.clone();
        let mut reusable_as = (scores.is_ok() && !first.reused)
            .then(|| (self.keys.subject, self.keys.request(&self.setup, &self.draw)));
        let first = Observation {
            package: self.package,
            predictor: self.predictor,
            persona: self.draw.persona,
            draw: self.draw.draw,
            attempt: self.attempt,
            flaw: scores.as_ref().err().copied(),
            model: Some(model.id()),
            temperature: model.temperature.then_some(self.setup.temperature),
            ..first
        };
        let copies = std::iter::repeat_n(first, variants.len());
        let observe = |(index, (variant, mut observation)): (usize, (usize, Observation))| {
            observation.variant = variant as i16;
            observation.score = scores.as_ref().ok().map(|scores| scores[index]);
            if index > 0 {
                (observation.input_tokens, observation.output_tokens, observation.cost_nanos) =
                    (0, 0, 0);
                observation.raw_reply = None;
            }
            Recorded { observation, reusable_as: reusable_as.take() }
        };
        variants.zip(copies).enumerate().map(observe).collect()
    }
}
