//! Checks against the Upworthy archive. `docs/development.md` says which files they need.

use std::collections::HashMap;

use copycast::corpus::{Counts, Outcome};
use copycast::ranker::odds::{Contender, Odds};
use copycast::validity::calibration::{Calibration, HeldOutTest};
use copycast::validity::forecast::{Forecast, OddsCheck};
use copycast::validity::screen::Screen;
use rand_distr::{Binomial, Distribution};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::statistics::assert_matches;
use crate::support::{App, Fake, assert_near, items, made_up, number, text};

pub fn file(name: &str) -> Vec<u8> {
    let folder =
        std::env::var("COPYCAST_REAL_DATA").expect("COPYCAST_REAL_DATA names the data's folder");
    std::fs::read(format!("{folder}/{name}")).unwrap()
}

#[tokio::test]
#[ignore = "needs COPYCAST_REAL_DATA"]
async fn the_screens_agree_test_by_test() {
    let app = App::start().await;
    let audit = app.upload("", file("upworthy-exploratory.csv")).await.json(201)["audit"].clone();
    let counts =
        ["eligible_packages", "eligible_variants", "reliable", "strict"].map(|name| &audit[name]);
    assert_eq!(json!(counts), json!([1_695, 6_978, 399, 190]));
    assert_eq!(
        json!([audit["screens"][1]["images_differ"], audit["screens"][1]["faulty_window"]]),
        json!([66, 83])
    );
    assert_eq!(audit["ranker_overlap"]["left_out"], 0);
    println!("noise ceiling: {}", audit["noise_ceiling"]);
    assert_near(&audit["noise_ceiling"]["true_logit_sd"], 0.29, 0.01);
    for (screen, tau, top1) in [(0, 0.66, 0.72), (1, 0.82, 0.97)] {
        assert_near(&audit["noise_ceiling"]["screens"][screen]["kendall_tau_b"], tau, 0.03);
        assert_near(&audit["noise_ceiling"]["screens"][screen]["top1"], top1, 0.03);
    }

    let packages = app.all("/v1/packages", 1_000).await;
    let mut eligible: HashMap<_, _> = packages
        .iter()
        .filter(|p| p["evidence"].is_object())
        .map(|p| (text(&p["test_id"]), p))
        .collect();
    for row in csv::Reader::from_reader(&file("upworthy-screens.csv")[..]).deserialize() {
        let (id, variants, p, reliable, corrected, strict, faulty): (
            String,
            usize,
            f64,
            u8,
            f64,
            u8,
            u8,
        ) = row.unwrap();
        let package = eligible.remove(id.as_str()).unwrap();
        let evidence = &package["evidence"];
        assert_eq!(
            items(&package["variants"])
                .iter()
                .filter(|v| number(&v["impressions"]) >= 3_000.0)
                .count(),
            variants
        );
        assert_near(&evidence["p_one_sided"], p, 1e-9);
        assert_near(&evidence["p_bonferroni"], corrected, 1e-8);
        assert_eq!(
            json!([evidence["reliable"], evidence["strict"], package["faulty_window"]]),
            json!([reliable == 1, strict == 1, faulty == 1]),
            "{id}"
        );
    }
    assert!(eligible.is_empty());
}

#[tokio::test]
#[ignore = "needs COPYCAST_REAL_DATA"]
async fn a_job_reproduces_the_oracle() {
    let app = App::start().await;
    let columns =
        ["fine", "coarse"].map(|name| json!({"kind": "column", "column": name, "name": name}));
    let job = app.evaluate(&app.dataset(file("oracle-scores.csv")).await, json!(columns)).await;
    let expected: Value = serde_json::from_slice(&file("oracle-expected.json")).unwrap();
    for screen in ["all", "reliable", "strict"] {
        let metrics = app.read(&format!("{job}/metrics?screen={screen}")).await;
        let found = json!({"fine": metrics["predictors"][0], "coarse": metrics["predictors"][1], "random_top1": metrics["random_top1"]});
        assert_matches(&found, &expected[screen], 0.01, screen);
    }
}

#[tokio::test]
#[ignore = "needs COPYCAST_REAL_DATA"]
async fn the_papers_study_runs_with_its_own_panel_on_all_399() {
    let fake = Fake::listen(false).await;
    let app = App::with_config(&fake.config("")).await;
    app.post("/v1/panels?name=paper", serde_json::from_slice(&file("paper-panel.json")).unwrap())
        .await
        .json(201);
    let model = "gemini/gemini-3.1-flash-lite";
    let predictors = json!([{"kind": "panel", "model": model, "panel": "paper"}, {"kind": "baseline", "model": model}]);
    let job = app.start_job(json!({"dataset_id": app.dataset(file("upworthy-exploratory.csv")).await, "predictors": predictors})).await;
    assert_eq!(app.succeeded(&job).await["progress"]["done"], fake.count());
    assert_eq!(app.read(&format!("{job}/metrics")).await["gaps"][0]["top1"]["n"], 399);
}

/// A test's outcomes, its out-of-fold scores, and a calibration that was fitted without it.
struct HeldOut {
    outcomes: Vec<Counts>,
    scores: Vec<f64>,
    calibration: Calibration,
}

