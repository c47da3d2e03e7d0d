//! A story is a set of tests linked by shared texts. Publishers test a headline again and again,
//! so a model has been tested fairly only on stories that it never saw.

use std::collections::HashMap;

use rayon::prelude::*;
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

use super::Package;

/// The TF-IDF cosines from which two texts count as copies, in the order they are tried.
const NEAR_COPY: [f64; 3] = [0.8, 0.9, 0.95];
/// A text is compared with at most this many others for each of its rare words. Only copy that
/// follows a formula has more, and there the nearest in alphabetical order are the likeliest copies.
const MOST_COMPARED: usize = 256;

pub(super) fn normalise(text: &str) -> String {
    let kept: String =
        text.to_lowercase().nfkd().filter(|c| c.is_alphanumeric() || c.is_whitespace()).collect();
    let words: Vec<_> = kept.split_whitespace().collect();
    // Texts made only of symbols would otherwise all be one text.
    if words.is_empty() { text.to_owned() } else { words.join(" ") }
}

/// Identifies a text whatever its case, accents and punctuation. Stored rankers depend on this value.
pub fn fingerprint(text: &str) -> u64 {
    Sha256::digest(normalise(text))[..8].iter().fold(0, |all, &byte| all << 8 | u64::from(byte))
}

/// The story of each test, named by the lowest fingerprint in it. Only repeated texts link tests.
pub fn by_repeats(tests: &[Vec<&str>]) -> Vec<u64> {
    Links::of(tests).stories()
}

/// The story of each package, through repeats and near-copies.
pub fn of_packages(packages: &[Package]) -> Vec<u64> {
    by_near_copies(&packages.iter().map(Package::texts).collect::<Vec<_>>()).0
}

/// As [`by_repeats`], and near-copies link tests too. Also returns the cosine that was used.
///
/// Copy that is written to a formula is all near-copies, which would chain most tests into one
/// story. Then likeness says nothing about stories, and the bar is raised until that stops.
pub fn by_near_copies(tests: &[Vec<&str>]) -> (Vec<u64>, Option<f64>) {
    let largest = |stories: &[u64]| {
        let mut sorted = stories.to_vec();
        sorted.sort_unstable();
        sorted.chunk_by(|a, b| a == b).map(<[u64]>::len).max().unwrap_or(0)
    };
    let repeats = Links::of(tests);
    let by_repeats = repeats.clone().stories();
    let mut distinct: Vec<_> =
        repeats.distinct.par_iter().map(|&(test, text)| (normalise(text), test)).collect();
    distinct.par_sort_unstable();
    let (texts, owners): (Vec<String>, Vec<usize>) = distinct.into_iter().unzip();
    let (vectors, words) = tf_idf(&texts);
    let copies = near_copies(&vectors, words, NEAR_COPY[0] as f32);
    for cosine in NEAR_COPY {
        let mut links = repeats.clone();
        for &(a, b, _) in copies.iter().filter(|copy| copy.2 >= cosine as f32) {
            links.join(owners[a], owners[b]);
        }
        let stories = links.stories();
        if largest(&stories) <= largest(&by_repeats) + tests.len().div_ceil(5) {
            return (stories, Some(cosine));
        }
    }
    (by_repeats, None)
}

/// Disjoint sets of tests. The root of each is the test with the lowest fingerprint.
#[derive(Clone)]
struct Links<'a> {
    parent: Vec<usize>,
    lowest: Vec<u64>,
    /// Each distinct text, with a test that holds it.
    distinct: Vec<(usize, &'a str)>,
}

