//! The statistics on their own: against SciPy, under reordering, and in simulation.

use copycast::corpus::{Counts, Package, Variant};
use copycast::validity::analysis::blend::{self, BlendFinding};
use copycast::validity::analysis::{Analysis, Options};
use copycast::validity::bootstrap::Bootstrap;
use copycast::validity::kind::PredictorKind;
use copycast::validity::metrics::{Agreement, random_top1};
use copycast::validity::pooling::{Aggregation, Answers};
use copycast::validity::scored::Scored;
use copycast::validity::screen::Screen;
use copycast::validity::stats::{logistic, normal_cdf, upper_quantile};
use copycast::validity::study::{ModelUsage, Profile, Resampling, Rules, StudiedPredictor, Study};
use copycast::validity::summary::{Finding, Verdict};
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::{Binomial, Distribution, StandardNormal};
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

fn studied(kind: PredictorKind, answers: Vec<Answers>) -> StudiedPredictor {
    StudiedPredictor {
        name: kind.to_string(),
        personas: Vec::new(),
        rotates: false,
        odds: None,
        answers,
        cost_per_package_usd: None,
        profile: Profile {
            kind,
            model: None,
            audience: None,
            prompt: None,
            usage: ModelUsage::default(),
        },
    }
}

fn study_of(packages: Vec<Package>, predictors: Vec<StudiedPredictor>, resamples: usize) -> Study {
    let rules = Rules {
        screen: Screen::All,
        threshold: 0.1,
        resamples,
        resampling: Resampling::Packages,
        history: false,
        free_predictors_score_all: false,
    };
    Study { rules, planned: packages.len(), finished: packages.len(), packages, predictors }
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
    let subject = |(kind, personas, draws): (PredictorKind, usize, usize)| {
        let name = &kind.to_string();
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
        StudiedPredictor {
            personas: (0..personas).filter(|_| personas > 1).map(|id| id.to_string()).collect(),
            ..studied(kind, made_up.iter().map(answers).collect())
        }
    };
    let predictors = [(PredictorKind::Panel, 10, 3), (PredictorKind::Baseline, 1, 6)].map(subject);
    let study =
        study_of(made_up.iter().enumerate().map(package).collect(), predictors.into(), 10_000);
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

#[test]
fn the_normal_distribution_agrees_with_scipy() {
    for (tail, z) in [
        (0.5, 0.0),
        (0.05, 1.6448536269514729),
        (0.025, 1.9599639845400545),
        (1e-9, 5.9978070150076865),
    ] {
        assert!((upper_quantile(tail) - z).abs() < 1e-12, "{tail}");
        assert!((normal_cdf(-z) / tail - 1.0).abs() < 1e-12, "{z}");
    }
}

#[test]
fn nothing_works_whose_pick_may_be_chance() {
    use copycast::validity::bootstrap::Estimate;
    let estimate = |low: f64, high: f64| Estimate {
        mean: Some((low + high) / 2.0),
        ci95: Some([low, high]),
        n: 50,
        stories: None,
    };
    let tau = estimate(0.1, 0.3);
    for (low, finding) in
        [(0.2, Finding::OrdersOnly), (0.25, Finding::OrdersOnly), (0.26, Finding::Works)]
    {
        assert_eq!(
            Finding::of(Verdict::of(&tau, 0.1), &estimate(low, 0.5), &tau, Some(0.25)),
            finding
        );
    }
}

/// A text's two true qualities, and two sources of noise. All are standard normal.
type Qualities = [f64; 4];
type Score = fn(Qualities) -> f64;

/// The blend in a made-up study of four texts to a test, in which each story is tested `repeats` times.
fn blend_of(seed: u64, [stories, repeats]: [u64; 2], ranker: Score, other: Score) -> blend::Blend {
    let mut rng = rng(seed);
    let (mut packages, mut answers) = (Vec::new(), [Vec::new(), Vec::new()]);
    for story in 0..stories {
        let texts: [Qualities; 4] =
            [(); 4].map(|()| [(); 4].map(|()| StandardNormal.sample(&mut rng)));
        for repeat in 0..repeats {
            let variant = |[first, second, ..]: Qualities| {
                let rate = logistic(-3.5 + 0.2 * first + 0.2 * second);
                let clicks = Binomial::new(4_000, rate).unwrap().sample(&mut rng);
                Variant {
                    outcome: Counts { impressions: 4_000, clicks }.into(),
                    ..Variant::default()
                }
            };
            let (key, variants) = (format!("{repeat}-{story}"), texts.map(variant).into());
            packages.push(Package { key, variants, story: Some(story), ..Package::default() });
            for (answers, score) in answers.iter_mut().zip([ranker, other]) {
                let mut own = Answers::planned(4, 1, 1);
                (0..4).for_each(|at| assert!(own.set(at, 0, 0, score(texts[at]))));
                answers.push(own);
            }
        }
    }
    let [ranker, other] = answers;
    let predictors =
        vec![studied(PredictorKind::Ranker, ranker), studied(PredictorKind::Baseline, other)];
    let study = study_of(packages, predictors, 400);
    blend::of(&Scored::under(&study, Screen::All, Aggregation::Mean)).remove(0)
}

#[test]
fn a_blend_finds_real_gains_and_claims_no_others() {
    const STUDIES: u64 = 200;
    let share_that_adds = |what: &str, size, ranker: Score, other: Score| {
        let adds = |&seed: &u64| blend_of(seed, size, ranker, other).finding == BlendFinding::Adds;
        let share = (0..STUDIES).filter(adds).count() as f64 / STUDIES as f64;
        println!("{what}: adds in {share}");
        share
    };
    let ranker: Score = |q| q[0] + 0.5 * q[2];
    let planted: [(&str, Score); 3] = [
        ("knows what the ranker does not, though weaker", |q| q[1] + q[3]),
        ("the same on a huge scale, with wild values", |q| 1e6 * (q[1] + q[3]).powi(5)),
        ("the same in three steps", |q| (q[1] + 0.5 * q[3]).round().clamp(-1.0, 1.0)),
    ];
    for (what, other) in planted {
        assert!(share_that_adds(what, [400, 1], ranker, other) >= 0.8);
    }
    let useless: [(&str, [u64; 2], Score, Score); 7] = [
        ("noise", [200, 1], ranker, |q| q[3]),
        ("noise, with each story tested five times", [40, 5], ranker, |q| q[3]),
        ("a copy of the ranker", [100, 1], ranker, |q| 3.0 * (q[0] + 0.5 * q[2])),
        ("a noisy copy, which beats chance by itself", [200, 1], ranker, |q| {
            q[0] + 0.5 * q[2] + q[3]
        }),
        ("a constant", [100, 1], ranker, |_| 0.1),
        ("noise beside a useless ranker", [200, 1], |q| q[2], |q| q[3]),
        ("noise beside a reversed ranker", [200, 1], |q| -q[0], |q| q[3]),
    ];
    for (what, size, ranker, other) in useless {
        assert!(share_that_adds(what, size, ranker, other) <= 0.05);
    }
    let few = blend_of(0, [20, 5], ranker, |q| q[1]);
    assert_eq!((few.finding, few.gain.top1.n), (BlendFinding::TooFewPackages, 100));
    let equal = blend_of(0, [2_000, 1], |q| q[0], |q| 50.0 * q[1]);
    assert!((equal.weight - 0.5).abs() < 0.03, "{}", equal.weight);
}
