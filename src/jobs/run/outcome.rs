//! What a run does with a finished call: store it, ask again, or pause the job.

use std::sync::Arc;
use std::time::Duration;

use super::Run;
use crate::invalid::excerpt;
use crate::jobs::calls::{Call, Made};
use crate::jobs::gate::Gate;
use crate::jobs::streak::Streak;
use crate::predict::ATTEMPTS;
use crate::providers::retry::{Step, Tries};
use crate::providers::{CallError, Fault, Flaw, Nanos, Reply};
use crate::store::leases::Funds;
use crate::store::observations::Observation;
use crate::store::spec::{Cause, Reason};

/// First attempts that must be unusable in a row before the job pauses.
const UNUSABLE_IN_A_ROW: usize = 20;

/// How one predictor's calls are going.
pub struct Lane {
    pub gate: Arc<Gate>,
    /// The predictor has at least this many tasks in the job.
    tasks: usize,
    unusable: Streak,
    last_was_unusable: bool,
    unanswered: Streak,
    /// Raised if a server bills more than the token cap allows.
    dearest: Nanos,
}

impl Lane {
    pub fn new(gate: Arc<Gate>, tasks: usize) -> Self {
        Self {
            gate,
            tasks,
            unusable: Streak::default(),
            last_was_unusable: false,
            unanswered: Streak::default(),
            dearest: 0,
        }
    }

    pub fn worst(&self, call: &Call) -> Funds {
        Funds { nanos: call.asking.worst_cost(&call.draw.script).max(self.dearest), calls: 1 }
    }
}

impl Run {
    pub(super) fn account_for(&mut self, made: Made, reserved: Funds) {
        let Made { mut call, result, latency, unflushed } = made;
        self.unflushed.extend(unflushed);
        self.work.calls += 1;
        self.work.retries += i64::from(std::mem::replace(&mut call.is_retry, true));
        let Some(lane) = self.lanes.get_mut(&call.predictor) else { return };
        let (error, step) = match result {
            Ok(reply) => {
                lane.unanswered.end();
                if reply.usage.is_none() {
                    self.work.unconfirmed_nanos += reserved.nanos;
                }
                return self.record(call, reply, latency);
            }
            Err(failure) => failure,
        };

        tracing::debug!(fault = ?error.fault, message = error.message, "a call failed");
        if error.maybe_billed {
            self.work.unconfirmed_nanos += reserved.nanos;
        }
        if error.fault == Fault::Unavailable {
            lane.unanswered.extend(call.task);
        }
        let outage = error.fault != Fault::Rejected && lane.unanswered.is_general(lane.tasks);
        match step {
            Step::Retry(wait) => _ = self.delayed.insert(call, wait),
            Step::GiveUp if !outage => {
                self.record(call, Reply::turned_down(Flaw::Rejected, error.message), latency);
            }
            Step::GiveUp | Step::Pause => self.pause(reason_for(&call, &error)),
        }
    }

    fn record(&mut self, mut call: Call, reply: Reply, latency: Duration) {
        let Some(lane) = self.lanes.get_mut(&call.predictor) else { return };
        let asking = Arc::clone(&call.asking);
        let scores = reply.flaw.map_or_else(|| call.read(&reply.text), Err);
        let usage = reply.usage.unwrap_or_default();
        let cost_nanos = asking.model.cost(usage);
        if cost_nanos > lane.worst(&call).nanos {
            tracing::warn!(model = asking.model.id(), "a reply was billed beyond its token cap");
            lane.dearest = cost_nanos;
        }
        // Retries do not count: they gather on the few texts that a model will not handle.
        match scores {
            Ok(_) => lane.unusable.end(),
            Err(_) if call.attempt == 0 => lane.unusable.extend(call.task),
            Err(_) => {}
        }
        if std::mem::replace(&mut lane.last_was_unusable, scores.is_err()) && scores.is_ok() {
            let is_due = |other: &Call| other.predictor == call.predictor && other.attempt > 0;
            self.queue.make_contiguous().sort_by_key(|other| !is_due(other));
        }
        let streak = lane.unusable.len();
        if let Err(flaw) = scores
            && streak >= UNUSABLE_IN_A_ROW
            && lane.unusable.is_general(lane.tasks)
        {
            let (model, last) = (
                asking.model.id(),
                if flaw == Flaw::Rejected { reply.text.clone() } else { excerpt(&reply.text) },
            );
            let message = format!(
                "{streak} replies in a row from {model} were unusable. The last was {flaw}: {last}"
            );
            self.pause(Reason::new(Cause::UnusableReplies, message));
        }

        let observation = Observation {
            seed: asking.model.seed.then(|| asking.seed(&call.draw, call.attempt)),
            reply: Some(reply.text),
            model_version: reply.model_version,
            input_tokens: usage.input_tokens as i32,
            output_tokens: usage.output_tokens as i32,
            cost_nanos,
            latency_ms: latency.as_millis() as i32,
            ..Observation::default()
        };
        let observations =
            call.observations(&scores, observation, Some(asking.request_key(&call.draw)));
        let covered = observations.len() as i64;
        self.work.observations.extend(observations);
        if scores.is_ok() {
            self.work.done += covered;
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

    fn settle_draw(&mut self, task: i32) {
        let Some(left) = self.open.get_mut(&task) else { return };
        *left -= 1;
        if *left == 0 {
            self.open.remove(&task);
            self.work.finished_tasks.push(task);
        }
    }

    fn pause(&mut self, reason: Reason) {
        if !std::mem::replace(&mut self.stopping, true) {
            self.work.pause = Some(reason);
        }
    }
}

fn reason_for(call: &Call, error: &CallError) -> Reason {
    let (cause, what) = match error.fault {
        Fault::BadKey => (Cause::BadKey, "refused the key"),
        Fault::Barred => (Cause::Barred, "is not served to this region or account"),
        Fault::SettingRefused => (Cause::SettingRefused, "refused a setting"),
        Fault::UnknownModel => (Cause::UnknownModel, "is not known to its provider"),
        Fault::QuotaSpent => (Cause::QuotaSpent, "has no quota or credit left"),
        Fault::RateLimited => (Cause::QuotaSpent, "stays rate limited"),
        Fault::Unavailable | Fault::Rejected => (Cause::ProviderUnavailable, "keeps failing"),
    };
    let reason =
        Reason::new(cause, format!("{} {what}: {}", call.asking.model.id(), error.message));
    match &error.advice {
        Some(advice) => reason.with_setting(advice),
        None => reason,
    }
}
