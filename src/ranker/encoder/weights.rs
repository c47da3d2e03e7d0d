//! The encoder's weights, packed once for the matrix kernels.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use rten_gemm::PackedBMatrix;
use rten_tensor::Matrix;
use safetensors::tensor::Metadata;

use super::{LAYERS, WIDTH};
use crate::ranker::matrix;

pub struct Weights {
    pub words: Vec<f32>,
    pub positions: Vec<f32>,
    pub norm: Norm,
    /// By bucket of distance, then by attention head.
    pub distance_bias: Vec<f32>,
    pub layers: Vec<Layer>,
}

pub struct Layer {
    /// Queries, keys and values side by side, so that one product makes all three.
    pub attend: Linear,
    pub merge: Linear,
    pub attention_norm: Norm,
    pub expand: Linear,
    /// The last layer's output is never used.
    pub output: Option<(Linear, Norm)>,
}

pub struct Linear {
    pub weight: PackedBMatrix<f32>,
    pub bias: Vec<f32>,
}

pub struct Norm {
    pub scale: Vec<f32>,
    pub bias: Vec<f32>,
}

/// Reads one tensor at a time, so that the file is never in memory beside its packed form.
struct Tensors {
    file: File,
    start: u64,
    metadata: Metadata,
}

impl Tensors {
    fn open(path: &Path) -> Result<Self> {
        let (file, mut length) = (File::open(path)?, [0; 8]);
        file.read_exact_at(&mut length, 0)?;
        let length = u64::from_le_bytes(length);
        ensure!(length < 1 << 20, "this is no safetensors file");
        let mut header = vec![0; length as usize];
        file.read_exact_at(&mut header, 8)?;
        Ok(Self { file, start: 8 + length, metadata: serde_json::from_slice(&header)? })
    }

    /// The named tensors, one after another.
    fn read(&self, names: impl IntoIterator<Item = String>) -> Result<Vec<f32>> {
        let mut values = Vec::new();
        for name in names {
            let (from, to) = self
                .metadata
                .info(&name)
                .with_context(|| format!("{name} is missing"))?
                .data_offsets;
            let filled = values.len();
            values.resize(filled + (to - from) / size_of::<f32>(), 0.0);
            self.file.read_exact_at(
                bytemuck::cast_slice_mut(&mut values[filled..]),
                self.start + from as u64,
            )?;
        }
        Ok(values)
    }

    fn norm(&self, name: &str) -> Result<Norm> {
        let part = |part: &str| self.read([format!("{name}.LayerNorm.{part}")]);
        Ok(Norm { scale: part("weight")?, bias: part("bias")? })
    }

    fn linear(&self, layer: &str, names: &[&str]) -> Result<Linear> {
        let part =
            |part: &str| self.read(names.iter().map(|name| format!("{layer}.{name}.{part}")));
        let (weight, bias) = (part("weight")?, part("bias")?);
        let by_output = Matrix::from_data([bias.len(), weight.len() / bias.len()], &weight[..]);
        Ok(Linear { weight: matrix::pack(by_output.transposed()), bias })
    }
}

impl Weights {
    pub fn read(path: &Path) -> Result<Self> {
        let tensors = Tensors::open(path)?;
        let layer = |index: usize| -> Result<Layer> {
            let name = format!("encoder.layer.{index}");
            let linear = |names: &[&str]| tensors.linear(&name, names);
            let output = || {
                Ok::<_, anyhow::Error>((
                    linear(&["output.dense"])?,
                    tensors.norm(&format!("{name}.output"))?,
                ))
            };
            Ok(Layer {
                attend: linear(&["attention.attn.q", "attention.attn.k", "attention.attn.v"])?,
                merge: linear(&["attention.attn.o"])?,
                attention_norm: tensors.norm(&format!("{name}.attention"))?,
                expand: linear(&["intermediate.dense"])?,
                output: (index + 1 < LAYERS).then(output).transpose()?,
            })
        };
        let table = |name: &str| tensors.read([format!("{name}.weight")]);
        let (words, layers) = rayon::join(
            || table("embeddings.word_embeddings"),
            || (0..LAYERS).into_par_iter().map(layer).collect::<Result<_>>(),
        );
        Ok(Self {
            words: words?,
            // Positions 0 and 1 are reserved for padding.
            positions: table("embeddings.position_embeddings")?.split_off(2 * WIDTH),
            norm: tensors.norm("embeddings")?,
            distance_bias: table("encoder.relative_attention_bias")?,
            layers: layers?,
        })
    }
}
