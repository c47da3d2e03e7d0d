//! A network's weights, rounded to bytes and laid out for the kernels as they are read.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bytemuck::{cast_slice, cast_slice_mut, zeroed_vec};
use rayon::prelude::*;
use safetensors::tensor::Metadata;

use super::attention::{DistanceBias, HEAD_WIDTH};
use super::linear::{Linear, OUTPUTS_AT_ONCE};
use super::network::{Family, MOST_TOKENS, Network};
use crate::ranker::simd::{Floats, Kernel, LANES};

pub struct Weights {
    pub network: &'static Network,
    /// The words' embeddings stay in the file. They are most of it, and few are ever used.
    tensors: Tensors,
    positions: Vec<f32>,
    pub norm: Norm,
    pub distance_bias: Option<DistanceBias>,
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

pub struct Norm {
    pub scale: Vec<Floats>,
    pub bias: Vec<Floats>,
}

impl Weights {
    pub fn read(network: &'static Network, path: &Path) -> Result<Self> {
        let tensors = Tensors::open(path)?;
        let layers = (0..network.layers).into_par_iter().with_max_len(1);
        let layers = layers.map(|index| tensors.layer(network, index)).collect::<Result<_>>()?;
        let table = |name: &str| tensors.whole(&format!("{name}.weight"));
        // Positions 0 and 1 are reserved for padding.
        let positions = table("embeddings.position_embeddings")?;
        let mut positions = cast_slice::<_, f32>(&positions)[2 * network.width..].to_vec();
        let distance_bias = match network.family {
            Family::Mpnet => {
                let buckets = table("encoder.relative_attention_bias")?;
                Some(distance_bias(cast_slice(&buckets), network.width / HEAD_WIDTH))
            }
            Family::Roberta => {
                // There is one type of token, so its embedding is part of every position's.
                let of_type = table("embeddings.token_type_embeddings")?;
                let of_type = cast_slice::<_, f32>(&of_type).iter().cycle();
                positions.iter_mut().zip(of_type).for_each(|(sum, value)| *sum += value);
                None
            }
        };
        let norm = tensors.norm("embeddings")?;
        Ok(Self { network, tensors, positions, norm, distance_bias, layers })
    }

    /// A row for each token of one text after another.
    pub fn embed(&self, texts: &[&[u32]]) -> Result<Vec<Floats>> {
        let width = self.network.width;
        let (start, _) = self.tensors.find("embeddings.word_embeddings.weight")?;
        let tokens: usize = texts.iter().map(|ids| ids.len()).sum();
        let mut hidden = zeroed_vec(tokens * width / LANES);
        let placed = texts.iter().flat_map(|ids| ids.iter().zip(self.positions.chunks(width)));
        for ((&id, position), row) in placed.zip(cast_slice_mut(&mut hidden).chunks_mut(width)) {
            let offset = start + u64::from(id) * size_of_val(row) as u64;
            self.tensors.file.read_exact_at(cast_slice_mut::<f32, _>(row), offset)?;
            row.iter_mut().zip(position).for_each(|(sum, value)| *sum += value);
        }
        Ok(hidden)
    }
}

/// `buckets` has a row for each bucket of distances, with a bias for each head.
fn distance_bias(buckets: &[f32], heads: usize) -> DistanceBias {
    // Distances below 8 have a bucket each. From there to 128 the buckets grow by √2.
    let bucket = |query_less_key: isize| {
        let distance = query_less_key.unsigned_abs();
        let by_size =
            if distance < 8 { distance } else { 2 + (distance * distance).ilog2() as usize };
        by_size.min(15) + if query_less_key < 0 { 16 } else { 0 }
    };
    let offsets = -(MOST_TOKENS as isize)..MOST_TOKENS as isize;
    let of_head = |head| offsets.clone().map(|o| buckets[bucket(o) * heads + head]).collect();
    (0..heads).map(of_head).collect()
}

/// A safetensors file, read a piece at a time, so that its floats are never all in memory.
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

    /// Where a tensor starts in the file, and how many floats it has.
    fn find(&self, name: &str) -> Result<(u64, usize)> {
        let info = self.metadata.info(name).with_context(|| format!("{name} is missing"))?;
        let (from, to) = info.data_offsets;
        Ok((self.start + from as u64, (to - from) / size_of::<f32>()))
    }

    fn whole(&self, name: &str) -> Result<Vec<Floats>> {
        let (start, floats) = self.find(name)?;
        let mut values = zeroed_vec(floats / LANES);
        self.file.read_exact_at(cast_slice_mut(&mut values), start)?;
        Ok(values)
    }

    fn norm(&self, name: &str) -> Result<Norm> {
        let part = |part: &str| self.whole(&format!("{name}.LayerNorm.{part}"));
        Ok(Norm { scale: part("weight")?, bias: part("bias")? })
    }

    /// The named layers, which are of one shape, side by side.
    fn linear(&self, layer: &str, names: &[&str], [inputs, outputs]: [usize; 2]) -> Result<Linear> {
        let mut linear = Linear::new(inputs, outputs * names.len());
        let mut rows = zeroed_vec::<Floats>(OUTPUTS_AT_ONCE * inputs / LANES);
        for name in names {
            let (mut offset, _) = self.find(&format!("{layer}.{name}.weight"))?;
            for bias in self.whole(&format!("{layer}.{name}.bias"))?.as_chunks().0 {
                self.file.read_exact_at(cast_slice_mut(&mut rows), offset)?;
                linear.push(Kernel::fastest(), &rows, *bias);
                offset += size_of_val(&rows[..]) as u64;
            }
        }
        Ok(linear)
    }

    fn layer(&self, network: &Network, index: usize) -> Result<Layer> {
        let (layer, &Network { width, neurons, .. }) = (format!("encoder.layer.{index}"), network);
        let attention = format!("{layer}.attention");
        let (attend, merge, norm) = match network.family {
            Family::Mpnet => (["attn.q", "attn.k", "attn.v"], "attn.o", attention.clone()),
            Family::Roberta => (
                ["self.query", "self.key", "self.value"],
                "output.dense",
                format!("{attention}.output"),
            ),
        };
        let output = || -> Result<_> {
            let contract = self.linear(&layer, &["output.dense"], [neurons, width])?;
            Ok((contract, self.norm(&format!("{layer}.output"))?))
        };
        Ok(Layer {
            attend: self.linear(&attention, &attend, [width, width])?,
            merge: self.linear(&attention, &[merge], [width, width])?,
            attention_norm: self.norm(&norm)?,
            expand: self.linear(&layer, &["intermediate.dense"], [width, neurons])?,
            output: (index + 1 < network.layers).then(output).transpose()?,
        })
    }
}
