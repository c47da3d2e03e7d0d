//! What the heads see of a text: how strongly each of the encoder's feed-forward neurons fired.
//! These carry more than the layers' outputs do, since they come after the non-linearity.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use rayon::prelude::*;

use super::encoder::{LoadedNetwork, Network};
use super::foreground;
use super::simd::{Floats, Kernel, LANES, Lanes, ROUNDER, Work, unrolled, upto};

/// Enough tokens to hide the time that weights take to come from memory, and few enough that their
/// activations stay in a core's cache.
const BATCH_TOKENS: usize = 64;

pub type Features = Arc<[i8]>;

pub fn of(model: &LoadedNetwork, texts: &[&[u32]]) -> Vec<Features> {
    let of_batch = |batch: Vec<usize>| {
        let texts: Vec<_> = batch.iter().map(|&index| texts[index]).collect();
        batch.into_iter().zip(of_batch(model, &texts))
    };
    let batches = batches(texts, rayon::current_num_threads()).into_par_iter().with_max_len(1);
    let mut found: Vec<_> = batches.flat_map_iter(of_batch).collect();
    found.sort_unstable_by_key(|&(index, _)| index);
    found.into_iter().map(|(_, features)| features).collect()
}

/// The texts' indices, in batches of even size, and as many for each thread. A batch stays on one
/// thread from the first layer to the last, so threads never wait for each other.
fn batches(texts: &[&[u32]], threads: usize) -> Vec<Vec<usize>> {
    let tokens: usize = texts.iter().map(|ids| ids.len()).sum();
    let count = (tokens.div_ceil(BATCH_TOKENS * threads) * threads).min(texts.len());
    let mut batches: BinaryHeap<_> = vec![Reverse((0, Vec::new())); count].into();
    let mut longest_first: Vec<usize> = (0..texts.len()).collect();
    longest_first.sort_by_key(|&index| Reverse(texts[index].len()));
    for index in longest_first {
        if let Some(mut smallest) = batches.peek_mut() {
            let Reverse((tokens, batch)) = &mut *smallest;
            *tokens += texts[index].len();
            batch.push(index);
        }
    }
    batches.into_iter().map(|Reverse((_, batch))| batch).collect()
}

fn of_batch(model: &LoadedNetwork, texts: &[&[u32]]) -> Vec<Features> {
    let network = model.network;
    let mut features = vec![vec![[0; LANES]; network.dimensions() / LANES]; texts.len()];
    model.run(texts, |layer, mut fired| {
        foreground::give_way();
        for (ids, features) in texts.iter().zip(&mut features) {
            let rows = fired.split_off(..ids.len() * network.neurons / LANES).unwrap_or_default();
            model.kernel.run(Pool { network, layer, rows, features });
        }
    });
    features.iter().map(|bytes| bytemuck::cast_slice::<[u8; LANES], i8>(bytes).into()).collect()
}

/// Writes one layer's part of a text's features.
struct Pool<'a> {
    network: &'a Network,
    layer: usize,
    /// The neurons of each token.
    rows: &'a [Floats],
    features: &'a mut [[u8; LANES]],
}

impl Work for Pool<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        let Self { network, layer, rows, features } = self;
        let width = network.neurons / LANES;
        let (tokens, has_peak) = (rows.len() / width, network.peak_layers.contains(&layer));
        let start = (layer + network.peak_layers.partition_point(|&peak| peak < layer)) * width;
        for at in upto(width) {
            let (mut sum, mut peak) = (V::splat(0.0), V::splat(f32::MIN));
            for token in upto(tokens) {
                let value = V::load(&rows[token * width + at].0);
                (sum, peak) = (sum + value, peak.max(value));
            }
            features[start + at] = squashed(sum / V::splat(tokens as f32), network.mean_scale);
            if has_peak {
                features[start + width + at] = squashed(peak, network.peak_scale);
            }
        }
    }
}

/// The signed square root, scaled, as a signed byte.
#[inline(always)]
fn squashed<V: Lanes>(value: V, scale: f32) -> [u8; LANES] {
    let zero = V::splat(0.0);
    let root = (value.max(zero).sqrt() - (zero - value).max(zero).sqrt()) * V::splat(scale);
    (root.max(V::splat(-128.0)).min(V::splat(127.0)) + V::splat(ROUNDER)).low_bytes()
}

pub fn dot(weights: &[f32], features: &[i8]) -> f32 {
    Kernel::fastest().run(Dot(weights, features))
}

struct Dot<'a>(&'a [f32], &'a [i8]);

impl Work for Dot<'_> {
    type Output = f32;

    #[inline(always)]
    fn run<V: Lanes>(self) -> f32 {
        assert!(self.0.len() == self.1.len(), "heads and features of one encoder");
        assert!(self.0.len().is_multiple_of(4 * LANES), "whole panels of neurons");
        let (weights, features) = (self.0.as_chunks().0, self.1.as_chunks().0);
        let mut sums = [V::splat(0.0); 4];
        for step in upto(weights.len() / 4) {
            unrolled!(at in [0, 1, 2, 3] {
                let feature = V::from_bytes(&features[4 * step + at]);
                sums[at] = feature.mul_add(V::load(&weights[4 * step + at]), sums[at]);
            });
        }
        ((sums[0] + sums[1]) + (sums[2] + sums[3])).total()
    }
}

#[cfg(test)]
mod tests;
