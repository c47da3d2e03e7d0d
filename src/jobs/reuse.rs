//! Finding the answers that other jobs paid for.

use std::collections::HashMap;

use uuid::Uuid;

use super::Resources;
use crate::predict::{AnswerKeys, Draw, ModelSetup};
use crate::providers::Model;
use crate::store::observations::Reusable;
use crate::store::spec::JobSpec;
use crate::store::{Store, StoreError};

/// Where a job looks for answers.
pub struct Reuse {
    enabled: bool,
    /// By predictor: the settings of answers whose keys include the token cap, and that it may take.
    capped: HashMap<i16, Vec<Model>>,
}

impl Reuse {
    pub async fn of(resources: &Resources, spec: &JobSpec) -> Result<Self, StoreError> {
        let mut capped = HashMap::new();
        for (index, predictor) in (0..).zip(&spec.predictors).filter(|_| spec.reuse) {
            let Some(ModelSetup { model, .. }) = predictor.model_setup() else { continue };
            // They may also be from before the built-in table had a row for the model.
            let unlisted = resources.providers.as_if_unlisted(model);
            let mut stored = resources.store.capped_answer_settings(&model.name).await?;
            stored.retain(|stored| {
                stored.endpoint == model.endpoint
                    && [model].into_iter().chain(&unlisted).any(|ours| ours.answers_like(stored))
            });
            capped.insert(index, stored);
        }
        Ok(Self { enabled: spec.reuse, capped })
    }

    /// Each set of keys under which a predictor's answers about these texts may be stored.
    pub fn keys(&self, predictor: i16, setup: &ModelSetup, texts: &[&str]) -> Vec<AnswerKeys> {
        let capped = self.capped.get(&predictor).into_iter().flatten();
        let capped = capped.map(|model| AnswerKeys::with_token_cap(setup, model, texts));
        self.enabled.then(|| AnswerKeys::new(setup, texts)).into_iter().chain(capped).collect()
    }
}

/// Some of those answers, by request key.
#[derive(Default)]
pub struct StoredAnswers(HashMap<Uuid, Vec<Reusable>>);

impl StoredAnswers {
    pub async fn about(store: &Store, subjects: &[i64], job_id: Uuid) -> Result<Self, StoreError> {
        let mut answers = Self::default();
        if !subjects.is_empty() {
            for answer in store.reusable(subjects, job_id).await? {
                answers.0.entry(answer.request_key).or_default().push(answer);
            }
        }
        Ok(answers)
    }

    pub fn find(
        &self,
        keys: &[AnswerKeys],
        setup: &ModelSetup,
        draw: &Draw,
        package: i32,
    ) -> Option<&Reusable> {
        if self.0.is_empty() {
            return None;
        }
        // A retry's seed in a job with another number of draws may be some other draw's seed here.
        let own_seed = |seed: i32| (seed - setup.seed(draw, 0)) % i32::from(draw.of) == 0;
        let answers =
            keys.iter().filter_map(|keys| self.0.get(&keys.request(setup, draw))).flatten();
        // A text that several packages share takes the answer it had in the same place before.
        answers.filter(|a| a.seed.is_none_or(own_seed)).min_by_key(|a| a.package != package)
    }
}
