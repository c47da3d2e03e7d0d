//! Products with the matrix X of all texts' features. X stays in bytes; only a tile at a time is
//! widened to floats.

use rayon::prelude::*;
use rten_gemm::{GemmInputB, GemmOptions};
use rten_tensor::Matrix;

use crate::ranker::features::{DIMENSIONS, Features};
use crate::ranker::matrix;

const TILE_ROWS: usize = 256;
const TILE_COLUMNS: usize = 512;

/// Adds `a` times `b` to `output`.
fn add_product(output: &mut [f32], a: Matrix, b: Matrix) {
    let options = GemmOptions { beta: 1.0, ..GemmOptions::default() };
    matrix::multiply(output, a, GemmInputB::Unpacked(b), options);
}

fn tile<'a>(buffer: &'a mut Vec<f32>, texts: &[Features], block: usize) -> Matrix<'a> {
    buffer.clear();
    for text in texts {
        buffer.extend(
            text[block * TILE_COLUMNS..][..TILE_COLUMNS].iter().map(|&value| f32::from(value)),
        );
    }
    Matrix::from_data([texts.len(), TILE_COLUMNS], &buffer[..])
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
    (0..DIMENSIONS / TILE_COLUMNS).into_par_iter().map(block).collect()
}

/// Xᵀ times each of `vectors`, one result after another.
pub fn weights(features: &[Features], vectors: &[Vec<f64>]) -> Vec<f32> {
    let blocks = blocks(features, vectors);
    let parts = (0..vectors.len())
        .flat_map(|v| blocks.iter().map(move |b| &b[v * TILE_COLUMNS..][..TILE_COLUMNS]));
    parts.flatten().copied().collect()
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
