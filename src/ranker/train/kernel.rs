//! Products with the matrix X of all texts' features. X stays in bytes; only a tile at a time is
//! widened to floats.

use rayon::prelude::*;
use rten_gemm::{GemmInputB, GemmOptions};
use rten_tensor::Matrix;

use crate::ranker::features::Features;
use crate::ranker::matrix;
use crate::ranker::simd::{Kernel, LANES, Lanes, Work, upto};

const TILE_ROWS: usize = 256;
const TILE_COLUMNS: usize = 512;

/// Adds `a` times `b` to `output`.
fn add_product(output: &mut [f32], a: Matrix, b: Matrix) {
    let options = GemmOptions { beta: 1.0, ..GemmOptions::default() };
    matrix::multiply(output, a, GemmInputB::Unpacked(b), options);
}

fn dimensions(features: &[Features]) -> usize {
    features.first().map_or(0, |first| first.len())
}

/// Past the last feature, the last block is filled with zeros.
fn tile<'a>(buffer: &'a mut Vec<f32>, texts: &[Features], block: usize) -> Matrix<'a> {
    buffer.resize(texts.len() * TILE_COLUMNS, 0.0);
    let kernel = Kernel::fastest();
    for (text, row) in texts.iter().zip(buffer.as_chunks_mut().0) {
        let rest = &text[block * TILE_COLUMNS..];
        match rest.first_chunk() {
            Some(bytes) => kernel.run(Widen(bytes, row)),
            None => *row = std::array::from_fn(|at| rest.get(at).map_or(0.0, |&byte| byte.into())),
        }
    }
    Matrix::from_data([texts.len(), TILE_COLUMNS], &buffer[..])
}

struct Widen<'a>(&'a [i8; TILE_COLUMNS], &'a mut [f32; TILE_COLUMNS]);

impl Work for Widen<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        let (bytes, floats) = (self.0.as_chunks().0, self.1.as_chunks_mut().0);
        for at in upto(TILE_COLUMNS / LANES) {
            floats[at] = V::from_bytes(&bytes[at]).to_array();
        }
    }
}

/// Xᵀ times each of `vectors`: for each block of features, a row for each vector.
fn blocks(features: &[Features], vectors: &[Vec<f64>]) -> Vec<Vec<f32>> {
    let narrow: Vec<f32> = vectors.iter().flatten().map(|&value| value as f32).collect();
    let block = |block: usize| {
        let (mut sums, mut buffer) = (vec![0.0; vectors.len() * TILE_COLUMNS], Vec::new());
        for (first, texts) in (0..).step_by(TILE_ROWS).zip(features.chunks(TILE_ROWS)) {
            let part =
                matrix::columns(&narrow[first..], [vectors.len(), texts.len()], features.len());
            add_product(&mut sums, part, tile(&mut buffer, texts, block));
        }
        sums
    };
    (0..dimensions(features).div_ceil(TILE_COLUMNS)).into_par_iter().map(block).collect()
}

/// Xᵀ times each of `vectors`, one result after another.
pub fn weights(features: &[Features], vectors: &[Vec<f64>]) -> Vec<f32> {
    let blocks = blocks(features, vectors);
    let of_vector = |v: usize| {
        let parts = blocks.iter().flat_map(move |block| &block[v * TILE_COLUMNS..][..TILE_COLUMNS]);
        parts.take(dimensions(features))
    };
    (0..vectors.len()).flat_map(of_vector).copied().collect()
}

/// X Xᵀ times each of `vectors`.
pub fn scores(features: &[Features], vectors: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let count = vectors.len();
    let by_feature = |block: Vec<f32>| -> Vec<f32> {
        (0..block.len()).map(|at| block[at % count * TILE_COLUMNS + at / count]).collect()
    };
    let blocks: Vec<_> = blocks(features, vectors).into_iter().map(by_feature).collect();
    let mut scores = vec![0.0; features.len() * count];
    scores.par_chunks_mut(TILE_ROWS * count).zip(features.par_chunks(TILE_ROWS)).for_each(
        |(sums, texts)| {
            let mut buffer = Vec::new();
            for (block, weights) in blocks.iter().enumerate() {
                add_product(
                    sums,
                    tile(&mut buffer, texts, block),
                    Matrix::from_data([TILE_COLUMNS, count], &weights[..]),
                );
            }
        },
    );
    (0..count)
        .map(|v| scores[v..].iter().step_by(count).map(|&score| f64::from(score)).collect())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_dimension_counts_however_many_there_are() {
        for dimensions in [3, 512, 515, 1_100] {
            let text = |value: i8| Features::from(vec![value; dimensions]);
            let (features, vectors) = ([text(1), text(-3)], [vec![1.0, 1.0], vec![2.0, 0.0]]);
            let expected = [vec![-2.0; dimensions], vec![2.0; dimensions]].concat();
            assert_eq!(weights(&features, &vectors), expected);
            let sum = 2.0 * dimensions as f64;
            assert_eq!(scores(&features, &vectors), [[-sum, 3.0 * sum], [sum, -3.0 * sum]]);
        }
    }
}
