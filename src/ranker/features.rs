//! What the heads see of a text: how strongly each of the encoder's feed-forward neurons fired.
//! These carry more than the layers' outputs do, since they come after the non-linearity.

use std::sync::Arc;

use rayon::prelude::*;

use super::encoder::{Encoder, LAYERS, NEURONS};

/// Every layer gives each neuron's mean over the tokens, and these layers also its peak.
const PEAK_LAYERS: [usize; 3] = [5, 8, 11];
pub const DIMENSIONS: usize = (LAYERS + PEAK_LAYERS.len()) * NEURONS;
/// Square roots even out rare and common neurons. These scales then fit them in a byte, and give
/// peaks a quarter of the total variance. Nothing here is fitted to data, so nothing can leak.
const MEAN_SCALE: f32 = 48.0;
const PEAK_SCALE: f32 = 28.0;
/// About the squared distance of a headline's features from the average headline's.
pub const SPREAD: f64 = 2.6e6;

/// Enough rows for the matrix kernels to run at full speed, and few enough to stay in cache.
const BATCH_TOKENS: usize = 512;

pub type Features = Arc<[i8]>;

pub fn of(encoder: &Encoder, texts: &[&[u32]]) -> Vec<Features> {
    let mut batches = Vec::new();
    let (mut start, mut tokens) = (0, 0);
    for (index, ids) in texts.iter().enumerate() {
        tokens += ids.len();
        if tokens >= BATCH_TOKENS || index + 1 == texts.len() {
            batches.push(&texts[start..=index]);
            (start, tokens) = (index + 1, 0);
        }
    }
    batches
        .into_par_iter()
        .with_max_len(1)
        .flat_map_iter(|batch| of_batch(encoder, batch))
        .collect()
}

fn of_batch(encoder: &Encoder, texts: &[&[u32]]) -> Vec<Features> {
    let mut features = vec![Vec::with_capacity(DIMENSIONS); texts.len()];
    encoder.run(texts, |layer, mut neurons| {
        for (ids, features) in texts.iter().zip(&mut features) {
            let rows = neurons.split_off(..ids.len() * NEURONS).unwrap_or_default();
            let sums = pooled(rows, 0.0, |sum, value| sum + value);
            features.extend(sums.iter().map(|sum| squashed(sum / ids.len() as f32, MEAN_SCALE)));
            if PEAK_LAYERS.contains(&layer) {
                let peaks =
                    pooled(rows, f32::MIN, |peak, value| if value > peak { value } else { peak });
                features.extend(peaks.iter().map(|&peak| squashed(peak, PEAK_SCALE)));
            }
        }
    });
    features.into_iter().map(Features::from).collect()
}

fn pooled(rows: &[f32], start: f32, combine: impl Fn(f32, f32) -> f32) -> [f32; NEURONS] {
    let mut pooled = [start; NEURONS];
    for row in rows.chunks_exact(NEURONS) {
        pooled.iter_mut().zip(row).for_each(|(pooled, &value)| *pooled = combine(*pooled, value));
    }
    pooled
}

fn squashed(value: f32, scale: f32) -> i8 {
    (value.abs().sqrt() * scale + 0.5).copysign(value) as i8
}

pub fn dot(weights: &[f32], features: &[i8]) -> f32 {
    // Separate sums let the compiler use vector instructions without reordering anything.
    let mut sums = [0.0; 32];
    for (weights, features) in weights.as_chunks::<32>().0.iter().zip(features.as_chunks::<32>().0)
    {
        for lane in 0..32 {
            sums[lane] += weights[lane] * f32::from(features[lane]);
        }
    }
    sums.iter().sum()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::ranker::encoder::files;

    #[tokio::test]
    async fn features_match_pytorch() {
        let folder =
            files::obtain(std::env::var_os("COPYCAST_ENCODER_DIR").map(Into::into)).await.unwrap();
        let encoder = Encoder::load(&folder).unwrap();
        let expected: BTreeMap<String, Vec<i8>> =
            serde_json::from_str(include_str!("../../tests/fixtures/features.json")).unwrap();
        let tokens: Vec<_> =
            expected.keys().map(|text| encoder.tokens(text).unwrap().ids).collect();
        let found = of(&encoder, &tokens.iter().map(Vec::as_slice).collect::<Vec<_>>());
        assert_eq!(found.len(), 3);
        for (found, (text, expected)) in found.iter().zip(&expected) {
            // A value on the edge between two bytes may round either way.
            let error: u32 = found
                .iter()
                .step_by(97)
                .zip(expected)
                .map(|(a, b)| u32::from(a.abs_diff(*b)))
                .sum();
            assert!(error <= 2 && found.len() == DIMENSIONS, "{text}: {error}");
        }
    }
}
