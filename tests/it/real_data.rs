//! Checks against the Upworthy archive. `docs/development.md` says which files they need.

use std::collections::HashMap;
use std::f64::consts::FRAC_2_PI;

use copycast::corpus::{Counts, Outcome};
use copycast::validity::calibration::{Calibration, HeldOutTest};
use copycast::validity::ceiling::posterior;
use copycast::validity::forecast::{Forecast, OddsCheck};
use copycast::validity::metrics::picked_ctr;
use copycast::validity::screen::Screen;
use copycast::validity::stats::{logistic, max, mean, true_variance};
use rand_distr::{Binomial, Distribution};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::statistics::assert_matches;
use crate::stopping::{predicted, serve};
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
    let shipped = *copycast::ranker::Ranker::built_in(Default::default()).unwrap().calibration();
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
    // Even true odds miss each bin by its binomial noise, so that sets the bar: two SDs above it.
    let variances = bins.iter().map(|b| b.predicted * (1.0 - b.predicted) / b.variants as f64);
    let by_chance = mean(variances.clone().map(|v| (v * FRAC_2_PI).sqrt())).unwrap();
    let spread = ((1.0 - FRAC_2_PI) * variances.sum::<f64>()).sqrt() / bins.len() as f64;
    println!("  true odds would show an error of {by_chance:.4}, with an SD of {spread:.4}");
    assert!(error <= by_chance + 2.0 * spread && gain >= 0.115);
}

/// Serves each test again in twenty rounds, with true rates drawn from its posterior.
fn replay(tests: &[HeldOut]) {
    const ROUNDS: u64 = 20;
    const TEST_SHARES: [f64; 4] = [0.1, 0.2, 0.3, 0.5];
    let variance = true_variance(tests.iter().map(|test| outcomes(&test.outcomes))).unwrap();
    for per_variant in [200.0, 1_000.0, 5_000.0, 25_000.0] {
        // The clicks to be expected with the ranker, without it, and from each length of A/B test.
        let clicks = |(seed, test): (usize, &HeldOut)| -> Vec<f64> {
            let mut rng = made_up::rng(seed as u64);
            let rates: Vec<f64> = posterior(&test.outcomes, variance)
                .iter()
                .map(|logit| logistic(logit.sample(&mut rng)))
                .collect();
            let traffic = per_variant * rates.len() as f64;
            let live = [Some(test.calibration), None].map(|calibration| {
                let mut live = predicted(&test.scores, calibration);
                (0..ROUNDS)
                    .map(|_| serve(&mut live, traffic / ROUNDS as f64, &rates, &mut rng))
                    .sum()
            });
            let even = TEST_SHARES.map(|share| {
                let observed = rates.iter().map(|&rate| {
                    Binomial::new((share * per_variant) as u64, rate).unwrap().sample(&mut rng)
                        as f64
                });
                let picked = picked_ctr(&observed.collect::<Vec<_>>(), &rates).unwrap();
                traffic * (share * mean(rates.iter().copied()).unwrap() + (1.0 - share) * picked)
            });
            [&live[..], &even].concat()
        };
        let all: Vec<_> = tests.par_iter().enumerate().map(clicks).collect();
        let totals: Vec<f64> =
            (0..6).map(|way| all.iter().map(|clicks| clicks[way]).sum()).collect();
        let [over_ab, over_blind] =
            [max(&totals[2..]), totals[1]].map(|other| 100.0 * (totals[0] / other - 1.0));
        println!(
            "{per_variant} impressions a variant: {over_ab:+.1}% over an A/B test, {over_blind:+.1}% over the bandit alone"
        );
        // With much traffic the prediction hardly matters, and the least share has its cost.
        assert!(per_variant > 1_000.0 || (over_ab > 0.0 && over_blind > 0.0));
    }
}
