//! What a job still needs to finish, judged by its calls so far.

use crate::predict::Predictor;
use crate::providers::{Nanos, Price};
use crate::store::jobs::JobRow;
use crate::store::spec::Status;

pub struct Remainder {
    /// Without retries.
    pub calls: i64,
    /// Unknown before the first reply with a cost, and for a model with no known price.
    pub cost: Option<Nanos>,
}

/// None for a job that is over.
pub fn of(job: &JobRow) -> Option<Remainder> {
    if matches!(job.status, Status::Succeeded | Status::Failed) {
        return None;
    }
    let setups = || job.spec.predictors.iter().filter_map(Predictor::model_setup);
    let unsettled = (job.total - job.done - job.failed) as f64;
    let calls = (unsettled * calls_per_observation(job)).round() as i64;
    let cost = if setups().all(|setup| setup.model.price == Some(Price::default())) {
        Some(0)
    } else {
        let spent = (job.cost_nanos + job.unconfirmed_nanos) as f64;
        let is_known = spent > 0.0 && setups().all(|setup| setup.model.price.is_some());
        // What retries cost is spread over the first tries.
        is_known.then(|| (spent / (job.calls - job.retries).max(1) as f64 * calls as f64) as Nanos)
    };
    Some(Remainder { calls, cost })
}

/// Predictors that need no model finish first, so they are left out. It is below 1 where one call
/// scores a whole package.
fn calls_per_observation(job: &JobRow) -> f64 {
    let (mut singly, mut together, mut free) = (0.0, 0.0, 0.0);
    for predictor in &job.spec.predictors {
        match predictor.model_setup() {
            Some(setup) if setup.listwise => together += setup.draws as f64,
            Some(setup) => singly += (setup.voices() * setup.draws) as f64,
            None => free += 1.0,
        }
    }
    let per_variant = singly + together + free;
    let package_size = job.total as f64 / (job.spec.planned_packages as f64 * per_variant);
    (singly + together / package_size.max(1.0)) / f64::max(singly + together, 1.0)
}
