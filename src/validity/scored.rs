//! Some of a study's packages, with each predictor's scores and metrics on them.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::bootstrap::{Bootstrap, Estimate};
use super::metrics::Agreement;
use super::pooling::Aggregation;
use super::screen::Screen;
use super::study::{Case, StudiedPredictor, Study};

pub struct Scored<'a> {
    pub study: &'a Study,
    pub screen: Screen,
    pub aggregation: Aggregation,
    pub cases: Vec<Case<'a>>,
    pub predictors: Vec<Series<'a>>,
}

/// One predictor's results, in the order of the cases.
pub struct Series<'a> {
    pub predictor: &'a StudiedPredictor,
    /// None for a package that it left out.
    pub scores: Vec<Option<Vec<f64>>>,
    pub agreements: Vec<Agreement>,
}

/// Values for just some of the cases, each with the place of its case.
pub type OnSomeCases<T> = Vec<(usize, T)>;

impl<'a> Scored<'a> {
    /// The packages that pass `screen`. Under a wider screen than the job's own, only the predictors
    /// that scored every package take part, and there may be none.
    pub fn under(study: &'a Study, screen: Screen, aggregation: Aggregation) -> Self {
        if screen >= study.rules.screen {
            return Self::of_cases(study, study.cases(screen), screen, aggregation);
        }
        let studied = study.predictors.iter().filter(|s| s.answers.len() > study.planned);
        let cases = study.cases_among(study.packages.len(), screen);
        Self::new(study, cases, studied, screen, aggregation)
    }

    /// Every predictor, on some of the finished packages that pass `screen`.
    pub fn of_cases(
        study: &'a Study,
        cases: Vec<Case<'a>>,
        screen: Screen,
        aggregation: Aggregation,
    ) -> Self {
        Self::new(study, cases, study.predictors.iter(), screen, aggregation)
    }

    fn new(
        study: &'a Study,
        cases: Vec<Case<'a>>,
        studied: impl Iterator<Item = &'a StudiedPredictor>,
        screen: Screen,
        aggregation: Aggregation,
    ) -> Self {
        let series = |predictor: &'a StudiedPredictor| {
            let of_case = |case: &Case| {
                let scores = predictor.scores(case, aggregation);
                let agreement = case.agreement(scores.as_deref());
                (scores, agreement)
            };
            let (scores, agreements) = cases.par_iter().map(of_case).unzip();
            Series { predictor, scores, agreements }
        };
        let predictors = studied.map(series).collect();
        Self { study, screen, aggregation, cases, predictors }
    }

    pub fn bootstrap(&self) -> Bootstrap {
        self.bootstrap_of(0..self.cases.len())
    }

    fn bootstrap_of(&self, places: impl Iterator<Item = usize>) -> Bootstrap {
        let stories = places.map(|place| self.cases[place].package.story);
        Bootstrap::new(stories, self.study.rules.resamples)
    }

    /// For each list of pairs, the mean of either side. Only the list's own cases are resampled.
    pub fn means_of_pairs(&self, lists: Vec<OnSomeCases<[Option<f64>; 2]>>) -> Vec<[Estimate; 2]> {
        self.on_own_cases(lists, |bootstrap, lists| {
            let sides = |pairs: &Vec<[Option<f64>; 2]>| {
                [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).collect())
            };
            let columns: Vec<_> = lists.iter().flat_map(sides).collect();
            bootstrap.means(&columns).as_chunks().0.to_vec()
        })
    }

    /// For each list of points, Spearman's correlation. Only the list's own cases are resampled.
    pub fn correlations(&self, lists: Vec<OnSomeCases<(f64, f64)>>) -> Vec<Estimate> {
        self.on_own_cases(lists, Bootstrap::spearman)
    }

    /// Lists that cover the same cases are estimated together, since drawing is the costly part.
    fn on_own_cases<T, R>(
        &self,
        lists: Vec<OnSomeCases<T>>,
        estimate: impl Fn(&Bootstrap, &[Vec<T>]) -> Vec<R>,
    ) -> Vec<R> {
        let mut alike = BTreeMap::<Vec<usize>, Vec<(usize, Vec<T>)>>::new();
        for (index, list) in lists.into_iter().enumerate() {
            let (places, values) = list.into_iter().unzip();
            alike.entry(places).or_default().push((index, values));
        }
        let mut results = BTreeMap::new();
        for (places, lists) in alike {
            let (indexes, lists): (Vec<usize>, Vec<_>) = lists.into_iter().unzip();
            let estimates = estimate(&self.bootstrap_of(places.into_iter()), &lists);
            results.extend(indexes.into_iter().zip(estimates));
        }
        results.into_values().collect()
    }
}
