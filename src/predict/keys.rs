//! The keys under which an answer is stored, so that other jobs can take it. Stored keys cannot be
//! computed again, so what goes into them must never change.

use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::{Draw, ModelSetup};
use crate::providers::Model;

/// For one model's answers about one group of texts.
#[derive(Clone)]
pub struct AnswerKeys {
    /// Shared by all of those answers, so that one probe of an index finds them.
    pub subject: i64,
    settings: Sha256,
}

impl AnswerKeys {
    /// The token cap is left out: an answer that was not cut off is the same under any.
    pub fn new(setup: &ModelSetup, texts: &[&str]) -> Self {
        Self::of(setup, &setup.model, None, texts)
    }

    /// For answers that release 0.1 stored, with the model settings that it used.
    pub fn with_token_cap(setup: &ModelSetup, model: &Model, texts: &[&str]) -> Self {
        let cap = model.max_output_tokens + setup.tokens_for_list(texts.len());
        Self::of(setup, model, Some(cap), texts)
    }

    fn of(setup: &ModelSetup, model: &Model, cap: Option<u32>, texts: &[&str]) -> Self {
        // Sorted, whichever order serde_json is built to keep.
        let mut settings = serde_json::json!([
            model.endpoint,
            model.name,
            model.temperature.then_some(setup.temperature),
            model.seed,
            model.schema,
            cap,
            model.extra,
        ]);
        settings.sort_all_objects();
        let settings = Sha256::new_with_prefix(settings.to_string());
        Self { subject: short(texts.iter().fold(settings.clone(), Sha256::chain_update)), settings }
    }

    /// Equal for two draws only if one's answer can stand for the other's.
    pub fn request(&self, setup: &ModelSetup, draw: &Draw) -> Uuid {
        let mut digest = self.settings.clone().chain_update(&draw.prompt.text);
        digest.update(setup.seed(draw, 0).to_le_bytes());
        // There are more values of `seed` than blocks, so far-apart values can send the same seed.
        if setup.first_seed.is_some() {
            digest.update(setup.seed.to_le_bytes());
        }
        let digest = digest.finalize();
        Uuid::from_bytes(std::array::from_fn(|index| digest[index]))
    }
}

/// Tells which tasks of two jobs would pay for the same answers.
pub struct Questions(Sha256);

impl Questions {
    pub fn new(setup: &ModelSetup) -> Self {
        let prompt = setup.render(0, &[""]).unwrap_or_default();
        let settings = AnswerKeys::new(setup, &[]).settings;
        Self(settings.chain_update(prompt).chain_update(setup.seed.to_le_bytes()))
    }

    pub fn about(&self, texts: &[&str]) -> i64 {
        short(
            texts.iter().fold(self.0.clone(), |all, text| all.chain_update(text).chain_update([0])),
        )
    }
}

fn short(digest: Sha256) -> i64 {
    digest.finalize()[..8].iter().fold(0, |all, &byte| all << 8 | i64::from(byte))
}
