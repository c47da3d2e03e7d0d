//! What is learned from: groups of texts that the same readers saw, and the fold of each text.
//!
//! A test is in the fold of its story. A send is in the fold of its stretch of time, so that
//! neighbours stay together, unless its text recurs: then it goes by its text, as a story does.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{FEWEST_SENDS, FEWEST_TESTS, Lessons, TrainError};
use crate::corpus::{Package, Pair, history, story};
use crate::limits;
use crate::ranker::FOLDS;
use crate::validity::comparison::{self, Compared};

/// A pair without counts stands for this gap in logit CTR, with this precision on each side.
const PAIR_GAP: f64 = 0.7;
const PAIR_WEIGHT: f64 = 12.0;

const _: () = assert!(FOLDS == history::STRETCHES);

pub struct Design<'a> {
    /// The tests with counts, each with its story.
    pub tests: Vec<Package>,
    /// The groups of sends that the ranker is judged on.
    pub send_groups: Vec<Package>,
    /// Texts that belong together: those of each test, and each send alone.
    pub related: Vec<Vec<&'a str>>,
    /// Every text that a head must not be judged on, with the fold that it is in.
    pub folds: Vec<(&'a str, u8)>,
    /// Tests that have something to learn from.
    pub informative_tests: usize,
    pub sends: usize,
    pub near_copy_cosine: Option<f64>,
    /// The distinct texts in the groups, sorted.
    pub texts: Vec<&'a str>,
    pub groups: Vec<Group>,
}

pub struct Group {
    /// For a window of sends. Tests have no date, and count as older than any send.
    pub stretch: Option<u8>,
    pub members: Vec<Member>,
}

pub struct Member {
    pub text: usize,
    pub fold: u8,
    pub logit: f64,
    pub weight: f64,
}

/// A part of the examples.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    /// These folds, as bits.
    Folds(u8),
    /// The tests, and the sends before this stretch.
    Before(u8),
    /// The sends of this stretch, as far as their texts are in its fold.
    Stretch(u8),
}

impl Part {
    pub fn fold(fold: usize) -> Self {
        Self::Folds(1 << fold)
    }

    pub fn all_but(folds: &[usize]) -> Self {
        Self::Folds(folds.iter().fold(u8::MAX, |left, fold| left & !(1 << (fold % FOLDS))))
    }

    pub fn holds(self, group: &Group, member: &Member) -> bool {
        match self {
            Self::Folds(folds) => folds >> member.fold & 1 == 1,
            Self::Before(stretch) => group.stretch < Some(stretch),
            Self::Stretch(stretch) => group.stretch == Some(stretch) && member.fold == stretch,
        }
    }
}

impl Group {
    /// Each member in `part`, with its value less their weighted mean: only differences mean anything.
    pub fn centred(
        &self,
        part: Part,
        value: impl Fn(&Member) -> f64,
    ) -> impl Iterator<Item = (&Member, f64)> {
        let members = self.members.iter().filter(move |member| part.holds(self, member));
        let total: f64 = members.clone().map(|member| member.weight).sum();
        let centre = members.clone().map(|m| m.weight * value(m)).sum::<f64>() / total;
        members.map(move |member| (member, value(member) - centre))
    }
}

/// The examples, before stories are traced.
pub struct Material<'a> {
    packages: &'a [Package],
    /// Each test's texts, and its groups. Those that are known only by their pairs come last.
    tests: Vec<(Vec<&'a str>, Vec<Vec<Compared<'a>>>)>,
    /// Each window's stretch, and its group.
    windows: Vec<(u8, Vec<Compared<'a>>)>,
    pub texts: Vec<&'a str>,
}

impl<'a> Material<'a> {
    pub fn of(lessons: &'a Lessons) -> Result<Self, TrainError> {
        let (mut tests, mut windows) = (Vec::new(), Vec::new());
        for (package, groups) in lessons.packages.iter().zip(comparison::groups(&lessons.packages))
        {
            match package.stretch {
                Some(stretch) => windows.extend(groups.into_iter().map(|group| (stretch, group))),
                None => tests.push((package.texts(), groups)),
            }
        }
        let mut paired: BTreeMap<&str, Vec<&Pair>> = BTreeMap::new();
        for pair in lessons.pairs.iter().filter(|pair| pair.winner != pair.loser) {
            paired.entry(&pair.test).or_default().push(pair);
        }
        for pairs in paired.values() {
            tests.push((texts_of(pairs.iter().copied()).into_iter().collect(), from_pairs(pairs)));
        }
        let of_sends: HashSet<&str> =
            windows.iter().flat_map(|window| &window.1).map(|send| send.text).collect();
        let of_tests = tests.iter().flat_map(|test| &test.1).flatten().map(|variant| variant.text);
        let texts: BTreeSet<&str> = of_tests.chain(of_sends.iter().copied()).collect();

        let (informative, sends) =
            (tests.iter().filter(|test| !test.1.is_empty()).count(), of_sends.len());
        if informative * FEWEST_SENDS + sends * FEWEST_TESTS < FEWEST_TESTS * FEWEST_SENDS {
            return Err(TrainError::TooFewExamples { tests: informative, sends });
        } else if texts.len() > limits::TRAINING_TEXTS {
            return Err(TrainError::TooManyTexts(texts.len()));
        }
        Ok(Self { packages: &lessons.packages, tests, windows, texts: texts.into_iter().collect() })
    }
}

