//! What the heads see of a text: how strongly each of the encoder's feed-forward neurons fired.
//! These carry more than the layers' outputs do, since they come after the non-linearity.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::encoder::{Encoder, Model, Network, Reading};
use super::foreground;
use super::simd::{Floats, Kernel, LANES, Lanes, ROUNDER, Work, unrolled, upto};

pub const DIMENSIONS: usize = Encoder::English.networks()[0].dimensions();
pub const SPREAD: f64 = Encoder::English.networks()[0].spread;

/// Enough for the weights to arrive from memory in time, and few enough to stay in a core's cache.
const BATCH_TOKENS: usize = 64;

pub type Features = Arc<[i8]>;

pub fn of(model: &Model, texts: &[&[u32]]) -> Vec<Features> {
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

fn of_batch(model: &Model, texts: &[&[u32]]) -> Vec<Features> {
    let mut features = blank(model.network, texts.len());
    model.run(texts, |layer, mut fired| {
        foreground::give_way();
        for (ids, features) in texts.iter().zip(features.chunks_mut(1)) {
            let rows = fired.split_off(..ids.len() * model.network.neurons / LANES);
            let (rows, network) = (rows.unwrap_or_default(), model.network);
            model.kernel.run(Pool { network, layer, rows, left_out: &[], features });
        }
    });
    finished(features)
}

/// From one pass: the text's features, and then its features with each word's tokens left out. That
/// is close to the text without the word, but the other tokens have still seen it.
pub fn without_each_word(model: &Model, text: &Reading) -> Vec<Features> {
    let mut features = blank(model.network, 1 + text.spans.len());
    model.run(&[&text.ids], |layer, rows| {
        foreground::give_way();
        let (network, features) = (model.network, &mut features[..]);
        model.kernel.run(Pool { network, layer, rows, left_out: &text.spans, features });
    });
    finished(features)
}

type Bytes = Vec<[u8; LANES]>;

fn blank(network: &Network, texts: usize) -> Vec<Bytes> {
    vec![vec![[0; LANES]; network.dimensions() / LANES]; texts]
}

fn finished(features: Vec<Bytes>) -> Vec<Features> {
    features.iter().map(|bytes| bytemuck::cast_slice(bytes).into()).collect()
}

/// Writes one layer's part of a text's features.
struct Pool<'a> {
    network: &'a Network,
    layer: usize,
    /// The neurons of each token.
    rows: &'a [Floats],
    left_out: &'a [Range<usize>],
    /// For the whole text, and then for each span that is left out.
    features: &'a mut [Bytes],
}

impl Work for Pool<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        let Self { network, layer, rows, left_out, features } = self;
        let width = network.neurons / LANES;
        let tokens = rows.len() / width;
        let earlier_peaks = network.peak_layers.partition_point(|&peak| peak < layer);
        let (start, has_peak) =
            ((layer + earlier_peaks) * width, network.peak_layers.contains(&layer));
        // The sum and the peak of the tokens before each one, and of those from it on.
        let none = (V::splat(0.0), V::splat(f32::MIN));
        let (before, after) = (&mut vec![none; tokens + 1][..], &mut vec![none; tokens + 1][..]);
        for at in upto(width) {
            let (mut sum, mut peak) = none;
            for token in upto(tokens) {
                let value = V::load(&rows[token * width + at].0);
                (sum, peak) = (sum + value, peak.max(value));
                before[token + 1] = (sum, peak);
            }
            for back in upto(if left_out.is_empty() { 0 } else { tokens }) {
                let token = tokens - 1 - back;
                let (value, (sum, peak)) = (V::load(&rows[token * width + at].0), after[token + 1]);
                after[token] = (sum + value, peak.max(value));
            }
            for index in upto(features.len()) {
                let span = if index == 0 { &(tokens..tokens) } else { &left_out[index - 1] };
                let (before, after) = (before[span.start], after[span.end]);
                let mean = (before.0 + after.0) / V::splat((tokens + span.start - span.end) as f32);
                features[index][start + at] = squashed(mean, network.mean_scale);
                if has_peak {
                    let peak = before.1.max(after.1);
                    features[index][start + width + at] = squashed(peak, network.peak_scale);
                }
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
