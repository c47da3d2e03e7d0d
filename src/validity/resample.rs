//! The inner loops of the bootstrap, on sixteen resamples side by side.
//!
//! `rten_simd` compiles each loop for the processor's widest vectors, which works only for code that
//! is inlined. Every lane does the same operations in the same order, so all processors agree.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use rten_simd::{Isa, SimdOp};

const SEED: u64 = 42;
pub const LANES: usize = 16;
/// Columns that are summed in one pass over the stories.
const COLUMNS: usize = 4;

/// One number for each of sixteen resamples.
pub type Lanes = [f64; LANES];

/// How often each story was drawn, in each of sixteen resamples.
pub struct Resamples {
    counts: Vec<[u8; LANES]>,
}

impl Resamples {
    /// The data as it is: every story once.
    pub fn whole(stories: usize) -> Self {
        Self { counts: vec![[1; LANES]; stories] }
    }

    /// Draws the resamples from number `first` on. Each has its own ChaCha stream, so the result
    /// does not depend on the number of threads.
    pub fn draw(&mut self, first: usize) {
        let mut drawn = vec![0; self.counts.len()];
        for lane in 0..LANES {
            let mut rng = ChaCha8Rng::seed_from_u64(SEED);
            rng.set_stream((first + lane) as u64);
            draw_with_replacement(&mut rng, &mut drawn);
            for (counts, drawn) in self.counts.iter_mut().zip(&mut drawn) {
                counts[lane] = std::mem::take(drawn);
            }
        }
    }

    /// The sum of each column, in each resample. There may be spare sums at the end.
    pub fn sums(&self, columns: &StoryColumns) -> Vec<Lanes> {
        columns.0.iter().flat_map(|rows| Sums { counts: &self.counts, rows }.dispatch()).collect()
    }

    /// Spearman's correlation in each resample. It is not finite where a side is constant.
    pub fn spearman(&self, points: &RankedPoints) -> Lanes {
        Spearman { counts: &self.counts, points }.dispatch()
    }
}

/// Draws as many stories as there are, by Lemire's method. Taking the random words in bulk is what
/// makes it faster than `rand`'s `Uniform`, which gives the same stories.
fn draw_with_replacement(rng: &mut ChaCha8Rng, counts: &mut [u8]) {
    let stories = counts.len() as u32;
    let biased_below = stories.wrapping_neg().checked_rem(stories).unwrap_or(0);
    let (mut buffer, mut needed) = ([0u32; 512], counts.len());
    while needed > 0 {
        let words = &mut buffer[..needed.min(512)];
        rng.fill(words);
        needed -= words.len();
        for &word in &*words {
            let product = u64::from(word) * u64::from(stories);
            if (product as u32) < biased_below {
                needed += 1;
            } else {
                // A story is drawn 256 times with a chance below 1 in 10^500.
                counts[(product >> 32) as usize] += 1;
            }
        }
    }
}

#[inline(always)]
fn as_floats(counts: &[u8; LANES]) -> Lanes {
    let mut floats = [0.0; LANES];
    for (float, &count) in floats.iter_mut().zip(counts) {
        *float = f64::from(count);
    }
    floats
}

/// Columns with a value for each story, interleaved a few at a time.
pub struct StoryColumns(Vec<Vec<[f64; COLUMNS]>>);

impl StoryColumns {
    pub fn new(columns: &[Vec<f64>]) -> Self {
        let interleave = |few: &[Vec<f64>]| {
            let row = |s: usize| std::array::from_fn(|at| few.get(at).map_or(0.0, |c| c[s]));
            (0..few[0].len()).map(row).collect()
        };
        Self(columns.chunks(COLUMNS).map(interleave).collect())
    }
}

struct Sums<'a> {
    counts: &'a [[u8; LANES]],
    rows: &'a [[f64; COLUMNS]],
}

impl SimdOp for Sums<'_> {
    type Output = [Lanes; COLUMNS];

    #[inline(always)]
    fn eval<I: Isa>(self, _: I) -> Self::Output {
        // The columns are spelled out. Given a loop over them, the compiler vectorises that loop
        // in place of the lanes, which is over twenty times slower.
        let [mut a, mut b, mut c, mut d] = [[0.0; LANES]; COLUMNS];
        for (counts, row) in self.counts.iter().zip(self.rows) {
            let counts = as_floats(counts);
            add_multiple(&mut a, &counts, row[0]);
            add_multiple(&mut b, &counts, row[1]);
            add_multiple(&mut c, &counts, row[2]);
            add_multiple(&mut d, &counts, row[3]);
        }
        [a, b, c, d]
    }
}

