//! What a run that is getting no answers is waiting for.

use std::time::Duration;

use super::Run;
use crate::jobs::reasons;
use crate::store::spec::{Cause, Reason};

/// How long a run goes without an answer before it says why: if calls are failing, and if not.
const AFTER_FAILING: Duration = Duration::from_secs(1);
const AFTER_SILENCE: Duration = Duration::from_secs(4);

impl Run {
    pub(super) fn waiting(&self) -> Option<Reason> {
        let silence = self.answered_at.elapsed();
        if silence < AFTER_FAILING || self.stopping {
            return None;
        }
        if let Some(reason) = self.predictors.values().find_map(|state| state.last_failure.clone())
        {
            return Some(reason);
        }
        let model = |predictor: &i16| self.preparer.setups[predictor].model.id();
        let calling = self.predictors.iter().find(|(_, state)| state.in_flight > 0);
        let next = self.queue.front().map(|call| (call, &self.predictors[&call.predictor]));
        let (cause, message) = match (calling, next) {
            (None, Some((call, state))) if !state.gate.cool_down_left().is_zero() => (
                Cause::RateLimited,
                format!(
                    "{} is rate limited. {}",
                    model(&call.predictor),
                    reasons::asked_to_wait(state.gate.cool_down_left())
                ),
            ),
            _ if silence < AFTER_SILENCE => return None,
            (Some((predictor, state)), _) => (
                Cause::ProviderUnavailable,
                format!(
                    "{} has given no answer for {} s, with {} calls in flight.",
                    model(predictor),
                    silence.as_secs(),
                    state.in_flight
                ),
            ),
            (None, Some((call, state))) if !self.reservation.affords(state.worst(call)) => {
                (Cause::Busy, "Other workers have reserved the rest of its budget.".to_owned())
            }
            (None, Some((call, _))) => (
                Cause::Busy,
                format!(
                    "Its calls to {} wait their turn under the provider's max_concurrency and \
                     requests_per_minute.",
                    model(&call.predictor)
                ),
            ),
            (None, None) => return None,
        };
        Some(Reason::waiting(cause, message))
    }
}
