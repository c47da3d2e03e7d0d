//! What is learned from: groups of texts that the same readers saw, each in one fold.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{FEWEST_TESTS, TrainError};
use crate::corpus::{Outcome, Package, Pair, story};
use crate::import::Examples;
use crate::limits;
use crate::ranker::FOLDS;

/// The variance in logit CTR that no text explains. It keeps huge tests from drowning the rest.
const UNEXPLAINED: f64 = 0.04;
/// Where images vary, this share of the weight compares texts across images, and the rest within.
const ACROSS_IMAGES: f64 = 0.3;
/// A pair without counts stands for this gap in logit CTR, with this precision on each side.
const PAIR_GAP: f64 = 0.7;
const PAIR_WEIGHT: f64 = 12.0;

pub struct Design<'a> {
    pub packages: &'a [Package],
    /// The texts of each package, then of each test that is known only by its pairs.
    pub tests: Vec<Vec<&'a str>>,
    /// Each test's story.
    pub stories: Vec<u64>,
    /// None for a test whose story has nothing to learn from.
    pub test_folds: Vec<Option<u8>>,
    /// Tests that have something to learn from.
    pub informative: usize,
    pub near_copy_cosine: Option<f64>,
    /// The distinct texts in the groups, sorted.
    pub texts: Vec<&'a str>,
    pub groups: Vec<Group>,
}

pub struct Group {
    pub fold: usize,
    pub members: Vec<Member>,
}

pub struct Member {
    pub text: usize,
    pub logit: f64,
    pub weight: f64,
}

impl Group {
    /// Each member with its value less the group's weighted mean: only differences mean anything.
    pub fn centred(&self, value: impl Fn(&Member) -> f64) -> impl Iterator<Item = (&Member, f64)> {
        let total: f64 = self.members.iter().map(|member| member.weight).sum();
        let centre = self.members.iter().map(|m| m.weight * value(m)).sum::<f64>() / total;
        self.members.iter().map(move |member| (member, value(member) - centre))
    }
}

/// A text, its logit CTR and the weight of that.
type Reading<'a> = (&'a str, f64, f64);

/// The examples, test by test, before stories are traced.
pub struct Material<'a> {
    packages: &'a [Package],
    tests: Vec<Vec<&'a str>>,
    /// Each test's groups.
    readings: Vec<Vec<Vec<Reading<'a>>>>,
    texts: Vec<&'a str>,
}

impl<'a> Material<'a> {
    pub fn of(examples: &'a Examples) -> Result<Self, TrainError> {
        let mut tests: Vec<Vec<&str>> = examples.packages.iter().map(Package::texts).collect();
        let mut readings: Vec<_> = examples.packages.iter().map(from_counts).collect();
        let mut paired: BTreeMap<&str, Vec<&Pair>> = BTreeMap::new();
        for pair in examples.pairs.iter().filter(|pair| pair.winner != pair.loser) {
            paired.entry(&pair.test).or_default().push(pair);
        }
        for pairs in paired.values() {
            tests.push(texts_of(pairs.iter().copied()).into_iter().collect());
            readings.push(from_pairs(pairs));
        }
        let texts: BTreeSet<&str> = readings.iter().flatten().flatten().map(|r| r.0).collect();
        let material = Self {
            packages: &examples.packages,
            tests,
            readings,
            texts: texts.into_iter().collect(),
        };
        match (material.informative().count(), material.texts.len()) {
            (tests @ ..FEWEST_TESTS, _) => Err(TrainError::TooFewTests(tests)),
            (_, texts) if texts > limits::TRAINING_TEXTS => Err(TrainError::TooManyTexts(texts)),
            _ => Ok(material),
        }
    }

    fn informative(&self) -> impl Iterator<Item = usize> {
        (0..self.tests.len()).filter(|&test| !self.readings[test].is_empty())
    }
}

