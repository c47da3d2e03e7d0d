//! The predictors of two studies against each other, on the tests that both have.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::pooling::Aggregation;
use super::scored::{Scored, Series};
use super::screen::Screen;
use super::study::{Case, Study};
use super::summary::{Gap, Validity, differences};
use crate::corpus::content_hash;

/// Two studies' results on the same tests, in the same order.
pub struct SharedTests<'a> {
    a: Scored<'a>,
    b: Scored<'a>,
    only_in_a: usize,
    only_in_b: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PairedMetrics {
    pub screen: Screen,
    pub aggregation: Aggregation,
    pub threshold: f64,
    /// One of the jobs has not finished every package.
    pub partial: bool,
    /// Packages that pass the screen, and have the same texts and results in both jobs.
    pub packages: usize,
    /// Packages that pass the screen, and that only the first job has.
    pub only_in_a: usize,
    pub only_in_b: usize,
    /// The first job's predictors, on the shared packages.
    pub predictors_a: Vec<Validity>,
    pub predictors_b: Vec<Validity>,
    /// Each predictor of the first job (`a`) minus each of the second (`b`).
    pub gaps: Vec<Gap>,
}

impl<'a> SharedTests<'a> {
    /// Tests are the same if their texts and results are, whatever their ids and datasets.
    pub fn of(a: &'a Study, b: &'a Study, screen: Screen, aggregation: Aggregation) -> Self {
        let content = |case: &Case| content_hash(std::slice::from_ref(case.package));
        let (in_a, in_b) = (a.cases(screen), b.cases(screen));
        let (count_a, count_b) = (in_a.len(), in_b.len());
        let mut unmatched = HashMap::<String, Vec<Case>>::new();
        for case in in_b.into_iter().rev() {
            unmatched.entry(content(&case)).or_default().push(case);
        }
        let matched = |case: Case<'a>| {
            let other = unmatched.get_mut(&content(&case))?.pop()?;
            Some((case, other))
        };
        let (in_a, in_b): (Vec<_>, Vec<_>) = in_a.into_iter().filter_map(matched).unzip();
        Self {
            only_in_a: count_a - in_a.len(),
            only_in_b: count_b - in_b.len(),
            a: Scored::of_cases(a, in_a, screen, aggregation),
            b: Scored::of_cases(b, in_b, screen, aggregation),
        }
    }

    pub fn count(&self) -> usize {
        self.a.cases.len()
    }

    /// The stories, the resamples and the threshold are those of the first study.
    pub fn metrics(&self) -> PairedMetrics {
        let Self { a, b, .. } = self;
        let pairs = || a.predictors.iter().flat_map(|x| b.predictors.iter().map(move |y| (x, y)));
        let alone = a.predictors.iter().chain(&b.predictors).map(|s| s.agreements.clone());
        let paired = pairs().map(|(x, y)| differences(&x.agreements, &y.agreements));
        let mut estimates = a.bootstrap().agreements(alone.chain(paired)).into_iter();

        let threshold = a.study.rules.threshold;
        let [predictors_a, predictors_b] = [a, b].map(|side| {
            let of = |(series, metrics)| Validity::of(side, series, metrics, threshold);
            side.predictors.iter().zip(estimates.by_ref()).map(of).collect()
        });
        let gap = |(pair, metrics): ((&Series, &Series), _)| Gap::of(pair, metrics, threshold);
        PairedMetrics {
            screen: a.screen,
            aggregation: a.aggregation,
            threshold,
            partial: a.study.is_partial() || b.study.is_partial(),
            packages: self.count(),
            only_in_a: self.only_in_a,
            only_in_b: self.only_in_b,
            predictors_a,
            predictors_b,
            gaps: pairs().zip(estimates).map(gap).collect(),
        }
    }
}
