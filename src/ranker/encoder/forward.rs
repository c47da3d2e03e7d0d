//! The forward pass of the BERT family, on one thread.
//!
//! Texts are laid end to end without padding, and attention stays inside each, so a text's
//! activations are the same whatever it is batched with.

use super::attention::{Attend, HEAD_WIDTH};
use super::linear::{Inputs, Then};
use super::weights::{Norm, Weights};
use crate::ranker::simd::{Floats, Kernel, LANES, Lanes, Work, upto};

/// `each_layer` gets the layer's number and its feed-forward activations, a row for each token of
/// one text after another.
pub fn run(
    weights: &Weights,
    kernel: Kernel,
    texts: &[&[u32]],
    each_layer: &mut dyn FnMut(usize, &[Floats]),
) -> anyhow::Result<()> {
    let hidden = &mut weights.embed(texts)?[..];
    let (width, neurons) = (weights.network.width / LANES, weights.network.neurons / LANES);
    let (tokens, heads) = (hidden.len() / width, weights.network.width / HEAD_WIDTH);
    // In each layer it holds first the queries, keys, values and their result, then the neurons.
    let mut wide = bytemuck::zeroed_vec::<Floats>(tokens * neurons.max(4 * width));
    let mut inputs = Inputs::default();
    kernel.run(Normalise(hidden, &weights.norm));
    for (index, layer) in weights.layers.iter().enumerate() {
        let (attended, context) = wide[..tokens * 4 * width].split_at_mut(tokens * 3 * width);
        inputs.fill(kernel, hidden, width);
        layer.attend.apply(kernel, &inputs, Then::Store, attended);
        let mut first = 0;
        for ids in texts {
            kernel.run(Attend {
                input: attended[first * 3 * width..][..ids.len() * 3 * width].as_chunks().0,
                heads,
                bias: weights.distance_bias.as_ref(),
                output: context[first * width..][..ids.len() * width].as_chunks_mut().0,
            });
            first += ids.len();
        }
        inputs.fill(kernel, context, width);
        layer.merge.apply(kernel, &inputs, Then::Add, hidden);
        kernel.run(Normalise(hidden, &layer.attention_norm));

        let fired = &mut wide[..tokens * neurons];
        inputs.fill(kernel, hidden, width);
        layer.expand.apply(kernel, &inputs, Then::Gelu, fired);
        each_layer(index, fired);
        if let Some((contract, norm)) = &layer.output {
            inputs.fill(kernel, fired, neurons);
            contract.apply(kernel, &inputs, Then::Add, hidden);
            kernel.run(Normalise(hidden, norm));
        }
    }
    Ok(())
}

struct Normalise<'a>(&'a mut [Floats], &'a Norm);

impl Work for Normalise<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        let Self(rows, norm) = self;
        let width = norm.scale.len();
        let (scale, bias, count) = (&norm.scale[..], &norm.bias[..width], (width * LANES) as f32);
        for token in upto(rows.len() / width) {
            let row = &mut rows[token * width..][..width];
            let (mut sum, mut squares) = (V::splat(0.0), V::splat(0.0));
            for at in upto(width) {
                sum = sum + V::load(&row[at].0);
            }
            let mean = V::splat(sum.total() / count);
            for at in upto(width) {
                let centred = V::load(&row[at].0) - mean;
                squares = squares + centred * centred;
            }
            let shrink = V::splat((squares.total() / count + 1e-5).sqrt().recip());
            for at in upto(width) {
                let standard = (V::load(&row[at].0) - mean) * shrink;
                row[at].0 =
                    standard.mul_add(V::load(&scale[at].0), V::load(&bias[at].0)).to_array();
            }
        }
    }
}
