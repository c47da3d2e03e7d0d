//! Simulated live tests, polled after every 1,000 impressions while rates fall to a quarter.

use copycast::corpus::Counts;
use copycast::experiment::{EndedBy, Ending, LiveTest, PredictedScore, Prediction};
use copycast::validity::calibration::Calibration;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Binomial, Distribution};
use rayon::prelude::*;

use crate::support::made_up;

const RUNS: u64 = 1_000;

pub fn predicted(scores: &[f64], calibration: Option<Calibration>) -> LiveTest {
    let scores = scores.iter().map(|&score| PredictedScore { score, trust: 1.0 }).collect();
    LiveTest::start(Prediction { scores, calibration, assumed_ctr: None })
}

/// Shows the variants by their shares, and reports the counts. Returns the clicks to be expected.
pub fn serve(test: &mut LiveTest, impressions: f64, rates: &[f64], rng: &mut ChaCha8Rng) -> f64 {
    let expected =
        test.shares().iter().zip(rates).map(|(share, rate)| impressions * share * rate).sum();
    let shown = test.shares().iter().zip(rates).map(|(share, &rate)| {
        let impressions = (impressions * share).round() as u64;
        Counts { impressions, clicks: Binomial::new(impressions, rate).unwrap().sample(rng) }
    });
    test.add(&shown.enumerate().collect::<Vec<_>>(), None).unwrap();
    test.advance();
    expected
}

/// The share of tests that each variant wins, with a prediction that strongly favours the first.
fn wins(rates: &[f64], polls: u32) -> Vec<f64> {
    let sharp = Calibration { slope: 1.0, slope_sd: 0.0, residual_sd: 0.23, base_logit: None };
    let scores: Vec<f64> = (0..rates.len()).map(|index| f64::from(index == 0)).collect();
    let ending = |seed: u64| {
        let (mut test, mut rng) = (predicted(&scores, Some(sharp)), made_up::rng(seed));
        for poll in 0..polls {
            let level = 0.25f64.powf(f64::from(poll) / f64::from(polls - 1));
            serve(
                &mut test,
                1_000.0,
                &rates.iter().map(|rate| rate * level).collect::<Vec<_>>(),
                &mut rng,
            );
            if test.ending.is_some() {
                break;
            }
        }
        test.ending
    };
    let endings: Vec<_> = (0..RUNS).into_par_iter().map(ending).collect();
    let won = |winner| {
        endings.iter().filter(|&&e| e == Some(Ending { cause: EndedBy::Evidence, winner })).count()
    };
    let wins: Vec<f64> = (0..rates.len()).map(|winner| won(winner) as f64 / RUNS as f64).collect();
    println!("rates {rates:?}, {polls} polls: wins {wins:?}");
    wins
}

#[test]
fn equals_seldom_have_a_winner() {
    for (variants, rate, polls) in [(2, 0.05, 40), (2, 0.05, 300), (2, 0.005, 100), (6, 0.05, 100)]
    {
        assert!(wins(&vec![rate; variants], polls).iter().sum::<f64>() <= 0.05);
    }
}

#[test]
fn the_better_variant_wins_against_the_prediction() {
    let wins = wins(&[0.03, 0.05], 40);
    assert!(wins[1] >= 0.9 && wins[0] <= 0.01);
}

#[test]
fn clicks_that_come_a_poll_late_make_no_winner_if_they_name_their_period() {
    let has_winner = |&seed: &u64| {
        let sharp = Calibration { slope: 1.0, slope_sd: 0.0, residual_sd: 0.23, base_logit: None };
        let (mut test, mut rng) = (predicted(&[0.3, 0.0], Some(sharp)), made_up::rng(seed));
        let mut late = (Vec::new(), 0);
        for _ in 0..40 {
            let period = test.periods.len() - 1;
            let shown: Vec<u64> = test.shares().iter().map(|share| (1e3 * share) as u64).collect();
            let impressions = shown.iter().map(|&impressions| Counts { impressions, clicks: 0 });
            test.add(&impressions.enumerate().collect::<Vec<_>>(), None).unwrap();
            test.advance();
            test.add(&late.0, Some(late.1)).unwrap();
            test.advance();
            let clicks = shown.iter().map(|&shown| Counts {
                impressions: 0,
                clicks: Binomial::new(shown, 0.2).unwrap().sample(&mut rng),
            });
            late = (clicks.enumerate().collect(), period);
        }
        test.ending.is_some_and(|ending| ending.cause == EndedBy::Evidence)
    };
    let winners = (0..200).into_par_iter().filter(has_winner).count();
    println!("late clicks: {winners} of 200");
    assert!(winners <= 10);
}
