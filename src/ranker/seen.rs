//! The record of which head saw which texts. It holds hashes, and no text.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::FOLDS;
use crate::corpus::sketch::{PLACES, Sketch};
use crate::corpus::story::fingerprint;

/// Texts that are less alike than this are unrelated.
const LEAST_LIKENESS: u8 = PLACES as u8 / 2;
/// The bar for a copy is set so that only this share of the training texts would pass for a copy of
/// a text in another fold.
const COINCIDENCES: f64 = 0.02;
const EVERY_HEAD: u8 = u8::MAX;

pub struct Seen {
    /// The fingerprints of the training texts, sorted.
    pub(super) fingerprints: Vec<u64>,
    /// For each of them, the one head that was fitted without it.
    pub(super) folds: Vec<u8>,
    /// One for each of them; none in a ranker of format 1.
    pub(super) sketches: Vec<Sketch>,
    /// From this likeness on, a text is surely a copy. It is high where copy follows a formula.
    pub(super) copy_likeness: u8,
    index: OnceLock<Index>,
}

/// The training text that another text is most like.
#[derive(Clone, Copy)]
pub struct Match {
    fold: u8,
    likeness: u8,
}

/// For each key of a sketch, the chain of training texts that have it.
#[derive(Default)]
struct Index {
    last: foldhash::HashMap<u32, u32>,
    /// A text, and the link before it in its chain.
    links: Vec<(u32, Option<u32>)>,
}

impl Seen {
    pub(super) fn new(
        fingerprints: Vec<u64>,
        folds: Vec<u8>,
        sketches: Vec<Sketch>,
        copy_likeness: u8,
    ) -> Self {
        Self { fingerprints, folds, sketches, copy_likeness, index: OnceLock::new() }
    }

    /// Takes each training text with its fold.
    pub(super) fn of(texts: &[(&str, u8)]) -> Self {
        let hashed = |&(text, fold): &(&str, u8)| (fingerprint(text), fold, Sketch::of(text));
        let mut texts: Vec<_> = texts.par_iter().map(hashed).collect();
        texts.sort_by_key(|text| text.0);
        texts.dedup_by_key(|text| text.0);
        let (fingerprints, folds, sketches) = texts.into_iter().collect();
        let seen = Self::new(fingerprints, folds, sketches, 0);

        // They are in the order of their hashes, so the first are a fair sample.
        let sample = seen.sketches.par_iter().zip(&seen.folds).take(2_000);
        let mut across_folds: Vec<u8> = sample
            .map(|(sketch, &own)| seen.most_like(sketch, |fold| fold != own))
            .map(|found| found.map_or(0, |found| found.likeness))
            .collect();
        across_folds.sort_unstable_by(|a, b| b.cmp(a));
        let by_chance = across_folds.get((COINCIDENCES * across_folds.len() as f64) as usize);
        let copy_likeness = by_chance.map_or(0, |likeness| likeness + 1);
        Self { copy_likeness: copy_likeness.clamp(PLACES as u8 * 3 / 4, PLACES as u8), ..seen }
    }

    pub fn knows_near_copies(&self) -> bool {
        !self.sketches.is_empty()
    }

    pub fn find(&self, text: &str) -> Option<Match> {
        match self.fingerprints.binary_search(&fingerprint(text)) {
            Ok(at) => Some(Match { fold: self.folds[at], likeness: u8::MAX }),
            Err(_) => self.most_like(&Sketch::of(text), |_| true),
        }
    }

    /// The heads, as bits, that never saw a story whose texts have these matches.
    ///
    /// Each copy leaves only the head that was fitted without its original. A lesser likeness may
    /// be a coincidence, so it rules nothing out: it only chooses the head that is safest.
    pub fn unseen_heads(&self, matches: &[Match]) -> u8 {
        let copies = matches.iter().filter(|found| found.likeness >= self.copy_likeness);
        let unseen = copies.map(|found| 1 << found.fold).reduce(|all, head| all & head);
        let likeness = |fold: &u8| -> u32 {
            let in_fold = matches.iter().filter(|found| found.fold == *fold);
            in_fold.map(|found| u32::from(found.likeness + 1 - LEAST_LIKENESS)).sum()
        };
        let safest = || (0..FOLDS as u8).max_by_key(likeness).filter(|_| !matches.is_empty());
        unseen.or_else(|| safest().map(|fold| 1 << fold)).unwrap_or(EVERY_HEAD)
    }

    fn most_like(&self, sketch: &Sketch, in_fold: impl Fn(u8) -> bool) -> Option<Match> {
        let index = self.index.get_or_init(|| Index::of(&self.sketches));
        let candidates = sketch.keys().flat_map(|key| index.holders(key));
        let matches = candidates.map(|at| Match {
            fold: self.folds[at],
            likeness: sketch.likeness(&self.sketches[at]),
        });
        let related =
            matches.filter(|found| found.likeness >= LEAST_LIKENESS && in_fold(found.fold));
        related.max_by_key(|found| found.likeness)
    }
}

impl Index {
    fn of(sketches: &[Sketch]) -> Self {
        let mut index = Self::default();
        for (text, sketch) in (0..).zip(sketches) {
            for key in sketch.keys() {
                let before = index.last.insert(key, index.links.len() as u32);
                index.links.push((text, before));
            }
        }
        index
    }

    /// At most 256 of the texts with a key. A commoner key comes from formulaic wording, and a copy
    /// shares rarer keys too.
    fn holders(&self, key: u32) -> impl Iterator<Item = usize> {
        let link = |at: u32| self.links[at as usize];
        let chain =
            std::iter::successors(self.last.get(&key).copied().map(link), move |at| at.1.map(link));
        chain.take(256).map(|(text, _)| text as usize)
    }
}
