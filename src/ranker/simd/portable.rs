//! Plain Rust, which the compiler vectorises as far as it can. It defines what the others must give.

use std::array::from_fn;
use std::marker::PhantomData;

use super::{LANES, Lanes, Panel, Sums, Work};

pub fn run<W: Work>(work: W) -> W::Output {
    work.run::<Vector<Plain>>()
}

/// A way to do [`Lanes::multiply`], which is the one part that compilers do badly.
pub trait Multiply: Copy {
    fn multiply<const TOKENS: usize>(inputs: &[[u8; 4]], panel: &Panel, sums: &mut [Sums; TOKENS]);
}

#[derive(Clone, Copy)]
struct Plain;

impl Multiply for Plain {
    fn multiply<const TOKENS: usize>(inputs: &[[u8; 4]], panel: &Panel, sums: &mut [Sums; TOKENS]) {
        for (inputs, sums) in inputs.chunks(panel.weights.len()).zip(sums) {
            *sums = Sums::default();
            for (inputs, weights) in inputs.iter().zip(panel.weights) {
                let [a, b, c, d] = inputs.map(|input| i32::from(input) - 128);
                for (sums, weights) in sums.iter_mut().zip(weights) {
                    for (sum, &[e, f, g, h]) in sums.0.iter_mut().zip(&weights.0) {
                        *sum += a * i32::from(e) + b * i32::from(f);
                        *sum += c * i32::from(g) + d * i32::from(h);
                    }
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Vector<M>([f32; LANES], PhantomData<M>);

impl<M> Vector<M> {
    #[inline(always)]
    fn each(lane: impl FnMut(usize) -> f32) -> Self {
        Self(from_fn(lane), PhantomData)
    }
}

macro_rules! operator {
    ($operator:ident, $method:ident) => {
        impl<M> std::ops::$operator for Vector<M> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::each(|lane| self.0[lane].$method(other.0[lane]))
            }
        }
    };
}

operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);
operator!(Div, div);

impl<M: Multiply> Lanes for Vector<M> {
    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self::each(|_| value)
    }

    #[inline(always)]
    fn load(values: &[f32; LANES]) -> Self {
        Self(*values, PhantomData)
    }

    #[inline(always)]
    fn from_integers(values: &[i32; LANES]) -> Self {
        Self::each(|lane| values[lane] as f32)
    }

    #[inline(always)]
    fn from_bytes(values: &[i8; LANES]) -> Self {
        Self::each(|lane| values[lane].into())
    }

    #[inline(always)]
    fn to_array(self) -> [f32; LANES] {
        self.0
    }

    #[inline(always)]
    fn low_bytes(self) -> [u8; LANES] {
        self.0.map(|value| value.to_bits() as u8)
    }

    #[inline(always)]
    fn low_bits_to_exponent(self) -> Self {
        Self::each(|lane| f32::from_bits(self.0[lane].to_bits() << 23))
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        Self::each(|lane| self.0[lane].mul_add(factor.0[lane], term.0[lane]))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self::each(|lane| if self.0[lane] < other.0[lane] { self.0[lane] } else { other.0[lane] })
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self::each(|lane| if self.0[lane] > other.0[lane] { self.0[lane] } else { other.0[lane] })
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self::each(|lane| self.0[lane].sqrt())
    }

    #[inline(always)]
    fn multiply<const TOKENS: usize>(inputs: &[[u8; 4]], panel: &Panel, sums: &mut [Sums; TOKENS]) {
        M::multiply(inputs, panel, sums);
    }
}
