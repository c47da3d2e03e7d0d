//! Taking in counts. Posts that arrive together share one transaction, and each is answered only
//! once that has committed.

use std::collections::HashMap;

use serde::Deserialize;
use tokio::sync::{mpsc, oneshot};
use utoipa::ToSchema;
use uuid::Uuid;

use super::document::Experiment;
use super::save_endings;
use crate::bounded;
use crate::corpus::Counts;
use crate::invalid::Invalid;
use crate::limits;
use crate::service::{Error, Result, Service, check_repeat};
use crate::store::Store;
use crate::store::experiments::StoredExperiment;
use crate::store::idempotency::{Earlier, Idempotency};

const MOST_POSTS_AT_ONCE: usize = 256;

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"variants": [{"index": 0, "impressions": 520, "clicks": 14}, {"index": 1, "impressions": 480, "clicks": 21}]})))]
pub struct CountsRequest {
    /// What is new since your last post. A variant with nothing new can be left out.
    #[schema(min_items = 1, max_items = 100)]
    pub variants: Vec<NewCounts>,
    /// The `period` whose shares they were shown by. Send it if clicks or posts can lag behind the
    /// shares. Defaults to the current one.
    pub period: Option<usize>,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCounts {
    pub index: usize,
    #[schema(value_type = bounded::Count)]
    pub impressions: u64,
    /// They may belong to impressions that were posted earlier.
    #[schema(value_type = bounded::Count)]
    pub clicks: u64,
}

struct Post {
    experiment_id: Uuid,
    increments: Vec<(usize, Counts)>,
    period: Option<usize>,
    idempotency: Option<Idempotency>,
}

type Waiting = (Post, oneshot::Sender<Result<StoredExperiment>>);

/// Sends posts to the one task in this process that stores counts.
pub(in crate::service) struct CountsWriter(mpsc::Sender<Waiting>);

impl CountsWriter {
    pub fn start(store: Store) -> Self {
        let (sender, mut receiver) = mpsc::channel::<Waiting>(limits::REQUESTS_IN_FLIGHT);
        tokio::spawn(async move {
            let mut waiting = Vec::new();
            while receiver.recv_many(&mut waiting, MOST_POSTS_AT_ONCE).await > 0 {
                // In a task of its own, so that a panic costs only these posts.
                _ = tokio::spawn(answer(store.clone(), std::mem::take(&mut waiting))).await;
            }
        });
        Self(sender)
    }
}

async fn answer(store: Store, waiting: Vec<Waiting>) {
    let (posts, senders): (Vec<_>, Vec<_>) = waiting.into_iter().unzip();
    match write(&store, &posts).await {
        Ok(results) => {
            senders.into_iter().zip(results).for_each(|(sender, result)| _ = sender.send(result))
        }
        // The error cannot be cloned, so the first post gets it and the others get `Busy`. Nothing
        // is retried here: the transaction may have committed, and counts would then be doubled.
        Err(error) => {
            tracing::warn!(%error, "counts could not be stored");
            senders
                .into_iter()
                .take(1)
                .zip([error])
                .for_each(|(sender, error)| _ = sender.send(Err(error)));
        }
    }
}

async fn write(store: &Store, posts: &[Post]) -> Result<Vec<Result<StoredExperiment>>> {
    let ids: Vec<_> = posts.iter().map(|post| post.experiment_id).collect();
    let keys: Vec<_> =
        posts.iter().filter_map(|post| Some(post.idempotency.as_ref()?.key.as_str())).collect();
    let mut locked = store.lock_experiments(&ids).await?;
    let mut earlier = locked.earlier_requests(&keys).await?;

    let (mut used, mut applied) = (Vec::new(), Vec::new());
    for post in posts {
        let is_new = apply(post, &mut locked.experiments, &mut earlier);
        if let (Ok(true), Some(sent)) = (&is_new, &post.idempotency) {
            used.push((post.experiment_id, sent));
        }
        applied.push(is_new);
    }
    locked.use_keys(&used).await?;
    save_endings(&mut locked).await?;
    let experiments = locked.commit().await?;
    let results = posts.iter().zip(applied);
    Ok(results
        .map(|(post, applied)| applied.map(|_| experiments[&post.experiment_id].clone()))
        .collect())
}

/// Returns false for a repeat, which changes nothing.
fn apply(
    post: &Post,
    experiments: &mut HashMap<Uuid, StoredExperiment>,
    earlier: &mut HashMap<String, Earlier>,
) -> Result<bool> {
    let experiment =
        experiments.get_mut(&post.experiment_id).ok_or(Error::NotFound("experiment"))?;
    if let Some(sent) = &post.idempotency
        && let Some(earlier) = earlier.get(&sent.key)
    {
        check_repeat(earlier, sent)?;
        return Ok(false);
    }
    experiment.test.add(&post.increments, post.period)?;
    if !experiment.test.has_partial_late_clicks(&post.increments) {
        experiment.test.advance();
    }
    if let Some(Idempotency { key, request_hash }) = post.idempotency.clone() {
        earlier.insert(key, Earlier { request_hash, resource_id: experiment.id });
    }
    Ok(true)
}

impl Service {
    /// Counts that come after the end are kept, and change neither the decision nor the dataset.
    pub async fn post_counts(
        &self,
        experiment_id: Uuid,
        request: CountsRequest,
        idempotency: Option<Idempotency>,
    ) -> Result<Experiment> {
        if !(1..=limits::VARIANTS).contains(&request.variants.len()) {
            let message = format!("must hold the counts of 1 to {} variants", limits::VARIANTS);
            return Err(Invalid::new("variants", message).into());
        }
        let increment =
            |NewCounts { index, impressions, clicks }| (index, Counts { impressions, clicks });
        let increments = request.variants.into_iter().map(increment).collect();
        let (sender, answered) = oneshot::channel();
        let post = Post { experiment_id, increments, period: request.period, idempotency };
        self.counts.0.try_send((post, sender)).map_err(|_| Error::Busy)?;
        Ok(answered.await.map_err(|_| Error::Busy)??.into())
    }
}
