//! A loaded encoder, with its caches and its threads.

use std::collections::HashMap;
use std::sync::Arc;

use quick_cache::sync::Cache;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use sha2::{Digest, Sha256};

use super::encoder::{Encoder, LoadedNetwork, Tokens, TooLong};
use super::encodings::Encodings;
use super::features::{self, Features};
use super::{Ranker, View, foreground};

/// About 15 MB.
const CACHED_VIEWS: usize = 100_000;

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
    pub(super) encoder: Encoder,
    /// One for each of its networks.
    pub(super) models: Vec<Arc<LoadedNetwork>>,
    pub(super) shared: Arc<SharedResources>,
}

/// What all encoders of a process share.
pub(super) struct SharedResources {
    prompt: ThreadPool,
    bulk: ThreadPool,
    views: Cache<[u8; 32], View>,
    encodings: Arc<Encodings>,
}

impl SharedResources {
    #[expect(clippy::expect_used, reason = "nothing works in a process that cannot start threads")]
    pub fn new(encodings: Arc<Encodings>) -> Self {
        let bulk = ThreadPoolBuilder::new().start_handler(|_| foreground::mark_thread_as_bulk());
        Self {
            prompt: ThreadPoolBuilder::new().build().expect("threads"),
            bulk: bulk.build().expect("threads"),
            views: Cache::new(CACHED_VIEWS),
            encodings,
        }
    }
}

impl Scorer {
    pub fn encoder(&self) -> Encoder {
        self.encoder
    }

    /// Runs `work` on the threads for its priority.
    pub(super) fn run<T: Send>(&self, priority: Priority, work: impl FnOnce() -> T + Send) -> T {
        match priority {
            Priority::Prompt => foreground::run(|| self.shared.prompt.install(work)),
            Priority::Long | Priority::Bulk => self.shared.bulk.install(work),
        }
    }

    pub fn tokens(&self, text: &str) -> Result<Tokens, TooLong> {
        let readings = self.models.iter().map(|model| model.read(text));
        let (ids, words): (_, Vec<_>) = readings.collect::<Result<_, TooLong>>()?;
        Ok(Tokens { ids, words: words.into_iter().next().unwrap_or_default() })
    }

    /// The text's view, if it is at hand without running the encoder.
    pub fn known_view(&self, ranker: &Ranker, text: &str) -> Option<View> {
        self.shared.views.get(&view_key(ranker, text))
    }

    pub fn views(
        &self,
        ranker: &Ranker,
        texts: &[&str],
        priority: Priority,
    ) -> Vec<Result<View, TooLong>> {
        assert_eq!(ranker.encoder(), self.encoder, "heads are meaningless on other features");
        let known: Vec<_> = texts.iter().map(|text| self.known_view(ranker, text)).collect();
        let new = texts.iter().zip(&known).filter(|(_, known)| known.is_none());
        let new: Vec<&str> = new.map(|(text, _)| *text).collect();
        let mut made = self.run(priority, || self.new_views(ranker, &new, priority)).into_iter();
        known.into_iter().filter_map(|known| known.map(Ok).or_else(|| made.next())).collect()
    }

    fn new_views(
        &self,
        ranker: &Ranker,
        texts: &[&str],
        priority: Priority,
    ) -> Vec<Result<View, TooLong>> {
        let tokens: Vec<_> = texts.par_iter().map(|text| self.tokens(text)).collect();
        let mut features =
            self.features(&tokens.iter().flatten().collect::<Vec<_>>(), priority).into_iter();
        let mut with_features = |tokens| (tokens, features.next().unwrap_or_default());
        let read: Vec<_> =
            tokens.into_iter().map(|tokens| tokens.map(&mut with_features)).collect();
        let view = |(read, text): (Result<(Tokens, Features), TooLong>, &&str)| {
            let (tokens, features) = read?;
            let view = ranker.view(&tokens, &features);
            self.shared.views.insert(view_key(ranker, text), view.clone());
            Ok(view)
        };
        read.into_par_iter().zip(texts).map(view).collect()
    }

    pub(super) fn features(&self, texts: &[&Tokens], priority: Priority) -> Vec<Features> {
        let of_model = |(at, model): (usize, &Arc<LoadedNetwork>)| {
            let ids: Vec<_> = texts.iter().map(|tokens| &tokens.ids[at][..]).collect();
            self.run(priority, || self.features_from(model, &ids, priority))
        };
        joined(self.models.iter().enumerate().map(of_model).collect())
    }

    fn features_from(
        &self,
        model: &LoadedNetwork,
        texts: &[&[u32]],
        priority: Priority,
    ) -> Vec<Features> {
        // A ranking rarely needs a text's features again, and must leave nothing on the disk.
        let encodings = Some(&self.shared.encodings).filter(|_| priority == Priority::Bulk);
        let mut new = texts.to_vec();
        new.sort_unstable();
        new.dedup();
        let kept =
            new.par_iter().filter_map(|&ids| Some((ids, encodings?.get(model.network, ids)?)));
        let mut known: HashMap<&[u32], Features> = kept.collect();
        new.retain(|ids| !known.contains_key(ids));

        let encoded = features::of(model, &new);
        metrics::counter!("copycast_encoded_texts_total").increment(new.len() as u64);
        if let Some(encodings) = encodings {
            let each = new.par_iter().zip(&encoded);
            each.for_each(|(ids, features)| encodings.put(model.network, ids, features));
        }
        known.extend(new.into_iter().zip(encoded));
        texts.iter().map(|ids| Arc::clone(&known[ids])).collect()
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
