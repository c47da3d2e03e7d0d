//! Bringing a stopped job's model settings up to date with the configuration.

use crate::invalid::{Invalid, InvalidKind};
use crate::providers::{Model, Providers};
use crate::store::jobs::{Caps, JobRow, NewSettings};
use crate::store::spec::{Cause, Status};

/// A job keeps the settings that it froze, unless they are what stopped it or it has no answers
/// yet. It always follows a corrected URL, a new price and a larger token cap.
pub fn new_settings(
    job: &JobRow,
    caps: Caps,
    providers: &Providers,
) -> Result<Option<NewSettings>, Invalid> {
    let is_over = matches!(job.status, Status::Succeeded | Status::Failed);
    if is_over || (job.status.is_active() && job.calling_models) {
        return Ok(None);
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
        let same_server = current.endpoint == frozen.endpoint;
        // One server's price says nothing about another's.
        let price = current.price.or(frozen.price.filter(|_| same_server));
        if price != frozen.price {
            let id = frozen.id();
            if price.is_none() && caps.calls.or(job.max_calls).is_none() {
                let message = format!(
                    "is needed, because {id} has no known price at its new base_url, so \
                     a cap in dollars cannot bound it. Or set its prices under [models.\"{id}\"] in \
                     the configuration file"
                );
                return Err(Invalid::new("max_calls", message).of_kind(InvalidKind::UnpricedModel));
            }
            frozen.reprice(price);
            if job.input_tokens > 0 {
                warnings.push(format!(
                    "{name}: {id} was resumed at another price. The calls from before that keep \
                     their cost."
                ));
            }
        }
        if !at_fault && has_answers && same_server {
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
        let earlier_prices = std::mem::take(&mut frozen.earlier_prices);
        *frozen = Model { price, earlier_prices, ..current };
    }
    Ok(Some(NewSettings { spec, warnings }))
}