#[tokio::test]
#[ignore = "needs COPYCAST_REAL_DATA"]
async fn the_built_in_ranker_beats_the_paper_and_its_odds_are_honest() {
    let app = App::start().await;
    let job = app
        .evaluate(&app.dataset(file("upworthy-exploratory.csv")).await, json!([{"kind": "ranker"}]))
        .await;
    for (screen, n, top1, tau) in
        [("reliable", 399, 0.60, 0.40), ("all", 1_695, 0.40, 0.28), ("strict", 190, 0.60, 0.40)]
    {
        let found = &app.read(&format!("{job}/metrics?screen={screen}")).await["predictors"][0];
        println!("{screen}: {found}");
        assert!(
            found["top1"]["n"] == n
                && number(&found["top1"]["mean"]) >= top1
                && number(&found["kendall_tau_b"]["mean"]) >= tau
        );
    }
    println!("CTR gain: {}", app.read(&format!("{job}/analysis")).await["ctr_gain"][0]);

    let scores = app.get(&format!("{job}/scores")).await.bytes;
    let rows: Vec<(String, String, u64, u64, f64)> =
        csv::Reader::from_reader(&scores[..]).deserialize().map(Result::unwrap).collect();
    let tests: Vec<(Vec<Counts>, Vec<f64>)> = rows
        .chunk_by(|a, b| a.0 == b.0)
        .map(|test| {
            test.iter().map(|row| (Counts { impressions: row.2, clicks: row.3 }, row.4)).unzip()
        })
        .collect();
    let shipped = *copycast::ranker::Ranker::built_in().unwrap().calibration();
    let without = [0, 1, 2, 3, 4].map(|fifth| {
        let others = (0..).zip(&tests).filter(|(at, _)| at % 5 != fifth);
        let others = others.map(|(story, (counts, scores))| HeldOutTest {
            story,
            outcomes: outcomes(counts),
            scores: Some(scores.clone()),
        });
        Calibration::fit(&others.collect::<Vec<_>>()).0
    });
    let with = |calibration: &dyn Fn(usize) -> Calibration| -> Vec<HeldOut> {
        let held_out = |(at, (outcomes, scores)): (usize, (_, _))| HeldOut {
            outcomes,
            scores,
            calibration: calibration(at),
        };
        tests.iter().cloned().enumerate().map(held_out).collect()
    };
    println!("with the shipped calibration, {shipped:?}:");
    check_odds(&with(&|_| shipped));
    println!("with a calibration that never saw the test:");
    let held_out = with(&|at| without[at % 5]);
    check_odds(&held_out);
    replay(&held_out);
}

fn outcomes(counts: &[Counts]) -> Vec<Outcome> {
    counts.iter().copied().map(Outcome::from).collect()
}

fn check_odds(tests: &[HeldOut]) {
    let forecast = |test: &HeldOut| {
        Forecast::of_test(&test.calibration, &test.scores, &outcomes(&test.outcomes), Screen::All)
    };
    let OddsCheck { error, log_loss, even_log_loss, bins, .. } =
        OddsCheck::of(&tests.iter().map(forecast).collect::<Vec<_>>()).unwrap();
    let gain = 1.0 - log_loss / even_log_loss;
    println!(
        "  calibration error {error:.4}; log loss {:.1}% below even odds; {bins:.3?}",
        100.0 * gain
    );
    assert!(error <= 0.012 && gain >= 0.115);
}

/// Serves each test again in twenty rounds, with its observed CTRs as the truth.
fn replay(tests: &[HeldOut]) {
    const ROUNDS: u64 = 20;
    const REPEATS: u64 = 5;
    let clicks = |seed: u64, test: &HeldOut, per_variant: u64, calibration: Calibration| {
        let (mut rng, mut expected) = (made_up::rng(seed), 0.0);
        let belief = |&score| Contender { score, trust: 1.0, counts: Counts::default() };
        let mut beliefs: Vec<_> = test.scores.iter().map(belief).collect();
        let batch = (per_variant * beliefs.len() as u64 / ROUNDS) as f64;
        for _ in 0..ROUNDS {
            let shares = Odds::of(&beliefs, &calibration, None).win_probability;
            for ((belief, share), truth) in beliefs.iter_mut().zip(shares).zip(&test.outcomes) {
                let impressions = (share * batch).round() as u64;
                belief.counts += Counts {
                    impressions,
                    clicks: Binomial::new(impressions, truth.ctr()).unwrap().sample(&mut rng),
                };
                expected += share * batch * truth.ctr();
            }
        }
        expected
    };
    for per_variant in [200, 1_000, 5_000, 25_000] {
        let total = |calibration: fn(Calibration) -> Calibration| -> f64 {
            let one = |run: u64| {
                let test = &tests[(run / REPEATS) as usize];
                clicks(run, test, per_variant, calibration(test.calibration)) / REPEATS as f64
            };
            (0..tests.len() as u64 * REPEATS).into_par_iter().map(one).sum()
        };
        let even: f64 = tests
            .iter()
            .flat_map(|test| &test.outcomes)
            .map(|o| per_variant as f64 * o.ctr())
            .sum();
        // Without the scores, all of a test's true spread is unexplained.
        let (ours, blind) = (
            total(|ours| ours),
            total(|ours| Calibration { slope: 0.0, slope_sd: 0.0, residual_sd: 0.29, ..ours }),
        );
        let over = |other: f64| 100.0 * (ours / other - 1.0);
        println!(
            "{per_variant} impressions a variant: {:+.1}% over an even split, {:+.1}% over the bandit alone",
            over(even),
            over(blind)
        );
        assert!(ours > blind && blind > even);
    }
}
