//! Made-up headlines and A/B tests.

use copycast::validity::stats::logistic;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use rand_distr::{Binomial, Distribution};

use super::fake::unit_hash;

const WORDS: [&str; 5] = [
    "quiet young retired local famous angry clever tired lucky shy brave honest stubborn curious gentle proud",
    "baker nurse pilot farmer teacher mayor painter judge plumber singer soldier student banker chef sailor poet \
     miner doctor driver tailor",
    "finds sells builds loses paints hides repairs buys steals donates studies burns moves guards borrows photographs",
    "piano bridge letter garden tractor statue diary boat clock library mirror ladder trophy tent camera violin map \
     bicycle lamp carpet",
    "Boston Paris Texas Kenya Sydney Dublin Tokyo Chicago Peru Norway Cairo Denver Madrid Ohio Vienna Toronto",
];

pub fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

pub fn headline(rng: &mut ChaCha8Rng) -> String {
    let [trait_, person, verb, thing, place] =
        WORDS.map(|words| *words.split_whitespace().collect::<Vec<_>>().choose(rng).unwrap());
    format!("A {trait_} {person} {verb} a {thing} in {place}")
}

/// From 0 to 1. The fake model senses it, and nothing in the words gives it away.
pub fn appeal(text: &str) -> f64 {
    unit_hash(text)
}

pub struct Row {
    pub test: String,
    pub text: String,
    pub impressions: u64,
    pub clicks: u64,
}

/// Tests whose true logit CTR is −3.5 plus `effect` of the text.
pub fn rows_with(
    seed: u64,
    tests: usize,
    variants: usize,
    effect: impl Fn(&str) -> f64,
) -> Vec<Row> {
    let mut rng = rng(seed);
    let mut used = std::collections::HashSet::new();
    let row = |index: usize| {
        let text = std::iter::repeat_with(|| headline(&mut rng))
            .find(|text| used.insert(text.clone()))
            .unwrap();
        let impressions = 4_000 + index as u64 % 997;
        let clicks =
            Binomial::new(impressions, logistic(effect(&text) - 3.5)).unwrap().sample(&mut rng);
        Row { test: format!("t{seed}-{:06}", index / variants), text, impressions, clicks }
    };
    (0..tests * variants).map(row).collect()
}

pub fn rows(tests: usize, variants: usize) -> Vec<Row> {
    rows_with(1, tests, variants, appeal)
}

pub fn csv_of(rows: &[Row]) -> String {
    let lines = rows.iter().map(|Row { test, text, impressions, clicks }| {
        format!(
            "{test},\"{}\",{impressions},{clicks},{}\n",
            text.replace('"', "\"\""),
            appeal(text)
        )
    });
    format!("test_id,headline,impressions,clicks,appeal\n{}", lines.collect::<String>())
}

pub fn csv(tests: usize, variants: usize) -> String {
    csv_of(&rows(tests, variants))
}