#[inline(always)]
fn add_multiple(sums: &mut Lanes, counts: &Lanes, value: f64) {
    for lane in 0..LANES {
        sums[lane] += counts[lane] * value;
    }
}

/// Points that are sorted once, so that a resample is ranked without sorting.
pub struct RankedPoints {
    /// By rising x.
    points: Vec<Point>,
    distinct_ys: usize,
}

struct Point {
    story: u32,
    /// How many distinct values of y lie below its own.
    y_level: u32,
    /// The next point has a greater x.
    ends_tie: bool,
}

impl RankedPoints {
    /// Takes each point's story, and its x and y.
    pub fn new(stories: &[usize], points: &[(f64, f64)]) -> Self {
        let mut ys: Vec<f64> = points.iter().map(|point| point.1).collect();
        ys.sort_unstable_by(f64::total_cmp);
        ys.dedup();
        let mut sorted: Vec<_> = points.iter().zip(stories).collect();
        sorted.sort_unstable_by(|a, b| a.0.0.total_cmp(&b.0.0));
        let point = |(at, &(&(x, y), &story)): (usize, &(&(f64, f64), &usize))| Point {
            story: story as u32,
            y_level: ys.partition_point(|&other| other < y) as u32,
            ends_tie: sorted.get(at + 1).is_none_or(|next| next.0.0 != x),
        };
        Self { points: sorted.iter().enumerate().map(point).collect(), distinct_ys: ys.len() }
    }
}

struct Spearman<'a> {
    counts: &'a [[u8; LANES]],
    points: &'a RankedPoints,
}

/// Hands out ranks from the lowest up, and keeps the sum of their squares.
#[derive(Default)]
struct RankCounter {
    ranked: Lanes,
    squares: Lanes,
}

impl RankCounter {
    /// The rank that the next `tied` values share.
    #[inline(always)]
    fn next(&mut self, tied: &Lanes) -> Lanes {
        let mut ranks = [0.0; LANES];
        for lane in 0..LANES {
            ranks[lane] = self.ranked[lane] + tied[lane] / 2.0;
            self.ranked[lane] += tied[lane];
            self.squares[lane] += tied[lane] * ranks[lane] * ranks[lane];
        }
        ranks
    }
}

impl SimdOp for Spearman<'_> {
    type Output = Lanes;

    #[inline(always)]
    fn eval<I: Isa>(self, _: I) -> Lanes {
        let RankedPoints { points, distinct_ys } = self.points;
        let mut y_ties = vec![[0.0; LANES]; *distinct_ys];
        for point in points {
            let counts = as_floats(&self.counts[point.story as usize]);
            for (tied, count) in y_ties[point.y_level as usize].iter_mut().zip(&counts) {
                *tied += count;
            }
        }
        let (mut xs, mut ys) = (RankCounter::default(), RankCounter::default());
        let y_ranks: Vec<Lanes> = y_ties.iter().map(|tied| ys.next(tied)).collect();

        let [mut tied, mut y_sum, mut products] = [[0.0; LANES]; 3];
        for point in points {
            let counts = as_floats(&self.counts[point.story as usize]);
            let y_rank = &y_ranks[point.y_level as usize];
            for lane in 0..LANES {
                tied[lane] += counts[lane];
                y_sum[lane] += counts[lane] * y_rank[lane];
            }
            if point.ends_tie {
                let x_rank = xs.next(&tied);
                for lane in 0..LANES {
                    products[lane] += x_rank[lane] * y_sum[lane];
                }
                (tied, y_sum) = ([0.0; LANES], [0.0; LANES]);
            }
        }
        std::array::from_fn(|lane| {
            let n = xs.ranked[lane];
            // The ranks of either side add up to n²/2.
            let centred = |sums: &Lanes| n * sums[lane] - (n * n / 2.0).powi(2);
            centred(&products) / (centred(&xs.squares) * centred(&ys.squares)).sqrt()
        })
    }
}
