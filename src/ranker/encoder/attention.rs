//! Attention within one text, in floats. Each lane holds one query.

use crate::ranker::simd::{Floats, LANES, Lanes, Work, unrolled, upto};

pub const HEAD_WIDTH: usize = 64;

/// One head's part of a token's query, key, value or result.
pub type Part = [Floats; HEAD_WIDTH / LANES];

/// For each head, a bias for every query position less key position, with 0 in the middle.
pub type DistanceBias = Vec<Vec<f32>>;

pub struct Attend<'a> {
    /// For each token, every head's query, then their keys, then their values.
    pub input: &'a [Part],
    pub heads: usize,
    pub bias: Option<&'a DistanceBias>,
    pub output: &'a mut [Part],
}

impl Work for Attend<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        let Self { input, heads, bias, output } = self;
        let tokens = output.len() / heads;
        let numbers: &[[f32; HEAD_WIDTH]] = bytemuck::cast_slice(input);
        let shares = &mut bytemuck::zeroed_vec::<Floats>(tokens)[..];
        let mut queries = [Floats::default(); HEAD_WIDTH];
        // Side by side, a long text's keys and values stay in the cache.
        let keys = &mut vec![[0.0; HEAD_WIDTH]; tokens.next_multiple_of(4)][..];
        let values = &mut bytemuck::zeroed_vec::<Part>(tokens)[..];
        for head in upto(heads) {
            for token in upto(tokens) {
                keys[token] = numbers[(3 * token + 1) * heads + head];
                values[token] = input[(3 * token + 2) * heads + head];
            }
            for group in upto(tokens.div_ceil(LANES)) {
                let first = group * LANES;
                let count = LANES.min(tokens - first);
                for lane in upto(count) {
                    put_in_lane(&numbers[3 * (first + lane) * heads + head], lane, &mut queries);
                }
                score::<V>(&queries, keys, shares);
                let bias = bias.map(|bias| &bias[head][..bias[head].len() / 2 + first + LANES]);
                softmax::<V>(shares, bias);
                mix::<V>(shares, values, count, &mut output[first * heads + head..], heads);
            }
        }
    }
}

#[inline(always)]
fn put_in_lane(query: &[f32; HEAD_WIDTH], lane: usize, queries: &mut [Floats; HEAD_WIDTH]) {
    for step in upto(HEAD_WIDTH / 8) {
        unrolled!(at in [0, 1, 2, 3, 4, 5, 6, 7] {
            queries[8 * step + at].0[lane % LANES] = query[8 * step + at];
        });
    }
}

/// Each key times the queries, four keys at a time.
#[inline(always)]
fn score<V: Lanes>(
    queries: &[Floats; HEAD_WIDTH],
    keys: &[[f32; HEAD_WIDTH]],
    scores: &mut [Floats],
) {
    for group in upto(keys.len() / 4) {
        let (keys, mut sums) = (&keys[4 * group..][..4], [[V::splat(0.0); 2]; 4]);
        for step in upto(HEAD_WIDTH / 2) {
            unrolled!(at in [0, 1] {
                let query = V::load(&queries[2 * step + at].0);
                unrolled!(key in [0, 1, 2, 3] {
                    sums[key][at] = V::splat(keys[key][2 * step + at]).mul_add(query, sums[key][at]);
                });
            });
        }
        unrolled!(key in [0, 1, 2, 3] {
            if 4 * group + key < scores.len() {
                scores[4 * group + key].0 = (sums[key][0] + sums[key][1]).to_array();
            }
        });
    }
}

/// Turns scores into shares. `bias` ends with the first key's, and each later key's is one earlier.
#[inline(always)]
fn softmax<V: Lanes>(scores: &mut [Floats], bias: Option<&[f32]>) {
    let (mut highest, mut total) = (V::splat(f32::MIN), V::splat(0.0));
    for key in upto(scores.len()) {
        let mut score = V::load(&scores[key].0) * V::splat((HEAD_WIDTH as f32).sqrt().recip());
        if let Some(bias) = bias
            && let Some(bias) = bias[..bias.len() - key].last_chunk()
        {
            score = score + V::load(bias);
        }
        (highest, scores[key].0) = (highest.max(score), score.to_array());
    }
    for key in upto(scores.len()) {
        let power = (V::load(&scores[key].0) - highest) * V::splat(std::f32::consts::LOG2_E);
        // Smaller shares count for nothing, and would lead to subnormal numbers, which are slow.
        let share = power.max(V::splat(-60.0)).exp2();
        (total, scores[key].0) = (total + share, share.to_array());
    }
    let scale = V::splat(1.0) / total;
    for key in upto(scores.len()) {
        scores[key].0 = (V::load(&scores[key].0) * scale).to_array();
    }
}

/// Each query's mean of the values, weighted by its shares, two queries at a time.
#[inline(always)]
fn mix<V: Lanes>(
    shares: &[Floats],
    values: &[Part],
    queries: usize,
    output: &mut [Part],
    stride: usize,
) {
    for pair in upto(queries.div_ceil(2)) {
        let mut sums = [[V::splat(0.0); 4]; 2];
        for key in upto(shares.len()) {
            unrolled!(query in [0, 1] {
                let share = V::splat(shares[key].0[(2 * pair + query) % LANES]);
                unrolled!(at in [0, 1, 2, 3] {
                    sums[query][at] = share.mul_add(V::load(&values[key][at].0), sums[query][at]);
                });
            });
        }
        unrolled!(query in [0, 1] {
            if 2 * pair + query < queries {
                unrolled!(at in [0, 1, 2, 3] {
                    output[(2 * pair + query) * stride][at].0 = sums[query][at].to_array();
                });
            }
        });
    }
}
