//! AVX2. Its instruction for bytes clips each sum of two products to 16 bits, so the bytes are
//! widened first, which is exact.
//!
//! SAFETY, for the whole file: `Vector` is private, so its methods are reached only through [`run`].
//! Each `transmute` is between plain numbers of one size.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::{LANES, Lanes, Line, PANEL, Panel, Sums, Work, unrolled, upto};

pub fn is_available() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}

#[target_feature(enable = "avx2,fma")]
pub fn run<W: Work>(work: W) -> W::Output {
    work.run::<Vector>()
}

#[derive(Clone, Copy)]
struct Vector(__m256, __m256);

macro_rules! binary {
    ($method:ident, $instruction:ident) => {
        #[inline(always)]
        fn $method(self, other: Self) -> Self {
            unsafe { Self($instruction(self.0, other.0), $instruction(self.1, other.1)) }
        }
    };
    ($operator:ident, $method:ident, $instruction:ident) => {
        impl std::ops::$operator for Vector {
            type Output = Self;
            binary!($method, $instruction);
        }
    };
}

binary!(Add, add, _mm256_add_ps);
binary!(Sub, sub, _mm256_sub_ps);
binary!(Mul, mul, _mm256_mul_ps);
binary!(Div, div, _mm256_div_ps);

impl Lanes for Vector {
    binary!(min, _mm256_min_ps);
    binary!(max, _mm256_max_ps);

    #[inline(always)]
    fn splat(value: f32) -> Self {
        unsafe { Self(_mm256_set1_ps(value), _mm256_set1_ps(value)) }
    }

    #[inline(always)]
    fn load(values: &[f32; LANES]) -> Self {
        let [low, high] = unsafe { transmute::<[f32; LANES], [__m256; 2]>(*values) };
        Self(low, high)
    }

    #[inline(always)]
    fn from_integers(values: &[i32; LANES]) -> Self {
        unsafe {
            let [low, high] = transmute::<[i32; LANES], [__m256i; 2]>(*values);
            Self(_mm256_cvtepi32_ps(low), _mm256_cvtepi32_ps(high))
        }
    }

    #[inline(always)]
    fn from_bytes(values: &[i8; LANES]) -> Self {
        unsafe {
            let bytes = transmute::<[i8; LANES], __m128i>(*values);
            let low = _mm256_cvtepi8_epi32(bytes);
            let high = _mm256_cvtepi8_epi32(_mm_srli_si128::<8>(bytes));
            Self(_mm256_cvtepi32_ps(low), _mm256_cvtepi32_ps(high))
        }
    }

    #[inline(always)]
    fn to_array(self) -> [f32; LANES] {
        unsafe { transmute([self.0, self.1]) }
    }

    #[inline(always)]
    fn low_bytes(self) -> [u8; LANES] {
        unsafe {
            let low = _mm256_and_si256(_mm256_castps_si256(self.0), _mm256_set1_epi32(0xff));
            let high = _mm256_and_si256(_mm256_castps_si256(self.1), _mm256_set1_epi32(0xff));
            // Packing interleaves the two vectors' halves, and the permutation undoes that.
            let words = _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packus_epi32(low, high));
            let upper = _mm256_extracti128_si256::<1>(words);
            transmute(_mm_packus_epi16(_mm256_castsi256_si128(words), upper))
        }
    }

    #[inline(always)]
    fn low_bits_to_exponent(self) -> Self {
        unsafe {
            let low = _mm256_slli_epi32::<23>(_mm256_castps_si256(self.0));
            let high = _mm256_slli_epi32::<23>(_mm256_castps_si256(self.1));
            Self(_mm256_castsi256_ps(low), _mm256_castsi256_ps(high))
        }
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        let low = unsafe { _mm256_fmadd_ps(self.0, factor.0, term.0) };
        Self(low, unsafe { _mm256_fmadd_ps(self.1, factor.1, term.1) })
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        unsafe { Self(_mm256_sqrt_ps(self.0), _mm256_sqrt_ps(self.1)) }
    }

    #[inline(always)]
    fn multiply<const TOKENS: usize>(inputs: &[[u8; 4]], panel: &Panel, sums: &mut [Sums; TOKENS]) {
        unsafe { multiply(inputs, panel, sums) }
    }
}

