//! The one place that decides whether a failed call is made again, and when.

use std::time::Duration;

use super::{CallError, Fault};

/// Tries of one request through server errors and time-outs.
const TRIES: u32 = 6;
/// Rate limits usually end, so they get more tries. After the last, the job is paused.
const RATE_LIMITED_TRIES: u32 = 30;
/// A longer wait is treated as a spent quota.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);

#[derive(Debug, PartialEq)]
pub enum Step {
    Retry(Duration),
    /// This request is hopeless, but others may not be.
    GiveUp,
    /// No request will succeed until someone acts.
    Pause,
}

/// How often one request has failed, by cause.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tries {
    failed: u32,
    rate_limited: u32,
}

impl Tries {
    pub fn after(&mut self, error: &CallError) -> Step {
        let (count, most, after_last) = match error.fault {
            Fault::BadKey
            | Fault::Barred
            | Fault::UnknownModel
            | Fault::QuotaSpent
            | Fault::SettingRefused => return Step::Pause,
            Fault::Rejected => return Step::GiveUp,
            _ if error.wait > Some(LONGEST_WAIT) => return Step::Pause,
            Fault::RateLimited => (&mut self.rate_limited, RATE_LIMITED_TRIES, Step::Pause),
            Fault::Unavailable => (&mut self.failed, TRIES, Step::GiveUp),
        };
        *count += 1;
        if *count >= most {
            return after_last;
        }
        // Jitter keeps calls that failed together from coming back together.
        let backoff =
            (0.25 * 2f64.powi(*count as i32 - 1)).min(30.0) * rand::random_range(0.5..1.0);
        let hinted = error.wait.map(|wait| wait.mul_f64(rand::random_range(1.0..1.1)));
        let backoff = Duration::from_secs_f64(backoff);
        Step::Retry(hinted.map_or(backoff, |hinted| hinted.max(backoff / 8)))
    }
}