fn fold_of(hash: u64) -> u8 {
    (hash % FOLDS as u64) as u8
}

impl<'a> Design<'a> {
    pub fn of(material: Material<'a>) -> Result<Self, TrainError> {
        let Material { packages, tests, windows, texts } = material;
        let (mut related, test_groups): (Vec<_>, Vec<_>) = tests.into_iter().unzip();
        let (stories, near_copy_cosine) = story::by_near_copies(&related);
        let informative = || stories.iter().zip(&test_groups).filter(|test| !test.1.is_empty());
        let learned: HashSet<u64> = informative().map(|test| *test.0).collect();
        let member = |compared: &Compared, fold: u8| Member {
            text: texts.partition_point(|other| *other < compared.text),
            fold,
            logit: compared.log_value,
            weight: compared.weight,
        };

        let (mut groups, mut folds) = (Vec::new(), Vec::new());
        for ((&story, texts), of_test) in stories.iter().zip(&related).zip(&test_groups) {
            let members =
                |group: &Vec<Compared>| group.iter().map(|c| member(c, fold_of(story))).collect();
            groups.extend(
                of_test.iter().map(|group| Group { stretch: None, members: members(group) }),
            );
            if learned.contains(&story) {
                folds.extend(texts.iter().map(|&text| (text, fold_of(story))));
            }
        }
        let recurring = history::recurring(packages);
        let in_tests = folds.iter().filter(|_| !windows.is_empty());
        let in_tests: HashMap<u64, u8> =
            in_tests.map(|&(text, fold)| (story::fingerprint(text), fold)).collect();
        for (stretch, sends) in &windows {
            let members = sends.iter().map(|send| {
                let print = story::fingerprint(send.text);
                let own = if recurring.contains(&print) { fold_of(print) } else { *stretch };
                let fold = in_tests.get(&print).copied().unwrap_or(own);
                folds.push((send.text, fold));
                related.push(vec![send.text]);
                member(send, fold)
            });
            groups.push(Group { stretch: Some(*stretch), members: members.collect() });
        }
        if folds.iter().map(|text| text.1).collect::<HashSet<_>>().len() < 3 {
            return Err(TrainError::TooFewStories(learned.len()));
        }

        let with_counts = packages.iter().filter(|package| package.stretch.is_none()).zip(&stories);
        Ok(Self {
            tests: with_counts
                .map(|(test, &story)| Package { story: Some(story), ..test.clone() })
                .collect(),
            send_groups: history::judged_groups(packages),
            related,
            folds,
            informative_tests: informative().count(),
            sends: windows.iter().map(|window| window.1.len()).sum(),
            near_copy_cosine,
            texts,
            groups,
        })
    }

    pub fn index_of(&self, text: &str) -> Option<usize> {
        self.texts.binary_search(&text).ok()
    }

    pub fn eligible_tests(&self, min_impressions: u64) -> Vec<Package> {
        self.tests.iter().filter_map(|test| test.eligible(min_impressions)).collect()
    }

    /// A package's scores out of those of all texts, if it has every one.
    pub fn scores_of(&self, package: &Package, scores: &[Option<f64>]) -> Option<Vec<f64>> {
        package.variants.iter().map(|variant| scores[self.index_of(&variant.text)?]).collect()
    }
}

fn texts_of<'a>(pairs: impl Iterator<Item = &'a Pair>) -> BTreeSet<&'a str> {
    pairs.flat_map(|pair| [pair.winner.as_str(), pair.loser.as_str()]).collect()
}

fn from_pairs<'a>(pairs: &[&'a Pair]) -> Vec<Vec<Compared<'a>>> {
    let group = |pair: &&'a Pair| {
        // Pairs of one test share their texts' luck, so each says less than a pair on its own.
        let texts = texts_of(pairs.iter().copied().filter(|other| other.image == pair.image)).len();
        let weight = PAIR_WEIGHT * (2.0 / texts as f64).sqrt();
        let compared = |(text, log_value): (&'a String, f64)| Compared { text, log_value, weight };
        [(&pair.winner, PAIR_GAP), (&pair.loser, 0.0)].map(compared).into()
    };
    pairs.iter().map(group).collect()
}
