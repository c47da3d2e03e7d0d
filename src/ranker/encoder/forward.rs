//! The forward pass: BERT's, with a bias on attention for the distance between two tokens.
//!
//! Texts are laid end to end without padding, and attention stays inside each, so a text's
//! activations are the same whatever it is batched with.

use rayon::prelude::*;
use rten_gemm::{BiasVector, GemmInputB, GemmOptions};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::Matrix;
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};

use super::weights::{Linear, Norm, Weights};
use super::{HEADS, NEURONS, WIDTH};
use crate::ranker::matrix;

const HEAD_WIDTH: usize = WIDTH / HEADS;

pub fn run(weights: &Weights, texts: &[&[u32]], mut each_layer: impl FnMut(usize, &[f32])) {
    let mut hidden = Vec::new();
    for (position, &id) in texts.iter().flat_map(|ids| ids.iter().enumerate()) {
        let word = &weights.words[id as usize * WIDTH..][..WIDTH];
        hidden.extend(word.iter().zip(&weights.positions[position * WIDTH..]).map(|(a, b)| a + b));
    }
    normalise(&mut hidden, &weights.norm);

    let tokens = hidden.len() / WIDTH;
    let longest = texts.iter().map(|ids| ids.len()).max().unwrap_or(0);
    let bias = distance_bias(weights, longest);
    let [mut attended, mut context, mut neurons] =
        [3 * WIDTH, WIDTH, NEURONS].map(|width| vec![0.0; tokens * width]);
    for (index, layer) in weights.layers.iter().enumerate() {
        project(&hidden, &layer.attend, &mut attended, 0.0);
        let (mut inputs, mut outputs) = (&attended[..], &mut context[..]);
        let per_text: Vec<_> = texts
            .iter()
            .filter_map(|ids| {
                inputs
                    .split_off(..ids.len() * 3 * WIDTH)
                    .zip(outputs.split_off_mut(..ids.len() * WIDTH))
            })
            .collect();
        per_text.into_par_iter().for_each(|(input, output)| attend(input, &bias, output));
        project(&context, &layer.merge, &mut hidden, 1.0);
        normalise(&mut hidden, &layer.attention_norm);

        project(&hidden, &layer.expand, &mut neurons, 0.0);
        neurons.par_chunks_mut(8 * NEURONS).for_each(|rows| Gelu {}.map_mut(rows));
        each_layer(index, &neurons);
        if let Some((contract, norm)) = &layer.output {
            project(&neurons, contract, &mut hidden, 1.0);
            normalise(&mut hidden, norm);
        }
    }
}

/// `kept` is 1 to add to what `output` holds, which is the residual connection, or 0.
fn project(input: &[f32], linear: &Linear, output: &mut [f32], kept: f32) {
    let rows = output.len() / linear.bias.len();
    let input = Matrix::from_data([rows, input.len() / rows], input);
    let options = GemmOptions {
        beta: kept,
        bias: Some(BiasVector::Row(&linear.bias)),
        ..GemmOptions::default()
    };
    matrix::multiply(output, input, GemmInputB::Packed(&linear.weight), options);
}

fn normalise(rows: &mut [f32], norm: &Norm) {
    for row in rows.chunks_mut(WIDTH) {
        let mean = Sum::new(row).dispatch() / WIDTH as f32;
        let variance = SumSquareSub::new(row, mean).dispatch() / WIDTH as f32;
        let options = NormalizeOptions {
            pre_scale_bias: mean,
            scale: (variance + 1e-5).sqrt().recip(),
            element_scale: Some(&norm.scale),
            bias: 0.0,
            element_bias: Some(&norm.bias),
        };
        Normalize::new_mut(row, options).dispatch();
    }
}

/// For each head, the bias for every key position less query position, from 1 − `longest` up.
fn distance_bias(weights: &Weights, longest: usize) -> Vec<Vec<f32>> {
    // Distances below 8 have a bucket each. From there to 128 the buckets grow by √2.
    let bucket = |offset: isize| {
        let distance = offset.unsigned_abs();
        let by_size =
            if distance < 8 { distance } else { 2 + (distance * distance).ilog2() as usize };
        by_size.min(15) + if offset > 0 { 16 } else { 0 }
    };
    let offsets = 1 - longest as isize..longest as isize;
    let of_head =
        |head| offsets.clone().map(|o| weights.distance_bias[bucket(o) * HEADS + head]).collect();
    (0..HEADS).map(of_head).collect()
}

/// Attention within one text. Each row of `input` holds a token's queries, keys and values.
fn attend(input: &[f32], bias: &[Vec<f32>], output: &mut [f32]) {
    let tokens = output.len() / WIDTH;
    let (mut scores, mut mixed) = (vec![0.0; tokens * tokens], vec![0.0; tokens * HEAD_WIDTH]);
    let multiply = |output: &mut [f32], a: Matrix, b: Matrix, alpha| {
        let options = GemmOptions { alpha, ..GemmOptions::default() };
        matrix::multiply(output, a, GemmInputB::Unpacked(b), options);
    };
    for (head, bias) in bias.iter().enumerate() {
        let [queries, keys, values] = [0, 1, 2].map(|part| {
            matrix::columns(
                &input[part * WIDTH + head * HEAD_WIDTH..],
                [tokens, HEAD_WIDTH],
                3 * WIDTH,
            )
        });
        multiply(&mut scores, queries, keys.transposed(), (HEAD_WIDTH as f32).sqrt().recip());
        for (query, row) in scores.chunks_mut(tokens).enumerate() {
            row.iter_mut()
                .zip(&bias[bias.len() / 2 - query..])
                .for_each(|(score, bias)| *score += bias);
            Softmax::new_mut(row).dispatch();
        }
        multiply(&mut mixed, Matrix::from_data([tokens, tokens], &scores[..]), values, 1.0);
        for (row, part) in output.chunks_mut(WIDTH).zip(mixed.chunks(HEAD_WIDTH)) {
            row[head * HEAD_WIDTH..][..HEAD_WIDTH].copy_from_slice(part);
        }
    }
}