/// Inputs are widened this many fours at a time, and then serve the whole panel.
const STRETCH: usize = 64;

/// Of each four inputs, two as 16-bit numbers.
type Wide = [Line<i32>; STRETCH / LANES];

#[target_feature(enable = "avx2")]
fn multiply<const TOKENS: usize>(inputs: &[[u8; 4]], panel: &Panel, sums: &mut [Sums; TOKENS]) {
    let (stretches, []) = panel.weights.as_chunks::<STRETCH>() else {
        unreachable!("every network's widths are multiples of 256")
    };
    let inputs = inputs.as_chunks::<STRETCH>().0;
    *sums = [[Line([0; LANES]); PANEL]; TOKENS];
    let [mut even, mut odd] = [[[Line([0; LANES]); STRETCH / LANES]; TOKENS]; 2];
    for at in upto(stretches.len()) {
        for token in upto(TOKENS) {
            widen::<8>(&inputs[token * stretches.len() + at], &mut even[token]);
            widen::<0>(&inputs[token * stretches.len() + at], &mut odd[token]);
        }
        for part in upto(PANEL) {
            add_products::<8, TOKENS>(&even, &stretches[at], part, sums);
            add_products::<0, TOKENS>(&odd, &stretches[at], part, sums);
        }
    }
}

/// The even bytes, signed, if `SHIFT` is 8, and the odd ones if it is 0.
#[inline(always)]
fn alternate<const SHIFT: i32>(bytes: __m256i) -> __m256i {
    unsafe { _mm256_srai_epi16::<8>(_mm256_slli_epi16::<SHIFT>(bytes)) }
}

#[target_feature(enable = "avx2")]
fn widen<const SHIFT: i32>(inputs: &[[u8; 4]; STRETCH], wide: &mut Wide) {
    let mut vectors = unsafe { transmute::<[[u8; 4]; STRETCH], [__m256i; 8]>(*inputs) };
    unrolled!(at in [0, 1, 2, 3, 4, 5, 6, 7] {
        // Flipping a byte's top bit takes 128 off it, and makes it signed.
        vectors[at] = alternate::<SHIFT>(_mm256_xor_si256(vectors[at], _mm256_set1_epi8(i8::MIN)));
    });
    *wide = unsafe { transmute::<[__m256i; 8], Wide>(vectors) };
}

#[target_feature(enable = "avx2")]
fn add_products<const SHIFT: i32, const TOKENS: usize>(
    wide: &[Wide; TOKENS],
    weights: &[[Line<[i8; 4]>; PANEL]; STRETCH],
    part: usize,
    sums: &mut [Sums; TOKENS],
) {
    let wide = unsafe { transmute::<&[Wide; TOKENS], &[[i32; STRETCH]; TOKENS]>(wide) };
    let mut running = [[_mm256_setzero_si256(); 2]; TOKENS];
    unrolled!(token in [0, 1, 2, 3, 4, 5] {
        if token < TOKENS {
            running[token] = unsafe { transmute::<Line<i32>, [__m256i; 2]>(sums[token][part]) };
        }
    });
    for step in upto(STRETCH) {
        let [low, high] = unsafe { transmute::<Line<[i8; 4]>, [__m256i; 2]>(weights[step][part]) };
        let weights = [alternate::<SHIFT>(low), alternate::<SHIFT>(high)];
        unrolled!(token in [0, 1, 2, 3, 4, 5] {
            if token < TOKENS {
                let input = _mm256_set1_epi32(wide[token][step]);
                unrolled!(half in [0, 1] {
                    let products = _mm256_madd_epi16(input, weights[half]);
                    running[token][half] = _mm256_add_epi32(running[token][half], products);
                });
            }
        });
    }
    unrolled!(token in [0, 1, 2, 3, 4, 5] {
        if token < TOKENS {
            sums[token][part] = unsafe { transmute::<[__m256i; 2], Line<i32>>(running[token]) };
        }
    });
}
