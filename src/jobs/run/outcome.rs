//! What a run does with a finished call: store it, ask again, or pause the job.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::Run;
use super::losses::Losses;
use super::streak::Streak;
use crate::jobs::calls::{FinishedCall, ModelCall};
use crate::jobs::gate::Gate;
use crate::jobs::reasons;
use crate::predict::{ATTEMPTS, ModelSetup, answer};
use crate::providers::retry::{Step, Tries};
use crate::providers::{Fault, Flaw, Model, Nanos, Reply, RequestTemplate, Usage};
use crate::store::leases::Funds;
use crate::store::observations::Observation;
use crate::store::spec::{Reason, Status};
use crate::validity::pooling::enough_answers;

/// First attempts that must be unusable in a row before the job pauses.
const UNUSABLE_IN_A_ROW: usize = 20;
/// Some servers bill thinking beyond the token cap. Until a reply has shown how this one bills,
/// calls in flight must fit the budget at this many times their worst cost.
const UNTRIED_MARGIN: Nanos = 32;

/// How one predictor's calls are going.
pub struct PredictorState {
    pub gate: Arc<Gate>,
    pub template: Arc<RequestTemplate>,
    pub in_flight: usize,
    pub losses: Losses,
    /// The last error since the last reply.
    pub last_failure: Option<Reason>,
    /// How many there were.
    failures: usize,
    has_replied: bool,
    /// The predictor has at least this many tasks in the job.
    tasks: usize,
    unusable: Streak,
    last_was_unusable: bool,
    unanswered: Streak,
    /// Raised if a server bills more than the token cap allows.
    least_reserved: Nanos,
}

impl PredictorState {
    pub fn new(gate: Arc<Gate>, setup: &ModelSetup, tasks: usize) -> Self {
        let schema = answer::schema(setup.listwise);
        Self {
            template: Arc::new(gate.provider.template(&setup.model, schema, setup.temperature)),
            gate,
            in_flight: 0,
            losses: Losses::default(),
            last_failure: None,
            failures: 0,
            has_replied: false,
            tasks,
            unusable: Streak::default(),
            last_was_unusable: false,
            unanswered: Streak::default(),
            least_reserved: 0,
        }
    }

    pub fn worst(&self, call: &ModelCall) -> Funds {
        Funds { nanos: call.setup.worst_cost(&call.draw.prompt).max(self.least_reserved), calls: 1 }
    }

    /// Reserves twice the cost of a reply that passed its cap: the next may think for longer still.
    pub fn allow_for(&mut self, model: &Model, overrun: Usage) {
        self.least_reserved = self.least_reserved.max(model.cost(overrun).saturating_mul(2));
    }

    pub fn may_start(&self, worst: Funds, nanos_left: Nanos) -> bool {
        self.has_replied
            || self.in_flight == 0
            || worst.nanos.saturating_mul(UNTRIED_MARGIN * (self.in_flight as Nanos + 1))
                <= nanos_left
    }

    /// Why its calls fail, if that is more than a passing error.
    pub fn failing(&self) -> Option<Reason> {
        self.last_failure.clone().filter(|_| !self.has_replied || self.failures >= 3)
    }
}

impl Run {
    pub(super) fn account_for(&mut self, finished: FinishedCall, reserved: Funds) {
        let FinishedCall { mut call, result, latency, unflushed } = finished;
        self.unflushed.extend(unflushed);
        self.work.calls += 1;
        self.work.retries += i64::from(std::mem::replace(&mut call.is_retry, true));
        let Some(state) = self.predictors.get_mut(&call.predictor) else { return };
        state.in_flight -= 1;
        let (error, step) = match result {
            Ok(reply) => {
                state.unanswered.end();
                (state.last_failure, state.failures, state.has_replied) = (None, 0, true);
                if reply.usage.is_none() {
                    self.work.unconfirmed_nanos += reserved.nanos;
                }
                return self.record(call, reply, latency, reserved);
            }
            Err(failure) => failure,
        };

        tracing::debug!(fault = ?error.fault, message = error.message, "a call failed");
        if error.maybe_billed {
            self.work.unconfirmed_nanos += reserved.nanos;
        }
        if error.fault == Fault::Unavailable {
            state.unanswered.extend(call.task);
        }
        match step {
            Step::Retry(wait) => {
                state.last_failure = Some(reasons::retrying(&call.setup.model, &error));
                state.failures += 1;
                self.delayed.insert(call, wait);
            }
            Step::GiveUp if error.fault == Fault::Rejected || !self.is_outage(&call) => {
                let reply = Reply::turned_down(Flaw::Rejected, error.message);
                self.record(call, reply, latency, reserved);
            }
            Step::GiveUp | Step::Pause => self.pause(reasons::failed(&call.setup.model, &error)),
        }
    }

