//! What a job says about a model that fails it.

use std::time::Duration;

use chrono::Utc;

use crate::providers::{CallError, Fault, Flaw, Model};
use crate::store::spec::{Cause, Reason};

/// For a job that pauses on this error.
pub fn failed(model: &Model, error: &CallError) -> Reason {
    let (cause, what) = match error.fault {
        Fault::BadKey => (Cause::BadKey, "refused the key"),
        Fault::Barred => (Cause::Barred, "is not served to this region or account"),
        Fault::SettingRefused => (Cause::SettingRefused, "refused a setting"),
        Fault::UnknownModel => (Cause::UnknownModel, "is not known to its provider"),
        Fault::QuotaSpent => (Cause::QuotaSpent, "has no quota or credit left"),
        Fault::RateLimited => (Cause::QuotaSpent, "stays rate limited"),
        Fault::Unavailable | Fault::Rejected => (Cause::ProviderUnavailable, "keeps failing"),
    };
    let reason = Reason::new(cause, about(model, what, error));
    match &error.advice {
        Some(advice) => reason.with_setting(advice),
        None => reason,
    }
}

/// For a job that will try again after this error.
pub fn retrying(model: &Model, error: &CallError) -> Reason {
    let mut reason = if error.fault == Fault::RateLimited {
        Reason::waiting(Cause::RateLimited, about(model, "is rate limited", error))
    } else {
        Reason::waiting(Cause::ProviderUnavailable, about(model, "is not answering", error))
    };
    if let Some(wait) = error.wait.filter(|wait| !wait.is_zero()) {
        reason.message += &format!(" {}", asked_to_wait(wait));
    }
    reason
}

/// Says when a wait that starts now will end.
pub fn asked_to_wait(wait: Duration) -> String {
    format!("It has asked for a wait until {}.", (Utc::now() + wait).format("%Y-%m-%dT%H:%M:%SZ"))
}

fn about(model: &Model, what: &str, error: &CallError) -> String {
    format!("{} {what}: {}.", model.id(), error.message.trim_end_matches('.'))
}

/// Says `what` went wrong, and quotes the last unusable reply. `is_over` is for a job that has ended.
pub fn unusable(model: &Model, what: &str, flaw: Flaw, reply: &str, is_over: bool) -> Reason {
    let reply = &reply[..reply.floor_char_boundary(600)];
    let reason =
        Reason::new(Cause::UnusableReplies, format!("{what} The last was {flaw}: {reply}"));
    let (cap, id) = (model.max_output_tokens, model.id());
    let larger_cap = format!("Set `max_output_tokens` above {cap} under [models.\"{id}\"]");
    let fix = match (flaw, is_over) {
        (Flaw::CutOff, false) => return reason.with_setting(&larger_cap),
        (_, false) => return reason,
        (Flaw::CutOff, true) => format!("{larger_cap}, restart the service, and ask again."),
        (_, true) => "Ask again with other texts, another prompt or another model.".to_owned(),
    };
    Reason { fix, ..reason }
}

/// For a job that this process cannot work on. `has_name` is whether it has a provider so named.
pub fn no_provider(model: &Model, has_name: bool) -> Reason {
    let provider = &model.provider;
    let (lack, fix) = if has_name {
        (
            format!("this one has another base_url for {provider:?} than the job was made with"),
            "Resume the job to move it to the present base_url.".to_owned(),
        )
    } else {
        (
            format!("this one has no provider {provider:?}"),
            format!(
                "Configure {provider:?} or set its key, and restart; or start a worker that has it."
            ),
        )
    };
    let message = format!("No process is making its calls to {}, and {lack}.", model.id());
    Reason { fix, ..Reason::new(Cause::NoWorker, message) }
}