impl<'a> Links<'a> {
    fn of(tests: &[Vec<&'a str>]) -> Self {
        let prints: Vec<Vec<u64>> =
            tests.par_iter().map(|texts| texts.iter().map(|t| fingerprint(t)).collect()).collect();
        let lowest = prints.iter().map(|p| p.iter().copied().min().unwrap_or(0)).collect();
        let mut links = Self { parent: (0..tests.len()).collect(), lowest, distinct: Vec::new() };
        let mut owners = HashMap::new();
        for (test, (texts, prints)) in tests.iter().zip(prints).enumerate() {
            for (text, print) in texts.iter().zip(prints) {
                match owners.insert(print, test) {
                    Some(other) => links.join(test, other),
                    None => links.distinct.push((test, text)),
                }
            }
        }
        links
    }

    fn root(&mut self, mut test: usize) -> usize {
        while self.parent[test] != test {
            self.parent[test] = self.parent[self.parent[test]];
            test = self.parent[test];
        }
        test
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        let (root, child) = if self.lowest[a] <= self.lowest[b] { (a, b) } else { (b, a) };
        self.parent[child] = root;
    }

    fn stories(mut self) -> Vec<u64> {
        let roots: Vec<_> = (0..self.parent.len()).map(|test| self.root(test)).collect();
        roots.into_iter().map(|root| self.lowest[root]).collect()
    }
}

/// Unit TF-IDF vectors as (word, weight), where a lower word number means a rarer word.
fn tf_idf(texts: &[String]) -> (Vec<Vec<(usize, f32)>>, usize) {
    let sorted_words = |text| {
        let mut words: Vec<&str> = str::split(text, ' ').collect();
        words.sort_unstable();
        words
    };
    let texts: Vec<_> = texts.iter().map(|text| sorted_words(text.as_str())).collect();
    let mut frequency: HashMap<&str, usize> = HashMap::new();
    for repeats in texts.iter().flat_map(|words| words.chunk_by(|a, b| a == b)) {
        *frequency.entry(repeats[0]).or_default() += 1;
    }
    let mut vocabulary: Vec<_> = frequency.into_iter().map(|(word, n)| (n, word)).collect();
    vocabulary.sort_unstable();
    let numbers: HashMap<_, _> = vocabulary.iter().enumerate().map(|(i, w)| (w.1, i)).collect();
    let vector = |words: &Vec<&str>| {
        let weigh = |repeats: &[&str]| {
            let word = numbers[repeats[0]];
            let idf = ((1 + texts.len()) as f32 / (1 + vocabulary[word].0) as f32).ln() + 1.0;
            (word, repeats.len() as f32 * idf)
        };
        let mut vector: Vec<_> = words.chunk_by(|a, b| a == b).map(weigh).collect();
        vector.sort_unstable_by_key(|entry| entry.0);
        let norm = vector.iter().map(|(_, w)| w * w).sum::<f32>().sqrt();
        vector.iter_mut().for_each(|(_, w)| *w /= norm);
        vector
    };
    (texts.par_iter().map(vector).collect(), vocabulary.len())
}

/// Pairs of texts, with their cosine.
fn near_copies(
    vectors: &[Vec<(usize, f32)>],
    words: usize,
    least: f32,
) -> Vec<(usize, usize, f32)> {
    // Two near-copies must share one of their rarest words, since the commoner ones together weigh
    // too little to reach the cosine `least`.
    let rarest = |text: usize| {
        vectors[text].iter().scan(1.0, |rest: &mut f32, &(word, weight)| {
            let needed = *rest >= least * least;
            *rest -= weight * weight;
            needed.then_some(word)
        })
    };
    let mut holders = vec![Vec::new(); words];
    for text in 0..vectors.len() {
        rarest(text).for_each(|word| holders[word].push(text));
    }
    let copies_of = |dense: &mut Vec<f32>, a: usize| {
        vectors[a].iter().for_each(|&(word, weight)| dense[word] = weight);
        let cosine = |b: usize| vectors[b].iter().map(|&(word, w)| dense[word] * w).sum::<f32>();
        let earlier = rarest(a).flat_map(|word| {
            let holders: &[usize] = &holders[word];
            holders[..holders.partition_point(|&b| b < a)].iter().rev().take(MOST_COMPARED)
        });
        let copies: Vec<_> =
            earlier.map(|&b| (a, b, cosine(b))).filter(|copy| copy.2 >= least).collect();
        vectors[a].iter().for_each(|&(word, _)| dense[word] = 0.0);
        copies
    };
    (0..vectors.len())
        .into_par_iter()
        .map_init(|| vec![0.0; words], copies_of)
        .flatten_iter()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_chain_tests_whatever_their_case_and_punctuation() {
        let tests = [
            vec!["A cat", "A dog"],
            vec!["a DOG!", "A h\u{e9}n"],
            vec!["A he\u{301}n"],
            vec!["A fox"],
        ];
        let stories = by_repeats(&tests);
        assert_eq!(stories[0], stories[2]);
        assert_ne!(stories[0], stories[3]);
    }

    #[test]
    fn a_changed_word_is_a_near_copy_and_not_a_repeat() {
        let tests = [
            vec!["Nine quiet ways that a small town rebuilt its flooded library in one summer"],
            vec!["Ten quiet ways that a small town rebuilt its flooded library in one summer"],
            vec!["A small bakery opens in town"],
        ];
        let (repeats, copies) = (by_repeats(&tests), by_near_copies(&tests).0);
        assert_ne!(repeats[0], repeats[1]);
        assert_eq!(copies[0], copies[1]);
        assert_ne!(copies[0], copies[2]);
    }
}
