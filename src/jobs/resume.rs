//! Bringing a stopped job's model settings up to date with the configuration.

use crate::providers::{Model, Providers};
use crate::store::jobs::{JobRow, NewSettings};
use crate::store::spec::Cause;

/// A job keeps the settings that it froze, unless they are what stopped it or it has no answers
/// yet. It always follows a corrected URL and a larger token cap.
pub fn new_settings(job: &JobRow, providers: &Providers) -> Option<NewSettings> {
    if job.status.is_active() && job.calling_models {
        return None;
    }
    let cause = job.reason.as_ref().map(|reason| reason.code);
    let at_fault = matches!(cause, Some(Cause::SettingRefused | Cause::UnusableReplies));
    let has_answers = job.input_tokens > 0 || job.reused > 0 || job.unconfirmed_nanos > 0;
    let (mut spec, mut warnings) = (job.spec.0.clone(), Vec::new());
    for predictor in &mut spec.predictors {
        let name = predictor.name.clone();
        let Some(setup) = predictor.model_setup_mut() else { continue };
        let frozen = &mut setup.model;
        let Ok(current) = providers.model(&frozen.id()) else { continue };
        if !at_fault && has_answers && current.endpoint == frozen.endpoint {
            frozen.max_output_tokens = frozen.max_output_tokens.max(current.max_output_tokens);
            continue;
        }
        if job.done > 0 && has_answers && !current.answers_like(frozen) {
            warnings.push(format!(
                "{name}: {} was resumed with another URL or other settings. The answers from \
                 before that are kept.",
                frozen.id()
            ));
        }
        // Costs that are stored must still follow from the spec's price.
        let price = current.price.filter(|_| job.input_tokens == 0).or(frozen.price);
        *frozen = Model { price, ..current };
    }
    Some(NewSettings { spec, warnings })
}
