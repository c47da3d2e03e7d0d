//! The statistics on their own: against SciPy, under reordering, and in simulation.

use copycast::corpus::{Counts, Package, Variant};
use copycast::validity::analysis::{Analysis, Options};
use copycast::validity::bootstrap::Bootstrap;
use copycast::validity::metrics::{Agreement, random_top1};
use copycast::validity::pooling::{Aggregation, Answers};
use copycast::validity::screen::Screen;
use copycast::validity::study::{Profile, Resampling, Rules, Study, Subject};
use copycast::validity::summary::Verdict;
use rand::RngExt;
use rand::seq::SliceRandom;
use serde_json::{Value, json};

use crate::support::made_up::rng;
use crate::support::{items, number, text};

/// Every number in `expected` is in `found`: interval ends within `interval`, others within 1e-9.
#[track_caller]
pub fn assert_matches(found: &Value, expected: &Value, interval: f64, path: &str) {
    match expected {
        Value::Object(fields) => fields.iter().for_each(|(name, value)| {
            assert_matches(&found[name], value, interval, &format!("{path}/{name}"))
        }),
        Value::Array(ends) => ends
            .iter()
            .enumerate()
            .for_each(|(at, end)| assert_matches(&found[at], end, interval, path)),
        _ => {
            let tolerance = if path.ends_with("ci95") { interval } else { 1e-9 };
            assert!(
                (number(found) - number(expected)).abs() <= tolerance,
                "{path} is {found}, not {expected}"
            );
        }
    }
}

#[test]
fn every_analysis_agrees_with_scipy() {
    let fixture: Value = serde_json::from_str(include_str!("../fixtures/statistics.json")).unwrap();
    let made_up = items(&fixture["packages"]);
    let package = |(index, package): (usize, &Value)| {
        let counts = items(&package["shown"]).iter().zip(items(&package["clicks"]));
        let outcomes = counts.map(|(shown, clicks)| Counts {
            impressions: number(shown) as u64,
            clicks: number(clicks) as u64,
        });
        let variants = outcomes
            .map(|outcome| Variant { outcome: outcome.into(), ..Variant::default() })
            .collect();
        Package { key: format!("{index:03}"), variants, ..Default::default() }
    };
    let subject = |(name, personas, draws): (&str, usize, usize)| {
        let answers = |package: &Value| {
            let mut answers = Answers::planned(items(&package[name]).len(), personas, draws);
            for (variant, digits) in items(&package[name]).iter().enumerate() {
                for (at, tenths) in text(digits)
                    .chars()
                    .enumerate()
                    .filter_map(|(at, c)| Some((at, c.to_digit(10)?)))
                {
                    answers.set(variant, at / draws, at % draws, f64::from(tenths) / 10.0);
                }
            }
            answers
        };
        Subject {
            name: name.to_owned(),
            personas: (0..personas).filter(|_| personas > 1).map(|id| id.to_string()).collect(),
            rotates: false,
            odds: None,
            answers: made_up.iter().map(answers).collect(),
            profile: Profile::default(),
        }
    };
    let study = Study {
        rules: Rules {
            screen: Screen::All,
            threshold: 0.1,
            resamples: 10_000,
            resampling: Resampling::Packages,
            history: false,
        },
        packages: made_up.iter().enumerate().map(package).collect(),
        planned: made_up.len(),
        finished: made_up.len(),
        predictors: [("panel", 10, 3), ("baseline", 1, 6)].map(subject).into(),
    };
    let found = json!(Analysis::of(
        &study,
        Options { screen: Screen::All, aggregation: Aggregation::Mean, examples: 0 }
    ));
    let expected = fixture["expected"].as_object().unwrap();
    assert_eq!(expected.len(), 15);
    expected
        .iter()
        .for_each(|(path, value)| assert_matches(found.pointer(path).unwrap(), value, 0.015, path));
}

