//! Percentile intervals from resampling packages.

use rand::distr::{Distribution, Uniform};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::metrics::{Agreement, PerMetric};
use super::stats::{correlation, mean, quantile};

pub const DEFAULT_RESAMPLES: usize = 10_000;
const SEED: u64 = 42;

/// A figure over packages. With no package to go on, the mean and the interval are null.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Estimate {
    pub mean: Option<f64>,
    /// The 95% percentile bootstrap interval.
    #[schema(value_type = Option<Vec<f64>>)]
    pub ci95: Option<[f64; 2]>,
    /// The number of packages behind the figure.
    pub n: usize,
}

impl Estimate {
    fn new(mean: Option<f64>, n: usize, replicates: impl Iterator<Item = f64>) -> Self {
        let mut sorted: Vec<f64> = replicates.filter(|value| value.is_finite()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let ci95 = (!sorted.is_empty()).then(|| [0.025, 0.975].map(|p| quantile(&sorted, p)));
        Self { mean, ci95, n }
    }

    pub fn above_zero(&self) -> bool {
        self.ci95.is_some_and(|[low, _]| low > 0.0)
    }

    pub fn below_zero(&self) -> bool {
        self.ci95.is_some_and(|[_, high]| high < 0.0)
    }
}

/// Runs `statistic` on how often each package was drawn, once per resample. Each resample has its
/// own ChaCha stream, so the result does not depend on the number of threads.
fn resample<T: Send>(
    packages: usize,
    resamples: usize,
    statistic: impl Fn(&[u32]) -> T + Sync,
) -> Vec<T> {
    let Ok(package) = Uniform::new(0, packages as u32) else { return Vec::new() };
    let one = |counts: &mut Vec<u32>, stream: usize| {
        let mut rng = ChaCha8Rng::seed_from_u64(SEED);
        rng.set_stream(stream as u64);
        counts.fill(0);
        for _ in 0..packages {
            counts[package.sample(&mut rng) as usize] += 1;
        }
        statistic(counts)
    };
    (0..resamples).into_par_iter().map_init(|| vec![0; packages], one).collect()
}

/// The mean of each column of per-package values. All columns share the resamples, which is what
/// makes many of them nearly as cheap as one.
pub fn means(columns: &[Vec<Option<f64>>], resamples: usize) -> Vec<Estimate> {
    const LANES: usize = 16;
    let packages = columns.first().map_or(0, Vec::len);
    // A resampled mean is a sum of values over a sum of presences. Columns mostly lack the same
    // packages, so each pattern of presences is summed once.
    let mut summed: Vec<Vec<f64>> =
        columns.iter().map(|column| column.iter().map(|v| v.unwrap_or(0.0)).collect()).collect();
    let mut divisors = Vec::new();
    for column in columns {
        let present: Vec<f64> = column.iter().map(|v| f64::from(v.is_some())).collect();
        let known = summed.iter().position(|other| *other == present);
        divisors.push(known.unwrap_or_else(|| {
            summed.push(present);
            summed.len() - 1
        }));
    }
    let interleave = |block: &[Vec<f64>]| -> Vec<[f64; LANES]> {
        let row = |p: usize| std::array::from_fn(|lane| block.get(lane).map_or(0.0, |c| c[p]));
        (0..packages).map(row).collect()
    };
    let blocks: Vec<_> = summed.chunks(LANES).map(interleave).collect();
    let totals = resample(packages, resamples, |counts| {
        let total = |block: &Vec<[f64; LANES]>| {
            let mut sums = [0.0; LANES];
            for (row, &count) in block.iter().zip(counts) {
                let count = f64::from(count);
                sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += count * value);
            }
            sums
        };
        blocks.iter().map(total).collect::<Vec<_>>().into_flattened()
    });
    let estimate = |(index, column): (usize, &Vec<Option<f64>>)| {
        let values = || column.iter().flatten().copied();
        let replicates = totals.iter().map(|sums| sums[index] / sums[divisors[index]]);
        Estimate::new(mean(values()), values().count(), replicates)
    };
    columns.par_iter().enumerate().map(estimate).collect()
}

/// Every metric's estimate, for each series of per-package agreements.
pub fn agreements(
    series: impl IntoIterator<Item = Vec<Agreement>>,
    resamples: usize,
) -> Vec<PerMetric<Estimate>> {
    // A few at a time, so that memory does not grow with the number of predictors and personas.
    const AT_ONCE: usize = 10;
    let split = |packages: Vec<Agreement>| -> [Vec<Option<f64>>; 6] {
        std::array::from_fn(|metric| packages.iter().map(|p| p.into_array()[metric]).collect())
    };
    let (mut columns, mut estimates) = (series.into_iter().flat_map(split).peekable(), Vec::new());
    while columns.peek().is_some() {
        estimates.extend(means(&columns.by_ref().take(6 * AT_ONCE).collect::<Vec<_>>(), resamples));
    }
    estimates.as_chunks().0.iter().copied().map(PerMetric::from_array).collect()
}

/// Spearman's correlation over packages, ranked afresh in each resample.
pub fn spearman(points: &[(f64, f64)], resamples: usize) -> Estimate {
    let xs = Levels::of(points.iter().map(|point| point.0).collect());
    let ys = Levels::of(points.iter().map(|point| point.1).collect());
    let rho = |counts: &[u32]| {
        let (x_ranks, y_ranks) = (xs.ranks(counts), ys.ranks(counts));
        let ranked = counts.iter().zip(&xs.level).zip(&ys.level);
        correlation(ranked.map(|((&count, &x), &y)| (f64::from(count), x_ranks[x], y_ranks[y])))
    };
    let replicates = resample(points.len(), resamples, rho);
    Estimate::new(rho(&vec![1; points.len()]), points.len(), replicates.into_iter().flatten())
}

/// Values sorted once into distinct levels, so that a resample is ranked without sorting.
struct Levels {
    level: Vec<usize>,
    distinct: usize,
}

impl Levels {
    fn of(values: Vec<f64>) -> Self {
        let mut sorted = values.clone();
        sorted.sort_by(f64::total_cmp);
        sorted.dedup();
        let level = values.iter().map(|value| sorted.partition_point(|v| v < value)).collect();
        Self { level, distinct: sorted.len() }
    }

    fn ranks(&self, counts: &[u32]) -> Vec<f64> {
        let mut sizes = vec![0; self.distinct];
        self.level.iter().zip(counts).for_each(|(&level, count)| sizes[level] += count);
        let mut below = 0;
        let rank = |size: u32| {
            below += size;
            f64::from(below) - f64::from(size) / 2.0
        };
        sizes.into_iter().map(rank).collect()
    }
}
