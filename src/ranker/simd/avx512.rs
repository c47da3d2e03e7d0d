//! AVX-512 with VNNI, which multiplies 64 pairs of bytes in one instruction.
//!
//! SAFETY, for the whole file: `Vector` is private, so its methods are reached only through [`run`].
//! Each `transmute` is between plain numbers of one size.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::{LANES, Lanes, Line, PANEL, Panel, Sums, Work, unrolled, upto};

pub fn is_available() -> bool {
    is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vnni")
}

#[target_feature(enable = "avx512f,avx512vnni")]
pub fn run<W: Work>(work: W) -> W::Output {
    work.run::<Vector>()
}

#[derive(Clone, Copy)]
struct Vector(__m512);

macro_rules! binary {
    ($method:ident, $instruction:ident) => {
        #[inline(always)]
        fn $method(self, other: Self) -> Self {
            Self(unsafe { $instruction(self.0, other.0) })
        }
    };
    ($operator:ident, $method:ident, $instruction:ident) => {
        impl std::ops::$operator for Vector {
            type Output = Self;
            binary!($method, $instruction);
        }
    };
}

binary!(Add, add, _mm512_add_ps);
binary!(Sub, sub, _mm512_sub_ps);
binary!(Mul, mul, _mm512_mul_ps);
binary!(Div, div, _mm512_div_ps);

impl Lanes for Vector {
    binary!(min, _mm512_min_ps);
    binary!(max, _mm512_max_ps);

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self(unsafe { _mm512_set1_ps(value) })
    }

    #[inline(always)]
    fn load(values: &[f32; LANES]) -> Self {
        Self(unsafe { transmute::<[f32; LANES], __m512>(*values) })
    }

    #[inline(always)]
    fn from_integers(values: &[i32; LANES]) -> Self {
        Self(unsafe { _mm512_cvtepi32_ps(transmute::<[i32; LANES], __m512i>(*values)) })
    }

    #[inline(always)]
    fn from_bytes(values: &[i8; LANES]) -> Self {
        let bytes = unsafe { transmute::<[i8; LANES], __m128i>(*values) };
        Self(unsafe { _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(bytes)) })
    }

    #[inline(always)]
    fn to_array(self) -> [f32; LANES] {
        unsafe { transmute(self.0) }
    }

    #[inline(always)]
    fn low_bytes(self) -> [u8; LANES] {
        unsafe { transmute(_mm512_cvtepi32_epi8(_mm512_castps_si512(self.0))) }
    }

    #[inline(always)]
    fn low_bits_to_exponent(self) -> Self {
        Self(unsafe { _mm512_castsi512_ps(_mm512_slli_epi32::<23>(_mm512_castps_si512(self.0))) })
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        Self(unsafe { _mm512_fmadd_ps(self.0, factor.0, term.0) })
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(unsafe { _mm512_sqrt_ps(self.0) })
    }

    #[inline(always)]
    fn multiply<const TOKENS: usize>(inputs: &[[u8; 4]], panel: &Panel, sums: &mut [Sums; TOKENS]) {
        unsafe { multiply(inputs, panel, sums) }
    }
}

#[target_feature(enable = "avx512f,avx512vnni")]
fn multiply<const TOKENS: usize>(inputs: &[[u8; 4]], panel: &Panel, sums: &mut [Sums; TOKENS]) {
    // The instruction takes the inputs unsigned, so their 128 is taken off beforehand.
    let totals = unsafe { transmute::<Sums, [__m512i; PANEL]>(*panel.totals) };
    let steps = panel.weights.len();
    let (mut running, mut rows) = ([totals; TOKENS], [inputs; TOKENS]);
    unrolled!(token in [0, 1, 2, 3, 4, 5] {
        if token < TOKENS {
            rows[token] = &inputs[token * steps..][..steps];
            unrolled!(part in [0, 1, 2, 3] {
                running[token][part] = _mm512_mullo_epi32(totals[part], _mm512_set1_epi32(-128));
            });
        }
    });
    for step in upto(steps) {
        _mm_prefetch::<_MM_HINT_T1>(panel.upcoming.as_ptr().wrapping_add(step).cast());
        let weights =
            unsafe { transmute::<[Line<[i8; 4]>; PANEL], [__m512i; PANEL]>(panel.weights[step]) };
        unrolled!(token in [0, 1, 2, 3, 4, 5] {
            if token < TOKENS {
                let input = _mm512_set1_epi32(i32::from_ne_bytes(rows[token][step]));
                unrolled!(part in [0, 1, 2, 3] {
                    let sum = &mut running[token][part];
                    *sum = _mm512_dpbusd_epi32(*sum, input, weights[part]);
                });
            }
        });
    }
    unrolled!(token in [0, 1, 2, 3, 4, 5] {
        if token < TOKENS {
            sums[token] = unsafe { transmute::<[__m512i; PANEL], Sums>(running[token]) };
        }
    });
}
