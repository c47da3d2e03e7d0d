//! The task that trains a ranker.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::compute::{Context, Halt};
use crate::blocking;
use crate::ranker::{self, Lessons, TrainError};
use crate::store::leases::Work;
use crate::store::rankers::Trained;
use crate::store::spec::{Cause, Reason, Status};
use crate::store::tasks::TrainTask;

pub async fn perform(context: &Context, task: &TrainTask) -> Result<Work, Halt> {
    let packages = context.packages(&task.packages).await?;
    let encoder = context.resources.store.training_encoder(context.job.id).await?;
    // The ranker has been deleted, and its job with it.
    let encoder = encoder.ok_or(Halt::Interrupted)?;
    let (prior, scorer) =
        (context.resources.ranker(None, encoder).await?, context.scorer(encoder).await?);
    let job = &context.job;
    let min_impressions = job.spec.dataset.as_ref().map_or(1, |source| source.min_impressions);
    let outcome_name = job.spec.dataset.as_ref().and_then(|source| source.outcome_name.clone());
    let lessons = Lessons { packages, pairs: Vec::new(), outcome_name };
    let (total, progress, stop) = (job.total, Arc::clone(&context.progress), context.stop.clone());
    let proceed = move |share: f64| {
        progress.store((share * total as f64) as i64, Ordering::Relaxed);
        !stop.is_cancelled()
    };
    blocking(move || {
        match ranker::train(&lessons, min_impressions, Some(prior), &scorer, &proceed) {
            Ok((ranker, validity)) => {
                let trained =
                    Trained { file: ranker.to_bytes(), hash: ranker.hash().to_owned(), validity };
                Ok(Work { trained: Some(trained), ..Work::default() })
            }
            Err(TrainError::Interrupted) => Err(Halt::Interrupted),
            Err(error) => {
                Err(Halt::Job(Status::Failed, Reason::new(Cause::CannotTrain, error.to_string())))
            }
        }
    })
    .await
}