#[test]
fn no_metric_depends_on_the_order_of_variants_personas_or_draws() {
    for seed in 0..300 {
        let mut rng = rng(seed);
        let sizes = [rng.random_range(2..7), rng.random_range(1..13), rng.random_range(1..5)];
        // Few distinct values, which do not sum exactly, make ties that rounding could break.
        let values: Vec<f64> =
            (0..sizes.iter().product()).map(|_| f64::from(rng.random_range(1..4)) / 10.0).collect();
        let ctrs: Vec<f64> =
            (0..sizes[0]).map(|_| f64::from(rng.random_range(1..5)) / 100.0).collect();
        let mut shuffled = || {
            let [variants, personas, draws] = sizes.map(|size| {
                let mut order: Vec<usize> = (0..size).collect();
                order.shuffle(&mut rng);
                order
            });
            let mut answers = Answers::planned(sizes[0], sizes[1], sizes[2]);
            for (at, &value) in values.iter().enumerate() {
                answers.set(
                    variants[at % sizes[0]],
                    personas[at / sizes[0] % sizes[1]],
                    draws[at / sizes[0] / sizes[1]],
                    value,
                );
            }
            let mut moved = ctrs.clone();
            variants.iter().zip(&ctrs).for_each(|(&place, &ctr)| moved[place] = ctr);
            Aggregation::EVERY.map(|rule| {
                Agreement::of(&answers.scores(rule).unwrap(), &moved)
                    .into_array()
                    .map(|m| m.map(|m| (m * 1e9).round()))
            })
        };
        assert_eq!(shuffled(), shuffled(), "seed {seed}");
    }
}

#[test]
fn a_predictor_that_ties_everything_scores_exactly_chance() {
    for seed in 0..100 {
        let mut rng = rng(seed);
        let mut ctrs: Vec<f64> =
            (0..rng.random_range(1..8)).map(|_| f64::from(rng.random_range(1..4))).collect();
        ctrs.push(0.0);
        let scores: Vec<f64> = ctrs.iter().map(|_| 0.3 + rng.random_range(-1e-12..1e-12)).collect();
        let found = Agreement::of(&scores, &ctrs);
        assert_eq!(
            (found.top1, found.kendall_tau_b, found.spearman_rho, found.gamma),
            (Some(random_top1(&ctrs)), Some(0.0), Some(0.0), None)
        );
    }
}

#[test]
fn intervals_cover_the_truth_and_noise_is_rarely_called_meaningful() {
    const STUDIES: usize = 2_000;
    let mut rng = rng(5);
    let mut tau = |signal: f64| {
        let ctrs: Vec<f64> = (0..rng.random_range(2..7)).map(|_| rng.random()).collect();
        let scores: Vec<f64> = ctrs.iter().map(|ctr| signal * ctr + rng.random::<f64>()).collect();
        Agreement::of(&scores, &ctrs).kendall_tau_b
    };
    let truth = (0..300_000).filter_map(|_| tau(0.5)).sum::<f64>() / 300_000.0;
    for packages in [30, 100, 400] {
        let mut studies = |signal| {
            let columns: Vec<Vec<_>> =
                (0..STUDIES).map(|_| (0..packages).map(|_| tau(signal)).collect()).collect();
            columns
                .chunks(50)
                .flat_map(|columns| Bootstrap::new(vec![None; packages], 2_000).means(columns))
                .collect::<Vec<_>>()
        };
        let covered = studies(0.5)
            .iter()
            .filter(|tau| tau.ci95.is_some_and(|[low, high]| (low..=high).contains(&truth)))
            .count();
        let meaningful =
            studies(0.0).iter().filter(|tau| Verdict::of(tau, 0.1) == Verdict::Meaningful).count();
        let [coverage, false_alarms] =
            [covered, meaningful].map(|count| count as f64 / STUDIES as f64);
        println!(
            "{packages} packages: coverage {coverage}, called meaningful without signal {false_alarms}"
        );
        assert!((0.925..=0.97).contains(&coverage) && false_alarms <= 0.05);
    }
}

#[test]
fn the_bootstraps_random_stream_is_pinned() {
    let values: Vec<_> = (0..50).map(|n| Some(f64::from(n * n))).collect();
    assert_eq!(Bootstrap::new([None; 50], 1_001).means(&[values])[0].ci95, Some([620.54, 1015.24]));
}
