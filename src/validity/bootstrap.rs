//! Percentile intervals from resampling stories, so that a repeated test is not new evidence.

use std::collections::HashMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::metrics::{Agreement, PerMetric};
use super::resample::{LANES, Lanes, RankedPoints, Resamples, StoryColumns};
use super::stats::{mean, quantile};

pub const DEFAULT_RESAMPLES: usize = 10_000;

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

    /// The whole interval lies above a value, by more than a rounding error.
    pub fn above(&self, value: f64) -> bool {
        self.ci95.is_some_and(|[low, _]| low > value + 1e-9)
    }

    pub fn above_zero(&self) -> bool {
        self.ci95.is_some_and(|[low, _]| low > 0.0)
    }

    pub fn below_zero(&self) -> bool {
        self.ci95.is_some_and(|[_, high]| high < 0.0)
    }
}

/// The two metrics that findings rest on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct MainMetrics {
    pub top1: Estimate,
    pub kendall_tau_b: Estimate,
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

    pub fn story_numbers(&self) -> &[usize] {
        &self.story_of
    }

    /// Runs `statistics` on every resample. Drawing is the costly part, so they share the draws.
    fn resample(&self, statistics: impl Fn(&Resamples) -> Vec<Lanes> + Sync) -> Replicates {
        let batch = |resamples: &mut Resamples, first: usize| {
            resamples.draw(first);
            statistics(resamples)
        };
        let firsts = (0..self.resamples).into_par_iter().step_by(LANES);
        let batches = firsts.map_init(|| Resamples::whole(self.stories), batch).collect();
        Replicates { batches, resamples: self.resamples }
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
        if columns.is_empty() {
            return Vec::new();
        }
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
        let by_story = StoryColumns::new(&summed);
        let totals = self.resample(|resamples| resamples.sums(&by_story));
        let estimate = |(index, column): (usize, &Vec<Option<f64>>)| {
            let values = || column.iter().flatten().copied();
            let stories = summed[divisors[index]].iter().filter(|&&size| size > 0.0).count();
            let replicates =
                totals.of(index).zip(totals.of(divisors[index])).map(|(sum, size)| sum / size);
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
        let (mut series, mut estimates) = (series.into_iter().peekable(), Vec::new());
        while series.peek().is_some() {
            let mut columns = Vec::new();
            let add_columns = |packages: Vec<Agreement>| {
                PerMetric::from_fn(|metric| {
                    columns.push(packages.iter().map(metric).collect());
                    columns.len() - 1
                })
            };
            let places: Vec<_> = series.by_ref().take(AT_ONCE).map(add_columns).collect();
            let means = self.means(&columns);
            estimates.extend(places.into_iter().map(|places| places.map(|place| means[place])));
        }
        estimates
    }

    /// For each pair of series: the first, the second, and the first minus the second, all on the
    /// packages that both scored.
    pub fn side_by_side<'a>(
        &self,
        pairs: impl Iterator<Item = [&'a [Agreement]; 2]>,
    ) -> Vec<[MainMetrics; 3]> {
        let sides: [fn(f64, f64) -> f64; 3] = [|a, _| a, |_, b| b, |a, b| a - b];
        let mut columns = Vec::new();
        for [a, b] in pairs {
            for side in sides {
                let column = |metric: fn(&Agreement) -> Option<f64>| {
                    a.iter().zip(b).map(|(a, b)| Some(side(metric(a)?, metric(b)?))).collect()
                };
                columns.extend([column(|p| p.top1), column(|p| p.kendall_tau_b)]);
            }
        }
        let main = |&[top1, kendall_tau_b]: &[Estimate; 2]| MainMetrics { top1, kendall_tau_b };
        let sides: Vec<_> = self.means(&columns).as_chunks().0.iter().map(main).collect();
        sides.as_chunks().0.to_vec()
    }

    /// For each list of a point per package: Spearman's correlation, ranked afresh in each resample.
    pub fn spearman(&self, lists: &[Vec<(f64, f64)>]) -> Vec<Estimate> {
        let ranked: Vec<_> = lists.iter().map(|p| RankedPoints::new(&self.story_of, p)).collect();
        let all = |resamples: &Resamples| -> Vec<Lanes> {
            ranked.iter().map(|points| resamples.spearman(points)).collect()
        };
        let replicates = self.resample(all);
        let estimate = |(index, [rho, ..]): (usize, Lanes)| {
            let rho = rho.is_finite().then_some(rho);
            self.estimate(rho, self.story_of.len(), self.stories, replicates.of(index))
        };
        all(&Resamples::whole(self.stories)).into_iter().enumerate().map(estimate).collect()
    }
}

/// The values that some statistics took in every resample.
struct Replicates {
    /// For each batch of resamples, for each statistic.
    batches: Vec<Vec<Lanes>>,
    resamples: usize,
}

impl Replicates {
    fn of(&self, statistic: usize) -> impl Iterator<Item = f64> {
        self.batches.iter().flat_map(move |batch| batch[statistic]).take(self.resamples)
    }
}
