//! Percentile intervals from resampling stories, so that a repeated test is not new evidence.

use std::collections::HashMap;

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
    /// The stories that those packages form. Absent from results of release 0.1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stories: Option<usize>,
}

impl Estimate {
    /// How many separate pieces of evidence are behind the figure.
    pub fn independent(&self) -> usize {
        self.stories.unwrap_or(self.n)
    }

    pub fn above_zero(&self) -> bool {
        self.ci95.is_some_and(|[low, _]| low > 0.0)
    }

    pub fn below_zero(&self) -> bool {
        self.ci95.is_some_and(|[_, high]| high < 0.0)
    }
}

/// Resamples a list of packages. Each of its methods takes values in the order of that list.
pub struct Bootstrap {
    /// Each package's story, numbered from 0.
    story_of: Vec<usize>,
    stories: usize,
    has_stories: bool,
    resamples: usize,
}

impl Bootstrap {
    /// Takes each package's story. A package that has none stands alone.
    pub fn new(stories: impl IntoIterator<Item = Option<u64>>, resamples: usize) -> Self {
        let (mut numbers, mut has_stories) = (HashMap::new(), false);
        let number = |(package, story): (usize, Option<u64>)| {
            has_stories |= story.is_some();
            let next = numbers.len();
            *numbers.entry(story.ok_or(package)).or_insert(next)
        };
        let story_of = stories.into_iter().enumerate().map(number).collect();
        Self { story_of, stories: numbers.len(), has_stories, resamples }
    }

    /// Runs `statistic` on how often each story was drawn, once per resample. Each resample has its
    /// own ChaCha stream, so the result does not depend on the number of threads.
    fn resample<T: Send>(&self, statistic: impl Fn(&[u32]) -> T + Sync) -> Vec<T> {
        let Ok(story) = Uniform::new(0, self.stories as u32) else { return Vec::new() };
        let one = |counts: &mut Vec<u32>, stream: usize| {
            let mut rng = ChaCha8Rng::seed_from_u64(SEED);
            rng.set_stream(stream as u64);
            counts.fill(0);
            for _ in 0..self.stories {
                counts[story.sample(&mut rng) as usize] += 1;
            }
            statistic(counts)
        };
        (0..self.resamples).into_par_iter().map_init(|| vec![0; self.stories], one).collect()
    }

    fn estimate(
        &self,
        mean: Option<f64>,
        n: usize,
        stories: usize,
        replicates: impl Iterator<Item = f64>,
    ) -> Estimate {
        let mut sorted: Vec<f64> = replicates.filter(|value| value.is_finite()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let ci95 = (!sorted.is_empty()).then(|| [0.025, 0.975].map(|p| quantile(&sorted, p)));
        Estimate { mean, ci95, n, stories: self.has_stories.then_some(stories) }
    }

    fn sums_by_story(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut sums = vec![0.0; self.stories];
        self.story_of.iter().zip(values).for_each(|(&story, value)| sums[story] += value);
        sums
    }

    /// Each story's sum of the values that are present, and how many those are.
    fn totals(&self, column: &[Option<f64>]) -> (Vec<f64>, Vec<f64>) {
        (
            self.sums_by_story(column.iter().map(|value| value.unwrap_or(0.0))),
            self.sums_by_story(column.iter().map(|value| f64::from(value.is_some()))),
        )
    }

    /// The mean of each story that has a value.
    pub fn story_means(&self, column: &[Option<f64>]) -> Vec<f64> {
        let (sums, sizes) = self.totals(column);
        sums.iter()
            .zip(sizes)
            .filter(|(_, size)| *size > 0.0)
            .map(|(sum, size)| sum / size)
            .collect()
    }

    /// The mean of each column of per-package values. All columns share the resamples, which is
    /// what makes many of them nearly as cheap as one.
    pub fn means(&self, columns: &[Vec<Option<f64>>]) -> Vec<Estimate> {
        const LANES: usize = 16;
        // A resampled mean is a sum of values over a sum of presences. Columns mostly lack the same
        // packages, so each pattern of presences is summed once.
        let (mut summed, presences): (Vec<_>, Vec<_>) =
            columns.iter().map(|c| self.totals(c)).unzip();
        let mut divisors = Vec::new();
        for present in presences {
            let known = summed.iter().position(|other| *other == present);
            divisors.push(known.unwrap_or_else(|| {
                summed.push(present);
                summed.len() - 1
            }));
        }
        let interleave = |block: &[Vec<f64>]| -> Vec<[f64; LANES]> {
            let row = |s: usize| std::array::from_fn(|lane| block.get(lane).map_or(0.0, |c| c[s]));
            (0..self.stories).map(row).collect()
        };
        let blocks: Vec<_> = summed.chunks(LANES).map(interleave).collect();
        let totals = self.resample(|counts| {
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
            let stories = summed[divisors[index]].iter().filter(|&&size| size > 0.0).count();
            let replicates = totals.iter().map(|sums| sums[index] / sums[divisors[index]]);
            self.estimate(mean(values()), values().count(), stories, replicates)
        };
        columns.par_iter().enumerate().map(estimate).collect()
    }

    /// Every metric's estimate, for each series of per-package agreements.
    pub fn agreements(
        &self,
        series: impl IntoIterator<Item = Vec<Agreement>>,
    ) -> Vec<PerMetric<Estimate>> {
        // A few at a time, so that memory does not grow with the number of predictors and personas.
        const AT_ONCE: usize = 10;
        let split = |packages: Vec<Agreement>| -> [Vec<Option<f64>>; 6] {
            std::array::from_fn(|metric| packages.iter().map(|p| p.into_array()[metric]).collect())
        };
        let (mut columns, mut estimates) =
            (series.into_iter().flat_map(split).peekable(), Vec::new());
        while columns.peek().is_some() {
            estimates.extend(self.means(&columns.by_ref().take(6 * AT_ONCE).collect::<Vec<_>>()));
        }
        estimates.as_chunks().0.iter().copied().map(PerMetric::from_array).collect()
    }

    /// Spearman's correlation over packages, ranked afresh in each resample.
    pub fn spearman(&self, points: &[(f64, f64)]) -> Estimate {
        let xs = Levels::of(points.iter().map(|point| point.0).collect());
        let ys = Levels::of(points.iter().map(|point| point.1).collect());
        let rho = |drawn: &[u32]| {
            let counts: Vec<u32> = self.story_of.iter().map(|&story| drawn[story]).collect();
            let (x_ranks, y_ranks) = (xs.ranks(&counts), ys.ranks(&counts));
            let ranked = counts.iter().zip(&xs.level).zip(&ys.level);
            correlation(ranked.map(|((&count, &x), &y)| (f64::from(count), x_ranks[x], y_ranks[y])))
        };
        let replicates = self.resample(rho).into_iter().flatten();
        self.estimate(rho(&vec![1; self.stories]), points.len(), self.stories, replicates)
    }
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
