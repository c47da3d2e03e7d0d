//! The loaded encoder, with its caches and its threads.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use quick_cache::sync::Cache;
use rayon::{ThreadPool, ThreadPoolBuilder};
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;

use super::encoder::{Encoder, EncoderError, Model, Tokens, TooLong, files};
use super::features::{self, Features};
use super::{Ranker, View, foreground};
use crate::blocking;

/// About 15 MB.
const CACHED_VIEWS: usize = 100_000;
/// About 370 MB when full. It spares a second ranker, or training, the encoding of a dataset.
const CACHED_FEATURES: usize = 8_000;
/// A request with more tokens than this is bulk work, whoever is waiting for it.
const PROMPT_TOKENS: usize = 4_096;

/// Loads the encoder when it is first needed. After a failure, the next use tries again.
pub struct Engine {
    folder: Option<PathBuf>,
    scorer: OnceCell<Arc<Scorer>>,
}

impl Engine {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { folder, scorer: OnceCell::new() }
    }

    pub async fn scorer(&self) -> Result<Arc<Scorer>, EncoderError> {
        let load = || async {
            let folder = files::obtain(self.folder.clone()).await?;
            let network = Encoder::English.networks()[0];
            let model = blocking(move || Model::load(network, &folder)).await?;
            Ok(Arc::new(Scorer::new(vec![Arc::new(model)])))
        };
        self.scorer.get_or_try_init(load).await.cloned()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Priority {
    /// Someone is waiting.
    Prompt,
    /// Someone is waiting, but for so much that others go first.
    Long,
    /// A dataset's texts, whose features are worth keeping.
    Bulk,
}

pub struct Scorer {
    models: Vec<Arc<Model>>,
    prompt: ThreadPool,
    pub(super) bulk: ThreadPool,
    views: Cache<[u8; 32], View>,
    features: Cache<Vec<u32>, Features>,
}

impl Scorer {
    #[expect(clippy::expect_used, reason = "nothing works in a process that cannot start threads")]
    fn new(models: Vec<Arc<Model>>) -> Self {
        Self {
            models,
            prompt: ThreadPoolBuilder::new().build().expect("threads"),
            bulk: ThreadPoolBuilder::new()
                .start_handler(|_| foreground::mark_thread_as_bulk())
                .build()
                .expect("threads"),
            views: Cache::new(CACHED_VIEWS),
            features: Cache::new(CACHED_FEATURES),
        }
    }

    pub(super) fn tokens(&self, text: &str) -> Result<Tokens, TooLong> {
        let readings = self.models.iter().map(|model| model.read(text));
        let mut readings = readings.collect::<Result<Vec<_>, _>>()?;
        let words = std::mem::take(&mut readings[0].words);
        Ok(Tokens { ids: readings.into_iter().map(|reading| reading.ids).collect(), words })
    }

    /// Whether the text's view is at hand, without running the encoder.
    pub fn knows(&self, ranker: &Ranker, text: &str) -> bool {
        self.views.contains_key(&view_key(ranker, text))
    }

    pub fn views(
        &self,
        ranker: &Ranker,
        texts: &[&str],
        priority: Priority,
    ) -> Vec<Result<View, TooLong>> {
        enum Lookup {
            Known(View),
            New(Tokens),
        }
        let look_up = |text: &&str| match self.views.get(&view_key(ranker, text)) {
            Some(view) => Ok(Lookup::Known(view)),
            None => self.tokens(text).map(Lookup::New),
        };
        let found: Vec<_> = texts.iter().map(look_up).collect();
        let new = found.iter().flatten().filter_map(|found| match found {
            Lookup::Known(_) => None,
            Lookup::New(tokens) => Some(tokens),
        });
        let mut features = self.features(&new.collect::<Vec<_>>(), priority).into_iter();
        let view = |(found, text): (Result<Lookup, TooLong>, &&str)| match found? {
            Lookup::Known(view) => Ok(view),
            Lookup::New(tokens) => {
                let view = ranker.view(&tokens, &features.next().unwrap_or_default());
                self.views.insert(view_key(ranker, text), view.clone());
                Ok(view)
            }
        };
        found.into_iter().zip(texts).map(view).collect()
    }

    pub(super) fn features(&self, texts: &[&Tokens], priority: Priority) -> Vec<Features> {
        let of_model = |(at, model): (usize, &Arc<Model>)| {
            let ids: Vec<_> = texts.iter().map(|tokens| &tokens.ids[at][..]).collect();
            self.features_from(model, &ids, priority)
        };
        joined(self.models.iter().enumerate().map(of_model).collect())
    }

    /// As [`features::without_each_word`] describes.
    pub(super) fn without_each_word(&self, text: &str) -> Result<Vec<Features>, TooLong> {
        let of_model =
            |model: &Arc<Model>| Ok(features::without_each_word(model, &model.read(text)?));
        self.models.iter().map(of_model).collect::<Result<_, _>>().map(joined)
    }

    fn features_from(&self, model: &Model, texts: &[&[u32]], priority: Priority) -> Vec<Features> {
        let mut known: HashMap<&[u32], Features> =
            texts.iter().filter_map(|&ids| Some((ids, self.features.get(ids)?))).collect();
        let mut new: Vec<&[u32]> =
            texts.iter().copied().filter(|ids| !known.contains_key(ids)).collect();
        new.sort_unstable_by_key(|ids| (ids.len(), *ids));
        new.dedup();
        for (ids, features) in new.iter().zip(self.encode(model, &new, priority)) {
            // Rankings rarely need a text's features again, and would push a dataset's out.
            if priority == Priority::Bulk {
                self.features.insert(ids.to_vec(), Arc::clone(&features));
            }
            known.insert(ids, features);
        }
        texts.iter().map(|ids| Arc::clone(&known[ids])).collect()
    }

    fn encode(&self, model: &Model, texts: &[&[u32]], priority: Priority) -> Vec<Features> {
        let encode = || features::of(model, texts);
        match texts.iter().map(|ids| ids.len()).sum() {
            0 => Vec::new(),
            ..=PROMPT_TOKENS if priority == Priority::Prompt => {
                foreground::run(|| self.prompt.install(encode))
            }
            _ => self.bulk.install(encode),
        }
    }
}

/// Each text's features from one network after another.
fn joined(mut by_network: Vec<Vec<Features>>) -> Vec<Features> {
    if by_network.len() == 1 {
        return by_network.remove(0);
    }
    let parts = |text: usize| by_network.iter().map(|all| &all[text][..]).collect::<Vec<_>>();
    (0..by_network[0].len()).map(|text| parts(text).concat().into()).collect()
}

fn view_key(ranker: &Ranker, text: &str) -> [u8; 32] {
    Sha256::new_with_prefix(ranker.hash()).chain_update(text).finalize().into()
}