impl<'a> Design<'a> {
    pub fn of(material: Material<'a>) -> Result<Self, TrainError> {
        let (stories, near_copy_cosine) = story::by_near_copies(&material.tests);
        let learned: HashSet<u64> = material.informative().map(|test| stories[test]).collect();
        let fold_of = |story: &u64| (story % FOLDS as u64) as u8;
        if learned.iter().map(fold_of).collect::<HashSet<_>>().len() < 3 {
            return Err(TrainError::TooFewStories(learned.len()));
        }
        let informative = material.informative().count();
        let Material { packages, tests, readings, texts } = material;
        let member = |&(text, logit, weight): &Reading| Member {
            text: texts.partition_point(|other| *other < text),
            logit,
            weight,
        };
        let mut groups = Vec::new();
        for (story, readings) in stories.iter().zip(&readings) {
            let group = |readings: &Vec<Reading>| Group {
                fold: fold_of(story).into(),
                members: readings.iter().map(member).collect(),
            };
            groups.extend(readings.iter().map(group));
        }
        let test_folds = stories.iter().map(|story| learned.get(story).map(fold_of)).collect();
        Ok(Self {
            packages,
            tests,
            stories,
            test_folds,
            informative,
            near_copy_cosine,
            texts,
            groups,
        })
    }

    pub fn index_of(&self, text: &str) -> Option<usize> {
        self.texts.binary_search(&text).ok()
    }

    /// The packages that are eligible at this threshold, each with its story.
    pub fn eligible(&self, min_impressions: u64) -> impl Iterator<Item = Package> {
        let packages = self.packages.iter().zip(&self.stories);
        packages.filter_map(move |(package, &story)| {
            Some(Package { story: Some(story), ..package.eligible(min_impressions)? })
        })
    }

    /// A package's scores out of those of all texts, if it has every one.
    pub fn scores_of(&self, package: &Package, scores: &[Option<f64>]) -> Option<Vec<f64>> {
        package.variants.iter().map(|variant| scores[self.index_of(&variant.text)?]).collect()
    }
}

/// Small variants count too, by their information.
fn from_counts(package: &Package) -> Vec<Vec<Reading<'_>>> {
    let mut shown: BTreeMap<Option<&str>, Vec<(&str, Outcome)>> = BTreeMap::new();
    for variant in &package.variants {
        let arms = variant.arms.iter().map(|arm| (Some(arm.image.as_str()), arm.outcome.into()));
        for (image, outcome) in arms.chain([(None, variant.outcome)]).filter(|arm| arm.1.reaches(1))
        {
            shown.entry(image).or_default().push((&variant.text, outcome));
        }
    }
    // With one image or none, both comparisons are the same.
    let images_vary = shown.len() > 2;
    shown.retain(|image, texts| texts.len() > 1 && (images_vary || image.is_none()));
    let groups = shown.into_iter().map(|(image, texts)| {
        let share = match image {
            None if images_vary => ACROSS_IMAGES,
            None => 1.0,
            Some(_) => 1.0 - ACROSS_IMAGES,
        };
        texts
            .into_iter()
            .map(|(text, o)| (text, o.log_value(), share / (o.log_variance() + UNEXPLAINED)))
            .collect()
    });
    groups.collect()
}

fn texts_of<'a>(pairs: impl Iterator<Item = &'a Pair>) -> BTreeSet<&'a str> {
    pairs.flat_map(|pair| [pair.winner.as_str(), pair.loser.as_str()]).collect()
}

fn from_pairs<'a>(pairs: &[&'a Pair]) -> Vec<Vec<Reading<'a>>> {
    let group = |pair: &&'a Pair| {
        // Pairs of one test share their texts' luck, so each says less than a pair on its own.
        let texts = texts_of(pairs.iter().copied().filter(|other| other.image == pair.image)).len();
        let weight = PAIR_WEIGHT * (2.0 / texts as f64).sqrt();
        vec![(pair.winner.as_str(), PAIR_GAP, weight), (pair.loser.as_str(), 0.0, weight)]
    };
    pairs.iter().map(group).collect()
}
