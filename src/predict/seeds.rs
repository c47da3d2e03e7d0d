//! From the `seed` of a request to the seeds that a model is sent.

pub const DEFAULT: i32 = 42;
pub const LARGEST: i64 = 2_000_000_000;

/// Each value of `seed` gets a block of this many. A predictor uses under 600: three attempts at up
/// to 198 draws. It is prime, so that no two round numbers land in the same block.
const BLOCK: i64 = 1_009;
/// Blocks wrap around here, which leaves room for the last one below 2^31, the limit of some vendors.
const WRAP: i64 = 2_147_480_000;

/// The seed of the first draw. The default is its own first seed.
pub fn first(seed: i32) -> i32 {
    let default = i64::from(DEFAULT);
    (default + (i64::from(seed) - default) * BLOCK).rem_euclid(WRAP) as i32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_neither_overlap_nor_pass_the_largest_portable_seed() {
        let round = (0..31).map(|power| 1 << power).chain((0..10).map(|power| 10i32.pow(power)));
        let mut seeds: Vec<i32> = (0..5_000).chain(round).chain([LARGEST as i32]).collect();
        seeds.sort_unstable();
        seeds.dedup();
        let mut firsts: Vec<_> = seeds.into_iter().map(first).collect();
        firsts.sort_unstable();
        assert!(firsts.windows(2).all(|pair| pair[1] - pair[0] >= 600));
        assert!(firsts[0] >= 0 && WRAP + BLOCK <= i64::from(i32::MAX));
        assert_eq!(first(DEFAULT), 42);
    }
}
