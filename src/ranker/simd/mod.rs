//! Vector arithmetic that gives the same bits on every processor.
//!
//! Code is written once, as [`Work`] on sixteen [`Lanes`], and compiled for each [`Kernel`]. Integer
//! products are exact, and each float operation is one of IEEE 754's, done in the same order. That
//! matters because the encoder rounds to bytes again and again, which magnifies any difference.
//!
//! Whatever a `Work` calls with its lanes must be `#[inline(always)]`, and must not be a closure:
//! only inlined code is compiled with the processor's instructions. Its loops use [`upto`].

#![expect(unsafe_code, reason = "a processor's own instructions cannot be reached without it")]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
#[cfg(test)]
mod tests;

use std::ops::{Add, Div, Mul, Sub};

pub const LANES: usize = 16;
/// One call of [`Lanes::multiply`] makes this many vectors of outputs for each token.
pub const PANEL: usize = 4;
/// Adding this to a small float rounds it, and leaves the integer in the lowest bits.
pub const ROUNDER: f32 = 12_582_912.0;

/// One vector in memory, on a cache line of its own.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Line<T>(pub [T; LANES]);

// SAFETY: sixteen values of four bytes fill the 64 bytes, so there is no padding.
unsafe impl bytemuck::Zeroable for Floats {}
unsafe impl bytemuck::Pod for Floats {}

pub type Floats = Line<f32>;
pub type Sums = [Line<i32>; PANEL];

/// The weights of a panel's outputs.
pub struct Panel<'a> {
    /// For each four inputs, each output's four weights.
    pub weights: &'a [[Line<[i8; 4]>; PANEL]],
    /// The total of each output's weights.
    pub totals: &'a Sums,
    /// Memory that will be needed soon, to be fetched meanwhile.
    pub upcoming: &'a [Line<[i8; 4]>],
}

pub trait Lanes:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn splat(value: f32) -> Self;
    fn load(values: &[f32; LANES]) -> Self;
    fn from_integers(values: &[i32; LANES]) -> Self;
    fn from_bytes(values: &[i8; LANES]) -> Self;
    fn to_array(self) -> [f32; LANES];
    /// The lowest byte of each lane's bits.
    fn low_bytes(self) -> [u8; LANES];
    /// Moves each lane's lowest bits to the exponent's place.
    fn low_bits_to_exponent(self) -> Self;
    /// Rounded once.
    fn mul_add(self, factor: Self, term: Self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn sqrt(self) -> Self;

    /// For each token and output, the exact sum of (input − 128) × weight. `inputs` holds one token
    /// after another, and there are at most six.
    fn multiply<const TOKENS: usize>(inputs: &[[u8; 4]], panel: &Panel, sums: &mut [Sums; TOKENS]);

    #[inline(always)]
    fn abs(self) -> Self {
        self.max(Self::splat(0.0) - self)
    }

    #[inline(always)]
    fn total(self) -> f32 {
        let v = self.to_array();
        (((v[0] + v[8]) + (v[4] + v[12])) + ((v[2] + v[10]) + (v[6] + v[14])))
            + (((v[1] + v[9]) + (v[5] + v[13])) + ((v[3] + v[11]) + (v[7] + v[15])))
    }

    #[inline(always)]
    fn highest(self) -> f32 {
        let mut v = self.to_array();
        unrolled!(half in [8, 4, 2, 1] {
            unrolled!(at in [0, 1, 2, 3, 4, 5, 6, 7] {
                if at < half {
                    v[at] = if v[at] > v[at + half] { v[at] } else { v[at + half] };
                }
            });
        });
        v[0]
    }

    /// The coefficients start with the constant.
    #[inline(always)]
    fn quintic(self, [a, b, c, d, e, f]: [f32; 6]) -> Self {
        let high = Self::splat(f).mul_add(self, Self::splat(e)).mul_add(self, Self::splat(d));
        let low = high.mul_add(self, Self::splat(c)).mul_add(self, Self::splat(b));
        low.mul_add(self, Self::splat(a))
    }

    /// Two to this power, which must be from −126 to 127, to about seven digits.
    #[inline(always)]
    fn exp2(self) -> Self {
        const WITHIN_A_HALF: [f32; 6] =
            [1.000_000_1, 0.693_146_94, 0.240_221_2, 0.055_507_43, 0.009_675_498, 0.001_326_701];
        let rounder = Self::splat(ROUNDER + 127.0);
        let whole = self + rounder;
        (self - (whole - rounder)).quintic(WITHIN_A_HALF) * whole.low_bits_to_exponent()
    }
}

pub trait Work {
    type Output;

    fn run<V: Lanes>(self) -> Self::Output;
}

/// A set of instructions that this processor has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kernel(Instructions);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Instructions {
    #[cfg(target_arch = "x86_64")]
    Avx512Vnni,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "aarch64")]
    NeonDot,
    Portable,
}

impl Kernel {
    /// The fastest comes first.
    pub fn available() -> impl Iterator<Item = Self> {
        [
            #[cfg(target_arch = "x86_64")]
            (Instructions::Avx512Vnni, avx512::is_available()),
            #[cfg(target_arch = "x86_64")]
            (Instructions::Avx2, avx2::is_available()),
            #[cfg(target_arch = "aarch64")]
            (Instructions::NeonDot, neon::is_available()),
            (Instructions::Portable, true),
        ]
        .into_iter()
        .filter_map(|(instructions, available)| available.then_some(Self(instructions)))
    }

    pub fn fastest() -> Self {
        Self::available().next().unwrap_or(Self(Instructions::Portable))
    }

    pub fn run<W: Work>(self, work: W) -> W::Output {
        // SAFETY: a `Kernel` is made only of instructions that the processor has.
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx512Vnni => unsafe { avx512::run(work) },
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2 => unsafe { avx2::run(work) },
            #[cfg(target_arch = "aarch64")]
            Instructions::NeonDot => unsafe { neon::run(work) },
            Instructions::Portable => portable::run(work),
        }
    }
}

/// Repeats a block for each number. Unlike a loop, it keeps arrays in registers in any profile.
macro_rules! unrolled {
    ($index:ident in [$($number:literal),+] $body:block) => {
        $({
            let $index: usize = $number;
            $body
        })+
    };
}
pub(super) use unrolled;

/// `0..end`. The dev profile, which the tests use, may leave the standard iterators as calls, and a
/// call empties the vector registers.
#[inline(always)]
pub fn upto(end: usize) -> Upto {
    Upto { next: 0, end }
}

pub struct Upto {
    next: usize,
    end: usize,
}

impl Iterator for Upto {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.next >= self.end {
            return None;
        }
        self.next += 1;
        Some(self.next - 1)
    }
}
