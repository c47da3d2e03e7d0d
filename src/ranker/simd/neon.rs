//! Arm's dot product of bytes, which Apple's processors and Graviton 2 and later have.
//!
//! SAFETY, for the whole file: `Dot` is private, so it is reached only through [`run`]. Each
//! `transmute` is between plain numbers of one size.

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};
use std::mem::transmute;

use super::portable::{Multiply, Vector};
use super::{Line, PANEL, Panel, Sums, Work, unrolled, upto};

pub fn is_available() -> bool {
    is_aarch64_feature_detected!("dotprod")
}

#[target_feature(enable = "dotprod")]
pub fn run<W: Work>(work: W) -> W::Output {
    work.run::<Vector<Dot>>()
}

#[derive(Clone, Copy)]
struct Dot;

impl Multiply for Dot {
    #[inline(always)]
    fn multiply<const TOKENS: usize>(inputs: &[[u8; 4]], panel: &Panel, sums: &mut [Sums; TOKENS]) {
        unsafe { multiply(inputs, panel, sums) }
    }
}

#[target_feature(enable = "dotprod")]
fn multiply<const TOKENS: usize>(inputs: &[[u8; 4]], panel: &Panel, sums: &mut [Sums; TOKENS]) {
    let steps = panel.weights.len();
    let inputs: [_; TOKENS] = std::array::from_fn(|token| &inputs[token * steps..][..steps]);
    for part in upto(PANEL) {
        let mut running = [[vdupq_n_s32(0); 4]; TOKENS];
        for step in upto(steps) {
            let weights = panel.weights[step][part];
            let weights = unsafe { transmute::<Line<[i8; 4]>, [int8x16_t; 4]>(weights) };
            unrolled!(token in [0, 1, 2, 3, 4, 5] {
                if token < TOKENS {
                    // Flipping a byte's top bit takes 128 off it, and makes it signed.
                    let input = vdupq_n_u32(u32::from_ne_bytes(inputs[token][step]) ^ 0x8080_8080);
                    unrolled!(quarter in [0, 1, 2, 3] {
                        // The intrinsic for this is not yet stable.
                        unsafe {
                            asm!(
                                "sdot {:v}.4s, {:v}.16b, {:v}.16b",
                                inout(vreg) running[token][quarter],
                                in(vreg) weights[quarter],
                                in(vreg) input,
                                options(pure, nomem, nostack),
                            );
                        }
                    });
                }
            });
        }
        for (sums, running) in sums.iter_mut().zip(running) {
            sums[part] = unsafe { transmute::<[int32x4_t; 4], Line<i32>>(running) };
        }
    }
}
