//! A linear layer in 8-bit integers. Weights have a scale for each output and inputs one for each
//! token, so nothing of one token reaches another's result.

use crate::ranker::simd::{
    Floats, Kernel, LANES, Lanes, Line, PANEL, Panel, ROUNDER, Sums, Work, unrolled, upto,
};

/// A layer is made, and run, this many outputs at a time.
pub const OUTPUTS_AT_ONCE: usize = PANEL * LANES;
/// The most tokens whose sums all fit in registers.
const TOKENS_AT_ONCE: usize = 6;

pub struct Linear {
    inputs: usize,
    /// One panel after another.
    weights: Vec<[Line<[i8; 4]>; PANEL]>,
    outputs: Vec<Outputs>,
}

/// What turns a panel's sums back into floats.
#[derive(Default)]
struct Outputs {
    totals: Sums,
    scale: [Floats; PANEL],
    bias: [Floats; PANEL],
}

/// Tokens' values as bytes.
#[derive(Default)]
pub struct Inputs {
    bytes: Vec<[u8; LANES]>,
    ranges: Vec<ByteScale>,
}

/// A byte stands for `middle` + (byte − 128) × `step`.
#[derive(Clone, Copy, Default)]
struct ByteScale {
    middle: f32,
    step: f32,
}

impl Inputs {
    /// Rounds rows of `width` vectors, each to 256 even steps from its lowest value to its highest.
    pub fn fill(&mut self, kernel: Kernel, rows: &[Floats], width: usize) {
        kernel.run(Fill { inputs: self, rows, width });
    }
}

struct Fill<'a> {
    inputs: &'a mut Inputs,
    rows: &'a [Floats],
    width: usize,
}

impl Work for Fill<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        let Self { inputs, rows, width } = self;
        let tokens = rows.len() / width;
        inputs.ranges.resize(tokens, ByteScale::default());
        if inputs.bytes.len() < rows.len() {
            inputs.bytes.resize(rows.len(), [0; LANES]);
        }
        let (all_bytes, ranges) = (&mut inputs.bytes[..], &mut inputs.ranges[..]);
        for token in upto(tokens) {
            let row = &rows[token * width..][..width];
            let bytes = &mut all_bytes[token * width..][..width];
            let (low, high) = extremes::<V>(row);
            let step = ((high - low) / 255.0).max(f32::MIN_POSITIVE);
            let (lowest, scale) = (V::splat(low), V::splat(step.recip()));
            for at in upto(width) {
                let steps = (V::load(&row[at].0) - lowest).mul_add(scale, V::splat(ROUNDER));
                bytes[at] = steps.low_bytes();
            }
            ranges[token] = ByteScale { middle: low + 128.0 * step, step };
        }
    }
}

#[inline(always)]
fn extremes<V: Lanes>(row: &[Floats]) -> (f32, f32) {
    let (mut low, mut high) = (V::load(&row[0].0), V::load(&row[0].0));
    for pair in upto(row.len() / 2) {
        let (a, b) = (V::load(&row[2 * pair].0), V::load(&row[2 * pair + 1].0));
        (low, high) = (low.min(a.min(b)), high.max(a.max(b)));
    }
    (-(V::splat(0.0) - low).highest(), high.highest())
}

/// What becomes of a layer's outputs.
#[derive(Clone, Copy)]
pub enum Then {
    Store,
    /// Adds them to what is there, which is a residual connection.
    Add,
    Gelu,
}

impl Linear {
    pub fn new(inputs: usize, outputs: usize) -> Self {
        let panels = outputs / OUTPUTS_AT_ONCE;
        let weights = Vec::with_capacity(panels * inputs / 4);
        Self { inputs, weights, outputs: Vec::with_capacity(panels) }
    }

    /// Adds outputs, from a row of weights and a bias for each.
    pub fn push(&mut self, kernel: Kernel, rows: &[Floats], bias: [Floats; PANEL]) {
        kernel.run(Push { linear: self, rows, bias });
    }

    /// Writes a row of outputs for each token.
    pub fn apply(&self, kernel: Kernel, inputs: &Inputs, then: Then, rows: &mut [Floats]) {
        kernel.run(Apply { linear: self, inputs, then, rows });
    }
}

struct Apply<'a> {
    linear: &'a Linear,
    inputs: &'a Inputs,
    then: Then,
    rows: &'a mut [Floats],
}

