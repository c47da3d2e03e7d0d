//! A job's last task, which decides how it ends.

use futures_util::future::BoxFuture;
use uuid::Uuid;

use super::compute::{Context, Halt};
use super::reasons;
use crate::invalid::excerpt;
use crate::predict::Predictor;
use crate::store::leases::Work;
use crate::store::spec::{JobKind, Reason, Status};

/// The service owns the shape of a ranking, so the workers are given this.
pub trait CompleteRanking: Send + Sync {
    /// The ranking, as JSON, of a job in which every variant has enough answers.
    fn complete(&self, job_id: Uuid) -> BoxFuture<'_, Result<String, Halt>>;
}

/// The status is stored in the same transaction as the result, so the two always agree.
pub async fn complete(context: &Context, rankings: &dyn CompleteRanking) -> Result<Work, Halt> {
    let job = &context.job;
    let mut unscored = Vec::new();
    if job.failed > 0 && job.calls > 0 {
        for (index, predictor) in (0..).zip(&job.spec.predictors) {
            if !context.resources.store.has_scored_package(job.id, index).await? {
                unscored.push((predictor, why_unscored(context, index, predictor).await?));
            }
        }
    }
    if unscored.len() == job.spec.predictors.len()
        && let Some(reason) = unscored.iter().find_map(|(_, reason)| reason.clone())
    {
        return Ok(Work { stop: Some((Status::Failed, Some(reason))), ..Work::default() });
    }
    let warning = |(predictor, reason): (&Predictor, Option<Reason>)| {
        Some(format!("{}: {}", predictor.name, reason?.message))
    };
    Ok(Work {
        warnings: unscored.into_iter().filter_map(warning).collect(),
        ranking: match job.kind {
            JobKind::Ranking => Some(rankings.complete(job.id).await?),
            JobKind::Evaluation | JobKind::Training => None,
        },
        stop: Some((Status::Succeeded, None)),
        ..Work::default()
    })
}

/// Names the texts of the first package that a model left short of answers, and what it said.
async fn why_unscored(
    context: &Context,
    index: i16,
    predictor: &Predictor,
) -> Result<Option<Reason>, Halt> {
    let Some(setup) = predictor.model_setup() else { return Ok(None) };
    let short = context.resources.store.short_variants(context.job.id, 0, index).await?;
    let (Some(first), Some(package)) = (short.first(), context.packages(&(0..1)).await?.pop())
    else {
        return Ok(None);
    };
    let texts = short.iter().filter_map(|short| package.variants.get(short.variant as usize));
    let texts: Vec<_> = texts.map(|variant| excerpt(&variant.text)).collect();
    let outcome = match context.job.kind {
        JobKind::Ranking => "There is no ranking",
        JobKind::Evaluation | JobKind::Training => "No package could be scored. In the first",
    };
    let what = format!(
        "{outcome}: fewer than 80% of the replies from {} about {} were usable.",
        setup.model.id(),
        texts.join(" and ")
    );
    Ok(Some(reasons::unusable(&setup.model, &what, first.flaw, &first.reply, true)))
}
