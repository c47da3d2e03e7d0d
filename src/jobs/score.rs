//! The task that scores packages with a ranker, a column or length.

use std::sync::Arc;

use super::compute::{Context, Halt};
use super::{plan, split};
use crate::blocking;
use crate::corpus::{Package, Variant};
use crate::predict::{FrozenRanker, Method, Scoring};
use crate::providers::Flaw;
use crate::ranker::{self, Heads, Priority, Ranker, Scorer};
use crate::store::leases::Work;
use crate::store::observations::{Observation, Recorded};
use crate::store::spec::{Cause, Reason, Status};
use crate::store::tasks::ScoreTask;

/// For each package, for each variant.
type Scores = Vec<Vec<Result<f64, Flaw>>>;

pub async fn perform(context: &Context, task: &ScoreTask) -> Result<Work, Halt> {
    let packages = context.packages(&task.packages).await?;
    let predictors = &context.job.spec.predictors;
    let predictor = &predictors[task.predictor as usize];
    let each = |score: &dyn Fn(&Variant) -> Result<f64, Flaw>| {
        observed(task, packages.iter().map(|p| p.variants.iter().map(score).collect()).collect())
    };
    let ranker = match predictor.method.scoring() {
        Scoring::Ranker(frozen) => {
            match context
                .resources
                .ranker(frozen.ranker_id, frozen.encoder)
                .await
                .map_err(Halt::from)
            {
                Ok(ranker) if ranker.hash() != frozen.ranker_hash => {
                    start_over(context, task.predictor, ranker).await.and(Err(Halt::Interrupted))
                }
                found => found,
            }
        }
        Scoring::Direct(direct) => return Ok(each(&|variant| direct.of(variant))),
        Scoring::Model(_) => {
            return Err(Halt::Internal(anyhow::anyhow!("a model's predictor has a scoring task")));
        }
    };
    match ranker {
        Ok(ranker) => {
            let (scorer, heads) =
                (context.scorer(ranker.encoder()).await?, task.heads.clone().unwrap_or_default());
            let scores = blocking(move || out_of_fold(&ranker, &scorer, &packages, &heads)).await;
            Ok(observed(task, scores))
        }
        // The other predictors go on, since they may have been paid for.
        Err(Halt::Job(_, reason)) if predictors.len() > 1 => {
            let warning = format!(
                "{}: {}. Packages that it had not yet scored are left out. A new job scores \
                 them, and takes this one's answers at no cost.",
                predictor.name,
                reason.message.trim_end_matches('.')
            );
            Ok(Work { warnings: vec![warning], ..each(&|_| Err(Flaw::RankerGone)) })
        }
        Err(halt) => Err(halt),
    }
}

/// Moves the predictor to the built-in ranker of this version. The heads that were planned as unseen
/// belong to the other ranker, so its tasks are planned again.
async fn start_over(context: &Context, index: i16, ranker: Arc<Ranker>) -> Result<(), Halt> {
    let (job, at) = (&context.job, index as usize);
    let warning = format!(
        "{}: the built-in ranker has changed since the job was made, so {} scored every package.",
        job.spec.predictors[at].name,
        ranker.hash()
    );
    // Processes of two versions would otherwise take turns at this for ever.
    if job.warnings.contains(&warning) {
        let message = "The built-in ranker differs between this job's workers.";
        return Err(Halt::Job(Status::Failed, Reason::new(Cause::RankerGone, message)));
    }
    let method = Method::Ranker(FrozenRanker::built_in(&ranker));
    let packages = context.packages(&(0..i32::MAX)).await?;
    let unseen = blocking(move || ranker.unseen_heads(&packages)).await;
    let heads: Vec<_> = unseen.iter().map(|heads| heads.bits()).collect();
    let planned = plan::packages_observed(&job.spec, &job.spec.predictors[at], heads.len());
    let tasks = (0..planned).filter_map(|first| split::scoring(at, first, planned, Some(&heads)));
    let tasks: Vec<_> = tasks.collect();
    context.resources.store.replace_predictor(job.id, index, method, &tasks, warning).await?;
    Ok(())
}

fn out_of_fold(ranker: &Ranker, scorer: &Scorer, packages: &[Package], heads: &[i64]) -> Scores {
    let texts: Vec<&str> = packages.iter().flat_map(Package::texts).collect();
    let mut views = scorer.views(ranker, &texts, Priority::Bulk).into_iter();
    let package = |(package, &heads): (&Package, &i64)| {
        let score = |view: Result<ranker::View, _>| {
            let view = view.map_err(|_| Flaw::TooLong)?;
            ranker.score(&view, Heads::from_bits(heads)).ok_or(Flaw::SeenInTraining)
        };
        views.by_ref().take(package.variants.len()).map(score).collect()
    };
    packages.iter().zip(heads).map(package).collect()
}

fn observed(task: &ScoreTask, scores: Scores) -> Work {
    let mut work = Work::default();
    for (package, scores) in task.packages.clone().zip(scores) {
        for (variant, score) in (0..).zip(scores) {
            *(if score.is_ok() { &mut work.done } else { &mut work.failed }) += 1;
            let (predictor, score, flaw) = (task.predictor, score.ok(), score.err());
            let observation =
                Observation { package, predictor, variant, score, flaw, ..Observation::default() };
            work.observations.push(Recorded { observation, reusable_as: None });
        }
    }
    work
}