impl Work for Apply<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        let Self { linear, inputs, then, rows } = self;
        let (steps, panels) = (linear.inputs / 4, linear.outputs.len());
        let (bytes, ranges) = (inputs.bytes.as_flattened().as_chunks().0, &inputs.ranges[..]);
        let (rows, lines) = (rows.as_chunks_mut().0, linear.weights.as_flattened());
        let mut sums = [Sums::default(); TOKENS_AT_ONCE];
        for index in upto(panels) {
            let (outputs, weights) = (&linear.outputs[index], &linear.weights[index * steps..]);
            let weights = &weights[..steps];
            for group in upto(ranges.len().div_ceil(TOKENS_AT_ONCE)) {
                // While a panel serves the tokens, the next comes from memory, a quarter at a time.
                let quarter =
                    if group < PANEL { (index + 1) * PANEL + group } else { index * PANEL };
                let upcoming = &lines[quarter * steps % lines.len()..];
                let panel = &Panel { weights, totals: &outputs.totals, upcoming };
                let first = group * TOKENS_AT_ONCE;
                let (bytes, left) = (&bytes[first * steps..], ranges.len() - first);
                let done = match left {
                    1 => multiply::<V, 1>(bytes, panel, &mut sums),
                    2 => multiply::<V, 2>(bytes, panel, &mut sums),
                    3 => multiply::<V, 3>(bytes, panel, &mut sums),
                    4 => multiply::<V, 4>(bytes, panel, &mut sums),
                    5 => multiply::<V, 5>(bytes, panel, &mut sums),
                    _ => multiply::<V, TOKENS_AT_ONCE>(bytes, panel, &mut sums),
                };
                for token in upto(done) {
                    let row = &mut rows[(first + token) * panels + index];
                    outputs.finish::<V>(&sums[token], ranges[first + token], then, row);
                }
            }
        }
    }
}

/// Fills the first sums, and says how many.
#[inline(always)]
fn multiply<V: Lanes, const TOKENS: usize>(
    bytes: &[[u8; 4]],
    panel: &Panel,
    sums: &mut [Sums; TOKENS_AT_ONCE],
) -> usize {
    let Some(sums) = sums.first_chunk_mut::<TOKENS>() else { return 0 };
    V::multiply(bytes, panel, sums);
    TOKENS
}

impl Outputs {
    #[inline(always)]
    fn finish<V: Lanes>(
        &self,
        sums: &Sums,
        range: ByteScale,
        then: Then,
        row: &mut [Floats; PANEL],
    ) {
        let mut values = [V::splat(0.0); PANEL];
        unrolled!(part in [0, 1, 2, 3] {
            let of_middle = V::from_integers(&self.totals[part].0) * V::splat(range.middle);
            let sum = V::from_integers(&sums[part].0).mul_add(V::splat(range.step), of_middle);
            values[part] = sum.mul_add(V::load(&self.scale[part].0), V::load(&self.bias[part].0));
        });
        match then {
            Then::Store => {}
            Then::Add => {
                unrolled!(part in [0, 1, 2, 3] {
                    values[part] = values[part] + V::load(&row[part].0);
                });
            }
            Then::Gelu => {
                unrolled!(part in [0, 1, 2, 3] {
                    values[part] = gelu(values[part]);
                });
            }
        }
        unrolled!(part in [0, 1, 2, 3] {
            row[part].0 = values[part].to_array();
        });
    }
}

/// x Φ(x), to within a millionth.
#[inline(always)]
fn gelu<V: Lanes>(x: V) -> V {
    /// A fit to log₂ Φ(−x) from 0 to 6, beyond which the tail is nothing.
    const TAIL: [f32; 6] =
        [-1.000_026_8, -1.150_845_3, -0.459_889_7, -0.051_907_68, 0.007_112_653, -0.000_476_889];
    let size = x.abs().min(V::splat(6.0));
    x.max(V::splat(0.0)) - size * size.quintic(TAIL).exp2()
}

struct Push<'a> {
    linear: &'a mut Linear,
    rows: &'a [Floats],
    bias: [Floats; PANEL],
}

impl Work for Push<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        let Self { linear, rows, bias } = self;
        let (start, width) = (linear.weights.len(), linear.inputs / LANES);
        linear.weights.resize(start + linear.inputs / 4, [Line([[0; 4]; LANES]); PANEL]);
        let weights = linear.weights[start..].as_chunks_mut::<4>().0;
        let mut outputs = Outputs { bias, ..Outputs::default() };
        for part in upto(PANEL) {
            let rows = &rows[part * LANES * width..];
            let (mut scales, mut totals) = ([0.0; LANES], [V::splat(0.0); LANES]);
            for lane in upto(LANES) {
                let (low, high) = extremes::<V>(&rows[lane * width..][..width]);
                let step = (high.max(-low) / 127.0).max(f32::MIN_POSITIVE);
                (outputs.scale[part].0[lane], scales[lane]) = (step, step.recip());
            }
            for at in upto(width) {
                for lane in upto(LANES) {
                    let values = V::load(&rows[lane * width + at].0);
                    let rounded = values.mul_add(V::splat(scales[lane]), V::splat(ROUNDER));
                    totals[lane] = totals[lane] + (rounded - V::splat(ROUNDER));
                    let fours: [[i8; 4]; 4] = bytemuck::must_cast(rounded.low_bytes());
                    unrolled!(four in [0, 1, 2, 3] {
                        weights[at][four][part].0[lane] = fours[four];
                    });
                }
            }
            for lane in upto(LANES) {
                outputs.totals[part].0[lane] = totals[lane].total() as i32;
            }
        }
        linear.outputs.push(outputs);
    }
}
