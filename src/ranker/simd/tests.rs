use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

type Weights = Vec<[Line<[i8; 4]>; PANEL]>;

struct Product<'a, const TOKENS: usize>(&'a [[u8; 4]], &'a Panel<'a>);

impl<const TOKENS: usize> Work for Product<'_, TOKENS> {
    type Output = Vec<i32>;

    #[inline(always)]
    fn run<V: Lanes>(self) -> Vec<i32> {
        let mut sums = [[Line([7; LANES]); PANEL]; TOKENS];
        V::multiply(self.0, self.1, &mut sums);
        sums.as_flattened().iter().flat_map(|line| line.0).collect()
    }
}

fn assert_exact(inputs: &[[u8; 4]], weights: &Weights) {
    let sum = |inputs: &[[u8; 4]], output: usize| -> i32 {
        let weights = weights.iter().flat_map(|step| step[output / LANES].0[output % LANES]);
        let inputs = inputs.as_flattened().iter();
        inputs.zip(weights).map(|(&x, w)| (i32::from(x) - 128) * i32::from(w)).sum()
    };
    let outputs = |row| (0..PANEL * LANES).map(move |output| sum(row, output));
    let expected: Vec<i32> = inputs.chunks(weights.len()).flat_map(outputs).collect();
    let ones = vec![[129; 4]; weights.len()];
    let total = |part| Line(std::array::from_fn(|lane| sum(&ones, part * LANES + lane)));
    let panel = &Panel { weights, totals: &std::array::from_fn(total), upcoming: &[] };
    for kernel in Kernel::available() {
        assert_eq!(kernel.run(Product::<6>(inputs, panel)), expected, "{kernel:?}");
        assert_eq!(kernel.run(Product::<1>(inputs, panel)), expected[..64], "{kernel:?}");
    }
}

#[test]
fn every_kernel_multiplies_exactly() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let inputs: Vec<[u8; 4]> = (0..6 * 192).map(|_| rng.random()).collect();
    let weights = (0..192).map(|_| std::array::from_fn(|_| Line(rng.random()))).collect();
    assert_exact(&inputs, &weights);
}

#[test]
fn no_kernel_saturates_on_the_largest_bytes_in_the_widest_layer() {
    for (input, weight) in [(255, 127), (255, -127), (0, 127), (0, -127)] {
        let weights = vec![[Line([[weight; 4]; LANES]); PANEL]; 1024];
        assert_exact(&vec![[input; 4]; 6 * 1024], &weights);
    }
}

#[test]
fn powers_of_two_are_right_to_six_digits() {
    struct Power(f32);
    impl Work for Power {
        type Output = f32;

        #[inline(always)]
        fn run<V: Lanes>(self) -> f32 {
            V::splat(self.0).exp2().highest()
        }
    }
    for kernel in Kernel::available() {
        for power in (-6_000..100).map(|step| step as f32 / 100.0) {
            assert!((kernel.run(Power(power)) / power.exp2() - 1.0).abs() < 1e-6, "{power}");
        }
    }
}