    /// Whether a call that has used up its tries shows the provider to be down, and not just unable
    /// to answer about this text.
    fn is_outage(&self, call: &ModelCall) -> bool {
        let state = &self.predictors[&call.predictor];
        let unfinished = || self.open.values().filter(|open| open.task.predictor == call.predictor);
        // Near the end too few texts are left to tell by. A text that was never answered may then be
        // at fault itself, and is left out if the job can do without it.
        let must_wait = self.has_one_package || unfinished().any(|open| open.has_answer);
        state.unanswered.is_general(if must_wait { unfinished().count() } else { state.tasks })
    }

    fn record(
        &mut self,
        mut call: ModelCall,
        mut reply: Reply,
        latency: Duration,
        reserved: Funds,
    ) {
        self.answered_at = Instant::now();
        let Some(state) = self.predictors.get_mut(&call.predictor) else { return };
        let scores = reply.flaw.map_or_else(|| call.read(&reply.text), Err);
        let raw_reply = scores.is_err().then(|| state.gate.provider.raw_reply(&reply)).flatten();
        if let Some(raw) = raw_reply.as_ref().filter(|_| reply.text.trim().is_empty()) {
            reply.text.clone_from(raw);
        }
        let (model, usage) = (&call.setup.model, reply.usage.unwrap_or_default());
        let cost_nanos = model.cost(usage);
        let token_cap = call.setup.max_output_tokens(call.draw.prompt.variants.len());
        if cost_nanos > reserved.nanos || usage.output_tokens > token_cap {
            state.allow_for(model, usage);
            self.work.overruns.raise(call.predictor, usage);
        }
        if cost_nanos > reserved.nanos {
            tracing::warn!(model = model.id(), "a reply was billed beyond its token cap");
            self.reservation.overdraw(cost_nanos - reserved.nanos);
        }
        let seed = model.seed.then(|| call.setup.seed(&call.draw, call.attempt));
        self.judge(&call, scores.as_ref().err().copied(), &reply.text);

        let observation = Observation {
            seed,
            reply: Some(reply.text),
            raw_reply,
            model_version: reply.model_version,
            input_tokens: usage.input_tokens as i32,
            output_tokens: usage.output_tokens as i32,
            cost_nanos,
            latency_ms: latency.as_millis() as i32,
            ..Observation::default()
        };
        let observations = call.observations(&scores, observation);
        let covered = observations.len() as i64;
        self.work.observations.extend(observations);
        if scores.is_ok() {
            self.work.done += covered;
            self.open.entry(call.task).and_modify(|open| open.has_answer = true);
        } else if call.attempt + 1 == ATTEMPTS {
            self.work.failed += covered;
        } else {
            (call.attempt, call.tries) = (call.attempt + 1, Tries::default());
            // The model may be broken, so other texts go first, before this draw's attempts are used
            // up. The next usable reply brings it forward, so that its package is soon finished.
            return self.queue.push_back(call);
        }
        self.settle_draw(call.task);
    }

    /// Pauses the job if too many replies are unusable: in a row, or for most packages.
    fn judge(&mut self, call: &ModelCall, flaw: Option<Flaw>, reply: &str) {
        let Some(state) = self.predictors.get_mut(&call.predictor) else { return };
        let after_unusable = std::mem::replace(&mut state.last_was_unusable, flaw.is_some());
        let Some(flaw) = flaw else {
            state.unusable.end();
            if after_unusable {
                let is_due =
                    |other: &ModelCall| other.predictor == call.predictor && other.attempt > 0;
                self.queue.make_contiguous().sort_by_key(|other| !is_due(other));
            }
            return;
        };
        // Retries do not count: they gather on the few texts that a model will not handle.
        if call.attempt == 0 {
            state.unusable.extend(call.task);
        }
        let failed_draw = self.open.get_mut(&call.task).filter(|_| call.attempt + 1 == ATTEMPTS);
        let most_are_lost = failed_draw.is_some_and(|task| {
            task.failed += 1;
            !enough_answers(task.planned - task.failed, task.planned)
                && state.losses.lose(call.package)
        });
        let (model, streak) = (&call.setup.model, state.unusable.len());
        let what = if streak >= UNUSABLE_IN_A_ROW && state.unusable.is_general(state.tasks) {
            format!("{streak} replies in a row from {} were unusable.", model.id())
        } else if most_are_lost {
            format!(
                "So many replies from {} are unusable that most packages cannot be scored: each \
                 variant needs 80% of its answers.",
                model.id()
            )
        } else {
            return;
        };
        self.pause(reasons::unusable(model, &what, flaw, reply, false));
    }

    fn settle_draw(&mut self, id: i32) {
        let Some(open) = self.open.get_mut(&id) else { return };
        open.unsettled -= 1;
        if open.unsettled == 0 {
            if let Some(state) = self.predictors.get_mut(&open.task.predictor) {
                state.losses.finish_task(open.task.package);
            }
            self.open.remove(&id);
            self.work.finished_tasks.push(id);
        }
    }

    fn pause(&mut self, reason: Reason) {
        if !std::mem::replace(&mut self.stopping, true) {
            self.work.stop = Some((Status::Paused, Some(reason)));
        }
    }
}
